/*
 * text_time.c
 *		Parses dates and timestamps as LazySimpleSerDe does.
 *
 * Hive 1 and 2 use java.sql's valueOf() methods, Hive 3 a lenient java.time formatter, and
 * Hive 4 a strict one.  All of them agree on the usual shapes, which are tried first.
 */
#include "engine/text_time.h"

#include "engine/error.h"

#define FIRST_GREGORIAN_YEAR 1583

/* Within this many days of 1970, microseconds fit in 64 bits. */
#define MAX_DAYS 106000000

/* From Hive 2 on, anything shorter is NULL. */
#define MIN_LENGTH 8

/* The fields as they are written, which may be past their usual ranges. */
typedef struct Moment
{
	int64_t year;
	int64_t month;
	int64_t day;
	int64_t hour;
	int64_t minute;
	int64_t second;
	int64_t micros;
} Moment;

static inline int64_t
day_number(const Moment *moment, bool julian)
{
	return hf_day_number(moment->year, moment->month, moment->day, julian);
}

static inline int64_t
month_length(const Moment *moment)
{
	static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	int64_t year = moment->year;

	return lengths[moment->month - 1] +
		   (moment->month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static inline bool
is_valid_date(const Moment *moment)
{
	return moment->month >= 1 && moment->month <= 12 && moment->day >= 1 &&
		   (moment->day <= 28 || moment->day <= month_length(moment));
}

static inline bool
is_valid_time(const Moment *moment)
{
	return moment->hour >= 0 && moment->hour < 24 && moment->minute >= 0 && moment->minute < 60 &&
		   moment->second >= 0 && moment->second < 60;
}

/* Would the date be valid in a month of 31 days? */
static bool
is_plausible_date(const Moment *moment)
{
	return moment->month >= 1 && moment->month <= 12 && moment->day >= 1 && moment->day <= 31;
}

static inline int64_t
time_of_day(const Moment *moment)
{
	return moment->hour * 3600 + moment->minute * 60 + moment->second;
}

static bool
to_seconds(const Moment *moment, int version, int64_t *seconds, GError **error)
{
	*seconds = day_number(moment, false) * HF_SECONDS_PER_DAY + time_of_day(moment);
	if (version < 3 && *seconds < (int64_t) HF_FIRST_GREGORIAN_DAY * HF_SECONDS_PER_DAY)
		*seconds = day_number(moment, true) * HF_SECONDS_PER_DAY + time_of_day(moment);
	if (ABS(*seconds) > (int64_t) MAX_DAYS * HF_SECONDS_PER_DAY)
		return hf_fail(error, HF_ERROR_OUT_OF_RANGE, "year %" G_GINT64_FORMAT " is out of range",
					   moment->year);
	return true;
}

/* Takes exactly "count" digits. */
static inline bool
take_fixed(HfField *field, int count, int64_t *value)
{
	bool all_digits = true;

	if (hf_field_length(*field) < (size_t) count)
		return false;
	*value = 0;
	for (int i = 0; i < count; i++)
	{
		uint8_t digit = field->at[i] - '0';

		all_digits &= digit <= 9;
		*value = *value * 10 + digit;
	}
	field->at += count;
	return all_digits;
}

static inline bool
take_fixed_month_and_day(HfField *field, Moment *moment)
{
	return hf_field_take(field, '-') && take_fixed(field, 2, &moment->month) &&
		   hf_field_take(field, '-') && take_fixed(field, 2, &moment->day);
}

static inline bool
take_fixed_hour_and_minute(HfField *field, Moment *moment)
{
	return take_fixed(field, 2, &moment->hour) && hf_field_take(field, ':') &&
		   take_fixed(field, 2, &moment->minute);
}

/* An optional point with "fewest" to nine digits. */
static inline bool
take_fraction(HfField *field, size_t fewest, Moment *moment)
{
	HfField digits;

	if (!hf_field_take(field, '.'))
		return true;
	digits = hf_field_take_digits(field);
	moment->micros = 0;
	for (size_t i = 0; i < 6; i++)
		moment->micros =
			moment->micros * 10 + (i < hf_field_length(digits) ? digits.at[i] - '0' : 0);
	return hf_field_length(digits) >= fewest && hf_field_length(digits) <= 9;
}

static inline bool
take_fixed_time(HfField *field, size_t fewest_fraction_digits, Moment *moment)
{
	return take_fixed_hour_and_minute(field, moment) && hf_field_take(field, ':') &&
		   take_fixed(field, 2, &moment->second) &&
		   take_fraction(field, fewest_fraction_digits, moment);
}

static inline bool
take_usual_date(HfField *field, Moment *moment)
{
	return take_fixed(field, 4, &moment->year) && take_fixed_month_and_day(field, moment) &&
		   moment->year >= FIRST_GREGORIAN_YEAR && is_valid_date(moment);
}

/* Java's Integer.parseInt(), on "shortest" to "longest" characters. */
static bool
take_java_int(HfField *field, size_t shortest, size_t longest, int64_t *value)
{
	const char *start = field->at;
	bool negative = hf_field_take_sign(field);
	HfField digits = hf_field_take_digits(field);
	uint64_t magnitude = hf_digits_value(digits);
	size_t length = (size_t) (field->at - start);

	*value = (int64_t) (negative ? -magnitude : magnitude);
	return hf_field_length(digits) > 0 && magnitude <= (uint64_t) INT32_MAX + negative &&
		   length >= shortest && length <= longest;
}

/* A java.time field: no plus, no minus before zero, and at most "longest" digits. */
static bool
take_java_field(HfField *field, size_t longest, int64_t *value)
{
	bool negative = hf_field_take(field, '-');
	HfField digits = hf_field_take_digits(field);
	uint64_t magnitude = hf_digits_value(digits);

	*value = (int64_t) (negative ? -magnitude : magnitude);
	return hf_field_length(digits) > 0 && hf_field_length(digits) <= longest &&
		   magnitude <= 999999999 && !(negative && magnitude == 0);
}

/* Four digits; more need a sign. */
static bool
take_iso_year(HfField *field, int64_t *year)
{
	bool plus = hf_field_take(field, '+');
	const char *start = field->at;
	size_t digits;

	if (!take_java_field(field, 10, year))
		return false;
	digits = (size_t) (field->at - start) - (*year < 0);
	if (*year < 0)
		return !plus && digits >= 4;
	return plus ? digits > 4 : digits == 4;
}

static bool
take_date(HfField *field, int version, size_t year_digits, Moment *moment)
{
	if (version < 3)
		return take_java_int(field, 4, 4, &moment->year) && field->at[-4] != '-' &&
			   hf_field_take(field, '-') && take_java_int(field, 1, 2, &moment->month) &&
			   hf_field_take(field, '-') && take_java_int(field, 1, 2, &moment->day) &&
			   is_plausible_date(moment);
	return take_java_field(field, year_digits, &moment->year) && hf_field_take(field, '-') &&
		   take_java_field(field, 2, &moment->month) && hf_field_take(field, '-') &&
		   take_java_field(field, 2, &moment->day) && (version == 3 || is_valid_date(moment));
}

static bool
take_time_field(HfField *field, int version, int64_t *value)
{
	return version < 3 ? take_java_int(field, 1, SIZE_MAX, value)
					   : take_java_field(field, 2, value);
}

static bool
read_date(HfField field, int version, Moment *moment)
{
	if (version > 1 && hf_field_length(field) < MIN_LENGTH)
		return false;
	if (version >= 3)
		field = hf_field_trim(field);
	if (!take_date(&field, version, version == 3 ? 10 : 4, moment))
		return false;
	return field.at == field.end || version >= 4 || (version == 3 && *field.at == ' ');
}

static bool
read_sql_timestamp(HfField field, int version, Moment *moment)
{
	return take_date(&field, version, 10, moment) && hf_field_take(&field, ' ') &&
		   take_time_field(&field, version, &moment->hour) && hf_field_take(&field, ':') &&
		   take_time_field(&field, version, &moment->minute) && hf_field_take(&field, ':') &&
		   take_time_field(&field, version, &moment->second) && take_fraction(&field, 1, moment) &&
		   field.at == field.end && (version < 4 || is_valid_time(moment));
}

static bool
read_iso_timestamp(HfField field, Moment *moment)
{
	*moment = (Moment){0};
	if (!take_iso_year(&field, &moment->year) || !take_fixed_month_and_day(&field, moment) ||
		!(hf_field_take(&field, 'T') || hf_field_take(&field, 't')) ||
		!take_fixed_hour_and_minute(&field, moment))
		return false;
	if (hf_field_take(&field, ':') &&
		!(take_fixed(&field, 2, &moment->second) && take_fraction(&field, 0, moment)))
		return false;
	return field.at == field.end && is_valid_date(moment) && is_valid_time(moment);
}

static G_GNUC_NO_INLINE bool
parse_unusual_date(HfField field, int version, int32_t *days, GError **error)
{
	Moment moment = {0};
	int64_t seconds;

	if (!read_date(field, version, &moment) || !to_seconds(&moment, version, &seconds, error))
		return false;
	*days = (int32_t) (seconds / HF_SECONDS_PER_DAY);
	return true;
}

bool
hf_text_parse_date(HfField field, int version, int32_t *days, GError **error)
{
	HfField rest = field;
	Moment moment;

	if (!take_usual_date(&rest, &moment) || rest.at != rest.end)
		return parse_unusual_date(field, version, days, error);
	*days = (int32_t) day_number(&moment, false);
	return true;
}

static G_GNUC_NO_INLINE bool
parse_unusual_timestamp(HfField field, int version, int64_t *micros, GError **error)
{
	Moment moment = {0};
	int64_t seconds;

	field = hf_field_trim(field);
	if (!read_sql_timestamp(field, version, &moment) &&
		!(version >= 3 && read_iso_timestamp(field, &moment)))
		return false;
	if (!to_seconds(&moment, version, &seconds, error))
		return false;
	*micros = seconds * G_USEC_PER_SEC + moment.micros;
	return true;
}

bool
hf_text_parse_timestamp(HfField field, int version, int64_t *micros, GError **error)
{
	HfField rest = field;
	Moment moment = {0};

	if (!take_usual_date(&rest, &moment) || !hf_field_take(&rest, ' ') ||
		!take_fixed_time(&rest, 1, &moment) || rest.at != rest.end || !is_valid_time(&moment))
		return parse_unusual_timestamp(field, version, micros, error);
	*micros =
		(day_number(&moment, false) * HF_SECONDS_PER_DAY + time_of_day(&moment)) * G_USEC_PER_SEC +
		moment.micros;
	return true;
}

static bool
is_zone_name(HfField field)
{
	if (!g_ascii_isupper(*field.at) || hf_field_length(field) > HF_MAX_ZONE_NAME)
		return false;
	for (; field.at < field.end; field.at++)
		if (!g_ascii_isalnum(*field.at) && (*field.at == '\0' || !strchr("/_+-", *field.at)))
			return false;
	return true;
}

/* Hive 3 takes "PST" for some region that uses it, and Hive 4 for nothing. */
static bool
is_abbreviation(const char *name)
{
	static const char *const regions[] = {"CET", "EET", "MET", "WET", "GB",
										  "NZ",	 "PRC", "ROK", NULL};

	return strchr(name, '/') == NULL && !g_ascii_islower(name[1]) &&
		   !g_strv_contains(regions, name);
}

/* Sets zones->last.  An empty field stands for the default zone. */
static bool
find_zone(HfField field, HfTextZones *zones, GError **error)
{
	size_t length = hf_field_length(field);
	char *name = zones->last_name;

	if (zones->last != NULL && hf_field_is(field, name))
		return true;
	if (length > 0 && !is_zone_name(field))
		return false;

	memcpy(name, field.at, length);
	name[length] = '\0';
	zones->last = NULL;
	if (length > 0 && is_abbreviation(name))
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "time zone \"%s\" is ambiguous", name);
		hf_error_set_hint(error,
						  "Write an offset such as -08:00, or a name such as America/Los_Angeles.");
		return false;
	}
	zones->last = hf_zone_find(length > 0 ? name : zones->default_name, false, error);
	return zones->last != NULL;
}

