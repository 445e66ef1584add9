/*
 * instance.c
 *		An Accumulo instance: its version, its tables and its root, as ZooKeeper tells them.
 */
#include "postgres.h"

#include <zlib.h>

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "accumulo/instance.h"
#include "accumulo/wire.h"
#include "core/names.h"
#include "net/endpoints.h"
#include "net/json.h"

/* Nothing keeps a session alive, and ZooKeeper's shortest timeout is twice this. */
#define SESSION_REUSE_MS 2000

#define TOKENS "org.apache.accumulo.core.client.security.tokens."
#define KERBEROS_TOKEN_VERSION 1
#define PLAIN_TOKEN_MARK (-2)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_OVERHEAD 64

#define DEFAULT_NAMESPACE_ID "+default"

typedef struct KnownTable
{
	const char *id;
	const char *name;
} KnownTable;

static HfZooKeeper *
session(HfInstance *instance)
{
	bool is_fresh =
		instance->session && !TimestampDifferenceExceeds(instance->session_used,
														 GetCurrentTimestamp(), SESSION_REUSE_MS);

	if (!is_fresh)
	{
		MemoryContext caller = MemoryContextSwitchTo(instance->session_context);

		instance->session = NULL;
		MemoryContextReset(instance->session_context);
		instance->session =
			hf_zookeeper_open(hf_endpoints_parse(hf_option(&instance->login->options, "zookeepers"),
												 HF_ZOOKEEPER_PORT),
							  hf_instance_timeout(instance, "connect_timeout"));
		MemoryContextSwitchTo(caller);
	}

	/* So that a session is not used again after an error in mid-call. */
	instance->session_used = 0;
	return instance->session;
}

/* NULL if there is no such node.  The path is below /accumulo. */
static char *
read_node(HfInstance *instance, const char *parent, const char *path)
{
	const bytea *data =
		hf_zookeeper_get(session(instance), psprintf("/accumulo/%s/%s", parent, path));

	instance->session_used = GetCurrentTimestamp();
	return data ? text_to_cstring(data) : NULL;
}

static List *
children_of(HfInstance *instance, const char *path)
{
	List *names =
		hf_zookeeper_children(session(instance), psprintf("/accumulo/%s/%s", instance->id, path));

	instance->session_used = GetCurrentTimestamp();
	return names;
}

static char *
property(HfInstance *instance, const char *kind, const char *id, const char *name)
{
	return read_node(instance, instance->id, psprintf("%s/%s/%s", kind, id, name));
}

static void
refuse_version(const HfInstance *instance, const char *version)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("server \"%s\" runs Accumulo %s, which is not supported",
						   instance->login->server_name, version),
					errhint("Versions 1.10, 2.1 and 3.0 are.")));
}

/* No call tells the version, and one for another version only closes the connection. */
static HfAccumuloVersion
detect_version(HfInstance *instance)
{
	const char *namespaces = read_node(instance, instance->id, "namespaces");
	ListCell *server;
	ListCell *lock;

	if (!namespaces || namespaces[0])
		refuse_version(instance, namespaces ? "4 or later" : "1.5 or earlier");
	if (!read_node(instance, instance->id, "managers"))
		return HF_ACCUMULO_1;
	foreach(server, children_of(instance, "tservers"))
	{
		foreach(lock, children_of(instance, psprintf("tservers/%s", (char *) lfirst(server))))
		{
			const char *services = property(instance, "tservers", lfirst(server), lfirst(lock));

			if (services)
				return services[0] == '{' ? HF_ACCUMULO_3 : HF_ACCUMULO_2;
		}
	}
	ereport(ERROR, (errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
					errmsg("no tablet server of Accumulo server \"%s\" is running",
						   instance->login->server_name)));
}

