/*
 * connector.c
 *		The wrapper hivefed_solr: its options, and its entries.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"

#include "solr/connector.h"
#include "solr/describe.h"
#include "solr/filter.h"
#include "solr/pending.h"
#include "solr/readers.h"
#include "solr/write.h"

/* Guesses for the planner.  An index spares Solr a look at most documents. */
#define DOCUMENT_BYTES 100
#define DOCUMENT_COST 0.05

typedef struct Reading
{
	const HfSolrReader *reader;
	void *state;
} Reading;

/* The value is not shown, since it may hold a secret. */
static void
reject_unseen(const char *name, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
					errmsg("invalid value for option \"%s\"", name), errhint("%s", hint)));
}

static void
check_url(const char *name, const char *value)
{
	const char *fault = hf_http_url_fault(value);

	if (fault)
		reject_unseen(name, psprintf("%s For example: http://localhost:8983/solr.", fault));
}

static void
check_token(const char *name, const char *value)
{
	if (hf_matches("[^!-~]", value))
		reject_unseen(name,
					  "It must be printable ASCII without spaces, and without the word Bearer.");
}

static void
check_user(const char *name, const char *value)
{
	if (strchr(value, ':'))
		reject_unseen(name, "It must not have a colon.");
}

static void
check_collection(const char *name, const char *value)
{
	if (!hf_solr_is_index_name(value))
		hf_option_reject(name, value, "It must be one name, of letters, digits and \"_-.\".");
}

static void
check_qs(const char *name, const char *value)
{
	hf_solr_parse_fixed(value);
}

static void
check_facet_mapping(const char *name, const char *value)
{
	if (!hf_solr_is_listed(list_make3("ranges", "fields", "queries"), value))
		hf_option_reject(name, value, "It must be ranges, fields or queries.");
}

static const HfOption options[] = {
	{.name = "url", .places = HF_ON_SERVER, .check = check_url},
	{.name = "direct", .places = HF_ON_SERVER, .type = HF_OPTION_BOOL, .default_value = "false"},
	HF_TIMEOUT_OPTION("connect_timeout", "10"),
	HF_TIMEOUT_OPTION("read_timeout", "600"),
	{.name = "user", .places = HF_ON_MAPPING, .check = check_user},
	{.name = "password", .places = HF_ON_MAPPING},
	{.name = "token", .places = HF_ON_MAPPING, .check = check_token},
	{.name = "collection", .places = HF_ON_TABLE, .check = check_collection},
	{.name = "qs", .places = HF_ON_TABLE, .check = check_qs},
	{.name = "facet_mapping", .places = HF_ON_TABLE, .check = check_facet_mapping},
	{.name = "fetch_size",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .type = HF_OPTION_INTEGER,
	 .default_value = "500000",
	 .min = 1,
	 .max = PG_INT32_MAX},
	{.name = NULL}};

static void
check_options(const HfOptions *given, int place)
{
	bool has_user = hf_option(given, "user") != NULL;

	if (place == HF_ON_SERVER && !hf_option(given, "url"))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("a Solr server needs the option \"url\""),
						errhint("For example: OPTIONS (url 'http://localhost:8983/solr').")));
	if (has_user != (hf_option(given, "password") != NULL) ||
		(has_user && hf_option(given, "token")))
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				 errmsg("a login to Solr is either \"user\" with \"password\", or \"token\"")));
}

static void
authorize(const HfLogin *login)
{
	check_options(&login->options, HF_ON_SERVER);
	if (!hf_option(&login->options, "password") && !hf_option(&login->options, "token"))
		hf_login_require_trust(login);
}

static void
report_unreadable(const HfTable *table, const HfColumn *column)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot read column \"%s\" of foreign table \"%s\"", column->name, table->name),
			 hf_solr_column(table, column)->codec.field->is_hidden
				 ? errdetail("Solr gives a field with such a name only if it is stored, or has "
							 "useDocValuesAsStored.")
				 : errdetail("Its Solr field is not stored and has no docValues."),
			 errhint("Leave it out of the query. It can be searched with the operator @@@.")));
}

static const HfSolrReader *
reader_for(const HfRequest *request)
{
	if (((const HfSolrSource *) request->table->remote)->facet_mapping)
		return &hf_solr_facet_table_reader;
	return request->grouped ? &hf_solr_group_reader : &hf_solr_document_reader;
}

static bool
accepts(const HfRequest *request)
{
	return reader_for(request)->accepts(request);
}

static HfEstimate
estimate(const HfRequest *request)
{
	const HfSolrSource *source = request->table->remote;
	double rows = (double) hf_solr_document_estimate(source->client, source->collection);

	if (source->facet_mapping)
		rows = sqrt(rows);
	return (HfEstimate){rows, rows, rows * DOCUMENT_BYTES, DOCUMENT_COST, .max_splits = 1};
}

static double
rows_read(const HfTable *table, List *conditions, double all_rows)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		const HfExpr *condition = lfirst(cell);
		const HfColumn *column =
			condition->kind == HF_EQUAL ? hf_expr_arg(condition, 0)->column : NULL;

		if (column && hf_solr_is_key(table->remote, hf_solr_column(table, column)->codec.field))
			return 1;
	}
	return all_rows;
}

/* One split: the shards are looked up only if the result turns out to be large. */
static HfSplits
list_splits(const HfRequest *request, HfCounters *counters)
{
	bytea *nothing = cstring_to_text("");

	hf_solr_require_no_pending(request->table);
	return (HfSplits){nothing, list_make1(nothing)};
}

static void *
open_reading(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	Reading *reading = palloc(sizeof(Reading));

	reading->reader = reader_for(request);
	reading->state = reading->reader->open(request, counters);
	return reading;
}

static HfBatch *
next_batch(void *state)
{
	const Reading *reading = state;

	return reading->reader->next_batch(reading->state);
}

static HfExplanation
explain(const HfRequest *request)
{
	return (HfExplanation){"Solr Request", hf_solr_show(reader_for(request)->params(request))};
}

const HfConnector hf_solr_connector = {
	.name = "hivefed_solr",
	.options = options,
	.counter_labels = {[HF_SOLR_REQUESTS] = "Requests",
					   [HF_SOLR_DOCUMENTS] = "Documents Read",
					   [HF_SOLR_BUCKETS] = "Buckets Read",
					   [HF_SOLR_EXPORTS] = "Exports",
					   [HF_SOLR_PAGES] = "Pages"},
	.leader_only = true,
	.keys_at_once = 10000,
	.key_cost = 3,
	.check_options = check_options,
	.authorize = authorize,
	.connect = hf_solr_connect,
	.list_tables = hf_solr_list_tables,
	.describe_tables = hf_solr_describe_tables,
	.resolve = hf_solr_resolve,
	.unreadable = report_unreadable,
	.rate_condition = hf_solr_rate_condition,
	.accepts = accepts,
	.estimate = estimate,
	.rows_read = rows_read,
	.splits = list_splits,
	.open = open_reading,
	.next_batch = next_batch,
	.begin_write = hf_solr_begin_write,
	.write_row = hf_solr_write_row,
	.end_write = hf_solr_end_write,
	.explain = explain,
};
