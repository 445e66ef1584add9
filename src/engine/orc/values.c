/*
 * values.c
 *		Turns liborc's batches into vectors.
 *
 * Numbers are copied for the whole batch, which is quicker than picking rows.
 * What liborc leaves in the place of a NULL is arbitrary.
 */
#include "engine/orc/values.h"

#include "engine/types.h"

#define ASCII_CHARACTERS 128

#define START_OF_2015 (INT64_C(1420070400) * G_USEC_PER_SEC)
#define NANOSECONDS_PER_SECOND 1000000000
#define NANOSECONDS_PER_MILLISECOND 1000000

/* What microseconds can count, with room for offsets. */
#define MAX_SECONDS ((INT64_MAX - 4 * HF_MICROS_PER_DAY) / G_USEC_PER_SEC)

static inline bool
is_null(const HfOrcValues *values, uint32_t row)
{
	return values->not_null != NULL && !values->not_null[row];
}

static void
copy_nulls(const HfOrcValues *values, uint32_t count, duckdb_vector vector)
{
	uint64_t *validity;

	if (values->not_null == NULL)
		return;
	duckdb_vector_ensure_validity_writable(vector);
	validity = duckdb_vector_get_validity(vector);
	for (uint32_t row = 0; row < count; row++)
		validity[row / 64] &= ~((uint64_t) !values->not_null[row] << row % 64);
}

static void
narrow_to_int32(const int64_t *restrict values, uint32_t count, int32_t *restrict out)
{
	for (uint32_t row = 0; row < count; row++)
		out[row] = (int32_t) values[row];
}

/* A quick test that vectorizes.  The difference of two values must not overflow. */
static bool
all_within(const int64_t *values, uint32_t count, int64_t min, int64_t max)
{
	int64_t signs = 0;

	for (uint32_t row = 0; row < count; row++)
		signs |= (values[row] - min) | (max - values[row]);
	return signs >= 0;
}

/* The first row that is not NULL and is out of range, or "count". */
static uint32_t
first_outside(const HfOrcValues *batch, const int64_t *values, uint32_t count, int64_t min,
			  int64_t max)
{
	uint32_t row = all_within(values, count, min, max) ? count : 0;

	while (row < count && (is_null(batch, row) || (values[row] >= min && values[row] <= max)))
		row++;
	return row;
}

static bool
read_dates(const HfOrcColumn *column, const HfOrcValues *values, uint32_t count, int32_t *out,
		   GError **error)
{
	/* DuckDB takes the extremes for infinities. */
	if (first_outside(values, values->values, count, -INT32_MAX + 1, INT32_MAX - 1) < count)
		return hf_fail(error, HF_ERROR_OUT_OF_RANGE, "date out of range in column \"%s\"",
					   column->name);
	narrow_to_int32(values->values, count, out);
	return true;
}

/*
 * A file counts from when 2015 began in the writer's zone.  This recovers the
 * wall-clock time that the writer was given.
 */
static inline int64_t
wall_clock(const HfZone *zone, int64_t epoch_offset, int64_t seconds, int64_t nanoseconds)
{
	/*
	 * Before 1970, writers round the seconds up if a millisecond or more is left over.
	 * liborc has allowed for that, but took the writer's zone for UTC to tell when.
	 */
	bool rounded = nanoseconds >= NANOSECONDS_PER_MILLISECOND;
	int64_t utc = (seconds + (rounded && seconds < 0)) * G_USEC_PER_SEC - epoch_offset;

	if (rounded && utc < 0)
		utc -= G_USEC_PER_SEC;
	utc += hf_floor_divide(nanoseconds, 1000);
	return zone != NULL ? utc + hf_zone_offset(zone, utc) : utc;
}

static int64_t
offset_at_epoch(const HfZone *zone)
{
	return zone != NULL ? hf_zone_offset(zone, START_OF_2015 - hf_zone_offset(zone, START_OF_2015))
						: 0;
}

