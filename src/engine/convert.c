/*
 * convert.c
 *		Turns what a file holds into what its table declares.
 *
 * The order is calendar, zone, type, then the encoding and length of strings.  Most
 * columns need none of it, or only a check.
 */
#include "engine/convert.h"

#include "engine/byte_mask.h"
#include "engine/error.h"

#define NO_LIMIT UINT32_MAX
#define ASCII_STEP_WORDS 5
#define HIGH_BITS UINT64_C(0x8080808080808080)

static bool
check_cast(const HfConversion *conversion, HfHiveType from, HfHiveType to, GError **error)
{
	const HfScanColumn *source = &conversion->source;
	g_autofree char *stored = NULL;
	g_autofree char *declared = NULL;
	g_autofree char *wanted = NULL;

	if (hf_cast_exists(from, to) && (!conversion->strict || hf_cast_is_lossless(from, to)))
		return true;

	stored = source->stored_name ? g_strdup(source->stored_name) : hf_type_name(source->stored);
	declared = hf_type_name(source->declared);
	wanted = hf_type_name(conversion->target.type);
	hf_fail(error, HF_ERROR_TYPE_MISMATCH, "column \"%s\" is stored as %s and cannot be read as %s",
			conversion->target.name, stored, wanted);
	if (strcmp(declared, wanted) != 0)
		hf_error_set_detail(error, "The file's partition declares it as %s.", declared);
	hf_error_set_hint(error, "Rewrite the file with the table's type, or leave the column out "
							 "of the query.");
	return false;
}

static void
limit_strings(HfConversion *conversion, HfHiveType type)
{
	if (type.kind == HF_HIVE_VARCHAR || type.kind == HF_HIVE_CHAR)
		conversion->characters = MIN(conversion->characters, type.length);
	conversion->trims |= type.kind == HF_HIVE_CHAR;
}

static HfCalendar
choose_calendar(const HfScanColumn *source, const HfLayout *layout)
{
	if (source->stored.kind != HF_HIVE_DATE && !hf_type_is_timestamp(source->stored))
		return HF_CALENDAR_PROLEPTIC;
	if (source->calendar != HF_CALENDAR_UNKNOWN ||
		!hf_layout_property(layout, HF_PROPERTY_PROLEPTIC))
		return source->calendar;
	return hf_layout_flag(layout, HF_PROPERTY_PROLEPTIC) ? HF_CALENDAR_PROLEPTIC
														 : HF_CALENDAR_HYBRID;
}

bool
hf_conversion_plan(HfConversion *conversion, const HfLayout *layout, const HfScanColumn *source,
				   const HfHiveColumn *target, GError **error)
{
	if (source->finished)
	{
		*conversion = (HfConversion){*source, *target};
		return true;
	}
	*conversion = (HfConversion){
		.source = *source,
		.target = *target,
		.format = layout->format,
		.strict = hf_layout_hive_version(layout) == 0,
		.narrows_to_null =
			hf_layout_hive_version(layout) >= 3 && hf_type_is_integer(source->stored),
		.calendar = choose_calendar(source, layout),
		.zone = source->zone && !hf_zone_is_utc(source->zone) ? source->zone : NULL,
		.casts = !hf_cast_is_trivial(source->stored, source->declared) ||
				 !hf_cast_is_trivial(source->declared, target->type),
		.validates = hf_type_is_text(target->type) && !source->valid_utf8,
		.characters = NO_LIMIT,
	};
	conversion->trims = source->stored.kind == HF_HIVE_CHAR;
	limit_strings(conversion, source->declared);
	limit_strings(conversion, target->type);
	conversion->needed = conversion->calendar != HF_CALENDAR_PROLEPTIC || conversion->zone ||
						 conversion->casts || conversion->validates || conversion->trims ||
						 conversion->characters != NO_LIMIT;

	return check_cast(conversion, source->stored, source->declared, error) &&
		   check_cast(conversion, source->declared, target->type, error);
}

static int64_t
units_per_day(HfHiveType type)
{
	return type.kind == HF_HIVE_DATE ? 1 : HF_MICROS_PER_DAY;
}

