/*
 * splits.c
 *		Cuts the files that a request needs into splits.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/compat.h"
#include "core/settings.h"
#include "hive/counters.h"
#include "hive/engine_request.h"
#include "hive/formats.h"
#include "hive/pruning.h"
#include "hive/splits.h"

#define BLOCK_BYTES (16 * 1024)

/* Splits are packed into blocks, since palloc would round each up to a power of two. */
typedef struct SplitList
{
	MemoryContext context;
	List *splits;
	char *block;
	size_t room;
} SplitList;

static void
append_split(SplitList *list, const StringInfoData *message)
{
	MemoryContext caller = MemoryContextSwitchTo(list->context);
	size_t size = INTALIGN(VARHDRSZ + message->len);

	if (!list->block || size > list->room)
	{
		list->room = Max(size, BLOCK_BYTES);
		list->block = palloc(list->room);
	}
	SET_VARSIZE(list->block, VARHDRSZ + message->len);
	memcpy(VARDATA(list->block), message->data, message->len);
	list->splits = lappend(list->splits, list->block);
	list->block += size;
	list->room -= size;
	MemoryContextSwitchTo(caller);
}

/* Compressed text has no place to start but the first, and a footer is counted from the end. */
static bool
must_stay_whole(const HfPartitionLayout *layout, const HfFileEntry *file)
{
	return hf_format_has_lines(layout->format) &&
		   (layout->has_footer || hf_is_compressed_text(hf_entry_name(file)));
}

static StringInfo
encode_keys(HfSource *source, HfPartition *partition)
{
	StringInfo message = makeStringInfo();
	const NullableDatum *keys = hf_partition_keys(source, partition);

	for (int key = 0; key < list_length(source->descriptor->keys); key++)
		hf_engine_put_value(message, hf_hive_type_to_postgres(source->binding.key_types[key]).oid,
							keys[key].value, keys[key].isnull);
	return message;
}

static void
add_splits(SplitList *list, const HfPartition *partition, const StringInfoData *keys, int64 size)
{
	StringInfoData split;
	ListCell *cell;

	initStringInfo(&split);
	foreach(cell, partition->files)
	{
		const HfFileEntry *file = lfirst(cell);
		int64 step =
			file->size > size && !must_stay_whole(partition->layout, file) ? size : file->size;

		for (int64 offset = 0; offset < file->size; offset += step)
		{
			CHECK_FOR_INTERRUPTS();
			resetStringInfo(&split);
			hf_engine_put_uint32(&split, partition->layout->number);
			hf_engine_put_text(&split, file->path);
			hf_engine_put_uint64(&split, file->size);
			hf_engine_put_uint64(&split, file->version);
			hf_engine_put_uint64(&split, offset);
			hf_engine_put_uint64(&split, Min(step, file->size - offset));
			appendBinaryStringInfo(&split, keys->data, keys->len);
			append_split(list, &split);
		}
	}
}

void
hf_list_partitions_ahead(const HfSource *source, List *partitions, int first)
{
	List *locations = NIL;

	for (int i = first; i < Min(first + HF_PARTITIONS_LISTED_AHEAD, list_length(partitions)); i++)
	{
		const HfPartition *partition = list_nth(partitions, i);

		if (!partition->listed && !partition->problem)
			locations = lappend(locations, unconstify(char *, partition->location));
	}
	hf_list_ahead(source->access, locations);
}

HfSplits
hf_partition_splits(HfSource *source, const HfLogin *login, List *partitions, int64 size)
{
	SplitList list = {.context = CurrentMemoryContext};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed partition", ALLOCSET_DEFAULT_SIZES);
	StringInfoData schema;
	ListCell *cell;

	hf_source_describe(source, login, partitions);
	MemoryContextSwitchTo(scratch);
	foreach(cell, partitions)
	{
		HfPartition *partition;

		if (foreach_current_index(cell) % HF_PARTITIONS_LISTED_AHEAD == 0)
			hf_list_partitions_ahead(source, partitions, foreach_current_index(cell));
		partition = hf_source_list_files(source, lfirst(cell));
		CHECK_FOR_INTERRUPTS();
		hf_problem_raise(partition->problem, source->descriptor, partition->name);
		add_splits(&list, partition, encode_keys(source, lfirst(cell)), size);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(list.context);
	MemoryContextDelete(scratch);

	initStringInfo(&schema);
	hf_source_put_schema(source, &schema);
	return (HfSplits){.shared = (bytea *) cstring_to_text_with_len(schema.data, schema.len),
					  .splits = list.splits};
}

HfSplits
hf_hive_splits(const HfRequest *request, HfCounters *counters)
{
	HfSource *source = request->table->remote;
	HfSelection selection;
	HfSplits splits;

	hf_problem_raise(source->problem, source->descriptor, "");
	if (source->descriptor->keys && !source->access->warehouse)
		hf_problem_raise(
			hf_check_remote_table_directory(source->access, source->descriptor->storage.location),
			source->descriptor, "");
	selection = hf_select_partitions(request);
	splits =
		hf_partition_splits(source, request->table->login, selection.partitions, hf_split_size);
	if (source->descriptor->keys)
	{
		counters->values[HF_PARTITIONS_READ] += list_length(selection.partitions);
		counters->values[HF_PARTITIONS_SKIPPED] +=
			selection.total - list_length(selection.partitions);
	}
	counters->values[HF_PARTITIONS_FETCHED] += source->uncounted_fetches;
	source->uncounted_fetches = 0;
	return splits;
}
