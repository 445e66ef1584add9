/*
 * connector.c
 *		The wrapper hivefed_phoenix: its options, IMPORT FOREIGN SCHEMA, and its entries.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "hbase/plan.h"
#include "phoenix/aggregates.h"
#include "phoenix/binding.h"
#include "phoenix/changes.h"
#include "phoenix/connector.h"
#include "phoenix/defaults.h"

static const HfOption options[] = {
	HF_HBASE_OPTIONS,
	{.name = "schema_name", .places = HF_ON_TABLE},
	{.name = "family", .places = HF_ON_COLUMN},
	{.name = NULL},
};

/* A schema exists as far as it has tables.  Gives its name in Phoenix. */
static const char *
find_schema(const HfLogin *login, const char *schema, List **tables)
{
	ListCell *cell;

	foreach(cell, hf_phoenix_schema_spellings(schema))
	{
		*tables = hf_phoenix_table_names(hf_connection_get(login), lfirst(cell));
		if (*tables || !((const char *) lfirst(cell))[0])
			return lfirst(cell);
	}
	ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
					errmsg("Phoenix schema \"%s\" has no tables on server \"%s\"", schema,
						   login->server_name),
					errhint("Tables without a schema are in \"default\".")));
}

static List *
list_tables(const HfLogin *login, const char *schema)
{
	List *names;
	ListCell *cell;

	find_schema(login, schema, &names);
	foreach(cell, names)
		lfirst(cell) = hf_from_utf8(lfirst(cell));
	return names;
}

static const char *
default_as_sql(const HfPhoenixColumn *source)
{
	const HfCodec *codec = hf_phoenix_natural_codec(source);
	Datum value;
	bool isnull;
	Oid output;
	bool is_varlena;

	if (!hf_phoenix_default(source, codec, &value, &isnull) || isnull)
		return NULL;
	getTypeOutputInfo(codec->type, &output, &is_varlena);
	return quote_literal_cstr(OidOutputFunctionCall(output, value));
}

static HfRemoteColumn *
describe_column(const HfPhoenixTable *table, const HfPhoenixColumn *source)
{
	HfRemoteColumn *column = palloc0(sizeof(HfRemoteColumn));
	HfBytes family = source->cell.family;
	ListCell *cell;

	column->name = hf_from_utf8(source->name);
	hf_phoenix_type_import(source->type, &column->type, &column->typmod);
	if (source->key_position > 0 && type_is_collatable(column->type))
		column->collation = C_COLLATION_OID;
	column->default_value = default_as_sql(source);
	foreach(cell, table->columns)
	{
		const HfPhoenixColumn *other = lfirst(cell);

		if (other != source && strcmp(other->name, source->name) == 0 && family.size > 0)
			column->options = list_make1(hf_option_make(
				"family", hf_from_utf8(pnstrdup((const char *) family.data, family.size))));
	}
	return column;
}

static HfRemoteTable *
describe(const HfPhoenixTable *source)
{
	HfRemoteTable *table = palloc0(sizeof(HfRemoteTable));
	ListCell *cell;

	table->name = hf_from_utf8(source->name);
	table->refusal = hf_phoenix_refusal(source);
	if (source->schema[0])
		table->options = list_make1(hf_option_make("schema_name", hf_from_utf8(source->schema)));
	table->options = lappend(table->options, hf_option_make("table_name", table->name));
	foreach(cell, table->refusal ? NIL : source->columns)
		table->columns = lappend(table->columns, describe_column(source, lfirst(cell)));
	return table;
}

static List *
describe_tables(const HfLogin *login, const char *schema, List *names)
{
	List *all;
	const char *found = find_schema(login, schema, &all);
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		const HfPhoenixTable *table =
			hf_phoenix_table(hf_connection_get(login), found, hf_to_utf8(lfirst(cell)), true);

		if (table)
			tables = lappend(tables, describe(table));
	}
	return tables;
}

const HfConnector hf_phoenix_connector = {
	.name = "hivefed_phoenix",
	.options = options,
	.counter_labels = HF_HBASE_COUNTER_LABELS,
	.keys_at_once = 20000,
	.key_cost = 50,
	.takes_alternatives = true,
	.check_options = hf_hbase_check_server,
	.authorize = hf_hbase_authorize,
	.connect = hf_cluster_connect,
	.list_tables = list_tables,
	.describe_tables = describe_tables,
	.resolve = hf_phoenix_bind,
	.unreadable = hf_cells_unreadable,
	.rate_condition = hf_restriction_rate,
	.accepts = hf_phoenix_accepts,
	.estimate = hf_hbase_estimate,
	.rows_read = hf_cells_rows_read,
	.splits = hf_hbase_splits,
	.open = hf_phoenix_open,
	.next_batch = hf_phoenix_next_batch,
	.begin_write = hf_phoenix_begin_write,
	.write_row = hf_phoenix_write_row,
	.end_write = hf_phoenix_end_write,
	.explain = hf_phoenix_explain,
};
