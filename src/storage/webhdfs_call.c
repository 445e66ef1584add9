/*
 * webhdfs_call.c
 *		Gets one WebHDFS operation through to a cluster's active name node.
 */
#include "storage/webhdfs_call.h"

/* For each list of name nodes, the position of the one that last answered. */
static GHashTable *active_name_nodes;
static GMutex active_lock;

static int
recall_active(const char *cluster)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&active_lock);

	if (!active_name_nodes)
		active_name_nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return GPOINTER_TO_INT(g_hash_table_lookup(active_name_nodes, cluster));
}

static void
remember_active(const HfHdfsCall *call)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&active_lock);

	g_hash_table_insert(active_name_nodes, g_strdup(call->cluster),
						GINT_TO_POINTER(call->name_node));
}

/*
 * Any data node serves any file, and for a small one that is quicker than to ask which has
 * it.  So a thread goes on with the last that it was sent to, but not for long, to spread the load.
 */
#define SHORTCUT_USES 32

typedef struct Shortcut
{
	char *cluster;
	char *token; /* that the name node was asked with, if any */
	char *data_node;
	char *name_node_parameter;
	int uses_left;
} Shortcut;

static void
free_shortcut(void *freed)
{
	Shortcut *shortcut = freed;

	g_free(shortcut->cluster);
	g_free(shortcut->token);
	g_free(shortcut->data_node);
	g_free(shortcut->name_node_parameter);
	g_free(shortcut);
}

static GPrivate thread_shortcut = G_PRIVATE_INIT(free_shortcut);

/* A gateway's redirects look different, and give none. */
static void
remember_shortcut(const HfHdfsCall *call, const char *location)
{
	const char *path = strstr(location, "/webhdfs/v1/");
	const char *parameter = strstr(location, "&namenoderpcaddress=");

	if (path && parameter && (call->token || !strstr(location, "&delegation=")))
	{
		Shortcut shortcut = {g_strdup(call->cluster), g_strdup(call->token),
							 g_strndup(location, path - location),
							 g_strndup(parameter, strcspn(parameter + 1, "&") + 1), SHORTCUT_USES};

		g_private_replace(&thread_shortcut, g_memdup2(&shortcut, sizeof(shortcut)));
	}
}

char *
hf_hdfs_escape(const char *path)
{
	return g_uri_escape_string(hf_path_in_store(path)[0] ? hf_path_in_store(path) : "/", "/",
							   false);
}

/* Another cluster may have other files under the same path, so none is taken for granted. */
static const char *
find_cluster(const HfStorage *storage, const char *path, GError **error)
{
	g_autofree char *authority = hf_path_authority(path);
	g_autofree char *key = g_strconcat(HF_SETTING_WEBHDFS, authority, NULL);
	const char *cluster = hf_storage_setting(storage, key);
	char *port = strrchr(key + strlen(HF_SETTING_WEBHDFS), ':');

	if (!cluster && port)
	{
		*port = '\0';
		cluster = hf_storage_setting(storage, key);
	}
	if (cluster && g_str_has_prefix(path, "swebhdfs:") && strstr(cluster, "http://"))
	{
		hf_fail(error, HF_ERROR_DENIED, "the server's WebHDFS address is not encrypted");
		hf_error_set_hint(error,
						  "An swebhdfs: location needs https:// in the server option webhdfs.");
		return NULL;
	}
	if (cluster)
		return cluster;
	hf_fail(error, HF_ERROR_UNSUPPORTED, "the server has no WebHDFS address for hdfs://%s",
			authority);
	hf_error_set_hint(error,
					  "Set the server options webhdfs 'http://namenode:9870' and hdfs_name '%s', "
					  "or hadoop_conf.",
					  authority);
	return NULL;
}

/* With how the node learns who we are. */
static char *
make_url(const HfHdfsCall *call, const char *node, const char *parameters)
{
	g_autofree char *path = hf_hdfs_escape(call->path);
	const char *user = hf_storage_setting(call->exchange.storage, HF_SETTING_HDFS_USER);
	GString *url = g_string_new(node);

	g_string_append_printf(url, "/webhdfs/v1%s?op=%s", path, call->operation);
	if (call->token)
		g_string_append_printf(url, "&delegation=%s", call->token);
	else if (user)
		g_string_append_uri_escaped(g_string_append(url, "&user.name="), user, NULL, false);
	return g_string_free(g_string_append(url, parameters), false);
}

