/*
 * direct_copy.c
 *		An INSERT whose rows all come from one scan of the same connector.
 *
 * The plan stays as it is.  The scan's request is given a destination, so that its
 * reader writes the rows, and returns none.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "fdw/direct_copy.h"
#include "fdw/fdw.h"
#include "fdw/scan.h"

/* The node whose rows this one only projects, or NULL. */
static PlanState *
projected_node(const PlanState *node)
{
	if (IsA(node, SubqueryScanState))
		return ((const SubqueryScanState *) node)->subplan;
	return IsA(node, ResultState) ? outerPlanState(node) : NULL;
}

static HfScan *
sole_scan(PlanState *node, const ResultRelInfo *target, const HfConnector *connector)
{
	const ForeignScanState *state;

	while (node && !node->plan->qual && !IsA(node, ForeignScanState))
		node = projected_node(node);
	if (!node || node->plan->qual || outerPlanState(node))
		return NULL;
	state = (ForeignScanState *) node;
	if (state->fdwroutine->BeginForeignScan != target->ri_FdwRoutine->BeginForeignScan ||
		hf_connector_of_server(((ForeignScan *) node->plan)->fs_server) != connector)
		return NULL;
	return state->fdw_state;
}

static int
scale_of(int32 typmod)
{
	return (((typmod - VARHDRSZ) & 0x7ff) ^ 0x400) - 0x400;
}

/* Does the cast keep every value, or else fail as the writer would? */
static bool
keeps_value(const FuncExpr *cast)
{
	const Node *value = linitial(cast->args);
	int32 from = exprTypmod(value);
	bool is_integer = IsA(value, FuncExpr) && list_length(((FuncExpr *) value)->args) == 1 &&
					  hf_type_is_integer(exprType(linitial(((FuncExpr *) value)->args)));
	int32 to = exprTypmod((const Node *) cast);

	switch (cast->funcid)
	{
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
		case F_FLOAT8_FLOAT4:
			return true;
		case F_NUMERIC_NUMERIC_INT4:
			return cast->funcformat == COERCE_IMPLICIT_CAST && (is_integer || from >= 0) &&
				   to >= 0 && (is_integer ? 0 : scale_of(from)) <= scale_of(to);
		case F_VARCHAR_VARCHAR_INT4_BOOL:
			return from >= 0 && from <= to;
		default:
			return false;
	}
}

static bool
depends_on_execution(const Node *node)
{
	return IsA(node, Var) || IsA(node, Param) || IsA(node, SubPlan);
}

static Node *
source_of(const Var *var, const PlanState *below)
{
	return (Node *) list_nth_node(TargetEntry, below->plan->targetlist, var->varattno - 1)->expr;
}

static int
output_shown_by(const HfScan *scan, const Var *var)
{
	for (int i = 0; i < scan->noutputs; i++)
		if (scan->positions[i] == var->varattno - 1)
			return i;
	return -1;
}

/*
 * Where an expression of the node's target list comes from, or without a node, one of the
 * scan's results.  False if it must be computed.
 */
static bool
trace(Node *expr, const PlanState *node, const HfScan *scan, HfCopiedColumn *column)
{
	const PlanState *below = node ? projected_node(node) : NULL;

	if (IsA(expr, Var) && ((Var *) expr)->varattno > 0 && below)
		return trace(source_of((Var *) expr, below), below, scan, column);
	if (IsA(expr, Var) && ((Var *) expr)->varattno > 0 && node && scan->query->results)
		return trace(list_nth(scan->query->results, ((Var *) expr)->varattno - 1), NULL, scan,
					 column);
	if (IsA(expr, Var))
	{
		column->output = below ? -1 : output_shown_by(scan, (Var *) expr);
		return column->output >= 0;
	}
	if (!hf_contains(expr, depends_on_execution) && !contain_volatile_functions(expr))
	{
		const Const *value = (Const *) evaluate_expr((Expr *) expr, exprType(expr),
													 exprTypmod(expr), exprCollation(expr));

		column->constant =
			hf_expr_constant(value->consttype, value->constvalue, value->constisnull);
		return true;
	}
	if (IsA(expr, RelabelType))
		return trace((Node *) ((RelabelType *) expr)->arg, node, scan, column);
	return IsA(expr, FuncExpr) && ((FuncExpr *) expr)->args && keeps_value((FuncExpr *) expr) &&
		   trace(linitial(((FuncExpr *) expr)->args), node, scan, column);
}

