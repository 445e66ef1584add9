/*
 * regions.c
 *		The regions of a table, as hbase:meta lists them.
 *
 * A stale list does no harm: a region's name stands for its keys, and a server refuses
 * a name that it does not serve.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/names.h"
#include "hbase/regions.h"

#define META_REGION "hbase:meta,,1"
#define META_ROWS_PER_CALL 10000
#define META_BYTES_PER_CALL (2 * 1024 * 1024)

#define MEGABYTE (1024.0 * 1024.0)
#define GUESSED_REGION_BYTES (100 * MEGABYTE)
#define SIZE_LIFETIME_MS 60000

static const HfMethod region_loads_method = {"AdminService", "GetRegionLoad",
											 &hb__region_loads__descriptor};

typedef struct RegionMap
{
	const char *table;
	MemoryContext context; /* of the regions */
	List *regions;		   /* NIL if they have to be looked up */
	double bytes;
	TimestampTz measured; /* when "bytes" was */
} RegionMap;

/* What hbase:meta has said of a table so far. */
typedef struct Listing
{
	RegionMap *map;
	List *regions;
	bool exists;
	bool disabled;
} Listing;

HfRegion *
hf_region_copy(const HfRegion *region)
{
	HfRegion *copy = palloc(sizeof(HfRegion));

	*copy =
		(HfRegion){.keys = {hf_bytes_copy(region->keys.start), hf_bytes_copy(region->keys.stop)},
				   .name = hf_bytes_copy(region->name),
				   .id = region->id,
				   .server = pstrdup(region->server)};
	return copy;
}

static HfBytes
value_in(const HfRow *row, const char *family, const char *qualifier)
{
	for (int i = 0; i < row->ncells; i++)
	{
		if (hf_cell_compare(hf_bytes_of_string(family), hf_bytes_of_string(qualifier),
							&row->cells[i]) == 0)
			return row->cells[i].value;
	}
	return HF_NO_BYTES;
}

static void
note_row(Listing *listing, const HfRow *row)
{
	HfBytes state = value_in(row, "table", "state");
	HfBytes description = value_in(row, "info", "regioninfo");
	HfBytes server = value_in(row, "info", "server");
	const Hb__Region *found;
	HfRegion region;
	MemoryContext caller;

	if (state.size > 0 && hf_bytes_equal(row->key, hf_bytes_of_string(listing->map->table)))
		listing->disabled =
			((Hb__TableState *) hf_message_unpack(&hb__table_state__descriptor, state))->state != 0;
	if (description.size == 0)
		return;
	listing->exists = true;

	/* The parent of a split stays listed for a while. */
	found = hf_message_unpack_stored(&hb__region__descriptor, description);
	if (found->offline || found->split || found->replica != 0)
		return;
	region = (HfRegion){.keys = {hf_from_wire(found->start), hf_from_wire(found->stop)},
						.name = row->key,
						.id = found->id,
						.server = pnstrdup((const char *) server.data, server.size)};
	caller = MemoryContextSwitchTo(listing->map->context);
	listing->regions = lappend(listing->regions, hf_region_copy(&region));
	MemoryContextSwitchTo(caller);
}

/* Its keys sort by table first, so the row of the table's state comes just before its regions. */
static bool
scan_meta(HfCluster *cluster, const char *server, Listing *listing, HfReply *reply)
{
	Hb__Scan scan = HB__SCAN__INIT;
	Hb__ScanCall request = HB__SCAN_CALL__INIT;
	int capacity = 16;
	HfRow row = {.cells = palloc(sizeof(HfCell) * capacity)};

	scan.start = hf_to_wire(hf_bytes_of_string(listing->map->table));
	scan.stop = hf_to_wire(hf_bytes_of_string(psprintf("%s ,,", listing->map->table)));
	scan.includes_start = true;
	scan.reply_bytes = META_BYTES_PER_CALL;
	request.region = hf_region_name(hf_bytes_of_string(META_REGION), false);
	request.scan = &scan;
	request.rows = META_ROWS_PER_CALL;

	while (hf_cluster_call(cluster, server, &hf_scan_method, &request, reply))
	{
		const Hb__ScanReply *answer = reply->message;

		while (reply->cells.size > 0)
		{
			hf_block_take_row(&reply->cells, &row, &capacity);
			note_row(listing, &row);
		}
		if (!answer->more_in_region)
			return true;
		request.sequence += request.has_sequence;
		request.has_sequence = request.has_scanner = true;
		request.scanner = answer->scanner;
		request.region = NULL;
		request.scan = NULL;
	}
	return false;
}

