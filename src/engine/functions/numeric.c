/*
 * numeric.c
 *		SQL functions for the numerics that no DECIMAL holds, such as quotients.
 *
 * Such a value travels through DuckDB as a BLOB: an HfNumberHeader and GMP's limbs.  An argument
 * may also be an integer, a DECIMAL, or a number as VARCHAR.
 */
#include "engine/error.h"
#include "engine/functions/functions.h"
#include "engine/functions/number.h"

/* About PostgreSQL's limit on size. */
#define MAX_LIMBS 7000

typedef struct Argument
{
	duckdb_type storage;
	int scale;
	const void *values;
} Argument;

typedef struct Sum
{
	bool started;
	HfNumber total;
} Sum;

static Argument
describe(duckdb_data_chunk input, idx_t n)
{
	duckdb_logical_type type =
		duckdb_vector_get_column_type(duckdb_data_chunk_get_vector(input, n));
	Argument argument = {duckdb_get_type_id(type), 0, hf_argument_values(input, n)};

	if (argument.storage == DUCKDB_TYPE_DECIMAL)
	{
		argument.storage = duckdb_decimal_internal_type(type);
		argument.scale = duckdb_decimal_scale(type);
	}
	duckdb_destroy_logical_type(&type);
	return argument;
}

static void
load_limbs(HfNumber *number, const void *limbs, int signed_count)
{
	memcpy(mpz_limbs_write(number->unscaled, MAX(ABS(signed_count), 1)), limbs,
		   ABS(signed_count) * sizeof(mp_limb_t));
	mpz_limbs_finish(number->unscaled, signed_count);
}

static void
load(HfNumber *number, const Argument *argument, idx_t row, GString *scratch)
{
	const duckdb_string_t *strings = argument->values;
	HfInt128 huge;
	HfNumberHeader header;

	number->scale = argument->scale;
	switch (argument->storage)
	{
		case DUCKDB_TYPE_SMALLINT:
			mpz_set_si(number->unscaled, ((const int16_t *) argument->values)[row]);
			break;
		case DUCKDB_TYPE_INTEGER:
			mpz_set_si(number->unscaled, ((const int32_t *) argument->values)[row]);
			break;
		case DUCKDB_TYPE_BIGINT:
			mpz_set_si(number->unscaled, ((const int64_t *) argument->values)[row]);
			break;
		case DUCKDB_TYPE_HUGEINT:
			huge = ((const HfInt128 *) argument->values)[row];
			load_limbs(number, &(HfInt128){ABS(huge)}, huge < 0 ? -2 : 2);
			break;
		case DUCKDB_TYPE_VARCHAR:
			g_string_append_len(g_string_truncate(scratch, 0), hf_string_bytes(&strings[row]),
								strings[row].value.inlined.length);
			hf_number_parse(number, scratch);
			break;
		default:
			memcpy(&header, hf_string_bytes(&strings[row]), sizeof(header));
			load_limbs(number, hf_string_bytes(&strings[row]) + sizeof(header), header.limbs);
			number->scale = header.scale;
	}
}

static void
write_scale(const HfNumber *number, GString *text)
{
	g_string_printf(text, "%d", number->scale);
}

/* "operation" may be NULL. */
static void
compute(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
		HfOperation *operation, void (*write)(const HfNumber *, GString *))
{
	bool binary = duckdb_data_chunk_get_column_count(input) == 2;
	const uint64_t *validity = hf_propagate_nulls(input, output);
	idx_t rows = duckdb_data_chunk_get_size(input);
	Argument left = describe(input, 0);
	Argument right = describe(input, binary);
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_auto(HfNumber) a;
	g_auto(HfNumber) b;

	mpz_inits(a.unscaled, b.unscaled, NULL);
	for (idx_t row = 0; row < rows; row++)
	{
		if (!hf_row_is_valid(validity, row))
			continue;
		load(&a, &left, row, bytes);
		if (binary)
			load(&b, &right, row, bytes);
		if (operation && !operation(&a, &b))
		{
			hf_error_raise_in_scalar(info, HF_ERROR_DIVISION_BY_ZERO, "division by zero");
			return;
		}
		if (a.scale > HF_NUMBER_MAX_SCALE || mpz_size(a.unscaled) > MAX_LIMBS)
		{
			hf_error_raise_in_scalar(info, HF_ERROR_OUT_OF_RANGE, "value overflows numeric format");
			return;
		}
		write(&a, bytes);
		hf_return_bytes(output, row, bytes->str, bytes->len);
	}
}

