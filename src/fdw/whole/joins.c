/*
 * joins.c
 *		Offers paths on which one statement gives a join, or a stand-in's rows.
 *
 * Conditions that stay local are carried above the joins, so that they hold none back.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "core/compat.h"
#include "core/settings.h"
#include "fdw/fdw.h"
#include "fdw/reasons.h"
#include "fdw/whole/joined.h"

/* What a remote spends to join a row, in units of cpu_operator_cost. */
#define REMOTE_JOIN_COST 0.2

/* Guesses for a stand-in: its rows where they do not matter, and the share that a step leaves. */
#define UNCOUNTED_ROWS 1000
#define STEP_SELECTIVITY 0.1

static set_rel_pathlist_hook_type next_relation_hook;
static set_join_pathlist_hook_type next_join_hook;

static HfRelation *
make_relation(HfTable *table, List *tables, Node *tree, Relids members)
{
	HfRelation *relation = palloc0(sizeof(HfRelation));

	relation->table = table;
	relation->query = palloc0(sizeof(HfQuery));
	relation->joined = palloc(sizeof(HfJoined));
	*relation->joined =
		(HfJoined){.statement = hf_statement_make(true), .tree = tree, .members = members};
	relation->joined->statement->tables = tables;
	return relation;
}

static HfRelation *
make_member(const RelOptInfo *rel, HfTable *table, List *tables)
{
	RangeTblRef *reference = makeNode(RangeTblRef);
	HfRelation *relation =
		make_relation(table, tables, (Node *) reference, bms_make_singleton((int) rel->relid));

	reference->rtindex = (int) rel->relid;
	relation->rows = relation->joined->most_rows = rel->rows;
	return relation;
}

/* Gives it each of the conditions that is accepted, and keeps the others local. */
static void
add_conditions(PlannerInfo *root, HfRelation *relation, List *conditions)
{
	List **pushed = &relation->query->parts[HF_EXACT_CONDITIONS];
	List *accepted = *pushed;
	ListCell *cell;

	*pushed = list_concat_copy(accepted, conditions);
	if (!conditions || hf_joined_try(root, relation))
		return;
	foreach(cell, conditions)
	{
		*pushed = lappend(list_copy(accepted), lfirst(cell));
		if (hf_joined_try(root, relation))
		{
			accepted = *pushed;
			continue;
		}
		relation->local_conditions = lappend(relation->local_conditions, lfirst(cell));
		relation->query->reasons =
			hf_add_refusal(relation->query->reasons, "WHERE", root, relation);
	}
	*pushed = accepted;
}

static int
compare_columns(const ListCell *first, const ListCell *second)
{
	return lfirst_node(Var, first)->varattno - lfirst_node(Var, second)->varattno;
}

static void
choose_columns(const RelOptInfo *rel, HfRelation *relation)
{
	List *needed = list_concat_copy(rel->reltarget->exprs, relation->local_conditions);
	int placeholders =
		relation->joined->alone ? PVC_RECURSE_PLACEHOLDERS : PVC_INCLUDE_PLACEHOLDERS;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) needed, placeholders))
	{
		if (!relation->joined->alone || lfirst_node(Var, cell)->varno == (int) rel->relid)
			relation->scan_columns = list_append_unique(relation->scan_columns, lfirst(cell));
	}
	if (relation->joined->alone)
		list_sort(relation->scan_columns, compare_columns);
	relation->query->parts[HF_OUTPUTS] = relation->scan_columns;
}

/* Upper steps reach our callbacks by these, also where the tables have several servers. */
static void
adopt(RelOptInfo *rel, HfRelation *relation)
{
	rel->fdw_private = relation;
	rel->fdwroutine = GetFdwRoutineByRelId(relation->table->relid);
	rel->serverid = GetForeignServerIdByRelId(relation->table->relid);
}

static Path *
make_path(PlannerInfo *root, RelOptInfo *rel, const HfRelation *relation, double fetched)
{
	Path *path =
		(Path *) hf_upper_path(root, rel, rel->reltarget, rel->rows, hf_request_cost(relation),
							   relation->remote_cost + hf_fetch_cost(relation, fetched), NIL);

	/* Each worker would run the statement anew, and a LIMIT in it might give each other rows. */
	path->parallel_safe = false;
	return path;
}

