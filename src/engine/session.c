/*
 * session.c
 *		Serves one stream: reads its request, runs the query and sends the results.
 *
 * DuckDB's threads encode batches into a queue, and the session's thread only
 * sends.  A full queue pauses the query without holding a thread, so a cursor
 * that nobody fetches from costs the other streams nothing.
 */
#include "engine/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/message.h"
#include "engine/query.h"
#include "engine/scan.h"
#include "engine/write/write.h"

#define QUEUE_LIMIT ((size_t) 2 * 1024 * 1024)
#define SOCKET_BUFFER (2 * 1024 * 1024)

/* Less than this waits for the next tick, so that small batches share a system call. */
#define SEND_THRESHOLD ((size_t) 64 * 1024)
#define MESSAGES_PER_SEND 64

/* DuckDB tells of failure and completion only when asked. */
#define TICK_NANOSECONDS (5L * 1000 * 1000)
#define LAST_TICK_NANOSECONDS (20L * 1000)

#define PROGRESS_MICROSECONDS (250L * 1000)

typedef struct Session
{
	int stream;
	int wakeup; /* an eventfd */
	HfEngineRequest *request;
	HfWrite *write; /* NULL unless the rows go into files */
	bool sent_rows;
	int64_t next_report;
	uint64_t reported_bytes;

	GMutex lock; /* of the rest */
	GQueue queue;
	size_t queued_bytes;
	bool ended; /* all rows have been queued */
} Session;

static bool
fail_closed(GError **error)
{
	return hf_fail(error, HF_ERROR_IO, "the backend closed the stream");
}

static bool
receive(int stream, void *buffer, size_t length, GError **error)
{
	for (size_t done = 0; done < length;)
	{
		ssize_t count = read(stream, (char *) buffer + done, length - done);

		if (count > 0)
			done += (size_t) count;
		else if (count == 0 || errno != EINTR)
			return fail_closed(error);
	}
	return true;
}

static GBytes *
receive_message(int stream, uint32_t *kind, GError **error)
{
	HfMessageHeader header;
	g_autofree void *body = NULL;

	/* The backend may have made both ends non-blocking. */
	fcntl(stream, F_SETFL, 0);
	if (!receive(stream, &header, sizeof(header), error))
		return NULL;
	*kind = header.kind;
	if (header.length > HF_ENGINE_MAX_MESSAGE)
	{
		hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine received a malformed request");
		return NULL;
	}
	body = g_malloc(header.length);
	if (!receive(stream, body, header.length, error))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&body), header.length);
}

static bool
send_parts(int stream, struct iovec *parts, size_t count, GError **error)
{
	while (count > 0)
	{
		struct msghdr header = {.msg_iov = parts, .msg_iovlen = count};
		ssize_t result = sendmsg(stream, &header, MSG_NOSIGNAL);
		size_t sent = result > 0 ? (size_t) result : 0;

		if (result < 0 && errno != EINTR)
			return fail_closed(error);
		for (; count > 0 && sent >= parts->iov_len; parts++, count--)
			sent -= parts->iov_len;
		if (count > 0)
			*parts = (struct iovec){(char *) parts->iov_base + sent, parts->iov_len - sent};
	}
	return true;
}

/* Frees the message.  If the backend has gone there is nobody to tell. */
static void
send_alone(int stream, HfMessage *message)
{
	send_parts(stream, &(struct iovec){message, hf_message_size(message)}, 1, NULL);
	g_free(message);
}

static bool
queue_is_full(void *context)
{
	Session *session = context;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);

	return session->queued_bytes >= QUEUE_LIMIT;
}

static bool
queue_rows(void *context, duckdb_data_chunk chunk, uint32_t *next_row, GError **error)
{
	Session *session = context;
	HfScanCounters counters = hf_request_counters(session->request);
	HfMessage *message = hf_message_batch(chunk, next_row, &counters, error);
	bool worth_sending;

	if (message == NULL)
		return false;
	g_mutex_lock(&session->lock);
	g_queue_push_tail(&session->queue, message);
	session->queued_bytes += hf_message_size(message);
	worth_sending = session->queued_bytes >= SEND_THRESHOLD;
	g_mutex_unlock(&session->lock);
	if (worth_sending)
		eventfd_write(session->wakeup, 1);
	return true;
}

static bool
write_rows(void *context, duckdb_data_chunk chunk, uint32_t *next_row, GError **error)
{
	*next_row = (uint32_t) duckdb_data_chunk_get_size(chunk);
	return hf_write_chunk(((Session *) context)->write, chunk, error);
}

static void
end_queue(void *context)
{
	Session *session = context;

	g_mutex_lock(&session->lock);
	session->ended = true;
	g_mutex_unlock(&session->lock);
	eventfd_write(session->wakeup, 1);
}

/* Sends what is queued now, while the query fills the queue again. */
static bool
send_queue(Session *session, HfQuery *query, GError **error)
{
	GQueue messages;
	bool sent = true;

	g_mutex_lock(&session->lock);
	messages = session->queue;
	g_queue_init(&session->queue);
	session->queued_bytes = 0;
	g_mutex_unlock(&session->lock);
	hf_query_resume(query);

	for (GList *link = messages.head; link != NULL && sent;)
	{
		struct iovec parts[MESSAGES_PER_SEND];
		size_t count = 0;

		for (; link != NULL && count < MESSAGES_PER_SEND; link = link->next)
			parts[count++] = (struct iovec){link->data, hf_message_size(link->data)};
		session->sent_rows = true;
		sent = send_parts(session->stream, parts, count, error);
	}
	g_queue_clear_full(&messages, g_free);
	return sent;
}

