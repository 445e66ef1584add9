/*
 * session.h
 *		Serves one stream: reads its request, runs the query and sends the results.
 */
#ifndef HIVEFED_ENGINE_SESSION_H
#define HIVEFED_ENGINE_SESSION_H

#include <duckdb.h>

#include "engine/error.h"

/* Both return when the stream is done with, and close it. */
extern void hf_session_serve(duckdb_database database, int stream);
extern void hf_session_refuse(int stream, const GError *reason);

#endif