static inline bool
check_timestamp(const HfOrcColumn *column, int64_t seconds, int64_t nanoseconds, GError **error)
{
	return (seconds >= -MAX_SECONDS && seconds <= MAX_SECONDS &&
			nanoseconds > -NANOSECONDS_PER_SECOND && nanoseconds < NANOSECONDS_PER_SECOND) ||
		   hf_fail(error, HF_ERROR_OUT_OF_RANGE, "timestamp out of range in column \"%s\"",
				   column->name);
}

static bool
read_timestamps(const HfOrcColumn *column, const HfOrcValues *values, HfSelection selection,
				int64_t *out, GError **error)
{
	const HfZone *zone = column->zone;
	int64_t epoch_offset = offset_at_epoch(zone);

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);
		int64_t seconds = ((const int64_t *) values->values)[row];
		int64_t nanoseconds = values->extras[row];

		if (is_null(values, row))
			continue;
		if (!check_timestamp(column, seconds, nanoseconds, error))
			return false;
		out[row] = wall_clock(zone, epoch_offset, seconds, nanoseconds);
	}
	return true;
}

static inline HfInt128
long_decimal(const HfOrcValues *values, uint32_t row)
{
	const HfOrcInt128 *value = (const HfOrcInt128 *) values->values + row;

	return (HfInt128) ((unsigned __int128) value->high << 64 | value->low);
}

/* "end" is the first magnitude that the type cannot hold.  Hive reads those as NULL. */
static inline void
store_decimal(duckdb_vector vector, void *out, uint32_t row, HfInt128 value, HfInt128 end)
{
	if (value <= -end || value >= end)
		hf_vector_set_null(vector, row);
	else if (end <= INT16_MAX)
		((int16_t *) out)[row] = (int16_t) value;
	else if (end <= INT32_MAX)
		((int32_t *) out)[row] = (int32_t) value;
	else if (end <= INT64_MAX)
		((int64_t *) out)[row] = (int64_t) value;
	else
		((HfInt128 *) out)[row] = value;
}

static bool
read_decimals(const HfOrcColumn *column, const HfOrcValues *values, uint32_t count,
			  duckdb_vector vector, GError **error)
{
	HfInt128 end = hf_powers_of_ten[column->type.length];
	bool is_short = column->type.length <= HF_ORC_SHORT_DECIMAL;
	void *out = duckdb_vector_get_data(vector);

	/* liborc has cut such a value, where Hive would round it. */
	if (first_outside(values, values->extras, count, INT32_MIN, column->type.scale) < count)
		return hf_fail(error, HF_ERROR_DAMAGED_FILE,
					   "column \"%s\" has a value with more decimal places than its type",
					   column->name);

	if (is_short && end > INT16_MAX &&
		all_within(values->values, count, (int64_t) (1 - end), (int64_t) (end - 1)))
	{
		if (end <= INT32_MAX)
			narrow_to_int32(values->values, count, out);
		else
			memcpy(out, values->values, count * sizeof(int64_t));
		return true;
	}
	for (uint32_t row = 0; row < count; row++)
		store_decimal(
			vector, out, row,
			is_short ? ((const int64_t *) values->values)[row] : long_decimal(values, row), end);
	return true;
}

void
hf_orc_read_legacy_decimals(const HfOrcColumn *column, const HfOrcValues *cuts, uint32_t count,
							duckdb_vector vector)
{
	HfInt128 end = hf_powers_of_ten[column->type.length];
	HfInt128 whole_end = hf_powers_of_ten[column->type.length - column->type.scale];
	void *out = duckdb_vector_get_data(vector);

	for (uint32_t row = 0; row < count; row++)
	{
		HfInt128 whole = long_decimal(&cuts[HF_ORC_CUT_AT_POINT], row);
		HfInt128 value = long_decimal(&cuts[HF_ORC_CUT_AT_SCALE], row);

		if (is_null(&cuts[HF_ORC_CUT_AT_SCALE], row) || is_null(&cuts[HF_ORC_CUT_AT_POINT], row) ||
			whole <= -whole_end || whole >= whole_end)
			value = end;
		else if (cuts[HF_ORC_CUT_AT_SCALE].extras[row] > column->type.scale)
			value += long_decimal(&cuts[HF_ORC_CUT_PAST_SCALE], row) % 10 / 5;
		store_decimal(vector, out, row, value, end);
	}
}

