/*
 * link.h
 *		Carries Thrift messages to one HiveServer2 and back, over a socket or HTTP.
 */
#ifndef HIVEFED_HIVE_REMOTE_LINK_H
#define HIVEFED_HIVE_REMOTE_LINK_H

#include "core/connection.h"
#include "hive/remote/binary.h"

typedef struct HfRemoteLink HfRemoteLink;

/* For the option table. */
extern void hf_remote_link_check_address(const char *name, const char *value);
extern void hf_remote_link_check_auth(const char *name, const char *value);

/* The HfEndpoints of a server's option "hiveserver2", if it has one. */
extern List *hf_remote_link_endpoints(const HfLogin *login);

/* Connects to the first address that answers.  It ends with the current memory context. */
extern HfRemoteLink *hf_remote_link_open(const HfLogin *login);

/*
 * A failure gives false or no data, and hf_remote_link_raise() then reports it; over HTTP it may
 * also be raised at once.  A reply is the struct of a checked message, and lasts until the next
 * one.
 */
extern bool hf_remote_link_send(HfRemoteLink *link, const StringInfoData *request);
extern HfBytes hf_remote_link_receive(HfRemoteLink *link);
extern void hf_remote_link_raise(const HfRemoteLink *link) pg_attribute_noreturn();

/* Was the failure only a silence, so that the server may still be at work? */
extern bool hf_remote_link_timed_out(const HfRemoteLink *link);

/* Is no reply outstanding or lost? */
extern bool hf_remote_link_is_in_step(const HfRemoteLink *link);

/*
 * For cleaning up: raises no error, waits only briefly, and connects anew if the link is out of
 * step.  Says whether an answer came.
 */
extern bool hf_remote_link_call_quietly(HfRemoteLink *link, const StringInfoData *request);

#endif
