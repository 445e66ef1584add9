/*
 * plan.c
 *		What to ask the region servers for, to answer a request.
 *
 * A server leaves out a row that has none of the cells asked for.  So a query that needs
 * few columns, or none, still has to ask for whatever proves that a row exists.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "hbase/filters.h"
#include "hbase/plan.h"
#include "hbase/scanner.h"

/* A server tries each on every row. */
#define MAX_FILTER_SPANS 16

/* Of a row's cells, a scan must need more than one in so many to ask for all. */
#define WHOLE_FAMILY_SHARE 2

static bool
is_count_of_rows(const HfExpr *expr)
{
	return expr->kind == HF_COUNT && expr->args == NIL && !expr->filter;
}

static bool
only_counts(const HfRequest *request)
{
	ListCell *cell;

	foreach(cell, request->outputs)
	{
		if (!is_count_of_rows(lfirst(cell)))
			return false;
	}
	return request->grouped && !request->group_by && !request->having && !request->order_by &&
		   request->offset == 0 && request->limit == -1;
}

bool
hf_hbase_accepts(const HfRequest *request)
{
	const HfHBaseTable *remote = request->table->remote;
	bool reversed;

	if (request->grouped)
		return only_counts(request);
	return hf_decoder_gives(request->outputs) &&
		   hf_key_gives_order(&remote->layout.key, request, &reversed);
}

static List *
covering_span(List *spans)
{
	HfSpan *cover = hf_span(((HfSpan *) linitial(spans))->low, ((HfSpan *) linitial(spans))->high);
	ListCell *cell;

	foreach(cell, spans)
	{
		const HfSpan *span = lfirst(cell);

		if (cover->low.data && (!span->low.data || hf_bytes_compare(span->low, cover->low) < 0))
			cover->low = span->low;
		if (cover->high.data && (!span->high.data || hf_bytes_compare(span->high, cover->high) > 0))
			cover->high = span->high;
	}
	return list_make1(cover);
}

/* Where an empty cell is NULL, no span may hold it. */
static bool
make_exact(const HfCodec *codec, List *spans)
{
	bool exact = codec->null_marker.data && codec->null_marker.size == 0;
	ListCell *cell;

	foreach(cell, exact ? spans : NIL)
	{
		HfSpan *span = lfirst(cell);

		exact &= !span->loose;
		if (span->low.size > 0)
			continue;
		span->low = HF_NO_BYTES;
		span->excludes_low = true;
	}
	return exact;
}

/* A NULL may be any bytes that do not parse, so no filter can find it. */
static Hb__Named *
filter_for(HfReadPlan *plan, const HfRestriction *restriction, bool *needs_cell)
{
	const HfPlacement *placement = restriction->placement;
	bool passes_missing = placement->has_default &&
						  hf_restriction_allows(restriction, placement->default_value, false);
	List *spans;

	if (placement->kind != HF_IN_CELL || placement->slot != 0 || restriction->domain->null_allowed)
		return NULL;
	if (!hf_domain_spans(placement->codec, restriction->domain, &spans) || spans == NIL)
		spans = list_make1(hf_span((HfBytes){0}, (HfBytes){0}));
	else if (list_length(spans) > MAX_FILTER_SPANS)
		spans = covering_span(spans);
	else
		plan->exact_filters += make_exact(placement->codec, spans);
	*needs_cell = !passes_missing;
	return hf_filter_values(&placement->cell, spans, passes_missing);
}

static bool
proves_row(const HfReadPlan *plan, const HfCellName *name)
{
	return hf_layout_proves(&plan->remote->layout, name->family, name->qualifier);
}

/* "proven" says whether a row that passes them is known to exist. */
static List *
filters_on_values(HfReadPlan *plan, bool *proven)
{
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, plan->decoder->restrictions)
	{
		const HfPlacement *placement = ((HfRestriction *) lfirst(cell))->placement;
		bool needs_cell = false;
		Hb__Named *filter = filter_for(plan, lfirst(cell), &needs_cell);

		if (!filter)
			continue;
		filters = lappend(filters, filter);
		plan->filtered = lappend(plan->filtered, unconstify(HfColumn *, placement->column));
		*proven |= needs_cell && proves_row(plan, &placement->cell);
	}
	return filters;
}

