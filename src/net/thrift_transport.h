/*
 * thrift_transport.h
 *		Thrift c_glib over our interruptible sockets.
 *
 * Once the channel is connected nothing here raises an error, since it runs inside
 * GLib's frames.  Generated code drops some errors, so after every call ask
 * hf_thrift_failure(); after a failure only a new connection helps.
 */
#ifndef HIVEFED_NET_THRIFT_TRANSPORT_H
#define HIVEFED_NET_THRIFT_TRANSPORT_H

#include <thrift/c_glib/protocol/thrift_protocol.h>

#include "net/thrift_sasl.h"

typedef struct HfThrift HfThrift;

typedef struct HfThriftAddress
{
	const char *host;
	int port;
	bool framed;
	bool compact;
	HfThriftLogin login;
} HfThriftAddress;

/* An unconnected channel that lives as long as the current memory context. */
extern HfThrift *hf_thrift_create(int read_timeout_ms, HfWait wait);

/* Gives NULL on failure.  The protocol is valid until the channel is closed or connected again. */
extern ThriftProtocol *hf_thrift_connect(HfThrift *thrift, const HfThriftAddress *address,
										 int timeout_ms);
extern void hf_thrift_close(HfThrift *thrift);

/* Generated code takes a reply without a result, or with an unknown exception, as empty. */
extern bool hf_thrift_had_result(const HfThrift *thrift);

/* Why the latest connection failed, or NULL. */
extern const char *hf_thrift_failure(const HfThrift *thrift);
extern HfSocketFault hf_thrift_fault(const HfThrift *thrift);

/* A hint if that was a refusal, or NULL. */
extern const char *hf_thrift_remedy(const HfThrift *thrift);

#endif
