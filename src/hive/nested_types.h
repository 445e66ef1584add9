/*
 * nested_types.h
 *		Hive's spellings of nested types.
 *
 * A field's name is folded, as Hive does, unless it is in backticks.  In a warehouse directory
 * "jsonb" stands for whatever each file has.
 */
#ifndef HIVEFED_HIVE_NESTED_TYPES_H
#define HIVEFED_HIVE_NESTED_TYPES_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "hive/types.h"

typedef struct HfTypeTree
{
	const char *name; /* of a struct's field, else empty */
	HfHiveType type;
	List *parts; /* HfTypeTrees, as many as a nested type's length */
} HfTypeTree;

extern const HfTypeTree *hf_type_tree(const char *spelling);

/* As hf_hive_type_parse(), but a nested type that can be read gives its own kind. */
extern HfHiveType hf_column_type_parse(const char *spelling);

/* Appends the parts of such a type, as the engine's protocol has them. */
extern void hf_put_type_parts(StringInfo message, const char *spelling);

/* The spelling of the type that an array or a jsonb stands for in a warehouse, or NULL. */
extern const char *hf_nested_type_from_postgres(HfPgType type);

/* Does the declared type hold every value of a nested type?  Sets how the engine is to give it. */
extern bool hf_nested_type_fits(const char *spelling, HfHiveType *type, HfPgType declared);

#endif