static HfBytes
gzipped(HfBytes plain)
{
	uLong room = compressBound(plain.size) + GZIP_OVERHEAD;
	uint8 *packed = palloc(room);
	z_stream stream = {.next_in = unconstify(uint8 *, plain.data),
					   .avail_in = plain.size,
					   .next_out = packed,
					   .avail_out = room};
	bool done = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 1,
							 Z_DEFAULT_STRATEGY) == Z_OK &&
				deflate(&stream, Z_FINISH) == Z_STREAM_END;

	deflateEnd(&stream);
	if (!done)
		elog(ERROR, "could not compress a password");
	return (HfBytes){packed, (int) stream.total_out};
}

static HfBytes
make_token(const HfInstance *instance)
{
	StringInfo token = makeStringInfo();
	HfBytes password;

	if (instance->security->kerberos)
	{
		hf_append_big_endian(token, KERBEROS_TOKEN_VERSION, sizeof(int32));
		return hf_bytes_of_buffer(token);
	}
	password = hf_bytes_of_string(hf_to_utf8(hf_option(&instance->login->options, "password")));
	if (instance->version == HF_ACCUMULO_1)
		password = gzipped(password);
	else
		hf_append_big_endian(token, PLAIN_TOKEN_MARK, sizeof(int32));
	hf_append_big_endian(token, password.size, sizeof(int32));
	hf_bytes_append(token, password);
	return hf_bytes_of_buffer(token);
}

void
hf_instance_set_user(HfInstance *instance, const char *user)
{
	StringInfo out = &instance->credentials;
	MemoryContext caller;

	if (instance->user && strcmp(instance->user, user) == 0)
		return;
	caller = MemoryContextSwitchTo(instance->context);
	initStringInfo(out);
	hf_put_binary_field(out, 1, hf_bytes_of_string(user));
	hf_put_binary_field(out, 2,
						hf_bytes_of_string(instance->security->kerberos ? TOKENS "KerberosToken"
																		: TOKENS "PasswordToken"));
	hf_put_binary_field(out, 3, make_token(instance));
	hf_put_binary_field(out, 4, hf_bytes_of_string(instance->id));
	hf_put_stop(out);
	instance->user = pstrdup(user);
	MemoryContextSwitchTo(caller);
}

void
hf_instance_require_password(const HfLogin *login)
{
	const HfOptions *options = &login->options;

	if (!hf_option(options, "user") || !hf_option(options, "password"))
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("Accumulo needs the option \"%s\"",
							   hf_option(options, "user") ? "password" : "user"),
						errhint("For example: CREATE USER MAPPING FOR CURRENT_USER SERVER name "
								"OPTIONS (user 'root', password '...'). With Kerberos, give "
								"\"keytab\" in their place.")));
}

void *
hf_instance_connect(const HfLogin *login)
{
	HfInstance *instance = palloc0(sizeof(HfInstance));
	const char *name = hf_option(&login->options, "instance");

	instance->login = login;
	instance->context = CurrentMemoryContext;
	instance->security = hf_security_load(login, (HfService){.principal = "accumulo/_HOST"});
	if (!instance->security->kerberos)
		hf_instance_require_password(login);
	instance->session_context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed ZooKeeper", ALLOCSET_SMALL_SIZES);
	instance->id = read_node(instance, "instances", hf_to_utf8(name));
	if (!instance->id)
		ereport(ERROR,
				(errcode(ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION),
				 errmsg("ZooKeeper knows no Accumulo instance \"%s\"", name),
				 errhint("Check the options \"instance\" and \"zookeepers\" of server \"%s\".",
						 login->server_name)));
	instance->version = detect_version(instance);
	if (!instance->security->kerberos)
		hf_instance_set_user(instance, hf_to_utf8(hf_option(&login->options, "user")));
	return instance;
}

char *
hf_instance_root_server(HfInstance *instance)
{
	bool is_old = instance->version == HF_ACCUMULO_1;
	char *root = read_node(instance, instance->id, is_old ? "root_tablet/location" : "root_tablet");
	HfJson *locations;
	List *sessions;

	if (!root || is_old)
		return strsep(&root, "|");
	locations = hf_json_member(hf_json_member(hf_json_parse(root), "columnValues"), "loc");
	sessions = hf_json_names(locations);
	return sessions ? unconstify(char *, hf_json_string(locations, linitial(sessions))) : NULL;
}

