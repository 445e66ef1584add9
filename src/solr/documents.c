/*
 * documents.c
 *		Streams documents, from all shards at once.
 *
 * A reply states its count before its documents.  So each request guesses how many there
 * are, and is made again in a better way if there are more:
 *
 *		a few				one request that Solr spreads over the shards
 *		up to fetch_size	one request for each shard, which is a snapshot of it
 *		more				an export if docValues hold all fields, else pages in key order
 *
 * An export costs Solr more for each document and less for each field, so wide rows
 * are exported sooner.
 */
#include "postgres.h"

#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "solr/readers.h"
#include "solr/rows.h"

#define FEW_DOCUMENTS 100
#define MAX_PUSHED_LIMIT 10000

#define WIDE_ROW_FIELDS 4
#define MAX_SELECTED_WIDE_ROWS 20000

#define MAX_BATCH_ROWS 1024
#define MAX_BATCH_BYTES (8 * 1024 * 1024)
#define FIRST_BATCH_ROWS 16

/* Solr drops a reply that is left unread for two minutes. */
#define SLOW_CONSUMER_MS 2000

typedef enum Way
{
	LIMITED,
	GUESSING_FEW,
	SELECTING,
	EXPORTING,
	PAGING
} Way;

typedef struct Stream
{
	const HfSolrShard *shard;
	Way way;
	int64 rows;			/* asked for */
	int64 found;		/* as the last reply said */
	const char *cursor; /* PAGING */
	int64 paged;		/* documents so far */

	/* Of the request in flight. */
	MemoryContext context;
	HfSolrReply *reply;
	bool in_documents;
	HfSolrValue response;
	HfSolrValue documents;
	int64 received;
} Stream;

typedef struct Reader
{
	const HfRequest *request;
	const HfSolrSource *source;
	HfCounters *counters;
	MemoryContext context;
	HfSolrRows *rows;
	List *params;

	List *streams; /* in flight, the one that was read longest ago first */
	List *waiting;

	int64 rows_given;
	int batch_rows;
	TimestampTz last_call;
	bool is_in_cursor;
} Reader;

static bool
accepts(const HfRequest *request)
{
	const HfSolrSource *source = request->table->remote;
	int64 most = Min(source->fetch_size, MAX_PUSHED_LIMIT);

	/* PostgreSQL sorts many rows faster than Solr does, and can stop a stream by itself. */
	if (request->limit == -1)
		return request->offset == 0 && !request->order_by;
	return request->limit >= 0 && request->offset >= 0 &&
		   request->offset <= most - request->limit && hf_solr_can_sort(request);
}

static List *
params_for(const HfRequest *request, HfSolrRows **rows)
{
	HfSolrQuery query = hf_solr_query_make(request);
	const char *sort = hf_solr_sort(request, &query);
	List *params;

	*rows = hf_solr_rows_make(request, &query);
	params = hf_solr_with(query.params, "fl", (*rows)->field_list);
	if (sort)
		params = hf_solr_with(params, "sort", sort);
	if (request->offset > 0)
		params = hf_solr_with_number(params, "start", request->offset);
	return params;
}

static List *
explained_params(const HfRequest *request)
{
	HfSolrRows *rows;
	List *params = params_for(request, &rows);

	return request->limit >= 0 ? hf_solr_with_number(params, "rows", request->limit) : params;
}

static void
send_request(Reader *reader, Stream *stream, Way way, int64 rows)
{
	MemoryContext caller = MemoryContextSwitchTo(stream->context);
	List *params = reader->params;

	MemoryContextReset(stream->context);
	stream->way = way;
	stream->rows = rows;
	stream->in_documents = false;
	stream->received = 0;

	if (way != EXPORTING)
		params = hf_solr_with_number(params, "rows", rows);
	if (way == EXPORTING)
		params = hf_solr_with(params, "sort", HF_SOLR_VERSION_FIELD " asc");
	else if (way == PAGING)
		params = hf_solr_with(hf_solr_with(params, "cursorMark", stream->cursor), "sort",
							  psprintf("%s asc", reader->source->key->name));
	else if (way != SELECTING && rows + reader->request->offset <= FEW_DOCUMENTS)
		params = hf_solr_with(params, "distrib.singlePass", "true");
	if ((way == LIMITED || way == GUESSING_FEW) && !stream->shard->is_part)
		params = hf_solr_with(params, "shards.info", "true");

	stream->reply = hf_solr_ask(reader->source->client, stream->shard,
								way == EXPORTING ? "export" : "select", params);
	reader->counters->values[HF_SOLR_REQUESTS]++;
	reader->counters->values[HF_SOLR_EXPORTS] += way == EXPORTING;
	reader->counters->values[HF_SOLR_PAGES] += way == PAGING;
	MemoryContextSwitchTo(caller);
}

