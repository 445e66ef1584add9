/*
 * aggregates.c
 *		Phoenix's entries for reading, which add aggregates to what HBase's do.
 *
 * Whether the servers can aggregate may show only with a parameter's value, or in their
 * answer.  If they cannot, the rows are fetched and aggregated here.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/numeric.h"

#include "core/partials.h"
#include "hbase/filters.h"
#include "hbase/reader.h"
#include "hbase/scanner.h"
#include "phoenix/aggregates.h"
#include "phoenix/binding.h"
#include "phoenix/coprocessor.h"

/* The work on one grouped request. */
typedef struct Grouping
{
	const HfRequest *request;
	const HfSplits *splits;
	HfCounters *counters;
	HfPartials *partials;
	Datum *values; /* a partial row */
	bool *isnull;
	MemoryContext row_context;
} Grouping;

typedef struct Reader
{
	Grouping grouping;
	MemoryContext context;
	const HfAggregation *aggregation;
	HfScanner *servers; /* NULL unless they have been asked to aggregate */

	/* One of these is set at the latest by the first batch. */
	void *rows; /* HBase's reader */
	HfPartials *partials;
} Reader;

/* They aggregate every row that they find, so ranges and filters must find the right ones. */
static bool
servers_can_aggregate(const HfReadPlan *plan)
{
	ListCell *cell;

	foreach(cell, plan->decoder->fetch.needed)
	{
		const HfCellName *name = lfirst(cell);

		if (!hf_layout_proves(&plan->remote->layout, name->family, name->qualifier))
			return false;
	}
	return !plan->remote->scan_attributes && hf_hbase_plan_is_exact(plan);
}

static HfAggregation *
aggregation_of(const HfRequest *request)
{
	return request->grouped && hf_partials_accept(request) ? hf_aggregation_make(request) : NULL;
}

bool
hf_phoenix_accepts(const HfRequest *request)
{
	const HfPhoenixBinding *binding = request->table->remote;

	return hf_hbase_accepts(request) ||
		   (aggregation_of(request) &&
			(!binding->planning || servers_can_aggregate(hf_hbase_plan(request))));
}

HfExplanation
hf_phoenix_explain(const HfRequest *request)
{
	HfExplanation shown = hf_hbase_explain(request);

	if (aggregation_of(request) && servers_can_aggregate(hf_hbase_plan(request)))
		shown.text = psprintf("%s; aggregated by the servers", shown.text);
	return shown;
}

static HfScanner *
ask_servers(const Grouping *grouping, const HfAggregation *aggregation)
{
	HfReadPlan *plan = hf_hbase_plan(grouping->request);
	HfScanSpec *spec = &plan->spec;
	HfPace pace = {
		(int) hf_option_number(&grouping->request->table->options, "concurrent_regions")};

	if (!servers_can_aggregate(plan))
		return NULL;
	spec->cluster = hf_connection_get(grouping->request->table->login);
	spec->counters = grouping->counters;
	spec->attributes = hf_aggregation_attributes(aggregation);
	spec->aggregates = true;
	spec->wider = NULL;
	if (plan->thinned)
		spec->cells.filter = plan->decoder->fetch.needed ? NULL : hf_filter_first_cell();
	return hf_scanner_open(spec, pace, hf_hbase_tasks(grouping->splits));
}

static bool
add_from_servers(Grouping *grouping, const HfAggregation *aggregation, HfScanner *scanner)
{
	MemoryContextSwitchTo(grouping->row_context);
	for (const HfRow *row; (row = hf_scanner_next(scanner));
		 MemoryContextReset(grouping->row_context))
	{
		for (int i = 0; i < row->ncells; i++)
		{
			if (!hf_aggregation_read(aggregation, row->key, &row->cells[i], grouping->values,
									 grouping->isnull))
				return false;
			hf_partials_add(grouping->partials, grouping->values, grouping->isnull);
		}
	}
	return !hf_scanner_is_lost(scanner);
}

/* The aggregate over one row, whose argument is given. */
static void
aggregate_alone(const HfExpr *aggregate, Datum *value, bool *isnull)
{
	if (aggregate->kind == HF_COUNT)
	{
		*value = Int64GetDatum(!*isnull);
		*isnull = false;
	}
	else if (aggregate->kind == HF_SUM && !*isnull &&
			 hf_type_is_integer(hf_expr_arg(aggregate, 0)->type))
	{
		int64 number = hf_integer_value(hf_expr_arg(aggregate, 0)->type, *value);

		*value = aggregate->type == NUMERICOID ? NumericGetDatum(int64_to_numeric(number))
											   : Int64GetDatum(number);
	}
}

