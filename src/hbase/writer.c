/*
 * writer.c
 *		Gathers a statement's changes into batches, and sends them when it ends.
 *
 * Until then the statement's scans cannot meet its own rows, and an error writes nothing.
 * A batch has each key once, since its changes may all get the same time.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "core/progress.h"
#include "core/spool.h"
#include "hbase/filters.h"
#include "hbase/scanner.h"
#include "hbase/sender.h"
#include "hbase/writer.h"

#define MAX_BATCH_BYTES (4 * 1024 * 1024)
#define LOOKUPS_AT_ONCE 8

typedef struct Edit
{
	HfCell cell;
	HfCellType type;
} Edit;

/* In the spool, the key, the cells and the cleared names follow it. */
typedef struct Record
{
	HfRowChange change;
	int64 time;
	int ncleared; /* pointers to HfCellNames that are prefixes, whose cells are not known yet */
	const uint8 *cleared;
} Record;

struct HfWriter
{
	HfCluster *cluster;
	const char *table;
	int batch_rows;
	HfSpool *spool; /* of batches, as varlenas */
	int64 count;
	HfSender *sender;

	MemoryContext batch_context;
	StringInfoData batch;
	HTAB *keys; /* the hashes of the batch's */

	/* The row that has been begun, in the caller's memory. */
	HfBytes key;
	int64 time;
	List *edits;
	List *cleared;
};

static void
begin_batch(HfWriter *writer)
{
	HASHCTL control = {
		.keysize = sizeof(uint32), .entrysize = sizeof(uint32), .hcxt = writer->batch_context};

	MemoryContextReset(writer->batch_context);
	writer->keys =
		hash_create("hivefed keys", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	resetStringInfo(&writer->batch);
	appendStringInfoSpaces(&writer->batch, VARHDRSZ);
}

static void
end_batch(HfWriter *writer)
{
	SET_VARSIZE(writer->batch.data, writer->batch.len);
	hf_spool_append(writer->spool, writer->batch.data, writer->batch.len);
	begin_batch(writer);
}

HfWriter *
hf_writer_create(const HfTable *table)
{
	HfWriter *writer = palloc0(sizeof(HfWriter));

	writer->cluster = hf_connection_get(table->login);
	writer->table = ((const HfHBaseTable *) table->remote)->name;
	writer->batch_rows = (int) hf_option_number(&table->options, "batch_size");
	writer->spool = hf_spool_create();
	writer->sender = hf_sender_create(writer->cluster, writer->table);
	writer->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed keys", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&writer->batch);
	begin_batch(writer);
	hf_regions_of(writer->cluster, writer->table);
	return writer;
}

void
hf_writer_begin_row(HfWriter *writer, HfBytes key, int64 time)
{
	if (key.size > HF_HBASE_MAX_KEY_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("row key has %d bytes, and HBase allows %d", key.size,
							   HF_HBASE_MAX_KEY_BYTES)));
	writer->key = hf_bytes_copy(key);
	writer->time = time;
	writer->edits = NIL;
	writer->cleared = NIL;
}

static void
add_edit(HfWriter *writer, HfBytes family, HfBytes qualifier, HfBytes value, HfCellType type)
{
	Edit *edit = palloc(sizeof(Edit));

	*edit = (Edit){{family, qualifier, hf_bytes_copy(value), writer->time}, type};
	writer->edits = lappend(writer->edits, edit);
}

void
hf_writer_put(HfWriter *writer, HfBytes family, HfBytes qualifier, HfBytes value)
{
	add_edit(writer, family, qualifier, value, HF_CELL_PUT);
}

void
hf_writer_clear(HfWriter *writer, const HfCellName *name)
{
	if (name->is_prefix)
		writer->cleared = lappend(writer->cleared, unconstify(HfCellName *, name));
	else
		add_edit(writer, name->family, name->qualifier, HF_NO_BYTES, HF_CELL_DELETE);
}

/* Puts come before the deletes of the same cell. */
static int
compare_edits(const ListCell *a, const ListCell *b)
{
	const Edit *first = lfirst(a);
	const Edit *second = lfirst(b);
	int order = hf_cell_compare(first->cell.family, first->cell.qualifier, &second->cell);

	return order ? order : (int) first->type - (int) second->type;
}

