/*
 * security_options.c
 *		The options for Kerberos and TLS, which every wrapper has.
 */
#include "postgres.h"

#include "core/names.h"
#include "core/security_options.h"

bool
hf_protection_parse(const char *text, HfProtection *protection)
{
	static const char *const names[][2] = {[HF_PROTECT_AUTHENTICATION] = {"authentication", "auth"},
										   [HF_PROTECT_INTEGRITY] = {"integrity", "auth-int"},
										   [HF_PROTECT_PRIVACY] = {"privacy", "auth-conf"}};

	for (size_t i = 0; i < lengthof(names); i++)
	{
		if (pg_strcasecmp(text, names[i][0]) != 0 && pg_strcasecmp(text, names[i][1]) != 0)
			continue;
		*protection = (HfProtection) i;
		return true;
	}
	return false;
}

static void
check_protection(const char *name, const char *value)
{
	HfProtection protection;

	if (!hf_protection_parse(value, &protection))
		hf_option_reject(name, value, "It must be authentication, integrity or privacy.");
}

bool
hf_is_service_principal(const char *text)
{
	return hf_matches("^[^/@\\\\\\s]+/[^/@\\\\\\s]+(@[^/@\\\\\\s]+)?\\z", text);
}

void
hf_check_service_principal(const char *name, const char *value)
{
	if (!hf_is_service_principal(value))
		hf_option_reject(name, value,
						 "It must be a service and a host, such as hive/_HOST@EXAMPLE.COM.");
}

static void
check_ticket_cache(const char *name, const char *value)
{
	if (!hf_matches("^(/|(FILE|DIR):+/|KCM:|KEYRING:)", value))
		hf_option_reject(
			name, value,
			"It must be an absolute path, or start with FILE:, DIR:, KCM: or KEYRING:.");
}

#define KEY_FILE_OPTION(option)                                                                    \
	{                                                                                              \
		.name = (option), .places = HF_ON_MAPPING, .privilege = HF_SUPERUSER,                      \
		.check = hf_option_check_file                                                              \
	}

const HfOption hf_security_options[] = {
	HF_SERVICE_OPTIONS(""),
	{.name = "protection", .places = HF_ON_SERVER, .check = check_protection},
	{.name = "ca_file",
	 .places = HF_ON_SERVER,
	 .privilege = HF_FILE_READER,
	 .check = hf_option_check_file},
	{.name = "principal", .places = HF_ON_MAPPING},
	KEY_FILE_OPTION("keytab"),
	{.name = "ticket_cache",
	 .places = HF_ON_MAPPING,
	 .privilege = HF_SUPERUSER,
	 .check = check_ticket_cache},
	KEY_FILE_OPTION("sslcert"),
	KEY_FILE_OPTION("sslkey"),
	{.name = "sslpassword", .places = HF_ON_MAPPING},
	{.name = NULL}};

bool
hf_options_have_tickets(const HfOptions *options)
{
	return hf_option(options, "keytab") || hf_option(options, "ticket_cache");
}

bool
hf_options_lend_identity(const HfOptions *options)
{
	return hf_options_have_tickets(options) || hf_option(options, "sslcert");
}

static void
reject_combination(const char *message)
{
	ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_OPTION_NAME), errmsg_internal("%s", message)));
}

void
hf_check_security_options(const HfOptions *options)
{
	if (hf_option(options, "keytab") && hf_option(options, "ticket_cache"))
		reject_combination("a user mapping takes \"keytab\" or \"ticket_cache\", but not both");
	if (hf_option(options, "principal") && !hf_options_have_tickets(options))
		reject_combination("option \"principal\" needs \"keytab\" or \"ticket_cache\"");
	if ((hf_option(options, "sslkey") || hf_option(options, "sslpassword")) &&
		!hf_option(options, "sslcert"))
		reject_combination("options \"sslkey\" and \"sslpassword\" need \"sslcert\"");
}
