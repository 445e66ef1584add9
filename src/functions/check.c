/*
 * check.c
 *		hivefed_check(): goes through what a query needs of a server, step by step.
 */
#include "postgres.h"

#include <glib.h>
#include "access/xact.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/attempt.h"
#include "core/names.h"
#include "fdw/fdw.h"
#include "fdw/import.h"
#include "functions/catalogs.h"
#include "functions/check.h"
#include "functions/check_hdfs.h"
#include "hive/connector.h"
#include "hive/namespace.h"
#include "hive/remote/session.h"
#include "net/endpoints.h"
#include "net/socket.h"

/* In pg_temp, and rolled back. */
#define PROBE_TABLE "hivefed_check"
#define TRIED_TABLES 5

PG_FUNCTION_INFO_V1(hivefed_check);

typedef struct Check
{
	FunctionCallInfo fcinfo;
	const char *server_name;
	const HfLogin *login;
	List *addresses; /* HfAddresses */
	List *hdfs_logins;
	List *samples; /* HfSamples */
	const char *summary;
} Check;

typedef struct Probe
{
	const HfLogin *login;
	const HfSample *sample;
	const char *table;
	bool has_row;
} Probe;

/* "ok" is "t", "f", or NULL for a step that could not be made. */
static void
report(const Check *check, const char *step, const char *target, const char *ok, const char *detail,
	   const char *fix)
{
	hf_return_texts(check->fcinfo, (const char *[]){step, target, ok, detail, fix});
}

static void
report_error(const Check *check, const char *step, const char *target, const ErrorData *error,
			 const char *fix)
{
	report(check, step, target, "f", hf_error_sentences(error), error->hint ? error->hint : fix);
}

static void
configure(void *argument)
{
	Check *check = argument;

	check->login = hf_use_server(check->server_name);
	check->addresses = hf_server_addresses(check->login);
	check->hdfs_logins = hf_hdfs_logins(check->login);
}

static bool
reach(const Check *check, const HfAddress *address)
{
	const char *host = address->endpoint.host;
	const char *target = psprintf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", hf_printable(host),
								  address->endpoint.port);
	int timeout = hf_option_ms(&check->login->options, "connect_timeout");
	HfSocket *sock = hf_socket_create(timeout);
	bool resolved;
	bool connected;

	hf_socket_serve_interrupts(sock);
	resolved = hf_socket_resolve(sock, host, timeout);
	report(check, "resolve", hf_printable(host), resolved ? "t" : "f",
		   resolved ? address->role : psprintf("%s: %s", address->role, hf_socket_error(sock)),
		   resolved ? NULL
					: "Correct the name, or make it known on the PostgreSQL server's machine.");
	if (!resolved)
		return false;
	connected = hf_socket_connect(sock, host, address->endpoint.port, timeout);
	report(check, "connect", target, connected ? "t" : "f",
		   connected ? address->role : psprintf("%s: %s", address->role, hf_socket_error(sock)),
		   connected ? NULL
					 : "Check the port, that the service is running, and that no firewall is in "
					   "the way.");
	hf_socket_close(sock);
	return connected;
}

/* Is there a way to the catalog?  One of its addresses is enough. */
static bool
reach_all(const Check *check)
{
	bool needed = false;
	bool reached = false;
	ListCell *cell;

	foreach(cell, check->addresses)
	{
		const HfAddress *address = lfirst(cell);

		reached |= reach(check, address) && !address->is_store;
		needed |= !address->is_store;
	}
	return reached || !needed;
}

static void
log_in_to_hdfs(const Check *check)
{
	ListCell *cell;

	foreach(cell, check->hdfs_logins)
	{
		HfHdfsLogin *each = lfirst(cell);
		const ErrorData *error = hf_attempt(hf_try_hdfs_login, each);

		if (error)
			report_error(check, "log in", each->root, error, "Check the name nodes' addresses.");
		else
			report(check, "log in", each->root, "t", each->detail, NULL);
	}
}

static void
list(void *argument)
{
	Check *check = argument;

	check->samples = hf_server_samples(check->login, &check->summary);
}

static const char *
login_name(const HfOptions *options)
{
	static const char *const names[] = {"principal", "keytab", "ticket_cache", "user"};
	const char *name = NULL;

	for (size_t i = 0; !name && i < lengthof(names); i++)
		name = hf_option(options, names[i]);
	return name;
}