/* Empty for a table that is being made or deleted. */
static const char *
name_of_table(HfInstance *instance, const char *id)
{
	const char *name = property(instance, "tables", id, "name");
	const char *namespace_id = property(instance, "tables", id, "namespace");
	const char *namespace;

	if (!name || !namespace_id)
		return "";
	if (strcmp(namespace_id, DEFAULT_NAMESPACE_ID) == 0)
		return name;
	namespace = property(instance, "namespaces", namespace_id, "name");
	return namespace ? psprintf("%s.%s", namespace, name) : "";
}

/* Notes a table's name, as a guess for later: tables are swapped by renaming. */
static const char *
learn_name(HfInstance *instance, const char *id)
{
	const char *name = name_of_table(instance, id);
	MemoryContext caller = MemoryContextSwitchTo(instance->context);
	KnownTable *known = NULL;
	ListCell *cell;

	foreach(cell, instance->known_tables)
		known = strcmp(((KnownTable *) lfirst(cell))->id, id) == 0 ? lfirst(cell) : known;
	if (!known)
	{
		known = palloc(sizeof(KnownTable));
		*known = (KnownTable){pstrdup(id), ""};
		instance->known_tables = lappend(instance->known_tables, known);
	}
	if (strcmp(known->name, name) != 0)
		known->name = pstrdup(name);
	MemoryContextSwitchTo(caller);
	return name;
}

List *
hf_instance_table_names(HfInstance *instance, const char *namespace)
{
	size_t length = strlen(namespace);
	bool exists = false;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, children_of(instance, "namespaces"))
	{
		const char *name = property(instance, "namespaces", lfirst(cell), "name");

		exists |= name && strcmp(name, namespace) == 0;
	}
	if (!exists)
		ereport(ERROR, (errcode(ERRCODE_FDW_SCHEMA_NOT_FOUND),
						errmsg("Accumulo namespace \"%s\" does not exist on server \"%s\"",
							   hf_from_utf8(namespace), instance->login->server_name),
						errhint("Tables without a namespace are in \"default\".")));

	foreach(cell, children_of(instance, "tables"))
	{
		const char *name = learn_name(instance, lfirst(cell));
		const char *dot = strchr(name, '.');

		if (dot ? (size_t) (dot - name) == length && strncmp(name, namespace, length) == 0
				: length == 0 && name[0])
			names = lappend(names, pstrdup(dot ? dot + 1 : name));
	}
	return names;
}

bool
hf_instance_is_online(HfInstance *instance, const char *table_id)
{
	const char *state = property(instance, "tables", table_id, "state");

	return state && strcmp(state, "ONLINE") == 0;
}

void
hf_instance_require_online(HfInstance *instance, const char *table_id)
{
	const char *name;

	if (hf_instance_is_online(instance, table_id))
		return;
	name = name_of_table(instance, table_id);
	if (!name[0])
		ereport(ERROR, (errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
						errmsg("the Accumulo table has been deleted")));
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("Accumulo table \"%s\" is offline", hf_printable(name)),
					errhint("Bring it online in Accumulo's shell.")));
}

const char *
hf_instance_table_id(HfInstance *instance, const char *name)
{
	ListCell *cell;

	foreach(cell, instance->known_tables)
	{
		const KnownTable *known = lfirst(cell);

		if (strcmp(known->name, name) == 0 && strcmp(name_of_table(instance, known->id), name) == 0)
			return known->id;
	}
	foreach(cell, children_of(instance, "tables"))
	{
		if (strcmp(learn_name(instance, lfirst(cell)), name) == 0)
			return lfirst(cell);
	}
	ereport(ERROR,
			(errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
			 errmsg("Accumulo table \"%s\" does not exist on server \"%s\"", hf_from_utf8(name),
					instance->login->server_name),
			 errhint("Check the option \"table_name\", which is written as namespace.table.")));
}
