/*
 * calendar.c
 *		Julian dates and time zones, as Java treats them.
 */
#include "engine/calendar.h"

#include <string.h>

#include "engine/error.h"

#define DAYS_PER_4_YEARS 1461

/* In days since 1970. */
#define JULIAN_MARCH_OF_YEAR_0 (-719470)
#define YEAR_1900 (-25567)
#define YEAR_2400 157054

#define CACHED_DAYS 16384

struct HfZone
{
	GTimeZone *rules;
	bool legacy;
	bool is_utc;
	int32_t standard_offset; /* of today, in seconds */

	/*
	 * GLib searches a zone's transitions one by one, which is too slow for every row.
	 * An entry has a day with no transition in its upper half, and the day's offset plus
	 * HF_SECONDS_PER_DAY in its lower half; it is one word so that threads need no lock.
	 */
	uint64_t *days;
};

int64_t
hf_rebase_julian_day(int64_t day)
{
	/* Years start in March here, so that a Julian-only 29 February becomes 1 March. */
	int64_t year = hf_floor_divide(4 * (day - JULIAN_MARCH_OF_YEAR_0) + 3, DAYS_PER_4_YEARS);

	return day + 2 - hf_floor_divide(year, 100) + hf_floor_divide(year, 400);
}

static int
interval_at(const HfZone *zone, int64_t second)
{
	return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, second);
}

static int32_t
offset_at(const HfZone *zone, int64_t second)
{
	return g_time_zone_get_offset(zone->rules, interval_at(zone, second));
}

/* Names that only Java has, or that it gives a meaning of its own. */
static const char *const java_short_names[][2] = {
	{"ACT", "Australia/Darwin"},
	{"AET", "Australia/Sydney"},
	{"AGT", "America/Argentina/Buenos_Aires"},
	{"ART", "Africa/Cairo"},
	{"AST", "America/Anchorage"},
	{"BET", "America/Sao_Paulo"},
	{"BST", "Asia/Dhaka"},
	{"CAT", "Africa/Harare"},
	{"CNT", "America/St_Johns"},
	{"CST", "America/Chicago"},
	{"CTT", "Asia/Shanghai"},
	{"EAT", "Africa/Addis_Ababa"},
	{"ECT", "Europe/Paris"},
	{"EST", "-05:00"},
	{"HST", "-10:00"},
	{"IET", "America/Indiana/Indianapolis"},
	{"IST", "Asia/Kolkata"},
	{"JST", "Asia/Tokyo"},
	{"MIT", "Pacific/Apia"},
	{"MST", "-07:00"},
	{"NET", "Asia/Yerevan"},
	{"NST", "Pacific/Auckland"},
	{"PLT", "Asia/Karachi"},
	{"PNT", "America/Phoenix"},
	{"PRT", "America/Puerto_Rico"},
	{"PST", "America/Los_Angeles"},
	{"SST", "Pacific/Guadalcanal"},
	{"VST", "Asia/Ho_Chi_Minh"},
};

static GTimeZone *
load_rules(const char *name)
{
	const char *sign = strpbrk(name, "+-");

	for (size_t i = 0; i < G_N_ELEMENTS(java_short_names); i++)
		if (strcmp(name, java_short_names[i][0]) == 0)
			return g_time_zone_new_identifier(java_short_names[i][1]);

	/* GLib would read "GMT+08:00" as POSIX does, with the opposite sign. */
	if (sign && (g_str_has_prefix(name, "GMT") || g_str_has_prefix(name, "UT")))
		name = sign;
	/* It would also take a path, and the name may come from a file. */
	if (name[0] == '\0' || name[0] == '/' || strchr(name, '.'))
		return NULL;
	return g_time_zone_new_identifier(name);
}

static HfZone *
load_zone(const char *name, bool legacy)
{
	const int64_t january = (int64_t) YEAR_2400 * HF_SECONDS_PER_DAY;
	const int64_t july = january + (int64_t) 182 * HF_SECONDS_PER_DAY;
	GTimeZone *rules = load_rules(name);
	HfZone *zone;

	if (!rules)
		return NULL;
	zone = g_new(HfZone, 1);
	*zone = (HfZone){.rules = rules, .legacy = legacy, .days = g_new0(uint64_t, CACHED_DAYS)};
	zone->standard_offset = MIN(offset_at(zone, january), offset_at(zone, july));
	zone->is_utc = true;
	for (int interval = interval_at(zone, january); interval >= 0; interval--)
		zone->is_utc &= g_time_zone_get_offset(rules, interval) == 0;
	return zone;
}

const HfZone *
hf_zone_find(const char *name, bool legacy, GError **error)
{
	static GMutex lock;
	static GData *zones[2];
	HfZone *zone;

	g_mutex_lock(&lock);
	zone = g_datalist_get_data(&zones[legacy], name);
	if (!zone && (zone = load_zone(name, legacy)))
		g_datalist_set_data(&zones[legacy], name, zone);
	g_mutex_unlock(&lock);

	if (!zone)
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "time zone \"%s\" is not known", name);
		hf_error_set_hint(error, "Zones are looked up in the system's tzdata package.");
	}
	return zone;
}

bool
hf_zone_is_utc(const HfZone *zone)
{
	return zone->is_utc;
}

static int32_t
offset_in_seconds(const HfZone *zone, int64_t day, int64_t second_of_day)
{
	uint64_t *slot = &zone->days[(uint64_t) day % CACHED_DAYS];
	uint64_t entry = __atomic_load_n(slot, __ATOMIC_RELAXED);
	int64_t midnight = day * HF_SECONDS_PER_DAY;
	int32_t offset;

	if (entry != 0 && (int32_t) (entry >> 32) == day)
		return (int32_t) entry - HF_SECONDS_PER_DAY;

	offset = offset_at(zone, midnight + second_of_day);
	entry = (uint64_t) day << 32 | (uint32_t) (offset + HF_SECONDS_PER_DAY);
	if (interval_at(zone, midnight) == interval_at(zone, midnight + HF_SECONDS_PER_DAY - 1))
		__atomic_store_n(slot, entry, __ATOMIC_RELAXED);
	return offset;
}

int64_t
hf_zone_offset(const HfZone *zone, int64_t timestamp)
{
	int64_t day = hf_floor_divide(timestamp, HF_MICROS_PER_DAY);
	int64_t second_of_day = (timestamp - day * HF_MICROS_PER_DAY) / G_USEC_PER_SEC;

	if (zone->legacy && day < YEAR_1900)
		return (int64_t) zone->standard_offset * G_USEC_PER_SEC;

	/* GLib's summer time ends with the year 2999; weekdays repeat every 400 years. */
	if (day > YEAR_2400)
		day = YEAR_2400 + (day - YEAR_2400) % HF_DAYS_PER_400_YEARS;
	return (int64_t) offset_in_seconds(zone, day, second_of_day) * G_USEC_PER_SEC;
}
