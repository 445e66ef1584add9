/*
 * argument.c
 *		Plans a column that passes an argument to the remote, such as solr_query.
 *
 * Without its value the column is NULL, and a condition on it would quietly find nothing.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "fdw/group_entry.h"
#include "fdw/parameters.h"
#include "fdw/planning.h"
#include "fdw/translate.h"

/* A search for tests of the argument column, or of a subquery's output that stands for it. */
typedef struct Trace
{
	Oid relid;
	const HfColumn *column;
	List *levels; /* the query at hand, then those around it */
	bool in_test;
	bool subqueries_bar; /* the level's subqueries are known to be planned on their own */
	bool is_barred;		 /* the test cannot reach the scan */
} Trace;

static const HfColumn *
argument_column(const HfTable *table)
{
	for (int i = 0; i < table->ncolumns; i++)
	{
		if (table->columns[i].is_argument)
			return &table->columns[i];
	}
	return NULL;
}

static bool
uses_argument(const HfRelation *relation, Node *node)
{
	const HfColumn *column = argument_column(relation->table);
	Bitmapset *used = NULL;

	if (!column)
		return false;
	pull_varattnos(node, relation->index, &used);
	return bms_is_member(column->attnum - FirstLowInvalidHeapAttributeNumber, used);
}

Expr *
hf_argument_value(PlannerInfo *root, const HfRelation *relation, Expr *condition)
{
	List *parameters = NIL;
	const HfExpr *expr;
	List *operands;

	if (!IsA(condition, OpExpr) || !uses_argument(relation, (Node *) condition))
		return NULL;
	expr = hf_translate(relation->table,
						hf_bind(root, relation->index, (Node *) condition, &parameters));
	if (!expr || expr->kind != HF_EQUAL || hf_expr_arg(expr, 0)->kind != HF_COLUMN ||
		!hf_expr_is_value(hf_expr_arg(expr, 1)))
		return NULL;
	operands = ((OpExpr *) condition)->args;
	return uses_argument(relation, linitial(operands)) ? lsecond(operands) : linitial(operands);
}

bool
hf_argument_is_in(const HfRelation *relation, List *restrictions)
{
	ListCell *cell;

	foreach(cell, restrictions)
	{
		if (uses_argument(relation, (Node *) lfirst_node(RestrictInfo, cell)->clause))
			return true;
	}
	return false;
}

static bool stands_for_argument(Trace trace, Node *node);

static bool
outputs_argument(Trace trace, Query *query, AttrNumber position)
{
	const TargetEntry *output = get_tle_by_resno(query->targetList, position);
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	trace.levels = lcons(query, list_copy(trace.levels));
	if (!query->setOperations)
		return output && stands_for_argument(trace, (Node *) output->expr);
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *arm = lfirst_node(RangeTblEntry, cell);

		if (arm->subquery && outputs_argument(trace, arm->subquery, position))
			return true;
	}
	return false;
}

static bool
with_query_outputs_argument(Trace trace, const RangeTblEntry *entry, AttrNumber position)
{
	ListCell *cell;

	trace.levels = list_copy_tail(trace.levels, (int) entry->ctelevelsup);
	if (!trace.levels || entry->self_reference)
		return false;
	foreach(cell, linitial_node(Query, trace.levels)->cteList)
	{
		const CommonTableExpr *with = lfirst_node(CommonTableExpr, cell);

		if (strcmp(with->ctename, entry->ctename) != 0)
			continue;
		trace.is_barred |=
			with->ctematerialized == CTEMaterializeAlways ||
			(with->ctematerialized == CTEMaterializeDefault && with->cterefcount > 1);
		return outputs_argument(trace, castNode(Query, with->ctequery), position);
	}
	return false;
}

static bool
stands_for_argument(Trace trace, Node *node)
{
	const Var *var = (Var *) strip_implicit_coercions(node);
	RangeTblEntry *entry;

	if (!var || !IsA(var, Var) || var->varattno <= 0 ||
		(int) var->varlevelsup >= list_length(trace.levels))
		return false;
	trace.levels = list_copy_tail(trace.levels, (int) var->varlevelsup);
	entry = rt_fetch(var->varno, linitial_node(Query, trace.levels)->rtable);
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			return trace.is_barred &&
				   (entry->relid == trace.relid || (entry->inh && has_subclass(entry->relid))) &&
				   get_attnum(entry->relid, trace.column->name) == var->varattno;
		case RTE_SUBQUERY:
			trace.is_barred |= trace.subqueries_bar;
			return entry->subquery && outputs_argument(trace, entry->subquery, var->varattno);
		case RTE_CTE:
			return with_query_outputs_argument(trace, entry, var->varattno);
		case RTE_JOIN:
			return var->varattno <= list_length(entry->joinaliasvars) &&
				   stands_for_argument(trace, list_nth(entry->joinaliasvars, var->varattno - 1));
		default:
			return hf_group_keys_in(entry) &&
				   stands_for_argument(trace,
									   list_nth(*hf_group_keys_in(entry), var->varattno - 1));
	}
}

static bool
finds_test(Node *node, void *context)
{
	Trace trace = *(Trace *) context;

	if (!node)
		return false;
	if (IsA(node, Var))
		return trace.in_test && stands_for_argument(trace, node);
	if (IsA(node, Query))
	{
		trace = (Trace){trace.relid, trace.column, lcons(node, list_copy(trace.levels))};
		return query_tree_walker((Query *) node, finds_test, &trace, 0);
	}
	trace.in_test |= IsA(node, FromExpr) || IsA(node, ScalarArrayOpExpr) ||
					 (IsA(node, OpExpr) && ((OpExpr *) node)->opresulttype == BOOLOID);
	return expression_tree_walker(node, finds_test, &trace);
}

/* In an output such as FILTER, or from outside a subquery that the test could not move into. */
static bool
is_tested_later(const PlannerInfo *root, const HfRelation *relation, const HfColumn *column)
{
	Trace trace = {relation->table->relid, column, .is_barred = true};

	if (!uses_argument(relation, (Node *) relation->columns))
		return false;
	trace.levels = list_make1(root->parse);
	for (const PlannerInfo *level = root->parent_root; level; level = level->parent_root)
		trace.levels = lappend(trace.levels, level->parse);
	if (finds_test((Node *) list_make2(root->parse->targetList, root->parse->havingQual), &trace))
		return true;

	trace.is_barred = false;
	for (root = root->parent_root; root; root = root->parent_root)
	{
		trace.levels = list_delete_first(trace.levels);
		trace.subqueries_bar = root->simple_rel_array != NULL;
		if (query_tree_walker(root->parse, finds_test, &trace, 0))
			return true;
	}
	return false;
}

void
hf_argument_check_use(PlannerInfo *root, const HfRelation *relation, const HfQuery *query,
					  List *local)
{
	const HfColumn *column = argument_column(relation->table);

	if (!column ||
		(!hf_argument_is_in(relation, local) &&
		 (query->parts[HF_ARGUMENT] || (!hf_argument_is_in(relation, relation->join_conditions) &&
										!is_tested_later(root, relation, column)))))
		return;
	ereport(
		ERROR,
		(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		 errmsg("the condition on column \"%s\" of foreign table \"%s\" cannot be sent",
				column->name, relation->table->name),
		 errdetail(
			 "The column takes one value per scan: it cannot stand under OR, NOT or a "
			 "function, nor in the select list, nor outside a subquery that is evaluated first."),
		 errhint("Write %s = value, joined to other conditions by AND. For several values, "
				 "join with a list of them.",
				 column->name)));
}
