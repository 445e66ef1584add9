/*
 * sasl.c
 *		A SASL client on Cyrus SASL, as a layer of a socket.
 */
#include "postgres.h"

#include <glib.h>
#include <sasl/sasl.h>

#include "port/pg_bswap.h"

#include "net/sasl.h"
#include "net/socket_layer.h"

/* The most that SASL can announce, and that the library takes. */
#define MAX_PACKET 0xFFFFFF

/* Strengths, as the library counts them. */
#define INTEGRITY_STRENGTH 1
#define PRIVACY_STRENGTH 2

struct HfSasl
{
	HfSocketLayer layer;
	sasl_conn_t *connection;
	sasl_callback_t callbacks[5];
	HfKerberosTicket *ticket; /* or else the next two */
	char *user;
	sasl_secret_t *password;
	bool is_complete;

	bool wraps;
	unsigned most_to_wrap;
	char *packet;	   /* while one is being read */
	HfSaslToken input; /* unwrapped and unread */
};

static bool
fail(HfSasl *sasl, int code)
{
	const char *detail =
		sasl->connection ? sasl_errdetail(sasl->connection) : sasl_errstring(code, NULL, NULL);

	if (code == SASL_TOOWEAK)
		return hf_socket_refuse(sasl->layer.socket,
								"Raise the server's own setting, or lower option \"protection\".",
								"the server offers less protection than is asked for");
	return hf_socket_refuse(sasl->layer.socket,
							code == SASL_NOMECH
								? "Install Cyrus SASL's modules: on Debian, libsasl2-modules and "
								  "libsasl2-modules-gssapi-mit."
							: sasl->wraps ? NULL
										  : "The server did not prove that it is the principal in "
											"\"service_principal\".",
							"%s", detail);
}

static bool
read_below(HfSasl *sasl, char *buffer, size_t size)
{
	for (ssize_t count; size > 0; buffer += count, size -= count)
	{
		count = hf_layer_read_below(&sasl->layer, buffer, size);
		if (count < 0)
			return false;
	}
	return true;
}

/* One packet at a time, so that what is buffered never runs into the next. */
static bool
unwrap_packet(HfSasl *sasl)
{
	uint32 header;
	uint32 size;
	int code;

	if (!read_below(sasl, (char *) &header, sizeof(header)))
		return false;
	size = pg_ntoh32(header);
	if (size > MAX_PACKET)
	{
		hf_socket_refuse(sasl->layer.socket,
						 "Ask for less, or have the server use TLS in their place.",
						 "a reply under SASL's integrity or privacy is longer than 16 MB");
		return hf_socket_set_fault(sasl->layer.socket, HF_SOCKET_OVERSIZED);
	}
	sasl->packet = g_try_malloc(sizeof(header) + size);
	if (!sasl->packet)
		return hf_socket_refuse(sasl->layer.socket, NULL, "out of memory");
	memcpy(sasl->packet, &header, sizeof(header));
	if (!read_below(sasl, sasl->packet + sizeof(header), size))
		return false;
	code = sasl_decode(sasl->connection, sasl->packet, sizeof(header) + size, &sasl->input.data,
					   &sasl->input.size);
	g_clear_pointer(&sasl->packet, g_free);
	return code == SASL_OK || fail(sasl, code);
}

static ssize_t
read_some(HfSocketLayer *layer, void *buffer, size_t size)
{
	HfSasl *sasl = (HfSasl *) layer;

	if (!sasl->wraps)
		return hf_layer_read_below(layer, buffer, size);
	while (sasl->input.size == 0)
	{
		if (sasl->packet || !unwrap_packet(sasl))
			return -1;
	}
	size = Min(size, sasl->input.size);
	memcpy(buffer, sasl->input.data, size);
	sasl->input.data += size;
	sasl->input.size -= size;
	return (ssize_t) size;
}

static bool
write_all(HfSocketLayer *layer, const void *buffer, size_t size)
{
	HfSasl *sasl = (HfSasl *) layer;

	if (!sasl->wraps)
		return hf_layer_write_below(layer, buffer, size);
	for (size_t done = 0; done < size; done += sasl->most_to_wrap)
	{
		HfSaslToken packet;
		int code = sasl_encode(sasl->connection, (const char *) buffer + done,
							   Min(size - done, sasl->most_to_wrap), &packet.data, &packet.size);

		if (code != SASL_OK)
			return fail(sasl, code);
		if (!hf_layer_write_below(layer, packet.data, packet.size))
			return false;
	}
	return true;
}

static size_t
buffered(HfSocketLayer *layer)
{
	return ((HfSasl *) layer)->input.size;
}

static void
free_sasl(HfSocketLayer *layer)
{
	HfSasl *sasl = (HfSasl *) layer;

	sasl_dispose(&sasl->connection);
	hf_kerberos_ticket_free(sasl->ticket);
	g_free(sasl->user);
	g_free(sasl->password);
	g_free(sasl->packet);
	g_free(sasl);
}

