/*
 * lookup_paths.c
 *		Offers the planner joins that look keys up in a foreign table.
 */
#include "postgres.h"

#include <math.h>

#include "access/stratnum.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/typcache.h"

#include "core/compat.h"
#include "core/settings.h"
#include "fdw/lookup.h"
#include "fdw/parameters.h"
#include "fdw/whole/joined.h"

/*
 * Of a column without statistics.  It errs towards a lookup, which costs little if it is in
 * vain, where a needless full scan can take hours.
 */
#define ROWS_PER_VALUE 10

/* So many keys are sent whatever the costs say, since a table's size may be a poor guess. */
#define FEW_KEYS 2000

/* To collect one row's key, in units of cpu_operator_cost. */
#define COLLECTING_COST 10

/* A join is not guessed smaller than this, lest a nested loop be built on the guess. */
#define LEAST_GUESSED_ROWS 1000

/* One way round for a join. */
typedef struct Pairing
{
	PlannerInfo *root;
	RelOptInfo *rel;
	JoinType type;
	JoinPathExtraData *extra;
	List *clauses; /* RestrictInfos that can be hashed */
	double keys;
	bool lacks_statistics; /* for a column that is looked up */
} Pairing;

static set_join_pathlist_hook_type previous_hook;

static bool
is_between(const RestrictInfo *clause, const RelOptInfo *left, const RelOptInfo *right)
{
	return bms_is_subset(clause->left_relids, left->relids) &&
		   bms_is_subset(clause->right_relids, right->relids);
}

/* NIL also if the join is under a gate, which must be tested before any side is read. */
static List *
hash_clauses(const Pairing *join, const RelOptInfo *outer, const RelOptInfo *inner)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, join->extra->restrictlist)
	{
		RestrictInfo *clause = lfirst_node(RestrictInfo, cell);

		if (clause->pseudoconstant)
			return NIL;
		if (clause->can_join && OidIsValid(clause->hashjoinoperator) &&
			!(IS_OUTER_JOIN(join->type) && RINFO_IS_PUSHED_DOWN(clause, join->rel->relids)) &&
			(is_between(clause, outer, inner) || is_between(clause, inner, outer)))
			clauses = lappend(clauses, clause);
	}
	return clauses;
}

static bool
can_be_fed(Node *key, Oid equality)
{
	Oid type = exprType(key);
	const TypeCacheEntry *entry = lookup_type_cache(
		type, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_CMP_PROC | TYPECACHE_HASH_PROC);

	return OidIsValid(equality) && op_strict(equality) && OidIsValid(get_array_type(type)) &&
		   !type_is_rowtype(type) && OidIsValid(entry->cmp_proc) && OidIsValid(entry->hash_proc) &&
		   get_op_opfamily_strategy(equality, entry->btree_opf) == BTEqualStrategyNumber &&
		   !contain_subplans(key);
}

/* "value = ANY (keys)" for a clause, or NULL.  Appends the small side's operand to *keys. */
static ScalarArrayOpExpr *
test_for(const RestrictInfo *clause, const RelOptInfo *large, List **keys)
{
	const OpExpr *equality = (OpExpr *) clause->clause;
	bool large_is_left = bms_is_subset(clause->left_relids, large->relids);
	Node *key = list_nth(equality->args, large_is_left);
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);
	Param *placeholder = makeNode(Param);

	test->opno = large_is_left ? equality->opno : get_commutator(equality->opno);
	if (!can_be_fed(key, test->opno))
		return NULL;
	*keys = lappend(*keys, key);
	placeholder->paramkind = PARAM_EXTERN;
	placeholder->paramid = -list_length(*keys);
	placeholder->paramtype = get_array_type(exprType(key));
	placeholder->paramtypmod = placeholder->location = test->location = -1;
	test->opfuncid = get_opcode(test->opno);
	test->useOr = true;
	test->inputcollid = equality->inputcollid;
	test->args = list_make2(list_nth(equality->args, !large_is_left), placeholder);
	return test;
}

static double
count_keys(PlannerInfo *root, List *keys, double rows)
{
	EstimationInfo how;
	double count = estimate_num_groups(root, keys, rows, NULL, &how);

	return (how.flags & SELFLAG_USED_DEFAULT) ? Max(count, rows / ROWS_PER_VALUE) : count;
}

