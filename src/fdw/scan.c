/*
 * scan.c
 *		Runs a ForeignScan: binds its parameters, lists its splits, and hands the
 *		connector's batches to the executor row by row.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "core/domain.h"
#include "fdw/fdw.h"
#include "fdw/parameters.h"
#include "fdw/read_ahead.h"

static void
route_outputs(HfScan *scan)
{
	ScanState *state = &scan->node->ss;
	List *outputs = scan->query->parts[HF_OUTPUTS];
	bool is_table_row = ((Scan *) state->ps.plan)->scanrelid != 0 && !scan->query->results;

	scan->output_slot = state->ss_ScanTupleSlot;
	scan->noutputs = list_length(outputs) - scan->query->identifies_rows;
	scan->positions = palloc(sizeof(int) * scan->noutputs);
	for (int i = 0; i < scan->noutputs; i++)
		scan->positions[i] = is_table_row ? list_nth_node(Var, outputs, i)->varattno - 1 : i;

	if (scan->query->results)
	{
		ExprContext *context = CreateExprContext(state->ps.state);

		scan->output_slot = ExecInitExtraTupleSlot(
			state->ps.state, ExecTypeFromTL(hf_target_list_of(outputs)), &TTSOpsVirtual);
		context->ecxt_scantuple = scan->output_slot;
		scan->finish = ExecBuildProjectionInfo(hf_target_list_of(scan->query->results), context,
											   state->ss_ScanTupleSlot, NULL, NULL);
	}
}

static void
begin_scan(ForeignScanState *node, int flags)
{
	ForeignScan *plan = (ForeignScan *) node->ss.ps.plan;
	HfScan *scan = palloc0(sizeof(HfScan));

	node->fdw_state = scan;
	scan->node = node;
	scan->query = hf_query_from_list(plan->fdw_private);
	scan->statement = scan->query->statement ? hf_statement_make(false) : NULL;
	scan->meter = hf_meter_make(scan->query->relid);
	scan->parameters = ExecInitExprList(plan->fdw_exprs, &node->ss.ps);
	scan->request_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed request", ALLOCSET_DEFAULT_SIZES);
	scan->reader_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed reader", ALLOCSET_DEFAULT_SIZES);
	scan->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed batch", ALLOCSET_DEFAULT_SIZES);
	route_outputs(scan);
	hf_read_ahead_count_scan();
}

HfScan *
hf_scan_of(PlanState *node)
{
	const ForeignScanState *foreign = (ForeignScanState *) node;

	return IsA(node, ForeignScanState) && foreign->fdwroutine->BeginForeignScan == begin_scan
			   ? foreign->fdw_state
			   : NULL;
}

static void
require_readable_outputs(const HfTable *table, const HfQuery *query)
{
	ListCell *cell;

	foreach(cell, query->parts[HF_OUTPUTS])
	{
		const Var *var = lfirst(cell);

		if (IsA(var, Var) && var->varattno > 0 &&
			!OidIsValid(table->columns[var->varattno - 1].stored_type))
			table->login->connector->unreadable(table, &table->columns[var->varattno - 1]);
	}
}

static HfRequest *
request_on_table(HfScan *scan, const HfQuery *query)
{
	HfRequest *request;

	if (!scan->table)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->node->ss.ps.state->es_query_cxt);

		scan->table = hf_open_foreign_table(query->relid, query->role, false);
		MemoryContextSwitchTo(caller);
	}

	require_readable_outputs(scan->table, query);
	request = hf_query_to_request(query, scan->table);
	return request && hf_request_is_accepted(request, query) ? request : NULL;
}

HfRequest *
hf_scan_make_request(HfScan *scan, const HfQuery *query)
{
	HfRequest *request = scan->statement ? hf_statement_request(scan->statement, query->statement)
										 : request_on_table(scan, query);

	if (request)
	{
		scan->table = request->table;
		return request;
	}

	/* No invalidation message tells of a change on the remote. */
	ResetPlanCache();
	ereport(
		ERROR,
		(errcode(ERRCODE_FDW_INCONSISTENT_DESCRIPTOR_INFORMATION),
		 scan->statement
			 ? errmsg(
				   "the remote definition of a foreign table has changed since the query was planned")
			 : errmsg("the remote definition of foreign table \"%s\" has changed since the "
					  "query was planned",
					  scan->table->name),
		 scan->statement ? errdetail("Now %s.", scan->statement->refusal) : 0,
		 errhint("Run the query again.")));
}

