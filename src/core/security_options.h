/*
 * security_options.h
 *		The options for Kerberos and TLS, which every wrapper has.
 */
#ifndef HIVEFED_CORE_SECURITY_OPTIONS_H
#define HIVEFED_CORE_SECURITY_OPTIONS_H

#include "core/options.h"

typedef enum HfProtection
{
	HF_PROTECT_AUTHENTICATION,
	HF_PROTECT_INTEGRITY,
	HF_PROTECT_PRIVACY
} HfProtection;

/*
 * For each further service of a server, with a prefix such as "hiveserver2_".  Where the first
 * two are not set, those without the prefix apply.
 */
/* clang-format off */
#define HF_SERVICE_OPTIONS(prefix) \
	{.name = prefix "kerberos", .places = HF_ON_SERVER, .type = HF_OPTION_BOOL}, \
	{.name = prefix "tls", .places = HF_ON_SERVER, .type = HF_OPTION_BOOL}, \
	{.name = prefix "service_principal", .places = HF_ON_SERVER, .check = hf_check_service_principal}
/* clang-format on */

extern const HfOption hf_security_options[];

extern bool hf_is_service_principal(const char *text);
extern void hf_check_service_principal(const char *name, const char *value);

/* Refuses those that make no sense together. */
extern void hf_check_security_options(const HfOptions *options);

/* Takes Hadoop's words and SASL's.  False for any other. */
extern bool hf_protection_parse(const char *text, HfProtection *protection);

/* Does the mapping name a keytab or a ticket cache? */
extern bool hf_options_have_tickets(const HfOptions *options);

/* Those, or a client certificate: only superusers can name them. */
extern bool hf_options_lend_identity(const HfOptions *options);

#endif
