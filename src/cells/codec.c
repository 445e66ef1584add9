/*
 * codec.c
 *		What all codecs share, and those of texts and plain bytes.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cells/codec.h"

#define MAX_VALUE_SHOWN 100

void
hf_codec_reject_bytes(const HfCodec *codec, HfBytes bytes)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			 codec->width > 0 && bytes.size != codec->width
				 ? errmsg("stored value has %d bytes, but type %s has %d", bytes.size, codec->name,
						  codec->width)
				 : errmsg("stored value is not valid for type %s", codec->name),
			 errdetail("Its bytes are \"%s\".", hf_bytes_show(bytes)),
			 errhint("Declare the column with the type that it was written as, or as bytea.")));
}

void
hf_codec_reject_value(const HfCodec *codec, Datum value)
{
	Oid output;
	bool is_varlena;
	const char *text;

	getTypeOutputInfo(codec->type, &output, &is_varlena);
	text = OidOutputFunctionCall(output, value);
	ereport(ERROR,
			(errcode(ERRCODE_DATA_EXCEPTION),
			 errmsg("value \"%.*s\" cannot be stored as %s",
					pg_mbcliplen(text, (int) strlen(text), MAX_VALUE_SHOWN), text, codec->name)));
}

HfBytes
hf_encode(const HfCodec *codec, Datum value)
{
	char *data = palloc(16);
	StringInfoData out = {.data = data, .maxlen = 16}; /* there may be millions of these */

	codec->encode(codec, value, &out);
	return hf_bytes_of_buffer(&out);
}

bool
hf_domain_spans(const HfCodec *codec, const HfDomain *domain, List **spans)
{
	ListCell *cell;

	*spans = NIL;
	if (!codec->spans)
		return false;
	foreach(cell, domain->ranges)
		*spans = list_concat(*spans, codec->spans(codec, lfirst(cell)));
	return true;
}

HfSpan *
hf_span(HfBytes low, HfBytes high)
{
	HfSpan *span = palloc0(sizeof(HfSpan));

	span->low = low;
	span->high = high;
	return span;
}

bool
hf_span_is_point(const HfSpan *span)
{
	return span->low.data && span->high.data && !span->excludes_low && !span->excludes_high &&
		   hf_bytes_equal(span->low, span->high);
}

static bool
decode_raw(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	*value = hf_bytes_to_datum(bytes);
	return true;
}

static void
encode_raw(const HfCodec *codec, Datum value, StringInfo out)
{
	hf_bytes_append(out, hf_bytes_of_datum(value));
}

static bool
decode_text(const HfCodec *codec, HfBytes bytes, Datum *value)
{
	const char *utf8 = (const char *) bytes.data;
	int length = codec->typmod - VARHDRSZ;

	if (pg_encoding_verifymbstr(PG_UTF8, utf8, bytes.size) != bytes.size)
		ereport(ERROR, (errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
						errmsg("stored value is not UTF-8 text"),
						errdetail("Its bytes are \"%s\".", hf_bytes_show(bytes)),
						errhint("Declare the column as bytea, or add #b to its mapping.")));
	if (GetDatabaseEncoding() != PG_UTF8)
	{
		const char *converted = pg_any_to_server(utf8, bytes.size, PG_UTF8);

		if (converted != utf8)
			bytes = hf_bytes_of_string(converted);
	}

	/* PostgreSQL would drop blanks at the end, and then the stored bytes would not find the value.
	 */
	if (codec->type == VARCHAROID && length >= 0 && bytes.size > length &&
		pg_mbstrlen_with_len((const char *) bytes.data, bytes.size) > length)
		ereport(ERROR, (errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION),
						errmsg("stored value is too long for type character varying(%d)", length),
						errhint("Declare the column as text.")));
	*value = hf_bytes_to_datum(bytes);
	if (codec->type == BPCHAROID && length >= 0)
		*value =
			DirectFunctionCall3(bpchar, *value, Int32GetDatum(codec->typmod), BoolGetDatum(false));
	return true;
}

static HfBytes
utf8_of(Datum value)
{
	HfBytes bytes = hf_bytes_of_datum(value);
	const char *converted = pg_server_to_any((const char *) bytes.data, bytes.size, PG_UTF8);

	return converted == (const char *) bytes.data ? bytes : hf_bytes_of_string(converted);
}

static void
encode_text(const HfCodec *codec, Datum value, StringInfo out)
{
	hf_bytes_append(out, utf8_of(value));
}

/* A database that is not in UTF-8 sorts otherwise, but has no ranges save those around points. */
static List *
spans_of_strings(const HfCodec *codec, const HfRange *range)
{
	HfSpan *span = palloc0(sizeof(HfSpan));
	bool is_text = codec->type != BYTEAOID;

	if (!range->low.unbounded)
		span->low = is_text ? utf8_of(range->low.value) : hf_bytes_of_datum(range->low.value);
	if (!range->high.unbounded)
		span->high = is_text ? utf8_of(range->high.value) : hf_bytes_of_datum(range->high.value);
	span->excludes_low = !range->low.inclusive;
	span->excludes_high = !range->high.inclusive;
	span->loose = is_text && GetDatabaseEncoding() != PG_UTF8;
	return list_make1(span);
}

HfCodec *
hf_raw_codec(const char *name)
{
	HfCodec *codec = palloc(sizeof(HfCodec));

	*codec = (HfCodec){.name = name,
					   .type = BYTEAOID,
					   .typmod = -1,
					   .order = HF_ORDERED,
					   .decode = decode_raw,
					   .encode = encode_raw,
					   .spans = spans_of_strings};
	return codec;
}

HfCodec *
hf_text_codec(const char *name, Oid type, int32 typmod)
{
	HfCodec *codec = hf_raw_codec(name);

	codec->type = type;
	codec->typmod = typmod;
	codec->decode = decode_text;
	codec->encode = encode_text;
	if (type == BPCHAROID)
	{
		codec->order = HF_UNORDERED;
		codec->spans = NULL;
	}
	return codec;
}
