/*
 * parquet_types.cpp
 *		Parquet's types as Hive's, and the decoder for each.
 */
#include "engine/parquet_types.hpp"

#include <parquet_timestamp.hpp>
#include <reader/callback_column_reader.hpp>

#include "engine/types.h"

using namespace hf;

namespace
{

const uint32_t DIGITS_OF_UINT64 = 20;

HfParquetField
field_of(HfHiveKind kind, HfParquetForm form, uint32_t digits = 0, uint32_t scale = 0)
{
	return {nullptr, nullptr, {uint32_t(kind), digits, scale}, form};
}

HfParquetField
classify_timestamp(const ParquetColumnSchema &schema)
{
	bool is_utc = schema.type.id() == LogicalTypeId::TIMESTAMP_TZ;
	HfHiveKind kind = is_utc ? HF_HIVE_TIMESTAMPTZ : HF_HIVE_TIMESTAMP;

	if (schema.type_info == ParquetExtraTypeInfo::IMPALA_TIMESTAMP)
		return field_of(kind, HF_PARQUET_INT96);
	if (schema.parquet_type != Type::INT64)
		return field_of(HF_HIVE_UNREADABLE, HF_PARQUET_OTHER);
	if (schema.type_info == ParquetExtraTypeInfo::UNIT_MS)
		return field_of(kind, HF_PARQUET_MILLIS);
	if (schema.type_info == ParquetExtraTypeInfo::UNIT_NS)
		return field_of(kind, HF_PARQUET_NANOS);
	return field_of(kind, HF_PARQUET_SIGNED);
}

HfParquetField
classify_decimal(const ParquetColumnSchema &schema)
{
	uint32_t digits = duckdb::DecimalType::GetWidth(schema.type);
	uint32_t scale = duckdb::DecimalType::GetScale(schema.type);
	bool is_bytes = schema.type_info == ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY;

	if (digits == 0 || digits > HF_MAX_DECIMAL_DIGITS || scale > digits)
		return field_of(HF_HIVE_UNREADABLE, HF_PARQUET_OTHER);
	return field_of(HF_HIVE_DECIMAL, is_bytes ? HF_PARQUET_BIG_ENDIAN : HF_PARQUET_SIGNED, digits,
					scale);
}

int64_t
widen_uint32(const uint32_t &value)
{
	return value;
}

hugeint_t
widen_uint64(const uint64_t &value)
{
	return {0, value};
}

/* DuckDB rounds towards 1970. */
int64_t
round_nanos_down(const int64_t &nanos)
{
	return hf_floor_divide(nanos, 1000);
}

/* Nanoseconds of the day, then a Julian day number; unlike DuckDB, Java reads both as signed. */
int64_t
decode_int96(const Int96 &value)
{
	HfInt128 days = int32_t(value.value[2]) - HF_JULIAN_DAY_OF_1970;
	HfInt128 micros = days * HF_MICROS_PER_DAY +
					  round_nanos_down(Load<int64_t>(const_data_ptr_cast(value.value)));

	if (micros >= INT64_MAX || micros <= -INT64_MAX)
		throw NotImplementedException("A timestamp is out of range");
	return int64_t(micros);
}

/* Hive writes every decimal like this, and DuckDB would go through it byte by byte. */
template <class Integer> struct ShortBigEndian
{
	template <bool CHECKED> static Integer PlainRead(ByteBuffer &page, ColumnReader &decoder)
	{
		uint32_t length = decoder.Schema().type_length;
		uint64_t word = 0;

		if (page.len >= sizeof(word))
			memcpy(&word, page.ptr, sizeof(word));
		else
		{
			page.available(length);
			memcpy(&word, page.ptr, length);
		}
		page.unsafe_inc(length);
		return Integer(int64_t(GUINT64_FROM_BE(word)) >> (8 * (sizeof(word) - length)));
	}

	template <bool CHECKED> static void PlainSkip(ByteBuffer &page, ColumnReader &decoder)
	{
		page.inc(decoder.Schema().type_length);
	}

	static bool PlainAvailable(const ByteBuffer &, idx_t)
	{
		return true;
	}

	static idx_t PlainConstantSize()
	{
		return 0;
	}
};

template <class Integer>
using ShortDecimalDecoder = TemplatedColumnReader<Integer, ShortBigEndian<Integer>>;

unique_ptr<ColumnReader>
make_decimal_decoder(const ParquetReader &reader, const ParquetColumnSchema &schema, size_t width)
{
	if (schema.parquet_type != Type::FIXED_LEN_BYTE_ARRAY || schema.type_length == 0 ||
		schema.type_length > width || width > sizeof(int64_t))
		return ColumnReader::CreateReader(reader, schema);
	if (width == sizeof(int16_t))
		return make_uniq<ShortDecimalDecoder<int16_t>>(reader, schema);
	if (width == sizeof(int32_t))
		return make_uniq<ShortDecimalDecoder<int32_t>>(reader, schema);
	return make_uniq<ShortDecimalDecoder<int64_t>>(reader, schema);
}

} // namespace

