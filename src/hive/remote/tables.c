/*
 * tables.c
 *		Which tables are read through HiveServer2, and with what columns.
 */
#include "postgres.h"

#include <glib.h>

#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/attempt.h"
#include "core/names.h"
#include "hive/columns.h"
#include "hive/files.h"
#include "hive/formats.h"
#include "hive/own_schema.h"
#include "hive/remote/partitions.h"
#include "hive/remote/session.h"
#include "hive/remote/tables.h"
#include "hive/spark.h"
#include "hive/sql/hiveql.h"

/* A statement takes HiveServer2 a hundred times as long to start as it takes the engine. */
#define STARTUP_COST "10000"

typedef struct Description
{
	const HfLogin *login;
	const HfTableDescriptor *table;
	List *lines;
} Description;

void
hf_check_execution(const char *name, const char *value)
{
	if (!hf_matches("^(?i)(auto|local|remote)$", value))
		hf_option_reject(name, value, "It must be auto, local or remote.");
}

void
hf_check_size(const char *name, const char *value)
{
	if (!hf_matches("^(?i) *\\d{1,12} *(bytes|[kMGT]B)? *$", value))
		hf_option_reject(name, value, "It must be a size, such as 500MB, 100GB or 2TB.");
	DirectFunctionCall1(pg_size_bytes, CStringGetTextDatum(value));
}

/* Spark lists a dummy column for a view with types that Hive lacks. */
static bool
is_view_of_hive(const HfTableDescriptor *table)
{
	return pg_strcasecmp(table->kind, "VIRTUAL_VIEW") == 0 && table->storage.columns &&
		   !hf_parameter_find(table->parameters, "spark.sql.create.version");
}

const HfProblem *
hf_dialect_problem(const HfDialect *dialect, const HfTableDescriptor *table)
{
	const char *provider = hf_spark_provider(table);
	bool has_handler = hf_parameter_find(table->parameters, "storage_handler") != NULL;
	const char *reason = NULL;

	if (dialect->is_spark && hf_transaction_kind(table) != HF_NOT_TRANSACTIONAL)
		reason = "it is transactional";
	else if (!dialect->skips_lines && !provider && hf_skips_lines(table))
		reason = "its files have header or footer lines";
	else if (!dialect->is_spark && !has_handler && provider &&
			 !hf_names_hudi(table->storage.input_format))
		reason = "it is one of Spark's own tables";
	else if (!dialect->is_spark && !has_handler &&
			 hf_matches("^(?i)(iceberg|delta)$",
						hf_parameter_value(table->parameters, "table_type") ?: ""))
		reason = "it is a table of Iceberg or Delta Lake without a storage handler";
	return reason ? hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED,
							   "Read it locally, or through another kind of HiveServer2.",
							   "%s, so %s could give wrong rows", reason, dialect->name)
				  : NULL;
}

static void
ask_for_description(void *argument)
{
	Description *description = argument;

	description->lines = hf_remote_texts(
		description->login, psprintf("DESCRIBE %s.%s", hf_hiveql_name(description->table->database),
									 hf_hiveql_name(description->table->name)));
}

static char *
cell_of(List *line, int n)
{
	return g_strstrip(pstrdup(n < list_length(line) && list_nth(line, n) ? list_nth(line, n) : ""));
}

static char *
without_zone_mark(char *type)
{
	for (char *mark; (mark = strstr(type, "timestamp_ntz"));)
		memmove(mark + strlen("timestamp"), mark + strlen("timestamp_ntz"),
				strlen(mark + strlen("timestamp_ntz")) + 1);
	return type;
}

