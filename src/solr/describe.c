/*
 * describe.c
 *		Solr collections as tables, for IMPORT FOREIGN SCHEMA.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "solr/describe.h"
#include "solr/source.h"

#define REMOTE_SCHEMA "collections"
#define MILLISECOND_DIGITS 3

List *
hf_solr_list_tables(const HfLogin *login, const char *schema)
{
	List *names;
	ListCell *cell;

	if (strcmp(schema, REMOTE_SCHEMA) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND), errmsg("Solr has no schema \"%s\"", schema),
				 errhint("Write IMPORT FOREIGN SCHEMA " REMOTE_SCHEMA
						 ", with LIMIT TO (name) for one collection.")));
	names = hf_solr_collection_names(hf_connection_get(login));
	foreach(cell, names)
	{
		/* Such as .system. */
		if (!hf_solr_is_index_name(lfirst(cell)))
			names = foreach_delete_current(names, cell);
	}
	hf_sort_names(names);
	return names;
}

static void
add_column(HfRemoteTable *table, const char *name, Oid type, const char *comment)
{
	HfRemoteColumn *column = palloc(sizeof(HfRemoteColumn));
	bool is_date = type == TIMESTAMPTZOID || type == TIMESTAMPTZARRAYOID;

	*column = (HfRemoteColumn){hf_from_utf8(name), type, is_date ? MILLISECOND_DIGITS : -1,
							   .comment = comment};
	table->columns = lappend(table->columns, column);
}

static void
add_field(HfRemoteTable *table, const HfSolrField *field)
{
	Oid type = hf_solr_natural_type(field);

	add_column(table, field->name, field->multi_valued ? get_array_type(type) : type,
			   field->copy_target ? "Solr fills it by copying other fields." : NULL);
}

/* The key comes first, and the others by name. */
static HfRemoteTable *
describe(HfSolrClient *client, char *collection)
{
	const HfSolrSchema *schema = hf_solr_schema(client, collection);
	const HfSolrField *key = hf_solr_unique_key(schema);
	List *names =
		list_concat(hf_solr_declared_names(schema), hf_solr_used_names(client, collection));
	HfRemoteTable *table = palloc0(sizeof(HfRemoteTable));
	const char *previous = "";
	ListCell *cell;

	table->name = collection;
	table->options = list_make1(hf_option_make("collection", collection));
	if (key && hf_solr_is_readable(key))
		add_field(table, key);

	hf_sort_names(names);
	foreach(cell, names)
	{
		const char *name = lfirst(cell);
		const HfSolrField *field = strcmp(name, previous) == 0 ? NULL : hf_solr_field(schema, name);

		if (field && hf_solr_is_readable(field) && !hf_solr_is_internal(name) &&
			!(key && strcmp(name, key->name) == 0))
			add_field(table, field);
		previous = name;
	}

	if (!hf_solr_is_listed(names, HF_SOLR_QUERY_COLUMN))
		add_column(table, HF_SOLR_QUERY_COLUMN, TEXTOID,
				   "Compare it with a Solr query to run that query.");
	if (!hf_solr_is_listed(names, HF_SOLR_SCORE_COLUMN))
		add_column(table, HF_SOLR_SCORE_COLUMN, FLOAT4OID,
				   "Relevance to the search; NULL without one.");
	return table;
}

List *
hf_solr_describe_tables(const HfLogin *login, const char *schema, List *names)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, names)
		tables = lappend(tables, describe(hf_connection_get(login), lfirst(cell)));
	return tables;
}