/* No one is impersonated, so the name to act as is empty. */
static int
give_name(void *context, int id, const char **name, unsigned *length)
{
	const HfSasl *sasl = context;

	*name = id == SASL_CB_AUTHNAME && sasl->user ? sasl->user : "";
	if (length)
		*length = strlen(*name);
	return SASL_OK;
}

static int
give_password(sasl_conn_t *connection, void *context, int id, sasl_secret_t **password)
{
	*password = ((HfSasl *) context)->password;
	return SASL_OK;
}

/* The library would write to syslog. */
static int
ignore_message(void *context, int level, const char *message)
{
	return SASL_OK;
}

#define CALLBACK(id, function, context)                                                            \
	{                                                                                              \
		(id), (int (*)(void))(void (*)(void))(function), (context)                                 \
	}

static HfSasl *
make_sasl(HfSocket *sock)
{
	HfSasl *sasl = g_new(HfSasl, 1);

	*sasl = (HfSasl){.layer = {read_some, write_all, buffered, free_sasl},
					 .callbacks = {CALLBACK(SASL_CB_USER, give_name, sasl),
								   CALLBACK(SASL_CB_AUTHNAME, give_name, sasl),
								   CALLBACK(SASL_CB_PASS, give_password, sasl),
								   CALLBACK(SASL_CB_LOG, ignore_message, NULL),
								   {SASL_CB_LIST_END}}};
	hf_socket_push_layer(sock, &sasl->layer);
	return sasl;
}

static bool
note_progress(HfSasl *sasl, int code)
{
	sasl->is_complete = code == SASL_OK;
	return code == SASL_OK || code == SASL_CONTINUE || fail(sasl, code);
}

static HfSasl *
start(HfSasl *sasl, HfProtection protection, HfSaslToken *first)
{
	static bool is_initialized = false;
	static const sasl_ssf_t strengths[] = {
		[HF_PROTECT_INTEGRITY] = INTEGRITY_STRENGTH, [HF_PROTECT_PRIVACY] = PRIVACY_STRENGTH};
	const HfKerberosTicket *ticket = sasl->ticket;
	sasl_security_properties_t properties = {strengths[protection], PG_INT16_MAX, MAX_PACKET};
	int code = is_initialized ? SASL_OK : sasl_client_init(NULL);

	*first = (HfSaslToken){0};
	is_initialized = code == SASL_OK;
	if (code == SASL_OK)
		code = sasl_client_new(HF_TICKET_SERVICE, HF_TICKET_HOST, NULL, NULL, sasl->callbacks, 0,
							   &sasl->connection);
	if (code == SASL_OK)
		code = sasl_setprop(sasl->connection, SASL_SEC_PROPS, &properties);
	if (code == SASL_OK && ticket)
		code = sasl_setprop(sasl->connection, SASL_GSS_CREDS, ticket->credential);
	if (code == SASL_OK)
		code = sasl_client_start(sasl->connection, ticket ? "GSSAPI" : "PLAIN", NULL, &first->data,
								 &first->size, NULL);
	return note_progress(sasl, code) ? sasl : NULL;
}

HfSasl *
hf_sasl_start_kerberos(HfSocket *sock, const HfSecurity *security, const char *host,
					   HfSaslToken *first)
{
	HfKerberosTarget target = hf_security_target(security, host);
	HfSasl *sasl = make_sasl(sock);
	HfKerberosFailure failure;

	sasl->ticket = hf_kerberos_ticket(security->kerberos, &target, &failure);
	if (sasl->ticket)
		return start(sasl, security->protection, first);
	hf_socket_refuse(sock, failure.remedy, "%s", failure.reason);
	return NULL;
}

HfSasl *
hf_sasl_start_plain(HfSocket *sock, const char *user, const char *password, HfSaslToken *first)
{
	HfSasl *sasl = make_sasl(sock);
	size_t length = strlen(password);

	sasl->user = g_strdup(user);
	sasl->password = g_malloc(sizeof(sasl_secret_t) + length);
	sasl->password->len = length;
	memcpy(sasl->password->data, password, length + 1);
	return start(sasl, HF_PROTECT_AUTHENTICATION, first);
}

bool
hf_sasl_step(HfSasl *sasl, HfSaslToken challenge, HfSaslToken *response)
{
	*response = (HfSaslToken){0};
	if (sasl->is_complete)
		return hf_socket_refuse(sasl->layer.socket, NULL, "the server goes on after the login");
	return note_progress(sasl, sasl_client_step(sasl->connection, challenge.data, challenge.size,
												NULL, &response->data, &response->size));
}

bool
hf_sasl_is_complete(const HfSasl *sasl)
{
	return sasl->is_complete;
}

static unsigned
number_property(const HfSasl *sasl, int property)
{
	const void *value = NULL;

	sasl_getprop(sasl->connection, property, &value);
	return value ? *(const unsigned *) value : 0;
}

bool
hf_sasl_protect(HfSasl *sasl)
{
	Assert(sasl->is_complete);
	sasl->wraps = number_property(sasl, SASL_SSF) > 0;
	sasl->most_to_wrap = Max(number_property(sasl, SASL_MAXOUTBUF), 1);
	return sasl->wraps;
}
