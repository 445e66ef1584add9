/*
 * path.c
 *		Locations as Hive records them, and their paths.
 *
 * A location is not a URL: "%" and "?" in it stand for themselves.
 */
#include <string.h>

#include "storage/store.h"

static char *
normalize(const char *path)
{
	/* POSIX would keep two leading slashes. */
	return g_canonicalize_filename(path + strspn(path, "/"), "/");
}

/* "rest" follows the scheme's colon. */
static char *
local_path(const char *rest)
{
	if (g_str_has_prefix(rest, "//localhost/"))
		rest += strlen("//localhost");
	else if (rest[1] == '/' && rest[2] != '/')
		return NULL;
	return normalize(rest);
}

/* An authority is a host's or a bucket's name, so that it can do no harm in a URL. */
static char *
remote_path(const char *scheme, const char *rest)
{
	bool is_hdfs = g_str_has_suffix(scheme, "hdfs");
	const char *start = rest[1] == '/' ? rest + 2 : rest;
	size_t length = strcspn(start, "/");
	g_autofree char *authority =
		is_hdfs ? g_ascii_strdown(start, (gssize) length) : g_strndup(start, length);
	g_autofree char *path = normalize(start + length);

	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isalnum(start[i]) && !strchr(is_hdfs ? "-._:[]" : "-._", start[i]))
			return NULL;
	if (!is_hdfs && !g_ascii_isalnum(authority[0]))
		return NULL;
	return g_strconcat(scheme, "://", authority, path[1] ? path : "", NULL);
}

char *
hf_storage_path(const char *location)
{
	static const char *const remote[] = {"hdfs", "webhdfs", "swebhdfs", "s3", "s3a", "s3n", NULL};
	const char *rest = strchr(location, ':');
	g_autofree char *scheme = rest ? g_ascii_strdown(location, rest - location) : NULL;

	if (!rest || rest[1] != '/')
		return NULL;
	if (g_strv_contains(remote, scheme))
		return remote_path(scheme, rest + 1);
	return strcmp(scheme, "file") == 0 ? local_path(rest + 1) : NULL;
}

const char *
hf_path_in_store(const char *path)
{
	return hf_path_is_local(path) ? path : strchrnul(strstr(path, "//") + 2, '/');
}

char *
hf_path_authority(const char *path)
{
	const char *start = strstr(path, "//") + 2;

	return g_strndup(start, strcspn(start, "/"));
}

char *
hf_path_parent(const char *path)
{
	if (strlen(hf_path_in_store(path)) <= 1)
		return NULL;
	return g_strndup(path, MAX(strrchr(path, '/') - path, 1));
}

bool
hf_path_lies_under(const char *path, const char *directory)
{
	size_t length;

	/* Hadoop's three schemes for S3 name the same objects. */
	if (g_str_has_prefix(path, "s3") && g_str_has_prefix(directory, "s3"))
	{
		path = strchr(path, ':');
		directory = strchr(directory, ':');
	}
	length = strlen(directory);
	return strncmp(path, directory, length) == 0 &&
		   (path[length] == '/' || path[length] == '\0' || length == 1);
}
