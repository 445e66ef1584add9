/*
 * endpoints.h
 *		Lists of hosts and ports, and waiting on several sockets.
 */
#ifndef HIVEFED_NET_ENDPOINTS_H
#define HIVEFED_NET_ENDPOINTS_H

#include <poll.h>

#include "nodes/pg_list.h"

#include "core/waits.h"

typedef struct HfEndpoint
{
	const char *host;
	int port;
} HfEndpoint;

/* HfEndpoints from "a,b:2181,[::1]:2181", or NIL if that is malformed. */
extern List *hf_endpoints_parse(const char *text, int default_port);

/* Likewise, the one of an http: or https: URL. */
extern List *hf_endpoints_of_url(const char *url);

/* As poll(), but it serves interrupts, and a timeout of 0 is none.  False if the time ran out. */
extern bool hf_wait_for_any(struct pollfd *descriptors, int count, int timeout_ms, HfWait wait);

#endif
