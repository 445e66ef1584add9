/*
 * translate.c
 *		Translates PostgreSQL's expressions into HfExpr trees.
 *
 * Only built-in operators and functions on plain scalar types have a
 * translation, so no user's code is ever taken for something that it is not.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/typcache.h"

#include "core/comparison.h"
#include "fdw/nodes.h"
#include "fdw/search.h"
#include "fdw/translate.h"

/*
 * Larger expressions stay local.  The count of nodes includes operands that are
 * repeated, as in NULLIF, so that nesting cannot blow a tree up.
 */
#define MAX_DEPTH 100
#define MAX_NODES 100000

typedef struct Function
{
	Oid oid;
	HfExprKind kind;
	bool negated;
} Function;

static const Function functions[] = {
	{F_TEXTLIKE, HF_LIKE, false},
	{F_TEXTNLIKE, HF_LIKE, true},
	{F_BPCHARLIKE, HF_LIKE, false},
	{F_BPCHARNLIKE, HF_LIKE, true},
	{F_TEXTCAT, HF_CONCAT, false},
	{F_LENGTH_TEXT, HF_LENGTH, false},
	{F_LENGTH_BPCHAR, HF_LENGTH, false},
	{F_CHAR_LENGTH_TEXT, HF_LENGTH, false},
	{F_CHAR_LENGTH_BPCHAR, HF_LENGTH, false},
	{F_SUBSTR_TEXT_INT4, HF_SUBSTRING, false},
	{F_SUBSTR_TEXT_INT4_INT4, HF_SUBSTRING, false},
	{F_SUBSTRING_TEXT_INT4, HF_SUBSTRING, false},
	{F_SUBSTRING_TEXT_INT4_INT4, HF_SUBSTRING, false},
	{F_ABS_INT2, HF_ABS, false},
	{F_ABS_INT4, HF_ABS, false},
	{F_ABS_INT8, HF_ABS, false},
	{F_ABS_FLOAT4, HF_ABS, false},
	{F_ABS_FLOAT8, HF_ABS, false},
	{F_ABS_NUMERIC, HF_ABS, false},
	{F_MOD_INT2_INT2, HF_MODULO, false},
	{F_MOD_INT4_INT4, HF_MODULO, false},
	{F_MOD_INT8_INT8, HF_MODULO, false},
	{F_MOD_NUMERIC_NUMERIC, HF_MODULO, false},
	{F_SCALE, HF_SCALE, false},
	{F_EXTRACT_TEXT_DATE, HF_EXTRACT, false},
	{F_EXTRACT_TEXT_TIMESTAMP, HF_EXTRACT, false},
	{F_DATE_PART_TEXT_DATE, HF_EXTRACT, false},
	{F_DATE_PART_TEXT_TIMESTAMP, HF_EXTRACT, false},
	{F_EXTRACT_TEXT_TIMESTAMPTZ, HF_EXTRACT, false},
	{F_DATE_PART_TEXT_TIMESTAMPTZ, HF_EXTRACT, false},
	{F_DATE_TRUNC_TEXT_TIMESTAMP, HF_DATE_TRUNC, false},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, HF_DATE_TRUNC, false},
	{F_DATE_TIMESTAMP, HF_CAST, false},
	{F_DATE_TIMESTAMPTZ, HF_CAST, false},
};

typedef struct Named
{
	const char *name;
	HfExprKind kind;
} Named;

static const Named arithmetic_operators[] = {
	{"+", HF_ADD}, {"-", HF_SUBTRACT}, {"*", HF_MULTIPLY}, {"/", HF_DIVIDE}, {"%", HF_MODULO}, {0},
};

static const Named *
find_named(const Named *table, const char *name)
{
	for (; table->name; table++)
		if (strcmp(table->name, name) == 0)
			return table;
	return NULL;
}

HfExpr *
hf_translate_make(HfExprKind kind, Oid type, List *args)
{
	ListCell *cell;

	foreach(cell, args)
	{
		const HfExpr *arg = lfirst(cell);

		if (!arg || !hf_type_is_scalar(arg->type))
			return NULL;
	}
	return hf_type_is_scalar(type) ? hf_expr_make(kind, type, args) : NULL;
}

static HfExpr *
negate_if(bool negated, HfExpr *condition)
{
	return negated ? hf_translate_make(HF_NOT, BOOLOID, list_make1(condition)) : condition;
}

