/*
 * scan_column.hpp
 *		Fills the vectors of one column of a scan, in one thread.
 */
#ifndef HIVEFED_ENGINE_SCAN_COLUMN_HPP
#define HIVEFED_ENGINE_SCAN_COLUMN_HPP

#include <duckdb/common/types/vector_cache.hpp>

#include "engine/filters.hpp"
#include "engine/schedule.h"

namespace hf
{

class ScanColumn
{
public:
	/* "index" is a data column's place among the wanted columns. */
	ScanColumn(idx_t position, uint32_t index, LogicalType type);

	void start_block(const HfTask &task);

	/* Gives the table's values, each at its row's position in the batch. */
	void read(const HfTask &task, const Survivors &survivors, Vector &result);

private:
	bool convert_flat(Vector &from, Vector &to, HfSelection selection, GError **error) const;
	bool convert_dictionary(Vector &result);

	idx_t position;
	uint32_t index;
	LogicalType type; /* of the result */

	/* For the current block; a partition key or an absent column has no conversion. */
	const HfConversion *conversion = nullptr;
	Value constant;

	/* Where values wait if they are not fit for the result as they are. */
	VectorCache stored_cache;
	unique_ptr<Vector> stored;

	string dictionary_id;
	buffer_ptr<VectorChildBuffer> dictionary; /* converted; NULL if that failed */
};

} // namespace hf

#endif