HfParquetField
hf::classify_field(const ParquetColumnSchema &schema)
{
	switch (schema.type.id())
	{
		case LogicalTypeId::BOOLEAN:
			return field_of(HF_HIVE_BOOLEAN, HF_PARQUET_SIGNED);
		case LogicalTypeId::TINYINT:
			return field_of(HF_HIVE_TINYINT, HF_PARQUET_SIGNED);
		case LogicalTypeId::SMALLINT:
			return field_of(HF_HIVE_SMALLINT, HF_PARQUET_SIGNED);
		case LogicalTypeId::INTEGER:
			return field_of(HF_HIVE_INT, HF_PARQUET_SIGNED);
		case LogicalTypeId::BIGINT:
			return field_of(HF_HIVE_BIGINT, HF_PARQUET_SIGNED);
		case LogicalTypeId::UTINYINT:
			return field_of(HF_HIVE_SMALLINT, HF_PARQUET_UNSIGNED);
		case LogicalTypeId::USMALLINT:
			return field_of(HF_HIVE_INT, HF_PARQUET_UNSIGNED);
		case LogicalTypeId::UINTEGER:
			return field_of(HF_HIVE_BIGINT, HF_PARQUET_UNSIGNED);
		case LogicalTypeId::UBIGINT:
			return field_of(HF_HIVE_DECIMAL, HF_PARQUET_UNSIGNED, DIGITS_OF_UINT64);
		case LogicalTypeId::FLOAT:
			return field_of(HF_HIVE_FLOAT, HF_PARQUET_REAL);
		case LogicalTypeId::DOUBLE:
			/* DuckDB would round a decimal of over 38 digits. */
			if (schema.parquet_type != Type::DOUBLE)
				break;
			return field_of(HF_HIVE_DOUBLE, HF_PARQUET_REAL);
		case LogicalTypeId::DECIMAL:
			return classify_decimal(schema);
		case LogicalTypeId::VARCHAR:
		case LogicalTypeId::BLOB:
		case LogicalTypeId::UUID:
			return field_of(HF_HIVE_BINARY, HF_PARQUET_BYTES);
		case LogicalTypeId::DATE:
			return field_of(HF_HIVE_DATE, HF_PARQUET_SIGNED);
		case LogicalTypeId::TIMESTAMP:
		case LogicalTypeId::TIMESTAMP_NS:
		case LogicalTypeId::TIMESTAMP_TZ:
			return classify_timestamp(schema);
		case LogicalTypeId::SQLNULL:
			return field_of(HF_HIVE_UNREADABLE, HF_PARQUET_ALWAYS_NULL);
		default:
			break;
	}
	return field_of(HF_HIVE_UNREADABLE, HF_PARQUET_OTHER);
}

string
hf::hive_type_name(const ParquetColumnSchema &schema)
{
	HfHiveType type = classify_field(schema).type;

	switch (schema.type.id())
	{
		case LogicalTypeId::VARCHAR:
			return "string";
		case LogicalTypeId::SQLNULL:
			return "void";
		default:
			break;
	}
	if (schema.type.IsNested())
		return "a nested type";
	if (type.kind != HF_HIVE_UNREADABLE)
	{
		g_autofree char *name = hf_type_name(type);

		return name;
	}
	if (schema.type_info == ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY)
		return "oversized decimal";
	return StringUtil::Lower(schema.type.ToString());
}

unique_ptr<ColumnReader>
hf::make_decoder(const ParquetReader &reader, const ParquetColumnSchema &schema,
				 const HfParquetField &field)
{
	if (field.form == HF_PARQUET_INT96)
		return make_uniq<CallbackColumnReader<Int96, int64_t, decode_int96>>(reader, schema);
	if (field.form == HF_PARQUET_NANOS)
		return make_uniq<CallbackColumnReader<int64_t, int64_t, round_nanos_down>>(reader, schema);
	if (field.form == HF_PARQUET_UNSIGNED && field.type.kind == HF_HIVE_BIGINT)
		return make_uniq<CallbackColumnReader<uint32_t, int64_t, widen_uint32>>(reader, schema);
	if (field.form == HF_PARQUET_UNSIGNED && field.type.kind == HF_HIVE_DECIMAL)
		return make_uniq<CallbackColumnReader<uint64_t, hugeint_t, widen_uint64>>(reader, schema);
	if (field.form == HF_PARQUET_BIG_ENDIAN)
		return make_decimal_decoder(reader, schema, hf_type_width(field.type));
	return ColumnReader::CreateReader(reader, schema);
}
