/*
 * thrift_transport.c
 *		A buffered Thrift transport, and protocols that distrust the wire.
 *
 * GLib ends the process when an allocation fails, and c_glib allocates whatever
 * a length asks for and recurses as deep as a message nests.  So each reply has a
 * budget, which is charged before anything is allocated.
 */
#include "postgres.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

#include "miscadmin.h"
#include "port/pg_bswap.h"

#include "net/socket.h"
#include "net/thrift_transport.h"

#define REPLY_BUDGET (512 * 1024 * 1024)
#define MAX_STRING (16 * 1024 * 1024)

/* Guesses at what generated code allocates for a struct, and for an element of a container. */
#define STRUCT_COST 512
#define ELEMENT_COST 64

#define FRAME_HEADER sizeof(uint32)

struct HfThrift
{
	HfSocket *socket;
	ThriftProtocol *protocol; /* NULL when closed */
	MemoryContextCallback cleanup;
	const char *failure;

	bool is_greeted; /* some input has come */
	bool framed;
	uint32 frame_left;
	int64 budget;
	bool before_first_field;
	bool has_result;

	GByteArray *output; /* starts with room for a frame header */
	size_t input_start;
	size_t input_end;
	char input[32 * 1024];
};

typedef struct HfTransport
{
	ThriftTransport parent;
	HfThrift *thrift;
} HfTransport;

static HfThrift *
channel_of(ThriftTransport *transport)
{
	return ((HfTransport *) transport)->thrift;
}

/* The first failure sticks. */
static bool
fail(HfThrift *thrift, const char *reason, GError **error)
{
	if (!thrift->failure)
		thrift->failure = reason;
	if (error && !*error)
		g_set_error_literal(error, THRIFT_TRANSPORT_ERROR, THRIFT_TRANSPORT_ERROR_UNKNOWN,
							thrift->failure);
	return false;
}

static bool
charge(HfThrift *thrift, int64 cost, GError **error)
{
	thrift->budget -= cost;
	return thrift->budget >= 0 || fail(thrift, "the reply is too large", error);
}

static bool
read_buffered(HfThrift *thrift, char *buffer, size_t size, GError **error)
{
	while (size > 0)
	{
		size_t part = Min(size, thrift->input_end - thrift->input_start);

		if (part == 0)
		{
			ssize_t got = hf_socket_read_some(thrift->socket, thrift->input, sizeof(thrift->input));

			if (got < 0 || (!thrift->is_greeted && got >= (ssize_t) FRAME_HEADER &&
							!hf_thrift_check_greeting(thrift->socket, thrift->input)))
				return fail(thrift, hf_socket_error(thrift->socket), error);
			thrift->is_greeted = true;
			thrift->input_start = 0;
			thrift->input_end = got;
			continue;
		}
		memcpy(buffer, thrift->input + thrift->input_start, part);
		thrift->input_start += part;
		buffer += part;
		size -= part;
	}
	return true;
}

static bool
read_framed(HfThrift *thrift, char *buffer, size_t size, GError **error)
{
	while (size > 0)
	{
		size_t part = Min(size, thrift->frame_left);

		if (part == 0)
		{
			uint32 header;

			if (!read_buffered(thrift, (char *) &header, FRAME_HEADER, error))
				return false;
			thrift->frame_left = pg_ntoh32(header);
			if (thrift->frame_left == 0 || thrift->frame_left > REPLY_BUDGET)
				return fail(thrift, "the reply is not a Thrift frame", error);
			continue;
		}
		if (!read_buffered(thrift, buffer, part, error))
			return false;
		thrift->frame_left -= part;
		buffer += part;
		size -= part;
	}
	return true;
}

static gint32
transport_read(ThriftTransport *transport, gpointer buffer, guint32 size, GError **error)
{
	HfThrift *thrift = channel_of(transport);

	if (thrift->failure || stack_is_too_deep())
	{
		fail(thrift, "the reply is nested too deeply", error);
		return -1;
	}
	if (!charge(thrift, size, error) ||
		!(thrift->framed ? read_framed : read_buffered)(thrift, buffer, size, error))
		return -1;
	return (gint32) size;
}

static gboolean
transport_write(ThriftTransport *transport, gpointer buffer, guint32 size, GError **error)
{
	g_byte_array_append(channel_of(transport)->output, buffer, size);
	return TRUE;
}

