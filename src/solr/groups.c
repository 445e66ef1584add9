/*
 * groups.c
 *		Answers a grouped request from each shard's facets.
 *
 * Solr adds in doubles, skips NaN and holds all buckets in memory.  Where its answer would
 * be inexact or too large, the groups are computed from the documents instead.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "solr/groups.h"
#include "solr/readers.h"

static void
set_key(HfSolrGrouping *grouping, int place, const HfExpr *key)
{
	HfPeriod period;
	int position =
		hf_solr_facet_level(grouping->facets, hf_solr_key_column(key, &period))->position;

	grouping->isnull[place] = grouping->level_nulls[position];
	if (!grouping->isnull[place])
		grouping->values[place] = hf_solr_key_value(key, grouping->level_values[position]);
}

void
hf_solr_add_partial_row(HfSolrGrouping *grouping, int64 count, HfSolrPartial partial, void *from)
{
	const HfRequest *request = grouping->request;
	int nkeys = list_length(request->group_by);
	MemoryContext caller = MemoryContextSwitchTo(grouping->row_context);

	for (int i = 0; i < nkeys; i++)
		set_key(grouping, i, list_nth(request->group_by, i));
	for (int i = 0; i < list_length(request->outputs); i++)
	{
		const HfExpr *output = list_nth(request->outputs, i);

		grouping->isnull[nkeys + i] = !hf_expr_is_aggregate(output);
		grouping->values[nkeys + i] = Int64GetDatum(count);
		if (output->kind == HF_COUNT && output->distinct)
			set_key(grouping, nkeys + i, hf_expr_arg(output, 0));
		else if (grouping->facets->aggregates[i].column)
			grouping->isnull[nkeys + i] =
				!partial(grouping, i, count, from, &grouping->values[nkeys + i]);
	}
	hf_partials_add(grouping->partials, grouping->values, grouping->isnull);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(grouping->row_context);
}

typedef struct Document
{
	const HfBatch *batch;
	int row;
	const int *places; /* of each output's column in the batch */
} Document;

static bool
partial_from_document(HfSolrGrouping *grouping, int output, int64 count, void *from, Datum *datum)
{
	const HfExpr *aggregate = list_nth(grouping->request->outputs, output);
	const Document *document = from;
	HfExpr term = {.type = grouping->facets->aggregates[output].column->type,
				   .value = document->batch->values[document->places[output]][document->row]};

	if (document->batch->isnull[document->places[output]][document->row])
		return false;
	if (aggregate->kind == HF_COUNT)
		*datum = Int64GetDatum(1);
	else if (aggregate->kind == HF_SUM && hf_type_is_integer(term.type))
		*datum = hf_solr_integer_sum(aggregate, hf_expr_integer(&term));
	else if (aggregate->kind == HF_SUM && term.type == FLOAT4OID)
		*datum = Float8GetDatum(DatumGetFloat4(term.value));
	else
		*datum = term.value;
	return true;
}

static void
group_by_documents(HfSolrGrouping *grouping)
{
	const HfFacets *facets = grouping->facets;
	int noutputs = list_length(grouping->request->outputs);
	HfRequest scan = {.table = grouping->request->table,
					  .argument = grouping->request->argument,
					  .conditions = grouping->request->conditions,
					  .limit = -1};
	int *places = palloc(sizeof(int) * noutputs);
	Document document = {.places = places};
	MemoryContext batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed batch", ALLOCSET_DEFAULT_SIZES);
	void *reader;
	ListCell *cell;

	foreach(cell, facets->levels)
		scan.outputs = lappend(scan.outputs,
							   unconstify(HfExpr *, ((const HfFacetLevel *) lfirst(cell))->column));
	for (int i = 0; i < noutputs; i++)
	{
		places[i] = list_length(scan.outputs);
		if (facets->aggregates[i].column)
			scan.outputs =
				lappend(scan.outputs, unconstify(HfExpr *, facets->aggregates[i].column));
	}

	reader = hf_solr_document_reader.open(&scan, grouping->counters);
	MemoryContextSwitchTo(batch_context);
	while ((document.batch = hf_solr_document_reader.next_batch(reader)))
	{
		for (document.row = 0; document.row < document.batch->nrows; document.row++)
		{
			foreach(cell, facets->levels)
			{
				int position = ((const HfFacetLevel *) lfirst(cell))->position;

				grouping->level_values[position] =
					document.batch->values[foreach_current_index(cell)][document.row];
				grouping->level_nulls[position] =
					document.batch->isnull[foreach_current_index(cell)][document.row];
			}
			hf_solr_add_partial_row(grouping, 1, partial_from_document, &document);
		}
		MemoryContextReset(batch_context);
	}
}

static void *
open_reader(const HfRequest *request, HfCounters *counters)
{
	HfFacets *facets = hf_solr_facets_plan(request);
	int nlevels = list_length(facets->levels);
	int width = list_length(request->group_by) + list_length(request->outputs);
	MemoryContext lasting = CurrentMemoryContext;
	MemoryContext work = AllocSetContextCreate(lasting, "hivefed facets", ALLOCSET_DEFAULT_SIZES);
	HfSolrGrouping grouping = {.request = request,
							   .source = request->table->remote,
							   .counters = counters,
							   .facets = facets,
							   .work = work,
							   .row_context = AllocSetContextCreate(lasting, "hivefed partial row",
																	ALLOCSET_DEFAULT_SIZES),
							   .level_values = palloc0(sizeof(Datum) * nlevels),
							   .level_nulls = memset(palloc(nlevels), true, nlevels),
							   .values = palloc0(sizeof(Datum) * width),
							   .isnull = palloc0(width)};

	grouping.is_unreliable = !hf_solr_facets_are_affordable(&grouping, facets);
	MemoryContextSwitchTo(work);
	if (!grouping.is_unreliable)
		hf_solr_ask_for_facets(&grouping);
	MemoryContextSwitchTo(lasting);
	return memcpy(palloc(sizeof(grouping)), &grouping, sizeof(grouping));
}

static void
gather(HfSolrGrouping *grouping, void (*add_rows)(HfSolrGrouping *grouping))
{
	MemoryContext lasting = CurrentMemoryContext;

	if (grouping->partials)
		hf_partials_discard(grouping->partials);
	grouping->partials = hf_partials_begin(grouping->request, true); /* as facets.c asks */
	MemoryContextSwitchTo(grouping->work);
	add_rows(grouping);
	MemoryContextSwitchTo(lasting);
	MemoryContextReset(grouping->work);
}

static bool
accepts(const HfRequest *request)
{
	return hf_solr_facets_plan(request) != NULL;
}

static List *
explained_params(const HfRequest *request)
{
	return hf_solr_facets_params(hf_solr_facets_plan(request));
}

static HfBatch *
next_batch(void *state)
{
	HfSolrGrouping *grouping = state;

	if (!grouping->partials)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(grouping));

		if (!grouping->is_unreliable)
			gather(grouping, hf_solr_group_by_facets);
		if (grouping->is_unreliable)
			gather(grouping, group_by_documents);
		hf_partials_finish(grouping->partials);
		MemoryContextSwitchTo(caller);
	}
	return hf_partials_next_batch(grouping->partials);
}

const HfSolrReader hf_solr_group_reader = {accepts, explained_params, open_reader, next_batch};
