/*
 * comparison.c
 *		Builds comparisons whose constants have the type of the other operand.
 */
#include "postgres.h"

#include <math.h>

#include "pgtime.h"
#include "utils/array.h"
#include "utils/date.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "core/comparison.h"

static bool
is_wall_clock(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID;
}

bool
hf_types_comparable(Oid left, Oid right)
{
	return left == right || (hf_type_is_integer(left) && hf_type_is_integer(right)) ||
		   (hf_type_is_float(left) && hf_type_is_float(right)) ||
		   (is_wall_clock(left) && is_wall_clock(right));
}

void
hf_convert_to_instant(HfExpr *value, const HfExpr *other)
{
	if (other->type != TIMESTAMPTZOID || !hf_expr_is_value(value) || !is_wall_clock(value->type))
		return;
	if (value->kind == HF_CONSTANT && !value->isnull)
		value->value = DirectFunctionCall1(
			value->type == DATEOID ? date_timestamptz : timestamp_timestamptz, value->value);
	value->type = TIMESTAMPTZOID;
}

static int64
greatest_integer(Oid type)
{
	if (type == INT2OID)
		return PG_INT16_MAX;
	return type == INT4OID ? PG_INT32_MAX : PG_INT64_MAX;
}

static Datum
greatest_value(Oid type)
{
	switch (type)
	{
		case FLOAT4OID:
			return Float4GetDatum(get_float4_nan());
		case DATEOID:
			return DateADTGetDatum(DATEVAL_NOEND);
		case TIMESTAMPOID:
			return TimestampGetDatum(DT_NOEND);
		case NUMERICOID:
			return DirectFunctionCall1(float8_numeric, Float8GetDatum(get_float8_nan()));
		default:
			return Int64GetDatum(greatest_integer(type));
	}
}

static HfPlace
place_integer(int64 number, Oid type, Datum *value)
{
	int64 greatest = greatest_integer(type);

	*value = Int64GetDatum(Min(number, greatest));
	if (number < -greatest - 1)
		return HF_BEFORE_ALL;
	return number > greatest ? HF_AFTER_VALUE : HF_AT_VALUE;
}

static HfPlace
place_among_floats(float8 number, Datum *value)
{
	float4 nearest = (float4) number;

	if (nearest > number)
		nearest = nextafterf(nearest, -get_float4_infinity());
	*value = Float4GetDatum(nearest);
	return nearest < number ? HF_AFTER_VALUE : HF_AT_VALUE;
}

static HfPlace
place_among_dates(Timestamp timestamp, Datum *value)
{
	*value = DirectFunctionCall1(timestamp_date, TimestampGetDatum(timestamp));
	return date_cmp_timestamp_internal(DatumGetDateADT(*value), timestamp) == 0 ? HF_AT_VALUE
																				: HF_AFTER_VALUE;
}

static HfPlace
place_among_timestamps(DateADT date, Datum *value)
{
	int overflow = 0;
	Timestamp midnight = date2timestamp_opt_overflow(date, &overflow);

	*value = TimestampGetDatum(overflow ? END_TIMESTAMP - 1 : midnight);
	return overflow ? HF_AFTER_VALUE : HF_AT_VALUE;
}

/* The constant is not NULL, and its type is comparable with "type" but differs. */
static HfPlace
place_constant(const HfExpr *constant, Oid type, Datum *value)
{
	switch (type)
	{
		case FLOAT4OID:
			return place_among_floats(DatumGetFloat8(constant->value), value);
		case FLOAT8OID:
			*value = Float8GetDatum(DatumGetFloat4(constant->value));
			return HF_AT_VALUE;
		case DATEOID:
			return place_among_dates(DatumGetTimestamp(constant->value), value);
		case TIMESTAMPOID:
			return place_among_timestamps(DatumGetDateADT(constant->value), value);
		default:
			return place_integer(hf_expr_integer(constant), type, value);
	}
}

static HfExpr *
compare(HfExprKind kind, HfExpr *left, HfExpr *right, Oid collation)
{
	HfExpr *comparison = hf_expr_make(kind, BOOLOID, list_make2(left, right));

	comparison->collation = collation;
	return comparison;
}

HfExpr *
hf_comparison_by_place(HfExprKind kind, HfExpr *left, HfPlace place, Datum value)
{
	bool wants_greater = kind == HF_GREATER || kind == HF_GREATER_EQUAL;

	if (place == HF_AFTER_VALUE && kind != HF_EQUAL && kind != HF_NOT_EQUAL)
		kind = wants_greater ? HF_GREATER : HF_LESS_EQUAL;
	else if (place != HF_AT_VALUE)
	{
		kind = (wants_greater || kind == HF_NOT_EQUAL) ? HF_LESS_EQUAL : HF_GREATER;
		value = greatest_value(left->type);
	}
	return compare(kind, left, hf_expr_constant(left->type, value, false), InvalidOid);
}

static HfExprKind
commuted(HfExprKind kind)
{
	switch (kind)
	{
		case HF_LESS:
			return HF_GREATER;
		case HF_LESS_EQUAL:
			return HF_GREATER_EQUAL;
		case HF_GREATER:
			return HF_LESS;
		case HF_GREATER_EQUAL:
			return HF_LESS_EQUAL;
		default:
			return kind;
	}
}

