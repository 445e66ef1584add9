/*
 * http.c
 *		Concurrent HTTP calls on libcurl, with streamed replies and waits that honour cancel.
 */
#include "postgres.h"

#include <glib.h>

#include "lib/ilist.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "core/names.h"
#include "core/spool.h"
#include "net/http.h"
#include "net/pause.h"
#include "storage/transfer.h"

/* A transfer pauses while this much of it is unread. */
#define INBOX_SIZE (128 * 1024)

#define IDLE_CONNECTIONS 8L

struct HfHttpClient
{
	HfHttpSettings settings;
	CURLM *multi;
	dlist_head calls; /* those with a transfer */
	MemoryContextCallback cleanup;
};

struct HfHttpCall
{
	dlist_node node;
	HfHttpClient *client; /* NULL once the transfer has ended */
	const char *server_name;
	MemoryContext context;
	CURL *transfer;
	struct curl_slist *headers;

	long status;
	CURLcode outcome;
	char error[CURL_ERROR_SIZE];

	/* What was received and not read: the backlog, if there is one, and then the inbox. */
	HfSpool *backlog;
	int64 backlog_read;
	char *inbox;
	size_t inbox_used;
	bool paused;
	bool was_sent;

	MemoryContextCallback cleanup;
};

static bool
has_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;
	bool found = curl_url_get(url, part, &text, 0) == CURLUE_OK;

	curl_free(text);
	return found;
}

const char *
hf_http_url_fault(const char *url)
{
	CURLU *parsed = curl_url();
	const char *fault = NULL;

	if ((strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0) ||
		curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK)
		fault = "It must be a URL that starts with http:// or https://.";
	else if (has_part(parsed, CURLUPART_USER))
		fault = "A user and a password belong in a user mapping.";
	else if (strpbrk(url, "?#"))
		fault = "It must not have a query or a fragment.";
	curl_url_cleanup(parsed);
	return fault;
}

static void
end_transfer(HfHttpCall *call, CURLcode outcome)
{
	if (!call->client)
		return;
	curl_easy_getinfo(call->transfer, CURLINFO_RESPONSE_CODE, &call->status);
	curl_multi_remove_handle(call->client->multi, call->transfer);
	curl_easy_cleanup(call->transfer);
	curl_slist_free_all(call->headers);
	dlist_delete(&call->node);
	ReleaseExternalFD();
	call->client = NULL;
	call->outcome = outcome;
}

static void
abandon_call(void *call)
{
	end_transfer(call, CURLE_ABORTED_BY_CALLBACK);
}

static void
close_client(void *arg)
{
	HfHttpClient *client = arg;

	while (!dlist_is_empty(&client->calls))
		abandon_call(dlist_head_element(HfHttpCall, node, &client->calls));
	curl_multi_cleanup(client->multi);
}

HfHttpClient *
hf_http_client_create(const HfHttpSettings *settings)
{
	HfHttpClient *client = palloc0(sizeof(HfHttpClient));

	client->settings = *settings;
	dlist_init(&client->calls);
	client->multi = hf_transfers_create(IDLE_CONNECTIONS);
	if (!client->multi)
		elog(ERROR, "could not initialize libcurl");
	client->cleanup = (MemoryContextCallback){.func = close_client, .arg = client};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &client->cleanup);
	return client;
}

/* Runs inside libcurl, so it must neither allocate nor raise an error. */
static size_t
receive(char *data, size_t one, size_t size, void *arg)
{
	HfHttpCall *call = arg;

	if (size > INBOX_SIZE - call->inbox_used)
	{
		call->paused = true;
		return CURL_WRITEFUNC_PAUSE;
	}
	memcpy(call->inbox + call->inbox_used, data, size);
	call->inbox_used += size;
	return size;
}

static void
apply_settings(CURL *transfer, const HfHttpSettings *settings)
{
	const HfTlsSettings *tls = &settings->security->tls_settings;

	hf_transfer_set_up(transfer,
					   &(HfTransferSettings){settings->connect_timeout_ms, tls->ca_file,
											 tls->certificate, tls->key, tls->key_password});
	curl_easy_setopt(transfer, CURLOPT_BUFFERSIZE, INBOX_SIZE / 2L);
	if (settings->token)
	{
		curl_easy_setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
		curl_easy_setopt(transfer, CURLOPT_XOAUTH2_BEARER, settings->token);
	}
	else if (settings->user)
	{
		curl_easy_setopt(transfer, CURLOPT_USERNAME, settings->user);
		curl_easy_setopt(transfer, CURLOPT_PASSWORD, settings->password);
	}
}

