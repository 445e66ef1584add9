/*
 * text_patterns.c
 *		Parses timestamps by the patterns of the property timestamp.formats.
 *
 * Hive 4 uses java.time, which wants as many digits as the pattern has letters.  Earlier versions
 * use Joda, which takes fewer, and any letter case.  Both keep only milliseconds.
 */
#include "engine/text_patterns.h"

#include "engine/error.h"
#include "engine/text_time.h"

/* From Hive 2 on, a shorter field is NULL in text. */
#define MIN_TEXT_LENGTH 8

/* The letters that stand for numbers, in the order of Fields. */
static const char numbered[] = "yMdHmsSh";

typedef struct Fields
{
	int64_t year;
	int64_t month;
	int64_t day;
	int64_t hour;
	int64_t minute;
	int64_t second;
	int64_t millis;
	int64_t clock_hour; /* 1 to 12; -1 if there is none */
} Fields;

/* A run of one pattern letter, or else a literal byte.  One with neither ends a pattern. */
typedef struct Item
{
	char letter;
	char literal;
	size_t count;
} Item;

struct HfTimePatterns
{
	int version;
	bool any_length;
	bool takes_millis;
	bool takes_instants;
	const HfZone *zone; /* in which Hive before 3 shows milliseconds */
	size_t nitems;
	Item items[];
};

static bool
is_supported(const Item *item)
{
	if (item->letter == 'y' || item->letter == 'a')
		return item->count == (item->letter == 'y' ? 4 : 1);
	return strchr(numbered, item->letter) && item->count <= (item->letter == 'S'   ? 9
															 : item->letter == 'M' ? 3
																				   : 2);
}

static bool
add_pattern(HfTimePatterns *patterns, const char *pattern)
{
	bool has[INT8_MAX + 1] = {0};
	bool quoted = false;

	for (const char *at = pattern; *at != '\0'; at++)
	{
		Item *item = &patterns->items[patterns->nitems];

		if (*at == '\'' && at[1] != '\'')
		{
			quoted = !quoted;
			continue;
		}
		patterns->nitems++;
		if (quoted || !g_ascii_isalpha(*at))
		{
			at += *at == '\'';
			*item = (Item){.literal = *at};
			if (!quoted && strchr("[]{}#", *at))
				return false;
			continue;
		}
		*item = (Item){.letter = *at, .count = strspn(at, (char[]){*at, '\0'})};
		at += item->count - 1;
		if (!is_supported(item) || has[(int) item->letter])
			return false;
		has[(int) item->letter] = true;
	}
	patterns->items[patterns->nitems++] = (Item){0};
	return !quoted && has['y'] && has['M'] && has['d'] && has['h'] == has['a'] &&
		   !(has['h'] && has['H']);
}

static bool
add_entry(HfTimePatterns *patterns, const char *entry, GError **error)
{
	if (patterns->version < 4 ? g_ascii_strcasecmp(entry, "millis") == 0
							  : strcmp(entry, "millis") == 0)
		patterns->takes_millis = true;
	else if (patterns->version >= 4 && strcmp(entry, "iso8601") == 0)
		patterns->takes_instants = true;
	else if (entry[0] != '\0' && !add_pattern(patterns, entry))
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED,
				"pattern \"%s\" of property \"timestamp.formats\" is not supported", entry);
		hf_error_set_hint(error, "Use yyyy, MM, dd and any of MMM, HH, hh with a, mm, ss and SSS, "
								 "or leave the table's timestamps out of the query.");
		return false;
	}
	return true;
}

const HfTimePatterns *
hf_time_patterns_compile(HfScanFile *scan, const char *property, GError **error)
{
	HfTimePatterns *patterns =
		hf_scan_allocate(scan, sizeof(HfTimePatterns) + (strlen(property) + 1) * sizeof(Item));
	const char *zone = hf_layout_property(scan->layout, HF_PROPERTY_TIME_ZONE);
	g_autoptr(GString) entry = g_string_new(NULL);

	patterns->version = hf_layout_hive_version(scan->layout);
	patterns->any_length = patterns->version < 2 || scan->layout->format == HF_FORMAT_JSON ||
						   scan->layout->format == HF_FORMAT_SEQUENCE_JSON;
	if (patterns->version < 3 && zone && !(patterns->zone = hf_zone_find(zone, true, error)))
		return NULL;

	/* Commas part the patterns, unless a backslash escapes them. */
	for (const char *at = property;; at++)
	{
		if (*at != ',' && *at != '\0')
			g_string_append_c(entry, *at == '\\' && at[1] != '\0' ? *++at : *at);
		else if (!add_entry(patterns, entry->str, error))
			return NULL;
		else if (*at == '\0')
			return patterns;
		else
			g_string_truncate(entry, 0);
	}
}

