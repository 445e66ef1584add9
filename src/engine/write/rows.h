/*
 * rows.h
 *		Decodes a ROWS message.
 */
#ifndef HIVEFED_ENGINE_WRITE_ROWS_H
#define HIVEFED_ENGINE_WRITE_ROWS_H

#include <duckdb.h>

#include "engine/error.h"
#include "engine/request.h"

/* A chunk as in write/chunk.h, whose strings point into the message. */
extern duckdb_data_chunk hf_rows_decode(const HfEngineTable *table, GBytes *message,
										GError **error);

#endif