List *
hf_translate_list(HfTranslation *translation, List *nodes)
{
	List *args = NIL;
	ListCell *cell;

	foreach(cell, nodes)
		args = lappend(args, hf_translate_node(translation, lfirst(cell)));
	return args;
}

bool
hf_find_comparison(Oid opno, Oid left, Oid right, HfExprKind *kind)
{
	static const HfExprKind by_strategy[] = {[BTLessStrategyNumber] = HF_LESS,
											 [BTLessEqualStrategyNumber] = HF_LESS_EQUAL,
											 [BTEqualStrategyNumber] = HF_EQUAL,
											 [BTGreaterEqualStrategyNumber] = HF_GREATER_EQUAL,
											 [BTGreaterStrategyNumber] = HF_GREATER};
	Oid family;
	int strategy;

	if (!hf_is_built_in(opno) || !hf_type_is_scalar(left) || !hf_types_comparable(left, right))
		return false;
	family = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(opno, family);
	*kind = strategy ? by_strategy[strategy] : HF_NOT_EQUAL;
	return strategy || get_op_opfamily_strategy(get_negator(opno), family) == BTEqualStrategyNumber;
}

/* Besides scalars it takes constant intervals. */
static HfExpr *
other_call(Oid function, Oid type, List *args, Oid collation)
{
	HfExpr *expr = hf_expr_make(HF_CALL, type, args);
	ListCell *cell;

	foreach(cell, args)
	{
		const HfExpr *arg = lfirst(cell);

		if (!arg || !(hf_type_is_scalar(arg->type) ||
					  (arg->type == INTERVALOID && arg->kind == HF_CONSTANT)))
			return NULL;
	}
	expr->collation = collation;
	expr->function = function;
	return hf_type_is_scalar(type) ? expr : NULL;
}

static HfExpr *
call(Oid function, Oid type, List *args, Oid collation)
{
	HfExpr *pick = hf_translate_pick(function, type, args);

	if (pick)
		return pick;
	for (size_t i = 0; i < lengthof(functions); i++)
	{
		HfExpr *expr =
			functions[i].oid == function ? hf_translate_make(functions[i].kind, type, args) : NULL;

		if (expr)
		{
			expr->collation = collation;
			expr->function = function;
			return negate_if(functions[i].negated, expr);
		}
	}
	return hf_is_built_in(function) ? other_call(function, type, args, collation) : NULL;
}

static HfExpr *
translate_array_operator(const OpExpr *op, HfExpr *left, HfExpr *right)
{
	Oid function = get_opcode(op->opno);
	bool commuted =
		function == F_ARRAYCONTAINED || (function == F_ARRAYOVERLAP && hf_expr_is_value(left));
	HfExpr *column = commuted ? right : left;
	HfExpr *array = commuted ? left : right;
	HfExpr *expr;

	if ((!commuted && function != F_ARRAYCONTAINS && function != F_ARRAYOVERLAP) ||
		column->kind != HF_COLUMN || !hf_expr_is_value(array))
		return NULL;
	expr = hf_expr_make(function == F_ARRAYOVERLAP ? HF_OVERLAP : HF_CONTAIN, BOOLOID,
						list_make2(column, array));
	expr->collation = op->inputcollid;
	return expr;
}

/* For DistinctExpr and NullIfExpr, which are OpExprs, this gives their equality test. */
static HfExpr *
translate_operator(HfTranslation *translation, OpExpr *op)
{
	List *args = hf_translate_list(translation, op->args);
	HfExpr *left = linitial(args);
	HfExpr *right = llast(args);
	const Named *arithmetic;
	HfExprKind kind;

	if (!left || !right || !hf_is_built_in(op->opno))
		return NULL;
	if (type_is_array(left->type))
		return translate_array_operator(op, left, right);
	hf_convert_to_instant(left, right);
	hf_convert_to_instant(right, left);
	if ((hf_is_local_and_instant(left, right) || hf_is_local_and_instant(right, left)) &&
		hf_find_comparison(op->opno, TIMESTAMPOID, TIMESTAMPOID, &kind))
		return hf_comparison_with_instant(kind, left, right);
	if (list_length(args) == 2 && hf_find_comparison(op->opno, left->type, right->type, &kind))
		return hf_comparison_make(kind, left, right, op->inputcollid);

	arithmetic = find_named(arithmetic_operators, get_opname(op->opno));
	if (!arithmetic || left->type == INTERVALOID || right->type == INTERVALOID)
		return call(get_opcode(op->opno), op->opresulttype, args, op->inputcollid);
	if (list_length(args) == 2)
		return hf_translate_make(arithmetic->kind, op->opresulttype, args);
	return arithmetic->kind == HF_SUBTRACT ? hf_translate_make(HF_NEGATE, op->opresulttype, args)
										   : NULL;
}

