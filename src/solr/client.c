/*
 * client.c
 *		A connection to Solr: sends requests, and turns its refusals into errors.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "solr/client.h"

#define MAX_JSON_BYTES (16 * 1024 * 1024)
#define MAX_MESSAGE_BYTES 2000

#define HTTP_OK 200
#define HTTP_BAD_REQUEST 400
#define HTTP_UNAUTHORIZED 401
#define HTTP_FORBIDDEN 403
#define HTTP_NOT_FOUND 404
#define HTTP_CONFLICT 409
#define HTTP_INVALID_STATE 510

static bool
asks_for_login(const HfSolrClient *client, HfHttpSettings settings)
{
	HfSecurity anonymous = *settings.security;
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "hivefed Solr probe", ALLOCSET_SMALL_SIZES));
	int status;

	anonymous.kerberos = NULL;
	settings.security = &anonymous;
	settings.user = settings.token = NULL;
	status =
		hf_http_status(hf_http_start(hf_http_client_create(&settings),
									 (HfHttpRequest){psprintf("%s/admin/cores", client->url)}));
	MemoryContextDelete(MemoryContextSwitchTo(caller));
	return status == HTTP_UNAUTHORIZED;
}

/* As in postgres_fdw, a login proves who a role is only if the server asks for one. */
static void
require_login_or_trust(const HfSolrClient *client, const HfHttpSettings *settings)
{
	const HfLogin *login = client->login;

	if (settings->security->kerberos)
	{
		if (!asks_for_login(client, *settings))
			ereport(
				ERROR,
				(errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				 errmsg("Solr server \"%s\" does not ask for Kerberos", login->server_name),
				 errhint(
					 "Check its URL. If it is meant to be so, set option \"kerberos\" to false.")));
	}
	else if (!superuser_arg(login->role) && hf_option_bool(&login->options, "password_required") &&
			 !asks_for_login(client, *settings))
		hf_login_require_trust(login);
}

void *
hf_solr_connect(const HfLogin *login)
{
	const HfOptions *options = &login->options;
	HfSolrClient *client = palloc0(sizeof(HfSolrClient));
	char *url = pstrdup(hf_to_utf8(hf_option(options, "url")));
	HfHttpSettings settings = {
		.server_name = login->server_name,
		.wait = HF_WAIT_SOLR,
		.user = hf_to_utf8(hf_option(options, "user")),
		.password = hf_to_utf8(hf_option(options, "password")),
		.token = hf_option(options, "token"),
		.security = hf_security_load(login, (HfService){.principal = "HTTP/_HOST",
														.tls = strncmp(url, "https:", 6) == 0,
														.is_http = true}),
		.connect_timeout_ms = hf_option_ms(options, "connect_timeout"),
		.read_timeout_ms = hf_option_ms(options, "read_timeout")};

	if (settings.security->kerberos)
		settings.user = settings.token = NULL;
	while (url[strlen(url) - 1] == '/')
		url[strlen(url) - 1] = '\0';
	client->login = login;
	client->context = CurrentMemoryContext;
	client->url = url;
	client->kerberos = settings.security->kerberos;
	require_login_or_trust(client, &settings);
	client->http = hf_http_client_create(&settings);
	return client;
}

bool
hf_solr_is_index_name(const char *name)
{
	for (const char *c = name; *c; c++)
	{
		if (IS_HIGHBIT_SET(*c) || !(isalnum((unsigned char) *c) || strchr("_-.", *c)))
			return false;
	}
	return name[0] && name[0] != '.';
}

char *
hf_solr_index_url(const HfSolrClient *client, const char *index)
{
	return psprintf("%s/%s", client->url, index);
}

static StringInfo
read_body(HfHttpCall *call)
{
	StringInfo body = makeStringInfo();

	while (hf_http_read(call, body))
	{
		if (body->len > MAX_JSON_BYTES)
			ereport(ERROR,
					(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					 errmsg("a description from Solr is longer than %d bytes", MAX_JSON_BYTES)));
	}
	return body;
}

static const char *
javabin_message(HfJavabin *in, HfSolrValue *error)
{
	HfSolrValue message;

	if (!hf_javabin_seek(in, error, "msg", &message) || message.kind != HF_VALUE_STRING)
		return NULL;
	return pnstrdup(message.bytes, message.length);
}