static Stream *
add_stream(Reader *reader, const HfSolrShard *shard, Way way, int64 rows)
{
	Stream *stream = palloc0(sizeof(Stream));

	*stream = (Stream){shard, way, rows, .cursor = "*"};
	stream->context =
		AllocSetContextCreate(reader->context, "hivefed Solr stream", ALLOCSET_DEFAULT_SIZES);
	reader->waiting = lappend(reader->waiting, stream);
	return stream;
}

static void
start_waiting_streams(Reader *reader)
{
	while (reader->waiting && list_length(reader->streams) < HF_SOLR_SHARDS_AT_ONCE)
	{
		Stream *stream = linitial(reader->waiting);

		reader->waiting = list_delete_first(reader->waiting);
		reader->streams = lappend(reader->streams, stream);
		send_request(reader, stream, stream->way, stream->rows);
	}
}

/* Solr sets memory aside for all the rows that are asked for. */
static int64
room_for(int64 documents, int64 most)
{
	return Min(2 * documents + FEW_DOCUMENTS, most);
}

static int64
most_to_select(const Reader *reader)
{
	if (reader->rows->is_exportable && list_length(reader->rows->targets) >= WIDE_ROW_FIELDS)
		return Min(reader->source->fetch_size, MAX_SELECTED_WIDE_ROWS);
	return reader->source->fetch_size;
}

static void
add_shard_streams(Reader *reader, int64 documents)
{
	const HfSolrSource *source = reader->source;
	List *shards = hf_solr_shards(source->client, source->collection);
	int64 most = most_to_select(reader);
	bool only_counts = documents > most * list_length(shards);
	ListCell *cell;

	foreach(cell, shards)
		add_stream(reader, lfirst(cell), SELECTING, only_counts ? 0 : room_for(documents, most));
}

static void
end_stream(Reader *reader, Stream *stream)
{
	MemoryContextDelete(stream->context);
	reader->streams = list_delete_ptr(reader->streams, stream);
	start_waiting_streams(reader);
}

static void
read_count(const Reader *reader, Stream *stream)
{
	HfJavabin *in = stream->reply->in;
	HfSolrValue counts;
	HfSolrValue value;

	if (stream->response.kind == HF_VALUE_MAP)
	{
		if (!hf_javabin_seek(in, &stream->response, "numFound", &value))
			hf_javabin_malformed();
		stream->found = value.integer;
		if (!hf_javabin_seek(in, &stream->response, "docs", &stream->documents))
			hf_javabin_malformed();
		return;
	}

	/* The count, the start, the highest score, and whether the count is exact. */
	if (!hf_javabin_element(in, &stream->response, &counts))
		hf_javabin_malformed();
	for (int i = 0; hf_javabin_element(in, &counts, &value); i++)
	{
		if (i == 0)
		{
			hf_javabin_expect(&value, HF_VALUE_INTEGER);
			stream->found = value.integer;
		}
		else if (value.kind == HF_VALUE_BOOL && !value.integer)
			hf_solr_raise_incomplete(reader->source->client, "Its count is not exact.");
	}
	if (!hf_javabin_element(in, &stream->response, &stream->documents))
		hf_javabin_malformed();
}

static void
ask_for_more(Reader *reader, Stream *stream, bool may_export)
{
	const HfSolrSource *source = reader->source;
	bool has_key = source->key && hf_solr_is_identifier(source->key->name);

	if (may_export && reader->rows->is_exportable && stream->found > most_to_select(reader))
		send_request(reader, stream, EXPORTING, 0);
	else if (stream->found <= source->fetch_size)
		send_request(reader, stream, SELECTING, room_for(stream->found, source->fetch_size));
	else if (has_key)
		send_request(reader, stream, PAGING, source->fetch_size);
	else
		send_request(reader, stream, SELECTING, room_for(stream->found, PG_INT32_MAX));
}

