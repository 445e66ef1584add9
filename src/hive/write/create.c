/*
 * create.c
 *		Creates Hive tables, as of the commit.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "hive/columns.h"
#include "hive/metastore_client.h"
#include "hive/partition_key.h"
#include "hive/types.h"
#include "hive/write/create.h"
#include "hive/write/pending.h"
#include "hive/write/target.h"

#define HIVE_IO "org.apache.hadoop.hive.ql.io."
#define MAX_CHAR_LENGTH 255
#define MAX_VARCHAR_LENGTH 65535

typedef struct Format
{
	const char *name;
	const char *input;
	const char *output;
	const char *serde;
	const char *codec_key; /* NULL for text */
	const char *no_codec;
	const char *deflate;
} Format;

static const Format formats[] = {
	{"orc", HIVE_IO "orc.OrcInputFormat", HIVE_IO "orc.OrcOutputFormat", HIVE_IO "orc.OrcSerde",
	 "orc.compress", "NONE", "ZLIB"},
	{"parquet", HIVE_IO "parquet.MapredParquetInputFormat",
	 HIVE_IO "parquet.MapredParquetOutputFormat", HIVE_IO "parquet.serde.ParquetHiveSerDe",
	 "parquet.compression", "UNCOMPRESSED", "GZIP"},
	{"text", "org.apache.hadoop.mapred.TextInputFormat", HIVE_IO "HiveIgnoreKeyTextOutputFormat",
	 "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
};

static const Format *
format_named(const char *name)
{
	for (size_t i = 0; i < lengthof(formats); i++)
		if (pg_strcasecmp(formats[i].name, pg_strcasecmp(name, "textfile") == 0 ? "text" : name) ==
			0)
			return &formats[i];
	hf_option_reject("format", name, "It must be orc, parquet or text.");
}

static void
check_compression(const char *name, const char *value)
{
	if (!hf_matches("^(?i)(snappy|gzip|zlib|zstd|none)$", value))
		hf_option_reject(name, value, "It must be snappy, gzip, zstd or none.");
}

/* Hive would take a digit for the number of a byte. */
static void
check_delimiter(const char *name, const char *value)
{
	if (!hf_matches("^[^\\\\\\r\\n0-9A-Za-z[:^ascii:]]\\z", value))
		hf_option_reject(name, value,
						 "It must be one ASCII character, and no letter, digit, backslash or line "
						 "end. Write a tab as E'\\t'.");
}

static void
check_location(const char *name, const char *value)
{
	if (!hf_option_path(value))
		hf_option_reject(name, value, "It must be an absolute path, or an hdfs:// or s3a:// URI.");
}

const HfOption hf_creation_options[] = {
	{.name = "format", .places = HF_ON_CREATION, .default_value = "orc"},
	{.name = "partitioned_by", .places = HF_ON_CREATION},
	{.name = "compression", .places = HF_ON_CREATION, .check = check_compression},
	{.name = "delimiter", .places = HF_ON_CREATION, .check = check_delimiter},
	{.name = "location", .places = HF_ON_CREATION, .check = check_location},
	{.name = "server", .places = HF_ON_CREATION},
	{.name = "schema_name", .places = HF_ON_CREATION},
	{.name = NULL}};

static char *
hive_name(const char *name)
{
	return hf_adopt_string(g_utf8_strdown(hf_to_utf8(name), -1));
}

static List *
add_parameter(List *parameters, const char *key, const char *value)
{
	return lappend(parameters, hf_parameter_make(key, value));
}

bool
hf_can_create_column(HfHiveType type)
{
	return type.kind < HF_HIVE_TIMESTAMPTZ &&
		   type.length <= (type.kind == HF_HIVE_CHAR ? MAX_CHAR_LENGTH : MAX_VARCHAR_LENGTH);
}

static HfField *
field_for(Form_pg_attribute attribute, const char *spelling)
{
	const char *name = NameStr(attribute->attname);
	Oid element = get_element_type(attribute->atttypid);
	Oid scalar = OidIsValid(element) ? element : attribute->atttypid;
	HfHiveType type = hf_hive_type_from_postgres((HfPgType){scalar, attribute->atttypmod});

	if (!hf_matches("^\\w+\\z", hf_to_utf8(name)))
		ereport(ERROR, (errcode(ERRCODE_INVALID_NAME),
						errmsg("\"%s\" cannot be the name of a Hive column", name),
						errhint("Give the column a name of letters, digits and underscores.")));
	if (!spelling && !hf_can_create_column(type))
		ereport(
			ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("column \"%s\" has type %s, which a new Hive table cannot have", name,
					format_type_with_typemod(attribute->atttypid, attribute->atttypmod)),
			 errhint("Use %s.", scalar == NUMERICOID ? "numeric(p,s), with up to 38 digits"
								: scalar == TIMESTAMPTZOID || scalar == TIMESTAMPOID ? "timestamp"
																					 : "text")));
	if (!spelling)
		spelling = psprintf(OidIsValid(element) ? "array<%s>" : "%s", hf_hive_type_spell(type));
	return hf_field_make(hive_name(name), pstrdup(spelling), "");
}