static double
guess_rows(const HfPushed *pushed)
{
	const Query *query = pushed->bound;
	double rows;

	if (query->hasAggs && !query->groupClause)
		return 1;
	rows = hf_most_remote_rows(pushed);
	rows *= query->jointree->quals || query->havingQual ? STEP_SELECTIVITY : 1;
	rows *= query->groupClause || query->distinctClause ? STEP_SELECTIVITY : 1;
	return pushed->request->select->limit >= 0 ? Min(rows, (double) pushed->request->select->limit)
											   : rows;
}

static void
plan_stand_in(PlannerInfo *root, RelOptInfo *rel, const HfStandIn *stand_in)
{
	bool is_everything = !root->parent_root && bms_membership(root->all_baserels) == BMS_SINGLETON;
	RelOptInfo *parent = makeNode(RelOptInfo);
	HfRelation *relation;
	Path *path;

	rel->tuples = is_everything ? UNCOUNTED_ROWS : clamp_row_est(guess_rows(&stand_in->pushed));
	set_baserel_size_estimates(root, rel);
	relation =
		make_member(rel, stand_in->pushed.request->table, list_copy(stand_in->statement->tables));
	relation->joined->alone = stand_in;
	relation->query->reasons = stand_in->reasons;
	relation->remote_cost = hf_request_cost(relation);

	/* The conditions of the query that was cut have been tried, and are not to come first now. */
	if (stand_in->has_local_conditions || !bms_is_empty(rel->lateral_relids))
		relation->local_conditions = hf_clauses_of(rel->baserestrictinfo);
	else
		add_conditions(root, relation, hf_clauses_of(rel->baserestrictinfo));
	choose_columns(rel, relation);
	adopt(rel, relation);

	/* A foreign path's own relation must be a table, or have no range table entry. */
	*parent = *rel;
	parent->relid = 0;
	parent->rtekind = RTE_JOIN;
	path = make_path(root, parent, relation, rel->rows);
	path->param_info = get_baserel_parampathinfo(root, rel, rel->lateral_relids);
	rel->pathlist = list_make1(path);
	rel->partial_pathlist = NIL;
}

static void
add_relation_path(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	const HfStandIn *stand_in = hf_stand_in_of(entry);

	if (stand_in && !IS_DUMMY_REL(rel))
		plan_stand_in(root, rel, stand_in);
	if (next_relation_hook)
		next_relation_hook(root, rel, index, entry);
}

/* NULL unless one statement could give the relation. */
static const HfRelation *
as_side(PlannerInfo *root, RelOptInfo *rel)
{
	const HfRelation *table = rel->fdw_private;
	HfRelation *side;
	List *const *parts;

	if (!table || !hf_routine_is_ours(rel->fdwroutine) || IS_OTHER_REL(rel) ||
		!bms_is_empty(rel->lateral_relids) || !table->table->login->connector->refusal)
		return NULL;
	if (table->joined)
		return table;

	parts = table->query->parts;
	side = make_member(rel, table->table, list_make1(table->table));
	side->query->parts[HF_EXACT_CONDITIONS] =
		list_concat(list_concat_copy(parts[HF_KEY_CONDITIONS], parts[HF_EXACT_CONDITIONS]),
					parts[HF_SUPERSET_CONDITIONS]);
	side->local_conditions = hf_clauses_of(table->local_conditions);
	side->query->reasons = hf_add_local_conditions(NIL, root, table, side->local_conditions);
	side->remote_cost = table->remote_cost;
	return side;
}

static Node *
filtered_tree(const HfRelation *side)
{
	List *conditions = side->query->parts[HF_EXACT_CONDITIONS];

	if (!conditions)
		return side->joined->tree;
	return (Node *) makeFromExpr(list_make1(side->joined->tree), hf_conjunction(conditions));
}