typedef struct Descent
{
	const PlanState *node;
	const HfScan *scan;
	bool is_stuck;
} Descent;

/* Rewrites an expression of the node's target list in terms of the scanned table. */
static Node *
descend(Node *expr, Descent *descent)
{
	const Var *var = (Var *) expr;
	Descent below = {projected_node(descent->node), descent->scan};
	int output;

	if (!expr || !IsA(expr, Var))
	{
		descent->is_stuck |= expr && (IsA(expr, Param) || IsA(expr, SubPlan));
		return expression_tree_mutator(expr, descend, descent);
	}
	if (below.node && var->varattno > 0)
	{
		expr = descend(source_of(var, below.node), &below);
		descent->is_stuck |= below.is_stuck;
		return expr;
	}
	output = below.node ? -1 : output_shown_by(descent->scan, var);
	descent->is_stuck |= output < 0;
	return output < 0 ? expr : list_nth(descent->scan->query->parts[HF_OUTPUTS], output);
}

/* A plain scan leaves its projection to PostgreSQL.  This makes it a further output. */
static bool
add_output(Node *expr, const PlanState *node, const HfScan *scan, HfQuery *query,
		   HfCopiedColumn *column)
{
	Descent descent = {node, scan};

	if (query->statement || query->results || query->grouped || query->parts[HF_LIMIT] ||
		query->parts[HF_OFFSET])
		return false;
	column->output = list_length(query->parts[HF_OUTPUTS]);
	query->parts[HF_OUTPUTS] = lappend(query->parts[HF_OUTPUTS], descend(expr, &descent));
	return !descent.is_stuck;
}

static bool
accepts_outputs(HfScan *scan, const HfQuery *query)
{
	const HfRequest *request;

	if (list_length(query->parts[HF_OUTPUTS]) == scan->noutputs)
		return true;
	request = hf_query_to_request(query, hf_scan_make_request(scan, scan->query)->table);
	return request && hf_request_is_accepted(request, query);
}

static bool
looks_at_rows(const ModifyTable *plan, const ResultRelInfo *target)
{
	const TriggerDesc *triggers = target->ri_TrigDesc;
	const TupleConstr *constraints = RelationGetDescr(target->ri_RelationDesc)->constr;

	return plan->returningLists || plan->withCheckOptionLists ||
		   (constraints && constraints->has_generated_stored) ||
		   (triggers && (triggers->trig_insert_before_row || triggers->trig_insert_after_row));
}

HfCopy *
hf_direct_copy(ModifyTableState *state, ResultRelInfo *target)
{
	const HfConnector *connector = hf_connector_of_server(
		GetForeignServerIdByRelId(RelationGetRelid(target->ri_RelationDesc)));
	PlanState *source = outerPlanState(state);
	HfScan *scan = connector->can_copy ? sole_scan(source, target, connector) : NULL;
	List *columns = NIL;
	HfQuery *query;
	ListCell *cell;

	if (!scan || looks_at_rows((ModifyTable *) state->ps.plan, target))
		return NULL;
	query = hf_query_copy(scan->query);
	query->parts[HF_OUTPUTS] = list_copy(query->parts[HF_OUTPUTS]);
	foreach(cell, source->plan->targetlist)
	{
		const TargetEntry *entry = lfirst(cell);

		columns = lappend(columns, palloc0(sizeof(HfCopiedColumn)));
		((HfCopiedColumn *) llast(columns))->type = exprType((Node *) entry->expr);
		if (!trace((Node *) entry->expr, source, scan, llast(columns)) &&
			!add_output((Node *) entry->expr, source, scan, query, llast(columns)))
			return NULL;
	}
	if (!connector->can_copy(columns) || !accepts_outputs(scan, query))
		return NULL;

	scan->query = query;
	scan->destination = palloc0(sizeof(HfCopy));
	scan->destination->columns = columns;
	if (state->canSetTag)
		scan->destination->processed = &state->ps.state->es_processed;
	return scan->destination;
}
