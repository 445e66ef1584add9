/*
 * link.c
 *		Carries Thrift messages to one HiveServer2 and back, over a socket or HTTP.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "hive/metastore_client.h"
#include "hive/remote/link.h"
#include "net/endpoints.h"
#include "net/http.h"
#include "net/thrift_sasl.h"

#define DEFAULT_PORT 10000
#define CONTENT_TYPE "application/x-thrift"

/* A server that checks no password still wants one. */
#define NO_PASSWORD "none"

#define MAX_REPLY_MB 512
#define READ_SIZE (256 * 1024)
#define QUIET_TIMEOUT_MS 800

#define HTTP_OK 200
#define HTTP_UNAUTHORIZED 401
#define HTTP_FORBIDDEN 403

struct HfRemoteLink
{
	const char *server_name;
	bool is_in_step;
	const char *failure;
	StringInfoData reply;

	HfSocket *socket; /* NULL over HTTP */
	const HfEndpoint *endpoint;
	HfThriftLogin login;
	HfThriftFraming framing;
	uint32 frame_left;

	HfHttpClient *client;
	const char *url;
	MemoryContext call_context;
	HfHttpCall *call;
};

static bool
is_url(const char *address)
{
	return strstr(address, "://") != NULL;
}

void
hf_remote_link_check_address(const char *name, const char *value)
{
	if (hf_matches("^https?://", value) && hf_http_url_fault(value))
		hf_option_reject(name, "...", hf_http_url_fault(value));
	if (is_url(value) ? hf_http_url_fault(value) != NULL : !hf_endpoints_parse(value, DEFAULT_PORT))
		hf_option_reject(name, strchr(value, ';') ? "..." : value,
						 "It must be host:port, with commas between several, or a URL such as "
						 "http://host:10001/cliservice.");
}

void
hf_remote_link_check_auth(const char *name, const char *value)
{
	if (!hf_matches("^(?i)(plain|nosasl)$", value))
		hf_option_reject(
			name, value,
			"It must be plain, for HiveServer2's NONE, LDAP, PAM and CUSTOM, or nosasl.");
}

List *
hf_remote_link_endpoints(const HfLogin *login)
{
	const char *address = hf_option(&login->options, "hiveserver2");

	if (!address || !is_url(address))
		return address ? hf_endpoints_parse(address, DEFAULT_PORT) : NIL;
	return hf_endpoints_of_url(address);
}

static bool
connect_socket(HfRemoteLink *link, int timeout)
{
	link->frame_left = 0;
	link->is_in_step = hf_thrift_open(link->socket, link->endpoint->host, link->endpoint->port,
									  &link->login, timeout, &link->framing);
	return link->is_in_step;
}

static int
hint_at(const HfRemoteLink *link, const char *otherwise)
{
	const char *remedy = link->socket ? hf_socket_remedy(link->socket) : NULL;

	if (remedy && hf_matches("\"(tls|kerberos|service_principal)\"", remedy))
		return errhint("%s For HiveServer2 alone, the option's name starts with \"hiveserver2_\".",
					   remedy);
	return errhint("%s", remedy ?: otherwise);
}

static void
open_socket(HfRemoteLink *link, const HfLogin *login)
{
	StringInfo failures = makeStringInfo();
	ListCell *cell;

	link->socket = hf_socket_create(hf_option_ms(&login->options, "read_timeout"));
	hf_socket_name_waits(link->socket, HF_WAIT_HIVESERVER2);
	if (pg_strcasecmp(hf_option(&login->options, "hiveserver2_auth"), "nosasl") == 0)
		link->login.user = NULL;
	foreach(cell, hf_remote_link_endpoints(login))
	{
		link->endpoint = lfirst(cell);
		if (connect_socket(link, hf_option_ms(&login->options, "connect_timeout")))
			return;
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(failures, "%s%s:%d: %s", failures->len ? "; " : "", link->endpoint->host,
						 link->endpoint->port, hf_printable(hf_socket_error(link->socket)));
	}
	ereport(ERROR, (errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
					errmsg("could not reach the HiveServer2 of server \"%s\": %s",
						   link->server_name, failures->data),
					hint_at(link, "Check that it is running there. For NOSASL, set the option "
								  "\"hiveserver2_auth\" to nosasl; for HTTP, give a URL.")));
}

/* A session can outlive the site's properties. */
static HfSecurity *
load_security(const HfLogin *login, const char *address)
{
	HfService service = hf_metastore_site(login)->hiveserver2;

	service.principal = pstrdup(service.principal);
	if (is_url(address))
	{
		service.is_http = true;
		service.tls = hf_matches("^https:", address);
		service.protection = HF_PROTECT_AUTHENTICATION;
	}
	return hf_security_load(login, service);
}

HfRemoteLink *
hf_remote_link_open(const HfLogin *login)
{
	const char *address = hf_option(&login->options, "hiveserver2");
	HfRemoteLink *link = palloc0(sizeof(HfRemoteLink));

	hf_login_require_trust(login);
	link->server_name = login->server_name;
	initStringInfo(&link->reply);
	link->login =
		(HfThriftLogin){load_security(login, address), hf_login_user(login),
						hf_to_utf8(hf_option(&login->options, "password") ?: NO_PASSWORD)};
	if (!is_url(address))
	{
		open_socket(link, login);
		return link;
	}
	link->url = hf_matches("^https?://[^/]*/?$", address)
					? psprintf("%s%scliservice", address, hf_matches("/$", address) ? "" : "/")
					: address;
	link->client = hf_http_client_create(
		&(HfHttpSettings){.server_name = link->server_name,
						  .user = link->login.security->kerberos ? NULL : link->login.user,
						  .password = link->login.password,
						  .security = link->login.security,
						  .connect_timeout_ms = hf_option_ms(&login->options, "connect_timeout"),
						  .read_timeout_ms = hf_option_ms(&login->options, "read_timeout"),
						  .wait = HF_WAIT_HIVESERVER2});
	link->call_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed HTTP call", ALLOCSET_DEFAULT_SIZES);
	link->is_in_step = true;
	return link;
}

