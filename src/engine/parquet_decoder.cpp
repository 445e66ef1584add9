/*
 * parquet_decoder.cpp
 *		DuckDB's Parquet decoder, for C.
 *
 * ParquetReader only parses the footer here.  Its column readers are driven one by one,
 * so that the scan can filter and convert as it does for the other formats.
 */
#include "engine/parquet_decoder.h"

#include <deque>

#include <duckdb/common/types/vector_cache.hpp>
#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>

#include "engine/parquet_types.hpp"

using namespace hf;

struct HfParquetFile
{
	unique_ptr<ParquetReader> reader;
	const FileMetaData *footer;
	uint64_t size;
	std::vector<HfParquetField> fields;
	std::deque<string> type_names;
	std::vector<HfParquetElement> elements;
	std::vector<idx_t> element_of_field;
	std::vector<ParquetColumnSchema *> leaves;
	std::vector<HfParquetField> leaf_fields;

	ParquetColumnSchema &schema(uint32_t field) const
	{
		return reader->root_schema->children[field];
	}

	const ColumnChunk &chunk(uint32_t group, uint32_t field) const
	{
		return footer->row_groups[group].columns[schema(field).column_index];
	}
};

namespace
{

/* The decoder reads on past a page's header. */
constexpr uint64_t HEADER_PEEK_BYTES = 1024;

using Protocol = duckdb_apache::thrift::protocol::TCompactProtocolT<ThriftFileTransport>;

/* The decoders read through this; each thread needs its own. */
unique_ptr<Protocol>
make_protocol(const HfParquetFile &file)
{
	return make_uniq<Protocol>(
		std::make_shared<ThriftFileTransport>(file.reader->GetHandle(), false));
}

struct Decoder
{
	unique_ptr<ColumnReader> reader;
	int64_t next_row = 0;
};

[[noreturn]] void
refuse(const char *what, const char *remedy)
{
	GError *error = nullptr;

	hf_fail(&error, HF_ERROR_UNSUPPORTED, "%s is not supported", what);
	hf_error_set_hint(&error, "%s", remedy);
	raise(error);
}

/* The schema is a tree in prefix order, which DuckDB has checked.  Adds the next subtree. */
void
describe_elements(HfParquetFile &file, uint32_t &leaves)
{
	const idx_t position = file.elements.size();
	const SchemaElement &source = file.footer->schema[position];
	const auto annotated = [&](ConvertedType::type type)
	{ return source.__isset.converted_type && source.converted_type == type; };
	HfParquetElement element = {source.name.c_str()};

	element.is_optional = source.__isset.repetition_type &&
						  source.repetition_type != FieldRepetitionType::REQUIRED &&
						  source.repetition_type != FieldRepetitionType::REPEATED;
	element.is_repeated = source.repetition_type == FieldRepetitionType::REPEATED;
	element.is_list = annotated(ConvertedType::LIST) || source.logicalType.__isset.LIST;
	element.is_map = annotated(ConvertedType::MAP) || annotated(ConvertedType::MAP_KEY_VALUE) ||
					 source.logicalType.__isset.MAP;
	element.nchildren = MaxValue(source.num_children, 0);
	element.first_leaf = leaves;
	leaves += element.nchildren == 0 && source.__isset.type;
	file.elements.emplace_back();
	for (uint32_t i = 0; i < element.nchildren; i++)
		describe_elements(file, leaves);
	element.span = file.elements.size() - position;
	element.end_leaf = leaves;
	file.elements[position] = element;
}

HfParquetField
describe_field(HfParquetFile &file, const ParquetColumnSchema &schema)
{
	HfParquetField field = classify_field(schema);

	field.type_name = file.type_names.emplace_back(hive_type_name(schema)).c_str();
	return field;
}

void
describe_leaves(HfParquetFile &file, ParquetColumnSchema &schema)
{
	for (auto &child : schema.children)
		describe_leaves(file, child);
	if (!schema.children.empty() || schema.type.IsNested())
		return;
	file.leaves.push_back(&schema);
	file.leaf_fields.push_back(describe_field(file, schema));
	if (file.leaf_fields.back().type.kind != HF_HIVE_UNREADABLE)
		schema.type = logical_type(file.leaf_fields.back().type);
}

void
describe_fields(HfParquetFile &file)
{
	uint32_t leaves = 0;
	idx_t element = 1;

	describe_elements(file, leaves);
	for (auto &schema : file.reader->root_schema->children)
	{
		file.fields.push_back(describe_field(file, schema));

		/* DuckDB renames fields that differ only in letter case. */
		file.fields.back().name = file.elements.at(element).name;
		file.element_of_field.push_back(element);
		element += file.elements[element].span;
	}
	describe_leaves(file, *file.reader->root_schema);
	if (file.leaves.size() != leaves ||
		(!file.footer->row_groups.empty() && file.footer->row_groups[0].columns.size() < leaves))
		throw InvalidInputException("The row groups do not match the schema");
}

void
check_row_groups(const FileMetaData &footer)
{
	int64_t rows = 0;

	for (auto &group : footer.row_groups)
	{
		if (group.num_rows < 0 || group.columns.empty() ||
			group.columns.size() != footer.row_groups[0].columns.size())
			throw InvalidInputException("A row group is malformed");
		rows += group.num_rows;
	}
	/* Some writers leave the total at zero. */
	if (footer.num_rows != 0 && footer.num_rows != rows)
		throw InvalidInputException("The footer's row counts disagree");
}

/* DuckDB would refuse the pages before parquet_lz4.cpp sees them.  The footer is this file's own.
 */
void
relabel_lz4(const FileMetaData &footer)
{
	for (auto &group : const_cast<FileMetaData &>(footer).row_groups)
		for (auto &chunk : group.columns)
			if (chunk.meta_data.codec == CompressionCodec::LZ4)
				chunk.meta_data.codec = CompressionCodec::LZ4_RAW;
}

unique_ptr<ColumnReader>
start_decoder(const HfParquetFile &file, uint32_t group, uint32_t leaf, Protocol &protocol)
{
	const ParquetColumnSchema &schema = *file.leaves[leaf];
	const ColumnChunk &chunk = file.footer->row_groups[group].columns[leaf];
	auto codec = chunk.meta_data.codec;

	if (chunk.__isset.crypto_metadata)
		refuse("Parquet encryption", "Leave the encrypted columns out of the query.");
	if (codec == CompressionCodec::LZO)
		refuse("LZO compression", "Rewrite the file with Snappy, gzip or Zstandard.");
	if (!chunk.__isset.meta_data || chunk.meta_data.type != schema.parquet_type ||
		(schema.max_repeat == 0 &&
		 chunk.meta_data.num_values != file.footer->row_groups[group].num_rows))
		throw InvalidInputException("A column chunk does not match the footer");

	auto decoder = make_decoder(*file.reader, schema, file.leaf_fields[leaf]);
	decoder->InitializeRead(group, file.footer->row_groups[group].columns, protocol);
	return decoder;
}

HfText
text_if(bool is_set, const string &bytes)
{
	return is_set ? HfText{bytes.data(), uint32_t(bytes.size())} : HfText{};
}

} // namespace