static void
add_batch(Grouping *grouping, List *places, const HfBatch *batch)
{
	for (int row = 0; row < batch->nrows; row++)
	{
		int column = 0;
		ListCell *cell;

		foreach(cell, places)
		{
			const HfExpr *expr = lfirst(cell);
			int place = foreach_current_index(cell);

			grouping->isnull[place] = false;
			if (expr->kind == HF_COLUMN || expr->args)
			{
				grouping->values[place] = batch->values[column][row];
				grouping->isnull[place] = batch->isnull[column++][row];
			}
			aggregate_alone(expr, &grouping->values[place], &grouping->isnull[place]);
		}
		hf_partials_add(grouping->partials, grouping->values, grouping->isnull);
	}
}

static void
add_from_rows(Grouping *grouping)
{
	List *places = list_concat_copy(grouping->request->group_by, grouping->request->outputs);
	HfRequest *plain = palloc(sizeof(HfRequest));
	void *reader;
	ListCell *cell;

	*plain = (HfRequest){.table = grouping->request->table,
						 .conditions = grouping->request->conditions,
						 .limit = -1};
	foreach(cell, places)
	{
		HfExpr *expr = lfirst(cell);

		plain->outputs = expr->kind == HF_COLUMN ? lappend(plain->outputs, expr)
												 : list_concat(plain->outputs, expr->args);
	}
	reader = hf_hbase_open(plain, grouping->splits, grouping->counters);
	MemoryContextSwitchTo(grouping->row_context);
	for (const HfBatch *batch; (batch = hf_hbase_next_batch(reader));
		 MemoryContextReset(grouping->row_context))
		add_batch(grouping, places, batch);
}

/* From the servers if they have been asked, and then NULL if that failed. */
static HfPartials *
gather(Grouping grouping, const HfAggregation *aggregation, HfScanner *servers)
{
	int width = list_length(grouping.request->group_by) + list_length(grouping.request->outputs);
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext context =
		AllocSetContextCreate(caller, "hivefed grouping", ALLOCSET_DEFAULT_SIZES);
	bool complete = true;

	grouping.partials = hf_partials_begin(grouping.request, false);
	MemoryContextSwitchTo(context);
	grouping.values = palloc0(sizeof(Datum) * width);
	grouping.isnull = palloc0(width);
	grouping.row_context = AllocSetContextCreate(context, "hivefed row", ALLOCSET_DEFAULT_SIZES);
	if (servers)
		complete = add_from_servers(&grouping, aggregation, servers);
	else
		add_from_rows(&grouping);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);

	if (complete)
		hf_partials_finish(grouping.partials);
	else
		hf_partials_discard(grouping.partials);
	return complete ? grouping.partials : NULL;
}

static void
try_rows(Reader *reader)
{
	const Grouping *grouping = &reader->grouping;

	if (hf_hbase_accepts(grouping->request))
		reader->rows = hf_hbase_open(grouping->request, grouping->splits, grouping->counters);
}

void *
hf_phoenix_open(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	Reader *reader = palloc(sizeof(Reader));

	*reader = (Reader){{request, splits, counters}, CurrentMemoryContext, aggregation_of(request)};
	if (reader->aggregation)
	{
		MemoryContextSwitchTo(
			AllocSetContextCreate(reader->context, "hivefed aggregates", ALLOCSET_DEFAULT_SIZES));
		reader->servers = ask_servers(&reader->grouping, reader->aggregation);
		MemoryContextSwitchTo(reader->context);
	}
	if (!reader->servers)
		try_rows(reader);
	return reader;
}

static void
finish_grouping(Reader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);

	if (reader->servers)
	{
		reader->partials = gather(reader->grouping, reader->aggregation, reader->servers);
		MemoryContextDelete(GetMemoryChunkContext(reader->servers));
		if (!reader->partials)
			try_rows(reader);
	}
	if (!reader->partials && !reader->rows)
		reader->partials = gather(reader->grouping, NULL, NULL);
	MemoryContextSwitchTo(caller);
}

HfBatch *
hf_phoenix_next_batch(void *arg)
{
	Reader *reader = arg;

	if (!reader->partials && !reader->rows)
		finish_grouping(reader);
	return reader->partials ? hf_partials_next_batch(reader->partials)
							: hf_hbase_next_batch(reader->rows);
}
