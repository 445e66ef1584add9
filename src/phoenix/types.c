/*
 * types.c
 *		Phoenix's types, and how it stores their values.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "phoenix/types.h"

#define ARRAY_CODES 3000
#define NANOSECOND_BYTES 4
#define MILLISECOND_DIGITS 3
#define MAX_DECLARED_LENGTH (10 * 1024 * 1024)

typedef enum Kind
{
	INTEGER,
	FLOAT,
	DECIMAL,
	BOOLEAN,
	MILLISECONDS,
	NANOSECONDS,
	VARCHAR,
	CHAR,
	VARBINARY,
	BINARY
} Kind;

typedef struct Scalar
{
	int code;
	int ordinal;
	const char *name;
	Kind kind;
	Oid oid;
	int width;
} Scalar;

static const Scalar scalars[] = {
	{12, 0, "VARCHAR", VARCHAR, TEXTOID},
	{1, 1, "CHAR", CHAR, BPCHAROID},
	{-5, 2, "BIGINT", INTEGER, INT8OID, 8},
	{4, 3, "INTEGER", INTEGER, INT4OID, 4},
	{5, 4, "SMALLINT", INTEGER, INT2OID, 2},
	{-6, 5, "TINYINT", INTEGER, INT2OID, 1},
	{6, 6, "FLOAT", FLOAT, FLOAT4OID},
	{8, 7, "DOUBLE", FLOAT, FLOAT8OID},
	{3, 8, "DECIMAL", DECIMAL, NUMERICOID},
	{93, 9, "TIMESTAMP", NANOSECONDS, TIMESTAMPOID},
	{92, 10, "TIME", MILLISECONDS, TIMESTAMPOID},
	{91, 11, "DATE", MILLISECONDS, TIMESTAMPOID},
	{20, 12, "UNSIGNED_TIMESTAMP", NANOSECONDS, TIMESTAMPOID},
	{18, 13, "UNSIGNED_TIME", MILLISECONDS, TIMESTAMPOID},
	{19, 14, "UNSIGNED_DATE", MILLISECONDS, TIMESTAMPOID},
	{10, 15, "UNSIGNED_LONG", INTEGER, INT8OID, 8},
	{9, 16, "UNSIGNED_INT", INTEGER, INT4OID, 4},
	{13, 17, "UNSIGNED_SMALLINT", INTEGER, INT2OID, 2},
	{11, 18, "UNSIGNED_TINYINT", INTEGER, INT2OID, 1},
	{14, 19, "UNSIGNED_FLOAT", FLOAT, FLOAT4OID},
	{15, 20, "UNSIGNED_DOUBLE", FLOAT, FLOAT8OID},
	{16, 21, "BOOLEAN", BOOLEAN, BOOLOID},
	{-3, 22, "VARBINARY", VARBINARY, BYTEAOID},
	{-2, 23, "BINARY", BINARY, BYTEAOID},
};

static const Scalar *
find_scalar(int code)
{
	for (size_t i = 0; i < lengthof(scalars); i++)
	{
		if (scalars[i].code == code)
			return &scalars[i];
	}
	return NULL;
}

/* The type itself, or an array's element. */
static const Scalar *
base_of(HfPhoenixType type)
{
	const Scalar *scalar = find_scalar(type.code);

	scalar = scalar ? scalar : find_scalar(type.code - ARRAY_CODES);
	return scalar && (type.size > 0 || (scalar->kind != CHAR && scalar->kind != BINARY)) ? scalar
																						 : NULL;
}

const char *
hf_phoenix_type_name(HfPhoenixType type)
{
	const Scalar *base = base_of(type);
	const char *size = "";

	if (!base)
		return psprintf("number %d", type.code);
	if (type.size > 0 && base->kind == DECIMAL)
		size = psprintf("(%d,%d)", type.size, type.scale);
	else if (type.size > 0 && base->kind >= VARCHAR)
		size = psprintf("(%d)", type.size);
	return psprintf("%s%s%s", base->name, size, base->code == type.code ? "" : " ARRAY");
}

int
hf_phoenix_type_ordinal(HfPhoenixType type)
{
	const Scalar *scalar = find_scalar(type.code);

	return scalar ? scalar->ordinal : -1;
}

/* Phoenix does not hold the elements of arrays to a length or a scale. */
bool
hf_phoenix_type_import(HfPhoenixType type, Oid *oid, int32 *typmod)
{
	const Scalar *base = base_of(type);

	if (!base)
		return false;
	*oid = base->oid;
	*typmod = -1;
	if (base->code != type.code)
		*oid = get_array_type(base->kind == CHAR ? TEXTOID : base->oid);
	else if (base->kind == MILLISECONDS)
		*typmod = MILLISECOND_DIGITS;
	else if (base->kind == DECIMAL && type.size > 0)
		*typmod = (type.size << 16 | (type.scale & 0x7ff)) + VARHDRSZ;
	else if ((base->kind == CHAR || base->kind == VARCHAR) && type.size > 0)
	{
		*oid = base->kind == CHAR ? BPCHAROID : VARCHAROID;
		*typmod = type.size <= MAX_DECLARED_LENGTH ? type.size + VARHDRSZ : -1;
	}
	return true;
}

