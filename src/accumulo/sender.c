/*
 * sender.c
 *		Holds a statement's mutations, and sends them when it ends.
 *
 * So the statement does not read its own rows, and one that fails early changes nothing.
 * They go in rounds, each with one session for each server, all at work at once.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "accumulo/sender.h"
#include "accumulo/tablets.h"
#include "core/progress.h"
#include "core/spool.h"

#define ROUND_BYTES (8 * 1024 * 1024)
#define CALL_BYTES (512 * 1024)

static const HfAccumuloMethod start_method = {HF_SERVICE_INGEST, "startUpdate", 2, 1, 1};
static const HfAccumuloMethod apply_method = {HF_SERVICE_INGEST, "applyUpdates", 1,
											  .is_one_way = true};
static const HfAccumuloMethod close_method = {HF_SERVICE_INGEST, "closeUpdate", 2};

struct HfMutationSender
{
	const HfAccumuloTable *remote;
	int batch_size;
	HfSpool *spool; /* of varlenas, each a struct whose first field is the row */
	StringInfoData scratch;
	int64 count;
	int64 applied;
};

typedef struct Server
{
	HfLink *link;
	int64 session;
} Server;

typedef struct Target
{
	const HfTablet *tablet;
	Server *server; /* NULL if the tablet is on none */
	List *mutations;
	int sent;
	int applied;
} Target;

HfMutationSender *
hf_mutation_sender_create(const HfTable *table)
{
	HfMutationSender *sender = palloc0(sizeof(HfMutationSender));

	sender->remote = table->remote;
	sender->batch_size = (int) hf_option_number(&table->options, "batch_size");
	sender->spool = hf_spool_create();
	initStringInfo(&sender->scratch);
	return sender;
}

void
hf_mutation_sender_add(HfMutationSender *sender, HfBytes row, HfBytes entries, int count)
{
	StringInfo out = &sender->scratch;

	resetStringInfo(out);
	appendStringInfoSpaces(out, VARHDRSZ);
	hf_put_binary_field(out, 1, row);
	hf_put_binary_field(out, 2, entries);
	hf_put_integer_field(out, 4, HF_WIRE_I32, count);
	hf_put_stop(out);
	SET_VARSIZE(out->data, out->len);
	hf_spool_append(sender->spool, out->data, out->len);
	sender->count++;
}

static HfBytes
bytes_of(const void *mutation)
{
	return hf_bytes_of_datum(PointerGetDatum(mutation));
}

static Server *
session_on(HfInstance *instance, List **servers, const char *address)
{
	Server *server;
	HfBytes result;
	ListCell *cell;

	foreach(cell, *servers)
	{
		if (strcmp(((Server *) lfirst(cell))->link->server, address) == 0)
			return lfirst(cell);
	}
	server = palloc0(sizeof(Server));
	server->link = hf_link_take(instance, address);
	hf_put_integer_field(hf_link_begin(server->link, &start_method), 3, HF_WIRE_I32, 0);
	hf_link_send(server->link);
	if (hf_link_receive(server->link, &result))
		server->session = hf_take_integer(&result);
	*servers = lappend(*servers, server);
	return server;
}

static List *
sort_into_tablets(const HfMutationSender *sender, List *mutations, List **servers)
{
	HfInstance *instance = sender->remote->instance;
	const HfTablets *tablets = hf_tablets_of(instance, sender->remote->id);
	Target *all = palloc0(sizeof(Target) * list_length(tablets->tablets));
	List *targets = NIL;
	ListCell *cell;

	foreach(cell, mutations)
	{
		HfBytes row = hf_find_field(bytes_of(lfirst(cell)), 1, HF_WIRE_BINARY);
		int position = hf_tablet_position(tablets, hf_take_binary(&row));
		Target *target = &all[position];

		if (!target->tablet)
		{
			target->tablet = list_nth(tablets->tablets, position);
			if (target->tablet->server)
				target->server = session_on(instance, servers, target->tablet->server);
			targets = lappend(targets, target);
		}
		target->mutations = lappend(target->mutations, lfirst(cell));
	}
	return targets;
}

static void
send_batch(const HfMutationSender *sender, Target *target)
{
	StringInfo out = hf_link_begin(target->server->link, &apply_method);
	int end = target->sent;

	for (int bytes = 0; end < list_length(target->mutations) &&
						end - target->sent < sender->batch_size && bytes < CALL_BYTES;
		 end++)
		bytes += bytes_of(list_nth(target->mutations, end)).size;
	hf_put_integer_field(out, 2, HF_WIRE_I64, target->server->session);
	hf_put_field(out, 3, HF_WIRE_STRUCT);
	hf_put_extent(out, sender->remote->id, target->tablet);
	hf_put_list_field(out, 4, end - target->sent, HF_WIRE_STRUCT);
	for (; target->sent < end; target->sent++)
		hf_bytes_append(out, bytes_of(list_nth(target->mutations, target->sent)));
	hf_link_send(target->server->link);
}

