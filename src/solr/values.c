/*
 * values.c
 *		Converts between the values of a Solr field and those of a declared type.
 */
#include "postgres.h"

#include <math.h>

#include "common/base64.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "core/compat.h"
#include "core/expr.h"
#include "solr/values.h"

#define MSECS_PER_DAY (USECS_PER_DAY / 1000)
#define EPOCH_DIFFERENCE_MS ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * MSECS_PER_DAY)

/* Lucene's limit for a term or a docValue. */
#define MAX_TERM_BYTES 32766

Oid
hf_solr_natural_type(const HfSolrField *field)
{
	static const Oid types[] = {
		[HF_SOLR_TEXT] = TEXTOID,		 [HF_SOLR_STRING] = TEXTOID,  [HF_SOLR_INT] = INT4OID,
		[HF_SOLR_LONG] = INT8OID,		 [HF_SOLR_FLOAT] = FLOAT4OID, [HF_SOLR_DOUBLE] = FLOAT8OID,
		[HF_SOLR_DATE] = TIMESTAMPTZOID, [HF_SOLR_BOOL] = BOOLOID,	  [HF_SOLR_BINARY] = BYTEAOID};

	return types[field->type];
}

static bool
is_direct(const HfSolrField *field, Oid type, int32 typmod)
{
	Oid natural = hf_solr_natural_type(field);

	if (natural == TIMESTAMPTZOID)
		return (type == TIMESTAMPTZOID || type == TIMESTAMPOID) && (typmod < 0 || typmod >= 3);
	return natural == hf_expr_type(type) ||
		   (hf_type_is_integer(natural) && hf_type_is_integer(type));
}

void
hf_solr_codec_init(HfSolrCodec *codec, const HfSolrField *field, Oid declared, int32 typmod)
{
	Oid type = getBaseTypeAndTypmod(declared, &typmod);
	Oid input;

	codec->field = field;
	codec->domain = type == declared ? InvalidOid : declared;
	codec->domain_state = palloc0(sizeof(void *));
	codec->is_array = type_is_array(type);
	codec->type = codec->is_array ? get_element_type(type) : type;
	codec->typmod = typmod;
	codec->direct = is_direct(field, codec->type, typmod);
	codec->input = palloc(sizeof(FmgrInfo));
	getTypeInputInfo(codec->type, &input, &codec->input_parameter);
	fmgr_info(input, codec->input);
	get_typlenbyvalalign(codec->type, &codec->length, &codec->by_value, &codec->alignment);
}

bool
hf_solr_compares_alike(const HfSolrCodec *codec)
{
	const HfSolrField *field = codec->field;

	return codec->direct && !OidIsValid(codec->domain) && codec->is_array == field->multi_valued &&
		   field->type != HF_SOLR_TEXT && field->type != HF_SOLR_BINARY &&
		   (field->indexed || field->doc_values);
}

int64
hf_solr_milliseconds(int64 timestamp, bool *exact)
{
	*exact = timestamp % 1000 == 0 || TIMESTAMP_NOT_FINITE(timestamp);
	if (TIMESTAMP_NOT_FINITE(timestamp))
		return timestamp;
	return timestamp / 1000 - (timestamp % 1000 < 0) + EPOCH_DIFFERENCE_MS;
}

static Timestamp
timestamp_of(int64 milliseconds)
{
	if (milliseconds < MIN_TIMESTAMP / 1000 + EPOCH_DIFFERENCE_MS ||
		milliseconds >= END_TIMESTAMP / 1000 + EPOCH_DIFFERENCE_MS)
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("a Solr date is out of range for a timestamp")));
	return (milliseconds - EPOCH_DIFFERENCE_MS) * 1000;
}

/* ISO 8601, which has a year 0 and a sign on years that are not of four digits. */
static char *
date_text(int64 milliseconds)
{
	struct pg_tm time;
	fsec_t fraction;

	if (timestamp2tm(timestamp_of(milliseconds), NULL, &time, &fraction, NULL, NULL) != 0)
		elog(ERROR, "timestamp out of range");
	return psprintf("%s%04d-%02d-%02dT%02d:%02d:%02d%sZ",
					time.tm_year < 0 ? "-" : (time.tm_year > 9999 ? "+" : ""), abs(time.tm_year),
					time.tm_mon, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec,
					fraction ? psprintf(".%03d", fraction / 1000) : "");
}

char *
hf_solr_value_text(const HfSolrValue *value)
{
	char *text;

	switch (value->kind)
	{
		case HF_VALUE_BOOL:
			return pstrdup(value->integer ? "true" : "false");
		case HF_VALUE_INTEGER:
			return psprintf(INT64_FORMAT, value->integer);
		case HF_VALUE_FLOAT:
			return float_to_shortest_decimal((float) value->real);
		case HF_VALUE_DOUBLE:
			return double_to_shortest_decimal(value->real);
		case HF_VALUE_DATE:
			return date_text(value->integer);
		case HF_VALUE_STRING:
			pg_verify_mbstr(PG_UTF8, value->bytes, value->length, false);
			return pnstrdup(value->bytes, value->length);
		case HF_VALUE_BYTES:
			text = palloc(pg_b64_enc_len(value->length) + 1);
			text[pg_b64_encode((const void *) value->bytes, value->length, text,
							   pg_b64_enc_len(value->length))] = '\0';
			return text;
		default:
			ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
							errmsg("Solr gave a nested or null value where a plain one belongs")));
	}
}

