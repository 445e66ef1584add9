/*
 * engine_request.h
 *		Writes a request to the engine.
 *
 * The splits' shared part is a "schema" and each split a "split", as
 * engine/protocol.h lays them out.
 */
#ifndef HIVEFED_HIVE_ENGINE_REQUEST_H
#define HIVEFED_HIVE_ENGINE_REQUEST_H

#include "lib/stringinfo.h"

#include "core/connector.h"
#include "hive/engine_process.h"

/* Append the protocol's parts.  Strings are UTF-8 already. */
extern void hf_engine_put_uint32(StringInfo message, uint32 value);
extern void hf_engine_put_uint64(StringInfo message, uint64 value);
extern void hf_engine_put_string(StringInfo message, const char *bytes, size_t length);
extern void hf_engine_put_text(StringInfo message, const char *text);

/* A partition key's value in a split. */
extern void hf_engine_put_value(StringInfo message, Oid type, Datum value, bool isnull);

/* The SQL is in the database's encoding.  "wide_sql" may be empty. */
extern void hf_engine_send_request(HfEngineStream *stream, const char *sql, const char *wide_sql,
								   const HfSplits *splits);

#endif