static HfExpr *
translate_function(HfTranslation *translation, FuncExpr *function)
{
	List *args = hf_translate_list(translation, function->args);
	bool is_cast = function->funcformat == COERCE_EXPLICIT_CAST ||
				   function->funcformat == COERCE_IMPLICIT_CAST;
	HfExpr *cast;

	if (!is_cast || !hf_is_built_in(function->funcid) || list_length(args) != 1)
		return call(function->funcid, function->funcresulttype, args, function->inputcollid);
	cast = hf_translate_make(HF_CAST, function->funcresulttype, args);
	if (cast)
		cast->function = function->funcid;
	return cast;
}

static HfExpr *
translate_element_test(const ScalarArrayOpExpr *test, HfExpr *value, HfExpr *array)
{
	HfExpr *element = hf_expr_make(HF_ELEMENT, get_element_type(array->type), list_make1(array));
	HfExprKind kind;

	if (!test->useOr || array->kind != HF_COLUMN || !hf_expr_is_value(value) ||
		!hf_find_comparison(test->opno, value->type, element->type, &kind))
		return NULL;
	return hf_translate_make(
		HF_SOME, BOOLOID, list_make1(hf_comparison_make(kind, value, element, test->inputcollid)));
}

static HfExpr *
translate_spelled_out(HfTranslation *translation, Expr *plainer)
{
	return plainer ? hf_translate_node(translation, (Node *) plainer) : NULL;
}

/* "= ANY" and "<> ALL". */
static HfExpr *
translate_list_test(HfTranslation *translation, ScalarArrayOpExpr *test)
{
	HfExpr *left = hf_translate_node(translation, linitial(test->args));
	HfExpr *array = hf_translate_node(translation, lsecond(test->args));
	HfExprKind kind;

	if (!left || !array)
		return NULL;
	if (!hf_expr_is_value(array))
		return translate_element_test(test, left, array);
	if (!hf_find_comparison(test->opno, left->type, get_element_type(array->type), &kind) ||
		kind != (test->useOr ? HF_EQUAL : HF_NOT_EQUAL))
		return translate_spelled_out(translation, hf_spell_out_list_test(test));
	return negate_if(!test->useOr, hf_comparison_make_in(left, array, test->inputcollid));
}

static HfExpr *
translate_is_null(HfTranslation *translation, Node *operand)
{
	HfExpr *expr = hf_translate_node(translation, operand);

	if (expr && (expr->kind == HF_COLUMN || expr->kind == HF_OUTPUT || expr->kind == HF_PICK))
		return hf_expr_make(HF_IS_NULL, BOOLOID, list_make1(expr));
	return hf_translate_make(HF_IS_NULL, BOOLOID, list_make1(expr));
}

static HfExpr *
translate_distinct(HfTranslation *translation, DistinctExpr *test)
{
	HfExpr *both_null =
		hf_translate_make(HF_AND, BOOLOID,
						  list_make2(translate_is_null(translation, linitial(test->args)),
									 translate_is_null(translation, lsecond(test->args))));

	return negate_if(
		true, hf_translate_make(HF_COALESCE, BOOLOID,
								list_make2(translate_operator(translation, test), both_null)));
}

static HfExpr *
translate_nullif(HfTranslation *translation, NullIfExpr *nullif)
{
	return hf_translate_make(HF_CASE, nullif->opresulttype,
							 list_make3(translate_operator(translation, nullif),
										hf_expr_constant(nullif->opresulttype, (Datum) 0, true),
										hf_translate_node(translation, linitial(nullif->args))));
}

