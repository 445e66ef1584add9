/*
 * bytes.h
 *		Byte strings.
 */
#ifndef HIVEFED_CELLS_BYTES_H
#define HIVEFED_CELLS_BYTES_H

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "core/compat.h"

typedef struct HfBytes
{
	const uint8 *data;
	int size;
} HfBytes;

#define HF_NO_BYTES ((HfBytes){(const uint8 *) "", 0})

static inline HfBytes
hf_bytes_of_string(const char *string)
{
	return (HfBytes){(const uint8 *) string, (int) strlen(string)};
}

static inline HfBytes
hf_bytes_of_buffer(const StringInfoData *buffer)
{
	return (HfBytes){(const uint8 *) buffer->data, buffer->len};
}

static inline HfBytes
hf_bytes_of_datum(Datum value)
{
	const struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

	return (HfBytes){(const uint8 *) VARDATA_ANY(plain), (int) VARSIZE_ANY_EXHDR(plain)};
}

static inline HfBytes
hf_bytes_from(HfBytes bytes, int offset)
{
	return (HfBytes){bytes.data + offset, bytes.size - offset};
}

static inline void
hf_bytes_append(StringInfo buffer, HfBytes bytes)
{
	appendBinaryStringInfo(buffer, (const char *) bytes.data, bytes.size);
}

static inline int
hf_bytes_compare(HfBytes a, HfBytes b)
{
	int common = Min(a.size, b.size);
	int order = common > 0 ? memcmp(a.data, b.data, common) : 0;

	return order ? order : a.size - b.size;
}

static inline bool
hf_bytes_equal(HfBytes a, HfBytes b)
{
	return a.size == b.size && hf_bytes_compare(a, b) == 0;
}

static inline bool
hf_bytes_start_with(HfBytes bytes, HfBytes prefix)
{
	return bytes.size >= prefix.size && hf_bytes_equal((HfBytes){bytes.data, prefix.size}, prefix);
}

static inline uint64
hf_big_endian(const uint8 *data, int width)
{
	uint64 bits = 0;

	for (int i = 0; i < width; i++)
		bits = bits << 8 | data[i];
	return bits;
}

extern void hf_append_big_endian(StringInfo buffer, uint64 bits, int width);

/* Hadoop's: a small number is one byte, and another is its sign and width, then its bytes. */
extern void hf_append_vlong(StringInfo out, int64 number);
extern void hf_append_with_vlong(StringInfo out, HfBytes bytes); /* after their length */

extern HfBytes hf_bytes_copy(HfBytes bytes);
extern HfBytes hf_bytes_join(HfBytes first, HfBytes second);
extern HfBytes hf_bytes_with(HfBytes bytes, uint8 last);
extern Datum hf_bytes_to_datum(HfBytes bytes);

/* The stop of the range of all keys with this prefix. */
extern HfBytes hf_prefix_stop(HfBytes prefix);

/* As HBase's shell shows bytes, and cut if they are many. */
extern char *hf_bytes_show(HfBytes bytes);

#endif
