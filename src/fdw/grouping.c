/*
 * grouping.c
 *		Works out what to fetch for a grouped query, and how to finish it.
 *
 * Most remotes divide in floating point.  So all give exact sums and counts, and
 * PostgreSQL's own functions do the rest.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "fdw/grouping.h"
#include "fdw/planning.h"
#include "fdw/translate.h"

static Expr *
call(Oid function, Oid type, List *args)
{
	return (Expr *) makeFuncExpr(function, type, args, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

static Expr *
implicit_cast(Oid function, Oid type, Expr *operand)
{
	return (Expr *) makeFuncExpr(function, type, list_make1(operand), InvalidOid, InvalidOid,
								 COERCE_IMPLICIT_CAST);
}

Aggref *
hf_sibling_aggregate(const Aggref *model, Oid function, Oid type, Expr *argument)
{
	Aggref *aggregate = copyObject(unconstify(Aggref *, model));

	aggregate->aggfnoid = function;
	aggregate->aggtype = type;
	aggregate->aggstar = argument == NULL;
	aggregate->aggargtypes = argument ? list_make1_oid(exprType((Node *) argument)) : NIL;
	aggregate->args = argument ? list_make1(makeTargetEntry(argument, 1, NULL, false)) : NIL;
	if (!argument || !type_is_collatable(exprType((Node *) argument)))
		aggregate->inputcollid = InvalidOid;
	return aggregate;
}

/* Over no rows the sum is NULL, so nothing is divided by zero. */
Expr *
hf_expand_average(const Aggref *aggregate)
{
	const HfAverage *average = hf_find_average(aggregate->aggfnoid);
	Expr *argument;
	Expr *sum;
	Expr *count;

	if (!average)
		return NULL;
	argument = linitial_node(TargetEntry, aggregate->args)->expr;
	count = (Expr *) hf_sibling_aggregate(aggregate, F_COUNT_ANY, INT8OID, argument);
	if (average->average == F_AVG_FLOAT4)
		argument = implicit_cast(F_FLOAT8_FLOAT4, FLOAT8OID, argument);
	sum = (Expr *) hf_sibling_aggregate(aggregate, average->sum, average->sum_type, argument);

	/* Unlike a sum, an average starts from 0, and so is never -0. */
	if (average->sum_type == FLOAT8OID)
		return call(
			F_FLOAT8DIV, FLOAT8OID,
			list_make2(call(F_FLOAT8PL, FLOAT8OID,
							list_make2(sum, makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
													  Float8GetDatum(0), false, FLOAT8PASSBYVAL))),
					   implicit_cast(F_FLOAT8_INT8, FLOAT8OID, count)));
	if (average->sum_type == INT8OID)
		sum = implicit_cast(F_NUMERIC_INT8, NUMERICOID, sum);
	return call(F_NUMERIC_DIV, NUMERICOID,
				list_make2(sum, implicit_cast(F_NUMERIC_INT8, NUMERICOID, count)));
}

Var *
hf_fetch_output(List **outputs, int varno, Node *expr)
{
	return makeVar(varno, (AttrNumber) hf_list_place(outputs, expr), exprType(expr),
				   exprTypmod(expr), exprCollation(expr), 0);
}

static Node *
fetch(HfQuery *query, Node *expr)
{
	return (Node *) hf_fetch_output(&query->parts[HF_OUTPUTS], INDEX_VAR, expr);
}

static Node *
fetch_aggregates(Node *node, void *query)
{
	return IsA(node, Aggref) ? fetch(query, node)
							 : expression_tree_mutator(node, fetch_aggregates, query);
}

static Node *
finish(HfQuery *query, Node *expr)
{
	Expr *quotient = IsA(expr, Aggref) ? hf_expand_average((Aggref *) expr) : NULL;

	return quotient ? fetch_aggregates((Node *) quotient, query) : fetch(query, expr);
}

/* Collects group keys and aggregates.  True if the node needs something else of the table. */
static bool
collect_scan_columns(Node *node, void *context)
{
	HfRelation *relation = context;

	if (!node)
		return false;
	if (IsA(node, Aggref) || list_member(relation->query->parts[HF_GROUP_BY], node))
	{
		relation->scan_columns = list_append_unique(relation->scan_columns, node);
		return false;
	}
	return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, GroupingFunc) ||
		   expression_tree_walker(node, collect_scan_columns, context);
}

bool
hf_plan_grouped_outputs(HfRelation *relation, List *needed)
{
	HfQuery *query = relation->query;
	ListCell *cell;

	relation->scan_columns = NIL;
	query->parts[HF_OUTPUTS] = NIL;
	query->results = NIL;
	if (collect_scan_columns((Node *) needed, relation))
		return false;
	foreach(cell, relation->scan_columns)
		query->results = lappend(query->results, finish(query, lfirst(cell)));
	return true;
}
