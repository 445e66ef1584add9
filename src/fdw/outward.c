/*
 * outward.c
 *		Finds what a query or an expression takes from the queries around it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "core/expr.h"
#include "fdw/outward.h"

typedef enum Sought
{
	ANYTHING,
	COLUMNS,
	UNCOMPARED_FLOATS
} Sought;

typedef struct Reach
{
	Sought sought;
	int levels;
	int entered;  /* queries */
	int sublinks; /* whose tests have been entered */
} Reach;

static bool
is_within(const Reach *reach, Index levels_up)
{
	return (int) levels_up >= reach->entered && (int) levels_up - reach->entered < reach->levels;
}

static bool
is_reference(const Node *node, const Reach *reach)
{
	if (IsA(node, Var))
		return is_within(reach, ((Var *) node)->varlevelsup) &&
			   (reach->sought != UNCOMPARED_FLOATS || hf_type_is_float(((Var *) node)->vartype));
	if (reach->sought != ANYTHING)
		return false;
	switch (nodeTag(node))
	{
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_SUBLINK && reach->sublinks == 0;
		case T_RangeTblEntry:
			return ((RangeTblEntry *) node)->rtekind == RTE_CTE &&
				   is_within(reach, ((RangeTblEntry *) node)->ctelevelsup);
		case T_Aggref:
			return is_within(reach, ((Aggref *) node)->agglevelsup);
		case T_GroupingFunc:
			return is_within(reach, ((GroupingFunc *) node)->agglevelsup);
		case T_WindowFunc:
			return is_within(reach, 0);
		default:
			return IsA(node, PlaceHolderVar);
	}
}

static bool
reaches(Node *node, void *context)
{
	Reach reach = *(Reach *) context;

	if (!node || (reach.sought == UNCOMPARED_FLOATS && IsA(node, OpExpr) &&
				  ((OpExpr *) node)->opresulttype == BOOLOID))
		return false;
	if (is_reference(node, &reach))
		return true;
	if (IsA(node, RangeTblEntry))
		return false;

	reach.sublinks += IsA(node, SubLink);
	reach.entered += IsA(node, Query);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reaches, &reach, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, reaches, &reach);
}

bool
hf_refers_outward(Node *node, int levels)
{
	return reaches(node, &(Reach){ANYTHING, levels});
}

bool
hf_uses_outer_columns(Node *node)
{
	return reaches(node, &(Reach){COLUMNS, PG_INT32_MAX});
}

bool
hf_passes_outer_floats(Node *node)
{
	return reaches(node, &(Reach){UNCOMPARED_FLOATS, PG_INT32_MAX});
}
