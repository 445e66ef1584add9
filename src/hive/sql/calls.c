/*
 * calls.c
 *		Writes functions on texts, dates and floats.
 */
#include "postgres.h"

#include <locale.h>

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"

#include "hive/sql/decimal.h"

typedef struct Function
{
	Oid oid;
	const char *template; /* takes up to three arguments, in their order */
} Function;

/* Those on texts count characters as PostgreSQL does, and match them by their bytes. */
static const Function functions[] = {
	{F_BTRIM_TEXT, "trim(%e, ' ')"},
	{F_LTRIM_TEXT, "ltrim(%e, ' ')"},
	{F_RTRIM_TEXT, "rtrim(%e, ' ')"},
	{F_BTRIM_TEXT_TEXT, "trim(%e, %e)"},
	{F_LTRIM_TEXT_TEXT, "ltrim(%e, %e)"},
	{F_RTRIM_TEXT_TEXT, "rtrim(%e, %e)"},
	{F_REPLACE, "replace(%e, %e, %e)"},
	{F_STRPOS, "CAST(instr(%e, %e) AS INTEGER)"},
	{F_POSITION_TEXT_TEXT, "CAST(instr(%e, %e) AS INTEGER)"},
	{F_LEFT, "left(%e, %e)"},
	{F_RIGHT, "right(%e, %e)"},
	{F_STARTS_WITH, "starts_with(%e, %e)"},
	{F_FLOOR_FLOAT8, "floor(%e)"},
	{F_CEIL_FLOAT8, "ceil(%e)"},
	{F_CEILING_FLOAT8, "ceil(%e)"},
	{F_ROUND_FLOAT8, "double_round(%e)"},
	{F_TRUNC_FLOAT8, "trunc(%e)"},
	{F_INT4AND, "(%e & %e)"},
	{F_INT8AND, "(%e & %e)"},
	{F_INT4OR, "(%e | %e)"},
	{F_INT8OR, "(%e | %e)"},
	{F_DATE_PL_INTERVAL, "(CAST(%e AS TIMESTAMP) + %e)"},
	{F_DATE_MI_INTERVAL, "(CAST(%e AS TIMESTAMP) - %e)"},
	{F_TIMESTAMP_PL_INTERVAL, "(%e + %e)"},
	{F_TIMESTAMP_MI_INTERVAL, "(%e - %e)"},
};

typedef struct DateField
{
	const char *name;
	const char *function;
	bool needs_time;
	bool truncates;
} DateField;

static const DateField date_fields[] = {
	{"year", "year", false, true},		{"quarter", "quarter", false, true},
	{"month", "month", false, true},	{"week", "week", false, true},
	{"day", "day", false, true},		{"hour", "hour", true, true},
	{"minute", "minute", true, true},	{"dow", "dayofweek", false, false},
	{"isodow", "isodow", false, false}, {"doy", "dayofyear", false, false},
};

const char *
hf_sql_locale(HfSql *sql, Oid collation, int category)
{
	const char *locale = hf_collation_locale(collation, category);

	hf_sql_require_for(sql, locale != NULL,
					   "the engine only has the C library's collations, for UTF-8");
	return locale ? locale : "";
}

/* The two systems differ on positions before the start and on negative lengths. */
void
hf_sql_require_plain_substring(HfSql *sql, const HfExpr *expr)
{
	for (int i = 1; i < list_length(expr->args); i++)
	{
		const HfExpr *bound = hf_expr_arg(expr, i);

		hf_sql_require(sql,
					   bound->kind == HF_CONSTANT && !bound->isnull && hf_expr_integer(bound) >= 1);
	}
	hf_sql_require(sql, hf_sql_characters_agree());
}

void
hf_sql_substring(HfSql *sql, const HfExpr *expr)
{
	hf_sql_require_plain_substring(sql, expr);
	hf_sql_write(sql, "substring(");
	hf_sql_write_list(sql, "%e", expr->args, ", ");
	hf_sql_write(sql, ")");
}

static const DateField *
find_date_field(const HfExpr *name)
{
	for (size_t i = 0; name->kind == HF_CONSTANT && !name->isnull && i < lengthof(date_fields); i++)
	{
		if (pg_strcasecmp(hf_sql_value_text(TEXTOID, name->value), date_fields[i].name) == 0)
			return &date_fields[i];
	}
	return NULL;
}

void
hf_sql_date_function(HfSql *sql, const HfExpr *expr)
{
	const DateField *field = find_date_field(hf_expr_arg(expr, 0));
	const HfExpr *time = hf_expr_arg(expr, 1);

	hf_sql_require_for(sql, time->type != TIMESTAMPTZOID, "the engine has no session time zone");
	if (!field || (field->needs_time && time->type == DATEOID))
		sql->refused = true;
	else if (expr->kind == HF_DATE_TRUNC)
	{
		hf_sql_require(sql, field->truncates);

		/* greatest() hides the call from DuckDB's rewriting, which gets NULL and "<>" wrong. */
		hf_sql_write(sql, "greatest(CAST(date_trunc('%s', %e) AS TIMESTAMP))", field->name, time);
	}
	else
	{
		hf_sql_write(sql, "CAST(%s(%e)", field->function, time);

		/* PostgreSQL has no year 0. */
		if (strcmp(field->name, "year") == 0)
			hf_sql_write(sql, " - CAST(%e < '0001-01-01'::DATE AS BIGINT)", time);
		hf_sql_cast_target(sql, expr);
	}
}

