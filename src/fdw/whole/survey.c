/*
 * survey.c
 *		Tells from a query's shape alone whether it could be pushed whole, and would gain by it.
 */
#include "postgres.h"

#include "catalog/pg_class_d.h"
#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/whole/whole.h"

typedef struct Walk
{
	HfSurvey *survey;
	int depth;
	bool in_expression;
} Walk;

bool
hf_query_is_grouped(const Query *query)
{
	return query->hasAggs || query->groupClause || query->groupingSets || query->havingQual;
}

static bool
has_many_steps(const Query *query)
{
	return query->hasWindowFuncs || query->groupingSets || query->setOperations ||
		   query->hasDistinctOn || (query->distinctClause && hf_query_is_grouped(query));
}

bool
hf_query_is_plain(const Query *query)
{
	return !has_many_steps(query) && !hf_query_is_grouped(query) && !query->distinctClause &&
		   !query->sortClause && !query->limitCount && !query->limitOffset;
}

static bool
is_other_rows(RangeTblEntry *entry, int depth)
{
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			/* A view leaves entries behind that only serve to check privileges. */
			return entry->relkind != RELKIND_VIEW;
		case RTE_CTE:
			return (int) entry->ctelevelsup > depth || entry->self_reference;
		case RTE_SUBQUERY:
		case RTE_JOIN:
		case RTE_VALUES:
			return false;
		default:
			return !hf_group_keys_in(entry);
	}
}

/* It may be a join's, which only the planner can then replace by its columns. */
static bool
is_nullable_record(const Var *var)
{
	return var->varattno == InvalidAttrNumber && var->vartype == RECORDOID && hf_nulled_by(var);
}

/* Arithmetic and comparisons do not count, which spares most queries a look at their table. */
static bool
is_call(Node *node)
{
	if (IsA(node, Aggref))
		return ((Aggref *) node)->aggdistinct && ((Aggref *) node)->aggtype != INT8OID;
	if (IsA(node, OpExpr))
		return OidIsValid(((OpExpr *) node)->inputcollid) &&
			   !op_mergejoinable(((OpExpr *) node)->opno, TEXTOID) && contain_var_clause(node);
	return (IsA(node, FuncExpr) || IsA(node, CoerceViaIO) || IsA(node, SubLink) ||
			IsA(node, RowExpr)) &&
		   contain_vars_of_level(node, 0);
}

static bool
visit(Node *node, void *context)
{
	Walk walk = *(Walk *) context;
	HfSurvey *survey = walk.survey;

	if (node && IsA(node, RangeTblEntry))
	{
		RangeTblEntry *entry = (RangeTblEntry *) node;

		if (hf_entry_is_joinable(entry))
			survey->tables++;
		else
			survey->other_rows |= !walk.in_expression && is_other_rows(entry, walk.depth);
		return false;
	}
	if (node && IsA(node, Query))
	{
		Query *query = (Query *) node;

		walk.depth++;
		if (!walk.in_expression)
		{
			survey->must_stay |= query->commandType != CMD_SELECT || query->rowMarks;
			survey->many_steps |= query->cteList || (walk.depth == 0 ? has_many_steps(query)
																	 : !hf_query_is_plain(query));
		}
		return query_tree_walker(query, visit, &walk,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	}
	survey->must_stay |= node && IsA(node, Var) && is_nullable_record((Var *) node);
	survey->groups_with_calls |= node && is_call(node);
	walk.in_expression |= node && IsA(node, SubLink);
	return expression_tree_walker(node, visit, &walk);
}

HfSurvey
hf_survey(Query *query)
{
	HfSurvey survey = {0};

	visit((Node *) query, &(Walk){.survey = &survey, .depth = -1});
	survey.other_rows |= survey.must_stay;
	survey.many_steps = survey.tables > 1 || (survey.tables == 1 && survey.many_steps);
	survey.groups_with_calls &= survey.tables > 0 && hf_query_is_grouped(query);
	return survey;
}

/* Unlike pull_varnos(), it leaves out the outer joins above them. */
Relids
hf_relations_used_by(Node *node)
{
	Relids used = NULL;
	ListCell *cell;

	foreach(cell, pull_vars_of_level(node, 0))
		used = bms_add_member(used, lfirst_node(Var, cell)->varno);
	return used;
}

bool
hf_sublink_is_pushable(const SubLink *sublink)
{
	return sublink->subLinkType != ARRAY_SUBLINK &&
		   !hf_survey((Query *) sublink->subselect).other_rows;
}