/* A server takes a tablet's mutations fastest in one run, and the servers take turns. */
static void
send_all(const HfMutationSender *sender, List *targets, List *servers)
{
	ListCell *server;
	ListCell *cell;

	for (bool has_sent = true; has_sent;)
	{
		has_sent = false;
		foreach(server, servers)
		{
			foreach(cell, targets)
			{
				Target *target = lfirst(cell);

				if (target->server != lfirst(server) ||
					target->sent == list_length(target->mutations))
					continue;
				send_batch(sender, target);
				has_sent = true;
				break;
			}
		}
	}
	foreach(server, servers)
	{
		HfLink *link = ((Server *) lfirst(server))->link;

		hf_put_integer_field(hf_link_begin(link, &close_method), 1, HF_WIRE_I64,
							 ((Server *) lfirst(server))->session);
		hf_link_send(link);
	}
}

static void
raise_refusals(const HfInstance *instance, HfBytes errors)
{
	HfBytes denials = hf_find_field(errors, 3, HF_WIRE_MAP);
	HfBytes violations = hf_find_field(errors, 2, HF_WIRE_LIST);

	if (hf_take_map(&denials) > 0)
	{
		hf_skip_value(&denials, HF_WIRE_STRUCT);
		hf_raise_security_error(instance, hf_take_integer(&denials));
	}
	if (hf_take_list(&violations, HF_WIRE_STRUCT) > 0)
	{
		HfBytes description = hf_find_field(violations, 3, HF_WIRE_BINARY);

		ereport(ERROR, (errcode(ERRCODE_CHECK_VIOLATION),
						errmsg("a row violates a constraint of the Accumulo table"),
						errdetail_internal("%s", hf_bytes_show(hf_take_binary(&description)))));
	}
}

/* A server lists the tablets that it lost, each with how many mutations it had applied. */
static void
note_applied(const Server *server, List *targets, HfBytes errors)
{
	HfBytes lost = hf_find_field(errors, 1, HF_WIRE_MAP);
	ListCell *cell;

	foreach(cell, targets)
	{
		if (((Target *) lfirst(cell))->server == server)
			((Target *) lfirst(cell))->applied = ((Target *) lfirst(cell))->sent;
	}
	for (int left = hf_take_map(&lost); left > 0; left--)
	{
		HfBytes end = hf_find_field(lost, 2, HF_WIRE_BINARY);
		HfBytes stop = end.data ? hf_bytes_with(hf_take_binary(&end), 0) : HF_NO_BYTES;
		int64 applied;

		hf_skip_value(&lost, HF_WIRE_STRUCT);
		applied = hf_take_integer(&lost);
		foreach(cell, targets)
		{
			Target *target = lfirst(cell);

			if (hf_bytes_equal(target->tablet->keys.stop, stop))
				target->applied = (int) Max(Min(applied, target->sent), 0);
		}
	}
}

/* Gives the mutations that are to be sent again, and why. */
static List *
send_round(HfMutationSender *sender, List *mutations, const char **failure)
{
	List *servers = NIL;
	List *targets = sort_into_tablets(sender, mutations, &servers);
	List *rest = NIL;
	ListCell *cell;

	send_all(sender, targets, servers);
	*failure = "A tablet has moved or split.";
	foreach(cell, servers)
	{
		const Server *server = lfirst(cell);
		HfBytes errors;

		if (hf_link_receive(server->link, &errors))
		{
			raise_refusals(sender->remote->instance, errors);
			note_applied(server, targets, errors);
		}
		else
			*failure = pstrdup(server->link->failure);
		hf_link_release(server->link);
	}
	foreach(cell, targets)
	{
		const Target *target = lfirst(cell);

		sender->applied += target->applied;
		rest = list_concat(rest, list_copy_tail(target->mutations, target->applied));
	}
	return rest;
}

static void
describe_progress(void *arg)
{
	const HfMutationSender *sender = arg;

	errcontext("sending " INT64_FORMAT
			   " changed rows to Accumulo, which has applied at least " INT64_FORMAT
			   " and cannot undo them",
			   sender->count, sender->applied);
}

void
hf_mutation_sender_finish(HfMutationSender *sender)
{
	MemoryContext round_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed mutations", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(round_context);
	ErrorContextCallback context = {error_context_stack, describe_progress, sender};

	error_context_stack = &context;
	for (int64 offset = 0; offset < hf_spool_size(sender->spool); MemoryContextReset(round_context))
	{
		int64 end = Min(offset + ROUND_BYTES, hf_spool_size(sender->spool));
		List *mutations = NIL;
		HfAttempts retry = {0};
		const char *failure;

		hf_report_bytes(offset, hf_spool_size(sender->spool));
		for (; offset < end; offset += VARSIZE(llast(mutations)))
			mutations = lappend(mutations, hf_spool_read_varlena(sender->spool, offset));
		while ((mutations = send_round(sender, mutations, &failure)))
			hf_tablets_relocate(sender->remote->instance, sender->remote->id, &retry, failure);
		CHECK_FOR_INTERRUPTS();
	}
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(round_context);
}
