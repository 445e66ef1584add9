/*
 * rows.c
 *		Turns rows of cells into the values that a request asks for.
 */
#include "postgres.h"

#include "cells/maps.h"
#include "cells/rows.h"
#include "cells/table.h"

#define CELL_OVERHEAD 25

static int
compare_cells(const ListCell *a, const ListCell *b)
{
	const HfCellName *first = &((HfPlacement *) lfirst(a))->cell;
	const HfCellName *second = &((HfPlacement *) lfirst(b))->cell;

	return hf_cell_compare(first->family, first->qualifier,
						   &(HfCell){.family = second->family, .qualifier = second->qualifier});
}

static void
want(HfDecoder *decoder, const HfPlacement *wanted)
{
	HfPlacement *placement = unconstify(HfPlacement *, wanted);

	if (placement->kind == HF_IN_KEY)
		decoder->nfields = Max(decoder->nfields, placement->field + 1);
	else if (placement->kind == HF_IN_CELL_TIME)
		decoder->fetch.needs_all = true;
	else
		decoder->fetch.needed = lappend(decoder->fetch.needed, &placement->cell);
	if (placement->kind == HF_IN_CELL)
		decoder->cell_placements = lappend(decoder->cell_placements, placement);
}

bool
hf_decoder_gives(List *outputs)
{
	ListCell *cell;

	foreach(cell, outputs)
	{
		const HfExpr *output = lfirst(cell);

		if (output->kind != HF_COLUMN && output->kind != HF_ROW_ID)
			return false;
	}
	return true;
}

static void
want_columns_in(HfDecoder *decoder, List *expressions)
{
	ListCell *cell;

	foreach(cell, expressions)
	{
		const HfExpr *expr = lfirst(cell);
		HfPlacement *placement =
			expr->column ? unconstify(HfPlacement *, hf_placement_of(decoder->layout, expr->column))
						 : NULL;

		decoder->gives_row_id |= expr->kind == HF_ROW_ID;
		want_columns_in(decoder, expr->args);
		if (!placement || hf_restriction_on(decoder->restrictions, expr->column) ||
			list_member_ptr(decoder->unrestricted, placement))
			continue;
		want(decoder, placement);
		decoder->unrestricted = lappend(decoder->unrestricted, placement);
	}
}

HfDecoder *
hf_decoder_create(const HfRequest *request)
{
	const HfLayout *layout = hf_layout_of(request->table);
	HfDecoder *decoder = palloc0(sizeof(HfDecoder));
	ListCell *cell;

	decoder->layout = layout;
	decoder->outputs = request->outputs;
	decoder->restrictions = hf_restrictions_of(layout, request->conditions);
	decoder->values = palloc0(sizeof(Datum) * layout->nplacements);
	decoder->isnull = palloc0(sizeof(bool) * layout->nplacements);
	decoder->cells = palloc0(sizeof(HfCell *) * layout->nplacements);
	decoder->fields = palloc(sizeof(HfBytes) * layout->key.nfields);

	foreach(cell, decoder->restrictions)
		want(decoder, ((HfRestriction *) lfirst(cell))->placement);
	want_columns_in(decoder, list_concat_copy(request->group_by, request->outputs));
	list_sort(decoder->cell_placements, compare_cells);
	return decoder;
}

static bool
row_exists(const HfLayout *layout, const HfRow *row)
{
	for (int i = 0; i < row->ncells; i++)
	{
		if (hf_layout_proves(layout, row->cells[i].family, row->cells[i].qualifier))
			return true;
	}
	return false;
}

int64
hf_row_time(const HfLayout *layout, const HfRow *row)
{
	int64 newest = 0;

	for (const HfCell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		if (cell->time > newest && hf_layout_proves(layout, cell->family, cell->qualifier))
			newest = cell->time;
	}
	return newest;
}