static double
count_values(Pairing *join, const RelOptInfo *rel, Node *value)
{
	VariableStatData statistics;
	bool is_default;
	double count;

	examine_variable(join->root, value, 0, &statistics);
	count = get_variable_numdistinct(&statistics, &is_default);
	ReleaseVariableStats(statistics);
	join->lacks_statistics |= is_default;
	return is_default ? clamp_row_est(rel->tuples / ROWS_PER_VALUE) : count;
}

/* What a scan can do with the tests. */
typedef struct Lookup
{
	List *tests;
	List *positions;
	List *exact;
	List *restrictions;
	bool chooses_splits;
	double values; /* of the column that has most */
} Lookup;

static void
add_test(Pairing *join, const RelOptInfo *rel, Lookup *lookup, ScalarArrayOpExpr *test,
		 int position, bool exact)
{
	double values = count_values(join, rel, linitial(test->args));

	lookup->tests = lappend(lookup->tests, test);
	lookup->positions = lappend_int(lookup->positions, position);
	lookup->exact = lappend_int(lookup->exact, exact);
	lookup->values = Max(lookup->values, values);
}

static List *
describe(const Lookup *lookup, int batch_keys, int most_keys)
{
	return list_make5(lookup->tests, lookup->positions, lookup->exact, makeInteger(batch_keys),
					  makeInteger(most_keys));
}

static void
try_test(Pairing *join, RelOptInfo *rel, Lookup *lookup, ScalarArrayOpExpr *test, int position)
{
	const RestrictInfo *clause = list_nth(join->clauses, position);
	RestrictInfo *restriction = make_simple_restrictinfo(join->root, (Expr *) test);
	HfConditions conditions;
	bool on_splits;
	bool exact;

	restriction->security_level = clause->security_level;
	restriction->leakproof = clause->leakproof;
	if (!bms_is_member((int) rel->relid, restriction->clause_relids))
		return;
	conditions = hf_classify_conditions(join->root, rel,
										lappend(list_copy(rel->baserestrictinfo), restriction));
	on_splits = list_member_ptr(conditions.on_keys, restriction);
	exact = on_splits || list_member_ptr(conditions.exact, restriction);
	if (!exact && !list_member_ptr(conditions.supersets, test))
		return;
	add_test(join, rel, lookup, test, position, exact);
	lookup->restrictions = lappend(lookup->restrictions, restriction);
	lookup->chooses_splits |= on_splits;
}

/* NULL if the table had better be read whole. */
static Path *
cost_lookup(const Pairing *join, RelOptInfo *rel, const Lookup *lookup)
{
	const HfConnector *connector = hf_table_relation(rel)->table->login->connector;
	HfScanCost full = hf_cost_scan(join->root, rel, NIL, NULL);
	bool seeks = lookup->chooses_splits ||
				 hf_cost_scan(join->root, rel, lookup->restrictions, NULL).scanned < full.scanned;
	Cost per_batch = seeks ? full.startup : full.remote;
	Cost avoidable = full.remote + full.local - per_batch;
	Cost per_key = connector->key_cost * cpu_tuple_cost + avoidable / lookup->values;
	double most = Max(avoidable / (per_key + per_batch / connector->keys_at_once), FEW_KEYS);
	ForeignPath *path;

	most = Min(most, list_member_int(lookup->exact, true) ? PG_INT32_MAX : connector->keys_at_once);
	if (join->keys > most)
		return NULL;
	path = hf_scan_path(
		join->root, rel, clamp_row_est(full.rows * Min(join->keys / lookup->values, 1)),
		full.startup, ceil(join->keys / connector->keys_at_once) * per_batch + join->keys * per_key,
		NULL);
	path->fdw_private = describe(lookup, connector->keys_at_once, (int) most);
	return (Path *) path;
}

static const HfRelation *
stand_in_relation(PlannerInfo *root, const RelOptInfo *rel)
{
	return IS_SIMPLE_REL(rel) && hf_stand_in_of(planner_rt_fetch(rel->relid, root))
			   ? rel->fdw_private
			   : NULL;
}

