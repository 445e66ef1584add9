/*
 * catalog.c
 *		The metastore's methods that change it.
 *
 * To alter a table or a partition is to replace it, with all the fields that its
 * version has.  So these calls use plain Thrift values rather than generated code.
 */
#include "postgres.h"

#include <time.h>

#include <thrift/c_glib/thrift_application_exception.h>

#include "core/names.h"
#include "hive/metastore_client.h"
#include "hive/partition_key.h"
#include "hive/problem.h"
#include "hive/write/catalog.h"
#include "net/thrift_value.h"

/* Field numbers. */
enum
{
	RESULT = 0,
	FAILURE_MESSAGE = 1,
	FAILURE_KIND = 2,

	DATABASE_LOCATION = 3,
	DATABASE_CATALOG = 8, /* from Hive 3 */
	DATABASE_KIND = 11,	  /* from Hive 4 */

	TABLE_STORAGE = 7,
	TABLE_PARAMETERS = 9,
	TABLE_KIND = 12,
	STORAGE_LOCATION = 2,
	PARTITION_PARAMETERS = 7,
};

typedef struct Invocation
{
	const char *method;
	const HfThriftValue *arguments;
	const HfThriftValue *result;
	const char *complaint; /* NULL on success */
	bool is_unknown;
} Invocation;

/* A struct of the values, up to a NULL, as its fields from 1 on. */
static HfThriftValue *
struct_of(const HfThriftValue *first, ...)
{
	HfThriftValue *result = hf_thrift_struct();
	va_list rest;

	va_start(rest, first);
	for (const HfThriftValue *value = first; value; value = va_arg(rest, const HfThriftValue *))
	{
		hf_thrift_append(result, value);
		result->last->field = (int16) result->length;
	}
	va_end(rest);
	return result;
}

#define fields(...) struct_of(__VA_ARGS__, NULL)
#define text hf_thrift_text
#define int32_value(number) hf_thrift_number(T_I32, number)

static void
exchange(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	ThriftProtocol *protocol = HF_HMS_METASTORE_CLIENT(client)->output_protocol;
	Invocation *invocation = call->state;
	g_autofree gchar *name = NULL;
	const HfThriftValue *reply;
	const HfThriftValue *failure;
	const HfThriftValue *message;
	const HfThriftValue *kind;
	ThriftMessageType type;
	gint32 sequence;

	if (thrift_protocol_write_message_begin(protocol, invocation->method, T_CALL, 0, &call->error) <
			0 ||
		!hf_thrift_write(protocol, invocation->arguments, &call->error) ||
		!thrift_transport_flush(protocol->transport, &call->error) ||
		thrift_protocol_read_message_begin(protocol, &name, &type, &sequence, &call->error) < 0)
		return;
	reply = hf_thrift_read(protocol, T_STRUCT, &call->error);
	if (!reply)
		return;
	invocation->result = hf_thrift_field(reply, RESULT);
	if (type == T_REPLY && (invocation->result || !reply->first))
		return;

	failure = type == T_REPLY ? reply->first : reply;
	message = hf_thrift_field(failure, FAILURE_MESSAGE);
	kind = hf_thrift_field(failure, FAILURE_KIND);
	invocation->is_unknown = type != T_REPLY && kind &&
							 kind->number == THRIFT_APPLICATION_EXCEPTION_ERROR_UNKNOWN_METHOD;
	g_set_error_literal(&call->error, HF_HMS_FAILURE_ERROR, 0,
						message && message->bytes ? message->bytes : "It gave no reason.");
}

static Invocation
invoke(HfCatalog catalog, const char *method, const HfThriftValue *arguments)
{
	Invocation invocation = {method, arguments};
	const HfMetastoreCall *call =
		hf_metastore_call(catalog.login, (HfMetastoreCall){.method = exchange,
														   .connection = catalog.connection,
														   .state = &invocation,
														   .may_be_void = true});

	if (call->error)
		invocation.complaint = pstrdup(hf_metastore_complaint(call));
	return invocation;
}

static void
require_success(HfCatalog catalog, Invocation invocation, const char *task,
				const HfTableDescriptor *table)
{
	if (invocation.complaint)
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("the metastore of server \"%s\" could not %s \"%s\"",
							   catalog.login->server_name, task, hf_table_label(table)),
						errdetail_internal("%s", invocation.complaint)));
}