/* Looks at unselected rows and NULLs too, which lets the compiler use vector instructions. */
static bool
may_have_old_days(HfHiveType type, const void *data, uint32_t rows)
{
	int old = 0;

	if (type.kind == HF_HIVE_DATE)
		for (uint32_t row = 0; row < rows; row++)
			old |= ((const int32_t *) data)[row] < HF_FIRST_GREGORIAN_DAY;
	else
		for (uint32_t row = 0; row < rows; row++)
			old |= ((const int64_t *) data)[row] < HF_FIRST_GREGORIAN_DAY * HF_MICROS_PER_DAY;
	return old;
}

static bool
fail_for_calendar(const HfConversion *conversion, GError **error)
{
	hf_fail(error, HF_ERROR_UNSUPPORTED,
			"column \"%s\" has a day before 1582-10-15, and the file does not name its calendar",
			conversion->target.name);
	hf_error_set_detail(error, "Hive 3 counts such days as PostgreSQL does; Hive 1 and 2 use the "
							   "Julian calendar.");
	if (conversion->strict)
		hf_error_set_hint(error, "Rewrite the file with Hive 4 or Spark 3.");
	else
		hf_error_set_hint(error,
						  "In Hive, set the table property \"%s\" to true if Hive 3 wrote "
						  "such files, or else to false.",
						  HF_PROPERTY_PROLEPTIC);
	return false;
}

static bool
rebase_value(const HfConversion *conversion, HfBound *value, GError **error)
{
	int64_t units = units_per_day(conversion->source.stored);
	int64_t day;

	if (G_LIKELY(value->integer >= HF_FIRST_GREGORIAN_DAY * units))
		return true;
	if (conversion->calendar == HF_CALENDAR_UNKNOWN)
		return fail_for_calendar(conversion, error);
	day = hf_floor_divide((int64_t) value->integer, units);
	value->integer += (HfInt128) (hf_rebase_julian_day(day) - day) * units;
	return true;
}

static bool
rebase(const HfConversion *conversion, duckdb_vector vector, HfSelection selection, GError **error)
{
	HfHiveType type = conversion->source.stored;
	void *data = duckdb_vector_get_data(vector);
	const uint64_t *validity = duckdb_vector_get_validity(vector);

	if (!may_have_old_days(type, data, hf_selected_row(selection, selection.count - 1) + 1))
		return true;

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);
		HfBound value;

		hf_value_load(type, data, row, &value);
		if (hf_row_is_valid(validity, row) && !rebase_value(conversion, &value, error))
			return false;
		hf_value_store(type, data, row, &value);
	}
	return true;
}

static inline int64_t
in_zone(const HfZone *zone, int64_t timestamp)
{
	/* The extremes stand for infinity. */
	if (timestamp >= INT64_MAX - HF_MICROS_PER_DAY || timestamp <= INT64_MIN + HF_MICROS_PER_DAY)
		return timestamp;
	return timestamp + hf_zone_offset(zone, timestamp);
}

static void
shift_to_zone(const HfZone *zone, duckdb_vector vector, HfSelection selection)
{
	int64_t *timestamps = duckdb_vector_get_data(vector);
	const uint64_t *validity = duckdb_vector_get_validity(vector);

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);

		if (hf_row_is_valid(validity, row))
			timestamps[row] = in_zone(zone, timestamps[row]);
	}
}

static HfCastResult
cast_value(const HfConversion *conversion, HfBound *value, HfCastText *text)
{
	HfHiveType declared = conversion->source.declared;
	HfCastResult result = hf_cast(conversion->source.stored, declared, value, text);

	if (result == HF_CAST_OUT_OF_RANGE && conversion->narrows_to_null)
		return HF_CAST_NULL;
	return result == HF_CAST_DONE ? hf_cast(declared, conversion->target.type, value, text)
								  : result;
}

static bool
fail_for_range(const HfConversion *conversion, GError **error)
{
	g_autofree char *type = hf_type_name(conversion->target.type);

	hf_fail(error, HF_ERROR_TYPE_MISMATCH, "column \"%s\" has a value %s for type %s",
			conversion->target.name,
			hf_type_is_text(conversion->target.type) ? "too long" : "out of range", type);
	hf_error_set_hint(error, "Give the column a wider type, or rewrite the file.");
	return false;
}

