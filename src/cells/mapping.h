/*
 * mapping.h
 *		Lays a foreign table out by a list of cells, one entry per column.
 */
#ifndef HIVEFED_CELLS_MAPPING_H
#define HIVEFED_CELLS_MAPPING_H

#include "cells/layout.h"

typedef enum HfStorageForm
{
	HF_FORM_DEFAULT,
	HF_FORM_STRING,
	HF_FORM_BINARY
} HfStorageForm;

typedef struct HfMappingEntry
{
	const char *text; /* for messages */
	HfPlacementKind kind;
	HfCellName cell;
	HfStorageForm qualifier_form;
	HfStorageForm value_form;
} HfMappingEntry;

typedef struct HfMapping
{
	List *entries;
	bool binary_by_default;
	bool hides_prefixes;
	int hive_version;
} HfMapping;

extern void hf_mapping_check_storage(const char *name, const char *value);

/* clang-format off */
#define HF_MAPPING_OPTIONS \
	{.name = "default_storage", .places = HF_ON_TABLE, .default_value = "string", \
	 .check = hf_mapping_check_storage}, \
	{.name = "hive_version", .places = HF_ON_TABLE, .type = HF_OPTION_INTEGER, \
	 .default_value = "4", .min = 1, .max = 4}, \
	{.name = "hive_type", .places = HF_ON_COLUMN}
/* clang-format on */

/* What those options say; it has no entries yet. */
extern HfMapping hf_mapping_from_options(const HfOptions *options);

/* The HfMappingEntries of a value of Hive's hbase.columns.mapping, the implied key among them. */
extern List *hf_mapping_parse(const char *text, bool allows_prefixes);

/* Also completes the table's columns.  A column's option hive_type refines its declared type. */
extern void hf_mapping_apply(const HfMapping *mapping, HfTable *table, HfLayout *layout);

#endif
