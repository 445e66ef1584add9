/*
 * partials.c
 *		Merges partial aggregates into the groups of a request, in bounded memory.
 *
 * The partial rows are sorted by their keys.  The groups are then spooled, so that no
 * sort is left open when a scan is abandoned.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation_d.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "core/compat.h"
#include "core/partials.h"
#include "core/spool.h"

#define BATCH_ROWS 1024
#define BATCH_BYTES (1024 * 1024)

struct HfPartials
{
	const HfRequest *request;
	int nkeys;
	int width;	 /* of a partial row */
	int *source; /* for each output, its place in a partial row */

	TupleDesc description;
	TupleTableSlot *slot;
	SortSupportData *orders; /* for each place */
	Tuplesortstate *sort;	 /* NULL if no order is needed */

	/* The group at hand, as a partial row.  For count(DISTINCT x) it holds the last x. */
	bool in_group;
	Datum *values;
	bool *isnull;
	int64 distinct_count;
	int distinct_place; /* -1 for none */
	MemoryContext group_context;

	HfSpool *groups;
	int64 ngroups; /* that are yet to be read */
	int64 read_offset;
};

static int
key_place(const HfRequest *request, const HfExpr *output)
{
	ListCell *cell;

	foreach(cell, request->group_by)
	{
		if (hf_expr_equal(lfirst(cell), output))
			return foreach_current_index(cell);
	}
	return -1;
}

bool
hf_partials_accept(const HfRequest *request)
{
	int distinct = 0;
	ListCell *cell;

	foreach(cell, request->outputs)
	{
		const HfExpr *output = lfirst(cell);

		if (!hf_expr_is_aggregate(output))
		{
			if (key_place(request, output) < 0)
				return false;
		}
		else if (output->kind == HF_MIN || output->kind == HF_MAX)
		{
			if (!hf_collation_orders_bytewise(output->collation))
				return false;
		}
		else if (output->distinct && (output->kind != HF_COUNT || ++distinct > 1 ||
									  !hf_collation_equals_bytewise(output->collation)))
			return false;
		else if (output->kind == HF_SUM && output->type == FLOAT4OID)
			return false;
	}
	return !request->having && !request->order_by && request->limit == -1 && request->offset == 0;
}

static bool
counts_distinct(const HfExpr *expr)
{
	return expr->kind == HF_COUNT && expr->distinct;
}

static Oid
ordering(Oid type, bool descending)
{
	const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	return descending ? entry->gt_opr : entry->lt_opr;
}

static void
describe_place(HfPartials *partials, int place, const HfExpr *expr)
{
	Oid type = counts_distinct(expr) ? hf_expr_arg(expr, 0)->type : expr->type;
	SortSupport order = &partials->orders[place];

	TupleDescInitEntry(partials->description, (AttrNumber) (place + 1), NULL, type, -1, 0);
	order->ssup_cxt = CurrentMemoryContext;
	order->ssup_collation = C_COLLATION_OID;
	PrepareSortSupportFromOrderingOp(ordering(type, false), order);
	if (counts_distinct(expr))
		partials->distinct_place = place;
}

static void
begin_sort(HfPartials *partials, bool descending)
{
	int count = partials->nkeys + (partials->distinct_place >= 0);
	AttrNumber *attributes = palloc(sizeof(AttrNumber) * count);
	Oid *operators = palloc(sizeof(Oid) * count);
	Oid *collations = palloc(sizeof(Oid) * count);

	for (int i = 0; i < count; i++)
	{
		int place = i < partials->nkeys ? i : partials->distinct_place;

		attributes[i] = (AttrNumber) (place + 1);
		operators[i] = ordering(TupleDescAttr(partials->description, place)->atttypid, descending);
		collations[i] = C_COLLATION_OID;
	}
	if (count > 0)
		partials->sort =
			tuplesort_begin_heap(partials->description, count, attributes, operators, collations,
								 palloc0(count), work_mem, NULL, TUPLESORT_NONE);
}

