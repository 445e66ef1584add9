/*
 * rows.h
 *		Turns rows of cells into the values that a request asks for.
 */
#ifndef HIVEFED_CELLS_ROWS_H
#define HIVEFED_CELLS_ROWS_H

#include "cells/restrictions.h"

/* What to ask a server for. */
typedef struct HfFetch
{
	List *needed;	/* HfCellNames whose values are needed */
	bool needs_all; /* also every cell that is proof of a row, for its time */
} HfFetch;

typedef struct HfDecoder
{
	HfFetch fetch;
	List *restrictions;
	bool gives_row_id;

	/* The rest is private. */
	const HfLayout *layout;
	List *outputs;
	Datum *values; /* the last row's, indexed by attnum - 1 */
	bool *isnull;
	List *cell_placements; /* sorted as cells are */
	List *unrestricted;	   /* the placements that are decoded once a row has passed */
	const HfCell **cells;  /* indexed by attnum - 1 */
	HfBytes *fields;
	int nfields;
	const HfRow *row;
	const HfPlacement *current;
} HfDecoder;

/* Are these outputs only columns and the row's id? */
extern bool hf_decoder_gives(List *outputs);

/* Decodes the columns that the request's conditions restrict, and those in its groups and outputs.
 */
extern HfDecoder *hf_decoder_create(const HfRequest *request);

/* False if the cells make no row, or one that a restriction rejects.  Values point into no cell. */
extern bool hf_decoder_read(HfDecoder *decoder, const HfRow *row);

/* The bytes of a row's cells that the decoder needs, less those of the others. */
extern int64 hf_decoder_surplus(const HfDecoder *decoder, const HfRow *row);

/* Adds the row that was just read.  Gives where its HF_ROW_ID goes, if that is an output. */
extern Datum *hf_decoder_add_row(const HfDecoder *decoder, HfBatch *batch);

/* An error context callback for an HfDecoder, which names the column and the row. */
extern void hf_decoder_describe(void *arg);

/* The time of the newest cell that is proof of the row. */
extern int64 hf_row_time(const HfLayout *layout, const HfRow *row);

#endif
