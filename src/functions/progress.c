/*
 * progress.c
 *		The function behind the view hivefed_progress.
 */
#include "postgres.h"

#include "catalog/pg_authid_d.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "core/progress.h"

PG_FUNCTION_INFO_V1(hivefed_get_progress);

static const struct
{
	const char *command;
	const char *name;
} phases[] = {[HF_PHASE_STARTING_SCAN] = {"scan", "starting"},
			  [HF_PHASE_READING] = {"scan", "reading"},
			  [HF_PHASE_TAKING_ROWS] = {"write", "taking rows"},
			  [HF_PHASE_SENDING] = {"write", "sending"}};

static void
return_row(const ReturnSetInfo *result, const HfProgress *progress)
{
	bool hidden = !has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) &&
				  !has_privs_of_role(GetUserId(), progress->role);
	bool lacks_bytes = hidden || progress->bytes_total == 0;

	tuplestore_putvalues(
		result->setResult, result->setDesc,
		(Datum[]){Int32GetDatum(progress->pid), ObjectIdGetDatum(progress->database),
				  ObjectIdGetDatum(progress->relid),
				  CStringGetTextDatum(phases[progress->phase].command),
				  CStringGetTextDatum(phases[progress->phase].name),
				  TimestampTzGetDatum(progress->started), Int64GetDatum(progress->rows),
				  Int64GetDatum(progress->bytes_done), Int64GetDatum(progress->bytes_total)},
		(bool[]){false, false, hidden || !OidIsValid(progress->relid), hidden, hidden, hidden,
				 hidden, lacks_bytes, lacks_bytes});
}

Datum
hivefed_get_progress(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, hf_progress_list())
		return_row((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
	return (Datum) 0;
}
