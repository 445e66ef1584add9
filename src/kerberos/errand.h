/*
 * errand.h
 *		Runs a blocking call in a thread, which a cancel leaves behind.
 */
#ifndef HIVEFED_KERBEROS_ERRAND_H
#define HIVEFED_KERBEROS_ERRAND_H

#include <stdbool.h>

typedef struct HfErrand
{
	void (*run)(void *data);
	void (*discard)(void *data);
	void *data;
} HfErrand;

typedef enum HfErrandOutcome
{
	HF_ERRAND_DONE,
	HF_ERRAND_CANCELLED,
	HF_ERRAND_TIMED_OUT,
	HF_ERRAND_NOT_STARTED
} HfErrandOutcome;

/*
 * Unless the errand is done, its data is no longer the caller's, and will be discarded.  A timeout
 * of 0 is none, and is_cancelled may be NULL.
 */
extern HfErrandOutcome hf_errand_run(HfErrand errand, long timeout_ms,
									 bool (*is_cancelled)(void *argument), void *argument);

#endif
