/*
 * encoder.h
 *		What a write asks of each file format.
 */
#ifndef HIVEFED_ENGINE_WRITE_ENCODER_H
#define HIVEFED_ENGINE_WRITE_ENCODER_H

#include <duckdb.h>

#include "engine/error.h"
#include "engine/request.h"
#include "storage/storage.h"

G_BEGIN_DECLS

/* The table that is written. */
typedef struct HfTarget
{
	const HfEngineTable *table;
	const HfLayout *layout;
	duckdb_connection connection;
	bool julian; /* its Hive counts the days before 1582-10-15 in the Julian calendar */
} HfTarget;

typedef struct HfOutput
{
	HfStorageWriter *file;
	uint64_t size;
} HfOutput;

static inline bool
hf_output_write(HfOutput *output, const void *bytes, size_t length, GError **error)
{
	output->size += length;
	return hf_storage_write(output->file, bytes, length, error);
}

/* Makes one file.  Chunks hold the table's data columns, as write/chunk.h describes them. */
typedef struct HfEncoder
{
	const char *suffix;
	void *(*open)(const HfTarget *target, HfOutput *output, GError **error);
	bool (*append)(void *file, duckdb_data_chunk chunk, GError **error);
	bool (*finish)(void *file, GError **error);
	void (*free)(void *file);
} HfEncoder;

extern const HfEncoder hf_orc_encoder;
extern const HfEncoder hf_parquet_encoder;
extern const HfEncoder hf_text_encoder;

/* Returns false.  The reason is a clause about the value, such as "is too long". */
extern bool hf_refuse_value(GError **error, HfEngineError code, const HfHiveColumn *column,
							const char *reason, const char *hint);

G_END_DECLS

#endif
