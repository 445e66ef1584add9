/*
 * grouping.h
 *		Builds aggregates from others.
 */
#ifndef HIVEFED_FDW_GROUPING_H
#define HIVEFED_FDW_GROUPING_H

#include "nodes/primnodes.h"

/* Another aggregate over the same rows. */
extern Aggref *hf_sibling_aggregate(const Aggref *model, Oid function, Oid type, Expr *argument);

/* The quotient of a sum and a count, as PostgreSQL computes it.  NULL for other aggregates. */
extern Expr *hf_expand_average(const Aggref *aggregate);

extern Expr *hf_implicit_cast(Oid function, Oid type, Expr *operand);

#endif
