/*
 * own_writes.c
 *		Tables as the transaction has left them so far.
 */
#include "postgres.h"

#include "core/names.h"
#include "hive/partition_key.h"
#include "hive/write/own_writes.h"
#include "hive/write/pending.h"

static HfOutcome
visible_outcome(const HfTableDescriptor *table)
{
	HfOutcome outcome = hf_outcome_of(table);
	ListCell *cell;

	foreach(cell, outcome.inserts)
	{
		const HfStep *step = lfirst(cell);

		if (!hf_step_is_visible(step))
			outcome.inserts = foreach_delete_current(outcome.inserts, cell);
		else if (!step->complete)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_IN_USE),
							errmsg("cannot read Hive table \"%s\" from within a statement that "
								   "writes to it",
								   hf_table_label(table))));
	}
	return outcome;
}

HfTableDescriptor *
hf_current_table(const HfLogin *login, const char *database, const char *name)
{
	HfOutcome outcome = hf_outcome_by_name(login, database, name);
	HfTableDescriptor *table;

	if (outcome.create)
		table = memcpy(palloc(sizeof(*table)), outcome.create->table, sizeof(*table));
	else
		table = hf_metastore_table(login, database, name);
	table->metastore = hf_metastore_identity(login);
	if (hf_outcome_of(table).drop)
		ereport(ERROR, (errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
						errmsg("Hive table \"%s\" has been dropped in this transaction",
							   hf_table_label(table))));
	return table;
}

static int
compare_name(const void *name, const void *cell)
{
	return strcmp(name, lfirst((const ListCell *) cell));
}

static bool
is_among(const char *name, const List *sorted)
{
	return sorted &&
		   bsearch(name, sorted->elements, sorted->length, sizeof(ListCell), compare_name);
}

List *
hf_current_partition_names(const HfLogin *login, const HfTableDescriptor *table, List *values)
{
	HfOutcome outcome = visible_outcome(table);
	List *names = outcome.create ? NIL : hf_metastore_partition_names(login, table, values);
	List *added = NIL;
	ListCell *cell;

	if (!outcome.inserts)
		return names;
	hf_sort_names(names);
	foreach(cell, hf_staged_partitions(outcome.inserts))
		if (!is_among(lfirst(cell), names))
			added = lappend(added, pstrdup(lfirst(cell)));
	return list_concat(names, added);
}

List *
hf_current_partitions(const HfLogin *login, const HfTableDescriptor *table, List *names)
{
	HfOutcome outcome = visible_outcome(table);
	List *partitions = outcome.create ? NIL : hf_metastore_partitions(login, table, names);
	List *staged = hf_staged_partitions(outcome.inserts);
	ListCell *cell;

	/* The first description that matches is taken, so these count only for new partitions. */
	foreach(cell, names)
	{
		HfPartitionDescriptor *partition;

		if (!is_among(lfirst(cell), staged))
			continue;
		partition = palloc0(sizeof(HfPartitionDescriptor));
		partition->values = hf_partition_values(lfirst(cell));
		partition->storage = table->storage;
		partition->storage.serde_parameters = NIL;
		partition->storage.location = hf_partition_location(table->storage.location, lfirst(cell));
		partitions = lappend(partitions, partition);
	}
	return partitions;
}

static int
compare_path(const void *path, const void *cell)
{
	return strcmp(path, ((HfFileEntry *) lfirst((const ListCell *) cell))->path);
}

static int
compare_partition(const void *name, const void *cell)
{
	return strcmp(name, ((HfStagedFile *) lfirst((const ListCell *) cell))->partition);
}

static List *
append_staged(List *files, const List *staged, const char *partition)
{
	const ListCell *cell = staged ? bsearch(partition, staged->elements, staged->length,
											sizeof(ListCell), compare_partition)
								  : NULL;

	while (cell && cell > staged->elements && compare_partition(partition, cell - 1) == 0)
		cell--;
	for (; cell && compare_partition(partition, cell) == 0; cell = lnext(staged, cell))
		files = lappend(files, hf_entry_copy(((HfStagedFile *) lfirst(cell))->entry));
	return files;
}

List *
hf_current_files(const HfTableDescriptor *table, const char *partition, List *listed)
{
	HfOutcome outcome = visible_outcome(table);
	const List *old = outcome.truncate ? outcome.truncate->old_files : NIL;
	ListCell *cell;

	foreach(cell, listed)
		if (old && bsearch(((HfFileEntry *) lfirst(cell))->path, old->elements, old->length,
						   sizeof(ListCell), compare_path))
			listed = foreach_delete_current(listed, cell);
	foreach(cell, outcome.inserts)
		listed = append_staged(listed, ((HfStep *) lfirst(cell))->staged, partition);
	list_free(outcome.inserts);
	return listed;
}
