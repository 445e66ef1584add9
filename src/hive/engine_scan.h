/*
 * engine_scan.h
 *		Answers requests on Hive files by sending SQL to the engine.
 *
 * The splits' shared part is a "schema" and each split a "split", as
 * engine/protocol.h lays them out.
 */
#ifndef HIVEFED_HIVE_ENGINE_SCAN_H
#define HIVEFED_HIVE_ENGINE_SCAN_H

#include "lib/stringinfo.h"

#include "core/connector.h"

/* Positions in HfCounters. */
typedef enum HfHiveCounter
{
	HF_PARTITIONS_READ,
	HF_PARTITIONS_SKIPPED,
	HF_PARTITIONS_FETCHED, /* descriptions that the metastore sent */
	HF_BLOCKS_READ,
	HF_BLOCKS_SKIPPED,
	HF_BYTES_READ
} HfHiveCounter;

/* Entries of HfConnector. */
extern HfFit hf_engine_rate_condition(const HfTable *table, const HfExpr *condition);
extern const char *hf_engine_refusal(const HfRequest *request);
extern void *hf_engine_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters);
extern HfBatch *hf_engine_next_batch(void *reader);
extern char *hf_engine_explain(const HfRequest *request);

/* Runs any SQL over the splits, as table 0; "types" are the OIDs of its result columns. */
extern void *hf_engine_open_sql(const char *sql, List *types, const HfSplits *splits);

/* Starts the engine without waiting for it, so that it loads while the metastore answers. */
extern void hf_engine_warm_up(void);

/* Append the protocol's parts.  Strings are UTF-8 already. */
extern void hf_engine_put_uint32(StringInfo message, uint32 value);
extern void hf_engine_put_uint64(StringInfo message, uint64 value);
extern void hf_engine_put_string(StringInfo message, const char *bytes, size_t length);

/* A partition key's value in a split. */
extern void hf_engine_put_value(StringInfo message, Oid type, Datum value, bool isnull);

#endif