static gboolean
transport_flush(ThriftTransport *transport, GError **error)
{
	HfThrift *thrift = channel_of(transport);
	GByteArray *output = thrift->output;
	uint32 header = pg_hton32(output->len - FRAME_HEADER);
	size_t start = thrift->framed ? 0 : FRAME_HEADER;
	bool sent;

	memcpy(output->data, &header, FRAME_HEADER);
	sent = hf_socket_write(thrift->socket, output->data + start, output->len - start);
	g_byte_array_set_size(output, FRAME_HEADER);
	thrift->budget = REPLY_BUDGET;
	return sent || fail(thrift, hf_socket_error(thrift->socket), error);
}

static gboolean
transport_end(ThriftTransport *transport, GError **error)
{
	return TRUE;
}

/* The budget takes the place of the library's own count. */
static gboolean
transport_accept_size(ThriftTransport *transport, glong size, GError **error)
{
	return TRUE;
}

static void
transport_class_init(gpointer class_pointer, gpointer data)
{
	ThriftTransportClass *methods = class_pointer;

	methods->read = transport_read;
	methods->read_all = transport_read;
	methods->read_end = transport_end;
	methods->write = transport_write;
	methods->write_end = transport_end;
	methods->flush = transport_flush;
	methods->updateKnownMessageSize = transport_accept_size;
	methods->checkReadBytesAvailable = transport_accept_size;
	methods->resetConsumedMessageSize = transport_accept_size;
	methods->countConsumedMessageBytes = transport_accept_size;
}

static ThriftProtocolClass *
stock_methods(ThriftProtocol *protocol)
{
	return g_type_class_peek_parent(G_OBJECT_GET_CLASS(protocol));
}

/* The compact protocol has a limit of its own; the binary one has none. */
static gint32
read_bounded_binary(ThriftProtocol *protocol, gpointer *bytes, guint32 *length, GError **error)
{
	HfThrift *thrift = channel_of(protocol->transport);
	gint32 size;

	*bytes = NULL;
	*length = 0;
	if (thrift_protocol_read_i32(protocol, &size, error) < 0)
		return -1;
	if (size < 0 || size > MAX_STRING)
	{
		fail(thrift, "the reply holds a string of impossible length", error);
		return -1;
	}
	*bytes = g_malloc0(size + 1);
	if (transport_read(protocol->transport, *bytes, size, error) < 0)
	{
		g_clear_pointer(bytes, g_free);
		return -1;
	}
	*length = size;
	return size + (gint32) sizeof(size);
}

static gint32
read_binary(ThriftProtocol *protocol, gpointer *bytes, guint32 *length, GError **error)
{
	/* Callers free the result even after a failure. */
	*bytes = NULL;
	if (THRIFT_IS_COMPACT_PROTOCOL(protocol))
		return stock_methods(protocol)->read_binary(protocol, bytes, length, error);
	return read_bounded_binary(protocol, bytes, length, error);
}

/* Never gives NULL for an empty string. */
static gint32
read_string(ThriftProtocol *protocol, gchar **string, GError **error)
{
	gpointer bytes;
	guint32 length;
	gint32 result = read_binary(protocol, &bytes, &length, error);

	*string = NULL;
	if (result >= 0)
	{
		*string = g_realloc(bytes, length + 1);
		(*string)[length] = '\0';
	}
	return result;
}

/* The binary protocol reports success, but no name, if the peer speaks something else. */
static gint32
read_message_begin(ThriftProtocol *protocol, gchar **name, ThriftMessageType *type,
				   gint32 *sequence, GError **error)
{
	gint32 result;

	*name = NULL;
	result = stock_methods(protocol)->read_message_begin(protocol, name, type, sequence, error);
	channel_of(protocol->transport)->before_first_field = true;
	if (result >= 0 && *name)
		return result;
	fail(channel_of(protocol->transport), "the reply is not a Thrift message", error);
	return -1;
}

static gint32
read_struct_begin(ThriftProtocol *protocol, gchar **name, GError **error)
{
	*name = NULL;
	if (!charge(channel_of(protocol->transport), STRUCT_COST, error))
		return -1;
	return stock_methods(protocol)->read_struct_begin(protocol, name, error);
}

/* A reply is a struct of one field: number 0 is the result, and the others are exceptions. */
static gint32
read_field_begin(ThriftProtocol *protocol, gchar **name, ThriftType *type, gint16 *number,
				 GError **error)
{
	HfThrift *thrift = channel_of(protocol->transport);
	gint32 result = stock_methods(protocol)->read_field_begin(protocol, name, type, number, error);

	if (thrift->before_first_field)
		thrift->has_result = result >= 0 && *type != T_STOP && *number == 0;
	thrift->before_first_field = false;
	return result;
}

