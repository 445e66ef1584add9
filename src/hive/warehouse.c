/*
 * warehouse.c
 *		Directories of the form database/table/key=value, in place of a metastore.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "engine/error.h"
#include "hive/columns.h"
#include "hive/formats.h"
#include "hive/nested_types.h"
#include "hive/partition_key.h"
#include "hive/warehouse.h"

/* A search for a table's partitions.  The first data file shows what the keys are. */
typedef struct Search
{
	const HfFileAccess *access;
	size_t name_start; /* in a partition's path */
	bool keys_known;
	List *keys; /* HfFields; until they are known, those above the current directory */
	List *partition_names;
} Search;

static bool
is_visible_name(const char *name)
{
	return name[0] != '.' && name[0] != '_' && !strchr(name, '/');
}

/* Raises an error unless the path is a file, a directory, or missing. */
static bool
is_directory(const HfFileAccess *access, const char *path)
{
	HfFileStatus status;
	GError *error = NULL;

	if (hf_storage_stat(access->storage, path, &status, &error))
		return status.kind == HF_FILE_DIRECTORY;
	if (error->code != HF_ERROR_MISSING)
		hf_storage_raise(error, "access directory", path);
	g_error_free(error);
	return false;
}

/* Hive's directories are in lower case, whatever the name's spelling.  NULL if there is none. */
static char *
find_directory(const HfFileAccess *access, const char *parent, const char *name, const char *suffix)
{
	const char *spellings[] = {name, hf_fold_name(name)};
	int count = strcmp(spellings[0], spellings[1]) == 0 ? 1 : 2;

	for (int i = 0; is_visible_name(name) && i < count; i++)
	{
		char *path = psprintf("%s/%s%s", parent, spellings[i], suffix);
		const HfProblem *problem = hf_check_access(access, path);

		if (problem)
			hf_problem_raise_alone(problem);
		if (is_directory(access, path))
			return path;
	}
	return NULL;
}

static char *
root_of(const HfLogin *login)
{
	return hf_option_path(hf_option(&login->options, "warehouse"));
}

static char *
find_database(const HfLogin *login, const HfFileAccess *access, const char *database)
{
	const char *root = root_of(login);
	char *path = find_directory(access, root, database, "");
	HfFileStatus status;
	GError *error = NULL;

	if (!path)
		path = find_directory(access, root, database, ".db");
	if (path)
		return path;
	if (!hf_storage_stat(access->storage, root, &status, &error))
		hf_storage_raise(error, "access warehouse directory", root);
	ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
					errmsg("Hive database \"%s\" does not exist on server \"%s\"",
						   hf_printable(database), login->server_name),
					errdetail("Warehouse \"%s\" has no such directory, with or without \".db\".",
							  hf_printable(root))));
}

static List *
subdirectory_names(const HfFileAccess *access, const char *path)
{
	GError *error = NULL;
	GPtrArray *files = hf_storage_list(access->storage, path, &error);
	List *names = NIL;

	if (!files)
		hf_storage_raise(error, "access directory", path);
	for (guint i = 0; i < files->len; i++)
	{
		const HfListedFile *file = files->pdata[i];
		HfFileStatus status = file->status;

		if (status.kind == HF_FILE_LINK)
			hf_storage_stat(access->storage, psprintf("%s/%s", path, file->name), &status, NULL);
		if (status.kind == HF_FILE_DIRECTORY && is_visible_name(file->name))
			names = lappend(names, pstrdup(file->name));
	}
	g_ptr_array_unref(files);
	return names;
}

List *
hf_warehouse_database_names(const HfLogin *login)
{
	List *names = subdirectory_names(hf_file_access(login), root_of(login));
	ListCell *cell;

	foreach(cell, names)
		if (g_str_has_suffix(lfirst(cell), ".db"))
			*strrchr(lfirst(cell), '.') = '\0';
	return names;
}

List *
hf_warehouse_table_names(const HfLogin *login, const char *database)
{
	const HfFileAccess *access = hf_file_access(login);

	return subdirectory_names(access, find_database(login, access, database));
}

/* The key of a key=value directory, or NULL. */
static char *
key_of(const HfFileEntry *entry)
{
	const char *name = hf_entry_name(entry);
	const char *equals = strchr(name, '=');

	if (!hf_entry_is_directory(entry) || !equals || equals == name)
		return NULL;
	return hf_partition_unescape(name, equals - name);
}

