/*
 * security.h
 *		How one role's connections to one service are secured, as the options say.
 */
#ifndef HIVEFED_NET_SECURITY_H
#define HIVEFED_NET_SECURITY_H

#include "core/connection.h"
#include "core/security_options.h"
#include "kerberos/kerberos.h"
#include "net/tls.h"

/* A service, and what holds for it unless an option says otherwise. */
typedef struct HfService
{
	const char *prefix;	   /* of its HF_SERVICE_OPTIONS; NULL for a server's main service */
	const char *principal; /* such as hive/_HOST */
	bool kerberos;		   /* a site file asks for it */
	bool tls;			   /* a site file or the URL does */
	bool is_http;		   /* so only "tls" above can give TLS, and Kerberos protects nothing */
	HfProtection protection;
} HfService;

typedef struct HfSecurity
{
	HfKerberos *kerberos; /* NULL without Kerberos */
	HfKerberosSettings kerberos_settings;
	const char *service_principal;
	HfProtection protection; /* the least that SASL must give; TLS leaves it nothing to add */

	HfTls *tls; /* NULL without TLS */
	HfTlsSettings tls_settings;
} HfSecurity;

/*
 * Lives as long as the current memory context, which should be the cached connection's.  Raises
 * an error if the options cannot be met, but touches neither files nor the network.
 */
extern HfSecurity *hf_security_load(const HfLogin *login, HfService service);

extern HfKerberosTarget hf_security_target(const HfSecurity *security, const char *host);

/* These two raise errors.  They give an Authorization header's value, and our principal. */
extern char *hf_security_negotiate(const HfSecurity *security, const char *host);
extern char *hf_security_client(const HfSecurity *security, const char *host);

#endif