HfDatabaseDescriptor
hf_catalog_database(HfCatalog catalog, const char *database)
{
	Invocation found = invoke(catalog, "get_database", fields(text(database)));
	const HfThriftValue *location = hf_thrift_field(found.result, DATABASE_LOCATION);

	if (!location || !location->bytes)
		ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
						errmsg("could not find Hive database \"%s\" on server \"%s\"",
							   hf_printable(database), catalog.login->server_name),
						found.complaint ? errdetail_internal("%s", found.complaint) : 0));
	if (hf_thrift_field(found.result, DATABASE_CATALOG))
		return (HfDatabaseDescriptor){location->bytes,
									  hf_thrift_field(found.result, DATABASE_KIND) ? 4 : 3};
	found = invoke(catalog, "get_table_req", fields(fields(text(database), text("t"))));
	return (HfDatabaseDescriptor){location->bytes, found.is_unknown ? 1 : 2};
}

static Invocation
fetch_table(HfCatalog catalog, const HfTableDescriptor *table)
{
	const HfThriftValue *names = fields(text(table->database), text(table->name));
	Invocation found = invoke(catalog, "get_table_req", fields(names));

	if (found.is_unknown)
		found = invoke(catalog, "get_table", names);
	else
		found.result = hf_thrift_field(found.result, 1);
	if (!found.complaint && !hf_thrift_field(found.result, TABLE_STORAGE))
		found.complaint = "Its reply holds no table.";
	return found;
}

static const HfThriftValue *
require_table(HfCatalog catalog, const HfTableDescriptor *table)
{
	Invocation found = fetch_table(catalog, table);

	require_success(catalog, found, "describe table", table);
	return found.result;
}

static const HfThriftValue *
first_key(const HfThriftValue *map)
{
	return map && map->type == T_MAP && map->key_type == T_STRING && map->item_type == T_STRING
			   ? map->first
			   : NULL;
}

static bool
was_created_by_us(HfCatalog catalog, const HfTableDescriptor *table)
{
	const HfThriftValue *map =
		hf_thrift_field(fetch_table(catalog, table).result, TABLE_PARAMETERS);
	const char *ours = hf_parameter_value(table->parameters, HF_CREATION_ID);

	for (const HfThriftValue *key = first_key(map); key; key = key->next->next)
		if (strcmp(key->bytes, HF_CREATION_ID) == 0)
			return strcmp(key->next->bytes, ours) == 0;
	return false;
}

static HfThriftValue *
columns_value(List *columns)
{
	HfThriftValue *list = hf_thrift_list(T_STRUCT);
	ListCell *cell;

	foreach(cell, columns)
	{
		const HfField *column = lfirst(cell);

		hf_thrift_append(list, fields(text(column->name), text(column->type)));
	}
	return list;
}

static HfThriftValue *
parameters_value(List *parameters)
{
	HfThriftValue *map = hf_thrift_text_map();
	ListCell *cell;

	foreach(cell, parameters)
	{
		hf_thrift_append(map, text(((HfParameter *) lfirst(cell))->key));
		hf_thrift_append(map, text(((HfParameter *) lfirst(cell))->value));
	}
	return map;
}

static HfThriftValue *
storage_value(const HfStorageDescriptor *storage, const char *output_format)
{
	const HfThriftValue *is_compressed = hf_thrift_number(T_BOOL, false);
	const HfThriftValue *buckets = int32_value(-1);
	const HfThriftValue *serde =
		fields(text(""), text(storage->serde), parameters_value(storage->serde_parameters));
	const HfThriftValue *bucket_columns = hf_thrift_list(T_STRING);
	const HfThriftValue *sort_columns = hf_thrift_list(T_STRUCT);

	return fields(columns_value(storage->columns), text(storage->location),
				  text(storage->input_format), text(output_format), is_compressed, buckets, serde,
				  bucket_columns, sort_columns, hf_thrift_text_map());
}

void
hf_catalog_create_table(HfCatalog catalog, const HfTableDescriptor *table,
						const char *output_format, const char *owner)
{
	const HfThriftValue *last_access = int32_value(0);
	const HfThriftValue *retention = int32_value(0);
	const HfThriftValue *value =
		fields(text(table->name), text(table->database), text(owner), int32_value(time(NULL)),
			   last_access, retention, storage_value(&table->storage, output_format),
			   columns_value(table->keys), parameters_value(table->parameters));
	Invocation created = invoke(catalog, "create_table",
								fields(hf_thrift_with(value, TABLE_KIND, text(table->kind))));

	if (created.complaint && !was_created_by_us(catalog, table))
		require_success(catalog, created, "create table", table);
}

