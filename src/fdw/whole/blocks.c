/*
 * blocks.c
 *		Translates a Query into an HfSelect, clause by clause.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_agg.h"
#include "parser/parsetree.h"

#include "core/compat.h"
#include "fdw/group_entry.h"
#include "fdw/outward.h"
#include "fdw/whole/block.h"

#define OTHER_OPERATORS "the engine cannot group or sort by that type, collation or operator"

HfBlock *
hf_block_make(HfTranslation *translation)
{
	HfBlock *block = palloc0(sizeof(HfBlock));

	block->parent = translation->block;
	block->statement = block->parent->statement;
	block->select = hf_select_make();
	block->statement->selects = lappend(block->statement->selects, block->select);
	return block;
}

static HfExpr *
translate_in(HfTranslation *translation, HfBlock *block, Node *node)
{
	HfBlock *caller = translation->block;
	HfExpr *expr;

	translation->block = block;
	expr = hf_translate_node(translation, node);
	translation->block = caller;
	return expr;
}

HfExpr *
hf_block_column(HfTranslation *translation, HfBlock *block, AttrNumber attno)
{
	if (block->combined)
		return hf_item_column(translation, block->combined, attno);
	if (!block->query)
		return translate_in(translation, block->parent, list_nth(block->values, attno - 1));
	if (!block->targets[attno - 1])
		block->targets[attno - 1] = translate_in(
			translation, block,
			(Node *) list_nth_node(TargetEntry, block->query->targetList, attno - 1)->expr);
	return block->targets[attno - 1];
}

HfExpr *
hf_translate_var(HfTranslation *translation, Var *var)
{
	HfBlock *block = translation->block;
	const HfItem *item;
	List **group_keys;
	HfExpr *column;

	for (Index level = 0; level < var->varlevelsup; level++, block = block->parent)
	{
		if (block->is_shared)
			return hf_translation_refuse(translation, "a WITH query refers to an outer query");
		block->outer_references++;
	}
	group_keys = hf_group_keys_in(rt_fetch(var->varno, block->query->rtable));
	if (group_keys)
		return translate_in(translation, block, list_nth(*group_keys, var->varattno - 1));
	item = &block->items[var->varno - 1];
	if (!item->from || (var->varattno == InvalidAttrNumber && !item->table))
		return NULL;
	if (!item->table)
		return hf_item_column(translation, item, var->varattno);
	column = hf_translate_column(translation, item->table, var);
	if (column)
		column->from = item->from;
	return column;
}

bool
hf_translate_conditions(HfTranslation *translation, Node *quals, List **conditions)
{
	ListCell *cell;

	foreach(cell, make_ands_implicit((Expr *) quals))
	{
		HfExpr *condition = hf_translate_condition(translation, lfirst(cell));

		if (!condition)
			return false;
		*conditions = lappend(*conditions, condition);
	}
	return true;
}

static bool
translate_keys(HfTranslation *translation, HfBlock *block, List *clauses, List **keys)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		TargetEntry *entry = get_sortgroupclause_tle(lfirst(cell), block->query->targetList);
		HfExpr *key = hf_groups_plainly(lfirst(cell), (Node *) entry->expr)
						  ? hf_block_column(translation, block, entry->resno)
						  : hf_translation_refuse(translation, OTHER_OPERATORS);

		if (!key)
			return false;
		*keys = lappend(*keys, key);
	}
	return true;
}

static bool
translate_order(HfTranslation *translation, HfBlock *block, List *clauses, List **keys)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);
		TargetEntry *entry = get_sortgroupclause_tle(clause, block->query->targetList);
		HfSortKey *key = palloc(sizeof(HfSortKey));

		key->value = hf_sorts_plainly(clause, (Node *) entry->expr, &key->descending)
						 ? hf_block_column(translation, block, entry->resno)
						 : hf_translation_refuse(translation, OTHER_OPERATORS);
		key->collation = exprCollation((Node *) entry->expr);
		key->nulls_first = clause->nulls_first;
		if (!key->value)
			return false;
		*keys = lappend(*keys, key);
	}
	return true;
}

HfWindow *
hf_translate_window(HfTranslation *translation, Index reference)
{
	HfBlock *block = translation->block;
	WindowClause *clause = list_nth(block->query->windowClause, (int) reference - 1);
	HfWindow *window = palloc0(sizeof(HfWindow));

	window->frame = clause->frameOptions;
	if (clause->startOffset)
		window->offsets = list_make1(hf_translate_node(translation, clause->startOffset));
	if (clause->endOffset)
		window->offsets =
			lappend(window->offsets, hf_translate_node(translation, clause->endOffset));
	if (list_member_ptr(window->offsets, NULL) ||
		!translate_keys(translation, block, clause->partitionClause, &window->partition_by) ||
		!translate_order(translation, block, clause->orderClause, &window->order_by))
		return NULL;
	return window;
}

static List *
grouping_sets_of(const Query *query)
{
	List *sets = NIL;
	ListCell *set;

	foreach(set, expand_grouping_sets(query->groupingSets, query->groupDistinct, -1))
	{
		List *places = NIL;
		ListCell *key;

		foreach(key, query->groupClause)
		{
			if (list_member_int(lfirst(set),
								(int) lfirst_node(SortGroupClause, key)->tleSortGroupRef))
				places = lappend_int(places, foreach_current_index(key));
		}
		sets = lappend(sets, places);
	}
	return sets;
}

static bool
is_row_count(const Node *count)
{
	return !count || IsA(count, Const) || IsA(count, Param);
}

static const char *
obstacle_in(Query *query)
{
	if (query->commandType != CMD_SELECT || query->rowMarks)
		return "the engine neither changes nor locks rows";
	if (query->hasTargetSRFs)
		return "the engine has no set-returning functions";
	if (contain_volatile_functions((Node *) query->targetList))
		return "the engine has no volatile functions";
	if (query->limitOption == LIMIT_OPTION_WITH_TIES)
		return "the engine has no WITH TIES";
	if (!is_row_count(query->limitCount) || !is_row_count(query->limitOffset))
		return "the limit depends on other rows";
	if ((query->hasDistinctOn || query->hasWindowFuncs || query->setOperations) &&
		hf_uses_outer_columns((Node *) query))
		return "a subquery with DISTINCT ON, windows or a set operation uses outer columns";

	/* It runs a subquery once for equal outer values, as 0 and -0 are. */
	if (hf_passes_outer_floats((Node *) query))
		return "a subquery computes its result from an outer float";
	return NULL;
}

