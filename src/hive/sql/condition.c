/*
 * condition.c
 *		Writes AND, OR, comparisons, IN and LIKE.
 */
#include "postgres.h"

#include <locale.h>

#include "catalog/pg_collation_d.h"
#include "mb/pg_wchar.h"
#include "utils/date.h"

#include "hive/sql/decimal.h"

/* DuckDB backtracks without PostgreSQL's early exit, in time exponential in this. */
#define MAX_BACKTRACKING_WILDCARDS 4

/* From this many items on, a list goes to the engine's is_listed() as one text. */
#define LONG_LIST 32

/* DuckDB's rewriting of an AND or OR takes time that is quadratic in its arms. */
#define MOST_ARMS 64

/* Days on either side of 2000-01-01 that are well within the range of timestamps. */
#define ORDINARY_DAYS 700000

bool
hf_sql_later_can_fail(List *arms)
{
	ListCell *cell;

	for_each_from(cell, arms, 1)
	{
		if (hf_expr_can_fail(lfirst(cell)))
			return true;
	}
	return false;
}

/* A function around some of the arms keeps the parser from joining them to the others again. */
static void
write_arms(HfSql *sql, List *arms, const char *separator)
{
	bool parted = list_length(arms) > MOST_ARMS;
	ListCell *cell;

	foreach(cell, arms)
	{
		int place = foreach_current_index(cell);

		if (parted && place % MOST_ARMS == 0)
			hf_sql_write(sql, place ? ")%sgreatest(" : "greatest(", separator);
		else if (place > 0)
			hf_sql_write(sql, separator);
		hf_sql_write(sql, "%e", lfirst(cell));
	}
	hf_sql_write(sql, parted ? ")" : "");
}

/* DuckDB reorders arms, but "b = 0 OR a / b > 1" counts on their order.  CASE keeps it. */
void
hf_sql_connective(HfSql *sql, const HfExpr *expr)
{
	bool is_and = expr->kind == HF_AND;
	bool guarded = hf_sql_later_can_fail(expr->args);

	hf_sql_write(sql, guarded ? "CASE" : "(");
	for (int i = 0; guarded && i < list_length(expr->args) - 1; i++)
		hf_sql_write(sql, is_and ? " WHEN NOT %e THEN false" : " WHEN %e THEN true",
					 hf_expr_arg(expr, i));
	hf_sql_write(sql, guarded ? " ELSE " : "");
	write_arms(sql, expr->args, is_and ? " AND " : " OR ");
	hf_sql_write(sql, guarded ? " END" : ")");
}

void
hf_sql_add_sources(List **sources, const HfExpr *expr)
{
	ListCell *cell;

	if (expr->kind == HF_COLUMN || expr->kind == HF_OUTPUT)
		*sources = list_append_unique_ptr(*sources, unconstify(HfFrom *, expr->from));
	foreach(cell, expr->args)
		hf_sql_add_sources(sources, lfirst(cell));
}

/* Conditions on the same tables, which DuckDB evaluates at the same point and in any order. */
typedef struct Stage
{
	List *sources;
	List *safe;
	List *fallible;
} Stage;

static Stage *
stage_on(List **stages, List *sources)
{
	Stage *stage;
	ListCell *cell;

	foreach(cell, *stages)
	{
		stage = lfirst(cell);
		if (list_length(stage->sources) == list_length(sources) &&
			!list_difference_ptr(sources, stage->sources))
			return stage;
	}
	stage = palloc0(sizeof(Stage));
	stage->sources = sources;
	*stages = lappend(*stages, stage);
	return stage;
}

/*
 * Conditions that cannot fail stand alone, where the scan can use them to skip data, and so do
 * those that become joins.  The others are evaluated in order, and only for rows that passed all
 * before them.
 */
