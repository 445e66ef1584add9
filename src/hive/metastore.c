/*
 * metastore.c
 *		The metastore's methods, and their replies as plain structs.
 */
#include "postgres.h"

#include <thrift/c_glib/thrift_application_exception.h>

#include "utils/memutils.h"

#include "core/names.h"
#include "hive/metastore.h"
#include "hive/metastore_client.h"

/* Without it, the metastore will not even describe an insert-only table for us to refuse. */
#define CAPABILITY_INSERT_ONLY_TABLES 2

#define NO_LIMIT (-1)

/* A metastore takes several queries of its database for each table, on one thread a connection. */
#define MOST_SHARES 4
#define LEAST_SHARE 40

static char *
copy_text(const char *text)
{
	return pstrdup(text ? text : "");
}

static List *
copy_strings(const GPtrArray *strings)
{
	List *copies = NIL;

	for (guint i = 0; i < strings->len; i++)
		copies = lappend(copies, copy_text(strings->pdata[i]));
	return copies;
}

static List *
copy_fields(const GPtrArray *columns)
{
	List *fields = NIL;

	for (guint i = 0; i < columns->len; i++)
	{
		const HfHmsColumn *column = columns->pdata[i];

		fields = lappend(fields, hf_field_make(copy_text(column->name), copy_text(column->type),
											   copy_text(column->comment)));
	}
	return fields;
}

static List *
copy_parameters(GHashTable *map)
{
	List *parameters = NIL;
	GHashTableIter iterator;
	gpointer key;
	gpointer value;

	g_hash_table_iter_init(&iterator, map);
	while (g_hash_table_iter_next(&iterator, &key, &value))
	{
		const GByteArray *bytes = value;
		HfParameter *parameter = palloc(sizeof(HfParameter));
		char *copy = palloc0(bytes->len + 1);

		if (bytes->len > 0)
			memcpy(copy, bytes->data, bytes->len);
		parameter->key = copy_text(key);
		parameter->value = copy;
		parameter->length = (int) bytes->len;
		parameters = lappend(parameters, parameter);
	}
	return parameters;
}

static HfStorageDescriptor
copy_storage(const HfHmsStorage *storage)
{
	return (HfStorageDescriptor){.columns = copy_fields(storage->columns),
								 .location = copy_text(storage->location),
								 .input_format = copy_text(storage->input_format),
								 .serde = copy_text(storage->serde->library),
								 .serde_parameters = copy_parameters(storage->serde->parameters),
								 .is_bucketed = storage->buckets > 0,
								 .is_skewed = storage->skew->columns->len > 0};
}

/* getVersion would cost a round trip, and says "3.0" for everything before 4. */
static int
version_of(const HfMetastoreCall *call, const HfHmsTable *table)
{
	if (*call->old_methods)
		return 1;
	if (table->__isset_id)
		return 4;
	return table->__isset_catalog ? 3 : 2;
}

static HfTableDescriptor *
copy_table(const HfMetastoreCall *call, const HfHmsTable *table)
{
	HfTableDescriptor *copy = palloc0(sizeof(HfTableDescriptor));

	copy->database = copy_text(call->database);
	copy->name = copy_text(table->name);
	copy->kind = copy_text(table->kind);
	copy->storage = copy_storage(table->storage);
	copy->keys = copy_fields(table->keys);
	copy->parameters = copy_parameters(table->parameters);
	copy->created = table->created;
	copy->hive_version = version_of(call, table);
	return copy;
}

/* A call's reply can be large, so it is freed as soon as it has been copied. */
static void
finish(HfMetastoreCall *call)
{
	call->cleanup.func(call);
}

static void
check_reply(const HfLogin *login, const HfMetastoreCall *call, const char *task)
{
	if (call->error)
		ereport(ERROR,
				(errcode(ERRCODE_FDW_ERROR),
				 errmsg("the metastore of server \"%s\" could not %s \"%s%s%s\"",
						login->server_name, task, hf_printable(call->database),
						call->table ? "." : "", call->table ? hf_printable(call->table) : ""),
				 errdetail_internal("%s", hf_metastore_complaint(call))));
}

static void
call_get_all_databases(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	call->list = g_ptr_array_new_with_free_func(g_free);
	hf_hms_metastore_if_get_all_databases(client, &call->list, &call->failures[0], &call->error);
}

List *
hf_metastore_database_names(const HfLogin *login)
{
	const HfMetastoreCall *call =
		hf_metastore_call(login, (HfMetastoreCall){.method = call_get_all_databases});

	if (call->error)
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("the metastore of server \"%s\" could not list its databases",
							   login->server_name),
						errdetail_internal("%s", hf_metastore_complaint(call))));
	return copy_strings(call->list);
}

