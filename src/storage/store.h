/*
 * store.h
 *		What storage.c asks of each kind of store.
 */
#ifndef HIVEFED_STORAGE_STORE_H
#define HIVEFED_STORAGE_STORE_H

#include "engine/error.h"
#include "storage/settings.h"
#include "storage/storage.h"

struct HfStorage
{
	GHashTable *settings;
	HfStorageInterrupt interrupt;
	void *argument;
};

struct HfStorageReader
{
	HfStorage *storage;
	char *path;
	HfFileStatus listed;
	int descriptor; /* of a local file, else -1 */
};

/* The entries are as in storage.h. */
typedef struct HfStore
{
	bool (*stat)(HfStorage *storage, const char *path, HfFileStatus *status, GError **error);
	void (*list)(HfStorage *storage, HfListing *listings, int count);
	bool (*read)(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length,
				 GError **error);
	bool (*rename)(HfStorage *storage, const char *from, const char *to, GError **error);
	bool (*remove)(HfStorage *storage, const char *path, bool recursive, GError **error);
	bool (*make_directory)(HfStorage *storage, const char *path, GError **error);

	/* A whole new file.  NULL for the local store, whose files are written in place. */
	bool (*upload)(HfStorage *storage, const char *path, const char *bytes, size_t length,
				   GError **error);
} HfStore;

extern const HfStore hf_local_store;
extern const HfStore hf_hdfs_store;
extern const HfStore hf_s3_store;

/* A remote path's cluster or bucket, to g_free(); and the rest, which is empty for the root. */
extern char *hf_path_authority(const char *path);
extern const char *hf_path_in_store(const char *path);

/* These give a descriptor, or -1. */
extern int hf_local_open(const char *path, const HfFileStatus *listed, GError **error);
extern int hf_local_create(const char *path, GError **error);

/* A copy whose waits end at that monotonic time, and not on a cancel. */
extern HfStorage *hf_storage_until(const HfStorage *storage, int64_t *deadline);

/* NULL if it is not set. */
extern const char *hf_storage_setting(const HfStorage *storage, const char *key);

/* Fails if the wait is to end. */
extern bool hf_storage_check(const HfStorage *storage, GError **error);

extern void hf_listing_add(GPtrArray *files, const char *name, HfFileStatus status);

/* These return false. */
extern bool hf_fail_with_errno(GError **error);
extern bool hf_fail_as_changed(GError **error);

#endif
