/*
 * hiveql_expression.c
 *		Writes arithmetic, casts, functions and aggregates in HiveQL.
 *
 * Integers wrap around there, and a decimal that overflows becomes NULL.  So a result is computed
 * in a wider type, and assert_true() fails the query where it does not fit.  The word NULL is kept
 * out of such a value, since Hive 1 and 2 refuse it in a join's condition.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "hive/sql/hiveql.h"

/* A decimal whose type would exceed 38 digits is rounded to as few as this many places. */
#define KEPT_SCALE 6

/* No sum has 10^13 terms. */
#define COUNT_DIGITS 13

#define ROOMY_WHOLE_DIGITS 20

/* Places in the text of a timestamp. */
static const struct
{
	const char *name;
	int start;
	int length;
} date_fields[] = {
	{"year", 1, 4}, {"month", 6, 2}, {"day", 9, 2}, {"hour", 12, 2}, {"minute", 15, 2}};

#define FIRST_MOMENT "0001-01-01 00:00:00.000000"
#define DATE_LENGTH 10

static void
write_checked_integer(HfSql *sql, const char *wide, Oid type)
{
	int64 greatest = type == INT2OID ? PG_INT16_MAX : type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;

	hf_sql_write(
		sql,
		"CAST(CASE WHEN assert_true(coalesce(%s >= %e AND %s <= %e, true)) IS NULL THEN %s END AS %t)",
		wide, hf_expr_constant(INT8OID, Int64GetDatum(-greatest - 1), false), wide,
		hf_expr_constant(INT8OID, Int64GetDatum(greatest), false), wide, type);
}

/* Takes back what was written from "start" on, to be written several times. */
static char *
take_back(HfSql *sql, int start)
{
	char *text = pstrdup(sql->text.data + start);

	sql->nodes += sql->text.len - start;
	sql->text.data[sql->text.len = start] = '\0';
	return text;
}

static const char *
operator_of(const HfExpr *expr)
{
	return expr->kind == HF_ADD ? "+" : expr->kind == HF_SUBTRACT ? "-" : "*";
}

static void
write_integer_arithmetic(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *a = hf_expr_arg(expr, 0);
	const HfExpr *b = llast(expr->args);
	const char *wide = expr->type == INT8OID ? "DECIMAL(19,0)" : "BIGINT";
	int start = sql->text.len;

	hf_sql_require(sql, hf_type_is_integer(a->type) && hf_type_is_integer(b->type));
	if (expr->kind == HF_DIVIDE || expr->kind == HF_MODULO)
	{
		hf_sql_require(sql, b->kind == HF_CONSTANT && !b->isnull && hf_expr_integer(b) > 0);
		hf_sql_write(sql, "CAST(CAST(%e AS BIGINT) %s CAST(%e AS BIGINT) AS %t)", a,
					 expr->kind == HF_DIVIDE ? "DIV" : "%", b, expr->type);
		return;
	}
	if (expr->kind == HF_NEGATE || expr->kind == HF_ABS)
		hf_sql_write(sql, expr->kind == HF_ABS ? "abs(CAST(%e AS %s))" : "(- CAST(%e AS %s))", a,
					 wide);
	else
		hf_sql_write(sql, "(CAST(%e AS %s) %s CAST(%e AS %s))", a, wide, operator_of(expr), b,
					 wide);
	write_checked_integer(sql, take_back(sql, start), expr->type);
}

static void
write_decimal_arithmetic(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *a = hf_expr_arg(expr, 0);
	const HfExpr *b = llast(expr->args);
	HfDecimal x = hf_decimal_of(a);
	HfDecimal y = hf_decimal_of(b);
	int scale = hf_decimal_of(expr).scale;
	int whole = 1 + (expr->kind == HF_MULTIPLY ? x.whole + y.whole : Max(x.whole, y.whole));
	int start = sql->text.len;
	const char *result;

	hf_sql_require(sql, expr->kind != HF_DIVIDE && expr->kind != HF_MODULO);
	if (expr->kind == HF_NEGATE || expr->kind == HF_ABS)
	{
		hf_sql_write(sql, expr->kind == HF_ABS ? "abs(%e)" : "(- %e)", a);
		return;
	}
	hf_sql_write(sql, "CAST(%e %s %e", a, operator_of(expr), b);
	hf_sql_cast_target(sql, expr);
	if (whole + scale <= HF_DECIMAL_DIGITS)
		return;
	hf_sql_require(sql, scale <= KEPT_SCALE);
	result = take_back(sql, start);
	hf_sql_write(
		sql,
		"CASE WHEN assert_true(%s IS NOT NULL OR %e IS NULL OR %e IS NULL) IS NULL THEN %s END",
		result, a, b, result);
}

