/*
 * translate_aggregate.c
 *		Translates aggregates and window functions.
 *
 * Averages and variances become the sums and counts from which PostgreSQL computes them, in
 * the same steps, so that the last digit agrees.
 */
#include "postgres.h"

#include <limits.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "fdw/outward.h"
#include "fdw/parameters.h"
#include "fdw/translate.h"

static const HfAverage averages[] = {
	{F_AVG_INT2, F_SUM_INT2, INT8OID},		 {F_AVG_INT4, F_SUM_INT4, INT8OID},
	{F_AVG_INT8, F_SUM_INT8, NUMERICOID},	 {F_AVG_NUMERIC, F_SUM_NUMERIC, NUMERICOID},
	{F_AVG_FLOAT4, F_SUM_FLOAT8, FLOAT8OID}, {F_AVG_FLOAT8, F_SUM_FLOAT8, FLOAT8OID},
};

static const struct
{
	const char *name;
	HfExprKind kind;
} plain[] = {
	{"count", HF_COUNT},	   {"sum", HF_SUM},		   {"min", HF_MIN},			{"max", HF_MAX},
	{"bool_and", HF_BOOL_AND}, {"every", HF_BOOL_AND}, {"bool_or", HF_BOOL_OR},
};

typedef struct Spread
{
	const char *name;
	bool of_sample;
	bool root;
} Spread;

static const Spread spreads[] = {
	{"variance", true, false}, {"var_samp", true, false},	{"var_pop", false, false},
	{"stddev", true, true},	   {"stddev_samp", true, true}, {"stddev_pop", false, true},
};

const HfAverage *
hf_find_average(Oid function)
{
	for (size_t i = 0; i < lengthof(averages); i++)
	{
		if (averages[i].average == function)
			return &averages[i];
	}
	return NULL;
}

static HfExpr *
binary(HfExprKind kind, Oid type, HfExpr *left, HfExpr *right)
{
	return hf_expr_make(kind, type, list_make2(left, right));
}

static HfExpr *
converted(HfExpr *value, Oid type)
{
	return value->type == type ? value : hf_expr_make(HF_CAST, type, list_make1(value));
}

static HfExpr *
number(int64 value)
{
	return hf_expr_constant(NUMERICOID, NumericGetDatum(int64_to_numeric(value)), false);
}

static HfExpr *
real_number(double value)
{
	return hf_expr_constant(FLOAT8OID, Float8GetDatum(value), false);
}

/* Another aggregate over the same rows. */
static HfExpr *
sibling(const HfExpr *model, HfExprKind kind, Oid type, HfExpr *argument)
{
	HfExpr *aggregate = hf_expr_make(kind, type, list_make1(argument));

	aggregate->distinct = model->distinct;
	aggregate->filter = model->filter;
	aggregate->window = model->window;
	return aggregate;
}

static HfExpr *
count_of(const HfExpr *model)
{
	return converted(sibling(model, HF_COUNT, INT8OID, hf_expr_arg(model, 0)), model->type);
}

/* Over no rows the sum is NULL, so nothing is divided by zero. */
static HfExpr *
average_of(const HfExpr *model, const HfAverage *average)
{
	HfExpr *term = hf_expr_arg(model, 0);
	HfExpr *sum = sibling(model, HF_SUM, average->sum_type,
						  model->type == FLOAT8OID ? converted(term, FLOAT8OID) : term);

	/* Unlike a sum, an average starts from 0, and so is never -0. */
	if (model->type == FLOAT8OID)
		sum = binary(HF_ADD, FLOAT8OID, sum, real_number(0));
	return binary(HF_DIVIDE, model->type, converted(sum, model->type), count_of(model));
}

static HfExpr *
float_spread_of(const HfExpr *model, const Spread *spread)
{
	HfExpr *freedom =
		binary(HF_SUBTRACT, FLOAT8OID, count_of(model), real_number(spread->of_sample));
	HfExpr *variance = binary(
		HF_DIVIDE, FLOAT8OID,
		sibling(model, HF_DEVIATIONS, FLOAT8OID, converted(hf_expr_arg(model, 0), FLOAT8OID)),
		freedom);

	return hf_expr_make(
		HF_CASE, FLOAT8OID,
		list_make3(binary(HF_GREATER, BOOLOID, freedom, real_number(0)),
				   spread->root ? hf_expr_make(HF_ROOT, FLOAT8OID, list_make1(variance)) : variance,
				   hf_expr_constant(FLOAT8OID, (Datum) 0, true)));
}

static HfExpr *
unbounded(HfExpr *numeric)
{
	return hf_expr_make(HF_UNBOUNDED, NUMERICOID, list_make1(numeric));
}

