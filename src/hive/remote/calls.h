/*
 * calls.h
 *		The calls of HiveServer2's protocol, for a session that runs one statement at a time.
 */
#ifndef HIVEFED_HIVE_REMOTE_CALLS_H
#define HIVEFED_HIVE_REMOTE_CALLS_H

#include "hive/remote/link.h"
#include "hive/remote/session.h"

/* Starts as zeros. */
typedef struct HfClient
{
	const HfLogin *login;
	HfRemoteLink *link;
	StringInfoData request;
	const HfDialect *dialect; /* NULL unless the session is ready */
	const char *product;

	/* Handles, as they came; empty if there is none. */
	StringInfoData session;
	StringInfoData statement;
	bool is_over; /* the statement has nothing left to cancel */
} HfClient;

/* The client lives in the current memory context, as must the login. */
extern void hf_client_open(HfClient *client, const HfLogin *login);

/* With "may_be_stale", the loss of the connection or of the session gives false, not an error. */
extern bool hf_client_execute(HfClient *client, const char *sql, bool may_be_stale);

/* Raises the statement's error.  The server waits a little before it says no. */
extern bool hf_client_has_run(HfClient *client);

extern void hf_client_ask_for_rows(HfClient *client, int count);
extern HfWireRows hf_client_take_rows(HfClient *client, int64 *bytes);

extern void hf_client_malformed(const HfClient *client) pg_attribute_noreturn();

/* These raise no error, and may follow one.  False if the session is of no more use. */
extern bool hf_client_end_statement(HfClient *client);
extern void hf_client_close(HfClient *client);

#endif
