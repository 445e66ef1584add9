/*
 * plan.c
 *		Turns the chosen path into a ForeignScan.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"

#include "fdw/fdw.h"
#include "fdw/lookup.h"
#include "fdw/parameters.h"
#include "fdw/reasons.h"
#include "fdw/search.h"
#include "fdw/whole/joined.h"

/* The columns that the expressions use, in the table's order. */
static List *
columns_used_by(const HfRelation *relation, List *expressions)
{
	const HfTable *table = relation->table;
	Bitmapset *used = NULL;
	List *columns = NIL;
	bool whole_row;

	pull_varattnos((Node *) expressions, relation->index, &used);
	whole_row = bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, used);
	for (int i = 0; i < table->ncolumns; i++)
	{
		const HfColumn *column = &table->columns[i];

		if (column->name &&
			(whole_row || bms_is_member(column->attnum - FirstLowInvalidHeapAttributeNumber, used)))
			columns = lappend(columns, makeVar((int) relation->index, column->attnum, column->type,
											   column->typmod, InvalidOid, 0));
	}
	return columns;
}

static bool
is_write_target(const PlannerInfo *root, const RelOptInfo *rel)
{
	return root->parse->commandType != CMD_INSERT &&
		   bms_is_member((int) rel->relid, root->all_result_relids);
}

/*
 * The conditions to try again if a joined local row changes under a lock.  A search
 * on this table alone cannot be tried here, and its outcome cannot have changed.
 */
static List *
conditions_to_recheck(const RelOptInfo *rel, const HfConditions *conditions)
{
	List *enforced =
		list_concat(list_concat_copy(conditions->argument, conditions->on_keys), conditions->exact);
	ListCell *cell;

	foreach(cell, enforced)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);

		if (list_member_ptr(rel->baserestrictinfo, restriction) &&
			hf_searches_in((Node *) restriction->clause))
			enforced = foreach_delete_current(enforced, cell);
	}
	return extract_actual_clauses(enforced, false);
}

static ForeignScan *
plan_table_scan(PlannerInfo *root, RelOptInfo *rel, List *lookup, List *target_list,
				List *restrictions)
{
	const HfRelation *relation = rel->fdw_private;
	HfConditions conditions = hf_classify_conditions(root, rel, restrictions);
	HfQuery *query = hf_query_with_conditions(relation->query, &conditions);
	List *local = extract_actual_clauses(conditions.local, false);
	HfLocalSearches searches = hf_find_local_searches(root, relation, local);
	List *scan_columns = NIL;
	List *parameters = NIL;

	hf_argument_check_use(root, relation, query, conditions.local);
	query->reasons = hf_add_local_conditions(list_concat_unique(hf_take_reasons(), query->reasons),
											 root, relation, local);

	/* The target list may name every column, just to spare a projection. */
	query->parts[HF_OUTPUTS] = list_concat(
		columns_used_by(relation, list_concat_copy(relation->columns, searches.remainder)),
		searches.searches);
	query->identifies_rows = is_write_target(root, rel);
	if (query->identifies_rows)
		query->parts[HF_OUTPUTS] = lappend(
			query->parts[HF_OUTPUTS],
			makeVar((int) rel->relid, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
	if (searches.searches)
		scan_columns = hf_plan_search_outputs(relation, query, &searches, target_list);

	query = hf_bind_query(root, rel->relid, query, &parameters);
	hf_query_add_lookup(root, rel->relid, query, lookup, relation->table, &parameters);
	return make_foreignscan(target_list, searches.conditions, rel->relid, parameters,
							hf_query_to_list(query), add_to_flat_tlist(NIL, scan_columns),
							scan_columns ? NIL : conditions_to_recheck(rel, &conditions), NULL);
}

static ForeignScan *
plan_upper_scan(PlannerInfo *root, const HfRelation *relation, List *target_list)
{
	List *parameters = NIL;
	HfQuery *query = hf_bind_query(root, relation->index, relation->query, &parameters);

	hf_argument_check_use(root, relation, query, NIL);
	query->reasons = list_concat_unique(hf_take_reasons(), query->reasons);
	return make_foreignscan(target_list, relation->local_conditions, 0, parameters,
							hf_query_to_list(query), add_to_flat_tlist(NIL, relation->scan_columns),
							NIL, NULL);
}

static ForeignScan *
make_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *target_list,
		  List *restrictions, Plan *outer_plan)
{
	if (((HfRelation *) rel->fdw_private)->joined)
		return hf_joined_plan(root, rel->fdw_private, path, target_list);
	if (IS_UPPER_REL(rel))
		return plan_upper_scan(root, rel->fdw_private, target_list);
	return plan_table_scan(root, rel, path->fdw_private, target_list, restrictions);
}

void
hf_add_plan_callbacks(FdwRoutine *routine)
{
	routine->GetForeignPlan = make_plan;
}
