/*
 * calls.c
 *		The calls of HiveServer2's protocol, for a session that runs one statement at a time.
 *
 * Each takes one struct, whose first field is a handle, and gives one whose first is a status.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "core/names.h"
#include "hive/remote/calls.h"

/* The first with results by column, and the last that Hive 1.2 takes. */
#define PROTOCOL_V6 5

/* Codes of a status. */
#define FAILED 3
#define INVALID_HANDLE 4

#define INFO_PRODUCT 17
#define INFO_VERSION 18

#define MAX_HANDLE_BYTES 4096
#define MAX_MESSAGE_SHOWN 2000

typedef enum State
{
	INITIALIZED = 0,
	RUNNING = 1,
	FINISHED = 2,
	PENDING = 7
} State;

/*
 * Hive must not answer from statistics, partition names or samples, hold a result in memory, or
 * make lists of its own out of comparisons.
 */
#define HIVE_SETTINGS                                                                              \
	"hive.compute.query.using.stats", "false", "hive.optimize.metadataonly", "false",              \
		"hive.limit.optimize.enable", "false", "hive.fetch.task.caching", "false",                 \
		"hive.support.quoted.identifiers", "column", "hive.optimize.point.lookup", "false"

static const char *const spark_settings[] = {
	"SET spark.sql.thriftServer.incrementalCollect=true",
	"SET spark.sql.parser.escapedStringLiterals=false",
	"SET spark.sql.debug.maxToStringFields=100000",
};

/* By the number of its field in a column, less 1. */
static const ThriftType column_types[] = {T_BOOL, T_BYTE,	T_I16,	  T_I32,
										  T_I64,  T_DOUBLE, T_STRING, T_STRING};

static StringInfo
begin_call(HfClient *client, const char *method, const StringInfoData *handle)
{
	resetStringInfo(&client->request);
	hf_binary_put_call(&client->request, method);
	hf_binary_put_header(&client->request, 1, T_STRUCT);
	if (handle)
		hf_binary_put_struct(&client->request, 1, hf_bytes_of_buffer(handle));
	return &client->request;
}

static const StringInfoData *
end_call(HfClient *client)
{
	hf_binary_put_stop(&client->request);
	hf_binary_put_stop(&client->request);
	return &client->request;
}

void
hf_client_malformed(const HfClient *client)
{
	ereport(ERROR,
			(errcode(ERRCODE_PROTOCOL_VIOLATION),
			 errmsg("malformed reply from the HiveServer2 of server \"%s\"",
					client->login->server_name),
			 errhint("Check that the option \"hiveserver2\" names a HiveServer2, of Hive 1.2 "
					 "or later, or a Spark Thrift Server.")));
}

static char *
text_of(HfBytes structure, int field)
{
	HfBytes text = hf_binary_bytes(structure, field);

	return text.data ? pnstrdup((const char *) text.data, text.size) : "";
}

/* A status and an operation's state both have their message in field 5. */
static void
raise_failure(const HfClient *client, HfBytes failure)
{
	char *message = text_of(failure, 5);
	bool overflowed =
		hf_matches("ASSERT_TRUE\\(\\): assertion|coalesce.*is not true|isnotnull.*is not true",
				   hf_printable(message));
	bool denied = hf_matches("AccessControlException|Permission denied", hf_printable(message));
	char *trace = strstr(message, "\n\tat ");

	if (overflowed)
		ereport(ERROR,
				(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				 errmsg("a number is out of range on the HiveServer2 of server \"%s\"",
						client->login->server_name),
				 errhint("Cast the operands to a wider type, or set hivefed.pushdown to off.")));
	message = hf_printable(trace ? pnstrdup(message, trace - message) : message);
	ereport(
		ERROR,
		(errcode(denied ? ERRCODE_INSUFFICIENT_PRIVILEGE : ERRCODE_FDW_ERROR),
		 errmsg("a statement failed on the HiveServer2 of server \"%s\"",
				client->login->server_name),
		 errdetail_internal("%.*s", pg_mbcliplen(message, (int) strlen(message), MAX_MESSAGE_SHOWN),
							message[0] ? message : "It was cancelled there, or timed out."),
		 errhint("%s", denied
						   ? "Grant the user mapping's user access in Hive."
						   : "EXPLAIN shows the statement, and HiveServer2's log may say more.")));
}

