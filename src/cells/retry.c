/*
 * retry.c
 *		Paces the attempts at one job, for as long as option retry_timeout allows.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "cells/retry.h"
#include "net/pause.h"

#define FIRST_PAUSE_MS 5
#define MAX_DOUBLINGS 7

/* The first attempt is repeated at once: a kept connection or location is often just stale. */
bool
hf_retry_wait(HfRetry *retry, const HfLogin *login)
{
	int patience = retry->extra_ms + hf_option_ms(&login->options, "retry_timeout");

	if (retry->attempts == 0)
		retry->since = GetCurrentTimestamp();
	else if (TimestampDifferenceExceeds(retry->since, GetCurrentTimestamp(), patience))
		return false;
	else
		hf_pause(FIRST_PAUSE_MS << Min(retry->attempts, MAX_DOUBLINGS));
	retry->attempts++;
	return true;
}
