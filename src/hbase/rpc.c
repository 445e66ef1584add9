/*
 * rpc.c
 *		Calls to HBase's servers, over connections that are kept.
 *
 * Each way goes an int32 size, a header and a body after their varint sizes, and cells.
 */
#include "postgres.h"

#include <netdb.h>

#include "lib/ilist.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "hbase/rpc.h"
#include "hbase/login.h"
#include "net/endpoints.h"

/* Of a reply that concerns the connection. */
#define NO_CALL_ID PG_UINT32_MAX

#define MAX_IDLE_CHANNELS 32
#define MAX_SHORT_FRAME 256

const HfMethod hf_scan_method = {"ClientService", "Scan", &hb__scan_reply__descriptor};
const HfMethod hf_multi_method = {"ClientService", "Multi", &hb__multi_reply__descriptor};

typedef struct Channel
{
	dlist_node node;	   /* in the pool's idle ones, unless a call has it */
	MemoryContext context; /* holds this struct; deleting it disconnects */
	HfSocket *socket;
	const char *server;
	const char *service;
	int32 last_id;
	bool in_mid_message;
} Channel;

struct HfPool
{
	const HfLogin *login;
	const HfSecurity *security;
	bool wraps;
	MemoryContext context;
	int connect_timeout_ms;
	int read_timeout_ms;
	dlist_head idle; /* the last used first */
	int nidle;
	dlist_head calls;
	MemoryContextCallback cleanup;
};

struct HfCall
{
	dlist_node node;
	HfPool *pool;	  /* NULL once that is gone */
	Channel *channel; /* NULL unless a reply is due */
	const HfMethod *method;
	HfFailure failure; /* of sending */
	MemoryContextCallback cleanup;
};

/* After an error, a connection may be closed before the scans that used it. */
static void
forget_calls(void *arg)
{
	HfPool *pool = arg;
	dlist_iter iterator;

	dlist_foreach(iterator, &pool->calls)
		dlist_container(HfCall, node, iterator.cur)->pool = NULL;
}

HfPool *
hf_pool_create(const HfLogin *login)
{
	HfPool *pool = palloc0(sizeof(HfPool));

	pool->login = login;
	pool->security = hf_security_load(login, (HfService){.principal = "hbase/_HOST"});
	pool->context = CurrentMemoryContext;
	pool->connect_timeout_ms = hf_option_ms(&login->options, "connect_timeout");
	pool->read_timeout_ms = hf_option_ms(&login->options, "read_timeout");
	dlist_init(&pool->idle);
	dlist_init(&pool->calls);
	pool->cleanup = (MemoryContextCallback){.func = forget_calls, .arg = pool};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &pool->cleanup);
	return pool;
}

bool
hf_pool_wraps(const HfPool *pool)
{
	return pool->wraps;
}

/* A reply that is still due will be told by its id, and dropped. */
static void
release_channel(HfCall *call)
{
	HfPool *pool = call->pool;
	Channel *channel = call->channel;

	call->channel = NULL;
	if (!channel)
		return;
	if (channel->in_mid_message)
	{
		MemoryContextDelete(channel->context);
		return;
	}
	dlist_push_head(&pool->idle, &channel->node);
	if (++pool->nidle > MAX_IDLE_CHANNELS)
	{
		channel = dlist_tail_element(Channel, node, &pool->idle);
		dlist_delete(&channel->node);
		pool->nidle--;
		MemoryContextDelete(channel->context);
	}
}

static void
end_call(void *arg)
{
	HfCall *call = arg;

	if (!call->pool)
		return;
	release_channel(call);
	dlist_delete(&call->node);
}

HfCall *
hf_call_create(HfPool *pool)
{
	HfCall *call = palloc0(sizeof(HfCall));

	call->pool = pool;
	dlist_push_head(&pool->calls, &call->node);
	call->cleanup = (MemoryContextCallback){.func = end_call, .arg = call};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &call->cleanup);
	return call;
}