static void
hold_strings(const HfOrcColumn *column, HfOrcRows *rows, duckdb_vector vector)
{
	g_autoptr(GBytes) strings = hf_orc_rows_keep_strings(rows, column->field);

	hf_vector_hold(vector, strings);
}

static bool
make_dictionary(HfOrcColumn *column, HfOrcRows *rows, const HfOrcValues *values)
{
	const int64_t *offsets = values->dictionary_offsets;
	duckdb_string_t *out;

	if (values->dictionary_size >= UINT32_MAX)
		return false;
	for (uint64_t i = 0; i < values->dictionary_size; i++)
		if (offsets[i + 1] < offsets[i])
			return false;

	column->dictionary = hf_dictionary_new(column->type, (uint32_t) values->dictionary_size);
	out = duckdb_vector_get_data(hf_dictionary_values(column->dictionary));
	for (uint64_t i = 0; i < values->dictionary_size; i++)
		out[i] = hf_string(values->bytes + offsets[i], (uint32_t) (offsets[i + 1] - offsets[i]));
	hold_strings(column, rows, hf_dictionary_values(column->dictionary));
	return true;
}

static bool
read_codes(HfOrcColumn *column, HfOrcRows *rows, const HfOrcValues *values, uint32_t count,
		   duckdb_vector vector, GError **error)
{
	uint32_t size = (uint32_t) values->dictionary_size;
	uint32_t *codes;

	if ((column->dictionary == NULL && !make_dictionary(column, rows, values)) ||
		first_outside(values, values->values, count, 0, (int64_t) size - 1) < count)
		return hf_fail(error, HF_ERROR_DAMAGED_FILE, "damaged dictionary in column \"%s\"",
					   column->name);

	codes = hf_vector_use_dictionary(vector, column->dictionary);
	narrow_to_int32(values->values, count, (int32_t *) codes);
	for (uint32_t row = 0; values->not_null != NULL && row < count; row++)
		codes[row] = values->not_null[row] ? codes[row] : size;
	return true;
}

/* Flags and codes of one letter, which writers often leave without a dictionary. */
static bool
are_characters(const HfOrcValues *values, uint32_t count)
{
	uint8_t bits = 0;

	if (values->not_null != NULL || values->nbytes != count ||
		!all_within(values->extras, count, 1, 1))
		return false;
	for (uint32_t row = 0; row < count; row++)
		bits |= (uint8_t) values->bytes[row];
	return bits < ASCII_CHARACTERS;
}

/* With a dictionary they are checked, filtered and hashed once each. */
static void
read_characters(HfOrcColumn *column, const uint8_t *restrict characters, uint32_t count,
				duckdb_vector vector)
{
	uint32_t *codes;

	if (column->dictionary == NULL)
	{
		duckdb_string_t *out;

		column->dictionary = hf_dictionary_new(column->type, ASCII_CHARACTERS);
		out = duckdb_vector_get_data(hf_dictionary_values(column->dictionary));
		for (int i = 0; i < ASCII_CHARACTERS; i++)
			out[i] = hf_string(&(char){(char) i}, 1);
	}
	codes = hf_vector_use_dictionary(vector, column->dictionary);
	for (uint32_t row = 0; row < count; row++)
		codes[row] = characters[row];
}

static void
read_strings(HfOrcColumn *column, HfOrcRows *rows, HfOrcValues values, uint32_t count,
			 HfSelection selection, duckdb_vector vector)
{
	const char *const *starts = values.values;
	duckdb_string_t *out = duckdb_vector_get_data(vector);

	if (are_characters(&values, count))
	{
		read_characters(column, (const uint8_t *) values.bytes, count, vector);
		return;
	}
	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);

		if (is_null(&values, row))
			continue;
		if (G_LIKELY(values.bytes + values.nbytes - starts[row] >= HF_INLINE_STRING_LENGTH))
			hf_store_padded_string(&out[row], starts[row], (uint32_t) values.extras[row]);
		else
			out[row] = hf_string(starts[row], (uint32_t) values.extras[row]);
	}
	hold_strings(column, rows, vector);
}

