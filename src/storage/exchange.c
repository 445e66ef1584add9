/*
 * exchange.c
 *		Series of HTTP requests to a store, run side by side, with retries.
 */
#include "storage/exchange.h"

#include "storage/thread.h"
#include "storage/transfer.h"

#define POLL_MS 50
#define FIRST_PAUSE_MS 50
#define LONGEST_PAUSE_MS 5000
#define SHORT_RETRIES 3
#define LONG_RETRIES 10

#define TRANSFER_BUFFER_BYTES (256L * 1024)

/* A listing of some 400,000 files. */
#define MAX_REPLY_BYTES ((size_t) 128 << 20)

/* A call of hf_exchange_run(). */
typedef struct Run
{
	CURLM *multi;
	GPtrArray *active; /* exchanges with a transfer, or in a pause */
	bool failed;
} Run;

static void
free_multi(void *multi)
{
	curl_multi_cleanup(multi);
}

/* Each thread keeps its connections from query to query. */
static GPrivate kept = G_PRIVATE_INIT(free_multi);

_Thread_local void (*hf_storage_wait_hook)(bool waiting);
static _Thread_local int64_t silence;

/* A connection on which one role has shown its certificate serves no other. */
static CURLM *
thread_multi(const HfStorage *storage)
{
	static _Thread_local unsigned long certified_role;

	if (hf_storage_setting(storage, HF_SETTING_CERTIFICATE))
	{
		unsigned long role = strtoul(hf_storage_setting(storage, HF_SETTING_ROLE), NULL, 10);

		if (role != certified_role)
			hf_storage_close_connections();
		certified_role = role;
	}
	if (!g_private_get(&kept))
		g_private_set(&kept, hf_transfers_create(HF_STORAGE_REQUESTS));
	return g_private_get(&kept);
}

void
hf_storage_close_connections(void)
{
	g_private_replace(&kept, NULL);
}

static size_t
receive(char *bytes, size_t one, size_t length, void *argument)
{
	HfExchange *exchange = argument;

	curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &exchange->status);
	if (exchange->target && exchange->status / 100 == 2)
	{
		if (exchange->received < exchange->target_size)
			memcpy(exchange->target + exchange->received, bytes,
				   MIN(length, exchange->target_size - exchange->received));
	}
	else if (exchange->reply->len < MAX_REPLY_BYTES)
		g_string_append_len(exchange->reply, bytes, (gssize) length);
	exchange->received += length;
	exchange->progress_time = g_get_monotonic_time();
	return exchange->received <= exchange->target_size + MAX_REPLY_BYTES ? length : 0;
}

static size_t
send_body(char *buffer, size_t one, size_t room, void *argument)
{
	HfExchange *exchange = argument;
	size_t length = MIN(room, exchange->body_size - exchange->body_sent);

	memcpy(buffer, exchange->body + exchange->body_sent, length);
	exchange->body_sent += length;
	exchange->progress_time = g_get_monotonic_time();
	return length;
}

/* libcurl starts again when a kept connection turns out to be closed. */
static int
rewind_body(void *argument, curl_off_t offset, int origin)
{
	((HfExchange *) argument)->body_sent = (size_t) offset;
	return CURL_SEEKFUNC_OK;
}

static long
milliseconds(const HfStorage *storage, const char *key)
{
	return strtol(hf_storage_setting(storage, key), NULL, 10);
}

static void
set_up(const HfExchange *exchange)
{
	const HfStorage *storage = exchange->storage;
	HfTransferSettings settings = {milliseconds(storage, HF_SETTING_CONNECT_TIMEOUT)};

	if (!exchange->is_public)
	{
		settings.ca_file = hf_storage_setting(storage, HF_SETTING_CA_FILE);
		settings.certificate = hf_storage_setting(storage, HF_SETTING_CERTIFICATE);
		settings.key = hf_storage_setting(storage, HF_SETTING_KEY);
		settings.key_password = hf_storage_setting(storage, HF_SETTING_KEY_PASSWORD);
	}
	hf_transfer_set_up(exchange->transfer, &settings);
}

void
hf_exchange_request(HfExchange *exchange, const char *method, const char *url)
{
	CURL *transfer = exchange->transfer;
	const char *host = strstr(url, "//") + 2;

	exchange->origin = g_strndup(url, host - url + strcspn(host, "/?"));
	set_up(exchange);
	curl_easy_setopt(transfer, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(transfer, CURLOPT_URL, url);
	curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, method);
	curl_easy_setopt(transfer, CURLOPT_NOBODY, (long) (strcmp(method, "HEAD") == 0));
	curl_easy_setopt(transfer, CURLOPT_PRIVATE, exchange);
	curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, exchange->failure);
	curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(transfer, CURLOPT_WRITEDATA, exchange);
	if (exchange->target_size > TRANSFER_BUFFER_BYTES)
		curl_easy_setopt(transfer, CURLOPT_BUFFERSIZE, TRANSFER_BUFFER_BYTES);
	if (method[0] == 'P')
		hf_exchange_send(exchange, "", 0);
}

