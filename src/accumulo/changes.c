/*
 * changes.c
 *		INSERT, UPDATE and DELETE, as Accumulo's mutations.
 *
 * A delete hides every cell of its label that is not newer, even one that is put later.  So
 * each delete names the very time of the cell that was read, and a put over a recent cell
 * names the time after it.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "accumulo/sender.h"
#include "accumulo/table.h"
#include "cells/edits.h"
#include "core/names.h"
#include "net/pause.h"

#define SERVER_TIME PG_INT64_MIN

/* Beyond the millisecond of the last cell that was put, and of a delete that names it. */
#define CLOCK_TICK_MS 2

typedef struct Changes
{
	const HfTable *table;
	HfWriteKind kind;
	HfBytes label; /* without data if the table names none */
	bool has_logical_time;
	int64 now;
	HfMutationSender sender;

	/* Of the row at hand. */
	HfBytes key;
	List *old_cells; /* HfLabelledCells */
	bool *settled;	 /* for each: is it replaced or deleted? */
	StringInfoData entries;
	int count;
} Changes;

void *
hf_accumulo_begin_write(const HfTable *table, HfWriteKind kind)
{
	const HfAccumuloTable *remote = table->remote;
	const char *label = hf_option(&table->options, "visibility");
	Changes *changes = palloc0(sizeof(Changes));
	int microseconds;

	hf_cells_require_columns(table, kind);
	if (kind == HF_INSERT && !remote->layout.key.fields->column)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot insert into foreign table \"%s\"", table->name),
						errhint("Add a column for rowID to the table and its mapping.")));

	*changes = (Changes){table, kind};
	if (label)
		changes->label = hf_bytes_of_string(hf_to_utf8(label));
	changes->has_logical_time = hf_tablets_of(remote->instance, remote->id)->has_logical_time;
	changes->now = hf_timestamp_to_unix(GetCurrentTimestamp(), &microseconds);
	changes->sender = (HfMutationSender){remote->instance, remote->id, hf_outbox_create("Accumulo"),
										 (int) hf_option_number(&table->options, "batch_size")};
	initStringInfo(&changes->entries);
	return changes;
}

static void
add_entry(Changes *changes, const HfCell *cell, HfBytes label, bool deletes)
{
	StringInfo out = &changes->entries;

	hf_append_with_vlong(out, cell->family);
	hf_append_with_vlong(out, cell->qualifier);
	hf_append_with_vlong(out, label);
	appendStringInfoCharMacro(out, cell->time != SERVER_TIME);
	if (cell->time != SERVER_TIME)
		hf_append_vlong(out, cell->time);
	appendStringInfoCharMacro(out, deletes);
	hf_append_with_vlong(out, deletes ? HF_NO_BYTES : cell->value);
	changes->count++;
}

static void
delete_cell(Changes *changes, const HfLabelledCell *old)
{
	if (!changes->has_logical_time && old->cell.time > changes->now)
		hf_await_cell_time(changes->key, old->cell.time);
	add_entry(changes, &old->cell, old->label, true);
}

/* Deletes the old cells of that name that are not replaced. */
static void
clear_cells(Changes *changes, const HfCellName *name)
{
	ListCell *each;

	for_each_from(each, changes->old_cells,
				  hf_cell_position(changes->old_cells, name->family, name->qualifier))
	{
		const HfLabelledCell *old = lfirst(each);
		int i = foreach_current_index(each);

		if (!hf_cell_name_covers(name, old->cell.family, old->cell.qualifier))
			break;
		if (!changes->settled[i])
			delete_cell(changes, old);
		changes->settled[i] = true;
	}
}

/* Without option visibility, a changed cell keeps its label. */
static void
put_cell(Changes *changes, HfCell cell)
{
	const HfLabelledCell *newest = NULL;
	HfBytes label = HF_NO_BYTES;
	ListCell *each;

	for_each_from(each, changes->old_cells,
				  hf_cell_position(changes->old_cells, cell.family, cell.qualifier))
	{
		const HfLabelledCell *old = lfirst(each);

		if (hf_cell_compare(cell.family, cell.qualifier, &old->cell) != 0)
			break;
		changes->settled[foreach_current_index(each)] = true;
		if (!newest || old->cell.time > newest->cell.time)
			newest = old;
	}

	cell.time = SERVER_TIME;
	if (newest && newest->cell.time == PG_INT64_MAX)
		hf_await_cell_time(changes->key, newest->cell.time);
	if (newest &&
		(changes->has_logical_time || newest->cell.time > changes->now - HF_MAX_CLOCK_SKEW_MS))
		cell.time = newest->cell.time + 1;
	if (changes->label.data || newest)
		label = changes->label.data ? changes->label : newest->label;
	add_entry(changes, &cell, label, false);
}

static void
edit_row(Changes *changes, const HfChange *change)
{
	HfEdit edit = hf_mapped_edit(changes->table, changes->kind, change, changes->key);
	ListCell *cell;

	changes->key = edit.key;
	changes->settled = palloc0(list_length(changes->old_cells));
	foreach(cell, edit.puts)
		put_cell(changes, *(HfCell *) lfirst(cell));
	foreach(cell, edit.cleared)
		clear_cells(changes, lfirst(cell));
}

void
hf_accumulo_write_row(void *arg, const HfChange *change)
{
	Changes *changes = arg;
	ListCell *cell;

	resetStringInfo(&changes->entries);
	changes->count = 0;
	changes->old_cells =
		change->row_id ? hf_accumulo_row_id_read(change->row_id, &changes->key) : NIL;
	if (changes->kind != HF_DELETE)
		edit_row(changes, change);
	foreach(cell, changes->kind == HF_DELETE ? changes->old_cells : NIL)
		delete_cell(changes, lfirst(cell));
	if (changes->count > 0)
		hf_mutation_sender_add(&changes->sender, changes->key,
							   hf_bytes_of_buffer(&changes->entries), changes->count);
}

void
hf_accumulo_end_write(void *arg)
{
	Changes *changes = arg;

	hf_mutation_sender_finish(&changes->sender);
	if (changes->kind != HF_INSERT)
		hf_pause(CLOCK_TICK_MS);
}