/* The first request is also the login, so its error tells which of them failed. */
static bool
log_in_and_list(Check *check)
{
	const ErrorData *error = hf_attempt(list, check);
	const char *user = login_name(&check->login->options);
	int category = error ? ERRCODE_TO_CATEGORY(error->sqlerrcode) : 0;

	if (category == ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION ||
		category == ERRCODE_CONNECTION_EXCEPTION || category == ERRCODE_SQL_ROUTINE_EXCEPTION)
	{
		report_error(check, "log in", user, error,
					 "Check the server's options and the user mapping.");
		return false;
	}
	report(check, "log in", user, "t", NULL, NULL);
	if (error)
		report_error(check, "list", check->server_name, error,
					 "Check the server's options, and the remote user's permissions.");
	else
		report(check, "list", check->server_name, "t", check->summary, NULL);
	return !error;
}

static void
query_hiveserver2(void *argument)
{
	Check *check = argument;

	hf_remote_texts(check->login, "SELECT 1");
	check->summary = psprintf("It is %s.", hf_remote_product(check->login));
}

static void
check_hiveserver2(Check *check)
{
	const char *address = check->login->connector == &hf_hive_connector
							  ? hf_option(&check->login->options, "hiveserver2")
							  : NULL;
	const ErrorData *error = address ? hf_attempt(query_hiveserver2, check) : NULL;

	if (error)
		report_error(check, "query", address, error, "Check HiveServer2's log.");
	else if (address)
		report(check, "query", address, "t", check->summary, NULL);
}

static void
read_described(const HfRemoteTable *table, void *argument)
{
	Probe *probe = argument;

	if (table->refusal)
		return;
	hf_create_foreign_table(table, "pg_temp", PROBE_TABLE, probe->login->server_name);
	SPI_connect();
	if (SPI_execute("SELECT FROM pg_temp." PROBE_TABLE " LIMIT 1", false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not read table \"%s\"", table->name);
	probe->has_row = SPI_processed > 0;
	SPI_finish();
}

static void
read_table(void *argument)
{
	Probe *probe = argument;

	hf_visit_tables(probe->login, probe->sample->schema, list_make1(pstrdup(probe->table)),
					read_described, probe);
}

/* One table that gives a row shows that the way is clear, whatever is wrong with others. */
static void
read_sample(const Check *check, const HfSample *sample)
{
	const ErrorData *first_error = NULL;
	const char *failed = NULL;
	const char *place = sample->store ? psprintf(" on %s", sample->store) : "";

	for (int i = 0; i < Min(list_length(sample->tables), TRIED_TABLES); i++)
	{
		Probe probe = {check->login, sample, list_nth(sample->tables, i)};
		const char *target = psprintf("%s.%s", sample->schema, probe.table);
		const ErrorData *error = hf_rehearse(read_table, &probe);

		if (!error && probe.has_row)
		{
			report(check, "read", target, "t", psprintf("Read a row%s.", place), NULL);
			return;
		}
		if (error && !first_error)
		{
			first_error = error;
			failed = target;
		}
	}
	if (first_error)
		report_error(check, "read", failed, first_error, "Check the table on the remote system.");
	else
		report(check, "read", sample->schema, NULL,
			   psprintf("The tables that were tried%s have no rows.", place), NULL);
}

Datum
hivefed_check(PG_FUNCTION_ARGS)
{
	Check check = {fcinfo, text_to_cstring(PG_GETARG_TEXT_PP(0))};
	const ErrorData *error;
	ListCell *cell;

	hf_connector_of_server(get_foreign_server_oid(check.server_name, false));
	InitMaterializedSRF(fcinfo, 0);
	if ((error = hf_attempt(configure, &check)))
	{
		report_error(&check, "settings", check.server_name, error,
					 "Check the server's options, and that the role has USAGE on it.");
		return (Datum) 0;
	}
	report(&check, "settings", check.server_name, "t", NULL, NULL);
	if (!reach_all(&check))
		return (Datum) 0;
	log_in_to_hdfs(&check);
	if (!log_in_and_list(&check))
		return (Datum) 0;
	check_hiveserver2(&check);

	if (XactReadOnly)
		report(&check, "read", NULL, NULL, "This step makes a temporary table.",
			   "Run the check in a transaction that is not read-only.");
	else if (!check.samples)
		report(&check, "read", NULL, NULL, "There is no table to read.", NULL);
	foreach(cell, XactReadOnly ? NIL : check.samples)
		read_sample(&check, lfirst(cell));
	return (Datum) 0;
}
