/*
 * adapter.cpp
 *		Errors, types and vectors, between the engine's C and DuckDB's C++.
 */
#include "engine/adapter.hpp"

#include <duckdb/common/error_data.hpp>

#include "engine/types.h"

using namespace hf;

struct HfDictionary
{
	buffer_ptr<VectorChildBuffer> values;
};

namespace
{

class HeldBytes : public VectorBuffer
{
public:
	explicit HeldBytes(GBytes *bytes)
		: VectorBuffer(VectorBufferType::OPAQUE_BUFFER), bytes(g_bytes_ref(bytes), g_bytes_unref)
	{
	}

private:
	std::unique_ptr<GBytes, decltype(&g_bytes_unref)> bytes;
};

} // namespace

void
hf::raise(GError *error)
{
	g_autofree char *packed = hf_error_pack(error);

	g_error_free(error);
	throw IOException(string(packed));
}

GError *
hf::file_error(const std::exception &exception)
{
	ErrorData cause(exception);
	GError *error = nullptr;

	if (cause.Type() == ExceptionType::OUT_OF_MEMORY)
		return hf_error_from_duckdb(DUCKDB_ERROR_OUT_OF_MEMORY, cause.Message().c_str());

	/* Only a packed error is anything but internal here. */
	error = hf_error_from_duckdb(DUCKDB_ERROR_INTERNAL, cause.Message().c_str());
	if (error->code != HF_ERROR_INTERNAL)
		return error;
	g_clear_error(&error);

	string detail = cause.RawMessage().substr(0, cause.RawMessage().find('\n'));
	if (cause.Type() == ExceptionType::NOT_IMPLEMENTED ||
		StringUtil::Contains(detail, " supported"))
		hf_fail(&error, HF_ERROR_UNSUPPORTED, "it holds data that cannot be decoded");
	else
		hf_fail(&error, HF_ERROR_DAMAGED_FILE, "it is damaged, or not in the table's format");
	hf_error_set_detail(&error, "%s", without_storage_path(detail).c_str());
	return error;
}

LogicalType
hf::logical_type(HfHiveType type)
{
	switch (type.kind)
	{
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
			return LogicalType::SMALLINT;
		case HF_HIVE_INT:
			return LogicalType::INTEGER;
		case HF_HIVE_BIGINT:
			return LogicalType::BIGINT;
		case HF_HIVE_FLOAT:
			return LogicalType::FLOAT;
		case HF_HIVE_DOUBLE:
			return LogicalType::DOUBLE;
		case HF_HIVE_DECIMAL:
			return LogicalType::DECIMAL(type.length, type.scale);
		case HF_HIVE_DATE:
			return LogicalType::DATE;
		case HF_HIVE_TIMESTAMP:
		case HF_HIVE_TIMESTAMPTZ:
			return LogicalType::TIMESTAMP;
		case HF_HIVE_BOOLEAN:
		case HF_HIVE_UNREADABLE:
			return LogicalType::BOOLEAN;
		default:
			return hf_type_is_text(type) ? LogicalType::VARCHAR : LogicalType::BLOB;
	}
}

Value
hf::key_value(const HfEngineTable &table, const HfFileSplit &split, idx_t position)
{
	const HfText &text = split.keys[position - table.columns.count];
	LogicalType type = logical_type(hf_table_column(&table, position)->type);

	return text.bytes ? Value(string(text.bytes, text.length)).DefaultCastAs(type) : Value(type);
}

void
hf_vector_set_null(duckdb_vector vector, uint32_t row)
{
	FlatVector::Validity(unwrap(vector)).SetInvalid(row);
}

void
hf_vector_hold(duckdb_vector vector, GBytes *buffer)
{
	StringVector::AddBuffer(unwrap(vector), make_buffer<HeldBytes>(buffer));
}

HfDictionary *
hf_dictionary_new(HfHiveType type, uint32_t size)
{
	auto values = DictionaryVector::CreateReusableDictionary(logical_type(type), idx_t(size) + 1);

	FlatVector::Validity(values->data).Reset(idx_t(size) + 1);
	FlatVector::Validity(values->data).SetInvalid(size);
	return new HfDictionary{values};
}

duckdb_vector
hf_dictionary_values(HfDictionary *dictionary)
{
	return handle(dictionary->values->data);
}

void
hf_dictionary_free(HfDictionary *dictionary)
{
	delete dictionary;
}

uint32_t *
hf_vector_use_dictionary(duckdb_vector vector, HfDictionary *dictionary)
{
	SelectionVector codes(HF_BATCH_ROWS);

	unwrap(vector).Dictionary(dictionary->values, codes);
	return codes.data();
}
