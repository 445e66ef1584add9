/*
 * kerberos.h
 *		One login's Kerberos tickets.
 *
 * Tickets come only from the named keytab or ticket cache, are kept in memory, and are fetched
 * again as they age.  Nothing here calls PostgreSQL or raises an error.
 */
#ifndef HIVEFED_KERBEROS_KERBEROS_H
#define HIVEFED_KERBEROS_KERBEROS_H

#include <stdbool.h>

#include <gssapi/gssapi.h>

typedef struct HfKerberos HfKerberos;

typedef struct HfKerberosSettings
{
	const char *keytab; /* either this or the next */
	const char *ticket_cache;
	const char *principal; /* NULL for the first one there; _HOST is this machine */
	long timeout_ms;	   /* for the KDC; 0 for the library's own */
} HfKerberosSettings;

/* The ticket that is wanted. */
typedef struct HfKerberosTarget
{
	const char *principal; /* service/_HOST or service/host, with or without @REALM */
	const char *host;
	bool (*is_cancelled)(void *argument); /* asked while the KDC is awaited; may be NULL */
	void *argument;
} HfKerberosTarget;

typedef struct HfKerberosFailure
{
	char reason[512];	/* in lower case; it holds no secret */
	const char *remedy; /* a sentence that lasts for ever; NULL after a cancel */
} HfKerberosFailure;

/* Copies the settings, and touches neither files nor the network. */
extern HfKerberos *hf_kerberos_create(const HfKerberosSettings *settings);
extern void hf_kerberos_free(HfKerberos *kerberos);

/* After a refusal: the service may have a new key. */
extern void hf_kerberos_forget(HfKerberos *kerberos);

/* The functions below give NULL on failure. */

/* "Negotiate ...", for the Authorization header of one request.  Free it with g_free(). */
extern char *hf_kerberos_negotiate(HfKerberos *kerberos, const HfKerberosTarget *target,
								   HfKerberosFailure *failure);

/*
 * GSSAPI must be asked for this service, whichever the ticket is for.  It would look a real host up
 * in DNS, where no cancel reaches, and might then want another principal than the options name.
 */
#define HF_TICKET_SERVICE "hivefed"
#define HF_TICKET_HOST "localhost"

/* A credential that holds one service's ticket and no other, so GSSAPI never asks the KDC. */
typedef struct HfKerberosTicket
{
	gss_cred_id_t credential;
	char *client; /* the principal, with its realm */
} HfKerberosTicket;

extern HfKerberosTicket *hf_kerberos_ticket(HfKerberos *kerberos, const HfKerberosTarget *target,
											HfKerberosFailure *failure);
extern void hf_kerberos_ticket_free(HfKerberosTicket *ticket);

#endif