static List *
parameter_values(HfScan *scan)
{
	ExprContext *context = scan->node->ss.ps.ps_ExprContext;
	List *constants = NIL;
	ListCell *cell;

	foreach(cell, scan->parameters)
	{
		ExprState *parameter = lfirst(cell);
		Node *expr = (Node *) parameter->expr;
		Const *constant = makeNullConst(exprType(expr), exprTypmod(expr), exprCollation(expr));
		Datum value = ExecEvalExprSwitchContext(parameter, context, &constant->constisnull);

		if (!constant->constisnull)
			constant->constvalue = datumCopy(value, constant->constbyval, constant->constlen);
		constants = lappend(constants, constant);
	}
	return constants;
}

static HfRequest *
current_request(HfScan *scan)
{
	if (!scan->request)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->request_context);
		List *keys = scan->keys ? hf_key_feed_next(scan->keys) : NIL;
		HfQuery *query = hf_query_with_keys(scan->query, parameter_values(scan), keys);
		HfRequest *request = hf_scan_make_request(scan, query);

		request->key_filter = hf_key_filter_make(scan->table, query->parts[HF_KEY_CONDITIONS]);
		request->alternatives = hf_lookup_alternatives(scan->query, scan->table, keys);
		scan->request = request;
		request->destination = scan->destination;
		MemoryContextSwitchTo(caller);
	}
	return scan->request;
}

HfSplits *
hf_scan_splits(HfScan *scan)
{
	const HfRequest *request = current_request(scan);

	if (!scan->splits)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->request_context);
		HfSplits *splits = palloc(sizeof(HfSplits));

		*splits = scan->table->login->connector->splits(request, &scan->totals.remote);
		scan->splits = splits;
		MemoryContextSwitchTo(caller);
	}
	return scan->splits;
}

/* An aggregate without GROUP BY gives a row even for no input. */
static bool
needs_input(const HfRequest *request)
{
	return !request->select && (!request->grouped || request->group_by != NIL);
}

/* As with a NULL from the outer side of a join. */
static bool
is_contradictory(const HfRequest *request)
{
	List *conditions = list_concat_copy(request->key_conditions, request->conditions);

	return conditions && hf_conditions_contradict(request->table, conditions);
}

static bool
next_splits(HfScan *scan, const HfRequest *request, HfSplits *splits)
{
	if (scan->shared)
		return hf_claim_splits(scan, splits);
	if (scan->started || (needs_input(request) && is_contradictory(request)))
		return false;
	*splits = *hf_scan_splits(scan);
	return splits->splits != NIL || !needs_input(request);
}

static void
close_reader(HfScan *scan)
{
	scan->batch = NULL;
	scan->reader = NULL;
	MemoryContextReset(scan->batch_context);
	MemoryContextReset(scan->reader_context);
}

static bool
open_reader(HfScan *scan)
{
	const HfRequest *request = current_request(scan);
	HfSplits *splits;

	MemoryContextSwitchTo(scan->reader_context);
	splits = palloc0(sizeof(HfSplits));
	if (next_splits(scan, request, splits))
	{
		scan->totals.splits += list_length(splits->splits);
		scan->reader = scan->table->login->connector->open(request, splits, &scan->totals.remote);
	}
	scan->started = true;
	return scan->reader != NULL;
}

static void
forget_request(HfScan *scan)
{
	scan->request = NULL;
	scan->splits = NULL;
	MemoryContextReset(scan->request_context);
}

static void
name_table_in_error(void *arg)
{
	const HfScan *scan = arg;

	if (scan->table && !scan->statement)
		errcontext("scan of foreign table \"%s\"", scan->table->name);
}

