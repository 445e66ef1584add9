/*
 * target.c
 *		Which tables and partitions we can write to.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "utils/acl.h"

#include "core/names.h"
#include "hive/files.h"
#include "hive/formats.h"
#include "hive/nested_types.h"
#include "hive/own_schema.h"
#include "hive/partition_key.h"
#include "hive/spark.h"
#include "hive/write/row_encoding.h"
#include "hive/write/target.h"

#define USE_HIVE_HINT "Use Hive for it, or create a new table USING hive."

void
hf_write_problem_raise(const HfProblem *problem, const char *action, const HfTableDescriptor *table)
{
	if (problem)
		ereport(ERROR, (errcode(problem->sqlstate),
						errmsg("cannot %s Hive table \"%s\": %s", action, hf_table_label(table),
							   problem->reason),
						problem->hint ? errhint("%s", problem->hint) : 0));
}

static void
refuse(const HfTableDescriptor *table, const char *action, const char *reason)
{
	hf_write_problem_raise(hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, USE_HIVE_HINT, "%s", reason),
						   action, table);
}

void
hf_require_updatable(const HfLogin *login, const HfOptions *options)
{
	if (hf_option(options, "warehouse"))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("server \"%s\" is a warehouse directory, which is read-only",
							   login->server_name),
						errhint("Writes need a server with a metastore.")));
	if (!hf_option_bool(options, "updatable"))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("option \"updatable\" forbids this change on server \"%s\"",
							   login->server_name)));

	/* The right to read files is enough to set allowed_locations. */
	if (!hf_option_bool(options, "allow_writes") &&
		!has_privs_of_role(login->role, ROLE_PG_WRITE_SERVER_FILES))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to change tables of server \"%s\"", login->server_name),
				 errhint("A superuser must set the server option allow_writes, or grant the "
						 "role pg_write_server_files.")));
}

static bool
is_true(const HfTableDescriptor *table, const char *key)
{
	return hf_table_parameter_is(table, key, "true");
}

void
hf_require_plain_table(const HfTableDescriptor *table, const char *action)
{
	if (hf_transaction_kind(table) != HF_NOT_TRANSACTIONAL)
		refuse(table, action, "it is a transactional (ACID) table");
	hf_write_problem_raise(hf_table_problem(table), action, table);
}

static const char *
unwritable_text(const HfTableDescriptor *table)
{
	List *properties = hf_reader_properties(table, &table->storage, HF_FORMAT_TEXT);
	const char *encoding = hf_parameter_value(properties, "serialization.encoding");
	const char *base64 =
		hf_parameter_value(properties, "hive.serialization.decode.binary.as.base64");

	if (hf_skips_lines(table))
		return "it skips header or footer lines, so rows would vanish";
	if (encoding && !hf_matches("^(?i)UTF-?8$", encoding))
		return "its text is not in UTF-8";
	if (base64 && pg_strcasecmp(base64, "true") != 0)
		return "it does not store binary values as Base64";
	return NULL;
}

static bool
can_write(const HfWrittenColumn *column, bool is_key, bool takes_instants)
{
	HfHiveKind kind = column->type.kind;

	for (uint32 i = 0; column->parts && i < column->type.length; i++)
		if (!can_write(&column->parts[i], false, false))
			return false;
	if (hf_kind_is_nested(kind))
		return !is_key && kind < HF_HIVE_UNION && column->type.length > 0;
	return kind == HF_HIVE_TIMESTAMPTZ
			   ? takes_instants && !is_key
			   : kind != HF_HIVE_UNREADABLE && (kind != HF_HIVE_BINARY || !is_key);
}

static const char *
unwritable_column(const HfField *field, bool is_key, HfFileFormat format, int hive_version)
{
	HfWrittenColumn column = hf_written_column(field, hf_column_type_parse(field->type));

	if (hive_version == 1 && format == HF_FORMAT_PARQUET &&
		hf_matches("(?i)[<:,]timestamp\\b(?!:)", field->type))
		return psprintf("column \"%s\" nests a timestamp, which Hive 1 cannot read in Parquet",
						field->name);
	if (can_write(&column, is_key, format == HF_FORMAT_TEXT) &&
		!hf_matches("(?i)(^|[<:,])void\\b(?!:)", field->type))
		return NULL;
	return psprintf("%s \"%s\" has type %s", is_key ? "partition key" : "column", field->name,
					field->type);
}

static const char *
unwritable_layout(const HfTableDescriptor *table, HfFileFormat format)
{
	const char *reason = NULL;
	ListCell *cell;

	if (format != HF_FORMAT_TEXT && format != HF_FORMAT_PARQUET && format != HF_FORMAT_ORC)
		return "it is not stored as Parquet, ORC or delimited text";
	if (hf_spark_provider(table) &&
		(format == HF_FORMAT_TEXT ||
		 (table->keys && !hf_table_parameter_is(table, "spark.sql.partitionProvider", "catalog"))))
		return "only Spark knows its layout";
	if (table->storage.is_bucketed ||
		hf_parameter_find(table->parameters, "spark.sql.sources.schema.numBuckets"))
		return "it is bucketed";
	if (table->storage.is_skewed)
		return "it is skewed";
	if (is_true(table, "immutable"))
		return "it is marked immutable";
	if (!table->storage.columns)
		return "it has no columns but partition keys";

	foreach(cell, list_concat_copy(table->storage.columns, table->keys))
		if (!reason)
			reason = unwritable_column(
				lfirst(cell), foreach_current_index(cell) >= list_length(table->storage.columns),
				format, table->hive_version);
	return !reason && format == HF_FORMAT_TEXT ? unwritable_text(table) : reason;
}

