/*
 * cast.c
 *		Changes one value's type, as Hive does after ALTER TABLE.
 *
 * Left out are the casts whose result depends on Hive's version or on how Java prints
 * and parses numbers.
 */
#include "engine/cast.h"

#include <float.h>
#include <inttypes.h>

static HfInt128
integer_maximum(HfHiveType type)
{
	return type.kind == HF_HIVE_TINYINT ? INT8_MAX
										: ((HfInt128) 1 << (8 * hf_type_width(type) - 1)) - 1;
}

static uint32_t
scale_of(HfHiveType type)
{
	return type.kind == HF_HIVE_DECIMAL ? type.scale : 0;
}

bool
hf_cast_is_trivial(HfHiveType from, HfHiveType to)
{
	if (from.kind == HF_HIVE_DECIMAL && to.kind == HF_HIVE_DECIMAL)
		return from.scale == to.scale && from.length <= to.length &&
			   hf_type_width(from) == hf_type_width(to);
	if (hf_type_is_bytes(from))
		return hf_type_is_bytes(to);
	return (from.kind == to.kind && !hf_kind_is_nested(from.kind)) ||
		   (from.kind == HF_HIVE_TINYINT && to.kind == HF_HIVE_SMALLINT);
}

bool
hf_cast_exists(HfHiveType from, HfHiveType to)
{
	switch (from.kind)
	{
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
		case HF_HIVE_INT:
		case HF_HIVE_BIGINT:
			return hf_type_is_integer(to) || hf_type_is_real(to) || to.kind == HF_HIVE_DECIMAL ||
				   hf_type_is_text(to) || to.kind == HF_HIVE_STRING_BYTES;
		case HF_HIVE_FLOAT:
			return hf_type_is_real(to);
		case HF_HIVE_DECIMAL:
			return to.kind == HF_HIVE_DECIMAL || to.kind == HF_HIVE_DOUBLE ||
				   (from.scale == 0 && hf_type_is_integer(to));
		case HF_HIVE_DATE:
		case HF_HIVE_TIMESTAMP:
			return to.kind == HF_HIVE_DATE || to.kind == HF_HIVE_TIMESTAMP;
		case HF_HIVE_UNREADABLE:
			return false;
		default:
			return hf_cast_is_trivial(from, to);
	}
}

bool
hf_cast_is_lossless(HfHiveType from, HfHiveType to)
{
	if (to.kind == HF_HIVE_DECIMAL)
		return scale_of(from) <= to.scale;
	if (hf_type_is_real(to) && hf_type_is_integer(from))
		return hf_type_width(from) < hf_type_width(to);
	if (hf_type_is_real(to))
		return hf_type_is_real(from);
	return to.kind != HF_HIVE_DATE || from.kind == HF_HIVE_DATE;
}

HfCastResult
hf_rescale(HfInt128 *value, uint32_t scale, HfHiveType to)
{
	HfInt128 limit = hf_powers_of_ten[to.length];

	if (scale > to.scale)
	{
		HfInt128 divisor = hf_powers_of_ten[scale - to.scale];
		HfInt128 rest = *value % divisor;

		*value = *value / divisor + (rest >= divisor / 2) - (rest <= -divisor / 2);
	}
	else if (scale < to.scale &&
			 __builtin_mul_overflow(*value, hf_powers_of_ten[to.scale - scale], value))
		return HF_CAST_NULL;
	return -limit < *value && *value < limit ? HF_CAST_DONE : HF_CAST_NULL;
}

static double
decimal_to_double(HfInt128 value, uint32_t scale)
{
	HfInt128 magnitude = value < 0 ? -value : value;
	char digits[64];

	/* The quotient of two exact doubles is rounded correctly; 10^22 is the last exact power. */
	if (magnitude < (HfInt128) 1 << DBL_MANT_DIG && scale <= 22)
		return (double) value / (double) hf_powers_of_ten[scale];
	g_snprintf(digits, sizeof(digits), "%s%" PRIu64 "%019" PRIu64 "e-%u", value < 0 ? "-" : "",
			   (uint64_t) (magnitude / hf_powers_of_ten[19]),
			   (uint64_t) (magnitude % hf_powers_of_ten[19]), scale);
	return g_ascii_strtod(digits, NULL);
}

static HfCastResult
check_range(HfInt128 value, HfInt128 maximum)
{
	return value <= maximum && value >= -maximum - 1 ? HF_CAST_DONE : HF_CAST_OUT_OF_RANGE;
}

HfCastResult
hf_cast(HfHiveType from, HfHiveType to, HfBound *value, HfCastText *text)
{
	HfInt128 integer = value->integer;

	if (hf_type_is_real(from) || hf_cast_is_trivial(from, to))
		return HF_CAST_DONE;
	if (hf_type_is_integer(to))
		return check_range(integer, integer_maximum(to));

	switch (to.kind)
	{
		case HF_HIVE_DECIMAL:
			return hf_rescale(&value->integer, scale_of(from), to);
		case HF_HIVE_FLOAT:
			value->real = (float) (int64_t) integer;
			return HF_CAST_DONE;
		case HF_HIVE_DOUBLE:
			value->real = decimal_to_double(integer, scale_of(from));
			return HF_CAST_DONE;
		case HF_HIVE_DATE:
			value->integer = hf_floor_divide((int64_t) integer, HF_MICROS_PER_DAY);
			return HF_CAST_DONE;
		case HF_HIVE_TIMESTAMP:
			value->integer *= HF_MICROS_PER_DAY;
			return check_range(value->integer, INT64_MAX);
		default:
			value->text.bytes = text->bytes;
			value->text.length =
				g_snprintf(text->bytes, sizeof(text->bytes), "%" PRId64, (int64_t) integer);
			return HF_CAST_DONE;
	}
}
