/*
 * link.c
 *		Calls to one tablet server.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "accumulo/link.h"
#include "core/names.h"
#include "net/endpoints.h"

#define MAX_IDLE_LINKS 16
#define MAX_FRAME_BYTES (512 * 1024 * 1024)
#define KEPT_BUFFER_BYTES (2 * 1024 * 1024)
#define MAX_SILENCES 3

#define COMPACT_PROTOCOL 0x82
#define COMPACT_VERSION 1

enum
{
	MESSAGE_CALL = 1,
	MESSAGE_REPLY,
	MESSAGE_EXCEPTION,
	MESSAGE_ONE_WAY
};

enum
{
	BAD_CREDENTIALS = 1,
	PERMISSION_DENIED = 2,
	USER_DOESNT_EXIST = 3,
	BAD_AUTHORIZATIONS = 7,
	TABLE_DOESNT_EXIST = 9
};

static void
fail(HfLink *link, const char *reason)
{
	link->failure = MemoryContextStrdup(
		link->context, psprintf("Tablet server %s: %s.", hf_printable(link->server), reason));
}

static void
raise_refusal(const HfLink *link, const char *remedy)
{
	CHECK_FOR_INTERRUPTS();
	ereport(ERROR, (errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
					errmsg("could not use tablet server %s of server \"%s\": %s",
						   hf_printable(link->server), link->instance->login->server_name,
						   hf_printable(hf_socket_error(link->socket))),
					errhint("%s", remedy)));
}

static void
fail_socket(HfLink *link)
{
	HfInstance *instance = link->instance;
	bool is_secured = instance->security->kerberos || instance->security->tls;

	if (hf_socket_remedy(link->socket))
		raise_refusal(link, hf_socket_remedy(link->socket));

	/* A server that is secured otherwise than we think hangs up or waits, and always will. */
	if (!instance->was_reached && hf_socket_descriptor(link->socket) >= 0 &&
		(is_secured || ++instance->silences > MAX_SILENCES))
		raise_refusal(link, "Check that the options \"tls\" and \"kerberos\" suit the server. For "
							"Kerberos, the user mapping needs \"keytab\" or \"ticket_cache\".");
	fail(link, hf_printable(hf_socket_error(link->socket)));
}

static void
open_link(HfLink *link, const HfEndpoint *endpoint)
{
	HfInstance *instance = link->instance;
	HfThriftLogin login = {instance->security};

	if (!hf_thrift_open(link->socket, endpoint->host, endpoint->port, &login,
						hf_instance_timeout(instance, "connect_timeout"), &link->framing))
		fail_socket(link);
	else if (instance->security->kerberos)
		hf_instance_set_user(instance, hf_security_client(instance->security, endpoint->host));
}

HfLink *
hf_link_take(HfInstance *instance, const char *server)
{
	List *endpoints = hf_endpoints_parse(server, 0);
	MemoryContext caller = CurrentMemoryContext;
	HfLink *link;
	ListCell *cell;

	foreach(cell, instance->idle_links)
	{
		link = lfirst(cell);
		if (strcmp(link->server, server) != 0)
			continue;
		instance->idle_links = foreach_delete_current(instance->idle_links, cell);
		MemoryContextSetParent(link->context, caller);
		return link;
	}
	if (!endpoints)
		hf_wire_malformed();

	MemoryContextSwitchTo(
		AllocSetContextCreate(caller, "hivefed Accumulo link", ALLOCSET_SMALL_SIZES));
	link = palloc0(sizeof(HfLink));
	*link = (HfLink){instance, CurrentMemoryContext, pstrdup(server),
					 hf_socket_create(hf_instance_timeout(instance, "read_timeout"))};
	initStringInfo(&link->out);
	initStringInfo(&link->in);
	MemoryContextSwitchTo(caller);

	hf_socket_serve_interrupts(link->socket);
	hf_socket_name_waits(link->socket, HF_WAIT_ACCUMULO);
	open_link(link, linitial(endpoints));
	return link;
}

void
hf_link_release(HfLink *link)
{
	HfInstance *instance = link->instance;
	MemoryContext caller;

	if (link->failure || list_length(instance->idle_links) >= MAX_IDLE_LINKS ||
		link->in.maxlen + link->out.maxlen > KEPT_BUFFER_BYTES)
	{
		MemoryContextDelete(link->context);
		return;
	}
	caller = MemoryContextSwitchTo(instance->context);
	instance->idle_links = lappend(instance->idle_links, link);
	MemoryContextSetParent(link->context, instance->context);
	MemoryContextSwitchTo(caller);
}

static const char *
service_prefix(HfAccumuloVersion version, HfAccumuloService service)
{
	static const char *const prefixes[] = {[HF_SERVICE_CLIENT] = "client:",
										   [HF_SERVICE_SCAN] = "scan:",
										   [HF_SERVICE_INGEST] = "ingest:",
										   [HF_SERVICE_TABLET] = "tablet:"};

	if (version == HF_ACCUMULO_1)
		return "";
	return prefixes[version == HF_ACCUMULO_2 && service == HF_SERVICE_INGEST ? HF_SERVICE_TABLET
																			 : service];
}