void
hf_sql_conditions(HfSql *sql, List *conditions)
{
	const char *lead = "";
	List *stages = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		HfExpr *condition = lfirst(cell);
		List *sources = NIL;
		Stage *stage;

		hf_sql_add_sources(&sources, condition);
		stage = stage_on(&stages, sources);
		if (!hf_expr_has_subquery(condition) &&
			!(condition->kind == HF_EQUAL && list_length(sources) > 1))
		{
			List **list = hf_expr_can_fail(condition) ? &stage->fallible : &stage->safe;

			*list = lappend(*list, condition);
			if (list == &stage->fallible)
				continue;
		}
		hf_sql_write(sql, "%s%e", lead, condition);
		lead = " AND ";
	}
	foreach(cell, stages)
	{
		const Stage *stage = lfirst(cell);
		List *ordered = list_concat_copy(stage->safe, stage->fallible);
		int last = list_length(ordered) - 1;

		if (!stage->fallible)
			continue;
		hf_sql_write(sql, last > 0 ? "%sCASE" : "%s", lead);
		for (int i = 0; i < last; i++)
			hf_sql_write(sql, " WHEN %e IS NOT TRUE THEN false", list_nth(ordered, i));
		hf_sql_write(sql, last > 0 ? " ELSE %e END" : "%e", llast(ordered));
		lead = " AND ";
	}
}

static bool
is_decimal_constant(const HfExpr *expr)
{
	return expr->kind == HF_CONSTANT && expr->type == NUMERICOID && !expr->isnull;
}

/* The same comparison, with a constant that the other operand's DECIMAL holds. */
const HfExpr *
hf_sql_fit_decimal_constant(const HfExpr *comparison, HfDecimal type)
{
	HfExpr *left = hf_expr_arg(comparison, 0);
	HfPlace place;

	/* A second round turns the NaN that stands for "greatest" into this type's greatest. */
	do
	{
		Datum nearest;

		place = hf_decimal_place(hf_expr_arg(comparison, 1)->value, type, &nearest);
		comparison = hf_comparison_by_place(comparison->kind, left, place, nearest);
	} while (place != HF_AT_VALUE);
	return comparison;
}

/* DuckDB would round both sides to fit one type. */
bool
hf_sql_decimals_comparable(HfDecimal a, HfDecimal b)
{
	return a.fits && b.fits && Max(a.whole, b.whole) + Max(a.scale, b.scale) <= HF_DECIMAL_DIGITS;
}

/* As in "ts::date = '2024-05-01'", which DuckDB turns into a range that skips blocks. */
static bool
compares_day_of_timestamp(const HfExpr *left, const HfExpr *right)
{
	return left->kind == HF_CAST && left->type == DATEOID &&
		   hf_expr_arg(left, 0)->type == TIMESTAMPOID && right->kind == HF_CONSTANT &&
		   right->type == DATEOID && !right->isnull &&
		   DatumGetDateADT(right->value) > -ORDINARY_DAYS &&
		   DatumGetDateADT(right->value) < ORDINARY_DAYS;
}

static const char *const operators[] = {
	[HF_EQUAL] = "=",		[HF_NOT_EQUAL] = "<>", [HF_LESS] = "<",
	[HF_LESS_EQUAL] = "<=", [HF_GREATER] = ">",	   [HF_GREATER_EQUAL] = ">="};

const char *
hf_sql_operator(HfExprKind comparison)
{
	return operators[comparison];
}

bool
hf_sql_compares_bytes(const HfExpr *comparison)
{
	return comparison->kind == HF_EQUAL || comparison->kind == HF_NOT_EQUAL
			   ? hf_collation_equals_bytewise(comparison->collation)
			   : hf_collation_orders_bytewise(comparison->collation);
}

static bool
needs_numeric_keys(const HfExpr *left, const HfExpr *right)
{
	return left->type == NUMERICOID &&
		   !hf_sql_decimals_comparable(hf_decimal_of(left), hf_decimal_of(right));
}

/* Unlike an operand of anything else, a value here may be infinite or of unknown scale. */
static void
write_compared(HfSql *sql, const HfExpr *operand, bool as_numeric_key)
{
	if (as_numeric_key)
		hf_sql_numeric_key(sql, operand);
	else if (hf_expr_is_value(operand))
		hf_sql_literal(sql, operand);
	else
		hf_sql_write(sql, "%e", operand);
}

