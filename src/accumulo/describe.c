/*
 * describe.c
 *		Accumulo's tables, for IMPORT FOREIGN SCHEMA.
 *
 * Accumulo keeps no list of a table's families, so they are taken from its rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation_d.h"
#include "mb/pg_wchar.h"

#include "accumulo/syntax.h"
#include "accumulo/table.h"
#include "accumulo/tablets.h"
#include "core/names.h"

#define DEFAULT_NAMESPACE "default"
#define SAMPLED_ROWS 100000
#define SAMPLED_TABLETS 50

static const char *
namespace_of(const char *schema)
{
	return strcmp(schema, DEFAULT_NAMESPACE) == 0 ? "" : hf_to_utf8(schema);
}

List *
hf_accumulo_list_tables(const HfLogin *login, const char *schema)
{
	List *names = hf_instance_table_names(hf_connection_get(login), namespace_of(schema));
	ListCell *cell;

	/* The names come from ZooKeeper, which asks for no login. */
	hf_tablets_of(hf_connection_get(login), HF_METADATA_TABLE);
	hf_sort_names(names);
	foreach(cell, names)
		lfirst(cell) = hf_from_utf8(lfirst(cell));
	return names;
}

static void
add_family(HfRemoteTable *table, List **families, HfBytes family)
{
	char *name = pnstrdup((const char *) family.data, family.size);
	ListCell *cell;

	if (!pg_verify_mbstr(PG_UTF8, (const char *) family.data, family.size, true) ||
		isspace((unsigned char) name[0]))
		table->refusal = psprintf("No mapping can name its family \"%s\".", hf_bytes_show(family));
	foreach(cell, *families)
	{
		if (strcmp(lfirst(cell), name) == 0)
		{
			pfree(name);
			return;
		}
	}
	*families = lappend(*families, name);
	if (list_length(*families) >= MaxHeapAttributeNumber)
		table->refusal = "It has more families than a table can have columns.";
}

/* From the first rows of tablets all over the table. */
static List *
sample_families(HfRemoteTable *table, const HfAccumuloScan *scan)
{
	List *tablets = hf_tablets_of(scan->instance, scan->table_id)->tablets;
	int parts = Min(list_length(tablets), SAMPLED_TABLETS);
	HfBytes *starts = palloc(sizeof(HfBytes) * (parts + 1));
	List *families = NIL;
	bool saw_all = true;

	for (int i = 0; i < parts; i++)
		starts[i] = hf_bytes_copy(
			((HfTablet *) list_nth(tablets, i * list_length(tablets) / parts))->keys.start);
	starts[parts] = HF_NO_BYTES;
	for (int i = 0; i < parts; i++)
	{
		HfAccumuloScanner *scanner =
			hf_accumulo_scanner_open(scan, list_make1(hf_key_range(starts[i], starts[i + 1])));
		const HfAccumuloRow *row;

		for (int seen = 0; (row = hf_accumulo_scanner_next(scanner, true)) &&
						   seen < SAMPLED_ROWS / parts && !table->refusal;
			 seen++)
		{
			for (int j = 0; j < row->newest.ncells && !table->refusal; j++)
				add_family(table, &families, row->newest.cells[j].family);
		}
		saw_all &= !row;
		hf_accumulo_scanner_close(scanner);
	}
	if (!saw_all && !table->refusal)
		ereport(
			NOTICE,
			(errmsg("the families of table \"%s\" were taken from a sample of its rows",
					table->name),
			 errhint("Add a column and an entry of option \"mapping\" for any that is missing.")));
	hf_sort_names(families);
	return table->refusal ? NIL : families;
}

static void
add_column(HfRemoteTable *table, const char *name, Oid type)
{
	HfRemoteColumn *column = palloc(sizeof(HfRemoteColumn));

	*column = (HfRemoteColumn){name[0] ? name : "unnamed", type, -1,
							   type == TEXTOID ? C_COLLATION_OID : InvalidOid};
	table->columns = lappend(table->columns, column);
}

static HfRemoteTable *
describe(HfAccumuloScan scan, const char *schema, const char *name)
{
	HfRemoteTable *table = palloc0(sizeof(HfRemoteTable));
	char *full_name = namespace_of(schema)[0] ? psprintf("%s.%s", schema, name) : pstrdup(name);
	StringInfo mapping = makeStringInfo();
	ListCell *cell;

	table->name = name;
	scan.table_id = hf_instance_table_id(scan.instance, hf_to_utf8(full_name));
	if (!hf_instance_is_online(scan.instance, scan.table_id))
	{
		table->refusal = "It is offline.";
		return table;
	}
	add_column(table, "rowid", TEXTOID);
	appendStringInfoString(mapping, ":rowID");
	foreach(cell, sample_families(table, &scan))
	{
		const char *family = hf_from_utf8(lfirst(cell));

		add_column(table, family, JSONBOID);
		appendStringInfo(mapping, ",%s", hf_accumulo_family_entry(family));
	}
	table->options = list_make2(hf_option_make("table_name", full_name),
								hf_option_make("mapping", mapping->data));
	return table;
}

List *
hf_accumulo_describe_tables(const HfLogin *login, const char *schema, List *names)
{
	HfAccumuloScan scan = {
		.instance = hf_connection_get(login), .without_values = true, .sessions = 1};
	List *tables = NIL;
	ListCell *cell;

	scan.authorizations = hf_accumulo_user_authorizations(scan.instance);
	foreach(cell, names)
		tables = lappend(tables, describe(scan, schema, lfirst(cell)));
	return tables;
}
