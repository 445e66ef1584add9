/*
 * socket.c
 *		Non-blocking sockets whose every wait ends on cancel, timeout or
 *		termination.
 */
#include "postgres.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "net/pause.h"
#include "net/socket_layer.h"

#define LOOKUP_POLL_NS (20 * 1000 * 1000)

struct HfSocket
{
	int descriptor; /* -1 when closed */
	int timeout_ms;
	bool serves_interrupts;
	uint32 wait_event;
	HfSocketLayer *top; /* may be NULL */
	char error[512];
	const char *remedy;
	HfSocketFault fault;
	MemoryContextCallback cleanup;
};

/* In malloc'd memory, since the resolver's thread may outlive a cancelled query. */
typedef struct Lookup
{
	struct gaicb request;
	struct addrinfo hints;
	char service[16];
	char host[NI_MAXHOST];
} Lookup;

static bool
fail(HfSocket *sock, const char *reason)
{
	strlcpy(sock->error, reason, sizeof(sock->error));
	sock->remedy = NULL;
	return hf_socket_set_fault(sock, HF_SOCKET_OTHER);
}

bool
hf_socket_refuse(HfSocket *sock, const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sock->error, sizeof(sock->error), format, arguments);
	va_end(arguments);
	sock->remedy = remedy;
	return hf_socket_set_fault(sock, HF_SOCKET_OTHER);
}

bool
hf_socket_set_fault(HfSocket *sock, HfSocketFault fault)
{
	sock->fault = fault;
	return false;
}

static TimestampTz
deadline_after(int timeout_ms)
{
	return timeout_ms ? TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms) : DT_NOEND;
}

static bool
may_go_on(HfSocket *sock, TimestampTz deadline)
{
	if (sock->serves_interrupts)
		CHECK_FOR_INTERRUPTS();
	else if (hf_is_cancelled())
		return fail(sock, "interrupted");
	if (GetCurrentTimestamp() < deadline)
		return true;
	fail(sock, "timed out");
	return hf_socket_set_fault(sock, HF_SOCKET_SILENT);
}

static bool
wait_until_ready(HfSocket *sock, int event, int timeout_ms)
{
	TimestampTz deadline = deadline_after(timeout_ms);

	while (may_go_on(sock, deadline))
	{
		int events = event | WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (timeout_ms ? WL_TIMEOUT : 0);
		long remaining =
			timeout_ms ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline) : -1;

		if (WaitLatchOrSocket(MyLatch, events, sock->descriptor, remaining, sock->wait_event) &
			event)
			return true;
		ResetLatch(MyLatch);
	}
	return false;
}

bool
hf_socket_await(HfSocket *sock, int event)
{
	return wait_until_ready(sock, event, sock->timeout_ms);
}

/* After a failed system call: waits if that helps, and says whether to try again. */
static bool
may_retry(HfSocket *sock, int event)
{
	if (errno != EAGAIN && errno != EINTR)
		return fail(sock, strerror(errno));
	return hf_socket_await(sock, event);
}

void
hf_socket_push_layer(HfSocket *sock, HfSocketLayer *layer)
{
	layer->socket = sock;
	layer->below = sock->top;
	sock->top = layer;
}

void
hf_socket_close(HfSocket *sock)
{
	while (sock->top)
	{
		HfSocketLayer *layer = sock->top;

		sock->top = layer->below;
		layer->free(layer);
	}
	if (sock->descriptor < 0)
		return;
	close(sock->descriptor);
	ReleaseExternalFD();
	sock->descriptor = -1;
}

static void
close_with_context(void *sock)
{
	hf_socket_close(sock);
}

HfSocket *
hf_socket_create(int timeout_ms)
{
	HfSocket *sock = palloc0(sizeof(HfSocket));

	sock->descriptor = -1;
	sock->timeout_ms = timeout_ms;
	hf_socket_name_waits(sock, HF_WAIT_NETWORK);
	sock->cleanup.func = close_with_context;
	sock->cleanup.arg = sock;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &sock->cleanup);
	return sock;
}

void
hf_socket_serve_interrupts(HfSocket *sock)
{
	sock->serves_interrupts = true;
}

void
hf_socket_name_waits(HfSocket *sock, HfWait wait)
{
	sock->wait_event = hf_wait_event(wait);
}

int
hf_socket_swap_timeout(HfSocket *sock, int timeout_ms)
{
	int before = sock->timeout_ms;

	sock->timeout_ms = timeout_ms;
	return before;
}

