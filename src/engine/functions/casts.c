/*
 * casts.c
 *		Reads texts as PostgreSQL's input functions for numbers do.
 *
 * Each function's second argument is a constant.  It is true from PostgreSQL 16 on, where integers
 * and numerics may have underscores between digits, or another base.
 */
#include <errno.h>
#include <math.h>

#include "engine/error.h"
#include "engine/functions/functions.h"
#include "engine/functions/number.h"
#include "engine/text_values.h"

/* PostgreSQL's limit for a numeric. */
#define MAX_WHOLE_DIGITS 131072

/* So many cannot overflow 64 bits. */
#define SAFE_DIGITS 19

#define SHOWN_CHARACTERS 200

typedef enum Outcome
{
	PARSED,
	MALFORMED,
	OUT_OF_RANGE,
	NOT_FINITE
} Outcome;

/* One text on its way to a row of the result. */
typedef struct Cast
{
	HfField text;
	bool has_literal_forms;
	duckdb_vector output;
	void *values;
	idx_t row;
	GString *scratch;
	HfNumber number;
} Cast;

typedef struct Digits
{
	uint64_t value;
	int count;
	bool overflows;
} Digits;

static inline bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline HfField
trimmed(HfField text)
{
	while (text.at < text.end && is_space(text.at[0]))
		text.at++;
	while (text.at < text.end && is_space(text.end[-1]))
		text.end--;
	return text;
}

static inline int
take_base(Cast *cast)
{
	const char *at = cast->text.at;
	char letter;

	if (!cast->has_literal_forms || hf_field_length(cast->text) < 2 || at[0] != '0')
		return 10;
	letter = g_ascii_tolower(at[1]);
	if (letter != 'x' && letter != 'o' && letter != 'b')
		return 10;
	cast->text.at += 2;
	return letter == 'x' ? 16 : letter == 'o' ? 8 : 2;
}

/* -1 if there is none. */
static inline int
digit_at(const char *at, const char *end, int base)
{
	int digit = at == end					  ? -1
				: (unsigned) (*at - '0') < 10 ? *at - '0'
				: base == 16				  ? g_ascii_xdigit_value(*at)
											  : -1;

	return digit < base ? digit : -1;
}

/* Adds to those that it has, and gives how many it took. */
static inline int
take_digits(Cast *cast, int base, Digits *digits)
{
	HfField *text = &cast->text;
	int before = digits->count;
	const char *at = text->at;
	const char *end = at + MIN(text->end - at, base == 10 ? MAX(SAFE_DIGITS - before, 0) : 0);
	uint64_t value = digits->value;

	/* Most numbers end within this loop. */
	for (; at < end && (unsigned) (*at - '0') < 10; at++)
		value = value * 10 + (*at - '0');
	digits->value = value;
	digits->count += (int) (at - text->at);
	text->at = at;

	for (; text->at < text->end; text->at++, digits->count++)
	{
		bool is_parted =
			*text->at == '_' && cast->has_literal_forms && (base != 10 || digits->count > before);
		int digit = digit_at(text->at + is_parted, text->end, base);

		if (digit < 0)
			break;
		text->at += is_parted;
		digits->overflows |= __builtin_mul_overflow(digits->value, base, &digits->value);
		digits->overflows |= __builtin_add_overflow(digits->value, digit, &digits->value);
	}
	return digits->count - before;
}

static inline Outcome
parse_whole(Cast *cast, int64_t greatest, int64_t *value)
{
	bool negative = hf_field_take_sign(&cast->text);
	Digits digits = {0};

	take_digits(cast, take_base(cast), &digits);
	if (digits.overflows || digits.value > (uint64_t) greatest + negative)
		return OUT_OF_RANGE;
	*value = (int64_t) (negative ? -digits.value : digits.value);
	return digits.count > 0 && cast->text.at == cast->text.end ? PARSED : MALFORMED;
}

static void
set_digits(Cast *cast, Digits digits, HfField spelled, int base)
{
	if (!digits.overflows)
	{
		mpz_set_ui(cast->number.unscaled, digits.value);
		return;
	}
	g_string_truncate(cast->scratch, 0);
	for (; spelled.at < spelled.end; spelled.at++)
	{
		if (*spelled.at != '_' && *spelled.at != '.')
			g_string_append_c(cast->scratch, *spelled.at);
	}
	mpz_set_str(cast->number.unscaled, cast->scratch->str, base);
}

static bool
is_word(HfField text, const char *word)
{
	return hf_field_length(text) == strlen(word) &&
		   g_ascii_strncasecmp(text.at, word, strlen(word)) == 0;
}

static Outcome
parse_numeric(Cast *cast)
{
	HfField *text = &cast->text;
	bool negative = hf_field_take_sign(text);
	int base = take_base(cast);
	HfField spelled = *text;
	Digits digits = {0};
	int whole = take_digits(cast, base, &digits);
	int64_t scale = base == 10 && hf_field_take(text, '.') ? take_digits(cast, base, &digits) : 0;

	spelled.end = text->at;
	if (digits.count == 0)
		return is_word(*text, "nan") || is_word(*text, "inf") || is_word(*text, "infinity")
				   ? NOT_FINITE
				   : MALFORMED;
	if (base == 10 && (hf_field_take(text, 'e') || hf_field_take(text, 'E')))
	{
		bool downwards = hf_field_take_sign(text);
		Digits exponent = {0};

		if (take_digits(cast, base, &exponent) == 0)
			return MALFORMED;
		if (exponent.overflows || exponent.value > MAX_WHOLE_DIGITS)
			return OUT_OF_RANGE;
		scale += downwards ? (int64_t) exponent.value : -(int64_t) exponent.value;
	}
	if (text->at != text->end)
		return MALFORMED;
	if (scale > HF_NUMBER_MAX_SCALE || whole - MIN(scale, 0) > MAX_WHOLE_DIGITS)
		return OUT_OF_RANGE;

	set_digits(cast, digits, spelled, base);
	if (negative)
		mpz_neg(cast->number.unscaled, cast->number.unscaled);
	hf_number_set_scale(&cast->number, (int) scale);
	hf_number_encode(&cast->number, cast->scratch);
	hf_return_bytes(cast->output, cast->row, cast->scratch->str, cast->scratch->len);
	return PARSED;
}

