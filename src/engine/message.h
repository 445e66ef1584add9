/*
 * message.h
 *		Encodes the messages that the engine sends, headers included.
 */
#ifndef HIVEFED_ENGINE_MESSAGE_H
#define HIVEFED_ENGINE_MESSAGE_H

#include <duckdb.h>

#include "engine/error.h"

/* Freed with g_free(). */
typedef struct HfMessage
{
	HfMessageHeader header;
	uint8_t body[];
} HfMessage;

/* Encodes as many rows of a flat chunk as fit a batch, from *next_row on, and advances that. */
extern HfMessage *hf_message_batch(duckdb_data_chunk chunk, uint32_t *next_row,
								   const HfScanCounters *counters, GError **error);

extern HfMessage *hf_message_progress(const HfScanCounters *counters);
extern HfMessage *hf_message_done(const HfScanCounters *counters);
extern HfMessage *hf_message_error(const GError *error);

static inline size_t
hf_message_size(const HfMessage *message)
{
	return sizeof(HfMessageHeader) + message->header.length;
}

#endif
