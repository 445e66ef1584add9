/*
 * zookeeper.c
 *		Reads nodes from a ZooKeeper ensemble.
 *
 * ZooKeeper's own C client believes the counts in a reply, so a damaged one would crash the
 * backend.  Each message follows its int32 size, and so does each string within it.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "libpq/pqformat.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"

#include "core/names.h"
#include "net/endpoints.h"
#include "net/socket.h"
#include "net/zookeeper.h"

#define SESSION_TIMEOUT_MS 30000
#define PASSWORD_BYTES 16

/* ZooKeeper's own default is 1 MB. */
#define MAX_REPLY_BYTES (64 * 1024 * 1024)

/* The call's id, the server's latest transaction, and the status. */
#define REPLY_HEADER_BYTES 16

typedef enum Operation
{
	CLOSE_SESSION = -11,
	GET_DATA = 4,
	GET_CHILDREN = 8
} Operation;

enum
{
	NO_NODE = -101,
	NOT_ALLOWED = -102,
	NEEDS_SASL = -124
};

struct HfZooKeeper
{
	List *endpoints;
	int timeout_ms;
	HfSocket *socket;
	bool is_idle; /* connected, and between two calls */
	const char *failure;
	uint32 last_id;
	MemoryContextCallback cleanup;
};

static void
malformed(void)
{
	ereport(ERROR, (errcode(ERRCODE_PROTOCOL_VIOLATION), errmsg("malformed reply from ZooKeeper")));
}

static int32
take_int32(StringInfo reply)
{
	if (reply->len - reply->cursor < (int) sizeof(int32))
		malformed();
	return (int32) pq_getmsgint(reply, sizeof(int32));
}

/* A size of -1 stands for no data. */
static bytea *
take_sized(StringInfo reply)
{
	int32 size = take_int32(reply);

	if (size < -1 || size > reply->len - reply->cursor)
		malformed();
	size = Max(size, 0);
	return cstring_to_text_with_len(pq_getmsgbytes(reply, size), size);
}

static bool
fail(HfZooKeeper *session, const char *reason)
{
	session->failure = reason;
	return false;
}

/* Puts the reply, of at least a header's size, in the place of the request. */
static bool
exchange(HfZooKeeper *session, StringInfo message)
{
	HfSocket *sock = session->socket;
	uint32 size = pg_hton32(message->len);

	session->is_idle = false;
	if (!hf_socket_write(sock, &size, sizeof(size)) ||
		!hf_socket_write(sock, message->data, message->len) ||
		!hf_socket_read(sock, &size, sizeof(size)))
		return fail(session, hf_socket_error(sock));
	size = pg_ntoh32(size);
	if (size < REPLY_HEADER_BYTES || size > MAX_REPLY_BYTES)
		return fail(session, "the reply is not ZooKeeper's, or is longer than 64 MB");
	resetStringInfo(message);
	enlargeStringInfo(message, (int) size);
	message->len = (int) size;
	session->is_idle = hf_socket_read(sock, message->data, size);
	return session->is_idle || fail(session, hf_socket_error(sock));
}

static bool
start_session(HfZooKeeper *session, const HfEndpoint *endpoint)
{
	static const char password[PASSWORD_BYTES];
	StringInfo message = makeStringInfo();

	session->is_idle = false;
	if (!hf_socket_connect(session->socket, endpoint->host, endpoint->port, session->timeout_ms))
		return fail(session, hf_socket_error(session->socket));
	pq_sendint32(message, 0); /* the protocol's version */
	pq_sendint64(message, 0); /* the latest transaction seen */
	pq_sendint32(message, SESSION_TIMEOUT_MS);
	pq_sendint64(message, 0); /* the session to resume */
	pq_sendint32(message, sizeof(password));
	pq_sendbytes(message, password, sizeof(password));
	pq_sendbyte(message, false); /* a server that has lost its quorum will not do */
	return exchange(session, message);
}

/* Otherwise the server would keep the session until it expires. */
static void
end_session(void *arg)
{
	const HfZooKeeper *session = arg;
	const uint32 message[] = {pg_hton32(2 * sizeof(uint32)), pg_hton32(session->last_id + 1),
							  pg_hton32((uint32) CLOSE_SESSION)};

	if (session->is_idle)
		hf_socket_write(session->socket, message, sizeof(message));
}

HfZooKeeper *
hf_zookeeper_open(List *endpoints, int timeout_ms)
{
	HfZooKeeper *session = palloc(sizeof(HfZooKeeper));

	*session = (HfZooKeeper){endpoints, timeout_ms, hf_socket_create(timeout_ms),
							 .cleanup = {.func = end_session, .arg = session}};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &session->cleanup);
	hf_socket_serve_interrupts(session->socket);
	hf_socket_name_waits(session->socket, HF_WAIT_ZOOKEEPER);
	return session;
}

static bool
try_call(HfZooKeeper *session, Operation operation, const char *path, StringInfo message)
{
	resetStringInfo(message);
	pq_sendint32(message, ++session->last_id);
	pq_sendint32(message, operation);
	pq_sendint32(message, strlen(path));
	appendStringInfoString(message, path);
	pq_sendbyte(message, false); /* no watch */
	return exchange(session, message);
}

/* If the session breaks, each server gets its turn. */
static StringInfo
call(HfZooKeeper *session, Operation operation, const char *path)
{
	StringInfo message = makeStringInfo();
	StringInfo failures;
	ListCell *cell;

	if (session->is_idle && try_call(session, operation, path, message))
		return message;
	failures = makeStringInfo();
	foreach(cell, session->endpoints)
	{
		const HfEndpoint *endpoint = lfirst(cell);

		if (start_session(session, endpoint) && try_call(session, operation, path, message))
			return message;
		appendStringInfo(failures, "%s%s:%d: %s.", failures->len ? " " : "", endpoint->host,
						 endpoint->port, session->failure);
	}
	ereport(ERROR, (errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
					errmsg("could not connect to ZooKeeper"), errdetail("%s", failures->data),
					errhint("Check the server's option \"zookeepers\".")));
}

/* What follows the reply's header, or NULL if there is no such node. */
static StringInfo
read_node(HfZooKeeper *session, Operation operation, const char *path)
{
	StringInfo reply = call(session, operation, path);
	int32 status;

	if ((uint32) take_int32(reply) != session->last_id)
		malformed();
	reply->cursor += sizeof(int64);
	status = take_int32(reply);
	if (status == NOT_ALLOWED || status == NEEDS_SASL)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("could not read ZooKeeper node \"%s\": permission denied",
							   hf_printable(path)),
						errhint("hivefed does not log in to ZooKeeper, so the node must be "
								"readable by anyone.")));
	if (status != 0 && status != NO_NODE)
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("could not read ZooKeeper node \"%s\": error code %d",
							   hf_printable(path), status)));
	return status == 0 ? reply : NULL;
}

bytea *
hf_zookeeper_get(HfZooKeeper *session, const char *path)
{
	StringInfo reply = read_node(session, GET_DATA, path);

	return reply ? take_sized(reply) : NULL;
}

List *
hf_zookeeper_children(HfZooKeeper *session, const char *path)
{
	StringInfo reply = read_node(session, GET_CHILDREN, path);
	List *names = NIL;

	for (uint32 left = reply ? take_int32(reply) : 0; left > 0; left--)
		names = lappend(names, text_to_cstring(take_sized(reply)));
	return names;
}
