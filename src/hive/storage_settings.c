/*
 * storage_settings.c
 *		Tells the storage layer where a server's stores are, and how to log in.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "utils/wait_event.h"

#include "core/names.h"
#include "hive/engine_process.h"
#include "hive/metastore_client.h"
#include "hive/name_nodes.h"
#include "hive/storage_settings.h"
#include "net/http.h"
#include "storage/settings.h"
#include "storage/storage.h"
#include "storage/thread.h"

/* The value is not quoted, since it may hold a password. */
static void
reject_unseen(const char *name, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
					errmsg("invalid value for option \"%s\"", name), errhint("%s", hint)));
}

void
hf_check_store_urls(const char *name, const char *value)
{
	List *urls = hf_split_commas(value);
	ListCell *cell;

	foreach(cell, urls ? urls : list_make1(pstrdup(value)))
		if (hf_http_url_fault(lfirst(cell)))
			reject_unseen(name, hf_http_url_fault(lfirst(cell)));
}

void
hf_check_hdfs_names(const char *name, const char *value)
{
	ListCell *cell;

	foreach(cell, hf_split_commas(value))
		if (!hf_matches("^(?i)(hdfs://)?[a-z0-9._:\\[\\]-]+/?$", lfirst(cell)))
			hf_option_reject(name, value,
							 "Write what follows hdfs:// in the tables' locations, such as "
							 "nameservice1 or namenode:8020.");
}

void
hf_check_s3_endpoint(const char *name, const char *value)
{
	if (hf_http_url_fault(value))
		reject_unseen(name, hf_http_url_fault(value));
	if (!hf_matches("^https?://[^/,]+/?$", value))
		hf_option_reject(name, value, "It must be one URL, without a bucket or a path.");
}

void
hf_check_s3_region(const char *name, const char *value)
{
	if (!hf_matches("^[A-Za-z0-9_-]{1,60}\\z", value))
		hf_option_reject(name, value, "It must be a region's name, such as eu-west-1.");
}

void
hf_check_s3_secret(const char *name, const char *value)
{
	if (!hf_matches("^[!-~]+\\z", value))
		reject_unseen(name, "It must not hold blanks, line ends or characters outside ASCII.");
}

static void
set(List **settings, const char *key, const char *value)
{
	if (value)
		*settings = lappend(lappend(*settings, pstrdup(key)), pstrdup(value));
}

static void
set_timeout(List **settings, const char *key, const HfOptions *options, const char *option)
{
	set(settings, key, psprintf("%d", hf_option_ms(options, option)));
}

/* The same for both stores. */
static void
set_tls(List **settings, const HfSecurity *security)
{
	set(settings, HF_SETTING_CA_FILE, security->tls_settings.ca_file);
	set(settings, HF_SETTING_CERTIFICATE, security->tls_settings.certificate);
	set(settings, HF_SETTING_KEY, security->tls_settings.key);
	set(settings, HF_SETTING_KEY_PASSWORD, security->tls_settings.key_password);
}

static void
set_hdfs(List **settings, const HfLogin *login)
{
	const HfSite *site = hf_metastore_site(login);
	const HfSecurity *security;
	ListCell *cell;

	if (!site->clusters)
		return;
	security = hf_security_load(login, site->webhdfs);
	hf_login_require_trust(login);
	set_tls(settings, security);
	if (security->kerberos)
	{
		set(settings, HF_SETTING_SERVICE_PRINCIPAL, security->service_principal);
		set(settings, HF_SETTING_KEYTAB, security->kerberos_settings.keytab);
		set(settings, HF_SETTING_TICKET_CACHE, security->kerberos_settings.ticket_cache);
		set(settings, HF_SETTING_PRINCIPAL, security->kerberos_settings.principal);
	}
	else
		set(settings, HF_SETTING_HDFS_USER, hf_login_user(login));
	foreach(cell, site->clusters)
	{
		const HfHdfsCluster *cluster = lfirst(cell);

		set(settings, psprintf(HF_SETTING_WEBHDFS "%s", cluster->name), cluster->urls);
	}
}

/* Keys come from the user mapping alone: never from the environment, or a metadata service. */
static void
set_s3(List **settings, const HfLogin *login)
{
	const HfOptions *options = &login->options;
	const char *endpoint = hf_option(options, "s3_endpoint");
	const char *region = hf_option(options, "s3_region");
	const char *access_key = hf_option(options, "s3_access_key");
	const char *secret_key = hf_option(options, "s3_secret_key");
	bool path_style = hf_option(options, "s3_path_style") ? hf_option_bool(options, "s3_path_style")
														  : endpoint != NULL;

	if (!endpoint && !region)
		return;
	if (!access_key != !secret_key)
		ereport(ERROR, (errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
						errmsg("the user mapping has only one of the options \"s3_access_key\" and "
							   "\"s3_secret_key\"")));

	/* The endpoint's own scheme decides on TLS, whatever the other services need. */
	if (endpoint)
		set_tls(settings, hf_security_load(login, (HfService){.tls = true, .is_http = true}));
	else
	{
		set(settings, HF_SETTING_S3_IS_AMAZON, "true");
		endpoint = psprintf("https://s3.%s.amazonaws.com%s", region,
							g_str_has_prefix(region, "cn-") ? ".cn" : "");
	}
	set(settings, HF_SETTING_S3_ENDPOINT,
		pnstrdup(endpoint, strlen(endpoint) - g_str_has_suffix(endpoint, "/")));
	set(settings, HF_SETTING_S3_REGION, region ? region : "us-east-1");
	set(settings, HF_SETTING_S3_BUCKET_IN_HOST, path_style ? NULL : "true");
	set(settings, HF_SETTING_S3_ACCESS_KEY, access_key);
	set(settings, HF_SETTING_S3_SECRET_KEY, secret_key);
	set(settings, HF_SETTING_S3_SESSION_TOKEN, hf_option(options, "s3_session_token"));
}

static void
log_out(int code, Datum unused)
{
	hf_storage_log_out();
}

/* Connections and logins are kept from query to query. */
static void
prepare_for_remote_stores(void)
{
	static bool prepared = false;

	if (prepared)
		return;
	on_proc_exit(log_out, (Datum) 0);
	for (int i = 0; i < HF_STORAGE_REQUESTS; i++)
		ReserveExternalFD();
	prepared = true;
}

/* Looked up ahead, since the storage layer must see no error. */
static uint32 storage_wait_event;

static void
report_wait(bool waiting)
{
	if (waiting)
		pgstat_report_wait_start(storage_wait_event);
	else
		pgstat_report_wait_end();
}

List *
hf_storage_settings(const HfLogin *login)
{
	List *settings = NIL;

	storage_wait_event = hf_wait_event(HF_WAIT_STORAGE);
	hf_storage_wait_hook = report_wait;
	set_hdfs(&settings, login);
	set_s3(&settings, login);
	if (settings)
		prepare_for_remote_stores();
	set(&settings, HF_SETTING_ROLE, psprintf("%u", login->role));
	set(&settings, HF_SETTING_SPOOL_PREFIX, hf_temporary_path(""));
	set_timeout(&settings, HF_SETTING_CONNECT_TIMEOUT, &login->options, "connect_timeout");
	set_timeout(&settings, HF_SETTING_READ_TIMEOUT, &login->options, "read_timeout");
	return settings;
}
