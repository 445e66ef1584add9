/*
 * writer.c
 *		Turns a statement's edits into HBase's changes, and sends them when it ends.
 *
 * A cell is cleared by a marker.  Where it is not known which cells a row has, or where most
 *markers would be for cells that it lacks, the row is looked up first.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hbase/filters.h"
#include "hbase/scanner.h"
#include "hbase/sender.h"
#include "hbase/table.h"
#include "hbase/writer.h"

/* More cost a server more than a lookup does, and then slow its scans until it compacts. */
#define MAX_BLIND_MARKERS 16

/* A row's body is this, pointers to the HfCellNames to look up, and a block of cells. */
typedef struct Header
{
	int64 time;
	int nputs; /* they come first, in order */
	int ncells;
	int nnames;
	bool deletes;
} Header;

/* A change that waits for a lookup. */
typedef struct Pending
{
	HfRowChange change;
	HfBytes body;
} Pending;

struct HfWriter
{
	HfSender sender;
	StringInfoData body;
};

HfWriter *
hf_writer_create(const HfTable *table, HfWriteKind kind)
{
	HfWriter *writer = palloc(sizeof(HfWriter));

	hf_cells_require_columns(table, kind);
	writer->sender =
		(HfSender){.cluster = hf_connection_get(table->login),
				   .table = ((const HfHBaseTable *) table->remote)->name,
				   .outbox = hf_outbox_create("HBase"),
				   .rows_per_call = (int) hf_option_number(&table->options, "batch_size"),
				   .calls_at_once = (int) hf_option_number(&table->options, "concurrent_regions")};
	initStringInfo(&writer->body);
	hf_regions_of(writer->sender.cluster, writer->sender.table);
	return writer;
}

static bool
has_cell(List *cells, HfBytes family, HfBytes qualifier)
{
	int position = hf_cell_position(cells, family, qualifier);

	return position < list_length(cells) &&
		   hf_cell_compare(family, qualifier, list_nth(cells, position)) == 0;
}

/* False if the change puts that cell. */
static bool
append_marker(StringInfo block, const HfEdit *edit, HfBytes family, HfBytes qualifier, int64 time)
{
	if (has_cell(edit->puts, family, qualifier))
		return false;
	hf_block_append(block, edit->key, &(HfCell){family, qualifier, HF_NO_BYTES, time},
					HF_CELL_DELETE);
	return true;
}

void
hf_writer_edit_row(HfWriter *writer, const HfEdit *edit, int64 time)
{
	Header header = {time, list_length(edit->puts), list_length(edit->puts)};
	bool is_sparse = list_length(edit->cleared) > Max(MAX_BLIND_MARKERS, header.nputs);
	StringInfo body = &writer->body;
	ListCell *cell;

	if (edit->key.size > HF_HBASE_MAX_KEY_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("row key has %d bytes, and HBase allows %d", edit->key.size,
							   HF_HBASE_MAX_KEY_BYTES)));
	if (!edit->puts && !edit->cleared)
		return;
	resetStringInfo(body);
	appendStringInfoSpaces(body, sizeof(Header));
	foreach(cell, edit->cleared)
	{
		if (!is_sparse && !((HfCellName *) lfirst(cell))->is_prefix)
			continue;
		appendBinaryStringInfo(body, (const char *) &lfirst(cell), sizeof(void *));
		header.nnames++;
	}
	foreach(cell, edit->puts)
	{
		HfCell put = *(HfCell *) lfirst(cell);

		put.time = time;
		hf_block_append(body, edit->key, &put, HF_CELL_PUT);
	}
	foreach(cell, is_sparse ? NIL : edit->cleared)
	{
		const HfCellName *name = lfirst(cell);

		if (!name->is_prefix)
			header.ncells += append_marker(body, edit, name->family, name->qualifier, time);
	}
	header.deletes = header.ncells > header.nputs;
	memcpy(body->data, &header, sizeof(Header));
	hf_outbox_add(writer->sender.outbox, edit->key, hf_bytes_of_buffer(body));
}

void
hf_writer_delete_row(HfWriter *writer, HfBytes key)
{
	Header header = {.deletes = true};

	hf_outbox_add(writer->sender.outbox, key, (HfBytes){(uint8 *) &header, sizeof(Header)});
}

static Header
header_of(HfBytes body)
{
	Header header;

	memcpy(&header, body.data, sizeof(Header));
	return header;
}

static HfCellName *
name_to_look_up(HfBytes body, int index)
{
	void *name;

	memcpy(&name, body.data + sizeof(Header) + index * sizeof(void *), sizeof(void *));
	return name;
}

static Pending *
pending_of(const HfOutgoingRow *row)
{
	Pending *pending = palloc(sizeof(Pending));
	Header header = header_of(row->body);
	int start = (int) (sizeof(Header) + header.nnames * sizeof(void *));

	*pending = (Pending){{row->key, hf_bytes_from(row->body, start), header.ncells, header.deletes},
						 row->body};
	return pending;
}

