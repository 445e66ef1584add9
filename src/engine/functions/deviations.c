/*
 * deviations.c
 *		The sum of squared deviations from the mean, from which variances of floats follow.
 *
 * These are the steps of Youngs and Cramer, and of Chan for two parts, which PostgreSQL takes too.
 * DuckDB's own variance fails on infinity and NaN.
 */
#include <math.h>

#include "engine/error.h"
#include "engine/functions/functions.h"

typedef struct Deviations
{
	double count;
	double sum;
	double squares;
	bool has_infinite_term; /* or NaN; otherwise an infinite result has overflowed */
} Deviations;

static idx_t
deviations_size(duckdb_function_info info)
{
	return sizeof(Deviations);
}

static void
update_deviations(duckdb_function_info info, duckdb_data_chunk input,
				  duckdb_aggregate_state *states)
{
	const uint64_t *validity = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, 0));
	const double *terms = hf_argument_values(input, 0);
	idx_t rows = duckdb_data_chunk_get_size(input);

	for (idx_t row = 0; row < rows; row++)
	{
		Deviations *state = (Deviations *) states[row];
		double excess;

		if (!hf_row_is_valid(validity, row))
			continue;
		state->count++;
		state->sum += terms[row];
		state->has_infinite_term |= !isfinite(terms[row]);
		excess = terms[row] * state->count - state->sum;
		if (state->count > 1)
			state->squares += excess * excess / (state->count * (state->count - 1));
	}
}

static void
combine_deviations(duckdb_function_info info, duckdb_aggregate_state *sources,
				   duckdb_aggregate_state *targets, idx_t count)
{
	for (idx_t i = 0; i < count; i++)
	{
		const Deviations *b = (Deviations *) sources[i];
		Deviations *a = (Deviations *) targets[i];

		a->squares += b->squares;
		if (a->count > 0 && b->count > 0)
		{
			double distance = a->sum / a->count - b->sum / b->count;

			a->squares += a->count * b->count * distance * distance / (a->count + b->count);
		}
		a->count += b->count;
		a->sum += b->sum;
		a->has_infinite_term |= b->has_infinite_term;
	}
}

static void
finalize_deviations(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector output,
					idx_t count, idx_t offset)
{
	double *results = duckdb_vector_get_data(output);

	for (idx_t i = 0; i < count; i++)
	{
		const Deviations *state = (Deviations *) states[i];
		g_autoptr(GError) error = NULL;
		g_autofree char *packed = NULL;

		results[offset + i] = state->has_infinite_term ? NAN : state->squares;
		if (state->has_infinite_term || (isfinite(state->squares) && isfinite(state->sum)))
			continue;
		hf_fail(&error, HF_ERROR_OUT_OF_RANGE, "value out of range: overflow");
		packed = hf_error_pack(error);
		duckdb_aggregate_function_set_error(info, packed);
	}
}

const HfAggregate hf_float_aggregates[] = {
	{{"squared_deviations", DUCKDB_TYPE_DOUBLE, {DUCKDB_TYPE_DOUBLE}},
	 deviations_size,
	 update_deviations,
	 combine_deviations,
	 finalize_deviations},
	{{NULL}}};
