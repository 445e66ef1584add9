/*
 * stream.h
 *		Reads some key ranges in order, one call at a time, wherever their regions are.
 */
#ifndef HIVEFED_HBASE_STREAM_H
#define HIVEFED_HBASE_STREAM_H

#include "core/connector.h"
#include "hbase/regions.h"

#define HF_KEYS_PER_CALL 500

typedef enum HfHBaseCounter
{
	HF_REMOTE_CALLS,
	HF_ROWS_FETCHED,
	HF_BYTES_FETCHED,
	HF_CALLS_REPEATED
} HfHBaseCounter;

typedef struct HfSelection
{
	Hb__Columns **columns; /* none for all */
	size_t ncolumns;
	Hb__Named *filter; /* may be NULL */
} HfSelection;

/* What to ask each region for. */
typedef struct HfScanSpec
{
	HfCluster *cluster;
	const char *table;
	HfSelection cells;

	/* If not NULL, more cells to take instead.  It may be set to NULL at any time. */
	const HfSelection *wider;

	List *attributes; /* Hb__Nameds for Phoenix's coprocessors, which no get passes */
	bool reversed;
	bool aggregates; /* the rows that come back are not the table's, so none can be resumed after */
	int reply_bytes;
	HfCounters *counters; /* may be NULL */
} HfScanSpec;

typedef struct HfStream HfStream;

/* Whole rows, in one or two blocks of cells. */
typedef struct HfRowBlocks
{
	HfBytes first;
	HfBytes second;
} HfRowBlocks;

typedef enum HfStreamState
{
	HF_STREAM_GOES_ON,
	HF_STREAM_ENDED,
	HF_STREAM_LOST /* an aggregate failed, and cannot be resumed */
} HfStreamState;

/* It lasts as long as the current memory context, and can be started again once it has ended. */
extern HfStream *hf_stream_create(const HfScanSpec *spec);

/* The ranges are normalized, and not empty. */
extern void hf_stream_start(HfStream *stream, List *ranges);

/* Asks for at most this many more rows, unless a call is under way.  Gives the call. */
extern HfCall *hf_stream_ask(HfStream *stream, int rows);

/* The rows, of which there may be none, are in the current memory context. */
extern HfStreamState hf_stream_receive(HfStream *stream, HfRowBlocks *rows, int *nrows);

#endif
