/*
 * reader.h
 *		Answers a request with the rows of its splits.
 */
#ifndef HIVEFED_HBASE_READER_H
#define HIVEFED_HBASE_READER_H

#include "hbase/plan.h"

/* Entries of both connectors. */
extern void *hf_hbase_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters);
extern HfBatch *hf_hbase_next_batch(void *arg);

/* The splits as tasks for a scanner. */
extern List *hf_hbase_tasks(const HfSplits *splits);

/* The key in a value of HF_ROW_ID.  Returns once a write would reach the row's cells. */
extern HfBytes hf_hbase_key_to_change(const bytea *row_id);

#endif
