/*
 * file_schema.c
 *		The schema of a warehouse table, from its files and directory names.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "hive/engine_result.h"
#include "hive/engine_scan.h"
#include "hive/file_schema.h"
#include "hive/partition_key.h"
#include "hive/splits.h"

/* Each spelling of a column with each of its types, in the order in which they first appear. */
#define COLUMNS_SQL                                                                                \
	"SELECT name, type, min(path) FROM hive_file_columns(0) GROUP BY name, type "                  \
	"ORDER BY min(path), arg_min(position, path)"

/* A directory of other files is skipped; the engine would fail the whole import for it. */
static const HfProblem *
check_magic(const HfFileAccess *access, const HfFileEntry *file)
{
	HfFileStatus listed = {HF_FILE_REGULAR, file->size, file->version};
	GError *error = NULL;
	HfStorageReader *reader = hf_storage_open(access->storage, file->path, &listed, &error);
	char magic[4] = {0};

	if (reader)
	{
		hf_storage_read(reader, 0, magic, Min(sizeof(magic), listed.size), &error);
		hf_storage_close(reader);
	}
	if (error)
		hf_storage_raise(error, "read file", file->path);
	if (memcmp(magic, "PAR1", 4) == 0 || memcmp(magic, "ORC", 3) == 0)
		return NULL;
	return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, NULL, "file \"%s\" is neither Parquet nor ORC",
					  file->path);
}

static const HfProblem *
check_files(HfSource *source, const HfLogin *login)
{
	const HfProblem *problem = NULL;
	ListCell *cell;

	if (!source->partitions)
		return hf_problem(ERRCODE_UNDEFINED_FILE, NULL, "it has no files to take a schema from");

	hf_source_describe(source, login, source->partitions);
	foreach(cell, source->partitions)
	{
		HfPartition *partition = hf_source_list_files(source, lfirst(cell));

		problem = partition->problem;
		for (int i = 0; !problem && i < list_length(partition->files); i++)
		{
			const HfFileEntry *file = list_nth(partition->files, i);

			CHECK_FOR_INTERRUPTS();
			problem = check_magic(source->access, file);

			/* Each would take a request, so the first stands for all. */
			if (!hf_path_is_local(file->path))
				return problem;
		}
		if (problem)
			break;
	}
	return problem;
}

static char *
text_at(const HfBatch *batch, int column, int row)
{
	return hf_to_utf8(TextDatumGetCString(batch->values[column][row]));
}

/* Rows of COLUMNS_SQL as HfFields, with the path for a comment. */
static List *
read_columns(const HfSplits *splits)
{
	void *reader =
		hf_engine_open_sql(COLUMNS_SQL, list_make3_oid(TEXTOID, TEXTOID, TEXTOID), splits);
	List *fields = NIL;
	const HfBatch *batch;

	while ((batch = hf_engine_next_batch(reader)))
		for (int row = 0; row < batch->nrows; row++)
			fields = lappend(fields, hf_field_make(text_at(batch, 0, row), text_at(batch, 1, row),
												   text_at(batch, 2, row)));
	return fields;
}

/* Adds copies to the table's columns.  A column that is also a key is left to the key. */
static const HfProblem *
merge_columns(HfTableDescriptor *table, List *found)
{
	HfFieldIndex *index = hf_field_index(table->keys);
	int nkeys = list_length(table->keys);
	const char **first_paths = palloc(sizeof(char *) * list_length(found));
	ListCell *cell;

	foreach(cell, found)
	{
		const HfField *field = lfirst(cell);
		int position = hf_field_position(index, field->name);
		HfField *column;
		const char *merged;

		if (position < 0)
		{
			column = hf_field_make(pstrdup(field->name), pstrdup(field->type), "");
			first_paths[list_length(table->storage.columns)] = field->comment;
			table->storage.columns = lappend(table->storage.columns, column);
			hf_field_index_add(index, field->name);
		}
		if (position < nkeys)
			continue;

		column = list_nth(table->storage.columns, position - nkeys);
		merged = hf_hive_type_merge(column->type, field->type);
		if (!merged)
			return hf_problem(ERRCODE_DATATYPE_MISMATCH, NULL,
							  "column \"%s\" is %s in file \"%s\", but %s in file \"%s\"",
							  column->name, column->type, first_paths[position - nkeys],
							  field->type, field->comment);
		column->type = pstrdup(merged);
	}
	return NULL;
}

