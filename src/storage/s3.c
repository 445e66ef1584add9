/*
 * s3.c
 *		Lists and reads files on S3.
 *
 * As for Hadoop, a directory is the common start of some keys, or the empty object
 * whose key ends in a slash.
 */
#include "storage/s3.h"

typedef enum Depth
{
	ONE_KEY, /* enough to tell that the directory exists */
	ONE_LEVEL,
	ALL_LEVELS
} Depth;

/* Page after page.  If there is nothing, the path may be that of a file. */
typedef struct Listing
{
	HfS3Call call;
	Depth depth;
	bool may_be_file;
	GPtrArray *files;
	bool found;
	bool looking_for_file;
} Listing;

typedef struct Read
{
	HfS3Call call;
	const HfFileStatus *listed;
	uint64_t offset;
	char *buffer;
	size_t length;
} Read;

static char *
prefix_of(const char *path)
{
	const char *key = hf_path_in_store(path);

	return key[0] ? g_strconcat(key + 1, "/", NULL) : g_strdup("");
}

static void
ask_for_page(HfS3Call *call)
{
	const Listing *listing = (Listing *) call;
	g_autofree char *prefix = prefix_of(call->path);
	g_autoptr(GString) query = g_string_new("");

	if (listing->looking_for_file)
	{
		hf_s3_request(call, "HEAD", hf_path_in_store(call->path), NULL);
		return;
	}
	if (call->exchange.onward)
	{
		g_string_append(query, "continuation-token=");
		g_string_append_uri_escaped(query, call->exchange.onward, NULL, false);
		g_string_append_c(query, '&');
	}
	g_string_append_printf(query, "%sencoding-type=url&list-type=2%s&prefix=",
						   listing->depth == ALL_LEVELS ? "" : "delimiter=%2F&",
						   listing->depth == ONE_KEY ? "&max-keys=1" : "");
	g_string_append_uri_escaped(query, prefix, NULL, false);
	hf_s3_request(call, "GET", "", query->str);
}

static bool
add_key(Listing *listing, const char *text, bool escaped, HfFileStatus status)
{
	g_autofree char *prefix = prefix_of(listing->call.path);
	g_autofree char *spaced = g_strdelimit(g_strdup(text), "+", ' ');
	g_autofree char *key = escaped ? g_uri_unescape_string(spaced, NULL) : g_strdup(text);
	char *name;

	if (!key || !g_str_has_prefix(key, prefix))
		return false;
	listing->found = true;
	name = key + strlen(prefix);
	if (listing->depth != ALL_LEVELS && g_str_has_suffix(name, "/"))
	{
		name[strlen(name) - 1] = '\0';
		status.kind = HF_FILE_DIRECTORY;
	}
	if (listing->depth != ALL_LEVELS && strchr(name, '/'))
		return false;
	if (listing->depth == ALL_LEVELS || name[0])
		hf_listing_add(listing->files, name, status);
	return true;
}

/* An object's fields come in any order. */
static bool
add_keys(Listing *listing, const HfS3Reply *reply)
{
	bool escaped = strcmp(hf_s3_field(reply, "EncodingType"), "url") == 0;
	const char *key = NULL;
	const char *size = NULL;
	const char *etag = NULL;
	bool sound = true;

	for (guint i = 0; sound && i < reply->fields->len; i++)
	{
		const HfS3Field *field = &g_array_index(reply->fields, HfS3Field, i);
		const char **slot = strcmp(field->name, "Key") == 0	   ? &key
							: strcmp(field->name, "Size") == 0 ? &size
							: strcmp(field->name, "ETag") == 0 ? &etag
															   : NULL;

		if (strcmp(field->parent, "CommonPrefixes") == 0 && strcmp(field->name, "Prefix") == 0)
			sound = add_key(listing, field->text, escaped, (HfFileStatus){HF_FILE_DIRECTORY});
		else if (slot && strcmp(field->parent, "Contents") == 0)
			*slot = field->text;
		else if (strcmp(field->name, "Contents") == 0)
		{
			HfFileStatus status = {HF_FILE_REGULAR, 0, hf_s3_version(etag ? etag : "")};

			sound = key && size &&
					g_ascii_string_to_unsigned(size, 10, 0, INT64_MAX, &status.size, NULL) &&
					add_key(listing, key, escaped, status);
			key = size = etag = NULL;
		}
	}
	return sound;
}

static HfNextStep
fail_as_missing(HfS3Call *call)
{
	hf_fail(&call->exchange.error, HF_ERROR_MISSING, "there is no such file or directory");
	return HF_STEP_END;
}

static HfNextStep
take_file(Listing *listing)
{
	const HfExchange *exchange = &listing->call.exchange;
	HfFileStatus status = {HF_FILE_REGULAR, 0, hf_s3_version(hf_exchange_header(exchange, "ETag"))};

	if (exchange->status == 404)
		return fail_as_missing(&listing->call);
	if (!g_ascii_string_to_unsigned(hf_exchange_header(exchange, "Content-Length"), 10, 0,
									INT64_MAX, &status.size, NULL))
		return hf_s3_reject(&listing->call);
	hf_listing_add(listing->files, "", status);
	return HF_STEP_END;
}

