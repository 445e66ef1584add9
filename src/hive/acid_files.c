/*
 * acid_files.c
 *		The files of a transactional table's partition that a snapshot reads.
 *
 * A base has all rows up to its write, and a delta those of a range of writes.  Compaction adds
 * a directory that stands for several, and Hive's cleaner removes those some time later.
 */
#include "postgres.h"

#include "hive/acid_files.h"
#include "hive/formats.h"

#define NO_STATEMENT (-1)
#define MAX_METADATA_BYTES 4096

typedef struct Directory
{
	const HfFileEntry *entry;
	bool is_base;
	bool has_deletes;
	int64 first_write;
	int64 last_write;
	int64 statement;
	int64 compaction; /* the transaction that made it, from Hive 4 on; else 0 */
} Directory;

typedef struct Listing
{
	const HfAcidTable *table;
	const HfProblem *problem;
	const Directory *base;
	List *deltas;
	List *originals; /* entries from before the table was transactional */
	List *unseen;	 /* directories that replace others, but that the snapshot does not see */
} Listing;

/* NULL if the entry is no base or delta. */
static Directory *
parse_directory(const HfFileEntry *entry)
{
	const char *name = hf_entry_name(entry);
	Directory *directory;
	char *next;

	if (!hf_is_acid_directory(entry))
		return NULL;
	directory = palloc0(sizeof(Directory));
	directory->entry = entry;
	directory->is_base = g_str_has_prefix(name, "base");
	directory->has_deletes = g_str_has_prefix(name, "delete");
	directory->first_write = g_ascii_strtoll(strpbrk(name, "-0123456789"), &next, 10);
	directory->last_write =
		directory->is_base ? directory->first_write : g_ascii_strtoll(next + 1, &next, 10);
	directory->statement =
		next[0] == '_' && next[1] != 'v' ? g_ascii_strtoll(next + 1, &next, 10) : NO_STATEMENT;
	if (next[0] == '_')
		directory->compaction = g_ascii_strtoll(next + 2, NULL, 10);
	return directory;
}

static bool
is_compacted(Listing *listing, const Directory *base)
{
	StringInfoData metadata;
	const HfProblem *problem;

	if (base->compaction > 0)
		return true;
	problem = hf_load_file(listing->table->access,
						   hf_path_location(psprintf("%s/_metadata_acid", base->entry->path)),
						   MAX_METADATA_BYTES, &metadata);
	if (problem && problem->sqlstate != ERRCODE_UNDEFINED_FILE)
		listing->problem = problem;
	return !problem && strstr(metadata.data, "compacted");
}

/* A base from INSERT OVERWRITE is one write.  One from compaction needs all up to it to be over. */
static bool
is_seen(Listing *listing, const HfSnapshot *snapshot, const Directory *directory)
{
	const HfVisibleIds *writes = snapshot->writes;
	int64 write = directory->last_write;
	bool all_over = write <= writes->highest && write < writes->lowest_open;

	if (directory->compaction > 0 &&
		!hf_any_visible(snapshot->transactions, directory->compaction, directory->compaction))
		return false;
	if (!directory->is_base)
		return true;
	if (all_over == hf_any_visible(writes, write, write))
		return all_over;
	return is_compacted(listing, directory) == all_over;
}

static void
add_entry(Listing *listing, HfFileEntry *entry)
{
	Directory *directory = parse_directory(entry);
	const Directory *base = listing->base;

	if (!directory)
	{
		if (!strchr("._", hf_entry_name(entry)[0]) && entry->size != 0)
			listing->originals = lappend(listing->originals, entry);
	}
	else if (!is_seen(listing, listing->table->snapshot, directory))
		listing->unseen = lappend(listing->unseen, directory);
	else if (!directory->is_base)
		listing->deltas = lappend(listing->deltas, directory);
	else if (!base || directory->last_write > base->last_write ||
			 (directory->last_write == base->last_write &&
			  directory->compaction > base->compaction))
		listing->base = directory;
}

/*
 * The cleaner empties a directory file by file, except on HDFS, so one may have been listed half
 * gone.  What replaces it is there by then.  "earlier" is the first listing.
 */
static void
note_newcomers(Listing *listing, const char *path, const List *earlier)
{
	const HfProblem *problem;
	List *entries;
	ListCell *cell;

	if (!earlier || (!hf_path_is_local(path) && hf_storage_can_rename(path)))
		return;
	if ((problem = hf_list_directory(listing->table->access, path, &entries)))
		listing->problem = problem;
	foreach(cell, entries)
	{
		Directory *directory = parse_directory(lfirst(cell));

		if (directory &&
			!bsearch(cell, earlier->elements, earlier->length, sizeof(ListCell),
					 (int (*)(const void *, const void *)) hf_compare_entries) &&
			(directory->is_base || hf_any_visible(listing->table->snapshot->writes,
												  directory->first_write, directory->last_write)))
			listing->unseen = lappend(listing->unseen, directory);
	}
}

