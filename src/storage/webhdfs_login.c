/*
 * webhdfs_login.c
 *		Runs WebHDFS operations, under a delegation token if the settings ask for Kerberos.
 *
 * SPNEGO on every request would have the name node make and store a token for each read.
 * So a process logs in once for each role and cluster, when it first needs that cluster.
 */
#include "storage/webhdfs_login.h"

#include "storage/thread.h"

/* Far less than a token's day, so that none ends in mid-upload or long outlives its principal. */
#define TOKEN_USE G_TIME_SPAN_HOUR

/* For all tokens together.  A backend kills its engine after 200 ms. */
#define CANCEL_TIME (150 * G_TIME_SPAN_MILLISECOND)

#define POLL_TIME (50 * G_TIME_SPAN_MILLISECOND)

typedef struct Session
{
	char *token; /* NULL before the first login, and after one that failed */
	int64_t since;
	bool logging_in;
	GError *failure; /* of the last login, for the threads that waited for it */

	/* To cancel the token; as at the last login. */
	HfStorage *storage;
	char *root;
} Session;

/* By session_key().  None is ever removed. */
static GHashTable *sessions;
static GMutex lock;
static GCond login_ended;

static char *
session_key(const HfHdfsCall *call)
{
	static const char *const names[] = {HF_SETTING_ROLE, HF_SETTING_KEYTAB, HF_SETTING_TICKET_CACHE,
										HF_SETTING_PRINCIPAL, HF_SETTING_SERVICE_PRINCIPAL};
	GString *key = g_string_new(call->cluster);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
	{
		const char *value = hf_storage_setting(call->exchange.storage, names[i]);

		g_string_append_c(key, ' ');
		g_string_append_uri_escaped(key, value ? value : "", NULL, false);
	}
	return g_string_free(key, false);
}

static Session *
find_session(const HfHdfsCall *call)
{
	g_autofree char *key = session_key(call);
	Session *session;

	if (!sessions)
		sessions = g_hash_table_new(g_str_hash, g_str_equal);
	if (!(session = g_hash_table_lookup(sessions, key)))
		g_hash_table_insert(sessions, g_steal_pointer(&key), session = g_new0(Session, 1));
	return session;
}

/* A cluster without Kerberos answers with a null. */
static bool
take_token(HfHdfsCall *call, json_object *reply)
{
	json_object *token;
	const char *text;

	if (!json_object_object_get_ex(reply, "Token", &token))
		return false;
	text = json_object_get_string(json_object_object_get(token, "urlString"));
	if (text && text[0])
		*(char **) call->result = g_uri_escape_string(text, NULL, false);
	return true;
}

static char *
log_in(HfStorage *storage, const char *root, GError **error)
{
	HfKerberosSettings settings = {
		.keytab = hf_storage_setting(storage, HF_SETTING_KEYTAB),
		.ticket_cache = hf_storage_setting(storage, HF_SETTING_TICKET_CACHE),
		.principal = hf_storage_setting(storage, HF_SETTING_PRINCIPAL),
		.timeout_ms = strtol(hf_storage_setting(storage, HF_SETTING_CONNECT_TIMEOUT), NULL, 10)};
	char *token = NULL;
	HfHdfsCall call = {.method = "GET",
					   .path = root,
					   .operation = "GETDELEGATIONTOKEN",
					   .take = take_token,
					   .result = &token,
					   .kerberos = hf_kerberos_create(&settings)};

	hf_hdfs_call_prepare(&call, storage);
	if (hf_exchange_run(&call, sizeof(call), 1, error) && !token)
	{
		hf_fail(error, HF_ERROR_DENIED, "HDFS does not use Kerberos, which the server asks for");
		hf_error_set_hint(error, "If the cluster is meant to be so, set the server option "
								 "webhdfs_kerberos to false.");
	}
	hf_kerberos_free(call.kerberos);
	return token;
}

