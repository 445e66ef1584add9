/*
 * cluster.h
 *		Solr's collections, and the cores that hold them.
 */
#ifndef HIVEFED_SOLR_CLUSTER_H
#define HIVEFED_SOLR_CLUSTER_H

#include "solr/client.h"

#define HF_SOLR_SHARDS_AT_ONCE 32

typedef struct HfSolrShard
{
	const char *collection; /* which an alias stands for */
	const char *core;
	const char *url; /* of the core */
	bool is_part;	 /* false for a standalone core, or a whole collection */
	bool may_lag;	 /* a whole collection with replicas that a commit does not wait for */

	/* The rest is for parts only. */
	const char *name;
	bool has_hashes;
	int32 first_hash;
	int32 last_hash;
	int state_version; /* of the collection's state that told of it */
	int misses;		   /* of requests for its documents, at cores that had held them */
} HfSolrShard;

/* How a collection's documents are spread. */
typedef struct HfSolrLayout
{
	bool may_lag;
	bool is_union;			 /* an alias for several collections */
	bool is_routed_by_hand;	 /* nothing in a document tells its shard */
	const char *route_field; /* NULL if the key tells it */
} HfSolrLayout;

extern HfSolrLayout hf_solr_fetch_layout(HfSolrClient *client, const char *collection);

/* Collections and their aliases, or the cores of a standalone server. */
extern List *hf_solr_collection_names(HfSolrClient *client);

/* The collections that an alias stands for; NIL for any other name. */
extern List *hf_solr_aliased(HfSolrClient *client, const char *name);

/* One live replica for each shard.  It is never cached, since shards split and aliases move. */
extern List *hf_solr_shards(HfSolrClient *client, const char *collection);

/* Likewise, but of an alias only those of the collection that takes its new documents. */
extern List *hf_solr_written_shards(HfSolrClient *client, const char *collection);

/* Has the reply shown that a part is not where it was listed, and is another try worthwhile? */
extern bool hf_solr_is_missed(const HfSolrShard *shard, HfHttpCall *call);

/* The shards that now hold a part's documents.  Waits first, if it has been missed before. */
extern List *hf_solr_successors(HfSolrClient *client, const HfSolrShard *shard);

/* The names of all fields that documents have or once had; those of several shards repeatedly. */
extern List *hf_solr_used_names(HfSolrClient *client, const char *collection);

/* Stands for all shards: Solr itself gathers their answers. */
extern HfSolrShard *hf_solr_whole(const HfSolrClient *client, const char *collection);

extern HfSolrReply *hf_solr_ask(HfSolrClient *client, const HfSolrShard *shard, const char *handler,
								List *params);

#endif
