/*
 * hiveql.h
 *		The writer's parts for HiveServer2 and Spark.
 *
 * A char(n) is a STRING without its padding.  A timestamp is a STRING of fixed width too, since
 * Hive keeps nanoseconds, and some servers order timestamps as instants in their own zone.
 */
#ifndef HIVEFED_HIVE_SQL_HIVEQL_H
#define HIVEFED_HIVE_SQL_HIVEQL_H

#include "nodes/bitmapset.h"

#include "hive/sql/decimal.h"

/* A table that a request reads.  Texts are in the database's encoding. */
typedef struct HfSqlInput
{
	const char *database;
	const char *name;
	const char **types; /* by attnum - 1, as Hive spells them */
	Bitmapset *keys;	/* the attnums of partition keys */
	const char *default_partition;
	const HfExpr *partitions; /* a condition that chooses them; may be NULL */

	Bitmapset *used; /* attnums; set by the writer */
} HfSqlInput;

/* hiveql_statement.c */
extern HfSql *hf_hiveql_statement(const HfRequest *request, const HfDialect *dialect, List *inputs);
extern void hf_hiveql_results(HfSql *sql, const HfSelect *select, const void *unused);
extern void hf_hiveql_subquery(HfSql *sql, const HfFrom *from);
extern void hf_hiveql_ending(HfSql *sql, const HfSelect *select);

/* hiveql_from.c */
extern void hf_hiveql_rows(HfSql *sql, const HfSelect *select);

/* hiveql_value.c */
extern const char *hf_hiveql_type_name(Oid type);
extern void hf_hiveql_text(HfSql *sql, const char *text);
extern char *hf_hiveql_name(const char *name);
extern void hf_hiveql_literal(HfSql *sql, const HfExpr *value, HfDecimal decimal);
extern void hf_hiveql_column(HfSql *sql, const HfExpr *column);
extern void hf_hiveql_stored_column(HfSql *sql, const HfExpr *column);
extern HfSqlInput *hf_hiveql_input(List *inputs, const HfExpr *column);

/* The table's column that the expression only passes on, or NULL. */
extern const HfExpr *hf_hiveql_origin(const HfExpr *expr);

/* Refuses a value that can only be fetched, counted and tested for NULL. */
extern void hf_hiveql_require_computable(HfSql *sql, const HfExpr *expr);

/* For a date or timestamp constant: below, within or above the years 1 to 9999, as -1, 0 or 1. */
extern int hf_hiveql_era(const HfExpr *constant);

/* hiveql_expression.c */
extern void hf_hiveql_expression(HfSql *sql, const HfExpr *expr);
extern void hf_hiveql_key(HfSql *sql, const HfExpr *expr);

/* hiveql_condition.c: what is written is true just where the condition is, and else maybe NULL. */
extern void hf_hiveql_condition(HfSql *sql, const HfExpr *condition);
extern void hf_hiveql_conditions(HfSql *sql, List *conditions);
extern void hf_hiveql_truth_value(HfSql *sql, const HfExpr *condition);

#endif
