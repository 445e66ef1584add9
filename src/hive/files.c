/*
 * files.c
 *		The data files in a location.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "miscadmin.h"

#include "core/names.h"
#include "hive/files.h"
#include "hive/formats.h"

/* Names that show a table format whose files must not be read as they are. */
static const struct
{
	const char *name;
	const char *kind;
} markers[] = {
	{"_delta_log", "a Delta Lake table (its directory holds _delta_log)"},
	{".hoodie", "a Hudi table (its directory holds .hoodie)"},
};

const HfProblem *
hf_misplaced(const char *path)
{
	return hf_problem(ERRCODE_DATA_EXCEPTION,
					  "All files of a table must lie under key=value directories with the same "
					  "keys, in the same order.",
					  "\"%s\" is not partitioned like the table's other files", path);
}

static bool
exists(const HfFileAccess *access, const char *path)
{
	HfFileStatus status;

	return hf_storage_stat(access->storage, path, &status, NULL);
}

const HfProblem *
hf_check_table_directory(const HfFileAccess *access, const char *location)
{
	char *path;

	if (hf_check_location(access, location, false, &path) || !hf_path_is_local(path))
		return NULL;
	for (size_t i = 0; i < lengthof(markers); i++)
		if (exists(access, psprintf("%s/%s", path, markers[i].name)))
			return hf_unsupported_kind(markers[i].kind);
	return NULL;
}

const HfProblem *
hf_check_remote_table_directory(const HfFileAccess *access, const char *location)
{
	HfListing listings[lengthof(markers)];
	const char *kind = NULL;
	char *path;

	if (hf_check_location(access, location, false, &path) || hf_path_is_local(path))
		return NULL;
	for (size_t i = 0; i < lengthof(markers); i++)
		listings[i] =
			(HfListing){.path = psprintf("%s/%s", path, markers[i].name), .only_directory = true};
	hf_storage_list_all(access->storage, listings, lengthof(markers));
	for (size_t i = 0; i < lengthof(markers); i++)
	{
		if (listings[i].files)
			kind = markers[i].kind;
		g_clear_pointer(&listings[i].files, g_ptr_array_unref);
		g_clear_error(&listings[i].error);
	}
	return kind ? hf_unsupported_kind(kind) : NULL;
}

void
hf_list_ahead(const HfFileAccess *access, List *locations)
{
	HfListing *listings = palloc0(sizeof(HfListing) * list_length(locations));
	int count = 0;
	ListCell *cell;

	foreach(cell, locations)
	{
		char *path = hf_location_path(lfirst(cell));

		if (path && !hf_path_is_local(path) && !hf_check_access(access, path))
			listings[count++].path = path;
	}
	hf_storage_list_all(access->storage, listings, count);
	for (int i = 0; i < count; i++)
		g_hash_table_insert(access->listings, g_strdup(listings[i].path),
							g_memdup2(&listings[i], sizeof(HfListing)));
	pfree(listings);
}

static GPtrArray *
take_listing(const HfFileAccess *access, const char *path, GError **error)
{
	HfListing *ahead = g_hash_table_lookup(access->listings, path);
	GPtrArray *files;

	if (!ahead)
		return hf_storage_list(access->storage, path, error);
	files = g_steal_pointer(&ahead->files);
	*error = g_steal_pointer(&ahead->error);
	g_hash_table_remove(access->listings, path);
	return files;
}

/* A link that leads in a circle ends here too, when the kernel refuses the path. */
static const HfProblem *
make_entry(const HfFileAccess *access, const char *directory, const HfListedFile *file,
		   HfFileEntry **entry)
{
	size_t size = strlen(directory) + strlen(file->name) + 2;
	HfFileStatus status = file->status;
	GError *error = NULL;
	char *path;

	*entry = palloc(offsetof(HfFileEntry, path) + size);
	path = (*entry)->path;
	snprintf(path, size, "%s%s%s", directory, file->name[0] ? "/" : "", file->name);
	if (status.kind == HF_FILE_LINK)
	{
		const HfProblem *problem = hf_check_access(access, path);

		if (problem)
			return problem;
		if (!hf_storage_stat(access->storage, path, &status, &error))
			return hf_storage_problem(error, "access", path);
	}
	if (status.kind != HF_FILE_REGULAR && status.kind != HF_FILE_DIRECTORY)
		return hf_problem(ERRCODE_WRONG_OBJECT_TYPE,
						  "Remove it, or give it a name that starts with a dot.",
						  "\"%s\" is neither a regular file nor a directory", path);
	(*entry)->size = status.kind == HF_FILE_REGULAR ? (int64) status.size : -1;
	(*entry)->version = status.version;
	return NULL;
}

static bool
is_hidden(const HfFileAccess *access, const char *name)
{
	if (name[0] == '_')
		return !access->warehouse || !hf_matches("^\\w+=", name);
	return name[0] == '.';
}

static const HfProblem *
check_marker(const char *name)
{
	for (size_t i = 0; i < lengthof(markers); i++)
		if (strcmp(name, markers[i].name) == 0)
			return hf_unsupported_kind(markers[i].kind);
	return NULL;
}

bool
hf_is_acid_directory(const HfFileEntry *entry)
{
	return hf_entry_is_directory(entry) &&
		   hf_matches("^(base_-?\\d+|(delete_)?delta_\\d+_\\d+(_\\d+)?)(_v\\d+)?$",
					  hf_entry_name(entry));
}

static const HfProblem *
check_visible_marker(const HfFileEntry *entry)
{
	const char *name = hf_entry_name(entry);

	if (!hf_entry_is_directory(entry))
		return g_str_has_suffix(name, ".metadata.json")
				   ? hf_unsupported_kind(psprintf("an Iceberg table (it holds %s)", name))
				   : NULL;
	if (hf_is_acid_directory(entry))
		return hf_unsupported_kind(psprintf("a transactional (ACID) table (it holds %s)", name));
	return NULL;
}

