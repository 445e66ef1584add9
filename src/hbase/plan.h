/*
 * plan.h
 *		What to ask the region servers for, to answer a request.
 */
#ifndef HIVEFED_HBASE_PLAN_H
#define HIVEFED_HBASE_PLAN_H

#include "cells/key_ranges.h"
#include "cells/rows.h"
#include "hbase/stream.h"
#include "hbase/table.h"

typedef struct HfReadPlan
{
	const HfRequest *request;
	const HfHBaseTable *remote;
	HfDecoder *decoder;
	HfScanSpec spec; /* but for its cluster and counters */
	List *cells;	 /* the HfCellNames that are asked for */
	List *filtered;	 /* the HfColumns whose values a server tests */
	List *filters;	 /* those tests */
	int exact_filters;
	bool thinned; /* of the cells that only prove a row, one is sent */
} HfReadPlan;

extern HfReadPlan *hf_hbase_plan(const HfRequest *request);

/* Do the key ranges and the filters leave just the rows that pass the conditions? */
extern bool hf_hbase_plan_is_exact(const HfReadPlan *plan);

/* Entries of both connectors. */
extern bool hf_hbase_accepts(const HfRequest *request);
extern HfSplits hf_hbase_splits(const HfRequest *request, HfCounters *counters);
extern HfExplanation hf_hbase_explain(const HfRequest *request);

#endif
