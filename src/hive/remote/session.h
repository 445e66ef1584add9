/*
 * session.h
 *		Statements on HiveServer2, each in a session of its own.  Idle sessions are kept.
 *
 * Texts are UTF-8.
 */
#ifndef HIVEFED_HIVE_REMOTE_SESSION_H
#define HIVEFED_HIVE_REMOTE_SESSION_H

#include "core/connection.h"
#include "hive/remote/binary.h"
#include "hive/sql/dialect.h"

typedef struct HfOperation HfOperation;

/* A column of some rows.  Its bytes have been checked to hold that many values. */
typedef struct HfWireColumn
{
	ThriftType type;
	HfBytes values;
	HfBytes nulls; /* a bitmap, which may end early */
} HfWireColumn;

typedef struct HfWireRows
{
	int nrows;
	int ncolumns;
	HfWireColumn *columns;
} HfWireRows;

static inline bool
hf_wire_is_null(const HfWireColumn *column, int row)
{
	return row / 8 < column->nulls.size && (column->nulls.data[row / 8] >> row % 8 & 1);
}

/* These connect, unless the answer is known.  The product is such as "Apache Hive 3.1.3". */
extern const HfDialect *hf_remote_dialect(const HfLogin *login);
extern const char *hf_remote_product(const HfLogin *login);
extern const char *hf_remote_time_zone(const HfLogin *login);

/* Starts it without waiting.  It is cancelled with the current memory context. */
extern HfOperation *hf_operation_start(const HfLogin *login, const char *sql);

/* Valid until the next call.  There are no rows at the end, after which there may be no call. */
extern HfWireRows hf_operation_fetch(HfOperation *operation);

/* All rows of a small result, each a list of its strings, with NULL for NULL. */
extern List *hf_remote_texts(const HfLogin *login, const char *sql);

#endif