HfFileFormat
hf_require_writable(const HfTableDescriptor *table)
{
	HfFileFormat format = HF_FORMAT_BY_MAGIC;
	const char *reason;

	hf_require_plain_table(table, "write to");
	hf_storage_format(&table->storage, &format);
	reason = unwritable_layout(table, format);
	if (reason)
		refuse(table, "write to", reason);
	return format;
}

char *
hf_require_writable_location(const HfFileAccess *access, const HfTableDescriptor *table,
							 const char *location)
{
	char *path;

	hf_write_problem_raise(hf_check_location(access, location, true, &path), "change", table);
	return path;
}

static void
append_columns(StringInfo signature, List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
		appendStringInfo(signature, "%s\n%s\n", hf_fold_name(((HfField *) lfirst(cell))->name),
						 ((HfField *) lfirst(cell))->type);
	appendStringInfoChar(signature, '\n');
}

char *
hf_layout_signature(const HfTableDescriptor *table, const HfStorageDescriptor *storage)
{
	StringInfo signature = makeStringInfo();
	HfFileFormat format = HF_FORMAT_BY_MAGIC;
	ListCell *cell;

	hf_storage_format(storage, &format);
	appendStringInfo(signature, "%d %d %d\n", format, storage->is_bucketed, storage->is_skewed);
	append_columns(signature, storage->columns);
	append_columns(signature, table->keys);
	foreach(cell, hf_reader_properties(table, storage, format))
	{
		const HfParameter *property = lfirst(cell);

		appendStringInfo(signature, "%s %d %s\n", property->key, property->length, property->value);
	}
	return signature->data;
}

bool
hf_table_owns_files(const HfTableDescriptor *table)
{
	return is_true(table, "external.table.purge") ||
		   (pg_strcasecmp(table->kind, "MANAGED_TABLE") == 0 && !is_true(table, "EXTERNAL"));
}

HfTableDescriptor *
hf_find_table(const HfLogin *login, const char *database, const char *name)
{
	List *found = hf_metastore_tables(login, database, list_make1(pstrdup(name)));

	return found ? linitial(found) : NULL;
}

void
hf_raise_table_exists(const HfLogin *login, const HfTableDescriptor *table)
{
	ereport(ERROR,
			(errcode(ERRCODE_DUPLICATE_TABLE),
			 errmsg("Hive table \"%s\" already exists on server \"%s\"", hf_table_label(table),
					login->server_name),
			 errhint("Import it, drop it with hivefed_drop_table(), or choose another name.")));
}

void
hf_require_vacant(const HfLogin *login, const HfFileAccess *access, const HfTableDescriptor *table,
				  bool adopts_files)
{
	const char *location = table->storage.location;
	List *files;

	if (hf_find_table(login, table->database, table->name))
		hf_raise_table_exists(login, table);
	if (adopts_files)
		return;
	hf_write_problem_raise(hf_list_location(access, location, location, &files), "create", table);
	if (files)
		hf_write_problem_raise(hf_problem(ERRCODE_DUPLICATE_FILE,
										  "Remove the files, or choose another name or location.",
										  "its directory \"%s\" already holds files", location),
							   "create", table);
}

List *
hf_find_partitions(const HfLogin *login, const HfTableDescriptor *table, List *names)
{
	List *found = NIL;
	List *replies = hf_metastore_partitions(login, table, names);
	List *reply_names = NIL;
	ListCell *cell;

	foreach(cell, replies)
		reply_names = lappend(
			reply_names,
			hf_partition_name(table->keys, ((HfPartitionDescriptor *) lfirst(cell))->values));
	foreach(cell, names)
	{
		found = lappend(found, NULL);
		for (int i = 0; i < list_length(replies); i++)
			if (strcmp(list_nth(reply_names, i), lfirst(cell)) == 0)
				llast(found) = list_nth(replies, i);
	}
	return found;
}

char *
hf_require_writable_partition(const HfFileAccess *access, const HfTableDescriptor *table,
							  const char *name, const HfPartitionDescriptor *found)
{
	const char *location = table->storage.location;
	char *path = hf_require_writable_location(
		access, table, found ? found->storage.location : hf_partition_location(location, name));
	const HfProblem *problem = NULL;

	if (found && strcmp(hf_layout_signature(table, hf_partition_storage(table, &found->storage)),
						hf_layout_signature(table, &table->storage)) != 0)
		problem =
			hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED,
					   "Alter the partition in Hive to match the table, or drop it there.",
					   "partition \"%s\" has other columns or another format than the table", name);
	else if (strcmp(hf_location_root(path), hf_location_root(hf_location_path(location))) != 0)
		problem = hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, USE_HIVE_HINT,
							 "partition \"%s\" is on another file system than the table", name);
	hf_write_problem_raise(problem, "write to", table);
	return path;
}
