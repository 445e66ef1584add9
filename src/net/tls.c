/*
 * tls.c
 *		TLS on a socket, by OpenSSL.
 *
 * PostgreSQL's own TLS shares OpenSSL's queue of errors, so it is left empty.
 */
#include "postgres.h"

#include <sys/stat.h>

#include <glib.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "storage/latch.h"

#include "net/socket_layer.h"
#include "net/tls.h"

#define READ_AHEAD_BYTES (128 * 1024)

#define FILE_REMEDY                                                                                \
	"It must be a PEM file that the operating system user that runs PostgreSQL can read."

struct HfTls
{
	HfTlsSettings settings;
	SSL_CTX *context; /* NULL until the files have been read */
	MemoryContextCallback cleanup;
};

typedef struct Session
{
	HfSocketLayer layer;
	SSL *ssl;
	bool has_input; /* so the server has accepted us */
} Session;

static void
free_context(void *tls)
{
	g_clear_pointer(&((HfTls *) tls)->context, SSL_CTX_free);
}

HfTls *
hf_tls_create(const HfTlsSettings *settings)
{
	HfTls *tls = palloc0(sizeof(HfTls));

	tls->settings = *settings;
	tls->cleanup = (MemoryContextCallback){.func = free_context, .arg = tls};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &tls->cleanup);
	return tls;
}

static const char *
take_library_error(void)
{
	unsigned long code = ERR_get_error();
	const char *reason = ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
														  : ERR_reason_error_string(code);

	ERR_clear_error();
	return reason ? reason : "unknown error";
}

static int
load_issuers(SSL_CTX *context, const char *path)
{
	return SSL_CTX_load_verify_locations(context, path, NULL);
}

static int
load_key(SSL_CTX *context, const char *path)
{
	return SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) &&
		   SSL_CTX_check_private_key(context);
}

static bool
load_file(HfTls *tls, HfSocket *sock, int (*load)(SSL_CTX *, const char *), const char *path)
{
	struct stat status;

	/* Opening a named pipe would block. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return hf_socket_refuse(sock, FILE_REMEDY, "\"%s\" is not a regular file", path);
	return load(tls->context, path) == 1 ||
		   hf_socket_refuse(sock,
							load == load_key ? FILE_REMEDY " It must hold the certificate's key; "
														   "\"sslpassword\" decrypts that."
											 : FILE_REMEDY,
							"could not load \"%s\": %s", path, take_library_error());
}

static bool
make_context(HfTls *tls, HfSocket *sock)
{
	const HfTlsSettings *settings = &tls->settings;

	tls->context = SSL_CTX_new(TLS_client_method());
	if (!tls->context)
		return hf_socket_refuse(sock, NULL, "could not start TLS: %s", take_library_error());
	SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
	SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_read_ahead(tls->context, 1);
	SSL_CTX_set_default_read_buffer_len(tls->context, READ_AHEAD_BYTES);

	/* Without a password, OpenSSL would ask the terminal for one. */
	SSL_CTX_set_default_passwd_cb_userdata(
		tls->context, unconstify(char *, settings->key_password ? settings->key_password : ""));

	if (!settings->ca_file)
		SSL_CTX_set_default_verify_paths(tls->context);
	else if (!load_file(tls, sock, load_issuers, settings->ca_file))
		return false;
	return !settings->certificate ||
		   (load_file(tls, sock, SSL_CTX_use_certificate_chain_file, settings->certificate) &&
			load_file(tls, sock, load_key, settings->key ? settings->key : settings->certificate));
}

static bool
fail_verification(HfSocket *sock, long result)
{
	bool is_name =
		result == X509_V_ERR_HOSTNAME_MISMATCH || result == X509_V_ERR_IP_ADDRESS_MISMATCH;

	ERR_clear_error();
	return hf_socket_refuse(sock,
							is_name ? "Write the host's name as its certificate has it."
									: "Option \"ca_file\" names the certificate's issuer, if the "
									  "system does not know it.",
							"the server's certificate was refused: %s",
							X509_verify_cert_error_string(result));
}

