/*
 * http.h
 *		Concurrent HTTP calls on libcurl, with streamed replies and waits that honour cancel.
 *
 * A client and a call each end with the memory context that they were made in.  No
 * redirect is followed and no proxy used, so credentials go only where they are sent.
 */
#ifndef HIVEFED_NET_HTTP_H
#define HIVEFED_NET_HTTP_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "core/waits.h"
#include "net/security.h"

typedef struct HfHttpClient HfHttpClient;
typedef struct HfHttpCall HfHttpCall;

/* The texts are in UTF-8, and must last as long as the client. */
typedef struct HfHttpSettings
{
	const char *server_name; /* for messages */
	const char *user;		 /* for basic authentication; may be NULL, as may the next two */
	const char *password;
	const char *token;
	const HfSecurity *security;
	long connect_timeout_ms; /* 0 for none */
	long read_timeout_ms;
	HfWait wait;
} HfHttpSettings;

typedef struct HfHttpRequest
{
	const char *url;
	const char *content_type;
	const StringInfoData *body; /* NULL for a GET; it must last as long as the call */
	bool only_once; /* else it is sent again if a kept connection ends without a reply */
} HfHttpRequest;

/* NULL if the URL can be the base of others, else what is wrong with it. */
extern const char *hf_http_url_fault(const char *url);

extern HfHttpClient *hf_http_client_create(const HfHttpSettings *settings);

extern HfHttpCall *hf_http_start(HfHttpClient *client, HfHttpRequest request);

/* For cleaning up: it raises no error and heeds no cancel.  True for status 200. */
extern bool hf_http_send_quietly(HfHttpClient *client, HfHttpRequest request, int timeout_ms);

/* The functions below wait, and raise an error if a transfer fails. */

/* The position in the list of a call for which hf_http_read() will not wait. */
extern int hf_http_wait_any(List *calls);
extern int hf_http_status(HfHttpCall *call);

/* Appends some more of the reply's body; false at its end. */
extern bool hf_http_read(HfHttpCall *call, StringInfo into);

/* Takes in the rest of these replies, so that no server waits for a slow reader. */
extern void hf_http_receive_all(List *calls);

#endif
