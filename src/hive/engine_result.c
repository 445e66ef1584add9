/*
 * engine_result.c
 *		Reads the engine's answer to a request.
 *
 * Values arrive in PostgreSQL's own form, so a batch points into the message.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "core/names.h"
#include "core/progress.h"
#include "engine/protocol.h"
#include "hive/counters.h"
#include "hive/engine_result.h"
#include "hive/engine_values.h"

#if defined(WORDS_BIGENDIAN) || SIZEOF_VOID_P != 8
#error "hivefed-engine writes values for little-endian 64-bit servers"
#endif

typedef struct Result
{
	HfEngineStream *stream;
	List *types;
	HfCounters *counters;
	HfScanCounters counted; /* what "counters" has of this stream */

	char *message;
	size_t capacity;
	size_t length;
	size_t position;

	HfBatch batch;
	int batch_capacity;
	MemoryContext context;
} Result;

void *
hf_engine_result_open(HfEngineStream *stream, List *types, HfCounters *counters)
{
	Result *result = palloc0(sizeof(Result));

	result->stream = stream;
	result->types = types;
	result->counters = counters;
	result->context = CurrentMemoryContext;
	result->batch.values = palloc0(sizeof(Datum *) * list_length(types));
	result->batch.isnull = palloc0(sizeof(bool *) * list_length(types));
	return result;
}

static void
require_sound(Result *result, bool sound)
{
	if (sound)
		return;
	hf_engine_discard(result->stream);
	ereport(ERROR, (errcode(ERRCODE_PROTOCOL_VIOLATION),
					errmsg("hivefed-engine sent a malformed message")));
}

static void *
regrow(Result *result, void *old, size_t size)
{
	if (old)
		pfree(old);
	return MemoryContextAlloc(result->context, size);
}

static HfMessageKind
receive_message(Result *result)
{
	HfSocket *sock = result->stream->socket;
	HfMessageHeader header;

	if (!hf_socket_read(sock, &header, sizeof(header)))
		hf_engine_raise_lost(result->stream);
	require_sound(result, header.length <= HF_ENGINE_MAX_MESSAGE);
	if (header.length > result->capacity)
	{
		result->capacity = Min(header.length + header.length / 4, HF_ENGINE_MAX_MESSAGE);
		result->message = regrow(result, result->message, result->capacity);
	}
	if (!hf_socket_read(sock, result->message, header.length))
		hf_engine_raise_lost(result->stream);
	result->length = header.length;
	result->position = 0;
	return header.kind;
}

static const void *
take(Result *result, size_t size)
{
	const char *start = result->message + result->position;

	require_sound(result, size <= result->length - result->position);
	result->position += size;
	return start;
}

static uint32
take_uint32(Result *result)
{
	uint32 value;

	memcpy(&value, take(result, sizeof(value)), sizeof(value));
	return value;
}

static const char *
take_error_text(Result *result)
{
	uint32 length = take_uint32(result);

	return hf_printable(pnstrdup(take(result, (size_t) length + 1), length));
}

