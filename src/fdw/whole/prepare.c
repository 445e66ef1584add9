/*
 * prepare.c
 *		Simplifies a query as PostgreSQL's planner would before it looks at tables.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/whole/whole.h"

typedef struct Inlining
{
	const CommonTableExpr *with;
	int depth;
} Inlining;

static bool
inline_with_query(Node *node, void *context)
{
	Inlining inlining = *(Inlining *) context;
	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node && IsA(node, Query))
	{
		inlining.depth++;
		return query_tree_walker((Query *) node, inline_with_query, &inlining,
								 QTW_EXAMINE_RTES_AFTER);
	}
	if (!node || !IsA(node, RangeTblEntry))
		return expression_tree_walker(node, inline_with_query, context);
	if (entry->rtekind == RTE_CTE && (int) entry->ctelevelsup == inlining.depth &&
		strcmp(entry->ctename, inlining.with->ctename) == 0)
	{
		entry->rtekind = RTE_SUBQUERY;
		entry->subquery = copyObject((Query *) inlining.with->ctequery);
		entry->ctename = NULL;
		entry->ctelevelsup = 0;
		entry->coltypes = entry->coltypmods = entry->colcollations = NIL;
		IncrementVarSublevelsUp((Node *) entry->subquery, inlining.depth, 1);
	}
	return false;
}

/* Conditions can then reach their tables' partitions.  Unused ones go too. */
static void
inline_with_queries(Query *query)
{
	ListCell *cell;

	foreach(cell, query->cteList)
	{
		CommonTableExpr *with = lfirst_node(CommonTableExpr, cell);

		if (with->cterefcount > 1 || with->cterecursive ||
			with->ctematerialized == CTEMaterializeAlways ||
			((Query *) with->ctequery)->commandType != CMD_SELECT ||
			contain_volatile_functions(with->ctequery))
			continue;
		query->cteList = foreach_delete_current(query->cteList, cell);
		inline_with_query((Node *) query, &(Inlining){with, -1});
	}
}

static Node *
simplify(PlannerInfo *root, Query *query, void *expression)
{
	return eval_const_expressions(root, hf_flatten_join_columns(query, expression));
}

static Node *
simplify_condition(PlannerInfo *root, Query *query, Node *condition)
{
	return (Node *) canonicalize_qual((Expr *) simplify(root, query, condition), false);
}

static void
simplify_joins(PlannerInfo *root, Query *query, Node *node)
{
	JoinExpr *join = (JoinExpr *) node;

	if (!IsA(node, JoinExpr))
		return;
	join->quals = simplify_condition(root, query, join->quals);
	simplify_joins(root, query, join->larg);
	simplify_joins(root, query, join->rarg);
}

/* The conditions of the inner joins at the top join those of WHERE, so that each may stay local. */
static void
add_to_product(FromExpr *product, Node *node)
{
	const JoinExpr *join = (JoinExpr *) node;

	if (!IsA(node, JoinExpr) || join->jointype != JOIN_INNER)
	{
		product->fromlist = lappend(product->fromlist, node);
		return;
	}
	add_to_product(product, join->larg);
	add_to_product(product, join->rarg);
	product->quals = make_and_qual(product->quals, join->quals);
}

static void
simplify_from(PlannerInfo *root, Query *query)
{
	FromExpr *product = makeFromExpr(NIL, NULL);
	ListCell *cell;

	foreach(cell, query->jointree->fromlist)
		add_to_product(product, lfirst(cell));
	foreach(cell, product->fromlist)
		simplify_joins(root, query, lfirst(cell));
	product->quals =
		simplify_condition(root, query, make_and_qual(product->quals, query->jointree->quals));
	query->jointree = product;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst_node(RangeTblEntry, cell);
		List **group_keys = hf_group_keys_in(entry);

		if (group_keys)
			*group_keys = (List *) simplify(root, query, *group_keys);
		entry->values_lists = (List *) simplify(root, query, entry->values_lists);
		if (entry->lateral && entry->subquery)
			entry->subquery = (Query *) hf_flatten_join_columns(query, entry->subquery);
	}
}

/* Outer levels go first: a subquery in a branch that folds away must raise no error. */
static bool
prepare_queries(Node *node, void *root)
{
	Query *query = (Query *) node;
	ListCell *cell;

	if (!node || !IsA(node, Query))
		return expression_tree_walker(node, prepare_queries, root);

	inline_with_queries(query);
	simplify_from(root, query);
	query->targetList = (List *) simplify(root, query, query->targetList);
	query->limitOffset = simplify(root, query, query->limitOffset);
	query->limitCount = simplify(root, query, query->limitCount);
	query->havingQual = simplify_condition(root, query, query->havingQual);
	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst_node(WindowClause, cell);

		window->startOffset = simplify(root, query, window->startOffset);
		window->endOffset = simplify(root, query, window->endOffset);
	}
	return query_tree_walker(query, prepare_queries, root, QTW_IGNORE_JOINALIASES);
}

Query *
hf_prepare(PlannerInfo *root, Query *query)
{
	Query *copy = copyObject(query);

	prepare_queries((Node *) copy, root);
	return copy;
}