static void
find_cells(HfDecoder *decoder, const HfRow *row)
{
	const HfCell *cell = row->cells;
	const HfCell *end = row->cells + row->ncells;
	const HfPlacement *previous = NULL;
	ListCell *wanted;

	foreach(wanted, decoder->cell_placements)
	{
		const HfPlacement *placement = lfirst(wanted);
		const HfCellName *name = &placement->cell;
		int order = 1;

		/* Step past the cell that was just taken, unless two columns may share it. */
		if (previous && previous->cell.qualifier.size > 0 && name->qualifier.size > 0 &&
			previous->cell.qualifier.data[previous->cell.qualifier.size - 1] !=
				name->qualifier.data[name->qualifier.size - 1])
			cell++;
		while (cell < end && (order = hf_cell_compare(name->family, name->qualifier, cell)) > 0)
			cell++;
		decoder->cells[placement->column->attnum - 1] = order == 0 ? cell : NULL;
		previous = order == 0 ? placement : NULL;
	}
}

static inline bool
read_cell(const HfDecoder *decoder, const HfPlacement *placement, Datum *value)
{
	const HfCell *cell = decoder->cells[placement->column->attnum - 1];
	HfBytes bytes;

	if (cell && placement->slot == 0)
		return hf_decode(placement->codec, cell->value, value);
	if (cell && decoder->layout->unpack(cell->value, placement->slot, &bytes))
		return hf_decode(placement->codec, bytes, value);
	*value = placement->default_value;
	return placement->has_default;
}

static inline void
read_value(HfDecoder *decoder, const HfPlacement *placement)
{
	int index = placement->column->attnum - 1;
	Datum *value = &decoder->values[index];
	bool found = true;

	decoder->current = placement;
	if (placement->kind == HF_IN_CELL)
		found = read_cell(decoder, placement, value);
	else if (placement->kind == HF_IN_KEY)
		found = hf_decode(placement->codec, decoder->fields[placement->field], value);
	else if (placement->kind == HF_IN_CELLS)
		*value = hf_map_of_row(placement, decoder->row);
	else if (placement->column->type == INT8OID)
		*value = Int64GetDatum(hf_row_time(decoder->layout, decoder->row));
	else
		*value = hf_timestamp_from_unix(hf_row_time(decoder->layout, decoder->row), 0);
	decoder->isnull[index] = !found;
	decoder->current = NULL;
}

bool
hf_decoder_read(HfDecoder *decoder, const HfRow *row)
{
	ListCell *cell;

	if (!row_exists(decoder->layout, row))
		return false;
	decoder->row = row;
	hf_key_split(&decoder->layout->key, row->key, decoder->nfields, decoder->fields);
	find_cells(decoder, row);

	foreach(cell, decoder->restrictions)
	{
		const HfRestriction *restriction = lfirst(cell);
		int index = restriction->placement->column->attnum - 1;

		read_value(decoder, restriction->placement);
		if (!hf_restriction_allows(restriction, decoder->values[index], decoder->isnull[index]))
			return false;
	}
	foreach(cell, decoder->unrestricted)
		read_value(decoder, lfirst(cell));
	return true;
}

int64
hf_decoder_surplus(const HfDecoder *decoder, const HfRow *row)
{
	int64 surplus = 0;

	for (const HfCell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		int64 size = CELL_OVERHEAD + row->key.size + cell->qualifier.size + cell->value.size;
		bool needed = decoder->fetch.needs_all &&
					  hf_layout_proves(decoder->layout, cell->family, cell->qualifier);

		for (int i = 0; i < list_length(decoder->fetch.needed) && !needed; i++)
			needed = hf_cell_name_covers(list_nth(decoder->fetch.needed, i), cell->family,
										 cell->qualifier);
		surplus += needed ? size : -size;
	}
	return surplus;
}

Datum *
hf_decoder_add_row(const HfDecoder *decoder, HfBatch *batch)
{
	int row = batch->nrows++;
	Datum *row_id = NULL;
	ListCell *cell;

	foreach(cell, decoder->outputs)
	{
		const HfColumn *column = ((HfExpr *) lfirst(cell))->column;
		int i = foreach_current_index(cell);

		if (column)
			batch->values[i][row] = decoder->values[column->attnum - 1];
		else
			row_id = &batch->values[i][row];
		batch->isnull[i][row] = column && decoder->isnull[column->attnum - 1];
	}
	return row_id;
}

void
hf_decoder_describe(void *arg)
{
	const HfDecoder *decoder = arg;

	if (decoder->current)
		errcontext("column \"%s\" of the row with key \"%s\"", decoder->current->column->name,
				   hf_bytes_show(decoder->row->key));
}
