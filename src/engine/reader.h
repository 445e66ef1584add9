/*
 * reader.h
 *		What the scan asks of each file format.
 *
 * The scan opens a file once, cuts its splits into blocks and hands those to
 * threads.  A thread walks its block batch by batch.  It reads the columns that
 * have filters first, and the others only for the rows that are left.
 *
 * A reader gives values as the file holds them, and says what they are.  The scan
 * does the rest: types, calendars, zones, lengths, UTF-8, filters, partition keys
 * and counters.  It also puts the file's path in front of every error.
 */
#ifndef HIVEFED_ENGINE_READER_H
#define HIVEFED_ENGINE_READER_H

#include "engine/calendar.h"
#include "engine/storage.h"
#include "engine/vector.h"

G_BEGIN_DECLS

/* A data column that the query needs, in one file. */
typedef struct HfScanColumn
{
	uint32_t position; /* among the table's columns, and the layout's if it has that many */
	bool filtered;	   /* is hf_scan_may_match() worth asking? */
	const HfHiveColumn *target; /* the table's column, or a pick's copy of it */
	uint32_t first;				/* of the scan's columns with this position, which picks share */

	/*
	 * Values go from "stored" to "declared" to the table's type.  Preset to the layout's
	 * type, or the table's if the layout is too short; open_file() may change it.
	 */
	HfHiveType declared;

	/* The rest starts as zeros, for open_file() to set. */
	bool present;			 /* if not, the column is NULL and is never read */
	HfHiveType stored;		 /* what read_column() gives; HF_HIVE_UNREADABLE is an error */
	const char *stored_name; /* the file's type for messages, if "stored" does not tell it */
	bool valid_utf8;		 /* the reader checks strings itself */
	HfCalendar calendar;	 /* of dates and timestamps */
	const HfZone *zone;		 /* if set, timestamps are in UTC and are to be shown in this zone */
	bool finished;			 /* see hf_scan_give_finished() */
} HfScanColumn;

typedef struct HfScanFile
{
	HfEngineRequest *request;
	const HfEngineTable *table;
	const HfLayout *layout;
	const HfFileSplit *split; /* one of the file's */
	HfFile *file;			  /* never empty */
	uint32_t ncolumns;		  /* 0 for count(*) */
	HfScanColumn *columns;
	struct HfFilters *filters;	   /* the scan's own */
	duckdb_client_context context; /* for readers built on DuckDB */
	GPtrArray *allocations;
} HfScanFile;

/* These two are for open_file().  The memory is zeroed, and freed after close_file(). */
extern void *hf_scan_allocate(HfScanFile *scan, size_t size);

/* The reader gives the column in its final type, as a builder does, and skips nothing by it. */
extern void hf_scan_give_finished(HfScanFile *scan, uint32_t column);

/* The work that one thread does at a time.  Only the reader gives the fields a meaning. */
typedef struct HfBlock
{
	uint64_t index;
	uint64_t offset;
	uint64_t length;
} HfBlock;

/* Is told of a file's top-level columns in order, with types spelled as in Hive. */
typedef void (*HfColumnVisitor)(const char *name, const char *type, void *argument);

/* Functions that take a GError return NULL, false or -1 with it set.  None may throw. */
typedef struct HfReader
{
	/*
	 * Reads the footer and fills in scan->columns.  Threads share the result, and may
	 * call the next four functions on it at once.  "scan" outlives it.
	 */
	void *(*open_file)(HfScanFile *scan, GError **error);

	/* Appends an HfBlock for each block that starts within the split. */
	void (*list_blocks)(void *file, const HfFileSplit *split, GArray *blocks);

	/* Do statistics show that no row passes the filters?  May be NULL. */
	bool (*can_skip_block)(void *file, const HfBlock *block);

	/* Appends the HfByteRanges that the block needs, for a remote file.  They may be wrong. */
	void (*list_ranges)(void *file, const HfBlock *block, GArray *ranges);

	/* Returns a cursor before the block's first batch, for one thread at a time. */
	void *(*open_block)(void *file, const HfBlock *block, GError **error);

	/*
	 * Moves to the next batch and returns its rows: at most HF_BATCH_ROWS, or 0 at the
	 * end.  It may pass over rows that hf_scan_may_match() rules out.
	 */
	int (*next_batch)(void *cursor, GError **error);

	/*
	 * Decodes scan->columns[column] for at least the selected rows, of which there is
	 * one or more.  Row r of the batch goes to position r of "vector", which arrives
	 * flat, without NULLs and of the stored type.  Columns are read in any order, at
	 * most once per batch, and in some batches not at all.
	 */
	bool (*read_column)(void *cursor, uint32_t column, HfSelection selection, duckdb_vector vector,
						GError **error);

	/* The rows of the batch that exist, if some may have been deleted.  May be NULL. */
	HfSelection (*live_rows)(void *cursor);

	void (*close_block)(void *cursor);
	void (*close_file)(void *file);

	/* Called instead of open_file(), with no scan->columns.  NULL if files have no schema. */
	bool (*list_columns)(HfScanFile *scan, HfColumnVisitor visit, void *argument, GError **error);
} HfReader;

extern const HfReader hf_text_reader;
extern const HfReader hf_orc_reader;
extern const HfReader hf_parquet_reader;
extern const HfReader hf_rcfile_reader;
extern const HfReader hf_avro_reader;

/* A value of a column's stored type, in the units of vector.h. */
typedef union HfBound
{
	HfInt128 integer; /* also booleans, unscaled decimals, dates and timestamps */
	double real;
	HfText text; /* compared as unsigned bytes; need not be UTF-8 or end in a NUL */
} HfBound;

/* What statistics tell of a column in some rows.  When in doubt, leave a field false. */
typedef struct HfBounds
{
	bool no_nulls;
	bool only_nulls;
	bool has_range; /* no value, NaN aside, is below min or above max */
	HfBound min;
	HfBound max;

	/* If set, asks a Bloom filter about one value. */
	bool (*may_contain)(const HfBound *value, void *argument);
	void *argument;
} HfBounds;

/*
 * Might such rows pass the filters on scan->columns[column]?  These include what joins
 * and top-N have learned so far, so the answer can turn to false as the query runs.
 * Allows for conversions and NaN.  Safe in any thread, once open_file() has returned.
 */
extern bool hf_scan_may_match(const HfScanFile *scan, uint32_t column, const HfBounds *bounds);

G_END_DECLS

#endif
