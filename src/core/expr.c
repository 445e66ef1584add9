/*
 * expr.c
 *		Builds and inspects expression trees.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "core/expr.h"

bool
hf_type_is_scalar(Oid type)
{
	type = hf_expr_type(type);
	return hf_type_is_integer(type) || hf_type_is_float(type) || type == BOOLOID ||
		   type == NUMERICOID || type == TEXTOID || type == BPCHAROID || type == BYTEAOID ||
		   type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

HfExpr *
hf_expr_make(HfExprKind kind, Oid type, List *args)
{
	HfExpr *expr = palloc0(sizeof(HfExpr));

	expr->kind = kind;
	expr->type = hf_expr_type(type);
	expr->args = args;
	return expr;
}

HfExpr *
hf_expr_constant(Oid type, Datum value, bool isnull)
{
	HfExpr *expr = hf_expr_make(HF_CONSTANT, type, NIL);

	if (!isnull && get_typlen(type) == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	expr->value = value;
	expr->isnull = isnull;
	return expr;
}

HfExpr *
hf_expr_column(const HfColumn *column)
{
	HfExpr *expr = hf_expr_make(HF_COLUMN, column->type, NIL);

	expr->column = column;
	return expr;
}

bool
hf_expr_equal(const HfExpr *first, const HfExpr *second)
{
	if (!first || !second || first == second)
		return first == second;
	if (first->kind != second->kind || first->type != second->type ||
		first->collation != second->collation || first->column != second->column ||
		first->isnull != second->isnull || first->parameter != second->parameter ||
		first->from != second->from || first->position != second->position ||
		first->select != second->select || first->window != second->window ||
		((first->kind == HF_CALL || first->kind == HF_PICK) &&
		 first->function != second->function) ||
		first->distinct != second->distinct || !hf_expr_equal(first->filter, second->filter) ||
		list_length(first->args) != list_length(second->args))
		return false;
	for (int i = 0; i < list_length(first->args); i++)
	{
		if (!hf_expr_equal(hf_expr_arg(first, i), hf_expr_arg(second, i)))
			return false;
	}
	return first->kind != HF_CONSTANT || first->isnull ||
		   datum_image_eq(first->value, second->value, get_typbyval(first->type),
						  get_typlen(first->type));
}

static bool
any_node(const HfExpr *expr, bool (*test)(const HfExpr *))
{
	ListCell *cell;

	if (test(expr))
		return true;
	foreach(cell, expr->args)
	{
		if (any_node(lfirst(cell), test))
			return true;
	}
	return false;
}

static bool
is_subquery(const HfExpr *expr)
{
	return expr->select != NULL;
}

bool
hf_expr_has_subquery(const HfExpr *expr)
{
	return any_node(expr, is_subquery);
}

static bool
node_can_fail(const HfExpr *expr)
{
	if (expr->kind == HF_RECAST)
		return expr->type != TEXTOID && expr->type != BPCHAROID;
	if (expr->kind == HF_CAST)
		return hf_type_is_integer(expr->type);
	if (expr->kind == HF_CALL)
		return !expr->window && expr->type != TEXTOID && expr->type != BOOLOID;
	return expr->kind >= HF_ADD && expr->kind <= HF_ABS;
}

bool
hf_expr_can_fail(const HfExpr *expr)
{
	return any_node(expr, node_can_fail);
}

static bool
node_needs_guard(const HfExpr *expr)
{
	bool has_room = expr->type == NUMERICOID || expr->type == FLOAT8OID;

	return node_can_fail(expr) && !(has_room && expr->kind >= HF_ADD && expr->kind <= HF_MULTIPLY);
}

bool
hf_expr_needs_guard(const HfExpr *expr)
{
	return any_node(expr, node_needs_guard);
}

int64
hf_expr_integer(const HfExpr *constant)
{
	if (constant->type == INT2OID)
		return DatumGetInt16(constant->value);
	return constant->type == INT4OID ? DatumGetInt32(constant->value)
									 : DatumGetInt64(constant->value);
}

List *
hf_expr_elements(const HfExpr *array)
{
	ArrayType *values = DatumGetArrayTypeP(array->value);
	ArrayIterator iterator = array_create_iterator(values, 0, NULL);
	List *elements = NIL;
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
		elements = lappend(elements, hf_expr_constant(ARR_ELEMTYPE(values), value, isnull));
	array_free_iterator(iterator);
	return elements;
}
