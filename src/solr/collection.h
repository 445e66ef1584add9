/*
 * collection.h
 *		What a connection remembers of each collection: its schema, size and layout.
 */
#ifndef HIVEFED_SOLR_COLLECTION_H
#define HIVEFED_SOLR_COLLECTION_H

#include "solr/cluster.h"
#include "solr/schema.h"

/* Checked against the server once per statement.  It is valid until the next call. */
extern const HfSolrSchema *hf_solr_schema(HfSolrClient *client, const char *name);

/* The collections behind an alias, but for the first, whose schema stands for the alias. */
extern List *hf_solr_other_members(HfSolrClient *client, const char *name);

/* How many documents there were at most a minute ago. */
extern int64 hf_solr_document_estimate(HfSolrClient *client, const char *name);

/* At most a minute old too, unless it must be of this statement.  Valid until the next call. */
extern const HfSolrLayout *hf_solr_layout(HfSolrClient *client, const char *name, bool is_urgent);

#endif