/* Takes over a new descriptor, or reports why there is none. */
static bool
adopt(HfSocket *sock, int descriptor)
{
	if (descriptor < 0)
		return fail(sock, strerror(errno));
	if (!AcquireExternalFD())
	{
		close(descriptor);
		return fail(sock, "too many open connections; raise max_files_per_process");
	}
	sock->descriptor = descriptor;
	return pg_set_noblock(descriptor) || fail(sock, strerror(errno));
}

/* getaddrinfo() ignores signals, so a name is looked up by libc's thread while we poll. */
static struct addrinfo *
look_up(HfSocket *sock, const char *host, int port, int timeout_ms)
{
	const struct timespec poll_interval = {.tv_nsec = LOOKUP_POLL_NS};
	TimestampTz deadline = deadline_after(timeout_ms);
	Lookup *lookup = calloc(1, sizeof(Lookup));
	struct addrinfo *addresses = NULL;
	struct gaicb *request;
	int status;

	if (!lookup)
	{
		fail(sock, "out of memory");
		return NULL;
	}
	strlcpy(lookup->host, host, sizeof(lookup->host));
	snprintf(lookup->service, sizeof(lookup->service), "%d", port);
	lookup->hints.ai_socktype = SOCK_STREAM;
	lookup->hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
	status = getaddrinfo(lookup->host, lookup->service, &lookup->hints, &addresses);

	if (status == EAI_NONAME)
	{
		request = &lookup->request;
		request->ar_name = lookup->host;
		request->ar_service = lookup->service;
		request->ar_request = &lookup->hints;
		lookup->hints.ai_flags = AI_NUMERICSERV;
		status = getaddrinfo_a(GAI_NOWAIT, &request, 1, NULL);
		while (status == 0 && gai_error(request) == EAI_INPROGRESS)
		{
			if (!may_go_on(sock, deadline))
				return NULL; /* the thread still writes to the lookup, so it stays */
			pgstat_report_wait_start(sock->wait_event);
			gai_suspend((const struct gaicb *const *) &request, 1, &poll_interval);
			pgstat_report_wait_end();
		}
		if (status == 0)
		{
			/* This takes the resolver's lock, which its thread holds until it is through. */
			gai_cancel(request);
			status = gai_error(request);
		}
		addresses = request->ar_result;
	}
	free(lookup);

	if (status == 0)
		return addresses;
	fail(sock, gai_strerror(status));
	return NULL;
}

static bool
connect_to(HfSocket *sock, const struct addrinfo *address, int timeout_ms)
{
	const int on = 1;
	int error = 0;
	socklen_t size = sizeof(error);

	if (!adopt(sock, socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)))
		return false;
	setsockopt(sock->descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	setsockopt(sock->descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));

	if (connect(sock->descriptor, address->ai_addr, address->ai_addrlen) == 0)
		return true;
	if (errno != EINPROGRESS && errno != EINTR)
		return fail(sock, strerror(errno));
	if (!wait_until_ready(sock, WL_SOCKET_WRITEABLE, timeout_ms))
		return false;
	if (getsockopt(sock->descriptor, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
		error = errno;
	return error == 0 || fail(sock, strerror(error));
}

bool
hf_socket_resolve(HfSocket *sock, const char *host, int timeout_ms)
{
	struct addrinfo *addresses = look_up(sock, host, 0, timeout_ms);

	if (!addresses)
		return false;
	freeaddrinfo(addresses);
	return true;
}

bool
hf_socket_connect(HfSocket *sock, const char *host, int port, int timeout_ms)
{
	struct addrinfo *addresses;

	hf_socket_close(sock);
	sock->remedy = NULL;
	sock->fault = HF_SOCKET_OTHER;
	addresses = look_up(sock, host, port, timeout_ms);
	if (!addresses)
		return false;
	for (const struct addrinfo *address = addresses; address; address = address->ai_next)
	{
		if (connect_to(sock, address, timeout_ms))
			break;
		hf_socket_close(sock);
	}
	freeaddrinfo(addresses);
	return sock->descriptor >= 0;
}

int
hf_socket_pair(HfSocket *sock)
{
	int ends[2] = {-1, -1};

	hf_socket_close(sock);
	socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
	if (adopt(sock, ends[0]))
		return ends[1];
	if (ends[1] >= 0)
		close(ends[1]);
	return -1;
}

static ssize_t
read_through(HfSocket *sock, HfSocketLayer *layer, void *buffer, size_t size)
{
	ssize_t count;

	if (layer)
		return layer->read_some(layer, buffer, size);
	while ((count = recv(sock->descriptor, buffer, size, 0)) < 0)
	{
		if (!may_retry(sock, WL_SOCKET_READABLE))
			return -1;
	}
	if (count > 0)
		return count;
	fail(sock, "connection closed by the other side");
	return -1;
}

ssize_t
hf_layer_read_below(HfSocketLayer *layer, void *buffer, size_t size)
{
	return read_through(layer->socket, layer->below, buffer, size);
}

ssize_t
hf_socket_read_some(HfSocket *sock, void *buffer, size_t size)
{
	return read_through(sock, sock->top, buffer, size);
}

bool
hf_socket_read(HfSocket *sock, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;)
	{
		ssize_t count = hf_socket_read_some(sock, (char *) buffer + done, size - done);

		if (count < 0)
			return false;
		done += count;
	}
	return true;
}

