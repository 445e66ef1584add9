/*
 * stream.c
 *		Reads some key ranges in order, one call at a time, wherever their regions are.
 *
 * All that a stream has to know is how far it has got.  After any failure it drops the
 * part of a row that it has, finds the region of the next key, and asks again.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hbase/filters.h"
#include "hbase/stream.h"

/* Leaves room for one more cell, which HBase limits to 10 MB. */
#define WRAPPED_REPLY_BYTES (4 * 1024 * 1024)

/* No size limits the reply to gets, so the first for whole families are few. */
#define FIRST_WIDER_GETS 10

struct HfStream
{
	const HfScanSpec *spec;
	HfCall *call;
	MemoryContext context; /* of what concerns one region */
	MemoryContextCallback cleanup;
	HfRetry retry;
	bool waiting;
	bool has_asked;

	List *ranges;
	StringInfoData position; /* the keys before it are done, or if reversed, those from it on */
	bool finished;

	/* The part that is being read. */
	HfRegion *region;
	List *part;
	const HfSelection *wider;
	bool by_gets;
	bool has_scanner;
	bool gave_rows;
	uint64 scanner;
	uint64 sequence;
	StringInfoData piece; /* of a row that the next reply may continue */
};

static void
close_scanner(void *arg)
{
	HfStream *stream = arg;
	Hb__ScanCall request = HB__SCAN_CALL__INIT;

	if (!stream->has_scanner)
		return;
	request.has_scanner = true;
	request.scanner = stream->scanner;
	request.close = true;
	hf_call_give_up(stream->call, stream->region->server, &hf_scan_method, &request);
	stream->has_scanner = false;
}

static void
drop_scanner(HfStream *stream)
{
	close_scanner(stream);
	resetStringInfo(&stream->piece);
}

HfStream *
hf_stream_create(const HfScanSpec *spec)
{
	HfStream *stream = palloc0(sizeof(HfStream));

	stream->spec = spec;
	stream->call = hf_call_create(spec->cluster->pool);
	stream->context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed stream", ALLOCSET_START_SMALL_SIZES);
	initStringInfo(&stream->position);
	initStringInfo(&stream->piece);
	return stream;
}

void
hf_stream_start(HfStream *stream, List *ranges)
{
	stream->ranges = ranges;
	stream->finished = false;
	resetStringInfo(&stream->position);
}

static void
count(const HfStream *stream, HfHBaseCounter counter, int64 amount)
{
	if (stream->spec->counters)
		stream->spec->counters->values[counter] += amount;
}

static void
move_to(HfStream *stream, HfBytes position)
{
	const HfKeyRange *first = linitial(stream->ranges);
	const HfKeyRange *last = llast(stream->ranges);

	resetStringInfo(&stream->position);
	hf_bytes_append(&stream->position, position);
	stream->finished = position.size == 0 ||
					   (stream->spec->reversed ? hf_bytes_compare(position, first->start) <= 0
											   : !hf_key_before(position, last->stop));
}

static void
move_past_row(HfStream *stream, HfBytes key)
{
	move_to(stream, stream->spec->reversed ? key : hf_bytes_with(key, 0));
}

static void
move_past_range(HfStream *stream, const HfKeyRange *range)
{
	move_to(stream, stream->spec->reversed ? range->start : range->stop);
}

static const HfRegion *
next_region(const HfScanSpec *spec, List *remaining)
{
	List *regions = hf_regions_of(spec->cluster, spec->table);
	HfBytes stop = ((HfKeyRange *) llast(remaining))->stop;
	int index;

	if (!spec->reversed)
		return list_nth(regions,
						hf_part_position(regions, ((HfKeyRange *) linitial(remaining))->start));
	if (stop.size == 0)
		return llast(regions);
	index = hf_part_position(regions, stop);
	return list_nth(
		regions, index - hf_bytes_equal(((HfRegion *) list_nth(regions, index))->keys.start, stop));
}

/* Chooses the ranges for the next call, and puts them in the order of reading. */
static void
choose_part(HfStream *stream)
{
	const HfScanSpec *spec = stream->spec;
	HfBytes position = hf_bytes_copy(hf_bytes_of_buffer(&stream->position));
	List *ranges =
		hf_key_ranges_within(stream->ranges, spec->reversed ? (HfKeyRange){HF_NO_BYTES, position}
															: (HfKeyRange){position, HF_NO_BYTES});
	int most = stream->wider && !stream->has_asked ? FIRST_WIDER_GETS : HF_KEYS_PER_CALL;
	List *keys = NIL;
	bool can_get;

	stream->region = hf_region_copy(next_region(spec, ranges));
	ranges = hf_key_ranges_within(ranges, stream->region->keys);

	/* Only a scan's reply can be limited in size. */
	can_get =
		!spec->attributes && (list_length(ranges) == 1 || !hf_pool_wraps(spec->cluster->pool));
	for (int i = 0; can_get && i < Min(list_length(ranges), most); i++)
	{
		HfKeyRange *range = list_nth(ranges, spec->reversed ? list_length(ranges) - 1 - i : i);

		if (!hf_key_range_is_one_key(range))
			break;
		keys = lappend(keys, range);
	}
	stream->by_gets = keys != NIL;
	stream->part = keys ? keys : spec->reversed ? list_make1(llast(ranges)) : ranges;
}

