/*
 * hiveql_value.c
 *		Names, types, constants and columns in HiveQL.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/datetime.h"

#include "hive/sql/hiveql.h"
#include "hive/types.h"

#define LAST_YEAR 9999

const char *
hf_hiveql_type_name(Oid type)
{
	switch (type)
	{
		case INT4OID:
			return "INT";
		case FLOAT4OID:
			return "DOUBLE";
		case TEXTOID:
		case BPCHAROID:
		case TIMESTAMPOID:
			return "STRING";
		case BYTEAOID:
		case TIMESTAMPTZOID:
			return NULL;
		default:
			return hf_sql_type_name(type);
	}
}

/* The server substitutes ${name} before it parses, unless the brace is spelled in octal. */
void
hf_hiveql_text(HfSql *sql, const char *text)
{
	appendStringInfoChar(&sql->text, '\'');
	for (const char *next = text; *next; next++)
	{
		if ((unsigned char) *next < ' ' || (*next == '{' && next > text && next[-1] == '$'))
			appendStringInfo(&sql->text, "\\%03o", *next);
		else if (*next == '\'' || *next == '\\')
			appendStringInfo(&sql->text, "\\%c", *next);
		else
			appendStringInfoChar(&sql->text, *next);
	}
	appendStringInfoChar(&sql->text, '\'');
}

char *
hf_hiveql_name(const char *name)
{
	HfSql *sql = hf_sql_make(&hf_hive_dialect);

	if (strstr(name, "${"))
		ereport(ERROR, (errcode(ERRCODE_INVALID_NAME),
						errmsg("the name \"%s\" cannot be sent to HiveServer2", name),
						errdetail("It would take \"${\" for the start of a variable."),
						errhint("Rename it in Hive.")));
	hf_sql_quote(sql, name, '`');
	return sql->text.data;
}

int
hf_hiveql_era(const HfExpr *constant)
{
	int64 unit = constant->type == DATEOID ? 1 : USECS_PER_DAY;
	int64 value = constant->type == DATEOID ? DatumGetDateADT(constant->value)
											: DatumGetTimestamp(constant->value);

	if (value < (date2j(1, 1, 1) - POSTGRES_EPOCH_JDATE) * unit)
		return -1;
	return value >= (date2j(LAST_YEAR + 1, 1, 1) - POSTGRES_EPOCH_JDATE) * unit;
}

/* "decimal" is the type to give a numeric. */
void
hf_hiveql_literal(HfSql *sql, const HfExpr *value, HfDecimal decimal)
{
	Oid type = value->type;
	const char *text;

	hf_sql_require(sql, type == NUMERICOID || hf_hiveql_type_name(type));
	if (sql->refused || value->kind == HF_PARAMETER)
	{
		hf_sql_write(sql, "$%d", value->parameter);
		return;
	}
	if (value->isnull)
		text = NULL;
	else if (type == FLOAT4OID)
		text = hf_sql_value_text(FLOAT8OID, Float8GetDatum(DatumGetFloat4(value->value)));
	else
		text = hf_sql_value_text(type, value->value);

	/* The least integer of a type has no literal, since the minus is an operator. */
	if (text && hf_type_is_integer(type) &&
		hf_expr_integer(value) != (type == INT2OID	 ? PG_INT16_MIN
								   : type == INT4OID ? PG_INT32_MIN
													 : PG_INT64_MIN))
		hf_sql_write(sql, "%s%s", text, type == INT2OID ? "S" : type == INT4OID ? "" : "L");
	else if (text && (type == BOOLOID || type == DATEOID))
		hf_sql_write(sql, type == BOOLOID ? "%s" : "DATE %q", text);
	else if (text && (type == TEXTOID || type == BPCHAROID || type == TIMESTAMPOID))
		hf_sql_write(sql, "%q", text);
	else
	{
		hf_sql_write(sql, text ? "CAST(%q AS " : "CAST(NULL AS ", text);
		if (type == NUMERICOID)
			hf_sql_decimal_type(sql, decimal);
		else
			hf_sql_write(sql, "%t", type);
		hf_sql_write(sql, ")");
	}
}

