/*
 * sender.h
 *		Gets a batch of changes to the servers of their rows.
 */
#ifndef HIVEFED_HBASE_SENDER_H
#define HIVEFED_HBASE_SENDER_H

#include "hbase/cluster.h"

/* It is applied whole or not at all. */
typedef struct HfRowChange
{
	HfBytes key;
	HfBytes cells; /* a block of puts and deletes; without any, the row is deleted */
	int ncells;
	bool deletes; /* anything */
} HfRowChange;

typedef struct HfSender HfSender;

extern HfSender *hf_sender_create(HfCluster *cluster, const char *table);

/* The HfRowChanges are sorted by key, with each key once.  They must last until they are awaited.
 */
extern void hf_sender_send(HfSender *sender, List *changes);

/* Returns once the last batch is applied, and the next may be sent. */
extern void hf_sender_await(HfSender *sender);

/* How many changes the servers have confirmed. */
extern int64 hf_sender_applied(const HfSender *sender);

#endif