/* After a failed call: waits if that helps, and says whether to try again. */
static bool
may_retry(Session *session, int result)
{
	HfSocket *sock = session->layer.socket;
	int system_error = errno;
	int error = SSL_get_error(session->ssl, result);
	int reason = ERR_GET_REASON(ERR_peek_error());
	bool is_closed = error != SSL_ERROR_SSL || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING;
	const char *remedy = NULL;

	if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
		return hf_socket_await(sock, error == SSL_ERROR_WANT_READ ? WL_SOCKET_READABLE
																  : WL_SOCKET_WRITEABLE);
	if (SSL_get_verify_result(session->ssl) != X509_V_OK)
		return fail_verification(sock, SSL_get_verify_result(session->ssl));

	/* In TLS 1.3, the refusal of a client comes after the handshake, and may be lost in a reset. */
	if (!session->has_input && SSL_get_client_CA_list(session->ssl))
		remedy = "The server asks for a client certificate from an issuer that it trusts: see the "
				 "user mapping's \"sslcert\" and \"sslkey\".";
	else if (!is_closed && !SSL_is_init_finished(session->ssl))
		remedy = "Check that the server uses TLS 1.2 or later on this port.";
	if (!is_closed)
		return hf_socket_refuse(sock, remedy, "TLS failed: %s", take_library_error());
	ERR_clear_error();
	return hf_socket_refuse(sock, remedy, "%s%s",
							error == SSL_ERROR_SYSCALL && system_error
								? strerror(system_error)
								: "connection closed by the other side",
							SSL_is_init_finished(session->ssl) ? "" : " in the TLS handshake");
}

static void
clear_errors(void)
{
	ERR_clear_error();
	errno = 0;
}

static ssize_t
read_some(HfSocketLayer *layer, void *buffer, size_t size)
{
	Session *session = (Session *) layer;
	size_t count;

	while (clear_errors(), !SSL_read_ex(session->ssl, buffer, size, &count))
	{
		if (!may_retry(session, 0))
			return -1;
	}
	session->has_input = true;
	return (ssize_t) count;
}

static bool
write_all(HfSocketLayer *layer, const void *buffer, size_t size)
{
	Session *session = (Session *) layer;
	size_t count;

	while (clear_errors(), size > 0 && !SSL_write_ex(session->ssl, buffer, size, &count))
	{
		if (!may_retry(session, 0))
			return false;
	}
	return true;
}

static size_t
buffered(HfSocketLayer *layer)
{
	return SSL_has_pending(((Session *) layer)->ssl);
}

static void
free_session(HfSocketLayer *layer)
{
	SSL_free(((Session *) layer)->ssl);
	g_free(layer);
}

static bool
expect_host(SSL *ssl, const char *host)
{
	if (g_hostname_is_ip_address(host))
		return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host);

	/* An empty name would turn the check off, and a leading dot would match any subdomain. */
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return host[0] && host[0] != '.' && SSL_set1_host(ssl, host) &&
		   SSL_set_tlsext_host_name(ssl, host);
}

bool
hf_tls_start(HfTls *tls, HfSocket *sock, const char *host)
{
	Session *session;
	int result;

	clear_errors();
	if (!tls->context && !make_context(tls, sock))
	{
		free_context(tls);
		return false;
	}
	session = g_new0(Session, 1);
	session->layer = (HfSocketLayer){read_some, write_all, buffered, free_session};
	session->ssl = SSL_new(tls->context);
	hf_socket_push_layer(sock, &session->layer);
	if (!session->ssl || !SSL_set_fd(session->ssl, hf_socket_descriptor(sock)) ||
		!expect_host(session->ssl, host))
		return hf_socket_refuse(sock, NULL, "could not start TLS: %s", take_library_error());
	while (clear_errors(), (result = SSL_connect(session->ssl)) != 1)
	{
		if (!may_retry(session, result))
			return false;
	}
	return true;
}
