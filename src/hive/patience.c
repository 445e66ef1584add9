/*
 * patience.c
 *		When the backend stops waiting for a store.
 *
 * PostgreSQL holds interrupts off while a transaction ends, which is when its writes are
 * undone and their hidden files removed.  That work goes on as long as the store answers,
 * but a store that is silent must not hold up a user who has cancelled.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "hive/patience.h"
#include "storage/thread.h"

#define PATIENCE_MS 600

static emit_log_hook_type next_hook;
static bool was_cancelled;
static bool is_tidying;

/* An abort callback is not told why the transaction failed. */
static void
note_error(ErrorData *error)
{
	if (error->elevel >= ERROR)
		was_cancelled = error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
						error->sqlerrcode == ERRCODE_ADMIN_SHUTDOWN;
	if (next_hook)
		next_hook(error);
}

void
hf_watch_for_cancels(void)
{
	static bool watching = false;

	was_cancelled = false;
	if (watching)
		return;
	next_hook = emit_log_hook;
	emit_log_hook = note_error;
	watching = true;
}

void
hf_set_tidying(bool tidying)
{
	is_tidying = tidying;
}

bool
hf_stops_waiting(void *argument)
{
	HfFileAccess *access = argument;
	bool pending = QueryCancelPending || ProcDiePending;

	if (INTERRUPTS_CAN_BE_PROCESSED())
		return pending;

	/* To undo a change matters more than to tidy up, so that takes a further cancel. */
	if ((!pending && !(was_cancelled && is_tidying)) ||
		hf_storage_silence_ms() <= (access->fell_silent ? 0 : PATIENCE_MS))
		return false;
	access->fell_silent = true;
	return true;
}