static bool
is_placeholder(const Node *node)
{
	return IsA(node, Param) && ((const Param *) node)->paramid < 0;
}

static bool
keys_choose_splits(const HfStatement *statement, const HfPushed *pushed)
{
	return hf_contains(hf_with_values((Node *) statement->key_conditions, pushed->parameters),
					   is_placeholder);
}

/* No test counts as exact, so there is one batch: a second run of a LIMIT might choose anew. */
static Path *
stand_in_lookup_path(Pairing *join, RelOptInfo *rel, List *tests)
{
	const HfRelation *relation = rel->fdw_private;
	int batch = relation->table->login->connector->keys_at_once;
	ForeignPath *path = palloc(sizeof(ForeignPath));
	Lookup lookup = {0};
	double share;
	ListCell *cell;

	foreach(cell, join->keys <= batch ? tests : NIL)
	{
		ScalarArrayOpExpr *test = lfirst(cell);
		const HfPushed *pushed =
			test ? hf_joined_try_with(join->root, relation, list_make1(test)) : NULL;

		if (!pushed || !list_member(pushed->parameters, lsecond(test->args)))
			continue;
		add_test(join, rel, &lookup, test, foreach_current_index(cell), false);
		lookup.chooses_splits |= keys_choose_splits(relation->joined->statement, pushed);
	}
	if (!lookup.tests)
		return NULL;
	share = Min(join->keys / lookup.values, 1);
	*path = *castNode(ForeignPath, rel->cheapest_total_path);
	path->path.rows = clamp_row_est(path->path.rows * share);
	path->path.total_cost -= (path->path.total_cost - path->path.startup_cost) * (1 - share);

	/* Its cost leaves out the scans, so this only ranks the joins that could spare some of those.
	 */
	if (lookup.chooses_splits)
		path->path.startup_cost = path->path.total_cost *=
			join->keys / (join->keys + lookup.values) / 2;
	path->fdw_private = describe(&lookup, batch, batch);
	return (Path *) path;
}

static bool
has_members(PlannerInfo *root, const RelOptInfo *rel)
{
	return IS_SIMPLE_REL(rel) && planner_rt_fetch(rel->relid, root)->inh;
}

static bool
may_take_keys(PlannerInfo *root, RelOptInfo *rel)
{
	return (hf_table_relation(rel) || stand_in_relation(root, rel) || has_members(root, rel)) &&
		   !IS_DUMMY_REL(rel) && bms_is_empty(rel->lateral_relids);
}

static Path *lookup_path(Pairing *join, RelOptInfo *rel, List *tests);

/* Of partitions, heirs or the arms of UNION ALL. */
static Path *
members_lookup_path(Pairing *join, RelOptInfo *rel, List *tests)
{
	PlannerInfo *root = join->root;
	List *paths = NIL;
	bool uses_keys = false;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst_node(AppendRelInfo, cell);
		RelOptInfo *member = root->simple_rel_array[link->child_relid];
		Path *path = NULL;

		if (link->parent_relid != rel->relid || !member || IS_DUMMY_REL(member))
			continue;
		if (may_take_keys(root, member))
			path = lookup_path(join, member,
							   (List *) adjust_appendrel_attrs(root, (Node *) tests, 1, &link));
		uses_keys |= path != NULL;
		paths = lappend(paths, path ? path : member->cheapest_total_path);
	}
	return uses_keys ? (Path *) create_append_path(root, rel, paths, NIL, NIL, NULL, 0, false, -1)
					 : NULL;
}

/* There is a test or NULL for each of the join's clauses. */
static Path *
lookup_path(Pairing *join, RelOptInfo *rel, List *tests)
{
	Lookup lookup = {0};
	ListCell *cell;

	if (stand_in_relation(join->root, rel))
		return stand_in_lookup_path(join, rel, tests);
	if (!hf_table_relation(rel))
		return members_lookup_path(join, rel, tests);
	foreach(cell, tests)
	{
		if (lfirst(cell))
			try_test(join, rel, &lookup, lfirst(cell), foreach_current_index(cell));
	}
	return lookup.tests ? cost_lookup(join, rel, &lookup) : NULL;
}

