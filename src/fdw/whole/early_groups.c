/*
 * early_groups.c
 *		Has the remote group rows by the inputs of a grouping that stays local.
 *
 * For "GROUP BY to_char(day, 'YYYY-MM')" it sums by day, and PostgreSQL adds the days up.  For a
 * join with a local table it sums by the join's keys.  That pays only if the inputs have few
 *values.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/grouping.h"
#include "fdw/outward.h"
#include "fdw/parameters.h"
#include "fdw/whole/early.h"

#define FEW_VALUES 10000
#define MOST_INPUTS 3

/* Subqueries share expressions, so a walk through them can grow exponentially. */
#define MOST_VISITS 1000

/* Other rows are few up to this number, or up to a share of the remote's. */
#define FEW_OTHER_ROWS 100000
#define OTHER_ROWS_SHARE 0.1

static bool
is_column(const HfEarly *early, const Node *node)
{
	return IsA(node, Var) && ((Var *) node)->varno == early->lower->index &&
		   (int) ((Var *) node)->varlevelsup == early->depth;
}

bool
hf_early_has_column(const HfEarly *early, Node *expr)
{
	ListCell *cell;

	foreach(cell, pull_vars_of_level(expr, early->depth))
	{
		if (lfirst_node(Var, cell)->varno == early->lower->index)
			return true;
	}
	return false;
}

static bool
uses_other_rows(Node *node, void *context)
{
	const HfEarly *early = context;

	if (node && IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup <= early->depth && !is_column(early, node);
	if (node && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_SUBLINK;
	return node &&
		   (IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
			IsA(node, WindowFunc) || expression_tree_walker(node, uses_other_rows, context));
}

static Node *
in_lower_terms(Node *node, void *context)
{
	const HfLowerRows *lower = context;

	if (node && IsA(node, Var) && ((Var *) node)->varlevelsup == 0)
		return list_nth(lower->columns, ((Var *) node)->varattno - 1);
	return expression_tree_mutator(node, in_lower_terms, context);
}

static HfPushed *
try_outputs(const HfEarly *early, List *outputs, bool grouped)
{
	Query query = *early->lower->query;
	ListCell *cell;

	query.hasAggs = grouped;
	outputs = (List *) in_lower_terms((Node *) outputs, unconstify(HfLowerRows *, early->lower));
	query.targetList = hf_target_list_of(outputs);
	foreach(cell, outputs)
	{
		if (grouped && !IsA(lfirst(cell), Aggref))
			query.groupClause = lappend(query.groupClause, hf_add_key(&query, lfirst(cell), 0));
	}
	return hf_statement_try(early->statement, &query);
}

static Node *
at_top_level(const HfEarly *early, Node *expr)
{
	expr = copyObject(expr);
	IncrementVarSublevelsUp(expr, -early->depth, 0);
	return expr;
}

/* As the test of "CASE x WHEN y" does, which stands for "x = y". */
static bool
uses_enclosing_case(Node *node, void *context)
{
	if (node && IsA(node, CaseExpr) && ((CaseExpr *) node)->arg)
		return uses_enclosing_case((Node *) ((CaseExpr *) node)->arg, context);
	return node &&
		   (IsA(node, CaseTestExpr) || expression_tree_walker(node, uses_enclosing_case, context));
}

static bool
stands_alone(const HfEarly *early, Node *node)
{
	return !hf_is_clause(node) && !uses_other_rows(node, unconstify(HfEarly *, early)) &&
		   !uses_enclosing_case(node, NULL);
}

/* Its operands, or what its subqueries give for it. */
static List *
sources_of(const HfExpr *expr)
{
	List *sources = NIL;
	ListCell *cell;

	if (expr->kind != HF_OUTPUT)
		return expr->args;
	foreach(cell, expr->from->selects)
		sources = lappend(sources, list_nth(((HfSelect *) lfirst(cell))->outputs, expr->position));
	return sources;
}

/* PostgreSQL may merge a subquery, and compute its columns only for the rows that are left. */
static bool
needs_guard(const HfExpr *expr, int *visits)
{
	ListCell *cell;

	if (hf_expr_is_aggregate(expr))
		return false;
	if (++*visits > MOST_VISITS || hf_expr_needs_guard(expr))
		return true;
	foreach(cell, sources_of(expr))
	{
		if (needs_guard(lfirst(cell), visits))
			return true;
	}
	return false;
}

/* NULL unless the remote can compute it for every row. */
static const HfRequest *
request_for(const HfEarly *early, Node *expr)
{
	const HfPushed *pushed = stands_alone(early, expr)
								 ? try_outputs(early, list_make1(at_top_level(early, expr)), false)
								 : NULL;

	return pushed && !(early->guarded && needs_guard(linitial(pushed->request->outputs), &(int){0}))
			   ? pushed->request
			   : NULL;
}

bool
hf_early_is_remote(const HfEarly *early, Node *expr)
{
	return request_for(early, expr) != NULL;
}

/* As in pg_statistic: zero if it is unknown, and negative for a share of the rows. */
static float4
distinct_values(const HfTable *table, const HfColumn *column)
{
	HeapTuple row = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table->relid),
									Int16GetDatum(column->attnum), BoolGetDatum(false));
	float4 values = row ? ((Form_pg_statistic) GETSTRUCT(row))->stadistinct : 0;

	if (row)
		ReleaseSysCache(row);
	return values;
}