void
hf_exchange_add_header(HfExchange *exchange, const char *format, ...)
{
	g_autofree char *header = NULL;
	va_list arguments;

	va_start(arguments, format);
	header = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	exchange->headers = curl_slist_append(exchange->headers, header);
	curl_easy_setopt(exchange->transfer, CURLOPT_HTTPHEADER, exchange->headers);
}

void
hf_exchange_send(HfExchange *exchange, const char *bytes, size_t length)
{
	CURL *transfer = exchange->transfer;

	exchange->body = bytes;
	exchange->body_size = length;
	exchange->body_sent = 0;
	curl_easy_setopt(transfer, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(transfer, CURLOPT_INFILESIZE_LARGE, (curl_off_t) length);
	curl_easy_setopt(transfer, CURLOPT_UPLOAD_BUFFERSIZE, TRANSFER_BUFFER_BYTES);
	curl_easy_setopt(transfer, CURLOPT_READFUNCTION, send_body);
	curl_easy_setopt(transfer, CURLOPT_READDATA, exchange);
	curl_easy_setopt(transfer, CURLOPT_SEEKFUNCTION, rewind_body);
	curl_easy_setopt(transfer, CURLOPT_SEEKDATA, exchange);
}

const char *
hf_exchange_header(const HfExchange *exchange, const char *name)
{
	struct curl_header *header;

	return curl_easy_header(exchange->transfer, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
			   ? header->value
			   : "";
}

HfNextStep
hf_exchange_reject(HfExchange *exchange, const char *store, const char *option)
{
	long status = exchange->status;

	hf_fail(&exchange->error, status == 401 || status == 403 ? HF_ERROR_DENIED : HF_ERROR_IO,
			"%s gave an answer that is not %s's, with HTTP status %ld", exchange->origin, store,
			status);
	hf_error_set_hint(&exchange->error, "Check the server option \"%s\".", option);
	return status == 503 || status == 429 ? HF_STEP_RETRY_LONG
		   : status >= 500				  ? HF_STEP_RETRY
										  : HF_STEP_END;
}

static void
end_transfer(Run *run, HfExchange *exchange)
{
	if (!exchange->transfer)
		return;
	curl_multi_remove_handle(run->multi, exchange->transfer);
	g_clear_pointer(&exchange->transfer, curl_easy_cleanup);
	g_clear_pointer(&exchange->headers, curl_slist_free_all);
	g_clear_pointer(&exchange->origin, g_free);
	g_string_free(exchange->reply, true);
}

static void
end_exchange(Run *run, HfExchange *exchange)
{
	end_transfer(run, exchange);
	g_clear_pointer(&exchange->onward, g_free);
	g_ptr_array_remove_fast(run->active, exchange);
	run->failed |= exchange->error != NULL;
}

static void
start_transfer(Run *run, HfExchange *exchange)
{
	exchange->transfer = curl_easy_init();
	exchange->reply = g_string_new("");
	exchange->target = NULL;
	exchange->target_size = exchange->received = 0;
	exchange->status = 0;
	exchange->failure[0] = '\0';
	exchange->progress_time = g_get_monotonic_time();
	exchange->prepare(exchange);
	if (!exchange->error && curl_multi_add_handle(run->multi, exchange->transfer) != CURLM_OK)
		hf_fail(&exchange->error, HF_ERROR_IO, "libcurl could not start a transfer");
	if (exchange->error)
		end_exchange(run, exchange);
}

static void
explain_failure(HfExchange *exchange, CURLcode outcome)
{
	const char *reason = exchange->failure[0] ? exchange->failure : curl_easy_strerror(outcome);
	const char *hint = "Check the address, and that the service is running.";

	if (outcome == CURLE_WRITE_ERROR)
	{
		reason = "the reply is more than 128 MB too long";
		hint = "Spread the files over several partitions.";
	}
	else if (hf_transfer_remedy(outcome, reason))
		hint = hf_transfer_remedy(outcome, reason);
	else if (exchange->timed_out)
		hint = "If it is only slow, raise the server option connect_timeout or read_timeout.";
	hf_fail(&exchange->error, HF_ERROR_UNREACHABLE, "%s %s: %s",
			exchange->status >= 200 ? "incomplete reply from" : "could not reach", exchange->origin,
			reason);
	hf_error_set_hint(&exchange->error, "%s", hint);
}

static void
conclude(Run *run, HfExchange *exchange, CURLcode outcome)
{
	HfNextStep step;
	int pause_ms = 0;

	curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &exchange->status);
	exchange->timed_out = outcome == CURLE_OPERATION_TIMEDOUT;
	if (outcome != CURLE_OK)
		explain_failure(exchange, outcome);
	step = exchange->conclude(exchange);

	if (step == HF_STEP_END || (step == HF_STEP_RETRY && exchange->retries >= SHORT_RETRIES) ||
		(step == HF_STEP_RETRY_LONG && exchange->retries >= LONG_RETRIES))
	{
		end_exchange(run, exchange);
		return;
	}
	if (step != HF_STEP_NEXT)
	{
		pause_ms = MIN(FIRST_PAUSE_MS << exchange->retries, LONGEST_PAUSE_MS);
		exchange->retries++;
	}
	g_clear_error(&exchange->error);
	end_transfer(run, exchange);

	/* Requests that failed together should not come back together. */
	exchange->resume_time =
		g_get_monotonic_time() + (int64_t) (pause_ms * g_random_double_range(750, 1250));
}

int
hf_storage_silence_ms(void)
{
	return (int) (silence / G_TIME_SPAN_MILLISECOND);
}

static bool
may_go_on(HfExchange *exchange, int64_t now)
{
	bool goes_on;

	silence = exchange->transfer ? now - exchange->progress_time : 0;
	goes_on = !exchange->error && hf_storage_check(exchange->storage, &exchange->error);
	silence = 0;
	return goes_on;
}

/* Starts the requests that are due, and ends those that have stalled. */
static void
attend(Run *run)
{
	int64_t now = g_get_monotonic_time();

	for (guint i = run->active->len; i-- > 0;)
	{
		HfExchange *exchange = run->active->pdata[i];
		long timeout = milliseconds(exchange->storage, HF_SETTING_READ_TIMEOUT);

		if (!may_go_on(exchange, now))
			end_exchange(run, exchange);
		else if (!exchange->transfer && now >= exchange->resume_time)
			start_transfer(run, exchange);
		else if (exchange->transfer && timeout > 0 &&
				 now - exchange->progress_time > timeout * G_TIME_SPAN_MILLISECOND)
			conclude(run, exchange, CURLE_OPERATION_TIMEDOUT);
	}
}

/* Does what needs no wait, and tells whether a transfer ended. */
static bool
advance(Run *run)
{
	const CURLMsg *message;
	bool ended = false;
	int count;

	hf_transfers_advance(run->multi);
	while ((message = curl_multi_info_read(run->multi, &count)))
	{
		char *exchange;

		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
		conclude(run, (HfExchange *) exchange, message->data.result);
		ended = true;
	}
	return ended;
}

static void
wait_for_transfers(Run *run)
{
	if (hf_storage_wait_hook)
		hf_storage_wait_hook(true);
	curl_multi_poll(run->multi, NULL, 0, POLL_MS, NULL);
	if (hf_storage_wait_hook)
		hf_storage_wait_hook(false);
}

static void
run_exchanges(char *exchanges, size_t size, size_t count, bool stop_on_failure)
{
	g_autoptr(GPtrArray) active = g_ptr_array_new();
	Run run = {count > 0 ? thread_multi(((HfExchange *) exchanges)->storage) : NULL, active};
	size_t next = 0;

	for (;;)
	{
		while (next < count && active->len < HF_STORAGE_REQUESTS &&
			   !(stop_on_failure && run.failed))
			g_ptr_array_add(active, exchanges + size * next++);
		if (active->len == 0)
			return;
		attend(&run);
		if (!advance(&run) && active->len > 0)
			wait_for_transfers(&run);
	}
}

void
hf_exchange_run_each(void *exchanges, size_t size, size_t count)
{
	run_exchanges(exchanges, size, count, false);
}

bool
hf_exchange_run(void *exchanges, size_t size, size_t count, GError **error)
{
	bool succeeded = true;

	run_exchanges(exchanges, size, count, true);
	for (size_t i = 0; i < count; i++)
	{
		HfExchange *exchange = (HfExchange *) ((char *) exchanges + size * i);

		if (exchange->error && succeeded)
		{
			g_propagate_error(error, g_steal_pointer(&exchange->error));
			succeeded = false;
		}
		g_clear_error(&exchange->error);
	}
	return succeeded;
}
