/*
 * decimal.c
 *		Works out which DECIMAL a numeric expression needs, and a char(n)'s padding.
 *
 * DuckDB keeps the scale of sums and products as PostgreSQL does, and raises an
 * error on overflow.  So a result is never wrong; the rules here keep that error
 * away from all but astronomical values.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "core/compat.h"
#include "hive/sql/decimal.h"

/* A result that might overflow is still computed if this many digits precede the point. */
#define ROOMY_WHOLE_DIGITS 20

#define YEAR_DIGITS 7

#define FREE ((HfDecimal){.fits = false})

/* That of a NULL, which agrees with any other. */
#define ANY_PADDING (-2)

/* Subqueries share expressions, so without this the work could grow exponentially. */
typedef struct Memo
{
	HfDecimal decimal;
	int padding;
} Memo;

static HfDecimal
decimal(int whole, int scale)
{
	return (HfDecimal){.fits = scale >= 0 && whole + scale <= HF_DECIMAL_DIGITS,
					   .whole = whole,
					   .scale = scale,
					   .least_scale = scale,
					   .wide_input = whole + scale > HF_NARROW_DIGITS};
}

static HfDecimal
of_stored(Oid type, int32 typmod)
{
	int scale = (typmod - VARHDRSZ) & 0xffff;

	if (type == NUMERICOID)
		return decimal(((typmod - VARHDRSZ) >> 16) - scale, scale);
	if (type == INT2OID)
		return decimal(5, 0);
	return decimal(type == INT4OID ? 10 : 19, 0);
}

static HfDecimal
of_column(const HfColumn *column)
{
	HfDecimal stored = of_stored(column->stored_type, column->stored_typmod);
	int scale = column->typmod < 0 ? stored.scale : of_stored(NUMERICOID, column->typmod).scale;

	return decimal(Min(stored.whole, Max(HF_DECIMAL_DIGITS - scale, 0)), scale);
}

static HfDecimal
of_null(void)
{
	return (HfDecimal){.fits = true, .least_scale = HF_DECIMAL_DIGITS};
}

static HfDecimal
of_constant(const HfExpr *constant)
{
	const char *digits;
	size_t whole;

	if (constant->isnull)
		return of_null();
	if (numeric_is_nan(DatumGetNumeric(constant->value)) ||
		numeric_is_inf(DatumGetNumeric(constant->value)))
		return FREE;

	digits = hf_sql_value_text(NUMERICOID, constant->value);
	digits += strspn(digits, "-0");
	whole = strcspn(digits, ".");
	return decimal((int) whole, digits[whole] ? (int) strlen(digits + whole + 1) : 0);
}

/* The smallest type that holds both. */
static HfDecimal
either(HfDecimal a, HfDecimal b)
{
	return (HfDecimal){.fits = a.fits && b.fits,
					   .whole = Max(a.whole, b.whole),
					   .scale = Max(a.scale, b.scale),
					   .least_scale = Min(a.least_scale, b.least_scale),
					   .wide_input = a.wide_input || b.wide_input};
}

/* The expressions among whose values it chooses, and maybe some of other types. */
static List *
choices_of(const HfExpr *expr)
{
	List *choices = NIL;
	ListCell *cell;

	if (expr->kind != HF_OUTPUT)
		return expr->kind == HF_SUBQUERY ? expr->select->outputs : expr->args;
	foreach(cell, expr->from->selects)
		choices = lappend(choices, list_nth(((HfSelect *) lfirst(cell))->outputs, expr->position));
	return choices;
}

static HfDecimal
of_choice(const HfExpr *choice)
{
	HfDecimal result = of_null();
	ListCell *cell;

	foreach(cell, choices_of(choice))
	{
		if (((HfExpr *) lfirst(cell))->type == NUMERICOID)
			result = either(result, hf_decimal_of(lfirst(cell)));
	}
	return result;
}

/* No second expression could tell the scale of the very value that was chosen. */
static HfDecimal
of_blind_choice(const HfExpr *choice)
{
	HfDecimal result = of_choice(choice);

	return result.least_scale < result.scale ? FREE : result;
}

static HfDecimal
of_call(const HfExpr *call)
{
	const HfExpr *digits = llast(call->args);
	HfDecimal operand;

	if (call->window)
		return of_blind_choice(call);
	if (digits->kind != HF_CONSTANT || digits->type != INT4OID || digits->isnull)
		return FREE;
	if (call->function == F_NUMERIC_NUMERIC_INT4)
	{
		HfDecimal type = of_stored(NUMERICOID, DatumGetInt32(digits->value));

		return type.whole >= 0 && type.fits ? type : FREE;
	}
	operand = hf_decimal_of(hf_expr_arg(call, 0));
	if (call->function != F_ROUND_NUMERIC_INT4 || !operand.fits ||
		DatumGetInt32(digits->value) < 0 || DatumGetInt32(digits->value) > HF_NARROW_DIGITS)
		return FREE;
	return decimal(Min(operand.whole + 1,
					   Max(HF_DECIMAL_DIGITS - DatumGetInt32(digits->value), ROOMY_WHOLE_DIGITS)),
				   DatumGetInt32(digits->value));
}

