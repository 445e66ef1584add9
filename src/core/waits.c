/*
 * waits.c
 *		Wait events, which say what a backend is waiting for.
 */
#include "postgres.h"

#include "utils/wait_event.h"

#include "core/compat.h"
#include "core/waits.h"

static const char *const names[] = {
	[HF_WAIT_NETWORK] = "HivefedNetwork",
	[HF_WAIT_ACCUMULO] = "HivefedAccumulo",
	[HF_WAIT_ENGINE] = "HivefedEngine",
	[HF_WAIT_HBASE] = "HivefedHBase",
	[HF_WAIT_HIVESERVER2] = "HivefedHiveServer2",
	[HF_WAIT_METASTORE] = "HivefedMetastore",
	[HF_WAIT_PAUSE] = "HivefedPause",
	[HF_WAIT_SOLR] = "HivefedSolr",
	[HF_WAIT_STORAGE] = "HivefedStorage",
	[HF_WAIT_ZOOKEEPER] = "HivefedZooKeeper",
};

uint32
hf_wait_event(HfWait wait)
{
	static uint32 events[lengthof(names)];

	if (!events[wait])
		events[wait] = hf_new_wait_event(names[wait], wait);
	return events[wait];
}

const char *
hf_wait_event_name(uint32 event)
{
	for (size_t wait = 0; wait < lengthof(names); wait++)
	{
		if (hf_wait_event((HfWait) wait) == event)
			return names[wait];
	}
	return NULL;
}
