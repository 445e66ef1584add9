/*
 * upper_paths.c
 *		Pushes grouping, DISTINCT, ORDER BY and LIMIT on a table or a pushed join to its remote.
 *
 * Each step builds on the one below it, and only if that left nothing for
 * PostgreSQL to check.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "core/compat.h"
#include "core/settings.h"
#include "fdw/fdw.h"
#include "fdw/parameters.h"
#include "fdw/reasons.h"
#include "fdw/translate.h"
#include "fdw/whole/joined.h"

/* What a remote spends to group or sort a row, in units of cpu_operator_cost. */
#define REMOTE_STEP_COST 0.2

/* A step done remotely must beat the same step done locally by more than a near tie. */
#define PUSHDOWN_DISCOUNT 0.9

static HfRelation *
build_on(const HfRelation *input)
{
	HfRelation *relation = palloc(sizeof(HfRelation));

	*relation = *input;
	relation->query = hf_query_copy(input->query);
	return relation;
}

static bool
is_pushable(PlannerInfo *root, const HfRelation *relation)
{
	List *parameters = NIL;
	HfQuery *bound;
	HfRequest *request;

	if (relation->joined)
		return hf_joined_try(root, relation) != NULL;
	for (int part = HF_GROUP_BY; part < HF_QUERY_PARTS; part++)
	{
		if (hf_executor_only((Node *) relation->query->parts[part]))
			return false;
	}
	bound = hf_bind_query(root, relation->index, relation->query, &parameters);
	request = hf_query_to_request(bound, relation->table);
	return request && relation->table->login->connector->accepts(request);
}

/* Keys without columns are the same for all rows, and are left out. */
static bool
set_group_keys(PlannerInfo *root, HfRelation *relation, List *clauses, List *target_list)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);
		Node *key = get_sortgroupclause_expr(clause, target_list);

		if (!hf_groups_plainly(clause, key) || contain_volatile_functions(key))
			return false;
		if (contain_var_clause(key))
			keys = list_append_unique(keys, key);
	}

	relation->query->grouped = true;
	relation->query->parts[HF_GROUP_BY] = keys;
	relation->remote_cost += relation->rows * REMOTE_STEP_COST * cpu_operator_cost;
	relation->rows = estimate_num_groups(root, keys, relation->rows, NULL, NULL);
	return keys != NIL || clauses == NIL;
}

typedef struct Fetching
{
	const HfTable *table;
	List *parts;
	List *columns; /* that are needed whole */
} Fetching;

/* A quick test, which spares translating all else. */
static bool
looks_into_value(Node *node)
{
	List *args = is_opclause(node)	   ? ((OpExpr *) node)->args
				 : is_funcclause(node) ? ((FuncExpr *) node)->args
									   : NIL;
	Oid type = args ? exprType(linitial(args)) : InvalidOid;

	return (node && IsA(node, SubscriptingRef)) || type == JSONBOID ||
		   (args && type_is_array(type));
}

static bool
find_fetched(Node *node, void *context)
{
	Fetching *fetching = context;
	const HfExpr *expr = NULL;

	if (looks_into_value(node))
		expr = hf_translate(fetching->table, node);
	if (expr && expr->kind == HF_PICK)
		fetching->parts = list_append_unique(fetching->parts, node);
	else if (node && IsA(node, Var))
		fetching->columns = list_append_unique(fetching->columns, node);
	else
		return expression_tree_walker(node, find_fetched, context);
	return false;
}

/* Fetches parts of nested columns in their place.  False if there are none, or they are refused. */
static bool
fetch_parts_of(PlannerInfo *root, HfRelation *relation, const PathTarget *target)
{
	Fetching fetching = {relation->table};

	/* A connector that takes no whole queries counts on plain columns as its outputs. */
	if (relation->query->grouped || relation->joined || !relation->table->login->connector->refusal)
		return false;
	find_fetched((Node *) target->exprs, &fetching);
	relation->scan_columns = list_concat(fetching.columns, fetching.parts);
	relation->query->parts[HF_OUTPUTS] = relation->scan_columns;
	return fetching.parts && is_pushable(root, relation);
}

/* A grouped query has its outputs already. */
static void
fetch_columns_of(PlannerInfo *root, HfRelation *relation, const PathTarget *target)
{
	if (relation->query->grouped || fetch_parts_of(root, relation, target))
		return;
	relation->scan_columns =
		list_concat_unique(NIL, pull_var_clause((Node *) target->exprs, PVC_RECURSE_PLACEHOLDERS));
	relation->query->parts[HF_OUTPUTS] = relation->scan_columns;
}

static double
rows_passing(PlannerInfo *root, const HfRelation *relation, List *conditions)
{
	return clamp_row_est(relation->rows *
						 clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL));
}

/* NULL if the remote does not take the relation's query. */
static Path *
make_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation, PathTarget *target)
{
	bool sorted = relation->query->parts[HF_ORDER_BY] != NIL;
	bool streams = !relation->query->grouped && !sorted;
	double rows = rows_passing(root, relation, relation->local_conditions);
	Cost startup;
	Cost total;
	Path *path;

	if (!is_pushable(root, relation))
		return NULL;

	relation->remote_cost *= PUSHDOWN_DISCOUNT;
	startup = streams ? hf_request_cost(relation) * PUSHDOWN_DISCOUNT : relation->remote_cost;
	total = relation->remote_cost + hf_fetch_cost(relation, relation->rows) * PUSHDOWN_DISCOUNT +
			rows * target->cost.per_tuple;
	rel->fdw_private = relation;
	path = (Path *) hf_upper_path(root, rel, target, rows, startup + target->cost.startup,
								  total + target->cost.startup, sorted ? root->sort_pathkeys : NIL);
	path->parallel_safe &= !relation->joined;
	return path;
}

