/*
 * rows.h
 *		Rows in the form that WholeRowIterator gives them, and their ids for UPDATE and DELETE.
 */
#ifndef HIVEFED_ACCUMULO_ROWS_H
#define HIVEFED_ACCUMULO_ROWS_H

#include "cells/layout.h"

typedef struct HfAccumuloRow
{
	HfRow newest;
	int room;		 /* for so many cells */
	HfBytes encoded; /* every cell that was seen */
} HfAccumuloRow;

typedef struct HfLabelledCell
{
	HfCell cell;
	HfBytes label;
} HfLabelledCell;

/* Points the row, whose cells must be allocated, into an entry's key and value. */
extern void hf_accumulo_row_read(HfAccumuloRow *row, HfBytes key, HfBytes value);

extern Datum hf_accumulo_row_id(const HfAccumuloRow *row);

/* Gives HfLabelledCells without values: by family, qualifier and label, and then from new to old.
 */
extern List *hf_accumulo_row_id_read(const bytea *row_id, HfBytes *key);

#endif
