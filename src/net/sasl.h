/*
 * sasl.h
 *		Logs in by SASL, and protects what follows.
 *
 * These fail as the socket's own functions do.  If integrity or privacy is agreed on, the socket
 * wraps and unwraps from then on, in packets that each start with an int32 length.
 */
#ifndef HIVEFED_NET_SASL_H
#define HIVEFED_NET_SASL_H

#include "net/security.h"

/* The longest token of a login. */
#define HF_SASL_MAX_TOKEN (1024 * 1024)

/* It ends when its socket is closed. */
typedef struct HfSasl HfSasl;

/* One that is given out is valid until the next step. */
typedef struct HfSaslToken
{
	const char *data;
	unsigned size;
} HfSaslToken;

/* Both give the first token to send, or NULL on failure. */
extern HfSasl *hf_sasl_start_kerberos(HfSocket *sock, const HfSecurity *security, const char *host,
									  HfSaslToken *first);
extern HfSasl *hf_sasl_start_plain(HfSocket *sock, const char *user, const char *password,
								   HfSaslToken *first);

/* The response must be sent even if it is empty, or the last. */
extern bool hf_sasl_step(HfSasl *sasl, HfSaslToken challenge, HfSaslToken *response);
extern bool hf_sasl_is_complete(const HfSasl *sasl);

/* Call it after the last message of the login.  True if the socket now wraps. */
extern bool hf_sasl_protect(HfSasl *sasl);

#endif
