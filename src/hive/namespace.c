/*
 * namespace.c
 *		The Hive database that a local schema stands for.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_authid_d.h"
#include "catalog/pg_class_d.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_namespace.h"
#include "commands/comment.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "core/compat.h"
#include "core/lists.h"
#include "core/names.h"
#include "hive/connector.h"
#include "hive/metastore.h"
#include "hive/namespace.h"
#include "hive/warehouse.h"

/* Is followed by server.database, as identifiers. */
#define MARK "Mounted Hive database "

bool
hf_is_hive_server(Oid server)
{
	ForeignDataWrapper *wrapper = GetForeignDataWrapper(GetForeignServer(server)->fdwid);
	const char *validator = get_func_name(wrapper->fdwvalidator);

	return validator && strcmp(validator, "hivefed_hive_validator") == 0;
}

void
hf_namespace_mark(Oid schema, const char *server_name, const char *database)
{
	const char *mark = psprintf(MARK "%s", quote_qualified_identifier(server_name, database));
	const char *comment = GetComment(schema, NamespaceRelationId, 0);
	ObjectAddress address = {NamespaceRelationId, schema, 0};

	if (comment && (strcmp(comment, mark) == 0 || strncmp(comment, MARK, strlen(MARK)) != 0))
		return;
	check_object_ownership(GetUserId(), OBJECT_SCHEMA, address,
						   (Node *) makeString(get_namespace_name(schema)), NULL);
	CreateComments(schema, NamespaceRelationId, 0, mark);
	CommandCounterIncrement();
}

/* The server is unknown once it has been renamed. */
static HfNamespace
marked_namespace(Oid schema)
{
	char *comment = GetComment(schema, NamespaceRelationId, 0);
	HfNamespace marked = {.schema = schema};
	List *names;

	/* Unlike SplitIdentifierString(), this does not cut long names. */
	if (!comment || strncmp(comment, MARK, strlen(MARK)) != 0 ||
		!SplitGUCList(comment + strlen(MARK), '.', &names) || list_length(names) != 2)
		return marked;
	marked =
		(HfNamespace){schema, get_foreign_server_oid(linitial(names), true), lsecond(names), true};
	if (OidIsValid(marked.server) && !hf_is_hive_server(marked.server))
		marked.server = InvalidOid;
	return marked;
}

/* pg_class has no index by schema. */
List *
hf_foreign_tables_in(Oid schema)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	List *tables = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(NamespaceRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(schema));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_depend member = (Form_pg_depend) GETSTRUCT(row);

		if (member->classid == RelationRelationId &&
			get_rel_relkind(member->objid) == RELKIND_FOREIGN_TABLE)
			tables = lappend(tables, GetForeignTable(member->objid));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}

static const char *
table_option(const ForeignTable *table, const char *name)
{
	return hf_option(&(HfOptions){hf_hive_connector.options, table->options}, name);
}

const char *
hf_database_of_table(const ForeignTable *table)
{
	return table_option(table, "schema_name")
			   ?: get_namespace_name(get_rel_namespace(table->relid));
}

const char *
hf_name_of_table(const ForeignTable *table)
{
	return table_option(table, "table_name") ?: get_rel_name(table->relid);
}

static HfNamespace
namespace_of_tables(Oid schema)
{
	HfNamespace found = {.schema = schema};
	ListCell *cell;

	foreach(cell, hf_foreign_tables_in(schema))
	{
		const ForeignTable *table = lfirst(cell);
		const char *database;

		if (table->serverid != found.server && !hf_is_hive_server(table->serverid))
			continue;
		database = hf_database_of_table(table);
		if (found.database &&
			(found.server != table->serverid || pg_strcasecmp(found.database, database) != 0))
			return (HfNamespace){.schema = schema};
		found = (HfNamespace){schema, table->serverid, database, false};
	}
	return found;
}

HfNamespace
hf_namespace_of(Oid schema)
{
	HfNamespace marked = marked_namespace(schema);
	HfNamespace found;

	if (OidIsValid(marked.server))
		return marked;
	found = namespace_of_tables(schema);
	found.mounted = marked.mounted && OidIsValid(found.server);
	return found;
}

List *
hf_namespaces_of_server(Oid server)
{
	Relation catalog = table_open(NamespaceRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, NamespaceOidIndexId, true, NULL, 0, NULL);
	List *namespaces = NIL;
	HeapTuple row;

	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_namespace schema = (Form_pg_namespace) GETSTRUCT(row);
		HfNamespace found = hf_namespace_of(schema->oid);

		if (found.server == server && (schema->nspowner == ROLE_PG_DATABASE_OWNER ||
									   hf_server_usage(server, schema->nspowner) == ACLCHECK_OK))
			namespaces = lappend(namespaces, memcpy(palloc(sizeof(found)), &found, sizeof(found)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return namespaces;
}

const HfNamespace *
hf_namespace_find(List *namespaces, const char *database)
{
	const HfNamespace *best = NULL;
	ListCell *cell;

	foreach(cell, namespaces)
	{
		const HfNamespace *each = lfirst(cell);

		if (pg_strcasecmp(each->database, database) == 0 &&
			(!best || each->mounted > best->mounted))
			best = each;
	}
	return best;
}

List *
hf_hive_databases(const HfLogin *login)
{
	List *names = hf_option(&login->options, "warehouse") ? hf_warehouse_database_names(login)
														  : hf_metastore_database_names(login);
	ListCell *cell;

	/* A warehouse may have both "sales" and "sales.db". */
	names = hf_sort_distinct(names, hf_compare_names);
	foreach(cell, names)
		lfirst(cell) = hf_from_utf8(lfirst(cell));
	return names;
}
