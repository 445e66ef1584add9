/*
 * values.c
 *		Makes sure that Hive will read each value as it was given.
 */
#include "engine/write/values.h"

#include "engine/calendar.h"
#include "engine/types.h"
#include "engine/write/chunk.h"

/* In days since 1970. */
#define YEAR_1 (-719162)
#define YEAR_10000 2932897

typedef HfWrittenVector Column;

bool
hf_refuse_value(GError **error, HfEngineError code, const HfHiveColumn *column, const char *reason,
				const char *hint)
{
	g_autofree char *type = hf_nested_type_name(column);

	if (column->name[0] != '\0')
		hf_fail(error, code, "a value for column \"%s\" of Hive type %s %s", column->name, type,
				reason);
	else
		hf_fail(error, code, "an element of Hive type %s %s", type, reason);
	hf_error_set_hint(error, "%s", hint);
	return false;
}

static bool
refuse(const Column *column, const char *reason, const char *hint, GError **error)
{
	return hf_refuse_value(error, HF_ERROR_OUT_OF_RANGE, column->declared, reason, hint);
}

/* Is any value from "low" to "high", both included?  With "outside", is any not? */
#define DEFINE_SEARCH(name, Type)                                                                  \
	static bool name(const Column *column, Type low, Type high, bool outside)                      \
	{                                                                                              \
		const Type *values = column->values;                                                       \
                                                                                                   \
		for (uint64_t row = 0; row < column->rows; row++)                                          \
			if (G_UNLIKELY((values[row] < low || values[row] > high) == outside) &&                \
				hf_row_is_valid(column->validity, row))                                            \
				return true;                                                                       \
		return false;                                                                              \
	}

DEFINE_SEARCH(has_int16, int16_t)
DEFINE_SEARCH(has_int32, int32_t)
DEFINE_SEARCH(has_int64, int64_t)
DEFINE_SEARCH(has_int128, HfInt128)

static bool
has_too_many_digits(const Column *column)
{
	uint32_t digits = column->declared->type.length;
	HfInt128 limit = hf_powers_of_ten[digits] - 1;

	return digits <= HF_SHORT_DECIMAL_DIGITS
			   ? has_int64(column, (int64_t) -limit, (int64_t) limit, true)
			   : has_int128(column, -limit, limit, true);
}

static bool
has_too_many_characters(const Column *column)
{
	const duckdb_string_t *strings = column->values;
	uint32_t limit = column->declared->type.length;

	for (uint64_t row = 0; row < column->rows; row++)
	{
		uint32_t length = strings[row].value.inlined.length;
		uint32_t characters = 0;

		if (length <= limit || !hf_row_is_valid(column->validity, row))
			continue;
		for (uint32_t i = 0; i < length; i++)
			characters += (hf_string_bytes(&strings[row])[i] & 0xc0) != 0x80;
		if (characters > limit)
			return true;
	}
	return false;
}

/* Like the searches above, for the days from "first" to before "end". */
static bool
has_day(const Column *column, int32_t first, int32_t end, bool outside)
{
	if (column->declared->type.kind == HF_HIVE_DATE)
		return has_int32(column, first, end - 1, outside);
	return has_int64(column, first * HF_MICROS_PER_DAY, end * HF_MICROS_PER_DAY - 1, outside);
}

/* The reverse of hf_rebase_julian_day(), which gives 1 March for a Julian 29 February too. */
static int64_t
julian_shift(int64_t day)
{
	int64_t julian = 2 * day - hf_rebase_julian_day(day) + 1;

	if (day >= HF_FIRST_GREGORIAN_DAY)
		return 0;
	while (hf_rebase_julian_day(julian) > day)
		julian--;
	return julian - day;
}

static void
make_julian(Column *column)
{
	int32_t *dates;
	int64_t *times;

	hf_vector_unshare(column);
	dates = column->values;
	times = column->values;
	for (uint64_t row = 0; row < column->rows; row++)
	{
		if (!hf_row_is_valid(column->validity, row))
			continue;
		if (column->declared->type.kind == HF_HIVE_DATE)
			dates[row] += (int32_t) julian_shift(dates[row]);
		else
			times[row] +=
				julian_shift(hf_floor_divide(times[row], HF_MICROS_PER_DAY)) * HF_MICROS_PER_DAY;
	}
}

