/*
 * exchange.h
 *		Series of HTTP requests to a store, run side by side, with retries.
 *
 * A store's operation begins with this struct, and goes from request to request in
 * its two callbacks.  No redirect is followed and no proxy used unless they say so.
 */
#ifndef HIVEFED_STORAGE_EXCHANGE_H
#define HIVEFED_STORAGE_EXCHANGE_H

#include <curl/curl.h>

#include "storage/store.h"

typedef enum HfNextStep
{
	HF_STEP_END, /* it has failed if "error" is set */
	HF_STEP_NEXT,

	/* "error" is set, and stands if this has happened too often. */
	HF_STEP_RETRY,	   /* for less than a second */
	HF_STEP_RETRY_LONG /* the store is busy or failing over: for about 20 seconds */
} HfNextStep;

typedef struct HfExchange HfExchange;

struct HfExchange
{
	HfStorage *storage;
	bool is_public; /* the settings' issuers and certificate are not meant for this store */

	/* Calls hf_exchange_request(), or sets "error". */
	void (*prepare)(HfExchange *exchange);

	/* Looks at the reply.  If none came whole, "error" is set. */
	HfNextStep (*conclude)(HfExchange *exchange);

	/* If set by prepare(), the first bytes of a successful reply go here, not to "reply". */
	char *target;
	size_t target_size;

	long status;
	uint64_t received;
	GString *reply;
	bool timed_out;
	int retries;
	GError *error;

	/* A redirect or a token that conclude() leaves for prepare(); freed at the end. */
	char *onward;

	/* prepare() may set further options. */
	CURL *transfer;

	/* The rest is exchange.c's own. */
	struct curl_slist *headers;
	const char *body;
	size_t body_size;
	size_t body_sent;
	char *origin;
	char failure[CURL_ERROR_SIZE];
	int64_t resume_time;
	int64_t progress_time;
};

extern void hf_exchange_request(HfExchange *exchange, const char *method, const char *url);
extern void hf_exchange_add_header(HfExchange *exchange, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* The bytes must last until the reply. */
extern void hf_exchange_send(HfExchange *exchange, const char *bytes, size_t length);

/* A header of the reply, for conclude(); empty if there is none. */
extern const char *hf_exchange_header(const HfExchange *exchange, const char *name);

/* Fails for a reply that is not the store's, or has an unexpected status. */
extern HfNextStep hf_exchange_reject(HfExchange *exchange, const char *store, const char *option);

/* Runs an array of structs of that size, and leaves each one's error in it. */
extern void hf_exchange_run_each(void *exchanges, size_t size, size_t count);

/* Likewise, but fails with the first error, and starts none after it. */
extern bool hf_exchange_run(void *exchanges, size_t size, size_t count, GError **error);

#endif
