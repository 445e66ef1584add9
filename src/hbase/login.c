/*
 * login.c
 *		What is said on a new connection to one of HBase's servers, before the first call.
 *
 * After TLS, if any, come a preamble, SASL's tokens, and a greeting.  Each token has an int32
 * size, and the server puts an int32 status in front of that.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "hbase/login.h"
#include "hbase/messages.h"
#include "net/sasl.h"

/* The protocol's name and version, and the kind of authentication. */
#define SIMPLE_PREAMBLE "HBas\0P"
#define KERBEROS_PREAMBLE "HBas\0Q"
#define PREAMBLE_BYTES 6

/* In the place of a token's size. */
#define SWITCH_TO_SIMPLE (-88)

#define CELL_CODEC "org.apache.hadoop.hbase.codec.KeyValueCodec"

static bool
write_sized(HfSocket *sock, const void *data, size_t size)
{
	StringInfo out = makeStringInfo();

	hf_append_big_endian(out, size, sizeof(int32));
	hf_bytes_append(out, (HfBytes){data, (int) size});
	return hf_socket_write(sock, out->data, out->len);
}

static bool
read_int32(HfSocket *sock, int32 *value)
{
	if (!hf_socket_read(sock, value, sizeof(*value)))
		return false;
	*value = (int32) pg_ntoh32(*value);
	return true;
}

/* A NUL follows it. */
static bool
read_sized(HfSocket *sock, HfSaslToken *token)
{
	int32 size;
	char *data;

	if (!read_int32(sock, &size))
		return false;
	if (size == SWITCH_TO_SIMPLE)
		return hf_socket_refuse(
			sock, "If the cluster is meant to be so, set option \"kerberos\" to false.",
			"the server does not use Kerberos");
	if (size < 0 || size > HF_SASL_MAX_TOKEN)
		return hf_socket_refuse(sock, "Check the port, and option \"tls\".",
								"the answer to the login is not HBase's");
	data = palloc0(size + 1);
	*token = (HfSaslToken){data, size};
	return hf_socket_read(sock, data, size);
}

static bool
read_challenge(HfSocket *sock, HfSaslToken *challenge)
{
	HfSaslToken message = {0};
	int32 status;

	if (!read_int32(sock, &status) || !read_sized(sock, challenge))
		return false;
	if (status == 0)
		return true;
	return read_sized(sock, &message) &&
		   hf_socket_refuse(sock,
							"Option \"service_principal\" must be the cluster's "
							"hbase.regionserver.kerberos.principal, and the clocks must agree.",
							"the server refused the login: %s", message.data);
}

static bool
negotiate(HfSocket *sock, const char *host, const HfSecurity *security, bool *wraps)
{
	HfSaslToken token;
	HfSaslToken challenge = {0};
	HfSasl *sasl = hf_sasl_start_kerberos(sock, security, host, &token);

	if (!sasl || !hf_socket_write(sock, KERBEROS_PREAMBLE, PREAMBLE_BYTES))
		return false;
	while (write_sized(sock, token.data, token.size))
	{
		if (hf_sasl_is_complete(sasl))
		{
			*wraps |= hf_sasl_protect(sasl);
			return true;
		}
		if (!read_challenge(sock, &challenge) || !hf_sasl_step(sasl, challenge, &token))
			break;
	}

	/* The service may have a new key. */
	hf_kerberos_forget(security->kerberos);
	return false;
}

/* Under Kerberos, a user in here would be one to impersonate. */
static HfBytes
make_greeting(const HfLogin *login, const char *service, bool names_user)
{
	Hb__User user = HB__USER__INIT;
	Hb__Version version = HB__VERSION__INIT;
	Hb__Greeting greeting = HB__GREETING__INIT;

	user.name = unconstify(char *, hf_login_user(login));

	/* A client without a version gets no blocks of cells for its gets. */
	version.version = "2.5.0";
	version.major = 2;
	version.minor = 5;
	version.url = version.revision = version.builder = version.date = version.checksum = "hivefed";

	greeting.user = names_user ? &user : NULL;
	greeting.service = unconstify(char *, service);
	greeting.codec = CELL_CODEC;
	greeting.version = &version;
	return hf_message_pack(&greeting);
}

bool
hf_hbase_log_in(HfSocket *sock, const char *host, const char *service, const HfLogin *login,
				const HfSecurity *security, bool *wraps)
{
	HfBytes greeting = make_greeting(login, service, !security->kerberos);

	return (!security->tls || hf_tls_start(security->tls, sock, host)) &&
		   (security->kerberos ? negotiate(sock, host, security, wraps)
							   : hf_socket_write(sock, SIMPLE_PREAMBLE, PREAMBLE_BYTES)) &&
		   write_sized(sock, greeting.data, greeting.size);
}
