/*
 * retry.h
 *		Paces the attempts at one job, for as long as option retry_timeout allows.
 */
#ifndef HIVEFED_CELLS_RETRY_H
#define HIVEFED_CELLS_RETRY_H

#include "datatype/timestamp.h"

#include "core/connection.h"

/* Starts as zeros.  After progress, set "attempts" to zero again. */
typedef struct HfRetry
{
	int attempts;
	TimestampTz since;
	int extra_ms; /* on top of the option */
} HfRetry;

/* Waits a little longer each time.  False once the time is up. */
extern bool hf_retry_wait(HfRetry *retry, const HfLogin *login);

#endif