static Path *
grouped_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation, GroupPathExtraData *extra)
{
	List *having = (List *) extra->havingQual;
	List *wanted = rel->reltarget->exprs;

	if (root->parse->groupingSets ||
		!set_group_keys(root, relation, root->parse->groupClause, extra->targetList) ||
		!hf_plan_grouped_outputs(relation, list_concat_copy(wanted, having)))
		return NULL;

	if (having)
	{
		HfRelation *filtered = build_on(relation);
		Path *path;

		filtered->query->parts[HF_HAVING] = having;
		filtered->rows = rows_passing(root, relation, having);
		hf_plan_grouped_outputs(filtered, wanted);
		path = make_path(root, rel, filtered, rel->reltarget);
		if (path)
			return path;
		relation->query->reasons =
			hf_add_refusal(relation->query->reasons, "HAVING", root, filtered);
	}
	relation->local_conditions = having;
	return make_path(root, rel, relation, rel->reltarget);
}

static Path *
distinct_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation)
{
	PathTarget *target = root->upper_targets[UPPERREL_DISTINCT];

	if (relation->query->grouped || root->parse->hasDistinctOn ||
		!set_group_keys(root, relation, root->parse->distinctClause, root->processed_tlist) ||
		!hf_plan_grouped_outputs(relation, target->exprs))
		return NULL;
	return make_path(root, rel, relation, target);
}

static Path *
ordered_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation)
{
	PathTarget *target = root->upper_targets[UPPERREL_ORDERED];
	HfQuery *query = relation->query;
	ListCell *cell;

	foreach(cell, root->parse->sortClause)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);
		Node *key = get_sortgroupclause_expr(clause, root->processed_tlist);
		bool descending;

		if (!hf_sorts_plainly(clause, key, &descending))
			return NULL;
		query->parts[HF_ORDER_BY] = lappend(query->parts[HF_ORDER_BY], key);
		query->sort_flags =
			lappend_int(query->sort_flags, (descending ? HF_SORT_DESCENDING : 0) |
											   (clause->nulls_first ? HF_SORT_NULLS_FIRST : 0));
	}

	fetch_columns_of(root, relation, target);
	relation->remote_cost += relation->rows * REMOTE_STEP_COST * cpu_operator_cost;

	/* A remote that does not sort all rows may still find the first few. */
	rel->fdw_private = relation;
	return make_path(root, rel, relation, target);
}

static Path *
limited_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation, FinalPathExtraData *extra)
{
	const Query *parse = root->parse;
	PathTarget *target = root->upper_targets[UPPERREL_FINAL];
	Path *path;

	/* PostgreSQL calls nextval() and the like even for the rows that OFFSET skips. */
	if (parse->limitOption == LIMIT_OPTION_WITH_TIES ||
		(parse->limitOffset && contain_volatile_functions((Node *) target->exprs)))
		return NULL;

	if (parse->limitOffset)
		relation->query->parts[HF_OFFSET] = list_make1(parse->limitOffset);
	if (parse->limitCount)
		relation->query->parts[HF_LIMIT] = list_make1(parse->limitCount);
	fetch_columns_of(root, relation, target);

	path = make_path(root, rel, relation, target);
	if (path)
		adjust_limit_rows_costs(&path->rows, &path->startup_cost, &path->total_cost,
								extra->offset_est, extra->count_est);
	return path;
}

/* The scan that is below gives whole columns. */
static Path *
picking_path(PlannerInfo *root, RelOptInfo *rel, HfRelation *relation)
{
	PathTarget *target = root->upper_targets[UPPERREL_FINAL];

	if (root->parse->commandType != CMD_SELECT || root->parse->sortClause ||
		!fetch_parts_of(root, relation, target))
		return NULL;
	return make_path(root, rel, relation, target);
}

static void
add_upper_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			   void *extra)
{
	const HfRelation *below = input->fdw_private;
	const char *step = NULL;
	HfRelation *relation;
	Path *path = NULL;

	/* A stand-in has all the steps that could be pushed. */
	if (!hf_pushdown || !below || below->local_conditions || output->fdw_private ||
		root->parse->rowMarks || root->parse->hasTargetSRFs ||
		(below->joined && below->joined->alone))
		return;

	relation = build_on(below);
	if (stage == UPPERREL_GROUP_AGG)
	{
		step = "grouping";
		path = grouped_path(root, output, relation, extra);
	}
	else if (stage == UPPERREL_DISTINCT)
	{
		step = "DISTINCT";
		path = distinct_path(root, output, relation);
	}
	else if (stage == UPPERREL_ORDERED)
	{
		step = "ORDER BY";
		path = ordered_path(root, output, relation);
	}
	else if (stage == UPPERREL_FINAL)
		path = ((FinalPathExtraData *) extra)->limit_needed
				   ? limited_path(root, output, relation, extra)
				   : picking_path(root, output, relation);

	if (path)
		add_path(output, path);
	else if (step)
		below->query->reasons = hf_add_refusal(below->query->reasons, step, root, relation);
}

void
hf_add_upper_path_callbacks(FdwRoutine *routine)
{
	routine->GetForeignUpperPaths = add_upper_path;
}
