/*
 * decimal.c
 *		Phoenix's DECIMAL: a byte for the sign and exponent, then digits in base 100.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "core/names.h"
#include "phoenix/types.h"

#define ZERO 0x80
#define EXPONENT_BIAS 0xc1
#define MIN_EXPONENT (-64)
#define MAX_EXPONENT 61
#define NEGATIVE_END 0x66

#define MAX_DIGITS 38
#define MAX_PAIRS 20

/* pairs[0] counts units of 100^exponent.  Zero has no pairs. */
typedef struct Decimal
{
	bool negative;
	int exponent;
	int count;
	uint8 pairs[MAX_PAIRS];
} Decimal;

static bool
read_decimal(HfBytes bytes, Decimal *decimal)
{
	decimal->negative = bytes.data[0] < ZERO;
	decimal->exponent = (decimal->negative ? 0xff - bytes.data[0] : bytes.data[0]) - EXPONENT_BIAS;
	decimal->count =
		bytes.size - 1 - (decimal->negative && bytes.data[bytes.size - 1] == NEGATIVE_END);
	if (decimal->count <= 0 || decimal->count > MAX_PAIRS)
		return bytes.size == 1 && bytes.data[0] == ZERO;
	for (int i = 0; i < decimal->count; i++)
	{
		decimal->pairs[i] = decimal->negative ? 101 - bytes.data[i + 1] : bytes.data[i + 1] - 1;
		if (decimal->pairs[i] > 99)
			return false;
	}
	return true;
}

/* How many digits after the point it takes. */
static int
scale_of(const Decimal *decimal)
{
	if (decimal->count == 0)
		return 0;
	return Max(2 * (decimal->count - 1 - decimal->exponent) -
				   (decimal->pairs[decimal->count - 1] % 10 == 0),
			   0);
}

static Datum
numeric_of(const Decimal *decimal, int scale)
{
	int shift = scale - 2 * (decimal->count - 1 - decimal->exponent);
	int128 unscaled = 0;
	StringInfo text;

	if (decimal->count == 0 ||
		(scale <= MAX_DIGITS && 2 * decimal->count + Max(shift, 0) <= MAX_DIGITS))
	{
		for (int i = 0; i < decimal->count; i++)
			unscaled = unscaled * 100 + decimal->pairs[i];
		if (shift < 0)
			unscaled /= 10;
		for (; shift > 0 && unscaled != 0; shift--)
			unscaled *= 10;
		return hf_numeric_datum(decimal->negative ? -unscaled : unscaled, scale);
	}

	text = makeStringInfo();
	appendStringInfoString(text, decimal->negative ? "-." : ".");
	for (int i = 0; i < decimal->count; i++)
		appendStringInfo(text, "%02d", decimal->pairs[i]);
	appendStringInfo(text, "e%d", 2 * (decimal->exponent + 1));
	return DirectFunctionCall2(numeric_round, hf_numeric_parse(text->data), Int32GetDatum(scale));
}

/* "detail" is the HfPhoenixType. */
static bool
fits_type(const HfCodec *codec, const Decimal *decimal)
{
	const HfPhoenixType *type = codec->detail;

	return type->size == 0 || decimal->count == 0 ||
		   (scale_of(decimal) <= type->scale &&
			2 * decimal->exponent + 1 + (decimal->pairs[0] > 9) <= type->size - type->scale);
}

static bool
decode_decimal(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const HfPhoenixType *type = codec->detail;
	Decimal decimal;

	if (bytes.size == 0 || !read_decimal(bytes, &decimal) ||
		(codec->typmod >= 0 && !fits_type(codec, &decimal)))
		hf_codec_reject_bytes(codec, bytes);
	*value = numeric_of(&decimal, codec->typmod >= 0 ? type->scale : scale_of(&decimal));
	return true;
}

/* False if Phoenix has no such number. */
static bool
decimal_of(Datum value, Decimal *decimal)
{
	const char *text = DatumGetCString(DirectFunctionCall1(numeric_out, value));
	const char *point = text + strcspn(text, ".");
	const char *first = strpbrk(text, "123456789");
	const char *last = text + strlen(text) - 1;

	*decimal = (Decimal){.negative = text[0] == '-'};
	if (!first)
		return text[0] == '0';
	while (*last == '0' || *last == '.')
		last--;
	if (last - first + 1 - (first < point && point < last) > MAX_DIGITS)
		return false;

	for (const char *digit = first; digit <= last; digit++)
	{
		int power = (int) (point - digit) - (digit < point);
		int pair_power = (power - (power & 1)) / 2;

		if (digit == point)
			continue;
		if (digit == first)
			decimal->exponent = pair_power;
		decimal->count = decimal->exponent - pair_power + 1;
		decimal->pairs[decimal->count - 1] += (*digit - '0') * (power & 1 ? 10 : 1);
	}
	return decimal->exponent >= MIN_EXPONENT && decimal->exponent <= MAX_EXPONENT;
}

static void
write_decimal(const Decimal *decimal, StringInfo out)
{
	int lead = decimal->count == 0 ? ZERO : EXPONENT_BIAS + decimal->exponent;

	appendStringInfoChar(out, (char) (decimal->negative ? 0xff - lead : lead));
	for (int i = 0; i < decimal->count; i++)
		appendStringInfoChar(
			out, (char) (decimal->negative ? 101 - decimal->pairs[i] : decimal->pairs[i] + 1));
	if (decimal->negative && decimal->count < MAX_PAIRS)
		appendStringInfoChar(out, NEGATIVE_END);
}

static void
encode_decimal(const HfCodec *codec, Datum value, StringInfo out)
{
	Decimal decimal;

	if (!decimal_of(value, &decimal) || !fits_type(codec, &decimal))
		hf_codec_reject_value(codec, value);
	write_decimal(&decimal, out);
}

/* A bound that cannot be stored is dropped. */
static HfBytes
bytes_of_bound(const HfBound *bound, HfSpan *span)
{
	StringInfoData out = {.maxlen = MAX_PAIRS + 3};
	Decimal decimal;

	if (bound->unbounded || !decimal_of(bound->value, &decimal))
	{
		span->loose |= !bound->unbounded;
		return (HfBytes){0};
	}
	out.data = palloc(out.maxlen);
	write_decimal(&decimal, &out);
	return hf_bytes_of_buffer(&out);
}

static List *
spans_of_decimals(const HfCodec *codec, const HfRange *range)
{
	HfSpan *span = palloc0(sizeof(HfSpan));

	span->low = bytes_of_bound(&range->low, span);
	span->high = bytes_of_bound(&range->high, span);
	span->excludes_low = !range->low.inclusive;
	span->excludes_high = !range->high.inclusive;
	return list_make1(span);
}

HfCodec *
hf_phoenix_decimal_codec(const char *name, int32 typmod, HfPhoenixType type)
{
	HfCodec *codec = hf_raw_codec(name);

	codec->type = NUMERICOID;
	codec->typmod = typmod;
	codec->decode = decode_decimal;
	codec->encode = encode_decimal;
	codec->spans = spans_of_decimals;
	codec->detail = memcpy(palloc(sizeof(type)), &type, sizeof(type));
	return codec;
}