static void
write_cast(HfSql *sql, const HfExpr *cast)
{
	const HfExpr *operand = hf_expr_arg(cast, 0);
	Oid from = operand->type;
	Oid to = cast->type;
	int start = sql->text.len;

	if (hf_type_is_integer(from) && hf_type_is_integer(to) && get_typlen(to) < get_typlen(from))
	{
		hf_sql_write(sql, "%e", operand);
		write_checked_integer(sql, take_back(sql, start), to);
	}
	else if (from == DATEOID && to == TIMESTAMPOID)
		hf_sql_write(sql, "concat(CAST(%e AS STRING), %q)", operand, &FIRST_MOMENT[DATE_LENGTH]);
	else if (from == TIMESTAMPOID && to == DATEOID)
		hf_sql_write(sql, "CAST(substr(%e, 1, %d) AS DATE)", operand, DATE_LENGTH);
	else if ((from == BPCHAROID && to == TEXTOID) || (from == FLOAT4OID && to == FLOAT8OID))
		hf_sql_write(sql, "%e", operand);
	else if (from == TEXTOID && to == BPCHAROID)
		hf_sql_write(sql, "rtrim(%e)", operand);
	else
	{
		hf_sql_require(sql,
					   hf_type_is_integer(from) && (hf_type_is_integer(to) || to == FLOAT8OID ||
													to == NUMERICOID || to == TEXTOID));
		hf_sql_write(sql, "CAST(%e", operand);
		hf_sql_cast_target(sql, cast);
	}
}

static void
write_substring(HfSql *sql, const HfExpr *expr)
{
	hf_sql_require_plain_substring(sql, expr);
	if (sql->refused)
		return;
	if (sql->dialect->counts_characters)
	{
		hf_sql_write(sql, "substr(");
		hf_sql_write_list(sql, "%e", expr->args, ", ");
		hf_sql_write(sql, ")");
		return;
	}
	hf_sql_write(sql, "regexp_extract(%e, %q, 1)", hf_expr_arg(expr, 0),
				 psprintf("(?s)\\A.{0,%d}+(.{0,%d})",
						  (int) hf_expr_integer(hf_expr_arg(expr, 1)) - 1,
						  list_length(expr->args) > 2 ? (int) hf_expr_integer(hf_expr_arg(expr, 2))
													  : PG_INT32_MAX));
}

static void
write_date_function(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *field = hf_expr_arg(expr, 0);
	const HfExpr *time = hf_expr_arg(expr, 1);
	const char *name = field->kind == HF_CONSTANT && !field->isnull
						   ? hf_sql_value_text(TEXTOID, field->value)
						   : "";

	for (size_t i = 0; i < lengthof(date_fields); i++)
	{
		int end = date_fields[i].start - 1 + date_fields[i].length;

		if (pg_strcasecmp(name, date_fields[i].name) != 0)
			continue;
		hf_sql_require(sql, time->type == TIMESTAMPOID || end <= DATE_LENGTH);
		if (expr->kind == HF_DATE_TRUNC)
		{
			hf_sql_write(sql, "concat(substr(%e, 1, %d), %q)", time, end, &FIRST_MOMENT[end]);
			return;
		}
		hf_sql_write(sql, "CAST(CAST(substr(CAST(%e AS STRING), %d, %d) AS INT)", time,
					 date_fields[i].start, date_fields[i].length);
		hf_sql_cast_target(sql, expr);
		return;
	}
	sql->refused = true;
}

static void
write_call(HfSql *sql, const HfExpr *call)
{
	const char *name = call->function == F_BTRIM_TEXT	? "trim"
					   : call->function == F_LTRIM_TEXT ? "ltrim"
					   : call->function == F_RTRIM_TEXT ? "rtrim"
														: NULL;

	hf_sql_require(sql, name != NULL);
	if (name)
		hf_sql_write(sql, "%s(%e)", name, hf_expr_arg(call, 0));
}

/* The greatest term times their number bounds every partial sum. */
static void
write_sum_bound(HfSql *sql, const HfExpr *sum, const char *limit)
{
	const HfExpr *term = hf_expr_arg(sum, 0);
	HfExpr all = *sum;

	all.distinct = false;
	hf_sql_write(sql, "coalesce(");
	hf_sql_aggregate_call(
		sql, "max", &all,
		term->type == FLOAT8OID
			? "IF(CAST(%e AS STRING) IN ('NaN', 'Infinity', '-Infinity'), 0, abs(%e))"
			: "abs(CAST(%e AS DOUBLE))",
		term);
	hf_sql_write(sql, " * ");
	hf_sql_aggregate_call(sql, "count", &all, "%e", term);
	hf_sql_write(sql, " < %s, true)", limit);
}

static void
write_sum(HfSql *sql, const HfExpr *sum)
{
	const HfExpr *term = hf_expr_arg(sum, 0);
	HfDecimal type = hf_decimal_of(sum);
	bool is_decimal = sum->type == NUMERICOID;
	bool checked =
		is_decimal ? hf_decimal_of(term).whole + COUNT_DIGITS > type.whole : sum->type == FLOAT8OID;

	hf_sql_require(sql, sum->type != FLOAT4OID && !(checked && sum->distinct));
	hf_sql_require(sql, !is_decimal || !checked || type.whole >= ROOMY_WHOLE_DIGITS);

	/* Old versions of Hive can give 0 for a sum of NULLs. */
	hf_sql_write(sql, "IF(");
	if (checked)
	{
		hf_sql_write(sql, "assert_true(");
		write_sum_bound(sql, sum, is_decimal ? psprintf("9.9E%d", type.whole - 1) : "1.79E308");
		hf_sql_write(sql, ") IS NULL AND ");
	}
	hf_sql_aggregate_call(sql, "count", sum, "%e", term);
	hf_sql_write(sql, " > 0, ");
	hf_sql_aggregate_call(
		sql, "sum", sum,
		is_decimal ? psprintf("CAST(%%e AS DECIMAL(%d,%d))", HF_DECIMAL_DIGITS, type.scale) : "%e",
		term);
	hf_sql_write(sql, ", NULL)");
}

