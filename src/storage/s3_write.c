/*
 * s3_write.c
 *		Writes, copies and removes files on S3.
 */
#include "storage/s3.h"

#define PART_BYTES ((size_t) 16 << 20)
#define MAX_PARTS 10000

/* One request, and the one text that is wanted of its reply. */
typedef struct Change
{
	HfS3Call call;
	const char *method;
	char *key; /* the path's, if NULL */
	char *query;
	char *copy_source;
	const char *body;
	size_t length;
	const char *field; /* of the reply's XML; else the header ETag is taken */
	char *result;
} Change;

static void
clear_change(void *cleared)
{
	Change *change = cleared;

	g_free(change->key);
	g_free(change->query);
	g_free(change->copy_source);
	g_free(change->result);
}

static void
prepare_change(HfS3Call *call)
{
	const Change *change = (Change *) call;

	hf_s3_request(call, change->method, change->key ? change->key : hf_path_in_store(call->path),
				  change->query);
	if (change->body)
		hf_exchange_send(&call->exchange, change->body, change->length);
	if (change->copy_source)
		hf_exchange_add_header(&call->exchange, "x-amz-copy-source: %s", change->copy_source);
}

static HfNextStep
take_change(HfS3Call *call, const HfS3Reply *reply)
{
	Change *change = (Change *) call;
	const char *result = change->field ? hf_s3_field(reply, change->field)
									   : hf_exchange_header(&call->exchange, "ETag");

	if (!result[0] && strcmp(change->method, "DELETE") != 0)
		return hf_s3_reject(call);
	change->result = g_strdup(result);
	return HF_STEP_END;
}

static GArray *
new_changes(void)
{
	GArray *changes = g_array_new(false, false, sizeof(Change));

	g_array_set_clear_func(changes, clear_change);
	return changes;
}

static bool
run_changes(HfStorage *storage, const char *path, Change *changes, size_t count, GError **error)
{
	for (size_t i = 0; i < count; i++)
	{
		changes[i].call = (HfS3Call){.path = path, .prepare = prepare_change, .take = take_change};
		hf_s3_call_prepare(&changes[i].call, storage);
	}
	return hf_exchange_run(changes, sizeof(Change), count, error);
}

/* Frees the change, and gives its result or NULL. */
static char *
ask(HfStorage *storage, const char *path, Change change, GError **error)
{
	char *result =
		run_changes(storage, path, &change, 1, error) ? g_steal_pointer(&change.result) : NULL;

	clear_change(&change);
	return result;
}

static bool
tell(HfStorage *storage, const char *path, Change change, GError **error)
{
	g_autofree char *result = ask(storage, path, change, error);

	return result != NULL;
}

/* "upload" is the parameter that names the multipart upload. */
static bool
upload_parts(HfStorage *storage, const char *path, const char *upload, const char *bytes,
			 size_t length, GError **error)
{
	size_t part_bytes = MAX(PART_BYTES, length / MAX_PARTS + 1);
	g_autoptr(GArray) parts = new_changes();
	g_autoptr(GString) list = g_string_new("<CompleteMultipartUpload>");

	for (size_t offset = 0; offset < length; offset += part_bytes)
	{
		Change part = {.method = "PUT",
					   .query = g_strdup_printf("partNumber=%u&%s", parts->len + 1, upload),
					   .body = bytes + offset,
					   .length = MIN(part_bytes, length - offset)};

		g_array_append_val(parts, part);
	}
	if (!run_changes(storage, path, (Change *) parts->data, parts->len, error))
		return false;

	for (guint i = 0; i < parts->len; i++)
	{
		g_autofree char *part =
			g_markup_printf_escaped("<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
									i + 1, g_array_index(parts, Change, i).result);

		g_string_append(list, part);
	}
	g_string_append(list, "</CompleteMultipartUpload>");
	return tell(storage, path,
				(Change){.method = "POST",
						 .query = g_strdup(upload),
						 .body = list->str,
						 .length = list->len,
						 .field = "ETag"},
				error);
}

/* Its parts would be kept and paid for, so this is tried even after a cancel. */
static void
abort_upload(const HfStorage *storage, const char *path, const char *upload)
{
	int64_t deadline = g_get_monotonic_time() + 2 * G_TIME_SPAN_SECOND;
	g_autoptr(HfStorage) briefly = hf_storage_until(storage, &deadline);

	tell(briefly, path, (Change){.method = "DELETE", .query = g_strdup(upload)}, NULL);
}

bool
hf_s3_upload(HfStorage *storage, const char *path, const char *bytes, size_t length, GError **error)
{
	g_autofree char *id = NULL;
	g_autoptr(GString) upload = g_string_new("uploadId=");

	if (length <= PART_BYTES)
		return tell(storage, path, (Change){.method = "PUT", .body = bytes, .length = length},
					error);

	id = ask(storage, path,
			 (Change){.method = "POST", .query = g_strdup("uploads="), .field = "UploadId"}, error);
	if (!id)
		return false;
	g_string_append_uri_escaped(upload, id, NULL, false);
	if (upload_parts(storage, path, upload->str, bytes, length, error))
		return true;
	abort_upload(storage, path, upload->str);
	return false;
}

bool
hf_s3_rename(HfStorage *storage, const char *from, const char *to, GError **error)
{
	Change copy = {.method = "PUT", .field = "ETag"};
	g_autoptr(GError) absence = NULL;
	HfFileStatus status;

	if (hf_s3_store.stat(storage, to, &status, &absence))
		return hf_fail(error, HF_ERROR_EXISTS, "\"%s\" exists", to);
	if (absence->code != HF_ERROR_MISSING)
	{
		g_propagate_error(error, g_steal_pointer(&absence));
		return false;
	}
	copy.copy_source = g_uri_escape_string(strstr(from, "//") + 1, "/", false);
	return tell(storage, to, copy, error) &&
		   tell(storage, from, (Change){.method = "DELETE"}, error);
}

static void
add_removal(GArray *changes, char *key)
{
	g_array_append_vals(changes, &(Change){.method = "DELETE", .key = key}, 1);
}

bool
hf_s3_remove(HfStorage *storage, const char *path, bool recursive, GError **error)
{
	const char *key = hf_path_in_store(path);
	g_autoptr(GPtrArray) files = NULL;
	g_autoptr(GArray) changes = new_changes();

	if (!key[0])
		return hf_fail(error, HF_ERROR_UNSUPPORTED, "it is a whole bucket");
	if (!(files = hf_s3_list_keys(storage, path, error)))
		return false;
	for (guint i = 0; i < files->len; i++)
	{
		const HfListedFile *file = files->pdata[i];

		if (!recursive && file->name[0])
			return hf_fail(error, HF_ERROR_EXISTS, "the directory is not empty");
		add_removal(changes, g_strconcat(key, "/", file->name, NULL));
	}
	if (files->len == 0)
		add_removal(changes, g_strdup(key));
	return run_changes(storage, path, (Change *) changes->data, changes->len, error);
}

bool
hf_s3_make_directory(HfStorage *storage, const char *path, GError **error)
{
	const char *key = hf_path_in_store(path);

	return !key[0] || tell(storage, path,
						   (Change){.method = "PUT", .key = g_strconcat(key, "/", NULL)}, error);
}
