/*
 * filters.cpp
 *		Applies the filters that DuckDB pushed into a scan, to rows and to statistics.
 */
#include "engine/filters.hpp"

#include <algorithm>
#include <cmath>

#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/selectivity_optional_filter.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include "engine/functions/listed.hpp"
#include "engine/types.h"

using namespace hf;

namespace
{

const vector<unique_ptr<TableFilter>> &
arms(const TableFilter &conjunction)
{
	return static_cast<const ConjunctionFilter &>(conjunction).child_filters;
}

/* A string points into the value. */
HfBound
to_bound(HfHiveType type, const Value &value)
{
	HfBound bound;

	if (hf_type_is_bytes(type))
		bound.text = {StringValue::Get(value).data(), uint32_t(StringValue::Get(value).size())};
	else
		hf_value_load(type, Vector(value).GetData(), 0, &bound);
	return bound;
}

/* DuckDB's own test looks at only eight bytes of a string, and wants them to be UTF-8. */
struct BoundsTest
{
	HfHiveType type;
	const HfBounds &bounds;

	bool may_compare(ExpressionType comparison, const Value &constant) const
	{
		if (bounds.only_nulls || constant.IsNull())
			return false;
		return constant.type() != logical_type(type) ||
			   may_compare(comparison, to_bound(type, constant));
	}

	bool may_compare(ExpressionType comparison, const HfBound &value) const
	{
		int min_order = bounds.has_range ? hf_value_compare(type, &bounds.min, &value) : -1;
		int max_order = bounds.has_range ? hf_value_compare(type, &bounds.max, &value) : 1;

		switch (comparison)
		{
			case ExpressionType::COMPARE_EQUAL:
				return min_order <= 0 && max_order >= 0 &&
					   (!bounds.may_contain || bounds.may_contain(&value, bounds.argument));
			case ExpressionType::COMPARE_NOTEQUAL:
				return min_order != 0 || max_order != 0;
			case ExpressionType::COMPARE_LESSTHAN:
				return min_order < 0;
			case ExpressionType::COMPARE_LESSTHANOREQUALTO:
				return min_order <= 0;
			case ExpressionType::COMPARE_GREATERTHAN:
				return max_order > 0;
			case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
				return max_order >= 0;
			default:
				return true;
		}
	}

	bool may_be_listed(const Listed &listed) const
	{
		for (uint32_t i = 0; !bounds.only_nulls && i < listed.count; i++)
		{
			HfBound value;

			if (FlatVector::IsNull(listed.values, i))
				continue;
			hf_value_load(type, listed.values.GetData(), i, &value);
			if (may_compare(ExpressionType::COMPARE_EQUAL, value))
				return true;
		}
		return false;
	}

	/* A query's own IS [NOT] NULL arrives as an expression. */
	bool may_be_true(const Expression &expression) const
	{
		bool wants_null = expression.GetExpressionType() == ExpressionType::OPERATOR_IS_NULL;

		if (const Listed *listed = list_of_column_test(expression))
			return may_be_listed(*listed);
		if (!wants_null && expression.GetExpressionType() != ExpressionType::OPERATOR_IS_NOT_NULL)
			return true;
		if (expression.Cast<BoundOperatorExpression>().children[0]->GetExpressionType() !=
			ExpressionType::BOUND_REF)
			return true;
		return wants_null ? !bounds.no_nulls : !bounds.only_nulls;
	}