static bool
cast_vector(const HfConversion *conversion, duckdb_vector from, duckdb_vector to,
			HfSelection selection, GError **error)
{
	HfHiveType type = conversion->target.type;
	const void *input = duckdb_vector_get_data(from);
	const uint64_t *validity = duckdb_vector_get_validity(from);
	void *output = duckdb_vector_get_data(to);

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);
		HfCastResult result;
		HfCastText text;
		HfBound value;

		if (!hf_row_is_valid(validity, row))
		{
			hf_vector_set_null(to, row);
			continue;
		}
		hf_value_load(conversion->source.stored, input, row, &value);
		result = cast_value(conversion, &value, &text);
		if (result == HF_CAST_NULL && !conversion->strict)
			hf_vector_set_null(to, row);
		else if (result != HF_CAST_DONE)
			return fail_for_range(conversion, error);
		else if (hf_type_is_bytes(type))
			duckdb_unsafe_vector_assign_string_element_len(to, row, value.text.bytes,
														   value.text.length);
		else
			hf_value_store(type, output, row, &value);
	}
	return true;
}

/*
 * Reads overlapping words: a short string is padded with zeros, and a long one has over 12 bytes.
 * Most strings take one step, so that their lengths cause no branches to predict.
 */
static inline bool
is_ascii(const duckdb_string_t *string)
{
	const char *bytes = hf_string_bytes(string);
	size_t last = MAX(string->value.inlined.length, HF_INLINE_STRING_LENGTH) - sizeof(uint64_t);
	uint64_t bits = hf_load_word(bytes + last);

	for (size_t offset = 0; offset < last; offset += ASCII_STEP_WORDS * sizeof(uint64_t))
		for (size_t i = 0; i < ASCII_STEP_WORDS; i++)
			bits |= hf_load_word(bytes + MIN(offset + i * sizeof(uint64_t), last));
	return (bits & HIGH_BITS) == 0;
}

/* NUL is valid here; it is refused only if it reaches a result. */
static bool
is_utf8(const char *bytes, uint32_t length)
{
	const char *end = bytes + length;

	while (!g_utf8_validate_len(bytes, end - bytes, &bytes))
		if (*bytes++ != '\0')
			return false;
	return true;
}

static uint32_t
length_after_trim(const HfConversion *conversion, const char *bytes, uint32_t length)
{
	while (conversion->trims && length > 0 && bytes[length - 1] == ' ')
		length--;
	return length;
}

static uint32_t
length_after_cut(const HfConversion *conversion, const char *bytes, uint32_t length)
{
	uint32_t characters = 0;

	if (length > conversion->characters)
		for (uint32_t offset = 0; offset < length; offset++)
			if ((bytes[offset] & 0xC0) != 0x80 && characters++ == conversion->characters)
				length = offset;
	return length_after_trim(conversion, bytes, length);
}

static bool
fail_for_encoding(const HfConversion *conversion, GError **error)
{
	hf_fail(error, HF_ERROR_ENCODING, "column \"%s\" has a string that is not valid UTF-8",
			conversion->target.name);
	hf_error_set_hint(
		error, "%s%s.",
		conversion->is_part ? "Leave the column out"
							: "Declare the foreign table's column as bytea to read it as it is",
		conversion->format == HF_FORMAT_TEXT || conversion->format == HF_FORMAT_SEQUENCE
			? ", or set serialization.encoding in Hive to the file's encoding"
			: "");
	return false;
}

/* Leaves the length that the string is to have. */
static inline bool
finish_string(const HfConversion *conversion, HfText *string, bool is_known_ascii, GError **error)
{
	uint32_t length = string->length;

	if (conversion->validates && !is_known_ascii && !is_utf8(string->bytes, length))
		return fail_for_encoding(conversion, error);
	string->length = length_after_cut(conversion, string->bytes, length);
	return string->length == length || !conversion->strict ||
		   string->length == length_after_trim(conversion, string->bytes, length) ||
		   fail_for_range(conversion, error);
}

