/*
 * search.c
 *		The operator @@@, which only a remote can evaluate.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fdw/search.h"

PG_FUNCTION_INFO_V1(hivefed_search);

#define LABEL_TYPMOD (-2)

typedef struct Replacement
{
	PlannerInfo *root;
	const HfRelation *relation;
	HfLocalSearches *found;
	bool drops; /* the searches, rather than putting their columns in their place */
} Replacement;

/* Reached only where the planner could not hand the search to a remote. */
Datum
hivefed_search(PG_FUNCTION_ARGS)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("this search cannot be sent to Solr"),
			 errdetail("The operator @@@ needs a column of a Solr table on its left, and must "
					   "stand in a WHERE or ON clause that applies directly to that table's rows."),
			 errhint("Move the search into a subquery on that table alone.")));
}

bool
hf_is_search(const Node *node)
{
	Oid function;
	FmgrInfo implementation;

	if (!IsA(node, OpExpr) || ((const OpExpr *) node)->opno < FirstNormalObjectId)
		return false;
	function = get_opcode(((const OpExpr *) node)->opno);
	if (strcmp(get_func_name(function), "hivefed_search") != 0)
		return false;
	fmgr_info(function, &implementation);
	return implementation.fn_addr == hivefed_search;
}

static bool
collect_searches(Node *node, void *searches)
{
	if (node && hf_is_search(node))
		*(List **) searches = lappend(*(List **) searches, node);
	return expression_tree_walker(node, collect_searches, searches);
}

List *
hf_searches_in(Node *node)
{
	List *searches = NIL;

	collect_searches(node, &searches);
	return searches;
}

Var *
hf_searched_column(const OpExpr *search)
{
	Node *operand = strip_implicit_coercions(linitial(search->args));

	return IsA(operand, Var) && ((Var *) operand)->varattno > 0 ? (Var *) operand : NULL;
}

bool
hf_searches_relation(Node *node, Index index)
{
	ListCell *cell;

	foreach(cell, hf_searches_in(node))
	{
		const Var *column = hf_searched_column(lfirst(cell));

		if (column && column->varno == (int) index)
			return true;
	}
	return false;
}

/*
 * The planner finds a scan's column by its expression, but rewrites parameters in conditions
 * and not in columns.  So a search for anything but a constant gets a label instead.
 */
static Node *
column_for(OpExpr *search, int number)
{
	OpExpr *column = copyObject(search);

	/* No constant of a user's has that modifier. */
	if (!IsA(lsecond(search->args), Const))
		lsecond(column->args) =
			makeConst(TEXTOID, LABEL_TYPMOD, InvalidOid, -1,
					  CStringGetTextDatum(psprintf("search %d", number)), false, false);
	return (Node *) column;
}

static Node *
replace_searches(Node *node, void *context)
{
	const Replacement *replacement = context;
	HfLocalSearches *found = replacement->found;
	int number;

	if (!node || !hf_is_search(node) || contain_volatile_functions(node) ||
		contain_subplans(node) || !hf_searches_relation(node, replacement->relation->index) ||
		!hf_condition_is_exact(replacement->root, replacement->relation, (Expr *) node))
		return expression_tree_mutator(node, replace_searches, context);
	if (replacement->drops)
		return makeBoolConst(false, true);

	number = hf_list_place(&found->searches, node);
	if (number > list_length(found->columns))
		found->columns = lappend(found->columns, column_for((OpExpr *) node, number));
	return copyObject(list_nth(found->columns, number - 1));
}

HfLocalSearches
hf_find_local_searches(PlannerInfo *root, const HfRelation *relation, List *conditions)
{
	HfLocalSearches found = {.conditions = conditions, .remainder = conditions};
	Replacement replacement = {root, relation, &found};

	/* A row that is kept to be checked again has the table's columns and no others. */
	if (!hf_searches_in((Node *) conditions) || get_plan_rowmark(root->rowMarks, relation->index))
		return found;

	found.conditions = (List *) replace_searches((Node *) conditions, &replacement);
	replacement.drops = true;
	found.remainder = (List *) replace_searches((Node *) conditions, &replacement);
	return found;
}

/* NULL if the column is not fetched, and so is never looked at. */
static Expr *
fetched_column(const HfQuery *query, AttrNumber attnum, Oid type)
{
	ListCell *cell;

	foreach(cell, query->parts[HF_OUTPUTS])
	{
		const Var *output = lfirst(cell);

		if (IsA(output, Var) && output->varattno == attnum)
			return (Expr *) makeVar(INDEX_VAR, (AttrNumber) (foreach_current_index(cell) + 1), type,
									output->vartypmod, InvalidOid, 0);
	}
	return (Expr *) makeNullConst(type, -1, InvalidOid);
}

static Expr *
result_for(const HfTable *table, const HfQuery *query, const Var *var)
{
	RowExpr *row;

	if (var->varattno == TableOidAttributeNumber)
		return (Expr *) makeConst(OIDOID, -1, InvalidOid, sizeof(Oid),
								  ObjectIdGetDatum(table->relid), false, true);
	if (var->varattno != InvalidAttrNumber)
		return fetched_column(query, var->varattno, var->vartype);

	row = makeNode(RowExpr);
	row->row_typeid = get_rel_type_id(table->relid);
	for (int i = 0; i < table->ncolumns; i++)
	{
		const HfColumn *column = &table->columns[i];

		row->args = lappend(row->args, fetched_column(query, column->attnum,
													  column->name ? column->type : INT4OID));
	}
	return (Expr *) row;
}

List *
hf_plan_search_outputs(const HfRelation *relation, HfQuery *query, const HfLocalSearches *searches,
					   List *target_list)
{
	List *needed = list_make3(target_list, relation->columns, searches->remainder);
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) needed, PVC_RECURSE_PLACEHOLDERS))
	{
		Var *var = lfirst_node(Var, cell);

		if (var->varno != (int) relation->index || list_member(columns, var))
			continue;
		columns = lappend(columns, var);
		query->results = lappend(query->results, result_for(relation->table, query, var));
	}
	foreach(cell, searches->searches)
	{
		int position = hf_list_place(&query->parts[HF_OUTPUTS], lfirst(cell));

		query->results = lappend(
			query->results, makeVar(INDEX_VAR, (AttrNumber) position, BOOLOID, -1, InvalidOid, 0));
	}
	return list_concat(columns, searches->columns);
}
