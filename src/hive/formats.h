/*
 * formats.h
 *		Which tables and partitions are plain files that the engine can read.
 */
#ifndef HIVEFED_HIVE_FORMATS_H
#define HIVEFED_HIVE_FORMATS_H

#include "engine/protocol.h"
#include "hive/problem.h"

typedef enum HfTransactionKind
{
	HF_NOT_TRANSACTIONAL,
	HF_INSERT_ONLY,
	HF_FULL_ACID
} HfTransactionKind;

extern HfTransactionKind hf_transaction_kind(const HfTableDescriptor *table);

/* These give NULL for what can be read.  The first leaves Spark's formats to own_schema.h. */
extern const HfProblem *hf_table_problem(const HfTableDescriptor *table);
extern const HfProblem *hf_storage_format(const HfStorageDescriptor *storage, HfFileFormat *format);

/* The problem of a table of some kind, such as "an Iceberg table". */
extern const HfProblem *hf_unsupported_kind(const char *kind);

/* The HfParameters that the format's reader uses, for the table's storage or a partition's. */
extern List *hf_reader_properties(const HfTableDescriptor *table,
								  const HfStorageDescriptor *storage, HfFileFormat format);

/* Does it skip header or footer lines? */
extern bool hf_skips_lines(const HfTableDescriptor *table);

extern bool hf_is_compressed_text(const char *path);

/* As its input formats do, under either of its names. */
extern bool hf_names_hudi(const char *text);

#endif