/* Does what needs no wait. */
static void
advance(HfHttpClient *client)
{
	CURLMcode code = hf_transfers_advance(client->multi);
	const CURLMsg *message;
	int count;

	if (code != CURLM_OK)
		elog(ERROR, "libcurl failed: %s", curl_multi_strerror(code));

	while ((message = curl_multi_info_read(client->multi, &count)))
	{
		char *call;

		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
		end_transfer((HfHttpCall *) call, message->data.result);
	}
}

/* NULL without Kerberos.  Each request has its own token: a cookie could be replayed. */
static char *
kerberos_host(const HfSecurity *security, const char *url)
{
	char *host = NULL;

	if (!security->kerberos ||
		!g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL))
		return NULL;
	return hf_adopt_string(host);
}

static int
refuse_to_repeat(void *arg, char *peer, char *own, int peer_port, int own_port)
{
	HfHttpCall *call = arg;

	if (call->was_sent)
		return CURL_PREREQFUNC_ABORT;
	call->was_sent = true;
	return CURL_PREREQFUNC_OK;
}

static HfHttpCall *
start_call(HfHttpClient *client, HfHttpRequest request, const char *token)
{
	HfHttpCall *call = palloc0(sizeof(HfHttpCall));
	const StringInfoData *body = request.body;
	const char *type_header = body ? psprintf("Content-Type: %s", request.content_type) : NULL;
	const char *login_header = token ? psprintf("Authorization: %s", token) : NULL;

	call->server_name = pstrdup(client->settings.server_name);
	call->context = CurrentMemoryContext;
	call->inbox = palloc(INBOX_SIZE);
	if (!AcquireExternalFD())
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_RESOURCES),
						errmsg("too many open connections to server \"%s\"", call->server_name),
						errhint("Raise max_files_per_process.")));
	call->client = client;
	call->transfer = curl_easy_init();
	dlist_push_tail(&client->calls, &call->node);
	call->cleanup = (MemoryContextCallback){.func = abandon_call, .arg = call};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &call->cleanup);

	apply_settings(call->transfer, &client->settings);
	curl_easy_setopt(call->transfer, CURLOPT_URL, request.url);
	curl_easy_setopt(call->transfer, CURLOPT_PRIVATE, call);
	curl_easy_setopt(call->transfer, CURLOPT_ERRORBUFFER, call->error);
	curl_easy_setopt(call->transfer, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(call->transfer, CURLOPT_WRITEDATA, call);
	if (request.only_once)
	{
		curl_easy_setopt(call->transfer, CURLOPT_PREREQFUNCTION, refuse_to_repeat);
		curl_easy_setopt(call->transfer, CURLOPT_PREREQDATA, call);
	}
	if (login_header)
		call->headers = curl_slist_append(NULL, login_header);
	if (body)
	{
		call->headers = curl_slist_append(curl_slist_append(call->headers, type_header), "Expect:");

		/* Hadoop's filter against forged requests asks for it. */
		call->headers = curl_slist_append(call->headers, "X-XSRF-HEADER: true");
		curl_easy_setopt(call->transfer, CURLOPT_POSTFIELDSIZE, (long) body->len);
		curl_easy_setopt(call->transfer, CURLOPT_POSTFIELDS, body->data);
	}
	curl_easy_setopt(call->transfer, CURLOPT_HTTPHEADER, call->headers);
	if (curl_multi_add_handle(client->multi, call->transfer) != CURLM_OK)
		elog(ERROR, "could not start a transfer with libcurl");
	advance(client);
	return call;
}

HfHttpCall *
hf_http_start(HfHttpClient *client, HfHttpRequest request)
{
	const char *host = kerberos_host(client->settings.security, request.url);

	return start_call(client, request,
					  host ? hf_security_negotiate(client->settings.security, host) : NULL);
}

bool
hf_http_send_quietly(HfHttpClient *client, HfHttpRequest request, int timeout_ms)
{
	const HfSecurity *security = client->settings.security;
	const char *host = kerberos_host(security, request.url);
	TimestampTz start = GetCurrentTimestamp();
	char *token = NULL;
	HfHttpCall *call;

	if (host)
	{
		HfKerberosTarget target = hf_security_target(security, host);
		HfKerberosFailure failure;

		if (!(token = hf_kerberos_negotiate(security->kerberos, &target, &failure)))
			return false;
		token = hf_adopt_string(token);
	}
	if (!AcquireExternalFD())
		return false;
	ReleaseExternalFD();
	call = start_call(client, request, token);
	while (call->client && !TimestampDifferenceExceeds(start, GetCurrentTimestamp(), timeout_ms))
	{
		curl_multi_poll(client->multi, NULL, 0, HF_POLL_MS, NULL);
		advance(client);
	}
	abandon_call(call);
	return call->outcome == CURLE_OK && call->status == 200;
}

