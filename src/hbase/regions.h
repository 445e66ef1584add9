/*
 * regions.h
 *		The regions of a table, as hbase:meta lists them.
 */
#ifndef HIVEFED_HBASE_REGIONS_H
#define HIVEFED_HBASE_REGIONS_H

#include "hbase/cluster.h"

typedef struct HfRegion
{
	HfKeyRange keys; /* first, for cells/ranges.h */
	HfBytes name;
	uint64 id;
	const char *server; /* host:port; empty while it has none */
} HfRegion;

/*
 * HfRegions in order, which cover all keys.  They are kept for the connection, and are
 * valid until the table's regions are next asked for.  Raises an error if the table is
 * missing or disabled.
 */
extern List *hf_regions_of(HfCluster *cluster, const char *table);

/* Has the next call look them up again. */
extern void hf_regions_forget(HfCluster *cluster, const char *table);

extern bool hf_regions_exist(HfCluster *cluster, const char *table);

extern HfRegion *hf_region_copy(const HfRegion *region);

/* The table's size to a megabyte per region, or a guess if the servers do not tell. */
extern double hf_regions_bytes(HfCluster *cluster, const char *table);

#endif
