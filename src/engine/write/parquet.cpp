/*
 * parquet.cpp
 *		DuckDB's Parquet writer, made to write what every Hive reads.
 *
 * Hive before 4 needs INT96 timestamps and fixed-length decimals.  The writer has no
 * option for either, so its writers of such columns are replaced, and its footer amended.
 */
#include <duckdb/main/connection.hpp>
#include <parquet_bss_encoder.hpp>
#include <parquet_rle_bp_decoder.hpp>
#include <parquet_writer.hpp>
#include <writer/templated_column_writer.hpp>

#include "engine/calendar.h"
#include "engine/write/chunk.h"
#include "engine/write/guard.hpp"

using namespace duckdb;
namespace format = duckdb_parquet;

namespace duckdb
{

/* DuckDB's own dictionary of floats would turn -0.0 into 0.0. */
template <class Integer> struct Bits
{
	bool operator!=(Bits other) const
	{
		return bits != other.bits;
	}

	friend hash_t Hash(Bits value)
	{
		return MurmurHash64(uint64_t(value.bits));
	}

	Integer bits;
};

template <>
PhysicalType
GetTypeId<Bits<int32_t>>()
{
	return PhysicalType::FLOAT;
}

template <>
PhysicalType
GetTypeId<Bits<int64_t>>()
{
	return PhysicalType::DOUBLE;
}

} // namespace duckdb

namespace
{

constexpr idx_t GROUP_ROWS = idx_t{120} * HF_BATCH_ROWS;
constexpr idx_t GROUP_BYTES = idx_t{64} << 20;
constexpr idx_t DICTIONARY_BYTES = idx_t{1} << 20;
constexpr idx_t DICTIONARY_VALUES = 16384;
constexpr idx_t ROWS_PER_DICTIONARY_VALUE = 5;
constexpr int COMPRESSION_LEVEL = 3;

/* An explicit instantiation may name private members. */
vector<unique_ptr<ColumnWriter>> &column_writers_of(ParquetWriter &writer);
format::FileMetaData &footer_of(ParquetWriter &writer);
optional_idx &dictionary_limit_of(ParquetWriter &writer);

template <auto columns, auto footer, auto limit> struct Insider
{
	friend vector<unique_ptr<ColumnWriter>> &column_writers_of(ParquetWriter &writer)
	{
		return writer.*columns;
	}

	friend format::FileMetaData &footer_of(ParquetWriter &writer)
	{
		return writer.*footer;
	}

	friend optional_idx &dictionary_limit_of(ParquetWriter &writer)
	{
		return writer.*limit;
	}
};

template struct Insider<&ParquetWriter::column_writers, &ParquetWriter::file_meta_data,
						&ParquetWriter::dictionary_size_limit>;

struct __attribute__((packed)) Int96
{
	int64_t nanoseconds;
	int32_t julian_day;
};

struct AsInt96 : BaseParquetOperator
{
	template <class Source, class Target> static Target Operation(Source timestamp)
	{
		const int64_t day = hf_floor_divide(timestamp, HF_MICROS_PER_DAY);

		return {(timestamp - day * HF_MICROS_PER_DAY) * 1000, int32_t(day + HF_JULIAN_DAY_OF_1970)};
	}
};

struct BigEndianBounds : NumericStatisticsState<int64_t, int64_t, BaseParquetOperator>
{
	static string bytes_of(int64_t value)
	{
		const int64_t swapped = GINT64_TO_BE(value);

		return {const_char_ptr_cast(&swapped), sizeof(swapped)};
	}

	string GetMinValue() override
	{
		return HasStats() ? bytes_of(min) : string();
	}

	string GetMaxValue() override
	{
		return HasStats() ? bytes_of(max) : string();
	}
};

struct AsBigEndian : BaseParquetOperator
{
	template <class Source, class Target> static Target Operation(Source unscaled)
	{
		return GINT64_TO_BE(unscaled);
	}

	template <class Source, class Target>
	static unique_ptr<ColumnWriterStatistics> InitializeStats()
	{
		return make_uniq<BigEndianBounds>();
	}