static bool
wait_for_query(Session *session, GError **error)
{
	struct pollfd events[] = {{.fd = session->stream}, {.fd = session->wakeup, .events = POLLIN}};
	struct timespec tick = {0};
	eventfd_t wakeups;

	g_mutex_lock(&session->lock);
	tick.tv_nsec = session->ended ? LAST_TICK_NANOSECONDS : TICK_NANOSECONDS;
	g_mutex_unlock(&session->lock);

	ppoll(events, G_N_ELEMENTS(events), &tick, NULL);
	if (events[1].revents != 0)
		eventfd_read(session->wakeup, &wakeups);
	return events[0].revents == 0 || fail_closed(error);
}

/* For queries whose rows come late.  One that is paused says nothing, so its socket cannot fill. */
static void
report_progress(Session *session)
{
	HfScanCounters counters = hf_request_counters(session->request);
	int64_t now = g_get_monotonic_time();

	if (now < session->next_report || counters.bytes_done == session->reported_bytes)
		return;
	session->next_report = now + PROGRESS_MICROSECONDS;
	session->reported_bytes = counters.bytes_done;
	send_alone(session->stream, hf_message_progress(&counters));
}

/* Sends the rows and DONE.  A failure leaves the last word to the caller. */
static bool
run_query(Session *session, duckdb_connection connection, const char *sql, GError **error)
{
	HfResultSink queue = {session, queue_is_full, queue_rows, end_queue};
	HfResultSink files = {session, queue_is_full, write_rows, end_queue, true};
	HfQuery *query = hf_query_start(connection, sql, session->write ? &files : &queue, error);
	bool running = query != NULL;
	bool finished = false;

	session->next_report = g_get_monotonic_time() + PROGRESS_MICROSECONDS;
	while (running && !finished)
	{
		running = wait_for_query(session, error) && hf_query_check(query, &finished, error) &&
				  send_queue(session, query, error);
		report_progress(session);
	}
	if (running && session->write)
		running =
			hf_write_finish(session->write, &queue, error) && send_queue(session, query, error);
	if (running)
	{
		HfScanCounters counters = hf_request_counters(session->request);

		send_alone(session->stream, hf_message_done(&counters));
	}
	if (!g_error_matches(*error, HF_ERROR, HF_ERROR_OUT_OF_RANGE))
		hf_request_cancel(session->request); /* ends the waits of scans and their helpers */

	if (query != NULL)
		hf_query_free(query);
	g_queue_clear_full(&session->queue, g_free);
	session->queued_bytes = 0;
	session->ended = false;
	return running;
}

static bool
run_request(Session *session, duckdb_connection connection, GError **error)
{
	HfEngineRequest *request = session->request;

	hf_scan_attach(connection, request);
	if (run_query(session, connection, request->sql, error))
		return true;
	if (!g_error_matches(*error, HF_ERROR, HF_ERROR_OUT_OF_RANGE) || session->sent_rows ||
		request->wide_sql[0] == '\0')
		return false;
	g_clear_error(error);
	hf_request_reset_counters(request);
	return run_query(session, connection, request->wide_sql, error);
}

/* Takes a write's messages, if they come first. */
static HfEngineRequest *
receive_request(Session *session, duckdb_connection connection, GError **error)
{
	for (bool taken = true; taken;)
	{
		uint32_t kind = 0;
		g_autoptr(GBytes) message = receive_message(session->stream, &kind, error);

		if (message == NULL)
			return NULL;
		if (kind == HF_MESSAGE_REQUEST)
			return session->write == NULL || hf_write_end_rows(session->write, error)
					   ? hf_request_decode(message, error)
					   : NULL;
		if (kind == HF_MESSAGE_WRITE && session->write == NULL)
			taken = (session->write = hf_write_begin(connection, message, error)) != NULL;
		else if (kind == HF_MESSAGE_ROWS && session->write != NULL)
			taken = hf_write_rows(session->write, message, error);
		else
			taken =
				hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine received a malformed request");
	}
	return NULL;
}

static bool
serve(Session *session, duckdb_database database, GError **error)
{
	duckdb_connection connection;
	bool served;

	if (session->wakeup < 0 || duckdb_connect(database, &connection) != DuckDBSuccess)
		return hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine could not start a session");
	session->request = receive_request(session, connection, error);
	served = session->request != NULL && run_request(session, connection, error);
	if (session->write != NULL)
		hf_write_free(session->write, served);
	duckdb_disconnect(&connection);
	return served;
}

void
hf_session_serve(duckdb_database database, int stream)
{
	Session session = {.stream = stream, .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
	g_autoptr(GError) error = NULL;

	/* The kernel grants what it allows.  More room means fewer switches between processes. */
	setsockopt(stream, SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER}, sizeof(int));
	g_mutex_init(&session.lock);
	if (!serve(&session, database, &error))
		send_alone(stream, hf_message_error(error));
	g_mutex_clear(&session.lock);
	if (session.wakeup >= 0)
		close(session.wakeup);
	close(stream);
}

void
hf_session_refuse(int stream, const GError *reason)
{
	/* The backend reads only once it has written. */
	G_GNUC_UNUSED g_autoptr(GBytes) message = receive_message(stream, &(uint32_t){0}, NULL);

	send_alone(stream, hf_message_error(reason));
	close(stream);
}
