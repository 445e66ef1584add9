/*
 * hiveql_condition.c
 *		Writes conditions in HiveQL.
 *
 * Hive's versions mishandle NULL under NOT, and as a constant.  So negations are moved inwards,
 * and a condition is only ever written so as to be true where it has one given truth value.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/date.h"
#include "utils/timestamp.h"

#include "hive/sql/hiveql.h"

#define NEVER "(1 = 0)"

/* 1600-01-01.  Versions and file formats disagree on the calendar before it. */
#define FIRST_PLAIN_DAY (-146097)

/* More than any change of clocks. */
#define TIMESTAMP_SLACK (2 * USECS_PER_DAY)

/* Hive 3 takes time quadratic in the length of a list, during which it compiles nothing else. */
#define LONGEST_LIST 256

static void write_test(HfSql *sql, const HfExpr *expr, bool holds);

/* In halves, since the servers recurse once for each operator of a chain. */
static void
write_arms(HfSql *sql, List *arms, int first, int count, const char *operator, bool holds)
{
	if (count == 1)
	{
		write_test(sql, list_nth(arms, first), holds);
		return;
	}
	hf_sql_write(sql, "(");
	write_arms(sql, arms, first, count / 2, operator, holds);
	hf_sql_write(sql, " %s ", operator);
	write_arms(sql, arms, first + count / 2, count - count / 2, operator, holds);
	hf_sql_write(sql, ")");
}

static HfExprKind
opposite_of(HfExprKind kind)
{
	static const HfExprKind opposites[] = {
		[HF_EQUAL] = HF_NOT_EQUAL,	  [HF_NOT_EQUAL] = HF_EQUAL,	[HF_LESS] = HF_GREATER_EQUAL,
		[HF_LESS_EQUAL] = HF_GREATER, [HF_GREATER] = HF_LESS_EQUAL, [HF_GREATER_EQUAL] = HF_LESS};

	return opposites[kind];
}

/* Does a value pass that is less than the other operand, equal to it or greater: -1, 0 or 1? */
static bool
passes(HfExprKind kind, int order)
{
	if (order == 0)
		return kind == HF_EQUAL || kind == HF_LESS_EQUAL || kind == HF_GREATER_EQUAL;
	return kind == HF_NOT_EQUAL || (order < 0 ? kind == HF_LESS || kind == HF_LESS_EQUAL
											  : kind == HF_GREATER || kind == HF_GREATER_EQUAL);
}

static void
write_all_or_none(HfSql *sql, const HfExpr *left, bool all)
{
	hf_sql_write(sql, all ? "(%e IS NOT NULL)" : "(%e IS NULL AND " NEVER ")", left);
}

static void
write_plainly(HfSql *sql, HfExprKind kind, const HfExpr *left, const HfExpr *value)
{
	hf_sql_write(sql, "(%e %s ", left, hf_sql_operator(kind));
	hf_hiveql_literal(sql, value, hf_decimal_of(left));
	hf_sql_write(sql, ")");
}

static HfExpr *
double_of(double value)
{
	return hf_expr_constant(FLOAT8OID, Float8GetDatum(value), false);
}

/* Where NaN lies, and whether -0 is 0, depends even on the plan that Hive chooses. */
static void
compare_float(HfSql *sql, HfExprKind kind, const HfExpr *left, const HfExpr *constant)
{
	double value = constant->type == FLOAT4OID ? DatumGetFloat4(constant->value)
											   : DatumGetFloat8(constant->value);
	double tiny = nextafter(0, 1);
	bool with_zero = passes(kind, 0);

	hf_sql_write(sql,
				 passes(kind, isnan(value) ? 0 : 1) ? "(CAST(%e AS STRING) = 'NaN' OR "
													: "(CAST(%e AS STRING) <> 'NaN' AND ",
				 left);
	if (isnan(value))
		write_all_or_none(sql, left, passes(kind, -1));
	else if (value != 0)
		write_plainly(sql, kind, left, constant);
	else if (kind == HF_EQUAL || kind == HF_NOT_EQUAL)
		hf_sql_write(sql, with_zero ? "(abs(%e) < %e)" : "(abs(%e) >= %e)", left, double_of(tiny));
	else if (passes(kind, 1))
		write_plainly(sql, with_zero ? HF_GREATER : HF_GREATER_EQUAL, left,
					  double_of(with_zero ? -tiny : tiny));
	else
		write_plainly(sql, with_zero ? HF_LESS : HF_LESS_EQUAL, left,
					  double_of(with_zero ? tiny : -tiny));
	hf_sql_write(sql, ")");
}

