/*
 * joined.h
 *		Relations of the planner's that one statement gives: joins, stand-ins, and steps above them.
 */
#ifndef HIVEFED_FDW_WHOLE_JOINED_H
#define HIVEFED_FDW_WHOLE_JOINED_H

#include "nodes/plannodes.h"

#include "fdw/planning.h"
#include "fdw/whole/whole.h"

/* The HfRelation's query has the conditions and later steps, and its table is any of those here. */
struct HfJoined
{
	HfStatement *statement;
	Node *tree;				/* a join tree over the planner's range table */
	Relids members;			/* in it */
	Relids hidden;			/* on the inner side of a semi or anti join */
	double most_rows;		/* of one member */
	const HfStandIn *alone; /* if that is the only member */
};

/* assemble.c: NULL leaves a refusal in the statement. */
extern HfPushed *hf_joined_try(PlannerInfo *root, const HfRelation *relation);

/* A key lookup's tests choose splits where they can, and filter rows where they are accepted. */
extern HfPushed *hf_joined_try_with(PlannerInfo *root, const HfRelation *relation, List *tests);
extern ForeignScan *hf_joined_plan(PlannerInfo *root, const HfRelation *relation,
								   const ForeignPath *path, List *target_list);

/* Why no remote can be given the expression, or NULL. */
extern const char *hf_executor_only(Node *expr);

#endif
