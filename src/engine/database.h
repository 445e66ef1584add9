/*
 * database.h
 *		The engine's DuckDB instance.
 */
#ifndef HIVEFED_ENGINE_DATABASE_H
#define HIVEFED_ENGINE_DATABASE_H

#include <duckdb.h>

#include "engine/error.h"

/* As the command line gives them. */
typedef struct HfDatabaseOptions
{
	const char *threads;
	const char *memory_mb;
	const char *spill_directory; /* made when it is first needed */
	const char *spill_kb;		 /* negative for no limit */
} HfDatabaseOptions;

extern duckdb_database hf_database_open(const HfDatabaseOptions *options, GError **error);

/* Safe while queries still run. */
extern void hf_database_remove_spill_directory(const HfDatabaseOptions *options);

#endif
