/*
 * library.cpp
 *		Apache's liborc, for C.
 */
#include "engine/orc/library.h"

#include <cmath>
#include <deque>
#include <mutex>

#include <orc/Exceptions.hh>
#include <orc/OrcFile.hh>

#include "engine/orc/inflate.h"
#include "engine/orc/tail.h"

struct HfOrcFile
{
	std::unique_ptr<orc::Reader> reader;
	std::mutex statistics_lock; /* liborc loads them lazily */
	std::deque<std::string> type_names;
	std::deque<std::string> names;
	std::vector<HfOrcField> fields;
	std::deque<std::vector<HfHiveColumn>> parts;
	HfHiveColumn root;
	std::vector<HfOrcStripe> stripes;
	HfOrcFooter footer;
};

struct HfOrcRows
{
	const HfOrcFile *file;
	uint64_t stripe;
	bool index_checked;
	std::unique_ptr<orc::RowReader> reader;
	std::unique_ptr<orc::ColumnVectorBatch> batch;
	std::map<uint32_t, orc::ColumnVectorBatch *> fields;
};

struct HfOrcStatistics
{
	const HfOrcFile *file;
	std::unique_ptr<orc::StripeStatistics> stripe;
};

namespace
{

constexpr uint64_t READ_SIZE = uint64_t{256} * 1024;

/* The format's streams are smaller; only a damaged length asks for more. */
constexpr uint64_t MAX_ALLOCATION = INT32_MAX;

/* Carries one of our errors through liborc. */
struct OwnError : std::exception
{
	explicit OwnError(GError *cause) : error(cause, g_error_free)
	{
	}

	std::shared_ptr<GError> error;
};

class Input : public orc::InputStream
{
public:
	explicit Input(HfFile *source) : file(source)
	{
	}

	uint64_t getLength() const override
	{
		return hf_file_size(file);
	}

	uint64_t getNaturalReadSize() const override
	{
		return READ_SIZE;
	}

	void read(void *buffer, uint64_t length, uint64_t offset) override
	{
		const bool was_fast = hf_orc_use_fast_inflate(false); /* storage may use zlib too */
		GError *error = nullptr;

		if (!hf_file_read(file, offset, buffer, length, &error))
			throw OwnError(error);
		hf_orc_use_fast_inflate(was_fast);
	}

	const std::string &getName() const override
	{
		return name;
	}

private:
	HfFile *file;
	std::string name = "the file";
};

/* liborc's own pool returns NULL, which liborc then writes to. */
class Pool : public orc::MemoryPool
{
public:
	char *malloc(uint64_t size) override
	{
		if (size > MAX_ALLOCATION)
			throw orc::ParseError("A length is larger than 2 GB");
		return static_cast<char *>(operator new(size));
	}

	void free(char *memory) override
	{
		operator delete(memory);
	}
};

/* Swallows liborc's warnings, which would go to the server's log once per value. */
struct Silence : std::streambuf
{
	int overflow(int character) override
	{
		return character;
	}
};

template <typename Action>
bool
guarded(GError **error, Action action)
{
	bool succeeded = false;

	hf_orc_use_fast_inflate(true);
	try
	{
		action();
		succeeded = true;
	}
	catch (const OwnError &own)
	{
		g_propagate_error(error, g_error_copy(own.error.get()));
	}
	catch (const std::bad_alloc &)
	{
		hf_fail(error, HF_ERROR_MEMORY, "out of memory");
	}
	catch (const orc::NotImplementedYet &exception)
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "it uses a feature of ORC that is not supported");
		hf_error_set_detail(error, "%s", exception.what());
	}
	catch (const std::exception &exception)
	{
		/* The class of this exception is private to liborc. */
		if (g_str_has_prefix(exception.what(), "Time zone file"))
			hf_fail(error, HF_ERROR_IO, "the system's tzdata package is missing");
		else
			hf_fail(error, HF_ERROR_DAMAGED_FILE, "it is damaged, or is not ORC");
		hf_error_set_detail(error, "%s", exception.what());
	}
	hf_orc_use_fast_inflate(false);
	return succeeded;
}

