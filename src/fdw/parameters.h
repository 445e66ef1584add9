/*
 * parameters.h
 *		Separates what varies by row from what is fixed for one scan.
 *
 * "Binding" replaces each subexpression that uses no column of the table, such as
 * an outer column or "current_date - 7", by a numbered Param.  PostgreSQL evaluates
 * those subexpressions when the scan starts, and the remote sees constants.
 */
#ifndef HIVEFED_FDW_PARAMETERS_H
#define HIVEFED_FDW_PARAMETERS_H

#include "fdw/query.h"

/* The varno of every Var in a bound expression. */
#define HF_BOUND_VARNO 1

/* These append the replaced subexpressions to *parameters; Param n stands for the nth. */
extern Node *hf_bind(PlannerInfo *root, Index index, Node *node, List **parameters);
extern HfQuery *hf_bind_query(PlannerInfo *root, Index index, const HfQuery *query,
							  List **parameters);

/*
 * Likewise for a copy of a statement on several tables, and for a condition on split keys that is
 * "depth" queries down in it.  What is replaced is given in the terms of the top query.
 */
extern Query *hf_bind_statement(Query *statement, List **parameters);
extern Node *hf_bind_key_condition(Node *condition, int depth, List **parameters);

/* Is it a part of a query that is no expression? */
extern bool hf_is_clause(const Node *node);

/* Unlike CASE and OR. */
extern bool hf_evaluates_all_arguments(const Node *node);

/* These put the nth value in the place of Param n. */
extern Node *hf_with_values(Node *bound, List *values);
extern HfQuery *hf_query_with_values(const HfQuery *query, List *constants);

#endif
