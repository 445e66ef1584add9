/*
 * filters.hpp
 *		Applies the filters that DuckDB pushed into a scan.
 */
#ifndef HIVEFED_ENGINE_FILTERS_HPP
#define HIVEFED_ENGINE_FILTERS_HPP

#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <duckdb/planner/table_filter_state.hpp>

#include "engine/adapter.hpp"
#include "engine/filters.h"

struct HfFilters
{
	const HfEngineTable *table;
	std::map<idx_t, duckdb::unique_ptr<duckdb::TableFilter>> by_position;
};

namespace hf
{

/* The rows of a batch that have passed so far, in ascending order. */
struct Survivors
{
	idx_t batch_rows;
	idx_t count;
	SelectionVector rows;

	HfSelection selection() const
	{
		return {uint32_t(count), count == batch_rows ? nullptr : rows.data()};
	}
};

/* One column's filter, in one thread. */
class RowFilter
{
public:
	RowFilter(ClientContext &context, const TableFilter &filter);

	/* If not, the filter is only good for skipping blocks. */
	bool removes_rows() const;

	void apply(Vector &values, Survivors &survivors);

private:
	bool judge_dictionary(Vector &values, idx_t rows_to_test);
	void apply_verdicts(Vector &values, Survivors &survivors) const;
	void apply_top_n(Vector &values, Survivors &survivors) const;

	const TableFilter &filter;
	unique_ptr<TableFilterState> state;
	DynamicFilterData *top_n;
	bool fallible; /* so it must not see values of a dictionary that no row has */

	string dictionary_id;
	idx_t rows_tested = 0;		   /* with that dictionary */
	std::vector<uint8_t> verdicts; /* on each of its values, once known */
};

} // namespace hf

#endif