struct HfParquetGroup
{
	const HfParquetFile &file;
	uint32_t index;
	unique_ptr<Protocol> protocol;
	std::map<uint32_t, Decoder> decoders;
	int64_t batch_start;
	int batch_rows;
	uint8_t definition_levels[HF_BATCH_ROWS];
	uint8_t repetition_levels[HF_BATCH_ROWS];
};

HfParquetFile *
hf_parquet_open(const HfScanFile *scan, GError **error)
try
{
	ClientContext &context = reinterpret_cast<CClientContextWrapper *>(scan->context)->context;
	auto file = make_uniq<HfParquetFile>();

	file->reader = make_uniq<ParquetReader>(context, storage_file(scan->file), ParquetOptions());
	file->footer = file->reader->GetFileMetadata();
	file->size = hf_file_size(scan->file);
	check_row_groups(*file->footer);
	describe_fields(*file);
	relabel_lz4(*file->footer);
	return file.release();
}
catch (const std::exception &exception)
{
	if (strstr(exception.what(), "is encrypted"))
		hf_fail(error, HF_ERROR_UNSUPPORTED, "Parquet encryption is not supported");
	else
		g_propagate_error(error, file_error(exception));
	return nullptr;
}

void
hf_parquet_close(HfParquetFile *file)
{
	delete file;
}

const char *
hf_parquet_created_by(const HfParquetFile *file)
{
	return file->footer->created_by.c_str();
}

const char *
hf_parquet_metadata(const HfParquetFile *file, const char *key)
{
	for (auto &entry : file->footer->key_value_metadata)
		if (entry.key == key)
			return entry.value.c_str();
	return nullptr;
}

const HfParquetField *
hf_parquet_fields(const HfParquetFile *file, uint32_t *count)
{
	*count = uint32_t(file->fields.size());
	return file->fields.data();
}

uint32_t
hf_parquet_groups(const HfParquetFile *file)
{
	return uint32_t(file->footer->row_groups.size());
}

uint64_t
hf_parquet_group_start(const HfParquetFile *file, uint32_t group)
{
	return MinValue<uint64_t>(file->footer->row_groups[group].columns[0].meta_data.data_page_offset,
							  file->size - 1);
}

int64_t
hf_parquet_group_rows(const HfParquetFile *file, uint32_t group)
{
	return file->footer->row_groups[group].num_rows;
}

void
hf_parquet_list_chunk(const HfParquetFile *file, uint32_t group, uint32_t leaf, GArray *ranges)
{
	const ColumnMetaData &chunk = file->footer->row_groups[group].columns[leaf].meta_data;
	int64_t start = chunk.dictionary_page_offset > 0
						? MinValue(chunk.dictionary_page_offset, chunk.data_page_offset)
						: chunk.data_page_offset;
	HfByteRange range = {uint64_t(start),
						 uint64_t(chunk.total_compressed_size) + HEADER_PEEK_BYTES};

	g_array_append_val(ranges, range);
}

