/*
 * functions.h
 *		The engine's own SQL functions, which mean what PostgreSQL's do where DuckDB's differ.
 */
#ifndef HIVEFED_ENGINE_FUNCTIONS_FUNCTIONS_H
#define HIVEFED_ENGINE_FUNCTIONS_FUNCTIONS_H

#include "engine/duckdb_error.h"
#include "engine/vector.h"

#define HF_MAX_ARGUMENTS 3

typedef struct HfSignature
{
	const char *name; /* NULL ends a list */
	duckdb_type result;
	duckdb_type arguments[HF_MAX_ARGUMENTS];
} HfSignature;

typedef struct HfFunction
{
	HfSignature signature;
	duckdb_scalar_function_t body;
	bool fallible; /* so DuckDB must not move it ahead of the conditions that guard it */
	bool is_volatile;
} HfFunction;

/* Its state starts as zeros. */
typedef struct HfAggregate
{
	HfSignature signature;
	duckdb_aggregate_state_size size;
	duckdb_aggregate_update_t update;
	duckdb_aggregate_combine_t combine;
	duckdb_aggregate_finalize_t finalize;
	duckdb_aggregate_destroy_t destroy;
} HfAggregate;

extern const HfFunction hf_arithmetic_functions[];
extern const HfFunction hf_cast_functions[];
extern const HfFunction hf_like_functions[];
extern const HfFunction hf_locale_functions[];
extern const HfFunction hf_numeric_functions[];
extern const HfAggregate hf_float_aggregates[];
extern const HfAggregate hf_locale_aggregates[];
extern const HfAggregate hf_numeric_aggregates[];

extern bool hf_functions_register(duckdb_connection connection);

/* Makes the result NULL where an argument is.  Gives its validity, or NULL if all are valid. */
extern uint64_t *hf_propagate_nulls(duckdb_data_chunk input, duckdb_vector output);

/* Sets a row of a result to a copy of the bytes. */
extern void hf_return_bytes(duckdb_vector output, idx_t row, const void *bytes, size_t length);

static inline const void *
hf_argument_values(duckdb_data_chunk input, idx_t argument)
{
	return duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, argument));
}

#endif
