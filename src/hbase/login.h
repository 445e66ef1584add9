/*
 * login.h
 *		What is said on a new connection to one of HBase's servers, before the first call.
 */
#ifndef HIVEFED_HBASE_LOGIN_H
#define HIVEFED_HBASE_LOGIN_H

#include "net/security.h"

/*
 * The socket is connected to the host.  It fails as the socket's own functions do.  Sets "wraps"
 * if SASL is to protect the calls, and else leaves it.
 */
extern bool hf_hbase_log_in(HfSocket *sock, const char *host, const char *service,
							const HfLogin *login, const HfSecurity *security, bool *wraps);

#endif
