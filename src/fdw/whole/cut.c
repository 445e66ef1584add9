/*
 * cut.c
 *		Cuts a query into a lower part, which the connector accepts, and an upper part.
 *
 * Steps are given up from the last one down.  The upper part gets the lower one's columns,
 * keys, aggregates and window functions, and does what remains with them.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/grouping.h"
#include "fdw/outward.h"
#include "fdw/parameters.h"
#include "fdw/reasons.h"
#include "fdw/whole/whole.h"

/* The last step that the lower part takes. */
typedef enum Step
{
	JOINS,
	GROUPS,
	WINDOWS,
	DISTINCT,
	ORDER
} Step;

/* The place of the group entry in the upper part's range table. */
#define UPPER_GROUP_ENTRY 2

typedef struct Cutting
{
	HfStatement *statement;
	Query *query;
	Step step;
	Query *lower;
	Query *upper;
	List *outputs; /* of the lower part */
	int depth;	   /* of the subquery that hand_up() is in */
	bool needs_with_query;
	List *reasons;
} Cutting;

static Query *
flat_copy(const Query *query)
{
	Query *copy = makeNode(Query);

	*copy = *query;
	return copy;
}

static void
drop_groups(Query *query)
{
	query->hasAggs = query->groupDistinct = false;
	query->groupClause = query->groupingSets = NIL;
	query->havingQual = NULL;
	hf_drop_group_entry(query);
}

/* Each step from "first" to "last" goes. */
static Query *
without_steps(const Query *original, Step first, Step last)
{
	Query *query = flat_copy(original);

	if (first <= GROUPS && last >= GROUPS)
		drop_groups(query);
	if (first <= WINDOWS && last >= WINDOWS)
	{
		query->hasWindowFuncs = false;
		query->windowClause = NIL;
	}
	if (first <= DISTINCT && last >= DISTINCT)
	{
		query->hasDistinctOn = false;
		query->distinctClause = NIL;
	}

	/* DISTINCT ON needs the order, wherever it is done. */
	if (first <= ORDER && last >= ORDER)
	{
		query->sortClause = query->hasDistinctOn ? query->sortClause : NIL;
		query->limitCount = query->limitOffset = NULL;
		query->limitOption = LIMIT_OPTION_COUNT;
	}
	return query;
}

static bool
is_key_of(const Query *query, const TargetEntry *entry)
{
	List *clauses =
		list_concat(list_concat_copy(query->groupClause, query->distinctClause), query->sortClause);
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		const WindowClause *window = lfirst(cell);

		clauses = list_concat(list_concat(clauses, window->partitionClause), window->orderClause);
	}
	return get_sortgroupref_clause_noerr(entry->ressortgroupref, clauses) != NULL;
}

static List *
with_entry(List *entries, const TargetEntry *model, Expr *expr, bool junk)
{
	TargetEntry *entry = flatCopyTargetEntry(unconstify(TargetEntry *, model));

	entry->expr = expr;
	entry->resno = (AttrNumber) (list_length(entries) + 1);
	entry->resjunk = junk;
	return lappend(entries, entry);
}

/* A set operation's columns are known by their places, so it keeps them all. */
static HfPushed *
try_lower(Cutting *cutting, List *outputs)
{
	Query *lower = flat_copy(cutting->lower);
	ListCell *cell;

	if (lower->setOperations)
		return hf_statement_try(cutting->statement, lower);
	lower->targetList = hf_target_list_of(outputs);
	foreach(cell, cutting->query->targetList)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (is_key_of(lower, entry))
			lower->targetList = with_entry(lower->targetList, entry, entry->expr, true);
	}
	return hf_statement_try(cutting->statement, lower);
}

static void
note_refusal(Cutting *cutting, const char *part)
{
	cutting->reasons = hf_add_reason(cutting->reasons, part, cutting->statement->refusal);
}

static Node *
fetch(Cutting *cutting, Node *expr)
{
	Var *column;

	expr = copyObject(expr);
	IncrementVarSublevelsUp(expr, -cutting->depth, 0);
	column = hf_fetch_output(&cutting->outputs, 1, expr);
	column->varlevelsup = cutting->depth;
	return (Node *) column;
}

static bool
comes_from_below(const Cutting *cutting, Node *node)
{
	Query *lower = cutting->lower;

	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup == cutting->depth;
	if (IsA(node, Aggref))
		return cutting->step >= GROUPS && (int) ((Aggref *) node)->agglevelsup == cutting->depth;
	if (IsA(node, GroupingFunc))
		return cutting->step >= GROUPS &&
			   (int) ((GroupingFunc *) node)->agglevelsup == cutting->depth;
	if (cutting->depth > 0 || IsA(node, Const))
		return false;
	if (IsA(node, WindowFunc))
		return cutting->step >= WINDOWS;
	return list_member(get_sortgrouplist_exprs(lower->groupClause, cutting->query->targetList),
					   node);
}

/* Zero unless the upper part groups, and has an entry for its keys. */
static int
group_entry_above(const Cutting *cutting)
{
	return cutting->step < GROUPS ? hf_group_entry_index(cutting->query) : 0;
}

