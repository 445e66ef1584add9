/*
 * grouping.h
 *		Builds what PostgreSQL computes from the keys and aggregates that it fetches.
 */
#ifndef HIVEFED_FDW_GROUPING_H
#define HIVEFED_FDW_GROUPING_H

#include "nodes/primnodes.h"

/* Adds the expression to the outputs if they lack it, and gives the Var for its value. */
extern Var *hf_fetch_output(List **outputs, int varno, Node *expr);

/* Another aggregate over the same rows.  The argument may be NULL. */
extern Aggref *hf_sibling_aggregate(const Aggref *model, Oid function, Oid type, Expr *argument);

/* The quotient of a sum and a count, as PostgreSQL computes it.  NULL for other aggregates. */
extern Expr *hf_expand_average(const Aggref *aggregate);

#endif
