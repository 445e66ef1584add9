/*
 * decimal.h
 *		How PostgreSQL's numerics, which have any size and scale, are held in the engine.
 *
 * Most fit a DECIMAL.  If PostgreSQL would show some of its values with fewer digits, as for
 * "CASE ... ELSE 0 END", another expression tells the scale.  The rest, quotients above all,
 * are "free": see engine/functions/numeric.c.
 */
#ifndef HIVEFED_HIVE_SQL_DECIMAL_H
#define HIVEFED_HIVE_SQL_DECIMAL_H

#include "core/comparison.h"
#include "hive/sql/writer.h"

#define HF_DECIMAL_DIGITS 38
#define HF_NARROW_DIGITS 18

/* What the values of a numeric expression need. */
typedef struct HfDecimal
{
	bool fits; /* if not, it is free and the other fields mean nothing */
	int whole; /* digits before the point */
	int scale;
	int least_scale; /* with which PostgreSQL shows a value */
	bool wide_input; /* some operand has more than 18 digits already */
} HfDecimal;

/* decimal.c */

extern HfDecimal hf_decimal_of(const HfExpr *expr);

static inline bool
hf_is_free(const HfExpr *expr)
{
	return expr->type == NUMERICOID && !hf_decimal_of(expr).fits;
}

static inline bool
hf_scale_varies(const HfExpr *expr)
{
	return expr->type == NUMERICOID && !hf_is_free(expr) &&
		   hf_decimal_of(expr).least_scale < hf_decimal_of(expr).scale;
}

/* Are equal values of it the same in the engine, with nothing else to be known of them? */
static inline bool
hf_is_uniform(const HfExpr *expr)
{
	return !hf_is_free(expr) && !hf_scale_varies(expr);
}

/* The length to which all values of a char(n) are padded, or -1. */
extern int hf_padding_of(const HfExpr *expr);

/* Where a constant lies among the values of a DECIMAL; "nearest" then has its scale. */
extern HfPlace hf_decimal_place(Datum constant, HfDecimal type, Datum *nearest);

/* condition.c */
extern bool hf_sql_decimals_comparable(HfDecimal a, HfDecimal b);
extern const HfExpr *hf_sql_fit_decimal_constant(const HfExpr *comparison, HfDecimal type);
extern List *hf_sql_fit_decimal_elements(List *elements, HfDecimal type);

/* numeric.c */
extern void hf_sql_decimal_type(HfSql *sql, HfDecimal type);

extern void hf_sql_numeric_key(HfSql *sql, const HfExpr *numeric);
extern void hf_sql_scale(HfSql *sql, const HfExpr *numeric);
extern HfExpr *hf_scale_of(const HfExpr *numeric);

/* False if the call is not one that rounds. */
extern bool hf_sql_rounding(HfSql *sql, const HfExpr *call);

/* An operand of arithmetic, or one that may be the result, in a type in which "parent" is exact. */
extern void hf_sql_decimal_operand(HfSql *sql, const HfExpr *operand, const HfExpr *parent);

#endif
