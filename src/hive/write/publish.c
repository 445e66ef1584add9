/*
 * publish.c
 *		Makes a transaction's changes to Hive tables visible.
 *
 * Statistics go first, so that Hive never answers from stale ones.  Files come before
 * their table or partition, so that whoever waits for one finds it full.  Nothing is
 * deleted until PostgreSQL has committed.
 */
#include "postgres.h"

#include "core/lists.h"
#include "core/names.h"
#include "hive/own_schema.h"
#include "hive/write/deeds.h"
#include "hive/write/publish.h"
#include "hive/write/target.h"

/* Each failure means that another client has added some of the partitions. */
#define ADD_ATTEMPTS 5

/* One table's part. */
typedef struct Publication
{
	const HfOutcome *outcome;
	const HfStep *step;
	const HfTableDescriptor *table;
	List *files; /* HfStagedFiles, by partition */
	int next_file;
} Publication;

static const HfTableDescriptor *
require_unchanged(const HfStep *step, const HfTableDescriptor *table)
{
	const char *path = table ? hf_location_path(table->storage.location) : NULL;

	if (!path || strcmp(path, step->path) != 0 ||
		(step->table->created != 0 && step->table->created != table->created) ||
		strcmp(hf_layout_signature(table, &table->storage), step->signature) != 0)
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("Hive table \"%s\" was changed or dropped during the transaction",
							   hf_table_label(step->table)),
						errhint("Run the transaction again.")));
	hf_require_plain_table(table, "change");
	return table;
}

/* Describes the table as its statement did.  If that fails, the table is not as it was. */
static const HfTableDescriptor *
look_up(const HfStep *step)
{
	HfTableDescriptor *table =
		hf_find_table(step->catalog.login, step->table->database, step->table->name);

	if (table && step->kind != HF_STEP_DROP)
		hf_adopt_own_schema(step->access, &table);
	return table;
}

/* Gives the HfPartitionDescriptors, or NULL for those that do not exist. */
static List *
forget_statistics(const Publication *publication, List *names)
{
	List *found = hf_find_partitions(publication->step->catalog.login, publication->table, names);
	List *counted = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		const HfPartitionDescriptor *partition = list_nth(found, i);

		if (partition && hf_has_statistics(partition->parameters))
			counted = lappend(counted, list_nth(names, i));
	}
	if (counted)
		hf_catalog_forget_partition_statistics(publication->step->catalog, publication->table,
											   counted);
	return found;
}

static void
forget_old_statistics(List *names, void *publication)
{
	forget_statistics(publication, names);
}

static void
set_old_files_aside(Publication *publication)
{
	const HfStep *step = publication->outcome->truncate;
	ListCell *cell;

	if (!publication->outcome->create)
		hf_in_batches(step->old_partitions, HF_PARTITIONS_PER_CALL, forget_old_statistics,
					  publication);
	foreach(cell, step->old_files)
		hf_set_file_aside(step, lfirst(cell));
}

/* Moves the next files, as far as they are the partition's. */
static void
place_files(Publication *publication, const char *partition, const char *directory)
{
	const HfStep *step = publication->step;
	GError *error = NULL;

	if (!hf_storage_make_directory(step->access->storage, directory, &error))
		hf_storage_raise(error, "create directory", directory);
	for (; publication->files && publication->next_file < publication->files->length;
		 publication->next_file++)
	{
		const HfStagedFile *file = list_nth(publication->files, publication->next_file);
		const char *path = psprintf("%s/%s", directory, hf_entry_name(file->entry));

		if (strcmp(file->partition, partition) != 0)
			break;
		hf_place_file(step, file->entry->path, path);
	}
}

static char *
directory_of(const Publication *publication, const char *name, const HfPartitionDescriptor *found)
{
	return hf_require_writable_partition(publication->step->access, publication->table, name,
										 found);
}