static HfBytes
status_of(HfBytes reply)
{
	return hf_binary_field(hf_binary_field(reply, 0, T_STRUCT), 1, T_STRUCT);
}

static HfBytes
result_of(const HfClient *client, HfBytes reply)
{
	int code = hf_binary_int32(status_of(reply), 1);

	if (!reply.data)
		hf_remote_link_raise(client->link);
	if (code < 0)
		hf_client_malformed(client);
	if (code >= FAILED)
		raise_failure(client, status_of(reply));
	return hf_binary_field(reply, 0, T_STRUCT);
}

static HfBytes
exchange(HfClient *client)
{
	return hf_remote_link_send(client->link, end_call(client))
			   ? hf_remote_link_receive(client->link)
			   : (HfBytes){0};
}

static void
keep_handle(const HfClient *client, StringInfo handle, HfBytes result, int field)
{
	HfBytes rest = hf_binary_field(result, field, T_STRUCT);
	HfBytes whole = rest.data ? hf_binary_take(&rest, T_STRUCT) : rest;

	if (!whole.data || whole.size > MAX_HANDLE_BYTES)
		hf_client_malformed(client);
	hf_bytes_append(handle, whole);
}

static char *
ask_for_info(HfClient *client, int kind)
{
	hf_binary_put_number(begin_call(client, "GetInfo", &client->session), 2, T_I32, kind);
	return hf_printable(
		text_of(hf_binary_field(result_of(client, exchange(client)), 2, T_STRUCT), 1));
}

static void
send_statement(HfClient *client, const char *sql, bool waits)
{
	StringInfo out = begin_call(client, "ExecuteStatement", &client->session);

	hf_binary_put_text(out, 2, sql);
	if (client->dialect && !client->dialect->is_spark)
		hf_binary_put_map(out, 3,
						  (const char *[]){HIVE_SETTINGS,
										   strlen(sql) > client->dialect->longest_optimized
											   ? "hive.cbo.enable"
											   : NULL,
										   "false", NULL});
	hf_binary_put_number(out, 4, T_BOOL, !waits);
	client->is_over = waits;
}

void
hf_client_open(HfClient *client, const HfLogin *login)
{
	const char *name;
	const char *version;
	HfBytes result;

	client->login = login;
	initStringInfo(&client->request);
	initStringInfo(&client->session);
	initStringInfo(&client->statement);
	client->link = hf_remote_link_open(login);

	hf_binary_put_number(begin_call(client, "OpenSession", NULL), 1, T_I32, PROTOCOL_V6);
	hf_binary_put_text(&client->request, 2, hf_login_user(login));
	result = result_of(client, exchange(client));
	keep_handle(client, &client->session, result, 3);
	if (hf_binary_int32(result, 2) < PROTOCOL_V6)
		hf_client_malformed(client);

	name = ask_for_info(client, INFO_PRODUCT);
	version = ask_for_info(client, INFO_VERSION);
	client->product = psprintf("%.100s %.100s", name, version);
	if (!strstr(name, "Hive") && !(strstr(name, "Spark") && strtol(version, NULL, 10) >= 3))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("the HiveServer2 of server \"%s\" is %s, which is not supported",
							   login->server_name, client->product),
						errhint("Name a HiveServer2, or a Thrift Server of Spark 3 or later.")));
	if (strstr(name, "Hive"))
	{
		long major = strtol(version, NULL, 10);

		client->dialect = major >= 4   ? &hf_hive4_dialect
						  : major == 1 ? &hf_hive1_dialect
									   : &hf_hive_dialect;
		return;
	}
	for (size_t i = 0; i < lengthof(spark_settings); i++)
	{
		send_statement(client, spark_settings[i], true);
		keep_handle(client, &client->statement, result_of(client, exchange(client)), 2);
		begin_call(client, "CloseOperation", &client->statement);
		resetStringInfo(&client->statement);
		result_of(client, exchange(client));
	}
	client->dialect = &hf_spark_dialect;
}

