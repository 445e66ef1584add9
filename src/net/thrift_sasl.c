/*
 * thrift_sasl.c
 *		Connects as Thrift's clients do: TLS, and then the login of their SASL transport.
 *
 * Each message of a login is a status byte, an int32 length and a token.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "net/sasl.h"
#include "net/thrift_sasl.h"

#define MAX_COMPLAINT 200
#define TLS_ALERT "\x15\x03"

#define KERBEROS_REMEDY                                                                            \
	"For Kerberos, a superuser must give the user mapping the option \"keytab\" or "               \
	"\"ticket_cache\"."

enum
{
	SASL_STATUS_START = 1,
	SASL_STATUS_OK,
	SASL_STATUS_BAD,
	SASL_STATUS_ERROR,
	SASL_STATUS_COMPLETE
};

typedef struct Header
{
	uint8 status;
	uint32 size;
} pg_attribute_packed() Header;

typedef struct Handshake
{
	HfSocket *socket;
	HfKerberos *kerberos; /* NULL for PLAIN */
	HfSasl *sasl;
	bool was_answered;
} Handshake;

static bool
send_message(HfSocket *sock, uint8 status, HfSaslToken token)
{
	Header header = {status, pg_hton32(token.size)};

	return hf_socket_write(sock, &header, sizeof(header)) &&
		   hf_socket_write(sock, token.data, token.size);
}

static bool
refuse(const Handshake *handshake, HfSaslToken complaint)
{
	const char *remedy = "Check the user mapping's \"user\" and \"password\".";

	if (strstr(complaint.data, "Unsupported mechanism"))
		remedy = handshake->kerberos
					 ? "The server does not use Kerberos. Set option \"kerberos\" to false."
					 : KERBEROS_REMEDY;
	else if (handshake->kerberos)
	{
		hf_kerberos_forget(handshake->kerberos);
		remedy = "Check that \"service_principal\" is the server's own, and that the clocks agree. "
				 "The server's log has the cause.";
	}
	return hf_socket_refuse(handshake->socket, remedy, "the login was refused: %.*s", MAX_COMPLAINT,
							complaint.data);
}

static bool
check_for_alert(HfSocket *sock, const void *bytes)
{
	return memcmp(bytes, TLS_ALERT, strlen(TLS_ALERT)) != 0 ||
		   hf_socket_refuse(sock, "Set the server's option \"tls\" to true.",
							"the server wants TLS");
}

bool
hf_thrift_check_greeting(HfSocket *sock, const void *bytes)
{
	if (memcmp(bytes, (uint8[]){SASL_STATUS_ERROR, 0, 0, 0}, sizeof(uint32)) == 0)
		return hf_socket_refuse(sock, KERBEROS_REMEDY, "the server wants a login by SASL");
	return check_for_alert(sock, bytes);
}

/* The token is followed by a NUL. */
static bool
receive_message(Handshake *handshake, uint8 *status, HfSaslToken *token)
{
	Header header;
	char *data;

	if (!hf_socket_read(handshake->socket, &header, sizeof(header)) ||
		!check_for_alert(handshake->socket, &header))
		return false;
	handshake->was_answered = true;
	*status = header.status;
	token->size = pg_ntoh32(header.size);
	if (*status < SASL_STATUS_OK || *status > SASL_STATUS_COMPLETE ||
		token->size > HF_SASL_MAX_TOKEN)
		return hf_socket_refuse(handshake->socket,
								"Check the port, and the options \"tls\" and \"kerberos\".",
								"the reply to the login is not SASL");
	token->data = data = palloc0(token->size + 1);
	if (!hf_socket_read(handshake->socket, data, token->size))
		return false;
	return (*status != SASL_STATUS_BAD && *status != SASL_STATUS_ERROR) ||
		   refuse(handshake, *token);
}

static bool
exchange_tokens(Handshake *handshake, HfSaslToken response)
{
	const char *mechanism = handshake->kerberos ? "GSSAPI" : "PLAIN";
	HfSaslToken challenge = {0};
	uint8 status = 0;

	if (!send_message(handshake->socket, SASL_STATUS_START,
					  (HfSaslToken){mechanism, strlen(mechanism)}))
		return false;
	for (;;)
	{
		bool is_complete = hf_sasl_is_complete(handshake->sasl);

		/* A server that refuses the mechanism hangs up, so its reason outlasts a failed write. */
		send_message(handshake->socket, is_complete ? SASL_STATUS_COMPLETE : SASL_STATUS_OK,
					 response);
		if (hf_socket_remedy(handshake->socket) || !receive_message(handshake, &status, &challenge))
			return false;

		/* Were it believed early, the server would not have proved who it is. */
		if (status == SASL_STATUS_COMPLETE)
			return is_complete ||
				   hf_socket_refuse(handshake->socket, "Check the server's host and port.",
									"the server ended the Kerberos login early");
		if (!hf_sasl_step(handshake->sasl, challenge, &response))
			return false;
	}
}

static bool
log_in(HfSocket *sock, const char *host, const HfThriftLogin *login, HfThriftFraming *framing)
{
	Handshake handshake = {sock, login->security ? login->security->kerberos : NULL};
	HfSaslToken first;

	if (!handshake.kerberos && !login->user)
		return true;
	handshake.sasl = handshake.kerberos
						 ? hf_sasl_start_kerberos(sock, login->security, host, &first)
						 : hf_sasl_start_plain(sock, login->user, login->password, &first);
	if (!handshake.sasl)
		return false;
	if (exchange_tokens(&handshake, first))
	{
		*framing = hf_sasl_protect(handshake.sasl) ? HF_THRIFT_SASL_PACKETS : HF_THRIFT_SASL_FRAMES;
		return true;
	}
	if (!handshake.was_answered && !hf_socket_remedy(sock))
		hf_socket_refuse(sock, NULL, "no reply to the %s login: %s",
						 handshake.kerberos ? "Kerberos" : "SASL", pstrdup(hf_socket_error(sock)));
	return false;
}

bool
hf_thrift_open(HfSocket *sock, const char *host, int port, const HfThriftLogin *login,
			   int timeout_ms, HfThriftFraming *framing)
{
	HfTls *tls = login->security ? login->security->tls : NULL;
	int read_timeout_ms;
	bool is_open;

	*framing = HF_THRIFT_NO_SASL;
	if (!hf_socket_connect(sock, host, port, timeout_ms))
		return false;

	/* A server that expects something else may wait in silence. */
	read_timeout_ms = hf_socket_swap_timeout(sock, timeout_ms);
	is_open = (!tls || hf_tls_start(tls, sock, host)) && log_in(sock, host, login, framing);
	hf_socket_swap_timeout(sock, read_timeout_ms);
	return is_open;
}