static int64_t
offset_at(const HfZone *zone, int64_t utc)
{
	return hf_zone_offset(zone, utc * G_USEC_PER_SEC) / G_USEC_PER_SEC;
}

/* A time that a change of offset skips or repeats has the offset from before it, as in Java. */
static int64_t
offset_of_local_time(const HfZone *zone, int64_t local)
{
	int64_t before = offset_at(zone, local - HF_SECONDS_PER_DAY);
	int64_t after = offset_at(zone, local + HF_SECONDS_PER_DAY);

	if (before == after || offset_at(zone, local - before) == before)
		return before;
	return offset_at(zone, local - after) == after ? after : before;
}

/* +HH:MM[:SS], where the hour may have one digit. */
static bool
read_offset(HfField field, int64_t *offset)
{
	Moment moment = {0};
	bool negative = hf_field_take_sign(&field);
	HfField hour = hf_field_take_digits(&field);

	if (hf_field_length(hour) < 1 || hf_field_length(hour) > 2 || !hf_field_take(&field, ':') ||
		!take_fixed(&field, 2, &moment.minute))
		return false;
	if (hf_field_take(&field, ':') && !take_fixed(&field, 2, &moment.second))
		return false;
	moment.hour = (int64_t) hf_digits_value(hour);
	*offset = negative ? -time_of_day(&moment) : time_of_day(&moment);
	return field.at == field.end && is_valid_time(&moment) && ABS(*offset) <= (int64_t) 18 * 3600;
}

