/*
 * group_entry.h
 *		The range table entry that holds a query's group keys, from PostgreSQL 18 on.
 *
 * Above the grouping, a query then has Vars of that entry in place of the keys.  Whatever
 * PostgreSQL is left to group keeps the entry, without which it would misplace HAVING.
 */
#ifndef HIVEFED_FDW_GROUP_ENTRY_H
#define HIVEFED_FDW_GROUP_ENTRY_H

#include "nodes/parsenodes.h"

/* NULL for other entries. */
extern List **hf_group_keys_in(RangeTblEntry *entry);

/* Zero if there is none. */
extern int hf_group_entry_index(const Query *query);

/* Gives the query a range table of its own, in which that entry has no keys. */
extern void hf_drop_group_entry(Query *query);

/* The target list, with the keys in place of their Vars. */
extern List *hf_targets_with_keys(Query *query);

#endif
