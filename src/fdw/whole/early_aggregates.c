/*
 * early_aggregates.c
 *		Computes an aggregate from the partial groups that a remote has formed.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "fdw/grouping.h"
#include "fdw/whole/early.h"

static bool
is_named(const Aggref *aggregate, const char *name)
{
	return hf_is_built_in(aggregate->aggfnoid) &&
		   strcmp(get_func_name(aggregate->aggfnoid), name) == 0;
}

static bool
picks_a_value(const Aggref *aggregate)
{
	return is_named(aggregate, "min") || is_named(aggregate, "max") ||
		   is_named(aggregate, "bool_and") || is_named(aggregate, "bool_or");
}

static bool
is_exact(Oid type)
{
	return hf_type_is_integer(type) || type == NUMERICOID;
}

static Expr *
converted(Expr *number, Oid type)
{
	return (Expr *) coerce_to_target_type(NULL, (Node *) number, exprType((Node *) number), type,
										  -1, COERCION_EXPLICIT, COERCE_IMPLICIT_CAST, -1);
}

static Expr *
product(Expr *a, Expr *b)
{
	return (Expr *) makeFuncExpr(F_NUMERIC_MUL, NUMERICOID,
								 list_make2(converted(a, NUMERICOID), converted(b, NUMERICOID)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

static Expr *
rows_in_group(HfEarly *early, const Aggref *partial)
{
	return hf_early_fetch(early, hf_sibling_aggregate(partial, F_COUNT_, INT8OID, NULL));
}

/* Only a numeric without limits holds infinity. */
static bool
is_finite(Node *number)
{
	const OpExpr *operation = (OpExpr *) number;
	const Const *constant = (Const *) number;

	if (IsA(number, OpExpr) &&
		(operation->opfuncid == F_NUMERIC_ADD || operation->opfuncid == F_NUMERIC_SUB ||
		 operation->opfuncid == F_NUMERIC_MUL))
		return is_finite(linitial(operation->args)) && is_finite(lsecond(operation->args));
	if (IsA(number, Const))
		return constant->constisnull || !numeric_is_inf(DatumGetNumeric(constant->constvalue));
	return exprTypmod(number) >= 0 ||
		   hf_type_is_integer(exprType(strip_implicit_coercions(number)));
}

/* Infinity times a sum is not the sum of the products. */
static bool
is_common_factor(const HfEarly *early, Node *factor)
{
	return !hf_early_has_column(early, factor) && is_finite(factor);
}

static Expr *total_of(HfEarly *early, const Aggref *partial, Expr *term);

static Expr *
total_of_choice(HfEarly *early, const Aggref *partial, const CaseExpr *choice)
{
	CaseExpr *total = copyObject(unconstify(CaseExpr *, choice));
	bool was_guarded = early->guarded;
	ListCell *cell;

	early->guarded = true;
	total->casetype = NUMERICOID;
	total->arg = (Expr *) hf_early_on_keys((Node *) total->arg, early);
	foreach(cell, total->args)
	{
		CaseWhen *branch = lfirst(cell);

		branch->expr = (Expr *) hf_early_on_keys((Node *) branch->expr, early);
		branch->result = total_of(early, partial, branch->result);
	}
	total->defresult = total_of(early, partial, total->defresult);
	early->guarded = was_guarded;
	return (Expr *) total;
}

/* The sum of an integer or numeric over one partial group, as a numeric. */
static Expr *
total_of(HfEarly *early, const Aggref *partial, Expr *term)
{
	const OpExpr *operation = (OpExpr *) term;

	if (hf_early_has_column(early, (Node *) term) && hf_early_is_remote(early, (Node *) term))
		return hf_early_fetch(early, hf_sibling_aggregate(partial, F_SUM_NUMERIC, NUMERICOID,
														  converted(term, NUMERICOID)));
	if (IsA(term, CaseExpr))
		return total_of_choice(early, partial, (CaseExpr *) term);
	for (int side = 0; IsA(term, OpExpr) && operation->opfuncid == F_NUMERIC_MUL && side < 2;
		 side++)
	{
		if (is_common_factor(early, list_nth(operation->args, side)))
			return product(list_nth(operation->args, side),
						   total_of(early, partial, list_nth(operation->args, !side)));
	}
	return product((Expr *) hf_early_on_keys((Node *) term, early), rows_in_group(early, partial));
}

