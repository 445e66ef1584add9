/*
 * types.h
 *		Facts about Hive's types, and single values of them.
 */
#ifndef HIVEFED_ENGINE_TYPES_H
#define HIVEFED_ENGINE_TYPES_H

#include "engine/reader.h"

G_BEGIN_DECLS

#define HF_MAX_DECIMAL_DIGITS 38

extern const HfInt128 hf_powers_of_ten[HF_MAX_DECIMAL_DIGITS + 1];

static inline bool
hf_type_is_integer(HfHiveType type)
{
	return type.kind >= HF_HIVE_TINYINT && type.kind <= HF_HIVE_BIGINT;
}

static inline bool
hf_type_is_real(HfHiveType type)
{
	return type.kind == HF_HIVE_FLOAT || type.kind == HF_HIVE_DOUBLE;
}

/* Bytes that must be UTF-8. */
static inline bool
hf_type_is_text(HfHiveType type)
{
	return type.kind >= HF_HIVE_STRING && type.kind <= HF_HIVE_CHAR;
}

/* Held as a duckdb_string_t. */
static inline bool
hf_type_is_bytes(HfHiveType type)
{
	return type.kind >= HF_HIVE_STRING && type.kind <= HF_HIVE_BINARY;
}

static inline bool
hf_type_is_timestamp(HfHiveType type)
{
	return type.kind == HF_HIVE_TIMESTAMP || type.kind == HF_HIVE_TIMESTAMPTZ;
}

/* As Hive spells it; g_free() the result. */
extern char *hf_type_name(HfHiveType type);
extern char *hf_nested_type_name(const HfHiveColumn *column);

/* Is it of that kind, or has it such a part? */
extern bool hf_column_holds(const HfHiveColumn *column, HfHiveKind kind);

static inline size_t
hf_decimal_width(uint32_t digits)
{
	if (digits <= 9)
		return digits <= 4 ? sizeof(int16_t) : sizeof(int32_t);
	return digits <= 18 ? sizeof(int64_t) : sizeof(HfInt128);
}

/* Bytes per value in a vector. */
static inline size_t
hf_type_width(HfHiveType type)
{
	switch (type.kind)
	{
		case HF_HIVE_BOOLEAN:
		case HF_HIVE_UNREADABLE:
			return sizeof(bool);
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
			return sizeof(int16_t);
		case HF_HIVE_INT:
		case HF_HIVE_FLOAT:
		case HF_HIVE_DATE:
			return sizeof(int32_t);
		case HF_HIVE_BIGINT:
		case HF_HIVE_DOUBLE:
		case HF_HIVE_TIMESTAMP:
		case HF_HIVE_TIMESTAMPTZ:
			return sizeof(int64_t);
		case HF_HIVE_DECIMAL:
			return hf_decimal_width(type.length);
		default:
			return sizeof(duckdb_string_t);
	}
}

/* Read and write one position of a vector's data.  A string points into that data. */
static inline void
hf_value_load(HfHiveType type, const void *data, uint32_t row, HfBound *value)
{
	size_t width = hf_type_width(type);

	if (hf_type_is_bytes(type))
	{
		const duckdb_string_t *string = (const duckdb_string_t *) data + row;

		value->text.bytes = hf_string_bytes(string);
		value->text.length = string->value.inlined.length;
	}
	else if (type.kind == HF_HIVE_FLOAT)
		value->real = ((const float *) data)[row];
	else if (type.kind == HF_HIVE_DOUBLE)
		value->real = ((const double *) data)[row];
	else if (width == sizeof(int64_t))
		value->integer = ((const int64_t *) data)[row];
	else if (width == sizeof(int32_t))
		value->integer = ((const int32_t *) data)[row];
	else if (width == sizeof(int16_t))
		value->integer = ((const int16_t *) data)[row];
	else if (width == sizeof(bool))
		value->integer = ((const bool *) data)[row];
	else
		value->integer = ((const HfInt128 *) data)[row];
}

extern void hf_value_store(HfHiveType type, void *data, uint32_t row, const HfBound *value);

/* For loops that know the type's width. */
static inline void
hf_value_store_sized(HfHiveType type, size_t width, void *data, uint32_t row, const HfBound *value)
{
	if (hf_type_is_bytes(type))
		((duckdb_string_t *) data)[row] = hf_string(value->text.bytes, value->text.length);
	else if (type.kind == HF_HIVE_FLOAT)
		((float *) data)[row] = (float) value->real;
	else if (type.kind == HF_HIVE_DOUBLE)
		((double *) data)[row] = value->real;
	else if (width == sizeof(bool))
		((bool *) data)[row] = value->integer != 0;
	else if (width == sizeof(int16_t))
		((int16_t *) data)[row] = (int16_t) value->integer;
	else if (width == sizeof(int32_t))
		((int32_t *) data)[row] = (int32_t) value->integer;
	else if (width == sizeof(int64_t))
		((int64_t *) data)[row] = (int64_t) value->integer;
	else
		((HfInt128 *) data)[row] = value->integer;
}

/* Negative, zero or positive, in DuckDB's order: NaN is greatest, and -0.0 equals 0.0. */
extern int hf_value_compare(HfHiveType type, const HfBound *left, const HfBound *right);

G_END_DECLS

#endif
