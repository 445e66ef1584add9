/*
 * remove.c
 *		Truncates and drops Hive tables, as of the commit.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "core/lists.h"
#include "core/names.h"
#include "hive/source.h"
#include "hive/write/own_writes.h"
#include "hive/write/pending.h"
#include "hive/write/remove.h"
#include "hive/write/target.h"

typedef struct Removal
{
	const HfLogin *login;
	const HfFileAccess *access;
	const HfTableDescriptor *table;
	HfStep *step; /* of a TRUNCATE, which lists the files */
} Removal;

/* A file behind a linked directory is another table's too, and removing it removes it there. */
static void
refuse_linked_directories(const HfTableDescriptor *table, const char *root, const char *path)
{
	for (const char *end = path + strlen(root); *end && (end = strchr(end + 1, '/')) != NULL;)
	{
		char *directory = pnstrdup(path, end - path);
		struct stat status;

		if (lstat(directory, &status) == 0 && S_ISLNK(status.st_mode))
			hf_write_problem_raise(hf_problem(ERRCODE_WRONG_OBJECT_TYPE, "Remove the link first.",
											  "\"%s\" is a link to a directory", directory),
								   "truncate", table);
	}
}

static void
add_old_files(const Removal *removal, const char *location)
{
	const HfTableDescriptor *table = removal->table;
	HfStep *step = removal->step;
	List *files;
	ListCell *cell;

	hf_write_problem_raise(
		hf_list_location(step->access, location, table->storage.location, &files), "truncate",
		table);
	foreach(cell, files)
	{
		const HfFileEntry *file = lfirst(cell);
		MemoryContext caller;

		hf_require_writable_location(step->access, table, hf_path_location(file->path));
		if (hf_path_is_local(file->path))
			refuse_linked_directories(table, hf_location_path(location), file->path);
		caller = MemoryContextSwitchTo(step->context);
		step->old_files = lappend(step->old_files, hf_entry_copy(file));
		MemoryContextSwitchTo(caller);
	}
}

static void
visit_partitions(List *names, void *argument)
{
	const Removal *removal = argument;
	ListCell *cell;

	foreach(cell, hf_metastore_partitions(removal->login, removal->table, names))
	{
		const char *location = ((HfPartitionDescriptor *) lfirst(cell))->storage.location;

		hf_require_writable_location(removal->access, removal->table, location);
		if (removal->step)
			add_old_files(removal, location);
	}
}

/* Only the files of this moment go: what others add until the commit stays. */
void
hf_hive_truncate(const HfTable *foreign_table)
{
	const HfSource *source = foreign_table->remote;
	const HfTableDescriptor *table = source->descriptor;
	HfStep *step;
	Removal removal;

	hf_require_updatable(foreign_table->login, &foreign_table->options);
	hf_require_plain_table(table, "truncate");
	if (!hf_table_owns_files(table))
		hf_write_problem_raise(
			hf_problem(ERRCODE_WRONG_OBJECT_TYPE,
					   "Set its property external.table.purge to true in Hive, if they may go.",
					   "it is external, so its files are not Hive's to delete"),
			"truncate", table);
	hf_require_writable_location(source->access, table, table->storage.location);

	step = hf_step_begin(HF_STEP_TRUNCATE, foreign_table->login, table);
	if (hf_outcome_of(table).create)
		return;
	removal = (Removal){foreign_table->login, source->access, table, step};
	if (table->keys)
	{
		MemoryContext caller = MemoryContextSwitchTo(step->context);

		step->old_partitions = hf_metastore_partition_names(removal.login, table, NIL);
		MemoryContextSwitchTo(caller);
		hf_in_batches(step->old_partitions, HF_PARTITIONS_PER_CALL, visit_partitions, &removal);
	}
	else
		add_old_files(&removal, table->storage.location);

	/* Partitions may share a directory. */
	step->old_files = hf_sort_distinct(step->old_files, hf_compare_entries);
}

void
hf_hive_drop(const HfLogin *login, const HfOptions *options, const char *database, const char *name)
{
	const HfTableDescriptor *table;
	const HfFileAccess *access;

	hf_require_updatable(login, options);
	table = hf_current_table(login, hf_to_utf8(database), hf_to_utf8(name));
	hf_require_one_address(table);
	hf_require_plain_table(table, "drop");
	access = hf_file_access(login);
	hf_require_writable_location(access, table, table->storage.location);

	/* The metastore deletes a managed table's partitions wherever they are. */
	if (table->keys && hf_table_owns_files(table) && !hf_outcome_of(table).create)
		hf_in_batches(hf_metastore_partition_names(login, table, NIL), HF_PARTITIONS_PER_CALL,
					  visit_partitions, &(Removal){login, access, table});
	if (!hf_table_owns_files(table) && hf_outcome_of(table).inserts)
		hf_write_problem_raise(hf_problem(ERRCODE_OBJECT_IN_USE,
										  "Commit its rows first, since its files are to stay.",
										  "it is external, and this transaction has written to it"),
							   "drop", table);
	hf_step_begin(HF_STEP_DROP, login, table)->deletes_files = hf_table_owns_files(table);
}