/* False if there is no such table. */
static bool
look_up(HfCluster *cluster, RegionMap *map)
{
	HfRetry retry = {0};
	HfReply reply;

	if (!hf_matches("^[^\\x00-\\x2c]+$", map->table))
		return false;
	for (;; hf_failure_wait(&reply.failure, &retry, cluster->login, map->table))
	{
		const char *server = hf_cluster_meta_server(cluster, &reply.failure);
		Listing listing = {.map = map};

		MemoryContextReset(map->context);
		if (!server)
			continue;
		if (!scan_meta(cluster, server, &listing, &reply))
		{
			pfree(cluster->meta_server);
			cluster->meta_server = NULL;
			continue;
		}
		if (!listing.exists)
			return false;
		if (listing.disabled)
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("HBase table \"%s\" is disabled", hf_printable(map->table)),
							errhint("Enable it in HBase's shell.")));
		if (hf_parts_cover_all_keys(listing.regions))
		{
			map->regions = listing.regions;
			return true;
		}
		hf_failure_set(&reply.failure, true, "The table's regions leave a gap or overlap.");
	}
}

static RegionMap *
map_of(HfCluster *cluster, const char *table)
{
	MemoryContext caller;
	RegionMap *map;
	ListCell *cell;

	foreach(cell, cluster->region_maps)
	{
		if (strcmp(((RegionMap *) lfirst(cell))->table, table) == 0)
			return lfirst(cell);
	}
	caller = MemoryContextSwitchTo(cluster->context);
	map = palloc0(sizeof(RegionMap));
	map->table = pstrdup(table);
	map->context = AllocSetContextCreate(cluster->context, "hivefed regions", ALLOCSET_SMALL_SIZES);
	cluster->region_maps = lappend(cluster->region_maps, map);
	MemoryContextSwitchTo(caller);
	return map;
}

bool
hf_regions_exist(HfCluster *cluster, const char *table)
{
	RegionMap *map = map_of(cluster, table);
	MemoryContext context;
	MemoryContext caller;
	bool exists;

	if (map->regions)
		return true;
	context = AllocSetContextCreate(CurrentMemoryContext, "hivefed meta", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	exists = look_up(cluster, map);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return exists;
}

List *
hf_regions_of(HfCluster *cluster, const char *table)
{
	if (!hf_regions_exist(cluster, table))
		ereport(ERROR, (errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
						errmsg("HBase table \"%s\" does not exist on server \"%s\"",
							   hf_printable(table), cluster->login->server_name),
						errhint("Check option \"table_name\"; letter case counts.")));
	return map_of(cluster, table)->regions;
}

void
hf_regions_forget(HfCluster *cluster, const char *table)
{
	map_of(cluster, table)->regions = NIL;
}

/* One server's regions stand for all, since a cluster may have hundreds of servers. */
double
hf_regions_bytes(HfCluster *cluster, const char *table)
{
	List *regions = hf_regions_of(cluster, table);
	const HfRegion *sample = list_nth(regions, list_length(regions) / 2);
	RegionMap *map = map_of(cluster, table);
	Hb__Table request = HB__TABLE__INIT;
	const Hb__RegionLoads *answer;
	double megabytes = 0;
	HfReply reply;

	if (map->measured &&
		!TimestampDifferenceExceeds(map->measured, GetCurrentTimestamp(), SIZE_LIFETIME_MS))
		return map->bytes;
	request.name = hf_table_name(table);
	hf_cluster_call(cluster, sample->server, &region_loads_method, &request, &reply);
	answer = reply.message;
	map->bytes = GUESSED_REGION_BYTES * list_length(regions);
	if (answer && answer->n_loads > 0)
	{
		for (size_t i = 0; i < answer->n_loads; i++)
			megabytes +=
				(double) answer->loads[i]->stored_megabytes + answer->loads[i]->unflushed_megabytes;
		map->bytes = Max(megabytes / (double) answer->n_loads * list_length(regions), 1) * MEGABYTE;
	}
	map->measured = GetCurrentTimestamp();
	return map->bytes;
}