static Datum
decode_text(const HfSolrCodec *codec, const HfSolrValue *value)
{
	const char *text = pg_any_to_server(value->bytes, value->length, PG_UTF8);
	int length = text == value->bytes ? value->length : (int) strlen(text);

	/* Not even spaces are cut off, or the column would differ from what Solr compares. */
	if (codec->typmod >= 0 && pg_mbstrlen_with_len(text, length) > codec->typmod - VARHDRSZ)
		ereport(ERROR, (errcode(ERRCODE_STRING_DATA_RIGHT_TRUNCATION),
						errmsg("value too long for type %s",
							   format_type_with_typemod(codec->type, codec->typmod))));
	return PointerGetDatum(cstring_to_text_with_len(text, length));
}

static Datum
decode_through_text(const HfSolrCodec *codec, const HfSolrValue *value)
{
	char *text = hf_from_utf8(hf_solr_value_text(value));

	/* Only such texts are looked for by a condition, though PostgreSQL 16 also takes 0x10. */
	if (hf_type_is_integer(codec->type) && text[strspn(text, " +-0123456789")] != '\0')
		ereport(ERROR, (errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
						errmsg("invalid input syntax for type %s: \"%s\"",
							   format_type_be(codec->type), text)));
	return InputFunctionCall(codec->input, text, codec->input_parameter, codec->typmod);
}

Datum
hf_solr_decode(const HfSolrCodec *codec, const HfSolrValue *value)
{
	Oid type = codec->direct ? codec->type : InvalidOid;
	int64 integer = value->integer;

	switch (value->kind)
	{
		case HF_VALUE_STRING:
			if (type == TEXTOID || type == VARCHAROID)
				return decode_text(codec, value);
			break;
		case HF_VALUE_INTEGER:
			if (type == INT8OID || (type == INT4OID && integer == (int32) integer) ||
				(type == INT2OID && integer == (int16) integer))
				return Int64GetDatum(integer);
			break;
		case HF_VALUE_FLOAT:
		case HF_VALUE_DOUBLE:
			if (hf_type_is_float(type))
				return type == FLOAT4OID ? Float4GetDatum((float4) value->real)
										 : Float8GetDatum(value->real);
			break;
		case HF_VALUE_DATE:
			if (type == TIMESTAMPTZOID || type == TIMESTAMPOID)
				return TimestampGetDatum(timestamp_of(integer));
			break;
		case HF_VALUE_BOOL:
			if (type == BOOLOID)
				return BoolGetDatum(integer);
			break;
		case HF_VALUE_BYTES:
			if (type == BYTEAOID)
				return PointerGetDatum(cstring_to_text_with_len(value->bytes, value->length));
			break;
		default:
			break;
	}
	return decode_through_text(codec, value);
}

static Datum
decode_values(const HfSolrCodec *codec, const HfSolrValue *values, int count)
{
	Datum *elements;

	if (!codec->is_array && count == 1)
		return hf_solr_decode(codec, values);
	if (!codec->is_array)
		ereport(ERROR, (errcode(ERRCODE_CARDINALITY_VIOLATION),
						errmsg("a document has %d values where the column holds one", count),
						errhint("Declare the column as an array.")));
	elements = palloc(sizeof(Datum) * count);
	for (int i = 0; i < count; i++)
		elements[i] = hf_solr_decode(codec, &values[i]);
	return PointerGetDatum(construct_array(elements, count, codec->type, codec->length,
										   codec->by_value, codec->alignment));
}

Datum
hf_solr_decode_all(const HfSolrCodec *codec, const HfSolrValue *values, int count)
{
	Datum datum = decode_values(codec, values, count);

	if (OidIsValid(codec->domain))
		domain_check(datum, false, codec->domain, codec->domain_state,
					 GetMemoryChunkContext(codec->domain_state));
	return datum;
}

/* Dates are in ISO form, whatever DateStyle is. */
static char *
datum_text(const HfSolrCodec *codec, Datum datum)
{
	Oid output;
	bool is_varlena;

	if (codec->type == DATEOID || codec->type == TIMESTAMPOID || codec->type == TIMESTAMPTZOID)
		return JsonEncodeDateTime(NULL, datum, codec->type, NULL);
	getTypeOutputInfo(codec->type, &output, &is_varlena);
	return OidOutputFunctionCall(output, datum);
}

