/*
 * table.h
 *		A foreign table whose "remote" begins with its HfLayout.
 */
#ifndef HIVEFED_CELLS_TABLE_H
#define HIVEFED_CELLS_TABLE_H

#include "cells/layout.h"
#include "core/connector.h"

static inline const HfLayout *
hf_layout_of(const HfTable *table)
{
	return table->remote;
}

/* Entries of the connectors. */
extern void hf_cells_unreadable(const HfTable *table, const HfColumn *column)
	pg_attribute_noreturn();
extern double hf_cells_rows_read(const HfTable *table, List *conditions, double all_rows);

/* Raises an error if such a write needs a column that cannot be stored. */
extern void hf_cells_require_columns(const HfTable *table, HfWriteKind kind);

#endif