/* The count of a value over one partial group, or NULL for none. */
static Expr *
count_of(HfEarly *early, const Aggref *partial, Expr *value)
{
	CaseExpr *count = makeNode(CaseExpr);
	CaseWhen *branch = makeNode(CaseWhen);
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) hf_early_on_keys((Node *) value, early);
	test->nulltesttype = IS_NOT_NULL;
	branch->expr = (Expr *) test;
	branch->result = rows_in_group(early, partial);
	count->casetype = INT8OID;
	count->args = list_make1(branch);
	count->defresult = (Expr *) makeNullConst(INT8OID, -1, InvalidOid);
	test->location = branch->location = count->location = -1;
	return (Expr *) count;
}

/* Over no rows a count is 0, where the sum of counts is NULL. */
static Node *
combine(const Aggref *model, Expr *partial)
{
	Oid type = exprType((Node *) partial);
	CoalesceExpr *count = makeNode(CoalesceExpr);
	Expr *sum;

	if (picks_a_value(model) || !is_exact(type))
		return (Node *) hf_sibling_aggregate(model, model->aggfnoid, type, partial);
	sum = converted((Expr *) hf_sibling_aggregate(
						model, type == INT8OID ? F_SUM_INT8 : F_SUM_NUMERIC, NUMERICOID, partial),
					model->aggtype);
	if (!is_named(model, "count"))
		return (Node *) sum;
	count->coalescetype = INT8OID;
	count->args = list_make2(sum, hf_bigint_constant(0));
	count->location = -1;
	return (Node *) count;
}

static Expr *
argument_of(const Aggref *aggregate)
{
	return aggregate->args ? linitial_node(TargetEntry, aggregate->args)->expr : NULL;
}

static bool
has_remote_argument(const HfEarly *early, const Aggref *aggregate)
{
	return !aggregate->args || hf_early_is_remote(early, (Node *) argument_of(aggregate));
}

/* NULL unless the aggregate has a value for each partial group. */
static Expr *
part_of(HfEarly *early, Aggref *partial)
{
	Expr *argument = argument_of(partial);
	bool sums = is_named(partial, "sum");
	bool counts = is_named(partial, "count");

	if (partial->aggdistinct || partial->aggorder || !(sums || counts || picks_a_value(partial)))
		return NULL;
	if (has_remote_argument(early, partial))
		return hf_early_fetch(early, partial);
	if (sums && is_exact(partial->aggtype))
		return total_of(early, partial, argument);
	return counts ? count_of(early, partial, argument) : NULL;
}

static Node *
rewrite_aggregates(Node *node, void *early)
{
	return IsA(node, Aggref) ? hf_early_aggregate(early, (Aggref *) node)
							 : expression_tree_mutator(node, rewrite_aggregates, early);
}

Node *
hf_early_aggregate(HfEarly *early, const Aggref *aggregate)
{
	Expr *average = aggregate->aggdistinct ? NULL : hf_expand_average(aggregate);
	Aggref *partial = copyObject(unconstify(Aggref *, aggregate));
	Aggref *final = copyObject(partial);
	bool was_guarded = early->guarded;
	Expr *part;

	if (average)
		return rewrite_aggregates((Node *) average, early);

	/* A local argument must not see a group of which no row passes. */
	if (aggregate->aggfilter && hf_early_is_remote(early, (Node *) aggregate->aggfilter) &&
		has_remote_argument(early, aggregate))
		final->aggfilter = NULL;
	else
		partial->aggfilter = NULL;

	early->guarded |= final->aggfilter != NULL;
	part = part_of(early, partial);
	if (!part)
	{
		/* These are blind to how often a value comes. */
		early->failed |= !aggregate->aggdistinct && !picks_a_value(aggregate);
		early->guarded |= aggregate->aggfilter != NULL;
		final->aggfilter = aggregate->aggfilter;
		early->distinct = aggregate->aggdistinct != NIL;
		final->args = (List *) hf_early_on_keys((Node *) final->args, early);
		early->distinct = false;
		early->failed |= hf_early_has_column(early, (Node *) final->aggdirectargs);
	}
	early->guarded = was_guarded;
	final->aggfilter = (Expr *) hf_early_on_keys((Node *) final->aggfilter, early);
	return part ? combine(final, part) : (Node *) final;
}
