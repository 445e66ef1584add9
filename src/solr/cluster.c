/*
 * cluster.c
 *		Solr's collections, and the cores that hold them.
 */
#include "postgres.h"

#include "net/pause.h"
#include "solr/cluster.h"

/* Nodes learn of a change within two seconds.  The pauses add up to five. */
#define MAX_MISSES 10
#define FIRST_PAUSE_MS 5L

static HfJson *
aliases(HfSolrClient *client)
{
	return hf_json_member(hf_solr_collections_api(client, "action=LISTALIASES"), "aliases");
}

List *
hf_solr_aliased(HfSolrClient *client, const char *name)
{
	const char *listed = hf_json_string(aliases(client), name);
	List *names = hf_split_commas(listed ? listed : "");
	ListCell *cell;

	foreach(cell, names)
	{
		if (!hf_solr_is_index_name(lfirst(cell)))
			hf_javabin_malformed();
	}
	return names;
}

static List *
strings_in(HfJson *array)
{
	List *strings = hf_json_elements(array);
	ListCell *cell;

	foreach(cell, strings)
		lfirst(cell) = pstrdup(json_object_get_string(lfirst(cell)) ?: "");
	return strings;
}

List *
hf_solr_collection_names(HfSolrClient *client)
{
	HfJson *collections = hf_solr_collections_api(client, "action=LIST");
	List *names;
	ListCell *cell;

	if (!collections)
		return hf_json_names(hf_json_member(
			hf_solr_parse(hf_solr_get(client, "admin/cores?indexInfo=false")), "status"));

	names = hf_json_names(aliases(client));
	foreach(cell, strings_in(hf_json_member(collections, "collections")))
	{
		if (!hf_solr_is_listed(names, lfirst(cell)))
			names = lappend(names, lfirst(cell));
	}
	return names;
}

HfSolrShard *
hf_solr_whole(const HfSolrClient *client, const char *collection)
{
	HfSolrShard *whole = palloc(sizeof(HfSolrShard));

	*whole = (HfSolrShard){collection, collection, hf_solr_index_url(client, collection), false};
	return whole;
}

static bool
member_is(HfJson *object, const char *name, const char *value)
{
	const char *found = hf_json_string(object, name);

	return found && strcmp(found, value) == 0;
}

/* The leader if it is up, since other replicas may lag. */
static HfJson *
choose_replica(HfJson *replicas, List *live_nodes)
{
	HfJson *chosen = NULL;
	ListCell *name;

	foreach(name, hf_json_names(replicas))
	{
		HfJson *replica = hf_json_member(replicas, lfirst(name));
		const char *node = hf_json_string(replica, "node_name");

		if ((!chosen || member_is(replica, "leader", "true")) &&
			member_is(replica, "state", "active") && node && hf_solr_is_listed(live_nodes, node))
			chosen = replica;
	}
	return chosen;
}

/*
 * Any node passes a request on to the core that it names.  The nodes' own addresses may
 * not be reachable from here, and should get the login only if the user says so.
 */
static HfSolrShard *
make_shard(const HfSolrClient *client, const char *collection, HfJson *replica)
{
	HfSolrShard *shard = palloc(sizeof(HfSolrShard));
	const char *core = hf_json_string(replica, "core");
	const char *node = client->url;

	if (hf_option_bool(&client->login->options, "direct"))
		node = hf_json_string(replica, "base_url");
	if (!core || !hf_solr_is_index_name(core) || !node || hf_http_url_fault(node))
		hf_javabin_malformed();
	if (strncmp(client->url, "https:", 6) == 0 && strncmp(node, "https:", 6) != 0)
		ereport(ERROR, (errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
						errmsg("Solr node \"%s\" does not use HTTPS", hf_from_utf8(node)),
						errhint("Drop the server's option \"direct\".")));
	*shard = (HfSolrShard){collection, core, psprintf("%s/%s", node, core), true};
	return shard;
}

/* NULL for a standalone server. */
static HfJson *
cluster_status(HfSolrClient *client, const char *collection)
{
	return hf_solr_collections_api(client,
								   psprintf("action=CLUSTERSTATUS&collection=%s", collection));
}

static bool
has_followers(HfJson *shards)
{
	ListCell *shard;
	ListCell *name;

	foreach(shard, hf_json_names(shards))
	{
		HfJson *replicas = hf_json_member(hf_json_member(shards, lfirst(shard)), "replicas");

		foreach(name, hf_json_names(replicas))
		{
			HfJson *replica = hf_json_member(replicas, lfirst(name));

			if (member_is(replica, "type", "PULL") || member_is(replica, "type", "TLOG"))
				return true;
		}
	}
	return false;
}

HfSolrLayout
hf_solr_fetch_layout(HfSolrClient *client, const char *collection)
{
	HfJson *members = hf_json_member(hf_json_member(cluster_status(client, collection), "cluster"),
									 "collections");
	HfSolrLayout layout = {.is_union = list_length(hf_json_names(members)) > 1};
	ListCell *name;

	foreach(name, hf_json_names(members))
	{
		HfJson *member = hf_json_member(members, lfirst(name));
		HfJson *router = hf_json_member(member, "router");
		HfJson *shards = hf_json_member(member, "shards");

		layout.may_lag |= has_followers(shards);
		layout.route_field = hf_json_string(router, "field");
		layout.is_routed_by_hand = member_is(router, "name", "implicit") && !layout.route_field &&
								   list_length(hf_json_names(shards)) > 1;
	}
	return layout;
}

