/*
 * remove.h
 *		Truncates and drops Hive tables, as of the commit.
 */
#ifndef HIVEFED_HIVE_WRITE_REMOVE_H
#define HIVEFED_HIVE_WRITE_REMOVE_H

#include "core/table.h"

/* An entry of HfConnector. */
extern void hf_hive_truncate(const HfTable *table);

/* The options are the foreign table's, then the login's. */
extern void hf_hive_drop(const HfLogin *login, const HfOptions *options, const char *database,
						 const char *name);

#endif
