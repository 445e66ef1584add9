/*
 * own_schema.c
 *		Tables whose columns are not those that the metastore lists.
 */
#include "postgres.h"

#include "core/names.h"
#include "engine/avro/schema.h"
#include "hive/files.h"
#include "hive/formats.h"
#include "hive/own_schema.h"
#include "hive/spark.h"

#define MAX_SCHEMA_BYTES (16 * 1024 * 1024)

static bool
has_format(const HfStorageDescriptor *storage, HfFileFormat wanted)
{
	HfFileFormat format;

	return !hf_storage_format(storage, &format) && format == wanted;
}

/* OpenCSVSerde has no other type, whatever the table was created with. */
static List *
as_strings(List *columns)
{
	List *strings = NIL;
	ListCell *cell;

	foreach(cell, columns)
	{
		const HfField *column = lfirst(cell);

		strings = lappend(strings, hf_field_make(column->name, "string", column->comment));
	}
	return strings;
}

static const char *
avro_setting(const HfTableDescriptor *table, const char *key)
{
	const char *value = hf_table_setting(table, key);

	return value && strcmp(value, "none") != 0 ? value : NULL;
}

static List *
avro_columns(const HfAvroType *record)
{
	List *columns = NIL;

	for (const HfAvroPart *field = record->parts; field < record->parts + record->nparts; field++)
		columns = lappend(columns, hf_field_make(hf_fold_name(field->name),
												 hf_adopt_string(hf_avro_hive_type(field->type)),
												 pstrdup(hf_avro_comment(field) ?: "")));
	return columns;
}

static const HfProblem *
adopt_avro_schema(const HfFileAccess *access, HfTableDescriptor *table)
{
	const char *text = avro_setting(table, "avro.schema.literal");
	const char *url = avro_setting(table, "avro.schema.url");
	const char *root = hf_location_root(table->storage.location);
	const HfProblem *problem;
	StringInfoData loaded;
	HfAvroSchema *schema;
	GError *error = NULL;

	if (!text && !url)
		return NULL;

	/* A path by itself is on Hadoop's default file system, which is most likely the table's. */
	if (!text && url[0] == '/')
		url = psprintf("%s%s", root[0] ? root : "file:", url);
	if (!text && (problem = hf_load_file(access, url, MAX_SCHEMA_BYTES, &loaded)))
		return hf_problem(problem->sqlstate,
						  "Make that file readable, or set avro.schema.literal in Hive.",
						  "its avro.schema.url cannot be read: %s", hf_to_utf8(problem->reason));
	text = text ? text : loaded.data;

	if (!(schema = hf_avro_schema_parse(text, strlen(text), &error)))
	{
		char *reason = hf_adopt_string(g_strdup(error->message));

		g_error_free(error);
		return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, NULL, "%s", reason);
	}
	PG_TRY();
	{
		table->storage.columns = avro_columns(hf_avro_schema_record(schema));
	}
	PG_FINALLY();
	{
		hf_avro_schema_free(schema);
	}
	PG_END_TRY();
	table->parameters = lcons(hf_parameter_make(HF_PROPERTY_AVRO_SCHEMA, text), table->parameters);
	return NULL;
}

const HfProblem *
hf_adopt_own_schema(const HfFileAccess *access, HfTableDescriptor **table)
{
	HfTableDescriptor *copy = memcpy(palloc(sizeof(HfTableDescriptor)), *table, sizeof(*copy));
	const HfProblem *problem = hf_table_problem(copy);

	if (problem)
		return problem;
	copy->parameters = list_copy(copy->parameters);
	if (hf_spark_provider(copy))
		problem = hf_adopt_spark_schema(copy);
	else if (has_format(&copy->storage, HF_FORMAT_AVRO))
		problem = adopt_avro_schema(access, copy);
	else if (has_format(&copy->storage, HF_FORMAT_CSV))
		copy->storage.columns = as_strings(copy->storage.columns);
	*table = copy;
	return problem ? problem : hf_check_table_directory(access, copy->storage.location);
}

const HfStorageDescriptor *
hf_partition_storage(const HfTableDescriptor *table, const HfStorageDescriptor *storage)
{
	HfStorageDescriptor *copy = palloc(sizeof(HfStorageDescriptor));

	*copy = hf_spark_provider(table) ? table->storage : *storage;
	copy->location = storage->location;
	if (has_format(copy, HF_FORMAT_CSV))
		copy->columns = as_strings(copy->columns);
	return copy;
}
