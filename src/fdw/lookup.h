/*
 * lookup.h
 *		Joins in which a foreign table is asked only for the other side's keys.
 *
 * PostgreSQL's hash join does the joining.  Its small side is materialized, and a node above
 * the join first reads that for keys and feeds them to the scans of the large side.  So the
 * keys only ever save work, and a scan that would get too many reads its whole table.
 */
#ifndef HIVEFED_FDW_LOOKUP_H
#define HIVEFED_FDW_LOOKUP_H

#include "nodes/execnodes.h"
#include "nodes/extensible.h"

#include "fdw/query.h"

/* The members of a ForeignPath's fdw_private, and of HfQuery.lookup. */
enum
{
	HF_LOOKUP_TESTS,	 /* "value = ANY (keys)", where the keys are a placeholder */
	HF_LOOKUP_POSITIONS, /* of each test's clause among the join's hash clauses */
	HF_LOOKUP_EXACT,	 /* for each test, whether the scan lets no other value through */
	HF_LOOKUP_BATCH_KEYS,
	HF_LOOKUP_MOST_KEYS /* beyond which a full scan is cheaper */
};

static inline List *
hf_lookup_tests(List *lookup)
{
	return lookup ? list_nth(lookup, HF_LOOKUP_TESTS) : NIL;
}

typedef struct HfLookupTotals
{
	int64 keys;
	int64 batches;
	int64 full_scans;
} HfLookupTotals;

/* lookup_paths.c */
extern void hf_lookup_install(void);

/* lookup_join.c; custom_private says whether the small side is the inner one. */
extern const CustomScanMethods hf_lookup_join_methods;

/* lookup_query.c: adds a path's tests to a bound query. */
extern void hf_query_add_lookup(PlannerInfo *root, Index index, HfQuery *query, List *lookup,
								const HfTable *table, List **parameters);

/* Notes which parameters binding has made of the tests' placeholders, and blanks those. */
extern void hf_query_place_keys(HfQuery *query, List *lookup, List *parameters);

/* Fills in the parameters' values and the arrays of keys.  A test whose array is NULL goes. */
extern HfQuery *hf_query_with_keys(const HfQuery *query, List *values, List *arrays);

/* For HfRequest.alternatives. */
extern List *hf_lookup_alternatives(const HfQuery *query, const HfTable *table, List *arrays);

/* key_feed.c: the distinct keys for one scan, in batches. */
typedef struct HfKeyFeed HfKeyFeed;

/* "values" and "collations" are those of all hash clauses, for the small side's rows. */
extern HfKeyFeed *hf_key_feed_create(List *lookup, List *values, List *collations, EState *estate,
									 HfLookupTotals *totals);

/* Reads the rows more than once, and leaves them rewound. */
extern void hf_key_feed_fill(HfKeyFeed *feed, PlanState *rows);
extern void hf_key_feed_rewind(HfKeyFeed *feed);
extern void hf_key_feed_clear(HfKeyFeed *feed);

/*
 * A Const or NULL for each test; the arrays' nth elements belong together.  No row passes the
 * tests of two batches.  There is always a first batch.
 */
extern List *hf_key_feed_next(HfKeyFeed *feed);
extern bool hf_key_feed_has_more(const HfKeyFeed *feed);

#endif
