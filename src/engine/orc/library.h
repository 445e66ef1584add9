/*
 * library.h
 *		Apache's liborc, for C.
 *
 * A "field" is one of a file's types, counted in prefix order from its root.  Threads
 * may share an HfOrcFile.
 */
#ifndef HIVEFED_ENGINE_ORC_LIBRARY_H
#define HIVEFED_ENGINE_ORC_LIBRARY_H

#include "engine/error.h"
#include "engine/storage.h"
#include "engine/vector.h"

G_BEGIN_DECLS

typedef struct HfOrcFile HfOrcFile;
typedef struct HfOrcRows HfOrcRows;
typedef struct HfOrcStatistics HfOrcStatistics;

/* The format's codes for the programs that write it. */
typedef enum HfOrcWriter
{
	HF_ORC_WRITER_JAVA,
	HF_ORC_WRITER_CPP,
	HF_ORC_WRITER_PRESTO,
	HF_ORC_WRITER_GO,
	HF_ORC_WRITER_TRINO
} HfOrcWriter;

/* The format's codes for calendars. */
typedef enum HfOrcCalendar
{
	HF_ORC_CALENDAR_ABSENT,
	HF_ORC_CALENDAR_HYBRID,
	HF_ORC_CALENDAR_PROLEPTIC
} HfOrcCalendar;

typedef struct HfOrcField
{
	const char *name;
	const char *type_name;
	HfHiveType type; /* a decimal of Hive 0.11 has length 0 */
} HfOrcField;

typedef struct HfOrcStripe
{
	uint64_t offset;
	uint64_t first_row;
	uint64_t rows;
	bool has_index;
	uint64_t index_length; /* from the stripe's start */
	HfByteRange footer;
} HfOrcStripe;

typedef struct HfOrcFooter
{
	uint32_t writer; /* HfOrcWriter, or one that we do not know */
	uint32_t writer_version;
	uint64_t calendar; /* HfOrcCalendar */
	bool encrypted;
	uint64_t rows;
	uint64_t group_rows; /* of a row group; 0 if there are none */
	uint32_t nfields;
	const HfOrcField *fields;
	const HfHiveColumn *root; /* a struct; ids are fields */
	uint64_t nstripes;
	const HfOrcStripe *stripes;
} HfOrcFooter;

extern HfOrcFile *hf_orc_open(HfFile *file, GError **error);
extern void hf_orc_close(HfOrcFile *file);
extern const HfOrcFooter *hf_orc_footer(const HfOrcFile *file);

/* As Java names it; empty if the stripe names none.  g_free() it. */
extern char *hf_orc_stripe_zone(HfOrcFile *file, uint64_t stripe, GError **error);

/* Appends the HfByteRanges of these fields' streams.  It reads the stripe's footer. */
extern void hf_orc_list_streams(HfOrcFile *file, uint64_t stripe, const uint32_t *fields,
								uint32_t nfields, GArray *ranges);

/* One field of one batch, with no count if it is not read.  Valid until the next call on the rows.
 */
typedef struct HfOrcValues
{
	uint64_t count;
	const char *not_null; /* a byte per row; NULL if no row is NULL */

	/*
	 * BOOLEAN, TINYINT				int8_t
	 * DATE							int64_t
	 * DECIMAL						int64_t for 1 to 18 digits, else HfOrcInt128
	 * TIMESTAMP, TIMESTAMPTZ		int64_t seconds, as if the writer's zone were UTC
	 * strings						char *, or int64_t codes if there is a dictionary
	 * UNION						uint8_t tags
	 * the others					as vector.h has them
	 */
	const void *values;

	/*
	 * Strings' lengths, nanoseconds, the scales that decimals had in the file, or where the parts
	 * of an array, a map or a union start in their own batches.
	 */
	const int64_t *extras;

	/* The batch's strings, or the dictionary's, one after another. */
	const char *bytes;
	uint64_t nbytes;

	/* The same for all of a stripe.  Entry i ends where entry i + 1 starts. */
	const int64_t *dictionary_offsets; /* NULL if there is no dictionary */
	uint64_t dictionary_size;
} HfOrcValues;

typedef struct HfOrcInt128
{
	int64_t high;
	uint64_t low;
} HfOrcInt128;

/* Reads some fields of one stripe, with all within them.  Decimals of Hive 0.11 are cut to
 * "legacy_scale". */
extern HfOrcRows *hf_orc_rows_open(HfOrcFile *file, uint64_t stripe, const uint32_t *fields,
								   uint32_t nfields, int legacy_scale, GError **error);
extern void hf_orc_rows_close(HfOrcRows *rows);

/* "row" counts from the start of the file. */
extern bool hf_orc_rows_seek(HfOrcRows *rows, uint64_t row, GError **error);

/* Decodes exactly "count" rows, at most HF_BATCH_ROWS. */
extern bool hf_orc_rows_next(HfOrcRows *rows, uint32_t count, GError **error);
extern HfOrcValues hf_orc_rows_values(HfOrcRows *rows, uint32_t field);

/* Keeps the bytes of a string field's batch, or of its dictionary, where they are. */
extern GBytes *hf_orc_rows_keep_strings(HfOrcRows *rows, uint32_t field);

/* A minimum or maximum.  Which part is set depends on the field's type. */
typedef struct HfOrcLimit
{
	HfInt128 integer; /* also days, milliseconds, and a decimal's digits */
	int scale;
	double real;
	HfText text;
} HfOrcLimit;

typedef struct HfOrcSummary
{
	uint64_t stripe_rows; /* by the statistics' own count */
	uint64_t values;	  /* that are not NULL */
	bool has_null;
	HfHiveKind range_kind; /* BIGINT, DOUBLE, DECIMAL, STRING, DATE, TIMESTAMP, or UNREADABLE */
	HfOrcLimit min;
	HfOrcLimit max;
	double sum; /* of floating-point values; NaN if unknown */
} HfOrcSummary;

#define HF_ORC_WHOLE_STRIPE UINT64_MAX

/* NULL if there are none, or they cannot be read: the rows can still be. */
extern HfOrcStatistics *hf_orc_statistics_open(HfOrcFile *file, uint64_t stripe, bool with_groups);
extern void hf_orc_statistics_close(HfOrcStatistics *statistics);

/* "group" is a row group of the stripe, or HF_ORC_WHOLE_STRIPE.  False if there are none. */
extern bool hf_orc_statistics_summary(const HfOrcStatistics *statistics, uint32_t field,
									  uint64_t group, HfOrcSummary *summary);

G_END_DECLS

#endif
