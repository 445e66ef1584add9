/*
 * expression.c
 *		Writes expressions: values, arithmetic and choices here, the rest through other files.
 *
 * Each expression is written in the DuckDB type that stands for its PostgreSQL
 * type, so that it overflows at the same point and arrives in the right form.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/regproc.h"

#include "hive/sql/decimal.h"

/* Guards repeat their operands; this stops nested ones from growing without bound. */
#define MAX_NODES 1000000

void
hf_sql_require(HfSql *sql, bool condition)
{
	sql->refused |= !condition;
}

void
hf_sql_require_for(HfSql *sql, bool condition, const char *reason)
{
	if (!condition && !sql->refused)
		sql->reason = reason;
	hf_sql_require(sql, condition);
}

static void
write_by(HfSql *sql, void (*writer)(HfSql *sql, const HfExpr *expr), const HfExpr *expr)
{
	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	hf_sql_require_for(sql, ++sql->nodes <= MAX_NODES, "the query is too large");
	if (sql->refused)
		return;
	writer(sql, expr);
	if (sql->refused && !sql->reason)
		sql->reason = psprintf("%s's result could differ for %s", sql->dialect->grammar->system,
							   OidIsValid(expr->function) ? format_procedure(expr->function)
														  : psprintf("an expression of type %s",
																	 format_type_be(expr->type)));
}

static void
write_expr(HfSql *sql, const HfExpr *expr)
{
	write_by(sql, sql->dialect->grammar->expression, expr);
}

/* The engine holds a char(n) without its padding, since comparisons ignore that. */
static void
write_padded(HfSql *sql, const HfExpr *expr)
{
	if (expr->type != BPCHAROID)
	{
		write_expr(sql, expr);
		return;
	}
	hf_sql_require_for(sql, hf_padding_of(expr) >= 0,
					   "the engine does not know the length of a char(n)");
	hf_sql_write(sql, "rpad(%e, %d, ' ')", expr, hf_padding_of(expr));
}

void
hf_sql_text(HfSql *sql, const char *text)
{
	hf_sql_quote(sql, text, '\'');
}

void
hf_sql_key(HfSql *sql, const HfExpr *expr)
{
	hf_sql_require(sql, hf_type_is_scalar(expr->type));
	if (hf_is_free(expr))
		hf_sql_numeric_key(sql, expr);
	else
		/* A bare number would name a column. */
		hf_sql_write(sql, hf_expr_is_value(expr) ? "coalesce(%e, NULL)" : "%e", expr);
}

static void
write_exact(HfSql *sql, const HfExpr *numeric, bool as_free)
{
	if (hf_scale_varies(numeric))
		hf_sql_write(sql, "numeric_round(%e, %e)", numeric, hf_scale_of(numeric));
	else
		hf_sql_write(sql, as_free && !hf_is_free(numeric) ? "numeric_of(%e)" : "%e", numeric);
}

static void
write_type(HfSql *sql, Oid type)
{
	const char *name = sql->dialect->grammar->type_name(type);

	hf_sql_require(sql, name != NULL);
	appendStringInfoString(&sql->text, name ? name : "");
}

void
hf_sql_write(HfSql *sql, const char *template, ...)
{
	const HfGrammar *grammar = sql->dialect->grammar;
	va_list args;

	va_start(args, template);
	for (const char *next = template; *next; next++)
	{
		if (*next != '%')
			appendStringInfoChar(&sql->text, *next);
		else if (*++next == 'e')
			write_expr(sql, va_arg(args, const HfExpr *));
		else if (*next == 'c')
			write_by(sql, grammar->condition, va_arg(args, const HfExpr *));
		else if (*next == 'p')
			write_padded(sql, va_arg(args, const HfExpr *));
		else if (*next == 'k')
			grammar->key(sql, va_arg(args, const HfExpr *));
		else if (*next == 'x' || *next == 'f')
			write_exact(sql, va_arg(args, const HfExpr *), *next == 'f');
		else if (*next == 'q')
			grammar->text(sql, va_arg(args, const char *));
		else if (*next == 't')
			write_type(sql, va_arg(args, Oid));
		else if (*next == 's')
			appendStringInfoString(&sql->text, va_arg(args, const char *));
		else
			appendStringInfo(&sql->text, "%d", va_arg(args, int));
	}
	va_end(args);
}

