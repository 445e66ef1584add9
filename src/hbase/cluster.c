/*
 * cluster.c
 *		Finds the master and hbase:meta, through ZooKeeper or the masters.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hbase/cluster.h"
#include "net/endpoints.h"
#include "net/zookeeper.h"

#define DEFAULT_NAMESPACE "default"

/* A node's data is this byte, an int32 size, that many bytes to skip, and the message. */
#define NODE_MARK 0xff
#define NODE_HEADER_BYTES 5

const HfMethod hf_describe_tables_method = {"MasterService", "GetTableDescriptors",
											&hb__tables__descriptor};

static const HfMethod find_master_method = {"ClientMetaService", "GetActiveMaster",
											&hb__server_holder__descriptor};
static const HfMethod find_meta_method = {"ClientMetaService", "GetMetaRegionLocations",
										  &hb__locations__descriptor};

void *
hf_cluster_connect(const HfLogin *login)
{
	HfCluster *cluster = palloc0(sizeof(HfCluster));

	cluster->login = login;
	cluster->context = CurrentMemoryContext;
	cluster->pool = hf_pool_create(login);
	return cluster;
}

bool
hf_cluster_call(HfCluster *cluster, const char *server, const HfMethod *method, const void *message,
				HfReply *reply)
{
	HfCall *call = hf_call_create(cluster->pool);

	hf_call_send(call, server, method, message, HF_NO_BYTES);
	return hf_call_receive(call, reply);
}

static char *
address_of(const char *host, int port)
{
	return psprintf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

static void
remember(HfCluster *cluster, char **address, const Hb__Server *server)
{
	if (!*address && server)
		*address =
			MemoryContextStrdup(cluster->context, address_of(server->host, (int) server->port));
}

static const Hb__Server *
server_in_node(HfZooKeeper *session, const char *parent, const char *name)
{
	const bytea *node = hf_zookeeper_get(session, psprintf("%s/%s", parent, name));
	HfBytes data = node ? hf_bytes_of_datum(PointerGetDatum(node)) : HF_NO_BYTES;

	if (data.size > NODE_HEADER_BYTES && data.data[0] == NODE_MARK)
		data = hf_bytes_from(data, (int) Min(NODE_HEADER_BYTES + hf_big_endian(data.data + 1, 4),
											 (uint64) data.size));
	if (data.size == 0)
		return NULL;
	return ((Hb__ServerHolder *) hf_message_unpack_stored(&hb__server_holder__descriptor, data))
		->server;
}

static void
ask_zookeeper(HfCluster *cluster, const char *ensemble)
{
	const HfOptions *options = &cluster->login->options;
	const char *parent = hf_option(options, "znode_parent");
	HfZooKeeper *session = hf_zookeeper_open(hf_endpoints_parse(ensemble, HF_ZOOKEEPER_PORT),
											 hf_option_ms(options, "connect_timeout"));

	remember(cluster, &cluster->meta_server, server_in_node(session, parent, "meta-region-server"));
	remember(cluster, &cluster->master, server_in_node(session, parent, "master"));
	if (!cluster->meta_server && !hf_zookeeper_get(session, psprintf("%s/hbaseid", parent)))
		ereport(ERROR, (errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
						errmsg("ZooKeeper has no HBase cluster under \"%s\"", parent),
						errhint("Set option \"znode_parent\" to the cluster's "
								"zookeeper.znode.parent, such as /hbase-unsecure.")));
}

static void
ask_masters(HfCluster *cluster, const char *masters)
{
	Hb__Nothing nothing = HB__NOTHING__INIT;
	HfReply reply = {0};
	ListCell *cell;

	foreach(cell, hf_endpoints_parse(masters, HF_MASTER_PORT))
	{
		const HfEndpoint *endpoint = lfirst(cell);
		const char *address = address_of(endpoint->host, endpoint->port);
		const Hb__Locations *meta;

		if (!hf_cluster_call(cluster, address, &find_meta_method, &nothing, &reply))
			continue;
		meta = reply.message;
		for (size_t i = 0; i < meta->n_locations; i++)
		{
			if (meta->locations[i]->region->replica == 0)
				remember(cluster, &cluster->meta_server, meta->locations[i]->server);
		}
		if (hf_cluster_call(cluster, address, &find_master_method, &nothing, &reply))
			remember(cluster, &cluster->master, ((Hb__ServerHolder *) reply.message)->server);
		return;
	}
	reply.failure.passing = false;
	hf_failure_raise(&reply.failure, cluster->login, NULL);
}

static const char *
find(HfCluster *cluster, char *const *address, const char *what, HfFailure *failure)
{
	if (!*address)
	{
		const char *ensemble = hf_option(&cluster->login->options, "zookeepers");
		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "hivefed discovery", ALLOCSET_SMALL_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(context);

		if (ensemble)
			ask_zookeeper(cluster, ensemble);
		else
			ask_masters(cluster, hf_option(&cluster->login->options, "masters"));
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(context);
	}
	if (!*address)
		hf_failure_set(failure, true, "The cluster has no %s.", what);
	return *address;
}

const char *
hf_cluster_meta_server(HfCluster *cluster, HfFailure *failure)
{
	return find(cluster, &cluster->meta_server, "server for hbase:meta", failure);
}

bool
hf_master_try(HfCluster *cluster, const HfMethod *method, const void *message, HfReply *reply)
{
	if (!find(cluster, &cluster->master, "active master", &reply->failure))
		return false;
	if (hf_cluster_call(cluster, cluster->master, method, message, reply))
		return true;
	if (reply->failure.passing)
	{
		pfree(cluster->master);
		cluster->master = NULL;
	}
	return false;
}

bool
hf_master_call(HfCluster *cluster, const HfMethod *method, const void *message, HfReply *reply)
{
	HfRetry retry = {0};

	while (!hf_master_try(cluster, method, message, reply))
	{
		if (!reply->failure.passing)
			return false;
		hf_failure_wait(&reply->failure, &retry, cluster->login, NULL);
	}
	return true;
}

Hb__TableName *
hf_table_name(const char *name)
{
	Hb__TableName *message = hf_message(Hb__TableName, hb__table_name);
	const char *colon = strchr(name, ':');

	message->space =
		hf_to_wire(hf_bytes_of_string(colon ? pnstrdup(name, colon - name) : DEFAULT_NAMESPACE));
	message->name = hf_to_wire(hf_bytes_of_string(colon ? colon + 1 : name));
	return message;
}

char *
hf_table_name_join(const char *space, const char *name)
{
	return strcmp(space, DEFAULT_NAMESPACE) == 0 ? pstrdup(name) : psprintf("%s:%s", space, name);
}

const char *
hf_table_name_normalize(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? hf_table_name_join(pnstrdup(name, colon - name), colon + 1) : name;
}