	bool may_pass(const TableFilter &filter) const
	{
		auto arm_may_pass = [this](auto &arm) { return may_pass(*arm); };

		switch (filter.filter_type)
		{
			case TableFilterType::CONSTANT_COMPARISON:
				return may_compare(filter.Cast<ConstantFilter>().comparison_type,
								   filter.Cast<ConstantFilter>().constant);
			case TableFilterType::IN_FILTER:
				for (auto &value : filter.Cast<InFilter>().values)
					if (may_compare(ExpressionType::COMPARE_EQUAL, value))
						return true;
				return false;
			case TableFilterType::IS_NULL:
				return !bounds.no_nulls;
			case TableFilterType::IS_NOT_NULL:
				return !bounds.only_nulls;
			case TableFilterType::EXPRESSION_FILTER:
				return may_be_true(*filter.Cast<ExpressionFilter>().expr);
			case TableFilterType::CONJUNCTION_AND:
				return std::all_of(arms(filter).begin(), arms(filter).end(), arm_may_pass);
			case TableFilterType::CONJUNCTION_OR:
				return std::any_of(arms(filter).begin(), arms(filter).end(), arm_may_pass);
			case TableFilterType::OPTIONAL_FILTER:
				return may_pass(*filter.Cast<OptionalFilter>().child_filter);
			case TableFilterType::DYNAMIC_FILTER:
			{
				auto &data = filter.Cast<DynamicFilter>().filter_data;
				if (!data)
					return true;
				lock_guard<mutex> guard(data->lock);
				return !data->initialized || may_pass(*data->filter);
			}
			default:
				return true;
		}
	}
};

bool
is_only_a_hint(const TableFilter &filter)
{
	return filter.filter_type == TableFilterType::OPTIONAL_FILTER &&
		   !dynamic_cast<const SelectivityOptionalFilter *>(&filter);
}

bool
can_fail(const TableFilter &filter)
{
	if (filter.filter_type == TableFilterType::CONJUNCTION_AND ||
		filter.filter_type == TableFilterType::CONJUNCTION_OR)
		return std::any_of(arms(filter).begin(), arms(filter).end(),
						   [](auto &arm) { return can_fail(*arm); });
	return filter.filter_type == TableFilterType::EXPRESSION_FILTER &&
		   filter.Cast<ExpressionFilter>().expr->CanThrow();
}

/* Top-N pushes its boundary as an optional filter, with "IS NULL OR" if NULLs come first. */
DynamicFilterData *
find_top_n(const TableFilter &filter)
{
	switch (filter.filter_type)
	{
		case TableFilterType::DYNAMIC_FILTER:
			return filter.Cast<DynamicFilter>().filter_data.get();
		case TableFilterType::OPTIONAL_FILTER:
			return find_top_n(*filter.Cast<OptionalFilter>().child_filter);
		case TableFilterType::CONJUNCTION_OR:
			if (arms(filter).size() == 2 &&
				arms(filter)[0]->filter_type == TableFilterType::IS_NULL)
				return find_top_n(*arms(filter)[1]);
			return nullptr;
		case TableFilterType::CONJUNCTION_AND:
			for (auto &arm : arms(filter))
				if (auto found = find_top_n(*arm))
					return found;
			return nullptr;
		default:
			return nullptr;
	}
}

void
keep_passing(Vector &values, const TableFilter &filter, TableFilterState &state,
			 Survivors &survivors)
{
	UnifiedVectorFormat format;

	values.ToUnifiedFormat(survivors.batch_rows, format);
	ColumnSegment::FilterSelection(survivors.rows, values, format, filter, state,
								   survivors.batch_rows, survivors.count);

	/* An OR lists the rows of each arm in turn. */
	sel_t *rows = survivors.rows.data();
	if (filter.filter_type != TableFilterType::CONSTANT_COMPARISON && rows)
	{
		int disorder = 0;

		for (idx_t i = 1; i < survivors.count; i++)
			disorder |= rows[i] < rows[i - 1];
		if (disorder)
			std::sort(rows, rows + survivors.count);
	}
}

} // namespace

bool
hf_filters_may_match(const HfFilters *filters, uint32_t position, const HfBounds *bounds)
{
	const TableFilter &filter = *filters->by_position.at(position);
	HfHiveType type = hf_table_column(filters->table, position)->type;
	HfBounds nan = {};

	if (BoundsTest{type, *bounds}.may_pass(filter))
		return true;
	nan.no_nulls = nan.has_range = true;
	nan.min.real = nan.max.real = NAN;
	return hf_type_is_real(type) && !bounds->only_nulls && BoundsTest{type, nan}.may_pass(filter);
}

