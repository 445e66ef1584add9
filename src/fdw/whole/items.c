/*
 * items.c
 *		Translates FROM: tables, subqueries, WITH queries, VALUES, joins and set operations.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "fdw/outward.h"
#include "fdw/parameters.h"
#include "fdw/whole/block.h"

/* Each row becomes a query of its own. */
#define MAX_VALUES_ROWS 100

static HfFrom *translate_tree(HfTranslation *translation, HfBlock *block, Node *node);

static HfItem *
item_of_rows(HfFromKind kind, const HfSelect *owner, HfRows *rows)
{
	HfItem *item = palloc0(sizeof(HfItem));
	ListCell *cell;

	item->rows = rows;
	item->from = hf_from_make(kind, owner, NIL);
	foreach(cell, rows->blocks)
		item->from->selects = lappend(item->from->selects, ((HfBlock *) lfirst(cell))->select);
	return item;
}

/* NULL if a block is. */
HfItem *
hf_item_of_blocks(HfFromKind kind, const HfSelect *owner, List *blocks, List *types)
{
	HfRows *rows = palloc(sizeof(HfRows));

	*rows = (HfRows){.blocks = blocks, .types = types};
	return list_member_ptr(blocks, NULL) ? NULL : item_of_rows(kind, owner, rows);
}

HfExpr *
hf_item_column(HfTranslation *translation, const HfItem *item, AttrNumber attno)
{
	HfRows *rows = item->rows;
	Oid type = rows->types ? hf_expr_type(list_nth_oid(rows->types, attno - 1)) : InvalidOid;
	ListCell *cell;

	foreach(cell, rows->attnos)
	{
		if (lfirst_int(cell) == attno)
			return hf_from_output(item->from, foreach_current_index(cell));
	}
	foreach(cell, rows->blocks)
	{
		HfBlock *block = lfirst(cell);
		HfExpr *column = hf_block_column(translation, block, attno);

		if (column && OidIsValid(type) && column->type != type)
			column = hf_translate_make(HF_CAST, type, list_make1(column));
		if (!column)
			return NULL;
		block->select->outputs = lappend(block->select->outputs, column);
	}
	rows->attnos = lappend_int(rows->attnos, attno);
	return hf_from_output(item->from, list_length(rows->attnos) - 1);
}

/* Scans of one table under the same key conditions are one input. */
static int
place_input(HfStatement *statement, HfTable *table, List *key_conditions)
{
	HfRequest *input = palloc0(sizeof(HfRequest));
	ListCell *cell;

	for (int i = 0; i < list_length(statement->inputs); i++)
	{
		if (((HfRequest *) list_nth(statement->inputs, i))->table == table &&
			equal(list_nth(statement->key_conditions, i), key_conditions))
			return i;
	}
	input->table = table;
	input->limit = -1;
	foreach(cell, key_conditions)
	{
		HfExpr *condition = hf_translate(table, lfirst(cell));

		if (!hf_is_key_condition(table, lfirst(cell), HF_BOUND_VARNO))
			return -1;
		if (condition)
			input->key_conditions = lappend(input->key_conditions, condition);
	}
	statement->inputs = lappend(statement->inputs, input);
	statement->key_conditions = lappend(statement->key_conditions, key_conditions);
	return list_length(statement->inputs) - 1;
}

static HfItem *
translate_table(HfBlock *block, RangeTblEntry *entry)
{
	HfItem *item = palloc0(sizeof(HfItem));
	HfTable *table = hf_statement_table(block->statement, block->query, entry);

	item->table = table;
	item->from = hf_from_make(HF_FROM_TABLE, block->select, NIL);
	item->from->input = place_input(block->statement, table, hf_key_conditions_of(entry));
	return item->from->input >= 0 ? item : NULL;
}

static HfItem *
translate_values(HfTranslation *translation, const RangeTblEntry *entry)
{
	List *blocks = NIL;
	ListCell *cell;

	if (list_length(entry->values_lists) > MAX_VALUES_ROWS)
		return hf_translation_refuse(translation,
									 "VALUES has over " CppAsString2(MAX_VALUES_ROWS) " rows");
	foreach(cell, entry->values_lists)
	{
		HfBlock *row = hf_block_make(translation);

		row->values = lfirst(cell);
		blocks = lappend(blocks, row);
	}
	return hf_item_of_blocks(HF_FROM_UNION_ALL, translation->block->select, blocks, NIL);
}

