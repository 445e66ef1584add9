/*
 * publish.c
 *		Makes a transaction's changes to Hive tables visible, or takes them back.
 *
 * Statistics go first, so that Hive never answers from stale ones.  Files come before
 * their table or partition, so that whoever waits for one finds it full.  Nothing is
 * deleted until PostgreSQL has committed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "engine/error.h"
#include "hive/patience.h"
#include "hive/write/publish.h"
#include "hive/write/target.h"

/* Each failure means that another client has added some of the partitions. */
#define ADD_ATTEMPTS 5

typedef enum DeedKind
{
	PLACED,	   /* a new file */
	SET_ASIDE, /* an old one */
	CREATED,
	DROPPED
} DeedKind;

/* Is noted before it is tried, since a call that fails may yet have had its effect. */
typedef struct Deed
{
	DeedKind kind;
	const HfStep *step;
	const char *path;
	const char *hidden_path;
	bool committed;
} Deed;

/* In TopTransactionContext. */
static List *deeds;

/* One table's part. */
typedef struct Publication
{
	const HfOutcome *outcome;
	const HfStep *step;
	const HfTableDescriptor *table;
	List *files; /* HfStagedFiles, by partition */
	int next_file;
} Publication;

static void
note(DeedKind kind, const HfStep *step, const char *path, const char *hidden_path)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Deed *deed = palloc(sizeof(Deed));

	*deed = (Deed){kind, step, pstrdup(path), pstrdup(hidden_path)};
	deeds = lappend(deeds, deed);
	MemoryContextSwitchTo(caller);
}

static void
rename_file(const HfStep *step, const char *from, const char *to)
{
	GError *error = NULL;

	CHECK_FOR_INTERRUPTS();
	if (!hf_storage_rename(step->access->storage, from, to, &error))
		hf_storage_raise(error, "move", from);
}

static const HfTableDescriptor *
require_unchanged(const HfStep *step, const HfTableDescriptor *table)
{
	const char *path = table ? hf_location_path(table->storage.location) : NULL;

	if (!path || strcmp(path, step->path) != 0 ||
		strcmp(hf_layout_signature(table, &table->storage), step->signature) != 0)
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("Hive table \"%s\" was changed or dropped during the transaction",
							   hf_table_label(step->table)),
						errhint("Run the transaction again.")));
	hf_require_plain_table(table, "change");
	return table;
}

