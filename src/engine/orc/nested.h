/*
 * nested.h
 *		Walks liborc's batches of nested columns.
 */
#ifndef HIVEFED_ENGINE_ORC_NESTED_H
#define HIVEFED_ENGINE_ORC_NESTED_H

#include "engine/orc/values.h"
#include "engine/shape.h"

/* Appends the fields that liborc must be asked for. */
extern void hf_orc_list_fields(const HfShape *shape, GArray *fields);

/* As HfReader's read_column().  "column" has the zone of all timestamps within it. */
extern bool hf_orc_read_nested(const HfOrcColumn *column, const HfShape *shape, HfOrcRows *rows,
							   HfBuilder *builder, const HfHiveColumn *target,
							   HfSelection selection, duckdb_vector vector, GError **error);

#endif