StringInfo
hf_link_begin(HfLink *link, const HfAccumuloMethod *method)
{
	const char *prefix = service_prefix(link->instance->version, method->service);
	StringInfo out = &link->out;

	link->method = method;
	resetStringInfo(out);
	appendStringInfoSpaces(out, sizeof(uint32));
	appendStringInfoChar(out, (char) COMPACT_PROTOCOL);
	appendStringInfoChar(
		out, (char) ((method->is_one_way ? MESSAGE_ONE_WAY : MESSAGE_CALL) << 5 | COMPACT_VERSION));
	hf_put_varint(out, 0);
	hf_put_varint(out, strlen(prefix) + strlen(method->name));
	appendStringInfo(out, "%s%s", prefix, method->name);

	hf_put_field(out, method->trace, HF_WIRE_STRUCT);
	hf_put_stop(out);
	if (method->credentials)
	{
		hf_put_field(out, method->credentials, HF_WIRE_STRUCT);
		hf_bytes_append(out, hf_bytes_of_buffer(&link->instance->credentials));
	}
	return out;
}

static bool
read_size(HfLink *link, uint32 *size)
{
	bool is_first = !link->is_greeted && link->framing == HF_THRIFT_NO_SASL;

	link->is_greeted = true;
	if (link->framing == HF_THRIFT_SASL_PACKETS)
		return hf_socket_next_packet(link->socket, size);
	if (!hf_socket_read(link->socket, size, sizeof(*size)) ||
		(is_first && !hf_thrift_check_greeting(link->socket, size)))
		return false;
	*size = pg_ntoh32(*size);
	return true;
}

static bool
read_frame(HfLink *link)
{
	uint32 size;

	if (link->failure)
		return false;
	if (!read_size(link, &size))
	{
		fail_socket(link);
		return false;
	}
	link->instance->was_reached = true;
	if (size > MAX_FRAME_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a reply from tablet server %s is longer than %d bytes",
							   hf_printable(link->server), MAX_FRAME_BYTES),
						errhint("A row may be that long.")));
	resetStringInfo(&link->in);
	enlargeStringInfo(&link->in, (int) size);
	link->in.len = (int) size;
	if (!hf_socket_read(link->socket, link->in.data, size))
		fail_socket(link);
	return !link->failure;
}

void
hf_link_send(HfLink *link)
{
	int start = link->framing == HF_THRIFT_SASL_PACKETS ? sizeof(uint32) : 0;
	uint32 size;

	for (; link->unwanted_replies > 0; link->unwanted_replies--)
		read_frame(link);
	hf_put_stop(&link->out);
	size = pg_hton32(link->out.len - sizeof(size));
	memcpy(link->out.data, &size, sizeof(size));
	if (!link->failure &&
		!hf_socket_write(link->socket, link->out.data + start, link->out.len - start))
		fail_socket(link);
}

void
hf_raise_security_error(const HfInstance *instance, int64 code)
{
	const char *server = instance->login->server_name;
	const char *user = hf_printable(instance->user);

	if ((code == BAD_CREDENTIALS || code == USER_DOESNT_EXIST) && instance->security->kerberos)
		ereport(ERROR, (errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
						errmsg("Accumulo server \"%s\" refused principal \"%s\"", server, user),
						errhint("The tablet server's log has the cause.")));
	if (code == BAD_CREDENTIALS || code == USER_DOESNT_EXIST)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PASSWORD),
				 errmsg("Accumulo server \"%s\" refused the password of user \"%s\"", server, user),
				 errhint("Check the options \"user\" and \"password\" of the user mapping.")));
	if (code == BAD_AUTHORIZATIONS)
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("Accumulo user \"%s\" lacks one of the table's authorizations", user),
				 errhint("Grant it in Accumulo, or remove it from option \"authorizations\".")));
	if (code == TABLE_DOESNT_EXIST)
		ereport(ERROR, (errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
						errmsg("the Accumulo table has been deleted")));
	ereport(
		ERROR,
		(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		 errmsg("Accumulo server \"%s\" denied permission to user \"%s\"", server, user),
		 code == PERMISSION_DENIED
			 ? errhint(
				   "A scan needs Table.READ, a change Table.WRITE, and a split Table.ALTER_TABLE.")
			 : errdetail("Its security error code is %d.", (int) code)));
}

bool
hf_link_receive(HfLink *link, HfBytes *result)
{
	HfWireField field = {0};
	HfBytes header;
	HfBytes detail;

	if (!read_frame(link))
		return false;
	*result = hf_bytes_of_buffer(&link->in);
	header = hf_take_bytes(result, 2);
	hf_take_varint(result);
	if (header.data[0] != COMPACT_PROTOCOL ||
		!hf_bytes_equal(hf_take_binary(result), hf_bytes_of_string(link->method->name)))
		hf_wire_malformed();
	if (header.data[1] >> 5 == MESSAGE_EXCEPTION)
	{
		detail = hf_find_field(*result, 1, HF_WIRE_BINARY);
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("tablet server %s failed in %s", hf_printable(link->server),
							   link->method->name),
						errdetail_internal("%s", hf_bytes_show(hf_take_binary(&detail))),
						errhint("Its log has the cause.")));
	}

	if (!hf_take_field(result, &field) || field.id == 0)
		return true;
	if (field.id == link->method->refusal)
	{
		detail = hf_find_field(*result, 2, HF_WIRE_I32);
		hf_raise_security_error(link->instance, hf_take_integer(&detail));
	}
	fail(link, "a tablet has moved, a session has expired, or the server is busy");
	return false;
}
