/*
 * spell_out.c
 *		Rewrites tests on lists and rows with AND, OR and plain operators.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "fdw/translate.h"

#define MOST_ELEMENTS 100

static Expr *
apply(Oid opno, Oid collation, void *left, void *right)
{
	return make_opclause(opno, BOOLOID, false, left, right, InvalidOid, collation);
}

/* As "s LIKE ANY (ARRAY['a%', 'b%'])".  A parameter's array would change the form with its value.
 */
Expr *
hf_spell_out_list_test(const ScalarArrayOpExpr *test)
{
	const Const *array = lsecond(test->args);
	List *arms;
	ListCell *cell;

	if (!IsA(array, Const) || array->constisnull)
		return NULL;
	arms = hf_expr_elements(hf_expr_constant(array->consttype, array->constvalue, false));
	if (!arms || list_length(arms) > MOST_ELEMENTS)
		return NULL;
	foreach(cell, arms)
	{
		const HfExpr *element = lfirst(cell);

		lfirst(cell) =
			apply(test->opno, test->inputcollid, linitial(test->args),
				  makeConst(element->type, -1, array->constcollid, get_typlen(element->type),
							element->value, element->isnull, get_typbyval(element->type)));
	}
	if (list_length(arms) == 1)
		return linitial(arms);
	return test->useOr ? make_orclause(arms) : make_andclause(arms);
}

/* "(a, b) >= (1, 2)" is "a > 1 OR (a = 1 AND b >= 2)". */
Expr *
hf_spell_out_row_comparison(const RowCompareExpr *comparison)
{
	Expr *rest = NULL;

	for (int i = list_length(comparison->opnos) - 1; i >= 0; i--)
	{
		Oid opno = list_nth_oid(comparison->opnos, i);
		Oid family = list_nth_oid(comparison->opfamilies, i);
		Oid collation = list_nth_oid(comparison->inputcollids, i);
		void *left = list_nth(comparison->largs, i);
		void *right = list_nth(comparison->rargs, i);
		int strategy;
		Oid types[2];
		Oid strict;
		Oid equal;

		get_op_opfamily_properties(opno, family, false, &strategy, &types[0], &types[1]);
		strict = get_opfamily_member(family, types[0], types[1],
									 strategy < BTEqualStrategyNumber ? BTLessStrategyNumber
																	  : BTGreaterStrategyNumber);
		equal = get_opfamily_member(family, types[0], types[1], BTEqualStrategyNumber);
		if (!OidIsValid(strict) || !OidIsValid(equal))
			return NULL;
		rest = rest ? make_orclause(list_make2(
						  apply(strict, collation, left, right),
						  make_andclause(list_make2(apply(equal, collation, left, right), rest))))
					: apply(opno, collation, left, right);
	}
	return rest;
}
