/*
 * domain.c
 *		Derives the values that conditions leave possible for one column.
 *
 * Whatever is not understood allows everything, so the result is a superset.
 * A superset cannot be complemented; instead the walk asks "for which values can
 * this be false?" below a NOT.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "core/domain.h"

static const HfBound no_bound = {.unbounded = true};

static HfDomain *derive(const HfColumn *column, const HfExpr *condition, bool truth);

static int
compare_values(const HfColumn *column, Datum a, Datum b)
{
	TypeCacheEntry *type = lookup_type_cache(hf_expr_type(column->type), TYPECACHE_CMP_PROC_FINFO);

	return DatumGetInt32(FunctionCall2Coll(&type->cmp_proc_finfo, C_COLLATION_OID, a, b));
}

/* Orders the points at which bounds cut the line of values: just before or after their value. */
static int
compare_cuts(const HfColumn *column, const HfBound *a, bool a_high, const HfBound *b, bool b_high)
{
	int a_end = a->unbounded ? (a_high ? 1 : -1) : 0;
	int b_end = b->unbounded ? (b_high ? 1 : -1) : 0;
	int order;

	if (a_end || b_end)
		return a_end - b_end;
	order = compare_values(column, a->value, b->value);
	return order ? order : (a->inclusive == a_high) - (b->inclusive == b_high);
}

static int
compare_low_ends(const void *a, const void *b, void *column)
{
	const HfRange *first = lfirst((const ListCell *) a);
	const HfRange *second = lfirst((const ListCell *) b);

	return compare_cuts(column, &first->low, false, &second->low, false);
}

static HfRange *
make_range(HfBound low, HfBound high)
{
	HfRange *range = palloc(sizeof(HfRange));

	range->low = low;
	range->high = high;
	return range;
}

static HfDomain *
make_domain(List *ranges, bool null_allowed)
{
	HfDomain *domain = palloc(sizeof(HfDomain));

	domain->ranges = ranges;
	domain->null_allowed = null_allowed;
	return domain;
}

static HfDomain *
all_values(bool null_allowed)
{
	return make_domain(list_make1(make_range(no_bound, no_bound)), null_allowed);
}

/* Sorts ranges and joins those that overlap or touch. */
static List *
merge_ranges(const HfColumn *column, List *ranges)
{
	List *merged = NIL;
	HfRange *last = NULL;
	ListCell *cell;

	if (ranges == NIL)
		return NIL;
	qsort_arg(ranges->elements, list_length(ranges), sizeof(ListCell), compare_low_ends,
			  unconstify(HfColumn *, column));
	foreach(cell, ranges)
	{
		HfRange *range = lfirst(cell);

		if (!last || compare_cuts(column, &range->low, false, &last->high, true) > 0)
		{
			last = range;
			merged = lappend(merged, range);
		}
		else if (compare_cuts(column, &range->high, true, &last->high, true) > 0)
			last->high = range->high;
	}
	return merged;
}

static HfDomain *
intersect(const HfColumn *column, const HfDomain *a, const HfDomain *b)
{
	List *ranges = NIL;
	int i = 0;
	int j = 0;

	while (i < list_length(a->ranges) && j < list_length(b->ranges))
	{
		const HfRange *x = list_nth(a->ranges, i);
		const HfRange *y = list_nth(b->ranges, j);
		bool x_ends_first = compare_cuts(column, &x->high, true, &y->high, true) < 0;
		HfBound low = compare_cuts(column, &x->low, false, &y->low, false) > 0 ? x->low : y->low;
		HfBound high = x_ends_first ? x->high : y->high;

		if (compare_cuts(column, &low, false, &high, true) < 0)
			ranges = lappend(ranges, make_range(low, high));
		if (x_ends_first)
			i++;
		else
			j++;
	}
	return make_domain(ranges, a->null_allowed && b->null_allowed);
}

static List *
complement(List *ranges)
{
	List *gaps = NIL;
	HfBound low = no_bound;
	ListCell *cell;

	foreach(cell, ranges)
	{
		const HfRange *range = lfirst(cell);
		HfBound high = {.inclusive = !range->low.inclusive, .value = range->low.value};

		if (!range->low.unbounded)
			gaps = lappend(gaps, make_range(low, high));
		if (range->high.unbounded)
			return gaps;
		low = (HfBound){.inclusive = !range->high.inclusive, .value = range->high.value};
	}
	return lappend(gaps, make_range(low, no_bound));
}

static List *
ranges_passing(HfExprKind comparison, Datum value)
{
	HfBound bound = {.inclusive = comparison != HF_LESS && comparison != HF_GREATER,
					 .value = value};

	if (comparison == HF_LESS || comparison == HF_LESS_EQUAL)
		return list_make1(make_range(no_bound, bound));
	if (comparison == HF_GREATER || comparison == HF_GREATER_EQUAL)
		return list_make1(make_range(bound, no_bound));
	if (comparison == HF_NOT_EQUAL)
		return complement(list_make1(make_range(bound, bound)));
	return list_make1(make_range(bound, bound));
}