int
hf_engine_sqlstate(uint32 code)
{
	static const int sqlstates[] = {[HF_ERROR_INTERNAL] = ERRCODE_FDW_ERROR,
									[HF_ERROR_MEMORY] = ERRCODE_OUT_OF_MEMORY,
									[HF_ERROR_IO] = ERRCODE_IO_ERROR,
									[HF_ERROR_DAMAGED_FILE] = ERRCODE_DATA_CORRUPTED,
									[HF_ERROR_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
									[HF_ERROR_TYPE_MISMATCH] = ERRCODE_DATATYPE_MISMATCH,
									[HF_ERROR_ENCODING] = ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
									[HF_ERROR_OUT_OF_RANGE] = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
									[HF_ERROR_SYNTAX] = ERRCODE_INVALID_TEXT_REPRESENTATION,
									[HF_ERROR_DIVISION_BY_ZERO] = ERRCODE_DIVISION_BY_ZERO,
									[HF_ERROR_CARDINALITY] = ERRCODE_CARDINALITY_VIOLATION,
									[HF_ERROR_SPILL_LIMIT] = ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
									[HF_ERROR_MISSING] = ERRCODE_UNDEFINED_FILE,
									[HF_ERROR_EXISTS] = ERRCODE_DUPLICATE_FILE,
									[HF_ERROR_DENIED] = ERRCODE_INSUFFICIENT_PRIVILEGE,
									[HF_ERROR_UNREACHABLE] = ERRCODE_CONNECTION_FAILURE};

	return code < lengthof(sqlstates) ? sqlstates[code] : 0;
}

static void
raise_error(Result *result)
{
	uint32 code = take_uint32(result);
	const char *message = take_error_text(result);
	const char *detail = take_error_text(result);
	const char *hint = take_error_text(result);

	require_sound(result, hf_engine_sqlstate(code) != 0);
	if (code == HF_ERROR_INTERNAL || code == HF_ERROR_MEMORY)
		hf_engine_discard(result->stream);
	ereport(ERROR, (errcode(hf_engine_sqlstate(code)), errmsg("%s", message),
					detail[0] ? errdetail("%s", detail) : 0, hint[0] ? errhint("%s", hint) : 0));
}

static void
take_counters(Result *result)
{
	const HfScanCounters *now = take(result, sizeof(HfScanCounters));

	if (result->counters)
	{
		int64 *values = result->counters->values;

		values[HF_BLOCKS_READ] += (int64) (now->blocks_read - result->counted.blocks_read);
		values[HF_BLOCKS_SKIPPED] += (int64) (now->blocks_skipped - result->counted.blocks_skipped);
		values[HF_BYTES_READ] += (int64) (now->bytes_read - result->counted.bytes_read);
	}
	result->counted = *now;
	hf_report_bytes((int64) now->bytes_done, (int64) now->bytes_total);
}

static HfWireType
wire_type_of(Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return HF_WIRE_BOOL;
		case INT2OID:
			return HF_WIRE_INT16;
		case INT4OID:
			return HF_WIRE_INT32;
		case INT8OID:
			return HF_WIRE_INT64;
		case FLOAT4OID:
			return HF_WIRE_FLOAT;
		case FLOAT8OID:
			return HF_WIRE_DOUBLE;
		case DATEOID:
			return HF_WIRE_DATE;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return HF_WIRE_TIMESTAMP;
		case NUMERICOID:
			return HF_WIRE_NUMERIC;
		case TEXTOID:
			return HF_WIRE_TEXT;
		default:
			return type == BYTEAOID || type == JSONBOID || type_is_array(type) ? HF_WIRE_BYTES
																			   : HF_WIRE_TEXT;
	}
}

static size_t
bytes_per_row(HfWireType type)
{
	if (type == HF_WIRE_BOOL)
		return sizeof(bool);
	if (type == HF_WIRE_INT16)
		return sizeof(int16);
	if (type == HF_WIRE_INT64 || type == HF_WIRE_DOUBLE || type == HF_WIRE_TIMESTAMP)
		return sizeof(int64);
	return sizeof(int32);
}

/* A Datum is its value's bits with the sign extended, for floats as well. */
static void
fill_datums(Datum *restrict datums, int rows, HfWireType type, const char *restrict values)
{
	size_t width = bytes_per_row(type);

	if (type >= HF_WIRE_NUMERIC)
		for (int row = 0; row < rows; row++)
			datums[row] = PointerGetDatum(values + ((const uint32 *) values)[row]);
	else if (width == sizeof(int64))
		memcpy(datums, values, width * rows);
	else if (width == sizeof(int32))
		for (int row = 0; row < rows; row++)
			datums[row] = Int32GetDatum(((const int32 *) values)[row]);
	else if (width == sizeof(int16))
		for (int row = 0; row < rows; row++)
			datums[row] = Int16GetDatum(((const int16 *) values)[row]);
	else
		for (int row = 0; row < rows; row++)
			datums[row] = BoolGetDatum(values[row]);
}

/* Eight at a time, which the padding of both allows. */
static void
fill_flags(bool *restrict flags, int rows, const char *restrict bytes)
{
	for (int i = 0; i < (rows + 7) / 8; i++)
		((uint64 *) flags)[i] = ((const uint64 *) bytes)[i] & UINT64CONST(0x0101010101010101);
}

static Datum
text_to_database_encoding(Datum datum)
{
	const char *value = DatumGetPointer(datum);
	const char *converted =
		pg_any_to_server(VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value), PG_UTF8);

	return converted == VARDATA_ANY(value) ? datum : CStringGetTextDatum(converted);
}

