/*
 * chunk.cpp
 *		Casts and slices of chunks, which DuckDB's C API lacks.
 */
#include "engine/write/chunk.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "engine/adapter.hpp"
#include "engine/types.h"
#include "engine/write/encoder.h"

using namespace hf;

namespace
{

DataChunk &
unwrap_chunk(duckdb_data_chunk chunk)
{
	return *reinterpret_cast<DataChunk *>(chunk);
}

duckdb_data_chunk
release(unique_ptr<DataChunk> chunk, idx_t rows)
{
	chunk->SetCardinality(rows);
	return reinterpret_cast<duckdb_data_chunk>(chunk.release());
}

/* With "printed", scalars are strings. */
LogicalType
written_type(const HfHiveColumn &column, bool printed)
{
	HfHiveType type = column.type;
	child_list_t<LogicalType> parts;

	for (uint32_t i = 0; i < hf_part_count(type); i++)
		parts.emplace_back(column.parts[i].name, written_type(column.parts[i], printed));
	if (type.kind == HF_HIVE_STRUCT)
		return LogicalType::STRUCT(parts);
	if (type.kind == HF_HIVE_MAP)
		return LogicalType::MAP(parts[0].second, parts[1].second);
	if (!parts.empty())
		return LogicalType::LIST(parts[0].second);
	if (printed && !hf_type_is_bytes(type))
		return LogicalType::VARCHAR;
	if (type.kind == HF_HIVE_DECIMAL)
		type.length = type.length <= HF_SHORT_DECIMAL_DIGITS ? HF_SHORT_DECIMAL_DIGITS
															 : HF_MAX_DECIMAL_DIGITS;
	return logical_type(type);
}

HfWrittenVector
describe(Vector &vector, const HfHiveColumn *declared, idx_t rows)
{
	return {declared, handle(vector), rows, vector.GetData(),
			FlatVector::Validity(vector).GetData()};
}

/* Do the two differ only in the digits that they allow?  Those are checked later. */
bool
is_same_decimal(const LogicalType &first, const LogicalType &second)
{
	return first.id() == LogicalTypeId::DECIMAL && second.id() == LogicalTypeId::DECIMAL &&
		   first.InternalType() == second.InternalType() &&
		   DecimalType::GetScale(first) == DecimalType::GetScale(second);
}

/* A quotient arrives as text, since its scale varies. */
bool
has_decimals_beyond(Vector &numbers, idx_t rows, size_t scale)
{
	for (idx_t row = 0; row < rows; row++)
	{
		if (FlatVector::IsNull(numbers, row))
			continue;

		const string text = FlatVector::GetData<string_t>(numbers)[row].GetString();
		const size_t point = text.find('.');

		if (point != string::npos && text.find_first_not_of('0', point + 1 + scale) != string::npos)
			return true;
	}
	return false;
}

bool
cast_exactly(Vector &source, Vector &result, idx_t rows, HfHiveType type)
{
	Vector back(source.GetType());
	SelectionVector changed(rows);
	string failure;

	if (!VectorOperations::DefaultTryCast(source, result, rows, &failure))
		return false;
	if (source.GetType() == LogicalType::VARCHAR && result.GetType().IsNumeric())
		return !has_decimals_beyond(source, rows, type.scale);
	return VectorOperations::DefaultTryCast(result, back, rows, &failure) &&
		   VectorOperations::DistinctFrom(source, back, nullptr, rows, &changed, nullptr) == 0;
}

} /* namespace */

duckdb_data_chunk
hf_chunk_new(const HfEngineTable *table)
{
	auto chunk = make_uniq<DataChunk>();
	vector<LogicalType> types;

	for (uint32_t i = 0; i < table->columns.count + table->keys.count; i++)
		types.push_back(written_type(*hf_table_column(table, i), false));
	chunk->Initialize(Allocator::DefaultAllocator(), types);
	return release(std::move(chunk), 0);
}

