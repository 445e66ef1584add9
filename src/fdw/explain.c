/*
 * explain.c
 *		Shows a scan's remote request, and what it read and skipped.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "core/compat.h"
#include "fdw/fdw.h"
#include "fdw/scan.h"

static void
explain_totals(const HfScan *scan, ExplainState *explain)
{
	const char *const *labels = scan->table->login->connector->counter_labels;

	ExplainPropertyInteger("Splits Read", NULL, scan->totals.splits, explain);
	if (scan->ahead)
		ExplainPropertyInteger("Rows Read Ahead", NULL, scan->totals.rows_ahead, explain);
	for (int i = 0; i < HF_MAX_COUNTERS && labels[i]; i++)
		ExplainPropertyInteger(labels[i], NULL, scan->totals.remote.values[i], explain);
}

static char *
name_of(const HfTable *table)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table->relid)),
									  table->name);
}

static char *
describe_filter(const HfTable *table, List *conditions)
{
	return deparse_expression((Node *) make_ands_explicit(conditions),
							  deparse_context_for(table->name, table->relid), false, false);
}

/* They are listed in the order of their numbers in the request. */
static void
explain_inputs(const HfStatement *statement, ExplainState *explain)
{
	List *names = NIL;
	List *filters = NIL;
	ListCell *input;
	ListCell *conditions;

	forboth(input, statement->inputs, conditions, statement->key_conditions)
	{
		const HfTable *table = ((HfRequest *) lfirst(input))->table;

		names = lappend(names, name_of(table));
		if (lfirst(conditions))
			filters = lappend(filters, psprintf("%s %s", quote_identifier(table->name),
												describe_filter(table, lfirst(conditions))));
	}
	ExplainPropertyList("Foreign Tables", names, explain);
	if (filters)
		ExplainPropertyList("Split Filters", filters, explain);
}

static void
explain_reasons(List *reasons, ExplainState *explain)
{
	List *texts = NIL;
	ListCell *cell;

	foreach(cell, reasons)
	{
		if (explain->format == EXPLAIN_FORMAT_TEXT)
			ExplainPropertyText("Stays Local", strVal(lfirst(cell)), explain);
		else
			texts = lappend(texts, strVal(lfirst(cell)));
	}
	if (texts)
		ExplainPropertyList("Stays Local", texts, explain);
}

static bool
is_parameter(const Node *node)
{
	return IsA(node, Param);
}

/* The request may depend on the splits that are left, as far as they are known now. */
static void
set_key_filter(HfRequest *request, List *conditions)
{
	request->key_filter = hf_contains((Node *) conditions, is_parameter)
							  ? NULL
							  : hf_key_filter_make(request->table, conditions);
}

static void
explain_scan(ForeignScanState *node, ExplainState *explain)
{
	HfScan *scan = node->fdw_state;
	const HfQuery *query = scan->query;
	HfRequest *request = hf_scan_make_request(scan, query);
	HfExplanation remote;

	set_key_filter(request, query->parts[HF_KEY_CONDITIONS]);
	for (int i = 0; i < list_length(request->inputs); i++)
		set_key_filter(list_nth(request->inputs, i), list_nth(scan->statement->key_conditions, i));
	if (scan->statement)
		explain_inputs(scan->statement, explain);
	else if (((Scan *) node->ss.ps.plan)->scanrelid == 0)
		ExplainPropertyText("Foreign Table", name_of(scan->table), explain);
	if (query->parts[HF_KEY_CONDITIONS])
		ExplainPropertyText("Split Filter",
							describe_filter(scan->table, query->parts[HF_KEY_CONDITIONS]), explain);
	explain_reasons(query->reasons, explain);
	remote = scan->table->login->connector->explain(request);
	ExplainPropertyText(remote.label, remote.text, explain);
	if (scan->ahead)
		ExplainPropertyBool("Concurrent", true, explain);
	if (explain->analyze)
		explain_totals(scan, explain);
}

void
hf_add_explain_callbacks(FdwRoutine *routine)
{
	routine->ExplainForeignScan = explain_scan;
}
