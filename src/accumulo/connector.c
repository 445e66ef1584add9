/*
 * connector.c
 *		The wrapper hivefed_accumulo: its options, its tables, and its entries.
 */
#include "postgres.h"

#include "accumulo/syntax.h"
#include "accumulo/table.h"
#include "cells/restrictions.h"
#include "core/names.h"
#include "net/endpoints.h"

/* What a server may hold in memory, where the metadata does not count it. */
#define UNCOUNTED_ROWS 30000

static void
check_hosts(const char *name, const char *value)
{
	if (!hf_endpoints_parse(value, HF_ZOOKEEPER_PORT))
		hf_option_reject(
			name, value,
			"It must be a list of hosts, with or without ports, such as a:2181,b:2181.");
}

static void
check_instance(const char *name, const char *value)
{
	if (strchr(value, '/') || value[0] == '.')
		hf_option_reject(name, value, "It must be the instance's name, without a path.");
}

static void
check_mapping(const char *name, const char *value)
{
	hf_accumulo_mapping_parse(value);
}

static void
check_visibility(const char *name, const char *value)
{
	if (!hf_accumulo_label_is_valid(value))
		hf_option_reject(
			name, value,
			"It must be a visibility expression such as a&(b|c). Mixing & and | takes "
			"parentheses, and other characters than letters, digits and \"_-:./\" take double quotes.");
}

static const HfOption options[] = {
	{.name = "instance", .places = HF_ON_SERVER, .check = check_instance},
	{.name = "zookeepers", .places = HF_ON_SERVER, .check = check_hosts},
	HF_TIMEOUT_OPTION("connect_timeout", "10"),
	HF_TIMEOUT_OPTION("read_timeout", "120"),
	HF_TIMEOUT_OPTION("retry_timeout", "60"),
	{.name = "concurrent_tablets",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .type = HF_OPTION_INTEGER,
	 .default_value = "8",
	 .min = 1,
	 .max = HF_ACCUMULO_MAX_SESSIONS},
	{.name = "user", .places = HF_ON_MAPPING},
	{.name = "password", .places = HF_ON_MAPPING},
	{.name = "table_name", .places = HF_ON_TABLE},
	{.name = "mapping", .places = HF_ON_TABLE, .check = check_mapping},
	{.name = "authorizations", .places = HF_ON_TABLE},
	{.name = "visibility", .places = HF_ON_TABLE, .check = check_visibility},
	HF_MAPPING_OPTIONS,
	{.name = NULL},
};

static void
require_options(const HfOptions *given, const char *first, const char *second, const char *example)
{
	if (!hf_option(given, first) || !hf_option(given, second))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("Accumulo needs the option \"%s\"",
							   hf_option(given, first) ? second : first),
						errhint("For example: %s.", example)));
}

static void
check_options(const HfOptions *given, int place)
{
	if (place == HF_ON_SERVER)
		require_options(given, "instance", "zookeepers",
						"OPTIONS (instance 'main', zookeepers 'a:2181,b:2181')");
	if (place == HF_ON_TABLE)
		require_options(given, "mapping", "mapping", "OPTIONS (mapping 'rowID,cf|name,cf|age')");
}

/* Accumulo checks every login, so no role needs more than its own. */
static void
authorize(const HfLogin *login)
{
	check_options(&login->options, HF_ON_SERVER);
	if (!hf_options_have_tickets(&login->options))
		hf_instance_require_password(login);
}

static void
resolve(HfTable *table, bool planning)
{
	HfAccumuloTable *remote = palloc0(sizeof(HfAccumuloTable));
	const char *name = hf_option(&table->options, "table_name");
	HfMapping mapping = hf_mapping_from_options(&table->options);

	check_options(&table->options, HF_ON_TABLE);
	mapping.entries = hf_accumulo_mapping_parse(hf_option(&table->options, "mapping"));
	mapping.hides_prefixes = true;
	hf_mapping_apply(&mapping, table, &remote->layout);
	remote->instance = hf_connection_get(table->login);
	remote->id = hf_instance_table_id(remote->instance, hf_to_utf8(name ? name : table->name));
	table->remote = remote;
}

static HfEstimate
estimate(const HfRequest *request)
{
	const HfAccumuloTable *remote = request->table->remote;
	const HfTablets *tablets = hf_tablets_of(remote->instance, remote->id);
	int cells_per_row = Max(list_length(remote->layout.proof), 1);
	double rows = tablets->cells / cells_per_row + UNCOUNTED_ROWS;

	return (HfEstimate){rows, rows, tablets->bytes, 10 + 2.0 * cells_per_row, .max_splits = 1};
}

const HfConnector hf_accumulo_connector = {
	.name = "hivefed_accumulo",
	.options = options,
	.counter_labels = {[HF_ACCUMULO_CALLS] = "Remote Calls",
					   [HF_ACCUMULO_SESSIONS] = "Scan Sessions",
					   [HF_ACCUMULO_ROWS] = "Rows Fetched",
					   [HF_ACCUMULO_BYTES] = "Bytes Fetched",
					   [HF_ACCUMULO_RETRIES] = "Retries"},
	.keys_at_once = 20000,
	.key_cost = 100,
	.takes_alternatives = true,
	.check_options = check_options,
	.authorize = authorize,
	.connect = hf_instance_connect,
	.list_tables = hf_accumulo_list_tables,
	.describe_tables = hf_accumulo_describe_tables,
	.resolve = resolve,
	.unreadable = hf_cells_unreadable,
	.rate_condition = hf_restriction_rate,
	.accepts = hf_accumulo_accepts,
	.estimate = estimate,
	.rows_read = hf_cells_rows_read,
	.splits = hf_accumulo_splits,
	.open = hf_accumulo_open,
	.next_batch = hf_accumulo_next_batch,
	.begin_write = hf_accumulo_begin_write,
	.write_row = hf_accumulo_write_row,
	.end_write = hf_accumulo_end_write,
	.explain = hf_accumulo_explain,
};
