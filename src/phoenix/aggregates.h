/*
 * aggregates.h
 *		Phoenix's entries for reading, which add aggregates to what HBase's do.
 */
#ifndef HIVEFED_PHOENIX_AGGREGATES_H
#define HIVEFED_PHOENIX_AGGREGATES_H

#include "core/connector.h"

extern bool hf_phoenix_accepts(const HfRequest *request);
extern void *hf_phoenix_open(const HfRequest *request, const HfSplits *splits,
							 HfCounters *counters);
extern HfBatch *hf_phoenix_next_batch(void *arg);
extern HfExplanation hf_phoenix_explain(const HfRequest *request);

#endif
