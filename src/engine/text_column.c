/*
 * text_column.c
 *		Fills a vector with one field of a batch of rows.
 *
 * There is one loop, which the compiler copies for each type.  Plain numbers are read here,
 * eight digits at a time; all other shapes go to the parsers that know Hive's rules.
 */
#include "engine/text_column.h"

#include "engine/byte_mask.h"
#include "engine/types.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define WORD_BYTES 8
#define EACH_BYTE(byte) ((uint64_t) 0x0101010101010101 * (byte))
#define MAX_INT64_DIGITS 18

/* The state of one call.  It is a copy, so that the compiler can keep it in registers. */
typedef struct Filler
{
	HfHiveType type;
	int version;
	int escape;
	bool extended_booleans;
	HfTextZones *zones;
	const HfTimePatterns *patterns;
	duckdb_vector vector;
	void *values;
	GError **error;
} Filler;

/* Stores the field's value at "row", or returns false for NULL. */
typedef bool (*StoreValue)(const Filler *filler, HfField field, uint32_t row);

/* For a count of 0 to 8. */
ALWAYS_INLINE uint64_t
low_bytes(size_t count)
{
	return ((uint64_t) 1 << count * 4 << count * 4) - 1;
}

/* One to eight characters: digits, with perhaps a point after the first. */
ALWAYS_INLINE bool
read_short_number(const char *text, size_t length, int64_t *value, size_t *scale)
{
	/* Shifted so that the number ends in the top byte, with zeros before it. */
	uint64_t digits = (hf_load_word(text) ^ EACH_BYTE('0')) << (WORD_BYTES - length) * 8;
	uint64_t others = ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);

	*scale = 0;
	if (others != 0)
	{
		size_t point = __builtin_ctzll(others) / 8;

		*scale = WORD_BYTES - 1 - point;
		if ((others & (others - 1)) != 0 || *scale + 1 >= length ||
			text[length - 1 - *scale] != '.')
			return false;
		digits = (digits & low_bytes(point)) << 8 | (digits & ~low_bytes(point + 1));
	}

	/* Add neighbours up: pairs, then fours, then all eight. */
	digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
	digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
	*value = (int64_t) ((digits * 10000 + (digits >> 32)) & 0xFFFFFFFF);
	return true;
}

/* The same, for nine to eighteen characters. */
ALWAYS_INLINE bool
read_long_number(const char *text, size_t length, int64_t *value, size_t *scale)
{
	size_t point = 0;

	*value = 0;
	for (size_t i = 0; i < length; i++)
	{
		if (text[i] >= '0' && text[i] <= '9')
			*value = *value * 10 + (text[i] - '0');
		else if (text[i] == '.' && point == 0 && i > 0)
			point = i;
		else
			return false;
	}
	*scale = point != 0 ? length - 1 - point : 0;
	return true;
}

/* A number like -12.50, as its digits and how many of them follow the point. */
ALWAYS_INLINE bool
read_plain_number(HfField field, int64_t *value, size_t *scale)
{
	bool negative = *field.at == '-';
	size_t length = hf_field_length(field) - negative;
	bool ok;

	if (length >= 1 && length <= WORD_BYTES)
		ok = read_short_number(field.at + negative, length, value, scale);
	else
		ok = length > WORD_BYTES && length <= MAX_INT64_DIGITS &&
			 read_long_number(field.at + negative, length, value, scale);
	if (ok && negative)
		*value = -*value;
	return ok;
}

ALWAYS_INLINE void
put_integer(const Filler *filler, uint32_t row, size_t width, HfInt128 value)
{
	if (width == sizeof(int16_t))
		((int16_t *) filler->values)[row] = (int16_t) value;
	else if (width == sizeof(int32_t))
		((int32_t *) filler->values)[row] = (int32_t) value;
	else if (width == sizeof(int64_t))
		((int64_t *) filler->values)[row] = (int64_t) value;
	else
		((HfInt128 *) filler->values)[row] = value;
}

ALWAYS_INLINE bool
store_boolean(const Filler *filler, HfField field, uint32_t row)
{
	return hf_text_parse_boolean(field, filler->extended_booleans, (bool *) filler->values + row);
}

