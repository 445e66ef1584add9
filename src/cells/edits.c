/*
 * edits.c
 *		What an INSERT or an UPDATE does to the cells of one row.
 */
#include "postgres.h"

#include "utils/jsonb.h"
#include "utils/timestamp.h"

#include "cells/edits.h"
#include "cells/maps.h"
#include "net/pause.h"

void
hf_edit_put(HfEdit *edit, const HfCellName *name, HfBytes value)
{
	HfCell *cell = palloc(sizeof(HfCell));

	*cell = (HfCell){name->family, name->qualifier, value};
	edit->puts = lappend(edit->puts, cell);
}

void
hf_edit_clear(HfEdit *edit, const HfCellName *name)
{
	edit->cleared = lappend(edit->cleared, unconstify(HfCellName *, name));
}

static int
compare_cells(const ListCell *a, const ListCell *b)
{
	const HfCell *first = lfirst(a);

	return hf_cell_compare(first->family, first->qualifier, lfirst(b));
}

/* Two columns may be mapped to one cell. */
void
hf_edit_finish(HfEdit *edit)
{
	const HfCell *last = NULL;
	ListCell *each;

	list_sort(edit->puts, compare_cells);
	foreach(each, edit->puts)
	{
		const HfCell *cell = lfirst(each);

		if (!last || hf_cell_compare(last->family, last->qualifier, cell) != 0)
			last = cell;
		else if (hf_bytes_equal(cell->value, last->value))
			edit->puts = foreach_delete_current(edit->puts, each);
		else
			ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
							errmsg("row \"%s\" has two values for the cell \"%s:%s\"",
								   hf_bytes_show(edit->key), hf_bytes_show(cell->family),
								   hf_bytes_show(cell->qualifier))));
	}
}

static void
put_column(HfEdit *edit, const HfPlacement *placement, Datum value)
{
	const HfCodec *codec = placement->codec;
	HfBytes bytes;

	if (placement->kind == HF_IN_CELLS)
	{
		edit->puts = list_concat(edit->puts, hf_map_to_cells(placement, value));
		return;
	}
	bytes = hf_encode(codec, value);
	if (codec->null_marker.data && hf_bytes_equal(bytes, codec->null_marker))
		ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
						errmsg("the value of column \"%s\" would be read back as null",
							   placement->column->name),
						errhint("Hive marks a null with \\N. Declare the column as bytea.")));
	hf_edit_put(edit, &placement->cell, bytes);
}

static HfBytes
new_key(const HfKeyFormat *format, const HfChange *change)
{
	int index = format->fields->column->attnum - 1;
	StringInfo key = makeStringInfo();

	hf_key_encode(key, format, &change->values[index], &change->isnull[index]);
	return hf_bytes_of_buffer(key);
}

HfEdit
hf_mapped_edit(const HfTable *table, HfWriteKind kind, const HfChange *change, HfBytes key)
{
	const HfLayout *layout = hf_layout_of(table);
	HfEdit edit = {kind == HF_INSERT ? new_key(&layout->key, change) : key};
	bool keeps_cell = false;

	for (int i = 0; i < layout->nplacements; i++)
	{
		const HfPlacement *placement = &layout->placements[i];
		bool is_map = placement->kind == HF_IN_CELLS;

		if (!is_map && placement->kind != HF_IN_CELL)
		{
			if (placement->column && kind == HF_UPDATE && change->changed[i])
				hf_edit_refuse_update(placement->column);
		}
		else if (kind == HF_UPDATE && !change->changed[i])
			keeps_cell |= !change->isnull[i] &&
						  (!is_map || JB_ROOT_COUNT(DatumGetJsonbP(change->values[i])) > 0);
		else
		{
			if (change->isnull[i] || is_map)
				hf_edit_clear(&edit, &placement->cell);
			if (!change->isnull[i])
				put_column(&edit, placement, change->values[i]);
		}
	}
	if (!edit.puts && !keeps_cell && (kind == HF_INSERT || edit.cleared))
		ereport(ERROR, (errcode(ERRCODE_NOT_NULL_VIOLATION),
						errmsg("row of foreign table \"%s\" would have no cell", table->name),
						errdetail("A row that has only its key cannot be stored."),
						errhint("Give one more column a value, or delete the row.")));
	hf_edit_finish(&edit);
	return edit;
}

void
hf_edit_refuse_update(const HfColumn *column)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot update column \"%s\"", column->name),
					errdetail("The key and the time of a row cannot be changed."),
					errhint("Insert a new row, and delete the old one.")));
}

int
hf_cell_position(List *cells, HfBytes family, HfBytes qualifier)
{
	int low = 0;

	for (int high = list_length(cells); low < high;)
	{
		int middle = (low + high) / 2;

		if (hf_cell_compare(family, qualifier, list_nth(cells, middle)) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void
hf_await_cell_time(HfBytes key, int64 time)
{
	int microseconds;
	int64 now = hf_timestamp_to_unix(GetCurrentTimestamp(), &microseconds);

	if (time > now + HF_MAX_CLOCK_SKEW_MS)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot change the row with key \"%s\"", hf_bytes_show(key)),
						errdetail("One of its cells has the time " INT64_FORMAT
								  ", which is in the future, so changes before then would be lost.",
								  time)));
	if (time > now)
		hf_pause(time - now);
}
