/*
 * parquet_nested.h
 *		Puts nested values together from the leaves that Parquet stores them in.
 */
#ifndef HIVEFED_ENGINE_PARQUET_NESTED_H
#define HIVEFED_ENGINE_PARQUET_NESTED_H

#include "engine/parquet_decoder.h"
#include "engine/shape.h"

/* One nested top-level field.  Threads may share it. */
typedef struct HfParquetTree HfParquetTree;
typedef struct HfParquetAssembler HfParquetAssembler;

#define HF_PARQUET_NO_LEAF UINT32_MAX

/* Lives as long as "scan".  A scalar's id is its leaf. */
extern HfParquetTree *hf_parquet_tree(HfScanFile *scan, const HfParquetFile *file, uint32_t field);
extern const HfHiveColumn *hf_parquet_tree_type(const HfParquetTree *tree);

/* The rest needs this first.  Only the leaves that the shape wants are read. */
extern void hf_parquet_choose_leaves(HfScanFile *scan, HfParquetTree *tree, const HfShape *shape);

/* Appends the HfByteRanges of their chunks. */
extern void hf_parquet_list_leaves(const HfParquetTree *tree, const HfParquetFile *file,
								   uint32_t group, GArray *ranges);

extern HfParquetAssembler *hf_parquet_assembler_new(const HfParquetTree *tree, const HfShape *shape,
													HfParquetGroup *group);
extern void hf_parquet_assembler_free(HfParquetAssembler *assembler);

/* As HfReader's read_column(), for the batch that starts at "first_row" of the group. */
extern bool hf_parquet_assemble(HfParquetAssembler *assembler, const HfHiveColumn *column,
								int64_t first_row, HfSelection selection, duckdb_vector vector,
								GError **error);

#endif