static void
describe_columns(HfTableDescriptor *table, TupleDesc columns, List *spellings,
				 const char *partitioned_by)
{
	HfFieldIndex *index = hf_field_index(NIL);
	List *fields = NIL;
	ListCell *cell;

	for (int i = 0; i < columns->natts; i++)
	{
		HfField *field = field_for(TupleDescAttr(columns, i), list_nth(spellings, i));

		if (hf_field_position(index, field->name) >= 0)
			ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
							errmsg("column \"%s\" is there twice, since Hive ignores letter case",
								   hf_printable(field->name))));
		hf_field_index_add(index, field->name);
		fields = lappend(fields, field);
	}
	foreach(cell, partitioned_by ? hf_split_commas(partitioned_by) : NIL)
	{
		int position = hf_field_position(index, hf_to_utf8(lfirst(cell)));

		if (position < 0 || !fields || list_member_ptr(table->keys, list_nth(fields, position)))
			hf_option_reject("partitioned_by", partitioned_by,
							 "It must name columns of the table, each once.");
		table->keys = lappend(table->keys, list_nth(fields, position));
	}
	table->storage.columns = list_difference_ptr(fields, table->keys);
}

static void
describe_format(HfTableDescriptor *table, const Format *format, const HfOptions *options)
{
	const char *codec = hf_option(options, "compression");
	const char *delimiter = hf_option(options, "delimiter");
	HfStorageDescriptor *storage = &table->storage;

	storage->input_format = format->input;
	storage->serde = format->serde;
	storage->serde_parameters =
		add_parameter(NIL, "serialization.format", delimiter ? delimiter : "1");
	if (delimiter && format->codec_key)
		hf_option_reject("delimiter", delimiter, "Only format text has a delimiter.");
	if (delimiter)
		storage->serde_parameters =
			add_parameter(storage->serde_parameters, "field.delim", delimiter);

	if (!codec || (!format->codec_key && pg_strcasecmp(codec, "none") == 0))
		return;
	if (!format->codec_key)
		hf_option_reject("compression", codec, "Text is written uncompressed.");
	if (pg_strcasecmp(codec, "zstd") == 0 && table->hive_version < 4)
		hf_option_reject("compression", codec, "Only Hive 4 reads Zstandard.");
	table->parameters = add_parameter(table->parameters, format->codec_key,
									  pg_strcasecmp(codec, "none") == 0 ? format->no_codec
									  : hf_matches("^(?i)(gzip|zlib)$", codec)
										  ? format->deflate
										  : hf_adopt_string(g_ascii_strup(codec, -1)));
}

/* The metastore stores an EXTERNAL_TABLE that lacks the parameter as a managed one. */
static void
describe_location(HfTableDescriptor *table, const char *location, const char *database_location)
{
	table->kind = location ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
	table->storage.location = location ? hf_path_location(hf_option_path(location))
									   : hf_partition_location(database_location, table->name);
	if (location)
		table->parameters = add_parameter(table->parameters, "EXTERNAL", "TRUE");
}

static HfTableDescriptor *
describe(const HfNewTable *table, const Format *format, TupleDesc columns)
{
	HfTableDescriptor *descriptor = palloc0(sizeof(HfTableDescriptor));
	HfDatabaseDescriptor database;

	descriptor->metastore = hf_metastore_identity(table->login);
	descriptor->database = hive_name(table->database);
	descriptor->name = hive_name(table->name);
	if (!hf_matches("^[a-z0-9][a-z0-9_]*\\z", descriptor->name))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_NAME),
				 errmsg("\"%s\" cannot be the name of a Hive table", table->name),
				 errhint("Use ASCII letters, digits and underscores, and start with a letter.")));
	database = hf_catalog_database((HfCatalog){table->login, NULL}, descriptor->database);
	descriptor->hive_version = database.hive_version;
	describe_columns(descriptor, columns, table->spellings,
					 hf_option(&table->options, "partitioned_by"));
	describe_format(descriptor, format, &table->options);
	describe_location(descriptor, hf_option(&table->options, "location"), database.location);
	return descriptor;
}

bool
hf_hive_table_exists(const HfNewTable *table)
{
	const char *database = hf_to_utf8(table->database);
	const char *name = hive_name(table->name);
	HfOutcome outcome = hf_outcome_by_name(table->login, database, name);

	if (outcome.drop && !outcome.create)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_IN_USE),
				 errmsg("cannot create Hive table \"%s.%s\" in the transaction that drops it",
						table->database, table->name),
				 errhint("Commit the drop first, or use TRUNCATE and INSERT.")));
	if (outcome.create)
		return !outcome.drop;
	return hf_find_table(table->login, database, name) != NULL;
}

void
hf_hive_create(const HfNewTable *table, TupleDesc columns)
{
	const HfLogin *login = table->login;
	const Format *format = format_named(hf_option(&table->options, "format"));
	const char *location = hf_option(&table->options, "location");
	const HfFileAccess *access = hf_file_access(login);
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	HfTableDescriptor *descriptor = describe(table, format, columns);
	bool adopts_files = location && !table->is_filled;
	HfFileStatus status;
	HfStep *step;

	MemoryContextSwitchTo(caller);
	hf_require_writable(descriptor);
	hf_require_writable_location(access, descriptor, descriptor->storage.location);
	if (hf_hive_table_exists(table))
		hf_raise_table_exists(login, descriptor);
	hf_require_vacant(login, access, descriptor, adopts_files);

	step = hf_step_begin(HF_STEP_CREATE, login, descriptor);
	MemoryContextSwitchTo(step->context);
	descriptor->parameters = add_parameter(descriptor->parameters, HF_CREATION_ID, step->id);
	step->table = descriptor;
	step->output_format = format->output;
	step->owner = pstrdup(hf_metastore_user(login));
	step->adopts_files = adopts_files;
	step->makes_directory = !hf_storage_stat(access->storage, step->path, &status, NULL);
	MemoryContextSwitchTo(caller);
}
