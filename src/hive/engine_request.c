/*
 * engine_request.c
 *		Writes a request to the engine.
 */
#include "postgres.h"

#include "core/compat.h"
#include "core/names.h"
#include "engine/protocol.h"
#include "hive/engine_request.h"
#include "hive/sql/writer.h"

/* Splits are sent in pieces of about this size, so that they are never held twice. */
#define SEND_BUFFER_SIZE (64 * 1024)

void
hf_engine_put_uint32(StringInfo message, uint32 value)
{
	appendBinaryStringInfo(message, (const char *) &value, sizeof(value));
}

void
hf_engine_put_uint64(StringInfo message, uint64 value)
{
	appendBinaryStringInfo(message, (const char *) &value, sizeof(value));
}

void
hf_engine_put_string(StringInfo message, const char *bytes, size_t length)
{
	hf_engine_put_uint32(message, (uint32) length);
	appendBinaryStringInfo(message, bytes, (int) length);
	appendStringInfoChar(message, '\0');
}

void
hf_engine_put_text(StringInfo message, const char *text)
{
	hf_engine_put_string(message, text, strlen(text));
}

void
hf_engine_put_value(StringInfo message, Oid type, Datum value, bool isnull)
{
	hf_engine_put_uint32(message, isnull);
	hf_engine_put_text(message, hf_to_utf8(isnull ? "" : hf_sql_value_text(type, value)));
}

static void
put_bytes(StringInfo message, const bytea *bytes)
{
	appendBinaryStringInfo(message, VARDATA_ANY(bytes), (int) VARSIZE_ANY_EXHDR(bytes));
}

static void
flush(HfEngineStream *stream, StringInfo message)
{
	if (!hf_socket_write(stream->socket, message->data, message->len))
		hf_engine_raise_lost(stream);
	resetStringInfo(message);
}

static void
send_table(HfEngineStream *stream, StringInfo message, const HfSplits *table)
{
	ListCell *cell;

	put_bytes(message, table->shared);
	hf_engine_put_uint32(message, list_length(table->splits));
	foreach(cell, table->splits)
	{
		put_bytes(message, lfirst(cell));
		if (message->len >= SEND_BUFFER_SIZE)
			flush(stream, message);
	}
}

void
hf_engine_send_request(HfEngineStream *stream, const char *sql, const char *wide_sql,
					   const HfSplits *splits)
{
	HfMessageHeader header = {.kind = HF_MESSAGE_REQUEST};
	StringInfo message = makeStringInfo();
	List *tables =
		splits->of_inputs ? splits->of_inputs : list_make1(unconstify(HfSplits *, splits));
	uint64 length;
	ListCell *cell;

	appendBinaryStringInfo(message, (const char *) &header, sizeof(header));
	hf_engine_put_text(message, hf_to_utf8(sql));
	hf_engine_put_text(message, hf_to_utf8(wide_sql));
	hf_engine_put_uint32(message, list_length(tables));

	length = message->len - sizeof(header);
	foreach(cell, tables)
		length += VARSIZE_ANY_EXHDR(((HfSplits *) lfirst(cell))->shared) + sizeof(uint32);
	foreach(cell, splits->splits)
		length += VARSIZE_ANY_EXHDR(lfirst(cell));
	if (length > HF_ENGINE_MAX_MESSAGE)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("the list of %d splits exceeds 1 GB", list_length(splits->splits)),
						errhint("Read fewer partitions, or raise hivefed.split_size.")));
	header.length = (uint32) length;
	memcpy(message->data, &header, sizeof(header));

	foreach(cell, tables)
		send_table(stream, message, lfirst(cell));
	flush(stream, message);
}
