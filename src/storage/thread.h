/*
 * thread.h
 *		What the storage layer keeps for the calling thread.
 */
#ifndef HIVEFED_STORAGE_THREAD_H
#define HIVEFED_STORAGE_THREAD_H

#include <stdbool.h>

/* If set, it is told when each wait for a store begins and ends. */
extern _Thread_local void (*hf_storage_wait_hook)(bool waiting);

extern void hf_storage_close_connections(void);

/* The next request to HDFS logs in anew.  Only for a process without threads. */
extern void hf_storage_forget_logins(void);

#endif
