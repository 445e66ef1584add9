/*
 * insert.h
 *		One statement's rows for a Hive table, on their way to the engine.
 */
#ifndef HIVEFED_HIVE_WRITE_INSERT_H
#define HIVEFED_HIVE_WRITE_INSERT_H

#include "core/connector.h"

/* Entries of HfConnector. */
extern void *hf_hive_begin_write(const HfTable *table, HfWriteKind kind);
extern void hf_hive_write_row(void *state, const HfChange *change);
extern void hf_hive_end_write(void *state);
extern bool hf_hive_can_copy(List *columns);

/* Has the engine write the rows of a request to its destination. */
extern void hf_hive_copy(const HfRequest *request, const HfSplits *splits, HfCounters *counters);

#endif
