/*
 * orc.cpp
 *		Apache's liborc, as a writer.
 */
#include <algorithm>

#include <orc/OrcFile.hh>

#include "engine/types.h"
#include "engine/write/chunk.h"
#include "engine/write/guard.hpp"

namespace
{

constexpr uint64_t STRIPE_BYTES = uint64_t{32} << 20;
constexpr uint64_t BLOCK_BYTES = uint64_t{64} << 10;
constexpr double DICTIONARY_THRESHOLD = 0.5;
constexpr uint64_t WRITE_BYTES = uint64_t{1} << 20;

/* Fields of the postscript: the stripes' statistics have length 0, and the magic number. */
constexpr char NO_STRIPE_STATISTICS[] = "\x28\x00\x82\xf4\x03\x03ORC";

class Output : public orc::OutputStream
{
public:
	explicit Output(HfOutput *file) : output(file)
	{
	}

	uint64_t getLength() const override
	{
		return output->size + held.size();
	}

	uint64_t getNaturalWriteSize() const override
	{
		return WRITE_BYTES;
	}

	void write(const void *bytes, size_t length) override
	{
		if (length == 0)
			return;
		hf::write_or_throw(output, held.data(), held.size());
		hf::write_or_throw(output, bytes, length - 1);
		held.assign(static_cast<const char *>(bytes) + length - 1, 1);
	}

	/* The last byte is the length of the postscript, in which later fields override earlier ones.
	 */
	void finish(const std::string &more_postscript)
	{
		const std::string end = more_postscript + char(uint8_t(held[0]) + more_postscript.size());

		hf::write_or_throw(output, end.data(), end.size());
	}

	const std::string &getName() const override
	{
		return name;
	}