/* One thread logs in for all.  The token that the call has now, if any, was refused. */
static char *
get_token(const HfHdfsCall *call, GError **error)
{
	HfStorage *storage = call->exchange.storage;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
	Session *session = find_session(call);
	char *token;

	while (session->logging_in)
	{
		g_cond_wait_until(&login_ended, &lock, g_get_monotonic_time() + POLL_TIME);
		if (!hf_storage_check(storage, error))
			return NULL;
		if (session->failure)
		{
			g_propagate_error(error, g_error_copy(session->failure));
			return NULL;
		}
	}
	if (session->token && g_strcmp0(session->token, call->token) != 0 &&
		g_get_monotonic_time() - session->since < TOKEN_USE)
		return g_strdup(session->token);

	session->logging_in = true;
	g_clear_pointer(&session->token, g_free);
	g_clear_error(&session->failure);
	g_clear_pointer(&session->storage, hf_storage_free);
	g_free(session->root);
	session->storage = hf_storage_copy(storage, NULL, NULL);
	session->root = g_strndup(call->path, hf_path_in_store(call->path) - call->path);
	g_mutex_unlock(&lock);
	token = log_in(storage, session->root, error);
	g_mutex_lock(&lock);
	session->token = g_strdup(token);
	session->since = g_get_monotonic_time();
	session->logging_in = false;
	if (!token && hf_storage_check(storage, NULL))
		session->failure = g_error_copy(*error);
	g_cond_broadcast(&login_ended);
	return token;
}

/* The token vouches for its own end, so the KDC is not asked. */
static void
cancel_token(void *key, void *value, void *deadline)
{
	Session *session = value;
	g_autofree char *token = g_steal_pointer(&session->token);
	g_autofree char *operation = g_strconcat("CANCELDELEGATIONTOKEN&token=", token, NULL);
	g_autoptr(HfStorage) briefly = token ? hf_storage_until(session->storage, deadline) : NULL;
	HfHdfsCall call = {
		.method = "PUT", .path = session->root, .operation = operation, .token = token};

	if (!token)
		return;
	hf_hdfs_call_prepare(&call, briefly);
	hf_exchange_run(&call, sizeof(call), 1, NULL);
}

void
hf_storage_log_out(void)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
	int64_t deadline = g_get_monotonic_time() + CANCEL_TIME;

	if (sessions)
		g_hash_table_foreach(sessions, cancel_token, &deadline);
}

/* After a login that failed, the calls that follow in its cluster try no other. */
static void
run_once(HfStorage *storage, HfHdfsCall *calls, int count)
{
	bool kerberos = hf_storage_setting(storage, HF_SETTING_SERVICE_PRINCIPAL) != NULL;

	for (int i = 0; i < count; i++)
	{
		HfHdfsCall *call = &calls[i];
		g_autofree char *refused = call->token;

		g_clear_error(&call->exchange.error);
		hf_hdfs_call_prepare(call, storage);
		if (call->exchange.error || !kerberos)
			continue;
		if (i > 0 && call[-1].exchange.error && call[-1].cluster == call->cluster)
		{
			call->exchange.error = g_error_copy(call[-1].exchange.error);
			call->token = NULL;
		}
		else
			call->token = get_token(call, &call->exchange.error);
	}
	hf_exchange_run_each(calls, sizeof(*calls), count);
}

void
hf_hdfs_run_each(HfStorage *storage, HfHdfsCall *calls, int count)
{
	run_once(storage, calls, count);
	for (int first = 0, end = 0; first < count; first = ++end)
	{
		while (end < count && calls[end].token_refused)
			end++;
		if (end > first)
			run_once(storage, calls + first, end - first);
	}
	for (int i = 0; i < count; i++)
		g_clear_pointer(&calls[i].token, g_free);
}

bool
hf_hdfs_run(HfStorage *storage, HfHdfsCall *call, GError **error)
{
	hf_hdfs_run_each(storage, call, 1);
	if (!call->exchange.error)
		return true;
	g_propagate_error(error, g_steal_pointer(&call->exchange.error));
	return false;
}