static HfExpr *
translate_boolean_test(HfTranslation *translation, BooleanTest *test)
{
	BoolTestType type = test->booltesttype;
	bool null_passes = type == IS_NOT_TRUE || type == IS_NOT_FALSE;
	HfExpr *operand;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return negate_if(type == IS_NOT_UNKNOWN,
						 translate_is_null(translation, (Node *) test->arg));
	operand = negate_if(type == IS_FALSE || type == IS_NOT_TRUE,
						hf_translate_node(translation, (Node *) test->arg));
	return hf_translate_make(
		HF_COALESCE, BOOLOID,
		list_make2(operand, hf_expr_constant(BOOLOID, BoolGetDatum(null_passes), false)));
}

static HfExpr *
translate_case(HfTranslation *translation, CaseExpr *choice)
{
	Node *enclosing = translation->case_operand;
	List *args = NIL;
	ListCell *cell;

	foreach(cell, choice->args)
	{
		CaseWhen *branch = lfirst_node(CaseWhen, cell);

		if (choice->arg)
			translation->case_operand = (Node *) choice->arg;
		args = lappend(args, hf_translate_node(translation, (Node *) branch->expr));
		translation->case_operand = enclosing;
		args = lappend(args, hf_translate_node(translation, (Node *) branch->result));
	}
	return hf_translate_make(
		HF_CASE, choice->casetype,
		lappend(args, hf_translate_node(translation, (Node *) choice->defresult)));
}

HfExpr *
hf_translate_column(HfTranslation *translation, const HfTable *table, const Var *var)
{
	const HfColumn *column = var->varattno > 0 ? &table->columns[var->varattno - 1] : NULL;

	if (!column)
		return hf_translation_refuse(translation, "the engine has no whole rows or system columns");
	if (!OidIsValid(column->stored_type))
		return hf_translation_refuse(
			translation, psprintf("column %s cannot be read", quote_identifier(column->name)));
	return hf_expr_column(column);
}

static HfExpr *
translate_search(HfTranslation *translation, const OpExpr *search)
{
	const Var *var = hf_searched_column(search);
	HfExpr *words = hf_translate_node(translation, lsecond(search->args));

	if (!var || translation->block || !words || !hf_expr_is_value(words))
		return NULL;
	return hf_expr_make(
		HF_SEARCH, BOOLOID,
		list_make2(hf_expr_column(&translation->table->columns[var->varattno - 1]), words));
}

/* Only a function that takes any type leaves a literal without one. */
static HfExpr *
translate_constant(const Const *constant)
{
	if (constant->consttype != UNKNOWNOID)
		return hf_expr_constant(constant->consttype, constant->constvalue, constant->constisnull);
	return hf_expr_constant(TEXTOID,
							constant->constisnull
								? (Datum) 0
								: CStringGetTextDatum(DatumGetCString(constant->constvalue)),
							constant->constisnull);
}

static HfExpr *
translate_parameter(const Param *parameter)
{
	HfExpr *expr = hf_expr_make(HF_PARAMETER, parameter->paramtype, NIL);

	expr->parameter = parameter->paramid;
	return expr;
}

/* Between text and char(n), for one, a new label changes how values compare. */
static HfExpr *
translate_relabel(HfTranslation *translation, RelabelType *relabel)
{
	HfExpr *operand = hf_translate_node(translation, (Node *) relabel->arg);

	if (!operand || operand->type == hf_expr_type(relabel->resulttype))
		return operand;
	return hf_translate_make(HF_RECAST, relabel->resulttype, list_make1(operand));
}

static HfExpr *
translate_extreme(HfTranslation *translation, MinMaxExpr *extreme)
{
	HfExpr *expr =
		hf_translate_make(extreme->op == IS_GREATEST ? HF_GREATEST : HF_LEAST, extreme->minmaxtype,
						  hf_translate_list(translation, extreme->args));

	if (expr)
		expr->collation = extreme->inputcollid;
	return expr;
}

