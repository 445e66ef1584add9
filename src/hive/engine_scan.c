/*
 * engine_scan.c
 *		Answers requests on Hive files by sending SQL to the engine.
 */
#include "postgres.h"

#include "hive/engine_request.h"
#include "hive/engine_result.h"
#include "hive/engine_scan.h"
#include "hive/sql/writer.h"

void *
hf_engine_open_sql(const char *sql, List *types, const HfSplits *splits)
{
	HfEngineStream *stream = hf_engine_connect();

	hf_engine_send_request(stream, sql, "", splits);
	return hf_engine_result_open(stream, types, NULL);
}

void *
hf_engine_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	const HfSql *sql = hf_sql_statement(request, true);
	const char *wide_sql = sql->narrowed ? hf_sql_statement(request, false)->text.data : "";
	List *types = NIL;
	HfEngineStream *stream;
	ListCell *cell;

	if (sql->refused)
		elog(ERROR, "the engine cannot run the request on \"%s\"", request->table->name);
	foreach(cell, request->outputs)
		types = lappend_oid(types, ((HfExpr *) lfirst(cell))->type);
	stream = hf_engine_connect();
	hf_engine_send_request(stream, sql->text.data, wide_sql, splits);
	return hf_engine_result_open(stream, types, counters);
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
