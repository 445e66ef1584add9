/*
 * engine_scan.c
 *		Answers requests on Hive files by sending SQL to the engine.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "core/compat.h"
#include "engine/protocol.h"
#include "hive/engine_result.h"
#include "hive/engine_scan.h"
#include "hive/sql/writer.h"
#include "hive/write/insert.h"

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

static void
put_database_text(StringInfo message, const char *text)
{
	const char *utf8 = pg_server_to_any(text, (int) strlen(text), PG_UTF8);

	hf_engine_put_string(message, utf8, strlen(utf8));
}

void
hf_engine_put_value(StringInfo message, Oid type, Datum value, bool isnull)
{
	hf_engine_put_uint32(message, isnull);
	put_database_text(message, isnull ? "" : hf_sql_value_text(type, value));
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

static HfEngineStream *
send_request(const char *sql, const char *wide_sql, const HfSplits *splits, const HfCopy *copy)
{
	HfMessageHeader header = {.kind = HF_MESSAGE_REQUEST};
	StringInfo message = makeStringInfo();
	List *tables =
		splits->of_inputs ? splits->of_inputs : list_make1(unconstify(HfSplits *, splits));
	HfEngineStream *stream;
	uint64 length;
	ListCell *cell;

	appendBinaryStringInfo(message, (const char *) &header, sizeof(header));
	put_database_text(message, sql);
	put_database_text(message, wide_sql);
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

	stream = copy ? hf_copy_connect(copy) : hf_engine_connect();
	foreach(cell, tables)
		send_table(stream, message, lfirst(cell));
	flush(stream, message);
	return stream;
}

void *
hf_engine_open_sql(const char *sql, List *types, const HfSplits *splits)
{
	return hf_engine_result_open(send_request(sql, "", splits, NULL), types, NULL);
}

void *
hf_engine_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	const HfSql *sql = hf_sql_statement(request, true);
	const char *wide_sql = sql->narrowed ? hf_sql_statement(request, false)->text.data : "";
	List *types = NIL;
	ListCell *cell;

	if (sql->refused)
		elog(ERROR, "the engine cannot run the request on \"%s\"", request->table->name);
	if (request->destination)
	{
		send_request(hf_copy_sql(request->destination, sql->narrowed ? wide_sql : sql->text.data),
					 "", splits, request->destination);
		hf_copy_await(request->destination, counters);
		return NULL;
	}
	foreach(cell, request->outputs)
		types = lappend_oid(types, ((HfExpr *) lfirst(cell))->type);
	return hf_engine_result_open(send_request(sql->text.data, wide_sql, splits, NULL), types,
								 counters);
}

HfFit
hf_engine_rate_condition(const HfTable *table, const HfExpr *condition)
{
	return hf_sql_can_write(condition) ? HF_FIT_EXACT : HF_FIT_NONE;
}

const char *
hf_engine_refusal(const HfRequest *request)
{
	return hf_sql_statement(request, false)->reason;
}

char *
hf_engine_explain(const HfRequest *request)
{
	return hf_sql_statement(request, true)->text.data;
}
