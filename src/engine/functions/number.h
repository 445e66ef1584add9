/*
 * number.h
 *		Numbers of any size with a scale of their own, and PostgreSQL's rules for numeric.
 */
#ifndef HIVEFED_ENGINE_FUNCTIONS_NUMBER_H
#define HIVEFED_ENGINE_FUNCTIONS_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <gmp.h>

/* Stands for unscaled / 10^scale.  The scale is never negative. */
typedef struct HfNumber
{
	mpz_t unscaled;
	int scale;
} HfNumber;

/* PostgreSQL's own. */
#define HF_NUMBER_MAX_SCALE 16383

/* Precedes the limbs in a BLOB.  With one, this is as much as DuckDB keeps inline. */
typedef struct HfNumberHeader
{
	int16_t scale;
	int16_t limbs; /* negative for a negative number */
} HfNumberHeader;

/* Gives "a" its result, and may spoil "b".  False for a division by zero. */
typedef bool HfOperation(HfNumber *a, HfNumber *b);

extern HfOperation hf_number_add;
extern HfOperation hf_number_subtract;
extern HfOperation hf_number_multiply;
extern HfOperation hf_number_divide;
extern HfOperation hf_number_modulo;

/* In these "b" is the number of digits to keep after the point, and may be negative. */
extern HfOperation hf_number_round;
extern HfOperation hf_number_truncate;
extern HfOperation hf_number_ceil;
extern HfOperation hf_number_floor;

/* These ignore "b".  The root is rounded at the scale of "a", as in a standard deviation. */
extern HfOperation hf_number_abs;
extern HfOperation hf_number_root;

/* It leaves the digits as they are, so a negative scale appends zeros. */
extern void hf_number_set_scale(HfNumber *number, int scale);

extern void hf_number_encode(const HfNumber *number, GString *bytes);

/* As numeric's output function writes it. */
extern void hf_number_format(const HfNumber *number, GString *text);

/* Reads the same form, and spoils the text. */
extern void hf_number_parse(HfNumber *number, GString *text);

/* Bytes that compare as the numbers do, whatever their scales. */
extern void hf_number_key(const HfNumber *number, GString *key);

static inline void
hf_number_clear(HfNumber *number)
{
	mpz_clear(number->unscaled);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HfNumber, hf_number_clear)

#endif
