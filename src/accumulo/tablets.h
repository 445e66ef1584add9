/*
 * tablets.h
 *		Where a table's tablets are.  A server refuses a tablet that it no longer has, so
 *		what is remembered here may be out of date.
 */
#ifndef HIVEFED_ACCUMULO_TABLETS_H
#define HIVEFED_ACCUMULO_TABLETS_H

#include "accumulo/link.h"
#include "cells/ranges.h"
#include "cells/retry.h"

typedef struct HfTablet
{
	HfKeyRange keys; /* first, for cells/ranges.h */

	/* The same as Accumulo has it: after one row, and up to another.  Without data: no bound. */
	HfBytes previous_end;
	HfBytes end;

	const char *server; /* NULL while it is on none */
} HfTablet;

typedef struct HfTablets
{
	const char *table_id;
	MemoryContext context;
	List *tablets;
	bool has_logical_time;

	/* In files; what is still in memory is not counted. */
	double bytes;
	double cells;
} HfTablets;

/* They cover all keys.  The result is valid until the table's tablets are forgotten. */
extern const HfTablets *hf_tablets_of(HfInstance *instance, const char *table_id);

/* After a failure: forgets them, checks that the table is still online, and paces the retry. */
extern void hf_tablets_relocate(HfInstance *instance, const char *table_id, HfRetry *retry,
								const char *failure);
extern void hf_tablets_forget(HfInstance *instance, const char *table_id);

/* The one that holds the row. */
extern const HfTablet *hf_tablet_of(HfInstance *instance, const char *table_id, HfBytes row);
extern HfTablet *hf_tablet_copy(const HfTablet *tablet);

/* A struct's fields. */
extern void hf_put_extent(StringInfo out, const char *table_id, const HfTablet *tablet);

#define HF_UNHOSTED_TABLET "A tablet is on no server."

/* Makes a tablet end at each key, in ascending order.  Sets "existed" where one did. */
extern void hf_tablets_split(HfInstance *instance, const char *table_id, const HfBytes *keys,
							 int count, bool *existed);

#endif
