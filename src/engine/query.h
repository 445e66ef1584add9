/*
 * query.h
 *		Runs a query on DuckDB's threads, which hand each result chunk to a sink.
 *
 * The C API's streaming results would copy every chunk under one lock, spin
 * while they wait, and report an error in mid-stream as "interrupted".
 */
#ifndef HIVEFED_ENGINE_QUERY_H
#define HIVEFED_ENGINE_QUERY_H

#include "engine/duckdb_error.h"

G_BEGIN_DECLS

typedef struct HfQuery HfQuery;

/* Called from any thread; from one at a time if the result is sorted. */
typedef struct HfResultSink
{
	void *context;

	/* If true, the query pauses until hf_query_resume(). */
	bool (*is_full)(void *context);

	/* Takes at least one row of a flat chunk, from *next_row on, and advances that. */
	bool (*take)(void *context, duckdb_data_chunk chunk, uint32_t *next_row, GError **error);

	/* No more rows will come, and the query is about to finish. */
	void (*end)(void *context);

	/* Threads take the runs of a sorted result side by side. */
	bool takes_any_order;
} HfResultSink;

extern HfQuery *hf_query_start(duckdb_connection connection, const char *sql,
							   const HfResultSink *sink, GError **error);

/* Does not wait.  Returns false if the query has failed. */
extern bool hf_query_check(HfQuery *query, bool *finished, GError **error);

extern void hf_query_resume(HfQuery *query);

/* Cancels the query if it still runs.  The sink is not called afterwards. */
extern void hf_query_free(HfQuery *query);

G_END_DECLS

#endif