static HfSolrShard *
place_shard(HfSolrShard *shard, HfJson *collection, const char *name)
{
	const char *range =
		hf_json_string(hf_json_member(hf_json_member(collection, "shards"), name), "range");
	const char *dash = range ? strchr(range, '-') : NULL;

	shard->name = name;
	shard->state_version = json_object_get_int(hf_json_member(collection, "znodeVersion"));
	shard->has_hashes = dash != NULL;
	if (dash)
	{
		shard->first_hash = (int32) strtoul(range, NULL, 16);
		shard->last_hash = (int32) strtoul(dash + 1, NULL, 16);
	}
	return shard;
}

static List *
active_shards(HfSolrClient *client, const char *collection, bool only_written)
{
	HfJson *status = cluster_status(client, collection);
	HfJson *cluster = hf_json_member(status, "cluster");
	const char *aliased = hf_json_string(hf_json_member(cluster, "aliases"), collection);
	HfJson *members = hf_json_member(cluster, "collections");
	List *live_nodes = strings_in(hf_json_member(cluster, "live_nodes"));
	List *found = NIL;
	ListCell *member;
	ListCell *name;

	if (!status)
		return list_make1(hf_solr_whole(client, collection));
	foreach(member, only_written && aliased ? list_make1(pnstrdup(aliased, strcspn(aliased, ",")))
											: hf_json_names(members))
	{
		HfJson *state = hf_json_member(members, lfirst(member));
		HfJson *shards = hf_json_member(state, "shards");

		foreach(name, hf_json_names(shards))
		{
			HfJson *shard = hf_json_member(shards, lfirst(name));
			HfJson *replica = choose_replica(hf_json_member(shard, "replicas"), live_nodes);

			/* The parent of a split, or a part that is not ready. */
			if (!member_is(shard, "state", "active"))
				continue;
			if (!replica)
				hf_solr_raise_incomplete(
					client, psprintf("Shard \"%s\" of collection \"%s\" has no live replica.",
									 (char *) lfirst(name), (char *) lfirst(member)));
			found = lappend(found, place_shard(make_shard(client, lfirst(member), replica), state,
											   lfirst(name)));
		}
	}
	if (!found)
		hf_solr_raise_incomplete(client, "The collection has no active shard.");
	return found;
}

List *
hf_solr_shards(HfSolrClient *client, const char *collection)
{
	return active_shards(client, collection, false);
}

List *
hf_solr_written_shards(HfSolrClient *client, const char *collection)
{
	return active_shards(client, collection, true);
}

bool
hf_solr_is_missed(const HfSolrShard *shard, HfHttpCall *call)
{
	return shard->is_part && shard->misses < MAX_MISSES && hf_solr_is_misdirected(call);
}

static bool
is_within(const HfSolrShard *part, const HfSolrShard *whole)
{
	if (!part->has_hashes || !whole->has_hashes)
		return strcmp(part->name, whole->name) == 0;
	return part->first_hash >= whole->first_hash && part->last_hash <= whole->last_hash;
}

List *
hf_solr_successors(HfSolrClient *client, const HfSolrShard *shard)
{
	List *found = NIL;
	ListCell *cell;

	if (shard->misses > 0)
		hf_pause(FIRST_PAUSE_MS << shard->misses);
	foreach(cell, hf_solr_shards(client, shard->collection))
	{
		HfSolrShard *other = lfirst(cell);

		other->misses = shard->misses + 1;
		if (strcmp(other->collection, shard->collection) == 0 && is_within(other, shard))
			found = lappend(found, other);
	}
	if (!found)
		hf_solr_raise_incomplete(client, psprintf("Shard \"%s\" of collection \"%s\" is gone.",
												  shard->name, shard->collection));
	return found;
}

List *
hf_solr_used_names(HfSolrClient *client, const char *collection)
{
	List *names = NIL;

	for (List *shards = hf_solr_shards(client, collection); shards;
		 shards = list_delete_first(shards))
	{
		const HfSolrShard *shard = linitial(shards);
		HfHttpCall *call = hf_solr_start_get(
			client, psprintf("%s/admin/luke?numTerms=0&distrib=false", shard->core));

		if (hf_solr_is_missed(shard, call))
			shards = list_concat(shards, hf_solr_successors(client, shard));
		else
			names =
				list_concat(names, hf_json_names(hf_json_member(
									   hf_solr_parse(hf_solr_receive(client, call)), "fields")));
	}
	return names;
}

HfSolrReply *
hf_solr_ask(HfSolrClient *client, const HfSolrShard *shard, const char *handler, List *params)
{
	if (shard->is_part)
		params = hf_solr_with(params, "distrib", "false");
	else if (shard->may_lag)
		params = hf_solr_with(hf_solr_with(params, "shortCircuit", "false"), "shards.preference",
							  "replica.leader:true");
	return hf_solr_send(client, psprintf("%s/%s", shard->url, handler), params);
}