/* It follows from the comparison of texts, and lets the server skip blocks. */
static void
write_timestamp_bound(HfSql *sql, const HfExpr *column, const char *operator, Timestamp bound)
{
	HfExpr *constant = hf_expr_constant(TIMESTAMPOID, TimestampGetDatum(bound), false);

	if (bound < FIRST_PLAIN_DAY * USECS_PER_DAY || hf_hiveql_era(constant) != 0)
		return;
	hf_hiveql_stored_column(sql, column);
	hf_sql_write(sql, " %s CAST(%e AS TIMESTAMP) AND ", operator, constant);
}

static bool
is_plain_date(const HfExpr *constant)
{
	return DatumGetDateADT(constant->value) >= FIRST_PLAIN_DAY && hf_hiveql_era(constant) == 0;
}

static void
compare_time(HfSql *sql, HfExprKind kind, const HfExpr *left, const HfExpr *constant)
{
	if (hf_hiveql_era(constant) != 0)
		write_all_or_none(sql, left, passes(kind, -hf_hiveql_era(constant)));
	else if (left->type == DATEOID && !is_plain_date(constant))
		hf_sql_write(sql, "(CAST(%e AS STRING) %s %q)", left, hf_sql_operator(kind),
					 hf_sql_value_text(DATEOID, constant->value));
	else if (left->type == DATEOID || left->kind != HF_COLUMN)
		write_plainly(sql, kind, left, constant);
	else
	{
		hf_sql_write(sql, "(");
		if (!passes(kind, -1))
			write_timestamp_bound(sql, left, ">",
								  DatumGetTimestamp(constant->value) - TIMESTAMP_SLACK);
		if (!passes(kind, 1))
			write_timestamp_bound(sql, left, "<",
								  DatumGetTimestamp(constant->value) + TIMESTAMP_SLACK);
		write_plainly(sql, kind, left, constant);
		hf_sql_write(sql, ")");
	}
}

/* Hive joins equal decimals only if they have one type. */
static void
compare_decimals(HfSql *sql, HfExprKind kind, const HfExpr *left, const HfExpr *right)
{
	HfExpr *either =
		hf_expr_make(HF_COALESCE, NUMERICOID,
					 list_make2(unconstify(HfExpr *, left), unconstify(HfExpr *, right)));

	hf_sql_require(sql, hf_sql_decimals_comparable(hf_decimal_of(left), hf_decimal_of(right)));
	hf_sql_write(sql, "(");
	hf_sql_operand(sql, either, 0);
	hf_sql_write(sql, " %s ", hf_sql_operator(kind));
	hf_sql_operand(sql, either, 1);
	hf_sql_write(sql, ")");
}

static const HfExpr *
comparable_with(const HfExpr *operand, const HfExpr *other)
{
	return operand->type == DATEOID && other->type == TIMESTAMPOID
			   ? hf_expr_make(HF_CAST, TIMESTAMPOID, list_make1(unconstify(HfExpr *, operand)))
			   : operand;
}

