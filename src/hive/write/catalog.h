/*
 * catalog.h
 *		The metastore's methods that change it.
 *
 * A call whose connection breaks is made again, so each of these may be repeated.
 */
#ifndef HIVEFED_HIVE_WRITE_CATALOG_H
#define HIVEFED_HIVE_WRITE_CATALOG_H

#include "hive/metastore.h"

/* Every table that we create has this parameter, with a value of its own. */
#define HF_CREATION_ID "hivefed.creation.id"

/* With it, no call here reads PostgreSQL's catalogs, so they work as a transaction ends. */
typedef struct HfCatalog
{
	const HfLogin *login;
	void *connection; /* valid until the transaction has ended */
} HfCatalog;

typedef struct HfDatabaseDescriptor
{
	const char *location;
	int hive_version;
} HfDatabaseDescriptor;

extern HfDatabaseDescriptor hf_catalog_database(HfCatalog catalog, const char *database);

/* "output_format" and "owner" are what the descriptor lacks. */
extern void hf_catalog_create_table(HfCatalog catalog, const HfTableDescriptor *table,
									const char *output_format, const char *owner);

/* Drops the table, but not its files, if it has the descriptor's HF_CREATION_ID. */
extern void hf_catalog_undo_create(HfCatalog catalog, const HfTableDescriptor *table);

extern void hf_catalog_drop_table(HfCatalog catalog, const HfTableDescriptor *table,
								  bool delete_files);

/*
 * Adds all of the named partitions, in their usual places, or none.  Gives NULL or the
 * metastore's complaint, which may just mean that another client was faster.
 */
extern const char *hf_catalog_add_partitions(HfCatalog catalog, const HfTableDescriptor *table,
											 List *names);

/* Do these HfParameters hold statistics that Hive or Spark would believe? */
extern bool hf_has_statistics(List *parameters);

extern void hf_catalog_forget_table_statistics(HfCatalog catalog, const HfTableDescriptor *table);
extern void hf_catalog_forget_partition_statistics(HfCatalog catalog,
												   const HfTableDescriptor *table, List *names);

#endif