static Channel *
take_idle_channel(HfPool *pool, const char *server, const char *service)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &pool->idle)
	{
		Channel *channel = dlist_container(Channel, node, iterator.cur);

		if (strcmp(channel->server, server) == 0 && strcmp(channel->service, service) == 0)
		{
			dlist_delete(&channel->node);
			pool->nidle--;
			return channel;
		}
	}
	return NULL;
}

/* What broke one connection has usually broken the server's others. */
static bool
fail_channel(HfCall *call, HfFailure *failure, const char *action, const char *reason)
{
	Channel *channel = call->channel;

	CHECK_FOR_INTERRUPTS();
	hf_failure_set(failure, true, "Could not %s %s: %s.", action, channel->server, reason);
	failure->remedy = hf_socket_remedy(channel->socket);
	failure->passing = !failure->remedy;
	for (Channel *other;
		 (other = take_idle_channel(call->pool, channel->server, channel->service));)
		MemoryContextDelete(other->context);
	channel->in_mid_message = true;
	release_channel(call);
	return false;
}

static bool
open_channel(HfCall *call, const char *server, const char *service)
{
	HfPool *pool = call->pool;
	List *endpoints = hf_endpoints_parse(server, 0);
	const HfEndpoint *endpoint = endpoints ? linitial(endpoints) : NULL;
	MemoryContext caller;
	Channel *channel;
	bool unknown;

	if (!endpoint)
		return hf_failure_set(&call->failure, true, "The region is on no server.");
	caller = MemoryContextSwitchTo(
		AllocSetContextCreate(pool->context, "hivefed channel", ALLOCSET_SMALL_SIZES));
	channel = palloc(sizeof(Channel));
	*channel = (Channel){.context = CurrentMemoryContext,
						 .socket = hf_socket_create(pool->read_timeout_ms),
						 .server = pstrdup(server),
						 .service = service,
						 .in_mid_message = true};
	call->channel = channel;
	MemoryContextSwitchTo(caller);
	hf_socket_name_waits(channel->socket, HF_WAIT_HBASE);

	if (hf_socket_connect(channel->socket, endpoint->host, endpoint->port,
						  pool->connect_timeout_ms) &&
		hf_hbase_log_in(channel->socket, endpoint->host, service, pool->login, pool->security,
						&pool->wraps))
		return true;

	/* Most often, the cluster's own names for its hosts are not known outside it. */
	unknown = strcmp(hf_socket_error(channel->socket), gai_strerror(EAI_NONAME)) == 0;
	fail_channel(call, &call->failure, "connect to", hf_socket_error(channel->socket));
	call->failure.passing &= !unknown;
	return false;
}

static uint8 *
put_message(uint8 *out, const void *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	for (; size >= 0x80; size >>= 7)
		*out++ = (uint8) (size | 0x80);
	*out++ = (uint8) size;
	return out + protobuf_c_message_pack(message, out);
}

/* "frame" has room for the message and a short frame. */
static bool
write_call(HfCall *call, const void *message, HfBytes cells, uint8 *frame)
{
	Channel *channel = call->channel;
	Hb__BlockSize block = HB__BLOCK_SIZE__INIT;
	Hb__CallHeader header = HB__CALL_HEADER__INIT;
	size_t size;
	uint32 total;

	channel->last_id = channel->last_id % PG_INT32_MAX + 1;
	block.has_bytes = true;
	block.bytes = cells.size;
	header.id = channel->last_id;
	header.method = unconstify(char *, call->method->name);
	header.has_body = true;
	header.block = cells.size > 0 ? &block : NULL;
	header.timeout_ms = call->pool->read_timeout_ms;
	size = put_message(put_message(frame + sizeof(total), &header), message) - frame;
	total = pg_hton32(size - sizeof(total) + cells.size);
	memcpy(frame, &total, sizeof(total));

	channel->in_mid_message = !hf_socket_write(channel->socket, frame, size) ||
							  !hf_socket_write(channel->socket, cells.data, cells.size);
	return !channel->in_mid_message;
}

