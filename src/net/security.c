/*
 * security.c
 *		How one role's connections to one service are secured, as the options say.
 */
#include "postgres.h"

#include "foreign/foreign.h"
#include "miscadmin.h"

#include "core/names.h"
#include "net/pause.h"
#include "net/security.h"

static const char *
own_option(const HfLogin *login, const HfService *service, const char *name)
{
	return hf_option(&login->options,
					 psprintf("%s%s", service->prefix ? service->prefix : "", name));
}

static bool
flag(const HfLogin *login, const HfService *service, const char *name, bool otherwise)
{
	if (service->prefix && own_option(login, service, name))
		return hf_option_bool(&login->options, psprintf("%s%s", service->prefix, name));
	return hf_option(&login->options, name) ? hf_option_bool(&login->options, name) : otherwise;
}

/* A server's owner chooses where logins go, and so could pass one on to any service. */
static void
require_trusted_owner(const HfLogin *login)
{
	Oid owner = GetForeignServer(login->server)->owner;

	if (!hf_options_lend_identity(&login->options) || superuser_arg(owner))
		return;
	ereport(ERROR,
			(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			 errmsg("server \"%s\" may not use a keytab, a ticket cache or a client certificate",
					login->server_name),
			 errdetail("Its owner, \"%s\", is no superuser, and could send the login elsewhere.",
					   GetUserNameFromId(owner, false)),
			 errhint("Check its options, and give it to a superuser with ALTER SERVER.")));
}

static void
free_kerberos(void *security)
{
	hf_kerberos_free(((HfSecurity *) security)->kerberos);
}

static void
load_kerberos(HfSecurity *security, const HfLogin *login, const HfService *service)
{
	const HfOptions *options = &login->options;
	const char *principal = own_option(login, service, "service_principal");
	MemoryContextCallback *cleanup = palloc(sizeof(MemoryContextCallback));

	if (!hf_options_have_tickets(options))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				 errmsg("server \"%s\" uses Kerberos, but role \"%s\" has no credentials for it",
						login->server_name, GetUserNameFromId(login->role, false)),
				 errhint("A superuser must give it a user mapping with the option \"keytab\" or "
						 "\"ticket_cache\".")));
	security->service_principal = principal ? hf_to_utf8(principal) : service->principal;
	if (!hf_is_service_principal(security->service_principal))
		ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
						errmsg("invalid service principal \"%s\" in a site file",
							   hf_printable(security->service_principal)),
						errhint("It must be a service and a host, such as hive/_HOST.")));
	security->kerberos_settings =
		(HfKerberosSettings){.keytab = hf_option(options, "keytab"),
							 .ticket_cache = hf_option(options, "ticket_cache"),
							 .principal = hf_to_utf8(hf_option(options, "principal")),
							 .timeout_ms = hf_option_ms(options, "connect_timeout")};
	*cleanup = (MemoryContextCallback){.func = free_kerberos, .arg = security};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, cleanup);
	security->kerberos = hf_kerberos_create(&security->kerberos_settings);
}

static void
load_tls(HfSecurity *security, const HfLogin *login, const HfService *service)
{
	const HfOptions *options = &login->options;
	bool wanted = flag(login, service, "tls", service->tls);

	if (service->is_http && wanted && !service->tls)
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				 errmsg("server \"%s\" asks for TLS, but has a URL without it", login->server_name),
				 errhint("Write https://, or set option \"%stls\" to false.",
						 service->prefix ? service->prefix : "")));
	security->tls_settings =
		(HfTlsSettings){hf_option(options, "ca_file"), hf_option(options, "sslcert"),
						hf_option(options, "sslkey"), hf_option(options, "sslpassword")};
	if (service->is_http ? service->tls : wanted)
		security->tls = hf_tls_create(&security->tls_settings);
}

HfSecurity *
hf_security_load(const HfLogin *login, HfService service)
{
	HfSecurity *security = palloc0(sizeof(HfSecurity));
	const char *protection = hf_option(&login->options, "protection");
	bool implies_kerberos = service.kerberos || hf_options_have_tickets(&login->options) ||
							own_option(login, &service, "service_principal");

	require_trusted_owner(login);
	load_tls(security, login, &service);
	if (flag(login, &service, "kerberos", implies_kerberos))
		load_kerberos(security, login, &service);

	if (security->kerberos)
		security->protection = service.protection;
	if (protection)
		hf_protection_parse(protection, &security->protection);
	if (security->tls)
		security->protection = HF_PROTECT_AUTHENTICATION;
	if (security->protection != HF_PROTECT_AUTHENTICATION &&
		(!security->kerberos || service.is_http))
		ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
						errmsg("server \"%s\" cannot give the protection that it asks for",
							   login->server_name),
						errhint("Integrity and privacy need %s.",
								service.is_http ? "HTTPS" : "Kerberos or TLS")));
	return security;
}

static bool
is_cancelled(void *unused)
{
	return hf_is_cancelled();
}

HfKerberosTarget
hf_security_target(const HfSecurity *security, const char *host)
{
	return (HfKerberosTarget){security->service_principal, host, is_cancelled};
}

static void raise_failure(const HfKerberosFailure *failure) __attribute__((noreturn));

static void
raise_failure(const HfKerberosFailure *failure)
{
	CHECK_FOR_INTERRUPTS();
	ereport(ERROR, (errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
					errmsg("%s", hf_printable(failure->reason)),
					failure->remedy ? errhint("%s", failure->remedy) : 0));
}

char *
hf_security_negotiate(const HfSecurity *security, const char *host)
{
	HfKerberosTarget target = hf_security_target(security, host);
	HfKerberosFailure failure;
	char *header = hf_kerberos_negotiate(security->kerberos, &target, &failure);

	if (!header)
		raise_failure(&failure);
	return hf_adopt_string(header);
}

char *
hf_security_client(const HfSecurity *security, const char *host)
{
	HfKerberosTarget target = hf_security_target(security, host);
	HfKerberosFailure failure;
	HfKerberosTicket *ticket = hf_kerberos_ticket(security->kerberos, &target, &failure);
	char *client;

	if (!ticket)
		raise_failure(&failure);
	client = ticket->client;
	ticket->client = NULL;
	hf_kerberos_ticket_free(ticket);
	return hf_adopt_string(client);
}
