/*
 * scanner.c
 *		Reads key ranges from several regions at once, row by row.
 *
 * A server does nothing between calls, so a stream's next call goes out before its last
 * rows are decoded.  Calls start small, for the sake of the first row.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "hbase/scanner.h"

#define FIRST_CALL_ROWS 200
#define MAX_CALL_ROWS 50000
#define CALL_GROWTH 4

struct HfScanner
{
	const HfScanSpec *spec;
	HfPace pace;
	MemoryContext context;
	MemoryContext reply_context;

	List *tasks;
	int tasks_started;
	List *active; /* HfStreams, the next to be served first */
	List *spare;
	int width; /* how many may be active */
	int call_rows;
	int64 rows_fetched;
	bool lost;

	HfRowBlocks blocks;
	HfRow row;
	int capacity;
};

List *
hf_scanner_divide(HfCluster *cluster, const char *table, List *ranges)
{
	List *tasks = NIL;
	ListCell *share;
	ListCell *cell;

	foreach(share, hf_key_ranges_divide(ranges, hf_regions_of(cluster, table)))
	{
		foreach(cell, ((HfShare *) lfirst(share))->ranges)
		{
			if (foreach_current_index(cell) % HF_KEYS_PER_CALL == 0)
				tasks = lappend(tasks, NIL);
			llast(tasks) = lappend(llast(tasks), lfirst(cell));
		}
	}
	return tasks;
}

static void
start_streams(HfScanner *scanner)
{
	MemoryContext caller = MemoryContextSwitchTo(scanner->context);
	int count = list_length(scanner->tasks);

	while (list_length(scanner->active) < scanner->width && scanner->tasks_started < count)
	{
		int position = scanner->tasks_started++;
		HfStream *stream = scanner->spare ? llast(scanner->spare) : hf_stream_create(scanner->spec);

		scanner->spare = list_delete_last(scanner->spare);
		hf_stream_start(
			stream,
			list_nth(scanner->tasks, scanner->spec->reversed ? count - 1 - position : position));
		scanner->active = lappend(scanner->active, stream);
	}
	MemoryContextSwitchTo(caller);
}

/* Has each active stream ask, and gives their calls. */
static List *
ask_all(HfScanner *scanner)
{
	List *calls = NIL;
	ListCell *cell;

	start_streams(scanner);
	foreach(cell, scanner->active)
		calls = lappend(calls, hf_stream_ask(lfirst(cell), scanner->call_rows));
	return calls;
}

HfScanner *
hf_scanner_open(const HfScanSpec *spec, HfPace pace, List *tasks)
{
	HfScanner *scanner = palloc0(sizeof(HfScanner));

	scanner->spec = spec;
	scanner->pace = pace;
	scanner->context = CurrentMemoryContext;
	scanner->reply_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed reply", ALLOCSET_START_SMALL_SIZES);
	scanner->tasks = tasks;
	scanner->width = pace.rows_wanted > 0 ? 1 : Max(pace.regions, 1);
	scanner->call_rows =
		pace.rows_wanted > 0 ? (int) Min(pace.rows_wanted, MAX_CALL_ROWS) : FIRST_CALL_ROWS;
	scanner->capacity = 16;
	scanner->row.cells = palloc(sizeof(HfCell) * scanner->capacity);
	if (pace.regions > 0)
		ask_all(scanner);
	return scanner;
}

/* False at the end. */
static bool
fetch_blocks(HfScanner *scanner)
{
	List *calls = ask_all(scanner);
	HfStreamState state;
	HfStream *stream;
	int position;
	int count;

	if (calls == NIL)
		return false;
	position = scanner->pace.ordered || list_length(calls) == 1 ? 0 : hf_call_wait_for_any(calls);
	stream = list_nth(scanner->active, position);
	state = hf_stream_receive(stream, &scanner->blocks, &count);
	if (state == HF_STREAM_LOST)
	{
		scanner->lost = true;
		return false;
	}

	/* Unless order counts, a stream goes to the back, so that none is left to expire. */
	MemoryContextSwitchTo(scanner->context);
	if (state == HF_STREAM_ENDED || !scanner->pace.ordered)
	{
		List **queue = state == HF_STREAM_ENDED ? &scanner->spare : &scanner->active;

		scanner->active = list_delete_nth_cell(scanner->active, position);
		*queue = lappend(*queue, stream);
	}
	MemoryContextSwitchTo(scanner->reply_context);

	scanner->rows_fetched += count;
	scanner->call_rows = Min(scanner->call_rows * CALL_GROWTH, MAX_CALL_ROWS);
	scanner->width = Min(scanner->width * 2, Max(scanner->pace.regions, 1));
	if (scanner->pace.regions > 0 &&
		(scanner->pace.rows_wanted == 0 || scanner->rows_fetched < scanner->pace.rows_wanted))
		ask_all(scanner);
	return true;
}

bool
hf_scanner_has_row(const HfScanner *scanner)
{
	return scanner->blocks.first.size > 0 || scanner->blocks.second.size > 0;
}

const HfRow *
hf_scanner_next(HfScanner *scanner)
{
	HfRowBlocks *blocks = &scanner->blocks;

	CHECK_FOR_INTERRUPTS();
	while (!hf_scanner_has_row(scanner))
	{
		MemoryContext caller = MemoryContextSwitchTo(scanner->reply_context);
		bool more;

		MemoryContextReset(scanner->reply_context);
		more = fetch_blocks(scanner);
		MemoryContextSwitchTo(caller);
		if (!more)
			return NULL;
	}
	hf_block_take_row(blocks->first.size > 0 ? &blocks->first : &blocks->second, &scanner->row,
					  &scanner->capacity);
	if (scanner->spec->counters)
		scanner->spec->counters->values[HF_ROWS_FETCHED]++;
	return &scanner->row;
}

bool
hf_scanner_is_lost(const HfScanner *scanner)
{
	return scanner->lost;
}
