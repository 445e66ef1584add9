/*
 * source.c
 *		What one scan has learned of a Hive table: its partitions and their files.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/lists.h"
#include "core/names.h"
#include "hive/engine_request.h"
#include "hive/formats.h"
#include "hive/metastore_client.h"
#include "hive/nested_types.h"
#include "hive/own_schema.h"
#include "hive/partition_key.h"
#include "hive/source.h"
#include "hive/spark.h"
#include "hive/warehouse.h"
#include "hive/write/own_writes.h"
#include "hive/write/pending.h"

/* Each description repeats the columns, so wide tables get smaller batches. */
#define MAX_BATCH_PARTITIONS 300
#define MAX_BATCH_COLUMNS 30000

/* Beyond this, a rescan lists again: that is little beside reading so many files. */
#define MAX_KEPT_FILES 10000

/* "table_types" are those of the table's own "table_count" fields, which may be these. */
static void
put_columns(StringInfo message, List *fields, const HfHiveType *table_types, int table_count)
{
	hf_engine_put_uint32(message, list_length(fields));
	for (int i = 0; i < list_length(fields); i++)
	{
		const HfField *field = list_nth(fields, i);
		HfHiveType type = hf_column_type_parse(field->type);

		if (i < table_count &&
			((type.kind == HF_HIVE_STRING && table_types[i].kind == HF_HIVE_STRING_BYTES) ||
			 (type.kind == HF_HIVE_FLAT_ARRAY && table_types[i].kind == HF_HIVE_ARRAY)))
			type.kind = table_types[i].kind;
		hf_engine_put_text(message, field->name);
		appendBinaryStringInfo(message, (const char *) &type, sizeof(type));
		if (hf_kind_is_nested(type.kind))
			hf_put_type_parts(message, field->type);
	}
}

static void
put_data_columns(const HfSource *source, StringInfo message, List *fields)
{
	put_columns(message, fields, source->binding.column_types,
				list_length(source->descriptor->storage.columns));
}

void
hf_source_put_schema(const HfSource *source, StringInfo message)
{
	const HfTableDescriptor *table = source->descriptor;
	ListCell *cell;

	hf_engine_put_text(message, psprintf("%s.%s", table->database, table->name));
	hf_put_storage(message, source->access);
	put_data_columns(source, message, table->storage.columns);
	put_columns(message, table->keys, source->binding.key_types, list_length(table->keys));
	hf_engine_put_uint32(message, list_length(source->layouts));
	foreach(cell, source->layouts)
	{
		const HfPartitionLayout *layout = lfirst(cell);

		appendBinaryStringInfo(message, layout->encoded.data, layout->encoded.len);
	}
}

/* Their count is at "count_at", and they end the message. */
static void
put_properties(StringInfo message, int count_at, List *properties)
{
	uint32 count;
	ListCell *cell;

	memcpy(&count, message->data + count_at, sizeof(count));
	count += list_length(properties);
	memcpy(message->data + count_at, &count, sizeof(count));
	foreach(cell, properties)
	{
		const HfParameter *property = lfirst(cell);

		hf_engine_put_text(message, property->key);
		hf_engine_put_string(message, property->value, property->length);
	}
}

static const HfPartitionLayout *
add_layout(HfSource *source, HfPartitionLayout model, List *more_properties)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);
	HfPartitionLayout *layout = palloc(sizeof(HfPartitionLayout));

	*layout = model;
	layout->number = list_length(source->layouts);
	initStringInfo(&layout->encoded);
	appendBinaryStringInfo(&layout->encoded, model.encoded.data, model.encoded.len);
	put_properties(&layout->encoded, layout->properties_at, more_properties);
	source->layouts = lappend(source->layouts, layout);
	MemoryContextSwitchTo(caller);
	return layout;
}

const HfPartitionLayout *
hf_source_layout(HfSource *source, const HfStorageDescriptor *storage, HfFileFormat format)
{
	List *properties = list_concat(hf_reader_properties(source->descriptor, storage, format),
								   source->common_properties);
	const char *footer = hf_parameter_value(properties, "skip.footer.line.count");
	StringInfoData encoded;
	HfPartitionLayout *layout;
	int properties_at;
	ListCell *cell;

	initStringInfo(&encoded);
	hf_engine_put_uint32(&encoded, format);
	put_data_columns(source, &encoded, storage->columns);
	properties_at = encoded.len;
	hf_engine_put_uint32(&encoded, 0);
	put_properties(&encoded, properties_at, properties);

	foreach(cell, source->layouts)
	{
		layout = lfirst(cell);
		if (layout->encoded.len == encoded.len &&
			memcmp(layout->encoded.data, encoded.data, encoded.len) == 0)
			return layout;
	}

	return add_layout(source,
					  (HfPartitionLayout){.format = format,
										  .has_footer = footer && strcmp(footer, "0") != 0,
										  .encoded = encoded,
										  .properties_at = properties_at},
					  NIL);
}

