/*
 * import.c
 *		IMPORT FOREIGN SCHEMA.
 *
 * PostgreSQL would run only CREATE FOREIGN TABLE on our behalf, not COMMENT, so
 * the statements are run here and none is handed back.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_foreign_server_d.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "core/compat.h"
#include "fdw/fdw.h"
#include "fdw/import.h"

/* Tables are described this many at a time, to bound memory. */
#define TABLES_PER_ROUND 400

typedef struct Import
{
	const ImportForeignSchemaStmt *statement;
	HTAB *table_names; /* the local ones given out so far */
} Import;

void
hf_visit_tables(const HfLogin *login, const char *schema, List *names, HfTableVisitor visit,
				void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed import", ALLOCSET_DEFAULT_SIZES);

	for (int first = 0; first < list_length(names); first += TABLES_PER_ROUND)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);
		List *round = list_truncate(list_copy_tail(names, first), TABLES_PER_ROUND);
		List *tables = login->connector->describe_tables(login, schema, round);
		ListCell *cell;

		foreach(cell, tables)
		{
			HfRemoteTable *table = lfirst(cell);

			if (!table->refusal && list_length(table->columns) > MaxHeapAttributeNumber)
				table->refusal = psprintf("It has %d columns, and PostgreSQL allows %d.",
										  list_length(table->columns), MaxHeapAttributeNumber);
			visit(table, argument);
		}
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
	}
	MemoryContextDelete(context);
}

const HfLogin *
hf_use_server(const char *server_name)
{
	Oid server = get_foreign_server_oid(server_name, false);
	const HfLogin *login;

	if (hf_server_usage(server, GetUserId()) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_SERVER, server_name);
	login = hf_login_make(hf_connector_of_server(server), server, GetUserId());
	login->connector->authorize(login);
	return login;
}

static void
import_table(const HfRemoteTable *table, void *argument)
{
	const Import *import = argument;
	const ImportForeignSchemaStmt *statement = import->statement;

	/* A table that was asked for by name must not just go missing. */
	if (table->refusal)
		ereport(
			statement->list_type == FDW_IMPORT_SCHEMA_LIMIT_TO ? ERROR : WARNING,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot import remote table \"%s.%s\"", statement->remote_schema, table->name),
			 errdetail("%s", table->refusal)));
	else
		hf_create_foreign_table(table, statement->local_schema,
								hf_choose_name(table->name, import->table_names, HF_TABLE_NAME),
								statement->server_name);
}

static List *
select_tables(const ImportForeignSchemaStmt *statement, List *names)
{
	bool keep_listed = statement->list_type == FDW_IMPORT_SCHEMA_LIMIT_TO;
	List *missing = keep_listed ? list_copy(statement->table_list) : NIL;
	List *selected = NIL;
	ListCell *name;
	ListCell *entry;

	foreach(name, names)
	{
		List *spellings = hf_spellings_of(lfirst(name));
		bool listed = false;

		CHECK_FOR_INTERRUPTS();
		foreach(entry, statement->table_list)
		{
			const char *wanted = lfirst_node(RangeVar, entry)->relname;

			if (strcmp(wanted, linitial(spellings)) != 0 && strcmp(wanted, lsecond(spellings)) != 0)
				continue;
			listed = true;
			missing = list_delete_ptr(missing, lfirst(entry));
		}
		if (listed == keep_listed)
			selected = lappend(selected, lfirst(name));
	}

	foreach(entry, missing)
		ereport(WARNING, (errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
						  errmsg("remote table \"%s.%s\" does not exist", statement->remote_schema,
								 lfirst_node(RangeVar, entry)->relname)));
	return selected;
}

static List *
import_schema(ImportForeignSchemaStmt *statement, Oid server)
{
	const HfLogin *login = hf_use_server(statement->server_name);
	Import import = {statement, hf_name_set()};
	List *names;

	hf_options_validate(&(HfOptions){login->connector->options, statement->options}, 0);
	names =
		select_tables(statement, login->connector->list_tables(login, statement->remote_schema));
	hf_visit_tables(login, statement->remote_schema, names, import_table, &import);
	return NIL;
}

void
hf_add_import_callbacks(FdwRoutine *routine)
{
	routine->ImportForeignSchema = import_schema;
}
