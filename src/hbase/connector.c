/*
 * connector.c
 *		The wrapper hivefed_hbase: its options, its tables, and its entries.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"

#include "cells/mapping.h"
#include "core/names.h"
#include "hbase/changes.h"
#include "hbase/connector.h"
#include "hbase/reader.h"

#define GUESSED_CELLS_PER_MAP 8

static const HfMethod list_tables_method = {"MasterService", "ListTableNamesByNamespace",
											&hb__table_names__descriptor};

static void
check_mapping(const char *name, const char *value)
{
	hf_mapping_parse(value, true);
}

static const HfOption options[] = {
	HF_HBASE_OPTIONS,
	{.name = "mapping", .places = HF_ON_TABLE, .check = check_mapping},
	HF_MAPPING_OPTIONS,
	{.name = "match_prefixes",
	 .places = HF_ON_TABLE,
	 .type = HF_OPTION_BOOL,
	 .default_value = "true"},
	{.name = "hide_prefixes",
	 .places = HF_ON_TABLE,
	 .type = HF_OPTION_BOOL,
	 .default_value = "false"},
	{.name = NULL},
};

static void
check_options(const HfOptions *given, int place)
{
	hf_hbase_check_server(given, place);
	if (place == HF_ON_TABLE && !hf_option(given, "mapping"))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("an HBase table needs the option \"mapping\""),
						errhint("For example: OPTIONS (mapping ':key,cf:name,cf:age#b').")));
}

static void
resolve(HfTable *table, bool planning)
{
	const HfOptions *given = &table->options;
	HfHBaseTable *remote = palloc0(sizeof(HfHBaseTable));
	const char *name = hf_option(given, "table_name");
	HfMapping mapping = hf_mapping_from_options(given);
	ListCell *cell;

	check_options(given, HF_ON_TABLE);
	mapping.entries =
		hf_mapping_parse(hf_option(given, "mapping"), hf_option_bool(given, "match_prefixes"));
	mapping.hides_prefixes = hf_option_bool(given, "hide_prefixes");
	hf_mapping_apply(&mapping, table, &remote->layout);
	foreach(cell, remote->layout.proof)
		remote->cells_per_row +=
			((HfCellName *) lfirst(cell))->is_prefix ? GUESSED_CELLS_PER_MAP : 1;
	remote->name = hf_table_name_normalize(hf_to_utf8(name ? name : table->name));
	table->remote = remote;
}

static char *
text_of(ProtobufCBinaryData name)
{
	return hf_from_utf8(pnstrdup((const char *) hf_from_wire(name).data, name.len));
}

static void *
ask_master(const HfLogin *login, const char *schema, const HfMethod *method, const void *message)
{
	HfReply reply;

	if (hf_master_call(hf_connection_get(login), method, message, &reply))
		return reply.message;
	if (strcmp(reply.failure.exception, "NamespaceNotFoundException") == 0)
		ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
						errmsg("HBase namespace \"%s\" does not exist on server \"%s\"", schema,
							   login->server_name),
						errhint("Tables without a namespace are in \"default\".")));
	hf_failure_raise(&reply.failure, login, NULL);
}

static List *
list_tables(const HfLogin *login, const char *schema)
{
	Hb__Namespace request = HB__NAMESPACE__INIT;
	const Hb__TableNames *answer;
	List *names = NIL;

	request.name = hf_to_utf8(schema);
	answer = ask_master(login, schema, &list_tables_method, &request);
	for (size_t i = 0; i < answer->n_names; i++)
		names = lappend(names, text_of(answer->names[i]->name));
	return names;
}

static HfRemoteTable *
describe(const char *schema, const Hb__Table *found)
{
	HfRemoteTable *table = palloc0(sizeof(HfRemoteTable));
	HfRemoteColumn *column = palloc(sizeof(HfRemoteColumn));
	StringInfo mapping = makeStringInfo();

	table->name = text_of(found->name->name);
	*column = (HfRemoteColumn){
		.name = "key", .type = TEXTOID, .typmod = -1, .collation = C_COLLATION_OID};
	table->columns = list_make1(column);
	appendStringInfoString(mapping, ":key");
	for (size_t i = 0; i < found->n_families; i++)
	{
		const char *family = text_of(found->families[i]->name);

		/* Phoenix keeps local indexes in these. */
		if (strncmp(family, "L#", 2) == 0)
			continue;
		if (strpbrk(family, ",#") || family[0] == ' ')
			table->refusal = psprintf("No mapping can name its family \"%s\".", family);
		column = palloc(sizeof(HfRemoteColumn));
		*column = (HfRemoteColumn){.name = family, .type = JSONBOID, .typmod = -1};
		table->columns = lappend(table->columns, column);
		appendStringInfo(mapping, ",%s:", family);
	}
	table->options =
		list_make2(hf_option_make("table_name", hf_table_name_join(schema, table->name)),
				   hf_option_make("mapping", mapping->data));
	return table;
}

static List *
describe_tables(const HfLogin *login, const char *schema, List *names)
{
	Hb__TableNames request = HB__TABLE_NAMES__INIT;
	const Hb__Tables *answer;
	List *wanted = NIL;
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, names)
		wanted =
			lappend(wanted, hf_table_name(hf_to_utf8(hf_table_name_join(schema, lfirst(cell)))));
	request.names = hf_message_array(wanted, &request.n_names);
	answer = ask_master(login, schema, &hf_describe_tables_method, &request);
	for (size_t i = 0; i < answer->n_tables; i++)
	{
		if (answer->tables[i]->name)
			tables = lappend(tables, describe(schema, answer->tables[i]));
	}
	return tables;
}

const HfConnector hf_hbase_connector = {
	.name = "hivefed_hbase",
	.options = options,
	.counter_labels = HF_HBASE_COUNTER_LABELS,
	.keys_at_once = 20000,
	.key_cost = 50,
	.takes_alternatives = true,
	.check_options = check_options,
	.authorize = hf_hbase_authorize,
	.connect = hf_cluster_connect,
	.list_tables = list_tables,
	.describe_tables = describe_tables,
	.resolve = resolve,
	.unreadable = hf_cells_unreadable,
	.rate_condition = hf_restriction_rate,
	.accepts = hf_hbase_accepts,
	.estimate = hf_hbase_estimate,
	.rows_read = hf_cells_rows_read,
	.splits = hf_hbase_splits,
	.open = hf_hbase_open,
	.next_batch = hf_hbase_next_batch,
	.begin_write = hf_hbase_begin_write,
	.write_row = hf_hbase_write_row,
	.end_write = hf_hbase_end_write,
	.explain = hf_hbase_explain,
};
