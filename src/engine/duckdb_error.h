/*
 * duckdb_error.h
 *		The way of errors through DuckDB, and its own.
 */
#ifndef HIVEFED_ENGINE_DUCKDB_ERROR_H
#define HIVEFED_ENGINE_DUCKDB_ERROR_H

#include <duckdb.h>

#include "engine/error.h"

G_BEGIN_DECLS

/*
 * Only a string gets through DuckDB.  This makes the one to hand to it, or to
 * throw; g_free() it.  Errors of other domains become HF_ERROR_IO.
 */
extern char *hf_error_pack(const GError *error);

/* The error that was packed into DuckDB's message, or else DuckDB's own. */
extern GError *hf_error_from_duckdb(duckdb_error_type type, const char *message);

/* Fails the query from the body of a function. */
extern void hf_error_raise_in_scalar(duckdb_function_info info, HfEngineError code,
									 const char *message);

G_END_DECLS

#endif