/* The offset from UTC that "field", a zone or nothing, gives to a local time. */
static bool
resolve_zone(HfField field, HfTextZones *zones, int64_t local, int64_t *offset, GError **error)
{
	static const char *const prefixes[] = {"UTC", "GMT", "UT", ""};

	*offset = 0;
	if (hf_field_is(field, "Z"))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes) && field.at < field.end; i++)
	{
		size_t length = MIN(strlen(prefixes[i]), hf_field_length(field));
		HfField rest = {field.at + length, field.end};

		if (!hf_field_is((HfField){field.at, rest.at}, prefixes[i]))
			continue;
		if (rest.at == rest.end)
			return true;
		if (*rest.at == '+' || *rest.at == '-')
			return read_offset(rest, offset);
	}
	if (!find_zone(field, zones, error))
		return false;
	*offset = offset_of_local_time(zones->last, local);
	return true;
}

bool
hf_text_parse_timestamptz(HfField field, int version, HfTextZones *zones, int64_t *micros,
						  GError **error)
{
	Moment moment = {0};
	int64_t local;
	int64_t offset = 0;

	if (!take_iso_year(&field, &moment.year) || !take_fixed_month_and_day(&field, &moment) ||
		!is_plausible_date(&moment) || (version < 4 && moment.year < 1))
		return false;
	moment.day = MIN(moment.day, month_length(&moment));

	if (hf_field_take(&field, ' ') && hf_field_at_digit(field))
	{
		if (!take_fixed_time(&field, 0, &moment))
			return false;
		if (!is_valid_time(&moment) &&
			!(moment.hour == 24 && time_of_day(&moment) == HF_SECONDS_PER_DAY &&
			  moment.micros == 0))
			return false;
		hf_field_take(&field, ' ');
	}
	if (!to_seconds(&moment, MAX(version, 3), &local, error) ||
		!resolve_zone(field, zones, local, &offset, error))
		return false;
	*micros = (local - offset) * G_USEC_PER_SEC + moment.micros;
	return true;
}
