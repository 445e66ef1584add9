/*
 * input.h
 *		Reads on through a file, or through bytes in memory.
 *
 * The first error is kept.  From then on nothing is left to read, and numbers are 0.
 */
#ifndef HIVEFED_ENGINE_INPUT_H
#define HIVEFED_ENGINE_INPUT_H

#include "engine/error.h"
#include "engine/storage.h"

/* The most that is held at once of a block, a record or a header. */
#define HF_MAX_BLOCK_MB 256
#define HF_MAX_BLOCK_BYTES ((size_t) HF_MAX_BLOCK_MB << 20)

/* So many bytes before "at" stay in the buffer. */
#define HF_INPUT_HISTORY 8

typedef struct HfInput
{
	const char *at;
	const char *end;
	GError *error;

	HfFile *file;		 /* NULL for bytes in memory */
	uint64_t end_offset; /* of "end" in the file */
	size_t read_ahead;
	char *buffer;
	size_t capacity;
} HfInput;

static inline HfInput
hf_input_of_bytes(const char *bytes, size_t length)
{
	return (HfInput){bytes, bytes + length};
}

static inline HfInput
hf_input_of_chunk(GBytes *chunk)
{
	return hf_input_of_bytes(g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk));
}

extern HfInput hf_input_of_file(HfFile *file, uint64_t offset, size_t read_ahead);
extern void hf_input_clear(HfInput *input);

/* False if there has been an error, which it hands over. */
extern bool hf_input_check(HfInput *input, GError **error);

/* Says that the file is damaged; "problem" is a clause. */
extern void hf_input_fail(HfInput *input, const char *problem);
extern void hf_input_fail_too_large(HfInput *input);

/* Fails with an error that was set elsewhere, and clears that.  Does nothing if there is none. */
extern void hf_input_adopt_error(HfInput *input, GError **error);

static inline size_t
hf_input_buffered(const HfInput *input)
{
	return (size_t) (input->end - input->at);
}

static inline uint64_t
hf_input_offset(const HfInput *input)
{
	return input->end_offset - hf_input_buffered(input);
}

/* Buffers "length" bytes, or all that are left.  Returns how many are buffered. */
extern size_t hf_input_fill(HfInput *input, size_t length);

/* Only for a file. */
extern void hf_input_seek(HfInput *input, uint64_t offset);

extern bool hf_input_require(HfInput *input, uint64_t length);

/* NULL on failure.  The bytes stay until the input is used again. */
static inline const char *
hf_input_take(HfInput *input, uint64_t length)
{
	if (G_UNLIKELY((length > hf_input_buffered(input) || input->error)) &&
		!hf_input_require(input, length))
		return NULL;
	input->at += length;
	return input->at - length;
}

/* Leaves "value" alone on failure. */
static inline void
hf_input_copy(HfInput *input, void *value, size_t length)
{
	const char *bytes = hf_input_take(input, length);

	if (bytes)
		memcpy(value, bytes, length);
}

/* In the machine's own order. */
static inline uint32_t
hf_input_uint32(HfInput *input)
{
	uint32_t value = 0;

	hf_input_copy(input, &value, sizeof(value));
	return value;
}

/* One to eight bytes, with a sign. */
static inline int64_t
hf_input_big_endian(HfInput *input, size_t length)
{
	const char *bytes = hf_input_take(input, length);
	uint64_t value = bytes && (bytes[0] & 0x80) ? UINT64_MAX : 0;

	for (size_t i = 0; bytes && i < length; i++)
		value = value << 8 | (uint8_t) bytes[i];
	return (int64_t) value;
}

/* Hadoop's: a first byte below -112 tells the sign, and how many bytes follow. */
static inline int64_t
hf_input_vlong(HfInput *input)
{
	int64_t first = hf_input_big_endian(input, 1);
	size_t length = first < -120 ? -120 - first : -112 - first;
	uint64_t value;

	if (first >= -112)
		return first;
	value = (uint64_t) hf_input_big_endian(input, length) & UINT64_MAX >> (64 - 8 * length) % 64;
	return (int64_t) (first < -120 ? ~value : value);
}

/* Avro's: seven bits to a byte, with the sign in the lowest. */
static inline int64_t
hf_input_zigzag(HfInput *input)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		const char *byte = G_LIKELY(input->at < input->end) ? input->at++ : hf_input_take(input, 1);

		if (G_UNLIKELY(!byte))
			return 0;
		value |= (uint64_t) (*byte & 0x7f) << shift;
		if (!(*byte & 0x80))
			return (int64_t) (value >> 1 ^ -(value & 1));
	}
	hf_input_fail(input, "a number is too long");
	return 0;
}

/* A length that Hadoop's or Avro's number has told, and that many bytes.  Empty on failure. */
static inline HfText
hf_input_text(HfInput *input, int64_t length)
{
	const char *bytes = hf_input_take(input, (uint64_t) length);

	return bytes ? (HfText){bytes, (uint32_t) length} : (HfText){"", 0};
}

/* A big-endian integer of any length, as Java's BigInteger writes it.  False if it is too large. */
static inline bool
hf_big_integer(HfText bytes, __int128 *value)
{
	uint64_t start = bytes.length > 0 && (bytes.bytes[0] & 0x80) ? UINT64_MAX : 0;
	uint32_t i = 0;

	for (; i < MIN(bytes.length, sizeof(start)); i++)
		start = start << 8 | (uint8_t) bytes.bytes[i];
	for (*value = (int64_t) start; i < bytes.length; i++)
	{
		if (*value >> 119 != *value >> 127)
			return false;
		*value = (__int128) ((unsigned __int128) *value << 8 | (uint8_t) bytes.bytes[i]);
	}
	return true;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HfInput, hf_input_clear)

#endif