static void
call_get_database(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	call->object = g_object_new(HF_HMS_TYPE_DATABASE, NULL);
	hf_hms_metastore_if_get_database(client, (HfHmsDatabase **) &call->object, call->database,
									 &call->failures[0], &call->failures[1], &call->error);
}

static void
call_get_all_tables(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	call->list = g_ptr_array_new_with_free_func(g_free);
	hf_hms_metastore_if_get_all_tables(client, &call->list, call->database, &call->failures[0],
									   &call->error);
}

List *
hf_metastore_table_names(const HfLogin *login, const char *database)
{
	HfMetastoreCall *call = hf_metastore_call(
		login, (HfMetastoreCall){.method = call_get_database, .database = database});

	/* get_all_tables would call a missing database empty. */
	if (call->failures[0])
		ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
						errmsg("Hive database \"%s\" does not exist on server \"%s\"",
							   hf_printable(database), login->server_name)));
	check_reply(login, call, "describe database");

	call = hf_metastore_call(
		login, (HfMetastoreCall){.method = call_get_all_tables, .database = database});
	check_reply(login, call, "list the tables of database");
	return copy_strings(call->list);
}

/* After a method that Hive 2.3 added: did the metastore know it? */
static bool
knew_method(HfMetastoreCall *call)
{
	if (!g_error_matches(call->error, THRIFT_APPLICATION_EXCEPTION_ERROR,
						 THRIFT_APPLICATION_EXCEPTION_ERROR_UNKNOWN_METHOD))
		return true;
	g_clear_error(&call->error);
	*call->old_methods = true;
	return false;
}

static void
declare_capabilities(HfHmsCapabilities *capabilities)
{
	gint32 capability = CAPABILITY_INSERT_ONLY_TABLES;

	g_array_append_val(capabilities->values, capability);
}

static void
call_get_table(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	HfHmsTableReply *reply = g_object_new(HF_HMS_TYPE_TABLE_REPLY, NULL);

	call->object = reply;
	if (!*call->old_methods)
	{
		HfHmsTableRequest *request = g_object_new(HF_HMS_TYPE_TABLE_REQUEST, NULL);

		request->database = g_strdup(call->database);
		request->name = g_strdup(call->table);
		declare_capabilities(request->capabilities);
		hf_hms_metastore_if_get_table_req(client, &reply, request, &call->failures[0],
										  &call->failures[1], &call->error);
		g_object_unref(request);
		if (knew_method(call))
			return;
	}
	hf_hms_metastore_if_get_table(client, &reply->table, call->database, call->table,
								  &call->failures[0], &call->failures[1], &call->error);
}

HfTableDescriptor *
hf_metastore_table(const HfLogin *login, const char *database, const char *name)
{
	HfMetastoreCall *call = hf_metastore_call(
		login, (HfMetastoreCall){.method = call_get_table, .database = database, .table = name});
	HfTableDescriptor *table;

	if (call->failures[1])
		ereport(ERROR,
				(errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
				 errmsg("Hive table \"%s.%s\" does not exist on server \"%s\"",
						hf_printable(database), hf_printable(name), login->server_name),
				 errhint("Check the foreign table's options schema_name and table_name, or run "
						 "hivefed_mount() again if it was dropped or renamed.")));
	check_reply(login, call, "describe table");
	table = copy_table(call, ((HfHmsTableReply *) call->object)->table);
	finish(call);
	return table;
}

static List *
half_of(List *names, int which)
{
	int middle = list_length(names) / 2;

	return which == 0 ? list_truncate(list_copy(names), middle) : list_copy_tail(names, middle);
}

/* Leaves true in the call's state, a bool. */
static void
ask_for_tables(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	HfHmsTablesRequest *request = g_object_new(HF_HMS_TYPE_TABLES_REQUEST, NULL);

	request->database = g_strdup(call->database);
	for (guint i = 0; i < call->arguments->len; i++)
		g_ptr_array_add(request->names, g_strdup(call->arguments->pdata[i]));
	declare_capabilities(request->capabilities);
	*(bool *) call->state =
		hf_hms_metastore_client_send_get_table_objects_by_name_req(client, request, &call->error);
	g_object_unref(request);
}

/* It may have been asked for already, but not on the connection of a second attempt. */
static void
call_get_tables(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	HfHmsTablesReply *reply = g_object_new(HF_HMS_TYPE_TABLES_REPLY, NULL);
	HfHmsFailure **failures = call->failures;
	bool *asked = call->state;

	call->object = reply;
	if (!*call->old_methods)
	{
		if (!*asked)
			ask_for_tables(client, call);
		if (*asked)
			hf_hms_metastore_client_recv_get_table_objects_by_name_req(
				client, &reply, &failures[0], &failures[1], &failures[2], &call->error);
		*asked = false;
		if (knew_method(call))
			return;
	}
	hf_hms_metastore_if_get_table_objects_by_name(client, &reply->tables, call->database,
												  call->arguments, &failures[0], &failures[1],
												  &failures[2], &call->error);
}

