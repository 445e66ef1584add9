/*
 * connection.h
 *		Cached connections: one per foreign server and role.
 */
#ifndef HIVEFED_CORE_CONNECTION_H
#define HIVEFED_CORE_CONNECTION_H

#include "core/options.h"

typedef struct HfConnector HfConnector;

/* Who connects to what. */
typedef struct HfLogin
{
	const HfConnector *connector;
	Oid server;
	const char *server_name;
	Oid role; /* whose privileges count: a view's owner, else the current user */
	bool has_mapping;
	HfOptions options; /* the user mapping's, then the server's */
} HfLogin;

extern HfLogin *hf_login_make(const HfConnector *connector, Oid server, Oid role);

/* The option "user", or else the role's name, in UTF-8. */
extern const char *hf_login_user(const HfLogin *login);

/*
 * For a remote that verifies no password, and so believes any user name: raises
 * an error unless the role is a superuser, or a superuser has vouched for its
 * user mapping with password_required 'false'.
 */
extern void hf_login_require_trust(const HfLogin *login);

/* The connector's handle for this login.  It is valid until the transaction ends. */
extern void *hf_connection_get(const HfLogin *login);

typedef struct HfConnectionState
{
	const HfLogin *login;
	bool in_use; /* by the transaction */
	bool kept;	 /* after it */
} HfConnectionState;

/* One for each connection, the oldest first. */
extern List *hf_connection_states(void);

/*
 * Closes a server's connections, or all for InvalidOid; those in use when the transaction
 * ends.  False if there are none.
 */
extern bool hf_connections_close(Oid server);

#endif
