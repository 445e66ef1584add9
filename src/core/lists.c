/*
 * lists.c
 *		What PostgreSQL's lists of pointers lack.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/lists.h"

List *
hf_sort_distinct(List *items, list_sort_comparator compare)
{
	int kept = 0;
	ListCell *cell;

	list_sort(items, compare);
	foreach(cell, items)
		if (kept == 0 || compare(list_nth_cell(items, kept - 1), cell) != 0)
			*list_nth_cell(items, kept++) = *cell;
	return list_truncate(items, kept);
}

void
hf_in_batches(List *items, int size, void (*action)(List *batch, void *argument), void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (int start = 0; start < list_length(items); start += size)
	{
		List *batch = NIL;

		CHECK_FOR_INTERRUPTS();
		for (int i = start; i < Min(start + size, list_length(items)); i++)
			batch = lappend(batch, list_nth(items, i));
		action(batch, argument);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