static HfExpr *
spread_of(const HfExpr *model, const Spread *spread)
{
	HfExpr *term = converted(hf_expr_arg(model, 0), NUMERICOID);
	bool is_small =
		hf_expr_arg(model, 0)->type == INT2OID || hf_expr_arg(model, 0)->type == INT4OID;
	HfExpr *count = count_of(model);
	HfExpr *freedom = spread->of_sample ? binary(HF_SUBTRACT, NUMERICOID, count, number(1)) : count;
	HfExpr *sum = sibling(model, HF_SUM, NUMERICOID, term);
	HfExpr *squares =
		sibling(model, HF_SUM, NUMERICOID,
				binary(HF_MULTIPLY, NUMERICOID, is_small ? term : unbounded(term), term));
	HfExpr *excess =
		binary(HF_SUBTRACT, NUMERICOID, binary(HF_MULTIPLY, NUMERICOID, count, unbounded(squares)),
			   binary(HF_MULTIPLY, NUMERICOID, sum, unbounded(sum)));
	HfExpr *variance =
		binary(HF_DIVIDE, NUMERICOID, excess, binary(HF_MULTIPLY, NUMERICOID, count, freedom));

	return hf_expr_make(HF_CASE, NUMERICOID,
						list_make5(binary(HF_LESS_EQUAL, BOOLOID, freedom, number(0)),
								   hf_expr_constant(NUMERICOID, (Datum) 0, true),
								   binary(HF_LESS_EQUAL, BOOLOID, excess, number(0)), number(0),
								   spread->root
									   ? hf_expr_make(HF_ROOT, NUMERICOID, list_make1(variance))
									   : variance));
}

/* "model" is complete but for its kind and its filter. */
static HfExpr *
finish(HfTranslation *translation, HfExpr *model, Oid function, Expr *filter)
{
	const char *name = get_func_name(function);
	const HfAverage *average = hf_find_average(function);

	model->function = function;
	model->filter = filter ? hf_translate_node(translation, (Node *) filter) : NULL;
	if (!hf_is_built_in(function) || (filter && !model->filter))
		return NULL;
	if (average)
		return average_of(model, average);
	for (size_t i = 0; i < lengthof(plain); i++)
	{
		if (strcmp(plain[i].name, name) == 0)
		{
			model->kind = plain[i].kind;
			return model;
		}
	}
	for (size_t i = 0; !model->distinct && i < lengthof(spreads); i++)
	{
		if (strcmp(spreads[i].name, name) == 0)
			return (model->type == FLOAT8OID ? float_spread_of : spread_of)(model, &spreads[i]);
	}
	return NULL;
}

/* To count a value that is not a scalar is to count the rows in which it is not NULL. */
static Expr *
filter_on_presence(Expr *filter, Expr *value)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = IS_NOT_NULL;
	return (Expr *) make_and_qual((Node *) filter, (Node *) test);
}

HfExpr *
hf_translate_aggregate(HfTranslation *translation, Aggref *aggregate)
{
	Node *inputs = (Node *) list_make2(aggregate->args, aggregate->aggfilter);
	Expr *filter = aggregate->aggfilter;
	List *args = NIL;
	HfExpr *model;
	ListCell *cell;

	if (aggregate->aggorder || aggregate->aggsplit != AGGSPLIT_SIMPLE || aggregate->agglevelsup > 0)
		return NULL;

	/* Folding may have left only outer columns, which would make it the outer query's. */
	if (translation->block && hf_refers_outward(inputs, INT_MAX) &&
		!contain_vars_of_level(inputs, 0))
		return NULL;
	foreach(cell, aggregate->args)
		args = lappend(args, lfirst_node(TargetEntry, cell)->expr);
	if (args && aggregate->aggfnoid == F_COUNT_ANY && !aggregate->aggdistinct &&
		!hf_type_is_scalar(exprType(linitial(args))))
	{
		filter = filter_on_presence(filter, linitial(args));
		args = NIL;
	}
	model = hf_translate_make(HF_CALL, aggregate->aggtype, hf_translate_list(translation, args));
	if (!model)
		return NULL;
	model->collation = aggregate->inputcollid;
	model->distinct = aggregate->aggdistinct != NIL;
	return finish(translation, model, aggregate->aggfnoid, filter);
}

HfExpr *
hf_translate_window_function(HfTranslation *translation, WindowFunc *function)
{
	HfExpr *model = hf_translate_make(HF_CALL, function->wintype,
									  hf_translate_list(translation, function->args));

	if (!model || !hf_is_built_in(function->winfnoid))
		return NULL;
	model->collation = function->inputcollid;
	model->function = function->winfnoid;
	model->window = hf_translate_window(translation, function->winref);
	if (!model->window)
		return NULL;
	return function->winagg ? finish(translation, model, function->winfnoid, function->aggfilter)
							: model;
}
