/*
 * beside.c
 *		Takes the remote's tables out of a grouped query that joins them with other rows.
 *
 * If the remote can form partial groups of them, PostgreSQL then joins those.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"

#include "core/compat.h"
#include "fdw/grouping.h"
#include "fdw/outward.h"
#include "fdw/whole/whole.h"

typedef struct Parting
{
	List *trees;	/* parts of the join tree that go to the remote */
	Relids members; /* their range table entries */
	HfLowerRows lower;
	int depth;
} Parting;

static bool
is_remote(const Query *query, Node *tree)
{
	Relids members = hf_relations_in(tree);

	for (int index = -1; (index = bms_next_member(members, index)) >= 0;)
	{
		RangeTblEntry *entry = rt_fetch(index, query->rtable);
		HfSurvey survey = entry->subquery ? hf_survey(entry->subquery) : (HfSurvey){0};

		if (!hf_entry_is_joinable(entry) && (survey.tables == 0 || survey.other_rows))
			return false;
	}
	return true;
}

/* The largest remote parts whose rows no join fills with NULLs. */
static List *
add_candidates(const Query *query, Node *tree, List *candidates)
{
	const JoinExpr *join = (JoinExpr *) tree;

	if (is_remote(query, tree))
		return lappend(candidates, tree);
	if (IsA(tree, JoinExpr) && (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT))
		candidates = add_candidates(query, join->larg, candidates);
	if (IsA(tree, JoinExpr) && (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT))
		candidates = add_candidates(query, join->rarg, candidates);
	return candidates;
}

static bool
connects(List *conditions, Relids first, Relids second)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		Relids used = hf_relations_used_by(lfirst(cell));

		if (bms_overlap(used, first) && bms_overlap(used, second) &&
			bms_is_subset(used, bms_union(first, second)))
			return true;
	}
	return false;
}

/* Adds the items of FROM that WHERE joins with those that it has. */
static void
add_connected(Parting *parting, const Query *query, List *candidates)
{
	List *conditions = make_ands_implicit((Expr *) query->jointree->quals);
	ListCell *cell;

	foreach(cell, list_difference_ptr(candidates, parting->trees))
	{
		Relids members = hf_entries_in(lfirst(cell));

		if (!list_member_ptr(query->jointree->fromlist, lfirst(cell)) ||
			!connects(conditions, parting->members, members))
			continue;
		parting->trees = lappend(parting->trees, lfirst(cell));
		parting->members = bms_union(parting->members, members);
		add_connected(parting, query, candidates);
		return;
	}
}

/* Entries keep their places.  Those of the other part become blanks. */
static List *
range_table_of_part(const Query *query, Relids members, bool is_lower)
{
	List *entries = NIL;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *entry = makeNode(RangeTblEntry);

		*entry = *lfirst_node(RangeTblEntry, cell);
		entry->joinaliasvars = NIL;
		if (bms_is_member(foreach_current_index(cell) + 1, members) != is_lower)
			entry = hf_blank_entry();
		entries = lappend(entries, entry);
	}
	return entries;
}

static Node *
without_trees(Node *tree, const Parting *parting)
{
	RangeTblRef *reference = makeNode(RangeTblRef);
	JoinExpr *join = makeNode(JoinExpr);

	reference->rtindex = parting->lower.index;
	if (tree == linitial(parting->trees))
		return (Node *) reference;
	if (!IsA(tree, JoinExpr))
		return tree;
	*join = *(JoinExpr *) tree;
	join->larg = without_trees(join->larg, parting);
	join->rarg = without_trees(join->rarg, parting);
	return (Node *) join;
}

static Node *
hand_up(Node *node, void *context)
{
	Parting *parting = context;
	Var *var = (Var *) node;

	if (node && IsA(node, Var) && (int) var->varlevelsup == parting->depth &&
		bms_is_member(var->varno, parting->members))
	{
		var = copyObject(var);
		var->varlevelsup = 0;
		var = hf_fetch_output(&parting->lower.columns, parting->lower.index, (Node *) var);
		var->varlevelsup = parting->depth;
		return (Node *) var;
	}
	if (!node || !IsA(node, Query))
		return expression_tree_mutator(node, hand_up, context);
	parting->depth++;
	node = (Node *) query_tree_mutator((Query *) node, hand_up, context, 0);
	parting->depth--;
	return node;
}

static bool
try_parting(HfStatement *statement, Query *query, Parting *parting)
{
	Query *lower = makeNode(Query);
	Query upper = *query;
	List *own = NIL;
	List *others = NIL;
	List *local;
	HfCut cut = {0};
	ListCell *cell;

	foreach(cell, make_ands_implicit((Expr *) query->jointree->quals))
	{
		Relids used = hf_relations_used_by(lfirst(cell));
		List **part = bms_is_subset(used, parting->members) ? &own : &others;

		*part = lappend(*part, lfirst(cell));
	}
	lower->commandType = CMD_SELECT;
	lower->rtable = range_table_of_part(query, parting->members, true);
	lower->jointree = makeFromExpr(parting->trees, hf_conjunction(own));
	hf_share_checked_entries(lower, query);
	local = hf_divide_where(statement, lower, &cut.reasons);
	parting->lower = (HfLowerRows){lower, .index = list_length(query->rtable) + 1};

	upper.rtable = range_table_of_part(query, parting->members, false);
	upper.jointree = makeFromExpr(NIL, hf_conjunction(list_concat(others, local)));
	foreach(cell, list_difference_ptr(query->jointree->fromlist, list_copy_tail(parting->trees, 1)))
		upper.jointree->fromlist =
			lappend(upper.jointree->fromlist, without_trees(lfirst(cell), parting));
	cut.upper = query_tree_mutator(&upper, hand_up, parting, 0);
	if (!hf_group_early(statement, &parting->lower, &cut))
		return false;
	*query = *cut.upper;
	query->hasSubLinks = true; /* as the stand-in's parameters may have */
	query->rtable = lappend(query->rtable, hf_stand_in_make(statement, &cut, local != NIL));
	hf_keep_relations(query, cut.pushed);
	return true;
}

/* Every function in FROM is marked so. */
static bool
is_lateral(const RangeTblEntry *entry)
{
	return entry->lateral && (!entry->functions || hf_refers_outward((Node *) entry->functions, 1));
}

bool
hf_group_beside_other_rows(HfStatement *statement, Query *query)
{
	List *candidates = NIL;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		if (is_lateral(lfirst(cell)))
			return false;
	}
	foreach(cell, query->jointree->fromlist)
		candidates = add_candidates(query, lfirst(cell), candidates);
	foreach(cell, candidates)
	{
		Parting parting = {list_make1(lfirst(cell)), hf_entries_in(lfirst(cell))};

		if (list_member_ptr(query->jointree->fromlist, lfirst(cell)))
			add_connected(&parting, query, candidates);
		if (try_parting(statement, query, &parting))
			return true;
	}
	return false;
}