HfPartials *
hf_partials_begin(const HfRequest *request, bool descending)
{
	HfPartials *partials = palloc0(sizeof(HfPartials));
	List *places = list_concat_copy(request->group_by, request->outputs);
	ListCell *cell;

	partials->request = request;
	partials->nkeys = list_length(request->group_by);
	partials->width = list_length(places);
	partials->distinct_place = -1;
	partials->description = CreateTemplateTupleDesc(partials->width);
	partials->orders = palloc0(sizeof(SortSupportData) * partials->width);
	foreach(cell, places)
		describe_place(partials, foreach_current_index(cell), lfirst(cell));

	partials->source = palloc(sizeof(int) * list_length(request->outputs));
	foreach(cell, request->outputs)
		partials->source[foreach_current_index(cell)] =
			hf_expr_is_aggregate(lfirst(cell)) ? partials->nkeys + foreach_current_index(cell)
											   : key_place(request, lfirst(cell));

	partials->slot = MakeSingleTupleTableSlot(partials->description, &TTSOpsVirtual);
	partials->values = palloc0(sizeof(Datum) * partials->width);
	partials->isnull = palloc0(partials->width);
	partials->group_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed group", ALLOCSET_DEFAULT_SIZES);
	partials->groups = hf_spool_create();
	begin_sort(partials, descending);
	return partials;
}

static int
compare(HfPartials *partials, int place, Datum value, bool isnull)
{
	return ApplySortComparator(value, isnull, partials->values[place], partials->isnull[place],
							   &partials->orders[place]);
}

/* Copies the value into the group, and frees the one that it replaces. */
static void
keep(HfPartials *partials, int place, Datum value)
{
	Form_pg_attribute attribute = TupleDescAttr(partials->description, place);
	Datum old = partials->values[place];

	partials->values[place] = datumCopy(value, attribute->attbyval, attribute->attlen);
	if (!attribute->attbyval && !partials->isnull[place])
		pfree(DatumGetPointer(old));
	partials->isnull[place] = false;
}

static void
merge_value(HfPartials *partials, int place, const HfExpr *aggregate, Datum value)
{
	bool wants_least = aggregate->kind == HF_MIN || aggregate->kind == HF_BOOL_AND;

	if (counts_distinct(aggregate))
	{
		if (compare(partials, place, value, false) == 0)
			return;
		partials->distinct_count++;
	}
	else if (partials->isnull[place])
	{
		/* The first value is taken as it is. */
	}
	else if (aggregate->type == NUMERICOID && aggregate->kind == HF_SUM)
	{
		Datum sum = DirectFunctionCall2(numeric_add, partials->values[place], value);

		pfree(DatumGetPointer(partials->values[place]));
		partials->values[place] = sum;
		return;
	}
	else if (aggregate->kind == HF_COUNT || aggregate->kind == HF_SUM)
		value = DirectFunctionCall2(aggregate->type == FLOAT8OID ? float8pl : int8pl,
									partials->values[place], value);
	else if ((compare(partials, place, value, false) < 0) != wants_least)
		return;
	keep(partials, place, value);
}

static void
start_group(HfPartials *partials)
{
	MemoryContextReset(partials->group_context);
	memset(partials->isnull, true, partials->width);
	partials->distinct_count = 0;
	partials->in_group = true;
}

/* The other types that have an HfExpr form are varlenas. */
static bool
is_by_value(const HfPartials *partials, const HfExpr *output, int place)
{
	return output->kind == HF_COUNT || TupleDescAttr(partials->description, place)->attbyval;
}

/* Each output is spooled as its NULL flag, and its value if it has one. */
static void
end_group(HfPartials *partials)
{
	ListCell *cell;

	foreach(cell, partials->request->outputs)
	{
		const HfExpr *output = lfirst(cell);
		int place = partials->source[foreach_current_index(cell)];
		Datum value = partials->values[place];
		bool isnull = partials->isnull[place] && output->kind != HF_COUNT;

		if (output->kind == HF_COUNT && (output->distinct || partials->isnull[place]))
			value = Int64GetDatum(output->distinct ? partials->distinct_count : 0);

		hf_spool_append(partials->groups, &isnull, sizeof(bool));
		if (isnull)
			continue;
		if (is_by_value(partials, output, place))
			hf_spool_append(partials->groups, &value, sizeof(Datum));
		else
		{
			struct varlena *whole = PG_DETOAST_DATUM(value);

			hf_spool_append(partials->groups, whole, VARSIZE(whole));
		}
	}
	partials->ngroups++;
}

