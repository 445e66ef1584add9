/*
 * nodes.h
 *		Small tools for PostgreSQL's expressions.
 */
#ifndef HIVEFED_FDW_NODES_H
#define HIVEFED_FDW_NODES_H

#include "access/transam.h"
#include "nodes/makefuncs.h"

/* Does any part of it pass the test?  It does not look into subqueries. */
extern bool hf_contains(Node *node, bool (*test)(const Node *));

/* Appends a node unless an equal one is there, and gives its position, counted from 1. */
extern int hf_list_place(List **list, void *node);

extern List *hf_target_list_of(List *expressions);
extern Const *hf_bigint_constant(int64 value);

/* As a query holds its conditions: NULL for none. */
static inline Node *
hf_conjunction(List *conditions)
{
	return conditions ? (Node *) make_ands_explicit(conditions) : NULL;
}

static inline bool
hf_is_built_in(Oid object)
{
	return object < FirstGenbkiObjectId;
}

#endif
