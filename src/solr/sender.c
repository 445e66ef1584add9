/*
 * sender.c
 *		Sends changes of one kind to a collection, in batches, and commits them.
 *
 * Each request names the version of the collection's state by which it was routed.  A node
 * that is behind then catches up first, and one that is ahead says so.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "solr/routing.h"
#include "solr/sender.h"

#define MAX_BATCH_BYTES (8 * 1024 * 1024)

/* Solr indexes each request in one thread. */
#define BATCHES_IN_FLIGHT 4

struct HfSolrSender
{
	HfSolrClient *client;
	HfWriteKind kind;
	int batch_size;
	List *lanes;
	List *requests; /* in flight */
	int64 sent;
	int newest_state; /* that a node has told of */
};

/* Each is in a memory context of its own. */
typedef struct Request
{
	HfSolrShard shard;
	HfSolrLane *lane;
	StringInfo body;
	bool is_partly_done;
	HfHttpCall *call;
} Request;

HfSolrSender *
hf_solr_sender_begin(HfSolrClient *client, const char *collection, HfWriteKind kind, int batch_size)
{
	HfSolrSender *sender = palloc(sizeof(HfSolrSender));

	*sender = (HfSolrSender){client, kind, batch_size, hf_solr_lanes(client, collection)};
	return sender;
}

static void
post(const HfSolrSender *sender, Request *request)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(request));
	const HfSolrShard *shard = &request->shard;
	StringInfo url = makeStringInfo();

	appendStringInfo(url, "%s/update?wt=json&omitHeader=false", shard->url);
	if (shard->is_part)
		appendStringInfo(url, "&_stateVer_=%s:%d", shard->collection,
						 Max(shard->state_version, sender->newest_state));
	if (request->is_partly_done)
		appendStringInfoString(url, "&failOnVersionConflicts=false");

	/* Sent again, it would add keyless documents twice, and others would conflict with themselves.
	 */
	request->call = hf_http_start(sender->client->http,
								  (HfHttpRequest){url->data, "application/json; charset=UTF-8",
												  request->body, .only_once = true});
	MemoryContextSwitchTo(caller);
}

/*
 * Any part of a split shard will do, since their leaders are on one node.  If the shard was
 * overtaken it has checked all versions, and its parts skip the changes that they already have.
 */
static void
post_again(const HfSolrSender *sender, Request *request)
{
	HfSolrShard *successor = linitial(hf_solr_successors(sender->client, &request->shard));

	request->is_partly_done |= hf_solr_was_overtaken(request->call);
	successor->first_hash = request->shard.first_hash;
	successor->last_hash = request->shard.last_hash;
	request->shard = *successor;
	request->lane->shard = successor;
	successor->misses = 0;
	post(sender, request);
}

/* A collection can be set up to tolerate bad documents, and then only lists them. */
static void
receive(HfSolrSender *sender, const Request *request)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext((void *) request));
	HfJson *reply = hf_solr_parse(hf_solr_receive(sender->client, request->call));
	HfJson *state = hf_json_member(hf_json_member(reply, "_stateVer_"), request->shard.collection);
	List *errors =
		hf_json_elements(hf_json_member(hf_json_member(reply, "responseHeader"), "errors"));

	if (errors)
		ereport(
			ERROR,
			(errcode(ERRCODE_FDW_ERROR), errmsg("Solr refused %d changes", list_length(errors)),
			 errdetail_internal("%s", hf_printable(json_object_to_json_string(linitial(errors))))));
	sender->newest_state = Max(sender->newest_state, json_object_get_int(state));
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static Request *
answered_request(const HfSolrSender *sender)
{
	List *calls = NIL;
	ListCell *cell;
	int position;

	foreach(cell, sender->requests)
		calls = lappend(calls, ((const Request *) lfirst(cell))->call);
	position = hf_http_wait_any(calls);
	list_free(calls);
	return list_nth(sender->requests, position);
}

static void
await_until(HfSolrSender *sender, int left)
{
	while (sender->requests && list_length(sender->requests) > left)
	{
		Request *request = answered_request(sender);

		if (hf_solr_is_missed(&request->shard, request->call))
		{
			post_again(sender, request);
			continue;
		}
		sender->requests = list_delete_ptr(sender->requests, request);
		receive(sender, request);
	}
}

/* Sends the lane's batch between two texts. */
static void
start_request(HfSolrSender *sender, HfSolrLane *lane, const char *before, const char *after)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "hivefed Solr batch", ALLOCSET_DEFAULT_SIZES));
	Request *request = palloc(sizeof(Request));

	*request = (Request){*lane->shard, lane, makeStringInfo()};
	appendStringInfo(request->body, "%s%s%s", before, lane->batch.data, after);
	MemoryContextSwitchTo(caller);
	post(sender, request);
	sender->requests = lappend(sender->requests, request);
}

static void
send_batch(HfSolrSender *sender, HfSolrLane *lane)
{
	bool deletes = sender->kind == HF_DELETE;

	await_until(sender, BATCHES_IN_FLIGHT - 1);
	start_request(sender, lane, deletes ? "{\"delete\":[" : "[", deletes ? "]}" : "]");
	sender->sent += lane->count;
	lane->count = 0;
	resetStringInfo(&lane->batch);
}

void
hf_solr_sender_add(HfSolrSender *sender, const char *change, int length, int32 hash)
{
	HfSolrLane *lane = hf_solr_lane_for(sender->lanes, hash);

	if (lane->count++ > 0)
		appendStringInfoChar(&lane->batch, ',');
	appendBinaryStringInfo(&lane->batch, change, length);
	if (lane->count == sender->batch_size ||
		(int64) lane->batch.len * list_length(sender->lanes) >= MAX_BATCH_BYTES)
		send_batch(sender, lane);
}

void
hf_solr_sender_flush(HfSolrSender *sender)
{
	ListCell *cell;

	foreach(cell, sender->lanes)
	{
		if (((HfSolrLane *) lfirst(cell))->count > 0)
			send_batch(sender, lfirst(cell));
	}
	await_until(sender, 0);
}

static HfSolrLane *
first_lane(const HfSolrSender *sender)
{
	return linitial(sender->lanes);
}

/*
 * Any core passes it on to all shards.  It also makes the nodes on its way learn of a split that
 * the changes met, so that the next scan reads the shards that have them.
 */
void
hf_solr_sender_commit(HfSolrSender *sender)
{
	start_request(sender, first_lane(sender), "{\"commit\":{", "}}");
	await_until(sender, 0);
}

int64
hf_solr_sender_progress(const HfSolrSender *sender)
{
	return sender->sent;
}

bool
hf_solr_senders_share_collection(const HfSolrSender *first, const HfSolrSender *second)
{
	return first->client == second->client &&
		   strcmp(first_lane(first)->shard->collection, first_lane(second)->shard->collection) == 0;
}
