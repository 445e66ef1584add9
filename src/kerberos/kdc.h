/*
 * kdc.h
 *		Gets one service ticket, from a keytab or a ticket cache and the KDC.
 */
#ifndef HIVEFED_KERBEROS_KDC_H
#define HIVEFED_KERBEROS_KDC_H

#include <krb5.h>

#include "kerberos/kerberos.h"

typedef struct HfKdcRequest
{
	HfKerberosSettings settings;
	const char *service; /* a principal's name */
	krb5_creds *tgt;	 /* an earlier one or NULL; is replaced by the one that was used */

	krb5_creds *ticket; /* NULL after a failure */
	HfKerberosFailure failure;
} HfKdcRequest;

/* Blocks for as long as the library likes.  It shares nothing, so any thread may call it. */
extern void hf_kdc_ask(HfKdcRequest *request);

/* Is more than half of its life left? */
extern bool hf_ticket_is_fresh(const krb5_creds *ticket);

/* Replaces a host part of _HOST, as Hadoop does.  Free the result with g_free(). */
extern char *hf_principal_on_host(const char *principal, const char *host);

/* Fills in the failure, unless the code is 0.  The context may be NULL. */
extern bool hf_kerberos_succeeded(krb5_context context, krb5_error_code code, const char *action,
								  HfKerberosFailure *failure);

#endif