static bool
has_partial_family(List *names)
{
	ListCell *cell;

	foreach(cell, names)
	{
		if (((HfCellName *) lfirst(cell))->is_prefix &&
			((HfCellName *) lfirst(cell))->qualifier.size)
			return true;
	}
	return false;
}

/* Passes the needed cells and each row's first, which must be proof.  NULL if it cannot. */
static Hb__Named *
thinning_filter(const HfReadPlan *plan)
{
	List *needed = plan->decoder->fetch.needed;
	Hb__Named *qualifiers = hf_filter_qualifiers(needed);
	ListCell *cell;

	/* In a reversed scan, a list of alternatives seeks past the cells that they ask for. */
	if (needed && plan->spec.reversed)
		return NULL;
	foreach(cell, needed)
	{
		if (!qualifiers || !proves_row(plan, lfirst(cell)))
			return NULL;
	}
	return hf_filter_any(list_make2(hf_filter_first_cell(), qualifiers));
}

static HfSelection
select_cells(List *names, List *filters)
{
	HfSelection selection = {.filter = hf_filter_all(list_copy(filters))};

	selection.columns = hf_columns_of(names, &selection.ncolumns);
	return selection;
}

static void
choose_cells(HfReadPlan *plan)
{
	const HfHBaseTable *remote = plan->remote;
	const HfFetch *fetch = &plan->decoder->fetch;
	bool proven = false;
	Hb__Named *qualifiers = NULL;

	plan->cells = list_concat_unique_ptr(list_copy(remote->layout.proof), fetch->needed);
	if (remote->scan_attributes)
	{
		plan->spec.cells = select_cells(plan->cells, NIL);
		return;
	}

	plan->filters = filters_on_values(plan, &proven);
	if (proven && !fetch->needs_all)
		plan->cells = fetch->needed;
	if (has_partial_family(plan->cells))
		qualifiers = hf_filter_qualifiers(plan->cells);
	else if (!fetch->needs_all && plan->filters == NIL &&
			 (plan->cells == NIL || list_difference_ptr(plan->cells, fetch->needed) != NIL))
	{
		qualifiers = thinning_filter(plan);
		plan->thinned = qualifiers != NULL;
	}
	plan->spec.cells = select_cells(
		plan->cells,
		list_concat_copy(plan->filters,
						 list_make2(qualifiers, fetch->needed ? NULL : hf_filter_no_values())));
}

/* A server picks cells more slowly than it sends them.  So a scan that needs many tries that. */
static void
try_whole_families(HfReadPlan *plan)
{
	const HfFetch *fetch = &plan->decoder->fetch;
	HfSelection *wider;

	if (plan->remote->scan_attributes || plan->filters || plan->request->limit >= 0 ||
		plan->cells == NIL ||
		(!fetch->needs_all &&
		 list_length(fetch->needed) * WHOLE_FAMILY_SHARE <= plan->remote->cells_per_row))
		return;
	wider = palloc(sizeof(HfSelection));
	*wider = select_cells(plan->cells, NIL);
	for (size_t i = 0; i < wider->ncolumns; i++)
		wider->columns[i]->n_qualifiers = 0;
	plan->spec.wider = wider;
}

HfReadPlan *
hf_hbase_plan(const HfRequest *request)
{
	HfReadPlan *plan = palloc0(sizeof(HfReadPlan));
	const HfHBaseTable *remote = request->table->remote;

	plan->request = request;
	plan->remote = remote;
	plan->decoder = hf_decoder_create(request);
	plan->decoder->fetch.needs_all |= plan->decoder->gives_row_id;
	hf_key_gives_order(&remote->layout.key, request, &plan->spec.reversed);
	choose_cells(plan);
	try_whole_families(plan);

	plan->spec.table = remote->name;
	plan->spec.attributes = remote->scan_attributes;
	plan->spec.reply_bytes = (int) hf_option_number(&request->table->options, "fetch_bytes");
	return plan;
}

