/*
 * scan.h
 *		The table functions through which a request's SQL reads its files.
 *
 * hive_scan(n) gives the rows of table n, in no order: its data columns, then its
 * partition keys, under their names.  Letter case is ignored, and a name that
 * several have is a key's, or else the first column's.
 *
 * hive_file_columns(n) gives (path, position, name, type) for each top-level
 * column of each file of table n.  Positions count from 0, and types are spelled
 * as in Hive.
 *
 * Rows stream from all threads only if preserve_insertion_order is off.
 */
#ifndef HIVEFED_ENGINE_SCAN_H
#define HIVEFED_ENGINE_SCAN_H

#include <duckdb.h>

#include "engine/request.h"

G_BEGIN_DECLS

/* Once per database.  The functions work with enable_external_access off. */
extern bool hf_scan_register(duckdb_database database, GError **error);

/* Once per connection, which frees the request when it has been closed and its scans have ended. */
extern void hf_scan_attach(duckdb_connection connection, HfEngineRequest *request);

G_END_DECLS

#endif