bool
hf_filters_admit_split(const HfFilters *filters, const HfFileSplit *split)
try
{
	for (const auto &[position, filter] : filters->by_position)
	{
		if (position < filters->table->columns.count)
			continue;

		HfHiveType type = hf_table_column(filters->table, position)->type;
		Value key = key_value(*filters->table, *split, position);
		HfBounds bounds = {};

		bounds.only_nulls = key.IsNull();
		bounds.no_nulls = bounds.has_range = !key.IsNull();
		if (!key.IsNull())
			bounds.min = bounds.max = to_bound(type, key);
		if (!BoundsTest{type, bounds}.may_pass(*filter))
			return false;
	}
	return true;
}
catch (const std::exception &)
{
	/* Reading the split will raise it again, where no C is in the way. */
	return true;
}

RowFilter::RowFilter(ClientContext &context, const TableFilter &filter)
	: filter(filter), state(TableFilterState::Initialize(context, filter)),
	  top_n(find_top_n(filter)), fallible(can_fail(filter))
{
}

bool
RowFilter::removes_rows() const
{
	return top_n || !is_only_a_hint(filter);
}

/* Tests all of a dictionary's values once that is no more work than its rows have been. */
bool
RowFilter::judge_dictionary(Vector &values, idx_t rows_to_test)
{
	idx_t size = DictionaryVector::DictionarySize(values).GetIndex();

	if (dictionary_id != DictionaryVector::DictionaryId(values))
	{
		dictionary_id = DictionaryVector::DictionaryId(values);
		rows_tested = 0;
		verdicts.clear();
	}
	rows_tested += rows_to_test;
	if (!verdicts.empty() || rows_tested < size)
		return !verdicts.empty();

	verdicts.resize(size);
	for (idx_t start = 0; start < size; start += HF_BATCH_ROWS)
	{
		idx_t count = MinValue<idx_t>(HF_BATCH_ROWS, size - start);
		Vector part(DictionaryVector::Child(values), start, start + count);
		Survivors passed{count, count, {}};

		keep_passing(part, filter, *state, passed);
		for (idx_t i = 0; i < passed.count; i++)
			verdicts[start + passed.rows.get_index(i)] = true;
	}
	return true;
}

void
RowFilter::apply_verdicts(Vector &values, Survivors &survivors) const
{
	const sel_t *codes = DictionaryVector::SelVector(values).data();
	const uint8_t *passes = verdicts.data();
	const HfSelection selection = survivors.selection();
	SelectionVector passed(selection.count);
	sel_t *rows = passed.data();
	idx_t count = 0;

	for (uint32_t i = 0; i < selection.count; i++)
	{
		uint32_t row = hf_selected_row(selection, i);

		rows[count] = row;
		count += passes[codes[row]];
	}
	survivors.rows.Initialize(passed);
	survivors.count = count;
}

/* DuckDB only skips blocks with it.  Dropping rows here saves decoding their other columns. */
void
RowFilter::apply_top_n(Vector &values, Survivors &survivors) const
{
	UnifiedVectorFormat format;
	unique_ptr<TableFilter> boundary;
	TableFilterState stateless;

	values.ToUnifiedFormat(survivors.batch_rows, format);
	for (idx_t i = 0; !format.validity.AllValid() && i < survivors.count; i++)
		if (!format.validity.RowIsValid(format.sel->get_index(survivors.rows.get_index(i))))
			return;
	{
		lock_guard<mutex> guard(top_n->lock);

		if (!top_n->initialized || top_n->filter->constant.type() != values.GetType())
			return;
		boundary = top_n->filter->Copy();
	}
	keep_passing(values, *boundary, stateless, survivors);
}

void
RowFilter::apply(Vector &values, Survivors &survivors)
{
	if (!is_only_a_hint(filter))
	{
		if (!fallible && has_shared_dictionary(values) && judge_dictionary(values, survivors.count))
			apply_verdicts(values, survivors);
		else
			keep_passing(values, filter, *state, survivors);
	}
	if (top_n && survivors.count > 0)
		apply_top_n(values, survivors);
}