static HfExpr *
translate_by_type(HfTranslation *translation, Node *node)
{
	static const HfExprKind connectives[] = {
		[AND_EXPR] = HF_AND, [OR_EXPR] = HF_OR, [NOT_EXPR] = HF_NOT};

	switch (nodeTag(node))
	{
		case T_Var:
			return translation->block
					   ? hf_translate_var(translation, (Var *) node)
					   : hf_translate_column(translation, translation->table, (Var *) node);
		case T_Const:
			return translate_constant((Const *) node);
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_SUBLINK
					   ? hf_translate_sublink_output(translation, (Param *) node)
					   : translate_parameter((Param *) node);
		case T_CoerceViaIO:
			return hf_translate_make(
				HF_RECAST, exprType(node),
				list_make1(hf_translate_node(translation, (Node *) ((CoerceViaIO *) node)->arg)));
		case T_MinMaxExpr:
			return translate_extreme(translation, (MinMaxExpr *) node);
		case T_RelabelType:
			return translate_relabel(translation, (RelabelType *) node);
		case T_BoolExpr:
			return hf_translate_make(connectives[((BoolExpr *) node)->boolop], BOOLOID,
									 hf_translate_list(translation, ((BoolExpr *) node)->args));
		case T_NullTest:
			return negate_if(((NullTest *) node)->nulltesttype == IS_NOT_NULL,
							 translate_is_null(translation, (Node *) ((NullTest *) node)->arg));
		case T_BooleanTest:
			return translate_boolean_test(translation, (BooleanTest *) node);
		case T_OpExpr:
			return hf_is_search(node) ? translate_search(translation, (OpExpr *) node)
									  : translate_operator(translation, (OpExpr *) node);
		case T_DistinctExpr:
			return translate_distinct(translation, (DistinctExpr *) node);
		case T_NullIfExpr:
			return translate_nullif(translation, (NullIfExpr *) node);
		case T_ScalarArrayOpExpr:
			return translate_list_test(translation, (ScalarArrayOpExpr *) node);
		case T_RowCompareExpr:
			return translate_spelled_out(translation,
										 hf_spell_out_row_comparison((RowCompareExpr *) node));
		case T_FuncExpr:
			return translate_function(translation, (FuncExpr *) node);
		case T_SubscriptingRef:
			return hf_translate_subscripts(translation, (SubscriptingRef *) node);
		case T_CaseExpr:
			return translate_case(translation, (CaseExpr *) node);
		case T_CaseTestExpr:
			return translation->case_operand
					   ? hf_translate_node(translation, translation->case_operand)
					   : NULL;
		case T_CoalesceExpr:
			return hf_translate_make(HF_COALESCE, exprType(node),
									 hf_translate_list(translation, ((CoalesceExpr *) node)->args));
		case T_Aggref:
			return hf_translate_aggregate(translation, (Aggref *) node);
		case T_WindowFunc:
			return translation->block
					   ? hf_translate_window_function(translation, (WindowFunc *) node)
					   : NULL;
		case T_GroupingFunc:
			return ((GroupingFunc *) node)->agglevelsup > 0
					   ? NULL
					   : hf_translate_make(
							 HF_GROUPING, INT4OID,
							 hf_translate_list(translation, ((GroupingFunc *) node)->args));
		case T_SubLink:
			return hf_translate_sublink(translation, (SubLink *) node);
		default:
			return NULL;
	}
}

void *
hf_translation_refuse(HfTranslation *translation, const char *reason)
{
	if (!translation->refusal)
		translation->refusal = reason;
	return NULL;
}

static const char *
describe(Node *node)
{
	switch (nodeTag(node))
	{
		case T_FuncExpr:
			return psprintf("function %s", format_procedure(((FuncExpr *) node)->funcid));
		case T_Aggref:
			return psprintf("%s %s",
							((Aggref *) node)->aggorder ? "ordered aggregate" : "aggregate",
							format_procedure(((Aggref *) node)->aggfnoid));
		case T_WindowFunc:
			return psprintf("window function %s",
							format_procedure(((WindowFunc *) node)->winfnoid));
		case T_OpExpr:
			return psprintf("operator %s", format_operator(((OpExpr *) node)->opno));
		default:
			return psprintf("form for an expression of type %s", format_type_be(exprType(node)));
	}
}

HfExpr *
hf_translate_node(HfTranslation *translation, Node *node)
{
	HfExpr *expr;

	CHECK_FOR_INTERRUPTS();
	if (translation->depth >= MAX_DEPTH || ++translation->nodes > MAX_NODES)
		return hf_translation_refuse(translation, "the expression is too large");
	translation->depth++;
	expr = translate_by_type(translation, node);
	translation->depth--;
	if (!expr && !translation->refusal)
		translation->refusal = psprintf("the engine has no %s", describe(node));
	return expr;
}

HfExpr *
hf_translate(const HfTable *table, Node *node)
{
	HfTranslation translation = {.table = table};

	return hf_translate_node(&translation, node);
}
