/*
 * access.c
 *		A login's way to files: its storage, and the locations that it may use.
 *
 * Whoever can write to the metastore chooses the locations, and whoever can write
 * to a table's directory chooses where its links lead.  So both are checked.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "core/names.h"
#include "engine/error.h"
#include "hive/access.h"
#include "hive/engine_request.h"
#include "hive/engine_result.h"
#include "hive/patience.h"
#include "hive/storage_settings.h"

char *
hf_location_path(const char *location)
{
	char *path = hf_storage_path(location);

	return path ? hf_adopt_string(path) : NULL;
}

char *
hf_path_location(const char *path)
{
	return psprintf("%s%s", hf_path_is_local(path) ? "file:" : "", path);
}

char *
hf_location_root(const char *location)
{
	const char *mark = hf_path_is_local(location) ? NULL : strstr(location, "://");

	return pnstrdup(location, mark ? strchrnul(mark + strlen("://"), '/') - location : 0);
}

char *
hf_option_path(const char *value)
{
	value = hf_to_utf8(value);
	return hf_location_path(value[0] == '/' ? psprintf("file://%s", value) : value);
}

/* Follows the links in as much of a path as exists. */
static const char *
resolve_links(const char *path)
{
	char resolved[PATH_MAX];
	char *existing;
	size_t length = strlen(path);

	if (!hf_path_is_local(path))
		return path;
	existing = pstrdup(path);
	while (length > 0 && !realpath(existing, resolved))
	{
		while (existing[--length] != '/')
			;
		existing[length] = '\0';
	}
	return hf_location_path(psprintf("file:///%s/%s", length > 0 ? resolved : "", path + length));
}

static List *
allowed_roots(const HfOptions *options)
{
	const char *warehouse = hf_option(options, "warehouse");
	const char *allowed = hf_option(options, "allowed_locations");
	List *directories = allowed ? hf_split_commas(allowed) : NIL;
	List *roots = NIL;
	ListCell *cell;

	if (warehouse)
		directories = lappend(directories, pstrdup(warehouse));
	foreach(cell, directories)
	{
		const char *path = hf_option_path(lfirst(cell));

		if (path)
			roots = lappend(roots, unconstify(char *, resolve_links(path)));
	}
	return roots;
}

static void
free_listing(void *freed)
{
	HfListing *listing = freed;

	g_clear_pointer(&listing->files, g_ptr_array_unref);
	g_clear_error(&listing->error);
	g_free(listing);
}

static void
free_access(void *freed)
{
	HfFileAccess *access = freed;

	hf_storage_free(access->storage);
	g_hash_table_unref(access->listings);
}

HfFileAccess *
hf_file_access(const HfLogin *login)
{
	HfFileAccess *access = palloc0(sizeof(HfFileAccess));
	const char **settings;

	access->warehouse = hf_option(&login->options, "warehouse") != NULL;
	access->reads_anywhere = has_privs_of_role(login->role, ROLE_PG_READ_SERVER_FILES);
	access->writes_anywhere = has_privs_of_role(login->role, ROLE_PG_WRITE_SERVER_FILES);
	access->roots = allowed_roots(&login->options);
	access->settings = hf_storage_settings(login);

	settings = palloc0(sizeof(char *) * (list_length(access->settings) + 1));
	for (int i = 0; i < list_length(access->settings); i++)
		settings[i] = list_nth(access->settings, i);
	hf_watch_for_cancels();
	access->storage = hf_storage_new(settings, hf_stops_waiting, access);
	access->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_listing);
	access->cleanup = (MemoryContextCallback){.func = free_access, .arg = access};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &access->cleanup);
	return access;
}

void
hf_put_storage(StringInfo message, const HfFileAccess *access)
{
	ListCell *cell;

	hf_engine_put_uint32(message, list_length(access->settings) / 2);
	foreach(cell, access->settings)
		hf_engine_put_text(message, lfirst(cell));
}

static bool
names_remote_roots(const HfFileAccess *access)
{
	ListCell *cell;

	foreach(cell, access->roots)
		if (!hf_path_is_local(lfirst(cell)))
			return true;
	return false;
}

/* Once the options name a location on HDFS or S3, no privilege leads past them there. */
static const HfProblem *
check_path(const HfFileAccess *access, const char *path, bool writing)
{
	bool local = hf_path_is_local(path);
	const char *resolved;
	ListCell *cell;

	if ((writing ? access->writes_anywhere : access->reads_anywhere) &&
		(local || !names_remote_roots(access)))
		return NULL;
	resolved = resolve_links(path);
	foreach(cell, access->roots)
		if (hf_path_lies_under(resolved, lfirst(cell)))
			return NULL;
	return hf_problem(ERRCODE_INSUFFICIENT_PRIVILEGE,
					  !local ? "Add the directory to the server option allowed_locations."
							 : psprintf("Add the directory to the server option allowed_locations, "
										"or grant the role pg_%s_server_files.",
										writing ? "write" : "read"),
					  "permission denied: \"%s\" leads outside the allowed locations", path);
}

const HfProblem *
hf_check_access(const HfFileAccess *access, const char *path)
{
	return check_path(access, path, false);
}

const HfProblem *
hf_check_location(const HfFileAccess *access, const char *location, bool writing, char **path)
{
	*path = hf_location_path(location);
	if (!*path)
		return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED,
						  "A location must start with file:, hdfs:, s3:, s3a: or s3n:.",
						  "location \"%s\" is not supported", location);
	return check_path(access, *path, writing);
}

const HfProblem *
hf_storage_problem(GError *error, const char *action, const char *path)
{
	const char *hint = hf_error_hint(error);
	const HfProblem *problem =
		hf_problem(hf_engine_sqlstate(error->code), hint[0] ? pstrdup(hf_printable(hint)) : NULL,
				   "could not %s \"%s\": %s", action, path, error->message);

	g_error_free(error);
	CHECK_FOR_INTERRUPTS();
	return problem;
}

void
hf_storage_raise(GError *error, const char *action, const char *path)
{
	hf_problem_raise_alone(hf_storage_problem(error, action, path));
}
