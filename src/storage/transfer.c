/*
 * transfer.c
 *		How all of hivefed uses libcurl, in the backend and in the engine.
 */
#include "storage/transfer.h"

#include <glib.h>
#include <signal.h>

/* A changed CA file counts after so long. */
#define ISSUERS_KEPT_SECONDS 60L

static void *
initialize(void *unused)
{
	return GINT_TO_POINTER(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

CURLM *
hf_transfers_create(long kept_connections)
{
	static GOnce once = G_ONCE_INIT;
	CURLM *transfers = g_once(&once, initialize, NULL) ? curl_multi_init() : NULL;

	curl_multi_setopt(transfers, CURLMOPT_MAXCONNECTS, kept_connections);
	return transfers;
}

CURLMcode
hf_transfers_advance(CURLM *transfers)
{
	sigset_t all;
	sigset_t before;
	CURLMcode code;
	int running;

	/* The resolver's thread inherits the mask, and must never handle a backend's signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	code = curl_multi_perform(transfers, &running);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code;
}

void
hf_transfer_set_up(CURL *transfer, const HfTransferSettings *settings)
{
	char *bundle = NULL;

	curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(transfer, CURLOPT_QUICK_EXIT, 1L); /* never wait for the resolver's thread */
	curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(transfer, CURLOPT_PROXY, "");
	curl_easy_setopt(transfer, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(transfer, CURLOPT_USERAGENT, "hivefed");
	curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT_MS, settings->connect_timeout_ms);

	/* A paused HTTP/2 stream would go on filling libcurl's memory. */
	curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long) CURL_HTTP_VERSION_1_1);

	/* Given a directory of issuers too, libcurl would parse the bundle for each connection. */
	curl_easy_getinfo(transfer, CURLINFO_CAINFO, &bundle);
	if (settings->ca_file)
		curl_easy_setopt(transfer, CURLOPT_CAINFO, settings->ca_file);
	if (settings->ca_file || bundle)
		curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(transfer, CURLOPT_CA_CACHE_TIMEOUT, ISSUERS_KEPT_SECONDS);

	/* Without a password, OpenSSL would ask the terminal for one. */
	curl_easy_setopt(transfer, CURLOPT_SSLCERT, settings->certificate);
	curl_easy_setopt(transfer, CURLOPT_SSLKEY, settings->key);
	curl_easy_setopt(transfer, CURLOPT_KEYPASSWD,
					 settings->key_password ? settings->key_password : "");
}

const char *
hf_transfer_remedy(CURLcode outcome, const char *reason)
{
	if (outcome == CURLE_PEER_FAILED_VERIFICATION)
		return "The certificate must name the URL's host. Option \"ca_file\" names its issuer, if "
			   "the system does not know it.";
	if (outcome == CURLE_SSL_CACERT_BADFILE)
		return "Option \"ca_file\" must name a PEM file that the PostgreSQL server can read.";
	if (outcome == CURLE_SSL_CERTPROBLEM || strstr(reason, "private key"))
		return "Check the user mapping's \"sslcert\", \"sslkey\" and \"sslpassword\", and that the "
			   "PostgreSQL server can read the files.";
	if (g_regex_match_simple("alert (.*certificate|unknown ca)", reason, 0, 0))
		return "The server asks for a client certificate that it trusts: give \"sslcert\" and "
			   "\"sslkey\" in the user mapping.";
	if (outcome == CURLE_SSL_CONNECT_ERROR && strstr(reason, "wrong version number"))
		return "That port does not speak HTTPS: check the URL.";
	return NULL;
}
