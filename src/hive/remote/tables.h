/*
 * tables.h
 *		Which tables are read through HiveServer2, and with what columns.
 */
#ifndef HIVEFED_HIVE_REMOTE_TABLES_H
#define HIVEFED_HIVE_REMOTE_TABLES_H

#include "core/table.h"
#include "hive/access.h"
#include "hive/sql/dialect.h"

typedef enum HfRoute
{
	HF_ROUTE_LOCAL,
	HF_ROUTE_BY_SIZE,
	HF_ROUTE_REMOTE,
	HF_ROUTE_REMOTE_ONLY /* and its rows need not be those of its files or partitions */
} HfRoute;

/* For the option table. */
extern void hf_check_execution(const char *name, const char *value);
extern void hf_check_size(const char *name, const char *value);

typedef struct HfRouting
{
	HfRoute route;
	const HfProblem *local_problem; /* why its files can be neither read nor written */
} HfRouting;

/* As hf_adopt_own_schema(), for whichever route the options and the table's kind give. */
extern const HfProblem *hf_route_table(const HfLogin *login, const HfOptions *options,
									   const HfFileAccess *access, HfTableDescriptor **table,
									   HfRouting *routing);

/* Why that kind of server would give wrong rows for the table, or NULL. */
extern const HfProblem *hf_dialect_problem(const HfDialect *dialect,
										   const HfTableDescriptor *table);

/* Adapts a bound table that is always read remotely. */
extern void hf_prepare_remote_table(HfTable *table, HfRoute route);

#endif
