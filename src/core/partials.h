/*
 * partials.h
 *		Merges partial aggregates into the groups of a request, in bounded memory.
 *
 * A partial row stands for some rows of one group, such as those on one shard.  It has
 * a value for each of the request's group keys, and then one for each of its outputs:
 *
 *		a group key			ignored
 *		count(DISTINCT x)	the x of those rows, which they must share
 *		other aggregates	the aggregate over those rows
 */
#ifndef HIVEFED_CORE_PARTIALS_H
#define HIVEFED_CORE_PARTIALS_H

#include "core/connector.h"

typedef struct HfPartials HfPartials;

/* Can this grouped request be answered so?  No HAVING, order or limit can. */
extern bool hf_partials_accept(const HfRequest *request);

/*
 * Unless an error comes between, finish or discard must follow before the scan returns.  Rows may
 * come in any order, but long runs in the stated one need no sorting.
 */
extern HfPartials *hf_partials_begin(const HfRequest *request, bool descending);
extern void hf_partials_add(HfPartials *partials, const Datum *values, const bool *isnull);
extern void hf_partials_finish(HfPartials *partials);
extern void hf_partials_discard(HfPartials *partials);

/* The request's outputs; NULL at the end. */
extern HfBatch *hf_partials_next_batch(HfPartials *partials);

#endif