static double
statistic(List *parameters, const char *key)
{
	const char *value = hf_parameter_value(parameters, key);
	gint64 number;

	return value && g_ascii_string_to_signed(value, 10, 0, PG_INT64_MAX, &number, NULL)
			   ? (double) number
			   : 0;
}

static void
describe_partition(HfSource *source, HfPartition *partition, const HfStorageDescriptor *storage,
				   List *parameters)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);
	HfFileFormat format;

	partition->problem = hf_storage_format(storage, &format);
	partition->location = pstrdup(storage->location);
	MemoryContextSwitchTo(caller);
	if (!partition->problem)
		partition->layout = hf_source_layout(source, storage, format);
	partition->counted_rows = statistic(parameters, "numRows");
	partition->counted_bytes = statistic(parameters, "totalSize");
}

/* A name has the default value where the description may have an empty one. */
static bool
same_values(const HfSource *source, List *named, List *described)
{
	ListCell *first;
	ListCell *second;

	forboth(first, named, second, described)
	{
		const char *value = lfirst(second);

		if (strcmp(lfirst(first), value) != 0 &&
			(value[0] || (strcmp(lfirst(first), source->default_partition) != 0 &&
						  strcmp(lfirst(first), HF_DEFAULT_PARTITION) != 0)))
			return false;
	}
	return list_length(named) == list_length(described);
}

typedef struct Fetch
{
	HfSource *source;
	const HfLogin *login;
} Fetch;

static void
fetch_batch(List *partitions, void *argument)
{
	const Fetch *fetch = argument;
	HfSource *source = fetch->source;
	List *names = NIL;
	List *replies;
	ListCell *cell;

	foreach(cell, partitions)
		names = lappend(names, unconstify(char *, ((HfPartition *) lfirst(cell))->name));
	replies = hf_current_partitions(fetch->login, source->descriptor, names);
	source->uncounted_fetches += list_length(replies);

	foreach(cell, partitions)
	{
		HfPartition *partition = lfirst(cell);
		List *values = hf_partition_values(partition->name);
		static const HfProblem vanished = {ERRCODE_FDW_ERROR,
										   "the metastore listed it, but no longer has it",
										   "Run the query again."};

		partition->problem = &vanished;
		for (int i = 0; i < list_length(replies); i++)
		{
			const HfPartitionDescriptor *reply = list_nth(replies, i);

			if (!same_values(source, values, reply->values))
				continue;
			describe_partition(source, partition,
							   hf_partition_storage(source->descriptor, &reply->storage),
							   reply->parameters);
			replies = list_delete_nth_cell(replies, i);
			break;
		}
	}
}

static void
describe_directory(HfSource *source, HfPartition *partition)
{
	const HfStorageDescriptor *storage = &source->descriptor->storage;
	MemoryContext caller = MemoryContextSwitchTo(source->context);

	partition->location = psprintf("%s/%s", storage->location, partition->name);
	MemoryContextSwitchTo(caller);
	partition->layout = source->layouts ? linitial(source->layouts)
										: hf_source_layout(source, storage, HF_FORMAT_BY_MAGIC);
}

void
hf_source_describe(HfSource *source, const HfLogin *login, List *partitions)
{
	const HfTableDescriptor *table = source->descriptor;
	int ncolumns = Max(list_length(table->storage.columns), 1);
	List *to_fetch = NIL;
	ListCell *cell;

	foreach(cell, partitions)
	{
		HfPartition *partition = lfirst(cell);

		if (partition->layout || partition->problem)
			continue;
		if (source->access->warehouse)
			describe_directory(source, partition);
		else if (!table->keys)
			describe_partition(source, partition, &table->storage, table->parameters);
		else
			to_fetch = lappend(to_fetch, partition);
	}
	hf_in_batches(to_fetch, Min(MAX_BATCH_PARTITIONS, MAX_BATCH_COLUMNS / ncolumns + 1),
				  fetch_batch, &(Fetch){source, login});
}

