/*
 * hive_codec.c
 *		Values as Hive's storage handlers keep them in cells.
 *
 * Cells in string form are what the fields of a text table are, so the engine's
 * parsers read them.
 */
#include "postgres.h"

#include <math.h>

#include "common/base64.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/numeric.h"

#include "cells/hive_codec.h"
#include "core/names.h"
#include "engine/text_time.h"

#define NULL_MARKER "\\N"
#define LAST_YEAR 9999

typedef struct StringForm
{
	HfHiveType type;
	int version;
	const HfCodec *text; /* for the types that are cut to a length */
} StringForm;

static HfField
field_of(HfBytes bytes)
{
	return (HfField){(const char *) bytes.data, (const char *) bytes.data + bytes.size};
}

static bool
decode_boolean(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	bool truth;
	bool valid = hf_text_parse_boolean(field_of(bytes), false, &truth);

	*value = BoolGetDatum(truth);
	return valid;
}

static void
encode_boolean(const HfCodec *codec, Datum value, StringInfo out)
{
	appendStringInfoString(out, DatumGetBool(value) ? "true" : "false");
}

static bool
decode_integer(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	int64_t number;

	if (!hf_text_parse_integer(field_of(bytes), form->version, &number))
		return false;
	*value = hf_integer_datum(codec->type, number);
	return number >= codec->min && number <= codec->max;
}

static void
encode_integer(const HfCodec *codec, Datum value, StringInfo out)
{
	int64 number = hf_integer_value(codec->type, value);

	if (number < codec->min || number > codec->max)
		hf_codec_reject_value(codec, value);
	enlargeStringInfo(out, MAXINT8LEN + 1);
	out->len += pg_lltoa(number, out->data + out->len);
}

static HfSpan *
span_with_prefix(const char *prefix)
{
	HfBytes low = hf_bytes_of_string(prefix);
	HfSpan *span = hf_span(low, low.size > 0 ? hf_prefix_stop(low) : (HfBytes){0});

	span->excludes_high = true;
	span->loose = true;
	return span;
}

/* 7 is also spelled 7.5, 07 and +7.  Of a range of several numbers, bytes tell nothing. */
static List *
spans_of_integer(const HfCodec *codec, const HfRange *range)
{
	int64 low;
	int64 high;
	const char *plain;
	List *spans;

	if (!hf_integer_bounds(codec->type, range, &low, &high))
		return NIL;
	if (low != high || low == 0)
		return list_make1(span_with_prefix(""));
	plain = psprintf(INT64_FORMAT, low);
	spans = list_make3(hf_span(hf_bytes_of_string(plain), hf_bytes_of_string(plain)),
					   span_with_prefix(psprintf("%s.", plain)),
					   span_with_prefix(low < 0 ? "-0" : "0"));
	return low < 0 ? spans : lappend(spans, span_with_prefix("+"));
}

static bool
decode_float(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	float narrow = 0;
	double wide = 0;
	bool valid = codec->type == FLOAT4OID
					 ? hf_text_parse_float(field_of(bytes), form->version, &narrow)
					 : hf_text_parse_double(field_of(bytes), form->version, &wide);

	*value = codec->type == FLOAT4OID ? Float4GetDatum(narrow) : Float8GetDatum(wide);
	return valid;
}

/* As Java's toString(): 100.0 and 0.001, but 1.0E7 and 1.0E-4. */
static void
encode_float(const HfCodec *codec, Datum value, StringInfo out)
{
	char shortest[DOUBLE_SHORTEST_DECIMAL_LEN];
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	const char *at = shortest;
	int count = 0;
	int exponent = -1;
	int whole;
	bool past_point = false;
	bool scientific;

	if (codec->type == FLOAT4OID)
		float_to_shortest_decimal_buf(DatumGetFloat4(value), shortest);
	else
		double_to_shortest_decimal_buf(DatumGetFloat8(value), shortest);
	if (!strpbrk(shortest, "123456789"))
	{
		appendStringInfo(out, "%s%s", shortest, strchr(shortest, '0') ? ".0" : "");
		return;
	}

	for (; *at && *at != 'e'; at++)
	{
		if (*at == '-')
			appendStringInfoChar(out, '-');
		else if (*at == '.')
			past_point = true;
		else if (count == 0 && *at == '0')
			exponent -= past_point;
		else
		{
			digits[count++] = *at;
			exponent += !past_point;
		}
	}
	exponent += *at ? (int) strtol(at + 1, NULL, 10) : 0;
	while (count > 1 && digits[count - 1] == '0')
		count--;

	scientific = exponent < -3 || exponent >= 7;
	whole = scientific ? 1 : exponent + 1;
	for (int i = Min(whole - 1, 0); i < Max(count, whole + 1); i++)
		appendStringInfo(out, i == whole ? ".%c" : "%c", i >= 0 && i < count ? digits[i] : '0');
	if (scientific)
		appendStringInfo(out, "E%d", exponent);
}

