/*
 * outward.h
 *		Finds what a query or an expression takes from the queries around it.
 */
#ifndef HIVEFED_FDW_OUTWARD_H
#define HIVEFED_FDW_OUTWARD_H

#include "nodes/nodes.h"

/* Does it use the rows or WITH queries of one of the first "levels" queries around it? */
extern bool hf_refers_outward(Node *node, int levels);
extern bool hf_uses_outer_columns(Node *node);

/* Does it use a float of a query around it, other than in a comparison? */
extern bool hf_passes_outer_floats(Node *node);

#endif