/* NULL for a page of HTML, or nothing. */
static const char *
message_in(const StringInfoData *body)
{
	HfJavabin *in;
	HfSolrValue top;
	HfSolrValue error;

	if (body->data[0] != HF_JAVABIN_VERSION)
		return hf_json_string(hf_json_member(hf_json_parse(body->data), "error"), "msg");
	in = hf_javabin_open(NULL, body);
	hf_javabin_read(in, &top);
	return hf_javabin_seek(in, &top, "error", &error) ? javabin_message(in, &error) : NULL;
}

static int
detail_from(const char *message)
{
	int length = pg_encoding_mbcliplen(PG_UTF8, message, (int) strlen(message), MAX_MESSAGE_BYTES);

	return errdetail_internal("%s", hf_printable(pnstrdup(message, length)));
}

static void
raise_refusal(const HfSolrClient *client, int status, const char *message)
{
	int sqlstate = ERRCODE_FDW_ERROR;
	const char *what = "refused the request";
	const char *hint = NULL;

	/* The service may have a new key. */
	if (client->kerberos && (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN))
		hf_kerberos_forget(client->kerberos);
	if (status == HTTP_UNAUTHORIZED)
	{
		sqlstate = ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION;
		what = "refused the login";
		hint =
			client->kerberos
				? "Check that Solr uses Kerberos, with the principal in \"service_principal\"."
				: "Give \"user\" and \"password\", or \"token\", in a user mapping; for Kerberos, "
				  "\"keytab\" or \"ticket_cache\".";
	}
	else if (status == HTTP_FORBIDDEN)
	{
		sqlstate = ERRCODE_INSUFFICIENT_PRIVILEGE;
		hint = psprintf("The Solr user needs the permissions read, schema-read and "
						"collection-admin-read, and update to write.%s",
						client->kerberos ? " Also check option \"service_principal\"." : "");
	}
	else if (status == HTTP_NOT_FOUND)
	{
		sqlstate = ERRCODE_FDW_TABLE_NOT_FOUND;
		what = "has no such collection";
		hint = "Check the table's option \"collection\", and that the server's URL ends in /solr.";
	}
	else if (status == HTTP_CONFLICT && message && strstr(message, "expected=-1 "))
	{
		sqlstate = ERRCODE_UNIQUE_VIOLATION;
		what = "already has a document with that key";
		hint = "Use UPDATE to change a document.";
	}
	else if (status == HTTP_CONFLICT)
	{
		sqlstate = ERRCODE_T_R_SERIALIZATION_FAILURE;
		what = "has a newer version of a document that was read to be changed";
		hint = "Run the statement again, once the other writer's change is committed.";
	}
	else if (status > HTTP_CONFLICT)
		what = "failed to answer";
	ereport(ERROR,
			(errcode(sqlstate),
			 errmsg("Solr server \"%s\" %s (HTTP %d)", client->login->server_name, what, status),
			 message ? detail_from(message) : 0, hint ? errhint("%s", hint) : 0));
}

static void
expect_success(const HfSolrClient *client, HfHttpCall *call)
{
	int status = hf_http_status(call);

	if (status != HTTP_OK)
		raise_refusal(client, status, message_in(read_body(call)));
}

char *
hf_solr_receive(HfSolrClient *client, HfHttpCall *call)
{
	expect_success(client, call);
	return read_body(call)->data;
}

/* A node passes no request on to a shard that has been split, and answers 404 instead. */
bool
hf_solr_is_misdirected(HfHttpCall *call)
{
	return hf_http_status(call) == HTTP_NOT_FOUND || hf_http_status(call) == HTTP_INVALID_STATE;
}

bool
hf_solr_was_overtaken(HfHttpCall *call)
{
	return strstr(read_body(call)->data, "parent shard leader but we are in active state") != NULL;
}

HfJson *
hf_solr_parse(const char *reply)
{
	HfJson *json = hf_json_parse(reply);

	if (!json_object_is_type(json, json_type_object))
		hf_javabin_malformed();
	return json;
}

HfHttpCall *
hf_solr_start_get(HfSolrClient *client, const char *path)
{
	const char *url = psprintf("%s/%s%cwt=json&indent=false&omitHeader=true", client->url, path,
							   strchr(path, '?') ? '&' : '?');

	return hf_http_start(client->http, (HfHttpRequest){url});
}

char *
hf_solr_get(HfSolrClient *client, const char *path)
{
	return hf_solr_receive(client, hf_solr_start_get(client, path));
}