static HfItem *
translate_with_query(HfTranslation *translation, const RangeTblEntry *entry)
{
	HfBlock *user = translation->block;
	HfBlock *owner = user;
	ListCell *cell;

	for (Index level = 0; level < entry->ctelevelsup; level++)
	{
		owner = owner->parent;
		if (!owner->query)
			return hf_translation_refuse(translation, "a subquery uses a WITH query from outside");
	}
	foreach(cell, owner->query->cteList)
	{
		CommonTableExpr *with = lfirst_node(CommonTableExpr, cell);
		HfRows **rows = &owner->shared[foreach_current_index(cell)];
		const HfItem *first;

		if (strcmp(with->ctename, entry->ctename) != 0)
			continue;
		if (with->cterecursive)
			return hf_translation_refuse(translation, "the engine has no recursive queries");
		if (!*rows)
		{
			translation->block = owner;
			owner->statement->next_is_shared = true;
			first = hf_item_of_blocks(
				HF_FROM_SHARED, NULL,
				list_make1(hf_translate_query(translation, (Query *) with->ctequery)), NIL);
			translation->block = user;
			*rows = first ? first->rows : NULL;
		}
		return *rows ? item_of_rows(HF_FROM_SHARED, user->select, *rows) : NULL;
	}
	return NULL;
}

static HfItem *
translate_entry(HfTranslation *translation, HfBlock *block, RangeTblEntry *entry)
{
	if (entry->rtekind == RTE_RELATION)
		return hf_entry_is_joinable(entry)
				   ? translate_table(block, entry)
				   : hf_translation_refuse(translation,
										   psprintf("%s is not a table of the engine's",
													quote_identifier(get_rel_name(entry->relid))));
	if (entry->rtekind == RTE_VALUES)
		return translate_values(translation, entry);
	if (entry->rtekind == RTE_CTE)
		return translate_with_query(translation, entry);
	if (entry->rtekind != RTE_SUBQUERY)
		return NULL;

	/* The engine would move conditions into it, and an error could then tell of a hidden row. */
	if (entry->security_barrier)
		return hf_translation_refuse(translation, "a view is a security barrier");
	if (block->statement->planning && entry->subquery->limitOffset &&
		!entry->subquery->limitCount && hf_translate_offset(entry->subquery->limitOffset) == 0)
		return hf_translation_refuse(translation, "OFFSET 0 keeps a subquery apart");
	return hf_item_of_blocks(HF_FROM_UNION_ALL, block->select,
							 list_make1(hf_translate_query(translation, entry->subquery)), NIL);
}

static HfFrom *
make_join(const HfBlock *block, JoinType type, HfFrom *left, HfFrom *right)
{
	HfFrom *join = hf_from_make(HF_FROM_JOIN, block->select, NIL);

	join->join = type == JOIN_RIGHT ? JOIN_LEFT : type;
	join->left = type == JOIN_RIGHT ? right : left;
	join->right = type == JOIN_RIGHT ? left : right;
	return left && right ? join : NULL;
}

static bool
has_outer_references(const Query *query, Node *tree)
{
	Relids members = hf_relations_in(tree);

	for (int index = -1; (index = bms_next_member(members, index)) >= 0;)
	{
		const RangeTblEntry *entry = rt_fetch(index, query->rtable);

		if (hf_uses_outer_columns((Node *) list_make2(entry->subquery, entry->values_lists)))
			return true;
	}
	return false;
}

static HfFrom *
translate_join(HfTranslation *translation, HfBlock *block, const JoinExpr *node)
{
	HfFrom *left = translate_tree(translation, block, node->larg);
	HfFrom *join = left ? make_join(block, node->jointype, left,
									translate_tree(translation, block, node->rarg))
						: NULL;
	int outer_references = block->outer_references;

	if (!join || !hf_translate_conditions(translation, node->quals, &join->conditions))
		return NULL;
	if (node->jointype != JOIN_INNER &&
		(block->outer_references > outer_references || checkExprHasSubLink(node->quals)))
		return hf_translation_refuse(
			translation, "an outer join's condition has a subquery, or refers to an outer query");
	if (node->jointype == JOIN_FULL &&
		has_outer_references(block->query, (Node *) unconstify(JoinExpr *, node)))
		return hf_translation_refuse(translation, "a side of a full join refers to another query");
	return join;
}

