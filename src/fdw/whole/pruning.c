/*
 * pruning.c
 *		Finds the conditions on split keys for each table of a statement.
 *
 * A condition on one table's keys alone moves to that table, whatever functions it uses.
 * Others are copied there if they follow through equalities and subqueries.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/parameters.h"
#include "fdw/translate.h"
#include "fdw/whole/whole.h"

typedef struct Level
{
	HfStatement *statement;
	Query *query;
	int depth;
} Level;

/* "known" lists conditions that hold for each row that matters to the result. */
static void prune_query(const Level *parent, Query *query, List *known);

/* Zero unless it uses exactly one relation. */
static int
sole_relation(Node *condition)
{
	int index;

	return bms_get_singleton_member(hf_relations_used_by(condition), &index) ? index : 0;
}

/* Gives it to its table, if all in it but that table's keys is known when the scan starts. */
static bool
give_to_table(const Level *level, Node *condition, int index)
{
	RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	List *parameters = NIL;
	Node *bound = hf_bind_key_condition(condition, level->depth, &parameters);

	for (int up = 1; up <= level->depth; up++)
	{
		if (contain_vars_of_level(bound, up))
			return false;
	}
	if (checkExprHasSubLink(bound) || contain_volatile_functions(bound) ||
		!hf_entry_is_joinable(entry) ||
		!hf_is_key_condition(hf_statement_table(level->statement, level->query, entry), bound,
							 HF_BOUND_VARNO))
		return false;
	hf_key_conditions_of(entry) = list_append_unique(hf_key_conditions_of(entry), condition);
	return true;
}

static bool
is_unrepeatable(const Node *node)
{
	return IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   (IsA(node, Var) && ((const Var *) node)->varlevelsup > 0);
}

/* A column is then equal to itself on both sides of an outer join. */
static Node *
without_nulling_joins(Node *node, void *context)
{
	node = expression_tree_mutator(node, without_nulling_joins, context);
	if (node && IsA(node, Var))
		hf_set_nulled_by((Var *) node, NULL);
	return node;
}

static List *
with_known(List *known, List *conditions)
{
	ListCell *cell;

	known = list_copy(known);
	foreach(cell, conditions)
	{
		if (!hf_contains(lfirst(cell), is_unrepeatable) &&
			!contain_volatile_functions(lfirst(cell)))
			known = lappend(known, without_nulling_joins(lfirst(cell), NULL));
	}
	return known;
}

static Node *
exchange(Node *node, void *pair)
{
	if (equal(node, linitial(pair)))
		return lsecond(pair);
	if (equal(node, lsecond(pair)))
		return linitial(pair);
	return expression_tree_mutator(node, exchange, pair);
}

static const Node *
strip_relabel(const Node *node)
{
	return IsA(node, RelabelType) ? (Node *) ((const RelabelType *) node)->arg : node;
}

/* The columns of "a = b", if equal values of them are the same. */
static List *
equated_columns(Node *condition)
{
	const OpExpr *test = (OpExpr *) condition;
	const Node *left;
	const Node *right;
	HfExprKind kind;
	Oid type;

	if (!IsA(condition, OpExpr) || list_length(test->args) != 2)
		return NIL;
	type = exprType(linitial(test->args));
	if (!hf_find_comparison(test->opno, type, exprType(lsecond(test->args)), &kind) ||
		kind != HF_EQUAL || !hf_collation_equals_bytewise(test->inputcollid) ||
		!(hf_type_is_integer(type) || type == TEXTOID || type == DATEOID))
		return NIL;
	left = strip_relabel(linitial(test->args));
	right = strip_relabel(lsecond(test->args));
	return IsA(left, Var) && IsA(right, Var) && exprType(left) == exprType(right) ? test->args
																				  : NIL;
}

/* Only conditions that cannot fail are tried on another column's values. */
static List *
with_consequences(List *known)
{
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, known)
	{
		List *pair = equated_columns(lfirst(cell));

		pairs = pair ? lappend(pairs, pair) : pairs;
	}
	for (int i = 0; pairs && i < list_length(known); i++)
	{
		Node *condition = list_nth(known, i);
		List *columns = list_concat_unique(NIL, pull_vars_of_level(condition, 0));

		if (list_length(columns) != 1 || contain_leaked_vars(condition))
			continue;
		foreach(cell, pairs)
			known = list_append_unique(known, exchange(condition, lfirst(cell)));
	}
	return known;
}

/* Without the conditions that rows could pass by having NULLs in the place of this side. */
static List *
known_on_nullable(List *known, Node *side)
{
	Relids nullable = hf_relations_in(side);
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, known)
	{
		if (bms_is_subset(bms_intersect(hf_relations_used_by(lfirst(cell)), nullable),
						  find_nonnullable_rels(lfirst(cell))))
			kept = lappend(kept, lfirst(cell));
	}
	return kept;
}

/* The relations whose rows no join within the tree fills with NULLs. */
static Relids
preserved_in(Node *node)
{
	const JoinExpr *join = (JoinExpr *) node;
	Relids relations = NULL;
	ListCell *cell;

	if (IsA(node, RangeTblRef))
		return bms_make_singleton(((RangeTblRef *) node)->rtindex);
	if (IsA(node, FromExpr))
	{
		foreach(cell, ((FromExpr *) node)->fromlist)
			relations = bms_add_members(relations, preserved_in(lfirst(cell)));
		return relations;
	}
	if (join->jointype != JOIN_RIGHT && join->jointype != JOIN_FULL)
		relations = preserved_in(join->larg);
	if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT)
		relations = bms_add_members(relations, preserved_in(join->rarg));
	return relations;
}

