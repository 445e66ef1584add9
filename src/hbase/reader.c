/*
 * reader.c
 *		Answers a request with the rows of its splits.
 */
#include "postgres.h"

#include "lib/binaryheap.h"

#include "cells/edits.h"
#include "hbase/reader.h"
#include "hbase/scanner.h"

#define BATCH_ROWS 256

/* Buckets that are merged share these. */
#define MAX_BUCKETS_READ_AHEAD 32
#define MERGE_REPLIES 8
#define MIN_REPLY_BYTES 1024

typedef struct Source
{
	HfScanner *scanner;
	const HfRow *row;
} Source;

typedef struct Reader
{
	HfReadPlan *plan;
	HfBatch *batch;
	int64 count;
	int64 to_skip;
	int64 to_give; /* negative if there is no limit */
	int64 surplus; /* of needed bytes over others, in a sample of the rows */

	/* More than one if the buckets of a salted table are merged into one order. */
	Source *sources;
	int nsources;
	binaryheap *heap;
	bool started;
	bool ended;
} Reader;

List *
hf_hbase_tasks(const HfSplits *splits)
{
	List *tasks = NIL;
	ListCell *cell;

	foreach(cell, splits->splits)
		tasks = lappend(tasks, hf_key_ranges_unpack(lfirst(cell)));
	return tasks;
}

static List *
tasks_within(List *tasks, HfKeyRange bounds)
{
	List *within = NIL;
	ListCell *cell;

	foreach(cell, tasks)
	{
		List *ranges = hf_key_ranges_within(lfirst(cell), bounds);

		if (ranges)
			within = lappend(within, ranges);
	}
	return within;
}

/* Lists of tasks, each of which gives its rows in the order of the key's values. */
static List *
sorted_runs(const HfKeyFormat *format, List *tasks)
{
	HfBytes sign = hf_bytes_of_string("\x80");
	List *runs = NIL;

	if (format->fields[0].codec->order == HF_ORDERED_FROM_SIGN)
		return list_make1(list_concat(tasks_within(tasks, (HfKeyRange){sign, HF_NO_BYTES}),
									  tasks_within(tasks, (HfKeyRange){HF_NO_BYTES, sign})));
	for (int bucket = 0; bucket < Max(format->buckets, 1); bucket++)
	{
		List *run = tasks_within(tasks, hf_key_bucket(format, bucket));

		if (run)
			runs = lappend(runs, run);
	}
	return runs;
}

static int
compare_sources(Datum a, Datum b, void *arg)
{
	const Reader *reader = arg;
	int order = hf_bytes_compare(hf_bytes_from(((Source *) DatumGetPointer(a))->row->key, 1),
								 hf_bytes_from(((Source *) DatumGetPointer(b))->row->key, 1));

	return reader->plan->spec.reversed ? order : -order;
}

static void
open_sources(Reader *reader, List *tasks)
{
	const HfRequest *request = reader->plan->request;
	HfScanSpec *spec = &reader->plan->spec;
	HfPace pace = {.regions =
					   (int) hf_option_number(&request->table->options, "concurrent_regions"),
				   .ordered = request->order_by != NIL};
	List *runs =
		pace.ordered ? sorted_runs(&reader->plan->remote->layout.key, tasks) : list_make1(tasks);

	if (request->limit > 0)
		pace.rows_wanted = Min(request->offset, PG_INT32_MAX) + Min(request->limit, PG_INT32_MAX);
	reader->nsources = list_length(runs);
	reader->sources = palloc0(sizeof(Source) * reader->nsources);
	if (reader->nsources != 1)
	{
		reader->heap = binaryheap_allocate(reader->nsources, compare_sources, reader);
		pace.regions = reader->nsources <= MAX_BUCKETS_READ_AHEAD;
	}
	if (reader->nsources > MERGE_REPLIES)
		spec->reply_bytes =
			Max(spec->reply_bytes / reader->nsources * MERGE_REPLIES, MIN_REPLY_BYTES);
	for (int i = 0; i < reader->nsources; i++)
		reader->sources[i].scanner = hf_scanner_open(spec, pace, list_nth(runs, i));
}