static bool
decode_decimal(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	HfInt128 unscaled;

	if (!hf_text_parse_decimal(field_of(bytes), form->version, form->type, &unscaled))
		return false;
	*value = hf_numeric_datum(unscaled, (int) form->type.scale);
	return true;
}

/* A numeric without a precision, which Hive lacks, keeps every digit. */
static bool
decode_numeral(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	HfField rest = field_of(bytes);
	size_t digits;

	hf_field_take_sign(&rest);
	digits = hf_field_length(hf_field_take_digits(&rest));
	if (hf_field_take(&rest, '.'))
		digits += hf_field_length(hf_field_take_digits(&rest));
	if (hf_field_take(&rest, 'e') || hf_field_take(&rest, 'E'))
	{
		hf_field_take_sign(&rest);
		if (hf_field_length(hf_field_take_digits(&rest)) == 0)
			return false;
	}
	if (digits == 0 || rest.at != rest.end)
		return false;
	*value = hf_numeric_parse(pnstrdup((const char *) bytes.data, bytes.size));
	return true;
}

static void
encode_decimal(const HfCodec *codec, Datum value, StringInfo out)
{
	const StringForm *form = codec->detail;
	const char *text = DatumGetCString(DirectFunctionCall1(numeric_out, value));
	Datum stored;

	if (!codec->decode(codec, hf_bytes_of_string(text), &stored) ||
		(form->type.kind == HF_HIVE_DECIMAL &&
		 !DatumGetBool(DirectFunctionCall2(numeric_eq, stored, value))))
		hf_codec_reject_value(codec, value);
	appendStringInfoString(out, DatumGetCString(DirectFunctionCall1(numeric_out, stored)));
}

static bool
decode_cut_text(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	int end = 0;

	for (uint32 count = 0; count < form->type.length && end < bytes.size; count++)
		end += pg_encoding_mblen(PG_UTF8, (const char *) bytes.data + end);
	bytes.size = Min(end, bytes.size);
	while (form->type.kind == HF_HIVE_CHAR && bytes.size > 0 && bytes.data[bytes.size - 1] == ' ')
		bytes.size--;
	return hf_decode(form->text, bytes, value);
}

static void
encode_cut_text(const HfCodec *codec, Datum value, StringInfo out)
{
	const StringForm *form = codec->detail;
	Datum fitted = DirectFunctionCall3(form->type.kind == HF_HIVE_CHAR ? bpchar : varchar, value,
									   Int32GetDatum((int32) form->type.length + VARHDRSZ),
									   BoolGetDatum(false));

	form->text->encode(form->text, fitted, out);
}

static bool
decode_base64(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	bytea *decoded = palloc(VARHDRSZ + bytes.size);

	SET_VARSIZE(decoded,
				VARHDRSZ + hf_text_decode_binary(field_of(bytes), form->version, VARDATA(decoded)));
	*value = PointerGetDatum(decoded);
	return true;
}

static void
encode_base64(const HfCodec *codec, Datum value, StringInfo out)
{
	HfBytes bytes = hf_bytes_of_datum(value);
	int size = pg_b64_enc_len(bytes.size);

	enlargeStringInfo(out, size);
	out->len += pg_b64_encode((const void *) bytes.data, bytes.size, out->data + out->len, size);
}

static bool
decode_time(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const StringForm *form = codec->detail;
	HfTextZones zones = {.default_name = "UTC"};
	GError *error = NULL;
	int32_t days = 0;
	int64_t micros = 0;
	bool valid;

	if (codec->type == DATEOID)
		valid = hf_text_parse_date(field_of(bytes), form->version, &days, &error);
	else if (codec->type == TIMESTAMPOID)
		valid = hf_text_parse_timestamp(field_of(bytes), form->version, &micros, &error);
	else
		valid = hf_text_parse_timestamptz(field_of(bytes), form->version, &zones, &micros, &error);
	if (error)
	{
		g_error_free(error);
		hf_codec_reject_bytes(codec, bytes);
	}
	if (!valid)
		return false;

	if (codec->type == DATEOID)
		micros = days * USECS_PER_DAY;
	if (form->version < 3 && micros < HF_FIRST_GREGORIAN_DAY * USECS_PER_DAY)
	{
		int64 day = hf_floor_divide(micros, USECS_PER_DAY);

		micros += (hf_rebase_julian_day(day) - day) * USECS_PER_DAY;
	}
	*value = hf_timestamp_from_unix(0, micros);
	if (codec->type == DATEOID)
		*value = DirectFunctionCall1(timestamp_date, *value);
	return true;
}