static void
add_limited_shard_streams(Reader *reader)
{
	const HfRequest *request = reader->request;
	ListCell *cell;

	if (request->order_by || request->offset > 0)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("Solr cannot order or skip documents that have the same key"),
				 errdetail("Several shards of \"%s\" hold one key, and Solr would give only one of "
						   "the documents.",
						   reader->source->collection),
				 errhint("Select from a subquery that ends in OFFSET 0, and put ORDER BY and LIMIT "
						 "outside it.")));
	foreach(cell, hf_solr_shards(reader->source->client, reader->source->collection))
		add_stream(reader, lfirst(cell), LIMITED, request->limit);
}

/* A place in the order of keys holds for the parts of a shard too. */
static void
follow_shard(Reader *reader, Stream *stream)
{
	ListCell *cell;

	foreach(cell, hf_solr_successors(reader->source->client, stream->shard))
	{
		Stream *heir = add_stream(reader, lfirst(cell), stream->way, stream->rows);

		heir->found = stream->found;
		heir->cursor = stream->cursor;
	}
	end_stream(reader, stream);
}

static void
begin_reply(Reader *reader, Stream *stream)
{
	int64 selected = stream->found;
	bool has_dropped;

	hf_solr_reply_seek(stream->reply, "response", &stream->response);
	read_count(reader, stream);
	stream->in_documents = true;

	/* Of the documents that share a key, as in an alias they may, Solr passes only one on. */
	has_dropped = stream->reply->found_in_shards > stream->found;

	/* The export handler lacks any filters that the select handler is configured to add. */
	if (stream->way == EXPORTING && stream->found != selected)
		ask_for_more(reader, stream, false);
	else if (stream->way == SELECTING && stream->found > stream->rows)
		ask_for_more(reader, stream, true);
	else if (has_dropped || (stream->way == GUESSING_FEW && stream->found > stream->rows))
	{
		/* Read to its end, so that the connection is kept. */
		hf_javabin_skip(stream->reply->in, &stream->documents);
		hf_solr_reply_finish(stream->reply);
		if (stream->way == LIMITED)
			add_limited_shard_streams(reader);
		else
			add_shard_streams(reader, stream->found);
		end_stream(reader, stream);
	}
}

static void
end_reply(Reader *reader, Stream *stream)
{
	int64 promised = Max(stream->found - reader->request->offset, 0);
	HfSolrValue cursor;
	bool has_more = false;

	hf_javabin_skip(stream->reply->in, &stream->response);
	if (stream->way == PAGING)
	{
		hf_solr_reply_seek(stream->reply, "nextCursorMark", &cursor);

		/* A handler may be set up to give shorter pages. */
		stream->paged += stream->received;
		has_more = stream->received == stream->rows ||
				   (stream->received > 0 && stream->paged < stream->found);
		stream->cursor = hf_solr_value_text(&cursor);
	}
	hf_solr_reply_finish(stream->reply);

	if (stream->way == LIMITED)
		promised = Min(promised, stream->rows);
	if (stream->way != PAGING && stream->received != promised)
		hf_solr_raise_incomplete(reader->source->client,
								 psprintf("It sent " INT64_FORMAT " of " INT64_FORMAT " documents.",
										  stream->received, promised));
	if (has_more)
		send_request(reader, stream, PAGING, stream->rows);
	else
		end_stream(reader, stream);
}

