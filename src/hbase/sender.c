/*
 * sender.c
 *		Gets changes to the servers of their rows.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "hbase/sender.h"
#include "net/pause.h"

/* A delete hides the puts of its millisecond, even later ones.  So the clock must move on. */
#define CLOCK_TICK_MS 1

#define CALL_BYTES (2 * 1024 * 1024)

#define MUTATION_PUT 2
#define MUTATION_DELETE 3

/* The changes of one call. */
typedef struct Parcel
{
	const char *server;
	int turn; /* how many of the server's come before it */
	List *changes;
	int64 bytes;
} Parcel;

static int
compare_turns(const ListCell *a, const ListCell *b)
{
	return ((Parcel *) lfirst(a))->turn - ((Parcel *) lfirst(b))->turn;
}

/* "filling" has one parcel for each server. */
static Parcel *
parcel_for(List **filling, const char *server)
{
	Parcel *parcel;
	ListCell *cell;

	foreach(cell, *filling)
	{
		if (strcmp(((Parcel *) lfirst(cell))->server, server) == 0)
			return lfirst(cell);
	}
	parcel = palloc(sizeof(Parcel));
	*parcel = (Parcel){server};
	*filling = lappend(*filling, parcel);
	return parcel;
}

/* In an order in which the servers take turns. */
static List *
make_parcels(const HfSender *sender, List *changes)
{
	List *regions = hf_regions_of(sender->cluster, sender->table);
	const HfRegion *region = NULL;
	List *filling = NIL;
	List *full = NIL;
	Parcel *parcel = NULL;
	ListCell *cell;

	foreach(cell, changes)
	{
		HfRowChange *change = lfirst(cell);

		if (!region || !hf_key_before(change->key, region->keys.stop))
		{
			region = list_nth(regions, hf_part_position(regions, change->key));
			parcel = parcel_for(&filling, region->server);
		}
		if (list_length(parcel->changes) == sender->rows_per_call || parcel->bytes >= CALL_BYTES)
		{
			full = lappend(full, memcpy(palloc(sizeof(Parcel)), parcel, sizeof(Parcel)));
			*parcel = (Parcel){parcel->server, parcel->turn + 1};
		}
		change->region = region;
		parcel->changes = lappend(parcel->changes, change);
		parcel->bytes += change->key.size + change->cells.size;
	}
	full = list_concat(full, filling);
	list_sort(full, compare_turns);
	return full;
}

static void
send_parcel(HfCall *call, const Parcel *parcel)
{
	int count = list_length(parcel->changes);
	Hb__Action **actions = palloc(sizeof(Hb__Action *) * count);
	Hb__MultiCall request = HB__MULTI_CALL__INIT;
	StringInfo cells = makeStringInfo();
	const HfRegion *region = NULL;
	Hb__RegionActions *message = NULL;
	List *regions = NIL;

	enlargeStringInfo(cells, (int) parcel->bytes);
	for (int i = 0; i < count; i++)
	{
		const HfRowChange *change = list_nth(parcel->changes, i);
		Hb__Mutation *mutation = hf_message(Hb__Mutation, hb__mutation);

		if (!message || change->region != region)
		{
			message = hf_message(Hb__RegionActions, hb__region_actions);
			region = change->region;
			message->region = hf_region_name(region->name, false);
			message->actions = &actions[i];
			regions = lappend(regions, message);
		}
		mutation->key = hf_to_wire(change->key);
		mutation->kind = change->ncells > 0 ? MUTATION_PUT : MUTATION_DELETE;
		mutation->cells = change->ncells;
		actions[i] = hf_message(Hb__Action, hb__action);
		actions[i]->index = i;
		actions[i]->mutation = mutation;
		message->n_actions++;
		hf_bytes_append(cells, change->cells);
	}
	request.regions = hf_message_array(regions, &request.n_regions);
	hf_call_send(call, parcel->server, &hf_multi_method, &request, hf_bytes_of_buffer(cells));
}

/* Marks the changes that were applied, and counts them.  Of several failures, one that lasts is
 * kept. */
static int
receive_parcel(HfCall *call, const Parcel *parcel, HfFailure *failure)
{
	HfReply reply;
	const Hb__MultiReply *answer = hf_call_receive(call, &reply) ? reply.message : NULL;
	int applied = 0;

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
			HfRowChange *change;

			if (outcome->index >= (uint32) list_length(parcel->changes))
				hf_hbase_malformed("reply");
			change = list_nth(parcel->changes, (int) outcome->index);
			applied += !change->applied && !outcome->failure;
			change->applied |= !outcome->failure;
			if (outcome->failure && failure->passing)
				hf_failure_thrown(failure, outcome->failure->class_name, outcome->failure->trace);
		}
	}
	return applied;
}

/* After a failure, it only waits for the calls that are under way. */
static void
send_parcels(const HfSender *sender, List *parcels, HfFailure *failure)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(caller, "hivefed call", ALLOCSET_DEFAULT_SIZES);
	List *calls = NIL;
	List *under_way = NIL; /* the calls' parcels */
	ListCell *next = list_head(parcels);

	for (;; MemoryContextReset(scratch))
	{
		const Parcel *parcel;
		int ready;
		int applied;

		if (next && list_length(calls) < sender->calls_at_once)
		{
			HfCall *call = hf_call_create(sender->cluster->pool);

			calls = lappend(calls, call);
			under_way = lappend(under_way, lfirst(next));
			MemoryContextSwitchTo(scratch);
			send_parcel(call, lfirst(next));
			MemoryContextSwitchTo(caller);
			next = lnext(parcels, next);
			continue;
		}
		if (!calls || !under_way)
			return;
		MemoryContextSwitchTo(scratch);
		ready = hf_call_wait_for_any(calls);
		parcel = list_nth(under_way, ready);
		applied = receive_parcel(list_nth(calls, ready), parcel, failure);
		MemoryContextSwitchTo(caller);
		hf_outbox_confirm(sender->outbox, applied);
		if (applied < list_length(parcel->changes))
			next = NULL;
		calls = list_delete_nth_cell(calls, ready);
		under_way = list_delete_nth_cell(under_way, ready);
	}
}

/* Sending a change twice does no harm. */
void
hf_send_changes(const HfSender *sender, List *changes)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext attempt = AllocSetContextCreate(caller, "hivefed sender", ALLOCSET_DEFAULT_SIZES);
	HfRetry retry = {0};
	bool deletes = false;

	while (changes)
	{
		List *left = NIL;
		HfFailure failure;
		ListCell *cell;

		hf_failure_set(&failure, true, "The server did not confirm every row.");
		MemoryContextSwitchTo(attempt);
		send_parcels(sender, make_parcels(sender, changes), &failure);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(attempt);
		foreach(cell, changes)
		{
			HfRowChange *change = lfirst(cell);

			deletes |= change->deletes;
			if (change->applied)
				retry.attempts = 0;
			else
				left = lappend(left, change);
		}
		list_free(changes);
		changes = left;
		if (left == NIL)
			break;
		hf_regions_forget(sender->cluster, sender->table);
		hf_failure_wait(&failure, &retry, sender->cluster->login, sender->table);
	}
	MemoryContextDelete(attempt);
	if (deletes)
		hf_pause(CLOCK_TICK_MS);
}
