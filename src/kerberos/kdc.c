/*
 * kdc.c
 *		Gets one service ticket, from a keytab or a ticket cache and the KDC.
 *
 * All work is done in a cache in memory, so the user's own is never written.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <glib.h>

#include "kerberos/kdc.h"

typedef struct Work
{
	HfKdcRequest *request;
	krb5_context context;
	krb5_principal client; /* NULL until it is known */
	krb5_ccache cache;
	char action[256]; /* for the failure */
} Work;

static const char *
remedy_for(krb5_error_code code)
{
	switch (code)
	{
		case KRB5KDC_ERR_C_PRINCIPAL_UNKNOWN:
		case KRB5_KT_NOTFOUND:
		case KRB5_KT_END:
		case KRB5_PRINC_NOMATCH:
			return "Check the user mapping's \"principal\" against what klist shows.";
		case KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN:
			return "Set the server's \"service_principal\". _HOST in it stands for the host's name "
				   "as it is written, so write the full name, and no alias or address.";
		case KRB5KDC_ERR_PREAUTH_FAILED:
		case KRB5KRB_AP_ERR_BAD_INTEGRITY:
			return "The keytab's key is out of date: export a new one.";
		case KRB5KRB_AP_ERR_SKEW:
		case KRB5KRB_AP_ERR_TKT_NYV:
		case KRB5_KDCREP_SKEW:
			return "Set the clocks of the database server and the KDC right.";
		case KRB5KRB_AP_ERR_TKT_EXPIRED:
		case KRB5_CC_NOTFOUND:
		case KRB5_FCC_NOFILE:
			return "Run kinit for that ticket cache, or use a keytab.";
		case ENOENT:
		case EACCES:
		case KRB5_FCC_PERM:
			return "The operating system user that runs PostgreSQL must be able to read the file.";
		case KRB5_KEYTAB_BADVNO:
		case KRB5_CCACHE_BADVNO:
		case KRB5_CC_FORMAT:
			return "Check with klist that the file is what the option says.";
		case KRB5KDC_ERR_CLIENT_REVOKED:
		case KRB5KDC_ERR_NAME_EXP:
		case KRB5KDC_ERR_KEY_EXP:
			return "Ask the KDC's administrator to enable the principal.";
		default:
			return "Check the KDC, and the realm in the database server's krb5.conf.";
	}
}

bool
hf_kerberos_succeeded(krb5_context context, krb5_error_code code, const char *action,
					  HfKerberosFailure *failure)
{
	const char *message;

	if (code == 0)
		return true;
	message = krb5_get_error_message(context, code);
	snprintf(failure->reason, sizeof(failure->reason), "could not %s: %s", action, message);
	krb5_free_error_message(context, message);
	failure->remedy = remedy_for(code);
	return false;
}

/* Times are unsigned, so that they last beyond 2038. */
static gint64
start_of(const krb5_creds *ticket)
{
	return (guint32) (ticket->times.starttime ? ticket->times.starttime : ticket->times.authtime);
}

static gint64
end_of(const krb5_creds *ticket)
{
	return (guint32) ticket->times.endtime;
}

bool
hf_ticket_is_fresh(const krb5_creds *ticket)
{
	return time(NULL) < (start_of(ticket) + end_of(ticket)) / 2;
}

char *
hf_principal_on_host(const char *principal, const char *host)
{
	g_autofree char *lower = g_ascii_strdown(host, -1);
	const char *mark = strstr(principal, "/_HOST");
	const char *rest = mark ? mark + strlen("/_HOST") : NULL;

	if (!rest || (*rest && *rest != '@'))
		return g_strdup(principal);

	/* A remote may name the host, and must not choose the realm with it. */
	return g_strdup_printf("%.*s/%s%s", (int) (mark - principal), principal,
						   g_strdelimit(lower, "@/\\", '_'), rest);
}

