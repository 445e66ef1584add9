/*
 * waits.h
 *		Wait events, which say what a backend is waiting for.
 */
#ifndef HIVEFED_CORE_WAITS_H
#define HIVEFED_CORE_WAITS_H

typedef enum HfWait
{
	HF_WAIT_NETWORK, /* none of the others */
	HF_WAIT_ACCUMULO,
	HF_WAIT_ENGINE,
	HF_WAIT_HBASE,
	HF_WAIT_HIVESERVER2,
	HF_WAIT_METASTORE,
	HF_WAIT_PAUSE,
	HF_WAIT_SOLR,
	HF_WAIT_STORAGE,
	HF_WAIT_ZOOKEEPER
} HfWait;

/* For WaitLatch() and the like.  The first call for each may raise an error. */
extern uint32 hf_wait_event(HfWait wait);

/* NULL if the event is not one of ours. */
extern const char *hf_wait_event_name(uint32 event);

#endif