	void close() override
	{
	}

private:
	HfOutput *output;
	std::string held; /* the last byte so far */
	std::string name = "the file";
};

std::unique_ptr<orc::Type>
scalar_type(HfHiveType type)
{
	switch (type.kind)
	{
		case HF_HIVE_BOOLEAN:
			return orc::createPrimitiveType(orc::BOOLEAN);
		case HF_HIVE_TINYINT:
			return orc::createPrimitiveType(orc::BYTE);
		case HF_HIVE_SMALLINT:
			return orc::createPrimitiveType(orc::SHORT);
		case HF_HIVE_INT:
			return orc::createPrimitiveType(orc::INT);
		case HF_HIVE_BIGINT:
			return orc::createPrimitiveType(orc::LONG);
		case HF_HIVE_FLOAT:
			return orc::createPrimitiveType(orc::FLOAT);
		case HF_HIVE_DOUBLE:
			return orc::createPrimitiveType(orc::DOUBLE);
		case HF_HIVE_DECIMAL:
			return orc::createDecimalType(type.length, type.scale);
		case HF_HIVE_VARCHAR:
			return orc::createCharType(orc::VARCHAR, type.length);
		case HF_HIVE_CHAR:
			return orc::createCharType(orc::CHAR, type.length);
		case HF_HIVE_BINARY:
			return orc::createPrimitiveType(orc::BINARY);
		case HF_HIVE_DATE:
			return orc::createPrimitiveType(orc::DATE);
		case HF_HIVE_TIMESTAMP:
			return orc::createPrimitiveType(orc::TIMESTAMP);
		default:
			return orc::createPrimitiveType(orc::STRING);
	}
}

std::unique_ptr<orc::Type>
orc_type(const HfHiveColumn &column)
{
	if (column.type.kind == HF_HIVE_MAP)
		return orc::createMapType(orc_type(column.parts[0]), orc_type(column.parts[1]));
	if (column.type.kind != HF_HIVE_STRUCT)
		return column.parts ? orc::createListType(orc_type(column.parts[0]))
							: scalar_type(column.type);

	std::unique_ptr<orc::Type> type = orc::createStructType();

	for (uint32_t i = 0; i < column.type.length; i++)
		type->addStructField(column.parts[i].name, orc_type(column.parts[i]));
	return type;
}

template <typename Value, typename Batch>
void
copy_numbers(orc::ColumnVectorBatch &batch, const void *values)
{
	std::copy_n(static_cast<const Value *>(values), batch.numElements,
				static_cast<Batch &>(batch).data.data());
}

void
copy_strings(orc::StringVectorBatch &batch, const duckdb_string_t *strings)
{
	char **starts = batch.data.data();
	int64_t *lengths = batch.length.data();

	for (uint64_t row = 0; row < batch.numElements; row++)
	{
		starts[row] = const_cast<char *>(hf_string_bytes(&strings[row]));
		lengths[row] = strings[row].value.inlined.length;
	}
}

void
copy_timestamps(orc::TimestampVectorBatch &batch, const int64_t *timestamps)
{
	for (uint64_t row = 0; row < batch.numElements; row++)
	{
		batch.data[row] = hf_floor_divide(timestamps[row], G_USEC_PER_SEC);
		batch.nanoseconds[row] = (timestamps[row] - batch.data[row] * G_USEC_PER_SEC) * 1000;
	}
}

void
copy_decimals(orc::ColumnVectorBatch &batch, HfHiveType type, const void *values)
{
	if (type.length <= HF_SHORT_DECIMAL_DIGITS)
	{
		std::copy_n(static_cast<const int64_t *>(values), batch.numElements,
					static_cast<orc::Decimal64VectorBatch &>(batch).values.data());
		return;
	}
	for (uint64_t row = 0; row < batch.numElements; row++)
	{
		const duckdb_hugeint &value = static_cast<const duckdb_hugeint *>(values)[row];

		static_cast<orc::Decimal128VectorBatch &>(batch).values[row] = {value.upper, value.lower};
	}
}

void
copy_values(orc::ColumnVectorBatch &batch, HfHiveType type, const void *values)
{
	switch (type.kind)
	{
		case HF_HIVE_BOOLEAN:
			return copy_numbers<uint8_t, orc::LongVectorBatch>(batch, values);
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
			return copy_numbers<int16_t, orc::LongVectorBatch>(batch, values);
		case HF_HIVE_INT:
		case HF_HIVE_DATE:
			return copy_numbers<int32_t, orc::LongVectorBatch>(batch, values);
		case HF_HIVE_BIGINT:
			return copy_numbers<int64_t, orc::LongVectorBatch>(batch, values);
		case HF_HIVE_FLOAT:
			return copy_numbers<float, orc::DoubleVectorBatch>(batch, values);
		case HF_HIVE_DOUBLE:
			return copy_numbers<double, orc::DoubleVectorBatch>(batch, values);
		case HF_HIVE_DECIMAL:
			return copy_decimals(batch, type, values);
		case HF_HIVE_TIMESTAMP:
			return copy_timestamps(static_cast<orc::TimestampVectorBatch &>(batch),
								   static_cast<const int64_t *>(values));
		default:
			return copy_strings(static_cast<orc::StringVectorBatch &>(batch),
								static_cast<const duckdb_string_t *>(values));
	}
}

void copy_column(orc::ColumnVectorBatch &batch, const HfWrittenVector &column);

template <typename Batch>
Batch &
copy_offsets(orc::ColumnVectorBatch &batch, const HfWrittenVector &column)
{
	const auto *entries = static_cast<const duckdb_list_entry *>(column.values);
	int64_t *offsets = static_cast<Batch &>(batch).offsets.data();

	offsets[0] = 0;
	for (uint64_t row = 0; row < column.rows; row++)
		offsets[row + 1] =
			offsets[row] + (hf_row_is_valid(column.validity, row) ? entries[row].length : 0);
	return static_cast<Batch &>(batch);
}

void
copy_parts(orc::ColumnVectorBatch &batch, const HfWrittenVector &column)
{
	std::vector<orc::ColumnVectorBatch *> parts;

	if (column.declared->type.kind == HF_HIVE_STRUCT)
		parts = static_cast<orc::StructVectorBatch &>(batch).fields;
	else if (column.declared->type.kind == HF_HIVE_MAP)
	{
		const auto &map = copy_offsets<orc::MapVectorBatch>(batch, column);

		parts = {map.keys.get(), map.elements.get()};
	}
	else
		parts = {copy_offsets<orc::ListVectorBatch>(batch, column).elements.get()};
	for (uint32_t i = 0; i < parts.size(); i++)
		copy_column(*parts[i], hf_vector_part(&column, i));
}

void
copy_column(orc::ColumnVectorBatch &batch, const HfWrittenVector &column)
{
	batch.resize(column.rows);
	batch.numElements = column.rows;
	batch.hasNulls = column.validity != nullptr;

	char *present = batch.notNull.data();

	std::fill_n(present, column.rows, true);
	for (uint64_t row = 0; batch.hasNulls && row < column.rows; row++)
		present[row] = char(hf_row_is_valid(column.validity, row));
	if (column.declared->parts)
		copy_parts(batch, column);
	else
		copy_values(batch, column.declared->type, column.values);
}

bool
has_timestamp(const HfHiveColumn &column)
{
	return hf_column_holds(&column, HF_HIVE_TIMESTAMP);
}

/* With hive.optimize.index.filter, Hive 1 fails on the bounds that liborc gives timestamps. */
bool
needs_no_bounds(const HfTarget &target)
{
	const HfHiveColumns &columns = target.table->columns;

	return hf_layout_hive_version(target.layout) == 1 &&
		   std::any_of(columns.items, columns.items + columns.count, has_timestamp);
}

class OrcFile
{
public:
	OrcFile(const HfTarget &target, HfOutput *file)
		: columns(target.table->columns), output(file), schema(orc::createStructType()),
		  hides_bounds(needs_no_bounds(target))
	{
		orc::WriterOptions options;

		for (uint32_t i = 0; i < columns.count; i++)
			schema->addStructField(columns.items[i].name, orc_type(columns.items[i]));

		/* The later version's integer encoding takes a quarter longer, to save a fifteenth. */
		options.setFileVersion(orc::FileVersion::v_0_11())
			.setDictionaryKeySizeThreshold(DICTIONARY_THRESHOLD)
			.setStripeSize(STRIPE_BYTES)
			.setOutputBufferCapacity(BLOCK_BYTES)
			.setCompression(
				hf::choose_codec<orc::CompressionKind>(target.layout, "orc.compress",
													   {{"snappy", orc::CompressionKind_SNAPPY},
														{"zlib", orc::CompressionKind_ZLIB},
														{"zstd", orc::CompressionKind_ZSTD},
														{"none", orc::CompressionKind_NONE}}));
		if (hides_bounds)
			options.setRowIndexStride(0);
		writer = orc::createWriter(*schema, &output, options);
		batch = writer->createRowBatch(HF_BATCH_ROWS);
	}

	void append(duckdb_data_chunk chunk)
	{
		batch->numElements = duckdb_data_chunk_get_size(chunk);
		for (uint32_t i = 0; i < columns.count; i++)
			copy_column(*static_cast<orc::StructVectorBatch &>(*batch).fields[i],
						hf_chunk_column(chunk, i, &columns.items[i]));
		writer->add(*batch);
	}

	void finish()
	{
		writer->close();
		output.finish({NO_STRIPE_STATISTICS, hides_bounds ? sizeof(NO_STRIPE_STATISTICS) - 1 : 0});
	}

private:
	const HfHiveColumns &columns;
	Output output;
	std::unique_ptr<orc::Type> schema;
	bool hides_bounds;
	std::unique_ptr<orc::Writer> writer;
	std::unique_ptr<orc::ColumnVectorBatch> batch;
};

} /* namespace */

const HfEncoder hf_orc_encoder = hf::encoder_of<OrcFile>(".orc");