static krb5_error_code
parse_client(Work *work, const char *principal)
{
	g_autofree char *name = NULL;
	char *host = NULL;
	krb5_error_code code = 0;

	if (strstr(principal, "/_HOST"))
		code = krb5_expand_hostname(work->context, g_get_host_name(), &host);
	if (code)
		return code;
	name = hf_principal_on_host(principal, host ? host : "");
	krb5_free_string(work->context, host);
	return krb5_parse_name(work->context, name, &work->client);
}

static krb5_error_code
adopt_tgt(Work *work, const krb5_creds *tgt)
{
	krb5_creds *copy;
	krb5_error_code code = krb5_copy_creds(work->context, tgt, &copy);

	if (code)
		return code;
	krb5_free_creds(work->context, work->request->tgt);
	work->request->tgt = copy;
	code = krb5_cc_initialize(work->context, work->cache, copy->client);
	return code ? code : krb5_cc_store_cred(work->context, work->cache, copy);
}

/* The library hides why it cannot read a keytab, except from one who lists it. */
static krb5_error_code
open_keytab(Work *work, krb5_keytab keytab)
{
	krb5_kt_cursor cursor;
	krb5_keytab_entry entry;
	krb5_error_code code = krb5_kt_start_seq_get(work->context, keytab, &cursor);

	if (code)
		return code;
	code = krb5_kt_next_entry(work->context, keytab, &entry, &cursor);
	krb5_kt_end_seq_get(work->context, keytab, &cursor);
	if (code)
		return code;
	if (!work->client)
		code = krb5_copy_principal(work->context, entry.principal, &work->client);
	krb5_free_keytab_entry_contents(work->context, &entry);
	return code;
}

static krb5_error_code
log_in_with_keytab(Work *work)
{
	g_autofree char *name = g_strconcat("FILE:", work->request->settings.keytab, NULL);
	const krb5_creds *earlier = work->request->tgt;
	krb5_creds tgt = {0};
	krb5_keytab keytab;
	krb5_error_code code;

	if (earlier && hf_ticket_is_fresh(earlier))
		return adopt_tgt(work, earlier);
	code = krb5_kt_resolve(work->context, name, &keytab);
	if (code)
		return code;
	code = open_keytab(work, keytab);
	if (!code)
		code = krb5_get_init_creds_keytab(work->context, &tgt, work->client, keytab, 0, NULL, NULL);
	if (!code)
		code = adopt_tgt(work, &tgt);
	krb5_free_cred_contents(work->context, &tgt);
	krb5_kt_close(work->context, keytab);
	return code;
}

/* Finds an expired one too. */
static krb5_error_code
read_tgt(Work *work, krb5_ccache source, krb5_creds *tgt)
{
	krb5_creds wanted = {0};
	krb5_error_code code = krb5_cc_get_principal(work->context, source, &wanted.client);
	const krb5_data *realm;

	if (code)
		return code;
	realm = &wanted.client->realm;
	if (work->client && !krb5_principal_compare(work->context, work->client, wanted.client))
	{
		code = KRB5_PRINC_NOMATCH;
		krb5_set_error_message(work->context, code, "It holds another principal's tickets");
	}
	if (!code)
		code = krb5_build_principal_ext(work->context, &wanted.server, realm->length, realm->data,
										KRB5_TGS_NAME_SIZE, KRB5_TGS_NAME, realm->length,
										realm->data, 0);
	if (!code)
		code = krb5_cc_retrieve_cred(work->context, source, 0, &wanted, tgt);
	krb5_free_cred_contents(work->context, &wanted);
	return code;
}

/* If the KDC will not renew it, it still serves until it expires. */
static krb5_error_code
renew_tgt(Work *work)
{
	const krb5_creds *tgt = work->request->tgt;
	krb5_creds renewed = {0};
	krb5_error_code code = 0;

	if (end_of(tgt) <= time(NULL))
		return KRB5KRB_AP_ERR_TKT_EXPIRED;
	if (!hf_ticket_is_fresh(tgt) && (tgt->ticket_flags & TKT_FLG_RENEWABLE) &&
		krb5_get_renewed_creds(work->context, &renewed, tgt->client, work->cache, NULL) == 0)
		code = adopt_tgt(work, &renewed);
	krb5_free_cred_contents(work->context, &renewed);
	return code;
}

