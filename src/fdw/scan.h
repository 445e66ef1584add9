/*
 * scan.h
 *		The state of a running ForeignScan.
 */
#ifndef HIVEFED_FDW_SCAN_H
#define HIVEFED_FDW_SCAN_H

#include "nodes/execnodes.h"

#include "core/progress.h"
#include "fdw/lookup.h"
#include "fdw/whole/whole.h"

typedef struct HfReadAhead HfReadAhead;
typedef struct HfSharedScan HfSharedScan;

typedef struct HfScanTotals
{
	int64 splits;
	int64 rows_ahead;
	HfCounters remote;
} HfScanTotals;

typedef struct HfScan
{
	ForeignScanState *node;
	HfQuery *query;
	HfCopy *destination; /* NULL unless the rows bypass PostgreSQL: see direct_copy.h */
	List *parameters;	 /* ExprStates */
	HfScanTotals totals;
	HfMeter *meter;
	HfKeyFeed *keys; /* NULL unless a join feeds it keys */

	/* NULL until needed, so that a scan that never runs asks its remote nothing. */
	HfTable *table;
	HfStatement *statement; /* for a whole query, of which that table is any one */

	/* Valid until the parameters or keys change. */
	MemoryContext request_context;
	HfRequest *request;
	HfSplits *splits;

	/* Valid while one set of splits is read. */
	MemoryContext reader_context;
	void *reader;
	bool started; /* since the last rescan */

	MemoryContext batch_context;
	HfBatch *batch;
	int next_row;

	/* Output n goes to attribute positions[n] of the slot, from which "finish" projects. */
	TupleTableSlot *output_slot;
	int noutputs;
	int *positions;
	ProjectionInfo *finish; /* NULL if that slot is the scan's own */

	HfSharedScan *shared; /* NULL unless workers share the splits */
	HfReadAhead *ahead;	  /* NULL unless it is read together with other servers */
} HfScan;

/* scan.c: NULL for any other node. */
extern HfScan *hf_scan_of(PlanState *node);

extern HfRequest *hf_scan_make_request(HfScan *scan, const HfQuery *query);
extern HfSplits *hf_scan_splits(HfScan *scan);

/* Makes sure that there is a reader; false at the end. */
extern bool hf_scan_open(HfScan *scan);

/* The batch may be empty.  Its rows are then taken, until that gives NULL. */
extern void hf_scan_read_batch(HfScan *scan);
extern TupleTableSlot *hf_scan_take_row(HfScan *scan);
extern void hf_scan_rewind(HfScan *scan);

/* parallel.c: reports the totals so far, and takes splits that nobody has; false if none is left.
 */
extern bool hf_claim_splits(HfScan *scan, HfSplits *claimed);

#endif