static const char *
infer_key_type(const HfWarehouseTable *table, int key)
{
	List *texts = NIL;
	ListCell *cell;

	foreach(cell, table->partition_names)
	{
		char *text = list_nth(hf_partition_values(lfirst(cell)), key);

		if (text[0] && strcmp(text, HF_DEFAULT_PARTITION) != 0)
			texts = lappend(texts, text);
	}
	return hf_key_infer_type(texts);
}

const HfProblem *
hf_read_file_schema(const HfLogin *login, const HfWarehouseTable *table)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed file schema", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HfTableDescriptor files_only = *table->descriptor;
	HfSource *source;
	const HfProblem *problem;
	List *found = NIL;

	for (int key = 0; key < list_length(files_only.keys); key++)
		((HfField *) list_nth(files_only.keys, key))->type = infer_key_type(table, key);

	files_only.keys = NIL;
	source = hf_source_of_files(login, &files_only);
	hf_source_set_partitions(source, table->partition_names);
	problem = check_files(source, login);
	if (!problem)
	{
		HfSplits splits = hf_partition_splits(source, login, source->partitions, PG_INT64_MAX);

		found = read_columns(&splits);
	}

	MemoryContextSwitchTo(caller);
	problem = problem ? hf_problem(problem->sqlstate, NULL, "%s", hf_to_utf8(problem->reason))
					  : merge_columns(table->descriptor, found);
	MemoryContextDelete(context);
	return problem;
}

/* The columns that this session has seen in files, so that each is looked for once. */
static GHashTable *
seen_columns(void)
{
	static GHashTable *seen = NULL;

	if (!seen)
		seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return seen;
}

static char *
seen_key(const HfTableDescriptor *table, const char *name)
{
	return psprintf("%s//%s", table->storage.location, hf_fold_name(name));
}

static bool
was_seen(const HfTableDescriptor *table, const char *name)
{
	return g_hash_table_contains(seen_columns(), seen_key(table, name));
}

/* NULL if all have been seen.  ORC's _col0, _col1 and so on match by position. */
static const char *
find_unseen_column(const HfTableDescriptor *table)
{
	for (int i = 0; i < list_length(table->storage.columns); i++)
	{
		const HfField *field = list_nth(table->storage.columns, i);

		if (!was_seen(table, field->name) && !was_seen(table, psprintf("_col%d", i)))
			return field->name;
	}
	return NULL;
}

/* From the end, where the newest files tend to be, and in growing steps. */
static void
look_for_columns(const HfTableDescriptor *table, const HfSplits *splits)
{
	int end = list_length(splits->splits);

	for (int step = 1; end > 0 && find_unseen_column(table); step *= 2)
	{
		HfSplits some = {.shared = splits->shared};
		List *fields;
		ListCell *cell;

		while (end > 0 && list_length(some.splits) < step)
			some.splits = lappend(some.splits, list_nth(splits->splits, --end));
		fields = read_columns(&some);
		foreach(cell, fields)
			g_hash_table_add(seen_columns(),
							 g_strdup(seen_key(table, ((HfField *) lfirst(cell))->name)));
	}
}

void
hf_require_columns_in_files(const HfTable *table, const HfSplits *splits)
{
	HfSource *source = table->remote;
	MemoryContext context;
	MemoryContext caller;
	const char *unseen;

	if (!splits->splits || !find_unseen_column(source->descriptor))
		return;
	context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed file columns", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	look_for_columns(source->descriptor, splits);
	if (find_unseen_column(source->descriptor))
	{
		HfSplits all = hf_partition_splits(source, table->login, source->partitions, PG_INT64_MAX);

		look_for_columns(source->descriptor, &all);
	}
	if ((unseen = find_unseen_column(source->descriptor)))
		ereport(
			ERROR,
			(errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
			 errmsg("column \"%s\" of foreign table \"%s\" is in no file of Hive table \"%s\"",
					hf_printable(unseen), table->name, hf_table_label(source->descriptor)),
			 errhint("Import the table again, drop the column, or set its option column_name.")));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
