/*
 * rpc.h
 *		Calls to HBase's servers, over connections that are kept.
 *
 * A call has a connection to itself until its reply is read.  So any number can be
 * under way, and one that is given up holds no other back.
 */
#ifndef HIVEFED_HBASE_RPC_H
#define HIVEFED_HBASE_RPC_H

#include "hbase/failure.h"
#include "hbase/messages.h"

typedef struct HfPool HfPool;
typedef struct HfCall HfCall;

typedef struct HfMethod
{
	const char *service;
	const char *name;
	const ProtobufCMessageDescriptor *reply;
} HfMethod;

extern const HfMethod hf_scan_method;
extern const HfMethod hf_multi_method;

typedef struct HfReply
{
	void *message;
	HfBytes cells;
	HfFailure failure; /* if there is no message */
} HfReply;

/* Both last as long as the current memory context.  A call can be used again and again. */
extern HfPool *hf_pool_create(const HfLogin *login);
extern HfCall *hf_call_create(HfPool *pool);

/* Has a server chosen SASL's integrity or privacy?  A reply must then stay below 16 MB. */
extern bool hf_pool_wraps(const HfPool *pool);

/* "server" is host:port.  A failure shows when the reply is asked for. */
extern void hf_call_send(HfCall *call, const char *server, const HfMethod *method,
						 const void *message, HfBytes cells);
extern bool hf_call_receive(HfCall *call, HfReply *reply);

/* The position in the list of a call that was sent and can be received without a long wait. */
extern int hf_call_wait_for_any(List *calls);

/*
 * Sends a short message whose reply nobody waits for, if a connection is at hand, and
 * gives up the reply that is due.  Raises no error.
 */
extern void hf_call_give_up(HfCall *call, const char *server, const HfMethod *method,
							const void *message);

#endif