/* We hold no lock, so once such a directory is committed, those that it replaces can vanish. */
static const HfProblem *
check_unseen(Listing *listing)
{
	const HfAcidTable *table = listing->table;
	const HfSnapshot *now =
		listing->unseen ? hf_snapshot_take(table->login, table->descriptor, false) : NULL;
	ListCell *cell;

	foreach(cell, listing->unseen)
	{
		const Directory *directory = lfirst(cell);

		if (is_seen(listing, now, directory))
			return hf_problem(ERRCODE_T_R_SERIALIZATION_FAILURE, "Run the query again.",
							  "it was compacted or overwritten while its files were listed");

		/* As after a copy of the files alone, into a metastore that knows none of their writes. */
		if (directory->is_base && directory->last_write > now->writes->highest &&
			is_compacted(listing, directory))
			return hf_problem(
				ERRCODE_DATA_EXCEPTION, "The directory belongs to another table or metastore.",
				"the metastore knows no write that could have made \"%s\"", directory->entry->path);
	}
	return listing->problem;
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* The widest range comes first, and of two compactions of the same writes the later. */
static int
compare_deltas(const ListCell *left, const ListCell *right)
{
	const Directory *first = lfirst(left);
	const Directory *second = lfirst(right);

	return COMPARE(first->first_write, second->first_write)
			   ?: COMPARE(second->last_write, first->last_write)
			   ?: COMPARE(first->statement, second->statement)
			   ?: COMPARE(second->compaction, first->compaction);
}

/* The statements of one write, or the inserts and deletes of one compaction. */
static bool
are_siblings(const Directory *first, const Directory *second)
{
	return first->first_write == second->first_write && first->last_write == second->last_write &&
		   (first->statement != NO_STATEMENT ||
			(second->statement == NO_STATEMENT && first->compaction == second->compaction));
}

static List *
choose_deltas(const Listing *listing)
{
	int64 covered = listing->base ? Max(listing->base->last_write, 0) : 0;
	const Directory *leader = NULL;
	List *chosen = NIL;
	ListCell *cell;

	list_sort(listing->deltas, compare_deltas);
	foreach(cell, listing->deltas)
	{
		Directory *delta = lfirst(cell);

		if (delta->last_write > covered &&
			hf_any_visible(listing->table->snapshot->writes, Max(delta->first_write, covered + 1),
						   delta->last_write))
		{
			leader = delta;
			covered = delta->last_write;
		}
		if (leader && are_siblings(leader, delta))
			chosen = lappend(chosen, delta);
	}
	return chosen;
}

static HfParameter *
list_for_engine(const char *key, List *files)
{
	HfParameter *parameter = palloc(sizeof(HfParameter));
	StringInfo text = makeStringInfo();
	ListCell *cell;

	foreach(cell, files)
	{
		const HfFileEntry *file = lfirst(cell);

		appendStringInfo(text, INT64_FORMAT " %s", file->size, file->path);
		appendStringInfoChar(text, '\0');
	}
	*parameter = (HfParameter){key, text->data, text->len};
	return parameter;
}

/* Such a file is as long as its companion says, which is less than its size. */
static const HfProblem *
check_streaming(List *files)
{
	ListCell *cell;

	foreach(cell, files)
		if (g_str_has_suffix(((HfFileEntry *) lfirst(cell))->path, "_flush_length"))
			return hf_problem(ERRCODE_OBJECT_IN_USE,
							  "Query it once the batch of transactions is closed or compacted.",
							  "a streaming write is open in it, with \"%s\"",
							  ((HfFileEntry *) lfirst(cell))->path);
	return NULL;
}

static const HfProblem *
collect_files(const Listing *listing, List **files, List **deletes)
{
	const HfFileAccess *access = listing->table->access;
	const HfProblem *problem = NULL;
	List *deltas = choose_deltas(listing);
	List *locations = NIL;
	ListCell *cell;

	foreach(cell, deltas)
		locations = lappend(locations, hf_path_location(((Directory *) lfirst(cell))->entry->path));
	hf_list_ahead(access, locations);

	foreach(cell, listing->base ? list_make1((void *) listing->base->entry) : listing->originals)
		problem = problem ?: hf_collect_files(access, lfirst(cell), files);
	foreach(cell, deltas)
	{
		const Directory *delta = lfirst(cell);

		problem =
			problem ?: hf_collect_files(access, delta->entry, delta->has_deletes ? deletes : files);
	}
	return problem ?: check_streaming(*files) ?: check_streaming(*deletes);
}

const HfProblem *
hf_list_acid_location(const HfAcidTable *table, const char *location, List **files,
					  List **properties)
{
	Listing listing = {table};
	char *path;
	const HfProblem *problem = hf_check_location(table->access, location, false, &path);
	List *deletes = NIL;
	List *entries;
	ListCell *cell;

	*files = *properties = NIL;
	if (problem || (problem = hf_list_directory(table->access, path, &entries)))
		return problem->sqlstate == ERRCODE_UNDEFINED_FILE
				   ? hf_list_location(table->access, location, table->descriptor->storage.location,
									  files)
				   : problem;
	foreach(cell, entries)
		add_entry(&listing, lfirst(cell));
	problem = collect_files(&listing, files, &deletes);
	note_newcomers(&listing, path, entries);
	if ((problem = check_unseen(&listing) ?: problem))
		return problem;
	if (deletes && hf_transaction_kind(table->descriptor) != HF_FULL_ACID)
		return hf_problem(ERRCODE_DATA_EXCEPTION, NULL,
						  "it is insert-only, but has deletes in \"%s\"",
						  ((HfFileEntry *) linitial(deletes))->path);
	list_sort(*files, hf_compare_entries);
	if (deletes)
		*properties = list_make2(list_for_engine(HF_PROPERTY_DELETE_FILES, deletes),
								 list_for_engine(HF_PROPERTY_DATA_FILES, *files));
	return NULL;
}
