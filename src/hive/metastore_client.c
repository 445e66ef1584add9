/*
 * metastore_client.c
 *		Gets one call through to one of a server's metastores.
 *
 * After a broken connection a call is simply made again, so it must bear repeating.
 */
#include "postgres.h"

#include <thrift/c_glib/thrift_application_exception.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "core/names.h"
#include "hive/metastore_client.h"

typedef struct Metastore
{
	const HfLogin *login;
	const HfSite *site;
	const HfSecurity *security; /* NULL for a warehouse */
	const char *user;			/* to announce; may be NULL */
	int connect_timeout_ms;
	HfThrift *thrift;
	MemoryContextCallback cleanup;

	int current;			  /* the URI that is connected, or is tried first */
	HfHmsMetastoreIf *client; /* NULL unless connected, and between two messages */
	bool old_methods;
} Metastore;

static void
free_client(void *arg)
{
	g_clear_object(&((Metastore *) arg)->client);
}

void *
hf_metastore_connect(const HfLogin *login)
{
	Metastore *metastore = palloc0(sizeof(Metastore));
	const char *user = hf_option(&login->options, "user");

	metastore->login = login;
	metastore->site = hf_site_load(&login->options);
	if (metastore->site->uris)
		metastore->security = hf_security_load(login, metastore->site->metastore);
	if (metastore->security && !metastore->security->kerberos)
		metastore->user = hf_to_utf8(user);
	metastore->connect_timeout_ms = hf_option_ms(&login->options, "connect_timeout");
	metastore->thrift =
		hf_thrift_create(hf_option_ms(&login->options, "read_timeout"), HF_WAIT_METASTORE);
	metastore->cleanup.func = free_client;
	metastore->cleanup.arg = metastore;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &metastore->cleanup);
	return metastore;
}

void *
hf_metastore_connect_again(const HfLogin *login)
{
	Metastore *metastore = hf_metastore_connect(login);

	metastore->current = ((Metastore *) hf_connection_get(login))->current;
	return metastore;
}

const HfSite *
hf_metastore_site(const HfLogin *login)
{
	return ((Metastore *) hf_connection_get(login))->site;
}

const char *
hf_metastore_user(const HfLogin *login)
{
	const Metastore *metastore = hf_connection_get(login);
	const HfMetastoreUri *uri;
	const char *name;

	if (hf_option(&login->options, "user") || !metastore->security ||
		!metastore->security->kerberos)
		return hf_login_user(login);

	/* Hadoop's default rule for a principal's short name. */
	uri = list_nth(metastore->site->uris, metastore->current);
	name = hf_security_client(metastore->security, uri->address.host);
	return pnstrdup(name, strcspn(name, "/@"));
}

static void
clear_call(void *arg)
{
	HfMetastoreCall *call = arg;

	g_clear_pointer(&call->arguments, g_ptr_array_unref);
	g_clear_pointer(&call->list, g_ptr_array_unref);
	g_clear_object(&call->object);
	for (size_t i = 0; i < lengthof(call->failures); i++)
		g_clear_object(&call->failures[i]);
	g_clear_error(&call->error);
}

static HfMetastoreCall *
make_call(HfMetastoreCall request)
{
	HfMetastoreCall *call = palloc(sizeof(HfMetastoreCall));

	*call = request;
	call->cleanup.func = clear_call;
	call->cleanup.arg = call;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &call->cleanup);
	return call;
}

const char *
hf_metastore_complaint(const HfMetastoreCall *call)
{
	for (size_t i = 0; i < lengthof(call->failures); i++)
		if (call->failures[i] && call->failures[i]->message)
			return hf_printable(call->failures[i]->message);
	return hf_printable(call->error->message);
}

/* Was this error a whole message, so that the connection is still in step? */
static bool
is_answer(const GError *error)
{
	if (error->domain == THRIFT_APPLICATION_EXCEPTION_ERROR)
		return error->code == THRIFT_APPLICATION_EXCEPTION_ERROR_UNKNOWN_METHOD ||
			   error->code == THRIFT_APPLICATION_EXCEPTION_ERROR_INTERNAL_ERROR;
	return error->domain == HF_HMS_FAILURE_ERROR;
}

static void
disconnect(Metastore *metastore)
{
	free_client(metastore);
	hf_thrift_close(metastore->thrift);
}