std::unique_ptr<orc::Reader>
create_reader(HfFile *file, const std::string &tail)
{
	static Pool pool;
	static Silence silence;
	static std::ostream warnings(&silence);
	orc::ReaderOptions options;

	options.setMemoryPool(pool).setErrorStream(warnings).setSerializedFileTail(tail);
	return orc::createReader(std::make_unique<Input>(file), options);
}

HfHiveType
hive_type(const orc::Type &type)
{
	static const std::map<orc::TypeKind, HfHiveKind> kinds = {
		{orc::BOOLEAN, HF_HIVE_BOOLEAN},
		{orc::BYTE, HF_HIVE_TINYINT},
		{orc::SHORT, HF_HIVE_SMALLINT},
		{orc::INT, HF_HIVE_INT},
		{orc::LONG, HF_HIVE_BIGINT},
		{orc::FLOAT, HF_HIVE_FLOAT},
		{orc::DOUBLE, HF_HIVE_DOUBLE},
		{orc::DECIMAL, HF_HIVE_DECIMAL},
		{orc::STRING, HF_HIVE_STRING},
		{orc::VARCHAR, HF_HIVE_VARCHAR},
		{orc::CHAR, HF_HIVE_CHAR},
		{orc::BINARY, HF_HIVE_BINARY},
		{orc::DATE, HF_HIVE_DATE},
		{orc::TIMESTAMP, HF_HIVE_TIMESTAMP},
		{orc::TIMESTAMP_INSTANT, HF_HIVE_TIMESTAMPTZ},
		{orc::LIST, HF_HIVE_ARRAY},
		{orc::MAP, HF_HIVE_MAP},
		{orc::STRUCT, HF_HIVE_STRUCT},
		{orc::UNION, HF_HIVE_UNION},
	};
	const auto found = kinds.find(type.getKind());
	const uint64_t length = type.getKind() == orc::DECIMAL
								? type.getPrecision()
								: std::max(type.getMaximumLength(), type.getSubtypeCount());

	return {found == kinds.end() ? HF_HIVE_UNREADABLE : found->second,
			static_cast<uint32_t>(length), static_cast<uint32_t>(type.getScale())};
}

/* Only a column's type is spelled out: doing so at every level would take quadratic time. */
HfHiveColumn
describe_type(HfOrcFile &file, const orc::Type &type, const std::string &name, int depth)
{
	HfHiveColumn column = {file.names.emplace_back(name).c_str(), hive_type(type), nullptr,
						   uint32_t(file.fields.size())};
	const bool is_column = depth == 1 || depth == 2;

	if (column.id != type.getColumnId() || depth > HF_MAX_NESTING)
		throw orc::NotImplementedYet("Its types are nested too deeply, or are out of order.");
	file.fields.push_back({column.name,
						   is_column ? file.type_names.emplace_back(type.toString()).c_str() : "",
						   column.type});
	if (!hf_kind_is_nested(column.type.kind))
		return column;

	auto &parts = file.parts.emplace_back();
	column.type.length = type.getSubtypeCount();
	parts.reserve(column.type.length + 1);
	for (uint64_t i = 0; i < type.getSubtypeCount(); i++)
		parts.push_back(describe_type(file, *type.getSubtype(i),
									  type.getKind() == orc::STRUCT ? type.getFieldName(i) : "",
									  depth + 1));
	column.parts = parts.data();
	return column;
}

