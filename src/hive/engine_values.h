/*
 * engine_values.h
 *		Checks the lengths within the values that the engine sends.
 */
#ifndef HIVEFED_HIVE_ENGINE_VALUES_H
#define HIVEFED_HIVE_ENGINE_VALUES_H

/* A column of varlenas, which begins with each row's offset. */
typedef struct HfVarlenaColumn
{
	Oid type;
	int rows;
	const bool *isnull;
	const char *bytes;
	size_t size;
} HfVarlenaColumn;

/* Would PostgreSQL stay within the column's bytes in reading each value? */
extern bool hf_varlenas_are_sound(const HfVarlenaColumn *column);

#endif
