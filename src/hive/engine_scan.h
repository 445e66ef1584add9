/*
 * engine_scan.h
 *		Answers requests on Hive files by sending SQL to the engine.
 */
#ifndef HIVEFED_HIVE_ENGINE_SCAN_H
#define HIVEFED_HIVE_ENGINE_SCAN_H

#include "core/connector.h"

/* Entries of HfConnector. */
extern HfFit hf_engine_rate_condition(const HfTable *table, const HfExpr *condition);
extern const char *hf_engine_refusal(const HfRequest *request);
extern void *hf_engine_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters);
extern char *hf_engine_explain(const HfRequest *request);

/* Runs any SQL over the splits, as table 0; "types" are the OIDs of its result columns. */
extern void *hf_engine_open_sql(const char *sql, List *types, const HfSplits *splits);

#endif
