/*
 * facet_table.c
 *		Option facet_mapping: the facet that option qs asks for, as values and counts.
 */
#include "postgres.h"

#include "solr/readers.h"
#include "solr/rows.h"

#define BATCH_ROWS 1024

typedef struct Reader
{
	const HfRequest *request;
	HfCounters *counters;
	HfSolrReply *reply;

	/* The maps that lead to the buckets: all facets, one kind, one field, its counts. */
	HfSolrValue path[4];
	int depth;
} Reader;

static bool
is_mapping(const HfSolrSource *source, const char *mapping)
{
	return strcmp(source->facet_mapping, mapping) == 0;
}

static bool
accepts(const HfRequest *request)
{
	return !request->grouped && !request->order_by && request->limit == -1 && request->offset == 0;
}

static List *
params_for(const HfRequest *request)
{
	const HfSolrSource *source = request->table->remote;
	bool is_queries = is_mapping(source, "queries");
	const char *name =
		is_queries ? "facet.query" : (is_mapping(source, "fields") ? "facet.field" : "facet.range");
	int asked = list_length(hf_solr_values_of(source->fixed, name));
	List *params = hf_solr_with(hf_solr_query_make(request).params, "rows", "0");

	if (asked == 0 || (asked > 1 && !is_queries))
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				 errmsg("option \"qs\" of foreign table \"%s\" must have %s parameter %s",
						request->table->name, is_queries ? "a" : "exactly one", name),
				 errdetail("Its option \"facet_mapping\" is \"%s\".", source->facet_mapping)));

	/* Of two parameters with one name, Solr takes the first.  Its own limit would be 100. */
	return hf_solr_with(hf_solr_with(params, "facet", "true"), "facet.limit", "-1");
}

static void
require_member(HfJavabin *in, HfSolrValue *map, const char *name, HfSolrValue *value)
{
	if (name ? !hf_javabin_seek(in, map, name, value) : !hf_javabin_member(in, map, value))
		hf_javabin_malformed();
}

static void
add_row(const HfRequest *request, const HfJavabinName *name, const HfSolrValue *count,
		HfBatch *batch)
{
	HfSolrValue value = {HF_VALUE_STRING, .bytes = name->text, .length = name->length};
	ListCell *cell;

	foreach(cell, request->outputs)
	{
		const HfSolrColumn *column =
			hf_solr_column(request->table, ((const HfExpr *) lfirst(cell))->column);

		/* facet.missing gives a bucket without a name. */
		if (column->role == HF_SOLR_QUERY || (column->role == HF_SOLR_FACET_VALUE && !name->text))
			continue;
		batch->values[foreach_current_index(cell)][batch->nrows] = hf_solr_decode_all(
			&column->codec, column->role == HF_SOLR_FACET_VALUE ? &value : count, 1);
		batch->isnull[foreach_current_index(cell)][batch->nrows] = false;
	}
	batch->nrows++;
}

/* The reply is read at once, since Solr would not wait for a paused cursor. */
static void *
open_reader(const HfRequest *request, HfCounters *counters)
{
	const HfSolrSource *source = request->table->remote;
	HfSolrReply *reply = hf_solr_ask(source->client, source->whole, "select", params_for(request));
	Reader *reader = palloc(sizeof(Reader));
	HfSolrValue *path = reader->path;

	hf_http_receive_all(list_make1(reply->call));
	counters->values[HF_SOLR_REQUESTS]++;
	*reader = (Reader){request, counters, reply};

	hf_solr_reply_seek(reply, "facet_counts", &path[0]);
	require_member(reply->in, &path[0], psprintf("facet_%s", source->facet_mapping),
				   &path[++reader->depth]);
	if (!is_mapping(source, "queries"))
		require_member(reply->in, &path[1], NULL, &path[++reader->depth]);
	if (is_mapping(source, "ranges"))
		require_member(reply->in, &path[2], "counts", &path[++reader->depth]);
	return reader;
}

static HfBatch *
next_batch(void *state)
{
	Reader *reader = state;
	HfJavabin *in = reader->reply->in;
	HfBatch *batch = hf_batch_make(list_length(reader->request->outputs), BATCH_ROWS);
	const HfJavabinName *name;
	HfSolrValue count;

	while (batch->nrows < BATCH_ROWS &&
		   (name = hf_javabin_member(in, &reader->path[reader->depth], &count)))
		add_row(reader->request, name, &count, batch);
	hf_solr_fill_argument(reader->request, batch);
	reader->counters->values[HF_SOLR_BUCKETS] += batch->nrows;
	if (batch->nrows > 0)
		return batch;

	for (int depth = reader->depth; depth >= 0; depth--)
		hf_javabin_skip(in, &reader->path[depth]);
	hf_solr_reply_finish(reader->reply);
	return NULL;
}

const HfSolrReader hf_solr_facet_table_reader = {accepts, params_for, open_reader, next_batch};
