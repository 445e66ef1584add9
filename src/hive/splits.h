/*
 * splits.h
 *		Cuts the files that a request needs into splits, or estimates their size.
 */
#ifndef HIVEFED_HIVE_SPLITS_H
#define HIVEFED_HIVE_SPLITS_H

#include "core/connector.h"
#include "hive/source.h"

/* Entries of HfConnector. */
extern HfSplits hf_hive_splits(const HfRequest *request, HfCounters *counters);
extern HfEstimate hf_hive_estimate(const HfRequest *request);

/* The splits of these partitions, with none larger than "size" unless it must be. */
extern HfSplits hf_partition_splits(HfSource *source, const HfLogin *login, List *partitions,
									int64 size);

#define HF_PARTITIONS_LISTED_AHEAD 256

/* Lists that many of the described partitions side by side, from the one at "first". */
extern void hf_list_partitions_ahead(const HfSource *source, List *partitions, int first);

#endif
