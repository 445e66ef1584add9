/*
 * assemble.c
 *		Makes a statement, and then a ForeignScan, of a relation that the planner has built up.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"

#include "core/compat.h"
#include "fdw/lookup.h"
#include "fdw/parameters.h"
#include "fdw/whole/joined.h"

const char *
hf_executor_only(Node *expr)
{
	if (contain_subplans(expr))
		return "a subquery runs in PostgreSQL";
	return contain_volatile_functions(expr) ? "the engine has no volatile functions" : NULL;
}

static bool
is_placeholder(const Node *node)
{
	return IsA(node, PlaceHolderVar);
}

/* Entries keep their places, so that Vars need no change. */
static List *
range_table_of(PlannerInfo *root, Relids members)
{
	List *entries = NIL;

	for (int index = 1; bms_next_member(members, index - 1) >= 0; index++)
	{
		RangeTblEntry *entry =
			bms_is_member(index, members) ? planner_rt_fetch(index, root) : hf_blank_entry();
		const HfStandIn *stand_in = hf_stand_in_of(entry);

		if (stand_in)
		{
			entry = makeNode(RangeTblEntry);
			entry->rtekind = RTE_SUBQUERY;
			entry->subquery = (Query *) hf_with_values((Node *) stand_in->pushed.bound,
													   stand_in->pushed.parameters);
		}
		entries = lappend(entries, entry);
	}
	return entries;
}

SortGroupClause *
hf_add_key(Query *query, Node *key, int flags)
{
	SortGroupClause *clause = makeNode(SortGroupClause);
	TargetEntry *entry = makeTargetEntry(
		(Expr *) key, (AttrNumber) (list_length(query->targetList) + 1), NULL, true);
	Oid descending;

	get_sort_group_operators(exprType(key), false, false, false, &clause->sortop, &clause->eqop,
							 &descending, NULL);
	if (flags & HF_SORT_DESCENDING)
		clause->sortop = descending;
	clause->nulls_first = (flags & HF_SORT_NULLS_FIRST) != 0;
	clause->tleSortGroupRef = entry->ressortgroupref = entry->resno;
	query->targetList = lappend(query->targetList, entry);
	return clause;
}

static Query *
assemble(const HfRelation *relation)
{
	List *const *parts = relation->query->parts;
	Query *query = makeNode(Query);
	ListCell *cell;

	query->commandType = CMD_SELECT;
	query->jointree = makeFromExpr(list_make1(relation->joined->tree),
								   hf_conjunction(parts[HF_EXACT_CONDITIONS]));
	query->targetList = hf_target_list_of(parts[HF_OUTPUTS]);
	query->hasAggs = relation->query->grouped;
	foreach(cell, parts[HF_GROUP_BY])
		query->groupClause = lappend(query->groupClause, hf_add_key(query, lfirst(cell), 0));
	query->havingQual = hf_conjunction(parts[HF_HAVING]);
	foreach(cell, parts[HF_ORDER_BY])
		query->sortClause = lappend(
			query->sortClause,
			hf_add_key(query, lfirst(cell),
					   list_nth_int(relation->query->sort_flags, foreach_current_index(cell))));
	query->limitOffset = parts[HF_OFFSET] ? linitial(parts[HF_OFFSET]) : NULL;
	query->limitCount = parts[HF_LIMIT] ? linitial(parts[HF_LIMIT]) : NULL;
	return query;
}

/* Its outputs are Vars in the order of its columns. */
static HfPushed *
narrow_to_outputs(const HfStandIn *stand_in, List *outputs)
{
	HfPushed *pushed = palloc(sizeof(HfPushed));
	ListCell *cell;

	*pushed = stand_in->pushed;
	pushed->bound = copyObject(pushed->bound);
	foreach(cell, pushed->bound->targetList)
		lfirst_node(TargetEntry, cell)->resjunk = true;
	foreach(cell, outputs)
		list_nth_node(TargetEntry, pushed->bound->targetList, lfirst_node(Var, cell)->varattno - 1)
			->resjunk = false;
	return pushed;
}

/* "hints" are conditions on a stand-in that only choose splits, as far as they can. */
static HfPushed *
try_with_hints(PlannerInfo *root, const HfRelation *relation, List *hints)
{
	const HfJoined *joined = relation->joined;
	Query *query = assemble(relation);
	Node *conditions = query->jointree->quals;
	Node *above = (Node *) list_make5(conditions, query->targetList, query->havingQual,
									  query->limitOffset, query->limitCount);
	Node *all = (Node *) list_make3(above, joined->tree, hints);

	if (joined->alone && !conditions && !hints)
		return narrow_to_outputs(joined->alone, relation->query->parts[HF_OUTPUTS]);

	joined->statement->refusal = hf_executor_only(all);
	if (joined->statement->refusal || hf_contains(all, is_placeholder) ||
		bms_overlap(pull_varnos(root, above), joined->hidden))
		return NULL;
	query->rtable = range_table_of(root, joined->members);
	hf_share_checked_entries(query, root->parse);
	if (hints)
	{
		query->jointree->quals =
			hf_conjunction(list_concat_copy(make_ands_implicit((Expr *) conditions), hints));
		query = hf_with_key_conditions(joined->statement, query);
		query->jointree->quals = conditions;
	}
	return hf_statement_try(joined->statement, query);
}

HfPushed *
hf_joined_try(PlannerInfo *root, const HfRelation *relation)
{
	return try_with_hints(root, relation, NIL);
}

HfPushed *
hf_joined_try_with(PlannerInfo *root, const HfRelation *relation, List *tests)
{
	HfRelation narrowed = *relation;
	List **conditions;
	ListCell *cell;

	narrowed.query = hf_query_copy(relation->query);
	conditions = &narrowed.query->parts[HF_EXACT_CONDITIONS];
	foreach(cell, tests)
	{
		List *before = *conditions;

		*conditions = lappend(list_copy(before), lfirst(cell));
		if (contain_leaked_vars(linitial(lfirst_node(ScalarArrayOpExpr, cell)->args)) ||
			!hf_joined_try(root, &narrowed))
			*conditions = before;
	}
	return try_with_hints(root, &narrowed, tests);
}

ForeignScan *
hf_joined_plan(PlannerInfo *root, const HfRelation *relation, const ForeignPath *path,
			   List *target_list)
{
	const HfPushed *pushed = hf_joined_try_with(root, relation, hf_lookup_tests(path->fdw_private));
	List *local = relation->local_conditions;
	HfQuery query = {.statement = pushed->bound,
					 .results = relation->query->results,
					 .reasons = list_concat_unique(hf_take_reasons(), relation->query->reasons)};
	ListCell *cell;

	/* The scan only needs their types. */
	foreach(cell, relation->query->parts[HF_OUTPUTS])
		query.parts[HF_OUTPUTS] = lappend(
			query.parts[HF_OUTPUTS], makeNullConst(exprType(lfirst(cell)), exprTypmod(lfirst(cell)),
												   exprCollation(lfirst(cell))));
	if (path->path.param_info)
		local = list_concat_copy(local,
								 extract_actual_clauses(path->path.param_info->ppi_clauses, false));
	hf_query_place_keys(&query, path->fdw_private, pushed->parameters);
	return make_foreignscan(target_list, local, 0, pushed->parameters, hf_query_to_list(&query),
							add_to_flat_tlist(NIL, relation->scan_columns), NIL, NULL);
}