static int64
backlog_left(const HfHttpCall *call)
{
	return call->backlog ? hf_spool_size(call->backlog) - call->backlog_read : 0;
}

static int
first_ready(List *calls, bool counts_backlog)
{
	ListCell *cell;

	foreach(cell, calls)
	{
		HfHttpCall *call = lfirst(cell);

		if (call->client && call->paused && call->inbox_used == 0)
		{
			CURLcode code;

			call->paused = false;
			code = curl_easy_pause(call->transfer, CURLPAUSE_CONT);
			if (code != CURLE_OK)
				end_transfer(call, code);
		}
		if (!call->client || call->inbox_used > 0 || (counts_backlog && backlog_left(call) > 0))
			return foreach_current_index(cell);
	}
	return -1;
}

/* The calls share a client. */
static int
wait_for(List *calls, bool counts_backlog)
{
	const HfHttpCall *first = linitial(calls);
	TimestampTz start = GetCurrentTimestamp();
	int ready;

	CHECK_FOR_INTERRUPTS();
	while ((ready = first_ready(calls, counts_backlog)) < 0)
	{
		HfHttpClient *client = first->client;
		int timeout = (int) client->settings.read_timeout_ms;

		if (timeout && TimestampDifferenceExceeds(start, GetCurrentTimestamp(), timeout))
			ereport(ERROR, (errcode(ERRCODE_CONNECTION_FAILURE),
							errmsg("server \"%s\" did not answer in time", first->server_name),
							errhint("If it is only slow, raise its option \"read_timeout\".")));

		pgstat_report_wait_start(hf_wait_event(client->settings.wait));
		curl_multi_poll(client->multi, NULL, 0, HF_POLL_MS, NULL);
		pgstat_report_wait_end();
		hf_check_after_poll();
		advance(client);
	}
	return ready;
}

int
hf_http_wait_any(List *calls)
{
	return wait_for(calls, true);
}

static void
raise_if_failed(const HfHttpCall *call)
{
	const char *reason = call->error[0] ? call->error : curl_easy_strerror(call->outcome);
	const char *remedy;

	if (call->outcome == CURLE_OK)
		return;
	remedy = hf_transfer_remedy(call->outcome, reason);
	if (call->outcome == CURLE_ABORTED_BY_CALLBACK)
		reason = "The connection ended without a reply.";
	if (call->status > 0 || call->outcome == CURLE_ABORTED_BY_CALLBACK)
		ereport(ERROR, (errcode(ERRCODE_CONNECTION_FAILURE),
						errmsg("the reply from server \"%s\" was cut short", call->server_name),
						errdetail_internal("%s", reason), errhint("Run the query again.")));
	ereport(ERROR,
			(errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
			 errmsg("could not reach server \"%s\"", call->server_name),
			 errdetail_internal("%s", reason),
			 errhint("%s", remedy ? remedy : "Check the server's URL, and that it is running.")));
}

static void
wait_for_one(HfHttpCall *call)
{
	List *calls = list_make1(call);

	hf_http_wait_any(calls);
	list_free(calls);
	raise_if_failed(call);
}

int
hf_http_status(HfHttpCall *call)
{
	wait_for_one(call);
	if (call->client)
		curl_easy_getinfo(call->transfer, CURLINFO_RESPONSE_CODE, &call->status);
	return (int) call->status;
}

bool
hf_http_read(HfHttpCall *call, StringInfo into)
{
	int size = (int) Min(backlog_left(call), INBOX_SIZE);

	wait_for_one(call);
	if (size > 0)
	{
		enlargeStringInfo(into, size);
		hf_spool_read(call->backlog, call->backlog_read, into->data + into->len, size);
		call->backlog_read += size;
		into->len += size;
		into->data[into->len] = '\0';
		return true;
	}
	size = (int) call->inbox_used;
	appendBinaryStringInfo(into, call->inbox, size);
	call->inbox_used = 0;
	return size > 0;
}

void
hf_http_receive_all(List *calls)
{
	calls = list_copy(calls);
	while (calls)
	{
		HfHttpCall *call = list_nth(calls, wait_for(calls, false));
		MemoryContext caller = MemoryContextSwitchTo(call->context);

		if (call->client && !call->backlog)
			call->backlog = hf_spool_create();
		MemoryContextSwitchTo(caller);

		calls = list_delete_ptr(calls, call);
		if (call->client)
		{
			hf_spool_append(call->backlog, call->inbox, call->inbox_used);
			call->inbox_used = 0;
			calls = lappend(calls, call);
		}
	}
}
