/*
 * definitions.c
 *		Chooses local names for remote tables and columns, and creates their foreign tables.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "catalog/pg_type_d.h"
#include "commands/defrem.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/scansup.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "core/attempt.h"
#include "core/compat.h"
#include "fdw/import.h"

HTAB *
hf_name_set(void)
{
	HASHCTL control = {
		.keysize = NAMEDATALEN, .entrysize = NAMEDATALEN, .hcxt = CurrentMemoryContext};

	return hash_create("hivefed names", 64, &control, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
}

/* Names without a lower-case letter come from systems that fold the other way. */
static char *
fold_name(const char *remote)
{
	int length = (int) strlen(remote);

	for (int i = 0; i < length; i++)
	{
		if (remote[i] >= 'a' && remote[i] <= 'z')
			return pstrdup(remote);
	}
	return downcase_identifier(remote, length, false, false);
}

static char *
clip_name(const char *name, const char *suffix)
{
	int room = NAMEDATALEN - 1 - (int) strlen(suffix);

	return psprintf("%.*s%s", pg_mbcliplen(name, (int) strlen(name), room), name, suffix);
}

/* "xmin" and the other system columns count as taken. */
char *
hf_choose_name(const char *remote, HTAB *taken, HfNameKind kind)
{
	bool is_column = kind == HF_COLUMN_NAME;
	const char *folded = kind == HF_SCHEMA_NAME ? remote : fold_name(remote);
	char *name = clip_name(folded, "");

	for (int attempt = 2;; attempt++)
	{
		bool found;

		hash_search(taken, name, HASH_ENTER, &found);
		if (!found && name[0] && !(is_column && SystemAttributeByName(name)))
			break;
		name = clip_name(folded, psprintf("_%d", attempt));
	}
	if (strcmp(name, folded) != 0 && kind != HF_SCHEMA_NAME)
		ereport(NOTICE, (errmsg("remote %s \"%s\" is imported as \"%s\"",
								is_column ? "column" : "table", remote, name)));
	return name;
}

static void
append_options(StringInfo sql, List *options)
{
	ListCell *cell;

	foreach(cell, options)
	{
		DefElem *option = lfirst_node(DefElem, cell);

		appendStringInfo(sql, "%s%s %s", cell == list_head(options) ? " OPTIONS (" : ", ",
						 quote_identifier(option->defname),
						 quote_literal_cstr(defGetString(option)));
	}
	if (options)
		appendStringInfoChar(sql, ')');
}

char *
hf_column_definition(const HfRemoteColumn *column, const char *name)
{
	StringInfo sql = makeStringInfo();
	List *options = list_copy(column->options);

	if (strcmp(name, column->name) != 0)
		options = lappend(options, hf_option_make("column_name", column->name));
	appendStringInfo(sql, "%s %s", quote_identifier(name),
					 format_type_with_typemod(column->type, column->typmod));
	append_options(sql, options);
	if (OidIsValid(column->collation))
		appendStringInfo(sql, " COLLATE %s", generate_collation_name(column->collation));
	if (column->default_value)
		appendStringInfo(sql, " DEFAULT %s", column->default_value);
	return sql->data;
}

static char *
definition_of(const HfRemoteTable *table, const char *name, const char *server_name)
{
	HTAB *column_names = hf_name_set();
	StringInfo sql = makeStringInfo();
	StringInfo comments = makeStringInfo();
	ListCell *cell;

	appendStringInfo(sql, "CREATE FOREIGN TABLE %s (", name);
	foreach(cell, table->columns)
	{
		const HfRemoteColumn *column = lfirst(cell);
		const char *local = hf_choose_name(column->name, column_names, HF_COLUMN_NAME);

		appendStringInfo(sql, "%s%s", cell == list_head(table->columns) ? "" : ", ",
						 hf_column_definition(column, local));
		if (column->comment)
			appendStringInfo(comments, "; COMMENT ON COLUMN %s.%s IS %s", name,
							 quote_identifier(local), quote_literal_cstr(column->comment));
	}
	appendStringInfo(sql, ") SERVER %s", quote_identifier(server_name));
	append_options(sql, table->options);
	if (table->comment)
		appendStringInfo(sql, "; COMMENT ON FOREIGN TABLE %s IS %s", name,
						 quote_literal_cstr(table->comment));
	appendStringInfoString(sql, comments->data);
	hash_destroy(column_names);
	return sql->data;
}

/* The lock table has room for some thousands only, and no other session can see a new table. */
static void
unlock_new_table(Oid relid)
{
	LOCKTAG tags[2];

	SET_LOCKTAG_RELATION(tags[0], MyDatabaseId, relid);
	SET_LOCKTAG_OBJECT(tags[1], MyDatabaseId, TypeRelationId, get_rel_type_id(relid), 0);
	for (size_t i = 0; i < lengthof(tags); i++)
		for (LOCKMODE mode = AccessShareLock; mode <= AccessExclusiveLock; mode++)
			while (hf_lock_is_held(&tags[i], mode) && LockRelease(&tags[i], mode, false))
				;
}

void
hf_create_foreign_table(const HfRemoteTable *table, const char *schema, const char *name,
						const char *server_name)
{
	hf_run_ddl(definition_of(table, quote_qualified_identifier(schema, name),
							 table->server_name ? table->server_name : server_name));
	unlock_new_table(
		RangeVarGetRelid(makeRangeVar(pstrdup(schema), pstrdup(name), -1), NoLock, false));
}

List *
hf_spellings_of(const char *remote)
{
	return list_make2(clip_name(remote, ""), clip_name(fold_name(remote), ""));
}
