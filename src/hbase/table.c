/*
 * table.c
 *		What the wrappers for HBase and Phoenix have in common, apart from reading and writing.
 */
#include "postgres.h"

#include "core/names.h"
#include "hbase/regions.h"
#include "hbase/table.h"
#include "net/endpoints.h"

#define GUESSED_CELL_BYTES 50

void
hf_hbase_check_hosts(const char *name, const char *value)
{
	if (!hf_endpoints_parse(value, 0))
		hf_option_reject(
			name, value,
			"It must be a list of hosts, with or without ports, such as a:2181,b:2181. "
			"A path belongs in option \"znode_parent\".");
}

void
hf_hbase_check_znode(const char *name, const char *value)
{
	if (!hf_matches("^(/[\\w.-]+)+$", value))
		hf_option_reject(name, value, "It must be a path in ZooKeeper, such as /hbase.");
}

void
hf_hbase_check_server(const HfOptions *options, int place)
{
	if (place == HF_ON_SERVER &&
		!hf_option(options, "zookeepers") == !hf_option(options, "masters"))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("the server needs exactly one of the options \"zookeepers\" and "
							   "\"masters\""),
						errhint("For example: OPTIONS (zookeepers 'a:2181,b:2181').")));
}

void
hf_hbase_authorize(const HfLogin *login)
{
	hf_hbase_check_server(&login->options, HF_ON_SERVER);
	hf_login_require_trust(login);
}

HfEstimate
hf_hbase_estimate(const HfRequest *request)
{
	const HfHBaseTable *remote = request->table->remote;
	HfCluster *cluster = hf_connection_get(request->table->login);
	double bytes = hf_regions_bytes(cluster, remote->name);
	double rows = bytes / (GUESSED_CELL_BYTES * Max(remote->cells_per_row, 1));

	return (HfEstimate){.rows = rows,
						.all_rows = rows,
						.bytes = bytes,
						.row_cost = 2.0 + remote->cells_per_row,
						.max_splits = list_length(hf_regions_of(cluster, remote->name))};
}
