/*
 * endpoints.h
 *		Lists of hosts and ports.
 */
#ifndef HIVEFED_NET_ENDPOINTS_H
#define HIVEFED_NET_ENDPOINTS_H

#include "nodes/pg_list.h"

typedef struct HfEndpoint
{
	const char *host;
	int port;
} HfEndpoint;

/* HfEndpoints from "a,b:2181,[::1]:2181", or NIL if that is malformed. */
extern List *hf_endpoints_parse(const char *text, int default_port);

/* Likewise, the one of an http: or https: URL. */
extern List *hf_endpoints_of_url(const char *url);

#endif
