/*
 * number.c
 *		Numbers of any size with a scale of their own, and PostgreSQL's rules for numeric.
 */
#include "engine/functions/number.h"

#include <stdint.h>
#include <string.h>

#include "engine/numeric.h"

#define BASE_DIGITS 4

/* A quotient has at least this many significant digits, but no more than that after the point. */
#define QUOTIENT_DIGITS 16
#define MAX_QUOTIENT_SCALE 1000

#define DIGITS_PER_LIMB 19
#define KEY_HEADER 4

/* The first digit in base 10000, and its weight, as PostgreSQL stores the number. */
typedef struct Lead
{
	int weight;
	uint64_t digit;
} Lead;

static uint64_t
power_of_ten(int exponent)
{
	uint64_t power = 1;

	for (uint64_t square = 10; exponent > 0; exponent /= 2, square *= square)
		power *= exponent % 2 ? square : 1;
	return power;
}

static void
append_zeros(mpz_t integer, int count)
{
	for (; count > 0; count -= DIGITS_PER_LIMB)
		mpz_mul_ui(integer, integer, power_of_ten(MIN(count, DIGITS_PER_LIMB)));
}

void
hf_number_set_scale(HfNumber *number, int scale)
{
	append_zeros(number->unscaled, -scale);
	number->scale = MAX(scale, 0);
}

void
hf_number_encode(const HfNumber *number, GString *bytes)
{
	size_t limbs = mpz_size(number->unscaled);
	HfNumberHeader header = {(int16_t) number->scale,
							 (int16_t) (mpz_sgn(number->unscaled) * (int) limbs)};

	g_string_set_size(bytes, sizeof(header) + limbs * sizeof(mp_limb_t));
	memcpy(mempcpy(bytes->str, &header, sizeof(header)), mpz_limbs_read(number->unscaled),
		   limbs * sizeof(mp_limb_t));
}

static void
align(HfNumber *a, HfNumber *b)
{
	append_zeros(a->unscaled, b->scale - a->scale);
	append_zeros(b->unscaled, a->scale - b->scale);
	a->scale = b->scale = MAX(a->scale, b->scale);
}

bool
hf_number_add(HfNumber *a, HfNumber *b)
{
	align(a, b);
	mpz_add(a->unscaled, a->unscaled, b->unscaled);
	return true;
}

bool
hf_number_subtract(HfNumber *a, HfNumber *b)
{
	mpz_neg(b->unscaled, b->unscaled);
	return hf_number_add(a, b);
}

bool
hf_number_multiply(HfNumber *a, HfNumber *b)
{
	mpz_mul(a->unscaled, a->unscaled, b->unscaled);
	a->scale += b->scale;
	return true;
}

static Lead
lead_of(const HfNumber *number)
{
	int padding = (BASE_DIGITS - number->scale % BASE_DIGITS) % BASE_DIGITS;
	Lead lead = {-(number->scale + padding) / BASE_DIGITS, mpz_get_ui(number->unscaled)};

	if (mpz_sgn(number->unscaled) == 0)
		return (Lead){0, 0};
	if (mpz_size(number->unscaled) == 1 && lead.digit < UINT64_MAX / HF_NUMERIC_BASE)
		lead.digit *= power_of_ten(padding);
	else
	{
		mpz_t rest;

		mpz_init(rest);
		for (mpz_mul_ui(rest, number->unscaled, power_of_ten(padding)); mpz_size(rest) > 1;
			 lead.weight++)
			mpz_tdiv_q_ui(rest, rest, HF_NUMERIC_BASE);
		lead.digit = mpz_get_ui(rest);
		mpz_clear(rest);
	}
	for (; lead.digit >= HF_NUMERIC_BASE; lead.weight++)
		lead.digit /= HF_NUMERIC_BASE;
	return lead;
}

static int
quotient_scale(const HfNumber *a, const HfNumber *b)
{
	Lead dividend = lead_of(a);
	Lead divisor = lead_of(b);
	int weight = dividend.weight - divisor.weight - (dividend.digit <= divisor.digit);
	int scale = QUOTIENT_DIGITS - weight * BASE_DIGITS;

	return CLAMP(scale, MIN(MAX(a->scale, b->scale), MAX_QUOTIENT_SCALE), MAX_QUOTIENT_SCALE);
}

/* Halves go away from zero. */
static void
divide_rounding(mpz_ptr quotient, mpz_srcptr dividend, mpz_srcptr divisor)
{
	mpz_mul_2exp(quotient, dividend, 1);
	mpz_tdiv_q(quotient, quotient, divisor);
	if (mpz_sgn(quotient) > 0)
		mpz_cdiv_q_2exp(quotient, quotient, 1);
	else
		mpz_fdiv_q_2exp(quotient, quotient, 1);
}

