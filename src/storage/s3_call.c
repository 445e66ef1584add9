/*
 * s3_call.c
 *		Signed requests to a server's S3 endpoint, and their replies.
 *
 * A location chooses only the bucket and the key.  No redirect is followed, so what
 * is signed goes nowhere but to the endpoint.
 */
#include "storage/s3_call.h"

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789-"

typedef struct Parser
{
	HfS3Reply reply;
	const char *text; /* since the last tag */
} Parser;

static void
start_element(GMarkupParseContext *context, const char *name, const char **attributes,
			  const char **values, void *parser, GError **error)
{
	((Parser *) parser)->text = "";
}

static void
keep_text(GMarkupParseContext *context, const char *text, gsize length, void *argument,
		  GError **error)
{
	Parser *parser = argument;

	if (parser->text)
		parser->text = g_string_chunk_insert_len(parser->reply.strings, text, (gssize) length);
}

static void
end_element(GMarkupParseContext *context, const char *name, void *argument, GError **error)
{
	Parser *parser = argument;
	GStringChunk *strings = parser->reply.strings;
	const GSList *outer = g_markup_parse_context_get_element_stack(context)->next;
	HfS3Field field = {outer ? g_string_chunk_insert_const(strings, outer->data) : "",
					   g_string_chunk_insert_const(strings, name),
					   parser->text ? parser->text : ""};

	g_array_append_val(parser->reply.fields, field);
	parser->reply.root = field.name;
	parser->text = NULL;
}

static HfS3Reply
parse_reply(const GString *xml)
{
	static const GMarkupParser handlers = {start_element, end_element, keep_text};
	Parser parser = {{"", g_array_new(false, false, sizeof(HfS3Field)), g_string_chunk_new(4096)}};
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&handlers, 0, &parser, NULL);

	if (!g_markup_parse_context_parse(context, xml->str, (gssize) xml->len, NULL) ||
		!g_markup_parse_context_end_parse(context, NULL))
		parser.reply.root = "";
	return parser.reply;
}

const char *
hf_s3_field(const HfS3Reply *reply, const char *name)
{
	for (guint i = 0; i < reply->fields->len; i++)
		if (strcmp(g_array_index(reply->fields, HfS3Field, i).name, name) == 0)
			return g_array_index(reply->fields, HfS3Field, i).text;
	return "";
}

uint64_t
hf_s3_version(const char *etag)
{
	g_autofree char *bare = g_strdelimit(g_strdup(etag), "\"", ' ');

	return etag[0] ? (uint64_t) 1 << 32 | g_str_hash(g_strstrip(bare)) : 0;
}

