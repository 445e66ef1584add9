/*
 * source.h
 *		A foreign table, matched with its Solr collection.
 */
#ifndef HIVEFED_SOLR_SOURCE_H
#define HIVEFED_SOLR_SOURCE_H

#include "core/expr.h"
#include "solr/collection.h"
#include "solr/values.h"

#define HF_SOLR_QUERY_COLUMN "solr_query"
#define HF_SOLR_SCORE_COLUMN "score"

typedef enum HfSolrRole
{
	HF_SOLR_FIELD,
	HF_SOLR_QUERY,
	HF_SOLR_SCORE,
	HF_SOLR_FACET_VALUE,
	HF_SOLR_FACET_COUNT
} HfSolrRole;

typedef struct HfSolrColumn
{
	HfSolrRole role;
	HfSolrCodec codec;
} HfSolrColumn;

typedef struct HfSolrSource
{
	HfSolrClient *client;
	const char *collection;
	HfSolrShard *whole;
	List *fixed;			   /* the parameters of option qs */
	const char *facet_mapping; /* NULL for a table of documents */
	int64 fetch_size;
	HfSolrColumn *columns; /* indexed by attnum - 1 */

	/* Each is NULL if the schema has none. */
	const HfSolrField *key;
	const HfSolrField *version;
	const HfSolrField *root;
	const HfSolrField *child_path;
} HfSolrSource;

extern void hf_solr_resolve(HfTable *table, bool planning);

static inline const HfSolrColumn *
hf_solr_column(const HfTable *table, const HfColumn *column)
{
	return &((const HfSolrSource *) table->remote)->columns[column->attnum - 1];
}

static inline bool
hf_solr_is_key(const HfSolrSource *source, const HfSolrField *field)
{
	return source->key && strcmp(field->name, source->key->name) == 0;
}

/* The field that tells a document's shard; NULL if the key does, or nothing. */
extern const HfSolrField *hf_solr_route_field(const HfSolrSource *source);

/* The field of a column, if Solr can sort and group by it and then means what SQL does. */
extern const HfSolrField *hf_solr_sortable_field(const HfTable *table, const HfExpr *expr);

#endif
