/*
 * name_nodes.c
 *		The WebHDFS addresses behind the hosts of hdfs: locations.
 *
 * A location names a name service or an RPC port, and WebHDFS listens on another.
 */
#include "postgres.h"

#include <glib.h>

#include "lib/stringinfo.h"

#include "core/names.h"
#include "hive/name_nodes.h"
#include "net/http.h"

/* The authority of an hdfs: URI, or the text itself if it has no scheme. */
static char *
cluster_name(const char *text)
{
	const char *start = strstr(text, "://") ? strstr(text, "://") + strlen("://") : text;

	return hf_adopt_string(g_ascii_strdown(start, (gssize) strcspn(start, "/")));
}

static char *
host_of(const char *address)
{
	char *host = cluster_name(address);
	char *port = strrchr(host, ':');

	if (port && !strchr(port, ']'))
		*port = '\0';
	return host;
}

static List *
add_cluster(List *clusters, const char *name, const char *urls)
{
	HfHdfsCluster *cluster = palloc(sizeof(HfHdfsCluster));

	*cluster = (HfHdfsCluster){cluster_name(name), urls};
	return lappend(clusters, cluster);
}

/* Each of a cluster's names leads to all of its name nodes, and the default's also does "". */
static List *
add_names(List *clusters, List *names, List *urls, const char *default_name)
{
	StringInfo joined = makeStringInfo();
	ListCell *cell;

	foreach(cell, urls)
	{
		appendStringInfo(joined, "%s%s", joined->len ? "," : "", (char *) lfirst(cell));
		names = lappend(names, lfirst(cell)); /* for webhdfs: locations */
	}
	foreach(cell, urls ? names : NIL)
	{
		clusters = add_cluster(clusters, lfirst(cell), joined->data);
		if (default_name && strcmp(cluster_name(lfirst(cell)), default_name) == 0)
			clusters = add_cluster(clusters, "", joined->data);
	}
	return clusters;
}

/* Where a cluster offers both, the options choose. */
static bool
uses_https(const HfOptions *options, const HfSiteFile *site)
{
	const char *option = hf_option(options, "webhdfs_tls") ? "webhdfs_tls" : "tls";

	return hf_site_file_says(site, "dfs.http.policy", "HTTPS_ONLY") ||
		   (hf_site_file_says(site, "dfs.http.policy", "HTTP_AND_HTTPS") &&
			hf_option(options, option) && hf_option_bool(options, option));
}

/* "suffix" picks one of several name nodes.  NULL if the site files do not say where it is. */
static char *
name_node_url(const HfSiteFile *site, bool secure, const char *suffix, const char *rpc_address)
{
	const char *scheme = secure ? "https" : "http";
	const char *key = psprintf("dfs.namenode.%s-address%s", scheme, suffix);
	const char *address = hf_site_file_value(site, key);
	char *url;

	if (!address)
		address = secure ? "0.0.0.0:9871" : "0.0.0.0:9870";
	if (g_str_has_prefix(address, "0.0.0.0:"))
	{
		if (!rpc_address)
			return NULL;
		address = psprintf("%s%s", host_of(rpc_address), strchr(address, ':'));
	}
	url = psprintf("%s://%s", scheme, address);
	if (hf_http_url_fault(url) || strpbrk(address, ",/"))
		ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
						errmsg("property \"%s\" in the site files is not a host and a port",
							   hf_printable(key))));
	return url;
}

static List *
list_value(const HfSiteFile *site, const char *key)
{
	const char *value = hf_site_file_value(site, key);

	return value ? hf_split_commas(value) : NIL;
}

static List *
add_name_service(List *clusters, const HfSiteFile *site, bool secure, char *service,
				 const char *default_name)
{
	List *nodes = list_value(site, psprintf("dfs.ha.namenodes.%s", service));
	List *names = list_make1(service);
	List *urls = NIL;

	for (int i = 0; i < Max(list_length(nodes), 1); i++)
	{
		const char *suffix = nodes ? psprintf(".%s.%s", service, (char *) list_nth(nodes, i))
								   : psprintf(".%s", service);
		const char *rpc = hf_site_file_value(site, psprintf("dfs.namenode.rpc-address%s", suffix));
		char *url = name_node_url(site, secure, suffix, rpc);

		if (url)
			urls = lappend(urls, url);
		if (rpc)
			names = lappend(names, pstrdup(rpc));
	}
	return add_names(clusters, names, urls, default_name);
}

static char *
default_cluster_name(const HfSiteFile *site)
{
	const char *uri = hf_site_file_value(site, "fs.defaultFS");

	if (!uri)
		uri = hf_site_file_value(site, "fs.default.name");
	return uri && hf_matches("^(?i)hdfs://[^/]", uri) ? cluster_name(uri) : NULL;
}

/* Without hdfs_name, the option's URLs stand for their own hosts, and for the default. */
static List *
add_option(List *clusters, const HfOptions *options, char *default_name)
{
	const char *webhdfs = hf_option(options, "webhdfs");
	const char *hdfs_name = hf_option(options, "hdfs_name");
	List *urls = webhdfs ? hf_split_commas(hf_to_utf8(webhdfs)) : NIL;
	List *names = hdfs_name ? hf_split_commas(hdfs_name) : list_make1(pstrdup(""));
	ListCell *cell;

	if (!hdfs_name && default_name)
		names = lappend(names, default_name);
	foreach(cell, urls)
	{
		char *url = lfirst(cell);

		if (g_str_has_suffix(url, "/"))
			url[strlen(url) - 1] = '\0';
		if (g_str_has_suffix(url, "/webhdfs/v1"))
			url[strlen(url) - strlen("/webhdfs/v1")] = '\0';
		if (!hdfs_name)
			names = lappend(names, host_of(url));
	}
	return add_names(clusters, names, urls, default_name);
}

List *
hf_find_clusters(const HfOptions *options, const HfSiteFile *site)
{
	char *default_name = default_cluster_name(site);
	bool secure = uses_https(options, site);
	List *clusters = NIL;
	ListCell *cell;

	if (default_name)
		clusters =
			add_names(clusters, list_make1(default_name),
					  list_make1(name_node_url(site, secure, "", default_name)), default_name);
	foreach(cell, list_value(site, "dfs.nameservices"))
		clusters = add_name_service(clusters, site, secure, lfirst(cell), default_name);
	return add_option(clusters, options, default_name);
}

/* Any other principal in the site files is one node's own, or "*". */
HfService
hf_webhdfs_service(const HfSiteFile *site, List *clusters)
{
	const char *principal = hf_site_file_value(site, "dfs.web.authentication.kerberos.principal");
	HfService service = {
		.prefix = "webhdfs_",
		.principal = principal && strstr(principal, "/_HOST") ? principal : "HTTP/_HOST",
		.kerberos = hf_site_file_says(site, "hadoop.security.authentication", "kerberos"),
		.tls = true,
		.is_http = true};
	ListCell *cell;

	foreach(cell, clusters)
		service.tls &= !strstr(((HfHdfsCluster *) lfirst(cell))->urls, "http://");
	return service;
}