bool
hf_hbase_plan_is_exact(const HfReadPlan *plan)
{
	List *on_keys = NIL;
	ListCell *cell;

	foreach(cell, plan->decoder->restrictions)
	{
		if (((HfRestriction *) lfirst(cell))->placement->kind == HF_IN_KEY)
			on_keys = lappend(on_keys, lfirst(cell));
	}
	return list_length(on_keys) + plan->exact_filters == list_length(plan->decoder->restrictions) &&
		   hf_key_set_of(&plan->remote->layout.key, on_keys).exact;
}

static HfBytes
shorten_bound(HfBytes bound)
{
	return bound.size > HF_HBASE_MAX_KEY_BYTES
			   ? hf_prefix_stop((HfBytes){bound.data, HF_HBASE_MAX_KEY_BYTES})
			   : bound;
}

/* HBase refuses a bound that is longer than a key may be.  These ranges hold the same keys. */
static List *
with_short_bounds(List *ranges)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, ranges)
	{
		HfKeyRange *range = lfirst(cell);
		bool has_start = range->start.size > 0;

		*range = (HfKeyRange){shorten_bound(range->start), shorten_bound(range->stop)};
		if ((range->start.size > 0) == has_start && hf_key_before(range->start, range->stop))
			result = lappend(result, range);
	}
	return result;
}

HfSplits
hf_hbase_splits(const HfRequest *request, HfCounters *counters)
{
	const HfHBaseTable *remote = request->table->remote;
	List *restrictions = hf_restrictions_of(&remote->layout, request->conditions);
	List *ranges = with_short_bounds(hf_key_ranges_of(&remote->layout, request, restrictions));
	HfSplits splits = {.shared = hf_key_ranges_pack(NIL)};
	ListCell *cell;

	foreach(cell, hf_scanner_divide(hf_connection_get(request->table->login), remote->name, ranges))
		splits.splits = lappend(splits.splits, hf_key_ranges_pack(lfirst(cell)));
	return splits;
}

static void
explain_cells(StringInfo text, const HfReadPlan *plan)
{
	List *names = plan->thinned ? plan->decoder->fetch.needed : plan->cells;
	ListCell *cell;

	appendStringInfoString(text, plan->thinned ? "; cells first"
								 : names	   ? "; cells"
											   : "; all cells");
	foreach(cell, names)
	{
		const HfCellName *name = lfirst(cell);
		bool covered = false;

		for (int i = 0; i < foreach_current_index(cell); i++)
			covered |= hf_cell_name_covers(list_nth(names, i), name->family, name->qualifier) &&
					   !name->is_prefix;
		if (!covered)
			appendStringInfo(text, " %s:%s%s", hf_bytes_show(name->family),
							 hf_bytes_show(name->qualifier), name->is_prefix ? "*" : "");
	}
	foreach(cell, plan->filtered)
		appendStringInfo(text, "%s%s", cell == list_head(plan->filtered) ? "; filter on " : ", ",
						 quote_identifier(((HfColumn *) lfirst(cell))->name));
}

HfExplanation
hf_hbase_explain(const HfRequest *request)
{
	const HfReadPlan *plan = hf_hbase_plan(request);
	StringInfo text = makeStringInfo();

	hf_key_ranges_explain(
		text, hf_key_set_of(&plan->remote->layout.key, plan->decoder->restrictions).ranges,
		request->conditions);
	explain_cells(text, plan);
	if (request->order_by)
		appendStringInfoString(text, plan->spec.reversed ? "; in reverse order" : "; in order");
	if (request->limit != -1)
		appendStringInfoString(text, "; limited");
	if (only_counts(request))
		appendStringInfoString(text, "; counted");
	return (HfExplanation){"HBase Request", text->data};
}
