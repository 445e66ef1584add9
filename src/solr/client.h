/*
 * client.h
 *		A connection to Solr: sends requests, and turns its refusals into errors.
 */
#ifndef HIVEFED_SOLR_CLIENT_H
#define HIVEFED_SOLR_CLIENT_H

#include "core/connection.h"
#include "net/json.h"
#include "solr/javabin.h"
#include "solr/params.h"

/* The counters of a scan. */
enum
{
	HF_SOLR_REQUESTS,
	HF_SOLR_DOCUMENTS,
	HF_SOLR_BUCKETS,
	HF_SOLR_EXPORTS,
	HF_SOLR_PAGES
};

typedef struct HfSolrClient
{
	const HfLogin *login;
	MemoryContext context;
	const char *url; /* without a final slash */
	HfHttpClient *http;
	HfKerberos *kerberos; /* NULL without */
	bool is_standalone;	  /* false until a reply has shown it */
	List *collections;	  /* what collection.c remembers */
} HfSolrClient;

/* A reply in javabin. */
typedef struct HfSolrReply
{
	HfSolrClient *client;
	HfHttpCall *call;
	HfJavabin *in; /* NULL until reading begins */
	HfSolrValue top;
	bool has_header;
	int64 found_in_shards; /* the sum of their counts, if shards.info was asked for */
} HfSolrReply;

extern void *hf_solr_connect(const HfLogin *login);

/* Is this fit to be a part of a URL's path, as the name of a collection or core is? */
extern bool hf_solr_is_index_name(const char *name);
extern char *hf_solr_index_url(const HfSolrClient *client, const char *index);

/* Waits for the whole reply, and raises an error unless it reports success. */
extern char *hf_solr_receive(HfSolrClient *client, HfHttpCall *call);
extern HfJson *hf_solr_parse(const char *reply);

/* Waits for the status.  Does the node see the cluster otherwise than the request did? */
extern bool hf_solr_is_misdirected(HfHttpCall *call);

/* Of such an update: did a shard take all of it, and then find that its parts had taken over? */
extern bool hf_solr_was_overtaken(HfHttpCall *call);

/* "path" follows the server's URL, and may end in a query string. */
extern HfHttpCall *hf_solr_start_get(HfSolrClient *client, const char *path);
extern char *hf_solr_get(HfSolrClient *client, const char *path);

/* NULL if Solr runs without SolrCloud. */
extern HfJson *hf_solr_collections_api(HfSolrClient *client, const char *query);

/* Starts a search; "url" is a handler's. */
extern HfSolrReply *hf_solr_send(HfSolrClient *client, const char *url, List *params);

/* Skips to a top-level member, which must be there.  Errors and partial results are raised. */
extern void hf_solr_reply_seek(HfSolrReply *reply, const char *name, HfSolrValue *value);
extern void hf_solr_reply_finish(HfSolrReply *reply);

extern void hf_solr_raise_incomplete(const HfSolrClient *client, const char *detail)
	__attribute__((noreturn));

#endif
