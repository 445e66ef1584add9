/*
 * sender.h
 *		Gets changes to the servers of their rows.
 */
#ifndef HIVEFED_HBASE_SENDER_H
#define HIVEFED_HBASE_SENDER_H

#include "cells/outbox.h"
#include "hbase/regions.h"

/* It is applied whole or not at all. */
typedef struct HfRowChange
{
	HfBytes key;
	HfBytes cells; /* a block of puts and deletes; without any, the row is deleted */
	int ncells;
	bool deletes; /* anything */

	/* The sender's own. */
	bool applied;
	const HfRegion *region;
} HfRowChange;

typedef struct HfSender
{
	HfCluster *cluster;
	const char *table;
	HfOutbox *outbox; /* learns what is applied */
	int rows_per_call;
	int calls_at_once;
} HfSender;

/* The HfRowChanges are sorted by key, with each key once.  Applies all, and frees the list. */
extern void hf_send_changes(const HfSender *sender, List *changes);

#endif
