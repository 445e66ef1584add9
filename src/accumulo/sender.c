/*
 * sender.c
 *		Gets mutations to the servers of their tablets.
 *
 * A round has one session for each server, and all are at work at once.
 */
#include "postgres.h"

#include "accumulo/sender.h"
#include "accumulo/tablets.h"

#define CALL_BYTES (512 * 1024)

static const HfAccumuloMethod start_method = {HF_SERVICE_INGEST, "startUpdate", 2, 1, 1};
static const HfAccumuloMethod apply_method = {HF_SERVICE_INGEST, "applyUpdates", 1,
											  .is_one_way = true};
static const HfAccumuloMethod close_method = {HF_SERVICE_INGEST, "closeUpdate", 2};

typedef struct Server
{
	HfLink *link;
	int64 session;
	List *targets;
	int targets_sent;
} Server;

typedef struct Target
{
	const HfTablet *tablet;
	List *mutations; /* HfOutgoingRows, whose bodies are the fields after the row */
	int sent;
	int applied;
} Target;

void
hf_mutation_sender_add(HfMutationSender *sender, HfBytes row, HfBytes entries, int count)
{
	StringInfo body = makeStringInfo();

	hf_put_binary_field(body, 2, entries);
	hf_put_integer_field(body, 4, HF_WIRE_I32, count);
	hf_put_stop(body);
	hf_outbox_add(sender->outbox, row, hf_bytes_of_buffer(body));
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
	List *targets = NIL;
	Target *target = NULL;
	ListCell *cell;

	foreach(cell, mutations)
	{
		HfBytes row = ((HfOutgoingRow *) lfirst(cell))->key;

		if (!target || !hf_key_before(row, target->tablet->keys.stop))
		{
			target = palloc0(sizeof(Target));
			target->tablet = hf_tablet_of(sender->instance, sender->table_id, row);
			targets = lappend(targets, target);
			if (target->tablet->server)
			{
				Server *server = session_on(sender->instance, servers, target->tablet->server);

				server->targets = lappend(server->targets, target);
			}
		}
		target->mutations = lappend(target->mutations, lfirst(cell));
	}
	return targets;
}

/* A server takes a tablet's mutations fastest in one run. */
static void
send_batch(const HfMutationSender *sender, Server *server)
{
	Target *target = list_nth(server->targets, server->targets_sent);
	StringInfo out = hf_link_begin(server->link, &apply_method);
	int last = Min(target->sent + sender->rows_per_call, list_length(target->mutations));
	int end = target->sent;

	for (int bytes = 0; end < last && bytes < CALL_BYTES; end++)
	{
		const HfOutgoingRow *row = list_nth(target->mutations, end);

		bytes += row->key.size + row->body.size;
	}
	hf_put_integer_field(out, 2, HF_WIRE_I64, server->session);
	hf_put_field(out, 3, HF_WIRE_STRUCT);
	hf_put_extent(out, sender->table_id, target->tablet);
	hf_put_list_field(out, 4, end - target->sent, HF_WIRE_STRUCT);
	for (; target->sent < end; target->sent++)
	{
		const HfOutgoingRow *row = list_nth(target->mutations, target->sent);

		hf_put_binary_field(out, 1, row->key);
		hf_bytes_append(out, row->body);
	}
	hf_link_send(server->link);
	server->targets_sent += end == list_length(target->mutations);
}

/* The servers take turns. */
static void
send_all(const HfMutationSender *sender, List *servers)
{
	for (int busy = list_length(servers); busy > 0;)
	{
		ListCell *cell;

		foreach(cell, servers)
		{
			Server *server = lfirst(cell);

			if (server->targets_sent == list_length(server->targets))
				continue;
			send_batch(sender, server);
			if (server->targets_sent < list_length(server->targets))
				continue;
			hf_put_integer_field(hf_link_begin(server->link, &close_method), 1, HF_WIRE_I64,
								 server->session);
			hf_link_send(server->link);
			busy--;
		}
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
note_applied(const Server *server, HfBytes errors)
{
	HfBytes lost = hf_find_field(errors, 1, HF_WIRE_MAP);
	ListCell *cell;

	foreach(cell, server->targets)
		((Target *) lfirst(cell))->applied = ((Target *) lfirst(cell))->sent;
	for (int left = hf_take_map(&lost); left > 0; left--)
	{
		HfBytes end = hf_find_field(lost, 2, HF_WIRE_BINARY);
		HfBytes stop = end.data ? hf_bytes_with(hf_take_binary(&end), 0) : HF_NO_BYTES;
		int64 applied;

		hf_skip_value(&lost, HF_WIRE_STRUCT);
		applied = hf_take_integer(&lost);
		foreach(cell, server->targets)
		{
			Target *target = lfirst(cell);

			if (hf_bytes_equal(target->tablet->keys.stop, stop))
				target->applied = (int) Max(Min(applied, target->sent), 0);
		}
	}
}

/* Gives the mutations that are to be sent again, and why. */
static List *
try_round(const HfMutationSender *sender, List *mutations, const char **failure)
{
	List *servers = NIL;
	List *targets = sort_into_tablets(sender, mutations, &servers);
	List *rest = NIL;
	ListCell *cell;

	send_all(sender, servers);
	*failure = "A tablet has moved or split.";
	foreach(cell, servers)
	{
		const Server *server = lfirst(cell);
		HfBytes errors;

		if (hf_link_receive(server->link, &errors))
		{
			raise_refusals(sender->instance, errors);
			note_applied(server, errors);
		}
		else
			*failure = pstrdup(server->link->failure);
		hf_link_release(server->link);
	}
	foreach(cell, targets)
	{
		const Target *target = lfirst(cell);

		hf_outbox_confirm(sender->outbox, target->applied);
		rest = list_concat(rest, list_copy_tail(target->mutations, target->applied));
	}
	return rest;
}

static void
send_round(void *arg, List *mutations)
{
	const HfMutationSender *sender = arg;
	HfRetry retry = {0};
	const char *failure;

	while ((mutations = try_round(sender, mutations, &failure)))
		hf_tablets_relocate(sender->instance, sender->table_id, &retry, failure);
}

void
hf_mutation_sender_finish(HfMutationSender *sender)
{
	hf_outbox_send(sender->outbox, send_round, sender);
}
