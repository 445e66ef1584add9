/*
 * sender.h
 *		Gets mutations to the servers of their tablets.
 */
#ifndef HIVEFED_ACCUMULO_SENDER_H
#define HIVEFED_ACCUMULO_SENDER_H

#include "accumulo/instance.h"
#include "cells/outbox.h"

typedef struct HfMutationSender
{
	HfInstance *instance;
	const char *table_id;
	HfOutbox *outbox;
	int rows_per_call;
} HfMutationSender;

/* "entries" are in the form of Accumulo's Mutation.  A server applies them all or none. */
extern void hf_mutation_sender_add(HfMutationSender *sender, HfBytes row, HfBytes entries,
								   int count);

/* Returns once the servers have applied everything. */
extern void hf_mutation_sender_finish(HfMutationSender *sender);

#endif