/* All shares but the first are asked for at once, each on a new connection in "context". */
static List *
share_out(const HfLogin *login, const char *database, List *names, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	int count = Min(list_length(names) / LEAST_SHARE + 1, MOST_SHARES);
	List *shares = NIL;

	for (int n = 0; n < count; n++)
	{
		HfMetastoreCall *share = palloc(sizeof(HfMetastoreCall));

		*share = (HfMetastoreCall){.method = ask_for_tables,
								   .database = database,
								   .state = palloc0(sizeof(bool)),
								   .may_be_void = true,
								   .connection = n > 0 ? hf_metastore_connect_again(login) : NULL};
		for (int i = list_length(names) * n / count; i < list_length(names) * (n + 1) / count; i++)
			share->strings = lappend(share->strings, list_nth(names, i));
		if (share->connection)
			hf_metastore_call(login, *share);
		share->method = call_get_tables;
		share->may_be_void = false;
		share->may_halve = true;
		shares = lappend(shares, share);
	}
	MemoryContextSwitchTo(caller);
	return shares;
}

List *
hf_metastore_tables(const HfLogin *login, const char *database, List *names)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed tables", ALLOCSET_DEFAULT_SIZES);
	List *tables = NIL;
	ListCell *share;

	foreach(share, share_out(login, database, names, context))
	{
		const HfMetastoreCall *request = lfirst(share);
		HfMetastoreCall *call = hf_metastore_call(login, *request);
		const GPtrArray *reply;

		for (int half = 0; !call && half < 2; half++)
			tables = list_concat(
				tables, hf_metastore_tables(login, database, half_of(request->strings, half)));
		if (!call)
			continue;
		reply = ((HfHmsTablesReply *) call->object)->tables;
		check_reply(login, call, "describe the tables of database");
		for (guint i = 0; i < reply->len; i++)
			tables = lappend(tables, copy_table(call, reply->pdata[i]));
		finish(call);
	}
	MemoryContextDelete(context);
	return tables;
}

static HfMetastoreCall *
call_on_table(const HfLogin *login, HfMetastoreMethod method, const HfTableDescriptor *table,
			  List *strings, bool may_halve)
{
	return hf_metastore_call(login, (HfMetastoreCall){.method = method,
													  .database = table->database,
													  .table = table->name,
													  .strings = strings,
													  .may_halve = may_halve});
}

static void
call_get_partition_names(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	call->list = g_ptr_array_new_with_free_func(g_free);
	if (call->strings)
		hf_hms_metastore_if_get_partition_names_ps(client, &call->list, call->database, call->table,
												   call->arguments, NO_LIMIT, &call->failures[0],
												   &call->failures[1], &call->error);
	else
		hf_hms_metastore_if_get_partition_names(client, &call->list, call->database, call->table,
												NO_LIMIT, &call->failures[0], &call->failures[1],
												&call->error);
}

List *
hf_metastore_partition_names(const HfLogin *login, const HfTableDescriptor *table, List *values)
{
	HfMetastoreCall *call = call_on_table(login, call_get_partition_names, table, values, false);
	List *names;

	check_reply(login, call, "list the partitions of table");
	names = copy_strings(call->list);
	finish(call);

	/* Some versions list no partitions for a table that has been dropped meanwhile. */
	if (!names)
		hf_metastore_table(login, table->database, table->name);
	return names;
}

static void
call_get_partitions(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	call->list = g_ptr_array_new_with_free_func(g_object_unref);
	hf_hms_metastore_if_get_partitions_by_names(
		client, &call->list, call->database, call->table, call->arguments, &call->failures[0],
		&call->failures[1], &call->failures[2], &call->error);
}

List *
hf_metastore_partitions(const HfLogin *login, const HfTableDescriptor *table, List *names)
{
	HfMetastoreCall *call = call_on_table(login, call_get_partitions, table, names, true);
	List *partitions = NIL;

	if (!call)
		return list_concat(hf_metastore_partitions(login, table, half_of(names, 0)),
						   hf_metastore_partitions(login, table, half_of(names, 1)));
	check_reply(login, call, "describe the partitions of table");
	for (guint i = 0; i < call->list->len; i++)
	{
		const HfHmsPartition *partition = call->list->pdata[i];
		HfPartitionDescriptor *copy = palloc(sizeof(HfPartitionDescriptor));

		copy->values = copy_strings(partition->values);
		copy->storage = copy_storage(partition->storage);
		copy->parameters = copy_parameters(partition->parameters);
		partitions = lappend(partitions, copy);
	}
	finish(call);
	return partitions;
}