void
hf_catalog_drop_table(HfCatalog catalog, const HfTableDescriptor *table, bool delete_files)
{
	Invocation dropped = invoke(
		catalog, "drop_table",
		fields(text(table->database), text(table->name), hf_thrift_number(T_BOOL, delete_files)));

	require_success(catalog, dropped, "drop table", table);
}

void
hf_catalog_undo_create(HfCatalog catalog, const HfTableDescriptor *table)
{
	if (was_created_by_us(catalog, table))
		hf_catalog_drop_table(catalog, table, false);
}

static HfThriftValue *
texts_value(List *texts)
{
	HfThriftValue *list = hf_thrift_list(T_STRING);
	ListCell *cell;

	foreach(cell, texts)
		hf_thrift_append(list, text(lfirst(cell)));
	return list;
}

const char *
hf_catalog_add_partitions(HfCatalog catalog, const HfTableDescriptor *table, List *names)
{
	const HfThriftValue *storage = hf_thrift_field(require_table(catalog, table), TABLE_STORAGE);
	const HfThriftValue *last_access = int32_value(0);
	HfThriftValue *partitions = hf_thrift_list(T_STRUCT);
	ListCell *cell;

	foreach(cell, names)
	{
		const char *location = hf_partition_location(table->storage.location, lfirst(cell));

		hf_thrift_append(partitions,
						 fields(texts_value(hf_partition_values(lfirst(cell))),
								text(table->database), text(table->name), int32_value(time(NULL)),
								last_access,
								hf_thrift_with(storage, STORAGE_LOCATION, text(location)),
								hf_thrift_text_map()));
	}
	return invoke(catalog, "add_partitions", fields(partitions)).complaint;
}

static bool
is_statistic(const char *key)
{
	return hf_matches("^(COLUMN_STATS_ACCURATE|numRows|rawDataSize|numFiles|totalSize|"
					  "spark\\.sql\\.statistics\\..*)$",
					  key);
}

bool
hf_has_statistics(List *parameters)
{
	ListCell *cell;

	foreach(cell, parameters)
		if (is_statistic(((HfParameter *) lfirst(cell))->key))
			return true;
	return false;
}

static HfThriftValue *
without_statistics(const HfThriftValue *object, int field)
{
	HfThriftValue *kept = hf_thrift_text_map();

	for (const HfThriftValue *key = first_key(hf_thrift_field(object, field)); key;
		 key = key->next->next)
	{
		/* The metastore sets the time anew if there is none. */
		if (is_statistic(key->bytes) || strcmp(key->bytes, "transient_lastDdlTime") == 0)
			continue;
		hf_thrift_append(kept, key);
		hf_thrift_append(kept, key->next);
	}
	return hf_thrift_with(object, field, kept);
}

/* Hive 1 has no such context for partitions, and marks what it counts there as inexact. */
static void
alter(HfCatalog catalog, const HfTableDescriptor *table, const char *method,
	  const HfThriftValue *replacement)
{
	const int context_field = 4;
	const HfThriftValue *arguments = fields(text(table->database), text(table->name), replacement);
	HfThriftValue *context = hf_thrift_text_map();
	Invocation altered;

	hf_thrift_append(context, text("DO_NOT_UPDATE_STATS"));
	hf_thrift_append(context, text("true"));
	altered = invoke(catalog, psprintf("%s_with_environment_context", method),
					 hf_thrift_with(arguments, context_field, fields(context)));
	if (altered.is_unknown)
		altered = invoke(catalog, method, arguments);
	require_success(catalog, altered, "remove the statistics of table", table);
}

void
hf_catalog_forget_table_statistics(HfCatalog catalog, const HfTableDescriptor *table)
{
	alter(catalog, table, "alter_table",
		  without_statistics(require_table(catalog, table), TABLE_PARAMETERS));
}

void
hf_catalog_forget_partition_statistics(HfCatalog catalog, const HfTableDescriptor *table,
									   List *names)
{
	Invocation found = invoke(catalog, "get_partitions_by_names",
							  fields(text(table->database), text(table->name), texts_value(names)));
	HfThriftValue *partitions = hf_thrift_list(T_STRUCT);

	require_success(catalog, found, "describe the partitions of table", table);
	for (const HfThriftValue *item = found.result ? found.result->first : NULL; item;
		 item = item->next)
		hf_thrift_append(partitions, without_statistics(item, PARTITION_PARAMETERS));
	alter(catalog, table, "alter_partitions", partitions);
}