/*
 * Also false where a function could tell equal values apart, such as 1.0 and 1.00.  "hopeful" gives
 * a column without statistics the benefit of the doubt.
 */
static bool
has_few_values(const HfRequest *request, const HfExpr *expr, bool hopeful, int *visits)
{
	List *sources = sources_of(expr);
	ListCell *cell;

	if (++*visits > MOST_VISITS)
		return false;
	if (expr->type == DATEOID || expr->type == BOOLOID || expr->type == INT2OID ||
		expr->kind == HF_DATE_TRUNC || expr->kind == HF_EXTRACT || hf_expr_is_value(expr))
		return true;
	if (expr->kind == HF_COLUMN && !hf_type_is_float(expr->type))
	{
		float4 values = distinct_values(
			((HfRequest *) list_nth(request->inputs, expr->from->input))->table, expr->column);

		return expr->column->split_key ||
			   (hopeful ? values >= 0 : values > 0 && values <= FEW_VALUES);
	}
	foreach(cell, sources)
	{
		if (!has_few_values(request, lfirst(cell), hopeful, visits))
			return false;
	}
	return sources && !hf_type_is_float(expr->type) && expr->type != NUMERICOID &&
		   expr->type != BPCHAROID;
}

Expr *
hf_early_fetch(HfEarly *early, void *expr)
{
	Var *column = hf_fetch_output(&early->outputs, early->lower->index, at_top_level(early, expr));

	column->varlevelsup = early->depth;
	return (Expr *) column;
}

static Node *
fetch_input(HfEarly *early, Node *expr, const HfRequest *request)
{
	early->failed |= !request || !has_few_values(request, linitial(request->outputs),
												 early->partner || early->distinct, &(int){0});
	early->inputs = list_append_unique(early->inputs, at_top_level(early, expr));
	if (early->partner)
		early->matched = list_append_unique_ptr(early->matched, early->partner);
	return (Node *) hf_early_fetch(early, expr);
}

/* The entry whose values the node equates with the remote's, or NULL. */
static Node *
partner_in(const HfEarly *early, Node *node)
{
	const OpExpr *test = (OpExpr *) node;
	Relids used;
	int index;

	if (!IsA(node, OpExpr) || !op_hashjoinable(test->opno, exprType(linitial(test->args))))
		return NULL;
	used = bms_del_member(hf_relations_used_by(node), early->lower->index);
	return bms_get_singleton_member(used, &index) ? (Node *) rt_fetch(index, early->upper->rtable)
												  : NULL;
}