static void
refuse(const HfSolrCodec *codec, Datum datum, int sqlstate, const char *reason)
{
	const char *text = datum_text(codec, datum);

	ereport(ERROR, (errcode(sqlstate),
					errmsg("Solr field \"%s\" cannot hold the value \"%.*s\"",
						   hf_from_utf8(codec->field->name),
						   pg_mbcliplen(text, (int) strlen(text), 100), text),
					errdetail_internal("%s", reason)));
}

/* A datum of the field's natural type, or of another width. */
static Datum
natural_datum(const HfSolrCodec *codec, Datum datum)
{
	Datum text = CStringGetDatum(datum_text(codec, datum));
	Datum none = Int32GetDatum(-1);

	switch (codec->field->type)
	{
		case HF_SOLR_INT:
		case HF_SOLR_LONG:
			return DirectFunctionCall1(numeric_int8,
									   DirectFunctionCall3(numeric_in, text, 0, none));
		case HF_SOLR_FLOAT:
			return DirectFunctionCall1(float4in, text);
		case HF_SOLR_DOUBLE:
			return DirectFunctionCall1(float8in, text);
		case HF_SOLR_DATE:
			return DirectFunctionCall3(
				codec->type == TIMESTAMPTZOID ? timestamptz_in : timestamp_in, text, 0, none);
		case HF_SOLR_BOOL:
			return DirectFunctionCall1(boolin, text);
		case HF_SOLR_BINARY:
			return DirectFunctionCall2(binary_decode, CStringGetTextDatum(DatumGetCString(text)),
									   CStringGetTextDatum("base64"));
		default:
			return CStringGetTextDatum(DatumGetCString(text));
	}
}

static HfSolrValue
value_of_natural(const HfSolrCodec *codec, Datum datum, Datum natural)
{
	const HfSolrField *field = codec->field;
	HfSolrValue value = {HF_VALUE_STRING};
	const text *bytes;
	bool exact;

	switch (field->type)
	{
		case HF_SOLR_INT:
		case HF_SOLR_LONG:
			value = (HfSolrValue){
				HF_VALUE_INTEGER,
				hf_expr_integer(
					&(HfExpr){.type = codec->direct ? codec->type : INT8OID, .value = natural})};
			if (field->type == HF_SOLR_INT && value.integer != (int32) value.integer)
				refuse(codec, datum, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
					   "It holds 32-bit integers.");
			return value;
		case HF_SOLR_FLOAT:
			value = (HfSolrValue){HF_VALUE_FLOAT, .real = DatumGetFloat4(natural)};
			if (field->holds_bytes && (value.real != rint(value.real) || value.real < PG_INT8_MIN ||
									   value.real > PG_INT8_MAX))
				refuse(codec, datum, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
					   "It holds whole numbers from -128 to 127.");
			if (field->dimension > 0 && !isfinite(value.real))
				refuse(codec, datum, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
					   "It holds finite numbers.");
			return value;
		case HF_SOLR_DOUBLE:
			return (HfSolrValue){HF_VALUE_DOUBLE, .real = DatumGetFloat8(natural)};
		case HF_SOLR_BOOL:
			return (HfSolrValue){HF_VALUE_BOOL, DatumGetBool(natural)};
		case HF_SOLR_DATE:
			value = (HfSolrValue){HF_VALUE_DATE,
								  hf_solr_milliseconds(DatumGetTimestamp(natural), &exact)};
			if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(natural)) || !exact)
				refuse(codec, datum, ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
					   "It holds finite times in whole milliseconds; a column of type "
					   "timestamptz(3) rounds to those.");
			return value;
		case HF_SOLR_BINARY:
			bytes = DatumGetByteaPP(natural);
			return (HfSolrValue){HF_VALUE_BYTES, .bytes = VARDATA_ANY(bytes),
								 .length = (int) VARSIZE_ANY_EXHDR(bytes)};
		default:
			value.bytes = hf_to_utf8(TextDatumGetCString(natural));
			value.length = (int) strlen(value.bytes);
			if (field->type == HF_SOLR_STRING && (field->indexed || field->doc_values) &&
				value.length > MAX_TERM_BYTES)
				refuse(codec, datum, ERRCODE_STRING_DATA_RIGHT_TRUNCATION,
					   "It holds at most " CppAsString2(MAX_TERM_BYTES) " bytes.");
			return value;
	}
}

HfSolrValue
hf_solr_encode_value(const HfSolrCodec *codec, Datum datum)
{
	HfSolrValue value =
		value_of_natural(codec, datum, codec->direct ? datum : natural_datum(codec, datum));
	TypeCacheEntry *type;

	if (codec->direct)
		return value;
	type = lookup_type_cache(codec->type, TYPECACHE_EQ_OPR_FINFO);
	if (OidIsValid(type->eq_opr) &&
		!DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, type->typcollation, datum,
										hf_solr_decode(codec, &value))))
		refuse(codec, datum, ERRCODE_DATA_EXCEPTION,
			   psprintf("It would be stored as \"%s\".", hf_from_utf8(hf_solr_value_text(&value))));
	return value;
}
