/*
 * describe.c
 *		Hive's tables, for IMPORT FOREIGN SCHEMA.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "hive/describe.h"
#include "hive/file_schema.h"
#include "hive/formats.h"
#include "hive/handlers.h"
#include "core/names.h"
#include "hive/remote/tables.h"
#include "hive/spark.h"
#include "hive/types.h"

List *
hf_hive_list_tables(const HfLogin *login, const char *schema)
{
	List *names = hf_option(&login->options, "warehouse")
					  ? hf_warehouse_table_names(login, hf_to_utf8(schema))
					  : hf_metastore_table_names(login, hf_to_utf8(schema));
	ListCell *cell;

	hf_sort_names(names);
	foreach(cell, names)
		lfirst(cell) = hf_from_utf8(lfirst(cell));
	return names;
}

static const char *
comment_from(const char *text)
{
	return text && text[0] ? hf_printable(text) : NULL;
}

static HfRemoteTable *
describe(const HfTableDescriptor *descriptor, const HfProblem *problem)
{
	HfRemoteTable *table = palloc0(sizeof(HfRemoteTable));
	ListCell *cell;

	table->name = hf_from_utf8(descriptor->name);
	if (problem)
	{
		table->refusal =
			psprintf("%c%s.", pg_ascii_toupper(problem->reason[0]), problem->reason + 1);
		return table;
	}

	table->comment = comment_from(hf_parameter_value(descriptor->parameters, "comment"));
	table->options = list_make2(hf_option_make("schema_name", hf_from_utf8(descriptor->database)),
								hf_option_make("table_name", table->name));
	foreach(cell, list_concat_copy(descriptor->storage.columns, descriptor->keys))
	{
		const HfField *field = lfirst(cell);
		HfRemoteColumn *column = palloc0(sizeof(HfRemoteColumn));
		HfPgType type = hf_hive_type_import(field->type);

		/* Spark keeps the case of names, but ignores it as Hive does. */
		column->name =
			hf_from_utf8(hf_spark_provider(descriptor) ? hf_fold_name(field->name) : field->name);
		column->type = type.oid;
		column->typmod = type.typmod;
		column->comment = comment_from(field->comment);
		table->columns = lappend(table->columns, column);
	}
	return table;
}

static List *
describe_from_metastore(const HfLogin *login, const char *database, List *names)
{
	const HfFileAccess *access = hf_file_access(login);
	List *tables = NIL;
	List *batch = NIL;
	ListCell *cell;

	foreach(cell, names)
		batch = lappend(batch, hf_to_utf8(lfirst(cell)));
	foreach(cell, hf_metastore_tables(login, database, batch))
	{
		HfTableDescriptor *descriptor = lfirst(cell);
		const HfHiveHandler *handler = hf_handler_of(login, descriptor);
		const HfProblem *problem;
		HfRouting routing;

		CHECK_FOR_INTERRUPTS();
		if (handler)
		{
			tables = lappend(tables, describe(descriptor, NULL));
			hf_handler_adopt(handler, login, llast(tables), descriptor);
			continue;
		}
		problem = hf_route_table(login, &login->options, access, &descriptor, &routing);
		tables = lappend(tables, describe(descriptor, problem));
	}
	return tables;
}

static List *
describe_from_warehouse(const HfLogin *login, const char *database, List *names)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, names)
	{
		HfWarehouseTable table = hf_warehouse_table(login, database, hf_to_utf8(lfirst(cell)));

		if (!table.problem)
			table.problem = hf_read_file_schema(login, &table);
		tables = lappend(tables, describe(table.descriptor, table.problem));
	}
	return tables;
}

List *
hf_hive_describe_tables(const HfLogin *login, const char *schema, List *names)
{
	if (hf_option(&login->options, "warehouse"))
		return describe_from_warehouse(login, hf_to_utf8(schema), names);
	return describe_from_metastore(login, hf_to_utf8(schema), names);
}