void
hf_sql_write_list(HfSql *sql, const char *template, List *expressions, const char *separator)
{
	ListCell *cell;

	foreach(cell, expressions)
	{
		hf_sql_write(sql, cell == list_head(expressions) ? "" : separator);
		hf_sql_write(sql, template, lfirst(cell));
	}
}

static void
write_column(HfSql *sql, const HfExpr *expr)
{
	const HfColumn *column = expr->column;
	bool converted = hf_expr_type(column->stored_type) != expr->type ||
					 (expr->type == NUMERICOID && column->typmod >= 0 &&
					  column->typmod != column->stored_typmod);

	if (expr->from)
		hf_sql_write(sql, "t%d.", hf_sql_alias(sql, expr->from));
	hf_sql_quote(sql, column->remote_name, '"');
	if (converted && expr->type == NUMERICOID)
	{
		hf_sql_write(sql, "::");
		hf_sql_decimal_type(sql, hf_decimal_of(expr));
	}
	else if (converted)
		hf_sql_write(sql, "::%t", expr->type);
}

/* Comparisons take any value.  Elsewhere infinity, or an unknown scale, would change a result. */
static void
write_value(HfSql *sql, const HfExpr *value)
{
	bool is_time =
		value->type == DATEOID || value->type == TIMESTAMPOID || value->type == TIMESTAMPTZOID;

	if (value->kind == HF_PARAMETER)
		hf_sql_require_for(
			sql, !is_time && value->type != NUMERICOID,
			"the engine only compares with parameters that are numerics, dates or times");
	else if (is_time && !value->isnull)
		hf_sql_require(sql, !strstr(hf_sql_value_text(value->type, value->value), "infinity"));
	hf_sql_literal(sql, value);
}

void
hf_sql_operand(HfSql *sql, const HfExpr *parent, int n)
{
	const HfExpr *operand = hf_expr_arg(parent, n);

	if (parent->type == NUMERICOID && operand->type == NUMERICOID)
		hf_sql_decimal_operand(sql, operand, parent);
	else if (operand->type == parent->type)
		write_expr(sql, operand);
	else
		hf_sql_write(sql, "CAST(%e AS %t)", operand, parent->type);
}

static void
write_operands(HfSql *sql, const HfExpr *expr, const char *separator)
{
	for (int i = 0; i < list_length(expr->args); i++)
	{
		hf_sql_write(sql, i ? separator : "");
		hf_sql_operand(sql, expr, i);
	}
}

static bool
is_date_or_days(const HfExpr *expr)
{
	return expr->type == DATEOID || expr->type == INT4OID;
}

static bool
is_minus_one(const HfExpr *expr)
{
	return expr->kind == HF_CONSTANT && !expr->isnull && hf_type_is_integer(expr->type) &&
		   hf_expr_integer(expr) == -1;
}

