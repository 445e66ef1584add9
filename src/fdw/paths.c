/*
 * paths.c
 *		Sizes a foreign table and offers ways to scan it: plain, with values from
 *		an outer relation, and shared between parallel workers.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "core/compat.h"
#include "fdw/fdw.h"
#include "fdw/parameters.h"
#include "fdw/planning.h"
#include "fdw/privileges.h"
#include "fdw/search.h"
#include "fdw/translate.h"

/* A parallel worker has to connect first, which takes as long as this many requests. */
#define WORKER_STARTUP_REQUESTS 20

/* Of a scan that would end in an error, since it lacks the other side of a search. */
#define LAST_RESORT_COST 1e15

/*
 * Asks the connector, with the conditions on split keys that can be tried now.
 * Privileges on columns are not checked yet, so these must be unable to reveal a value.
 */
static void
estimate_table(PlannerInfo *root, HfRelation *relation, List *on_keys)
{
	HfRequest request = {.table = relation->table, .limit = -1};
	List *bound = NIL;
	ListCell *cell;

	foreach(cell, on_keys)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);
		List *parameters = NIL;
		Node *condition =
			hf_bind(root, relation->index,
					estimate_expression_value(root, (Node *) restriction->clause), &parameters);
		HfExpr *expr = hf_translate(relation->table, condition);

		if (!expr || parameters || hf_expr_can_fail(expr))
			continue;
		bound = lappend(bound, condition);
		request.key_conditions = lappend(request.key_conditions, expr);
		relation->estimated_conditions = lappend(relation->estimated_conditions, restriction);
	}
	request.key_filter = hf_key_filter_make(relation->table, bound);
	relation->estimate = relation->table->login->connector->estimate(&request);
}

/* ANALYZE counted the rows, where a connector often guesses them from sizes. */
static void
correct_by_analyzed_rows(HfEstimate *estimate, const RelOptInfo *rel)
{
	if (rel->tuples <= 0 || estimate->all_rows <= 0)
		return;
	estimate->rows *= rel->tuples / estimate->all_rows;
	estimate->all_rows = rel->tuples;
}

Cost
hf_request_cost(const HfRelation *relation)
{
	return hf_option_number(&relation->table->options, "fdw_startup_cost");
}

Cost
hf_fetch_cost(const HfRelation *relation, double rows)
{
	return rows * (hf_option_number(&relation->table->options, "fdw_tuple_cost") + cpu_tuple_cost);
}

static Selectivity
selectivity(PlannerInfo *root, const RelOptInfo *rel, List *conditions)
{
	return clauselist_selectivity(root, conditions, (int) rel->relid, JOIN_INNER, NULL);
}

static double
rows_read(PlannerInfo *root, const HfRelation *relation, const HfConditions *conditions,
		  double rows)
{
	const HfConnector *connector = relation->table->login->connector;
	List *parameters = NIL;
	const HfQuery *query;

	if (!connector->rows_read)
		return rows;
	query = hf_bind_query(root, relation->index,
						  hf_query_with_conditions(relation->query, conditions), &parameters);
	return connector->rows_read(relation->table,
								hf_query_to_request(query, relation->table)->conditions, rows);
}

static HfScanCost
cost_scan(PlannerInfo *root, const RelOptInfo *rel, const HfConditions *conditions)
{
	const HfRelation *relation = rel->fdw_private;
	List *unestimated = list_difference_ptr(conditions->on_keys, relation->estimated_conditions);
	List *exact = list_concat_copy(conditions->argument, conditions->exact);
	double in_splits = relation->estimate.rows * selectivity(root, rel, unestimated);
	double scanned = rows_read(root, relation, conditions, in_splits);
	double passing = in_splits * selectivity(root, rel, exact);
	double fetched = passing * selectivity(root, rel, conditions->supersets);
	QualCost checks;
	HfScanCost cost;

	cost_qual_eval(&checks, conditions->local, root);
	passing *= selectivity(root, rel, conditions->local);
	fetched = Min(fetched, scanned);
	cost.scanned = scanned;
	cost.rows = clamp_row_est(Min(passing, scanned));
	cost.startup = hf_request_cost(relation) + checks.startup + rel->reltarget->cost.startup;
	cost.remote = cost.startup + scanned * relation->estimate.row_cost * cpu_tuple_cost;
	cost.local = hf_fetch_cost(relation, fetched) + fetched * checks.per_tuple +
				 cost.rows * rel->reltarget->cost.per_tuple;
	return cost;
}