static gint32
read_list_begin(ThriftProtocol *protocol, ThriftType *type, guint32 *size, GError **error)
{
	gint32 result = stock_methods(protocol)->read_list_begin(protocol, type, size, error);

	if (result < 0 || !charge(channel_of(protocol->transport), (int64) *size * ELEMENT_COST, error))
		return -1;
	return result;
}

static gint32
read_map_begin(ThriftProtocol *protocol, ThriftType *key, ThriftType *value, guint32 *size,
			   GError **error)
{
	gint32 result = stock_methods(protocol)->read_map_begin(protocol, key, value, size, error);

	if (result < 0 ||
		!charge(channel_of(protocol->transport), (int64) *size * 2 * ELEMENT_COST, error))
		return -1;
	return result;
}

static void
protocol_class_init(gpointer class_pointer, gpointer data)
{
	ThriftProtocolClass *methods = class_pointer;

	methods->read_message_begin = read_message_begin;
	methods->read_struct_begin = read_struct_begin;
	methods->read_field_begin = read_field_begin;
	methods->read_list_begin = read_list_begin;
	methods->read_map_begin = read_map_begin;
	methods->read_string = read_string;
	methods->read_binary = read_binary;
}

/* Registers a subclass on first use.  An instance_size of 0 adds no fields. */
static GType
subclass(GType parent, const char *name, GClassInitFunc class_init, guint instance_size)
{
	GType type = g_type_from_name(name);
	GTypeQuery sizes;

	if (type)
		return type;
	g_type_query(parent, &sizes);
	return g_type_register_static_simple(parent, name, sizes.class_size, class_init,
										 Max(instance_size, sizes.instance_size), NULL, 0);
}

static ThriftProtocol *
make_protocol(HfThrift *thrift, bool compact)
{
	HfTransport *transport = g_object_new(
		subclass(THRIFT_TYPE_TRANSPORT, "HfTransport", transport_class_init, sizeof(HfTransport)),
		NULL);
	ThriftProtocol *protocol;

	transport->thrift = thrift;
	if (compact)
		protocol = g_object_new(
			subclass(THRIFT_TYPE_COMPACT_PROTOCOL, "HfCompactProtocol", protocol_class_init, 0),
			"transport", transport, "string_limit", MAX_STRING, NULL);
	else
		protocol = g_object_new(
			subclass(THRIFT_TYPE_BINARY_PROTOCOL, "HfBinaryProtocol", protocol_class_init, 0),
			"transport", transport, NULL);
	g_object_unref(transport);
	return protocol;
}

static void
free_objects(void *arg)
{
	HfThrift *thrift = arg;

	g_clear_object(&thrift->protocol);
	g_clear_pointer(&thrift->output, g_byte_array_unref);
}

HfThrift *
hf_thrift_create(int read_timeout_ms, HfWait wait)
{
	HfThrift *thrift = palloc0(sizeof(HfThrift));

	thrift->socket = hf_socket_create(read_timeout_ms);
	hf_socket_name_waits(thrift->socket, wait);
	thrift->cleanup.func = free_objects;
	thrift->cleanup.arg = thrift;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &thrift->cleanup);
	return thrift;
}

void
hf_thrift_close(HfThrift *thrift)
{
	free_objects(thrift);
	hf_socket_close(thrift->socket);
}

ThriftProtocol *
hf_thrift_connect(HfThrift *thrift, const HfThriftAddress *address, int timeout_ms)
{
	HfThriftFraming framing;

	hf_thrift_close(thrift);
	thrift->failure = NULL;
	if (!hf_thrift_open(thrift->socket, address->host, address->port, &address->login, timeout_ms,
						&framing))
	{
		hf_socket_close(thrift->socket);
		fail(thrift, hf_socket_error(thrift->socket), NULL);
		return NULL;
	}
	thrift->framed =
		framing == HF_THRIFT_NO_SASL ? address->framed : framing == HF_THRIFT_SASL_FRAMES;
	thrift->is_greeted = framing != HF_THRIFT_NO_SASL;
	thrift->frame_left = 0;
	thrift->input_start = thrift->input_end = 0;
	thrift->output = g_byte_array_set_size(g_byte_array_new(), FRAME_HEADER);
	thrift->protocol = make_protocol(thrift, address->compact);
	return thrift->protocol;
}

bool
hf_thrift_had_result(const HfThrift *thrift)
{
	return thrift->has_result;
}

const char *
hf_thrift_failure(const HfThrift *thrift)
{
	return thrift->failure;
}

HfSocketFault
hf_thrift_fault(const HfThrift *thrift)
{
	return hf_socket_fault(thrift->socket);
}

const char *
hf_thrift_remedy(const HfThrift *thrift)
{
	return hf_socket_remedy(thrift->socket);
}