/* The functions named here are the engine's own: see engine/functions/. */
static void
write_arithmetic(HfSql *sql, const HfExpr *expr)
{
	static const char *const names[] = {[HF_ADD] = "add",
										[HF_SUBTRACT] = "subtract",
										[HF_MULTIPLY] = "multiply",
										[HF_DIVIDE] = "divide",
										[HF_MODULO] = "modulo"};
	static const char *const operators[] = {
		[HF_ADD] = " + ", [HF_SUBTRACT] = " - ", [HF_MULTIPLY] = " * "};
	const HfExpr *a = hf_expr_arg(expr, 0);
	const HfExpr *b = hf_expr_arg(expr, 1);

	if (hf_is_free(expr))
		hf_sql_write(sql, "numeric_%s(%x, %x)", names[expr->kind], a, b);
	else if (hf_type_is_float(expr->type))
	{
		hf_sql_write(sql, "%s_%s(", expr->type == FLOAT4OID ? "real" : "double", names[expr->kind]);
		write_operands(sql, expr, ", ");
		hf_sql_write(sql, ")");
	}
	else if (expr->kind == HF_DIVIDE || expr->kind == HF_MODULO)
	{
		hf_sql_require(sql, hf_type_is_integer(expr->type));
		hf_sql_write(sql, "CAST(integer_%s(%e, %e) AS %t)", names[expr->kind], a, b, expr->type);
	}
	else if (a->type == DATEOID || b->type == DATEOID)
	{
		hf_sql_require(sql, is_date_or_days(a) && is_date_or_days(b));
		hf_sql_write(sql, "CAST(%e%s%e AS %t)", a, operators[expr->kind], b, expr->type);
	}
	else
	{
		/* DuckDB would rewrite "x * -1 > least integer" to false; greatest() hides the product. */
		bool hidden = expr->kind == HF_MULTIPLY && (is_minus_one(a) || is_minus_one(b));

		hf_sql_require(sql, hf_type_is_integer(expr->type) || expr->type == NUMERICOID);
		hf_sql_write(sql, hidden ? "greatest(" : "(");
		write_operands(sql, expr, operators[expr->kind]);
		hf_sql_write(sql, ")");
	}
}

/* The scan skips blocks of NULLs for IS NOT NULL, but not for its longer spelling. */
static void
write_negation(HfSql *sql, const HfExpr *operand)
{
	if (operand->kind == HF_IS_NULL)
		hf_sql_write(sql, "(%e IS NOT NULL)", hf_null_witness(hf_expr_arg(operand, 0)));
	else
		hf_sql_write(sql, "(NOT %e)", operand);
}

static void
write_case(HfSql *sql, const HfExpr *expr)
{
	int last = list_length(expr->args) - 1;

	hf_sql_write(sql, "CASE");
	for (int i = 0; i < last; i += 2)
	{
		hf_sql_write(sql, " WHEN %c THEN ", hf_expr_arg(expr, i));
		hf_sql_operand(sql, expr, i + 1);
	}
	hf_sql_write(sql, " ELSE ");
	hf_sql_operand(sql, expr, last);
	hf_sql_write(sql, " END");
}

/* DuckDB computes a repeated expression ahead of time, unless it is within CASE. */
static void
write_coalesce(HfSql *sql, const HfExpr *expr)
{
	int last = list_length(expr->args) - 1;

	if (!hf_sql_later_can_fail(expr->args))
	{
		hf_sql_write(sql, "coalesce(");
		write_operands(sql, expr, ", ");
		hf_sql_write(sql, ")");
		return;
	}
	hf_sql_write(sql, "CASE");
	for (int i = 0; i <= last; i++)
	{
		hf_sql_write(sql, i < last ? " WHEN %e IS NOT NULL THEN " : " ELSE ", hf_expr_arg(expr, i));
		hf_sql_operand(sql, expr, i);
	}
	hf_sql_write(sql, " END");
}

static void
write_extreme(HfSql *sql, const HfExpr *expr)
{
	hf_sql_require(sql, !hf_is_free(expr) && hf_collation_orders_bytewise(expr->collation));
	hf_sql_write(sql, expr->kind == HF_GREATEST ? "greatest(" : "least(");
	write_operands(sql, expr, ", ");
	hf_sql_write(sql, ")");
}

