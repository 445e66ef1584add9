/*
 * local.c
 *		Files on the database server's own machine.
 *
 * PostgreSQL's umask would keep Hive from reading what we write, so new files and
 * directories get the permissions of the directory that they are in.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/store.h"

#define WALK_DESCRIPTORS 8
#define NANOSECONDS 1000000000

bool
hf_fail_with_errno(GError **error)
{
	int cause = errno;

	hf_fail(error,
			cause == ENOENT							? HF_ERROR_MISSING
			: cause == EACCES						? HF_ERROR_DENIED
			: cause == EEXIST || cause == ENOTEMPTY ? HF_ERROR_EXISTS
													: HF_ERROR_IO,
			"%s", g_strerror(cause));
	if (cause == EACCES)
		hf_error_set_hint(error, "The operating system user that runs PostgreSQL needs access.");
	if (cause == ELOOP)
		hf_error_set_hint(error, "Look for symbolic links that form a loop.");
	return false;
}

static HfFileStatus
status_of(const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return (HfFileStatus){HF_FILE_REGULAR, (uint64_t) status->st_size,
							  (uint64_t) status->st_mtim.tv_sec * NANOSECONDS +
								  status->st_mtim.tv_nsec};
	return (HfFileStatus){.kind = S_ISDIR(status->st_mode)	 ? HF_FILE_DIRECTORY
								  : S_ISLNK(status->st_mode) ? HF_FILE_LINK
															 : HF_FILE_SPECIAL};
}

static bool
stat_path(HfStorage *storage, const char *path, HfFileStatus *status, GError **error)
{
	struct stat found;

	if (stat(path, &found) != 0)
		return hf_fail_with_errno(error);
	*status = status_of(&found);
	return true;
}

static bool
read_directory(HfStorage *storage, DIR *directory, GPtrArray *files, GError **error)
{
	while (hf_storage_check(storage, error))
	{
		const struct dirent *item;
		struct stat status = {.st_mode = S_IFDIR};

		errno = 0;
		item = readdir(directory);
		if (!item)
			return errno == 0 || hf_fail_with_errno(error);
		if (item->d_type == DT_DIR ||
			fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			hf_listing_add(files, item->d_name, status_of(&status));
		else if (errno != ENOENT)
			return hf_fail_with_errno(error);
	}
	return false;
}

static bool
list_path(HfStorage *storage, const char *path, GPtrArray *files, GError **error)
{
	DIR *directory = opendir(path);
	HfFileStatus status = {0};
	bool listed;

	if (!directory)
	{
		if (errno != ENOTDIR)
			return hf_fail_with_errno(error);
		if (!stat_path(storage, path, &status, error))
			return false;
		hf_listing_add(files, "", status);
		return true;
	}
	listed = read_directory(storage, directory, files, error);
	closedir(directory);
	return listed;
}

static void
list_paths(HfStorage *storage, HfListing *listings, int count)
{
	for (int i = 0; i < count; i++)
		list_path(storage, listings[i].path, listings[i].files, &listings[i].error);
}

int
hf_local_open(const char *path, const HfFileStatus *listed, GError **error)
{
	/* Without O_NONBLOCK, a FIFO in the file's place would hang the thread. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		(void) (errno == ENOENT ? hf_fail_as_changed(error) : hf_fail_with_errno(error));
	else if (!S_ISREG(status.st_mode) || (uint64_t) status.st_size != listed->size ||
			 (listed->version != 0 && listed->version != status_of(&status).version))
		hf_fail_as_changed(error);
	else
		return descriptor;
	if (descriptor >= 0)
		close(descriptor);
	return -1;
}

static bool
read_range(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length, GError **error)
{
	for (size_t done = 0; done < length;)
	{
		ssize_t got = pread(reader->descriptor, (char *) buffer + done, length - done,
							(off_t) (offset + done));

		if (got > 0)
			done += (size_t) got;
		else if (got == 0)
			return hf_fail_as_changed(error);
		else if (errno != EINTR)
			return hf_fail_with_errno(error);
	}
	return true;
}

/* Makes the name durable. */
static bool
sync_parent(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	int descriptor = open(parent, O_RDONLY | O_CLOEXEC | O_DIRECTORY);

	/* Some file systems cannot sync a directory. */
	bool synced = (descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)) ||
				  hf_fail_with_errno(error);

	if (descriptor >= 0)
		close(descriptor);
	return synced;
}

/* Tells the directory's permissions.  A hidden one is a stage, which need not survive a crash. */
static bool
ensure_directory(const char *path, mode_t *mode, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	struct stat status;

	if (stat(path, &status) == 0)
	{
		*mode = status.st_mode & ALLPERMS;
		errno = ENOTDIR;
		return S_ISDIR(status.st_mode) || hf_fail_with_errno(error);
	}
	if (errno != ENOENT)
		return hf_fail_with_errno(error);
	if (!ensure_directory(parent, mode, error))
		return false;
	if (mkdir(path, *mode) != 0)
		return errno == EEXIST || hf_fail_with_errno(error);
	if (chmod(path, *mode | S_IRWXU) != 0)
		return hf_fail_with_errno(error);
	return strrchr(path, '/')[1] == '.' || sync_parent(path, error);
}

static bool
make_directory(HfStorage *storage, const char *path, GError **error)
{
	mode_t mode = 0;

	return ensure_directory(path, &mode, error);
}

int
hf_local_create(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	mode_t mode = 0;
	int descriptor;

	if (!ensure_directory(parent, &mode, error))
		return -1;
	descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (descriptor >= 0 && fchmod(descriptor, (mode & DEFFILEMODE) | S_IRUSR | S_IWUSR) == 0)
		return descriptor;
	hf_fail_with_errno(error);
	if (descriptor >= 0)
		close(descriptor);
	return -1;
}

static bool
rename_path(HfStorage *storage, const char *from, const char *to, GError **error)
{
	struct stat status;

	/* RENAME_NOREPLACE would close the gap, but NFS lacks it. */
	if (lstat(to, &status) == 0)
		errno = EEXIST;
	else if (rename(from, to) == 0)
		return sync_parent(to, error);
	return hf_fail_with_errno(error);
}

static int
remove_visited(const char *path, const struct stat *status, int kind, struct FTW *position)
{
	return remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

static bool
remove_path(HfStorage *storage, const char *path, bool recursive, GError **error)
{
	int outcome = recursive ? nftw(path, remove_visited, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS)
							: remove(path);

	return outcome == 0 || errno == ENOENT || hf_fail_with_errno(error);
}

const HfStore hf_local_store = {
	.stat = stat_path,
	.list = list_paths,
	.read = read_range,
	.rename = rename_path,
	.remove = remove_path,
	.make_directory = make_directory,
};
