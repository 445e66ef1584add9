/*
 * patience.h
 *		When the backend stops waiting for a store.
 */
#ifndef HIVEFED_HIVE_PATIENCE_H
#define HIVEFED_HIVE_PATIENCE_H

#include "hive/access.h"

/* An HfStorageInterrupt, whose argument is an HfFileAccess. */
extern bool hf_stops_waiting(void *argument);

/* From now on, notes whether the latest error was a cancel. */
extern void hf_watch_for_cancels(void);

/* Says whether the files that are being removed are no part of any table. */
extern void hf_set_tidying(bool tidying);

#endif
