/*
 * publish.h
 *		Makes a transaction's changes to Hive tables visible.
 */
#ifndef HIVEFED_HIVE_WRITE_PUBLISH_H
#define HIVEFED_HIVE_WRITE_PUBLISH_H

#include "hive/write/pending.h"

/* Before the commit: does all of the HfOutcomes that can be undone. */
extern void hf_publish(List *outcomes);

#endif
