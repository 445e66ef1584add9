/*
 * early_groups.c
 *		Has the remote group rows by the inputs of a grouping that stays local.
 *
 * For "GROUP BY to_char(day, 'YYYY-MM')" it sums by day, and PostgreSQL adds the days up.  That
 * pays only if those inputs have few values.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_statistic.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/grouping.h"
#include "fdw/parameters.h"
#include "fdw/whole/whole.h"

#define FEW_VALUES 10000
#define MOST_INPUTS 3

typedef struct Grouping
{
	HfStatement *statement;
	const Query *rows; /* the lower part, before it groups */
	List *columns;	   /* of those rows, which the upper part had */
	List *upper_keys;

	List *outputs; /* keys and partial aggregates */
	List *inputs;  /* the keys that are only there for local expressions */
	bool guarded;  /* PostgreSQL might not evaluate the node at hand for every row */
	bool failed;
} Grouping;

static Node *rewrite_result(Node *node, void *context);

static bool
is_column(const Node *node)
{
	return IsA(node, Var) && ((Var *) node)->varno == 1 && ((Var *) node)->varlevelsup == 0;
}

static Node *
in_lower_terms(Node *node, void *columns)
{
	if (node && is_column(node))
		return list_nth(columns, ((Var *) node)->varattno - 1);
	return expression_tree_mutator(node, in_lower_terms, columns);
}

static HfPushed *
try_outputs(const Grouping *grouping, List *outputs, bool grouped)
{
	Query query = *grouping->rows;
	ListCell *cell;

	query.targetList = NIL;
	query.hasAggs = grouped;
	foreach(cell, outputs)
		query.targetList =
			lappend(query.targetList,
					makeTargetEntry((Expr *) in_lower_terms(lfirst(cell), grouping->columns),
									(AttrNumber) (foreach_current_index(cell) + 1), NULL, false));
	foreach(cell, outputs)
	{
		if (grouped && !IsA(lfirst(cell), Aggref))
			query.groupClause =
				lappend(query.groupClause,
						hf_add_key(&query, in_lower_terms(lfirst(cell), grouping->columns), 0));
	}
	return hf_statement_try(grouping->statement, &query);
}

/* NULL unless the remote can compute it for every row. */
static const HfRequest *
request_for(const Grouping *grouping, Node *expr)
{
	const HfPushed *pushed = try_outputs(grouping, list_make1(expr), false);

	return pushed && !(grouping->guarded && hf_expr_can_fail(linitial(pushed->request->outputs)))
			   ? pushed->request
			   : NULL;
}

static bool
was_found_to_have_few_values(const HfTable *table, const HfColumn *column)
{
	HeapTuple row = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table->relid),
									Int16GetDatum(column->attnum), BoolGetDatum(false));
	float4 values = row ? ((Form_pg_statistic) GETSTRUCT(row))->stadistinct : 0;

	if (row)
		ReleaseSysCache(row);
	return values > 0 && values <= FEW_VALUES;
}

/* Also false where a function could tell equal values apart, such as 1.0 and 1.00. */
static bool
has_few_values(const HfRequest *request, const HfExpr *expr)
{
	List *sources = expr->args;
	ListCell *cell;

	if (expr->type == DATEOID || expr->type == BOOLOID || expr->type == INT2OID ||
		expr->kind == HF_DATE_TRUNC || expr->kind == HF_EXTRACT || hf_expr_is_value(expr))
		return true;
	if (expr->kind == HF_COLUMN && !hf_type_is_float(expr->type))
		return expr->column->split_key ||
			   was_found_to_have_few_values(
				   ((HfRequest *) list_nth(request->inputs, expr->from->input))->table,
				   expr->column);
	if (expr->kind == HF_OUTPUT)
		foreach(cell, expr->from->selects)
			sources =
				lappend(sources, list_nth(((HfSelect *) lfirst(cell))->outputs, expr->position));
	foreach(cell, sources)
	{
		if (!has_few_values(request, lfirst(cell)))
			return false;
	}
	return sources && !hf_type_is_float(expr->type) && expr->type != NUMERICOID &&
		   expr->type != BPCHAROID;
}

static Node *
fetch(Grouping *grouping, void *expr)
{
	return (Node *) hf_fetch_output(&grouping->outputs, 1, expr);
}