static bool
translate_clauses(HfTranslation *translation, HfBlock *block)
{
	Query *query = block->query;
	HfSelect *select = block->select;

	if (query->setOperations ? !hf_translate_set_operation(
								   translation, block, (SetOperationStmt *) query->setOperations)
							 : !hf_translate_from(translation, block))
		return false;
	select->grouped = hf_query_is_grouped(query);
	select->grouping_sets = grouping_sets_of(query);
	select->offset = hf_translate_offset(query->limitOffset);
	select->limit = hf_translate_limit(query->limitCount);
	return translate_keys(translation, block, query->groupClause, &select->group_by) &&
		   hf_translate_conditions(translation, query->havingQual, &select->having) &&
		   translate_keys(translation, block, query->distinctClause, &select->distinct_on) &&
		   translate_order(translation, block, query->sortClause, &select->order_by);
}

HfBlock *
hf_translate_query(HfTranslation *translation, Query *query)
{
	const char *obstacle = obstacle_in(query);
	HfBlock *block = hf_block_make(translation);
	bool translated;

	check_stack_depth();
	if (obstacle)
		return hf_translation_refuse(translation, obstacle);
	block->query = query;
	block->items = palloc0(sizeof(HfItem) * list_length(query->rtable));
	block->targets = palloc0(sizeof(HfExpr *) * list_length(query->targetList));
	block->shared = palloc0(sizeof(HfRows *) * list_length(query->cteList));
	block->is_shared = block->statement->next_is_shared;
	block->statement->next_is_shared = false;

	translation->block = block;
	translated = translate_clauses(translation, block);
	translation->block = block->parent;
	return translated ? block : NULL;
}

static bool
translate_outputs(HfTranslation *translation, HfBlock *block)
{
	ListCell *cell;

	foreach(cell, block->query->targetList)
	{
		const TargetEntry *entry = lfirst(cell);

		if (!entry->resjunk)
			block->select->outputs =
				lappend(block->select->outputs, hf_block_column(translation, block, entry->resno));
	}
	return !list_member_ptr(block->select->outputs, NULL);
}

/* A parameter may turn out to be anything. */
static bool
may_contain(const HfExpr *expr, const HfExpr *part, bool at_any_depth)
{
	ListCell *cell;

	if (expr->kind == HF_PARAMETER || (part && hf_expr_equal(expr, part)))
		return true;
	foreach(cell, expr->args)
	{
		if (may_contain(lfirst(cell), at_any_depth ? part : NULL, at_any_depth))
			return true;
	}
	return false;
}

/*
 * In grouping sets it matters which key an expression is taken from.  Translation makes "a" and
 * "a::text" one, and builds conditions such as "a IS NOT NULL" from others that may be keys.
 */
static bool
has_confusable_keys(const HfSelect *select)
{
	ListCell *key;
	ListCell *other;

	foreach(key, select->group_by)
	{
		bool at_any_depth = HF_KEYS_MATCH_AS_WRITTEN || ((HfExpr *) lfirst(key))->type == BOOLOID;

		if (hf_expr_is_value(lfirst(key)))
			return true;
		foreach(other, select->group_by)
		{
			if (key != other && may_contain(lfirst(key), lfirst(other), at_any_depth))
				return true;
		}
	}
	return false;
}

static bool
separate_groups(HfTranslation *translation, List *selects)
{
	ListCell *cell;

	foreach(cell, selects)
	{
		HfSelect *select = lfirst(cell);

		if (select->grouping_sets && has_confusable_keys(select))
			return hf_translation_refuse(translation,
										 "the engine could confuse two keys of grouping sets");
		if (select->grouped && !hf_select_separate_groups(select))
			return hf_translation_refuse(translation, "a column is used apart from its group key");
	}
	return true;
}

HfRequest *
hf_statement_translate(HfStatement *statement, Query *bound)
{
	HfBlock outside = {.statement = statement};
	HfTranslation translation = {.block = &outside};
	HfRequest *request = palloc0(sizeof(HfRequest));
	HfBlock *block;

	statement->inputs = statement->key_conditions = statement->selects = NIL;
	statement->next_is_shared = false;
	block = hf_translate_query(&translation, bound);
	if (!block || !translate_outputs(&translation, block) ||
		!separate_groups(&translation, statement->selects) || !statement->inputs)
	{
		statement->refusal =
			translation.refusal ? translation.refusal : "the engine has no form for it";
		return NULL;
	}

	request->table = ((HfRequest *) linitial(statement->inputs))->table;
	request->select = block->select;
	request->inputs = statement->inputs;
	request->outputs = block->select->outputs;
	statement->refusal = request->table->login->connector->refusal(request);
	return statement->refusal ? NULL : request;
}
