/*
 * metastore.h
 *		What a metastore knows, in the current memory context.
 */
#ifndef HIVEFED_HIVE_METASTORE_H
#define HIVEFED_HIVE_METASTORE_H

#include "core/connection.h"
#include "hive/descriptor.h"

extern List *hf_metastore_database_names(const HfLogin *login);

/* These raise an error if the database or table does not exist. */
extern List *hf_metastore_table_names(const HfLogin *login, const char *database);
extern HfTableDescriptor *hf_metastore_table(const HfLogin *login, const char *database,
											 const char *name);

/*
 * If there are "values", they stand for the leading keys, with "" for any value, and
 * partitions with other values may be left out.
 */
extern List *hf_metastore_partition_names(const HfLogin *login, const HfTableDescriptor *table,
										  List *values);

/* The results come in any order, and without those that do not exist. */
extern List *hf_metastore_tables(const HfLogin *login, const char *database, List *names);
extern List *hf_metastore_partitions(const HfLogin *login, const HfTableDescriptor *table,
									 List *names);

#endif