HfParquetStatistics
hf_parquet_statistics(const HfParquetFile *file, uint32_t group, uint32_t field)
{
	const ColumnMetaData &chunk = file->chunk(group, field).meta_data;
	const Statistics &written = chunk.statistics;
	HfParquetStatistics statistics = {};

	statistics.nulls = written.__isset.null_count ? written.null_count : -1;
	if (file->schema(field).max_define == 0)
		statistics.nulls = 0;
	statistics.signed_order = !written.__isset.min_value || !written.__isset.max_value;
	statistics.min = statistics.signed_order ? text_if(written.__isset.min, written.min)
											 : text_if(true, written.min_value);
	statistics.max = statistics.signed_order ? text_if(written.__isset.max, written.max)
											 : text_if(true, written.max_value);
	statistics.has_bloom_filter = chunk.__isset.bloom_filter_offset;
	return statistics;
}

bool
hf_parquet_may_contain(const HfParquetFile *file, uint32_t group, uint32_t field,
					   const HfBound *value)
try
{
	uint32_t kind = file->fields[field].type.kind;
	Value constant = kind == HF_HIVE_BINARY ? Value(string(value->text.bytes, value->text.length))
					 : kind == HF_HIVE_INT	? Value::INTEGER(int32_t(value->integer))
											: Value::BIGINT(int64_t(value->integer));

	return !ParquetStatisticsUtils::BloomFilterExcludes(
		ConstantFilter(ExpressionType::COMPARE_EQUAL, constant),
		file->chunk(group, field).meta_data, *make_protocol(*file), file->reader->allocator);
}
catch (const std::exception &)
{
	/* The filter is damaged, or the value is not UTF-8; the rows themselves will tell. */
	return true;
}

HfParquetGroup *
hf_parquet_open_group(const HfParquetFile *file, uint32_t group)
{
	return new HfParquetGroup{*file, group, make_protocol(*file)};
}

void
hf_parquet_close_group(HfParquetGroup *group)
{
	delete group;
}

int
hf_parquet_next_batch(HfParquetGroup *group)
{
	group->batch_start += group->batch_rows;
	group->batch_rows = int(MinValue<int64_t>(
		HF_BATCH_ROWS, hf_parquet_group_rows(&group->file, group->index) - group->batch_start));
	return group->batch_rows;
}

bool
hf_parquet_decode(HfParquetGroup *group, uint32_t column, uint32_t leaf, HfSelection selection,
				  duckdb_vector vector, GError **error)
try
{
	Decoder &decoder = group->decoders[column];

	if (!decoder.reader)
		decoder.reader = start_decoder(group->file, group->index, leaf, *group->protocol);
	decoder.reader->Skip(group->batch_start - decoder.next_row);
	decoder.reader->Select(group->batch_rows, group->definition_levels, group->repetition_levels,
						   unwrap(vector), SelectionVector(const_cast<sel_t *>(selection.rows)),
						   selection.count);
	decoder.next_row = group->batch_start + group->batch_rows;
	return true;
}
catch (const std::exception &exception)
{
	g_propagate_error(error, file_error(exception));
	return false;
}

struct HfParquetLeaf
{
	explicit HfParquetLeaf(unique_ptr<ColumnReader> started)
		: reader(std::move(started)), cache(Allocator::DefaultAllocator(), reader->Type()),
		  values(cache)
	{
	}

	unique_ptr<ColumnReader> reader;
	VectorCache cache;
	Vector values;
	UnifiedVectorFormat format;
	uint8_t defined[HF_BATCH_ROWS];
	uint8_t repeated[HF_BATCH_ROWS] = {};
};

const HfParquetElement *
hf_parquet_element(const HfParquetFile *file, uint32_t field)
{
	return &file->elements[file->element_of_field[field]];
}

const HfParquetField *
hf_parquet_leaf_field(const HfParquetFile *file, uint32_t leaf)
{
	return &file->leaf_fields[leaf];
}

HfParquetEntries
hf_parquet_read_leaf(HfParquetGroup *group, uint32_t leaf, HfParquetLeaf **decoder, GError **error)
try
{
	if (!*decoder)
		*decoder =
			new HfParquetLeaf(start_decoder(group->file, group->index, leaf, *group->protocol));

	HfParquetLeaf &state = **decoder;
	const idx_t count = MinValue<idx_t>(state.reader->GroupRowsAvailable(), HF_BATCH_ROWS);

	/* DuckDB leaves the levels alone where all entries are defined. */
	memset(state.defined, int(state.reader->MaxDefine()), count);
	state.values.ResetFromCache(state.cache);
	if (count > 0)
		state.reader->Read(count, state.defined, state.repeated, state.values);
	state.values.ToUnifiedFormat(count, state.format);
	return {uint32_t(count), state.defined, state.repeated, state.format.data,
			state.format.sel->data()};
}
catch (const std::exception &exception)
{
	g_propagate_error(error, file_error(exception));
	return {};
}

void
hf_parquet_close_leaf(HfParquetLeaf *decoder)
{
	delete decoder;
}
