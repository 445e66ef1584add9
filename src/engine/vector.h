/*
 * vector.h
 *		What readers need of DuckDB's vectors, beyond its C API.
 *
 * A flat vector of a Hive type is an array of:
 *
 *		BOOLEAN					bool
 *		TINYINT, SMALLINT		int16_t
 *		INT, DATE				int32_t; dates are days since 1970
 *		BIGINT, TIMESTAMP(TZ)	int64_t; timestamps are microseconds since 1970
 *		FLOAT, DOUBLE			float, double
 *		DECIMAL					int16_t up to 4 digits, int32_t to 9, int64_t to 18, else HfInt128
 *		the others				duckdb_string_t
 */
#ifndef HIVEFED_ENGINE_VECTOR_H
#define HIVEFED_ENGINE_VECTOR_H

#include <string.h>

#include <duckdb.h>
#include <glib.h>

#include "engine/protocol.h"

G_BEGIN_DECLS

#define HF_BATCH_ROWS 2048
#define HF_INLINE_STRING_LENGTH 12

/* DuckDB aligns its 128-bit integers to 8 bytes only. */
__extension__ typedef __int128 HfInt128 __attribute__((aligned(8)));

/* Some rows of a batch. */
typedef struct HfSelection
{
	uint32_t count;
	const uint32_t *rows; /* ascending; NULL stands for 0 .. count - 1 */
} HfSelection;

static inline uint32_t
hf_selected_row(HfSelection selection, uint32_t i)
{
	return selection.rows ? selection.rows[i] : i;
}

/* Copies a short string, and points at a longer one: see hf_vector_hold(). */
static inline duckdb_string_t
hf_string(const char *bytes, uint32_t length)
{
	duckdb_string_t string;

	memset(&string, 0, sizeof(string));
	string.value.inlined.length = length;
	if (length <= HF_INLINE_STRING_LENGTH)
		memcpy(string.value.inlined.inlined, bytes, length);
	else
	{
		memcpy(string.value.pointer.prefix, bytes, sizeof(string.value.pointer.prefix));
		string.value.pointer.ptr = (char *) bytes;
	}
	return string;
}

/* hf_string() without branches or calls, for where 12 bytes may be read whatever the length. */
static inline void
hf_store_padded_string(duckdb_string_t *out, const char *bytes, uint32_t length)
{
	static const uint8_t masks[2 * HF_INLINE_STRING_LENGTH] = {255, 255, 255, 255, 255, 255,
															   255, 255, 255, 255, 255, 255};
	const uint8_t *mask = masks + HF_INLINE_STRING_LENGTH - MIN(length, HF_INLINE_STRING_LENGTH);
	uint32_t prefix[2];
	uint64_t rest[2];

	memcpy(&prefix[0], bytes, sizeof(uint32_t));
	memcpy(&prefix[1], mask, sizeof(uint32_t));
	memcpy(&rest[0], bytes + sizeof(uint32_t), sizeof(uint64_t));
	memcpy(&rest[1], mask + sizeof(uint32_t), sizeof(uint64_t));
	prefix[0] &= prefix[1];
	rest[0] = length > HF_INLINE_STRING_LENGTH ? (uintptr_t) bytes : rest[0] & rest[1];

	out->value.pointer.length = length;
	memcpy(out->value.pointer.prefix, &prefix[0], sizeof(uint32_t));
	memcpy(&out->value.pointer.ptr, &rest[0], sizeof(uint64_t));
}

static inline const char *
hf_string_bytes(const duckdb_string_t *string)
{
	return string->value.inlined.length <= HF_INLINE_STRING_LENGTH ? string->value.inlined.inlined
																   : string->value.pointer.ptr;
}

static inline bool
hf_row_is_valid(const uint64_t *validity, idx_t row)
{
	return validity == NULL || (validity[row / 64] >> row % 64 & 1) != 0;
}

extern void hf_vector_set_null(duckdb_vector vector, uint32_t row);

/*
 * Keeps "buffer" alive for as long as DuckDB may look at the vector's strings, which
 * can be past the end of the scan.  The bytes that they point at must never change.
 */
extern void hf_vector_hold(duckdb_vector vector, GBytes *buffer);

/* The scan converts and filters a dictionary's values once, however many batches use it. */
typedef struct HfDictionary HfDictionary;

/* Has room for "size" values, which the caller fills in before use.  Code "size" is NULL. */
extern HfDictionary *hf_dictionary_new(HfHiveType type, uint32_t size);
extern duckdb_vector hf_dictionary_values(HfDictionary *dictionary);

/* Vectors that use the dictionary stay valid. */
extern void hf_dictionary_free(HfDictionary *dictionary);

/*
 * Makes the vector refer to the dictionary, and returns room for a batch's codes.  The
 * caller sets that of every row of the batch, selected or not, to at most "size".
 */
extern uint32_t *hf_vector_use_dictionary(duckdb_vector vector, HfDictionary *dictionary);

G_END_DECLS

#endif
