/*
 * metastore.h
 *		What a metastore knows, as plain structs in the current memory context.
 *
 * Texts are UTF-8, and empty where the metastore sent none.
 */
#ifndef HIVEFED_HIVE_METASTORE_H
#define HIVEFED_HIVE_METASTORE_H

#include "core/connection.h"

typedef struct HfField
{
	const char *name;
	const char *type; /* as Hive spells it */
	const char *comment;
} HfField;

typedef struct HfParameter
{
	const char *key;
	const char *value; /* ends with a NUL, but may hold others */
	int length;
} HfParameter;

typedef struct HfStorageDescriptor
{
	List *columns; /* HfFields */
	const char *location;
	const char *input_format;
	const char *serde;
	List *serde_parameters;
	bool is_bucketed;
	bool is_skewed;
} HfStorageDescriptor;

typedef struct HfTableDescriptor
{
	const char *metastore; /* see hf_metastore_identity(); NULL where writes do not matter */
	const char *database;
	const char *name;
	const char *kind; /* such as EXTERNAL_TABLE */
	HfStorageDescriptor storage;
	List *keys; /* HfFields */
	List *parameters;
	int hive_version; /* 1 to 4, or 0 in a warehouse directory */
} HfTableDescriptor;

typedef struct HfPartitionDescriptor
{
	List *values; /* one string per key */
	HfStorageDescriptor storage;
	List *parameters;
} HfPartitionDescriptor;

/* NULL if there is none. */
extern const HfParameter *hf_parameter_find(List *parameters, const char *key);
extern const char *hf_parameter_value(List *parameters, const char *key);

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