void
hf_call_send(HfCall *call, const char *server, const HfMethod *method, const void *message,
			 HfBytes cells)
{
	uint8 *frame = palloc(protobuf_c_message_get_packed_size(message) + MAX_SHORT_FRAME);

	release_channel(call);
	call->method = method;
	call->channel = take_idle_channel(call->pool, server, method->service);
	if ((call->channel || open_channel(call, server, method->service)) &&
		!write_call(call, message, cells, frame))
		fail_channel(call, &call->failure, "send to", hf_socket_error(call->channel->socket));
	pfree(frame);
}

void
hf_call_give_up(HfCall *call, const char *server, const HfMethod *method, const void *message)
{
	uint8 frame[2 * MAX_SHORT_FRAME];

	if (!call->pool || protobuf_c_message_get_packed_size(message) > MAX_SHORT_FRAME)
		return;
	release_channel(call);
	call->method = method;
	call->channel = take_idle_channel(call->pool, server, method->service);
	if (call->channel)
		write_call(call, message, HF_NO_BYTES, frame);
	release_channel(call);
}

int
hf_call_wait_for_any(List *calls)
{
	List *sockets = NIL;
	HfCall *first = linitial(calls);
	int ready;

	for (int i = 0; i < list_length(calls); i++)
	{
		const HfCall *call = list_nth(calls, i);

		if (!call->channel)
			return i;
		sockets = lappend(sockets, call->channel->socket);
	}
	ready = hf_socket_wait_any(sockets, first->pool->read_timeout_ms);
	if (ready < 0)
	{
		fail_channel(first, &first->failure, "read from", "no reply within \"read_timeout\"");
		first->failure.passing = false;
	}
	list_free(sockets);
	return Max(ready, 0);
}

static HfBytes
take_delimited(HfBytes *rest)
{
	HfBytes taken;
	uint64 size = 0;
	int length = 0;

	do
	{
		if (length == rest->size || length == 5)
			hf_hbase_malformed("reply");
		size |= (uint64) (rest->data[length] & 0x7f) << (7 * length);
	} while (rest->data[length++] & 0x80);
	if (size > (uint64) (rest->size - length))
		hf_hbase_malformed("reply");
	taken = (HfBytes){rest->data + length, (int) size};
	*rest = hf_bytes_from(*rest, length + taken.size);
	return taken;
}

static bool
read_frame(HfCall *call, HfBytes *frame)
{
	Channel *channel;
	uint8 prefix[sizeof(int32)];
	uint8 *data;
	uint64 size;

	hf_call_wait_for_any(list_make1(call));
	channel = call->channel;
	if (!channel)
		return false;
	channel->in_mid_message = true;
	if (!hf_socket_read(channel->socket, prefix, sizeof(prefix)))
		return fail_channel(call, &call->failure, "read from", hf_socket_error(channel->socket));
	size = hf_big_endian(prefix, sizeof(prefix));
	if (size >= MaxAllocSize)
		hf_hbase_malformed("reply");
	data = palloc(size);
	if (!hf_socket_read(channel->socket, data, size))
		return fail_channel(call, &call->failure, "read from", hf_socket_error(channel->socket));
	*frame = (HfBytes){data, (int) size};
	return true;
}

bool
hf_call_receive(HfCall *call, HfReply *reply)
{
	const Hb__ReplyHeader *header;
	HfBytes rest = HF_NO_BYTES;

	reply->message = NULL;
	do
	{
		if (!read_frame(call, &rest))
		{
			reply->failure = call->failure;
			return false;
		}
		header = hf_message_unpack(&hb__reply_header__descriptor, take_delimited(&rest));
		call->channel->in_mid_message = header->id == NO_CALL_ID;
	} while (header->id != (uint32) call->channel->last_id && header->id != NO_CALL_ID);
	release_channel(call);

	if (header->thrown)
		return hf_failure_thrown(&reply->failure, header->thrown->class_name,
								 header->thrown->trace);
	reply->message = hf_message_unpack(call->method->reply, take_delimited(&rest));
	reply->cells = rest;
	return true;
}
