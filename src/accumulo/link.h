/*
 * link.h
 *		Calls to one tablet server.
 *
 * A link belongs to the memory context in which it was taken, until it is released.  A broken
 * connection is no error: the caller finds the tablets again, and repeats its work.
 */
#ifndef HIVEFED_ACCUMULO_LINK_H
#define HIVEFED_ACCUMULO_LINK_H

#include "accumulo/instance.h"
#include "accumulo/wire.h"
#include "net/thrift_sasl.h"

typedef enum HfAccumuloService
{
	HF_SERVICE_CLIENT,
	HF_SERVICE_SCAN,
	HF_SERVICE_INGEST,
	HF_SERVICE_TABLET
} HfAccumuloService;

/* The numbers are those of fields; 0 for none. */
typedef struct HfAccumuloMethod
{
	HfAccumuloService service;
	const char *name;
	int trace;
	int credentials;
	int refusal; /* in the reply: a security exception */
	bool is_one_way;
} HfAccumuloMethod;

typedef struct HfLink
{
	HfInstance *instance;
	MemoryContext context;
	const char *server;
	HfSocket *socket;
	HfThriftFraming framing;
	bool is_greeted;	 /* a reply has come */
	const char *failure; /* NULL until the link breaks */
	int unwanted_replies;

	const HfAccumuloMethod *method;
	StringInfoData out;
	StringInfoData in;
} HfLink;

extern HfLink *hf_link_take(HfInstance *instance, const char *server);

/* Keeps the link for later, unless it broke.  A reply that is due must be among the unwanted. */
extern void hf_link_release(HfLink *link);

/* Gives the buffer in which to put the other arguments. */
extern StringInfo hf_link_begin(HfLink *link, const HfAccumuloMethod *method);
extern void hf_link_send(HfLink *link);

/*
 * Gives the result, which is valid until the next one.  False, and the link is broken, for
 * an exception that trying again may cure.  Other exceptions are raised.
 */
extern bool hf_link_receive(HfLink *link, HfBytes *result);

extern void hf_raise_security_error(const HfInstance *instance, int64 code) pg_attribute_noreturn();

#endif