static bool
has_nanoseconds(const HfCodec *codec)
{
	return codec->width > (int) sizeof(int64);
}

/* "detail" is the codec of the milliseconds. */
static bool
decode_time(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	uint64 nanoseconds =
		has_nanoseconds(codec) ? hf_big_endian(bytes.data + sizeof(int64), NANOSECOND_BYTES) : 0;

	*value = hf_timestamp_from_unix(hf_integer_read(codec->detail, bytes.data),
									(int64) nanoseconds / 1000);
	return true;
}

static void
encode_time(const HfCodec *codec, Datum value, StringInfo out)
{
	const HfCodec *counter = codec->detail;
	int microseconds;
	int64 milliseconds = hf_timestamp_to_unix(DatumGetTimestamp(value), &microseconds);

	if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value)) || milliseconds < counter->min ||
		(microseconds != 0 && !has_nanoseconds(codec)))
		hf_codec_reject_value(codec, value);
	hf_integer_write(counter, milliseconds, out);
	if (has_nanoseconds(codec))
		hf_append_big_endian(out, (uint64) microseconds * 1000, NANOSECOND_BYTES);
}

static HfBytes
with_nanoseconds(HfBytes milliseconds, int nanoseconds)
{
	uint32 stored = pg_hton32(nanoseconds);

	return hf_bytes_join(milliseconds, (HfBytes){(uint8 *) &stored, NANOSECOND_BYTES});
}

static List *
spans_of_times(const HfCodec *codec, const HfRange *range)
{
	const HfCodec *counter = codec->detail;
	int low_rest;
	int high_rest;
	int64 low;
	int64 high;
	List *spans;

	if (!hf_integer_bounds(codec->type, range, &low, &high))
		return NIL;
	low = hf_timestamp_to_unix(low, &low_rest);
	high = hf_timestamp_to_unix(high, &high_rest);
	if (!has_nanoseconds(codec))
		return hf_integer_spans(counter, low + (low_rest > 0), high);

	spans = hf_integer_spans(counter, low, high);
	if (spans)
	{
		HfSpan *span = linitial(spans);

		span->low = with_nanoseconds(span->low, low < counter->min ? 0 : low_rest * 1000);
		span->high = with_nanoseconds(span->high, high_rest * 1000 + 999);
	}
	return spans;
}

static HfCodec *
time_codec(HfCodec *counter, Oid type, bool nanoseconds)
{
	HfCodec *codec = hf_raw_codec(counter->name);

	codec->type = type;
	codec->width = counter->width + (nanoseconds ? NANOSECOND_BYTES : 0);
	codec->order = nanoseconds ? HF_ORDERED_WITH_TIES : HF_ORDERED;
	codec->decode = decode_time;
	codec->encode = encode_time;
	codec->spans = spans_of_times;
	codec->detail = counter;
	return codec;
}

/* For types with a length, "detail" is the codec without one, and "max" is the length. */
static bool
decode_sized(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	while (codec->width > 0 && codec->type != BYTEAOID && bytes.size > 0 &&
		   bytes.data[bytes.size - 1] == ' ')
		bytes.size--;
	return hf_decode(codec->detail, bytes, value);
}

static void
encode_sized(const HfCodec *codec, Datum value, StringInfo out)
{
	const HfCodec *unsized = codec->detail;
	bool is_text = codec->type != BYTEAOID;
	int start = out->len;
	int length = 0;
	bool ascii = true;

	unsized->encode(unsized, value, out);
	for (int i = start; i < out->len; i++)
	{
		length += !is_text || (out->data[i] & 0xc0) != 0x80;
		ascii &= !IS_HIGHBIT_SET(out->data[i]);
	}
	if (length > codec->max || (codec->width > 0 && is_text && !ascii))
		hf_codec_reject_value(codec, value);
	for (; length < codec->width; length++)
		appendStringInfoChar(out, is_text ? ' ' : '\0');
}

static HfBytes
fit(HfBytes bytes, int width, uint8 padding)
{
	uint8 *data = memset(palloc(width), padding, width);

	return (HfBytes){memcpy(data, bytes.data, Min(bytes.size, width)), width};
}