	template <class Source, class Target>
	static void HandleStats(ColumnWriterStatistics *bounds, Target value)
	{
		ParquetCastOperator::HandleStats<Source, Target>(bounds, GINT64_FROM_BE(value));
	}
};

struct FromBits : FloatingPointOperator
{
	template <class Source, class Target> static Target Operation(Source value)
	{
		return Load<Target>(const_data_ptr_cast(&value));
	}

	template <class Source, class Target>
	static unique_ptr<ColumnWriterStatistics> InitializeStats()
	{
		return FloatingPointOperator::InitializeStats<Target, Target>();
	}

	template <class Source, class Target>
	static void HandleStats(ColumnWriterStatistics *bounds, Target value)
	{
		FloatingPointOperator::HandleStats<Target, Target>(bounds, value);
	}
};

template <class Source, class Target, class Operator>
void
replace(unique_ptr<ColumnWriter> &column)
{
	const optional_ptr<ColumnWriter> parent = column->parent;

	column = make_uniq<StandardColumnWriter<Source, Target, Operator>>(
		column->writer, std::move(column->column_schema), column->schema_path);
	column->parent = parent;
}

void
list_scalars(const HfHiveColumn &column, vector<HfHiveType> &scalars)
{
	for (uint32_t i = 0; i < hf_part_count(column.type); i++)
		list_scalars(column.parts[i], scalars);
	if (!hf_kind_is_nested(column.type.kind))
		scalars.push_back(column.type);
}

bool
is_short_decimal(HfHiveType type)
{
	return type.kind == HF_HIVE_DECIMAL && type.length <= HF_SHORT_DECIMAL_DIGITS;
}

/* "next" runs through the types of the scalars. */
void
replace_writers(const vector<unique_ptr<ColumnWriter>> &columns, const HfHiveType *&next)
{
	for (const unique_ptr<ColumnWriter> &given : columns)
	{
		auto &column = const_cast<unique_ptr<ColumnWriter> &>(given);

		if (!column->ChildWriters().empty())
		{
			replace_writers(column->ChildWriters(), next);
			continue;
		}
		if (next->kind == HF_HIVE_TIMESTAMP)
			replace<int64_t, Int96, AsInt96>(column);
		else if (next->kind == HF_HIVE_FLOAT)
			replace<Bits<int32_t>, float, FromBits>(column);
		else if (next->kind == HF_HIVE_DOUBLE)
			replace<Bits<int64_t>, double, FromBits>(column);
		else if (is_short_decimal(*next))
			replace<int64_t, int64_t, AsBigEndian>(column);
		next++;
	}
}

void
amend_schema(format::SchemaElement &element, HfHiveType type)
{
	if (type.kind == HF_HIVE_TIMESTAMP)
	{
		element.type = format::Type::INT96;
		element.__isset.converted_type = element.__isset.logicalType = false;
	}
	else if (type.kind == HF_HIVE_DECIMAL)
	{
		element.type = format::Type::FIXED_LEN_BYTE_ARRAY;
		element.precision = element.logicalType.DECIMAL.precision = int32_t(type.length);
		if (is_short_decimal(type))
			element.__set_type_length(sizeof(int64_t));
	}
	else if (type.kind == HF_HIVE_TINYINT || type.kind == HF_HIVE_STRING_BYTES)
	{
		element.__set_converted_type(type.kind == HF_HIVE_TINYINT ? format::ConvertedType::INT_8
																  : format::ConvertedType::UTF8);
		element.__isset.logicalType = false;
	}
}

/*
 * Hive 1 and 2 would skip row groups that they need: they compare the old kind of bounds
 * as signed bytes, and take a count of NULLs to mean that there are bounds.
 */
void
amend_chunk(format::ColumnMetaData &chunk, format::Type::type type)
{
	auto &has = chunk.statistics.__isset;

	chunk.type = type;
	if (type == format::Type::BYTE_ARRAY || type == format::Type::FIXED_LEN_BYTE_ARRAY)
		has.min = has.max = false;
	if (!(has.min && has.max) && chunk.statistics.null_count > 0 &&
		chunk.statistics.null_count < chunk.num_values)
		has.null_count = false;
}

struct OutputHandle : FileHandle
{
	using FileHandle::FileHandle;

