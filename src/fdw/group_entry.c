/*
 * group_entry.c
 *		The range table entry that holds a query's group keys, from PostgreSQL 18 on.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "fdw/group_entry.h"

List **
hf_group_keys_in(RangeTblEntry *entry)
{
#if PG_VERSION_NUM >= 180000
	if (entry->rtekind == RTE_GROUP)
		return &entry->groupexprs;
#endif
	return NULL;
}

int
hf_group_entry_index(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		if (hf_group_keys_in(lfirst(cell)))
			return foreach_current_index(cell) + 1;
	}
	return 0;
}

void
hf_drop_group_entry(Query *query)
{
#if PG_VERSION_NUM >= 180000
	int index = hf_group_entry_index(query);
	RangeTblEntry *empty = makeNode(RangeTblEntry);

	empty->rtekind = RTE_GROUP;
	query->hasGroupRTE = false;
	query->rtable = list_copy(query->rtable);
	if (index > 0)
		lfirst(list_nth_cell(query->rtable, index - 1)) = empty;
#endif
}

List *
hf_targets_with_keys(Query *query)
{
#if PG_VERSION_NUM >= 180000
	if (query->hasGroupRTE)
		return (List *) flatten_group_exprs(NULL, query, (Node *) query->targetList);
#endif
	return query->targetList;
}
