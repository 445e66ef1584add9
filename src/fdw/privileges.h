/*
 * privileges.h
 *		Refuses a query before its planning asks a remote anything.
 *
 * PostgreSQL checks privileges only when execution starts.  By then a remote's errors could have
 * shown names and values, and a view's owner would have been logged in.
 */
#ifndef HIVEFED_FDW_PRIVILEGES_H
#define HIVEFED_FDW_PRIVILEGES_H

#include "nodes/pathnodes.h"

/* Of the query and all its subqueries, as the rewriter left them. */
extern void hf_check_privileges_within(Query *query);

/* Of the query that is being planned, and those around it. */
extern void hf_check_privileges_around(const PlannerInfo *root);

#endif