/* The C library decides on all but ordinary numbers. */
#define PARSE_FLOAT(type, by_library)                                                              \
	static Outcome parse_##type(Cast *cast)                                                        \
	{                                                                                              \
		typedef type Number;                                                                       \
		Number *value = (Number *) cast->values + cast->row;                                       \
		size_t length = hf_field_length(cast->text);                                               \
		char *end;                                                                                 \
		if (hf_round_to_##type(cast->text, value) && isnormal(*value))                             \
			return PARSED;                                                                         \
		g_string_append_len(g_string_truncate(cast->scratch, 0), cast->text.at, (gssize) length);  \
		errno = 0;                                                                                 \
		*value = by_library(cast->scratch->str, &end);                                             \
		if (errno == ERANGE && (*value == 0 || isinf(*value)))                                     \
			return OUT_OF_RANGE;                                                                   \
		return length > 0 && end == cast->scratch->str + length ? PARSED : MALFORMED;              \
	}

PARSE_FLOAT(float, strtof)
PARSE_FLOAT(double, strtod)

#define PARSE_INTEGER(name, type, greatest)                                                        \
	static Outcome parse_##name(Cast *cast)                                                        \
	{                                                                                              \
		int64_t value = 0;                                                                         \
		Outcome outcome = parse_whole(cast, greatest, &value);                                     \
		((type *) cast->values)[cast->row] = (type) value;                                         \
		return outcome;                                                                            \
	}

PARSE_INTEGER(smallint, int16_t, INT16_MAX)
PARSE_INTEGER(integer, int32_t, INT32_MAX)
PARSE_INTEGER(bigint, int64_t, INT64_MAX)

static void
raise_outcome(duckdb_function_info info, Outcome outcome, const char *type, HfField text)
{
	g_autofree char *whole = g_strndup(text.at, hf_field_length(text));
	g_autofree char *shown =
		g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), SHOWN_CHARACTERS));
	g_autoptr(GError) error = NULL;
	g_autofree char *packed = NULL;

	if (outcome == MALFORMED)
		hf_fail(&error, HF_ERROR_SYNTAX, "invalid input syntax for type %s: \"%s\"", type, shown);
	else if (outcome == OUT_OF_RANGE)
		hf_fail(&error, HF_ERROR_OUT_OF_RANGE, "value \"%s\" is out of range for type %s", shown,
				type);
	else
	{
		hf_fail(&error, HF_ERROR_UNSUPPORTED, "hivefed-engine has no numeric \"%s\"", shown);
		hf_error_set_hint(&error, "Cast to double precision, or set hivefed.pushdown to off.");
	}
	packed = hf_error_pack(error);
	duckdb_scalar_function_set_error(info, packed);
}

static inline void
cast_texts(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
		   Outcome (*parse)(Cast *), const char *type)
{
	const duckdb_string_t *texts = hf_argument_values(input, 0);
	const bool *has_literal_forms = hf_argument_values(input, 1);
	const uint64_t *validity = hf_propagate_nulls(input, output);
	idx_t rows = duckdb_data_chunk_get_size(input);
	Cast cast = {.output = output, duckdb_vector_get_data(output), .scratch = g_string_new(NULL)};
	Outcome outcome = PARSED;

	mpz_init(cast.number.unscaled);
	for (; outcome == PARSED && cast.row < rows; cast.row++)
	{
		HfField text = {hf_string_bytes(&texts[cast.row])};

		if (!hf_row_is_valid(validity, cast.row))
			continue;
		text.end = text.at + texts[cast.row].value.inlined.length;
		cast.text = trimmed(text);
		cast.has_literal_forms = has_literal_forms[cast.row];
		outcome = parse(&cast);
		if (outcome != PARSED)
			raise_outcome(info, outcome, type, text);
	}
	hf_number_clear(&cast.number);
	g_string_free(cast.scratch, true);
}

#define BODY(name, type)                                                                           \
	static void text_to_##name(duckdb_function_info info, duckdb_data_chunk input,                 \
							   duckdb_vector output)                                               \
	{                                                                                              \
		cast_texts(info, input, output, parse_##name, type);                                       \
	}

BODY(smallint, "smallint")
BODY(integer, "integer")
BODY(bigint, "bigint")
BODY(float, "real")
BODY(double, "double precision")
BODY(numeric, "numeric")

#define TO(name, type)                                                                             \
	{                                                                                              \
		{"text_to_" #name, DUCKDB_TYPE_##type, {DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_BOOLEAN}},        \
			text_to_##name, true                                                                   \
	}

const HfFunction hf_cast_functions[] = {TO(smallint, SMALLINT),
										TO(integer, INTEGER),
										TO(bigint, BIGINT),
										TO(float, FLOAT),
										TO(double, DOUBLE),
										TO(numeric, BLOB),
										{{NULL}}};
