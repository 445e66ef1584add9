/*
 * ranges.h
 *		Sets of row keys, as lists of ranges.
 */
#ifndef HIVEFED_CELLS_RANGES_H
#define HIVEFED_CELLS_RANGES_H

#include "cells/bytes.h"

/* From start up to stop, which is left out.  An empty stop is the end of all keys. */
typedef struct HfKeyRange
{
	HfBytes start;
	HfBytes stop;
} HfKeyRange;

/* Does the key lie before a range's stop? */
static inline bool
hf_key_before(HfBytes key, HfBytes stop)
{
	return stop.size == 0 || hf_bytes_compare(key, stop) < 0;
}

extern HfKeyRange *hf_key_range(HfBytes start, HfBytes stop);
extern bool hf_key_range_is_one_key(const HfKeyRange *range);

/* Sorts ranges, joins those that overlap or touch, and drops empty ones. */
extern List *hf_key_ranges_normalize(List *ranges);

/* The parts of normalized ranges that lie within another. */
extern List *hf_key_ranges_within(List *ranges, HfKeyRange bounds);

/* For HfSplits.  Unpacked ranges point into the bytea. */
extern bytea *hf_key_ranges_pack(List *ranges);
extern List *hf_key_ranges_unpack(const bytea *packed);

/*
 * Regions and tablets begin with their HfKeyRange, so a table's sorted list of them serves as
 * "parts" here.  They do not cover all keys while a split or a merge is being recorded.
 */
extern bool hf_parts_cover_all_keys(List *parts);
extern int hf_part_position(List *parts, HfBytes key);

typedef struct HfShare
{
	const void *part;
	List *ranges; /* they do not point into the part */
} HfShare;

/* An HfShare for each part that has some of the normalized ranges' keys. */
extern List *hf_key_ranges_divide(List *ranges, List *parts);

#endif