static char *
take_shortcut(const HfHdfsCall *call)
{
	Shortcut *shortcut = g_private_get(&thread_shortcut);

	if (!call->is_small_file || !shortcut || shortcut->uses_left == 0 ||
		strcmp(shortcut->cluster, call->cluster) != 0 ||
		g_strcmp0(shortcut->token, call->token) != 0)
		return NULL;
	shortcut->uses_left--;
	return make_url(call, shortcut->data_node, shortcut->name_node_parameter);
}

/* A gateway might take the login to hold for the connection, so that serves nothing else. */
static void
negotiate(HfHdfsCall *call, const char *node)
{
	HfExchange *exchange = &call->exchange;
	HfStorage *storage = exchange->storage;
	g_autofree char *host = NULL;
	g_autofree char *header = NULL;
	HfKerberosFailure failure;

	g_uri_split_network(node, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL);
	header = hf_kerberos_negotiate(
		call->kerberos,
		&(HfKerberosTarget){hf_storage_setting(storage, HF_SETTING_SERVICE_PRINCIPAL),
							host ? host : "", storage->interrupt, storage->argument},
		&failure);
	if (header)
	{
		hf_exchange_add_header(exchange, "Authorization: %s", header);
		curl_easy_setopt(exchange->transfer, CURLOPT_FORBID_REUSE, 1L);
		return;
	}
	hf_fail(&exchange->error, HF_ERROR_DENIED, "%s", failure.reason);
	if (failure.remedy)
		hf_error_set_hint(&exchange->error, "%s", failure.remedy);
}

static void
ask_name_node(HfHdfsCall *call)
{
	g_auto(GStrv) name_nodes = g_strsplit(call->cluster, ",", 0);

	/* What an earlier attempt left of a new file is ours to replace. */
	bool again = call->source && call->exchange.retries > 0;
	g_autofree char *url =
		make_url(call, name_nodes[call->name_node], again ? "&overwrite=true" : "");

	hf_exchange_request(&call->exchange, call->method, url);
	if (call->kerberos)
		negotiate(call, name_nodes[call->name_node]);
}

static void
prepare(HfExchange *exchange)
{
	HfHdfsCall *call = (HfHdfsCall *) exchange;

	if (!call->started)
	{
		call->started = true;
		call->name_node = recall_active(call->cluster);
		exchange->onward = take_shortcut(call);
	}
	exchange->target = call->target;
	exchange->target_size = call->target ? call->length : 0;
	if (exchange->onward)
		hf_exchange_request(exchange, call->method, exchange->onward);
	else
		ask_name_node(call);
	hf_exchange_add_header(exchange, "X-XSRF-HEADER: hivefed");
	if (exchange->onward && call->source)
	{
		hf_exchange_add_header(exchange, "Content-Type: application/octet-stream");
		hf_exchange_add_header(exchange, "Expect:");
		hf_exchange_send(exchange, call->source, call->length);
	}
}

/* Every name node gets its turn before there is a pause. */
static HfNextStep
turn_to_next_name_node(HfHdfsCall *call)
{
	g_auto(GStrv) name_nodes = g_strsplit(call->cluster, ",", 0);
	int count = (int) g_strv_length(name_nodes);

	call->name_node = (call->name_node + 1) % count;
	if (++call->name_nodes_tried % count != 0)
		return HF_STEP_NEXT;
	if (call->saw_standby && count > 1)
		return HF_STEP_RETRY_LONG;
	return call->exchange.timed_out ? HF_STEP_END : HF_STEP_RETRY;
}

static const char *
text_member(json_object *object, const char *name)
{
	const char *text = json_object_get_string(json_object_object_get(object, name));

	return text ? text : "";
}

static const char *
hint_on_denial(const HfHdfsCall *call)
{
	if (call->kerberos)
		return "Check that the URL has the name node's own name, that the cluster trusts the "
			   "principal's realm, and the server option webhdfs_service_principal.";
	if (call->token)
		return "HDFS is asked as the user mapping's Kerberos principal.";
	if (call->exchange.status == 401)
		return "If the cluster uses Kerberos, give \"keytab\" or \"ticket_cache\" in the user "
			   "mapping.";
	return "HDFS is asked as the user mapping's \"user\", or else as the role.";
}