static void
clear_cells_of(Pending *pending, const HfRow *found)
{
	HfRowChange *change = &pending->change;
	Header header = header_of(pending->body);
	HfBytes block = change->cells;
	int capacity = change->ncells + 1;
	HfRow written = {.cells = palloc(sizeof(HfCell) * capacity)};
	HfEdit edit = {change->key};
	StringInfoData markers;

	initStringInfo(&markers);
	hf_block_take_row(&block, &written, &capacity);
	for (int i = 0; i < header.nputs; i++)
		edit.puts = lappend(edit.puts, &written.cells[i]);
	for (const HfCell *cell = found->cells; cell < found->cells + found->ncells; cell++)
	{
		bool cleared = false;

		for (int i = 0; i < header.nnames && !cleared; i++)
			cleared = hf_cell_name_covers(name_to_look_up(pending->body, i), cell->family,
										  cell->qualifier);
		if (cleared)
			change->ncells +=
				append_marker(&markers, &edit, cell->family, cell->qualifier, header.time);
	}
	if (markers.len > 0)
	{
		change->cells = hf_bytes_join(change->cells, hf_bytes_of_buffer(&markers));
		change->deletes = true;
	}
	pfree(markers.data);
	pfree(written.cells);
	list_free(edit.puts);
}

/* Adds the whole family of a name, unless the list has it. */
static List *
with_family(List *families, const HfCellName *name)
{
	HfCellName *family;
	ListCell *cell;

	foreach(cell, families)
	{
		if (hf_bytes_equal(((HfCellName *) lfirst(cell))->family, name->family))
			return families;
	}
	family = palloc(sizeof(HfCellName));
	*family = (HfCellName){name->family, HF_NO_BYTES, true};
	return lappend(families, family);
}

/* A marker for the whole family would hide the new cells as well. */
static void
look_up_cleared_cells(const HfSender *sender, List *changes)
{
	HfScanSpec *spec = palloc(sizeof(HfScanSpec));
	List *families = NIL;
	List *keys = NIL;
	HfScanner *scanner;
	const HfRow *row;
	ListCell *cell;

	foreach(cell, changes)
	{
		const Pending *pending = lfirst(cell);
		HfBytes key = pending->change.key;
		int count = header_of(pending->body).nnames;

		if (count > 0)
			keys = lappend(keys, hf_key_range(key, hf_bytes_with(key, 0)));
		for (int i = 0; i < count; i++)
			families = with_family(families, name_to_look_up(pending->body, i));
	}
	if (keys == NIL)
		return;
	*spec = (HfScanSpec){.cluster = sender->cluster,
						 .table = sender->table,
						 .cells.filter = hf_filter_no_values(),
						 .reply_bytes = HF_DEFAULT_REPLY_BYTES};
	spec->cells.columns = hf_columns_of(families, &spec->cells.ncolumns);
	scanner = hf_scanner_open(spec, (HfPace){.regions = sender->calls_at_once, .ordered = true},
							  hf_scanner_divide(sender->cluster, sender->table, keys));
	for (cell = list_head(changes); (row = hf_scanner_next(scanner));)
	{
		while (cell && !hf_bytes_equal(((HfRowChange *) lfirst(cell))->key, row->key))
			cell = lnext(changes, cell);
		if (!cell)
			hf_hbase_malformed("reply");
		clear_cells_of(lfirst(cell), row);
	}
}

/* Each key is there once. */
static void
send_wave(const HfSender *sender, List *rows)
{
	List *pending = NIL;
	List *changes = NIL;
	ListCell *cell;

	foreach(cell, rows)
		pending = lappend(pending, pending_of(lfirst(cell)));
	look_up_cleared_cells(sender, pending);

	/* A change that only clears cells may turn out to have nothing to do. */
	foreach(cell, pending)
	{
		HfRowChange *change = lfirst(cell);

		if (change->ncells > 0 || change->deletes)
			changes = lappend(changes, change);
	}
	hf_send_changes(sender, changes);
}

/* Changes that are sent together may get the same time, so a key's next one waits for a later wave.
 */
static void
send_round(void *sender, List *rows)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext context = AllocSetContextCreate(caller, "hivefed wave", ALLOCSET_DEFAULT_SIZES);
	HfBytes last = HF_NO_BYTES;
	List *waves = NIL;
	int wave = 0;
	ListCell *cell;

	foreach(cell, rows)
	{
		HfOutgoingRow *row = lfirst(cell);

		wave = waves && hf_bytes_equal(row->key, last) ? wave + 1 : 0;
		last = row->key;
		if (wave == list_length(waves))
			waves = lappend(waves, NIL);
		lfirst(list_nth_cell(waves, wave)) = lappend(list_nth(waves, wave), row);
	}
	MemoryContextSwitchTo(context);
	foreach(cell, waves)
	{
		send_wave(sender, lfirst(cell));
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
}

void
hf_writer_finish(HfWriter *writer)
{
	hf_outbox_send(writer->sender.outbox, send_round, &writer->sender);
}
