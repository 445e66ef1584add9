/*
 * mount.c
 *		hivefed_mount(): a schema for each Hive database, kept in step with it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_namespace.h"
#include "commands/comment.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/attempt.h"
#include "core/names.h"
#include "fdw/import.h"
#include "functions/catalogs.h"
#include "functions/refresh.h"
#include "hive/columns.h"
#include "hive/namespace.h"
#include "hive/write/pending.h"

PG_FUNCTION_INFO_V1(hivefed_mount);

#define TABLES_PER_NOTICE 250

typedef struct Row
{
	const char *table; /* NULL for the schema itself */
	const char *action;
	const char *detail;
} Row;

/* The work on one database. */
typedef struct Mount
{
	const HfLogin *login;
	const char *database;
	bool exists;
	int *tables_done; /* in all databases */
	Oid schema;		  /* InvalidOid until there is one */
	const char *schema_name;
	MemoryContext context;

	List *names; /* of the remote tables */
	HfFieldIndex *positions;
	Oid *foreign_tables; /* for each of them, or InvalidOid */
	HTAB *taken;
	List *rows;
} Mount;

static void
report(Mount *mount, const char *table, const char *action, const char *detail)
{
	MemoryContext caller = MemoryContextSwitchTo(mount->context);
	Row *row = palloc(sizeof(Row));

	*row = (Row){table ? pstrdup(table) : NULL, action, detail ? pstrdup(detail) : NULL};
	mount->rows = lappend(mount->rows, row);
	MemoryContextSwitchTo(caller);
}

/* Without CASCADE, so that what depends on it keeps it. */
static void
drop(Mount *mount, const char *table)
{
	const ErrorData *error =
		hf_attempt_ddl(table ? psprintf("DROP FOREIGN TABLE %s",
										quote_qualified_identifier(mount->schema_name, table))
							 : psprintf("DROP SCHEMA %s", quote_identifier(mount->schema_name)));

	report(mount, table, error ? "skipped" : "dropped",
		   error ? psprintf("It is no longer in Hive. %s", hf_error_sentences(error)) : NULL);
}

/* Does the user own it, and is it free or already the database's? */
static bool
can_adopt(const Mount *mount, Oid schema)
{
	HeapTuple row = SearchSysCache1(NAMESPACEOID, ObjectIdGetDatum(schema));
	bool is_own = row && ((Form_pg_namespace) GETSTRUCT(row))->nspowner == GetUserId();
	HfNamespace found = hf_namespace_of(schema);

	if (row)
		ReleaseSysCache(row);
	return is_own &&
		   (!OidIsValid(found.server) || (found.server == mount->login->server &&
										  pg_strcasecmp(found.database, mount->database) == 0));
}

static void
make_schema(Mount *mount)
{
	const char *wanted = psprintf("%s_%s", mount->login->server_name, mount->database);
	HTAB *tried = hf_name_set();
	Oid existing;

	do
	{
		mount->schema_name = hf_choose_name(wanted, tried, HF_SCHEMA_NAME);
		existing = get_namespace_oid(mount->schema_name, true);
	} while (OidIsValid(existing) && !can_adopt(mount, existing));
	if (!OidIsValid(existing))
	{
		hf_run_ddl(psprintf("CREATE SCHEMA %s", quote_identifier(mount->schema_name)));
		report(mount, NULL, "created", NULL);
	}
	mount->schema = get_namespace_oid(mount->schema_name, false);
}

/* Of several foreign tables for one remote table, the one of the same name is kept in step. */
static void
match_or_drop_tables(Mount *mount)
{
	ListCell *cell;

	foreach(cell, hf_foreign_tables_in(mount->schema))
	{
		const ForeignTable *table = lfirst(cell);
		char *local = get_rel_name(table->relid);
		const char *remote;
		int position;

		if (table->serverid != mount->login->server ||
			pg_strcasecmp(hf_database_of_table(table), mount->database) != 0)
			continue;
		remote = hf_name_of_table(table);
		position = hf_field_position(mount->positions, hf_to_utf8(remote));
		if (position < 0)
		{
			drop(mount, local);
			continue;
		}
		hash_search(mount->taken, local, HASH_ENTER, NULL);
		if (!OidIsValid(mount->foreign_tables[position]) || pg_strcasecmp(local, remote) == 0)
			mount->foreign_tables[position] = table->relid;
	}
}

static void
refresh(Mount *mount, Oid relid, const HfRemoteTable *table)
{
	HfRefresh outcome = hf_refresh_table(relid, table);

	if (outcome.changed.len > 0)
		report(mount, get_rel_name(relid), "altered", outcome.changed.data + 1);
	if (outcome.left.len > 0)
		report(mount, get_rel_name(relid), "skipped", outcome.left.data + 1);
}

static void
create(Mount *mount, const HfRemoteTable *table)
{
	const char *name = hf_choose_name(table->name, mount->taken, HF_TABLE_NAME);
	Oid other = get_relname_relid(name, mount->schema);

	/* A table of a storage handler belongs to another server, and is known by its name alone. */
	if (table->server_name && get_rel_relkind(other) == RELKIND_FOREIGN_TABLE &&
		GetForeignTable(other)->serverid == get_foreign_server_oid(table->server_name, true))
		return;
	if (OidIsValid(other))
	{
		report(mount, name, "skipped", "The schema has another relation of that name.");
		return;
	}
	hf_create_foreign_table(table, mount->schema_name, name, mount->login->server_name);
	report(mount, name, "created", NULL);
}

