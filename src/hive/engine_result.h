/*
 * engine_result.h
 *		Reads the engine's answer to a request.
 */
#ifndef HIVEFED_HIVE_ENGINE_RESULT_H
#define HIVEFED_HIVE_ENGINE_RESULT_H

#include "core/connector.h"
#include "hive/engine_process.h"

/* A reader for hf_engine_next_batch().  "types" are OIDs; "counters" may be NULL. */
extern void *hf_engine_result_open(HfEngineStream *stream, List *types, HfCounters *counters);
extern HfBatch *hf_engine_next_batch(void *reader);

/* The SQLSTATE of an HfEngineError, or 0 if there is no such code. */
extern int hf_engine_sqlstate(uint32 code);

#endif