ALWAYS_INLINE bool
store_integer(const Filler *filler, HfField field, uint32_t row)
{
	static const struct
	{
		int64_t max;
		size_t width;
	} kinds[] = {
		[HF_HIVE_TINYINT] = {INT8_MAX, sizeof(int16_t)},
		[HF_HIVE_SMALLINT] = {INT16_MAX, sizeof(int16_t)},
		[HF_HIVE_INT] = {INT32_MAX, sizeof(int32_t)},
		[HF_HIVE_BIGINT] = {INT64_MAX, sizeof(int64_t)},
	};
	int64_t max = kinds[filler->type.kind].max;
	int64_t value;
	size_t scale;

	if (!read_plain_number(field, &value, &scale) || scale != 0)
	{
		int64_t parsed;

		if (!hf_text_parse_integer(field, filler->version, &parsed))
			return false;
		value = parsed;
	}
	put_integer(filler, row, kinds[filler->type.kind].width, value);
	return value <= max && value >= -max - 1;
}

ALWAYS_INLINE bool
store_decimal(const Filler *filler, HfField field, uint32_t row)
{
	HfHiveType type = filler->type;
	int64_t digits;
	size_t scale;
	HfInt128 parsed;

	if (read_plain_number(field, &digits, &scale) && scale <= type.scale &&
		type.scale - scale <= MAX_INT64_DIGITS)
	{
		size_t missing = type.scale - scale;

		put_integer(filler, row, hf_decimal_width(type.length),
					(HfInt128) digits * (int64_t) hf_powers_of_ten[missing]);
		return ABS(digits) <
			   (int64_t) hf_powers_of_ten[MIN(type.length - missing, MAX_INT64_DIGITS)];
	}
	if (!hf_text_parse_decimal(field, filler->version, type, &parsed))
		return false;
	put_integer(filler, row, hf_decimal_width(type.length), parsed);
	return true;
}

ALWAYS_INLINE bool
store_float(const Filler *filler, HfField field, uint32_t row)
{
	return hf_text_parse_float(field, filler->version, (float *) filler->values + row);
}

ALWAYS_INLINE bool
store_double(const Filler *filler, HfField field, uint32_t row)
{
	double *value = (double *) filler->values + row;
	int64_t digits;
	size_t scale;

	/* Both operands are exact, so the quotient is correctly rounded.  Zero may have a sign. */
	if (hf_field_length(field) <= 15 && read_plain_number(field, &digits, &scale) &&
		(digits != 0 || *field.at != '-'))
	{
		*value = (double) digits / (double) (int64_t) hf_powers_of_ten[scale];
		return true;
	}
	return hf_text_parse_double(field, filler->version, value);
}

ALWAYS_INLINE bool
store_date(const Filler *filler, HfField field, uint32_t row)
{
	return hf_text_parse_date(field, filler->version, (int32_t *) filler->values + row,
							  filler->error);
}

ALWAYS_INLINE bool
store_timestamp(const Filler *filler, HfField field, uint32_t row)
{
	if (G_UNLIKELY(filler->patterns != NULL))
		return hf_time_patterns_parse(filler->patterns, field, (int64_t *) filler->values + row,
									  filler->error);
	return hf_text_parse_timestamp(field, filler->version, (int64_t *) filler->values + row,
								   filler->error);
}

ALWAYS_INLINE bool
store_timestamptz(const Filler *filler, HfField field, uint32_t row)
{
	return hf_text_parse_timestamptz(field, filler->version, filler->zones,
									 (int64_t *) filler->values + row, filler->error);
}

ALWAYS_INLINE bool
store_string(const Filler *filler, HfField field, uint32_t row)
{
	hf_store_padded_string((duckdb_string_t *) filler->values + row, field.at,
						   hf_field_length(field));
	return true;
}

/* For a value that is not in the chunk as it stands. */
static void
store_rewritten(const Filler *filler, HfField field, uint32_t row)
{
	g_autofree char *bytes = g_malloc(hf_field_length(field) + 1);
	size_t length = filler->type.kind == HF_HIVE_BINARY
						? hf_text_decode_binary(field, filler->version, bytes)
						: hf_text_unescape(field, filler->version, (char) filler->escape, bytes);

	duckdb_unsafe_vector_assign_string_element_len(filler->vector, row, bytes, length);
}

ALWAYS_INLINE bool
store_escaped_string(const Filler *filler, HfField field, uint32_t row)
{
	if (memchr(field.at, filler->escape, hf_field_length(field)) == NULL)
		return store_string(filler, field, row);
	store_rewritten(filler, field, row);
	return true;
}

ALWAYS_INLINE bool
store_binary(const Filler *filler, HfField field, uint32_t row)
{
	store_rewritten(filler, field, row);
	return true;
}