static bool
has_column(Node *node, void *context)
{
	return node && (is_column(node) || expression_tree_walker(node, has_column, context));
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
stands_alone(Node *node)
{
	return !IsA(node, List) && !IsA(node, TargetEntry) && !IsA(node, CaseWhen) &&
		   !hf_is_json_clause(node) && !uses_enclosing_case(node, NULL);
}

/* Makes keys of its largest parts that the remote can compute. */
static Node *
rewrite_for_rows(Node *node, void *context)
{
	Grouping *grouping = context;
	bool was_guarded = grouping->guarded;
	const HfRequest *request = NULL;

	if (!node || grouping->failed)
		return node;
	if (stands_alone(node) && has_column(node, NULL))
		request = request_for(grouping, node);
	if (request || is_column(node))
	{
		if (request && has_few_values(request, linitial(request->outputs)))
			grouping->inputs = list_append_unique(grouping->inputs, node);
		else
			grouping->failed = true;
		return fetch(grouping, node);
	}
	grouping->guarded |= !hf_evaluates_all_arguments(node);
	node = expression_tree_mutator(node, rewrite_for_rows, context);
	grouping->guarded = was_guarded;
	return node;
}

static Node *
rewrite_key(Grouping *grouping, Node *key)
{
	return has_column(key, NULL) && request_for(grouping, key) ? fetch(grouping, key)
															   : rewrite_for_rows(key, grouping);
}

static bool
is_named(const Aggref *aggregate, const char *name)
{
	return aggregate->aggfnoid < FirstGenbkiObjectId &&
		   strcmp(get_func_name(aggregate->aggfnoid), name) == 0;
}

static bool
picks_a_value(const Aggref *aggregate)
{
	return is_named(aggregate, "min") || is_named(aggregate, "max") ||
		   is_named(aggregate, "bool_and") || is_named(aggregate, "bool_or");
}

/* Over no rows a count is 0, where the sum of counts is NULL. */
static Node *
combine(const Aggref *model, Expr *partial)
{
	Oid type = model->aggtype;
	CoalesceExpr *count = makeNode(CoalesceExpr);
	Expr *sum;

	if (picks_a_value(model) || type != INT8OID)
		return (Node *) hf_sibling_aggregate(
			model, type == NUMERICOID && !picks_a_value(model) ? F_SUM_NUMERIC : model->aggfnoid,
			type, partial);
	sum = hf_implicit_cast(F_INT8_NUMERIC, INT8OID,
						   (Expr *) hf_sibling_aggregate(model, F_SUM_INT8, NUMERICOID, partial));
	if (!is_named(model, "count"))
		return (Node *) sum;
	count->coalescetype = INT8OID;
	count->args = list_make2(sum, makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
											Int64GetDatum(0), false, FLOAT8PASSBYVAL));
	count->location = -1;
	return (Node *) count;
}

static Node *
rewrite_aggregate(Grouping *grouping, Aggref *aggregate)
{
	Expr *average = aggregate->aggdistinct ? NULL : hf_expand_average(aggregate);
	Aggref *partial = copyObject(aggregate);
	Aggref *final = copyObject(aggregate);
	bool was_guarded = grouping->guarded;
	bool splits;

	if (average)
		return rewrite_result((Node *) average, grouping);
	if (aggregate->aggfilter && request_for(grouping, (Node *) aggregate->aggfilter))
		final->aggfilter = NULL;
	else
		partial->aggfilter = NULL;

	grouping->guarded |= final->aggfilter != NULL;
	splits =
		!aggregate->aggdistinct &&
		(picks_a_value(aggregate) || is_named(aggregate, "sum") || is_named(aggregate, "count")) &&
		(!aggregate->args ||
		 request_for(grouping, (Node *) linitial_node(TargetEntry, aggregate->args)->expr));
	if (!splits)
	{
		/* These are blind to how often a value comes. */
		grouping->failed |= !aggregate->aggdistinct && !picks_a_value(aggregate);
		grouping->guarded |= aggregate->aggfilter != NULL;
		final->aggfilter = aggregate->aggfilter;
		final->args = (List *) rewrite_for_rows((Node *) final->args, grouping);
	}
	grouping->guarded = was_guarded;
	final->aggfilter = (Expr *) rewrite_for_rows((Node *) final->aggfilter, grouping);
	return splits ? combine(final, (Expr *) fetch(grouping, partial)) : (Node *) final;
}

static Node *
rewrite_result(Node *node, void *context)
{
	Grouping *grouping = context;

	if (!node || grouping->failed)
		return node;
	if (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == 0)
		return rewrite_aggregate(grouping, (Aggref *) node);
	if (list_member(grouping->upper_keys, node))
		return rewrite_key(grouping, node);
	grouping->failed |= is_column(node);
	return expression_tree_mutator(node, rewrite_result, context);
}

void
hf_group_early(HfStatement *statement, const Query *rows, List *columns, HfCut *cut)
{
	Query *upper = copyObject(cut->upper);
	List **entry_keys = upper->rtable ? hf_group_keys_in(linitial(upper->rtable)) : NULL;
	Node *parts = (Node *) list_make4(upper->targetList, upper->havingQual, upper->jointree->quals,
									  entry_keys ? *entry_keys : NIL);
	Grouping grouping = {statement, rows, columns, .guarded = upper->jointree->quals != NULL};
	HfPushed *pushed;

	if (checkExprHasSubLink(parts) || contain_volatile_functions(parts))
		return;
	grouping.upper_keys =
		entry_keys ? *entry_keys : get_sortgrouplist_exprs(upper->groupClause, upper->targetList);
	upper->jointree->quals = rewrite_for_rows(upper->jointree->quals, &grouping);
	upper->targetList = (List *) rewrite_result((Node *) upper->targetList, &grouping);
	upper->havingQual = rewrite_result(upper->havingQual, &grouping);
	if (entry_keys)
		*entry_keys = (List *) rewrite_result((Node *) *entry_keys, &grouping);
	if (grouping.failed || !grouping.inputs || list_length(grouping.inputs) > MOST_INPUTS)
		return;

	pushed = try_outputs(&grouping, grouping.outputs, true);
	if (pushed)
		*cut = (HfCut){pushed, upper, cut->reasons};
}