/* Returns the place of the word among the choices, which are all as long, or -1. */
static int
take_word(HfField *field, const char *choices, size_t length, bool any_case)
{
	for (size_t i = 0; choices[i] != '\0' && hf_field_length(*field) >= length; i += length)
		if ((any_case ? g_ascii_strncasecmp : strncmp)(field->at, choices + i, length) == 0)
		{
			field->at += length;
			return (int) (i / length);
		}
	return -1;
}

static bool
take_number(HfField *field, const Item *item, bool lenient, int64_t *value)
{
	size_t most = MAX(item->count, item->letter == 'S' ? 0 : 2);
	HfField rest = {field->at, field->at + MIN(hf_field_length(*field), most)};
	HfField digits = hf_field_take_digits(&rest);
	size_t length = hf_field_length(digits);

	field->at = digits.end;
	*value = (int64_t) hf_digits_value(digits);
	for (size_t i = length; item->letter == 'S' && i != 3; i += i < 3 ? 1 : -1)
		*value = i < 3 ? *value * 10 : *value / 10;
	return length >= (lenient ? 1 : item->count);
}

/* Moves *next to the following pattern. */
static bool
match(const Item **next, HfField field, bool lenient, Fields *fields)
{
	const Item *item = *next;
	bool matches = true;
	int half = 0;

	*fields = (Fields){.clock_hour = -1};
	for (; item->letter || item->literal; item++)
	{
		if (!matches)
			continue;
		if (item->literal)
			matches = take_word(&field, (char[]){item->literal, '\0'}, 1, lenient) >= 0;
		else if (item->letter == 'a')
			matches = (half = take_word(&field, "AMPM", 2, lenient)) >= 0;
		else if (item->letter == 'M' && item->count == 3)
			matches = (fields->month = 1 + take_word(&field, "JanFebMarAprMayJunJulAugSepOctNovDec",
													 3, lenient)) > 0;
		else
			matches = take_number(&field, item, lenient,
								  &fields->year + (strchr(numbered, item->letter) - numbered));
	}
	*next = item + 1;
	if (fields->clock_hour >= 0)
		fields->hour = fields->clock_hour % 12 + 12 * half;
	return matches && field.at == field.end && fields->clock_hour <= 12 &&
		   (fields->clock_hour != 0 || !lenient);
}

/* java.time moves a day past the month's end back, and takes 24:00 for the next midnight. */
static bool
resolve(Fields fields, bool lenient, int64_t *micros)
{
	int64_t time = ((fields.hour * 60 + fields.minute) * 60 + fields.second) * 1000 + fields.millis;
	int64_t last_day;

	if (fields.year < 1 || fields.month < 1 || fields.month > 12 || fields.minute > 59 ||
		fields.second > 59 || time * 1000 > HF_MICROS_PER_DAY - lenient)
		return false;
	last_day = g_date_get_days_in_month(fields.month, fields.year);
	if (fields.day < 1 || fields.day > (lenient ? last_day : 31))
		return false;
	*micros = hf_day_number(fields.year, fields.month, MIN(fields.day, last_day), false) *
				  HF_MICROS_PER_DAY +
			  time * 1000;
	return true;
}

static bool
parse_millis(const HfTimePatterns *patterns, HfField field, int64_t *micros)
{
	int64_t millis;

	if (!hf_text_parse_integer(field, 4, &millis) || millis > INT64_MAX / 2000 ||
		millis < INT64_MIN / 2000)
		return false;
	*micros = millis * 1000;
	if (patterns->zone)
		*micros += hf_zone_offset(patterns->zone, *micros);
	return true;
}

static bool
parse_instant(HfField field, int64_t *micros, GError **error)
{
	if (hf_field_length(field) < strlen("2000-01-01T00:00:00Z") || *--field.end != 'Z' ||
		field.at[strlen("2000-01-01")] != 'T' || !hf_text_parse_timestamp(field, 4, micros, error))
		return false;
	*micros = hf_floor_divide(*micros, 1000) * 1000;
	return true;
}

bool
hf_time_patterns_parse(const HfTimePatterns *patterns, HfField field, int64_t *micros,
					   GError **error)
{
	bool lenient = patterns->version < 4;
	Fields fields;

	if (hf_field_length(field) < MIN_TEXT_LENGTH && !patterns->any_length)
		return false;
	if (!lenient && patterns->takes_millis && parse_millis(patterns, field, micros))
		return true;
	for (const Item *next = patterns->items; next < patterns->items + patterns->nitems;)
	{
		if (!match(&next, field, lenient, &fields))
			continue;
		if (resolve(fields, lenient, micros))
			return true;
		if (lenient)
			return false;
	}
	return (patterns->takes_millis && parse_millis(patterns, field, micros)) ||
		   (patterns->takes_instants && parse_instant(field, micros, error)) ||
		   hf_text_parse_timestamp(field, patterns->version, micros, error);
}