/* The sides' own conditions go above the join where that means the same, or else into ON. */
static HfRelation *
join_sides(JoinType type, const HfRelation *outer, const HfRelation *inner, List *on)
{
	JoinExpr *tree = makeNode(JoinExpr);
	HfRelation *join = make_relation(
		outer->table,
		list_concat_copy(outer->joined->statement->tables, inner->joined->statement->tables),
		(Node *) tree, bms_union(outer->joined->members, inner->joined->members));
	List **above = &join->query->parts[HF_EXACT_CONDITIONS];

	tree->jointype = type;
	tree->larg = type == JOIN_FULL ? filtered_tree(outer) : outer->joined->tree;
	tree->rarg = type == JOIN_FULL ? filtered_tree(inner) : inner->joined->tree;
	if (type != JOIN_FULL)
	{
		List **from_inner = type == JOIN_INNER ? above : &on;

		*above = outer->query->parts[HF_EXACT_CONDITIONS];
		*from_inner = list_concat_copy(*from_inner, inner->query->parts[HF_EXACT_CONDITIONS]);
	}
	tree->quals = hf_conjunction(on);

	join->joined->hidden = bms_union(outer->joined->hidden, type == JOIN_SEMI || type == JOIN_ANTI
																? inner->joined->members
																: inner->joined->hidden);
	join->joined->most_rows = Max(outer->joined->most_rows, inner->joined->most_rows);
	join->local_conditions = list_concat_copy(outer->local_conditions, inner->local_conditions);
	join->query->reasons = list_union(outer->query->reasons, inner->query->reasons);
	join->remote_cost =
		outer->remote_cost + inner->remote_cost - hf_request_cost(inner) +
		(Min(outer->rows, outer->joined->most_rows) + Min(inner->rows, inner->joined->most_rows)) *
			REMOTE_JOIN_COST * cpu_operator_cost;
	return join;
}

static bool
may_join(const PlannerInfo *root, const RelOptInfo *rel, JoinType type)
{
	/* Each join is offered with its sides in both orders.  Locked rows must be rechecked one by
	 * one. */
	return hf_pushdown && !rel->fdw_private && !root->rowMarks &&
		   bms_is_empty(rel->lateral_relids) &&
		   (type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_FULL || type == JOIN_SEMI ||
			type == JOIN_ANTI) &&
		   (root->parse->commandType == CMD_SELECT || root->parse->commandType == CMD_INSERT);
}

static void
add_join_path(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer_rel, RelOptInfo *inner_rel,
			  JoinType type, JoinPathExtraData *extra)
{
	const HfRelation *outer = may_join(root, rel, type) ? as_side(root, outer_rel) : NULL;
	const HfRelation *inner = outer ? as_side(root, inner_rel) : NULL;
	List *on = NIL;
	List *above = NIL;
	HfRelation *join;
	ListCell *cell;

	if (!inner || (type != JOIN_INNER && inner->local_conditions) ||
		(type == JOIN_FULL && outer->local_conditions))
		return;
	foreach(cell, extra->restrictlist)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);

		if (bms_overlap(restriction->clause_relids,
						bms_union(outer->joined->hidden, inner->joined->hidden)))
			return;
		if (type == JOIN_INNER ||
			(type != JOIN_SEMI && RINFO_IS_PUSHED_DOWN(restriction, rel->relids)))
			above = lappend(above, restriction->clause);
		else
			on = lappend(on, restriction->clause);
	}

	join = join_sides(type, outer, inner, on);
	add_conditions(root, join, above);
	choose_columns(rel, join);

	/* Fetching a cross product would be worse than joining here. */
	if ((!on && above && !list_difference_ptr(above, join->local_conditions)) ||
		!hf_joined_try(root, join))
		return;
	join->rows = rel->rows;
	adopt(rel, join);

	/* Without statistics a join's size is often far overrated; most follow a key. */
	add_path(rel,
			 make_path(root, rel, join,
					   extra->restrictlist ? Min(rel->rows, join->joined->most_rows) : rel->rows));
}

/* PostgreSQL calls the FDW only for joins within one server. */
static void
add_path_across_servers(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer, RelOptInfo *inner,
						JoinType type, JoinPathExtraData *extra)
{
	if (!rel->fdwroutine)
		add_join_path(root, rel, outer, inner, type, extra);
	if (next_join_hook)
		next_join_hook(root, rel, outer, inner, type, extra);
}

void
hf_add_join_callbacks(FdwRoutine *routine)
{
	routine->GetForeignJoinPaths = add_join_path;
}

void
hf_install_path_hooks(void)
{
	next_relation_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_relation_path;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_path_across_servers;
}
