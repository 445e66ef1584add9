/*
 * connections.c
 *		The SQL functions that list and close a session's connections, and name its waits.
 */
#include "postgres.h"

#include "catalog/pg_authid_d.h"
#include "foreign/foreign.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "core/connector.h"
#include "core/waits.h"
#include "functions/catalogs.h"
#include "hive/engine_process.h"
#include "hive/namespace.h"
#include "storage/thread.h"

PG_FUNCTION_INFO_V1(hivefed_connections);
PG_FUNCTION_INFO_V1(hivefed_disconnect);
PG_FUNCTION_INFO_V1(hivefed_disconnect_all);
PG_FUNCTION_INFO_V1(hivefed_wait_event);

Datum
hivefed_connections(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach(cell, hf_connection_states())
	{
		const HfConnectionState *state = lfirst(cell);
		const HfLogin *login = state->login;
		const char *row[] = {login->server_name, login->connector->name,
							 GetUserNameFromId(login->role, true), state->in_use ? "t" : "f",
							 state->kept ? "t" : "f"};

		hf_return_texts(fcinfo, row);
	}
	return (Datum) 0;
}

/* All Hive servers share these. */
static bool
release_hive_files(void)
{
	hf_storage_log_out();
	hf_storage_close_connections();
	return hf_engine_stop_if_idle();
}

Datum
hivefed_disconnect(PG_FUNCTION_ARGS)
{
	Oid server = get_foreign_server_oid(text_to_cstring(PG_GETARG_TEXT_PP(0)), false);
	bool stopped = hf_is_hive_server(server) && release_hive_files();

	PG_RETURN_BOOL(hf_connections_close(server) || stopped);
}

Datum
hivefed_disconnect_all(PG_FUNCTION_ARGS)
{
	bool stopped = release_hive_files();

	PG_RETURN_BOOL(hf_connections_close(InvalidOid) || stopped);
}

/* It shows a session to those whom pg_stat_activity shows it to. */
Datum
hivefed_wait_event(PG_FUNCTION_ARGS)
{
	const volatile PGPROC *process = BackendPidGetProc(PG_GETARG_INT32(0));
	const char *name = NULL;

	if (process && (has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
					has_privs_of_role(GetUserId(), process->roleId)))
		name = hf_wait_event_name(process->wait_event_info);
	if (!name)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(name));
}
