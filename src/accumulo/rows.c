/*
 * rows.c
 *		Rows in the form that WholeRowIterator gives them, and their ids for UPDATE and DELETE.
 *
 * A row is its number of cells, and then each one's family, qualifier, label, time and value.  An
 * id is the row's key, and then its cells up to their values.  A string follows its int32 size.
 */
#include "postgres.h"

#include "accumulo/rows.h"
#include "accumulo/wire.h"

static inline uint64
take_number(HfBytes *in, int width)
{
	return hf_big_endian(hf_take_bytes(in, width).data, width);
}

static inline HfBytes
take_sized(HfBytes *in)
{
	return hf_take_bytes(in, take_number(in, sizeof(int32)));
}

static inline void
take_address(HfBytes *in, HfCell *cell, HfBytes *label)
{
	cell->family = take_sized(in);
	cell->qualifier = take_sized(in);
	*label = take_sized(in);
	cell->time = (int64) take_number(in, sizeof(int64));
}

void
hf_accumulo_row_read(HfAccumuloRow *row, HfBytes key, HfBytes value)
{
	HfRow *newest = &row->newest;

	take_number(&value, sizeof(int32));
	row->encoded = value;
	newest->key = key;
	for (newest->ncells = 0; value.size > 0;)
	{
		HfBytes label;
		HfCell *cell;

		if (newest->ncells == row->room)
			newest->cells = repalloc(newest->cells, sizeof(HfCell) * (row->room *= 2));
		cell = &newest->cells[newest->ncells];
		take_address(&value, cell, &label);
		cell->value = take_sized(&value);
		if (newest->ncells == 0 || !hf_bytes_equal(cell->qualifier, cell[-1].qualifier) ||
			!hf_bytes_equal(cell->family, cell[-1].family))
			newest->ncells++;
		else if (cell->time > cell[-1].time)
			cell[-1] = *cell;
	}
}

Datum
hf_accumulo_row_id(const HfAccumuloRow *row)
{
	StringInfo id = makeStringInfo();

	appendStringInfoSpaces(id, VARHDRSZ);
	hf_append_big_endian(id, row->newest.key.size, sizeof(int32));
	hf_bytes_append(id, row->newest.key);
	for (HfBytes rest = row->encoded; rest.size > 0; take_sized(&rest))
	{
		HfBytes start = rest;
		HfLabelledCell skipped;

		take_address(&rest, &skipped.cell, &skipped.label);
		hf_bytes_append(id, (HfBytes){start.data, start.size - rest.size});
	}
	SET_VARSIZE(id->data, id->len);
	return PointerGetDatum(id->data);
}

List *
hf_accumulo_row_id_read(const bytea *row_id, HfBytes *key)
{
	HfBytes rest = hf_bytes_of_datum(PointerGetDatum(row_id));
	List *cells = NIL;

	for (*key = take_sized(&rest); rest.size > 0;)
	{
		HfLabelledCell *each = palloc0(sizeof(HfLabelledCell));

		take_address(&rest, &each->cell, &each->label);
		cells = lappend(cells, each);
	}
	return cells;
}
