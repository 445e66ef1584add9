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
	const HfRequest *request;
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
	return !request->grouped && !request->order_by && request->offset == 0 && request->limit == -1;
}

/* A row that lacks all the cells that are asked for is not sent, so usually all are needed. */
static void
choose_cells(Reader *reader, const HfLayout *layout, List *restrictions)
{
	bool has_range = false;
	bool is_proven = false;
	ListCell *cell;

	foreach(cell, reader->ranges)
		has_range |= !hf_key_range_is_one_key(lfirst(cell));
	foreach(cell, restrictions)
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
	reader->scan.cells = is_proven ? reader->decoder->fetch.needed : layout->proof;
}

static Reader *
plan_reader(const HfRequest *request)
{
	const HfAccumuloTable *remote = request->table->remote;
	List *restrictions = hf_restrictions_of(&remote->layout, request->conditions);
	Reader *reader = palloc0(sizeof(Reader));
	List *columns = NIL;
	bool has_row_id = false;
	ListCell *cell;

	foreach(cell, request->outputs)
	{
		const HfExpr *output = lfirst(cell);

		has_row_id |= output->kind == HF_ROW_ID;
		if (output->column)
			columns = lappend(columns, unconstify(HfColumn *, output->column));
	}
	reader->request = request;
	reader->decoder = hf_decoder_create(&remote->layout, columns, restrictions);
	reader->ranges = hf_key_ranges_of(&remote->layout, request, restrictions);
	choose_cells(reader, &remote->layout, restrictions);

	/* A row is deleted cell by cell, also those that are not mapped. */
	if (has_row_id)
		reader->scan.cells = NIL;
	return reader;
}

/* One split, since the scanner itself reads tablets side by side. */
HfSplits
hf_accumulo_splits(const HfRequest *request, HfCounters *counters)
{
	HfAccumuloTable *remote = request->table->remote;
	const char *listed = hf_option(&request->table->options, "authorizations");
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(remote));
	ListCell *cell;

	if (!remote->has_authorizations && !listed)
		remote->authorizations = hf_accumulo_user_authorizations(remote->instance);
	foreach(cell, !remote->has_authorizations && listed ? hf_split_commas(listed) : NIL)
	{
		if (((char *) lfirst(cell))[0])
			remote->authorizations =
				lappend(remote->authorizations, cstring_to_text(hf_to_utf8(lfirst(cell))));
	}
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

static Datum
row_id_of(const HfAccumuloRow *row)
{
	int key_size = row->newest.key.size;
	size_t size = offsetof(HfAccumuloRowId, bytes) + key_size + row->encoded.size;
	HfAccumuloRowId *id = palloc(size);

	SET_VARSIZE(id, size);
	id->key_size = key_size;
	memcpy(id->bytes, row->newest.key.data, key_size);
	memcpy(id->bytes + key_size, row->encoded.data, row->encoded.size);
	return PointerGetDatum(id);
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
		row_id = hf_decoder_add_row(reader->decoder, reader->request->outputs, batch);
		if (row_id)
			*row_id = row_id_of(row);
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
	appendStringInfoString(text, "; WholeRowIterator");
	foreach(cell, reader->filtered)
		appendStringInfo(text, ", RegExFilter on %s",
						 quote_identifier(((HfColumn *) lfirst(cell))->name));
	return (HfExplanation){"Accumulo Request", text->data};
}
