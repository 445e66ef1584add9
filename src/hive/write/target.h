/*
 * target.h
 *		Which tables and partitions we can write to.
 *
 * These raise an error that says why not.
 */
#ifndef HIVEFED_HIVE_WRITE_TARGET_H
#define HIVEFED_HIVE_WRITE_TARGET_H

#include "engine/protocol.h"
#include "hive/access.h"
#include "hive/metastore.h"

/* Does nothing if there is no problem.  "action" is such as "write to" or "drop". */
extern void hf_write_problem_raise(const HfProblem *problem, const char *action,
								   const HfTableDescriptor *table);

/* Would the login be let change anything? */
extern void hf_require_updatable(const HfLogin *login, const HfOptions *options);

/* For a table that is no more than its files. */
extern void hf_require_plain_table(const HfTableDescriptor *table, const char *action);

/* For one that can take our files.  Gives their format. */
extern HfFileFormat hf_require_writable(const HfTableDescriptor *table);

/* Gives the path of a location of the table. */
extern char *hf_require_writable_location(const HfFileAccess *access,
										  const HfTableDescriptor *table, const char *location);

/* Equal for two storages, of the table or its partitions, if the same files suit both. */
extern char *hf_layout_signature(const HfTableDescriptor *table,
								 const HfStorageDescriptor *storage);

/* Does Hive delete its files when it is dropped? */
extern bool hf_table_owns_files(const HfTableDescriptor *table);

/* NULL if there is none. */
extern HfTableDescriptor *hf_find_table(const HfLogin *login, const char *database,
										const char *name);

/* For a table that is to be created.  With "adopts_files", its directory need not be empty. */
extern void hf_require_vacant(const HfLogin *login, const HfFileAccess *access,
							  const HfTableDescriptor *table, bool adopts_files);
extern void hf_raise_table_exists(const HfLogin *login, const HfTableDescriptor *table)
	__attribute__((noreturn));

/* The metastore is asked for no more partitions than this at a time. */
#define HF_PARTITIONS_PER_CALL 100

/* An HfPartitionDescriptor for each name, or NULL where there is no such partition. */
extern List *hf_find_partitions(const HfLogin *login, const HfTableDescriptor *table, List *names);

/* The directory for our files in a partition; "found" is NULL for a new one. */
extern char *hf_require_writable_partition(const HfFileAccess *access,
										   const HfTableDescriptor *table, const char *name,
										   const HfPartitionDescriptor *found);

#endif
