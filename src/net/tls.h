/*
 * tls.h
 *		TLS on a socket.  The issuer and the host name are always verified.
 */
#ifndef HIVEFED_NET_TLS_H
#define HIVEFED_NET_TLS_H

#include "net/socket.h"

typedef struct HfTls HfTls;

/* Files in PEM form.  Any may be NULL. */
typedef struct HfTlsSettings
{
	const char *ca_file; /* in the place of the system's issuers */
	const char *certificate;
	const char *key; /* if it is not in the certificate's file */
	const char *key_password;
} HfTlsSettings;

/* Lives as long as the current memory context, as the settings must.  It reads the files later. */
extern HfTls *hf_tls_create(const HfTlsSettings *settings);

/* Shakes hands on a connected socket, whose reads and writes are encrypted from then on. */
extern bool hf_tls_start(HfTls *tls, HfSocket *sock, const char *host);

#endif
