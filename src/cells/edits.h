/*
 * edits.h
 *		What an INSERT or an UPDATE does to the cells of one row.
 */
#ifndef HIVEFED_CELLS_EDITS_H
#define HIVEFED_CELLS_EDITS_H

#include "cells/table.h"

/* HBase's own limit on the difference between its servers' clocks. */
#define HF_MAX_CLOCK_SKEW_MS 30000

typedef struct HfEdit
{
	HfBytes key;
	List *puts;	   /* HfCells, without a time */
	List *cleared; /* the layout's HfCellNames; those of their cells that are not put are to go */
} HfEdit;

/* The value is not copied. */
extern void hf_edit_put(HfEdit *edit, const HfCellName *name, HfBytes value);
extern void hf_edit_clear(HfEdit *edit, const HfCellName *name);

/* Sorts the puts, and leaves one for each cell.  Raises an error if two for one cell differ. */
extern void hf_edit_finish(HfEdit *edit);

/* The finished edit for a table with a mapping.  "key" is ignored for an INSERT. */
extern HfEdit hf_mapped_edit(const HfTable *table, HfWriteKind kind, const HfChange *change,
							 HfBytes key);

/* Raises the error for an UPDATE of a column that is part of a cell's address. */
extern void hf_edit_refuse_update(const HfColumn *column) pg_attribute_noreturn();

/* In a sorted list of HfCells, the position of the first that does not come before this name. */
extern int hf_cell_position(List *cells, HfBytes family, HfBytes qualifier);

/*
 * Before a change to a row with a cell of this time.  A cell from the future hides all that is
 * written until then, and so does its deletion.  So this waits for a near time, and refuses a far
 * one.
 */
extern void hf_await_cell_time(HfBytes key, int64 time);

#endif
