/*
 * kerberos.c
 *		Keeps one login's tickets, and hands them to GSSAPI one at a time.
 */
#include <stdio.h>
#include <string.h>

#include <glib.h>
#include <gssapi/gssapi_krb5.h>

#include "kerberos/errand.h"
#include "kerberos/kdc.h"

#define GSSAPI_MARGIN_SECONDS 300

struct HfKerberos
{
	HfKerberosSettings settings;
	krb5_creds *tgt;	 /* may be NULL */
	GHashTable *tickets; /* krb5_creds, by the service's principal */
};

typedef struct Ticket
{
	HfKerberosTicket public;
	krb5_context context;
	krb5_ccache cache;
} Ticket;

static HfKerberosSettings
copy_settings(const HfKerberosSettings *settings)
{
	return (HfKerberosSettings){g_strdup(settings->keytab), g_strdup(settings->ticket_cache),
								g_strdup(settings->principal), settings->timeout_ms};
}

static void
free_settings(const HfKerberosSettings *settings)
{
	g_free((char *) settings->keytab);
	g_free((char *) settings->ticket_cache);
	g_free((char *) settings->principal);
}

/* MIT's functions that copy and free need no context. */
static void
free_creds(void *creds)
{
	krb5_free_creds(NULL, creds);
}

HfKerberos *
hf_kerberos_create(const HfKerberosSettings *settings)
{
	HfKerberos *kerberos = g_new0(HfKerberos, 1);

	kerberos->settings = copy_settings(settings);
	kerberos->tickets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_creds);
	return kerberos;
}

void
hf_kerberos_forget(HfKerberos *kerberos)
{
	g_hash_table_remove_all(kerberos->tickets);
}

void
hf_kerberos_free(HfKerberos *kerberos)
{
	if (!kerberos)
		return;
	free_settings(&kerberos->settings);
	free_creds(kerberos->tgt);
	g_hash_table_unref(kerberos->tickets);
	g_free(kerberos);
}

static void
ask(void *request)
{
	hf_kdc_ask(request);
}

static void
free_request(void *data)
{
	HfKdcRequest *request = data;

	free_settings(&request->settings);
	g_free((char *) request->service);
	free_creds(request->tgt);
	free_creds(request->ticket);
	g_free(request);
}

static krb5_creds *
fetch(HfKerberos *kerberos, const char *service, const HfKerberosTarget *target,
	  HfKerberosFailure *failure)
{
	HfKdcRequest *request = g_new0(HfKdcRequest, 1);
	HfErrandOutcome outcome;
	krb5_creds *ticket;

	request->settings = copy_settings(&kerberos->settings);
	request->service = g_strdup(service);
	if (kerberos->tgt)
		krb5_copy_creds(NULL, kerberos->tgt, &request->tgt);
	outcome = hf_errand_run((HfErrand){ask, free_request, request}, kerberos->settings.timeout_ms,
							target->is_cancelled, target->argument);
	if (outcome != HF_ERRAND_DONE)
	{
		*failure = outcome == HF_ERRAND_CANCELLED
					   ? (HfKerberosFailure){"interrupted"}
					   : (HfKerberosFailure){"the Kerberos KDC does not answer",
											 "Check the KDC that the database server's krb5.conf "
											 "names. Option \"connect_timeout\" limits the wait."};
		return NULL;
	}

	*failure = request->failure;
	ticket = g_steal_pointer(&request->ticket);
	if (ticket && kerberos->tgt &&
		!krb5_principal_compare(NULL, ticket->client, kerberos->tgt->client))
		hf_kerberos_forget(kerberos);
	if (ticket)
		g_hash_table_insert(kerberos->tickets, g_strdup(service), ticket);
	if (ticket || kerberos->settings.keytab)
	{
		/* After a failure, a keytab starts afresh. */
		free_creds(kerberos->tgt);
		kerberos->tgt = ticket ? g_steal_pointer(&request->tgt) : NULL;
	}
	free_request(request);
	return ticket;
}

static void
describe_gss_failure(OM_uint32 major, OM_uint32 minor, HfKerberosFailure *failure)
{
	gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
	OM_uint32 more = 0;
	OM_uint32 ignored;

	gss_display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
					   GSS_C_NO_OID, &more, &text);
	snprintf(failure->reason, sizeof(failure->reason), "could not use the Kerberos ticket: %.*s",
			 (int) text.length, text.value ? (char *) text.value : "");
	failure->remedy = "Check the database server's krb5.conf.";
	gss_release_buffer(&ignored, &text);
}