static Node *
rewrite_parts(HfEarly *early, Node *node)
{
	HfEarly outside = *early;

	early->guarded |= !hf_evaluates_all_arguments(node);
	early->depth += IsA(node, Query);
	if (!early->partner)
		early->partner =
			IsA(node, SubLink) ? ((SubLink *) node)->subselect : partner_in(early, node);
	node = IsA(node, Query)
			   ? (Node *) query_tree_mutator((Query *) node, hf_early_on_keys, early, 0)
			   : expression_tree_mutator(node, hf_early_on_keys, early);
	early->guarded = outside.guarded;
	early->depth = outside.depth;
	early->partner = outside.partner;
	return node;
}

Node *
hf_early_on_keys(Node *expr, void *context)
{
	HfEarly *early = context;
	const HfRequest *request;

	/* pull_vars_of_level() cannot start at these, or would take a Query for this level. */
	if (expr && (IsA(expr, List) || IsA(expr, CaseWhen) || IsA(expr, Query)))
		return rewrite_parts(early, expr);
	if (!expr || early->failed || !hf_early_has_column(early, expr))
		return expr;
	request = request_for(early, expr);
	return request || IsA(expr, Var) ? fetch_input(early, expr, request)
									 : rewrite_parts(early, expr);
}

/* A key of the query's own costs no groups that it would not have anyway. */
static Node *
rewrite_key(HfEarly *early, Node *key)
{
	if (!hf_early_has_column(early, key))
		return key;
	if (request_for(early, key))
		return (Node *) hf_early_fetch(early, key);
	return IsA(key, Var) ? fetch_input(early, key, NULL) : rewrite_parts(early, key);
}

static Node *
rewrite_result(Node *node, void *context)
{
	HfEarly *early = context;

	if (!node || early->failed)
		return node;
	if (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == 0)
		return hf_early_aggregate(early, (Aggref *) node);
	if (list_member(early->upper_keys, node))
		return rewrite_key(early, node);
	early->failed |= is_column(early, node);
	return expression_tree_mutator(node, rewrite_result, context);
}

/* With many of them the groups would be as many, and the other rows might need an index. */
static bool
has_few_other_rows(const HfEarly *early, const HfPushed *pushed)
{
	double combinations = 1;
	double most;
	ListCell *cell;

	foreach(cell, early->matched)
		combinations *= hf_most_local_rows(lfirst(cell));
	most = Max(combinations, hf_most_local_rows((Node *) early->upper));
	return most <= FEW_OTHER_ROWS || most <= OTHER_ROWS_SHARE * hf_most_remote_rows(pushed);
}

bool
hf_group_early(HfStatement *statement, const HfLowerRows *lower, HfCut *cut)
{
	Query *upper = copyObject(cut->upper);
	int group_entry = hf_group_entry_index(upper);
	List **entry_keys = group_entry ? hf_group_keys_in(rt_fetch(group_entry, upper->rtable)) : NULL;
	List *results =
		list_make3(upper->targetList, upper->havingQual, entry_keys ? *entry_keys : NIL);
	HfEarly early = {statement, lower, upper,
					 .guarded = upper->jointree->quals || upper->jointree->fromlist};
	HfPushed *pushed;

	if (checkExprHasSubLink((Node *) results) || contain_volatile_functions((Node *) upper))
		return false;
	early.upper_keys =
		entry_keys ? *entry_keys : get_sortgrouplist_exprs(upper->groupClause, upper->targetList);
	upper->jointree = (FromExpr *) hf_early_on_keys((Node *) upper->jointree, &early);
	upper->targetList = (List *) rewrite_result((Node *) upper->targetList, &early);
	upper->havingQual = rewrite_result(upper->havingQual, &early);
	if (entry_keys)
		*entry_keys = (List *) rewrite_result((Node *) *entry_keys, &early);
	if (early.failed || !early.inputs || list_length(early.inputs) > MOST_INPUTS)
		return false;

	pushed = try_outputs(&early, early.outputs, true);
	if (!pushed || !has_few_other_rows(&early, pushed))
		return false;
	cut->pushed = pushed;
	cut->upper = upper;
	return true;
}