void
hf_sql_comparison(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *left = hf_expr_arg(expr, 0);
	const HfExpr *right = hf_expr_arg(expr, 1);
	bool by_keys = hf_expr_is_value(right) ? hf_is_free(left) : needs_numeric_keys(left, right);

	if (!hf_sql_compares_bytes(expr))
	{
		hf_sql_write(sql, "(text_compare(%e, %e, %q) %s 0)", left, right,
					 hf_sql_locale(sql, expr->collation, LC_COLLATE), operators[expr->kind]);
		return;
	}
	if (!by_keys && is_decimal_constant(right))
		expr = hf_sql_fit_decimal_constant(expr, hf_decimal_of(left));

	if (compares_day_of_timestamp(left, right))
		hf_sql_write(sql, "(CAST(%e AS DATE)", hf_expr_arg(left, 0));
	else
		hf_sql_write(sql, by_keys ? "(numeric_key(%e)" : "(%e", left);
	hf_sql_write(sql, " %s ", operators[expr->kind]);
	write_compared(sql, hf_expr_arg(expr, 1), by_keys);
	hf_sql_write(sql, ")");
}

static void
write_right_operand(HfSql *sql, const HfSelect *select, const void *comparison)
{
	const HfExpr *right = hf_expr_arg(comparison, 1);

	write_compared(sql, right, needs_numeric_keys(hf_expr_arg(comparison, 0), right));
}

void
hf_sql_any(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *comparison = hf_expr_arg(expr, 0);
	const HfExpr *left = hf_expr_arg(comparison, 0);

	hf_sql_require(sql, hf_sql_compares_bytes(comparison));
	hf_sql_write(sql,
				 needs_numeric_keys(left, hf_expr_arg(comparison, 1)) ? "(numeric_key(%e) %s ANY ("
																	  : "(%e %s ANY (",
				 left, operators[comparison->kind]);
	hf_sql_nested_select(sql, expr->select, write_right_operand, comparison);
	hf_sql_write(sql, "))");
}

/* Leaves out what the DECIMAL cannot hold, and so cannot equal. */
List *
hf_sql_fit_decimal_elements(List *elements, HfDecimal type)
{
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, elements)
	{
		const HfExpr *element = lfirst(cell);
		Datum fitted = (Datum) 0;

		if (element->isnull || hf_decimal_place(element->value, type, &fitted) == HF_AT_VALUE)
			kept = lappend(kept, hf_expr_constant(NUMERICOID, fitted, element->isnull));
	}
	return kept;
}

/* NULL unless it suits is_listed(), for which equal values are equal bytes. */
static const char *
packed_list(const HfExpr *left, List *elements)
{
	StringInfo list = makeStringInfo();
	ListCell *cell;

	if (list_length(elements) < LONG_LIST || hf_type_is_float(left->type) || hf_is_free(left))
		return NULL;
	foreach(cell, elements)
	{
		const HfExpr *element = lfirst(cell);

		if (element->isnull || element->type != left->type)
			return NULL;
		for (const char *next = hf_sql_value_text(element->type, element->value); *next; next++)
		{
			if (*next == ',' || *next == '\\')
				appendStringInfoChar(list, '\\');
			appendStringInfoChar(list, *next);
		}
		appendStringInfoChar(list, ',');
	}
	return list->data;
}