static void
write_aggregate(HfSql *sql, const HfExpr *aggregate)
{
	const HfExpr *arg = aggregate->args ? hf_expr_arg(aggregate, 0) : NULL;
	bool is_least = aggregate->kind == HF_MIN || aggregate->kind == HF_BOOL_AND;

	hf_sql_require(sql, !aggregate->distinct || hf_collation_equals_bytewise(aggregate->collation));
	hf_sql_require(sql, (!arg || hf_type_is_scalar(arg->type)) && aggregate->kind != HF_DEVIATIONS);
	if (aggregate->kind == HF_COUNT)
		hf_sql_aggregate_call(sql, "count", aggregate, aggregate->distinct ? "%k" : "%e", arg);
	else if (aggregate->kind == HF_SUM)
		write_sum(sql, aggregate);
	else if (aggregate->type == BOOLOID)
	{
		hf_sql_write(sql, "(");
		hf_sql_aggregate_call(sql, is_least ? "min" : "max", aggregate, "CAST(%e AS INT)", arg);
		hf_sql_write(sql, " = 1)");
	}
	else
	{
		hf_sql_require_for(sql, hf_collation_orders_bytewise(aggregate->collation),
						   "HiveServer2 compares text only under the collation \"C\"");
		hf_sql_aggregate_call(sql, is_least ? "min" : "max", aggregate, "%k", arg);
	}
}

static void
write_value(HfSql *sql, const HfExpr *value)
{
	bool is_time = value->type == DATEOID || value->type == TIMESTAMPOID;

	hf_sql_require(sql, !is_time || (value->kind == HF_CONSTANT &&
									 (value->isnull || hf_hiveql_era(value) == 0)));
	hf_hiveql_literal(sql, value, hf_decimal_of(value));
}

static void
write_operation(HfSql *sql, const HfExpr *expr)
{
	ListCell *cell;

	foreach(cell, expr->args)
		if (expr->kind != HF_COUNT)
			hf_hiveql_require_computable(sql, lfirst(cell));

	if (expr->kind >= HF_ADD && expr->kind <= HF_ABS && hf_type_is_integer(expr->type))
		write_integer_arithmetic(sql, expr);
	else if (expr->kind >= HF_ADD && expr->kind <= HF_ABS && expr->type == NUMERICOID)
		write_decimal_arithmetic(sql, expr);
	else if (expr->kind == HF_CAST || expr->kind == HF_RECAST)
		write_cast(sql, expr);
	else if (expr->kind == HF_CASE || expr->kind == HF_COALESCE)
		hf_sql_expression(sql, expr);
	else if (expr->kind == HF_CONCAT)
		hf_sql_write(sql, "concat(%e, %e)", hf_expr_arg(expr, 0), hf_expr_arg(expr, 1));
	else if (expr->kind == HF_LENGTH && hf_sql_characters_agree())
		hf_sql_write(sql, "length(%e)", hf_expr_arg(expr, 0));
	else if (expr->kind == HF_SUBSTRING)
		write_substring(sql, expr);
	else if (expr->kind == HF_EXTRACT || expr->kind == HF_DATE_TRUNC)
		write_date_function(sql, expr);
	else if (expr->kind == HF_CALL)
		write_call(sql, expr);
	else if (hf_expr_is_aggregate(expr))
		write_aggregate(sql, expr);
	else
		sql->refused = true;
}

void
hf_hiveql_expression(HfSql *sql, const HfExpr *expr)
{
	hf_sql_require_for(sql, !expr->window && !expr->select,
					   "windows and subqueries in expressions are not sent to HiveServer2");
	hf_sql_require(sql, !hf_is_free(expr));
	if (sql->refused)
		return;
	if (expr->kind == HF_COLUMN)
		hf_hiveql_column(sql, expr);
	else if (expr->kind == HF_OUTPUT)
		hf_sql_expression(sql, expr);
	else if (hf_expr_is_value(expr))
		write_value(sql, expr);
	else if (expr->kind >= HF_AND && expr->kind <= HF_LIKE)
		hf_hiveql_truth_value(sql, expr);
	else
		write_operation(sql, expr);
}

/* A constant would name a column. */
void
hf_hiveql_key(HfSql *sql, const HfExpr *expr)
{
	hf_hiveql_require_computable(sql, expr);
	hf_sql_require(sql, !hf_expr_is_value(expr));
	hf_sql_require_for(sql, !hf_type_is_float(expr->type) || sql->dialect->orders_floats,
					   "Hive would group and sort NaN and -0 in another way");
	hf_sql_write(sql, "%e", expr);
}