void
hf_sql_expression(HfSql *sql, const HfExpr *expr)
{
	switch (expr->kind)
	{
		case HF_COLUMN:
			write_column(sql, expr);
			break;
		case HF_OUTPUT:
			hf_sql_write(sql, "t%d.c%d", hf_sql_alias(sql, expr->from), expr->position + 1);
			break;
		case HF_CONSTANT:
		case HF_PARAMETER:
			write_value(sql, expr);
			break;
		case HF_AND:
		case HF_OR:
			hf_sql_connective(sql, expr);
			break;
		case HF_NOT:
			write_negation(sql, hf_expr_arg(expr, 0));
			break;
		case HF_IS_NULL:
			hf_sql_write(sql, "(%e IS NULL)", hf_null_witness(hf_expr_arg(expr, 0)));
			break;
		case HF_EQUAL:
		case HF_NOT_EQUAL:
		case HF_LESS:
		case HF_LESS_EQUAL:
		case HF_GREATER:
		case HF_GREATER_EQUAL:
			hf_sql_comparison(sql, expr);
			break;
		case HF_IN:
			hf_sql_in(sql, expr);
			break;
		case HF_LIKE:
			hf_sql_like(sql, expr);
			break;
		case HF_SOME:
			hf_sql_some(sql, expr);
			break;
		case HF_PICK:
			hf_sql_pick(sql, expr);
			break;
		case HF_ADD:
		case HF_SUBTRACT:
		case HF_MULTIPLY:
		case HF_DIVIDE:
		case HF_MODULO:
			write_arithmetic(sql, expr);
			break;
		case HF_NEGATE:
			hf_sql_write(sql, hf_is_free(expr) ? "numeric_subtract(0, %e)" : "(- %e)",
						 hf_expr_arg(expr, 0));
			break;
		case HF_ABS:
			hf_sql_write(sql, hf_is_free(expr) ? "numeric_abs(%e)" : "abs(%e)",
						 hf_expr_arg(expr, 0));
			break;
		case HF_UNBOUNDED:
			hf_sql_write(sql, "%f", hf_expr_arg(expr, 0));
			break;
		case HF_ROOT:
			hf_sql_write(sql, expr->type == FLOAT8OID ? "sqrt(%e)" : "numeric_root(%x)",
						 hf_expr_arg(expr, 0));
			break;
		case HF_SCALE:
			hf_sql_scale(sql, hf_expr_arg(expr, 0));
			break;
		case HF_CAST:
		case HF_RECAST:
			hf_sql_cast(sql, expr);
			break;
		case HF_CASE:
			write_case(sql, expr);
			break;
		case HF_COALESCE:
			write_coalesce(sql, expr);
			break;
		case HF_CONCAT:
			hf_sql_write(sql, "(%e || %e)", hf_expr_arg(expr, 0), hf_expr_arg(expr, 1));
			break;
		case HF_LENGTH:
			hf_sql_require(sql, hf_sql_characters_agree());
			hf_sql_write(sql, "CAST(length(%e) AS INTEGER)", hf_expr_arg(expr, 0));
			break;
		case HF_SUBSTRING:
			hf_sql_substring(sql, expr);
			break;
		case HF_EXTRACT:
		case HF_DATE_TRUNC:
			hf_sql_date_function(sql, expr);
			break;
		case HF_GREATEST:
		case HF_LEAST:
			write_extreme(sql, expr);
			break;
		case HF_CALL:
			(expr->window ? hf_sql_window_function : hf_sql_call)(sql, expr);
			break;
		case HF_SUBQUERY:
		case HF_EXISTS:
			hf_sql_subquery(sql, expr);
			break;
		case HF_ANY:
			hf_sql_any(sql, expr);
			break;
		case HF_GROUPING:
			hf_sql_write(sql, "CAST(grouping(");
			hf_sql_write_list(sql, "%k", expr->args, ", ");
			hf_sql_write(sql, ") AS INTEGER)");
			break;
		case HF_SUM:
		case HF_COUNT:
		case HF_MIN:
		case HF_MAX:
		case HF_BOOL_AND:
		case HF_BOOL_OR:
		case HF_DEVIATIONS:
			hf_sql_aggregate(sql, expr);
			break;
		default:
			sql->refused = true;
	}
}
