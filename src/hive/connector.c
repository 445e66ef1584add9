/*
 * connector.c
 *		The wrapper hivefed_hive: its options, and its entries.
 */
#include "postgres.h"

#include "pgtime.h"
#include "utils/builtins.h"

#include "core/names.h"
#include "core/security_options.h"
#include "hive/connector.h"
#include "hive/counters.h"
#include "hive/describe.h"
#include "hive/engine_result.h"
#include "hive/engine_scan.h"
#include "hive/file_schema.h"
#include "hive/handover.h"
#include "hive/metastore_client.h"
#include "hive/remote/link.h"
#include "hive/remote/reader.h"
#include "hive/remote/scan.h"
#include "hive/splits.h"
#include "hive/storage_settings.h"
#include "hive/write/insert.h"
#include "hive/write/pending.h"
#include "hive/write/remove.h"
#include "hive/write/target.h"

static void
check_metastore(const char *name, const char *value)
{
	hf_site_parse_uris(value, "option \"metastore\"");
}

static void
check_directory(const char *name, const char *value)
{
	if (!hf_option_path(value))
		hf_option_reject(name, value, "It must be an absolute path on the database server.");
}

static void
check_directories(const char *name, const char *value)
{
	ListCell *cell;

	foreach(cell, hf_split_commas(value))
		check_directory(name, lfirst(cell));
}

/* PostgreSQL also takes any letter case and POSIX rules such as UTC+3, but the engine does not. */
static void
check_time_zone(const char *name, const char *value)
{
	pg_tz *zone = hf_matches("^([A-Za-z]+|[A-Za-z]+/[\\w/+-]+)$", value) ? pg_tzset(value) : NULL;

	if (!zone || strcmp(pg_get_timezone_name(zone), value) != 0)
		hf_option_reject(name, value,
						 "It must be an IANA time zone name, such as Europe/Paris or UTC.");
}

static const HfOption options[] = {
	{.name = "metastore", .places = HF_ON_SERVER, .check = check_metastore},
	{.name = "hive_site",
	 .places = HF_ON_SERVER,
	 .privilege = HF_FILE_READER,
	 .check = hf_option_check_file},
	{.name = "warehouse",
	 .places = HF_ON_SERVER,
	 .privilege = HF_FILE_READER,
	 .check = check_directory},
	{.name = "allowed_locations",
	 .places = HF_ON_SERVER,
	 .privilege = HF_FILE_READER,
	 .check = check_directories},
	{.name = "allow_writes",
	 .places = HF_ON_SERVER,
	 .type = HF_OPTION_BOOL,
	 .default_value = "false",
	 .privilege = HF_SUPERUSER},
	HF_TIMEOUT_OPTION("connect_timeout", "10"),
	HF_TIMEOUT_OPTION("read_timeout", "120"),
	{.name = "time_zone",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .default_value = "UTC",
	 .check = check_time_zone},
	HF_STORAGE_OPTIONS,
	{.name = "hiveserver2", .places = HF_ON_SERVER, .check = hf_remote_link_check_address},
	{.name = "hiveserver2_auth",
	 .places = HF_ON_SERVER,
	 .default_value = "plain",
	 .check = hf_remote_link_check_auth},
	HF_SERVICE_OPTIONS("hiveserver2_"),
	{.name = "execution",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .default_value = "auto",
	 .check = hf_check_execution},
	{.name = "remote_threshold",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .default_value = "100GB",
	 .check = hf_check_size},
	{.name = "hbase_server", .places = HF_ON_SERVER},
	{.name = "accumulo_server", .places = HF_ON_SERVER},
	{.name = "user", .places = HF_ON_MAPPING},
	{.name = "password", .places = HF_ON_MAPPING},
	{.name = "schema_name", .places = HF_ON_TABLE},
	{.name = "table_name", .places = HF_ON_TABLE},
	{.name = NULL}};

static void
check_options(const HfOptions *given, int place)
{
	int catalogs = (hf_option(given, "metastore") != NULL) +
				   (hf_option(given, "hive_site") != NULL) +
				   (hf_option(given, "warehouse") != NULL);

	if (place == HF_ON_SERVER && catalogs != 1)
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("a Hive server needs exactly one of the options \"metastore\", "
							   "\"hive_site\" and \"warehouse\""),
						errhint("For example: OPTIONS (metastore 'thrift://host:9083').")));
	if (hf_option(given, "warehouse") && hf_option(given, "hiveserver2"))
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				 errmsg("the option \"hiveserver2\" needs a metastore"),
				 errhint("Name HiveServer2's own metastore in the place of \"warehouse\".")));
}

static void
authorize(const HfLogin *login)
{
	check_options(&login->options, HF_ON_SERVER);
	if (!hf_option(&login->options, "warehouse"))
		hf_login_require_trust(login);
}

static void
resolve(HfTable *table, bool planning)
{
	if (pg_strcasecmp(hf_option(&table->options, "execution"), "remote") != 0)
		hf_engine_warm_up();
	hf_source_attach(table, planning);
}

/* What reads a scan's rows: one of the two. */
typedef struct Reader
{
	HfRemoteReader *remote;
	void *engine;
} Reader;

