/*
 * check_hdfs.c
 *		hivefed_check()'s logins to HDFS, which listing a metastore's tables does not try.
 */
#include "postgres.h"

#include "core/names.h"
#include "functions/check_hdfs.h"
#include "hive/access.h"
#include "hive/connector.h"
#include "hive/metastore_client.h"
#include "hive/name_nodes.h"
#include "storage/thread.h"

static const HfSecurity *
security_of(const HfLogin *login)
{
	return hf_security_load(login, hf_metastore_site(login)->webhdfs);
}

/* A cluster's names are neighbours in the list. */
List *
hf_hdfs_logins(const HfLogin *login)
{
	List *clusters =
		login->connector == &hf_hive_connector ? hf_metastore_site(login)->clusters : NIL;
	bool kerberos = clusters && security_of(login)->kerberos;
	const char *last_urls = "";
	List *logins = NIL;
	ListCell *cell;

	foreach(cell, clusters)
	{
		const HfHdfsCluster *cluster = lfirst(cell);
		HfHdfsLogin *each;

		if (strcmp(cluster->urls, last_urls) == 0 ||
			!(kerberos || strstr(cluster->urls, "https://")))
			continue;
		last_urls = cluster->urls;
		each = palloc(sizeof(HfHdfsLogin));
		*each = (HfHdfsLogin){login, psprintf("hdfs://%s", cluster->name), cluster->urls};
		logins = lappend(logins, each);
	}
	return logins;
}

void
hf_try_hdfs_login(void *argument)
{
	HfHdfsLogin *each = argument;
	const HfSecurity *security = security_of(each->login);
	GError *error = NULL;
	HfFileStatus status;
	char *host;

	/* A token from before would hide a keytab that no longer works. */
	hf_storage_log_out();
	if (!hf_storage_stat(hf_file_access(each->login)->storage, each->root, &status, &error))
		hf_storage_raise(error, "access", each->root);
	if (security->kerberos &&
		g_uri_split_network(linitial(hf_split_commas(each->urls)), G_URI_FLAGS_PARSE_RELAXED, NULL,
							&host, NULL, NULL))
		each->detail = psprintf("Got a delegation token for %s.",
								hf_printable(hf_security_client(security, hf_adopt_string(host))));
}
