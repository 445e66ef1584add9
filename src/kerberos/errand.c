/*
 * errand.c
 *		Runs a blocking call in a thread, which a cancel leaves behind.
 *
 * The Kerberos library ignores signals while it waits for a KDC, and has no timeout to set.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <glib.h>

#include "kerberos/errand.h"

#define POLL_US (20 * G_TIME_SPAN_MILLISECOND)
#define MAX_THREADS 16

typedef struct Running
{
	HfErrand errand;
	bool is_done;
	bool is_abandoned;
} Running;

static GMutex lock; /* of the flags above, and of the count */
static GCond changed;
static int threads;

static void *
run_thread(void *argument)
{
	Running *running = argument;

	running->errand.run(running->errand.data);
	g_mutex_lock(&lock);
	running->is_done = true;
	if (running->is_abandoned)
	{
		running->errand.discard(running->errand.data);
		g_free(running);
	}
	threads--;
	g_cond_broadcast(&changed);
	g_mutex_unlock(&lock);
	return NULL;
}

/* The libraries' destructors would crash a thread that is still inside them. */
static void
skip_destructors(int status, void *unused)
{
	if (g_atomic_int_get(&threads) == 0)
		return;
	fflush(NULL);
	_exit(status);
}

static bool
start_thread(Running *running)
{
	static bool is_registered = false;
	sigset_t all;
	sigset_t before;
	pthread_t thread;
	bool started;

	if (!is_registered)
		is_registered = on_exit(skip_destructors, NULL) == 0;

	/* The thread inherits the mask, so it never runs the process's signal handlers. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	started = threads < MAX_THREADS && pthread_create(&thread, NULL, run_thread, running) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started)
		pthread_detach(thread);
	threads += started;
	return started;
}

static HfErrandOutcome
await(const Running *running, long timeout_ms, bool (*is_cancelled)(void *), void *argument)
{
	gint64 deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;

	while (!running->is_done)
	{
		gint64 now = g_get_monotonic_time();

		if (is_cancelled && is_cancelled(argument))
			return HF_ERRAND_CANCELLED;
		if (timeout_ms && now >= deadline)
			return HF_ERRAND_TIMED_OUT;
		g_cond_wait_until(&changed, &lock, now + POLL_US);
	}
	return HF_ERRAND_DONE;
}

HfErrandOutcome
hf_errand_run(HfErrand errand, long timeout_ms, bool (*is_cancelled)(void *argument),
			  void *argument)
{
	Running *running = g_new0(Running, 1);
	HfErrandOutcome outcome = HF_ERRAND_NOT_STARTED;

	running->errand = errand;
	g_mutex_lock(&lock);
	if (start_thread(running))
		outcome = await(running, timeout_ms, is_cancelled, argument);
	else
		errand.discard(errand.data);
	if (outcome == HF_ERRAND_CANCELLED || outcome == HF_ERRAND_TIMED_OUT)
		running->is_abandoned = true;
	else
		g_free(running);
	g_mutex_unlock(&lock);
	return outcome;
}