/* The cache is read every time, so that kinit and kdestroy take effect. */
static krb5_error_code
log_in_with_cache(Work *work)
{
	const krb5_creds *earlier = work->request->tgt;
	krb5_creds stored = {0};
	krb5_ccache source;
	krb5_error_code code =
		krb5_cc_resolve(work->context, work->request->settings.ticket_cache, &source);

	if (code)
		return code;
	code = read_tgt(work, source, &stored);
	krb5_cc_close(work->context, source);
	if (!code)
	{
		bool was_renewed = earlier && end_of(earlier) > end_of(&stored) &&
						   earlier->times.authtime == stored.times.authtime &&
						   krb5_principal_compare(work->context, earlier->client, stored.client);

		code = adopt_tgt(work, was_renewed ? earlier : &stored);
	}
	krb5_free_cred_contents(work->context, &stored);
	return code ? code : renew_tgt(work);
}

static krb5_error_code
log_in(Work *work)
{
	const HfKerberosSettings *settings = &work->request->settings;
	krb5_error_code code = krb5_cc_new_unique(work->context, "MEMORY", NULL, &work->cache);

	if (!code && settings->principal)
		code = parse_client(work, settings->principal);
	if (code)
		return code;
	return settings->keytab ? log_in_with_keytab(work) : log_in_with_cache(work);
}

static krb5_error_code
get_service_ticket(Work *work)
{
	HfKdcRequest *request = work->request;
	krb5_creds wanted = {.client = request->tgt->client};
	g_autofree char *host = NULL;
	krb5_error_code code = krb5_parse_name_flags(work->context, request->service,
												 KRB5_PRINCIPAL_PARSE_NO_DEF_REALM, &wanted.server);

	snprintf(work->action, sizeof(work->action), "get a Kerberos ticket for %s", request->service);
	if (code)
		return code;

	/* Without a realm, the library follows domain_realm, and then the KDC's referrals. */
	wanted.server->type = KRB5_NT_UNKNOWN;
	host = g_strndup(wanted.server->data[1].data, wanted.server->data[1].length);
	if (wanted.server->realm.length == 0)
	{
		char **realms = NULL;

		code = krb5_get_host_realm(work->context, host, &realms);
		if (!code && realms[0][0])
			code = krb5_set_principal_realm(work->context, wanted.server, realms[0]);
		krb5_free_host_realm(work->context, realms);
	}
	if (!code)
		code = krb5_get_credentials(work->context, 0, work->cache, &wanted, &request->ticket);
	krb5_free_principal(work->context, wanted.server);
	return code;
}

/* The library corrects for a wrong clock, but only in this context: the service would refuse us. */
static krb5_error_code
check_clock(Work *work)
{
	krb5_set_real_time(work->context, (krb5_timestamp) time(NULL), 0);
	return krb5_check_clockskew(work->context, (krb5_timestamp) start_of(work->request->ticket));
}

void
hf_kdc_ask(HfKdcRequest *request)
{
	const HfKerberosSettings *settings = &request->settings;
	Work work = {request};
	krb5_error_code code = krb5_init_context(&work.context);

	if (!hf_kerberos_succeeded(NULL, code, "start Kerberos", &request->failure))
		return;
	snprintf(work.action, sizeof(work.action), "log in to Kerberos with %s \"%s\"",
			 settings->keytab ? "keytab" : "ticket cache",
			 settings->keytab ? settings->keytab : settings->ticket_cache);
	code = log_in(&work);
	if (!code)
		code = get_service_ticket(&work);
	if (!code)
		code = check_clock(&work);
	if (!hf_kerberos_succeeded(work.context, code, work.action, &request->failure))
	{
		krb5_free_creds(work.context, request->ticket);
		request->ticket = NULL;
	}
	if (work.cache)
		krb5_cc_destroy(work.context, work.cache);
	krb5_free_principal(work.context, work.client);
	krb5_free_context(work.context);
}
