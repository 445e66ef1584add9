/*
 * chunk.h
 *		Rows on their way into a table.
 *
 * Their vectors are flat and as in engine/vector.h, but that a DECIMAL of up to 18 digits is
 * always an int64_t, and that nested values are DuckDB's own lists, maps and structs.
 * Destroy each chunk with duckdb_destroy_data_chunk().
 */
#ifndef HIVEFED_ENGINE_WRITE_CHUNK_H
#define HIVEFED_ENGINE_WRITE_CHUNK_H

#include "engine/request.h"
#include "engine/vector.h"
#include "engine/write/protocol.h"

G_BEGIN_DECLS

/* A column of a chunk, or a part of one. */
typedef struct HfWrittenVector
{
	const HfHiveColumn *declared;
	duckdb_vector vector;
	uint64_t rows;
	void *values; /* of an array or a map, duckdb_list_entries */
	const uint64_t *validity;
} HfWrittenVector;

static inline uint32_t
hf_part_count(HfHiveType type)
{
	return hf_kind_is_nested(type.kind) ? type.length : 0;
}

extern HfWrittenVector hf_chunk_column(duckdb_data_chunk chunk, uint32_t position,
									   const HfHiveColumn *declared);
extern HfWrittenVector hf_vector_part(const HfWrittenVector *whole, uint32_t part);

/* Gives the vector values of its own, which may be changed. */
extern void hf_vector_unshare(HfWrittenVector *vector);

/* Also the fields of a struct. */
extern void hf_vector_set_all_null(duckdb_vector vector, uint64_t row);

/* Empty, with room for HF_BATCH_ROWS rows. */
extern duckdb_data_chunk hf_chunk_new(const HfEngineTable *table);

/* A query's rows in the table's types.  Fails if that would change a value. */
extern duckdb_data_chunk hf_chunk_adapt(const HfEngineTable *table, duckdb_data_chunk source,
										GError **error);

/* Some rows of the first columns.  The elements of its lists are in order, and without gaps. */
extern duckdb_data_chunk hf_chunk_slice(duckdb_data_chunk source, uint32_t columns, uint32_t start,
										uint32_t end);

/* The columns from "first" on, with each scalar but a string or bytes as DuckDB prints it. */
extern duckdb_data_chunk hf_chunk_print(const HfEngineTable *table, duckdb_data_chunk source,
										uint32_t first);

/* Creates a temporary table for rows like these. */
extern bool hf_chunk_create_table(duckdb_data_chunk chunk, duckdb_connection connection,
								  const char *name);

G_END_DECLS

#endif
