/*
 * sender.c
 *		Gets a batch of changes to the servers of their rows.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hbase/regions.h"
#include "hbase/sender.h"
#include "net/pause.h"

/* A delete hides the puts of its millisecond, even later ones.  So the clock must move on. */
#define CLOCK_TICK_MS 1

#define MUTATION_PUT 2
#define MUTATION_DELETE 3

/* The part of a batch that goes to one server. */
typedef struct Parcel
{
	const char *server;
	List *regions; /* Hb__RegionActions */
	StringInfoData cells;
	HfCall *call;
} Parcel;

struct HfSender
{
	HfCluster *cluster;
	const char *table;

	/* The batch under way. */
	MemoryContext context;
	List *changes;
	List *parcels;
	bool deletes;

	int64 applied; /* in all batches */
};

HfSender *
hf_sender_create(HfCluster *cluster, const char *table)
{
	HfSender *sender = palloc0(sizeof(HfSender));

	sender->cluster = cluster;
	sender->table = table;
	sender->context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed sender", ALLOCSET_DEFAULT_SIZES);
	return sender;
}

static Parcel *
parcel_for(HfSender *sender, const char *server)
{
	Parcel *parcel;
	ListCell *cell;

	foreach(cell, sender->parcels)
	{
		if (strcmp(((Parcel *) lfirst(cell))->server, server) == 0)
			return lfirst(cell);
	}
	parcel = palloc0(sizeof(Parcel));
	parcel->server = pstrdup(server);
	initStringInfo(&parcel->cells);
	sender->parcels = lappend(sender->parcels, parcel);
	return parcel;
}

/* Packs the changes from "next" on that lie in one region.  Gives the position after them. */
static int
pack_region(HfSender *sender, const HfRegion *region, int next)
{
	Parcel *parcel = parcel_for(sender, region->server);
	Hb__RegionActions *message = hf_message(Hb__RegionActions, hb__region_actions);
	List *actions = NIL;

	for (; next < list_length(sender->changes); next++)
	{
		const HfRowChange *change = list_nth(sender->changes, next);
		Hb__Action *action;

		if (!hf_key_before(change->key, region->keys.stop))
			break;
		action = hf_message(Hb__Action, hb__action);
		action->index = next;
		action->mutation = hf_message(Hb__Mutation, hb__mutation);
		action->mutation->key = hf_to_wire(change->key);
		action->mutation->kind = change->ncells > 0 ? MUTATION_PUT : MUTATION_DELETE;
		action->mutation->cells = change->ncells;
		hf_bytes_append(&parcel->cells, change->cells);
		sender->deletes |= change->deletes;
		actions = lappend(actions, action);
	}
	message->region = hf_region_name(hf_bytes_copy(region->name), false);
	message->actions = hf_message_array(actions, &message->n_actions);
	parcel->regions = lappend(parcel->regions, message);
	return next;
}

static void
send_batch(HfSender *sender)
{
	List *regions = hf_regions_of(sender->cluster, sender->table);
	ListCell *cell;

	sender->parcels = NIL;
	for (int next = 0; next < list_length(sender->changes);)
	{
		HfBytes key = ((HfRowChange *) list_nth(sender->changes, next))->key;

		next = pack_region(sender, list_nth(regions, hf_regions_find(regions, key)), next);
	}
	foreach(cell, sender->parcels)
	{
		Parcel *parcel = lfirst(cell);
		Hb__MultiCall request = HB__MULTI_CALL__INIT;

		request.regions = hf_message_array(parcel->regions, &request.n_regions);
		parcel->call = hf_call_create(sender->cluster->pool);
		hf_call_send(parcel->call, parcel->server, &hf_multi_method, &request,
					 hf_bytes_of_buffer(&parcel->cells));
	}
}

/* Marks the changes that were applied.  Of several failures, one that lasts is kept. */
static void
receive_parcel(const Parcel *parcel, bool *applied, int count, HfFailure *failure)
{
	HfReply reply;
	const Hb__MultiReply *answer = hf_call_receive(parcel->call, &reply) ? reply.message : NULL;

	if (!answer && failure->passing)
		*failure = reply.failure;
	for (size_t i = 0; answer && i < answer->n_regions; i++)
	{
		const Hb__RegionOutcomes *region = answer->regions[i];

		if (region->failure && failure->passing)
			hf_failure_thrown(failure, region->failure->class_name, region->failure->trace);
		for (size_t j = 0; j < region->n_outcomes && !region->failure; j++)
		{
			const Hb__Outcome *outcome = region->outcomes[j];

			if (outcome->index >= (uint32) count)
				hf_hbase_malformed("reply");
			applied[outcome->index] = !outcome->failure;
			if (outcome->failure && failure->passing)
				hf_failure_thrown(failure, outcome->failure->class_name, outcome->failure->trace);
		}
	}
}

/* Sending a change twice does no harm. */
void
hf_sender_await(HfSender *sender)
{
	MemoryContext caller = MemoryContextSwitchTo(sender->context);
	HfRetry retry = {0};

	while (sender->changes)
	{
		int count = list_length(sender->changes);
		bool *applied = palloc0(count);
		List *left = NIL;
		HfFailure failure;
		ListCell *cell;

		hf_failure_set(&failure, true, "The server did not confirm every row.");
		foreach(cell, sender->parcels)
			receive_parcel(lfirst(cell), applied, count, &failure);
		foreach(cell, sender->parcels)
			pfree(((Parcel *) lfirst(cell))->cells.data);
		for (int i = 0; i < count; i++)
			left = applied[i] ? left : lappend(left, list_nth(sender->changes, i));
		sender->applied += count - list_length(left);
		sender->changes = left;
		if (left == NIL)
			break;
		hf_regions_forget(sender->cluster, sender->table);
		hf_failure_wait(&failure, &retry, sender->cluster->login, sender->table);
		send_batch(sender);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sender->context);

	if (sender->deletes)
		hf_pause(CLOCK_TICK_MS);
	sender->deletes = false;
}

void
hf_sender_send(HfSender *sender, List *changes)
{
	MemoryContext caller = MemoryContextSwitchTo(sender->context);

	sender->changes = changes;
	send_batch(sender);
	MemoryContextSwitchTo(caller);
}

int64
hf_sender_applied(const HfSender *sender)
{
	return sender->applied;
}
