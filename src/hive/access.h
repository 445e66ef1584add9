/*
 * access.h
 *		A login's way to files: its storage, and the locations that it may use.
 *
 * Paths are those of storage/storage.h.  Functions that give an HfProblem give NULL
 * on success.
 */
#ifndef HIVEFED_HIVE_ACCESS_H
#define HIVEFED_HIVE_ACCESS_H

#include "lib/stringinfo.h"

#include "core/connection.h"
#include "hive/problem.h"
#include "storage/storage.h"

/* It lasts as long as the memory context that it was made in, and needs no catalog. */
typedef struct HfFileAccess
{
	HfStorage *storage; /* its waits end with an error on a cancel */
	List *settings;		/* of the storage: keys and values in turn */
	bool reads_anywhere;
	bool writes_anywhere;
	List *roots;		  /* otherwise these directories, with links resolved */
	bool warehouse;		  /* directories named key=value are partitions */
	GHashTable *listings; /* made ahead and not yet used: HfListings by their paths */
	bool fell_silent;	  /* see patience.c */
	MemoryContextCallback cleanup;
} HfFileAccess;

extern HfFileAccess *hf_file_access(const HfLogin *login);

/* Appends the "storage" of the engine's protocol. */
extern void hf_put_storage(StringInfo message, const HfFileAccess *access);

/* The path of a location, or NULL if no store has its scheme; and the reverse. */
extern char *hf_location_path(const char *location);
extern char *hf_path_location(const char *path);

/* Its scheme and authority, such as hdfs://lake; empty if it has no "://". */
extern char *hf_location_root(const char *location);

/* The path of an option's value, which may also be a bare absolute path. */
extern char *hf_option_path(const char *value);

extern const HfProblem *hf_check_access(const HfFileAccess *access, const char *path);

/* Gives the path of a location that may be read, or also written. */
extern const HfProblem *hf_check_location(const HfFileAccess *access, const char *location,
										  bool writing, char **path);

/* 'could not ACTION "PATH": ...' for an error of the storage, which is freed.  Honours cancel. */
extern const HfProblem *hf_storage_problem(GError *error, const char *action, const char *path);
extern void hf_storage_raise(GError *error, const char *action, const char *path)
	__attribute__((noreturn));

#endif
