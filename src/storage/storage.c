/*
 * storage.c
 *		Hands each operation to the store that its path belongs to.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "storage/store.h"

struct HfStorageWriter
{
	HfStorage *storage;
	char *path;
	int descriptor; /* of the file itself, or of its nameless local copy */
	size_t length;
};

HfStorage *
hf_storage_new(const char *const *settings, HfStorageInterrupt interrupt, void *argument)
{
	HfStorage *storage = g_new(HfStorage, 1);

	*storage = (HfStorage){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
						   interrupt, argument};
	for (; *settings; settings += 2)
		g_hash_table_insert(storage->settings, g_strdup(settings[0]), g_strdup(settings[1]));
	return storage;
}

HfStorage *
hf_storage_copy(const HfStorage *storage, HfStorageInterrupt interrupt, void *argument)
{
	HfStorage copy = {g_hash_table_ref(storage->settings), interrupt, argument};

	return g_memdup2(&copy, sizeof(copy));
}

static bool
is_past(void *deadline)
{
	return g_get_monotonic_time() > *(int64_t *) deadline;
}

HfStorage *
hf_storage_until(const HfStorage *storage, int64_t *deadline)
{
	return hf_storage_copy(storage, is_past, deadline);
}

void
hf_storage_free(HfStorage *storage)
{
	g_hash_table_unref(storage->settings);
	g_free(storage);
}

const char *
hf_storage_setting(const HfStorage *storage, const char *key)
{
	return g_hash_table_lookup(storage->settings, key);
}

bool
hf_storage_check(const HfStorage *storage, GError **error)
{
	return !storage->interrupt(storage->argument) ||
		   hf_fail(error, HF_ERROR_IO, "the query was cancelled");
}

bool
hf_fail_as_changed(GError **error)
{
	hf_fail(error, HF_ERROR_IO, "it was changed or removed while the query ran");
	hf_error_set_hint(error, "Run the query again once the table has been written.");
	return false;
}

static const HfStore *
store_of(const char *path)
{
	if (hf_path_is_local(path))
		return &hf_local_store;
	return g_str_has_prefix(path, "s3") ? &hf_s3_store : &hf_hdfs_store;
}

bool
hf_storage_stat(HfStorage *storage, const char *path, HfFileStatus *status, GError **error)
{
	return store_of(path)->stat(storage, path, status, error);
}

void
hf_listing_add(GPtrArray *files, const char *name, HfFileStatus status)
{
	size_t size = strlen(name) + 1;
	HfListedFile *file;

	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return;
	file = g_malloc(sizeof(HfListedFile) + size);
	file->status = status;
	memcpy(file->name, name, size);
	g_ptr_array_add(files, file);
}

void
hf_storage_list_all(HfStorage *storage, HfListing *listings, int count)
{
	for (int i = 0; i < count; i++)
	{
		listings[i].files = g_ptr_array_new_with_free_func(g_free);
		listings[i].error = NULL;
	}
	for (int first = 0, end = 0; first < count; first = end)
	{
		const HfStore *store = store_of(listings[first].path);

		while (end < count && store_of(listings[end].path) == store)
			end++;
		store->list(storage, listings + first, end - first);
	}
	for (int i = 0; i < count; i++)
		if (listings[i].error)
			g_clear_pointer(&listings[i].files, g_ptr_array_unref);
}

GPtrArray *
hf_storage_list(HfStorage *storage, const char *path, GError **error)
{
	HfListing listing = {.path = path};

	hf_storage_list_all(storage, &listing, 1);
	if (listing.error)
		g_propagate_error(error, listing.error);
	return listing.files;
}

HfStorageReader *
hf_storage_open(HfStorage *storage, const char *path, const HfFileStatus *listed, GError **error)
{
	HfStorageReader reader = {.storage = storage, .listed = *listed, .descriptor = -1};

	if (hf_path_is_local(path) && (reader.descriptor = hf_local_open(path, listed, error)) < 0)
		return NULL;
	reader.path = g_strdup(path);
	return g_memdup2(&reader, sizeof(reader));
}

bool
hf_storage_read(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length,
				GError **error)
{
	return length == 0 || store_of(reader->path)->read(reader, offset, buffer, length, error);
}

void
hf_storage_close(HfStorageReader *reader)
{
	if (reader->descriptor >= 0)
		close(reader->descriptor);
	g_free(reader->path);
	g_free(reader);
}