static void
sign(HfExchange *exchange)
{
	const HfStorage *storage = exchange->storage;
	const char *access_key = hf_storage_setting(storage, HF_SETTING_S3_ACCESS_KEY);
	const char *token = hf_storage_setting(storage, HF_SETTING_S3_SESSION_TOKEN);
	g_autofree char *scope =
		g_strdup_printf("aws:amz:%s:s3", hf_storage_setting(storage, HF_SETTING_S3_REGION));

	if (!access_key)
		return;
	curl_easy_setopt(exchange->transfer, CURLOPT_AWS_SIGV4, scope);
	curl_easy_setopt(exchange->transfer, CURLOPT_USERNAME, access_key);
	curl_easy_setopt(exchange->transfer, CURLOPT_PASSWORD,
					 hf_storage_setting(storage, HF_SETTING_S3_SECRET_KEY));
	hf_exchange_add_header(exchange, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
	if (token)
		hf_exchange_add_header(exchange, "x-amz-security-token: %s", token);
}

void
hf_s3_request(HfS3Call *call, const char *method, const char *key, const char *query)
{
	const HfStorage *storage = call->exchange.storage;
	const char *endpoint = hf_storage_setting(storage, HF_SETTING_S3_ENDPOINT);
	const char *host = strstr(endpoint, "//") + 2;
	g_autofree char *bucket = hf_path_authority(call->path);
	g_autoptr(GString) url = g_string_new("");

	/* A name with dots would not match the endpoint's certificate. */
	if (hf_storage_setting(storage, HF_SETTING_S3_BUCKET_IN_HOST) &&
		!bucket[strspn(bucket, LOWER_CASE_NAME)])
		g_string_printf(url, "%.*s%s.%s", (int) (host - endpoint), endpoint, bucket, host);
	else
		g_string_printf(url, "%s/%s", endpoint, bucket);
	g_string_append_uri_escaped(url, key[0] ? key : "/", "/", false);
	if (query)
		g_string_append_printf(url, "?%s", query);
	call->exchange.is_public = hf_storage_setting(storage, HF_SETTING_S3_IS_AMAZON) != NULL;
	hf_exchange_request(&call->exchange, method, url->str);
	sign(&call->exchange);
}

static void
prepare(HfExchange *exchange)
{
	HfS3Call *call = (HfS3Call *) exchange;

	if (hf_storage_setting(exchange->storage, HF_SETTING_S3_ENDPOINT))
	{
		call->prepare(call);
		return;
	}
	hf_fail(&exchange->error, HF_ERROR_UNSUPPORTED, "the server has no S3 endpoint");
	hf_error_set_hint(&exchange->error,
					  "Set the server option s3_region for Amazon S3, or s3_endpoint.");
}

HfNextStep
hf_s3_reject(HfS3Call *call)
{
	return hf_exchange_reject(&call->exchange, "S3", "s3_endpoint");
}

static HfNextStep
take_error(HfExchange *exchange, const HfS3Reply *reply)
{
	const char *name = hf_s3_field(reply, "Code");
	const char *region = hf_exchange_header(exchange, "x-amz-bucket-region");
	bool denied = exchange->status == 403 || strstr(name, "Token");

	hf_fail(&exchange->error,
			strcmp(name, "NoSuchKey") == 0 ? HF_ERROR_MISSING
			: denied					   ? HF_ERROR_DENIED
										   : HF_ERROR_IO,
			"S3 says: %.500s (%.100s)", hf_s3_field(reply, "Message"), name);
	if (!region[0])
		region = hf_s3_field(reply, "Region");
	if (region[0] &&
		strcmp(region, hf_storage_setting(exchange->storage, HF_SETTING_S3_REGION)) != 0)
		hf_error_set_hint(&exchange->error, "Set the server option s3_region to '%.50s'.", region);
	else if (denied)
		hf_error_set_hint(&exchange->error, "Check s3_access_key and s3_secret_key in the user "
											"mapping, and the bucket's policy.");

	if (exchange->status == 503 || exchange->status == 429 || strcmp(name, "SlowDown") == 0)
		return HF_STEP_RETRY_LONG;
	return exchange->status >= 500 || strcmp(name, "InternalError") == 0 ||
				   strcmp(name, "RequestTimeout") == 0
			   ? HF_STEP_RETRY
			   : HF_STEP_END;
}

static HfNextStep
conclude(HfExchange *exchange)
{
	HfS3Call *call = (HfS3Call *) exchange;
	char *method = NULL;
	HfS3Reply reply;
	HfNextStep step;

	if (exchange->error)
		return exchange->timed_out && exchange->retries > 0 ? HF_STEP_END : HF_STEP_RETRY;

	/* A copy that fails late has already said 200. */
	reply = parse_reply(exchange->reply);
	curl_easy_getinfo(exchange->transfer, CURLINFO_EFFECTIVE_METHOD, &method);
	if (strcmp(reply.root, "Error") == 0)
		step = take_error(exchange, &reply);
	else if (exchange->status / 100 == 2 ||
			 (exchange->status == 404 && g_strcmp0(method, "HEAD") == 0))
		step = call->take(call, &reply);
	else
		step = hf_s3_reject(call);
	g_array_unref(reply.fields);
	g_string_chunk_free(reply.strings);
	return step;
}

void
hf_s3_call_prepare(HfS3Call *call, HfStorage *storage)
{
	call->exchange = (HfExchange){.storage = storage, .prepare = prepare, .conclude = conclude};
}
