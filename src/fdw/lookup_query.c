/*
 * lookup_query.c
 *		Puts a join's keys into the query of a scan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "core/comparison.h"
#include "fdw/lookup.h"
#include "fdw/parameters.h"
#include "fdw/translate.h"

static Param *
keys_in(const ScalarArrayOpExpr *test)
{
	return lsecond_node(Param, test->args);
}

void
hf_query_add_lookup(PlannerInfo *root, Index index, HfQuery *query, List *lookup,
					const HfTable *table, List **parameters)
{
	ListCell *cell;

	query->lookup = copyObject(lookup);
	foreach(cell, hf_lookup_tests(query->lookup))
	{
		ScalarArrayOpExpr *test = lfirst(cell);
		HfQueryPart part;

		test->args = (List *) hf_bind(root, index, (Node *) test->args, parameters);
		part = hf_is_key_condition(table, (Node *) test, HF_BOUND_VARNO) ? HF_KEY_CONDITIONS
																		 : HF_SUPERSET_CONDITIONS;
		query->parts[part] = lappend(list_copy(query->parts[part]), test);
	}
	hf_query_place_keys(query, lookup, *parameters);
}

void
hf_query_place_keys(HfQuery *query, List *lookup, List *parameters)
{
	ListCell *unbound;
	ListCell *bound;

	query->lookup = query->lookup ? query->lookup : copyObject(lookup);
	forboth(unbound, hf_lookup_tests(lookup), bound, hf_lookup_tests(query->lookup))
	{
		Param *placeholder = keys_in(lfirst(unbound));
		int place = hf_list_place(&parameters, placeholder);

		keys_in(lfirst(bound))->paramid = place;
		lfirst(list_nth_cell(parameters, place - 1)) =
			makeNullConst(placeholder->paramtype, -1, InvalidOid);
	}
}

/* Within a statement a test cannot simply go.  The join needs no row whose key is NULL. */
static Node *
weaken_tests(Node *node, void *parameters)
{
	const ScalarArrayOpExpr *test = (ScalarArrayOpExpr *) node;
	NullTest *weaker;

	if (node && IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, weaken_tests, parameters, 0);
	if (!node || !IsA(node, ScalarArrayOpExpr) || !IsA(lsecond(test->args), Param) ||
		!list_member_int(parameters, keys_in(test)->paramid))
		return expression_tree_mutator(node, weaken_tests, parameters);
	weaker = makeNode(NullTest);
	weaker->arg = linitial(test->args);
	weaker->nulltesttype = IS_NOT_NULL;
	weaker->location = -1;
	return (Node *) weaker;
}

HfQuery *
hf_query_with_keys(const HfQuery *query, List *values, List *arrays)
{
	HfQuery *result = hf_query_copy(query);
	List *unused = NIL;
	List *parameters = NIL;
	ListCell *test;
	ListCell *array;

	forboth(test, hf_lookup_tests(query->lookup), array, arrays)
	{
		int parameter = keys_in(lfirst(test))->paramid;

		if (lfirst(array))
			lfirst(list_nth_cell(values, parameter - 1)) = lfirst(array);
		else
		{
			unused = lappend(unused, lfirst(test));
			parameters = lappend_int(parameters, parameter);
		}
	}
	if (unused)
	{
		result->parts[HF_KEY_CONDITIONS] = list_difference(query->parts[HF_KEY_CONDITIONS], unused);
		result->parts[HF_SUPERSET_CONDITIONS] =
			list_difference(query->parts[HF_SUPERSET_CONDITIONS], unused);
		result->statement = (Query *) weaken_tests((Node *) query->statement, parameters);
	}
	return hf_query_with_values(result, values);
}

static List *
equalities(HfExpr *column, const Const *array, Oid collation)
{
	List *elements = hf_expr_elements(hf_expr_constant(array->consttype, array->constvalue, false));
	ListCell *cell;

	foreach(cell, elements)
		lfirst(cell) = hf_comparison_make(HF_EQUAL, column, lfirst(cell), collation);
	return elements;
}

List *
hf_lookup_alternatives(const HfQuery *query, const HfTable *table, List *arrays)
{
	List *alternatives = NIL;
	ListCell *array;

	if (list_length(arrays) < 2 || !table->login->connector->takes_alternatives)
		return NIL;
	foreach(array, arrays)
	{
		ScalarArrayOpExpr *test =
			list_nth(hf_lookup_tests(query->lookup), foreach_current_index(array));
		HfExpr *column = hf_translate(table, linitial(test->args));
		ListCell *cell;

		if (!lfirst(array) || !column || column->kind != HF_COLUMN)
			continue;
		foreach(cell, equalities(column, lfirst(array), test->inputcollid))
		{
			ListCell *alternative;

			if (foreach_current_index(cell) == list_length(alternatives))
				alternatives = lappend(alternatives, NIL);
			alternative = list_nth_cell(alternatives, foreach_current_index(cell));
			lfirst(alternative) = lappend(lfirst(alternative), lfirst(cell));
		}
	}
	return alternatives;
}