/*
 * ORC counts whole seconds towards 1970, so the last of 1969 has no number of its own.
 * It does not for a fraction below a millisecond, but Hive 2 believes that it does.
 */
static bool
has_time_that_orc_shifts(const Column *column, const HfLayout *layout)
{
	const int64_t *times = column->values;
	bool is_hive_2 = hf_layout_hive_version(layout) == 2;

	for (uint64_t row = 0; row < column->rows; row++)
	{
		if (G_LIKELY(times[row] >= 0) || !hf_row_is_valid(column->validity, row) ||
			times[row] % G_USEC_PER_SEC == 0)
			continue;
		if (times[row] % G_USEC_PER_SEC + G_USEC_PER_SEC < G_TIME_SPAN_MILLISECOND
				? is_hive_2
				: times[row] > -G_USEC_PER_SEC)
			return true;
	}
	return false;
}

static bool
prepare_days(const HfTarget *target, Column *column, bool is_printed, GError **error)
{
	const int32_t skipped_days = 10;

	if (!is_printed && target->layout->format == HF_FORMAT_ORC &&
		column->declared->type.kind != HF_HIVE_DATE &&
		has_time_that_orc_shifts(column, target->layout))
		return refuse(column, "has a fraction that Hive would read a second off",
					  "Round times before 1970 to a second, or store the table as Parquet.", error);

	if (!has_day(column, HF_FIRST_GREGORIAN_DAY, YEAR_10000, true))
		return true;
	if (has_day(column, YEAR_1, YEAR_10000, true))
		return refuse(column, "is not in the years 1 to 9999",
					  "Hive has no others, nor infinity: write NULL in their place.", error);
	if (is_printed ? hf_layout_hive_version(target->layout) >= 3 : !target->julian)
		return true;
	if (has_day(column, HF_FIRST_GREGORIAN_DAY - skipped_days, HF_FIRST_GREGORIAN_DAY, false))
		return refuse(column, "is from 5 to 14 October 1582",
					  "This Hive's calendar lacks those days: write them as strings.", error);
	if (!is_printed)
		make_julian(column);
	return true;
}

/* Hive stores a CHAR without its padding, and filters on it so. */
static void
trim_padding(Column *column)
{
	duckdb_string_t *strings;

	hf_vector_unshare(column);
	strings = column->values;
	for (uint64_t row = 0; row < column->rows; row++)
	{
		const char *bytes = hf_string_bytes(&strings[row]);
		uint32_t length =
			hf_row_is_valid(column->validity, row) ? strings[row].value.inlined.length : 0;

		while (length > 0 && bytes[length - 1] == ' ')
			length--;
		strings[row] = hf_string(bytes, length);
	}
}

/* "is_printed" if the value is stored as text. */
static bool
prepare_column(const HfTarget *target, Column column, bool is_printed, GError **error)
{
	HfHiveType type = column.declared->type;

	for (uint32_t i = 0; i < hf_part_count(type); i++)
		if (!prepare_column(target, hf_vector_part(&column, i), is_printed, error))
			return false;
	if (type.kind == HF_HIVE_CHAR && column.rows > 0)
		trim_padding(&column);
	if (type.kind == HF_HIVE_DATE || hf_type_is_timestamp(type))
		return prepare_days(target, &column, is_printed, error);
	if ((type.kind == HF_HIVE_TINYINT && has_int16(&column, INT8_MIN, INT8_MAX, true)) ||
		(type.kind == HF_HIVE_DECIMAL && has_too_many_digits(&column)) ||
		((type.kind == HF_HIVE_VARCHAR || type.kind == HF_HIVE_CHAR) &&
		 has_too_many_characters(&column)))
		return refuse(&column, "does not fit", HF_CAST_HINT, error);
	return true;
}

bool
hf_prepare_values(const HfTarget *target, duckdb_data_chunk chunk, GError **error)
{
	for (uint32_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); i++)
		if (!prepare_column(target, hf_chunk_column(chunk, i, hf_table_column(target->table, i)),
							target->layout->format == HF_FORMAT_TEXT ||
								i >= target->table->columns.count,
							error))
			return false;
	return true;
}