bool
hf_client_execute(HfClient *client, const char *sql, bool may_be_stale)
{
	HfBytes reply;

	send_statement(client, sql, false);
	reply = exchange(client);
	CHECK_FOR_INTERRUPTS();
	if (may_be_stale && !hf_remote_link_timed_out(client->link) &&
		(!reply.data || hf_binary_int32(status_of(reply), 1) == INVALID_HANDLE ||
		 strstr(text_of(status_of(reply), 5), "Invalid SessionHandle")))
		return false;
	keep_handle(client, &client->statement, result_of(client, reply), 2);
	return true;
}

bool
hf_client_has_run(HfClient *client)
{
	HfBytes result;
	int state;

	begin_call(client, "GetOperationStatus", &client->statement);
	result = result_of(client, exchange(client));
	state = hf_binary_int32(result, 2);
	if (state == INITIALIZED || state == RUNNING || state == PENDING)
		return false;
	if (state != FINISHED)
		raise_failure(client, result);
	return true;
}

void
hf_client_ask_for_rows(HfClient *client, int count)
{
	StringInfo out = begin_call(client, "FetchResults", &client->statement);

	hf_binary_put_number(out, 2, T_I32, 0);
	hf_binary_put_number(out, 3, T_I64, count);
	if (!hf_remote_link_send(client->link, end_call(client)))
		hf_remote_link_raise(client->link);
}

/* Gives the number of its values, or -1. */
static int
take_column(HfBytes *in, HfWireColumn *column)
{
	HfBytes choice = hf_binary_take(in, T_STRUCT);
	size_t number = choice.data[0] == T_STRUCT ? hf_big_endian(choice.data + 1, sizeof(int16)) : 0;
	HfBytes fields = hf_binary_field(choice, (int) number, T_STRUCT);

	if (number < 1 || number > lengthof(column_types))
		return -1;
	*column = (HfWireColumn){column_types[number - 1], hf_binary_field(fields, 1, T_LIST),
							 hf_binary_bytes(fields, 2)};
	return column->nulls.data ? hf_binary_take_list(&column->values, column->type) : -1;
}

HfWireRows
hf_client_take_rows(HfClient *client, int64 *bytes)
{
	HfBytes set =
		hf_binary_field(result_of(client, hf_remote_link_receive(client->link)), 3, T_STRUCT);
	HfBytes columns = hf_binary_field(set, 3, T_LIST);
	HfWireRows rows = {.ncolumns = hf_binary_take_list(&columns, T_STRUCT)};

	if (rows.ncolumns < 1 && hf_binary_bytes(set, 4).data)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("the HiveServer2 of server \"%s\" sends its results in a packed form",
						client->login->server_name),
				 errhint("Turn hive.server2.thrift.resultset.serialize.in.tasks off there.")));
	if (rows.ncolumns < 1 || rows.ncolumns > PG_UINT16_MAX)
		hf_client_malformed(client);
	*bytes = set.size;
	rows.columns = palloc(sizeof(HfWireColumn) * rows.ncolumns);
	for (int i = 0; i < rows.ncolumns; i++)
	{
		int count = take_column(&columns, &rows.columns[i]);

		if (count < 0 || count > PG_UINT16_MAX || (i > 0 && count != rows.nrows))
			hf_client_malformed(client);
		rows.nrows = count;
	}
	return rows;
}

static bool
call_quietly(HfClient *client, const char *method, const StringInfoData *handle)
{
	begin_call(client, method, handle);
	return hf_remote_link_call_quietly(client->link, end_call(client));
}

/* A server that is silent once is not asked again. */
bool
hf_client_end_statement(HfClient *client)
{
	bool was_in_step = client->link && hf_remote_link_is_in_step(client->link);

	if (client->statement.len > 0 &&
		!((client->is_over || call_quietly(client, "CancelOperation", &client->statement)) &&
		  call_quietly(client, "CloseOperation", &client->statement)))
		client->session.len = 0;
	client->statement.len = 0;
	return was_in_step && client->dialect && client->session.len > 0;
}

void
hf_client_close(HfClient *client)
{
	hf_client_end_statement(client);
	if (client->session.len > 0)
		call_quietly(client, "CloseSession", &client->session);
	client->session.len = 0;
}