static void
mount_table(const HfRemoteTable *table, void *argument)
{
	Mount *mount = argument;
	int position = hf_field_position(mount->positions, hf_to_utf8(table->name));
	Oid relid = position < 0 ? InvalidOid : mount->foreign_tables[position];

	if (table->refusal)
		report(mount, table->name, "skipped", table->refusal);
	else if (!OidIsValid(relid))
		create(mount, table);
	else if (table->server_name)
		report(mount, table->name, "skipped",
			   "It now has a storage handler. Drop the foreign table, and mount again.");
	else
		refresh(mount, relid, table);
	if (++*mount->tables_done % TABLES_PER_NOTICE == 0)
		ereport(NOTICE, (errmsg("%d tables done; now in database \"%s\", which has %d",
								*mount->tables_done, mount->database, list_length(mount->names))));
}

static void
mount_database(void *argument)
{
	Mount *mount = argument;
	const HfLogin *login = mount->login;
	ListCell *cell;

	mount->names = mount->exists ? login->connector->list_tables(login, mount->database) : NIL;
	mount->positions = hf_field_index(NIL);
	foreach(cell, mount->names)
		hf_field_index_add(mount->positions, hf_to_utf8(lfirst(cell)));
	mount->foreign_tables = palloc0(sizeof(Oid) * list_length(mount->names));
	mount->taken = hf_name_set();

	if (!OidIsValid(mount->schema))
		make_schema(mount);
	hf_namespace_mark(mount->schema, login->server_name, mount->database);
	match_or_drop_tables(mount);
	hf_visit_tables(login, mount->database, mount->names, mount_table, mount);
	if (!mount->exists)
		drop(mount, NULL);
}

/* Would the other databases fail in the same way? */
static bool
concerns_all(const ErrorData *error, const Mount *mount)
{
	return ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_CONNECTION_EXCEPTION ||
		   ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INSUFFICIENT_RESOURCES ||
		   (mount->schema_name && !OidIsValid(mount->schema));
}

static void
mount_and_report(FunctionCallInfo fcinfo, Mount mount, const HfNamespace *known, bool alone)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *error;
	ListCell *cell;

	mount.context = AllocSetContextCreate(caller, "hivefed mount", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(mount.context);
	if (known && known->mounted)
	{
		mount.schema = known->schema;
		mount.schema_name = get_namespace_name(known->schema);
	}
	error = hf_attempt(mount_database, &mount);
	if (error && (alone || concerns_all(error, &mount)))
		ReThrowError(error);
	if (error)
	{
		mount.rows = NIL;
		report(&mount, NULL, "skipped", hf_error_sentences(error));
	}
	if (!mount.schema_name)
		mount.schema_name = psprintf("%s_%s", mount.login->server_name, mount.database);
	foreach(cell, mount.rows)
	{
		const Row *row = lfirst(cell);

		hf_return_texts(fcinfo,
						(const char *[]){mount.schema_name, row->table, row->action, row->detail});
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(mount.context);
}

static bool
is_wanted(const char *database, const char *only)
{
	return !only || pg_strcasecmp(database, only) == 0;
}

Datum
hivefed_mount(PG_FUNCTION_ARGS)
{
	const HfLogin *login = hf_use_server(hf_hive_server_argument(fcinfo));
	const char *only = PG_NARGS() > 1 ? text_to_cstring(PG_GETARG_TEXT_PP(1)) : NULL;
	List *namespaces;
	List *databases;
	HfFieldIndex *existing = hf_field_index(NIL);
	bool found = false;
	int tables_done = 0;
	ListCell *cell;

	if (hf_has_pending_steps())
		ereport(ERROR, (errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
						errmsg("cannot mount in a transaction that has written to Hive"),
						errhint("Commit first, so that the metastore knows of the changes.")));
	PreventCommandIfReadOnly("hivefed_mount()");
	InitMaterializedSRF(fcinfo, 0);

	/* Sessions that mount one server take turns, and each sees what the last has made. */
	LockDatabaseObject(ForeignServerRelationId, login->server, 0, ShareUpdateExclusiveLock);
	namespaces = hf_namespaces_of_server(login->server);
	databases = hf_hive_databases(login);
	foreach(cell, databases)
		hf_field_index_add(existing, hf_to_utf8(lfirst(cell)));

	foreach(cell, namespaces)
	{
		const HfNamespace *gone = lfirst(cell);

		if (!gone->mounted || !is_wanted(gone->database, only) ||
			hf_field_position(existing, hf_to_utf8(gone->database)) >= 0)
			continue;
		mount_and_report(fcinfo, (Mount){login, gone->database, false}, gone, only != NULL);
		found = true;
	}
	foreach(cell, databases)
	{
		if (!is_wanted(lfirst(cell), only))
			continue;
		mount_and_report(fcinfo, (Mount){login, lfirst(cell), true, &tables_done},
						 hf_namespace_find(namespaces, lfirst(cell)), only != NULL);
		found = true;
	}
	if (only && !found)
		ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
						errmsg("Hive database \"%s\" does not exist on server \"%s\"", only,
							   login->server_name)));
	return (Datum) 0;
}
