/*
 * cast.c
 *		Writes the casts that give the same value in both systems.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "core/compat.h"
#include "hive/sql/decimal.h"

/* Up to here DuckDB too converts a decimal to the nearest double. */
#define EXACT_DOUBLE_DIGITS 15

void
hf_sql_cast_target(HfSql *sql, const HfExpr *expr)
{
	hf_sql_write(sql, " AS ");
	if (expr->type == NUMERICOID)
		hf_sql_decimal_type(sql, hf_decimal_of(expr));
	else
		hf_sql_write(sql, "%t", expr->type);
	hf_sql_write(sql, ")");
}

static void
write_from_numeric(HfSql *sql, const HfExpr *operand, Oid to)
{
	HfDecimal type = hf_decimal_of(operand);

	if (to == TEXTOID)
		hf_sql_write(sql, "numeric_text(%x)", operand);
	else if (hf_type_is_integer(to) && !type.fits)
		hf_sql_write(sql, "CAST(numeric_text(numeric_round(%e, 0)) AS %t)", operand, to);
	else if (hf_type_is_integer(to) ||
			 (to == FLOAT8OID && type.fits && type.whole + type.scale <= EXACT_DOUBLE_DIGITS))
		hf_sql_write(sql, "CAST(%e AS %t)", operand, to);
	else
	{
		hf_sql_require(sql, to == FLOAT8OID || (to == FLOAT4OID && type.fits));
		hf_sql_write(sql, "CAST(numeric_text(%e) AS %t)", operand, to);
	}
}

static bool
is_text(Oid type)
{
	return type == TEXTOID || type == BPCHAROID;
}

static bool
is_number(Oid type)
{
	return hf_type_is_integer(type) || hf_type_is_float(type) || type == NUMERICOID;
}

static void
write_from_text(HfSql *sql, const HfExpr *operand, Oid to)
{
	const char *name = to == NUMERICOID ? "numeric" : hf_sql_type_name(to);

	hf_sql_write(sql, "text_to_%s(%e, %s)", asc_tolower(name, strlen(name)), operand,
				 HF_NUMBERS_HAVE_LITERAL_FORMS ? "true" : "false");
}

static bool
is_exact(Oid from, Oid to)
{
	if (hf_type_is_integer(from))
		return hf_type_is_integer(to) || hf_type_is_float(to) || to == NUMERICOID || to == TEXTOID;
	return (from == FLOAT4OID && to == FLOAT8OID) ||
		   (from == BOOLOID && (to == INT4OID || to == TEXTOID)) ||
		   (from == BPCHAROID && to == TEXTOID) || (from == DATEOID && to == TIMESTAMPOID);
}

void
hf_sql_cast(HfSql *sql, const HfExpr *cast)
{
	const HfExpr *operand = hf_expr_arg(cast, 0);

	if (operand->type == NUMERICOID)
		write_from_numeric(sql, operand, cast->type);
	else if (cast->kind == HF_RECAST && is_text(operand->type) && is_number(cast->type))
		write_from_text(sql, operand, cast->type);
	else if (cast->kind == HF_CAST && hf_type_is_float(operand->type) &&
			 hf_type_is_integer(cast->type))
		/* DuckDB checks the range before it rounds, which for BIGINT comes to the same. */
		hf_sql_write(sql, "CAST(CAST(%e AS BIGINT) AS %t)", operand, cast->type);
	else if (operand->type == TEXTOID && cast->type == BPCHAROID)
		hf_sql_write(sql, "rtrim(%e, ' ')", operand);
	else if (operand->type == TIMESTAMPOID && cast->type == DATEOID)
		/* DuckDB turns "ts::date = day" into a range, and fails on a far day; this hides the cast.
		 */
		hf_sql_write(sql, "greatest(CAST(%e AS DATE))", operand);
	else
	{
		hf_sql_require(sql, is_exact(operand->type, cast->type));
		hf_sql_write(sql, "CAST(%e", operand);
		hf_sql_cast_target(sql, cast);
	}
}