static void
absorb(HfPartials *partials, const Datum *values, const bool *isnull)
{
	MemoryContext caller = MemoryContextSwitchTo(partials->group_context);
	bool is_new = !partials->in_group;
	ListCell *cell;

	for (int i = 0; i < partials->nkeys && !is_new; i++)
		is_new = compare(partials, i, values[i], isnull[i]) != 0;
	if (is_new)
	{
		if (partials->in_group)
			end_group(partials);
		start_group(partials);
		for (int i = 0; i < partials->nkeys; i++)
		{
			if (!isnull[i])
				keep(partials, i, values[i]);
		}
	}

	foreach(cell, partials->request->outputs)
	{
		int place = partials->nkeys + foreach_current_index(cell);

		if (hf_expr_is_aggregate(lfirst(cell)) && !isnull[place])
			merge_value(partials, place, lfirst(cell), values[place]);
	}
	MemoryContextSwitchTo(caller);
}

void
hf_partials_add(HfPartials *partials, const Datum *values, const bool *isnull)
{
	TupleTableSlot *slot = partials->slot;

	if (!partials->sort)
	{
		absorb(partials, values, isnull);
		return;
	}

	ExecClearTuple(slot);
	for (int i = 0; i < partials->width; i++)
	{
		bool is_ignored = i >= partials->nkeys && partials->source[i - partials->nkeys] != i;

		slot->tts_values[i] = values[i];
		slot->tts_isnull[i] = is_ignored || isnull[i];
	}
	tuplesort_puttupleslot(partials->sort, ExecStoreVirtualTuple(slot));
}

void
hf_partials_discard(HfPartials *partials)
{
	if (partials->sort)
		tuplesort_end(partials->sort);
	partials->sort = NULL;
}

void
hf_partials_finish(HfPartials *partials)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(partials->description, &TTSOpsMinimalTuple);
	MemoryContext caller;

	if (partials->sort)
		tuplesort_performsort(partials->sort);
	while (partials->sort && tuplesort_gettupleslot(partials->sort, true, false, slot, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		absorb(partials, slot->tts_values, slot->tts_isnull);
	}
	hf_partials_discard(partials);

	caller = MemoryContextSwitchTo(partials->group_context);
	if (!partials->in_group && partials->nkeys == 0)
		start_group(partials);
	if (partials->in_group)
		end_group(partials);
	MemoryContextSwitchTo(caller);
}

static void
take(HfPartials *partials, void *buffer, size_t size)
{
	hf_spool_read(partials->groups, partials->read_offset, buffer, size);
	partials->read_offset += (int64) size;
}

HfBatch *
hf_partials_next_batch(HfPartials *partials)
{
	List *outputs = partials->request->outputs;
	HfBatch *batch = hf_batch_make(list_length(outputs), BATCH_ROWS);
	int64 end = partials->read_offset + BATCH_BYTES;

	for (; partials->ngroups > 0 && batch->nrows < BATCH_ROWS && partials->read_offset < end;
		 partials->ngroups--, batch->nrows++)
	{
		for (int i = 0; i < list_length(outputs); i++)
		{
			Datum *value = &batch->values[i][batch->nrows];

			take(partials, &batch->isnull[i][batch->nrows], sizeof(bool));
			if (batch->isnull[i][batch->nrows])
				continue;
			if (is_by_value(partials, list_nth(outputs, i), partials->source[i]))
				take(partials, value, sizeof(Datum));
			else
			{
				*value =
					PointerGetDatum(hf_spool_read_varlena(partials->groups, partials->read_offset));
				partials->read_offset += VARSIZE(DatumGetPointer(*value));
			}
		}
	}
	return batch->nrows > 0 ? batch : NULL;
}