static void
write_comparison(HfSql *sql, const HfExpr *expr, bool holds)
{
	const HfExpr *left = hf_expr_arg(expr, 0);
	const HfExpr *right = hf_expr_arg(expr, 1);
	HfExprKind kind;

	hf_hiveql_require_computable(sql, left);
	hf_hiveql_require_computable(sql, right);
	hf_sql_require_for(sql, hf_sql_compares_bytes(expr),
					   "HiveServer2 compares text only under the collation \"C\"");
	hf_sql_require(sql, !hf_is_free(left));
	if (sql->refused)
		return;
	if (right->kind == HF_CONSTANT && right->type == NUMERICOID && !right->isnull)
		expr = hf_sql_fit_decimal_constant(expr, hf_decimal_of(left));
	kind = holds ? expr->kind : opposite_of(expr->kind);
	right = hf_expr_arg(expr, 1);

	if (right->kind == HF_CONSTANT && right->isnull)
		write_all_or_none(sql, left, false);
	else if (right->kind == HF_CONSTANT && hf_type_is_float(left->type))
		compare_float(sql, kind, left, right);
	else if (right->kind == HF_CONSTANT && (left->type == DATEOID || left->type == TIMESTAMPOID))
		compare_time(sql, kind, left, right);
	else if (hf_expr_is_value(right))
		write_plainly(sql, kind, left, right);
	else if (left->type == NUMERICOID)
		compare_decimals(sql, kind, left, right);
	else
	{
		hf_sql_require(sql, !hf_type_is_float(left->type) || sql->dialect->orders_floats);
		hf_sql_write(sql, "(%e %s %e)", comparable_with(left, right), hf_sql_operator(kind),
					 comparable_with(right, left));
	}
}

/* As the column is stored, the metastore can choose partitions by it. */
static bool
is_string_key(const HfSql *sql, const HfExpr *expr)
{
	return expr->kind == HF_COLUMN && expr->column->stored_type == TEXTOID &&
		   bms_is_member(expr->column->attnum, hf_hiveql_input(sql->inputs, expr)->keys);
}

static void
write_list(HfSql *sql, const HfExpr *left, List *elements, bool holds)
{
	int half = list_length(elements) / 2;
	ListCell *cell;

	if (list_length(elements) > LONGEST_LIST)
	{
		hf_sql_write(sql, "(");
		write_list(sql, left, list_truncate(list_copy(elements), half), holds);
		hf_sql_write(sql, holds ? " OR " : " AND ");
		write_list(sql, left, list_copy_tail(elements, half), holds);
		hf_sql_write(sql, ")");
		return;
	}
	if (holds && is_string_key(sql, left))
	{
		hf_sql_write(sql, "(");
		hf_hiveql_stored_column(sql, left);
	}
	else
		hf_sql_write(sql, holds ? "(%e" : "(%e IS NOT NULL AND NOT (%e", left, left);
	foreach(cell, elements)
	{
		hf_sql_write(sql, cell == list_head(elements) ? " IN (" : ", ");
		hf_hiveql_literal(sql, lfirst(cell), hf_decimal_of(left));
	}
	hf_sql_write(sql, holds ? "))" : ")))");
}

/* Elements that need more than a literal are compared one by one.  So are decimals: Hive 4 fails.
 */
static void
write_in(HfSql *sql, const HfExpr *expr, bool holds)
{
	HfExpr *left = hf_expr_arg(expr, 0);
	const HfExpr *array = hf_expr_arg(expr, 1);
	List *listed = NIL;
	List *others = NIL;
	List *elements;
	ListCell *cell;

	hf_hiveql_require_computable(sql, left);
	hf_sql_require(sql, hf_collation_equals_bytewise(expr->collation) && !hf_is_free(left));
	if (sql->refused || array->kind == HF_PARAMETER)
	{
		hf_sql_write(sql, holds ? "(%e IN $%d)" : "(%e NOT IN $%d)", left, array->parameter);
		return;
	}
	elements = array->isnull ? list_make1(hf_expr_constant(left->type, (Datum) 0, true))
							 : hf_expr_elements(array);
	if (!elements)
	{
		hf_sql_write(sql, holds ? "(%e IS NULL AND " NEVER ")" : "(%e IS NULL OR 1 = 1)", left);
		return;
	}
	if (left->type == NUMERICOID)
		elements = hf_sql_fit_decimal_elements(elements, hf_decimal_of(left));
	foreach(cell, elements)
	{
		HfExpr *element = lfirst(cell);

		if (element->isnull || hf_type_is_float(left->type) || left->type == NUMERICOID ||
			(left->type == DATEOID && !is_plain_date(element)) ||
			(left->type == TIMESTAMPOID && hf_hiveql_era(element) != 0) ||
			(is_string_key(sql, left) &&
			 strcmp(hf_sql_value_text(TEXTOID, element->value),
					hf_hiveql_input(sql->inputs, left)->default_partition) == 0))
			others = lappend(others, hf_expr_make(HF_EQUAL, BOOLOID, list_make2(left, element)));
		else
			listed = lappend(listed, element);
	}

	hf_sql_write(sql, others ? "(" : "");
	if (listed)
		write_list(sql, left, listed, holds);
	else
		write_all_or_none(sql, left, !holds);
	if (!others)
		return;
	hf_sql_write(sql, holds ? " OR " : " AND ");
	write_arms(sql, others, 0, list_length(others), holds ? "OR" : "AND", holds);
	hf_sql_write(sql, ")");
}

