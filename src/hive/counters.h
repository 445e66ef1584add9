/*
 * counters.h
 *		The Hive connector's figures for EXPLAIN ANALYZE.
 */
#ifndef HIVEFED_HIVE_COUNTERS_H
#define HIVEFED_HIVE_COUNTERS_H

/* Positions in HfCounters. */
typedef enum HfHiveCounter
{
	HF_PARTITIONS_READ,
	HF_PARTITIONS_SKIPPED,
	HF_PARTITIONS_FETCHED, /* descriptions that the metastore sent */
	HF_BLOCKS_READ,
	HF_BLOCKS_SKIPPED,
	HF_BYTES_READ
} HfHiveCounter;

#endif
