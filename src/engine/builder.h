/*
 * builder.h
 *		Fills a vector value by value, for nested columns and for formats that store rows.
 *
 * A reader walks one row's value and tells the builder what it meets.  The builder converts
 * scalars, and hands a nested value on, to be assembled or to have a part picked.  The first
 * error is kept and ends the batch, so readers need only check it in loops that could be long.
 */
#ifndef HIVEFED_ENGINE_BUILDER_H
#define HIVEFED_ENGINE_BUILDER_H

#include "engine/convert.h"

typedef struct HfBuilder HfBuilder;

/* Gives the builder exactly one value. */
typedef void (*HfRowWalker)(HfBuilder *builder, uint32_t row, void *argument);

extern HfBuilder *hf_builder_new(void);
extern void hf_builder_free(HfBuilder *builder);

/* Strings that lie in "chunk", which may be NULL, are not copied.  Errors name the column. */
extern bool hf_builder_fill(HfBuilder *builder, const HfHiveColumn *column, GBytes *chunk,
							HfSelection selection, duckdb_vector vector, HfRowWalker walk,
							void *argument, GError **error);

extern void hf_builder_null(HfBuilder *builder);
extern void hf_builder_scalar(HfBuilder *builder, const HfConversion *conversion, HfBound *value);

/* A whole value, for a column of integers or booleans. */
extern void hf_builder_integer(HfBuilder *builder, int64_t number);

/*
 * Between these two come an array's elements, a map's keys and values in turn, or some of a
 * struct's fields or one of a union's, each after hf_builder_field().  Of a map's equal keys,
 * the last counts.
 */
extern void hf_builder_open(HfBuilder *builder, const HfHiveColumn *container);
extern void hf_builder_field(HfBuilder *builder, uint32_t position);
extern void hf_builder_close(HfBuilder *builder);

/* For the open map, as in text: the first of equal keys counts, and a NULL key none. */
extern void hf_builder_keep_first_keys(HfBuilder *builder);

extern bool hf_builder_failed(const HfBuilder *builder);

/* Where to set an error: NULL once there is one. */
extern GError **hf_builder_error(HfBuilder *builder);

#endif
