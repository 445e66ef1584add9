/*
 * modify.c
 *		INSERT, COPY, UPDATE, DELETE and TRUNCATE.
 *
 * A remote's row id need not be a column, and only ctid can travel from a scan to its
 * ModifyTable.  So the ids are spooled, and a row's ctid is the offset of its id.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "commands/explain.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/rel.h"

#include "core/compat.h"
#include "core/progress.h"
#include "core/spool.h"
#include "fdw/direct_copy.h"
#include "fdw/fdw.h"

/* A ctid's item number must not be zero, and has room for this many bits beside that. */
#define ITEM_BITS 15

typedef struct Modify
{
	HfTable *table;
	void *writer;
	HfWriteKind kind;
	HfMeter *meter;
	HfCopy *copy; /* NULL unless the rows bypass PostgreSQL */

	/* UPDATE and DELETE */
	HfSpool *row_ids;
	HTAB *written;			/* of row ids, if a join could give a row twice */
	AttrNumber ctid_column; /* in the subplan's output */
	AttrNumber row_column;	/* likewise; invalid if the old row is not needed */
	TupleTableSlot *old_row;
} Modify;

static int
allowed_commands(Relation relation)
{
	const ForeignTable *table = GetForeignTable(RelationGetRelid(relation));
	const HfConnector *connector = hf_connector_of_server(table->serverid);
	HfOptions options = {connector->options,
						 list_concat(table->options, GetForeignServer(table->serverid)->options)};

	if (!connector->begin_write || !hf_option_bool(&options, "updatable"))
		return 0;
	return (1 << CMD_INSERT) |
		   (connector->only_inserts ? 0 : (1 << CMD_UPDATE) | (1 << CMD_DELETE));
}

/* PostgreSQL itself adds the old row for UPDATE and for triggers. */
static void
add_row_identity(PlannerInfo *root, Index index, RangeTblEntry *entry, Relation relation)
{
	add_row_identity_var(
		root, makeVar((int) index, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0),
		index, "ctid");
	if (root->parse->commandType == CMD_DELETE && root->parse->returningList)
		add_row_identity_var(root,
							 makeVar((int) index, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0),
							 index, "wholerow");
}

/* Gives whether the statement has a join. */
static List *
plan_modify(PlannerInfo *root, ModifyTable *plan, Index index, int subplan)
{
	return list_make1(makeBoolean(bms_membership(root->all_baserels) == BMS_MULTIPLE));
}

static Modify *
begin_write(ModifyTableState *state, ResultRelInfo *target, HfWriteKind kind)
{
	const ModifyTable *plan = (ModifyTable *) state->ps.plan;
	Modify *modify = palloc0(sizeof(Modify));

	if (plan && plan->onConflictAction != ONCONFLICT_NONE)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("ON CONFLICT is not supported on foreign table \"%s\"",
							   RelationGetRelationName(target->ri_RelationDesc)),
						errhint("Leave out existing rows with WHERE NOT EXISTS.")));

	modify->kind = kind;
	modify->table = hf_open_foreign_table(RelationGetRelid(target->ri_RelationDesc),
										  hf_writing_role(target, state->ps.state), false);
	modify->writer = modify->table->login->connector->begin_write(modify->table, kind);
	modify->meter = hf_meter_make(modify->table->relid);
	hf_meter_show(modify->meter, HF_PHASE_TAKING_ROWS);
	target->ri_FdwState = modify;
	return modify;
}

static uint32
hash_row_id(const void *key, Size size)
{
	const bytea *row_id = *(const bytea *const *) key;

	return hash_bytes((const unsigned char *) row_id, (int) VARSIZE(row_id));
}

static int
row_ids_differ(const void *first, const void *second, Size size)
{
	return !datum_image_eq(*(const Datum *) first, *(const Datum *) second, false, -1);
}