static HfFit
rate_condition(const HfTable *table, const HfExpr *condition)
{
	HfRequest request = {.table = unconstify(HfTable *, table), .limit = -1};

	if (!hf_needs_remote(&request))
		return hf_engine_rate_condition(table, condition);
	request.conditions = list_make1(unconstify(HfExpr *, condition));
	return hf_remote_refusal(&request) ? HF_FIT_NONE : HF_FIT_EXACT;
}

static const char *
refusal(const HfRequest *request)
{
	return hf_needs_remote(request) ? hf_remote_refusal(request) : hf_engine_refusal(request);
}

static bool
accepts(const HfRequest *request)
{
	return refusal(request) == NULL;
}

static HfEstimate
estimate(const HfRequest *request)
{
	return hf_needs_remote(request) ? hf_remote_estimate(request) : hf_hive_estimate(request);
}

static HfSplits
list_table_splits(const HfRequest *request, HfCounters *counters)
{
	const HfSource *source = request->table->remote;
	HfSplits splits = hf_hive_splits(request, counters);

	if (source->access->warehouse)
		hf_require_columns_in_files(request->table, &splits);
	return splits;
}

static HfSplits
list_splits(const HfRequest *request, HfCounters *counters)
{
	HfSplits all = {0};
	ListCell *cell;

	if (hf_take_remote_route(request))
		return hf_remote_splits(request, counters);
	if (!request->select)
		return list_table_splits(request, counters);
	foreach(cell, request->inputs)
	{
		HfSplits *own = palloc(sizeof(HfSplits));

		*own = list_table_splits(lfirst(cell), counters);
		all.splits = list_concat(all.splits, own->splits);
		all.of_inputs = lappend(all.of_inputs, own);
	}
	return all;
}

/* Rows from HiveServer2 reach a destination through PostgreSQL. */
static void *
open_reader(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	Reader *reader = palloc0(sizeof(Reader));

	if (hf_splits_are_remote(splits))
		reader->remote = hf_remote_open_splits(request, splits);
	else if (request->destination)
		hf_hive_copy(request, splits, counters);
	else
		reader->engine = hf_engine_open(request, splits, counters);
	return reader->remote || reader->engine ? reader : NULL;
}

static HfBatch *
next_batch(void *argument)
{
	const Reader *reader = argument;

	return reader->remote ? hf_remote_next_batch(reader->remote)
						  : hf_engine_next_batch(reader->engine);
}

/* Nothing is written by way of HiveServer2. */
static void
require_own_files(const HfTable *table, const char *action)
{
	const HfSource *source = table->remote;
	const HfProblem *problem = source->local_problem;

	if (problem)
		hf_write_problem_raise(
			&(HfProblem){problem->sqlstate, problem->reason, "Change it in Hive."}, action,
			source->descriptor);
}

static void *
begin_write(const HfTable *table, HfWriteKind kind)
{
	require_own_files(table, "write to");
	return hf_hive_begin_write(table, kind);
}

static void
truncate_table(const HfTable *table)
{
	require_own_files(table, "truncate");
	hf_hive_truncate(table);
}

static HfExplanation
explain(const HfRequest *request)
{
	if (hf_explains_remote_route(request))
		return (HfExplanation){"HiveServer2 SQL", hf_remote_explain(request)};
	return (HfExplanation){"Engine SQL", hf_engine_explain(request)};
}

static void
report_unreadable(const HfTable *table, const HfColumn *column)
{
	const HfSource *source = table->remote;

	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot read column \"%s\" of Hive table \"%s\": type %s is not supported",
					column->name, hf_table_label(source->descriptor),
					source->access->warehouse
						? format_type_be(column->type)
						: hf_printable(source->binding.fields[column->attnum - 1]->type)),
			 errhint("Leave the column out of the query; the others can be read.")));
}

const HfConnector hf_hive_connector = {
	.name = "hivefed_hive",
	.options = options,
	.counter_labels = {[HF_PARTITIONS_READ] = "Partitions Read",
					   [HF_PARTITIONS_SKIPPED] = "Partitions Skipped",
					   [HF_PARTITIONS_FETCHED] = "Partitions Fetched",
					   [HF_BLOCKS_READ] = "Blocks Read",
					   [HF_BLOCKS_SKIPPED] = "Blocks Skipped",
					   [HF_BYTES_READ] = "Bytes Read"},
	.keys_at_once = 50000,
	.key_cost = 120,
	.works_ahead = true,
	.check_options = check_options,
	.authorize = authorize,
	.connect = hf_metastore_connect,
	.list_tables = hf_hive_list_tables,
	.describe_tables = hf_hive_describe_tables,
	.resolve = resolve,
	.unreadable = report_unreadable,
	.rate_condition = rate_condition,
	.accepts = accepts,
	.refusal = refusal,
	.estimate = estimate,
	.splits = list_splits,
	.open = open_reader,
	.next_batch = next_batch,
	.begin_write = begin_write,
	.write_row = hf_hive_write_row,
	.end_write = hf_hive_end_write,
	.only_inserts = true,
	.can_copy = hf_hive_can_copy,
	.truncate = truncate_table,
	.holds_writes = hf_has_pending_steps,
	.explain = explain,
};