void
describe(HfOrcFile &file)
{
	const orc::Reader &reader = *file.reader;
	const orc::Type &root = reader.getType();
	uint64_t first_row = 0;

	if (root.getKind() != orc::STRUCT)
		throw orc::NotImplementedYet("The file holds values of type " + root.toString() +
									 ", not rows.");
	file.root = describe_type(file, root, "", 0);
	for (uint64_t i = 0; i < reader.getNumberOfStripes(); i++)
	{
		const auto stripe = reader.getStripe(i);

		file.stripes.push_back(
			{stripe->getOffset(),
			 first_row,
			 stripe->getNumberOfRows(),
			 stripe->getIndexLength() > 0 && reader.getRowIndexStride() > 0,
			 stripe->getIndexLength(),
			 {stripe->getOffset() + stripe->getIndexLength() + stripe->getDataLength(),
			  stripe->getFooterLength()}});
		first_row += stripe->getNumberOfRows();
	}
	file.footer.writer = reader.getWriterIdValue();
	file.footer.writer_version = reader.getWriterVersion();
	file.footer.rows = reader.getNumberOfRows();
	file.footer.group_rows = reader.getRowIndexStride();
	file.footer.nfields = static_cast<uint32_t>(file.fields.size());
	file.footer.fields = file.fields.data();
	file.footer.root = &file.root;
	file.footer.nstripes = file.stripes.size();
	file.footer.stripes = file.stripes.data();
}

/* liborc uses a stream's column as a subscript without checking it. */
std::set<uint32_t>
indexed_columns(const orc::Reader &reader, uint64_t stripe_number, uint64_t columns)
{
	const auto stripe = reader.getStripe(stripe_number);
	std::set<uint32_t> indexed;

	for (uint64_t i = 0; i < stripe->getNumberOfStreams(); i++)
	{
		const auto stream = stripe->getStreamInformation(i);

		if (stream->getColumnId() >= columns)
			throw orc::ParseError("A stream belongs to no column");
		if (stream->getKind() == orc::StreamKind_ROW_INDEX)
			indexed.insert(static_cast<uint32_t>(stream->getColumnId()));
	}
	return indexed;
}

/* Nor does it check that an index has the row group that it seeks. */
void
check_index(const HfOrcRows &rows)
{
	const orc::Reader &reader = *rows.file->reader;
	const uint64_t last_group =
		(rows.file->stripes[rows.stripe].rows - 1) / reader.getRowIndexStride();
	const std::vector<bool> selected = rows.reader->getSelectedColumns();
	std::set<uint32_t> columns;

	for (const uint32_t column : indexed_columns(reader, rows.stripe, selected.size()))
		if (selected[column])
			columns.insert(column);

	auto indexes = reader.getRowGroupIndex(static_cast<uint32_t>(rows.stripe), columns);

	for (const uint32_t column : columns)
		if (indexes[column].positions.size() <= last_group)
			throw orc::ParseError("A row index ends early");
}

/* liborc keeps the scales that it read to itself and its subclasses. */
template <typename Batch> struct DecimalBatch : Batch
{
	static void view(orc::ColumnVectorBatch &any, HfOrcValues &values)
	{
		auto &batch = static_cast<Batch &>(any);

		values.values = batch.values.data();
		values.extras = (batch.*&DecimalBatch::readScales).data();
	}

	/* An encoding that has no scales leaves them alone. */
	static void clear_scales(orc::ColumnVectorBatch *any)
	{
		if (auto *batch = dynamic_cast<Batch *>(any))
			(batch->*&DecimalBatch::readScales).zeroOut();
	}
};

orc::ColumnVectorBatch *
part_of(orc::ColumnVectorBatch &batch, orc::TypeKind kind, uint64_t i)
{
	if (kind == orc::STRUCT)
		return static_cast<orc::StructVectorBatch &>(batch).fields.at(i);
	if (kind == orc::UNION)
		return static_cast<orc::UnionVectorBatch &>(batch).children.at(i);
	if (kind == orc::LIST)
		return static_cast<orc::ListVectorBatch &>(batch).elements.get();

	auto &map = static_cast<orc::MapVectorBatch &>(batch);
	return i == 0 ? map.keys.get() : map.elements.get();
}

void
find_batches(HfOrcRows &rows, const orc::Type &type, orc::ColumnVectorBatch *batch)
{
	rows.fields[type.getColumnId()] = batch;
	DecimalBatch<orc::Decimal64VectorBatch>::clear_scales(batch);
	for (uint64_t i = 0; i < type.getSubtypeCount(); i++)
		if (type.getSubtype(i) != nullptr)
			find_batches(rows, *type.getSubtype(i), part_of(*batch, type.getKind(), i));
}