/* The metastore's columns may be a dummy, or out of date, where a SerDe or a log has the schema. */
static const HfProblem *
adopt_described_columns(const HfLogin *login, HfTableDescriptor *table)
{
	Description description = {login, table};
	const HfProblem *problem = hf_dialect_problem(hf_remote_dialect(login), table);
	HfFieldIndex *keys = hf_field_index(table->keys);
	const ErrorData *error = NULL;
	MemoryContext context;
	MemoryContext caller;
	ListCell *cell;

	if (problem)
		return problem;
	context = AllocSetContextCreate(CurrentMemoryContext, "hivefed DESCRIBE", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);

	/* Only IMPORT needs the error as a value, and a parallel query can start no subtransaction. */
	if (IsInParallelMode())
		ask_for_description(&description);
	else
		error = hf_attempt(ask_for_description, &description);
	MemoryContextSwitchTo(caller);
	if (error)
		problem = hf_problem(error->sqlerrcode, "Check that HiveServer2 itself can read it.",
							 "HiveServer2 cannot describe it: %s",
							 hf_to_utf8(error->detail ? error->detail : error->message));
	table->storage.columns = NIL;
	foreach(cell, description.lines)
	{
		const char *name = cell_of(lfirst(cell), 0);
		const char *comment = cell_of(lfirst(cell), 2);

		if (g_str_has_prefix(name, "# "))
			break;
		if (name[0] && cell_of(lfirst(cell), 1)[0] && hf_field_position(keys, name) < 0)
			table->storage.columns = lappend(
				table->storage.columns,
				hf_field_make(hf_fold_name(name), without_zone_mark(cell_of(lfirst(cell), 1)),
							  strcmp(comment, "from deserializer") ? comment : ""));
	}

	/* That also frees the session of a statement that failed. */
	MemoryContextDelete(context);
	return problem;
}

/* Lake formats and storage handlers keep their own account of the rows. */
static bool
has_plain_partitions(const HfTableDescriptor *table)
{
	return hf_matches("^(?i)(MANAGED|EXTERNAL)_TABLE$", table->kind) && !hf_spark_provider(table) &&
		   !hf_parameter_find(table->parameters, "storage_handler") &&
		   !hf_parameter_find(table->parameters, "table_type") &&
		   !hf_names_hudi(table->storage.input_format);
}

/* Whoever may create a table must not get past what the server's owner has ruled out. */
static const char *
execution_of(const HfLogin *login, const HfOptions *options)
{
	return pg_strcasecmp(hf_option(&login->options, "execution"), "local") == 0
			   ? "local"
			   : hf_option(options, "execution");
}

const HfProblem *
hf_route_table(const HfLogin *login, const HfOptions *options, const HfFileAccess *access,
			   HfTableDescriptor **table, HfRouting *routing)
{
	const HfTableDescriptor *listed = *table;
	const char *execution = execution_of(login, options);
	bool is_forced = pg_strcasecmp(execution, "remote") == 0;
	const HfProblem *problem = hf_adopt_own_schema(access, table);

	*routing = (HfRouting){HF_ROUTE_LOCAL, problem};
	if (!hf_option(options, "hiveserver2") && is_forced)
		return hf_problem(ERRCODE_FDW_OPTION_NAME_NOT_FOUND,
						  "Set the server's option \"hiveserver2\".",
						  "its option \"execution\" is remote, but the server has no HiveServer2");
	if (!hf_option(options, "hiveserver2") || pg_strcasecmp(execution, "local") == 0)
		return problem;

	/* Hive too would take the files under a lake format's log for plain ones. */
	if (problem && !hf_table_problem(listed) && has_plain_partitions(listed) &&
		hf_check_table_directory(access, listed->storage.location))
		return hf_problem(problem->sqlstate, "Register it in the metastore as that kind of table.",
						  "%s", hf_to_utf8(problem->reason));
	if (!problem)
	{
		routing->route = is_forced || !hf_location_path((*table)->storage.location)
							 ? HF_ROUTE_REMOTE
							 : HF_ROUTE_BY_SIZE;
		return NULL;
	}
	routing->route = has_plain_partitions(listed) ? HF_ROUTE_REMOTE : HF_ROUTE_REMOTE_ONLY;
	*table = memcpy(palloc(sizeof(HfTableDescriptor)), listed, sizeof(HfTableDescriptor));
	return is_view_of_hive(listed) ? NULL : adopt_described_columns(login, *table);
}

void
hf_prepare_remote_table(HfTable *table, HfRoute route)
{
	for (int i = 0; i < table->ncolumns; i++)
		if (route == HF_ROUTE_REMOTE_ONLY || !hf_key_can_be_listed(&table->columns[i]))
			table->columns[i].split_key = false;
	table->options.values =
		lappend(list_copy(table->options.values), hf_option_make("fdw_startup_cost", STARTUP_COST));
}
