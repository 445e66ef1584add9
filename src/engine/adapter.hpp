/*
 * adapter.hpp
 *		What the adapters to DuckDB's C++ interface share.
 */
#ifndef HIVEFED_ENGINE_ADAPTER_HPP
#define HIVEFED_ENGINE_ADAPTER_HPP

#include <duckdb.hpp>

#include "engine/duckdb_error.h"
#include "engine/reader.h"

namespace hf
{

using namespace duckdb;

/* Frees the error, and throws what hf_error_from_duckdb() turns back into it. */
[[noreturn]] void raise(GError *error);

/* The error to report for an exception while a file is decoded. */
GError *file_error(const std::exception &exception);

duckdb::LogicalType logical_type(HfHiveType type);

/* The value of the partition key at that position. */
Value key_value(const HfEngineTable &table, const HfFileSplit &split, idx_t position);

inline duckdb_vector
handle(Vector &vector)
{
	return reinterpret_cast<duckdb_vector>(&vector);
}

inline Vector &
unwrap(duckdb_vector vector)
{
	return *reinterpret_cast<Vector *>(vector);
}

/* Is it a dictionary vector whose values later batches may share? */
inline bool
has_shared_dictionary(const Vector &vector)
{
	return vector.GetVectorType() == VectorType::DICTIONARY_VECTOR &&
		   !DictionaryVector::DictionaryId(vector).empty();
}

/* Lets DuckDB's Parquet reader open an HfFile. */
void register_storage(DatabaseInstance &database);
OpenFileInfo storage_file(HfFile *file);

/* Takes the name that DuckDB knows such files by out of a message. */
string without_storage_path(const string &message);

} // namespace hf

#endif