/* Gives those that do not exist.  The others must have their files where ours have gone. */
static List *
missing_partitions(const Publication *publication, List *names)
{
	List *found = forget_statistics(publication, names);
	List *missing = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		char *name = list_nth(names, i);

		if (!list_nth(found, i))
			missing = lappend(missing, name);
		else if (strcmp(directory_of(publication, name, list_nth(found, i)),
						directory_of(publication, name, NULL)) != 0)
			ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
							errmsg("partition \"%s\" of Hive table \"%s\" was added elsewhere "
								   "during the transaction",
								   hf_printable(name), hf_table_label(publication->table)),
							errhint("Run the transaction again.")));
	}
	return missing;
}

static void
add_partitions(List *names, void *argument)
{
	Publication *publication = argument;

	for (int attempt = 1; names; attempt++)
	{
		const char *complaint =
			hf_catalog_add_partitions(publication->step->catalog, publication->table, names);

		if (!complaint)
			return;
		names = missing_partitions(publication, names);
		if (names && attempt == ADD_ATTEMPTS)
			ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
							errmsg("the metastore of server \"%s\" could not add partitions to "
								   "table \"%s\"",
								   publication->step->catalog.login->server_name,
								   hf_table_label(publication->table)),
							errdetail_internal("%s", complaint)));
	}
}

static void
fill_partitions(List *names, void *argument)
{
	Publication *publication = argument;
	List *found = publication->outcome->create ? NIL : forget_statistics(publication, names);
	List *missing = NIL;

	for (int i = 0; i < list_length(names); i++)
	{
		const HfPartitionDescriptor *partition = found ? list_nth(found, i) : NULL;
		char *name = list_nth(names, i);

		place_files(publication, name, directory_of(publication, name, partition));
		if (found && !partition)
			missing = lappend(missing, name);
	}
	add_partitions(missing, publication);
}

static void
create_table(Publication *publication, List *partitions)
{
	const HfStep *step = publication->outcome->create;
	const HfTableDescriptor *created;

	hf_add_table(step);

	/* A metastore may be set up to move new tables, or to make them transactional. */
	created = look_up(step);
	if (created)
		hf_require_plain_table(created, "create");
	require_unchanged(step, created);
	hf_in_batches(partitions, HF_PARTITIONS_PER_CALL, add_partitions, publication);
}

static void
publish_table(const HfOutcome *outcome)
{
	Publication publication = {outcome, outcome->last};
	const HfStep *create = outcome->create;
	List *partitions = hf_staged_partitions(outcome->inserts);
	ListCell *cell;

	if (!create && !outcome->truncate && !partitions)
		return;
	if (create)
		hf_require_vacant(create->catalog.login, create->access, create->table,
						  create->adopts_files);
	publication.table =
		create ? create->table : require_unchanged(outcome->last, look_up(outcome->last));
	foreach(cell, outcome->inserts)
	{
		require_unchanged(lfirst(cell), publication.table);
		publication.files = list_concat(publication.files, ((HfStep *) lfirst(cell))->staged);
	}
	list_sort(publication.files, hf_compare_staged_files);

	if (hf_has_statistics(publication.table->parameters))
		hf_catalog_forget_table_statistics(outcome->last->catalog, publication.table);
	if (outcome->truncate)
		set_old_files_aside(&publication);
	if (publication.table->keys)
		hf_in_batches(partitions, HF_PARTITIONS_PER_CALL, fill_partitions, &publication);
	else if (partitions)
		place_files(&publication, "", outcome->last->path);
	if (create)
		create_table(&publication, publication.table->keys ? partitions : NIL);
}

void
hf_publish(List *outcomes)
{
	ListCell *cell;

	foreach(cell, outcomes)
	{
		const HfOutcome *outcome = lfirst(cell);

		if (!outcome->drop)
			publish_table(outcome);
		else if (!outcome->create)
		{
			require_unchanged(outcome->drop, look_up(outcome->drop));
			hf_drop_after_commit(outcome->drop);
		}
	}
}
