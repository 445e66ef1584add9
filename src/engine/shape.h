/*
 * shape.h
 *		Matches the parts of a stored column with those of the table's, for a builder.
 */
#ifndef HIVEFED_ENGINE_SHAPE_H
#define HIVEFED_ENGINE_SHAPE_H

#include "engine/builder.h"

typedef struct HfShape
{
	const HfHiveColumn *stored;
	const HfHiveColumn *target; /* NULL if this field is not wanted, or it is always NULL */
	uint32_t field;				/* its position in the target's struct or union */
	HfConversion conversion;	/* of a scalar */
	struct HfShape *parts;		/* one for each of the stored parts */
	bool hollow;				/* the builder need not be given any of them */
} HfShape;

typedef struct HfShapeRules
{
	bool fields_by_name; /* ignoring case; else by position */

	/* Says what a scalar's values are, as open_file() does for a column.  May be NULL. */
	bool (*describe)(const HfHiveColumn *stored, HfScanColumn *scalar, const void *argument,
					 GError **error);
	const void *argument;
} HfShapeRules;

/* Also declares that the reader gives scan->columns[column] finished.  Lives as long as "scan". */
extern HfShape *hf_shape_plan(HfScanFile *scan, uint32_t column, const HfHiveColumn *stored,
							  const HfShapeRules *rules, GError **error);

/*
 * A pick may just be a string within structs, which a columnar format stores as it does a column.
 * If so, this describes scan->columns[column] as that column, and returns its shape.
 */
extern const HfShape *hf_shape_as_column(HfScanFile *scan, uint32_t column, const HfShape *shape);

/* The position of the name among the columns, or "count".  Ignores case if it has to. */
extern uint32_t hf_find_column(const HfHiveColumn *columns, uint32_t count, const char *name);

#endif
