/*
 * parameters.c
 *		Separates what varies by row from what is fixed for one scan.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "core/compat.h"
#include "fdw/outward.h"
#include "fdw/parameters.h"
#include "fdw/whole/whole.h"

typedef struct Binding
{
	PlannerInfo *root; /* NULL in a statement */
	Index index;
	List **parameters;

	/* In a statement. */
	int depth;
	bool on_keys;

	/* Below CASE, OR or the like, which might never evaluate the node at hand. */
	bool conditional;
} Binding;

static Node *bind_node(Node *node, void *context);

static bool
is_input(const Node *node)
{
	return IsA(node, Var) || IsA(node, Param) || IsA(node, PlaceHolderVar) || IsA(node, SubLink);
}

static bool
is_input_or_case_operand(const Node *node)
{
	return is_input(node) || IsA(node, CaseTestExpr);
}

bool
hf_evaluates_all_arguments(const Node *node)
{
	return IsA(node, List) || IsA(node, OpExpr) || IsA(node, FuncExpr) ||
		   IsA(node, ScalarArrayOpExpr) || IsA(node, RelabelType) || IsA(node, NullTest) ||
		   IsA(node, ArrayExpr) || IsA(node, CoerceViaIO) || IsA(node, TargetEntry) ||
		   is_notclause(node);
}

bool
hf_is_clause(const Node *node)
{
	return IsA(node, Query) || IsA(node, FromExpr) || IsA(node, JoinExpr) ||
		   IsA(node, RangeTblRef) || IsA(node, RangeTblFunction) || IsA(node, TableFunc) ||
		   IsA(node, TableSampleClause) || IsA(node, CommonTableExpr) ||
		   IsA(node, CTECycleClause) || IsA(node, CTESearchClause) || IsA(node, SetOperationStmt) ||
		   IsA(node, TargetEntry) || hf_is_json_clause(node);
}

static bool
has_pushable_subquery(Node *node, void *context)
{
	if (node && IsA(node, SubLink))
		return hf_sublink_is_pushable((SubLink *) node);
	return expression_tree_walker(node, has_pushable_subquery, context);
}

static bool
is_fixed_for_scan(Node *node, const Binding *binding)
{
	/* Constants need no parameter, and the others are only parts of expressions. */
	if (IsA(node, Const) || IsA(node, List) || IsA(node, CaseWhen) || IsA(node, CaseTestExpr) ||
		IsA(node, SortGroupClause) || hf_is_clause(node))
		return false;

	/* "CASE WHEN $1 <> 0 THEN x > 1 / $1 END" must not divide ahead of the test. */
	if (binding->conditional && !is_input(node) && hf_contains(node, is_input_or_case_operand))
		return false;

	if (!binding->root)
		return !hf_refers_outward(node, binding->depth + 1) && !expression_returns_set(node) &&
			   (binding->on_keys || !has_pushable_subquery(node, NULL)) &&
			   !contain_volatile_functions(node);
	return !bms_is_member((int) binding->index, pull_varnos(binding->root, node)) &&
		   !contain_subplans(node) && !contain_agg_clause(node) &&
		   !contain_volatile_functions(node);
}

static Node *
make_parameter(Node *value, List **parameters)
{
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = hf_list_place(parameters, value);
	parameter->paramtype = exprType(value);
	parameter->paramtypmod = exprTypmod(value);
	parameter->paramcollid = exprCollation(value);
	parameter->location = -1;
	return (Node *) parameter;
}

static Node *
bind_subquery(const Query *query, Binding binding)
{
	Query bare = *query;
	Query *bound;
	ListCell *original;
	ListCell *copy;

	bare.rtable = NIL;
	foreach(original, query->rtable)
	{
		RangeTblEntry *entry = makeNode(RangeTblEntry);

		*entry = *lfirst_node(RangeTblEntry, original);
		hf_key_conditions_of(entry) = entry->joinaliasvars = NIL;
		bare.rtable = lappend(bare.rtable, entry);
	}
	binding.depth++;
	bound = query_tree_mutator(&bare, bind_node, &binding, 0);
	forboth(original, query->rtable, copy, bound->rtable)
		hf_key_conditions_of(lfirst_node(RangeTblEntry, copy)) = (List *) hf_bind_key_condition(
			(Node *) hf_key_conditions_of(lfirst_node(RangeTblEntry, original)), binding.depth,
			binding.parameters);
	return (Node *) bound;
}

static Node *
bind_node(Node *node, void *context)
{
	Binding below = *(Binding *) context;

	if (!node)
		return NULL;
	if (is_fixed_for_scan(node, &below))
	{
		if (below.depth > 0)
		{
			node = copyObject(node);
			IncrementVarSublevelsUp(node, -below.depth, 0);
		}
		return make_parameter(node, below.parameters);
	}
	if (IsA(node, Query))
		return bind_subquery((Query *) node, below);
	if (IsA(node, PlaceHolderVar) && below.root)
		return bind_node((Node *) ((PlaceHolderVar *) node)->phexpr, context);
	if (IsA(node, Var) && (below.root || below.on_keys))
	{
		Var *column = copyObject((Var *) node);

		column->varno = HF_BOUND_VARNO;
		column->varnosyn = HF_BOUND_VARNO;
		column->varattnosyn = column->varattno;
		hf_set_nulled_by(column, NULL);
		return (Node *) column;
	}

	/* A statement's conditions are joined by AND, where a relation has a list of them. */
	below.conditional |=
		!hf_evaluates_all_arguments(node) &&
		(below.root || !(hf_is_clause(node) || is_andclause(node) || IsA(node, SubLink)));
	return expression_tree_mutator(node, bind_node, &below);
}

Node *
hf_bind(PlannerInfo *root, Index index, Node *node, List **parameters)
{
	Binding binding = {.root = root, .index = index, .parameters = parameters};

	return bind_node(node, &binding);
}

Query *
hf_bind_statement(Query *statement, List **parameters)
{
	return (Query *) bind_subquery(statement, (Binding){.parameters = parameters, .depth = -1});
}

Node *
hf_bind_key_condition(Node *condition, int depth, List **parameters)
{
	return bind_node(condition,
					 &(Binding){.parameters = parameters, .depth = depth, .on_keys = true});
}

HfQuery *
hf_bind_query(PlannerInfo *root, Index index, const HfQuery *query, List **parameters)
{
	HfQuery *bound = hf_query_copy(query);

	for (int part = 0; part < HF_QUERY_PARTS; part++)
		bound->parts[part] = (List *) hf_bind(root, index, (Node *) query->parts[part], parameters);
	return bound;
}

static Node *
substitute(Node *node, void *values)
{
	if (node && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN)
		return list_nth(values, ((Param *) node)->paramid - 1);
	if (node && IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, substitute, values, 0);
	return expression_tree_mutator(node, substitute, values);
}

Node *
hf_with_values(Node *bound, List *values)
{
	return values ? substitute(bound, values) : bound;
}

HfQuery *
hf_query_with_values(const HfQuery *query, List *constants)
{
	HfQuery *filled = hf_query_copy(query);

	for (int part = 0; part < HF_QUERY_PARTS; part++)
		filled->parts[part] = (List *) hf_with_values((Node *) query->parts[part], constants);
	filled->statement = (Query *) hf_with_values((Node *) query->statement, constants);
	return filled;
}
