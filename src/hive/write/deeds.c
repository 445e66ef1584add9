/*
 * deeds.c
 *		What a commit does to files and tables, noted so that an abort can undo it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/error.h"
#include "hive/patience.h"
#include "hive/write/deeds.h"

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

void
hf_place_file(const HfStep *step, const char *staged, const char *path)
{
	note(PLACED, step, path, "");
	rename_file(step, staged, path);
}

void
hf_set_file_aside(const HfStep *step, const HfFileEntry *file)
{
	const char *name = hf_entry_name(file);
	char *hidden = psprintf("%.*s" HF_HIDDEN_PREFIX "%s-%s", (int) (name - file->path), file->path,
							step->id, name);

	note(SET_ASIDE, step, file->path, hidden);
	rename_file(step, file->path, hidden);
	pfree(hidden);
}

void
hf_add_table(const HfStep *step)
{
	note(CREATED, step, "", "");
	hf_catalog_create_table(step->catalog, step->table, step->output_format, step->owner);
}

void
hf_drop_after_commit(const HfStep *step)
{
	note(DROPPED, step, "", "");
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
hf_conclude_deeds(bool committed)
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