static HfNextStep
take_page(HfS3Call *call, const HfS3Reply *reply)
{
	Listing *listing = (Listing *) call;
	const char *token = hf_s3_field(reply, "NextContinuationToken");
	bool truncated = strcmp(hf_s3_field(reply, "IsTruncated"), "true") == 0;

	if (listing->looking_for_file)
		return take_file(listing);
	if (strcmp(reply->root, "ListBucketResult") != 0 || !add_keys(listing, reply) ||
		(truncated ? !token[0] || g_strcmp0(token, call->exchange.onward) == 0
				   : strcmp(hf_s3_field(reply, "IsTruncated"), "false") != 0))
		return hf_s3_reject(call);

	call->exchange.retries = 0;
	if (truncated && !(listing->depth == ONE_KEY && listing->found))
	{
		g_free(call->exchange.onward);
		call->exchange.onward = g_strdup(token);
		return HF_STEP_NEXT;
	}
	if (listing->found || listing->depth == ALL_LEVELS || !hf_path_in_store(call->path)[0])
		return HF_STEP_END;
	listing->looking_for_file = true;
	return listing->may_be_file ? HF_STEP_NEXT : fail_as_missing(call);
}

static Listing
make_listing(HfStorage *storage, const HfListing *wanted, Depth depth)
{
	Listing listing = {.call = {.path = wanted->path, .prepare = ask_for_page, .take = take_page},
					   .depth = depth,
					   .may_be_file = !wanted->only_directory,
					   .files = wanted->files};

	hf_s3_call_prepare(&listing.call, storage);
	return listing;
}

static void
list_paths(HfStorage *storage, HfListing *wanted, int count)
{
	g_autofree Listing *listings = g_new(Listing, count);

	for (int i = 0; i < count; i++)
		listings[i] = make_listing(storage, &wanted[i], ONE_LEVEL);
	hf_exchange_run_each(listings, sizeof(*listings), count);
	for (int i = 0; i < count; i++)
		wanted[i].error = listings[i].call.exchange.error;
}

GPtrArray *
hf_s3_list_keys(HfStorage *storage, const char *path, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	Listing listing = make_listing(storage, &(HfListing){.path = path, .files = files}, ALL_LEVELS);

	return hf_exchange_run(&listing, sizeof(listing), 1, error) ? g_steal_pointer(&files) : NULL;
}

/* Lists first, since the reply to HEAD would not say why it fails. */
static bool
stat_path(HfStorage *storage, const char *path, HfFileStatus *status, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	Listing listing = make_listing(storage, &(HfListing){.path = path, .files = files}, ONE_KEY);

	if (!hf_exchange_run(&listing, sizeof(listing), 1, error))
		return false;
	*status = listing.looking_for_file ? ((HfListedFile *) files->pdata[0])->status
									   : (HfFileStatus){HF_FILE_DIRECTORY};
	return true;
}

static void
ask_for_range(HfS3Call *call)
{
	const Read *read = (Read *) call;

	call->exchange.target = read->buffer;
	call->exchange.target_size = read->length;
	hf_s3_request(call, "GET", hf_path_in_store(call->path), NULL);
	hf_exchange_add_header(&call->exchange, "Range: bytes=%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT,
						   read->offset, read->offset + read->length - 1);
}

static HfNextStep
take_range(HfS3Call *call, const HfS3Reply *reply)
{
	const Read *read = (Read *) call;
	HfExchange *exchange = &call->exchange;
	g_autofree char *range =
		g_strdup_printf("bytes %" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT,
						read->offset, read->offset + read->length - 1, read->listed->size);

	if (exchange->status != 206 && read->length != read->listed->size)
		return hf_s3_reject(call);
	if (exchange->received != read->length ||
		(exchange->status == 206 &&
		 strcmp(hf_exchange_header(exchange, "Content-Range"), range) != 0) ||
		(read->listed->version != 0 &&
		 read->listed->version != hf_s3_version(hf_exchange_header(exchange, "ETag"))))
		hf_fail_as_changed(&exchange->error);
	return HF_STEP_END;
}

static bool
read_range(HfStorageReader *reader, uint64_t offset, void *buffer, size_t length, GError **error)
{
	Read read = {{.path = reader->path, .prepare = ask_for_range, .take = take_range},
				 &reader->listed,
				 offset,
				 buffer,
				 length};
	g_autoptr(GError) failure = NULL;

	hf_s3_call_prepare(&read.call, reader->storage);
	if (hf_exchange_run(&read, sizeof(read), 1, &failure))
		return true;
	if (failure->code == HF_ERROR_MISSING || read.call.exchange.status == 416)
		return hf_fail_as_changed(error);
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

const HfStore hf_s3_store = {
	.stat = stat_path,
	.list = list_paths,
	.read = read_range,
	.rename = hf_s3_rename,
	.remove = hf_s3_remove,
	.make_directory = hf_s3_make_directory,
	.upload = hf_s3_upload,
};