GBytes *
hf_storage_load(HfStorage *storage, const char *path, size_t limit, GError **error)
{
	g_autoptr(HfStorageReader) reader = NULL;
	char *bytes;
	HfFileStatus status;

	if (!hf_storage_stat(storage, path, &status, error))
		return NULL;
	if (status.kind != HF_FILE_REGULAR || status.size > limit)
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "it is not a regular file of at most %zu bytes",
				limit);
		return NULL;
	}
	if (!(reader = hf_storage_open(storage, path, &status, error)))
		return NULL;
	bytes = g_malloc0(status.size + 1);
	if (hf_storage_read(reader, 0, bytes, status.size, error))
		return g_bytes_new_take(bytes, status.size);
	g_free(bytes);
	return NULL;
}

static int
create_spool(const HfStorage *storage, GError **error)
{
	g_autofree char *path =
		g_strconcat(hf_storage_setting(storage, HF_SETTING_SPOOL_PREFIX), "XXXXXX", NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	int descriptor = g_mkdir_with_parents(directory, 0700) == 0
						 ? g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)
						 : -1;

	if (descriptor >= 0)
		unlink(path);
	else
		hf_fail(error, HF_ERROR_IO, "could not create a temporary file: %s", g_strerror(errno));
	return descriptor;
}

HfStorageWriter *
hf_storage_create(HfStorage *storage, const char *path, GError **error)
{
	HfStorageWriter writer = {.storage = storage};

	writer.descriptor =
		hf_path_is_local(path) ? hf_local_create(path, error) : create_spool(storage, error);
	if (writer.descriptor < 0)
		return NULL;
	writer.path = g_strdup(path);
	return g_memdup2(&writer, sizeof(writer));
}

bool
hf_storage_write(HfStorageWriter *writer, const void *bytes, size_t length, GError **error)
{
	for (size_t done = 0; done < length;)
	{
		ssize_t written = write(writer->descriptor, (const char *) bytes + done, length - done);

		if (written >= 0)
			done += (size_t) written;
		else if (errno != EINTR)
			return hf_fail_with_errno(error);
	}
	writer->length += length;
	return true;
}

static bool
upload(const HfStorageWriter *writer, GError **error)
{
	size_t mapped = MAX(writer->length, 1);
	char *bytes = mmap(NULL, mapped, PROT_READ, MAP_SHARED, writer->descriptor, 0);
	bool uploaded;

	if (bytes == MAP_FAILED)
		return hf_fail_with_errno(error);
	uploaded =
		store_of(writer->path)->upload(writer->storage, writer->path, bytes, writer->length, error);
	munmap(bytes, mapped);
	return uploaded;
}

static void
free_writer(HfStorageWriter *writer)
{
	close(writer->descriptor);
	g_free(writer->path);
	g_free(writer);
}

bool
hf_storage_finish(HfStorageWriter *writer, GError **error)
{
	bool finished = hf_path_is_local(writer->path)
						? fsync(writer->descriptor) == 0 || hf_fail_with_errno(error)
						: upload(writer, error);

	if (finished)
		free_writer(writer);
	else
		hf_storage_abandon(writer);
	return finished;
}

void
hf_storage_abandon(HfStorageWriter *writer)
{
	if (hf_path_is_local(writer->path))
		unlink(writer->path);
	free_writer(writer);
}

bool
hf_storage_can_rename(const char *path)
{
	return store_of(path) != &hf_s3_store;
}

static bool
same_cluster(const char *first, const char *second)
{
	g_autofree char *one = hf_path_authority(first);
	g_autofree char *other = hf_path_authority(second);

	return strcmp(one, other) == 0;
}

bool
hf_storage_rename(HfStorage *storage, const char *from, const char *to, GError **error)
{
	if (store_of(from) != store_of(to) ||
		(store_of(from) == &hf_hdfs_store && !same_cluster(from, to)))
		return hf_fail(error, HF_ERROR_UNSUPPORTED, "a file cannot be moved to another store");
	return store_of(from)->rename(storage, from, to, error);
}

bool
hf_storage_remove(HfStorage *storage, const char *path, bool recursive, GError **error)
{
	return store_of(path)->remove(storage, path, recursive, error);
}

bool
hf_storage_make_directory(HfStorage *storage, const char *path, GError **error)
{
	return store_of(path)->make_directory(storage, path, error);
}
