/*
 * outbox.h
 *		Holds a statement's changed rows until it ends, and then hands them out in sorted rounds.
 *
 * So the statement's scans cannot meet its own rows, and an error in it writes nothing.
 */
#ifndef HIVEFED_CELLS_OUTBOX_H
#define HIVEFED_CELLS_OUTBOX_H

#include "cells/bytes.h"

typedef struct HfOutbox HfOutbox;

typedef struct HfOutgoingRow
{
	HfBytes key;
	HfBytes body; /* in the connector's own form, and not aligned */
} HfOutgoingRow;

/* "store" is its name, for messages.  The outbox lasts as long as the current memory context. */
extern HfOutbox *hf_outbox_create(const char *store);
extern void hf_outbox_add(HfOutbox *outbox, HfBytes key, HfBytes body);

/*
 * Calls "send" for each round, in a memory context that lasts as long.  Its HfOutgoingRows are
 * sorted by key, and those with one key come in the order in which they were added.
 */
extern void hf_outbox_send(HfOutbox *outbox, void (*send)(void *arg, List *rows), void *arg);

/* Counts rows that the servers have applied, so that an error can say how far it got. */
extern void hf_outbox_confirm(HfOutbox *outbox, int rows);

#endif