HfJson *
hf_solr_collections_api(HfSolrClient *client, const char *query)
{
	HfHttpCall *call;
	const char *message;

	if (client->is_standalone)
		return NULL;
	call = hf_solr_start_get(client, psprintf("admin/collections?%s", query));
	if (hf_http_status(call) != HTTP_BAD_REQUEST)
		return hf_solr_parse(hf_solr_receive(client, call));

	message = message_in(read_body(call));
	client->is_standalone = message && strstr(message, "not running in SolrCloud mode");
	if (!client->is_standalone)
		raise_refusal(client, HTTP_BAD_REQUEST, message);
	return NULL;
}

HfSolrReply *
hf_solr_send(HfSolrClient *client, const char *url, List *params)
{
	HfSolrReply *reply = palloc0(sizeof(HfSolrReply));
	StringInfo body = hf_solr_encode(params);

	/*
	 * Macros would be expanded even within users' quoted text.  The blank filter overrides
	 * a handler's default one, which would otherwise apply only to queries without conditions.
	 */
	appendStringInfoString(body, "&wt=javabin&expandMacros=false&shards.tolerant=false"
								 "&omitHeader=false&echoParams=none&fq=");
	reply->client = client;
	reply->call = hf_http_start(
		client->http,
		(HfHttpRequest){url, "application/x-www-form-urlencoded; charset=UTF-8", body});
	return reply;
}

void
hf_solr_raise_incomplete(const HfSolrClient *client, const char *detail)
{
	ereport(ERROR,
			(errcode(ERRCODE_FDW_ERROR),
			 errmsg("Solr server \"%s\" cannot give a complete result", client->login->server_name),
			 detail_from(detail),
			 errhint("Check that every shard is up, and that no limit such as timeAllowed "
					 "applies.")));
}

static void
check_header(HfSolrReply *reply, HfSolrValue *header)
{
	const HfJavabinName *name;
	HfSolrValue value;

	while ((name = hf_javabin_member(reply->in, header, &value)))
	{
		bool is_zero =
			(value.kind == HF_VALUE_BOOL || value.kind == HF_VALUE_INTEGER) && value.integer == 0;

		if (!is_zero &&
			(hf_javabin_is(name, "partialResults") ||
			 hf_javabin_is(name, "segmentTerminatedEarly") || hf_javabin_is(name, "status")))
			hf_solr_raise_incomplete(reply->client, psprintf("Its reply has %s set.", name->text));
		hf_javabin_skip(reply->in, &value);
	}
	reply->has_header = true;
}

static void
count_shards(HfSolrReply *reply, HfSolrValue *shards)
{
	HfSolrValue shard;
	HfSolrValue count;

	while (hf_javabin_member(reply->in, shards, &shard))
	{
		if (hf_javabin_seek(reply->in, &shard, "numFound", &count))
		{
			hf_javabin_expect(&count, HF_VALUE_INTEGER);
			reply->found_in_shards += count.integer;
		}
		hf_javabin_skip(reply->in, &shard);
	}
}

/* With a NULL name, reads to the end. */
static bool
seek(HfSolrReply *reply, const char *wanted, HfSolrValue *value)
{
	const HfJavabinName *name;

	if (!reply->in)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(reply));

		expect_success(reply->client, reply->call);
		reply->in = hf_javabin_open(reply->call, NULL);
		hf_javabin_read(reply->in, &reply->top);
		MemoryContextSwitchTo(caller);
	}
	while ((name = hf_javabin_member(reply->in, &reply->top, value)))
	{
		if (hf_javabin_is(name, "responseHeader"))
			check_header(reply, value);
		else if (hf_javabin_is(name, "error"))
			raise_refusal(reply->client, HTTP_OK, javabin_message(reply->in, value));
		else if (!reply->has_header)
			hf_solr_raise_incomplete(reply->client, "Its reply has no header to vouch for it.");
		else if (hf_javabin_is(name, "shards.info"))
			count_shards(reply, value);
		else if (wanted && hf_javabin_is(name, wanted))
			return true;
		else
			hf_javabin_skip(reply->in, value);
	}
	return false;
}

void
hf_solr_reply_seek(HfSolrReply *reply, const char *name, HfSolrValue *value)
{
	if (!seek(reply, name, value))
		hf_solr_raise_incomplete(reply->client, psprintf("Its reply has no part \"%s\".", name));
}

void
hf_solr_reply_finish(HfSolrReply *reply)
{
	HfSolrValue value;

	seek(reply, NULL, &value);
	hf_javabin_expect_end(reply->in);
}