static void
begin_modify(ModifyTableState *state, ResultRelInfo *target, List *planned, int subplan, int flags)
{
	HASHCTL control = {.keysize = sizeof(bytea *),
					   .entrysize = sizeof(bytea *),
					   .hash = hash_row_id,
					   .match = row_ids_differ,
					   .hcxt = CurrentMemoryContext};
	List *inputs = outerPlanState(state)->plan->targetlist;
	Modify *modify;

	if (flags & EXEC_FLAG_EXPLAIN_ONLY)
		return;
	if (state->operation == CMD_INSERT)
	{
		modify = begin_write(state, target, HF_INSERT);
		modify->copy = hf_direct_copy(state, target);
		if (modify->copy)
			modify->copy->writer = modify->writer;
		return;
	}

	modify = begin_write(state, target, state->operation == CMD_UPDATE ? HF_UPDATE : HF_DELETE);
	modify->row_ids = hf_spool_create();
	modify->ctid_column = ExecFindJunkAttributeInTlist(inputs, "ctid");
	modify->row_column = ExecFindJunkAttributeInTlist(inputs, "wholerow");
	modify->old_row = ExecInitExtraTupleSlot(
		state->ps.state, RelationGetDescr(target->ri_RelationDesc), &TTSOpsVirtual);
	if (boolVal(linitial(planned)))
		modify->written = hash_create("hivefed written rows", 1024, &control,
									  HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

/* For COPY, and for rows that are routed to a partition. */
static void
begin_insert(ModifyTableState *state, ResultRelInfo *target)
{
	if (target->ri_FdwState)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot move rows into foreign table \"%s\", which is being updated",
							   RelationGetRelationName(target->ri_RelationDesc))));
	begin_write(state, target, HF_INSERT);
}

ItemPointerData
hf_remember_row(EState *estate, Index index, const bytea *row_id)
{
	const Modify *modify = estate->es_result_relations[index - 1]->ri_FdwState;
	int64 offset = hf_spool_size(modify->row_ids);
	ItemPointerData ctid;

	hf_spool_append(modify->row_ids, row_id, VARSIZE(row_id));
	ItemPointerSet(&ctid, offset >> ITEM_BITS, offset % (1 << ITEM_BITS) + 1);
	return ctid;
}

/* NULL if the statement has written the row already, which a heap table ignores too. */
static const bytea *
claim_row(Modify *modify, TupleTableSlot *input, MemoryContext lasting)
{
	bool isnull;
	ItemPointer ctid =
		(ItemPointer) DatumGetPointer(ExecGetJunkAttribute(input, modify->ctid_column, &isnull));
	bytea *row_id = hf_spool_read_varlena(modify->row_ids,
										  ((int64) ItemPointerGetBlockNumber(ctid) << ITEM_BITS) +
											  ItemPointerGetOffsetNumber(ctid) - 1);
	bool found = false;
	bytea **entry;

	if (!modify->written)
		return row_id;
	entry = hash_search(modify->written, &row_id, HASH_ENTER, &found);
	if (!found)
		*entry = memcpy(MemoryContextAlloc(lasting, VARSIZE(row_id)), row_id, VARSIZE(row_id));
	return found ? NULL : row_id;
}

static void
load_old_row(const Modify *modify, TupleTableSlot *input, TupleTableSlot *slot)
{
	bool isnull = true;
	Datum row = AttributeNumberIsValid(modify->row_column)
					? ExecGetJunkAttribute(input, modify->row_column, &isnull)
					: (Datum) 0;

	if (isnull)
		ExecStoreAllNullTuple(slot);
	else
		ExecStoreHeapTupleDatum(PointerGetDatum(PG_DETOAST_DATUM(row)), slot);
}

static const Datum *
detoasted_values(TupleTableSlot *row)
{
	TupleDesc description = row->tts_tupleDescriptor;
	Datum *values = palloc(sizeof(Datum) * description->natts);

	slot_getallattrs(row);
	for (int i = 0; i < description->natts; i++)
	{
		values[i] = row->tts_values[i];
		if (!row->tts_isnull[i] && TupleDescAttr(description, i)->attlen == -1)
			values[i] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[i]));
	}
	return values;
}

