/*
 * descriptor.h
 *		Hive's tables and partitions, as plain structs.
 *
 * Texts are UTF-8, and empty where the metastore sent none.
 */
#ifndef HIVEFED_HIVE_DESCRIPTOR_H
#define HIVEFED_HIVE_DESCRIPTOR_H

#include "nodes/pg_list.h"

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
	int32 created;	  /* in seconds, by the metastore; 0 if none has the table */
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

/* The first copies its value. */
extern HfParameter *hf_parameter_make(const char *key, const char *value);
extern HfField *hf_field_make(const char *name, const char *type, const char *comment);

/* Ignores letter case in both, as Hive does. */
extern bool hf_table_parameter_is(const HfTableDescriptor *table, const char *key,
								  const char *value);

/* The table's parameter, or else its SerDe's, or NULL. */
extern const char *hf_table_setting(const HfTableDescriptor *table, const char *key);

/* database.table, for messages. */
extern char *hf_table_label(const HfTableDescriptor *table);

#endif
