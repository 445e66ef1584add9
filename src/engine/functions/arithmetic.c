/*
 * arithmetic.c
 *		Arithmetic that raises PostgreSQL's errors where DuckDB would give NULL
 *		or infinity.
 */
#include <math.h>

#include <glib.h>

#include "engine/error.h"
#include "engine/functions/functions.h"

typedef enum Fault
{
	NO_FAULT,
	DIVISION_BY_ZERO,
	BIGINT_OVERFLOW,
	FLOAT_OVERFLOW,
	FLOAT_UNDERFLOW
} Fault;

static void
raise_fault(duckdb_function_info info, Fault fault)
{
	static const char *const messages[] = {[DIVISION_BY_ZERO] = "division by zero",
										   [BIGINT_OVERFLOW] = "bigint out of range",
										   [FLOAT_OVERFLOW] = "value out of range: overflow",
										   [FLOAT_UNDERFLOW] = "value out of range: underflow"};

	hf_error_raise_in_scalar(
		info, fault == DIVISION_BY_ZERO ? HF_ERROR_DIVISION_BY_ZERO : HF_ERROR_OUT_OF_RANGE,
		messages[fault]);
}

/*
 * Defines a strict function of "a" and "b", which are one for a single argument.  "value" must be
 * safe for any bits, as NULL rows are computed too; "fault" is only asked where the quick test
 * "suspect" holds.
 */
#define FUNCTION(name, type, value, suspect, fault)                                                \
	static void name(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)     \
	{                                                                                              \
		typedef type Number;                                                                       \
		const Number *left = hf_argument_values(input, 0);                                         \
		const Number *right =                                                                      \
			hf_argument_values(input, duckdb_data_chunk_get_column_count(input) - 1);              \
		Number *results = duckdb_vector_get_data(output);                                          \
		uint64_t *validity = hf_propagate_nulls(input, output);                                    \
		idx_t rows = duckdb_data_chunk_get_size(input);                                            \
		for (idx_t row = 0; row < rows; row++)                                                     \
		{                                                                                          \
			Number a = left[row];                                                                  \
			G_GNUC_UNUSED Number b = right[row];                                                   \
			Number result = (value);                                                               \
			results[row] = result;                                                                 \
			if (G_UNLIKELY(suspect) && (fault) != NO_FAULT &&                                      \
				duckdb_validity_row_is_valid(validity, row))                                       \
			{                                                                                      \
				raise_fault(info, (fault));                                                        \
				return;                                                                            \
			}                                                                                      \
		}                                                                                          \
	}

static inline Fault
sum_fault(double a, double b, double result)
{
	return isinf(result) && !isinf(a) && !isinf(b) ? FLOAT_OVERFLOW : NO_FAULT;
}

static inline Fault
product_fault(double a, double b, double result)
{
	return result == 0 && a != 0 && b != 0 ? FLOAT_UNDERFLOW : sum_fault(a, b, result);
}

static inline Fault
quotient_fault(double a, double b, double result)
{
	if (b == 0 && !isnan(a))
		return DIVISION_BY_ZERO;
	return result == 0 && a != 0 && !isinf(b) ? FLOAT_UNDERFLOW : sum_fault(a, b, result);
}

#define FLOAT_FUNCTIONS(type)                                                                      \
	FUNCTION(add_##type, type, a + b, isinf(result), sum_fault(a, b, result))                      \
	FUNCTION(subtract_##type, type, a - b, isinf(result), sum_fault(a, b, result))                 \
	FUNCTION(multiply_##type, type, (a * b), !isnormal(result), product_fault(a, b, result))       \
	FUNCTION(divide_##type, type, a / b, !isnormal(result), quotient_fault(a, b, result))

FLOAT_FUNCTIONS(float)
FLOAT_FUNCTIONS(double)

static inline Fault
division_fault(int64_t a, int64_t b)
{
	if (b == 0)
		return DIVISION_BY_ZERO;
	return a == INT64_MIN && b == -1 ? BIGINT_OVERFLOW : NO_FAULT;
}

FUNCTION(divide_bigint, int64_t, division_fault(a, b) ? 0 : a / b, true, division_fault(a, b))
FUNCTION(modulo_bigint, int64_t, division_fault(a, b) ? 0 : a % b, b == 0, DIVISION_BY_ZERO)

/*
 * DuckDB's sum starts from 0, and PostgreSQL's from its first term, which may be -0.  The second
 * function passes a sum on, given the greatest of what the first makes of its terms.
 */
FUNCTION(term_size, double, a == 0 && signbit(a) ? -1 : fabs(a), false, NO_FAULT)
FUNCTION(checked_sum, double, b < 0 ? -0.0 : a, isinf(result), sum_fault(b, b, result))

FUNCTION(round_double, double, rint(a), false, NO_FAULT)

#define ON_ONE(name, body)                                                                         \
	{                                                                                              \
		{name, DUCKDB_TYPE_DOUBLE, {DUCKDB_TYPE_DOUBLE}}, body                                     \
	}
#define ON(type, name, body)                                                                       \
	{                                                                                              \
		{name, DUCKDB_TYPE_##type, {DUCKDB_TYPE_##type, DUCKDB_TYPE_##type}}, body, true           \
	}

const HfFunction hf_arithmetic_functions[] = {ON(FLOAT, "real_add", add_float),
											  ON(FLOAT, "real_subtract", subtract_float),
											  ON(FLOAT, "real_multiply", multiply_float),
											  ON(FLOAT, "real_divide", divide_float),
											  ON(DOUBLE, "double_add", add_double),
											  ON(DOUBLE, "double_subtract", subtract_double),
											  ON(DOUBLE, "double_multiply", multiply_double),
											  ON(DOUBLE, "double_divide", divide_double),
											  ON(BIGINT, "integer_divide", divide_bigint),
											  ON(BIGINT, "integer_modulo", modulo_bigint),
											  ON_ONE("term_size", term_size),
											  ON_ONE("double_round", round_double),
											  ON(DOUBLE, "checked_sum", checked_sum),
											  {{NULL}}};
