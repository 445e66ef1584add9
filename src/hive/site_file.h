/*
 * site_file.h
 *		Hadoop's XML configuration files.
 */
#ifndef HIVEFED_HIVE_SITE_FILE_H
#define HIVEFED_HIVE_SITE_FILE_H

#include "nodes/pg_list.h"

/* The properties of any number of files.  It starts as zeros. */
typedef struct HfSiteFile
{
	const char *path; /* of the last */
	List *properties;
	bool has_includes;
} HfSiteFile;

/* Adds a file, whose properties replace those so far. */
extern void hf_site_file_read(HfSiteFile *file, const char *path);

/* With its variables filled in; NULL if it is not set. */
extern const char *hf_site_file_value(const HfSiteFile *file, const char *name);

/* Ignores letter case in the value. */
extern bool hf_site_file_says(const HfSiteFile *file, const char *name, const char *expected);

#endif
