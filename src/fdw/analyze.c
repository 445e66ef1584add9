/*
 * analyze.c
 *		Counts a foreign table's rows and draws a fair sample of them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "commands/vacuum.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/sampling.h"

#include "core/compat.h"
#include "fdw/fdw.h"

#define WIDEST_SAMPLED 2048

typedef struct Sample
{
	TupleDesc description;
	List *columns; /* HfExprs; the others count as NULL */
	Datum *values;
	bool *isnull;

	MemoryContext context; /* of the rows */
	HeapTuple *rows;
	int capacity;
	int size;
	int64 seen;
	double to_skip; /* negative if not drawn yet */
	ReservoirStateData reservoir;
} Sample;

/* ANALYZE runs as the table's owner. */
static HfRequest
whole_table(Relation relation)
{
	HfRequest request = {.limit = -1};

	request.table =
		hf_open_foreign_table(RelationGetRelid(relation), relation->rd_rel->relowner, false);
	for (int i = 0; i < request.table->ncolumns; i++)
	{
		if (OidIsValid(request.table->columns[i].stored_type))
			request.outputs = lappend(request.outputs, hf_expr_column(&request.table->columns[i]));
	}
	return request;
}

/* Vitter's reservoir sampling: the place for the next row, or -1 to pass it over. */
static int
choose_place(Sample *sample)
{
	int place;

	if (sample->size < sample->capacity)
		return sample->size++;
	if (sample->to_skip < 0)
		sample->to_skip =
			reservoir_get_next_S(&sample->reservoir, (double) sample->seen, sample->capacity);
	if (sample->to_skip-- > 0)
		return -1;

	place = (int) (sample->capacity * sampler_random_fract(&sample->reservoir.randstate));
	heap_freetuple(sample->rows[place]);
	return place;
}

/* The statistics ignore a value as wide as this, so the sample need not hold the rest of it. */
static Datum
clipped(Oid type, Datum value)
{
	const char *bytes = DatumGetPointer(value);

	if ((type != TEXTOID && type != BYTEAOID) || VARSIZE_ANY_EXHDR(bytes) <= WIDEST_SAMPLED)
		return value;
	return PointerGetDatum(cstring_to_text_with_len(
		VARDATA_ANY(bytes),
		type == TEXTOID ? pg_mbcliplen(VARDATA_ANY(bytes), WIDEST_SAMPLED + 1, WIDEST_SAMPLED)
						: WIDEST_SAMPLED));
}

static void
sample_batch(Sample *sample, const HfBatch *batch)
{
	for (int row = 0; row < batch->nrows; row++, sample->seen++)
	{
		int place = choose_place(sample);
		MemoryContext caller;

		if (place < 0)
			continue;
		for (int i = 0; i < list_length(sample->columns); i++)
		{
			const HfExpr *output = list_nth(sample->columns, i);
			int position = output->column->attnum - 1;

			sample->isnull[position] = batch->isnull[i][row];
			if (!batch->isnull[i][row])
				sample->values[position] = clipped(output->type, batch->values[i][row]);
		}
		caller = MemoryContextSwitchTo(sample->context);
		sample->rows[place] = heap_form_tuple(sample->description, sample->values, sample->isnull);
		MemoryContextSwitchTo(caller);
	}
}

static int
acquire_sample(Relation relation, int level, HeapTuple *rows, int capacity, double *total,
			   double *dead)
{
	MemoryContext scan_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed analyze", ALLOCSET_DEFAULT_SIZES);
	MemoryContext batch_context =
		AllocSetContextCreate(scan_context, "hivefed batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scan_context);
	HfRequest request = whole_table(relation);
	const HfConnector *connector = request.table->login->connector;
	HfCounters counters = {{0}};
	HfSplits splits = connector->splits(&request, &counters);
	void *reader = splits.splits ? connector->open(&request, &splits, &counters) : NULL;
	Sample sample = {.description = RelationGetDescr(relation),
					 .columns = request.outputs,
					 .values = palloc0(sizeof(Datum) * request.table->ncolumns),
					 .isnull = palloc(request.table->ncolumns),
					 .context = caller,
					 .rows = rows,
					 .capacity = capacity,
					 .to_skip = -1};

	memset(sample.isnull, true, request.table->ncolumns);
	reservoir_init_selection_state(&sample.reservoir, capacity);
	while (reader)
	{
		const HfBatch *batch;

		hf_vacuum_delay_point();
		MemoryContextReset(batch_context);
		MemoryContextSwitchTo(batch_context);
		batch = connector->next_batch(reader);
		if (!batch)
			break;
		sample_batch(&sample, batch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scan_context);

	*total = (double) sample.seen;
	*dead = 0;
	ereport(level, (errmsg("\"%s\": table contains %.0f rows, %d rows in sample",
						   RelationGetRelationName(relation), *total, sample.size)));
	return sample.size;
}

static bool
analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
	HfRequest request = whole_table(relation);
	double bytes = request.table->login->connector->estimate(&request).bytes;

	/* An inheritance parent takes no sample from a child without pages. */
	*pages = (BlockNumber) Min(bytes / BLCKSZ + 1, PG_INT32_MAX);
	*acquire = acquire_sample;
	return true;
}

void
hf_add_analyze_callbacks(FdwRoutine *routine)
{
	routine->AnalyzeForeignTable = analyze_table;
}