/* Padding is stored but not compared, so it sorts after control characters, and not before. */
static List *
spans_of_padded(const HfCodec *codec, const HfRange *range)
{
	const HfCodec *unsized =
		codec->type == BYTEAOID ? codec->detail : hf_text_codec("", TEXTOID, -1);
	HfSpan *span = linitial(unsized->spans(unsized, range));
	uint8 padding = codec->type == BYTEAOID ? 0 : ' ';
	HfBytes *ends[] = {&span->low, &span->high};

	for (size_t i = 0; i < lengthof(ends); i++)
	{
		while (codec->type == BPCHAROID && ends[i]->size > 0 &&
			   ends[i]->data[ends[i]->size - 1] == ' ')
			ends[i]->size--;
	}
	if (hf_span_is_point(span))
	{
		if (span->low.size > codec->width)
			return NIL;
		span->loose |= codec->type == BYTEAOID
						   ? span->low.size < codec->width
						   : span->low.size > 0 && span->low.data[span->low.size - 1] == ' ';
		span->low = span->high = fit(span->low, codec->width, padding);
		return list_make1(span);
	}

	for (int i = 0; i < span->high.size; i++)
	{
		if (span->high.data[i] < padding)
			span->high.size = i;
	}
	if (span->low.data)
		span->low = fit(span->low, codec->width, 0);
	if (span->high.data)
		span->high = fit(span->high, codec->width, padding);
	span->excludes_low = span->excludes_high = false;
	span->loose = true;
	return list_make1(span);
}

static HfCodec *
sized_codec(HfCodec *unsized, int length, bool padded)
{
	HfCodec *codec = palloc(sizeof(HfCodec));

	*codec = *unsized;
	if (length == 0)
		return codec;
	codec->decode = decode_sized;
	codec->encode = encode_sized;
	codec->detail = unsized;
	codec->max = length;
	if (padded)
	{
		codec->width = length;
		codec->spans = spans_of_padded;
		codec->order = codec->type == BYTEAOID ? HF_ORDERED : HF_UNORDERED;
	}
	return codec;
}

static HfCodec *
scalar_codec(const Scalar *base, HfPhoenixType type, Oid declared, int32 typmod)
{
	const char *name = hf_phoenix_type_name(type);
	bool is_signed = strncmp(base->name, "UNSIGNED", strlen("UNSIGNED")) != 0;
	HfCodec *number;

	if (base->kind == DECIMAL)
		return hf_phoenix_decimal_codec(name, typmod, type);
	if (base->kind == BOOLEAN)
		return hf_boolean_codec(name);
	if (base->kind == VARCHAR || base->kind == CHAR)
		return sized_codec(hf_text_codec(name, declared, base->kind == CHAR ? typmod : -1),
						   type.size, base->kind == CHAR);
	if (base->kind == VARBINARY || base->kind == BINARY)
		return sized_codec(hf_raw_codec(name), type.size, base->kind == BINARY);

	if (base->kind == FLOAT)
		number = hf_float_codec(name, declared, is_signed);
	else
		number =
			hf_integer_codec(name, declared, base->kind == INTEGER ? base->width : 8, is_signed);
	if (!is_signed)
	{
		number->min = 0;
		number->order = base->kind == FLOAT ? HF_UNORDERED : HF_ORDERED;
	}
	return base->kind >= MILLISECONDS ? time_codec(number, declared, base->kind == NANOSECONDS)
									  : number;
}

static bool
holds_values(const Scalar *base, Oid declared)
{
	if (base->kind == INTEGER)
		return hf_type_is_integer(declared) && get_typlen(declared) >= base->width;
	return declared == base->oid || (base->oid == TIMESTAMPOID && declared == TIMESTAMPTZOID) ||
		   ((base->kind == VARCHAR || base->kind == CHAR) && hf_expr_type(declared) == TEXTOID);
}

const HfCodec *
hf_phoenix_codec(HfPhoenixType type, Oid declared, int32 typmod)
{
	const Scalar *base = base_of(type);
	bool is_array = base && base->code != type.code;
	Oid element = is_array ? get_element_type(declared) : declared;
	Oid natural;
	int32 natural_typmod;
	HfCodec *codec;

	if (!base || !hf_phoenix_type_import(type, &natural, &natural_typmod) ||
		!holds_values(base, element))
		return NULL;
	if (typmod >= 0 && typmod != natural_typmod &&
		!(element == VARCHAROID && natural_typmod >= 0 && typmod > natural_typmod) &&
		!(base->oid == TIMESTAMPOID && typmod == MAX_TIMESTAMP_PRECISION))
		return NULL;

	codec = scalar_codec(base, type, element, typmod);
	if (is_array)
		codec = hf_phoenix_array_codec(codec->name, codec);
	codec->null_marker = HF_NO_BYTES;
	return codec;
}