duckdb_data_chunk
hf_chunk_adapt(const HfEngineTable *table, duckdb_data_chunk source, GError **error)
{
	DataChunk &input = unwrap_chunk(source);
	auto chunk = make_uniq<DataChunk>();

	for (uint32_t i = 0; i < input.ColumnCount(); i++)
	{
		const HfHiveColumn *column = hf_table_column(table, i);
		const LogicalType type = written_type(*column, false);
		Vector &given = input.data[i];

		if (given.GetType() == type)
			chunk->data.emplace_back(given);
		else if (is_same_decimal(given.GetType(), type))
			chunk->data.emplace_back(type, nullptr).Reinterpret(given);
		else if (!cast_exactly(given, chunk->data.emplace_back(type), input.size(), column->type))
		{
			hf_refuse_value(error, HF_ERROR_OUT_OF_RANGE, column, "does not fit", HF_CAST_HINT);
			return nullptr;
		}
		chunk->data.back().Flatten(input.size());
	}
	return release(std::move(chunk), input.size());
}

duckdb_data_chunk
hf_chunk_slice(duckdb_data_chunk source, uint32_t columns, uint32_t start, uint32_t end)
{
	auto chunk = make_uniq<DataChunk>();

	for (uint32_t i = 0; i < columns; i++)
	{
		const Vector &whole = unwrap_chunk(source).data[i];

		if (whole.GetType().IsNested())
			VectorOperations::Copy(whole, chunk->data.emplace_back(whole.GetType()), end, start, 0);
		else
			chunk->data.emplace_back(whole, start, end);
	}
	return release(std::move(chunk), end - start);
}

duckdb_data_chunk
hf_chunk_print(const HfEngineTable *table, duckdb_data_chunk source, uint32_t first)
{
	DataChunk &input = unwrap_chunk(source);
	auto chunk = make_uniq<DataChunk>();

	for (uint32_t i = first; i < input.ColumnCount(); i++)
	{
		Vector &printed = chunk->data.emplace_back(written_type(*hf_table_column(table, i), true));

		VectorOperations::DefaultCast(input.data[i], printed, input.size());
		printed.Flatten(input.size());
	}
	return release(std::move(chunk), input.size());
}

HfWrittenVector
hf_chunk_column(duckdb_data_chunk chunk, uint32_t position, const HfHiveColumn *declared)
{
	return describe(unwrap_chunk(chunk).data[position], declared, unwrap_chunk(chunk).size());
}

HfWrittenVector
hf_vector_part(const HfWrittenVector *whole, uint32_t part)
{
	const HfHiveColumn *declared = &whole->declared->parts[part];
	const uint32_t kind = whole->declared->type.kind;
	Vector &vector = unwrap(whole->vector);

	if (kind == HF_HIVE_STRUCT)
		return describe(*StructVector::GetEntries(vector)[part], declared, whole->rows);

	Vector &elements = ListVector::GetEntry(vector);

	return describe(kind == HF_HIVE_MAP ? *StructVector::GetEntries(elements)[part] : elements,
					declared, ListVector::GetListSize(vector));
}

void
hf_vector_unshare(HfWrittenVector *vector)
{
	Vector &shared = unwrap(vector->vector);
	Vector own(shared.GetType(), vector->rows);

	VectorOperations::Copy(shared, own, vector->rows, 0, 0);
	shared.Reference(own);
	*vector = describe(shared, vector->declared, vector->rows);
}

void
hf_vector_set_all_null(duckdb_vector vector, uint64_t row)
{
	FlatVector::SetNull(unwrap(vector), row, true);
}

bool
hf_chunk_create_table(duckdb_data_chunk chunk, duckdb_connection connection, const char *name)
{
	vector<string> columns;

	for (const Vector &column : unwrap_chunk(chunk).data)
		columns.push_back("c" + to_string(columns.size()) + " " + column.GetType().ToString());

	const string sql =
		"CREATE TEMPORARY TABLE " + string(name) + " (" + StringUtil::Join(columns, ", ") + ")";

	return duckdb_query(connection, sql.c_str(), nullptr) == DuckDBSuccess;
}