bool
hf_scan_open(HfScan *scan)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorContextCallback context = {error_context_stack, name_table_in_error, scan};

	if (scan->reader)
		return true;
	error_context_stack = &context;
	hf_meter_show(scan->meter, scan->destination ? HF_PHASE_READING : HF_PHASE_STARTING_SCAN);
	hf_meter_enter(scan->meter);
	while (!open_reader(scan) && scan->keys && hf_key_feed_has_more(scan->keys))
	{
		close_reader(scan);
		forget_request(scan);
		scan->started = false;
	}
	hf_meter_enter(NULL);
	if (!scan->reader)
		hf_meter_hide(scan->meter);
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	return scan->reader != NULL;
}

void
hf_scan_read_batch(HfScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->batch_context);
	ErrorContextCallback context = {error_context_stack, name_table_in_error, scan};

	error_context_stack = &context;
	scan->batch = NULL;
	scan->next_row = 0;
	MemoryContextReset(scan->batch_context);
	hf_meter_show(scan->meter, HF_PHASE_READING);
	hf_meter_enter(scan->meter);
	scan->batch = scan->table->login->connector->next_batch(scan->reader);
	hf_meter_enter(NULL);
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	if (scan->batch)
		hf_meter_add_rows(scan->meter, scan->batch->nrows);
	else
		close_reader(scan);
}

static void
identify_row(HfScan *scan, const bytea *row_id)
{
	PlanState *state = &scan->node->ss.ps;
	TupleTableSlot *slot = scan->output_slot;

	slot->tts_tid = hf_remember_row(state->state, ((Scan *) state->plan)->scanrelid, row_id);
	if (scan->finish)
	{
		slot->tts_values[scan->noutputs] = PointerGetDatum(&slot->tts_tid);
		slot->tts_isnull[scan->noutputs] = false;
	}
}

TupleTableSlot *
hf_scan_take_row(HfScan *scan)
{
	TupleTableSlot *slot = ExecClearTuple(scan->output_slot);
	const HfBatch *batch = scan->batch;
	int row;

	if (!batch || scan->next_row == batch->nrows)
		return NULL;
	row = scan->next_row++;
	if (scan->noutputs < slot->tts_tupleDescriptor->natts)
		memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
	for (int i = 0; i < scan->noutputs; i++)
	{
		slot->tts_values[scan->positions[i]] = batch->values[i][row];
		slot->tts_isnull[scan->positions[i]] = batch->isnull[i][row];
	}
	if (scan->query->identifies_rows)
		identify_row(scan, DatumGetByteaP(batch->values[scan->noutputs][row]));
	ExecStoreVirtualTuple(slot);

	if (!scan->finish)
		return slot;
	ResetExprContext(scan->finish->pi_exprContext);
	return ExecProject(scan->finish);
}

static TupleTableSlot *
next_row(ForeignScanState *node)
{
	HfScan *scan = node->fdw_state;
	TupleTableSlot *row = scan->ahead ? hf_read_ahead_next_row(scan) : NULL;

	while (!row && !(row = hf_scan_take_row(scan)))
	{
		if (!hf_scan_open(scan))
			return ExecClearTuple(node->ss.ss_ScanTupleSlot);
		hf_scan_read_batch(scan);
		if (scan->ahead && scan->batch)
			hf_read_ahead_give_turns(scan);
	}
	return row;
}

static void
end_scan(ForeignScanState *node)
{
	HfScan *scan = node->fdw_state;

	close_reader(scan);
	hf_meter_hide(scan->meter);
	if (scan->ahead)
		hf_read_ahead_reset(scan);
}

void
hf_scan_rewind(HfScan *scan)
{
	end_scan(scan->node);
	scan->started = false;
	if (scan->keys)
		hf_key_feed_rewind(scan->keys);
	if (scan->keys || scan->node->ss.ps.chgParam)
		forget_request(scan);
}

static void
restart_scan(ForeignScanState *node)
{
	hf_scan_rewind(node->fdw_state);
}

void
hf_add_scan_callbacks(FdwRoutine *routine)
{
	routine->BeginForeignScan = begin_scan;
	routine->IterateForeignScan = next_row;
	routine->ReScanForeignScan = restart_scan;
	routine->EndForeignScan = end_scan;
}
