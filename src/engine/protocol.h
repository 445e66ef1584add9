/*
 * protocol.h
 *		What a backend and its hivefed-engine say to each other.
 *
 * Both ends come from one build and run on one machine, so numbers are in
 * native byte order.  A "string" is a uint32 length, that many bytes and a NUL.
 *
 * The engine is started as
 *
 *		hivefed-engine PROTOCOL_VERSION THREADS MEMORY_MB SPILL_DIRECTORY SPILL_KB
 *
 * with a control socket on descriptor HF_ENGINE_CONTROL_FD, and exits when that
 * socket closes.  For each query the backend sends one byte on it, with a new
 * stream socket attached (SCM_RIGHTS).  Any number of streams may be open at a
 * time.  A stream carries one REQUEST, then BATCH messages, then DONE or ERROR.
 * Closing it cancels the query.
 */
#ifndef HIVEFED_ENGINE_PROTOCOL_H
#define HIVEFED_ENGINE_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

#define HF_ENGINE_PROTOCOL_VERSION 1
#define HF_ENGINE_CONTROL_FD 3

/* No message is longer; PostgreSQL cannot allocate more at once. */
#define HF_ENGINE_MAX_MESSAGE ((1 << 30) - 64)

typedef enum HfMessageKind
{
	/*
	 * string sql
	 * string wide_sql	run instead if sql overflows before its first row; may be empty
	 * uint32 tables	sql reads the nth as hive_scan(n), or its files' columns as
	 *					hive_file_columns(n); then for each:
	 *		schema
	 *		uint32 splits, then each split
	 *
	 * schema:
	 *		string	table name, for messages
	 *		storage	where its files are
	 *		columns	the table's data columns
	 *		columns	its partition keys
	 *		uint32	layouts, then for each:
	 *			uint32	HfFileFormat
	 *			columns	the data columns as the partitions of this layout declare them
	 *			uint32	properties, then for each: string key, string value
	 *
	 * storage:
	 *		uint32 settings of storage/settings.h, then for each: string key, string value
	 *
	 * columns:
	 *		uint32 count, then for each: string name, HfHiveType, and a nested type's parts likewise
	 *
	 * split:
	 *		uint32	layout
	 *		string	path
	 *		uint64	file size, version, offset, length
	 *		for each partition key: uint32 is_null, string that DuckDB casts to the value
	 *
	 * A split owns the row groups, stripes or lines that start within its range.
	 */
	HF_MESSAGE_REQUEST = 1,

	/*
	 * HfScanCounters so far, uint32 rows, uint32 columns, then for each column an
	 * HfBatchColumn, a byte per row (1 for NULL) if has_nulls, and the values.
	 * Each of these parts is padded to a multiple of 8 bytes.
	 * One without rows and columns only tells of progress.
	 */
	HF_MESSAGE_BATCH,

	/* HfScanCounters */
	HF_MESSAGE_DONE,

	/* uint32 HfEngineError, string message, string detail, string hint; all UTF-8 */
	HF_MESSAGE_ERROR
} HfMessageKind;

typedef struct HfMessageHeader
{
	uint32_t kind;
	uint32_t length; /* of what follows */
} HfMessageHeader;

typedef enum HfFileFormat
{
	HF_FORMAT_TEXT,
	HF_FORMAT_PARQUET,
	HF_FORMAT_ORC,
	HF_FORMAT_CSV,
	HF_FORMAT_JSON,
	HF_FORMAT_SPARK_CSV,
	HF_FORMAT_SPARK_JSON,
	HF_FORMAT_SEQUENCE, /* with the rows of HF_FORMAT_TEXT */
	HF_FORMAT_SEQUENCE_JSON,
	HF_FORMAT_RC_TEXT,
	HF_FORMAT_RC_BINARY,
	HF_FORMAT_AVRO,
	HF_FORMAT_BY_MAGIC /* Parquet or ORC, as each file's first bytes say */
} HfFileFormat;

/* Are its rows lines of text? */
static inline bool
hf_format_has_lines(HfFileFormat format)
{
	return format == HF_FORMAT_TEXT || (format >= HF_FORMAT_CSV && format <= HF_FORMAT_SPARK_JSON);
}

static inline bool
hf_format_is_columnar(HfFileFormat format)
{
	return format == HF_FORMAT_PARQUET || format == HF_FORMAT_ORC || format == HF_FORMAT_BY_MAGIC;
}

/*
 * A layout's properties are Hive's own SerDe and table parameters, merged in
 * Hive's order of precedence, and these.
 */

/* Major version of the metastore, "1" to "4"; absent in a warehouse directory. */
#define HF_PROPERTY_HIVE_VERSION "hivefed.hive.version"
/* The zone for Parquet timestamps whose file names none. */
#define HF_PROPERTY_TIME_ZONE "hivefed.time.zone"
/* Set in Hive by the user: "true" or "false", for files that do not name their calendar. */
#define HF_PROPERTY_PROLEPTIC "hivefed.proleptic.gregorian"
/* "true" if Hive runs with hive.lazysimple.extended_boolean_literal, which no table records. */
#define HF_PROPERTY_EXTENDED_BOOLEANS "hivefed.extended.booleans"

/* "true" for Spark's own tables, whose files are read as Spark reads them. */
#define HF_PROPERTY_SPARK "hivefed.spark"

/* The text of an Avro table's schema, if it has one of its own. */
#define HF_PROPERTY_AVRO_SCHEMA "hivefed.avro.schema"