static void
size_table(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	HfRelation *relation = palloc0(sizeof(HfRelation));
	HfQuery query = {.relid = relid, .role = rel->userid};
	HfConditions conditions;
	HfScanCost cost;

	hf_check_privileges_around(root);
	rel->fdw_private = relation;
	relation->index = rel->relid;
	relation->table = hf_open_foreign_table(relid, rel->userid, true);
	relation->columns = list_copy(rel->reltarget->exprs);

	conditions = hf_classify_conditions(root, rel, rel->baserestrictinfo);
	relation->query = hf_query_with_conditions(&query, &conditions);
	relation->local_conditions = conditions.local;

	estimate_table(root, relation, conditions.on_keys);
	correct_by_analyzed_rows(&relation->estimate, rel);
	rel->tuples = clamp_row_est(relation->estimate.all_rows);

	cost = cost_scan(root, rel, &conditions);
	rel->rows = relation->rows = cost.rows;
	relation->remote_cost = cost.remote;
}

/* The relations that joins search this one for. */
static Relids
searching_relations(RelOptInfo *rel)
{
	Relids relations = NULL;
	ListCell *cell;

	foreach(cell, rel->joininfo)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);

		if (hf_searches_relation((Node *) restriction->clause, rel->relid) &&
			join_clause_is_movable_to(restriction, rel))
			relations = bms_add_members(relations, restriction->clause_relids);
	}
	return bms_del_member(relations, (int) rel->relid);
}

bool
hf_routine_is_ours(const FdwRoutine *routine)
{
	return routine && routine->GetForeignRelSize == size_table;
}

HfRelation *
hf_table_relation(const RelOptInfo *rel)
{
	return IS_SIMPLE_REL(rel) && rel->rtekind == RTE_RELATION && hf_routine_is_ours(rel->fdwroutine)
			   ? rel->fdw_private
			   : NULL;
}

HfScanCost
hf_cost_scan(PlannerInfo *root, RelOptInfo *rel, List *restrictions, Relids outer)
{
	HfConditions conditions =
		hf_classify_conditions(root, rel, list_concat_copy(rel->baserestrictinfo, restrictions));
	HfScanCost cost = cost_scan(root, rel, &conditions);
	const HfRelation *relation = rel->fdw_private;

	if (!bms_is_subset(searching_relations(rel), outer) ||
		(!conditions.argument && hf_argument_is_in(relation, relation->join_conditions)))
	{
		cost.startup += LAST_RESORT_COST;
		cost.remote += LAST_RESORT_COST;
	}
	return cost;
}

/* "outer" names the relations whose values the scan gets, lateral ones among them. */
static void
add_scan_path(PlannerInfo *root, RelOptInfo *rel, Relids outer)
{
	ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, outer);
	HfScanCost cost = hf_cost_scan(root, rel, parameters ? parameters->ppi_clauses : NIL, outer);

	/* A guess of one outer row is often wrong, so a lookup in batches must win that tie. */
	Cost risk = parameters ? hf_request_cost(rel->fdw_private) : 0;

	if (parameters)
		parameters->ppi_rows = cost.rows;
	add_path(rel, (Path *) hf_scan_path(root, rel, cost.rows, cost.startup + risk,
										cost.remote + cost.local + risk, outer));
}

