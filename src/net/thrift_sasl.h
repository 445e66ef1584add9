/*
 * thrift_sasl.h
 *		Connects as Thrift's clients do: TLS, and then the login of their SASL transport.
 */
#ifndef HIVEFED_NET_THRIFT_SASL_H
#define HIVEFED_NET_THRIFT_SASL_H

#include "net/security.h"

/* Kerberos if the security has it; else PLAIN if there is a user; else no SASL. */
typedef struct HfThriftLogin
{
	const HfSecurity *security; /* may be NULL */
	const char *user;
	const char *password;
} HfThriftLogin;

/* What delimits the messages that follow. */
typedef enum HfThriftFraming
{
	HF_THRIFT_NO_SASL,
	HF_THRIFT_SASL_FRAMES, /* the caller, with an int32 length */
	HF_THRIFT_SASL_PACKETS /* the socket */
} HfThriftFraming;

/* Fails as the socket's own functions do. */
extern bool hf_thrift_open(HfSocket *sock, const char *host, int port, const HfThriftLogin *login,
						   int timeout_ms, HfThriftFraming *framing);

/* Fails likewise if a connection's first four bytes show that the server wants SASL or TLS. */
extern bool hf_thrift_check_greeting(HfSocket *sock, const void *bytes);

#endif