static HfDomain *
derive_from_list(const HfColumn *column, const HfExpr *array, bool truth)
{
	List *elements = hf_expr_elements(array);
	List *ranges = NIL;
	ListCell *cell;

	foreach(cell, elements)
	{
		const HfExpr *element = lfirst(cell);

		if (!element->isnull)
			ranges = list_concat(ranges, ranges_passing(HF_EQUAL, element->value));
		else if (!truth)
			return make_domain(NIL, false);
	}
	ranges = merge_ranges(column, ranges);
	return truth ? make_domain(ranges, false) : make_domain(complement(ranges), elements == NIL);
}

static HfDomain *
derive_from_comparison(const HfColumn *column, const HfExpr *comparison, bool truth)
{
	HfExprKind kind = comparison->kind;
	const HfExpr *constant = hf_expr_arg(comparison, 1);
	bool equality = kind == HF_EQUAL || kind == HF_NOT_EQUAL || kind == HF_IN;
	List *ranges;

	if (constant->kind != HF_CONSTANT ||
		!(equality ? hf_collation_equals_bytewise(comparison->collation)
				   : hf_collation_orders_bytewise(comparison->collation)))
		return all_values(kind == HF_IN);
	if (constant->isnull)
		return make_domain(NIL, false);
	if (kind == HF_IN)
		return derive_from_list(column, constant, truth);

	ranges = ranges_passing(kind, constant->value);
	return make_domain(truth ? ranges : complement(ranges), false);
}

/* By halves, since each step copies the ranges that it has. */
static HfDomain *
derive_from_part(const HfColumn *column, List *conditions, int first, int count, bool truth)
{
	int half = count / 2;

	if (count <= 1)
		return count ? derive(column, list_nth(conditions, first), truth) : all_values(true);
	return intersect(column, derive_from_part(column, conditions, first, half, truth),
					 derive_from_part(column, conditions, first + half, count - half, truth));
}

static HfDomain *
derive_from_all(const HfColumn *column, List *conditions, bool truth)
{
	return derive_from_part(column, conditions, 0, list_length(conditions), truth);
}

static HfDomain *
derive_from_any(const HfColumn *column, List *conditions, bool truth)
{
	List *ranges = NIL;
	bool null_allowed = false;
	ListCell *cell;

	foreach(cell, conditions)
	{
		HfDomain *arm = derive(column, lfirst(cell), truth);

		ranges = list_concat(ranges, arm->ranges);
		null_allowed |= arm->null_allowed;
	}
	return make_domain(merge_ranges(column, ranges), null_allowed);
}

/* The values for which the condition can have the given truth. */
static HfDomain *
derive(const HfColumn *column, const HfExpr *condition, bool truth)
{
	bool on_column = condition->args != NIL && hf_expr_arg(condition, 0)->column == column;

	CHECK_FOR_INTERRUPTS();
	if (condition->kind == HF_NOT)
		return derive(column, hf_expr_arg(condition, 0), !truth);
	if (condition->kind == HF_AND || condition->kind == HF_OR)
		return (condition->kind == HF_AND) == truth
				   ? derive_from_all(column, condition->args, truth)
				   : derive_from_any(column, condition->args, truth);
	if (condition->kind == HF_CONSTANT &&
		(condition->isnull || DatumGetBool(condition->value) != truth))
		return make_domain(NIL, false);
	if (condition->column == column)
		return make_domain(ranges_passing(HF_EQUAL, BoolGetDatum(truth)), false);
	if (on_column && condition->kind == HF_IS_NULL)
		return truth ? make_domain(NIL, true) : all_values(false);
	if (on_column && (hf_expr_is_comparison(condition) || condition->kind == HF_IN))
		return derive_from_comparison(column, condition, truth);
	return all_values(true);
}

HfDomain *
hf_domain_of(const HfColumn *column, List *conditions)
{
	return derive_from_all(column, conditions, true);
}

static List *
with_columns_of(List *columns, const HfExpr *expr)
{
	ListCell *cell;

	foreach(cell, expr->args)
		columns = with_columns_of(columns, lfirst(cell));
	return expr->column ? list_append_unique_ptr(columns, unconstify(HfColumn *, expr->column))
						: columns;
}

bool
hf_conditions_contradict(const HfTable *table, List *conditions)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed domain", ALLOCSET_DEFAULT_SIZES);

	/* Any column tells of a condition that is a constant. */
	List *columns = with_columns_of(list_make1(table->columns), &(HfExpr){.args = conditions});
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool contradict = false;

	for (int i = 0; !contradict && i < list_length(columns); i++)
	{
		contradict = hf_domain_is_empty(hf_domain_of(list_nth(columns, i), conditions));
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return contradict;
}

bool
hf_domain_is_empty(const HfDomain *domain)
{
	return domain->ranges == NIL && !domain->null_allowed;
}

bool
hf_domain_single_value(const HfColumn *column, const HfDomain *domain, Datum *value)
{
	const HfRange *range;

	if (domain->null_allowed || list_length(domain->ranges) != 1)
		return false;
	range = linitial(domain->ranges);
	*value = range->low.value;
	return !range->low.unbounded && !range->high.unbounded &&
		   compare_values(column, range->low.value, range->high.value) == 0;
}
