/*
 * storage.h
 *		Files on the local disk, on HDFS and on S3, for the backend and the engine alike.
 *
 * A path is "/a/b", "hdfs://cluster/a/b" or "s3a://bucket/a/b", as hf_storage_path()
 * gives it.  Nothing here checks who may use a path: see hive/access.h.
 *
 * No function calls PostgreSQL, so all are safe in threads and in abort callbacks.
 * Errors are those of engine/error.h, and do not name the path.
 */
#ifndef HIVEFED_STORAGE_STORAGE_H
#define HIVEFED_STORAGE_STORAGE_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

G_BEGIN_DECLS

/* How many requests one call sends at a time, and how many connections its thread keeps. */
#define HF_STORAGE_REQUESTS 32

/* One server's stores, with one login.  Threads may share it. */
typedef struct HfStorage HfStorage;

/* Is asked many times a second during a wait, which fails once it says true. */
typedef bool (*HfStorageInterrupt)(void *argument);

/* "settings" holds the keys of storage/settings.h and their values in turn, then NULL. */
extern HfStorage *hf_storage_new(const char *const *settings, HfStorageInterrupt interrupt,
								 void *argument);
extern void hf_storage_free(HfStorage *storage);

/* With the same settings; it may outlive the original. */
extern HfStorage *hf_storage_copy(const HfStorage *storage, HfStorageInterrupt interrupt,
								  void *argument);

/*
 * The path of a file:, hdfs:, s3:, s3a: or s3n: location, without ".", ".." and doubled
 * or trailing slashes; g_free() it.  NULL for any other location.
 */
extern char *hf_storage_path(const char *location);

static inline bool
hf_path_is_local(const char *path)
{
	return path[0] == '/';
}

/* NULL for a store's root; g_free() it. */
extern char *hf_path_parent(const char *path);

/* Is the path the directory, or anywhere in it? */
extern bool hf_path_lies_under(const char *path, const char *directory);

typedef enum HfFileKind
{
	HF_FILE_REGULAR,
	HF_FILE_DIRECTORY,
	HF_FILE_LINK, /* only in a listing */
	HF_FILE_SPECIAL
} HfFileKind;

typedef struct HfFileStatus
{
	HfFileKind kind;
	uint64_t size;
	uint64_t version; /* changes when the file is replaced; 0 if unknown */
} HfFileStatus;

typedef struct HfListedFile
{
	HfFileStatus status;
	char name[]; /* empty if the path that was listed is this file */
} HfListedFile;

/* HF_ERROR_MISSING if there is none. */
extern bool hf_storage_stat(HfStorage *storage, const char *path, HfFileStatus *status,
							GError **error);

/* A directory's HfListedFiles, hidden ones too, in any order.  HF_ERROR_MISSING likewise. */
extern GPtrArray *hf_storage_list(HfStorage *storage, const char *path, GError **error);

typedef struct HfListing
{
	const char *path;
	bool only_directory; /* a file may count as missing, which saves a request */

	/* One of these is set, for the caller to free. */
	GPtrArray *files;
	GError *error;
} HfListing;

/* Lists several directories at the same time. */
extern void hf_storage_list_all(HfStorage *storage, HfListing *listings, int count);

/* A file of at most "limit" bytes.  A NUL follows the bytes. */
extern GBytes *hf_storage_load(HfStorage *storage, const char *path, size_t limit, GError **error);

/* Reads ranges of a file, and fails if it is no longer as "listed".  Threads may share it. */
typedef struct HfStorageReader HfStorageReader;

extern HfStorageReader *hf_storage_open(HfStorage *storage, const char *path,
										const HfFileStatus *listed, GError **error);
extern bool hf_storage_read(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length,
							GError **error);
extern void hf_storage_close(HfStorageReader *reader);

/*
 * Writes a new file, and the directories above it; the name must be unique.  A writer
 * holds a descriptor but no buffer, so write in large pieces.  A remote file is kept
 * on the local disk, and appears only when it is finished.
 */
typedef struct HfStorageWriter HfStorageWriter;

extern HfStorageWriter *hf_storage_create(HfStorage *storage, const char *path, GError **error);
extern bool hf_storage_write(HfStorageWriter *writer, const void *bytes, size_t length,
							 GError **error);

/* Both free the writer.  The first makes the bytes durable; the second removes the file. */
extern bool hf_storage_finish(HfStorageWriter *writer, GError **error);
extern void hf_storage_abandon(HfStorageWriter *writer);

/*
 * Does the path's store rename in one step, and directories too?  S3 does not: there,
 * hf_storage_rename() copies one file of up to 5 GB and then removes it.
 */
extern bool hf_storage_can_rename(const char *path);

/* Durably, within one store, into a directory that exists.  HF_ERROR_EXISTS if "to" does. */
extern bool hf_storage_rename(HfStorage *storage, const char *from, const char *to, GError **error);

/*
 * Removes a file or an empty directory, or with "recursive" any directory.  One that
 * is missing is no error; one that is not empty is HF_ERROR_EXISTS.
 */
extern bool hf_storage_remove(HfStorage *storage, const char *path, bool recursive, GError **error);

/* With those above it.  One that exists is no error. */
extern bool hf_storage_make_directory(HfStorage *storage, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HfStorage, hf_storage_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HfStorageReader, hf_storage_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HfStorageWriter, hf_storage_abandon)

G_END_DECLS

#endif
