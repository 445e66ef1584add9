/*
 * functions.c
 *		Registers the engine's own SQL functions, and has what their bodies share.
 */
#include "engine/functions/functions.h"

#include "engine/functions/fallible.h"

uint64_t *
hf_propagate_nulls(duckdb_data_chunk input, duckdb_vector output)
{
	idx_t words = (duckdb_data_chunk_get_size(input) + 63) / 64;
	uint64_t *validity = NULL;

	for (idx_t argument = 0; argument < duckdb_data_chunk_get_column_count(input); argument++)
	{
		const uint64_t *given =
			duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, argument));

		if (!given)
			continue;
		duckdb_vector_ensure_validity_writable(output);
		validity = duckdb_vector_get_validity(output);
		for (idx_t word = 0; word < words; word++)
			validity[word] &= given[word];
	}
	return validity;
}

void
hf_return_bytes(duckdb_vector output, idx_t row, const void *bytes, size_t length)
{
	duckdb_unsafe_vector_assign_string_element_len(output, row, bytes, length);
}

/* Declares a scalar or an aggregate function, whose calls in the C API differ only in name. */
#define DECLARE(kind, handle, signature)                                                           \
	do                                                                                             \
	{                                                                                              \
		duckdb_logical_type type = duckdb_create_logical_type((signature).result);                 \
		duckdb_##kind##_function_set_name(handle, (signature).name);                               \
		duckdb_##kind##_function_set_return_type(handle, type);                                    \
		duckdb_destroy_logical_type(&type);                                                        \
		for (int i = 0; i < HF_MAX_ARGUMENTS && (signature).arguments[i]; i++)                     \
		{                                                                                          \
			type = duckdb_create_logical_type((signature).arguments[i]);                           \
			duckdb_##kind##_function_add_parameter(handle, type);                                  \
			duckdb_destroy_logical_type(&type);                                                    \
		}                                                                                          \
	} while (0)

static bool
register_functions(duckdb_connection connection, const HfFunction *function)
{
	bool registered = true;

	for (; registered && function->signature.name; function++)
	{
		duckdb_scalar_function handle = duckdb_create_scalar_function();

		DECLARE(scalar, handle, function->signature);
		duckdb_scalar_function_set_function(handle, function->body);
		if (function->fallible)
			hf_scalar_function_set_fallible(handle);
		if (function->is_volatile)
			duckdb_scalar_function_set_volatile(handle);
		registered = duckdb_register_scalar_function(connection, handle) == DuckDBSuccess;
		duckdb_destroy_scalar_function(&handle);
	}
	return registered;
}

static void
give_true(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
	memset(duckdb_vector_get_data(output), true, duckdb_data_chunk_get_size(input));
}

/* No condition is moved below a column that calls a volatile function. */
static const HfFunction fence[] = {{{"fence", DUCKDB_TYPE_BOOLEAN}, give_true, .is_volatile = true},
								   {{NULL}}};

static void
clear_state(duckdb_function_info info, duckdb_aggregate_state state)
{
	const HfAggregate *aggregate = duckdb_aggregate_function_get_extra_info(info);

	memset(state, 0, aggregate->size(info));
}

static bool
register_aggregates(duckdb_connection connection, const HfAggregate *aggregate)
{
	bool registered = true;

	for (; registered && aggregate->signature.name; aggregate++)
	{
		duckdb_aggregate_function handle = duckdb_create_aggregate_function();

		DECLARE(aggregate, handle, aggregate->signature);
		duckdb_aggregate_function_set_extra_info(handle, (void *) aggregate, NULL);
		duckdb_aggregate_function_set_functions(handle, aggregate->size, clear_state,
												aggregate->update, aggregate->combine,
												aggregate->finalize);
		if (aggregate->destroy)
			duckdb_aggregate_function_set_destructor(handle, aggregate->destroy);
		registered = duckdb_register_aggregate_function(connection, handle) == DuckDBSuccess;
		duckdb_destroy_aggregate_function(&handle);
	}
	return registered;
}

bool
hf_functions_register(duckdb_connection connection)
{
	return register_functions(connection, fence) &&
		   register_functions(connection, hf_arithmetic_functions) &&
		   register_functions(connection, hf_cast_functions) &&
		   register_functions(connection, hf_like_functions) &&
		   register_functions(connection, hf_locale_functions) &&
		   register_functions(connection, hf_numeric_functions) &&
		   register_aggregates(connection, hf_float_aggregates) &&
		   register_aggregates(connection, hf_locale_aggregates) &&
		   register_aggregates(connection, hf_numeric_aggregates);
}
