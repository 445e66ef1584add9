/*
 * source.h
 *		What one scan has learned of a Hive table: its partitions and their files.
 *
 * Each thing is fetched when it is first needed, and then kept for rescans.
 */
#ifndef HIVEFED_HIVE_SOURCE_H
#define HIVEFED_HIVE_SOURCE_H

#include "lib/stringinfo.h"

#include "hive/acid_files.h"
#include "hive/columns.h"
#include "hive/remote/tables.h"

/* What a group of partitions has in common. */
typedef struct HfPartitionLayout
{
	uint32 number;
	HfFileFormat format;
	bool has_footer;
	StringInfoData encoded; /* for the engine */
	int properties_at;		/* within that */
} HfPartitionLayout;

/* A table without partition keys has one partition, named "". */
typedef struct HfPartition
{
	const char *name;
	NullableDatum *keys; /* in their stored types; NULL until parsed */

	/* Set when the partition has been described, unless there is a problem. */
	const char *location;
	const HfPartitionLayout *layout;
	double counted_rows;  /* by Hive's statistics, or 0 */
	double counted_bytes; /* likewise */

	bool listed;
	List *files; /* HfFileEntries */

	const HfProblem *problem;
} HfPartition;

typedef struct HfSource
{
	MemoryContext context; /* holds all of this */
	HfTableDescriptor *descriptor;
	HfBinding binding;
	HfRoute route;
	HfRoute route_taken; /* by the latest scan, for EXPLAIN; else as "route" */
	const HfProblem *local_problem;
	const HfFileAccess *access;
	HfAcidTable acid; /* has no snapshot unless the table is transactional */
	const char *default_partition;
	List *common_properties; /* HfParameters that every layout has */
	List *layouts;
	const HfProblem *problem; /* in a warehouse's directories; not for the planner to tell */

	bool complete; /* "partitions" holds all of them */
	List *partitions;
	List *narrowed_to; /* if not complete, the values for which they were listed, if any */

	int64 listed_files;
	int64 uncounted_fetches; /* partitions that the metastore described, for EXPLAIN */
} HfSource;

/* A source in a new child of the current memory context. */
extern HfSource *hf_source_open(HfTable *table);

/* For IMPORT: the files of a warehouse table, with no columns. */
extern HfSource *hf_source_of_files(const HfLogin *login, HfTableDescriptor *descriptor);

/* Completes the table's columns, and makes this its source. */
extern void hf_source_bind(HfSource *source, HfTable *table);

/* Replaces its partitions.  The names must be in its memory context. */
extern void hf_source_set_partitions(HfSource *source, List *names);

/* Sets the location and the layout of those partitions that lack them. */
extern void hf_source_describe(HfSource *source, const HfLogin *login, List *partitions);

/* The described partition with its files: itself, or a copy in the current memory context. */
extern HfPartition *hf_source_list_files(HfSource *source, HfPartition *partition);

/* Adds the layout of the table's storage or a partition's, unless the source has it. */
extern const HfPartitionLayout *
hf_source_layout(HfSource *source, const HfStorageDescriptor *storage, HfFileFormat format);

/* The "schema" of the engine's protocol, with the layouts so far. */
extern void hf_source_put_schema(const HfSource *source, StringInfo message);

#endif
