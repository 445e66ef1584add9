/*
 * webhdfs.c
 *		Files on HDFS, through WebHDFS.
 *
 * As on the local disk, new files and directories get the permissions of the
 * directory that they are in, so that Hive's users can go on writing there.
 */
#include "storage/webhdfs_login.h"

#define FILE_PERMISSIONS 0666
#define OWNER_PERMISSIONS 0700

typedef struct Status
{
	HfFileStatus file;
	unsigned permissions;
} Status;

static bool
parse_status(json_object *object, Status *status)
{
	const char *type = json_object_get_string(json_object_object_get(object, "type"));
	const char *permissions = json_object_get_string(json_object_object_get(object, "permission"));
	json_object *length = json_object_object_get(object, "length");

	if (!type || !permissions || !json_object_is_type(length, json_type_int) ||
		json_object_get_int64(length) < 0)
		return false;
	status->file.kind = strcmp(type, "FILE") == 0		 ? HF_FILE_REGULAR
						: strcmp(type, "DIRECTORY") == 0 ? HF_FILE_DIRECTORY
														 : HF_FILE_SPECIAL;
	status->file.size = json_object_get_uint64(length);

	/* A file is never changed in place, but it may grow.  Old gateways tell no id. */
	status->file.version = json_object_get_uint64(json_object_object_get(object, "fileId"));
	if (status->file.version == 0)
		status->file.version =
			json_object_get_uint64(json_object_object_get(object, "modificationTime"));
	status->permissions = (unsigned) strtoul(permissions, NULL, 8);
	return true;
}

static bool
take_status(HfHdfsCall *call, json_object *reply)
{
	return parse_status(json_object_object_get(reply, "FileStatus"), call->result);
}

static bool
get_status(HfStorage *storage, const char *path, Status *status, GError **error)
{
	HfHdfsCall call = {.method = "GET",
					   .path = path,
					   .operation = "GETFILESTATUS",
					   .take = take_status,
					   .result = status};

	return hf_hdfs_run(storage, &call, error);
}

static bool
stat_path(HfStorage *storage, const char *path, HfFileStatus *status, GError **error)
{
	Status found = {0};
	bool exists = get_status(storage, path, &found, error);

	*status = found.file;
	return exists;
}

