/*
 * handlers.c
 *		Imports the tables of the storage handlers for HBase and Accumulo onto those wrappers.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"

#include "core/names.h"
#include "hive/handlers.h"

/* These change how every handler reads text. */
#define UNSUPPORTED_BY_ALL                                                                         \
	"^(escape\\.delim|timestamp\\.formats|serialization\\.(encoding|null\\.format))$"

struct HfHiveHandler
{
	const char *class_name;
	const char *wrapper;
	const char *server_option; /* of the Hive server */

	const char *table_property;
	const char *mapping_property;
	const char *storage_property;
	const char *read_only_property; /* if it is set, our writes would not be Hive's */

	/* Of the properties that have cells read by Java code, or in a way that no mapping gives. */
	const char *unsupported_pattern;

	const char *key_pattern; /* of the mapping's entry */
	int implied_key;		 /* the column, or -1 */

	void (*add_options)(HfRemoteTable *table, List *properties);
};

static void
add_option(HfRemoteTable *table, const char *name, const char *value)
{
	if (value && value[0])
		table->options = lappend(table->options, hf_option_make(name, hf_from_utf8(value)));
}

/* Java takes anything but "true" for false. */
static void
add_flag(HfRemoteTable *table, const char *name, const char *value)
{
	if (value)
		add_option(table, name, pg_strcasecmp(value, "true") == 0 ? "true" : "false");
}

static void
add_hbase_options(HfRemoteTable *table, List *properties)
{
	add_flag(table, "match_prefixes",
			 hf_parameter_value(properties, "hbase.columns.mapping.regex.matching"));
	add_flag(table, "hide_prefixes",
			 hf_parameter_value(properties, "hbase.columns.mapping.prefix.hide"));
}

static void
add_accumulo_options(HfRemoteTable *table, List *properties)
{
	const char *authorizations = hf_parameter_value(properties, "accumulo.authorizations");

	add_option(table, "authorizations",
			   authorizations && !authorizations[0] ? "," : authorizations);
	add_option(table, "visibility", hf_parameter_value(properties, "accumulo.visibility.label"));
}

static const HfHiveHandler handlers[] = {
	{
		.class_name = "org.apache.hadoop.hive.hbase.HBaseStorageHandler",
		.wrapper = "hivefed_hbase",
		.server_option = "hbase_server",
		.table_property = "hbase.table.name",
		.mapping_property = "hbase.columns.mapping",
		.storage_property = "hbase.table.default.storage.type",
		.read_only_property = "hbase.put.timestamp",
		.unsupported_pattern = "^hbase\\.(composite\\.key|struct)\\.|\\.serialization\\.type$",
		.key_pattern = "^:key(#|$)",
		.implied_key = 0,
		.add_options = add_hbase_options,
	},
	{
		.class_name = "org.apache.hadoop.hive.accumulo.AccumuloStorageHandler",
		.wrapper = "hivefed_accumulo",
		.server_option = "accumulo_server",
		.table_property = "accumulo.table.name",
		.mapping_property = "accumulo.columns.mapping",
		.storage_property = "accumulo.default.storage",
		.read_only_property = "accumulo.indextable.name",
		.unsupported_pattern = "^accumulo\\.composite\\.rowid",
		.key_pattern = "(?i)^:rowID(#|$)",
		.implied_key = -1,
		.add_options = add_accumulo_options,
	},
};

const HfHiveHandler *
hf_handler_of(const HfLogin *login, const HfTableDescriptor *descriptor)
{
	const char *name = hf_parameter_value(descriptor->parameters, "storage_handler");

	for (size_t i = 0; name && i < lengthof(handlers); i++)
	{
		if (strcmp(name, handlers[i].class_name) == 0 &&
			(hf_option(&login->options, handlers[i].server_option) ||
			 !hf_option(&login->options, "hiveserver2")))
			return &handlers[i];
	}
	return NULL;
}

static const char *
refusal_of(const HfHiveHandler *handler, List *properties, const char *server)
{
	ListCell *cell;

	if (!server)
		return psprintf(
			"It is stored by %s. Name a server of %s in the Hive server's option \"%s\".",
			strrchr(handler->class_name, '.') + 1, handler->wrapper, handler->server_option);
	foreach(cell, properties)
	{
		const char *name = ((const HfParameter *) lfirst(cell))->key;

		if (hf_matches(UNSUPPORTED_BY_ALL, name) || hf_matches(handler->unsupported_pattern, name))
			return psprintf("Its property \"%s\" is not supported.", hf_printable(name));
	}
	if (!hf_parameter_value(properties, handler->mapping_property))
		return psprintf("It has no property \"%s\".", handler->mapping_property);
	return NULL;
}

static int
key_column(const HfHiveHandler *handler, const char *mapping)
{
	ListCell *cell;

	foreach(cell, hf_split_commas(mapping))
	{
		if (hf_matches(handler->key_pattern, lfirst(cell)))
			return foreach_current_index(cell);
	}
	return handler->implied_key;
}

void
hf_handler_adopt(const HfHiveHandler *handler, const HfLogin *login, HfRemoteTable *table,
				 const HfTableDescriptor *descriptor)
{
	List *properties =
		list_concat_copy(descriptor->parameters, descriptor->storage.serde_parameters);
	const char *mapping = hf_parameter_value(properties, handler->mapping_property);
	const char *name = hf_parameter_value(properties, handler->table_property);
	int key;

	table->server_name = hf_option(&login->options, handler->server_option);
	table->refusal = refusal_of(handler, properties, table->server_name);
	if (table->refusal)
		return;
	if (!name)
		name = strcmp(descriptor->database, "default") == 0
				   ? descriptor->name
				   : psprintf("%s.%s", descriptor->database, descriptor->name);

	table->options = NIL;
	add_option(table, "table_name", name);
	add_option(table, "mapping", mapping);
	add_option(table, "hive_version", psprintf("%d", Max(descriptor->hive_version, 1)));
	add_option(table, "default_storage", hf_parameter_value(properties, handler->storage_property));
	handler->add_options(table, properties);
	if (hf_parameter_value(properties, handler->read_only_property))
		add_option(table, "updatable", "false");
	key = key_column(handler, mapping);

	for (int i = 0; i < list_length(descriptor->storage.columns); i++)
	{
		const HfField *field = list_nth(descriptor->storage.columns, i);
		HfRemoteColumn *local = list_nth(table->columns, i);

		local->options = list_make1(hf_option_make("hive_type", hf_from_utf8(field->type)));
		if (i == key && local->type == TEXTOID)
			local->collation = C_COLLATION_OID;
	}
}
