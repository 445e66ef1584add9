/*
 * sizes.c
 *		How large the tables of a query are, before PostgreSQL has planned it.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "fdw/whole/whole.h"

/* As PostgreSQL guesses. */
#define ROWS_OF_FUNCTION 1000

/* Such a table is seldom analyzed. */
#define ROWS_ON_ONLY_PAGE 10

/* By its file, since statistics may be old. */
static double
rows_of_table(const RangeTblEntry *entry)
{
	Relation table = table_open(entry->relid, NoLock);
	double rows = INFINITY;

	if (RELKIND_HAS_TABLE_AM(entry->relkind) && !(entry->inh && table->rd_rel->relhassubclass))
	{
		BlockNumber blocks = RelationGetNumberOfBlocks(table);
		BlockNumber assumed;
		double visible;

		estimate_rel_size(table, NULL, &assumed, &rows, &visible);
		rows = blocks <= 1 ? ROWS_ON_ONLY_PAGE : rows * blocks / assumed;
	}
	table_close(table, NoLock);
	return rows;
}

static bool
find_most_rows(Node *node, void *context)
{
	const RangeTblEntry *entry = (RangeTblEntry *) node;
	double *most = context;
	double rows;

	if (node && IsA(node, Query))
		return query_tree_walker((Query *) node, find_most_rows, most, QTW_EXAMINE_RTES_BEFORE);
	if (!node || !IsA(node, RangeTblEntry))
		return expression_tree_walker(node, find_most_rows, most);
	if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW)
		rows = rows_of_table(entry);
	else
		rows = entry->functions || entry->ctename ? ROWS_OF_FUNCTION
												  : list_length(entry->values_lists);
	*most = Max(*most, rows);
	return false;
}

double
hf_most_local_rows(Node *node)
{
	double most = 1;

	if (IsA(node, RangeTblEntry))
		range_table_entry_walker((RangeTblEntry *) node, find_most_rows, &most,
								 QTW_EXAMINE_RTES_BEFORE);
	else
		find_most_rows(node, &most);
	return most;
}

double
hf_most_remote_rows(const HfPushed *pushed)
{
	double most = 1;
	ListCell *cell;

	foreach(cell, pushed->request->inputs)
	{
		const HfRequest *input = lfirst(cell);
		double rows = input->table->login->connector->estimate(input).rows;

		most = Max(most, rows);
	}
	return most;
}