/* Two columns may be mapped to one cell. */
static void
append_edits(HfWriter *writer, HfRowChange *change)
{
	const Edit *last = NULL;
	ListCell *cell;

	list_sort(writer->edits, compare_edits);
	foreach(cell, writer->edits)
	{
		const Edit *edit = lfirst(cell);

		if (!last || hf_cell_compare(last->cell.family, last->cell.qualifier, &edit->cell) != 0)
		{
			hf_block_append(&writer->batch, writer->key, &edit->cell, edit->type);
			change->ncells++;
			change->deletes |= edit->type == HF_CELL_DELETE;
			last = edit;
		}
		else if (edit->type == HF_CELL_PUT && !hf_bytes_equal(edit->cell.value, last->cell.value))
			ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
							errmsg("row \"%s\" has two values for the cell \"%s:%s\"",
								   hf_bytes_show(writer->key), hf_bytes_show(edit->cell.family),
								   hf_bytes_show(edit->cell.qualifier))));
	}
}

/* False if the batch may have the key already. */
static bool
claim_key(HfWriter *writer)
{
	uint32 hash = hash_bytes(writer->key.data, writer->key.size);
	bool found;

	hash_search(writer->keys, &hash, HASH_ENTER, &found);
	return !found;
}

static void
append_record(HfWriter *writer, bool deletes_row)
{
	StringInfo batch = &writer->batch;
	Record record = {.change = {.key = writer->key, .deletes = deletes_row},
					 .time = writer->time,
					 .ncleared = list_length(writer->cleared)};
	int start;
	ListCell *cell;

	while (hash_get_num_entries(writer->keys) >= writer->batch_rows ||
		   batch->len >= MAX_BATCH_BYTES || !claim_key(writer))
		end_batch(writer);
	start = batch->len;
	appendStringInfoSpaces(batch, sizeof(Record));
	hf_bytes_append(batch, writer->key);
	append_edits(writer, &record.change);
	record.change.cells.size = batch->len - start - (int) sizeof(Record) - writer->key.size;
	foreach(cell, writer->cleared)
		appendBinaryStringInfo(batch, (const char *) &lfirst(cell), sizeof(void *));
	memcpy(batch->data + start, &record, sizeof(Record));
	writer->count++;
}

void
hf_writer_end_row(HfWriter *writer)
{
	if (writer->edits || writer->cleared)
		append_record(writer, false);
}

void
hf_writer_delete_row(HfWriter *writer, HfBytes key)
{
	hf_writer_begin_row(writer, key, HF_SERVER_TIME);
	append_record(writer, true);
}

void
hf_writer_refuse_update(const HfColumn *column)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot update column \"%s\"", column->name),
					errdetail("The key and the time of a row in HBase cannot be changed."),
					errhint("Insert a new row, and delete the old one.")));
}

static int
compare_records(const ListCell *a, const ListCell *b)
{
	return hf_bytes_compare(((Record *) lfirst(a))->change.key, ((Record *) lfirst(b))->change.key);
}

static List *
read_records(HfBytes batch)
{
	List *records = NIL;

	for (const uint8 *at = batch.data; at < batch.data + batch.size;)
	{
		Record *record = memcpy(palloc(sizeof(Record)), at, sizeof(Record));

		record->change.key.data = at + sizeof(Record);
		record->change.cells.data = record->change.key.data + record->change.key.size;
		record->cleared = record->change.cells.data + record->change.cells.size;
		at = record->cleared + record->ncleared * sizeof(void *);
		records = lappend(records, record);
	}
	list_sort(records, compare_records);
	return records;
}

static HfCellName *
cleared_name(const Record *record, int index)
{
	void *name;

	memcpy(&name, record->cleared + index * sizeof(void *), sizeof(void *));
	return name;
}

