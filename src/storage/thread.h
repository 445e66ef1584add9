/*
 * thread.h
 *		What the storage layer keeps for the calling thread.
 */
#ifndef HIVEFED_STORAGE_THREAD_H
#define HIVEFED_STORAGE_THREAD_H

#include <stdbool.h>

/* If set, it is told when each wait for a store begins and ends. */
extern _Thread_local void (*hf_storage_wait_hook)(bool waiting);

/* For an HfStorageInterrupt: how long the store has said nothing.  It is 0 for local files. */
extern int hf_storage_silence_ms(void);

extern void hf_storage_close_connections(void);

/* Cancels the process's HDFS tokens, if that is quick.  The next request logs in anew. */
extern void hf_storage_log_out(void);

#endif