int
hf_compare_entries(const ListCell *first, const ListCell *second)
{
	return strcmp(((HfFileEntry *) lfirst(first))->path, ((HfFileEntry *) lfirst(second))->path);
}

HfFileEntry *
hf_entry_copy(const HfFileEntry *entry)
{
	size_t size = offsetof(HfFileEntry, path) + strlen(entry->path) + 1;

	return memcpy(palloc(size), entry, size);
}

static const HfProblem *
add_entry(const HfFileAccess *access, const char *path, const HfListedFile *file, bool only_data,
		  List **entries)
{
	const HfProblem *problem;
	HfFileEntry *entry;

	if (only_data && is_hidden(access, file->name))
		return check_marker(file->name);
	if ((problem = make_entry(access, path, file, &entry)))
		return problem;
	if (!only_data || entry->size != 0)
		*entries = lappend(*entries, entry);
	return only_data ? check_visible_marker(entry) : NULL;
}

static const HfProblem *
list_entries(const HfFileAccess *access, const char *path, bool only_data, List **entries)
{
	GError *error = NULL;
	GPtrArray *files = take_listing(access, path, &error);
	const HfProblem *volatile problem = NULL;

	*entries = NIL;
	if (!files)
		return hf_storage_problem(error, "access", path);
	PG_TRY();
	{
		for (guint i = 0; !problem && i < files->len; i++)
			problem = add_entry(access, path, files->pdata[i], only_data, entries);
	}
	PG_FINALLY();
	{
		g_ptr_array_unref(files);
	}
	PG_END_TRY();
	list_sort(*entries, hf_compare_entries);
	return problem;
}

const HfProblem *
hf_read_directory(const HfFileAccess *access, const char *path, List **entries)
{
	return list_entries(access, path, true, entries);
}

const HfProblem *
hf_list_directory(const HfFileAccess *access, const char *path, List **entries)
{
	return list_entries(access, path, false, entries);
}

const HfProblem *
hf_load_file(const HfFileAccess *access, const char *location, int limit, StringInfo contents)
{
	char *path;
	const HfProblem *problem = hf_check_location(access, location, false, &path);
	GError *error = NULL;
	GBytes *bytes;

	if (problem)
		return problem;
	bytes = hf_storage_load(access->storage, path, limit, &error);
	if (!bytes)
		return hf_storage_problem(error, "read", path);
	initStringInfo(contents);
	appendBinaryStringInfo(contents, g_bytes_get_data(bytes, NULL), (int) g_bytes_get_size(bytes));
	g_bytes_unref(bytes);
	return NULL;
}

static const HfProblem *
collect_entries(const HfFileAccess *access, List *entries, List **files)
{
	const HfProblem *problem = NULL;
	List *directories = NIL;
	ListCell *cell;

	foreach(cell, entries)
		if (hf_entry_is_directory(lfirst(cell)))
			directories = lappend(directories, ((HfFileEntry *) lfirst(cell))->path);
	hf_list_ahead(access, directories);

	for (int i = 0; !problem && i < list_length(entries); i++)
	{
		const HfFileEntry *inner = list_nth(entries, i);
		int before = list_length(*files);

		problem = hf_collect_files(access, inner, files);
		if (!problem && access->warehouse && hf_entry_is_directory(inner) &&
			strchr(hf_entry_name(inner), '=') && list_length(*files) > before)
			problem = hf_misplaced(inner->path);
	}
	list_free(entries);
	return problem;
}

const HfProblem *
hf_collect_files(const HfFileAccess *access, const HfFileEntry *entry, List **files)
{
	const HfProblem *problem;
	List *entries;

	if (!hf_entry_is_directory(entry))
	{
		*files = lappend(*files, unconstify(HfFileEntry *, entry));
		return NULL;
	}

	check_stack_depth();
	problem = hf_read_directory(access, entry->path, &entries);
	return problem ? problem : collect_entries(access, entries, files);
}

/*
 * Hive reads a missing directory as empty.  But if the one around the table is missing
 * too, the files are rather on another machine or cluster.  S3 keeps no empty directories.
 */
static const HfProblem *
check_missing(const HfFileAccess *access, const char *path, const char *table_location)
{
	const char *table = hf_location_path(table_location);
	char *parent = hf_path_parent(table && hf_path_lies_under(path, table) ? table : path);
	bool local = hf_path_is_local(path);
	struct stat status;

	parent = parent ? hf_adopt_string(parent) : NULL;
	if (!parent || !hf_storage_can_rename(path) ||
		(exists(access, parent) && !(local && lstat(path, &status) == 0)))
		return NULL;
	return hf_problem(
		ERRCODE_UNDEFINED_FILE,
		local ? "A file: location must have the same path on the PostgreSQL server's machine."
			  : "Check that the server's WebHDFS address is that of this cluster.",
		"location \"%s\" does not exist", path);
}

const HfProblem *
hf_list_location(const HfFileAccess *access, const char *location, const char *table_location,
				 List **files)
{
	char *path;
	const HfProblem *problem = hf_check_location(access, location, false, &path);
	List *entries;

	*files = NIL;
	if (problem)
		return problem;
	problem = hf_read_directory(access, path, &entries);
	if (problem && problem->sqlstate == ERRCODE_UNDEFINED_FILE &&
		(!hf_path_is_local(path) || !exists(access, path)))
		return check_missing(access, path, table_location);
	return problem ? problem : collect_entries(access, entries, files);
}