template <typename Batch>
const void *
data_of(orc::ColumnVectorBatch &batch)
{
	return static_cast<Batch &>(batch).data.data();
}

void
view_strings(orc::EncodedStringVectorBatch &batch, HfOrcValues &values)
{
	const auto &bytes = batch.isEncoded ? batch.dictionary->dictionaryBlob : batch.blob;

	values.values = batch.data.data();
	values.extras = batch.length.data();
	values.bytes = bytes.data();
	values.nbytes = bytes.size();
	if (batch.isEncoded)
	{
		values.values = batch.index.data();
		values.dictionary_offsets = batch.dictionary->dictionaryOffset.data();
		values.dictionary_size = batch.dictionary->dictionaryOffset.size() - 1;
	}
}

template <typename Owner>
GBytes *
bytes_owned_by(Owner *owner, const orc::DataBuffer<char> &buffer)
{
	return g_bytes_new_with_free_func(
		buffer.data(), buffer.size(), [](void *held) { delete static_cast<Owner *>(held); }, owner);
}

HfOrcLimit
limit(int64_t value)
{
	return {value};
}

HfOrcLimit
limit(int32_t value)
{
	return {value};
}

HfOrcLimit
limit(double value)
{
	return {0, 0, value};
}

HfOrcLimit
limit(const orc::Decimal &decimal)
{
	return {HfInt128{decimal.value.getHighBits()} << 64 | decimal.value.getLowBits(),
			decimal.scale};
}

HfOrcLimit
limit(const std::string &text)
{
	return {0, 0, 0, {text.data(), static_cast<uint32_t>(text.size())}};
}

template <typename Statistics>
const Statistics *
view_range(const orc::ColumnStatistics *any, HfHiveKind kind, HfOrcSummary &summary)
{
	const auto *statistics = dynamic_cast<const Statistics *>(any);

	if (statistics != nullptr && statistics->hasMinimum() && statistics->hasMaximum())
	{
		summary.range_kind = kind;
		summary.min = limit(statistics->getMinimum());
		summary.max = limit(statistics->getMaximum());
	}
	return statistics;
}

const orc::ColumnStatistics *
find_statistics(const orc::StripeStatistics &stripe, uint64_t column, uint64_t group)
{
	const auto id = static_cast<uint32_t>(column);

	if (id >= stripe.getNumberOfColumns())
		return nullptr;
	if (group == HF_ORC_WHOLE_STRIPE)
		return stripe.getColumnStatistics(id);
	return group < stripe.getNumberOfRowIndexStats(id)
			   ? stripe.getRowIndexStatistics(id, static_cast<uint32_t>(group))
			   : nullptr;
}

} /* namespace */

HfOrcFile *
hf_orc_open(HfFile *file, GError **error)
{
	auto result = std::make_unique<HfOrcFile>();
	const auto open = [&]
	{
		result->reader = create_reader(file, "");
		describe(*result);

		std::string tail = result->reader->getSerializedFileTail();

		if (hf_orc_tail_adapt(reinterpret_cast<uint8_t *>(tail.data()), tail.size(),
							  &result->footer))
			result->reader = create_reader(file, tail);
	};

	return guarded(error, open) ? result.release() : nullptr;
}

void
hf_orc_close(HfOrcFile *file)
{
	delete file;
}

const HfOrcFooter *
hf_orc_footer(const HfOrcFile *file)
{
	return &file->footer;
}

char *
hf_orc_stripe_zone(HfOrcFile *file, uint64_t stripe, GError **error)
{
	char *zone = nullptr;

	guarded(error,
			[&] { zone = g_strdup(file->reader->getStripe(stripe)->getWriterTimezone().c_str()); });
	return zone;
}