static void *
open_reader(const HfRequest *request, HfCounters *counters)
{
	const HfSolrSource *source = request->table->remote;
	Reader *reader = palloc0(sizeof(Reader));
	int64 few = Min(FEW_DOCUMENTS, source->fetch_size);
	int64 documents = hf_solr_document_estimate(source->client, source->collection);

	reader->request = request;
	reader->source = source;
	reader->counters = counters;
	reader->context = CurrentMemoryContext;
	reader->params = params_for(request, &reader->rows);
	reader->batch_rows = FIRST_BATCH_ROWS;
	reader->is_in_cursor = ActivePortal && ActivePortal->name[0] != '\0';

	if (request->limit >= 0)
		add_stream(reader, source->whole, LIMITED, request->limit);
	else if (documents <= few || request->conditions || request->argument || source->fixed)
		add_stream(reader, source->whole, GUESSING_FEW, few);
	else
		add_shard_streams(reader, documents);
	start_waiting_streams(reader);
	reader->last_call = GetCurrentTimestamp();
	return reader;
}

static List *
calls_of(const Reader *reader)
{
	List *calls = NIL;
	ListCell *cell;

	foreach(cell, reader->streams)
		calls = lappend(calls, ((const Stream *) lfirst(cell))->reply->call);
	return calls;
}

static Stream *
ready_stream(Reader *reader)
{
	int ready = -1;
	Stream *stream;
	ListCell *cell;

	foreach(cell, reader->streams)
	{
		stream = lfirst(cell);
		if (stream->in_documents && hf_javabin_has_buffered(stream->reply->in) && ready < 0)
			ready = foreach_current_index(cell);
	}
	if (ready < 0)
		ready = hf_http_wait_any(calls_of(reader));
	return list_nth(reader->streams, ready);
}

/* Reads what the stream has at hand, and gives whether its documents have ended. */
static bool
read_documents(Reader *reader, Stream *stream, HfBatch *batch)
{
	HfJavabin *in = stream->reply->in;
	HfSolrValue document;

	do
	{
		if (!hf_javabin_element(in, &stream->documents, &document))
			return true;
		hf_solr_rows_read(reader->rows, in, &document, batch);
		stream->received++;
	} while (batch->nrows < reader->batch_rows &&
			 (stream->documents.left == 0 || hf_javabin_has_buffered(in)) &&
			 MemoryContextMemAllocated(CurrentMemoryContext, false) < MAX_BATCH_BYTES);
	return false;
}

static void
name_field_in_error(void *rows)
{
	const char *field = ((const HfSolrRows *) rows)->current_field;

	if (field)
		errcontext("Solr field \"%s\"", hf_from_utf8(field));
}

static HfBatch *
next_batch(void *state)
{
	Reader *reader = state;
	MemoryContext batch_context = CurrentMemoryContext;
	ErrorContextCallback context = {error_context_stack, name_field_in_error, reader->rows};
	bool is_slow =
		TimestampDifferenceExceeds(reader->last_call, GetCurrentTimestamp(), SLOW_CONSUMER_MS);
	HfBatch *batch;
	Stream *stream;
	bool has_ended = false;

	if (!reader->streams)
		return NULL;
	batch = hf_batch_make(reader->rows->width, reader->batch_rows);
	stream = ready_stream(reader);
	if (stream->in_documents)
	{
		error_context_stack = &context;
		has_ended = read_documents(reader, stream, batch);
		error_context_stack = context.previous;
	}

	MemoryContextSwitchTo(reader->context);
	reader->streams = lappend(list_delete_ptr(reader->streams, stream), stream);
	if (!stream->in_documents && hf_solr_is_missed(stream->shard, stream->reply->call))
		follow_shard(reader, stream);
	else if (!stream->in_documents)
		begin_reply(reader, stream);
	else if (has_ended)
		end_reply(reader, stream);
	MemoryContextSwitchTo(batch_context);

	/* Nothing tells when a cursor will be fetched from again. */
	if (batch->nrows > 0 && (is_slow || reader->is_in_cursor))
		hf_http_receive_all(calls_of(reader));

	if (reader->request->limit >= 0)
		batch->nrows = (int) Min(batch->nrows, reader->request->limit - reader->rows_given);
	reader->rows_given += batch->nrows;
	hf_solr_fill_argument(reader->request, batch);
	reader->counters->values[HF_SOLR_DOCUMENTS] += batch->nrows;
	reader->batch_rows = Min(reader->batch_rows + batch->nrows, MAX_BATCH_ROWS);
	reader->last_call = GetCurrentTimestamp();
	return batch;
}

const HfSolrReader hf_solr_document_reader = {accepts, explained_params, open_reader, next_batch};