ALWAYS_INLINE Filler
make_filler(HfTextColumn *column, HfHiveType type, duckdb_vector vector, void *values,
			GError **error)
{
	return (Filler){
		.type = type,
		.version = column->format->hive_version,
		.escape = column->format->escape,
		.extended_booleans = column->format->extended_booleans,
		.zones = &column->zones,
		.patterns = column->format->time_patterns,
		.vector = vector,
		.values = values,
		.error = error,
	};
}

ALWAYS_INLINE bool
fill(HfTextColumn *column, const HfTextBatch *batch, HfSelection selection, duckdb_vector vector,
	 StoreValue store, GError **error)
{
	GError *failure = NULL;
	const Filler filler =
		make_filler(column, column->type, vector, duckdb_vector_get_data(vector), &failure);
	const char *text = g_bytes_get_data(batch->chunk, NULL);
	const HfTextBatch fields = *batch;
	const HfText null_marker = column->format->null_marker;
	const uint32_t position = column->position;
	const bool takes_rest = column->takes_rest;

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);
		HfField field;

		if (hf_text_field(&fields, text, position, takes_rest, row, &field))
		{
			/* One branch for two tests, since lengths alone are hard to predict. */
			bool may_be_null = (hf_field_length(field) == null_marker.length) &
							   ((*field.at == *null_marker.bytes) | (null_marker.length == 0));

			if (G_LIKELY(!may_be_null ||
						 memcmp(field.at, null_marker.bytes, null_marker.length) != 0) &&
				G_LIKELY(store(&filler, field, row)))
				continue;
		}
		if (failure != NULL)
		{
			g_propagate_error(error, failure);
			return false;
		}
		hf_vector_set_null(vector, row);
	}
	return true;
}

bool
hf_text_column_read(HfTextColumn *column, const HfTextBatch *batch, HfSelection selection,
					duckdb_vector vector, GError **error)
{
	switch (column->type.kind)
	{
		case HF_HIVE_BOOLEAN:
			return fill(column, batch, selection, vector, store_boolean, error);
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
		case HF_HIVE_INT:
		case HF_HIVE_BIGINT:
			return fill(column, batch, selection, vector, store_integer, error);
		case HF_HIVE_FLOAT:
			return fill(column, batch, selection, vector, store_float, error);
		case HF_HIVE_DOUBLE:
			return fill(column, batch, selection, vector, store_double, error);
		case HF_HIVE_DECIMAL:
			return fill(column, batch, selection, vector, store_decimal, error);
		case HF_HIVE_DATE:
			return fill(column, batch, selection, vector, store_date, error);
		case HF_HIVE_TIMESTAMP:
			return fill(column, batch, selection, vector, store_timestamp, error);
		case HF_HIVE_TIMESTAMPTZ:
			return fill(column, batch, selection, vector, store_timestamptz, error);
		case HF_HIVE_BINARY:
			if (column->format->base64)
				return fill(column, batch, selection, vector, store_binary, error);
			hf_vector_hold(vector, batch->chunk);
			return fill(column, batch, selection, vector, store_string, error);
		default:
			hf_vector_hold(vector, batch->chunk);
			if (column->format->escape != HF_TEXT_NO_ESCAPE)
				return fill(column, batch, selection, vector, store_escaped_string, error);
			return fill(column, batch, selection, vector, store_string, error);
	}
}

ALWAYS_INLINE bool
store_any(const Filler *filler, HfField field)
{
	switch (filler->type.kind)
	{
		case HF_HIVE_BOOLEAN:
			return store_boolean(filler, field, 0);
		case HF_HIVE_FLOAT:
			return store_float(filler, field, 0);
		case HF_HIVE_DOUBLE:
			return store_double(filler, field, 0);
		case HF_HIVE_DECIMAL:
			return store_decimal(filler, field, 0);
		case HF_HIVE_DATE:
			return store_date(filler, field, 0);
		case HF_HIVE_TIMESTAMP:
			return store_timestamp(filler, field, 0);
		case HF_HIVE_TIMESTAMPTZ:
			return store_timestamptz(filler, field, 0);
		default:
			return store_integer(filler, field, 0);
	}
}

bool
hf_text_value(HfTextColumn *column, HfHiveType type, HfField field, HfBound *value, GError **error)
{
	union
	{
		duckdb_string_t widest;
		HfInt128 number;
	} room = {0};
	const Filler filler = make_filler(column, type, NULL, &room, error);

	if (field.at == field.end || !store_any(&filler, field))
		return false;
	hf_value_load(type, &room, 0, value);
	return true;
}