void
hf_orc_list_streams(HfOrcFile *file, uint64_t stripe, const uint32_t *fields, uint32_t nfields,
					GArray *ranges)
{
	const auto list = [&]
	{
		const std::vector<bool> selected =
			file->reader
				->createRowReader(orc::RowReaderOptions().includeTypes(
					std::list<uint64_t>(fields, fields + nfields)))
				->getSelectedColumns();
		const auto information = file->reader->getStripe(stripe);

		for (uint64_t i = 0; i < information->getNumberOfStreams(); i++)
		{
			const auto stream = information->getStreamInformation(i);
			const HfByteRange range = {stream->getOffset(), stream->getLength()};

			if (stream->getColumnId() < selected.size() && selected[stream->getColumnId()])
				g_array_append_val(ranges, range);
		}
	};

	/* Reading the rows will meet the same fault, and report it. */
	guarded(nullptr, list);
}

HfOrcRows *
hf_orc_rows_open(HfOrcFile *file, uint64_t stripe, const uint32_t *fields, uint32_t nfields,
				 int legacy_scale, GError **error)
{
	auto rows = std::make_unique<HfOrcRows>();
	const auto open = [&]
	{
		orc::RowReaderOptions options;

		options.includeTypes(std::list<uint64_t>(fields, fields + nfields))
			.range(file->stripes[stripe].offset, 1)
			.setEnableLazyDecoding(true)
			.setUseTightNumericVector(true)
			.forcedScaleOnHive11Decimal(legacy_scale)
			.throwOnHive11DecimalOverflow(false);
		rows->file = file;
		rows->stripe = stripe;
		rows->reader = file->reader->createRowReader(options);
		rows->batch = rows->reader->createRowBatch(HF_BATCH_ROWS);
		find_batches(*rows, rows->reader->getSelectedType(), rows->batch.get());
	};

	return guarded(error, open) ? rows.release() : nullptr;
}

void
hf_orc_rows_close(HfOrcRows *rows)
{
	delete rows;
}

bool
hf_orc_rows_seek(HfOrcRows *rows, uint64_t row, GError **error)
{
	const auto seek = [&]
	{
		if (!rows->index_checked)
			check_index(*rows);
		rows->index_checked = true;
		rows->reader->seekToRow(row);
	};

	return guarded(error, seek);
}

bool
hf_orc_rows_next(HfOrcRows *rows, uint32_t count, GError **error)
{
	const auto next = [&]
	{
		/* When a decimal of Hive 0.11 overflows, liborc marks its row and trusts the others. */
		for (const auto &[field, batch] : rows->fields)
			if (batch->hasNulls)
				memset(batch->notNull.data(), 1, batch->notNull.size());
		rows->batch->capacity = count;
		if (!rows->reader->next(*rows->batch) || rows->batch->numElements != count)
			throw orc::ParseError("A stripe ends early");
	};

	return guarded(error, next);
}

HfOrcValues
hf_orc_rows_values(HfOrcRows *rows, uint32_t field)
{
	if (rows->fields.count(field) == 0)
		return {};

	orc::ColumnVectorBatch &batch = *rows->fields[field];
	const HfHiveType &type = rows->file->fields[field].type;
	HfOrcValues values = {batch.numElements, batch.hasNulls ? batch.notNull.data() : nullptr};

	switch (type.kind)
	{
		case HF_HIVE_BOOLEAN:
		case HF_HIVE_TINYINT:
			values.values = data_of<orc::ByteVectorBatch>(batch);
			break;
		case HF_HIVE_SMALLINT:
			values.values = data_of<orc::ShortVectorBatch>(batch);
			break;
		case HF_HIVE_INT:
			values.values = data_of<orc::IntVectorBatch>(batch);
			break;
		case HF_HIVE_BIGINT:
		case HF_HIVE_DATE:
			values.values = data_of<orc::LongVectorBatch>(batch);
			break;
		case HF_HIVE_FLOAT:
			values.values = data_of<orc::FloatVectorBatch>(batch);
			break;
		case HF_HIVE_DOUBLE:
			values.values = data_of<orc::DoubleVectorBatch>(batch);
			break;
		case HF_HIVE_DECIMAL:
			if (dynamic_cast<orc::Decimal64VectorBatch *>(&batch) != nullptr)
				DecimalBatch<orc::Decimal64VectorBatch>::view(batch, values);
			else
				DecimalBatch<orc::Decimal128VectorBatch>::view(batch, values);
			break;
		case HF_HIVE_TIMESTAMP:
		case HF_HIVE_TIMESTAMPTZ:
			values.values = data_of<orc::TimestampVectorBatch>(batch);
			values.extras = static_cast<orc::TimestampVectorBatch &>(batch).nanoseconds.data();
			break;
		case HF_HIVE_ARRAY:
			values.extras = static_cast<orc::ListVectorBatch &>(batch).offsets.data();
			break;
		case HF_HIVE_MAP:
			values.extras = static_cast<orc::MapVectorBatch &>(batch).offsets.data();
			break;
		case HF_HIVE_UNION:
			values.values = static_cast<orc::UnionVectorBatch &>(batch).tags.data();
			values.extras = reinterpret_cast<const int64_t *>(
				static_cast<orc::UnionVectorBatch &>(batch).offsets.data());
			break;
		case HF_HIVE_STRUCT:
		case HF_HIVE_UNREADABLE:
			break;
		default:
			view_strings(static_cast<orc::EncodedStringVectorBatch &>(batch), values);
			break;
	}
	return values;
}

