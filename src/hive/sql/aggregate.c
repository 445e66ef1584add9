/*
 * aggregate.c
 *		Writes aggregates, window functions and their windows.
 */
#include "postgres.h"

#include <locale.h>

#include "nodes/parsenodes.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "hive/sql/decimal.h"

#define FRAME_OFFSETS (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET)

typedef struct WindowFunction
{
	const char *name;
	int count;		 /* the argument that must be a constant count, or -1 */
	int least_count; /* below it one of the systems raises an error */
} WindowFunction;

static const WindowFunction window_functions[] = {
	{"row_number", -1}, {"rank", -1},		 {"dense_rank", -1},  {"percent_rank", -1},
	{"cume_dist", -1},	{"first_value", -1}, {"last_value", -1},  {"ntile", 0, 1},
	{"lag", 1, 0},		{"lead", 1, 0},		 {"nth_value", 1, 1},
};

static bool
is_count(const HfExpr *expr, int least)
{
	return expr->kind == HF_CONSTANT && !expr->isnull && hf_type_is_integer(expr->type) &&
		   hf_expr_integer(expr) >= least && hf_expr_integer(expr) <= PG_INT32_MAX;
}

static bool
is_duration(const HfExpr *expr)
{
	const Interval *interval = DatumGetIntervalP(expr->value);

	return expr->kind == HF_CONSTANT && !expr->isnull && expr->type == INTERVALOID &&
		   interval->month >= 0 && interval->day >= 0 && interval->time >= 0;
}

/* The key of a frame by distance gets a type in which adding the distance cannot overflow. */
static void
write_distance_key(HfSql *sql, const HfSortKey *key)
{
	Oid type = key->value->type;

	hf_sql_require(sql, hf_type_is_integer(type) || type == DATEOID || type == TIMESTAMPOID);
	hf_sql_write(sql, "CAST(%e AS %s) %s NULLS %s", key->value,
				 hf_type_is_integer(type) ? "HUGEINT" : "TIMESTAMP",
				 key->descending ? "DESC" : "ASC", key->nulls_first ? "FIRST" : "LAST");
}

static bool
is_zero(const HfExpr *offset)
{
	const Interval *interval = DatumGetIntervalP(offset->value);

	if (is_duration(offset))
		return interval->month == 0 && interval->day == 0 && interval->time == 0;
	return is_count(offset, 0) && hf_expr_integer(offset) == 0;
}

/* At a distance of zero DuckDB would leave out the row's peers. */
static void
write_bound(HfSql *sql, const HfExpr *offset, bool current, bool preceding)
{
	if (offset)
		hf_sql_require(sql, is_count(offset, 0) || is_duration(offset));
	if (current || (offset && is_zero(offset)))
		hf_sql_write(sql, "CURRENT ROW");
	else
	{
		hf_sql_write(sql, offset ? "%e" : "UNBOUNDED", offset);
		hf_sql_write(sql, preceding ? " PRECEDING" : " FOLLOWING");
	}
}

/* DuckDB counts a negative number of rows in a frame that ends before it starts. */
static bool
may_be_inverted(const HfWindow *window)
{
	bool precedes = window->frame & FRAMEOPTION_END_OFFSET_PRECEDING;
	const HfExpr *near;
	const HfExpr *far;

	if (list_length(window->offsets) < 2 ||
		!(precedes || (window->frame & FRAMEOPTION_START_OFFSET_FOLLOWING)))
		return false;
	near = list_nth(window->offsets, precedes);
	far = list_nth(window->offsets, !precedes);
	return !is_count(near, 0) || !is_count(far, (int) hf_expr_integer(near));
}