/* Only in full ACID tables: the highest visible write id, then the invisible ones, with commas. */
#define HF_PROPERTY_WRITE_IDS "hivefed.acid.write.ids"

/*
 * A partition's files of delete events, if it has any, and then also its other files in the
 * order in which their rows are numbered.  Each is "SIZE PATH" and a NUL.
 */
#define HF_PROPERTY_DELETE_FILES "hivefed.acid.delete.files"
#define HF_PROPERTY_DATA_FILES "hivefed.acid.data.files"

/* Hive's types, and what hive_scan() gives for each. */
typedef enum HfHiveKind
{
	HF_HIVE_BOOLEAN,	  /* BOOLEAN */
	HF_HIVE_TINYINT,	  /* SMALLINT */
	HF_HIVE_SMALLINT,	  /* SMALLINT */
	HF_HIVE_INT,		  /* INTEGER */
	HF_HIVE_BIGINT,		  /* BIGINT */
	HF_HIVE_FLOAT,		  /* FLOAT */
	HF_HIVE_DOUBLE,		  /* DOUBLE */
	HF_HIVE_DECIMAL,	  /* DECIMAL(length, scale) */
	HF_HIVE_STRING,		  /* VARCHAR, valid UTF-8 */
	HF_HIVE_VARCHAR,	  /* VARCHAR, cut to length characters */
	HF_HIVE_CHAR,		  /* VARCHAR, cut likewise and without trailing spaces */
	HF_HIVE_STRING_BYTES, /* BLOB: a STRING that the foreign table declares as bytea */
	HF_HIVE_BINARY,		  /* BLOB */
	HF_HIVE_DATE,		  /* DATE */
	HF_HIVE_TIMESTAMP,	  /* TIMESTAMP, rounded down to the microsecond */
	HF_HIVE_TIMESTAMPTZ,  /* TIMESTAMP, in UTC */
	HF_HIVE_UNREADABLE,	  /* unknown: holds its position, and is never selected */

	/* A BLOB with PostgreSQL's own value, less its varlena header: an array, or else a jsonb. */
	HF_HIVE_FLAT_ARRAY, /* its part is a scalar */
	HF_HIVE_ARRAY,
	HF_HIVE_MAP, /* its parts are a scalar key and a value */
	HF_HIVE_STRUCT,
	HF_HIVE_UNION,
	HF_HIVE_ANY_NESTED /* in a warehouse directory: whatever each file has */
} HfHiveKind;

/* The most containers within each other. */
#define HF_MAX_NESTING 64

static inline bool
hf_kind_is_nested(uint32_t kind)
{
	return kind > HF_HIVE_UNREADABLE;
}

typedef struct HfHiveType
{
	uint32_t kind;
	uint32_t length; /* characters, a decimal's digits, or a nested type's parts */
	uint32_t scale;
} HfHiveType;

/*
 * Values arrive as PostgreSQL stores them, so that the backend, which has one
 * core, only points at them.  Dates and timestamps count from 2000-01-01.
 */
typedef enum HfWireType
{
	HF_WIRE_BOOL,
	HF_WIRE_INT16,
	HF_WIRE_INT32,
	HF_WIRE_INT64,
	HF_WIRE_FLOAT,
	HF_WIRE_DOUBLE,
	HF_WIRE_DATE,
	HF_WIRE_TIMESTAMP,

	/*
	 * A uint32 per row, padded to 8 bytes as a whole, gives the offset of that
	 * row's varlena from the start of the values.  A varlena has a one-byte header,
	 * or an aligned four-byte one.  Rows may share one.
	 */
	HF_WIRE_NUMERIC, /* from DECIMAL and HUGEINT */
	HF_WIRE_TEXT,	 /* valid UTF-8 without NUL; also a numeric that no DECIMAL holds */
	HF_WIRE_BYTES
} HfWireType;

typedef struct HfBatchColumn
{
	uint16_t type; /* HfWireType */
	uint16_t has_nulls;
	uint32_t length; /* of the values, with their padding */
} HfBatchColumn;

/*
 * A block is a Parquet row group, a range of a text file, or an ORC stripe (part of one, if it
 * has a million rows or more).  ORC row groups that are skipped within a block count as skipped
 * too.
 */
typedef struct HfScanCounters
{
	uint64_t blocks_read;
	uint64_t blocks_skipped;
	uint64_t bytes_read;

	/* The lengths of the splits whose scans have begun, and how much of them is read or skipped. */
	uint64_t bytes_total;
	uint64_t bytes_done;
} HfScanCounters;

/* Also the codes of the engine's GError domain. */
typedef enum HfEngineError
{
	HF_ERROR_INTERNAL, /* the backend starts a new engine after this one */
	HF_ERROR_MEMORY,   /* and after this one */
	HF_ERROR_IO,
	HF_ERROR_DAMAGED_FILE,
	HF_ERROR_UNSUPPORTED,
	HF_ERROR_TYPE_MISMATCH,
	HF_ERROR_ENCODING,
	HF_ERROR_OUT_OF_RANGE,
	HF_ERROR_SYNTAX, /* of a text that is cast */
	HF_ERROR_DIVISION_BY_ZERO,
	HF_ERROR_CARDINALITY,
	HF_ERROR_SPILL_LIMIT,
	HF_ERROR_MISSING, /* a file or directory */
	HF_ERROR_EXISTS,
	HF_ERROR_DENIED,
	HF_ERROR_UNREACHABLE /* a remote store */
} HfEngineError;

#endif
