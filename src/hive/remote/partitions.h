/*
 * partitions.h
 *		Names the partitions that PostgreSQL has chosen, in a condition for HiveServer2.
 */
#ifndef HIVEFED_HIVE_REMOTE_PARTITIONS_H
#define HIVEFED_HIVE_REMOTE_PARTITIONS_H

#include "core/connector.h"

/* Does HiveServer2 compare the values of such a key as they are parsed here? */
extern bool hf_key_can_be_listed(const HfColumn *column);

/* NULL if the request has no key filter, and a constant if it leaves no partition. */
extern HfExpr *hf_partition_condition(const HfRequest *request, HfCounters *counters);

#endif