static void
write_frame(HfSql *sql, const HfWindow *window)
{
	int frame = window->frame;

	/* Without an order, DuckDB streams some functions as if the frame began at the first row. */
	hf_sql_require(sql,
				   window->order_by || !(frame & (FRAME_OFFSETS | FRAMEOPTION_START_CURRENT_ROW |
												  FRAMEOPTION_EXCLUSION)));
	hf_sql_require(sql, !may_be_inverted(window));
	hf_sql_write(sql, " %s BETWEEN ",
				 frame & FRAMEOPTION_ROWS	 ? "ROWS"
				 : frame & FRAMEOPTION_RANGE ? "RANGE"
											 : "GROUPS");
	write_bound(sql, frame & FRAMEOPTION_START_OFFSET ? linitial(window->offsets) : NULL,
				frame & FRAMEOPTION_START_CURRENT_ROW,
				frame &
					(FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING));
	hf_sql_write(sql, " AND ");
	write_bound(sql, frame & FRAMEOPTION_END_OFFSET ? llast(window->offsets) : NULL,
				frame & FRAMEOPTION_END_CURRENT_ROW, frame & FRAMEOPTION_END_OFFSET_PRECEDING);
	if (frame & FRAMEOPTION_EXCLUSION)
		hf_sql_write(sql, " EXCLUDE %s",
					 frame & FRAMEOPTION_EXCLUDE_GROUP	? "GROUP"
					 : frame & FRAMEOPTION_EXCLUDE_TIES ? "TIES"
														: "CURRENT ROW");
}

/* DuckDB rebuilds a column that is a key from its sort key, in which -0 is 0. */
static HfExpr *
apart_from_column(HfExpr *key)
{
	return hf_type_is_float(key->type) ? hf_expr_make(HF_GREATEST, key->type, list_make1(key))
									   : key;
}

static void
write_window(HfSql *sql, const HfWindow *window)
{
	ListCell *cell;

	if (!window)
		return;
	hf_sql_write(sql, " OVER (");
	foreach(cell, window->partition_by)
		hf_sql_write(sql, cell == list_head(window->partition_by) ? "PARTITION BY %k" : ", %k",
					 apart_from_column(lfirst(cell)));
	foreach(cell, window->order_by)
	{
		HfSortKey key = *(HfSortKey *) lfirst(cell);

		key.value = apart_from_column(key.value);
		hf_sql_write(sql, cell == list_head(window->order_by) ? " ORDER BY " : ", ");
		if ((window->frame & FRAMEOPTION_RANGE) && (window->frame & FRAME_OFFSETS))
			write_distance_key(sql, &key);
		else
			hf_sql_sort_key(sql, &key);
	}
	if (window->frame & FRAMEOPTION_NONDEFAULT)
		write_frame(sql, window);
	hf_sql_write(sql, ")");
}

void
hf_sql_window_function(HfSql *sql, const HfExpr *call)
{
	const char *name = get_func_name(call->function);
	const WindowFunction *function = NULL;

	for (size_t i = 0; i < lengthof(window_functions); i++)
	{
		if (strcmp(window_functions[i].name, name) == 0)
			function = &window_functions[i];
	}
	hf_sql_require(sql, function != NULL);
	hf_sql_write(sql, call->type == INT4OID ? "CAST(%s(" : "(%s(", name);
	for (int i = 0; function && i < list_length(call->args); i++)
	{
		hf_sql_write(sql, i ? ", " : "");
		if (i != function->count)
			hf_sql_operand(sql, call, i);
		else
		{
			hf_sql_require(sql, is_count(hf_expr_arg(call, i), function->least_count));
			hf_sql_write(sql, "%e", hf_expr_arg(call, i));
		}
	}
	hf_sql_write(sql, ")");
	write_window(sql, call->window);
	hf_sql_write(sql, call->type == INT4OID ? " AS INTEGER)" : ")");
}

/* DuckDB's FILTER would compute the argument first, also for the rows that it drops. */
static void
write_argument(HfSql *sql, const HfExpr *aggregate, const char *template, const HfExpr *arg)
{
	if (aggregate->filter)
		hf_sql_write(sql, "CASE WHEN %c THEN ", aggregate->filter);
	hf_sql_write(sql, arg ? template : aggregate->filter ? "true" : "*", arg, arg);
	hf_sql_write(sql, aggregate->filter ? " END" : "");
}

