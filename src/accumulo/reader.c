/*
 * reader.c
 *		Answers a request with the rows of its key ranges.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "accumulo/patterns.h"
#include "accumulo/table.h"
#include "cells/key_ranges.h"
#include "cells/rows.h"
#include "core/names.h"

#define BATCH_ROWS 256

typedef struct Reader
{
	HfAccumuloScan scan;
	HfDecoder *decoder;
	List *ranges;
	List *filtered; /* the HfColumns that have a pattern */
	HfAccumuloScanner *scanner;
	HfBatch *batch;
} Reader;

bool
hf_accumulo_accepts(const HfRequest *request)
{
	return !request->grouped && !request->order_by && request->offset == 0 &&
		   request->limit == -1 && hf_decoder_gives(request->outputs);
}

/* A row that lacks all the cells that are asked for is not sent, so usually all are needed. */
static void
choose_cells(Reader *reader, const HfLayout *layout)
{
	const HfDecoder *decoder = reader->decoder;
	bool has_range = false;
	bool is_proven = false;
	ListCell *cell;

	foreach(cell, reader->ranges)
		has_range |= !hf_key_range_is_one_key(lfirst(cell));
	foreach(cell, decoder->restrictions)
	{
		const HfRestriction *restriction = lfirst(cell);
		char *pattern = has_range ? hf_accumulo_pattern(restriction) : NULL;

		is_proven |=
			restriction->placement->kind == HF_IN_CELL && !restriction->domain->null_allowed;
		if (!pattern)
			continue;
		reader->scan.patterns = lappend(reader->scan.patterns, pattern);
		reader->filtered =
			lappend(reader->filtered, unconstify(HfColumn *, restriction->placement->column));
	}

	/* A row is deleted cell by cell, also those that are not mapped. */
	if (!decoder->gives_row_id)
		reader->scan.cells = is_proven ? decoder->fetch.needed : layout->proof;
	reader->scan.without_values = decoder->fetch.needed == NIL;
}

static Reader *
plan_reader(const HfRequest *request)
{
	const HfLayout *layout = hf_layout_of(request->table);
	Reader *reader = palloc0(sizeof(Reader));

	reader->decoder = hf_decoder_create(request);
	reader->ranges = hf_key_ranges_of(layout, request, reader->decoder->restrictions);
	choose_cells(reader, layout);
	return reader;
}

static List *
authorizations_for(const HfTable *table)
{
	const char *listed = hf_option(&table->options, "authorizations");
	List *names;
	ListCell *cell;

	if (!listed)
		return hf_accumulo_user_authorizations(((HfAccumuloTable *) table->remote)->instance);
	names = hf_split_commas(listed);
	foreach(cell, names)
		lfirst(cell) = cstring_to_text(hf_to_utf8(lfirst(cell)));
	return names;
}

/* One split, since the scanner itself reads tablets side by side. */
HfSplits
hf_accumulo_splits(const HfRequest *request, HfCounters *counters)
{
	HfAccumuloTable *remote = request->table->remote;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(remote));

	if (!remote->has_authorizations)
		remote->authorizations = authorizations_for(request->table);
	remote->has_authorizations = true;
	MemoryContextSwitchTo(caller);
	return (HfSplits){hf_key_ranges_pack(NIL), list_make1(hf_key_ranges_pack(NIL))};
}

void *
hf_accumulo_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	const HfAccumuloTable *remote = request->table->remote;
	Reader *reader = plan_reader(request);

	reader->scan.instance = remote->instance;
	reader->scan.table_id = remote->id;
	reader->scan.authorizations = remote->authorizations;
	reader->scan.sessions = (int) hf_option_number(&request->table->options, "concurrent_tablets");
	reader->scan.counters = counters;
	reader->scanner = hf_accumulo_scanner_open(&reader->scan, reader->ranges);
	reader->batch = hf_batch_make(list_length(request->outputs), BATCH_ROWS);
	return reader;
}

HfBatch *
hf_accumulo_next_batch(void *arg)
{
	Reader *reader = arg;
	ErrorContextCallback context = {error_context_stack, hf_decoder_describe, reader->decoder};
	HfBatch *batch = reader->batch;
	const HfAccumuloRow *row;
	int seen = 0;

	error_context_stack = &context;
	for (batch->nrows = 0;
		 seen < BATCH_ROWS && (row = hf_accumulo_scanner_next(reader->scanner, seen == 0)); seen++)
	{
		Datum *row_id;

		if (!hf_decoder_read(reader->decoder, &row->newest))
			continue;
		row_id = hf_decoder_add_row(reader->decoder, batch);
		if (row_id)
			*row_id = hf_accumulo_row_id(row);
	}
	error_context_stack = context.previous;
	return seen > 0 ? batch : NULL;
}

HfExplanation
hf_accumulo_explain(const HfRequest *request)
{
	const Reader *reader = plan_reader(request);
	StringInfo text = makeStringInfo();
	ListCell *cell;

	hf_key_ranges_explain(text, reader->ranges, request->conditions);
	appendStringInfoString(text, reader->scan.cells ? "; cells" : "; all cells");
	foreach(cell, reader->scan.cells)
	{
		const HfCellName *name = lfirst(cell);

		appendStringInfo(text, " %s:%s", hf_bytes_show(name->family),
						 name->is_prefix ? "*" : hf_bytes_show(name->qualifier));
	}
	appendStringInfo(text, "; %sWholeRowIterator",
					 reader->scan.without_values ? "SortedKeyIterator, " : "");
	foreach(cell, reader->filtered)
		appendStringInfo(text, ", RegExFilter on %s",
						 quote_identifier(((HfColumn *) lfirst(cell))->name));
	return (HfExplanation){"Accumulo Request", text->data};
}