static Plan *
plan_join(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list, List *clauses,
		  List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = target_list;
	plan->flags = path->flags;
	plan->custom_plans = children;
	plan->custom_private = path->custom_private;
	plan->custom_scan_tlist = copyObject(((Plan *) linitial(children))->targetlist);
	plan->methods = &hf_lookup_join_methods;
	return (Plan *) plan;
}

static const CustomPathMethods path_methods = {"Key Lookup", plan_join};

static Path *
join_path(const Pairing *join, Path *small, Path *large, bool small_is_inner)
{
	Path *outer = small_is_inner ? large : small;
	Path *inner = small_is_inner ? small : large;
	Cost collecting = small->rows * COLLECTING_COST * cpu_operator_cost;
	CustomPath *path = palloc0(sizeof(CustomPath));
	JoinCostWorkspace workspace;
	HashPath *hashed;

	initial_cost_hashjoin(join->root, &workspace, join->type, join->clauses, outer, inner,
						  join->extra, false);
	hashed = create_hashjoin_path(join->root, join->rel, join->type, &workspace, join->extra, outer,
								  inner, false, join->extra->restrictlist, NULL, join->clauses);
	path->path = hashed->jpath.path;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->path.startup_cost +=
		collecting + (small_is_inner ? 0 : small->total_cost - small->startup_cost);
	path->path.total_cost += collecting;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_paths = list_make1(hashed);
	path->custom_private = list_make1(makeBoolean(small_is_inner));
	path->methods = &path_methods;
	return (Path *) path;
}

/*
 * PostgreSQL takes a column without statistics to have 200 values.  By that 1,000 keys match a
 * table five times over, and the next join would seem to have too many keys to look up.
 */
static void
limit_rows(RelOptInfo *rel, double most)
{
	double share = Max(most, LEAST_GUESSED_ROWS) / rel->rows;
	ListCell *cell;

	if (share >= 1)
		return;
	rel->rows = clamp_row_est(rel->rows * share);
	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		Path *path = lfirst(cell);

		path->rows =
			path->param_info ? Min(path->rows, rel->rows) : clamp_row_est(path->rows * share);
	}
}

static void
offer_lookup(Pairing join, RelOptInfo *small, RelOptInfo *large, bool small_is_inner)
{
	Path *source = small->cheapest_total_path;
	List *tests = NIL;
	List *keys = NIL;
	Path *lookup;
	ListCell *cell;

	if (!may_take_keys(join.root, large) || source->param_info)
		return;
	join.clauses = hash_clauses(&join, small, large);
	foreach(cell, join.clauses)
		tests = lappend(tests, test_for(lfirst(cell), large, &keys));
	if (!keys)
		return;
	join.keys = count_keys(join.root, keys, small->rows);
	lookup = lookup_path(&join, large, tests);
	if (lookup && join.lacks_statistics)
		limit_rows(join.rel, small->rows * Max(lookup->rows / join.keys, 1));
	if (lookup && (join.type == JOIN_UNIQUE_INNER || join.type == JOIN_UNIQUE_OUTER))
	{
		source = (Path *) create_unique_path(join.root, small, source, join.extra->sjinfo);
		join.type = JOIN_INNER;
	}
	if (lookup && source)
		add_path(join.rel, join_path(&join, (Path *) create_material_path(small, source), lookup,
									 small_is_inner));
}

/* A side can be narrowed if the join drops its rows that have no match. */
static void
add_join_paths(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	Pairing join = {root, rel, type, extra};
	bool drops_both = type == JOIN_INNER || type == JOIN_SEMI;

	if (previous_hook)
		previous_hook(root, rel, outer, inner, type, extra);

	/* A remote that can do the whole join is better at it. */
	if (!hf_pushdown || rel->fdw_private || !bms_is_empty(rel->lateral_relids))
		return;
	if (drops_both || type == JOIN_RIGHT || type == JOIN_UNIQUE_INNER)
		offer_lookup(join, inner, outer, true);
	if (drops_both || type == JOIN_LEFT || type == JOIN_ANTI || type == JOIN_UNIQUE_OUTER)
		offer_lookup(join, outer, inner, false);
}

void
hf_lookup_install(void)
{
	RegisterCustomScanMethods(&hf_lookup_join_methods);
	previous_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_join_paths;
}