HfPartition *
hf_source_list_files(HfSource *source, HfPartition *partition)
{
	MemoryContext caller = CurrentMemoryContext;
	List *properties = NIL;

	if (partition->listed || partition->problem)
		return partition;
	if (source->listed_files < MAX_KEPT_FILES)
		MemoryContextSwitchTo(source->context);
	else
		partition = memcpy(palloc(sizeof(HfPartition)), partition, sizeof(HfPartition));

	if (source->acid.snapshot)
		partition->problem = hf_list_acid_location(&source->acid, partition->location,
												   &partition->files, &properties);
	else
		partition->problem =
			hf_list_location(source->access, partition->location,
							 source->descriptor->storage.location, &partition->files);
	if (properties)
		partition->layout = add_layout(source, *partition->layout, properties);
	partition->files = hf_current_files(source->descriptor, partition->name, partition->files);
	partition->listed = true;
	source->listed_files += list_length(partition->files);
	MemoryContextSwitchTo(caller);
	return partition;
}

void
hf_source_set_partitions(HfSource *source, List *names)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);
	HfPartition *partitions = palloc0(sizeof(HfPartition) * list_length(names));
	List *list = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		partitions[i].name = list_nth(names, i);
		list = lappend(list, &partitions[i]);
	}
	source->partitions = list;
	MemoryContextSwitchTo(caller);
}

static void
add_property(HfSource *source, const char *key, const char *value)
{
	source->common_properties = lappend(source->common_properties, hf_parameter_make(key, value));
}

static HfSource *
make_source(const HfLogin *login, const HfOptions *options)
{
	HfSource *source = palloc0(sizeof(HfSource));

	source->context = CurrentMemoryContext;
	source->access = hf_file_access(login);
	source->default_partition = HF_DEFAULT_PARTITION;
	add_property(source, HF_PROPERTY_TIME_ZONE, hf_option(options, "time_zone"));
	return source;
}

HfSource *
hf_source_of_files(const HfLogin *login, HfTableDescriptor *descriptor)
{
	HfSource *source = make_source(login, &login->options);

	source->descriptor = descriptor;
	return source;
}

static void
look_up_in_metastore(HfSource *source, const HfTable *foreign_table, const char *database,
					 const char *name)
{
	const HfLogin *login = foreign_table->login;
	const HfSite *site = hf_metastore_site(login);
	HfTableDescriptor *table = hf_current_table(login, database, name);
	HfRouting routing;
	const HfProblem *problem =
		hf_route_table(login, &foreign_table->options, source->access, &table, &routing);

	hf_problem_raise(problem, table, "");
	hf_require_one_address(table);
	source->descriptor = table;
	source->route = source->route_taken = routing.route;
	source->local_problem = routing.local_problem;
	if (hf_spark_provider(table))
		add_property(source, HF_PROPERTY_SPARK, "true");
	if (hf_transaction_kind(table) != HF_NOT_TRANSACTIONAL && source->route < HF_ROUTE_REMOTE)
		source->acid =
			(HfAcidTable){login, source->access, table, hf_snapshot_take(login, table, true)};
	if (hf_transaction_kind(table) == HF_FULL_ACID && source->acid.snapshot)
		add_property(source, HF_PROPERTY_WRITE_IDS,
					 hf_visible_ids_text(source->acid.snapshot->writes));
	add_property(source, HF_PROPERTY_HIVE_VERSION, psprintf("%d", table->hive_version));
	if (site->extended_booleans)
		add_property(source, HF_PROPERTY_EXTENDED_BOOLEANS, "true");
	if (site->default_partition)
		source->default_partition = pstrdup(site->default_partition);
	if (!table->keys)
	{
		hf_source_set_partitions(source, list_make1(pstrdup("")));
		source->complete = true;
	}
}

static void
look_up_in_warehouse(HfSource *source, const HfTable *table, const char *database, const char *name)
{
	HfWarehouseTable found = hf_warehouse_table(table->login, database, name);

	source->problem = found.problem;
	hf_warehouse_adopt_columns(found.descriptor, table);
	source->descriptor = found.descriptor;
	hf_source_set_partitions(source, found.partition_names);
	source->complete = true;
}

HfSource *
hf_source_open(HfTable *table)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed Hive table", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HfSource *source = make_source(table->login, &table->options);
	const char *database = hf_option(&table->options, "schema_name");
	const char *name = hf_option(&table->options, "table_name");

	database =
		hf_to_utf8(database ? database : get_namespace_name(get_rel_namespace(table->relid)));
	name = hf_to_utf8(name ? name : table->name);
	if (source->access->warehouse)
		look_up_in_warehouse(source, table, database, name);
	else
		look_up_in_metastore(source, table, database, name);
	MemoryContextSwitchTo(caller);
	return source;
}

void
hf_source_bind(HfSource *source, HfTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(source->context);

	source->binding = hf_bind_columns(table, source->descriptor);
	source->acid.login = table->login;
	table->remote = source;
	MemoryContextSwitchTo(caller);
	if (source->route >= HF_ROUTE_REMOTE)
		hf_prepare_remote_table(table, source->route);
}
