/*
 * domain.h
 *		The values that conditions leave possible for one column.
 */
#ifndef HIVEFED_CORE_DOMAIN_H
#define HIVEFED_CORE_DOMAIN_H

#include "core/expr.h"

typedef struct HfBound
{
	bool unbounded;
	bool inclusive;
	Datum value; /* of the column's type */
} HfBound;

typedef struct HfRange
{
	HfBound low;
	HfBound high;
} HfRange;

/* Text is ordered by its bytes here, whatever the column's collation. */
typedef struct HfDomain
{
	bool null_allowed;
	List *ranges; /* ascending and disjoint; NIL allows no value */
} HfDomain;

/* Holds every value of the column for which all conditions can be true, and maybe more. */
extern HfDomain *hf_domain_of(const HfColumn *column, List *conditions);

/* Do they leave some column no value? */
extern bool hf_conditions_contradict(const HfTable *table, List *conditions);

extern bool hf_domain_is_empty(const HfDomain *domain);

/* Does the domain hold just one value, and not NULL? */
extern bool hf_domain_single_value(const HfColumn *column, const HfDomain *domain, Datum *value);

#endif
