/*
 * engine_process.h
 *		The backend's own hivefed-engine: started on first use, then kept.
 */
#ifndef HIVEFED_HIVE_ENGINE_PROCESS_H
#define HIVEFED_HIVE_ENGINE_PROCESS_H

#include "net/socket.h"

typedef struct HfEngineStream
{
	HfSocket *socket;
	pid_t engine;
	MemoryContextCallback on_close;
} HfEngineStream;

/* Starts the engine without waiting for it, so that it loads while the metastore answers. */
extern void hf_engine_warm_up(void);

/* A stream for one query.  It closes, and so cancels the query, with the current context. */
extern HfEngineStream *hf_engine_connect(void);

/* Ends the stream's engine, so that the next query starts a new one. */
extern void hf_engine_discard(const HfEngineStream *stream);

/* False if there is none, or a query is using it. */
extern bool hf_engine_stop_if_idle(void);

/* Reports that the stream broke, and how its engine ended. */
extern void hf_engine_raise_lost(const HfEngineStream *stream);

/* Named so that PostgreSQL removes it after a crash.  Valid until the next call. */
extern const char *hf_temporary_path(const char *suffix);

#endif