/* Before Hive 4, the wildcards of LIKE match no line break. */
static void
write_like(HfSql *sql, const HfExpr *expr, bool holds)
{
	const HfExpr *text = hf_expr_arg(expr, 0);
	const HfExpr *pattern = hf_expr_arg(expr, 1);

	hf_sql_require(
		sql, hf_expr_is_value(pattern) && hf_sql_characters_agree() &&
				 hf_collation_equals_bytewise(expr->collation) &&
				 (text->type == TEXTOID || (text->type == BPCHAROID && hf_padding_of(text) >= 0)));
	if (sql->refused || (pattern->kind == HF_CONSTANT && pattern->isnull))
	{
		write_all_or_none(sql, text, false);
		return;
	}
	hf_sql_write(sql, holds ? "(" : "(NOT (");
	hf_sql_write(sql, text->type == TEXTOID ? "%e" : "concat(%e, space(%d - length(%e)))", text,
				 hf_padding_of(text), text);
	if (pattern->kind == HF_PARAMETER)
		hf_sql_write(sql, " LIKE %e", pattern);
	else
		hf_sql_write(sql, " RLIKE %q",
					 psprintf("\\A%s\\z",
							  hf_sql_like_regex(hf_sql_value_text(TEXTOID, pattern->value), true)));
	hf_sql_write(sql, holds ? ")" : "))");
}

static void
write_test(HfSql *sql, const HfExpr *expr, bool holds)
{
	check_stack_depth();
	if (sql->refused)
		return;
	if (expr->kind == HF_AND || expr->kind == HF_OR)
		write_arms(sql, expr->args, 0, list_length(expr->args),
				   (expr->kind == HF_AND) == holds ? "AND" : "OR", holds);
	else if (expr->kind == HF_NOT)
		write_test(sql, hf_expr_arg(expr, 0), !holds);
	else if (expr->kind == HF_IS_NULL)
	{
		/* Hive gives NULL for a struct in text, and yet says that it is not. */
		hf_sql_require(sql, hf_type_is_scalar(hf_expr_arg(expr, 0)->type));
		hf_sql_write(sql, holds ? "(%e IS NULL)" : "(%e IS NOT NULL)", hf_expr_arg(expr, 0));
	}
	else if (hf_expr_is_comparison(expr))
		write_comparison(sql, expr, holds);
	else if (expr->kind == HF_IN)
		write_in(sql, expr, holds);
	else if (expr->kind == HF_LIKE)
		write_like(sql, expr, holds);
	else if (expr->kind == HF_CONSTANT)
		hf_sql_write(sql, !expr->isnull && DatumGetBool(expr->value) == holds ? "(1 = 1)" : NEVER);
	else
		hf_sql_write(sql, holds ? "(%e = true)" : "(%e = false)", expr);
}

void
hf_hiveql_condition(HfSql *sql, const HfExpr *condition)
{
	write_test(sql, condition, true);
}

void
hf_hiveql_conditions(HfSql *sql, List *conditions)
{
	if (conditions)
		write_arms(sql, conditions, 0, list_length(conditions), "AND", true);
}

void
hf_hiveql_truth_value(HfSql *sql, const HfExpr *condition)
{
	hf_sql_write(sql, "CASE WHEN %c THEN true WHEN ", condition);
	write_test(sql, condition, false);
	hf_sql_write(sql, " THEN false END");
}