static HfDecimal
of_arithmetic(const HfExpr *expr)
{
	HfDecimal a = hf_decimal_of(hf_expr_arg(expr, 0));
	HfDecimal b = hf_decimal_of(hf_expr_arg(expr, 1));
	HfDecimal result = either(a, b);

	result.least_scale = Max(a.least_scale, b.least_scale);
	if (expr->kind == HF_MULTIPLY)
	{
		result.least_scale = Min(a.least_scale + b.least_scale, HF_DECIMAL_DIGITS);
		result.whole = a.whole + b.whole;
		result.scale = a.scale + b.scale;
	}
	else
		result.whole++;
	return result;
}

static HfDecimal
of_sum(const HfExpr *term)
{
	HfDecimal result = hf_decimal_of(term);

	result.whole = HF_DECIMAL_DIGITS - result.scale;
	result.wide_input = true;
	return result;
}

static HfDecimal
unlimited_decimal_of(const HfExpr *expr)
{
	if (hf_type_is_integer(expr->type))
		return of_stored(expr->type, -1);

	switch (expr->type == NUMERICOID ? expr->kind : HF_PARAMETER)
	{
		case HF_COLUMN:
			return of_column(expr->column);
		case HF_PICK:
			return hf_element_typmod(expr) < 0 ? FREE
											   : of_stored(NUMERICOID, hf_element_typmod(expr));
		case HF_CONSTANT:
			return of_constant(expr);
		case HF_ADD:
		case HF_SUBTRACT:
		case HF_MULTIPLY:
			return of_arithmetic(expr);
		case HF_CASE:
		case HF_COALESCE:
		case HF_OUTPUT:
			return of_choice(expr);
		case HF_MIN:
		case HF_MAX:
		case HF_GREATEST:
		case HF_LEAST:
		case HF_SUBQUERY:
			return of_blind_choice(expr);
		case HF_CALL:
			return expr->args ? of_call(expr) : FREE;
		case HF_NEGATE:
		case HF_ABS:
		case HF_CAST:
			return hf_decimal_of(hf_expr_arg(expr, 0));
		case HF_SUM:
			return of_sum(hf_expr_arg(expr, 0));
		case HF_EXTRACT:
			return decimal(YEAR_DIGITS, 0);
		default:
			return FREE;
	}
}

static HfDecimal
limited(HfDecimal type)
{
	if (type.whole + type.scale > HF_DECIMAL_DIGITS)
	{
		type.whole = HF_DECIMAL_DIGITS - type.scale;
		type.fits &= type.whole >= ROOMY_WHOLE_DIGITS;
	}
	return type.fits ? type : FREE;
}

static const Memo *memo_of(const HfExpr *expr);

static int
padding_of(const HfExpr *expr)
{
	int padding = ANY_PADDING;
	ListCell *cell;

	if (expr->kind == HF_COLUMN)
		return expr->column->stored_typmod - VARHDRSZ;
	if (expr->kind == HF_PICK)
		return Max(hf_element_typmod(expr) - VARHDRSZ, -1);
	if (expr->kind == HF_CONSTANT)
		return expr->isnull
				   ? ANY_PADDING
				   : pg_mbstrlen_with_len(VARDATA_ANY(DatumGetPointer(expr->value)),
										  (int) VARSIZE_ANY_EXHDR(DatumGetPointer(expr->value)));
	if (expr->kind == HF_PARAMETER || expr->kind == HF_CAST || expr->kind == HF_RECAST)
		return -1;
	foreach(cell, choices_of(expr))
	{
		const HfExpr *choice = lfirst(cell);
		int own = choice->type == BPCHAROID ? memo_of(choice)->padding : ANY_PADDING;

		if (own != ANY_PADDING)
			padding = padding == ANY_PADDING || padding == own ? own : -1;
	}
	return padding;
}

static const Memo *
memo_of(const HfExpr *expr)
{
	if (!expr->memo)
	{
		Memo *memo =
			MemoryContextAlloc(GetMemoryChunkContext(unconstify(HfExpr *, expr)), sizeof(Memo));

		memo->decimal = limited(unlimited_decimal_of(expr));
		memo->padding = expr->type == BPCHAROID ? padding_of(expr) : -1;
		unconstify(HfExpr *, expr)->memo = memo;
	}
	return expr->memo;
}

HfDecimal
hf_decimal_of(const HfExpr *expr)
{
	return memo_of(expr)->decimal;
}

int
hf_padding_of(const HfExpr *expr)
{
	int padding = memo_of(expr)->padding;

	return padding == ANY_PADDING ? 0 : padding;
}

static Datum
power_of_ten(int exponent)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(psprintf("1e%d", exponent)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

static int
compare(Datum a, Datum b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, a, b));
}

HfPlace
hf_decimal_place(Datum constant, HfDecimal type, Datum *nearest)
{
	Datum step = power_of_ten(-type.scale);
	Datum greatest = DirectFunctionCall2(numeric_sub, power_of_ten(type.whole), step);
	int order;

	*nearest = greatest;
	if (compare(constant, greatest) > 0)
		return HF_AFTER_VALUE;
	if (compare(constant, DirectFunctionCall1(numeric_uminus, greatest)) < 0)
		return HF_BEFORE_ALL;

	*nearest = DirectFunctionCall2(numeric_trunc, constant, Int32GetDatum(type.scale));
	order = compare(*nearest, constant);
	if (order > 0)
		*nearest = DirectFunctionCall2(numeric_sub, *nearest, step);
	return order == 0 ? HF_AT_VALUE : HF_AFTER_VALUE;
}