	void Close() override
	{
	}
};

struct OutputSystem : FileSystem
{
	explicit OutputSystem(HfOutput *file) : output(file)
	{
	}

	string GetName() const override
	{
		return "hivefed output";
	}

	unique_ptr<FileHandle> OpenFile(const string &path, FileOpenFlags flags,
									optional_ptr<FileOpener>) override
	{
		return make_uniq<OutputHandle>(*this, path, flags);
	}

	int64_t Write(FileHandle &, void *bytes, int64_t length) override
	{
		hf::write_or_throw(output, bytes, length);
		return length;
	}

	HfOutput *output;
};

class ParquetFile
{
public:
	ParquetFile(const HfTarget &table, HfOutput *output) : target(table), system(output)
	{
	}

	void append(duckdb_data_chunk rows)
	{
		DataChunk &chunk = *reinterpret_cast<DataChunk *>(rows);

		if (!writer)
			start(chunk.GetTypes());
		group->Append(appending, chunk);
		if (group->Count() >= GROUP_ROWS || group->SizeInBytes() >= GROUP_BYTES)
		{
			flush();
			group->InitializeAppend(appending);
		}
	}

	void finish()
	{
		format::FileMetaData &footer = footer_of(*writer);
		idx_t scalar = 0;

		flush();
		for (format::SchemaElement &element : footer.schema)
		{
			if (element.__isset.num_children)
				continue;
			amend_schema(element, scalars[scalar]);
			for (format::RowGroup &row_group : footer.row_groups)
				amend_chunk(row_group.columns[scalar].meta_data, element.type);
			scalar++;
		}
		writer->Finalize();
	}

private:
	void start(const vector<duckdb::LogicalType> &types)
	{
		ClientContext &context = *reinterpret_cast<Connection *>(target.connection)->context;
		const HfHiveColumns &columns = target.table->columns;
		const auto codec = hf::choose_codec<format::CompressionCodec::type>(
			target.layout, "parquet.compression",
			{{"snappy", format::CompressionCodec::SNAPPY},
			 {"gzip", format::CompressionCodec::GZIP},
			 {"zstd", format::CompressionCodec::ZSTD},
			 {"uncompressed", format::CompressionCodec::UNCOMPRESSED}});
		const vector<pair<string, string>> keys = {
			{"writer.time.zone", "UTC"},
			{"writer.date.proleptic", target.julian ? "false" : "true"}};
		vector<string> names;

		for (uint32_t i = 0; i < columns.count; i++)
			names.emplace_back(columns.items[i].name);
		writer = make_uniq<ParquetWriter>(
			context, system, "output", types, names, codec, ChildFieldIDs(), ShreddingType(), keys,
			nullptr, optional_idx(), DICTIONARY_BYTES, false, 0.0, COMPRESSION_LEVEL,
			ParquetVersion::V1, GeoParquetVersion::NONE);
		for (uint32_t i = 0; i < columns.count; i++)
			list_scalars(columns.items[i], scalars);

		const HfHiveType *next = scalars.data();

		replace_writers(column_writers_of(*writer), next);
		group = make_uniq<ColumnDataCollection>(context, types);
		group->InitializeAppend(appending);
	}

	void flush()
	{
		unique_ptr<ParquetWriteTransformData> no_transform;

		dictionary_limit_of(*writer) =
			MinValue(group->Count() / ROWS_PER_DICTIONARY_VALUE, DICTIONARY_VALUES);
		appending.current_chunk_state.handles.clear();
		writer->Flush(*group, no_transform);
	}

	const HfTarget &target;
	OutputSystem system;
	vector<HfHiveType> scalars;
	unique_ptr<ParquetWriter> writer;
	unique_ptr<ColumnDataCollection> group;
	ColumnDataAppendState appending;
};

} /* namespace */

const HfEncoder hf_parquet_encoder = hf::encoder_of<ParquetFile>(".parquet");