bool
hf_number_divide(HfNumber *a, HfNumber *b)
{
	int scale;

	if (mpz_sgn(b->unscaled) == 0)
		return false;
	scale = quotient_scale(a, b);
	append_zeros(a->unscaled, scale + b->scale - a->scale);
	append_zeros(b->unscaled, a->scale - b->scale - scale);
	divide_rounding(a->unscaled, a->unscaled, b->unscaled);
	a->scale = scale;
	return true;
}

bool
hf_number_modulo(HfNumber *a, HfNumber *b)
{
	if (mpz_sgn(b->unscaled) == 0)
		return false;
	align(a, b);
	mpz_tdiv_r(a->unscaled, a->unscaled, b->unscaled);
	return true;
}

static bool
keep_digits(HfNumber *a, HfNumber *b, void (*divide)(mpz_ptr, mpz_srcptr, mpz_srcptr))
{
	int kept = (int) mpz_get_si(b->unscaled);

	if (kept < a->scale)
	{
		mpz_set_ui(b->unscaled, 1);
		append_zeros(b->unscaled, a->scale - kept);
		divide(a->unscaled, a->unscaled, b->unscaled);
		a->scale = kept;
	}
	append_zeros(a->unscaled, MAX(kept, 0) - a->scale);
	a->scale = MAX(kept, 0);
	return true;
}

bool
hf_number_round(HfNumber *a, HfNumber *b)
{
	return keep_digits(a, b, divide_rounding);
}

bool
hf_number_truncate(HfNumber *a, HfNumber *b)
{
	return keep_digits(a, b, mpz_tdiv_q);
}

bool
hf_number_ceil(HfNumber *a, HfNumber *b)
{
	return keep_digits(a, b, mpz_cdiv_q);
}

bool
hf_number_floor(HfNumber *a, HfNumber *b)
{
	return keep_digits(a, b, mpz_fdiv_q);
}

bool
hf_number_abs(HfNumber *a, HfNumber *b)
{
	mpz_abs(a->unscaled, a->unscaled);
	return true;
}

/* Twice the root, cut off, tells on which side of a half it lies. */
bool
hf_number_root(HfNumber *a, HfNumber *b)
{
	mpz_abs(a->unscaled, a->unscaled);
	append_zeros(a->unscaled, a->scale);
	mpz_mul_2exp(a->unscaled, a->unscaled, 2);
	mpz_sqrt(a->unscaled, a->unscaled);
	mpz_cdiv_q_2exp(a->unscaled, a->unscaled, 1);
	return true;
}

/* Leaves "room" bytes, then the digits without a sign. */
static void
write_digits(const HfNumber *number, GString *text, size_t room)
{
	mpz_t magnitude;

	mpz_roinit_n(magnitude, mpz_limbs_read(number->unscaled),
				 (mp_size_t) mpz_size(number->unscaled));
	g_string_set_size(text, room + mpz_sizeinbase(magnitude, 10) + 2);
	g_string_truncate(text, room + strlen(mpz_get_str(text->str + room, 10, magnitude)));
}

void
hf_number_format(const HfNumber *number, GString *text)
{
	write_digits(number, text, 0);
	while (text->len <= (size_t) number->scale)
		g_string_prepend_c(text, '0');
	if (number->scale > 0)
		g_string_insert_c(text, (gssize) text->len - number->scale, '.');
	if (mpz_sgn(number->unscaled) < 0)
		g_string_prepend_c(text, '-');
}

void
hf_number_parse(HfNumber *number, GString *text)
{
	const char *point = strchr(text->str, '.');

	number->scale = point ? (int) strlen(point + 1) : 0;
	if (point)
		g_string_erase(text, point - text->str, 1);
	mpz_set_str(number->unscaled, text->str, 10);
}

/* A sign, an exponent and the digits.  Negative numbers have all bits flipped, and an end mark. */
void
hf_number_key(const HfNumber *number, GString *key)
{
	int sign = mpz_sgn(number->unscaled);
	uint32_t header;

	write_digits(number, key, KEY_HEADER);
	header = GUINT32_TO_BE(sign == 0 ? 0x80000000 : 0xc0000000 + key->len - number->scale);
	memcpy(key->str, &header, KEY_HEADER);
	while (key->len > KEY_HEADER && key->str[key->len - 1] == '0')
		g_string_truncate(key, key->len - 1);
	if (sign >= 0)
		return;
	g_string_append_c(key, '\0');
	for (size_t i = 0; i < key->len; i++)
		key->str[i] = (char) ~key->str[i];
}
