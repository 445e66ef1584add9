/*
 * webhdfs_call.h
 *		Gets one WebHDFS operation through to a cluster's active name node.
 */
#ifndef HIVEFED_STORAGE_WEBHDFS_CALL_H
#define HIVEFED_STORAGE_WEBHDFS_CALL_H

#include <json.h>

#include "kerberos/kerberos.h"
#include "storage/exchange.h"

typedef struct HfHdfsCall HfHdfsCall;

struct HfHdfsCall
{
	HfExchange exchange;
	const char *method;
	const char *path;
	const char *operation; /* with its parameters, escaped */

	/* The data to read or to write, if any.  The name node then redirects to a data node. */
	char *target;
	const char *source;
	size_t length;
	bool is_small_file; /* and all of it is read */

	/* Takes the reply, or says false if it is not what was expected.  May be NULL. */
	bool (*take)(HfHdfsCall *call, json_object *reply);
	void *result;

	/* Who asks, as webhdfs_login.c says.  With neither, the settings' user name is sent. */
	HfKerberos *kerberos;
	char *token; /* escaped */
	bool token_refused;
	const char *cluster; /* its URLs */

	/* The rest is webhdfs_call.c's own. */
	bool started;
	int name_node;
	int name_nodes_tried;
	bool saw_standby;
};

/* Readies the call for hf_exchange_run(), also once more; or sets its error. */
extern void hf_hdfs_call_prepare(HfHdfsCall *call, HfStorage *storage);

/* The path within its cluster, escaped for a URL; g_free() it. */
extern char *hf_hdfs_escape(const char *path);

#endif