static HfNextStep
take_exception(HfHdfsCall *call, json_object *exception, bool from_data_node)
{
	static const struct
	{
		const char *name;
		HfEngineError code;
	} codes[] = {{"FileNotFoundException", HF_ERROR_MISSING},
				 {"FileAlreadyExistsException", HF_ERROR_EXISTS},
				 {"PathIsNotEmptyDirectoryException", HF_ERROR_EXISTS},
				 {"AccessControlException", HF_ERROR_DENIED},
				 {"SecurityException", HF_ERROR_DENIED},
				 {"InvalidToken", HF_ERROR_DENIED}};
	HfExchange *exchange = &call->exchange;
	const char *name = text_member(exception, "exception");
	g_autoptr(GString) message = g_string_new(text_member(exception, "message"));
	HfEngineError code = HF_ERROR_IO;

	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
		if (strcmp(name, codes[i].name) == 0)
			code = codes[i].code;
	if (call->token)
	{
		g_string_replace(message, call->token, "...", 0);
		call->token_refused =
			strcmp(name, "InvalidToken") == 0 || strstr(message->str, "InvalidToken") != NULL;
	}
	hf_fail(&exchange->error, code, "HDFS says: %.*s (%s)",
			(int) MIN(strcspn(message->str, "\n"), 500), message->str, name);
	if (code == HF_ERROR_DENIED)
		hf_error_set_hint(&exchange->error, "%s", hint_on_denial(call));

	if (strcmp(name, "StandbyException") == 0 ||
		strcmp(name, "ObserverRetryOnActiveException") == 0)
	{
		hf_error_set_hint(&exchange->error, "List all name nodes in the server option webhdfs.");
		call->saw_standby = true;
		return from_data_node ? HF_STEP_RETRY_LONG : turn_to_next_name_node(call);
	}
	if (strcmp(name, "RetriableException") == 0)
		return HF_STEP_RETRY_LONG;
	return exchange->status >= 500 ? HF_STEP_RETRY : HF_STEP_END;
}

/* Only to what looks like a data node or a gateway, and never from HTTPS to HTTP. */
static HfNextStep
follow_redirect(HfHdfsCall *call)
{
	const char *location = hf_exchange_header(&call->exchange, "Location");
	const char *pattern = g_str_has_prefix(call->cluster, "https")
							  ? "^https://[^/@?#]+(/[^?#]*)?/webhdfs/"
							  : "^https?://[^/@?#]+(/[^?#]*)?/webhdfs/";

	if (!g_regex_match_simple(pattern, location, 0, 0))
	{
		hf_fail(&call->exchange.error, HF_ERROR_DENIED,
				"the name node redirects to an address that is not WebHDFS, or not encrypted");
		return HF_STEP_END;
	}
	if (call->is_small_file)
		remember_shortcut(call, location);
	call->exchange.onward = g_strdup(location);
	return HF_STEP_NEXT;
}

static HfNextStep
take_reply(HfHdfsCall *call, json_object *reply, bool from_data_node)
{
	HfExchange *exchange = &call->exchange;
	json_object *exception = json_object_object_get(reply, "RemoteException");

	if (exception)
		return take_exception(call, exception, from_data_node);
	if (call->name_nodes_tried > 0 && exchange->status < 400)
		remember_active(call);
	if (exchange->status == 307 && !from_data_node && (call->target || call->source))
		return follow_redirect(call);
	if (exchange->status / 100 == 2 && (from_data_node || !call->source) &&
		(!call->take || call->take(call, reply)))
		return HF_STEP_END;

	if (exchange->status != 401 && !(exchange->status == 403 && call->kerberos))
		return hf_exchange_reject(exchange, "WebHDFS", "webhdfs");

	/* The filter in front of WebHDFS answers in HTML. */
	call->token_refused = call->token != NULL;
	hf_fail(&exchange->error, HF_ERROR_DENIED, "HDFS refused the login, with HTTP status %ld",
			exchange->status);
	hf_error_set_hint(&exchange->error, "%s", hint_on_denial(call));
	return HF_STEP_END;
}

static HfNextStep
conclude(HfExchange *exchange)
{
	HfHdfsCall *call = (HfHdfsCall *) exchange;
	g_autofree char *redirect = g_steal_pointer(&exchange->onward);
	json_object *reply;
	HfNextStep step;

	if (redirect && (exchange->error || exchange->status >= 500))
		g_private_replace(&thread_shortcut, NULL);
	if (exchange->error && redirect)
		return exchange->timed_out && exchange->retries > 0 ? HF_STEP_END : HF_STEP_RETRY;
	if (exchange->error)
		return turn_to_next_name_node(call);
	reply = json_tokener_parse(exchange->reply->str);
	step = take_reply(call, reply, redirect != NULL);
	json_object_put(reply);
	return step;
}

void
hf_hdfs_call_prepare(HfHdfsCall *call, HfStorage *storage)
{
	call->exchange = (HfExchange){.storage = storage, .prepare = prepare, .conclude = conclude};
	call->cluster = find_cluster(storage, call->path, &call->exchange.error);
	call->started = call->saw_standby = call->token_refused = false;
	call->name_nodes_tried = 0;
}
