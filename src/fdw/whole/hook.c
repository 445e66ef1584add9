/*
 * hook.c
 *		The planner hook: pushes each largest query or subquery that is worth it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"

#include "core/settings.h"
#include "fdw/outward.h"
#include "fdw/privileges.h"
#include "fdw/whole/whole.h"

typedef struct Rewriting
{
	PlannerInfo *root; /* only for folding constants */
	HfStatement *statement;
	const Query *result; /* whose rows are the command's */
	bool rechecked;
	List *reasons;
} Rewriting;

static planner_hook_type next_hook;

/* Of the command that is being planned. */
static List *unshown_reasons;

List *
hf_take_reasons(void)
{
	List *reasons = unshown_reasons;

	unshown_reasons = NIL;
	return reasons;
}

static bool
is_union_all(const Query *query)
{
	const SetOperationStmt *operation = (SetOperationStmt *) query->setOperations;

	return operation && operation->op == SETOP_UNION && operation->all && !query->sortClause;
}

/*
 * PostgreSQL merges some subqueries with the query around them, and can then pass keys from
 * there to their tables.  Their joins go down through the FDW's callbacks.
 */
static bool
is_better_merged(Query *query)
{
	if (hf_refers_outward((Node *) query, PG_INT32_MAX))
		return !query->hasAggs;
	return is_union_all(query) ||
		   (hf_query_is_plain(query) && !query->hasSubLinks && !query->cteList);
}

static void
group_beside_other_rows(Rewriting *rewriting, Query *query)
{
	Query *prepared = hf_prepare(rewriting->root, query);

	if (hf_group_beside_other_rows(rewriting->statement, prepared))
		*query = *prepared;
}

static void
push_what_is_accepted(Rewriting *rewriting, Query *query)
{
	HfSurvey survey = hf_survey(query);
	HfCut cut;

	if (survey.other_rows && !survey.must_stay && survey.tables > 0 && hf_query_is_grouped(query))
		group_beside_other_rows(rewriting, query);
	if (survey.other_rows || !(survey.many_steps || survey.groups_with_calls) ||
		(query != rewriting->result && is_better_merged(query)))
		return;

	/* Users count on a UNION ALL to show its arms in order, which the engine would mix. */
	if (query == rewriting->root->parse && is_union_all(query))
		return;
	cut = hf_cut(rewriting->statement, hf_prepare(rewriting->root, query));
	if (cut.pushed)
		hf_install_cut(query, rewriting->statement, &cut, rewriting->rechecked);
	else if (survey.many_steps)
		rewriting->reasons = list_concat_unique(rewriting->reasons, cut.reasons);
}

static bool
rewrite(Node *node, void *context)
{
	Rewriting *rewriting = context;
	Query *query = (Query *) node;

	if (!node || !IsA(node, Query))
		return expression_tree_walker(node, rewrite, context);
	rewriting->rechecked |=
		query->rowMarks || (query->commandType != CMD_SELECT && query->commandType != CMD_INSERT);
	push_what_is_accepted(rewriting, query);
	return query_tree_walker(query, rewrite, context, QTW_IGNORE_JOINALIASES);
}

static const Query *
result_of(const Query *command)
{
	const List *from = command->jointree ? command->jointree->fromlist : NIL;

	if (command->commandType == CMD_INSERT && from && IsA(linitial(from), RangeTblRef))
		return rt_fetch(linitial_node(RangeTblRef, from)->rtindex, command->rtable)->subquery;
	return command;
}

static PlannedStmt *
plan(Query *command, const char *text, int options, ParamListInfo values)
{
	PlannerGlobal global = {.type = T_PlannerGlobal, .boundParams = values};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &global, .parse = command};
	Rewriting rewriting = {.root = &root, .result = result_of(command)};
	List *enclosing_reasons = unshown_reasons;
	PlannedStmt *planned = NULL;

	if (hf_pushdown && hf_survey(command).tables > 0)
	{
		hf_check_privileges_within(command);
		rewriting.statement = hf_statement_make(true);
		rewrite((Node *) command, &rewriting);
	}

	unshown_reasons = rewriting.reasons;
	PG_TRY();
	{
		planned = (next_hook ? next_hook : standard_planner)(command, text, options, values);
	}
	PG_FINALLY();
	{
		unshown_reasons = enclosing_reasons;
	}
	PG_END_TRY();

	/* Folding may have inlined functions, and the plan depends on those. */
	planned->invalItems = list_concat(planned->invalItems, global.invalItems);
	return planned;
}

void
hf_install_planner_hook(void)
{
	next_hook = planner_hook;
	planner_hook = plan;
	hf_install_path_hooks();
}
