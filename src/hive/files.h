/*
 * files.h
 *		The data files in a location.
 *
 * Functions that give an HfProblem give NULL on success.
 */
#ifndef HIVEFED_HIVE_FILES_H
#define HIVEFED_HIVE_FILES_H

#include "hive/access.h"

typedef struct HfFileEntry
{
	int64 size; /* -1 for a directory */
	uint64 version;
	char path[FLEXIBLE_ARRAY_MEMBER];
} HfFileEntry;

static inline bool
hf_entry_is_directory(const HfFileEntry *entry)
{
	return entry->size < 0;
}

static inline const char *
hf_entry_name(const HfFileEntry *entry)
{
	return strrchr(entry->path, '/') + 1;
}

extern HfFileEntry *hf_entry_copy(const HfFileEntry *entry);

/* By path, for list_sort(). */
extern int hf_compare_entries(const ListCell *first, const ListCell *second);

/* Is it named as a transactional table's base or delta? */
extern bool hf_is_acid_directory(const HfFileEntry *entry);

/*
 * Refuses a table whose directory shows that it is more than its files.  On HDFS and S3
 * that takes requests, so there the second function does it, when the table is read.
 */
extern const HfProblem *hf_check_table_directory(const HfFileAccess *access, const char *location);
extern const HfProblem *hf_check_remote_table_directory(const HfFileAccess *access,
														const char *location);

/* Lists those of the locations that are remote side by side, for the functions below to use. */
extern void hf_list_ahead(const HfFileAccess *access, List *locations);

/*
 * The HfFileEntries in a directory that the caller has checked, by name.  Hidden
 * names and empty files are left out.
 */
extern const HfProblem *hf_read_directory(const HfFileAccess *access, const char *path,
										  List **entries);

/* Likewise, but with all names and empty files, and without a look at what they mean. */
extern const HfProblem *hf_list_directory(const HfFileAccess *access, const char *path,
										  List **entries);

/* Checks the location, and reads the whole file. */
extern const HfProblem *hf_load_file(const HfFileAccess *access, const char *location, int limit,
									 StringInfo contents);

/* Appends the entry if it is a file, or else the files at any depth in it. */
extern const HfProblem *hf_collect_files(const HfFileAccess *access, const HfFileEntry *entry,
										 List **files);

/* The data files of a partition of the table, or of the table itself. */
extern const HfProblem *hf_list_location(const HfFileAccess *access, const char *location,
										 const char *table_location, List **files);

/* The problem of a path that has other partition keys above it than the table's other files. */
extern const HfProblem *hf_misplaced(const char *path);

#endif