static Node *
upper_group_key(const Var *original)
{
	Var *key = copyObject(unconstify(Var *, original));

	key->varno = key->varnosyn = UPPER_GROUP_ENTRY;
	hf_set_nulled_by(key, hf_nulled_by(key) ? bms_make_singleton(UPPER_GROUP_ENTRY) : NULL);
	return (Node *) key;
}

/* Rewrites an expression for the upper part. */
static Node *
hand_up(Node *node, void *context)
{
	Cutting *cutting = context;
	ListCell *cell;

	if (node && comes_from_below(cutting, node))
		return IsA(node, Var) && ((Var *) node)->varno == group_entry_above(cutting)
				   ? upper_group_key((Var *) node)
				   : fetch(cutting, node);
	if (!node || !IsA(node, Query))
		return expression_tree_mutator(node, hand_up, context);

	cutting->depth++;
	foreach(cell, ((Query *) node)->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		cutting->needs_with_query |=
			entry->rtekind == RTE_CTE && (int) entry->ctelevelsup == cutting->depth;
	}
	node = (Node *) query_tree_mutator((Query *) node, hand_up, context, 0);
	cutting->depth--;
	return node;
}

static List *
upper_range_table(Cutting *cutting)
{
	int index = group_entry_above(cutting);
	RangeTblEntry *entry;
	List **keys;

	if (index == 0)
		return NIL;
	entry = copyObject(rt_fetch(index, cutting->query->rtable));
	keys = hf_group_keys_in(entry);
	*keys = (List *) hand_up((Node *) *keys, cutting);
	return list_make1(entry);
}

/* Not ahead of a local condition, which may be what averts an error in it. */
static bool
may_compute_below(const Cutting *cutting, Node *expr)
{
	const Query *upper = cutting->upper;

	return !upper->jointree->quals && !hf_query_is_grouped(upper) &&
		   !(upper->hasWindowFuncs && contain_windowfuncs(expr)) && hf_refers_outward(expr, 1);
}

static bool
is_accepted_output(Cutting *cutting, Node *expr)
{
	if (try_lower(cutting, list_make1(expr)))
		return true;
	if (!comes_from_below(cutting, expr))
		note_refusal(cutting, "a column");
	return false;
}

/* Unless "checking", hopes that the lower part can compute all columns. */
static HfPushed *
divide_targets(Cutting *cutting, bool checking)
{
	const Query *query = cutting->query;
	Query *upper = flat_copy(cutting->upper);
	List *targets = NIL;
	HfPushed *pushed;
	ListCell *cell;

	cutting->outputs = query->setOperations ? get_tlist_exprs(query->targetList, false) : NIL;
	foreach(cell, query->targetList)
	{
		const TargetEntry *entry = lfirst(cell);
		Node *expr = (Node *) entry->expr;

		if (entry->resjunk && !is_key_of(upper, entry))
			continue;
		if (may_compute_below(cutting, expr) &&
			(!checking || IsA(expr, Var) || is_accepted_output(cutting, expr)))
			expr = fetch(cutting, expr);
		else
			expr = hand_up(expr, cutting);
		targets = with_entry(targets, entry, (Expr *) expr, entry->resjunk);
	}
	upper->targetList = targets;
	upper->rtable = upper_range_table(cutting);
	upper->jointree = (FromExpr *) hand_up((Node *) upper->jointree, cutting);
	upper->havingQual = hand_up(upper->havingQual, cutting);

	/* These use no column, but may use a WITH query. */
	hand_up((Node *) list_make3(upper->limitOffset, upper->limitCount, upper->windowClause),
			cutting);

	pushed = try_lower(cutting, cutting->outputs);
	if (pushed)
		cutting->upper = upper;
	return pushed;
}

/* Leaves in the lower part's clause the conditions that are accepted, and gives the others. */
static List *
divide_conditions(Cutting *cutting, Node **clause, const char *name)
{
	List *conditions = make_ands_implicit((Expr *) *clause);
	List *accepted = NIL;
	List *local = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		/* In "f(b) AND a / b > 1", the local condition may be what averts an error. */
		bool guarded = local && bms_membership(hf_relations_used_by(lfirst(cell))) != BMS_MULTIPLE;
		const HfPushed *pushed;

		*clause = lfirst(cell);
		pushed = try_lower(cutting, NIL);
		if (!pushed)
			note_refusal(cutting, name);
		if (!pushed || (guarded && pushed->request->select->conditions &&
						hf_expr_can_fail(linitial(pushed->request->select->conditions))))
			local = lappend(local, lfirst(cell));
		else
			accepted = lappend(accepted, lfirst(cell));
	}
	*clause = hf_conjunction(accepted);
	return local;
}

List *
hf_divide_where(HfStatement *statement, Query *query, List **reasons)
{
	Cutting cutting = {.statement = statement, .query = query, .lower = query};
	List *local = divide_conditions(&cutting, &query->jointree->quals, "WHERE");

	*reasons = cutting.reasons;
	return local;
}

