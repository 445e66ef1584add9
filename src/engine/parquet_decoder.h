/*
 * parquet_decoder.h
 *		DuckDB's Parquet decoder, for C.  It knows nothing of Hive's rules.
 */
#ifndef HIVEFED_ENGINE_PARQUET_DECODER_H
#define HIVEFED_ENGINE_PARQUET_DECODER_H

#include "engine/reader.h"

G_BEGIN_DECLS

typedef struct HfParquetFile HfParquetFile;
typedef struct HfParquetGroup HfParquetGroup;

/* How a field's values, and so its statistics, are written. */
typedef enum HfParquetForm
{
	HF_PARQUET_OTHER,
	HF_PARQUET_ALWAYS_NULL,
	HF_PARQUET_SIGNED, /* little-endian, as are the next five; also booleans */
	HF_PARQUET_UNSIGNED,
	HF_PARQUET_REAL,
	HF_PARQUET_MILLIS,
	HF_PARQUET_NANOS,
	HF_PARQUET_INT96,
	HF_PARQUET_BIG_ENDIAN, /* signed */
	HF_PARQUET_BYTES
} HfParquetForm;

/* A top-level column, or a leaf of a nested one. */
typedef struct HfParquetField
{
	const char *name;
	const char *type_name; /* as Hive spells it, if Hive has the type */
	HfHiveType type;	   /* as it is decoded: strings are BINARY */
	HfParquetForm form;
} HfParquetField;

/* As the footer has them; a missing value has no bytes. */
typedef struct HfParquetStatistics
{
	int64_t nulls; /* -1 if unknown */
	HfText min;
	HfText max;
	bool signed_order; /* from the old fields, whose writers compared everything as signed */
	bool has_bloom_filter;
} HfParquetStatistics;

/* Reads the footer.  Threads may share the result. */
extern HfParquetFile *hf_parquet_open(const HfScanFile *scan, GError **error);
extern void hf_parquet_close(HfParquetFile *file);

extern const char *hf_parquet_created_by(const HfParquetFile *file);

/* NULL if the footer lacks the key. */
extern const char *hf_parquet_metadata(const HfParquetFile *file, const char *key);

extern const HfParquetField *hf_parquet_fields(const HfParquetFile *file, uint32_t *count);

/* Row groups; a start always lies within the file. */
extern uint32_t hf_parquet_groups(const HfParquetFile *file);
extern uint64_t hf_parquet_group_start(const HfParquetFile *file, uint32_t group);
extern int64_t hf_parquet_group_rows(const HfParquetFile *file, uint32_t group);

/* Appends the HfByteRange of a leaf's chunk. */
extern void hf_parquet_list_chunk(const HfParquetFile *file, uint32_t group, uint32_t leaf,
								  GArray *ranges);

/* The rest is for readable fields only. */
extern HfParquetStatistics hf_parquet_statistics(const HfParquetFile *file, uint32_t group,
												 uint32_t field);

/* Asks the Bloom filter of an INT, BIGINT or BINARY field. */
extern bool hf_parquet_may_contain(const HfParquetFile *file, uint32_t group, uint32_t field,
								   const HfBound *value);

extern HfParquetGroup *hf_parquet_open_group(const HfParquetFile *file, uint32_t group);
extern void hf_parquet_close_group(HfParquetGroup *group);

/* Moves on to the next batch, and returns its rows. */
extern int hf_parquet_next_batch(HfParquetGroup *group);

/* As HfReader's read_column().  Each "column" decodes one leaf that is not repeated. */
extern bool hf_parquet_decode(HfParquetGroup *group, uint32_t column, uint32_t leaf,
							  HfSelection selection, duckdb_vector vector, GError **error);

/* A node of the schema, which its descendants follow.  Leaves are counted through the file. */
typedef struct HfParquetElement
{
	const char *name;
	bool is_optional;
	bool is_repeated;
	bool is_list;
	bool is_map;
	uint32_t nchildren;
	uint32_t span; /* elements, with all descendants */
	uint32_t first_leaf;
	uint32_t end_leaf;
} HfParquetElement;

/* The next entries of a leaf, with a value, as in a vector, for each that is defined. */
typedef struct HfParquetEntries
{
	uint32_t count; /* 0 at the end, or with an error */
	const uint8_t *defined;
	const uint8_t *repeated;
	const void *values;
	const uint32_t *places; /* of the entries' values; NULL if they are in order */
} HfParquetEntries;

typedef struct HfParquetLeaf HfParquetLeaf;

extern const HfParquetElement *hf_parquet_element(const HfParquetFile *file, uint32_t field);
extern const HfParquetField *hf_parquet_leaf_field(const HfParquetFile *file, uint32_t leaf);

/* Opens *decoder if it is NULL.  Closing takes NULL too. */
extern HfParquetEntries hf_parquet_read_leaf(HfParquetGroup *group, uint32_t leaf,
											 HfParquetLeaf **decoder, GError **error);
extern void hf_parquet_close_leaf(HfParquetLeaf *decoder);

G_END_DECLS

#endif