static bool
fail(HfRemoteLink *link, const char *reason)
{
	link->failure = link->failure ?: reason;
	return false;
}

/* Sent again, a fetch would give the next rows. */
static HfHttpRequest
over_http(const HfRemoteLink *link, const StringInfoData *request)
{
	return (HfHttpRequest){link->url, CONTENT_TYPE, request, .only_once = true};
}

bool
hf_remote_link_send(HfRemoteLink *link, const StringInfoData *request)
{
	uint32 size = pg_hton32(request->len);
	MemoryContext caller;

	link->is_in_step = false;
	link->failure = NULL;
	if (link->socket)
		return ((link->framing != HF_THRIFT_SASL_FRAMES ||
				 hf_socket_write(link->socket, &size, sizeof(size))) &&
				hf_socket_write(link->socket, request->data, request->len)) ||
			   fail(link, hf_socket_error(link->socket));
	MemoryContextReset(link->call_context);
	caller = MemoryContextSwitchTo(link->call_context);
	link->call = hf_http_start(link->client, over_http(link, request));
	MemoryContextSwitchTo(caller);
	return true;
}

static bool
read_more(void *source, StringInfo reply)
{
	HfRemoteLink *link = source;
	bool framed = link->framing == HF_THRIFT_SASL_FRAMES;
	ssize_t count;

	if (reply->len > MAX_REPLY_MB * 1024 * 1024)
		return fail(link, "a reply exceeds " CppAsString2(MAX_REPLY_MB) " MB");
	if (!link->socket)
		return hf_http_read(link->call, reply);
	if (framed && link->frame_left == 0)
	{
		if (!hf_socket_read(link->socket, &link->frame_left, sizeof(uint32)))
			return fail(link, hf_socket_error(link->socket));
		if ((link->frame_left = pg_ntoh32(link->frame_left)) == 0)
			return false;
	}
	enlargeStringInfo(reply, READ_SIZE);
	count = hf_socket_read_some(link->socket, reply->data + reply->len,
								framed ? Min(link->frame_left, READ_SIZE) : READ_SIZE);
	if (count < 0)
		return fail(link, hf_socket_error(link->socket));
	reply->len += (int) count;
	link->frame_left -= framed ? count : 0;
	return true;
}

static void
require_success(const HfRemoteLink *link)
{
	int status = hf_http_status(link->call);
	bool is_refusal = status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN;

	if (status != HTTP_OK)
		ereport(ERROR,
				(errcode(is_refusal ? ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION
									: ERRCODE_CONNECTION_FAILURE),
				 errmsg("the HiveServer2 of server \"%s\" answered with HTTP status %d",
						link->server_name, status),
				 errhint("%s",
						 is_refusal
							 ? "Check the user mapping's login. Kerberos needs \"keytab\" or "
							   "\"ticket_cache\", and the right \"hiveserver2_service_principal\"."
							 : "Check the URL's path, which is most often /cliservice.")));
}

HfBytes
hf_remote_link_receive(HfRemoteLink *link)
{
	ThriftMessageType type = T_REPLY;
	HfBytes reply;

	if (!link->socket)
		require_success(link);
	resetStringInfo(&link->reply);
	reply = hf_binary_message(&link->reply, read_more, link, &type);

	/* Only a transfer that has ended leaves its connection for the next. */
	if (!reply.data || link->frame_left > 0 || (!link->socket && read_more(link, &link->reply)))
		fail(link, "the reply is not a Thrift message");
	else if (type != T_REPLY)
		fail(link, "it does not know the call, or could not carry it out");
	link->is_in_step = !link->failure;
	return link->failure ? (HfBytes){0} : reply;
}

void
hf_remote_link_raise(const HfRemoteLink *link)
{
	CHECK_FOR_INTERRUPTS();
	ereport(
		ERROR,
		(errcode(ERRCODE_CONNECTION_FAILURE),
		 errmsg("the connection to the HiveServer2 of server \"%s\" failed: %s", link->server_name,
				hf_printable(link->failure)),
		 hint_at(link,
				 "Check that the options \"hiveserver2\" and \"hiveserver2_auth\" suit it. If it "
				 "is only slow, raise \"read_timeout\".")));
}

bool
hf_remote_link_timed_out(const HfRemoteLink *link)
{
	return link->failure && link->socket && hf_socket_fault(link->socket) == HF_SOCKET_SILENT;
}

bool
hf_remote_link_is_in_step(const HfRemoteLink *link)
{
	return link->is_in_step;
}

bool
hf_remote_link_call_quietly(HfRemoteLink *link, const StringInfoData *request)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(link));
	bool answered;

	if (link->socket)
	{
		int timeout = hf_socket_swap_timeout(link->socket, QUIET_TIMEOUT_MS);

		answered = (link->is_in_step || connect_socket(link, QUIET_TIMEOUT_MS)) &&
				   hf_remote_link_send(link, request) && hf_remote_link_receive(link).data;
		hf_socket_swap_timeout(link->socket, timeout);
	}
	else
	{
		MemoryContextReset(link->call_context);
		MemoryContextSwitchTo(link->call_context);
		answered = hf_http_send_quietly(link->client, over_http(link, request), QUIET_TIMEOUT_MS);
	}
	MemoryContextSwitchTo(caller);
	return answered;
}