bool
hf_orc_read_values(HfOrcColumn *column, HfOrcRows *rows, uint32_t count, HfSelection selection,
				   duckdb_vector vector, GError **error)
{
	HfOrcValues values = hf_orc_rows_values(rows, column->field);
	void *out = duckdb_vector_get_data(vector);

	if (values.dictionary_offsets != NULL)
		return read_codes(column, rows, &values, count, vector, error);

	copy_nulls(&values, count, vector);
	switch (column->type.kind)
	{
		case HF_HIVE_BOOLEAN:
			memcpy(out, values.values, count * sizeof(bool));
			return true;
		case HF_HIVE_TINYINT:
			for (uint32_t row = 0; row < count; row++)
				((int16_t *) out)[row] = (int16_t) ((const int8_t *) values.values)[row];
			return true;
		case HF_HIVE_SMALLINT:
			memcpy(out, values.values, count * sizeof(int16_t));
			return true;
		case HF_HIVE_INT:
		case HF_HIVE_FLOAT:
			memcpy(out, values.values, count * sizeof(int32_t));
			return true;
		case HF_HIVE_BIGINT:
		case HF_HIVE_DOUBLE:
			memcpy(out, values.values, count * sizeof(int64_t));
			return true;
		case HF_HIVE_DECIMAL:
			return read_decimals(column, &values, count, vector, error);
		case HF_HIVE_DATE:
			return read_dates(column, &values, count, out, error);
		case HF_HIVE_TIMESTAMP:
		case HF_HIVE_TIMESTAMPTZ:
			return read_timestamps(column, &values, selection, out, error);
		default:
			read_strings(column, rows, values, count, selection, vector);
			return true;
	}
}

static bool
load_string(const HfOrcValues *values, uint64_t row, HfText *text)
{
	const int64_t *offsets = values->dictionary_offsets;
	uint64_t code;

	if (offsets == NULL)
	{
		*text = (HfText){((const char *const *) values->values)[row], values->extras[row]};
		if (text->length == 0)
			text->bytes = "";
		return true;
	}
	code = ((const uint64_t *) values->values)[row];
	if (code >= values->dictionary_size || offsets[code] < 0 || offsets[code] > offsets[code + 1] ||
		(uint64_t) offsets[code + 1] > values->nbytes)
		return false;
	*text = (HfText){values->nbytes > 0 ? values->bytes + offsets[code] : "",
					 offsets[code + 1] - offsets[code]};
	return true;
}

bool
hf_orc_value(const HfOrcColumn *column, HfHiveType type, const HfOrcValues *values, uint64_t row,
			 HfBound *value, GError **error)
{
	const HfZone *zone = type.kind == HF_HIVE_TIMESTAMP ? column->zone : NULL;
	const int64_t *wide = values->values;

	if (hf_type_is_bytes(type))
		return load_string(values, row, &value->text) ||
			   hf_fail(error, HF_ERROR_DAMAGED_FILE, "a dictionary is damaged");
	switch (type.kind)
	{
		case HF_HIVE_TINYINT:
			value->integer = (int16_t) ((const int8_t *) values->values)[row];
			return true;
		case HF_HIVE_DATE:
			value->integer = CLAMP(wide[row], INT32_MIN, INT32_MAX);
			return true;
		case HF_HIVE_TIMESTAMP:
		case HF_HIVE_TIMESTAMPTZ:
			value->integer =
				wall_clock(zone, offset_at_epoch(zone), CLAMP(wide[row], -MAX_SECONDS, MAX_SECONDS),
						   values->extras[row]);
			return check_timestamp(column, wide[row], values->extras[row], error);
		case HF_HIVE_DECIMAL:
			if (values->extras[row] > type.scale)
				return hf_fail(error, HF_ERROR_DAMAGED_FILE,
							   "a value has more decimal places than its type");
			value->integer =
				type.length <= HF_ORC_SHORT_DECIMAL ? wide[row] : long_decimal(values, row);
			return value->integer < hf_powers_of_ten[type.length] &&
				   -hf_powers_of_ten[type.length] < value->integer;
		default:
			hf_value_load(type, values->values, row, value);
			return true;
	}
}