static Datum
array_to_database_encoding(ArrayType *array)
{
	Datum *elements;
	bool *isnull;
	int count;

	deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT, &elements, &isnull,
					  &count);
	for (int i = 0; i < count; i++)
		if (!isnull[i])
			elements[i] = text_to_database_encoding(elements[i]);
	return PointerGetDatum(construct_md_array(elements, isnull, ARR_NDIM(array), ARR_DIMS(array),
											  ARR_LBOUND(array), ARR_ELEMTYPE(array), -1, false,
											  TYPALIGN_INT));
}

/* A jsonb is parsed anew, since the order of its keys depends on their bytes. */
static Datum
to_database_encoding(Datum datum, Oid type)
{
	char *text;

	if (type == TEXTARRAYOID || type == VARCHARARRAYOID || type == BPCHARARRAYOID)
		return array_to_database_encoding(DatumGetArrayTypeP(datum));
	if (type != JSONBOID)
		return wire_type_of(type) == HF_WIRE_TEXT ? text_to_database_encoding(datum) : datum;
	text = DatumGetCString(DirectFunctionCall1(jsonb_out, datum));
	return DirectFunctionCall1(
		jsonb_in, CStringGetDatum(pg_any_to_server(text, (int) strlen(text), PG_UTF8)));
}

static void
parse_numerics(Datum *datums, const bool *isnull, int rows)
{
	for (int row = 0; row < rows; row++)
	{
		if (!isnull[row])
			datums[row] = hf_numeric_parse(TextDatumGetCString(datums[row]));
	}
}

static void
take_column(Result *result, int n)
{
	const HfBatchColumn *column = take(result, sizeof(HfBatchColumn));
	int rows = result->batch.nrows;
	Datum *datums = result->batch.values[n];
	bool *isnull = result->batch.isnull[n];
	Oid type = list_nth_oid(result->types, n);
	HfWireType wanted = wire_type_of(type);
	bool is_spelled = wanted == HF_WIRE_NUMERIC && column->type == HF_WIRE_TEXT;
	const char *values;

	require_sound(result, (column->type == wanted || is_spelled) && column->length % 8 == 0 &&
							  column->length >= bytes_per_row(column->type) * rows);
	if (column->has_nulls)
		fill_flags(isnull, rows, take(result, TYPEALIGN(8, rows)));
	else
		memset(isnull, false, rows);
	values = take(result, column->length);
	require_sound(result,
				  column->type < HF_WIRE_NUMERIC ||
					  hf_varlenas_are_sound(&(HfVarlenaColumn){is_spelled ? TEXTOID : type, rows,
															   isnull, values, column->length}));
	fill_datums(datums, rows, column->type, values);
	if (is_spelled)
	{
		parse_numerics(datums, isnull, rows);
		return;
	}
	for (int row = 0;
		 GetDatabaseEncoding() != PG_UTF8 && column->type >= HF_WIRE_TEXT && row < rows; row++)
		if (!isnull[row])
			datums[row] = to_database_encoding(datums[row], type);
}

static void
take_batch(Result *result)
{
	HfBatch *batch = &result->batch;
	uint32 rows = take_uint32(result);
	uint32 columns = take_uint32(result);

	batch->nrows = 0;
	if (rows == 0)
		return;

	/* SQL has no rows without columns, so a request for none gets one to ignore. */
	require_sound(result, rows <= result->length && columns >= (uint32) list_length(result->types));
	batch->nrows = (int) rows;
	for (int i = 0; i < list_length(result->types); i++)
	{
		if (batch->nrows > result->batch_capacity)
		{
			batch->values[i] = regrow(result, batch->values[i], sizeof(Datum) * rows);
			batch->isnull[i] = regrow(result, batch->isnull[i], TYPEALIGN(8, rows));
		}
		take_column(result, i);
	}
	result->batch_capacity = Max(result->batch_capacity, batch->nrows);
}

HfBatch *
hf_engine_next_batch(void *reader)
{
	Result *result = reader;
	HfMessageKind kind = receive_message(result);

	if (kind == HF_MESSAGE_ERROR)
		raise_error(result);
	require_sound(result, kind == HF_MESSAGE_BATCH || kind == HF_MESSAGE_DONE);
	take_counters(result);
	if (kind == HF_MESSAGE_DONE)
	{
		hf_socket_close(result->stream->socket);
		return NULL;
	}
	take_batch(result);
	return &result->batch;
}
