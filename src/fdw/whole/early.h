/*
 * early.h
 *		The state of rewriting a grouped query so that it combines partial groups.
 */
#ifndef HIVEFED_FDW_WHOLE_EARLY_H
#define HIVEFED_FDW_WHOLE_EARLY_H

#include "fdw/whole/whole.h"

typedef struct HfEarly
{
	HfStatement *statement;
	const HfLowerRows *lower;
	Query *upper;
	List *upper_keys;

	List *outputs; /* keys and partial aggregates */
	List *inputs;  /* the keys that are only there for local expressions */
	List *matched; /* range table entries and subqueries whose values some of those must equal */
	bool failed;

	/* Of the node at hand. */
	int depth;	   /* in subqueries */
	bool guarded;  /* PostgreSQL might not evaluate it for every row */
	bool distinct; /* PostgreSQL would sort all its values to drop the repeats */
	Node *partner; /* what it is equated with, if that comes from other rows */
} HfEarly;

/* early_groups.c */
extern bool hf_early_has_column(const HfEarly *early, Node *expr);

/* Can the remote compute it for every row? */
extern bool hf_early_is_remote(const HfEarly *early, Node *expr);

/* Makes keys of the expression's largest remote parts.  The context is the HfEarly. */
extern Node *hf_early_on_keys(Node *expr, void *context);
extern Expr *hf_early_fetch(HfEarly *early, void *expr);

/* early_aggregates.c: what gives the aggregate's value from the partial groups. */
extern Node *hf_early_aggregate(HfEarly *early, const Aggref *aggregate);

#endif