/* Gives the conditions that remain. */
static Node *
move_to_tables(const Level *level, List *conditions, Node *filtered)
{
	Relids tables = preserved_in(filtered);
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		Node *condition = lfirst(cell);
		int index = sole_relation(condition);

		if (!bms_is_member(index, tables) || !give_to_table(level, condition, index))
			kept = lappend(kept, condition);
	}
	return hf_conjunction(kept);
}

typedef struct Columns
{
	List *targets;
	bool mismatched; /* a set operation has cast one */
} Columns;

static Node *
in_terms_of(Node *node, void *context)
{
	Columns *columns = context;
	const TargetEntry *target;

	if (!node || !IsA(node, Var))
		return expression_tree_mutator(node, in_terms_of, context);
	target = get_tle_by_resno(columns->targets, ((Var *) node)->varattno);
	columns->mismatched |= !target || exprType((Node *) target->expr) != exprType(node);
	return target ? (Node *) target->expr : node;
}

/* "outside" are conditions on the subquery's columns. */
static void
prune_subquery(const Level *level, Query *query, List *outside)
{
	List *targets = outside ? hf_targets_with_keys(query) : NIL;
	List *inside = NIL;
	ListCell *cell;

	if (query->limitCount || query->limitOffset || query->hasWindowFuncs || query->hasDistinctOn ||
		query->groupingSets || query->hasTargetSRFs)
		outside = NIL;
	foreach(cell, outside)
	{
		Columns columns = {targets};
		Node *condition = in_terms_of(lfirst(cell), &columns);

		inside = columns.mismatched ? inside : lappend(inside, condition);
	}
	prune_query(level, query, with_known(NIL, inside));
}

static void
prune_entry(const Level *level, int index, List *known)
{
	RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	List *own = NIL;
	ListCell *cell;

	foreach(cell, known)
	{
		if (sole_relation(lfirst(cell)) == index && !give_to_table(level, lfirst(cell), index))
			own = lappend(own, lfirst(cell));
	}
	if (entry->rtekind == RTE_SUBQUERY)
		prune_subquery(level, entry->subquery, own);
}

static void prune_tree(const Level *level, Node *node, List *known);

static void
prune_join(const Level *level, JoinExpr *join, List *known)
{
	List *conditions = make_ands_implicit((Expr *) join->quals);
	Node *kept = join->jointype == JOIN_RIGHT ? join->rarg : join->larg;
	Node *matched = join->jointype == JOIN_RIGHT ? join->larg : join->rarg;

	if (join->jointype == JOIN_INNER)
	{
		known = with_consequences(with_known(known, conditions));
		join->quals = move_to_tables(level, conditions, (Node *) join);
		prune_tree(level, kept, known);
		prune_tree(level, matched, known);
	}
	else if (join->jointype == JOIN_FULL)
	{
		prune_tree(level, kept, known_on_nullable(known, kept));
		prune_tree(level, matched, known_on_nullable(known, matched));
	}
	else
	{
		join->quals = move_to_tables(level, conditions, matched);
		prune_tree(level, kept, known);
		prune_tree(level, matched,
				   with_consequences(with_known(known_on_nullable(known, matched), conditions)));
	}
}

static void
prune_tree(const Level *level, Node *node, List *known)
{
	FromExpr *product = (FromExpr *) node;
	List *conditions;
	ListCell *cell;

	if (IsA(node, RangeTblRef))
		prune_entry(level, ((RangeTblRef *) node)->rtindex, known);
	else if (IsA(node, JoinExpr))
		prune_join(level, (JoinExpr *) node, known);
	else
	{
		conditions = make_ands_implicit((Expr *) product->quals);
		known = with_consequences(with_known(known, conditions));
		product->quals = move_to_tables(level, conditions, node);
		foreach(cell, product->fromlist)
			prune_tree(level, lfirst(cell), known);
	}
}

static bool
prune_other_queries(Node *node, void *level)
{
	if (node && IsA(node, SubLink) && !hf_sublink_is_pushable((SubLink *) node))
		return false;
	if (!node || !IsA(node, Query))
		return expression_tree_walker(node, prune_other_queries, level);
	prune_query(level, (Query *) node, NIL);
	return false;
}

static void
prune_query(const Level *parent, Query *query, List *known)
{
	Level level = {parent->statement, query, parent->depth + 1};
	ListCell *cell;

	prune_tree(&level, (Node *) query->jointree, known);
	foreach(cell, query->rtable)
	{
		if (query->setOperations && lfirst_node(RangeTblEntry, cell)->subquery)
			prune_subquery(&level, lfirst_node(RangeTblEntry, cell)->subquery, known);
	}

	/* A subquery in a key condition is not part of the statement, but a parameter of it. */
	query_tree_walker(query, prune_other_queries, &level, QTW_IGNORE_RANGE_TABLE);
}

static bool
has_split_keys(Node *node, void *context)
{
	Level level = *(Level *) context;
	const HfTable *table;

	if (node && IsA(node, Query))
	{
		level.query = (Query *) node;
		return query_tree_walker(level.query, has_split_keys, &level,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	}
	if (!node || !IsA(node, RangeTblEntry))
		return expression_tree_walker(node, has_split_keys, context);
	if (!hf_entry_is_joinable((RangeTblEntry *) node))
		return false;
	table = hf_statement_table(level.statement, level.query, (RangeTblEntry *) node);
	for (int i = 0; i < table->ncolumns; i++)
	{
		if (table->columns[i].split_key)
			return true;
	}
	return false;
}

Query *
hf_with_key_conditions(HfStatement *statement, Query *query)
{
	Level outside = {.statement = statement, .depth = -1};

	if (!has_split_keys((Node *) query, &outside))
		return query;
	query = copyObject(query);
	prune_query(&outside, query, NIL);
	return query;
}