/* Merges the sets of relations that a condition connects.  False if it connects none. */
static bool
link_sets(List **sets, Node *condition)
{
	Relids used = hf_relations_used_by(condition);
	Relids merged = NULL;
	int before = list_length(*sets);
	ListCell *cell;

	foreach(cell, *sets)
	{
		if (!bms_overlap(lfirst(cell), used))
			continue;
		merged = bms_union(merged, lfirst(cell));
		*sets = foreach_delete_current(*sets, cell);
	}
	if (merged)
		*sets = lappend(*sets, merged);
	return list_length(*sets) < before;
}

/* Fetching a cross product would be worse than joining here. */
static bool
leaves_product(const FromExpr *pushed, List *local)
{
	List *sets = NIL;
	ListCell *cell;

	foreach(cell, pushed->fromlist)
		sets = lappend(sets, hf_relations_in(lfirst(cell)));
	foreach(cell, make_ands_implicit((Expr *) pushed->quals))
		link_sets(&sets, lfirst(cell));
	foreach(cell, local)
	{
		if (link_sets(&sets, lfirst(cell)))
			return true;
	}
	return false;
}

/* WHERE or HAVING may stay local in part, if it is the lower part's last step. */
static bool
keep_conditions_local(Cutting *cutting)
{
	Query *lower = cutting->lower;
	Node **clause = cutting->step == JOINS ? &lower->jointree->quals : &lower->havingQual;
	Node *conditions = *clause;
	List *local;

	*clause = (Node *) makeBoolConst(true, false);
	if (cutting->step > GROUPS || !conditions || !try_lower(cutting, NIL))
		return false;
	*clause = conditions;
	local = divide_conditions(cutting, clause, cutting->step == JOINS ? "WHERE" : "HAVING");
	cutting->upper->jointree->quals = hf_conjunction(local);
	cutting->statement->refusal = "a condition that stays local joins tables";
	return cutting->step == GROUPS || !leaves_product(lower->jointree, local);
}

static HfPushed *
cut_after(Cutting *cutting, Step step)
{
	const FromExpr *tree = cutting->query->jointree;
	HfPushed *pushed;

	cutting->step = step;
	cutting->lower = without_steps(cutting->query, step + 1, ORDER);
	cutting->lower->jointree = makeFromExpr(tree->fromlist, tree->quals);
	cutting->lower->hasTargetSRFs = false;
	cutting->upper = without_steps(cutting->query, JOINS, step);
	cutting->upper->jointree = makeFromExpr(NIL, NULL);

	pushed = divide_targets(cutting, false);
	if (pushed || !(try_lower(cutting, NIL) || keep_conditions_local(cutting)))
		return pushed;
	return divide_targets(cutting, true);
}

/* NULL if the query has no such step. */
static const char *
name_of_step(const Query *query, Step step)
{
	if (step == ORDER)
		return query->sortClause						 ? "ORDER BY"
			   : query->limitCount || query->limitOffset ? "LIMIT"
														 : NULL;
	if (step == DISTINCT)
		return query->distinctClause ? "DISTINCT" : NULL;
	if (step == WINDOWS)
		return query->hasWindowFuncs ? "window functions" : NULL;
	if (step == GROUPS)
		return hf_query_is_grouped(query) ? "grouping" : NULL;
	return query->setOperations ? "the set operation" : "FROM";
}

/* Sets are returned before DISTINCT, and nextval() is called for the rows that OFFSET skips. */
static bool
must_follow_columns(const Query *query, Step step)
{
	return (step >= DISTINCT && query->hasTargetSRFs) ||
		   (step == ORDER && query->limitOffset &&
			contain_volatile_functions((Node *) query->targetList));
}

HfCut
hf_cut(HfStatement *statement, Query *query)
{
	const char *failed = NULL;
	const char *refusal = NULL;
	Cutting cutting = {0};
	HfPushed *pushed = NULL;
	HfCut cut;

	for (int step = ORDER; !pushed && step >= (int) JOINS; step--)
	{
		if (!name_of_step(query, step))
			continue;
		cutting = (Cutting){.statement = statement, .query = query};
		statement->refusal = "it follows a set-returning or volatile function";
		pushed = must_follow_columns(query, step) ? NULL : cut_after(&cutting, step);
		if (pushed && cutting.needs_with_query)
		{
			statement->refusal = "a subquery that stays local shares a WITH query with it";
			pushed = NULL;
		}
		if (!pushed)
		{
			failed = name_of_step(query, step);
			refusal = statement->refusal;
		}
	}

	/* Steps above a local condition stay for its sake. */
	if (failed && !(pushed && cutting.upper->jointree->quals))
		cutting.reasons = hf_add_reason(cutting.reasons, failed, refusal);
	cut = (HfCut){pushed && hf_survey(pushed->bound).many_steps ? pushed : NULL, cutting.upper,
				  cutting.reasons};
	if (pushed && cutting.step == JOINS && hf_query_is_grouped(query))
		hf_group_early(statement, &(HfLowerRows){cutting.lower, cutting.outputs, 1}, &cut);
	return cut;
}
