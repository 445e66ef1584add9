/*
 * name_nodes.h
 *		The WebHDFS addresses behind the hosts of hdfs: locations.
 */
#ifndef HIVEFED_HIVE_NAME_NODES_H
#define HIVEFED_HIVE_NAME_NODES_H

#include "hive/site_file.h"
#include "net/security.h"

typedef struct HfHdfsCluster
{
	const char *name; /* a name service, a host, host:port, or "" for the default; in lower case */
	const char *urls; /* with commas between them */
} HfHdfsCluster;

/* Of two with one name, the later counts. */
extern List *hf_find_clusters(const HfOptions *options, const HfSiteFile *site);

/* How the site files and the clusters' URLs would have WebHDFS secured. */
extern HfService hf_webhdfs_service(const HfSiteFile *site, List *clusters);

#endif
