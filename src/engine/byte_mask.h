/*
 * byte_mask.h
 *		Tests sixteen bytes at once.  For the engine and the extension alike.
 */
#ifndef HIVEFED_ENGINE_BYTE_MASK_H
#define HIVEFED_ENGINE_BYTE_MASK_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* C's operators work on each byte; a comparison gives HfByteFlags. */
typedef uint8_t HfBytes __attribute__((vector_size(16)));
typedef signed char HfByteFlags __attribute__((vector_size(16)));

static inline HfBytes
hf_load_bytes(const char *at)
{
	HfBytes bytes;

	memcpy(&bytes, at, sizeof(bytes));
	return bytes;
}

/* The first byte is the lowest, on the little-endian machines that the engine needs. */
static inline uint64_t
hf_load_word(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

/* Bit n is set if flag n is. */
static inline uint64_t
hf_byte_mask(HfByteFlags flags)
{
#ifdef __SSE2__
	return (uint64_t) _mm_movemask_epi8((__m128i) flags);
#else
	const HfBytes bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
	HfBytes kept = (HfBytes) flags & bits;
	uint64_t halves[2];

	/* The multiplication adds a half's bytes up in its top byte. */
	memcpy(halves, &kept, sizeof(halves));
	return halves[0] * 0x0101010101010101 >> 56 | halves[1] * 0x0101010101010101 >> 56 << 8;
#endif
}

#endif
