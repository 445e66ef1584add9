/*
 * connection.c
 *		Logins, and the cache of connections.
 *
 * The cache is keyed by role rather than by user mapping, so that two roles
 * under one PUBLIC mapping never share a connection.
 */
#include "postgres.h"

#include "access/xact.h"
#include "foreign/foreign.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/connector.h"
#include "core/names.h"
#include "core/security_options.h"

typedef struct Connection
{
	dlist_node node;
	MemoryContext context; /* holds this struct; deleting it disconnects */
	HfLogin *login;
	void *handle;
	bool keep;	 /* past the end of the transaction */
	bool stale;	 /* options may have changed: it is only kept for those who hold it */
	bool in_use; /* by the transaction */
} Connection;

static dlist_head connections = DLIST_STATIC_INIT(connections);

static bool
mapping_exists(Oid role, Oid server)
{
	return SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role),
								 ObjectIdGetDatum(server));
}

HfLogin *
hf_login_make(const HfConnector *connector, Oid server, Oid role)
{
	ForeignServer *definition = GetForeignServer(server);
	HfLogin *login = palloc0(sizeof(HfLogin));

	login->connector = connector;
	login->server = server;
	login->server_name = definition->servername;
	login->role = role;
	login->has_mapping = mapping_exists(role, server) || mapping_exists(InvalidOid, server);
	login->options.known = connector->options;
	if (login->has_mapping)
		login->options.values = GetUserMapping(role, server)->options;
	login->options.values = list_concat(login->options.values, definition->options);
	return login;
}

const char *
hf_login_user(const HfLogin *login)
{
	return hf_to_utf8(hf_option(&login->options, "user") ?: GetUserNameFromId(login->role, false));
}

void
hf_login_require_trust(const HfLogin *login)
{
	const char *role;

	if (superuser_arg(login->role) || !hf_option_bool(&login->options, "password_required") ||
		hf_options_lend_identity(&login->options))
		return;

	role = GetUserNameFromId(login->role, false);
	ereport(ERROR,
			(errcode(ERRCODE_S_R_E_PROHIBITED_SQL_STATEMENT_ATTEMPTED),
			 errmsg("role \"%s\" may not connect to server \"%s\"", role, login->server_name),
			 errdetail("The server asks for no password, so it would believe any user name."),
			 errhint("A superuser must %s with the option password_required 'false'.",
					 login->has_mapping ? "alter the role's user mapping"
										: "create a user mapping for the role")));
}

/* A new mapping can override another one, so any change makes every connection suspect. */
static void
mark_all_stale(Datum arg, int cache, uint32 hash)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &connections)
		dlist_container(Connection, node, iterator.cur)->stale = true;
}

static void
close_connection(Connection *connection)
{
	dlist_delete(&connection->node);
	MemoryContextDelete(connection->context);
}

static void
close_unwanted(XactEvent event, void *arg)
{
	dlist_mutable_iter iterator;

	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PARALLEL_PRE_COMMIT ||
		event == XACT_EVENT_PRE_PREPARE)
		return;
	dlist_foreach_modify(iterator, &connections)
	{
		Connection *connection = dlist_container(Connection, node, iterator.cur);

		connection->in_use = false;
		if (connection->stale || !connection->keep)
			close_connection(connection);
	}
}

static Connection *
open_connection(const HfLogin *login)
{
	/* It joins the cache only once connected; until then an error frees it. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed connection", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Connection *connection = palloc0(sizeof(Connection));

	connection->context = context;
	connection->in_use = true;
	connection->login = hf_login_make(login->connector, login->server, login->role);
	connection->keep = hf_option_bool(&connection->login->options, "keep_connections");
	login->connector->authorize(connection->login);
	connection->handle = login->connector->connect(connection->login);

	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, TopMemoryContext);
	dlist_push_head(&connections, &connection->node);
	return connection;
}

void *
hf_connection_get(const HfLogin *login)
{
	static bool registered = false;
	dlist_iter iterator;

	if (!registered)
	{
		CacheRegisterSyscacheCallback(FOREIGNSERVEROID, mark_all_stale, (Datum) 0);
		CacheRegisterSyscacheCallback(USERMAPPINGOID, mark_all_stale, (Datum) 0);
		RegisterXactCallback(close_unwanted, NULL);
		registered = true;
	}

	dlist_foreach(iterator, &connections)
	{
		Connection *connection = dlist_container(Connection, node, iterator.cur);

		if (!connection->stale && connection->login->server == login->server &&
			connection->login->role == login->role)
		{
			connection->in_use = true;
			return connection->handle;
		}
	}
	return open_connection(login)->handle;
}

List *
hf_connection_states(void)
{
	List *states = NIL;
	dlist_iter iterator;

	dlist_reverse_foreach(iterator, &connections)
	{
		const Connection *connection = dlist_container(Connection, node, iterator.cur);
		HfConnectionState *state = palloc(sizeof(HfConnectionState));

		*state = (HfConnectionState){connection->login, connection->in_use,
									 connection->keep && !connection->stale};
		states = lappend(states, state);
	}
	return states;
}

bool
hf_connections_close(Oid server)
{
	dlist_mutable_iter iterator;
	bool found = false;

	dlist_foreach_modify(iterator, &connections)
	{
		Connection *connection = dlist_container(Connection, node, iterator.cur);

		if (OidIsValid(server) && connection->login->server != server)
			continue;
		found = true;
		connection->keep = false;
		if (connection->in_use)
			ereport(NOTICE, (errmsg("the connection to server \"%s\" is in use, and will be "
									"closed when the transaction ends",
									connection->login->server_name)));
		else
			close_connection(connection);
	}
	return found;
}