/* A lone get would never learn that whole families are waste. */
static void
send_gets(HfStream *stream)
{
	const HfSelection *cells =
		stream->wider && list_length(stream->part) > 1 ? stream->wider : &stream->spec->cells;
	Hb__RegionActions *region = hf_message(Hb__RegionActions, hb__region_actions);
	Hb__MultiCall request = HB__MULTI_CALL__INIT;
	List *actions = NIL;
	ListCell *cell;

	foreach(cell, stream->part)
	{
		Hb__Action *action = hf_message(Hb__Action, hb__action);

		action->index = foreach_current_index(cell);
		action->get = hf_message(Hb__Get, hb__get);
		action->get->key = hf_to_wire(((HfKeyRange *) lfirst(cell))->start);
		action->get->columns = cells->columns;
		action->get->n_columns = cells->ncolumns;
		action->get->filter = cells->filter;
		actions = lappend(actions, action);
	}
	region->region = hf_region_name(stream->region->name, false);
	region->actions = hf_message_array(actions, &region->n_actions);
	request.regions = &region;
	request.n_regions = 1;
	hf_call_send(stream->call, stream->region->server, &hf_multi_method, &request, HF_NO_BYTES);
}

static Hb__Scan *
make_scan(const HfStream *stream)
{
	const HfScanSpec *spec = stream->spec;
	const HfSelection *cells = stream->wider ? stream->wider : &spec->cells;
	Hb__Scan *scan = hf_message(Hb__Scan, hb__scan);
	HfBytes start = ((HfKeyRange *) linitial(stream->part))->start;
	HfBytes stop = ((HfKeyRange *) llast(stream->part))->stop;

	scan->columns = cells->columns;
	scan->n_columns = cells->ncolumns;
	scan->attributes = hf_message_array(spec->attributes, &scan->n_attributes);
	scan->reply_bytes = hf_pool_wraps(spec->cluster->pool)
							? Min(spec->reply_bytes, WRAPPED_REPLY_BYTES)
							: spec->reply_bytes;
	scan->reversed = spec->reversed;
	scan->start = hf_to_wire(spec->reversed ? stop : start);
	scan->stop = hf_to_wire(spec->reversed ? start : stop);
	scan->includes_start = !spec->reversed || stop.size == 0;
	scan->includes_stop = spec->reversed;
	scan->filter = list_length(stream->part) == 1
					   ? cells->filter
					   : hf_filter_all(list_make2(hf_filter_ranges(stream->part), cells->filter));
	return scan;
}

HfCall *
hf_stream_ask(HfStream *stream, int rows)
{
	Hb__ScanCall request = HB__SCAN_CALL__INIT;
	MemoryContext caller;

	if (stream->waiting)
		return stream->call;
	caller = MemoryContextSwitchTo(stream->context);
	if (stream->wider != stream->spec->wider)
		drop_scanner(stream);
	stream->wider = stream->spec->wider;
	request.rows = rows;
	request.takes_partial_rows = request.takes_heartbeats = true;
	if (stream->has_scanner)
	{
		request.has_scanner = request.has_sequence = true;
		request.scanner = stream->scanner;
		request.sequence = stream->sequence++;
	}
	else
	{
		MemoryContextReset(stream->context);
		stream->cleanup = (MemoryContextCallback){.func = close_scanner, .arg = stream};
		MemoryContextRegisterResetCallback(stream->context, &stream->cleanup);
		choose_part(stream);
		stream->sequence = 0;
		stream->gave_rows = false;
		request.region = hf_region_name(stream->region->name, false);
		request.scan = stream->by_gets ? NULL : make_scan(stream);
	}

	if (stream->by_gets)
		send_gets(stream);
	else
		hf_call_send(stream->call, stream->region->server, &hf_scan_method, &request, HF_NO_BYTES);
	stream->waiting = stream->has_asked = true;
	count(stream, HF_REMOTE_CALLS, 1);
	MemoryContextSwitchTo(caller);
	return stream->call;
}