static bool
is_own_column(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *equivalence,
			  EquivalenceMember *member, void *column)
{
	Expr *expr = member->em_expr;

	return equal(IsA(expr, RelabelType) ? ((RelabelType *) expr)->arg : expr, column);
}

static List *
join_conditions(PlannerInfo *root, RelOptInfo *rel)
{
	List *conditions = list_copy(rel->joininfo);
	List *columns = rel->has_eclass_joins ? rel->reltarget->exprs : NIL;
	ListCell *cell;

	foreach(cell, columns)
		conditions = list_concat(
			conditions, generate_implied_equalities_for_column(
							root, rel, is_own_column, lfirst(cell), rel->lateral_referencers));
	return conditions;
}

/* Would the remote take the join condition, given the other side's values? */
static bool
is_worth_parameters(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *restriction)
{
	return join_clause_is_movable_to(restriction, rel) &&
		   (hf_searches_relation((Node *) restriction->clause, rel->relid) ||
			hf_classify_conditions(root, rel, list_make1(restriction)).local == NIL);
}

static void
add_parameterized_paths(PlannerInfo *root, RelOptInfo *rel)
{
	const HfRelation *relation = rel->fdw_private;
	Relids required = bms_union(rel->lateral_relids, searching_relations(rel));
	List *offered = NIL; /* ParamPathInfos */
	ListCell *cell;

	foreach(cell, relation->join_conditions)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);
		Relids outer =
			bms_del_member(bms_union(restriction->clause_relids, required), (int) rel->relid);
		ParamPathInfo *parameters;

		if (bms_is_empty(outer) || !is_worth_parameters(root, rel, restriction))
			continue;
		parameters = get_baserel_parampathinfo(root, rel, outer);
		if (list_member_ptr(offered, parameters))
			continue;
		offered = lappend(offered, parameters);
		add_scan_path(root, rel, outer);
	}
}

static bool
is_executor_parameter(const Node *node)
{
	return IsA(node, Param) && ((const Param *) node)->paramkind == PARAM_EXEC;
}

/*
 * Workers share what PostgreSQL does with the rows.  The remote is busy on all
 * splits either way, so its cost is not divided.
 */
static void
add_parallel_path(PlannerInfo *root, RelOptInfo *rel)
{
	const HfRelation *relation = rel->fdw_private;
	HfConditions conditions = hf_classify_conditions(root, rel, rel->baserestrictinfo);
	HfScanCost cost = cost_scan(root, rel, &conditions);
	Cost connecting = WORKER_STARTUP_REQUESTS * hf_request_cost(relation);
	int64 workers = compute_parallel_worker(rel, relation->estimate.bytes / BLCKSZ, -1,
											max_parallel_workers_per_gather);
	double share;
	Path *path;

	workers = Min(workers, relation->estimate.max_splits - 1);
	if (workers <= 0)
		return;

	/* The splits are published once, so a rescan must not be able to change them. */
	for (int part = 0; part < HF_QUERY_PARTS; part++)
	{
		if (hf_contains((Node *) relation->query->parts[part], is_executor_parameter))
			return;
	}

	share = 1.0 / (double) (workers + parallel_leader_participation);
	path = (Path *) hf_scan_path(root, rel, clamp_row_est(cost.rows * share),
								 cost.startup + connecting,
								 cost.remote + connecting + cost.local * share, NULL);
	path->parallel_aware = true;
	path->parallel_workers = (int) workers;
	add_partial_path(rel, path);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	((HfRelation *) rel->fdw_private)->join_conditions = join_conditions(root, rel);
	add_scan_path(root, rel, rel->lateral_relids);
	add_parameterized_paths(root, rel);
	if (rel->consider_parallel && bms_is_empty(rel->lateral_relids))
		add_parallel_path(root, rel);
}

void
hf_add_path_callbacks(FdwRoutine *routine)
{
	routine->GetForeignRelSize = size_table;
	routine->GetForeignPaths = add_paths;
}
