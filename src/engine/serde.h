/*
 * serde.h
 *		What a file of records asks of the SerDe that wrote them as text.
 *
 * The reader of text or of a SequenceFile finds records.  The SerDe cuts a batch of them into
 * cells, one for each wanted column, and later parses the cells of the rows that are needed.
 */
#ifndef HIVEFED_ENGINE_SERDE_H
#define HIVEFED_ENGINE_SERDE_H

#include "engine/byte_mask.h"
#include "engine/shape.h"
#include "engine/text_column.h"

/* Threads share it. */
typedef struct HfSerdeFile
{
	const struct HfSerde *serde;
	HfScanFile *scan;
	HfTextFormat format;
	HfShape **shapes;	 /* for each of scan->columns; NULL if it needs no builder */
	int32_t *wanted;	 /* for each of the layout's columns, its first in scan->columns, or -1 */
	uint32_t npositions; /* none after so many of the layout's columns is wanted */

	/* Of CSV. */
	char separator;
	char quote;
	char escape;
} HfSerdeFile;

typedef struct HfSerdeCursor
{
	const HfSerdeFile *file;
	HfTextBatch batch; /* the reader sets its chunk */
	HfField *cells;	   /* HF_BATCH_ROWS for each of scan->columns */
	HfTextColumn *columns;
	HfBuilder *builder;
	HfBuffer tokens; /* of JSON */
	HfBuffer scratch;
} HfSerdeCursor;

/* Gives the builder the value of a cell that is there. */
typedef void (*HfCellWalker)(HfSerdeCursor *cursor, HfTextColumn *column, const HfShape *shape,
							 HfField cell);

typedef struct HfSerde
{
	bool (*prepare)(HfSerdeFile *file, GError **error); /* may be NULL */

	/*
	 * Sets the cells, which arrive as missing, and may overwrite the records' bytes.  Returns the
	 * number of rows, or -1.
	 */
	int (*cut)(HfSerdeCursor *cursor, const HfField *records, uint32_t count, GError **error);

	bool cuts_to_count; /* a record may be no row */
	bool walks_scalars; /* else they are parsed as LazySimpleSerDe's */
	HfCellWalker walk;

	/* Says what scalars are, if not hf_text_format_describe().  "argument" is the HfSerdeFile. */
	bool (*describe)(const HfHiveColumn *stored, HfScanColumn *scalar, const void *argument,
					 GError **error);
} HfSerde;

extern const HfSerde hf_lazy_serde;
extern const HfSerde hf_binary_serde;
extern const HfSerde hf_csv_serde;
extern const HfSerde hf_spark_csv_serde;
extern const HfSerde hf_json_serde;

/* Fills in scan->columns.  The result lives as long as "scan". */
extern HfSerdeFile *hf_serde_open_file(HfScanFile *scan, GError **error);

extern void hf_serde_open(HfSerdeCursor *cursor, const HfSerdeFile *file);
extern void hf_serde_close(HfSerdeCursor *cursor);

static inline HfField *
hf_serde_cells(const HfSerdeCursor *cursor, uint32_t column)
{
	return cursor->cells + (size_t) cursor->file->scan->columns[column].first * HF_BATCH_ROWS;
}

/* Does nothing if the layout's column at that position is not wanted. */
static inline void
hf_serde_set_cell(const HfSerdeCursor *cursor, uint32_t position, uint32_t row, HfField cell)
{
	int32_t column = cursor->file->wanted[position];

	if (column >= 0)
		cursor->cells[(size_t) column * HF_BATCH_ROWS + row] = cell;
}

/* The first of the bytes, or the end.  Reads on into the chunk or its padding. */
static inline const char *
hf_find_any(HfField field, uint8_t first, uint8_t second, uint8_t third)
{
	for (; field.at < field.end; field.at += sizeof(HfBytes))
	{
		HfBytes bytes = hf_load_bytes(field.at);
		uint64_t mask = hf_byte_mask((bytes == first) | (bytes == second) | (bytes == third));

		if (mask != 0)
			return MIN(field.at + __builtin_ctzll(mask), field.end);
	}
	return field.end;
}

extern int hf_serde_cut(HfSerdeCursor *cursor, const HfField *records, uint32_t count,
						GError **error);

/* As HfReader's read_column(): from the cells, or else from the batch's index if it has one. */
extern bool hf_serde_read(HfSerdeCursor *cursor, uint32_t column, HfSelection selection,
						  duckdb_vector vector, GError **error);

/* Gives the builder an error that quotes the text as no value of the type. */
extern void hf_serde_reject(HfSerdeCursor *cursor, HfHiveType type, HfField text);

/* Gives the builder a scalar that Spark has written in CSV or JSON, or else an error. */
extern void hf_spark_scalar(HfSerdeCursor *cursor, HfTextColumn *column, const HfShape *shape,
							HfField text);

#endif