static HfExpr *
in_lower_case(HfExpr *operand, Oid collation)
{
	HfExpr *lower = hf_expr_make(HF_CALL, TEXTOID, list_make1(operand));
	const char *value;

	lower->function = F_LOWER_TEXT;
	lower->collation = collation;
	if (!hf_expr_is_value(operand))
		return lower;
	if (operand->kind == HF_PARAMETER || operand->isnull)
		return operand;
	value = TextDatumGetCString(operand->value);
	return hf_expr_constant(
		TEXTOID, CStringGetTextDatum(str_tolower(value, strlen(value), collation)), false);
}

static void
write_ilike(HfSql *sql, const HfExpr *call)
{
	HfExpr *like = hf_expr_make(HF_LIKE, BOOLOID, NIL);

	hf_sql_locale(sql, call->collation, LC_CTYPE);
	if (sql->refused)
		return;
	like->args = list_make2(in_lower_case(hf_expr_arg(call, 0), call->collation),
							in_lower_case(hf_expr_arg(call, 1), call->collation));
	like->collation = call->collation;
	hf_sql_write(sql, call->function == F_TEXTICLIKE ? "%e" : "(NOT %e)", like);
}

/* Other types' texts depend on settings. */
static void
write_concat(HfSql *sql, const HfExpr *call)
{
	ListCell *cell;

	foreach(cell, call->args)
	{
		Oid type = ((HfExpr *) lfirst(cell))->type;

		hf_sql_require(sql, type == TEXTOID || type == BPCHAROID || hf_type_is_integer(type));
	}
	hf_sql_write(sql, "concat(");
	hf_sql_write_list(sql, "%p", call->args, ", ");
	hf_sql_write(sql, ")");
}

/* Only an explicit cast cuts a text off without an error. */
static void
write_varchar(HfSql *sql, const HfExpr *call)
{
	const HfExpr *typmod = hf_expr_arg(call, 1);
	const HfExpr *explicit = hf_expr_arg(call, 2);

	hf_sql_require(sql, hf_sql_characters_agree() && typmod->kind == HF_CONSTANT &&
							hf_expr_integer(typmod) >= VARHDRSZ && explicit->kind == HF_CONSTANT &&
							DatumGetBool(explicit->value));
	hf_sql_write(sql, "left(%e, %d)", hf_expr_arg(call, 0),
				 (int) hf_expr_integer(typmod) - VARHDRSZ);
}

/* The two systems differ on an empty delimiter and on part 0. */
static void
write_split_part(HfSql *sql, const HfExpr *call)
{
	const HfExpr *delimiter = hf_expr_arg(call, 1);
	const HfExpr *number = hf_expr_arg(call, 2);

	hf_sql_require(sql, delimiter->kind == HF_CONSTANT && !delimiter->isnull &&
							hf_sql_value_text(TEXTOID, delimiter->value)[0] &&
							number->kind == HF_CONSTANT && !number->isnull &&
							hf_expr_integer(number) != 0 &&
							hf_collation_equals_bytewise(call->collation));
	hf_sql_write(sql, "CASE WHEN %e IS NOT NULL THEN coalesce(string_split(%e, %e)[%e], '') END",
				 hf_expr_arg(call, 0), hf_expr_arg(call, 0), delimiter, number);
}

static void
write_listed(HfSql *sql, const HfExpr *call)
{
	const HfExpr *args[3] = {0};

	for (size_t i = 0; i < lengthof(functions); i++)
	{
		if (functions[i].oid != call->function)
			continue;
		for (int n = 0; n < list_length(call->args); n++)
			args[n] = hf_expr_arg(call, n);
		hf_sql_require(
			sql, !OidIsValid(call->collation) ||
					 (hf_sql_characters_agree() && hf_collation_equals_bytewise(call->collation)));
		hf_sql_write(sql, functions[i].template, args[0], args[1], args[2]);
		return;
	}
	hf_sql_require(sql, hf_sql_rounding(sql, call));
}

void
hf_sql_call(HfSql *sql, const HfExpr *call)
{
	switch (call->function)
	{
		case F_UPPER_TEXT:
		case F_LOWER_TEXT:
			hf_sql_write(sql, "text_%s(%e, %q)", call->function == F_UPPER_TEXT ? "upper" : "lower",
						 hf_expr_arg(call, 0), hf_sql_locale(sql, call->collation, LC_CTYPE));
			break;
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
			write_ilike(sql, call);
			break;
		case F_TEXTREGEXEQ:
		case F_BPCHARREGEXEQ:
		case F_TEXTICREGEXEQ:
			hf_sql_regex_match(sql, call, call->function == F_TEXTICREGEXEQ);
			break;
		case F_TEXTREGEXNE:
		case F_BPCHARREGEXNE:
		case F_TEXTICREGEXNE:
			hf_sql_write(sql, "(NOT ");
			hf_sql_regex_match(sql, call, call->function == F_TEXTICREGEXNE);
			hf_sql_write(sql, ")");
			break;
		case F_MD5_TEXT:
			hf_sql_require(sql, GetDatabaseEncoding() == PG_UTF8);
			hf_sql_write(sql, "md5(%e)", hf_expr_arg(call, 0));
			break;
		case F_SPLIT_PART:
			write_split_part(sql, call);
			break;
		case F_CONCAT:
			write_concat(sql, call);
			break;
		case F_VARCHAR_VARCHAR_INT4_BOOL:
			write_varchar(sql, call);
			break;
		default:
			write_listed(sql, call);
	}
}