/* Gives NULL if the metastore answered.  Otherwise it disconnects, and says why. */
static const char *
attempt(Metastore *metastore, HfMetastoreCall *call)
{
	const char *failure;
	ListCell *cell;

	clear_call(call);
	call->old_methods = &metastore->old_methods;
	call->arguments = g_ptr_array_sized_new(list_length(call->strings));
	foreach(cell, call->strings)
		g_ptr_array_add(call->arguments, lfirst(cell));
	call->method(metastore->client, call);

	failure = hf_thrift_failure(metastore->thrift);
	if (!failure && call->error && !is_answer(call->error))
		failure = call->error->message;
	if (!failure && !call->error && !call->may_be_void && !hf_thrift_had_result(metastore->thrift))
		failure = "the reply holds no result";
	if (failure)
		disconnect(metastore);
	return failure;
}

static void
call_set_ugi(HfHmsMetastoreIf *client, HfMetastoreCall *call)
{
	g_autoptr(GPtrArray) groups = g_ptr_array_new();

	call->list = g_ptr_array_new_with_free_func(g_free);
	hf_hms_metastore_if_set_ugi(client, &call->list, call->arguments->pdata[0], groups,
								&call->failures[0], &call->error);
}

/* Like attempt(), on a new connection to the current URI. */
static const char *
connect_and_attempt(Metastore *metastore, HfMetastoreCall *call)
{
	const HfMetastoreUri *uri = list_nth(metastore->site->uris, metastore->current);
	HfThriftAddress address = uri->address;
	HfMetastoreCall *login = NULL;
	ThriftProtocol *protocol;

	if (metastore->user)
		login = make_call((HfMetastoreCall){.method = call_set_ugi,
											.strings = list_make1(pstrdup(metastore->user))});

	address.login.security = metastore->security;
	protocol = hf_thrift_connect(metastore->thrift, &address, metastore->connect_timeout_ms);
	if (!protocol)
		return hf_thrift_failure(metastore->thrift);
	metastore->client = g_object_new(HF_HMS_TYPE_METASTORE_CLIENT, "input_protocol", protocol,
									 "output_protocol", protocol, NULL);
	metastore->old_methods = false;

	if (login)
	{
		const char *failure = attempt(metastore, login);

		if (failure)
			return failure;
		if (login->error)
		{
			disconnect(metastore);
			return psprintf("the user name was refused: %s", hf_metastore_complaint(login));
		}
	}
	return attempt(metastore, call);
}

static void
turn_to_next_uri(Metastore *metastore)
{
	if (++metastore->current == list_length(metastore->site->uris))
		metastore->current = 0;
}

static bool
must_halve(const Metastore *metastore, const HfMetastoreCall *call)
{
	return call->may_halve && list_length(call->strings) > 1 &&
		   hf_thrift_fault(metastore->thrift) == HF_SOCKET_OVERSIZED;
}

HfMetastoreCall *
hf_metastore_call(const HfLogin *login, HfMetastoreCall request)
{
	Metastore *metastore = request.connection ? request.connection : hf_connection_get(login);
	HfMetastoreCall *call = make_call(request);
	int count = list_length(metastore->site->uris);
	const char *remedy = NULL;
	StringInfoData failures;

	/* A kept connection may just be stale, so its URI gets another chance, after the others. */
	if (metastore->client)
	{
		if (!attempt(metastore, call))
			return call;
		CHECK_FOR_INTERRUPTS();
		if (must_halve(metastore, call))
			return NULL;
		turn_to_next_uri(metastore);
	}

	initStringInfo(&failures);
	for (int i = 0; i < count; i++)
	{
		const HfMetastoreUri *uri = list_nth(metastore->site->uris, metastore->current);
		const char *failure = connect_and_attempt(metastore, call);

		if (!failure)
			return call;
		CHECK_FOR_INTERRUPTS();
		if (must_halve(metastore, call))
			return NULL;
		appendStringInfo(&failures, "%s%s: %s", i ? "; " : "", hf_printable(uri->text),
						 hf_printable(failure));
		if (!remedy)
			remedy = hf_thrift_remedy(metastore->thrift);
		turn_to_next_uri(metastore);
	}
	ereport(
		ERROR,
		(errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
		 errmsg("could not reach the metastore of server \"%s\": %s", login->server_name,
				failures.data),
		 errhint("%s", remedy ? remedy
							  : "Check that the metastore is running there, and that the options "
								"\"tls\" and \"kerberos\" suit it. A framed or compact one "
								"needs the option hive_site.")));
}
