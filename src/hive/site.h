/*
 * site.h
 *		What a server's options and site files say of its metastores and name nodes.
 */
#ifndef HIVEFED_HIVE_SITE_H
#define HIVEFED_HIVE_SITE_H

#include "core/options.h"
#include "net/thrift_transport.h"

typedef struct HfMetastoreUri
{
	const char *text;
	HfThriftAddress address;
} HfMetastoreUri;

typedef struct HfSite
{
	List *uris; /* HfMetastoreUris; none for a warehouse */
	HfService metastore;
	HfService hiveserver2;
	HfService webhdfs;
	List *clusters;				   /* HfHdfsClusters */
	const char *default_partition; /* the value that stands for NULL, if the site renames it */
	bool extended_booleans;
} HfSite;

extern HfSite *hf_site_load(const HfOptions *options);

/* Parses a comma-separated list.  "origin" tells an error message where it stands. */
extern List *hf_site_parse_uris(const char *list, const char *origin);

#endif
