/*
 * transfer.h
 *		How all of hivefed uses libcurl, in the backend and in the engine.
 */
#ifndef HIVEFED_STORAGE_TRANSFER_H
#define HIVEFED_STORAGE_TRANSFER_H

#include <curl/curl.h>

/* The files are in PEM form, and any may be NULL. */
typedef struct HfTransferSettings
{
	long connect_timeout_ms; /* 0 for none */
	const char *ca_file;	 /* in the place of the system's issuers */
	const char *certificate;
	const char *key;
	const char *key_password;
} HfTransferSettings;

/* NULL if libcurl cannot start. */
extern CURLM *hf_transfers_create(long kept_connections);

/* Does what needs no wait. */
extern CURLMcode hf_transfers_advance(CURLM *transfers);

/* It will follow no redirect, use no proxy, keep no cookie, and verify its peer. */
extern void hf_transfer_set_up(CURL *transfer, const HfTransferSettings *settings);

/* The hint for a failure of TLS, which no retry cures; NULL for any other. */
extern const char *hf_transfer_remedy(CURLcode outcome, const char *reason);

#endif