static const HfTableDescriptor *
look_up(const HfStep *step)
{
	return hf_find_table(step->catalog.login, step->table->database, step->table->name);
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
in_batches(Publication *publication, List *names, void (*action)(Publication *, List *))
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed partitions", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (int start = 0; start < list_length(names); start += HF_PARTITIONS_PER_CALL)
	{
		CHECK_FOR_INTERRUPTS();
		action(publication, hf_partition_batch(names, start));
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

static void
forget_old_statistics(Publication *publication, List *names)
{
	forget_statistics(publication, names);
}

static void
set_old_files_aside(Publication *publication)
{
	const HfStep *step = publication->outcome->truncate;
	ListCell *cell;

	if (!publication->outcome->create)
		in_batches(publication, step->old_partitions, forget_old_statistics);
	foreach(cell, step->old_files)
	{
		const HfFileEntry *file = lfirst(cell);
		const char *name = hf_entry_name(file);
		char *hidden = psprintf("%.*s" HF_HIDDEN_PREFIX "%s-%s", (int) (name - file->path),
								file->path, step->id, name);

		note(SET_ASIDE, step, file->path, hidden);
		rename_file(step, file->path, hidden);
		pfree(hidden);
	}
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
		note(PLACED, step, path, "");
		rename_file(step, file->entry->path, path);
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
add_partitions(Publication *publication, List *names)
{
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
fill_partitions(Publication *publication, List *names)
{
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
	add_partitions(publication, missing);
}

static void
create_table(Publication *publication, List *partitions)
{
	const HfStep *step = publication->outcome->create;
	const HfTableDescriptor *created;

	note(CREATED, step, "", "");
	hf_catalog_create_table(step->catalog, step->table, step->output_format, step->owner);

	/* A metastore may be set up to move new tables, or to make them transactional. */
	created = look_up(step);
	if (created)
		hf_require_plain_table(created, "create");
	require_unchanged(step, created);
	in_batches(publication, partitions, add_partitions);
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
		in_batches(&publication, partitions, fill_partitions);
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
			note(DROPPED, outcome->drop, "", "");
		}
	}
}

/* No error may leave a callback at the end of a transaction. */
static void
warn_on_error(void (*action)(void *), void *argument, const char *consequence)
{
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;

	PG_TRY();
	{
		action(argument);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(caller);
		InterruptHoldoffCount = holdoff;
		error = CopyErrorData();
		FlushErrorState();
		ereport(WARNING, (errcode(error->sqlerrcode), errmsg_internal("%s", error->message),
						  error->detail ? errdetail_internal("%s", error->detail) : 0,
						  errhint("%s", consequence)));
	}
	PG_END_TRY();
}

static void
remove_path(const HfStep *step, const char *path, bool recursive)
{
	GError *error = NULL;

	if (!hf_storage_remove(step->access->storage, path, recursive, &error))
		hf_storage_raise(error, "remove", path);
}

static void
put_back(const Deed *deed)
{
	GError *error = NULL;

	if (hf_storage_rename(deed->step->access->storage, deed->hidden_path, deed->path, &error))
		return;
	if (error->code != HF_ERROR_MISSING)
		hf_storage_raise(error, "move back", deed->hidden_path);
	g_error_free(error);
}

static void
conclude(void *argument)
{
	const Deed *deed = argument;
	const HfStep *step = deed->step;

	if (deed->kind == PLACED && !deed->committed)
		remove_path(step, deed->path, false);
	else if (deed->kind == SET_ASIDE && deed->committed)
		remove_path(step, deed->hidden_path, false);
	else if (deed->kind == SET_ASIDE)
		put_back(deed);
	else if (deed->kind == CREATED && !deed->committed)
		hf_catalog_undo_create(step->catalog, step->table);
	else if (deed->kind == DROPPED && deed->committed)
		hf_catalog_drop_table(step->catalog, step->table, step->deletes_files);
}

void
hf_conclude_publishing(bool committed)
{
	static const char *const consequences[][2] = {
		[PLACED] = {"Remove the file, or its rows stay in the table.", ""},
		[SET_ASIDE] = {"The table lacks these rows until the file has its old name again.",
					   "The file is no part of the table, and may be removed."},
		[CREATED] = {"Drop the table in Hive, if it is there.", ""},
		[DROPPED] = {"", "The foreign table is gone, but Hive may still have the table."},
	};
	List *done = deeds;

	deeds = NIL;
	for (int i = list_length(done) - 1; i >= 0; i--)
	{
		Deed *deed = list_nth(done, i);

		deed->committed = committed;
		warn_on_error(conclude, deed, consequences[deed->kind][committed]);
		if (deed->kind == CREATED && committed)
			unconstify(HfStep *, deed->step)->makes_directory = false;
	}
}

/* Leaves all that is not empty, which another client may be filling. */
static void
remove_empty_directories(HfStorage *storage, const char *path)
{
	g_autoptr(GPtrArray) entries = hf_storage_list(storage, path, NULL);

	for (guint i = 0; entries && i < entries->len; i++)
	{
		const HfListedFile *entry = entries->pdata[i];
		g_autofree char *child = g_strconcat(path, "/", entry->name, NULL);

		if (entry->status.kind == HF_FILE_DIRECTORY && entry->name[0] != '.')
			remove_empty_directories(storage, child);
	}
	hf_storage_remove(storage, path, false, NULL);
}

static void
remove_stage(void *step)
{
	remove_path(step, ((HfStep *) step)->stage, true);
}

void
hf_clear_up(HfStep *step)
{
	hf_set_tidying(true);
	if (step->stage)
		warn_on_error(remove_stage, step,
					  "The directory is no part of the table, and may be removed.");
	if (step->makes_directory)
		remove_empty_directories(step->access->storage, step->path);
	hf_set_tidying(false);
}
