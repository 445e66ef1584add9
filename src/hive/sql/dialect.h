/*
 * dialect.h
 *		Where the engine's SQL, Hive's and Spark's differ.
 */
#ifndef HIVEFED_HIVE_SQL_DIALECT_H
#define HIVEFED_HIVE_SQL_DIALECT_H

#include "core/select.h"

typedef struct HfSql HfSql;

/* Writes the select list. */
typedef void HfColumnWriter(HfSql *sql, const HfSelect *select, const void *argument);

typedef struct HfGrammar
{
	const char *system; /* for EXPLAIN's reasons */
	const char *(*type_name)(Oid type);
	void (*text)(HfSql *sql, const char *text);
	void (*expression)(HfSql *sql, const HfExpr *expr);
	void (*condition)(HfSql *sql, const HfExpr *expr);
	void (*key)(HfSql *sql, const HfExpr *expr);

	HfColumnWriter *results;
	void (*rows)(HfSql *sql, const HfSelect *select);	/* FROM and WHERE */
	void (*ending)(HfSql *sql, const HfSelect *select); /* ORDER BY and LIMIT */
} HfGrammar;

/* The flags are for those that speak HiveQL. */
typedef struct HfDialect
{
	const char *name;
	const HfGrammar *grammar;

	/* Hive 1's cost optimizer is unfit, 2 and 3's is slow over many constants, and 4 needs its own.
	 */
	size_t longest_optimized; /* statement, in bytes */

	bool is_spark;
	bool orders_floats;		/* NaN and -0 sort and group, and a FLOAT widens, as in PostgreSQL */
	bool joins_on_anything; /* and has anti joins */
	bool counts_characters; /* in substr(), rather than UTF-16 units */
	bool skips_lines;		/* the header and footer lines of text files, reliably */
	bool spells_json;		/* by to_json(), since its own text of a nested value is ambiguous */
} HfDialect;

extern const HfDialect hf_engine_dialect;
extern const HfDialect hf_hive1_dialect;
extern const HfDialect hf_hive_dialect; /* 2 and 3 */
extern const HfDialect hf_hive4_dialect;
extern const HfDialect hf_spark_dialect;

#endif