static bool
write_through(HfSocket *sock, HfSocketLayer *layer, const void *buffer, size_t size)
{
	if (layer)
		return layer->write(layer, buffer, size);
	for (size_t done = 0; done < size;)
	{
		ssize_t count =
			send(sock->descriptor, (const char *) buffer + done, size - done, MSG_NOSIGNAL);

		if (count >= 0)
			done += count;
		else if (!may_retry(sock, WL_SOCKET_WRITEABLE))
			return false;
	}
	return true;
}

bool
hf_layer_write_below(HfSocketLayer *layer, const void *buffer, size_t size)
{
	return write_through(layer->socket, layer->below, buffer, size);
}

bool
hf_socket_write(HfSocket *sock, const void *buffer, size_t size)
{
	return write_through(sock, sock->top, buffer, size);
}

bool
hf_socket_send_descriptor(HfSocket *sock, int descriptor)
{
	union
	{
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = {.space = {0}};
	char byte = 0;
	struct iovec payload = {.iov_base = &byte, .iov_len = 1};
	struct msghdr message = {.msg_iov = &payload,
							 .msg_iovlen = 1,
							 .msg_control = &control,
							 .msg_controllen = sizeof(control)};

	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	control.header.cmsg_len = CMSG_LEN(sizeof(int));
	memcpy(CMSG_DATA(&control.header), &descriptor, sizeof(int));

	while (sendmsg(sock->descriptor, &message, MSG_NOSIGNAL) < 0)
	{
		if (!may_retry(sock, WL_SOCKET_WRITEABLE))
			return false;
	}
	return true;
}

int
hf_socket_descriptor(const HfSocket *sock)
{
	return sock->descriptor;
}

static bool
holds_input(const HfSocket *sock)
{
	for (HfSocketLayer *layer = sock->top; layer; layer = layer->below)
		if (layer->buffered(layer) > 0)
			return true;
	return false;
}

static void
poll_until(struct pollfd *descriptors, int count, TimestampTz deadline, uint32 wait_event)
{
	long left;
	int ready;

	do
	{
		TimestampTz now = GetCurrentTimestamp();

		left = TimestampDifferenceMilliseconds(
			now, Min(deadline, TimestampTzPlusMilliseconds(now, HF_POLL_MS)));
		pgstat_report_wait_start(wait_event);
		ready = poll(descriptors, count, (int) left);
		pgstat_report_wait_end();
		hf_check_after_poll();
	} while (ready <= 0 && left > 0);
}

int
hf_socket_wait_any(List *sockets, int timeout_ms)
{
	int count = list_length(sockets);
	struct pollfd *descriptors;
	int ready = -1;

	for (int i = 0; i < count; i++)
		if (holds_input(list_nth(sockets, i)))
			return i;

	descriptors = palloc(sizeof(struct pollfd) * count);
	for (int i = 0; i < count; i++)
		descriptors[i] = (struct pollfd){hf_socket_descriptor(list_nth(sockets, i)), POLLIN};
	poll_until(descriptors, count, deadline_after(timeout_ms),
			   ((HfSocket *) linitial(sockets))->wait_event);
	for (int i = 0; i < count && ready < 0; i++)
		if (descriptors[i].revents)
			ready = i;
	pfree(descriptors);
	return ready;
}

bool
hf_socket_next_packet(HfSocket *sock, uint32 *size)
{
	char unused;

	if (hf_socket_read_some(sock, &unused, 0) < 0)
		return false;
	*size = sock->top->buffered(sock->top);
	return true;
}

HfSocketFault
hf_socket_fault(const HfSocket *sock)
{
	return sock->fault;
}

const char *
hf_socket_remedy(const HfSocket *sock)
{
	return sock->remedy;
}

const char *
hf_socket_error(const HfSocket *sock)
{
	return sock->error;
}
