/*
 * pause.c
 *		A wait between two attempts, which honours cancel.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "core/waits.h"
#include "net/pause.h"

void
hf_pause(long milliseconds)
{
	TimestampTz end = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);

	for (long left = milliseconds; left > 0;
		 left = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), end))
	{
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, left,
				  hf_wait_event(HF_WAIT_PAUSE));
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}
