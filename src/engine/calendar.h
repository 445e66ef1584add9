/*
 * calendar.h
 *		Julian dates and time zones, as Java treats them.
 */
#ifndef HIVEFED_ENGINE_CALENDAR_H
#define HIVEFED_ENGINE_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

G_BEGIN_DECLS

#define HF_MICROS_PER_DAY G_TIME_SPAN_DAY

#define HF_SECONDS_PER_DAY 86400
#define HF_DAYS_PER_400_YEARS 146097
#define HF_JULIAN_DAY_OF_1970 2440588

/* 1582-10-15, in days since 1970.  From then on all calendars agree. */
#define HF_FIRST_GREGORIAN_DAY (-141427)

/* How a file counts the days before that. */
typedef enum HfCalendar
{
	HF_CALENDAR_PROLEPTIC, /* as PostgreSQL does */
	HF_CALENDAR_HYBRID,	   /* Julian: such values are rebased */
	HF_CALENDAR_UNKNOWN	   /* such values are an error */
} HfCalendar;

static inline int64_t
hf_floor_divide(int64_t dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

/* Days since 1970.  A month or day past its range rolls over. */
static inline int64_t
hf_day_number(int64_t year, int64_t month, int64_t day, bool julian)
{
	/* Years start in March here, which puts the leap day last. */
	int64_t months = year * 12 + month - 3;
	int64_t years = hf_floor_divide(months, 12);
	int64_t days =
		years * 365 + hf_floor_divide(years, 4) + (153 * (months - years * 12) + 2) / 5 + day;

	if (julian)
		return days - 719471;
	return days - hf_floor_divide(years, 100) + hf_floor_divide(years, 400) - 719469;
}

/* The day that has, in PostgreSQL's calendar, the year, month and day of this Julian one. */
extern int64_t hf_rebase_julian_day(int64_t day);

typedef struct HfZone HfZone;

/*
 * Finds a zone by its Java name; it lives as long as the process.  "legacy" asks for
 * the rules of java.util.TimeZone, which knows no history before 1900.
 */
extern const HfZone *hf_zone_find(const char *name, bool legacy, GError **error);

/* Is it the same as UTC at all times? */
extern bool hf_zone_is_utc(const HfZone *zone);

/* What to add to a UTC timestamp for the zone's wall clock; both are in microseconds. */
extern int64_t hf_zone_offset(const HfZone *zone, int64_t timestamp);

G_END_DECLS

#endif