void
hf_sql_in(HfSql *sql, const HfExpr *expr)
{
	HfExpr *left = hf_expr_arg(expr, 0);
	HfExpr *array = hf_expr_arg(expr, 1);
	bool is_decimal = left->type == NUMERICOID && !hf_is_free(left);
	const char *packed;
	List *elements;
	ListCell *cell;

	hf_sql_require(sql, hf_collation_equals_bytewise(expr->collation));
	if (sql->refused || array->kind == HF_PARAMETER)
	{
		hf_sql_write(sql, "(%e IN $%d)", left, array->parameter);
		return;
	}

	elements = array->isnull ? list_make1(hf_expr_constant(left->type, (Datum) 0, true))
							 : hf_expr_elements(array);
	if (elements == NIL)
	{
		hf_sql_write(sql, "(%e IS NULL AND false)", left);
		return;
	}
	if (is_decimal)
		elements = hf_sql_fit_decimal_elements(elements, hf_decimal_of(left));
	if (elements == NIL)
	{
		hf_sql_write(sql, "%e", hf_comparison_by_place(HF_EQUAL, left, HF_BEFORE_ALL, (Datum) 0));
		return;
	}

	packed = packed_list(left, elements);
	if (packed)
	{
		hf_sql_write(sql, "is_listed(%e, %q)", left, packed);
		return;
	}

	hf_sql_write(sql, hf_is_free(left) ? "(numeric_key(%e) IN (" : "(%e IN (", left);
	foreach(cell, elements)
	{
		hf_sql_write(sql, cell == list_head(elements) ? "" : ", ");
		write_compared(sql, lfirst(cell), hf_is_free(left));
	}
	hf_sql_write(sql, "))");
}

bool
hf_sql_characters_agree(void)
{
	return GetDatabaseEncoding() != PG_SQL_ASCII && hf_collation_equals_bytewise(C_COLLATION_OID);
}

/* DuckDB matches in linear time.  For Java, each part but the last keeps its first match. */
char *
hf_sql_like_regex(const char *pattern, bool backtracks)
{
	StringInfo regex = makeStringInfo();
	int part = -1;

	appendStringInfoString(regex, "(?s)");
	for (const char *next = pattern; *next; next++)
	{
		if (*next == '%' && backtracks && part >= 0)
		{
			char *literal = pstrdup(regex->data + part + strlen(".*"));

			regex->len = part;
			appendStringInfo(regex, "(?>.*?%s)", literal);
		}
		if (*next == '%' || *next == '_')
		{
			part = *next == '%' ? regex->len : part;
			appendStringInfoString(regex, *next == '%' ? ".*" : ".");
			continue;
		}
		if (*next == '\\' && *++next == '\0')
			ereport(ERROR, (errcode(ERRCODE_INVALID_ESCAPE_SEQUENCE),
							errmsg("LIKE pattern must not end with escape character")));
		if (strchr("\\.+*?()|[]{}^$", *next))
			appendStringInfoChar(regex, '\\');
		appendStringInfoChar(regex, *next);
	}
	return regex->data;
}

static bool
needs_regex(const char *pattern)
{
	int wildcards = 0;

	for (const char *next = pattern; *next; next++)
		wildcards += *next == '%';
	return strchr(pattern, '\\') ||
		   (strchr(pattern, '_') && wildcards > MAX_BACKTRACKING_WILDCARDS);
}

/* As '%one%two%', for which the engine has a faster function. */
static bool
only_searches(const char *pattern)
{
	return pattern[0] == '%' && pattern[strlen(pattern) - 1] == '%' && !strpbrk(pattern, "_\\");
}

void
hf_sql_like(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *pattern = hf_expr_arg(expr, 1);
	const char *text = pattern->kind == HF_CONSTANT && !pattern->isnull
						   ? hf_sql_value_text(TEXTOID, pattern->value)
						   : "";

	hf_sql_require(sql, hf_expr_is_value(pattern) && hf_sql_characters_agree() &&
							hf_collation_equals_bytewise(expr->collation));
	if (!needs_regex(text))
	{
		hf_sql_write(sql, only_searches(text) ? "like_anywhere(%p, %e)" : "(%p LIKE %e)",
					 hf_expr_arg(expr, 0), pattern);
		return;
	}
	hf_sql_write(sql, "regexp_full_match(%p, ", hf_expr_arg(expr, 0));
	hf_sql_quote(sql, hf_sql_like_regex(text, false), '\'');
	hf_sql_write(sql, ")");
}