void
hf_sql_aggregate_call(HfSql *sql, const char *function, const HfExpr *aggregate,
					  const char *template, const HfExpr *arg)
{
	hf_sql_write(sql, "%s(%s", function, aggregate->distinct ? "DISTINCT " : "");
	write_argument(sql, aggregate, template, arg);
	hf_sql_write(sql, ")");
	write_window(sql, aggregate->window);
}

static void
write_sum(HfSql *sql, const HfExpr *sum)
{
	HfExpr *term = hf_expr_arg(sum, 0);

	/* Which of 1.0 and 1.00 counts as the distinct one is arbitrary. */
	hf_sql_require(sql, !sum->distinct || hf_is_uniform(term));

	/* PostgreSQL sums reals in single precision, and a window's rows in their order. */
	hf_sql_require_for(sql, sum->type != FLOAT4OID && !(sum->type == FLOAT8OID && sum->window),
					   "the engine would add these floats in another order");
	if (hf_is_free(sum))
	{
		hf_sql_require(sql, !sum->window);
		hf_sql_aggregate_call(sql, "numeric_sum", sum, "%f", term);
		return;
	}

	hf_sql_write(sql, sum->type == FLOAT8OID ? "checked_sum(" : "CAST(");
	hf_sql_aggregate_call(sql, "sum", sum, "%e", term);
	if (sum->type != FLOAT8OID)
	{
		hf_sql_cast_target(sql, sum);
		return;
	}
	hf_sql_write(sql, ", ");
	hf_sql_aggregate_call(sql, "max", sum, "term_size(%e)", term);
	hf_sql_write(sql, ")");
}

static void
write_extreme(HfSql *sql, const HfExpr *extreme)
{
	const char *name = extreme->kind == HF_MIN ? "min" : "max";
	const HfExpr *arg = hf_expr_arg(extreme, 0);

	if (hf_is_free(extreme))
	{
		hf_sql_write(sql, "arg_%s(", name);
		write_argument(sql, extreme, "%f", arg);
		hf_sql_write(sql, ", ");
		write_argument(sql, extreme, "%k", arg);
		hf_sql_write(sql, ")");
		write_window(sql, extreme->window);
	}
	else if (!hf_collation_orders_bytewise(extreme->collation))
	{
		hf_sql_require(sql, !extreme->window);
		hf_sql_write(sql, "text_%s(", name);
		write_argument(sql, extreme, "%e", arg);
		hf_sql_write(sql, ", %q)", hf_sql_locale(sql, extreme->collation, LC_COLLATE));
	}
	else
		hf_sql_aggregate_call(sql, name, extreme, "%e", arg);
}

void
hf_sql_aggregate(HfSql *sql, const HfExpr *aggregate)
{
	const HfExpr *arg = aggregate->args ? hf_expr_arg(aggregate, 0) : NULL;

	if (aggregate->kind == HF_SUM)
		write_sum(sql, aggregate);
	else if (aggregate->kind == HF_MIN || aggregate->kind == HF_MAX)
		write_extreme(sql, aggregate);
	else if (aggregate->kind == HF_DEVIATIONS)
	{
		hf_sql_require(sql, !aggregate->window);
		hf_sql_aggregate_call(sql, "squared_deviations", aggregate, "%e", arg);
	}
	else if (aggregate->kind == HF_COUNT)
	{
		hf_sql_require(sql,
					   !aggregate->distinct || hf_collation_equals_bytewise(aggregate->collation));
		hf_sql_aggregate_call(sql, "count", aggregate, aggregate->distinct ? "%k" : "%e", arg);
	}
	else
		hf_sql_aggregate_call(sql, aggregate->kind == HF_BOOL_AND ? "bool_and" : "bool_or",
							  aggregate, "%e", arg);
}