static bool
translate_product(HfTranslation *translation, HfBlock *block, List *nodes, HfFrom **product)
{
	ListCell *cell;

	foreach(cell, nodes)
	{
		HfFrom *next = translate_tree(translation, block, lfirst(cell));

		if (!next)
			return false;
		*product = *product ? make_join(block, JOIN_INNER, *product, next) : next;
	}
	return true;
}

/* Conditions within a join tree can only stand in ON, so a single row is joined for them. */
static HfFrom *
translate_filtered(HfTranslation *translation, HfBlock *block, const FromExpr *node)
{
	HfFrom *from = NULL;

	if (!translate_product(translation, block, node->fromlist, &from) || !from)
		return NULL;
	from = make_join(block, JOIN_INNER, from,
					 hf_from_make(HF_FROM_UNION_ALL, block->select, list_make1(hf_select_make())));
	return hf_translate_conditions(translation, node->quals, &from->conditions) ? from : NULL;
}

static HfFrom *
translate_tree(HfTranslation *translation, HfBlock *block, Node *node)
{
	RangeTblEntry *entry;
	const HfItem *item;
	int index;

	check_stack_depth();
	if (IsA(node, JoinExpr))
		return translate_join(translation, block, (JoinExpr *) node);
	if (IsA(node, FromExpr))
		return translate_filtered(translation, block, (FromExpr *) node);

	index = castNode(RangeTblRef, node)->rtindex;
	entry = rt_fetch(index, block->query->rtable);
	item = translate_entry(translation, block, entry);
	if (!item)
		return NULL;
	item->from->lateral = entry->lateral;
	block->items[index - 1] = *item;
	return item->from;
}

bool
hf_translate_from(HfTranslation *translation, HfBlock *block)
{
	const FromExpr *tree = block->query->jointree;

	return translate_product(translation, block, tree->fromlist, &block->select->from) &&
		   hf_translate_conditions(translation, tree->quals, &block->select->conditions);
}

/* Appends the blocks of an operand.  A union takes in the operands of a UNION ALL below it. */
static List *
add_arms(HfTranslation *translation, const SetOperationStmt *operation, Node *operand, List *arms)
{
	SetOperationStmt *nested = (SetOperationStmt *) operand;
	HfBlock *block;

	check_stack_depth();
	if (IsA(operand, RangeTblRef))
		return lappend(arms,
					   hf_translate_query(translation, rt_fetch(((RangeTblRef *) operand)->rtindex,
																translation->block->query->rtable)
														   ->subquery));
	if (operation->op == SETOP_UNION && nested->op == SETOP_UNION && nested->all &&
		equal(nested->colTypes, operation->colTypes))
		return add_arms(translation, operation, nested->rarg,
						add_arms(translation, operation, nested->larg, arms));
	block = hf_block_make(translation);
	return lappend(arms, hf_translate_set_operation(translation, block, nested) ? block : NULL);
}

static HfFromKind
kind_of(const SetOperationStmt *operation)
{
	if (operation->op == SETOP_INTERSECT)
		return operation->all ? HF_FROM_INTERSECT_ALL : HF_FROM_INTERSECT;
	if (operation->op == SETOP_EXCEPT)
		return operation->all ? HF_FROM_EXCEPT_ALL : HF_FROM_EXCEPT;
	return HF_FROM_UNION_ALL;
}

bool
hf_translate_set_operation(HfTranslation *translation, HfBlock *block, SetOperationStmt *operation)
{
	List *arms = add_arms(translation, operation, operation->rarg,
						  add_arms(translation, operation, operation->larg, NIL));

	block->combined =
		hf_item_of_blocks(kind_of(operation), block->select, arms, operation->colTypes);
	if (!block->combined || !operation->colTypes)
		return false;
	block->select->from = block->combined->from;

	/* There is one for each column, unless this is UNION ALL. */
	for (int i = 0; i < list_length(operation->groupClauses); i++)
	{
		HfExpr *column = hf_item_column(translation, block->combined, (AttrNumber) (i + 1));

		if (!column || !hf_type_is_scalar(column->type) ||
			!hf_collation_equals_bytewise(list_nth_oid(operation->colCollations, i)))
			return false;
		if (operation->op == SETOP_UNION)
			block->select->distinct_on = lappend(block->select->distinct_on, column);
	}
	return true;
}
