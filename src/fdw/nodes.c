/*
 * nodes.c
 *		Small tools for PostgreSQL's expressions.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "fdw/nodes.h"

typedef struct Search
{
	bool (*test)(const Node *);
} Search;

static bool
passes(Node *node, void *search)
{
	return node &&
		   (((Search *) search)->test(node) || expression_tree_walker(node, passes, search));
}

bool
hf_contains(Node *node, bool (*test)(const Node *))
{
	return passes(node, &(Search){test});
}

int
hf_list_place(List **list, void *node)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, *list)
	{
		if (equal(lfirst(cell), node))
			return foreach_current_index(cell) + 1;
	}
	*list = lappend(*list, node);
	return list_length(*list);
}

List *
hf_target_list_of(List *expressions)
{
	List *entries = NIL;
	ListCell *cell;

	foreach(cell, expressions)
	{
		AttrNumber position = (AttrNumber) (foreach_current_index(cell) + 1);

		entries = lappend(entries, makeTargetEntry(lfirst(cell), position, NULL, false));
	}
	return entries;
}

Const *
hf_bigint_constant(int64 value)
{
	return makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
					 FLOAT8PASSBYVAL);
}