HfSqlInput *
hf_hiveql_input(List *inputs, const HfExpr *column)
{
	return list_nth(inputs, column->from ? column->from->input : 0);
}

const HfExpr *
hf_hiveql_origin(const HfExpr *expr)
{
	while (expr->kind == HF_OUTPUT && list_length(expr->from->selects) == 1)
		expr = list_nth(((HfSelect *) linitial(expr->from->selects))->outputs, expr->position);
	return expr->kind == HF_COLUMN ? expr : NULL;
}

/* Some versions of Hive widen a FLOAT by way of its text. */
void
hf_hiveql_require_computable(HfSql *sql, const HfExpr *expr)
{
	const HfExpr *origin = hf_hiveql_origin(expr);

	hf_sql_require(sql, expr->type == NUMERICOID || hf_hiveql_type_name(expr->type));
	hf_sql_require(sql, sql->dialect->orders_floats ||
							(origin ? origin->column->stored_type : expr->type) != FLOAT4OID);
}

void
hf_hiveql_stored_column(HfSql *sql, const HfExpr *column)
{
	HfSqlInput *input = hf_hiveql_input(sql->inputs, column);

	input->used = bms_add_member(input->used, column->column->attnum);
	hf_sql_write(sql, "t%d.%s", column->from ? hf_sql_alias(sql, column->from) : 0,
				 hf_hiveql_name(column->column->remote_name));
}

static void
write_around(HfSql *sql, const char *before, const HfExpr *column, const char *after)
{
	hf_sql_write(sql, "%s", before);
	hf_hiveql_stored_column(sql, column);
	hf_sql_write(sql, "%s", after);
}

/*
 * Hive shows the default partition by its name, cut to the length of the key's type.  The slash
 * hides that name from Hive 3 and 4, which would fail on it, or lose it in a list for the
 * metastore.
 */
static void
write_text_column(HfSql *sql, const HfExpr *column, HfHiveType type)
{
	const HfSqlInput *input = hf_hiveql_input(sql->inputs, column);
	bool is_key = bms_is_member(column->column->attnum, input->keys);
	const char *before = type.kind == HF_HIVE_CHAR		? "rtrim(CAST("
						 : type.kind == HF_HIVE_VARCHAR ? "(CAST("
														: "";
	const char *after = before[0] ? " AS STRING))" : "";

	if (is_key)
	{
		hf_sql_write(sql, "CASE WHEN concat(");
		write_around(sql, before, column, after);
		hf_sql_write(
			sql, ", '/') <> %q THEN ",
			psprintf("%.*s/",
					 before[0] ? (int) type.length : (int) strlen(input->default_partition),
					 input->default_partition));
	}
	write_around(sql, before, column, after);
	hf_sql_write(sql, is_key ? " END" : "");
}

void
hf_hiveql_column(HfSql *sql, const HfExpr *column)
{
	const HfColumn *stored = column->column;
	HfHiveType type =
		hf_hive_type_parse(hf_hiveql_input(sql->inputs, column)->types[stored->attnum - 1]);

	if (column->type == TEXTOID || column->type == BPCHAROID)
		write_text_column(sql, column, type);
	else if (column->type == TIMESTAMPOID)
	{
		/* The text has a point only if there is a fraction. */
		write_around(sql, "substr(concat(CAST(", column, " AS STRING), ");
		write_around(sql, "IF(length(CAST(", column,
					 " AS STRING)) = 19, '.000000', '000000')), 1, 26)");
	}
	else if (column->type == NUMERICOID
				 ? type.kind != HF_HIVE_DECIMAL || hf_decimal_of(column).scale != (int) type.scale
				 : type.kind == HF_HIVE_TINYINT ||
					   (hf_type_is_integer(column->type) && column->type != stored->stored_type) ||
					   (type.kind == HF_HIVE_FLOAT && sql->dialect->orders_floats))
	{
		write_around(sql, "CAST(", column, "");
		hf_sql_cast_target(sql, column);
	}
	else
		hf_hiveql_stored_column(sql, column);
}