/* Both the row and the record have their cells in order. */
static void
delete_cleared_cells(Record *record, const HfRow *row)
{
	HfRowChange *change = &record->change;
	HfBytes block = change->cells;
	int capacity = change->ncells + 1;
	HfRow written = {.cells = palloc(sizeof(HfCell) * capacity)};
	StringInfo cells = makeStringInfo();
	int next = 0;

	hf_block_take_row(&block, &written, &capacity);
	hf_bytes_append(cells, change->cells);
	for (const HfCell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		bool cleared = false;
		int order = 1;

		for (int i = 0; i < record->ncleared; i++)
			cleared |= hf_cell_name_covers(cleared_name(record, i), cell->family, cell->qualifier);
		while (next < written.ncells &&
			   (order = hf_cell_compare(cell->family, cell->qualifier, &written.cells[next])) > 0)
			next++;
		if (!cleared || order == 0)
			continue;
		hf_block_append(cells, change->key,
						&(HfCell){cell->family, cell->qualifier, HF_NO_BYTES, record->time},
						HF_CELL_DELETE);
		change->ncells++;
		change->deletes = true;
	}
	change->cells = hf_bytes_of_buffer(cells);
}

/* A marker for the whole family would hide the new cells as well. */
static void
look_up_cleared_cells(const HfWriter *writer, List *records)
{
	HfScanSpec *spec = palloc(sizeof(HfScanSpec));
	List *names = NIL;
	List *keys = NIL;
	HfScanner *scanner;
	const HfRow *row;
	ListCell *cell;

	foreach(cell, records)
	{
		const Record *record = lfirst(cell);

		if (record->ncleared > 0)
			keys = lappend(keys,
						   hf_key_range(record->change.key, hf_bytes_with(record->change.key, 0)));
		for (int i = 0; i < record->ncleared; i++)
			names = list_append_unique_ptr(names, cleared_name(record, i));
	}
	if (keys == NIL)
		return;
	*spec = (HfScanSpec){.cluster = writer->cluster,
						 .table = writer->table,
						 .cells.filter = hf_filter_no_values(),
						 .reply_bytes = HF_DEFAULT_REPLY_BYTES};
	spec->cells.columns = hf_columns_of(names, &spec->cells.ncolumns);
	scanner = hf_scanner_open(spec, (HfPace){.regions = LOOKUPS_AT_ONCE, .ordered = true},
							  hf_scanner_divide(writer->cluster, writer->table, keys));
	for (cell = list_head(records); (row = hf_scanner_next(scanner));)
	{
		while (cell && !hf_bytes_equal(((Record *) lfirst(cell))->change.key, row->key))
			cell = lnext(records, cell);
		if (!cell)
			hf_hbase_malformed("reply");
		delete_cleared_cells(lfirst(cell), row);
	}
}

/* A record that only clears cells may turn out to have nothing to do. */
static List *
changes_of(List *records)
{
	List *changes = NIL;
	ListCell *cell;

	foreach(cell, records)
	{
		HfRowChange *change = &((Record *) lfirst(cell))->change;

		if (change->ncells > 0 || change->deletes)
			changes = lappend(changes, change);
	}
	return changes;
}

static void
describe_progress(void *arg)
{
	const HfWriter *writer = arg;

	errcontext("sending " INT64_FORMAT
			   " changed rows to HBase, which has applied at least " INT64_FORMAT
			   " and cannot undo them",
			   writer->count, hf_sender_applied(writer->sender));
}

/* Each batch is read while the one before it is under way. */
void
hf_writer_finish(HfWriter *writer)
{
	HfSender *sender = writer->sender;
	ErrorContextCallback context = {error_context_stack, describe_progress, writer};
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext contexts[] = {
		AllocSetContextCreate(caller, "hivefed batch", ALLOCSET_DEFAULT_SIZES),
		AllocSetContextCreate(caller, "hivefed batch", ALLOCSET_DEFAULT_SIZES)};

	end_batch(writer);
	error_context_stack = &context;
	for (int64 offset = 0, turn = 0; offset < hf_spool_size(writer->spool); turn = !turn)
	{
		struct varlena *batch;
		List *records;

		MemoryContextReset(contexts[turn]);
		MemoryContextSwitchTo(contexts[turn]);
		hf_report_bytes(offset, hf_spool_size(writer->spool));
		batch = hf_spool_read_varlena(writer->spool, offset);
		offset += VARSIZE(batch);
		records = read_records(hf_bytes_of_datum(PointerGetDatum(batch)));
		hf_sender_await(sender);
		look_up_cleared_cells(writer, records);
		hf_sender_send(sender, changes_of(records));
	}
	MemoryContextSwitchTo(caller);
	hf_sender_await(sender);
	error_context_stack = context.previous;
}