static bool
finish_strings(const HfConversion *conversion, duckdb_vector vector, HfSelection selection,
			   GError **error)
{
	duckdb_string_t *strings = duckdb_vector_get_data(vector);
	const uint64_t *validity = duckdb_vector_get_validity(vector);

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);
		duckdb_string_t *string = &strings[row];
		HfText text;

		if (!hf_row_is_valid(validity, row))
			continue;
		text = (HfText){hf_string_bytes(string), string->value.inlined.length};
		if (!finish_string(conversion, &text, conversion->validates && is_ascii(string), error))
			return false;
		if (text.length != string->value.inlined.length)
			*string = hf_string(text.bytes, text.length);
	}
	return true;
}

static inline bool
is_ascii_text(const HfText *text)
{
	uint64_t bits = 0;
	size_t i = 0;

	for (; i + sizeof(bits) <= text->length; i += sizeof(bits))
		bits |= hf_load_word(text->bytes + i);
	for (; i < text->length; i++)
		bits |= (uint8_t) text->bytes[i];
	return (bits & HIGH_BITS) == 0;
}

bool
hf_convert_value(const HfConversion *conversion, HfBound *value, HfCastText *text, GError **error)
{
	HfCastResult result = HF_CAST_DONE;

	if (conversion->calendar != HF_CALENDAR_PROLEPTIC && !rebase_value(conversion, value, error))
		return false;
	if (conversion->zone)
		value->integer = in_zone(conversion->zone, (int64_t) value->integer);
	if (conversion->casts)
		result = cast_value(conversion, value, text);
	if (result != HF_CAST_DONE)
		return (result != HF_CAST_NULL || conversion->strict) && fail_for_range(conversion, error);
	if (!hf_type_is_bytes(conversion->target.type))
		return true;
	return finish_string(conversion, &value->text,
						 conversion->validates && is_ascii_text(&value->text), error);
}

bool
hf_convert(const HfConversion *conversion, duckdb_vector from, duckdb_vector to,
		   HfSelection selection, GError **error)
{
	if (selection.count == 0)
		return true;
	if (conversion->calendar != HF_CALENDAR_PROLEPTIC &&
		!rebase(conversion, from, selection, error))
		return false;
	if (conversion->zone)
		shift_to_zone(conversion->zone, from, selection);
	if (conversion->casts && !cast_vector(conversion, from, to, selection, error))
		return false;
	return !hf_type_is_bytes(conversion->target.type) ||
		   finish_strings(conversion, to, selection, error);
}

/* Cutting and trimming leave a prefix of each value, so only the minimum must give way. */
static void
lower_minimum(const HfConversion *conversion, HfText *min)
{
	min->length = MIN(min->length, conversion->characters);
	for (uint32_t offset = 0; conversion->trims && offset < min->length; offset++)
		if ((unsigned char) min->bytes[offset] <= ' ')
			min->length = offset;
}

static bool
convert_range(const HfConversion *conversion, HfBound *min, HfBound *max)
{
	HfHiveType stored = conversion->source.stored;
	HfCastText unused;

	if (hf_type_is_bytes(conversion->target.type))
	{
		if (!conversion->casts)
			lower_minimum(conversion, &min->text);
		return !conversion->casts;
	}
	if (conversion->calendar != HF_CALENDAR_PROLEPTIC &&
		min->integer < (HfInt128) HF_FIRST_GREGORIAN_DAY * units_per_day(stored))
		return false;
	if (conversion->zone)
	{
		min->integer = MAX(min->integer - HF_MICROS_PER_DAY, INT64_MIN);
		max->integer = MIN(max->integer + HF_MICROS_PER_DAY, INT64_MAX);
	}
	return cast_value(conversion, min, &unused) == HF_CAST_DONE &&
		   cast_value(conversion, max, &unused) == HF_CAST_DONE;
}

void
hf_convert_bounds(const HfConversion *conversion, HfBounds *bounds)
{
	bounds->has_range =
		bounds->has_range &&
		hf_value_compare(conversion->source.stored, &bounds->min, &bounds->max) <= 0 &&
		convert_range(conversion, &bounds->min, &bounds->max);

	/* A value that overflows turns into NULL, but none does between two that fit. */
	if (conversion->casts && !bounds->has_range)
		bounds->no_nulls = false;
	if (conversion->casts || conversion->calendar != HF_CALENDAR_PROLEPTIC || conversion->zone ||
		conversion->trims || conversion->characters != NO_LIMIT)
		bounds->may_contain = NULL;
}
