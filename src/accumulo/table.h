/*
 * table.h
 *		An Accumulo table behind a foreign table, and the connector's entries for it.
 */
#ifndef HIVEFED_ACCUMULO_TABLE_H
#define HIVEFED_ACCUMULO_TABLE_H

#include "accumulo/scanner.h"
#include "cells/table.h"

/* What HfTable's "remote" points to. */
typedef struct HfAccumuloTable
{
	HfLayout layout;
	HfInstance *instance;
	const char *id;
	List *authorizations; /* of bytea; looked up for the first scan */
	bool has_authorizations;
} HfAccumuloTable;

extern const HfConnector hf_accumulo_connector;

/* reader.c */
extern bool hf_accumulo_accepts(const HfRequest *request);
extern HfSplits hf_accumulo_splits(const HfRequest *request, HfCounters *counters);
extern void *hf_accumulo_open(const HfRequest *request, const HfSplits *splits,
							  HfCounters *counters);
extern HfBatch *hf_accumulo_next_batch(void *arg);
extern HfExplanation hf_accumulo_explain(const HfRequest *request);

/* changes.c */
extern void *hf_accumulo_begin_write(const HfTable *table, HfWriteKind kind);
extern void hf_accumulo_write_row(void *arg, const HfChange *change);
extern void hf_accumulo_end_write(void *arg);

/* describe.c */
extern List *hf_accumulo_list_tables(const HfLogin *login, const char *schema);
extern List *hf_accumulo_describe_tables(const HfLogin *login, const char *schema, List *names);

#endif