HfExpr *
hf_comparison_make(HfExprKind kind, HfExpr *left, HfExpr *right, Oid collation)
{
	HfPlace place;
	Datum value;

	if (hf_expr_is_value(left) && !hf_expr_is_value(right))
		return hf_comparison_make(commuted(kind), right, left, collation);
	if (right->kind != HF_CONSTANT || right->type == left->type)
		return compare(kind, left, right, collation);
	if (right->isnull)
		return compare(kind, left, hf_expr_constant(left->type, (Datum) 0, true), collation);

	place = place_constant(right, left->type, &value);
	return hf_comparison_by_place(kind, left, place, value);
}

static int
compare_numeric(Datum numeric, int64 integer)
{
	return DatumGetInt32(
		DirectFunctionCall2(numeric_cmp, numeric, NumericGetDatum(int64_to_numeric(integer))));
}

/* Can the element equal a value of the type?  If so, gives that. */
static bool
fit_element(const HfExpr *element, Oid type, Datum *value)
{
	int64 whole;

	if (element->type != NUMERICOID)
		return place_constant(element, type, value) == HF_AT_VALUE;
	if (compare_numeric(element->value, PG_INT64_MIN) < 0 ||
		compare_numeric(element->value, PG_INT64_MAX) > 0)
		return false;
	whole = DatumGetInt64(DirectFunctionCall1(numeric_int8, element->value));
	return compare_numeric(element->value, whole) == 0 &&
		   place_integer(whole, type, value) == HF_AT_VALUE;
}

/* Without its cast, an integer column can be looked up by a list of numerics. */
static HfExpr *
listed_value(HfExpr *value)
{
	return value->kind == HF_CAST && value->type == NUMERICOID &&
				   hf_type_is_integer(hf_expr_arg(value, 0)->type)
			   ? hf_expr_arg(value, 0)
			   : value;
}

bool
hf_is_local_and_instant(const HfExpr *local, const HfExpr *instant)
{
	return is_wall_clock(local->type) && instant->type == TIMESTAMPTZOID &&
		   hf_expr_is_value(instant);
}

static HfExpr *
compare_local(HfExprKind kind, HfExpr *local, TimestampTz instant, long offset)
{
	Timestamp time = Max(Min(instant + offset * USECS_PER_SEC, END_TIMESTAMP - 1), MIN_TIMESTAMP);

	return hf_comparison_make(
		kind, local, hf_expr_constant(TIMESTAMPOID, TimestampGetDatum(time), false), InvalidOid);
}

/*
 * Only the zone's offsets within a day of the instant can matter.  Around a change, PostgreSQL
 * reads a local time with the new offset if the clock showed it at any time after the change.
 */
HfExpr *
hf_comparison_with_instant(HfExprKind kind, HfExpr *left, HfExpr *right)
{
	TimestampTz instant = DatumGetTimestampTz(right->value);
	pg_time_t start = timestamptz_to_time_t(instant) - SECS_PER_DAY;
	pg_time_t change;
	long before = 0;
	long after;
	int is_dst;
	HfExpr *earlier;
	HfExpr *later;

	if (left->type == TIMESTAMPTZOID)
		return hf_comparison_with_instant(commuted(kind), right, left);
	if (right->kind == HF_PARAMETER || right->isnull || TIMESTAMP_NOT_FINITE(instant))
	{
		right->type = TIMESTAMPOID;
		return hf_comparison_make(kind, left, right, InvalidOid);
	}
	if (pg_next_dst_boundary(&start, &before, &is_dst, &change, &after, &is_dst,
							 session_timezone) != 1 ||
		change > start + 2 * (pg_time_t) SECS_PER_DAY)
		return compare_local(kind, left, instant, before);

	earlier =
		hf_expr_make(HF_AND, BOOLOID,
					 list_make2(compare_local(HF_LESS, left, time_t_to_timestamptz(change), after),
								compare_local(kind, left, instant, before)));
	later = hf_expr_make(
		HF_AND, BOOLOID,
		list_make2(compare_local(HF_GREATER_EQUAL, left, time_t_to_timestamptz(change), after),
				   compare_local(kind, left, instant, after)));
	return hf_expr_make(HF_OR, BOOLOID, list_make2(earlier, later));
}

HfExpr *
hf_comparison_make_in(HfExpr *left, HfExpr *array, Oid collation)
{
	Oid array_type;
	ArrayBuildState *kept;
	List *elements;
	ListCell *cell;

	left = listed_value(left);
	array_type = get_array_type(left->type);
	if (array->kind != HF_CONSTANT || array->type == array_type)
		return compare(HF_IN, left, array, collation);
	if (array->isnull)
		return compare(HF_IN, left, hf_expr_constant(array_type, (Datum) 0, true), collation);

	elements = hf_expr_elements(array);
	kept = initArrayResult(left->type, CurrentMemoryContext, false);
	foreach(cell, elements)
	{
		const HfExpr *element = lfirst(cell);
		Datum fitted = (Datum) 0;

		if (element->isnull || fit_element(element, left->type, &fitted))
			accumArrayResult(kept, fitted, element->isnull, left->type, CurrentMemoryContext);
	}

	/* An empty list would make a NULL operand false. */
	if (elements != NIL && kept->nelems == 0)
		return hf_comparison_by_place(HF_EQUAL, left, HF_BEFORE_ALL, (Datum) 0);
	return compare(HF_IN, left,
				   hf_expr_constant(array_type, makeArrayResult(kept, CurrentMemoryContext), false),
				   collation);
}
