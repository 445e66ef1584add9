/*
 * table.c
 *		A foreign table whose "remote" begins with its HfLayout.
 */
#include "postgres.h"

#include "cells/key_ranges.h"
#include "cells/table.h"

void
hf_cells_unreadable(const HfTable *table, const HfColumn *column)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot use column \"%s\" of foreign table \"%s\"", column->name, table->name),
			 errdetail("%s", hf_placement_of(hf_layout_of(table), column)->refusal),
			 errhint("Change its type, or leave it out of the query.")));
}

double
hf_cells_rows_read(const HfTable *table, List *conditions, double all_rows)
{
	return hf_key_rows_read(&hf_layout_of(table)->key, conditions, all_rows);
}

void
hf_cells_require_columns(const HfTable *table, HfWriteKind kind)
{
	for (int i = 0; i < table->ncolumns && kind != HF_DELETE; i++)
	{
		if (hf_layout_of(table)->placements[i].refusal)
			hf_cells_unreadable(table, &table->columns[i]);
	}
}
