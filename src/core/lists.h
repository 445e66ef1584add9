/*
 * lists.h
 *		What PostgreSQL's lists of pointers lack.
 */
#ifndef HIVEFED_CORE_LISTS_H
#define HIVEFED_CORE_LISTS_H

#include "nodes/pg_list.h"

/* In place; of equal items one stays. */
extern List *hf_sort_distinct(List *items, list_sort_comparator compare);

/* Gives the action up to "size" items at a time, in a memory context that lasts for those. */
extern void hf_in_batches(List *items, int size, void (*action)(List *batch, void *argument),
						  void *argument);

#endif