void *
hf_hbase_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	Reader *reader = palloc0(sizeof(Reader));

	reader->plan = hf_hbase_plan(request);
	reader->plan->spec.cluster = hf_connection_get(request->table->login);
	reader->plan->spec.counters = counters;
	reader->batch = hf_batch_make(list_length(request->outputs), BATCH_ROWS);
	reader->to_skip = request->offset;
	reader->to_give = request->limit;
	if (request->limit != 0)
		open_sources(reader, hf_hbase_tasks(splits));
	return reader;
}

static const HfRow *
next_merged_row(Reader *reader)
{
	binaryheap *heap = reader->heap;

	for (int i = 0; i < reader->nsources && !reader->started; i++)
	{
		reader->sources[i].row = hf_scanner_next(reader->sources[i].scanner);
		if (reader->sources[i].row)
			binaryheap_add(heap, PointerGetDatum(&reader->sources[i]));
	}
	if (reader->started)
	{
		Source *last = (Source *) DatumGetPointer(binaryheap_first(heap));

		last->row = hf_scanner_next(last->scanner);
		if (last->row)
			binaryheap_replace_first(heap, PointerGetDatum(last));
		else
			binaryheap_remove_first(heap);
	}
	reader->started = true;
	return binaryheap_empty(heap) ? NULL
								  : ((Source *) DatumGetPointer(binaryheap_first(heap)))->row;
}

/* After a row.  In a merge, the next comes once the source of that one has moved on. */
static bool
has_row_at_hand(const Reader *reader)
{
	const Source *last =
		reader->heap ? (Source *) DatumGetPointer(binaryheap_first(reader->heap)) : reader->sources;

	return hf_scanner_has_row(last->scanner);
}

static Datum
row_id_of(const HfLayout *layout, const HfRow *row)
{
	int64 time = hf_row_time(layout, row);

	return hf_bytes_to_datum(hf_bytes_join((HfBytes){(uint8 *) &time, sizeof(time)}, row->key));
}

HfBytes
hf_hbase_key_to_change(const bytea *row_id)
{
	HfBytes id = hf_bytes_of_datum(PointerGetDatum(row_id));
	HfBytes key = hf_bytes_from(id, sizeof(int64));
	int64 time;

	memcpy(&time, id.data, sizeof(time));
	hf_await_cell_time(key, time);
	return key;
}

/* Whole families stop being asked for once most of what they bring is dropped. */
static void
weigh_row(Reader *reader, const HfRow *row)
{
	reader->surplus = reader->surplus / 2 + hf_decoder_surplus(reader->plan->decoder, row);
	if (reader->surplus < 0)
		reader->plan->spec.wider = NULL;
}

/* Gives how many rows passed.  It stops at the end of a reply, which so limits a batch's memory. */
static int
read_rows(Reader *reader, bool keep)
{
	ErrorContextCallback context = {error_context_stack, hf_decoder_describe,
									reader->plan->decoder};
	int passed = 0;

	error_context_stack = &context;
	for (int seen = 0; seen < BATCH_ROWS && reader->to_give != 0; seen++)
	{
		const HfRow *row;

		if (passed > 0 && !has_row_at_hand(reader))
			break;
		row = reader->heap ? next_merged_row(reader) : hf_scanner_next(reader->sources->scanner);
		reader->ended = !row;
		if (!row)
			break;
		if (seen == 0 && reader->plan->spec.wider)
			weigh_row(reader, row);
		if (!hf_decoder_read(reader->plan->decoder, row) || reader->to_skip-- > 0)
			continue;
		if (keep)
		{
			Datum *row_id = hf_decoder_add_row(reader->plan->decoder, reader->batch);

			if (row_id)
				*row_id = row_id_of(reader->plan->decoder->layout, row);
		}
		reader->to_give--;
		passed++;
	}
	error_context_stack = context.previous;
	return passed;
}

/* A step at a time, so that other scans can go on meanwhile. */
static void
count_rows(Reader *reader)
{
	reader->count += read_rows(reader, false);
	for (int i = 0; i < list_length(reader->plan->request->outputs); i++)
	{
		reader->batch->values[i][0] = Int64GetDatum(reader->count);
		reader->batch->isnull[i][0] = false;
	}
	reader->batch->nrows = reader->ended;
}

HfBatch *
hf_hbase_next_batch(void *arg)
{
	Reader *reader = arg;

	if (reader->ended || reader->to_give == 0)
		return NULL;
	reader->batch->nrows = 0;
	if (reader->plan->request->grouped)
		count_rows(reader);
	else
		read_rows(reader, true);
	return reader->batch;
}
