/*
 * check_targets.c
 *		What hivefed_check() tries on each kind of server.
 */
#include "postgres.h"

#include "commands/defrem.h"

#include "core/names.h"
#include "functions/check.h"
#include "hbase/cluster.h"
#include "hive/access.h"
#include "hive/connector.h"
#include "hive/formats.h"
#include "hive/metastore.h"
#include "hive/metastore_client.h"
#include "hive/name_nodes.h"
#include "hive/namespace.h"
#include "hive/remote/link.h"
#include "net/zookeeper.h"
#include "solr/connector.h"
#include "storage/settings.h"

#define SAMPLED_DATABASES 20
#define SAMPLED_TABLES 20

static List *
add_address(List *addresses, HfEndpoint endpoint, const char *role, bool is_store)
{
	HfAddress *address = palloc(sizeof(HfAddress));
	ListCell *cell;

	foreach(cell, addresses)
	{
		const HfEndpoint *known = &((HfAddress *) lfirst(cell))->endpoint;

		if (known->port == endpoint.port && strcmp(known->host, endpoint.host) == 0)
			return addresses;
	}
	*address = (HfAddress){endpoint, role, is_store};
	return lappend(addresses, address);
}

static List *
add_endpoints(List *addresses, List *endpoints, const char *role, bool is_store)
{
	ListCell *cell;

	foreach(cell, endpoints)
		addresses = add_address(addresses, *(HfEndpoint *) lfirst(cell), role, is_store);
	return addresses;
}

static List *
add_urls(List *addresses, const char *urls, const char *role, bool is_store)
{
	ListCell *cell;

	foreach(cell, hf_split_commas(urls))
		addresses = add_endpoints(addresses, hf_endpoints_of_url(lfirst(cell)), role, is_store);
	return addresses;
}

static List *
hive_addresses(const HfLogin *login)
{
	const HfSite *site = hf_metastore_site(login);
	List *settings = hf_file_access(login)->settings;
	List *addresses = NIL;
	ListCell *cell;

	foreach(cell, site->uris)
	{
		const HfThriftAddress *address = &((HfMetastoreUri *) lfirst(cell))->address;

		addresses =
			add_address(addresses, (HfEndpoint){address->host, address->port}, "metastore", false);
	}
	addresses = add_endpoints(addresses, hf_remote_link_endpoints(login), "HiveServer2", true);
	foreach(cell, site->clusters)
		addresses = add_urls(addresses, ((HfHdfsCluster *) lfirst(cell))->urls, "name node", true);
	for (int i = 0; i < list_length(settings); i += 2)
		if (strcmp(list_nth(settings, i), HF_SETTING_S3_ENDPOINT) == 0)
			addresses = add_urls(addresses, list_nth(settings, i + 1), "S3 endpoint", true);
	return addresses;
}

List *
hf_server_addresses(const HfLogin *login)
{
	List *addresses = NIL;
	ListCell *cell;

	if (login->connector == &hf_hive_connector)
		return hive_addresses(login);
	foreach(cell, login->options.values)
	{
		const char *name = lfirst_node(DefElem, cell)->defname;
		const char *value = defGetString(lfirst(cell));

		if (strcmp(name, "url") == 0)
			addresses = add_urls(addresses, value, "Solr", false);
		else if (strcmp(name, "zookeepers") == 0)
			addresses = add_endpoints(addresses, hf_endpoints_parse(value, HF_ZOOKEEPER_PORT),
									  "ZooKeeper", false);
		else if (strcmp(name, "masters") == 0)
			addresses = add_endpoints(addresses, hf_endpoints_parse(value, HF_MASTER_PORT),
									  "HBase master", false);
	}
	return addresses;
}

/* A store's sample stays within the first database that has tables there. */
static List *
add_table(List *samples, const char *store, const char *schema, const char *table)
{
	HfSample *sample;
	ListCell *cell;

	foreach(cell, samples)
	{
		sample = lfirst(cell);
		if (g_strcmp0(sample->store, store) != 0)
			continue;
		if (strcmp(sample->schema, schema) == 0)
			sample->tables = lappend(sample->tables, pstrdup(table));
		return samples;
	}
	sample = palloc(sizeof(HfSample));
	*sample = (HfSample){store, schema, list_make1(pstrdup(table))};
	return lappend(samples, sample);
}

static const char *
store_of(const char *location)
{
	const char *root = hf_location_root(location);
	const char *path = hf_location_path(location);

	if (path && hf_path_is_local(path))
		return "the local disk";
	return hf_printable(root[0] ? root : location);
}

static List *
add_tables(List *samples, const HfLogin *login, const char *schema, List *names)
{
	ListCell *cell;

	hf_sort_names(names);
	names = list_truncate(names, SAMPLED_TABLES);
	if (login->connector != &hf_hive_connector || hf_option(&login->options, "warehouse") || !names)
	{
		foreach(cell, names)
			samples = add_table(samples, NULL, schema, lfirst(cell));
		return samples;
	}

	foreach(cell, names)
		lfirst(cell) = hf_to_utf8(lfirst(cell));
	foreach(cell, hf_metastore_tables(login, hf_to_utf8(schema), names))
	{
		const HfTableDescriptor *table = lfirst(cell);

		if (!hf_table_problem(table))
			samples = add_table(samples, store_of(table->storage.location), schema,
								hf_from_utf8(table->name));
	}
	return samples;
}

List *
hf_server_samples(const HfLogin *login, const char **summary)
{
	const char *schema = login->connector == &hf_solr_connector ? "collections" : "default";
	List *samples = NIL;
	List *names;
	ListCell *cell;

	if (login->connector != &hf_hive_connector)
	{
		names = login->connector->list_tables(login, schema);
		*summary = psprintf("Tables in \"%s\": %d.", schema, list_length(names));
		return add_tables(NIL, login, schema, names);
	}

	names = hf_hive_databases(login);
	*summary = psprintf("Databases: %d.", list_length(names));
	foreach(cell, list_truncate(names, SAMPLED_DATABASES))
		samples = add_tables(samples, login, lfirst(cell),
							 login->connector->list_tables(login, lfirst(cell)));
	return samples;
}
