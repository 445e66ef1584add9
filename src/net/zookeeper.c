/*
 * zookeeper.c
 *		Reads nodes from a ZooKeeper ensemble, with the library that starts no thread.
 */
#include "postgres.h"

#include <glib.h>
#include <netdb.h>
#include <sys/socket.h>
#include <zookeeper/zookeeper.h>

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/compat.h"
#include "net/endpoints.h"
#include "net/socket.h"
#include "net/zookeeper.h"

#define SESSION_TIMEOUT_MS 30000
#define WAIT_SLICE_MS 100

struct HfZooKeeper
{
	zhandle_t *handle;
	int timeout_ms;
	MemoryContextCallback cleanup;

	/* Of the call under way. */
	bool answered;
	int status;
	bytea *data;
};

static void
close_session(void *arg)
{
	HfZooKeeper *session = arg;

	session->answered = true;
	if (session->handle)
		zookeeper_close(session->handle);
	session->handle = NULL;
}

/* The library calls it, so it raises no error. */
static void
take_answer(int status, const char *value, int size, const struct Stat *stat, const void *arg)
{
	HfZooKeeper *session = (HfZooKeeper *) arg;

	if (session->answered)
		return;
	session->answered = true;
	session->status = status;
	if (status != ZOK)
		return;
	size = Max(size, 0);
	session->data = palloc_extended(VARHDRSZ + size, MCXT_ALLOC_NO_OOM | MCXT_ALLOC_HUGE);
	if (!session->data)
		session->status = ZSYSTEMERROR;
	else
	{
		SET_VARSIZE(session->data, VARHDRSZ + size);
		memcpy(VARDATA(session->data), size ? value : "", size);
	}
}

/* Gives the names as one value, each after a slash, which no name holds. */
static void
take_children(int status, const struct String_vector *names, const void *arg)
{
	GString *joined = g_string_new(NULL);

	for (int i = 0; status == ZOK && i < names->count; i++)
		g_string_append_printf(joined, "/%s", names->data[i]);
	take_answer(status, joined->str, (int) joined->len, NULL, arg);
	g_string_free(joined, true);
}

static int
read_node(HfZooKeeper *session, const char *path, bool children)
{
	TimestampTz start = GetCurrentTimestamp();
	int status;

	session->answered = false;
	status = children ? zoo_aget_children(session->handle, path, false, take_children, session)
					  : zoo_aget(session->handle, path, false, take_answer, session);
	while (!session->answered && (status == ZOK || status == ZNOTHING))
	{
		struct pollfd socket = {0};
		struct timeval patience;
		int interest;

		if (session->timeout_ms &&
			TimestampDifferenceExceeds(start, GetCurrentTimestamp(), session->timeout_ms))
			return ZOPERATIONTIMEOUT;
		status = zookeeper_interest(session->handle, &socket.fd, &interest, &patience);
		socket.events = (short) ((interest & ZOOKEEPER_READ ? POLLIN : 0) |
								 (interest & ZOOKEEPER_WRITE ? POLLOUT : 0));
		if (status == ZOK && hf_wait_for_any(&socket, 1, WAIT_SLICE_MS, HF_WAIT_ZOOKEEPER))
			status = zookeeper_process(session->handle,
									   (socket.revents & ~POLLOUT ? ZOOKEEPER_READ : 0) |
										   (socket.revents & POLLOUT ? ZOOKEEPER_WRITE : 0));
	}
	return session->answered ? session->status : status;
}

/*
 * The library's own lookup of a name cannot be cancelled, and it does not say why a
 * connection failed.  So it gets an address that is known to answer.
 */
static char *
find_address(HfSocket *probe, const HfEndpoint *endpoint, int timeout_ms)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST];
	bool found =
		hf_socket_connect(probe, endpoint->host, endpoint->port, timeout_ms) &&
		getpeername(hf_socket_descriptor(probe), (struct sockaddr *) &address, &size) == 0 &&
		getnameinfo((struct sockaddr *) &address, size, host, sizeof(host), NULL, 0,
					NI_NUMERICHOST) == 0;

	hf_socket_close(probe);
	return found ? psprintf("%s:%d", host, endpoint->port) : NULL;
}

HfZooKeeper *
hf_zookeeper_open(List *endpoints, int timeout_ms)
{
	HfZooKeeper *session = palloc0(sizeof(HfZooKeeper));
	HfSocket *probe = hf_socket_create(timeout_ms);
	StringInfo failures = makeStringInfo();
	ListCell *cell;

	session->timeout_ms = timeout_ms;
	session->cleanup = (MemoryContextCallback){.func = close_session, .arg = session};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &session->cleanup);
	hf_socket_serve_interrupts(probe);
	hf_socket_name_waits(probe, HF_WAIT_ZOOKEEPER);
	zoo_set_debug_level(0);

	foreach(cell, endpoints)
	{
		const HfEndpoint *endpoint = lfirst(cell);
		const char *address = find_address(probe, endpoint, timeout_ms);
		int status = ZSYSTEMERROR;

		if (address)
			session->handle = zookeeper_init(address, NULL, SESSION_TIMEOUT_MS, NULL, NULL, 0);
		if (session->handle)
			status = read_node(session, "/", false);
		if (status == ZOK || status == ZNOAUTH)
			return session;
		close_session(session);
		appendStringInfo(failures, "%s%s:%d: %s.", failures->len ? " " : "", endpoint->host,
						 endpoint->port, address ? zerror(status) : hf_socket_error(probe));
	}
	ereport(ERROR, (errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
					errmsg("could not connect to ZooKeeper"), errdetail("%s", failures->data),
					errhint("Check the server's option \"zookeepers\".")));
}

static bytea *
require_answer(HfZooKeeper *session, const char *path, bool children)
{
	int status = read_node(session, path, children);

	if (status != ZOK && status != ZNONODE)
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("could not read ZooKeeper node \"%s\": %s", path, zerror(status))));
	return status == ZOK ? session->data : NULL;
}

bytea *
hf_zookeeper_get(HfZooKeeper *session, const char *path)
{
	return require_answer(session, path, false);
}

List *
hf_zookeeper_children(HfZooKeeper *session, const char *path)
{
	const bytea *joined = require_answer(session, path, true);
	char *rest = joined ? text_to_cstring(joined) : NULL;
	List *names = NIL;

	for (strsep(&rest, "/"); rest;)
		names = lappend(names, strsep(&rest, "/"));
	return names;
}