/* Takes the answers up to the first that failed, as they do once a reply has grown too large. */
static bool
take_gets(HfStream *stream, HfReply *reply, HfRowBlocks *rows, int *nrows)
{
	const Hb__MultiReply *answer = reply->message;
	const Hb__RegionOutcomes *region = answer->n_regions == 1 ? answer->regions[0] : NULL;
	const Hb__NamedFailure *failure = region ? region->failure : NULL;
	HfBytes rest = reply->cells;
	size_t done = 0;

	for (; region && !failure && done < Min(region->n_outcomes, list_length(stream->part)); done++)
	{
		const Hb__Outcome *outcome = region->outcomes[done];

		failure = outcome->failure;
		if (failure || outcome->index != done || !outcome->result)
			break;
		for (int i = 0; i < outcome->result->cells; i++)
			hf_block_skip(&rest);
		*nrows += outcome->result->cells > 0;
	}
	if (done == 0 && !failure)
		hf_hbase_malformed("reply");
	if (done == 0)
		return hf_failure_thrown(&reply->failure, failure->class_name, failure->trace);
	rows->second = (HfBytes){reply->cells.data, reply->cells.size - rest.size};
	move_past_range(stream, list_nth(stream->part, (int) done - 1));
	return true;
}

static HfBytes
first_key(HfBytes block)
{
	return hf_block_skip(&block);
}

/* Adds the cells that continue the waiting piece, and gives the others. */
static HfBytes
continue_piece(HfStream *stream, HfBytes cells)
{
	HfBytes key = first_key(hf_bytes_of_buffer(&stream->piece));
	HfBytes rest = cells;

	while (rest.size > 0 && hf_bytes_equal(first_key(rest), key))
		hf_block_skip(&rest);
	hf_bytes_append(&stream->piece, (HfBytes){cells.data, cells.size - rest.size});
	return rest;
}

/* Gives the block's last row, and sets "before" to the key of any row before it. */
static HfBytes
last_row(HfBytes block, HfBytes *before)
{
	HfBytes row = block;
	HfBytes key = first_key(block);

	while (block.size > 0)
	{
		HfBytes from_here = block;
		HfBytes next = hf_block_skip(&block);

		if (hf_bytes_equal(next, key))
			continue;
		*before = key;
		key = next;
		row = from_here;
	}
	return row;
}

static void
take_scanned(HfStream *stream, const HfReply *reply, HfRowBlocks *rows, int *nrows)
{
	const Hb__ScanReply *answer = reply->message;
	bool more = answer->more_in_region && (answer->more || !answer->has_more);
	bool unfinished = more && (answer->n_partial == 0 || answer->partial[answer->n_partial - 1]);
	HfBytes cells = stream->piece.len > 0 ? continue_piece(stream, reply->cells) : reply->cells;
	HfBytes done = HF_NO_BYTES; /* the last whole row's key */

	stream->has_scanner = more;
	stream->scanner = answer->scanner;
	*nrows = (int) answer->n_partial - (unfinished && answer->n_partial > 0);
	if (stream->piece.len > 0 && (cells.size > 0 || !unfinished))
	{
		rows->first = hf_bytes_copy(hf_bytes_of_buffer(&stream->piece));
		done = first_key(rows->first);
		resetStringInfo(&stream->piece);
	}
	if (cells.size > 0)
	{
		HfBytes last = last_row(cells, &done);

		if (unfinished && !stream->spec->aggregates)
		{
			hf_bytes_append(&stream->piece, last);
			cells.size -= last.size;
		}
		else
			done = first_key(last);
		rows->second = cells;
		stream->gave_rows = true;
	}

	if (!more)
		move_past_range(stream, llast(stream->part));
	else if (done.size > 0 && !stream->spec->aggregates)
		move_past_row(stream, done);
}

HfStreamState
hf_stream_receive(HfStream *stream, HfRowBlocks *rows, int *nrows)
{
	const HfScanSpec *spec = stream->spec;
	HfReply reply;
	bool received = hf_call_receive(stream->call, &reply);

	*rows = (HfRowBlocks){HF_NO_BYTES, HF_NO_BYTES};
	*nrows = 0;
	stream->waiting = false;
	if (received && stream->by_gets)
		received = take_gets(stream, &reply, rows, nrows);
	else if (received)
		take_scanned(stream, &reply, rows, nrows);

	if (!received)
	{
		drop_scanner(stream);
		hf_regions_forget(spec->cluster, spec->table);
		if (spec->aggregates && (stream->gave_rows || !reply.failure.passing))
			return HF_STREAM_LOST;
		hf_failure_wait(&reply.failure, &stream->retry, spec->cluster->login, spec->table);
		count(stream, HF_CALLS_REPEATED, 1);
		return HF_STREAM_GOES_ON;
	}

	/* A piece of a row is no progress: a failure after each would repeat it for ever. */
	if (stream->piece.len == 0 || rows->first.size > 0 || rows->second.size > 0)
		stream->retry = (HfRetry){0};
	count(stream, HF_BYTES_FETCHED, reply.cells.size);
	if (!stream->finished)
		return HF_STREAM_GOES_ON;
	close_scanner(stream);
	return HF_STREAM_ENDED;
}