GBytes *
hf_orc_rows_keep_strings(HfOrcRows *rows, uint32_t field)
{
	auto &batch = static_cast<orc::EncodedStringVectorBatch &>(*rows->fields[field]);

	if (batch.isEncoded)
		return bytes_owned_by(new std::shared_ptr(batch.dictionary),
							  batch.dictionary->dictionaryBlob);

	auto *blob = new orc::DataBuffer<char>(std::move(batch.blob));

	return bytes_owned_by(blob, *blob);
}

HfOrcStatistics *
hf_orc_statistics_open(HfOrcFile *file, uint64_t stripe, bool with_groups)
{
	HfOrcStatistics *statistics = nullptr;
	const auto open = [&]
	{
		const std::lock_guard<std::mutex> guard(file->statistics_lock);
		const orc::Reader &reader = *file->reader;

		if (reader.getNumberOfStripeStatistics() != file->stripes.size())
			return;

		auto loaded = reader.getStripeStatistics(stripe, false);

		if (with_groups)
		{
			indexed_columns(reader, stripe, loaded->getNumberOfColumns());
			loaded = reader.getStripeStatistics(stripe, true);
		}
		statistics = new HfOrcStatistics{file, std::move(loaded)};
	};

	guarded(nullptr, open);
	return statistics;
}

void
hf_orc_statistics_close(HfOrcStatistics *statistics)
{
	delete statistics;
}

bool
hf_orc_statistics_summary(const HfOrcStatistics *statistics, uint32_t field, uint64_t group,
						  HfOrcSummary *summary)
{
	const orc::ColumnStatistics *root =
		find_statistics(*statistics->stripe, 0, HF_ORC_WHOLE_STRIPE);
	const orc::ColumnStatistics *column = find_statistics(*statistics->stripe, field, group);

	if (root == nullptr || column == nullptr)
		return false;
	*summary = {root->getNumberOfValues(), column->getNumberOfValues(), column->hasNull(),
				HF_HIVE_UNREADABLE};
	view_range<orc::IntegerColumnStatistics>(column, HF_HIVE_BIGINT, *summary);
	view_range<orc::DecimalColumnStatistics>(column, HF_HIVE_DECIMAL, *summary);
	view_range<orc::StringColumnStatistics>(column, HF_HIVE_STRING, *summary);
	view_range<orc::DateColumnStatistics>(column, HF_HIVE_DATE, *summary);
	view_range<orc::TimestampColumnStatistics>(column, HF_HIVE_TIMESTAMP, *summary);

	const auto *real = view_range<orc::DoubleColumnStatistics>(column, HF_HIVE_DOUBLE, *summary);

	summary->sum = real != nullptr && real->hasSum() ? real->getSum() : NAN;
	return true;
}