static const bool *
changed_columns(const TupleTableSlot *old, const HfChange *change)
{
	TupleDesc description = old->tts_tupleDescriptor;
	bool *changed = palloc(description->natts);

	for (int i = 0; i < description->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(description, i);

		changed[i] =
			old->tts_isnull[i] != change->isnull[i] ||
			(!change->isnull[i] && !datum_image_eq(old->tts_values[i], change->values[i],
												   attribute->attbyval, attribute->attlen));
	}
	return changed;
}

static void
name_table_in_error(void *table)
{
	errcontext("write to foreign table \"%s\"", ((const HfTable *) table)->name);
}

static TupleTableSlot *
write_row(EState *estate, ResultRelInfo *target, TupleTableSlot *row, TupleTableSlot *input)
{
	Modify *modify = target->ri_FdwState;
	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
	ErrorContextCallback context = {error_context_stack, name_table_in_error, modify->table};
	HfChange change = {0};

	if (modify->kind != HF_INSERT)
	{
		change.row_id = claim_row(modify, input, estate->es_query_cxt);
		if (!change.row_id)
		{
			MemoryContextSwitchTo(caller);
			return NULL;
		}
		load_old_row(modify, input, modify->kind == HF_UPDATE ? modify->old_row : row);
	}
	if (modify->kind != HF_DELETE)
	{
		change.values = detoasted_values(row);
		change.isnull = row->tts_isnull;
	}
	if (modify->kind == HF_UPDATE)
		change.changed = changed_columns(modify->old_row, &change);

	error_context_stack = &context;
	modify->table->login->connector->write_row(modify->writer, &change);
	hf_meter_add_rows(modify->meter, 1);
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	return row;
}

static void
end_write(EState *estate, ResultRelInfo *target)
{
	const Modify *modify = target->ri_FdwState;

	if (!modify || !modify->table->login->connector->end_write)
		return;
	hf_meter_show(modify->meter, HF_PHASE_SENDING);
	hf_meter_enter(modify->meter);
	modify->table->login->connector->end_write(modify->writer);
	hf_meter_enter(NULL);
	hf_meter_hide(modify->meter);
}

static void
explain_modify(ModifyTableState *state, ResultRelInfo *target, List *planned, int subplan,
			   ExplainState *explain)
{
	const Modify *modify = target->ri_FdwState;

	if (state->operation != CMD_INSERT || !(modify ? modify->copy : hf_direct_copy(state, target)))
		return;
	ExplainPropertyBool("Direct Copy", true, explain);
	if (modify && explain->analyze)
		ExplainPropertyInteger("Rows Copied", NULL, modify->copy->rows, explain);
}

static void
truncate_tables(List *relations, DropBehavior behavior, bool restarts_sequences)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		Oid relid = RelationGetRelid((Relation) lfirst(cell));
		const HfConnector *connector = hf_connector_of_server(GetForeignServerIdByRelId(relid));

		if (!connector->truncate)
			ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
							errmsg("cannot truncate foreign table \"%s\"",
								   RelationGetRelationName((Relation) lfirst(cell)))));
		connector->truncate(hf_open_foreign_table(relid, InvalidOid, false));
	}
}

void
hf_add_modify_callbacks(FdwRoutine *routine)
{
	routine->IsForeignRelUpdatable = allowed_commands;
	routine->AddForeignUpdateTargets = add_row_identity;
	routine->PlanForeignModify = plan_modify;
	routine->BeginForeignModify = begin_modify;
	routine->BeginForeignInsert = begin_insert;
	routine->ExecForeignInsert = write_row;
	routine->ExecForeignUpdate = write_row;
	routine->ExecForeignDelete = write_row;
	routine->EndForeignModify = end_write;
	routine->EndForeignInsert = end_write;
	routine->ExplainForeignModify = explain_modify;
	routine->ExecForeignTruncate = truncate_tables;
}