#define BODY(name, operation, write)                                                               \
	static void numeric_##name(duckdb_function_info info, duckdb_data_chunk input,                 \
							   duckdb_vector output)                                               \
	{                                                                                              \
		compute(info, input, output, operation, write);                                            \
	}

BODY(add, hf_number_add, hf_number_encode)
BODY(subtract, hf_number_subtract, hf_number_encode)
BODY(multiply, hf_number_multiply, hf_number_encode)
BODY(divide, hf_number_divide, hf_number_encode)
BODY(modulo, hf_number_modulo, hf_number_encode)
BODY(round, hf_number_round, hf_number_encode)
BODY(truncate, hf_number_truncate, hf_number_encode)
BODY(ceil, hf_number_ceil, hf_number_encode)
BODY(floor, hf_number_floor, hf_number_encode)
BODY(abs, hf_number_abs, hf_number_encode)
BODY(root, hf_number_root, hf_number_encode)
BODY(of, NULL, hf_number_encode)
BODY(key, NULL, hf_number_key)
BODY(text, NULL, hf_number_format)
BODY(scale, NULL, write_scale)

static idx_t
sum_size(duckdb_function_info info)
{
	return sizeof(Sum);
}

/* Spoils the term. */
static void
add_term(Sum *sum, HfNumber *term)
{
	if (!sum->started)
		mpz_init(sum->total.unscaled);
	sum->started = true;
	hf_number_add(&sum->total, term);
}

static void
update_sums(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state *states)
{
	const uint64_t *validity = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, 0));
	idx_t rows = duckdb_data_chunk_get_size(input);
	Argument terms = describe(input, 0);
	g_auto(HfNumber) term;

	mpz_init(term.unscaled);
	for (idx_t row = 0; row < rows; row++)
	{
		if (!hf_row_is_valid(validity, row))
			continue;
		load(&term, &terms, row, NULL);
		add_term((Sum *) states[row], &term);
	}
}

static void
combine_sums(duckdb_function_info info, duckdb_aggregate_state *sources,
			 duckdb_aggregate_state *targets, idx_t count)
{
	g_auto(HfNumber) term;

	mpz_init(term.unscaled);
	for (idx_t i = 0; i < count; i++)
	{
		const Sum *source = (Sum *) sources[i];

		if (!source->started)
			continue;
		mpz_set(term.unscaled, source->total.unscaled);
		term.scale = source->total.scale;
		add_term((Sum *) targets[i], &term);
	}
}

static void
finalize_sums(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector output,
			  idx_t count, idx_t offset)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	for (idx_t i = 0; i < count; i++)
	{
		const Sum *sum = (Sum *) states[i];

		if (!sum->started)
		{
			hf_vector_set_null(output, offset + i);
			continue;
		}
		hf_number_encode(&sum->total, bytes);
		hf_return_bytes(output, offset + i, bytes->str, bytes->len);
	}
}

static void
destroy_sums(duckdb_aggregate_state *states, idx_t count)
{
	for (idx_t i = 0; i < count; i++)
	{
		Sum *sum = (Sum *) states[i];

		if (sum->started)
			hf_number_clear(&sum->total);
		sum->started = false;
	}
}

#define NUMBER DUCKDB_TYPE_BLOB
#define UNARY(name, result)                                                                        \
	{                                                                                              \
		{"numeric_" #name, result, {DUCKDB_TYPE_ANY}}, numeric_##name                              \
	}
#define BINARY(name, fallible)                                                                     \
	{                                                                                              \
		{"numeric_" #name, NUMBER, {DUCKDB_TYPE_ANY, DUCKDB_TYPE_ANY}}, numeric_##name, fallible   \
	}

const HfFunction hf_numeric_functions[] = {BINARY(add, false),
										   BINARY(subtract, false),
										   BINARY(multiply, false),
										   BINARY(divide, true),
										   BINARY(modulo, true),
										   BINARY(round, false),
										   BINARY(truncate, false),
										   BINARY(ceil, false),
										   BINARY(floor, false),
										   UNARY(abs, NUMBER),
										   UNARY(root, NUMBER),
										   UNARY(of, NUMBER),
										   UNARY(key, DUCKDB_TYPE_BLOB),
										   UNARY(text, DUCKDB_TYPE_VARCHAR),
										   UNARY(scale, DUCKDB_TYPE_VARCHAR),
										   {{NULL}}};

const HfAggregate hf_numeric_aggregates[] = {{{"numeric_sum", NUMBER, {NUMBER}},
											  sum_size,
											  update_sums,
											  combine_sums,
											  finalize_sums,
											  destroy_sums},
											 {{NULL}}};
