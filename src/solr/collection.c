/*
 * collection.c
 *		What a connection remembers of each collection: its schema, size and layout.
 */
#include "postgres.h"

#include "access/xact.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "solr/collection.h"

#define ESTIMATE_LIFE_MS 60000

typedef struct Collection
{
	const char *name;
	HfSolrSchema *schema;	 /* NULL until it is needed; it has a memory context of its own */
	const char *schema_text; /* as the server sent it, to notice a change */
	TimestampTz checked;	 /* the start of the last statement that did */
	bool is_alias;
	int64 documents;
	TimestampTz counted;
	HfSolrLayout layout;
	TimestampTz surveyed;
} Collection;

static Collection *
remembered(HfSolrClient *client, const char *name)
{
	MemoryContext caller;
	Collection *collection;
	ListCell *cell;

	foreach(cell, client->collections)
	{
		if (strcmp(((Collection *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	}
	caller = MemoryContextSwitchTo(client->context);
	collection = palloc0(sizeof(Collection));
	collection->name = pstrdup(name);
	client->collections = lappend(client->collections, collection);
	MemoryContextSwitchTo(caller);
	return collection;
}

static HfJson *
fetch_part(HfSolrClient *client, const char *collection, const char *path, const char *member)
{
	return hf_json_member(hf_solr_parse(hf_solr_get(client, psprintf("%s/%s", collection, path))),
						  member);
}

/* A driver's statement starts twice: when it is bound and planned, and when it is executed. */
static bool
is_this_statement(TimestampTz start)
{
	return start == GetCurrentStatementStartTimestamp() ||
		   (ActivePortal && start == ActivePortal->creation_time);
}

static void
load_schema(HfSolrClient *client, Collection *collection, const char *text)
{
	const char *name = collection->name;
	HfJson *definition = hf_json_member(hf_solr_parse(text), "schema");
	HfJson *fields = fetch_part(client, name, "schema/fields?showDefaults=true", "fields");
	HfJson *patterns =
		fetch_part(client, name, "schema/dynamicfields?showDefaults=true", "dynamicFields");
	bool is_alias = hf_solr_aliased(client, name) != NIL;
	HfSolrSchema *old = collection->schema;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed Solr schema", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	if (!definition)
		hf_javabin_malformed();
	text = pstrdup(text);
	collection->schema = hf_solr_schema_make(definition, fields, patterns);
	collection->schema_text = text;
	collection->is_alias = is_alias;
	collection->counted = collection->surveyed = 0;
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, client->context);
	if (old)
		MemoryContextDelete(GetMemoryChunkContext(old));
}

const HfSolrSchema *
hf_solr_schema(HfSolrClient *client, const char *name)
{
	Collection *collection = remembered(client, name);
	const char *text;

	if (collection->schema && is_this_statement(collection->checked))
		return collection->schema;
	text = hf_solr_get(client, psprintf("%s/schema", name));
	if (!collection->schema || strcmp(collection->schema_text, text) != 0)
		load_schema(client, collection, text);
	collection->checked = GetCurrentStatementStartTimestamp();
	return collection->schema;
}

List *
hf_solr_other_members(HfSolrClient *client, const char *name)
{
	return remembered(client, name)->is_alias ? list_copy_tail(hf_solr_aliased(client, name), 1)
											  : NIL;
}

int64
hf_solr_document_estimate(HfSolrClient *client, const char *name)
{
	Collection *collection = remembered(client, name);
	TimestampTz now = GetCurrentTimestamp();

	if (TimestampDifferenceExceeds(collection->counted, now, ESTIMATE_LIFE_MS))
	{
		HfJson *response =
			fetch_part(client, name, "select?q=*:*&defType=lucene&rows=0", "response");

		collection->documents = json_object_get_int64(hf_json_member(response, "numFound"));
		collection->counted = now;
	}
	return collection->documents;
}

const HfSolrLayout *
hf_solr_layout(HfSolrClient *client, const char *name, bool is_urgent)
{
	Collection *collection = remembered(client, name);
	TimestampTz now = GetCurrentStatementStartTimestamp();

	if (is_urgent ? !is_this_statement(collection->surveyed)
				  : TimestampDifferenceExceeds(collection->surveyed, now, ESTIMATE_LIFE_MS))
	{
		HfSolrLayout layout = hf_solr_fetch_layout(client, name);

		if (layout.route_field)
			layout.route_field = MemoryContextStrdup(client->context, layout.route_field);
		if (collection->layout.route_field)
			pfree(unconstify(char *, collection->layout.route_field));
		collection->layout = layout;
		collection->surveyed = now;
	}
	return &collection->layout;
}