static bool
is_key_at(const Search *search, int depth, const char *key)
{
	const char *expected = ((HfField *) list_nth(search->keys, depth))->name;

	return strcmp(key, expected) == 0 || strcmp(hf_fold_name(key), hf_fold_name(expected)) == 0;
}

static void
add_partition(Search *search, const char *path, int depth)
{
	search->partition_names = lappend(search->partition_names,
									  unconstify(char *, depth ? path + search->name_start : ""));
}

/* What lies within a partition is checked only when a query lists its files. */
static const HfProblem *
search_directory(Search *search, const char *path, int depth)
{
	const HfProblem *problem;
	List *entries;

	if (search->keys_known && depth == list_length(search->keys))
	{
		add_partition(search, path, depth);
		return NULL;
	}

	check_stack_depth();
	problem = hf_read_directory(search->access, path, &entries);
	for (int i = 0; !problem && i < list_length(entries); i++)
	{
		const HfFileEntry *entry = list_nth(entries, i);
		const char *key = key_of(entry);
		List *files = NIL;

		if (!search->keys_known)
			search->keys = list_truncate(search->keys, depth);
		if (key && !search->keys_known)
			search->keys = lappend(search->keys, hf_field_make(key, "string", ""));
		if (key && is_key_at(search, depth, key))
		{
			problem = search_directory(search, entry->path, depth + 1);
			continue;
		}

		problem = hf_collect_files(search->access, entry, &files);
		if (problem || !files)
			continue;
		if (search->keys_known)
			return hf_misplaced(entry->path);
		search->keys_known = true;
		add_partition(search, path, depth);
		break;
	}
	return problem;
}

HfWarehouseTable
hf_warehouse_table(const HfLogin *login, const char *database, const char *name)
{
	const HfFileAccess *access = hf_file_access(login);
	const char *parent = find_database(login, access, database);
	const char *path = find_directory(access, parent, name, "");
	HfTableDescriptor *descriptor = palloc0(sizeof(HfTableDescriptor));
	Search search = {.access = access};
	const HfProblem *problem;

	descriptor->database = pstrdup(database);
	descriptor->name = pstrdup(name);
	if (!path)
		ereport(ERROR,
				(errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
				 errmsg("Hive table \"%s\" does not exist on server \"%s\"",
						hf_table_label(descriptor), login->server_name),
				 errdetail("Directory \"%s\" has no such subdirectory.", hf_printable(parent)),
				 errhint("Check the foreign table's options schema_name and table_name.")));

	search.name_start = strlen(path) + 1;
	problem = search_directory(&search, path, 0);
	descriptor->storage.location = hf_path_location(path);
	descriptor->keys = search.keys_known ? search.keys : NIL;
	return (HfWarehouseTable){descriptor, search.partition_names, problem};
}

static const char *
spell_declared_type(const HfTable *table, const HfColumn *column)
{
	HfHiveType type = hf_hive_type_from_postgres((HfPgType){column->type, column->typmod});
	const char *nested = hf_nested_type_from_postgres((HfPgType){column->type, column->typmod});

	if (nested)
		return nested;
	if (type.kind == HF_HIVE_UNREADABLE && !type_is_array(column->type))
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
				 errmsg("column \"%s\" of foreign table \"%s\" has type %s, which Hive lacks",
						column->name, table->name,
						format_type_with_typemod(column->type, column->typmod)),
				 errhint("Declare the type that IMPORT FOREIGN SCHEMA gives it. A numeric needs a "
						 "precision of at most 38.")));
	return hf_hive_type_spell(type);
}

void
hf_warehouse_adopt_columns(HfTableDescriptor *descriptor, const HfTable *table)
{
	List **columns = &descriptor->storage.columns;
	HfFieldIndex *index = hf_field_index(descriptor->keys);

	for (int i = 0; i < table->ncolumns; i++)
	{
		const HfColumn *column = &table->columns[i];
		const char *name;
		int position;

		if (!column->name)
			continue;
		name = pstrdup(hf_to_utf8(column->remote_name));
		position = hf_field_position(index, name);
		if (position < 0)
		{
			*columns =
				lappend(*columns, hf_field_make(name, spell_declared_type(table, column), ""));
			hf_field_index_add(index, name);
		}
		else if (position < list_length(descriptor->keys))
			((HfField *) list_nth(descriptor->keys, position))->type =
				spell_declared_type(table, column);
	}
}
