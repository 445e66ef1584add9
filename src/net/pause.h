/*
 * pause.h
 *		Waits that honour cancel.
 */
#ifndef HIVEFED_NET_PAUSE_H
#define HIVEFED_NET_PAUSE_H

/*
 * The longest poll() between two checks.  Signals end a wait at once, but not one that comes
 * just before it.
 */
#define HF_POLL_MS 100

/* Between two attempts. */
extern void hf_pause(long milliseconds);

/* After a wait that had no latch: serves interrupts, and ends the backend with its postmaster. */
extern void hf_check_after_poll(void);

/* For waits inside a library: would CHECK_FOR_INTERRUPTS() end the query? */
extern bool hf_is_cancelled(void);

#endif