/* The ticket is filed under the name that GSSAPI will look for. */
static krb5_error_code
fill_cache(Ticket *ticket, const krb5_creds *creds)
{
	krb5_creds alias = *creds;
	char *client;
	krb5_error_code code = krb5_cc_new_unique(ticket->context, "MEMORY", NULL, &ticket->cache);

	if (!code)
		code = krb5_cc_initialize(ticket->context, ticket->cache, creds->client);
	if (!code)
		code = krb5_unparse_name(ticket->context, creds->client, &client);
	if (code)
		return code;
	ticket->public.client = g_strdup(client);
	krb5_free_unparsed_name(ticket->context, client);

	code = krb5_sname_to_principal(ticket->context, HF_TICKET_HOST, HF_TICKET_SERVICE,
								   KRB5_NT_SRV_HST, &alias.server);
	if (code)
		return code;

	/* Near a ticket's end, GSSAPI would turn to the KDC with this machine's default keytab. */
	alias.times.endtime = (krb5_timestamp) ((guint32) creds->times.endtime + GSSAPI_MARGIN_SECONDS);
	code = krb5_cc_store_cred(ticket->context, ticket->cache, &alias);
	krb5_free_principal(ticket->context, alias.server);
	return code;
}

static bool
make_credential(Ticket *ticket, const krb5_creds *creds, HfKerberosFailure *failure)
{
	krb5_error_code code = krb5_init_context(&ticket->context);
	OM_uint32 major;
	OM_uint32 minor;

	if (!code)
		code = fill_cache(ticket, creds);
	if (!hf_kerberos_succeeded(ticket->context, code, "use the Kerberos ticket", failure))
		return false;
	major = gss_krb5_import_cred(&minor, ticket->cache, NULL, NULL, &ticket->public.credential);
	if (GSS_ERROR(major))
		describe_gss_failure(major, minor, failure);
	return !GSS_ERROR(major);
}

HfKerberosTicket *
hf_kerberos_ticket(HfKerberos *kerberos, const HfKerberosTarget *target, HfKerberosFailure *failure)
{
	g_autofree char *service = hf_principal_on_host(target->principal, target->host);
	const krb5_creds *creds = g_hash_table_lookup(kerberos->tickets, service);
	Ticket *ticket;

	if (!creds || !hf_ticket_is_fresh(creds))
		creds = fetch(kerberos, service, target, failure);
	if (!creds)
		return NULL;

	ticket = g_new0(Ticket, 1);
	if (make_credential(ticket, creds, failure))
		return &ticket->public;
	hf_kerberos_ticket_free(&ticket->public);
	return NULL;
}

void
hf_kerberos_ticket_free(HfKerberosTicket *ticket)
{
	Ticket *whole = (Ticket *) ticket;
	OM_uint32 ignored;

	if (!ticket)
		return;
	gss_release_cred(&ignored, &ticket->credential);
	if (whole->cache)
		krb5_cc_destroy(whole->context, whole->cache);
	krb5_free_context(whole->context);
	g_free(ticket->client);
	g_free(whole);
}

/* Kerberos's own, as Hadoop's clients send: the SPNEGO mechanism would ignore this credential. */
static char *
first_token(const HfKerberosTicket *ticket, HfKerberosFailure *failure)
{
	char text[] = HF_TICKET_SERVICE "@" HF_TICKET_HOST;
	gss_buffer_desc name_text = {strlen(text), text};
	gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
	gss_ctx_id_t context = GSS_C_NO_CONTEXT;
	gss_name_t name = GSS_C_NO_NAME;
	char *encoded = NULL;
	OM_uint32 minor;
	OM_uint32 major = gss_import_name(&minor, &name_text, GSS_C_NT_HOSTBASED_SERVICE, &name);

	if (!GSS_ERROR(major))
		major = gss_init_sec_context(&minor, ticket->credential, &context, name, gss_mech_krb5,
									 GSS_C_MUTUAL_FLAG, 0, GSS_C_NO_CHANNEL_BINDINGS,
									 GSS_C_NO_BUFFER, NULL, &token, NULL, NULL);
	if (GSS_ERROR(major))
		describe_gss_failure(major, minor, failure);
	else
		encoded = g_base64_encode(token.value, token.length);
	gss_release_buffer(&minor, &token);
	gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
	gss_release_name(&minor, &name);
	return encoded;
}

char *
hf_kerberos_negotiate(HfKerberos *kerberos, const HfKerberosTarget *target,
					  HfKerberosFailure *failure)
{
	HfKerberosTicket *ticket = hf_kerberos_ticket(kerberos, target, failure);
	g_autofree char *token = ticket ? first_token(ticket, failure) : NULL;

	hf_kerberos_ticket_free(ticket);
	return token ? g_strconcat("Negotiate ", token, NULL) : NULL;
}
