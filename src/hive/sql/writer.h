/*
 * writer.h
 *		Writes requests as SQL that means what they mean in PostgreSQL.
 *
 * The writer is also the allow-list: what it cannot say exactly, it refuses, and
 * that stays in PostgreSQL.  Whatever it takes with a parameter, it must take with
 * any constant in that place.
 *
 * The dialect chooses between the parts for the engine, which are here, and those of hiveql.h.
 */
#ifndef HIVEFED_HIVE_SQL_WRITER_H
#define HIVEFED_HIVE_SQL_WRITER_H

#include "lib/stringinfo.h"

#include "core/connector.h"
#include "hive/sql/dialect.h"

/* A part of a nested column, which the scan of an input gives as a further column. */
typedef struct HfSqlPick
{
	int input;
	const char *name;
	const char *words; /* that follow the name in its argument */
} HfSqlPick;

struct HfSql
{
	const HfDialect *dialect;
	List *inputs;		 /* HfSqlInputs, for HiveQL */
	const HfSelect *top; /* whose rows are the result */

	StringInfoData text; /* in the database's encoding */
	bool refused;
	const char *reason; /* for that, as a clause for EXPLAIN */
	int nodes;			/* written so far */

	/*
	 * Decimals of up to 18 digits are several times faster than wider ones.  With "narrow",
	 * a result that could be wider is computed in 18 digits, which raises an error if it
	 * does overflow; "narrowed" tells that this was done.
	 */
	bool narrow;
	bool narrowed;

	/* The first select that sends no row before it has seen all; "narrow" holds within it. */
	const HfSelect *blocking;

	bool in_subquery;  /* of an expression, or a lateral one */
	bool in_full_join; /* within that */

	List *aliased;		 /* HfFroms; the nth is called tn */
	List *picks;		 /* HfSqlPicks */
	List *shared;		 /* HfSelects; the nth is called wn */
	StringInfoData with; /* their definitions */
};

/* statement.c */
extern HfSql *hf_sql_make(const HfDialect *dialect);
extern void hf_sql_request(HfSql *sql, const HfRequest *request, bool narrow);
extern void hf_sql_results(HfSql *sql, const HfSelect *select, const void *unused);
extern void hf_sql_rows(HfSql *sql, const HfSelect *select);
extern void hf_sql_ending(HfSql *sql, const HfSelect *select);
extern HfSql *hf_sql_statement(const HfRequest *request, bool narrow);
extern bool hf_sql_can_write(const HfExpr *condition);
extern void hf_sql_select(HfSql *sql, const HfSelect *select, HfColumnWriter *columns,
						  const void *argument);
extern void hf_sql_nested_select(HfSql *sql, const HfSelect *select, HfColumnWriter *columns,
								 const void *argument);
extern void hf_sql_sort_key(HfSql *sql, const HfSortKey *key);
extern void hf_sql_subquery(HfSql *sql, const HfExpr *expr);

/* from.c */
extern void hf_sql_from(HfSql *sql, const HfFrom *from);
extern int hf_sql_alias(HfSql *sql, const HfFrom *from);

/*
 * expression.c
 *
 * hf_sql_write() copies the template, with the next argument in the place of each of
 *		%e	an expression
 *		%c	an expression, where it only matters whether it is true
 *		%p	an expression; a char(n) with its padding
 *		%k	an expression, as a key to group or sort by
 *		%x	a numeric, in a form that the engine's numeric_ functions read with its scale
 *		%f	a numeric, as these functions give one
 *		%t	a type, by its OID
 *		%s	a string, as it is
 *		%q	a string, as a literal
 *		%d	an int
 */
extern void hf_sql_write(HfSql *sql, const char *template, ...);
extern void hf_sql_write_list(HfSql *sql, const char *template, List *expressions,
							  const char *separator);
extern void hf_sql_expression(HfSql *sql, const HfExpr *expr);
extern void hf_sql_key(HfSql *sql, const HfExpr *expr);
extern void hf_sql_text(HfSql *sql, const char *text);
extern void hf_sql_require(HfSql *sql, bool condition);
extern void hf_sql_require_for(HfSql *sql, bool condition, const char *reason);

/* The nth operand, in the type of its parent. */
extern void hf_sql_operand(HfSql *sql, const HfExpr *parent, int n);

/* cast.c */
extern void hf_sql_cast(HfSql *sql, const HfExpr *cast);

/* Ends a "CAST(x" with the expression's own type. */
extern void hf_sql_cast_target(HfSql *sql, const HfExpr *expr);

/* aggregate.c */
extern void hf_sql_aggregate(HfSql *sql, const HfExpr *aggregate);
extern void hf_sql_window_function(HfSql *sql, const HfExpr *call);

/* With the aggregate's DISTINCT, filter and window.  The template may take "arg" twice. */
extern void hf_sql_aggregate_call(HfSql *sql, const char *function, const HfExpr *aggregate,
								  const char *template, const HfExpr *arg);

/* calls.c */
extern void hf_sql_require_plain_substring(HfSql *sql, const HfExpr *expr);
extern void hf_sql_call(HfSql *sql, const HfExpr *call);
extern void hf_sql_substring(HfSql *sql, const HfExpr *expr);
extern void hf_sql_date_function(HfSql *sql, const HfExpr *expr);

/* The locale that the engine's text_ functions need for LC_COLLATE or LC_CTYPE. */
extern const char *hf_sql_locale(HfSql *sql, Oid collation, int category);

/* picks.c */
extern void hf_sql_pick(HfSql *sql, const HfExpr *pick);
extern void hf_sql_some(HfSql *sql, const HfExpr *some);

/* The table function, with the picks that are known so far. */
extern void hf_sql_scan(HfSql *sql, int input);

/* The value, or a cheaper one that is NULL in the same rows. */
extern const HfExpr *hf_null_witness(const HfExpr *value);

/* Of an element of an array; -1 if it is not known. */
extern int32 hf_element_typmod(const HfExpr *pick);

/* regex.c */
extern void hf_sql_regex_match(HfSql *sql, const HfExpr *call, bool ignores_case);

/* condition.c */
extern bool hf_sql_later_can_fail(List *arms);
extern void hf_sql_connective(HfSql *sql, const HfExpr *expr);
extern void hf_sql_conditions(HfSql *sql, List *conditions);
extern void hf_sql_comparison(HfSql *sql, const HfExpr *expr);
extern void hf_sql_any(HfSql *sql, const HfExpr *expr);
extern void hf_sql_in(HfSql *sql, const HfExpr *expr);
extern void hf_sql_like(HfSql *sql, const HfExpr *expr);

extern const char *hf_sql_operator(HfExprKind comparison);
extern bool hf_sql_compares_bytes(const HfExpr *comparison);

/* Adds the HfFroms whose columns it uses. */
extern void hf_sql_add_sources(List **sources, const HfExpr *expr);

/* A pattern of LIKE as a regular expression.  "backtracks" keeps such a matcher's time in bounds.
 */
extern char *hf_sql_like_regex(const char *pattern, bool backtracks);

/* Do the database and the engine agree on what a character is? */
extern bool hf_sql_characters_agree(void);

/* literal.c */
extern const char *hf_sql_type_name(Oid type);
extern char *hf_sql_value_text(Oid type, Datum value);
extern void hf_sql_quote(HfSql *sql, const char *text, char quote);
extern void hf_sql_literal(HfSql *sql, const HfExpr *value);

#endif