static bool
take_listing(HfHdfsCall *call, json_object *reply)
{
	json_object *files =
		json_object_object_get(json_object_object_get(reply, "FileStatuses"), "FileStatus");

	if (!json_object_is_type(files, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(files); i++)
	{
		json_object *file = json_object_array_get_idx(files, i);
		const char *name = json_object_get_string(json_object_object_get(file, "pathSuffix"));
		Status status;

		if (!name || !parse_status(file, &status) || strchr(name, '/') ||
			(!name[0] && status.file.kind == HF_FILE_DIRECTORY))
			return false;
		hf_listing_add(call->result, name, status.file);
	}
	return true;
}

/* LISTSTATUS_BATCH would need a call for each thousand files, and Hadoop 2.8. */
static void
list_paths(HfStorage *storage, HfListing *listings, int count)
{
	g_autofree HfHdfsCall *calls = g_new(HfHdfsCall, count);

	for (int i = 0; i < count; i++)
		calls[i] = (HfHdfsCall){.method = "GET",
								.path = listings[i].path,
								.operation = "LISTSTATUS",
								.take = take_listing,
								.result = listings[i].files};
	hf_hdfs_run_each(storage, calls, count);
	for (int i = 0; i < count; i++)
		listings[i].error = calls[i].exchange.error;
}

static bool
check_unchanged(const HfStorageReader *reader, GError **error)
{
	g_autoptr(GError) failure = NULL;
	HfFileStatus now;

	if (!stat_path(reader->storage, reader->path, &now, &failure) &&
		failure->code != HF_ERROR_MISSING)
	{
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	return (!failure && now.size >= reader->listed.size &&
			(reader->listed.version == 0 || now.version == reader->listed.version)) ||
		   hf_fail_as_changed(error);
}

/*
 * A reply does not say which file it is from, and INSERT OVERWRITE uses the same names
 * again.  So we ask afterwards, unless one reply holds the whole file and nothing more.
 */
static bool
read_range(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length, GError **error)
{
	bool whole = length == reader->listed.size;
	g_autofree char *operation =
		g_strdup_printf("OPEN&offset=%" G_GUINT64_FORMAT "&length=%zu", offset, length + whole);
	HfHdfsCall call = {.method = "GET",
					   .path = reader->path,
					   .operation = operation,
					   .target = buffer,
					   .length = length,
					   .is_small_file = whole};
	g_autoptr(GError) failure = NULL;

	/* A data node that fails in mid-reply may just end it. */
	if (hf_hdfs_run(reader->storage, &call, &failure) && call.exchange.received != length &&
		call.exchange.received != length + whole)
		hf_fail(&failure, HF_ERROR_IO, "HDFS sent %" G_GUINT64_FORMAT " bytes instead of %zu",
				call.exchange.received, length);
	if (!failure && whole && call.exchange.received == length)
		return true;
	if ((!failure || failure->code != HF_ERROR_UNREACHABLE) && !check_unchanged(reader, error))
		return false;
	if (!failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

static bool
take_boolean(HfHdfsCall *call, json_object *reply)
{
	json_object *value = json_object_object_get(reply, "boolean");

	*(bool *) call->result = !value || json_object_get_boolean(value);
	return value || call->exchange.received == 0;
}

/* An operation that answers with a boolean, or with nothing if it is done. */
static bool
change(HfStorage *storage, HfHdfsCall call, bool *done, GError **error)
{
	call.take = take_boolean;
	call.result = done;
	return hf_hdfs_run(storage, &call, error);
}

static bool
ensure_directory(HfStorage *storage, const char *path, Status *status, GError **error)
{
	g_autofree char *parent = hf_path_parent(path);
	g_autofree char *operation = NULL;
	g_autoptr(GError) failure = NULL;
	bool done = false;

	if (get_status(storage, path, status, &failure))
		return status->file.kind == HF_FILE_DIRECTORY ||
			   hf_fail(error, HF_ERROR_IO, "\"%s\" is not a directory", path);
	if (failure->code != HF_ERROR_MISSING || !parent)
	{
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	if (!ensure_directory(storage, parent, status, error))
		return false;
	operation = g_strdup_printf("MKDIRS&permission=%o", status->permissions | OWNER_PERMISSIONS);
	return change(storage, (HfHdfsCall){.method = "PUT", .path = path, .operation = operation},
				  &done, error) &&
		   (done || hf_fail(error, HF_ERROR_IO, "HDFS did not create the directory"));
}

static bool
make_directory(HfStorage *storage, const char *path, GError **error)
{
	Status status = {0};

	return ensure_directory(storage, path, &status, error);
}

static bool
upload(HfStorage *storage, const char *path, const char *bytes, size_t length, GError **error)
{
	g_autofree char *parent = hf_path_parent(path);
	g_autofree char *operation = NULL;
	HfHdfsCall call = {.method = "PUT", .path = path, .source = bytes, .length = length};
	Status directory = {0};

	if (!ensure_directory(storage, parent ? parent : path, &directory, error))
		return false;
	operation = g_strdup_printf("CREATE&permission=%o",
								(directory.permissions | OWNER_PERMISSIONS) & FILE_PERMISSIONS);
	call.operation = operation;
	return hf_hdfs_run(storage, &call, error);
}

/* Without renameoptions, a directory at "to" would get the source put into it. */
static bool
rename_path(HfStorage *storage, const char *from, const char *to, GError **error)
{
	g_autofree char *destination = hf_hdfs_escape(to);
	g_autofree char *operation =
		g_strconcat("RENAME&renameoptions=NONE&destination=", destination, NULL);
	g_autoptr(GError) failure = NULL;
	HfHdfsCall call = {.method = "PUT", .path = from, .operation = operation};
	Status source = {0};
	Status target = {0};
	bool done = false;

	if (!get_status(storage, from, &source, error))
		return false;
	if (change(storage, call, &done, &failure) && done)
		return true;

	/* The first attempt may have succeeded, and lost its reply. */
	if (get_status(storage, to, &target, NULL))
		return target.file.version == source.file.version ||
			   hf_fail(error, HF_ERROR_EXISTS, "\"%s\" exists", to);
	if (!failure)
		return hf_fail(error, HF_ERROR_IO, "HDFS did not rename it");
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

/* The answer is false for a path that does not exist. */
static bool
remove_path(HfStorage *storage, const char *path, bool recursive, GError **error)
{
	const char *operation = recursive ? "DELETE&recursive=true" : "DELETE&recursive=false";
	bool existed;

	return change(storage, (HfHdfsCall){.method = "DELETE", .path = path, .operation = operation},
				  &existed, error);
}

const HfStore hf_hdfs_store = {
	.stat = stat_path,
	.list = list_paths,
	.read = read_range,
	.rename = rename_path,
	.remove = remove_path,
	.make_directory = make_directory,
	.upload = upload,
};
