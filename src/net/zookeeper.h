/*
 * zookeeper.h
 *		Reads nodes from a ZooKeeper ensemble.
 */
#ifndef HIVEFED_NET_ZOOKEEPER_H
#define HIVEFED_NET_ZOOKEEPER_H

#include "nodes/pg_list.h"

#define HF_ZOOKEEPER_PORT 2181

typedef struct HfZooKeeper HfZooKeeper;

/*
 * A session, from its first call on, with the first of the HfEndpoints that answers.  It ends
 * with the current memory context, and nothing keeps it alive in between calls, so use it at once.
 */
extern HfZooKeeper *hf_zookeeper_open(List *endpoints, int timeout_ms);

/* NULL if there is no such node. */
extern bytea *hf_zookeeper_get(HfZooKeeper *session, const char *path);

/* The names of a node's children; NIL also if there is no such node. */
extern List *hf_zookeeper_children(HfZooKeeper *session, const char *path);

#endif