static void
encode_time(const HfCodec *codec, Datum value, StringInfo out)
{
	Timestamp timestamp = DatumGetTimestamp(
		codec->type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value);
	char text[MAXDATELEN + 1];
	struct pg_tm fields;
	fsec_t fraction;

	if (TIMESTAMP_NOT_FINITE(timestamp) ||
		timestamp2tm(timestamp, NULL, &fields, &fraction, NULL, NULL) != 0 || fields.tm_year < 1 ||
		fields.tm_year > LAST_YEAR)
		hf_codec_reject_value(codec, value);
	if (codec->type == DATEOID)
		EncodeDateOnly(&fields, USE_ISO_DATES, text);
	else
		EncodeDateTime(&fields, fraction, false, 0, NULL, USE_ISO_DATES, text);
	appendStringInfo(out, codec->type == TIMESTAMPTZOID ? "%s UTC" : "%s", text);
}

static int
width_of_integer(HfHiveKind kind)
{
	return kind == HF_HIVE_TINYINT ? 1 : kind == HF_HIVE_SMALLINT ? 2 : kind == HF_HIVE_INT ? 4 : 8;
}

static HfCodec *
binary_codec(const char *name, HfHiveKind kind, Oid type)
{
	if (kind == HF_HIVE_BOOLEAN)
		return hf_boolean_codec(name);
	if (kind >= HF_HIVE_TINYINT && kind <= HF_HIVE_BIGINT)
		return hf_integer_codec(name, type, width_of_integer(kind), false);
	return hf_type_is_float(type) ? hf_float_codec(name, type, false) : NULL;
}

static HfCodec *
string_codec(const char *name, HfHiveType type, const HfHiveStorage *storage)
{
	static const struct
	{
		bool (*decode)(const HfCodec *codec, HfBytes bytes, Datum *value);
		void (*encode)(const HfCodec *codec, Datum value, StringInfo out);
	} functions[] = {[HF_HIVE_BOOLEAN] = {decode_boolean, encode_boolean},
					 [HF_HIVE_TINYINT... HF_HIVE_BIGINT] = {decode_integer, encode_integer},
					 [HF_HIVE_FLOAT... HF_HIVE_DOUBLE] = {decode_float, encode_float},
					 [HF_HIVE_DECIMAL] = {decode_decimal, encode_decimal},
					 [HF_HIVE_VARCHAR... HF_HIVE_CHAR] = {decode_cut_text, encode_cut_text},
					 [HF_HIVE_BINARY] = {decode_base64, encode_base64},
					 [HF_HIVE_DATE... HF_HIVE_TIMESTAMPTZ] = {decode_time, encode_time},
					 [HF_HIVE_UNREADABLE] = {decode_numeral, encode_decimal}};
	HfPgType declared = storage->declared;
	HfCodec *codec = hf_integer_codec(name, declared.oid, width_of_integer(type.kind), false);
	StringForm *form = palloc(sizeof(StringForm));

	*form =
		(StringForm){type, storage->version, hf_text_codec(name, declared.oid, declared.typmod)};
	codec->width = 0;
	codec->order = HF_UNORDERED;
	codec->decode = functions[type.kind].decode;
	codec->encode = functions[type.kind].encode;
	codec->spans = codec->decode == decode_integer ? spans_of_integer : NULL;
	codec->detail = form;
	return codec;
}

/* Can values of Hive's type be given the declared one as they are? */
static bool
is_stored_alike(HfHiveType type, HfPgType declared)
{
	HfPgType natural = hf_hive_type_to_postgres(type);

	if (!hf_hive_type_fits(type, declared))
		return false;
	if (hf_type_is_integer(natural.oid))
		return hf_type_is_integer(declared.oid);
	if (natural.oid == NUMERICOID)
		return declared.typmod < 0 || declared.typmod == natural.typmod;
	return natural.oid == declared.oid || type.kind == HF_HIVE_STRING || declared.oid == TEXTOID;
}

const HfCodec *
hf_hive_codec(const HfHiveStorage *storage)
{
	HfPgType declared = storage->declared;
	bool by_hive = storage->hive_type != NULL;
	HfHiveType type =
		by_hive ? hf_hive_type_parse(storage->hive_type) : hf_hive_type_from_postgres(declared);
	bool is_text = type.kind >= HF_HIVE_STRING && type.kind <= HF_HIVE_CHAR;
	bool is_numeral = !by_hive && declared.oid == NUMERICOID && declared.typmod < 0;
	const char *name = is_numeral ? "decimal" : hf_hive_type_spell(type);
	HfCodec *codec;

	if (type.kind == HF_HIVE_UNREADABLE ? !is_numeral : by_hive && !is_stored_alike(type, declared))
		return NULL;

	if (declared.oid == BYTEAOID && (!by_hive || is_text || storage->binary))
		return hf_raw_codec(name);
	if (type.kind == HF_HIVE_STRING || (is_text && !by_hive))
		codec = hf_text_codec(name, declared.oid, declared.typmod);
	else if (storage->binary && !is_text)
		codec = binary_codec(name, type.kind, declared.oid);
	else
		codec = string_codec(name, type, storage);

	/* Hive takes the binary smallint 23630 for NULL as well. */
	if (codec && !storage->is_key && codec->width != (int) strlen(NULL_MARKER))
		codec->null_marker = hf_bytes_of_string(NULL_MARKER);
	return codec;
}
