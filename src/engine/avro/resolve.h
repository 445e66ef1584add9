/*
 * resolve.h
 *		Works out how the values of a file's schema become those of the table's.
 */
#ifndef HIVEFED_ENGINE_AVRO_RESOLVE_H
#define HIVEFED_ENGINE_AVRO_RESOLVE_H

#include "engine/avro/schema.h"
#include "engine/builder.h"

/* What to do with one type of the file. */
typedef struct HfAvroStep
{
	const HfAvroType *type;
	const HfHiveColumn *target; /* NULL if the value is to be passed over */
	uint32_t field;				/* its position in the target's struct or union */

	/* If set, the value is the branch "tag" of this union, and "target" is that branch. */
	const HfHiveColumn *in_union;
	uint32_t tag;

	HfConversion conversion; /* of a scalar, or of a map's keys */
	HfHiveKind read_as;
	const char **symbols; /* of an enum; NULL for one that the table's schema lacks */

	/* One for each of the type's parts, then one for each field that has to take its default. */
	struct HfAvroStep *parts;
	uint32_t ndefaults;
	HfText encoded_default; /* if set, the value is in these bytes rather than in the file's */
} HfAvroStep;

/* What a file's header says of its dates and timestamps. */
typedef struct HfAvroClock
{
	HfCalendar calendar;
	const char *zone;
	bool legacy_zones;
} HfAvroClock;

/*
 * The step for a file's records, whose parts' fields are places in scan->columns.
 * "table" is the table's own schema, or NULL.  The result lives as long as all three.
 */
extern const HfAvroStep *hf_avro_resolve(HfScanFile *scan, const HfAvroType *file,
										 const HfAvroType *table, const HfAvroClock *clock,
										 GError **error);

#endif
