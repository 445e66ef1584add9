/*
 * statement.c
 *		Writes the SELECT for a request, and those within it.
 */
#include "postgres.h"

#include "hive/sql/decimal.h"

/* DuckDB refuses a LIMIT or OFFSET from here on; no table has as many rows. */
#define MAX_ROW_COUNT ((INT64CONST(1) << 61))

HfSql *
hf_sql_make(const HfDialect *dialect)
{
	HfSql *sql = palloc0(sizeof(HfSql));

	sql->dialect = dialect;
	initStringInfo(&sql->text);
	initStringInfo(&sql->with);
	return sql;
}

bool
hf_sql_can_write(const HfExpr *condition)
{
	HfSql *sql = hf_sql_make(&hf_engine_dialect);

	hf_sql_write(sql, "%e", condition);
	pfree(sql->text.data);
	return !sql->refused;
}

static void
write_groups(HfSql *sql, const HfSelect *select)
{
	ListCell *set;

	if (select->group_by && !select->grouping_sets)
	{
		hf_sql_write(sql, " GROUP BY ");
		hf_sql_write_list(sql, "%k", select->group_by, ", ");
	}
	foreach(set, select->grouping_sets)
	{
		List *keys = NIL;
		ListCell *key;

		foreach(key, select->group_by)
		{
			if (list_member_int(lfirst(set), foreach_current_index(key)))
				keys = lappend(keys, lfirst(key));
		}
		hf_sql_write(sql, set == list_head(select->grouping_sets) ? " GROUP BY GROUPING SETS (("
																  : ", (");
		hf_sql_write_list(sql, "%k", keys, ", ");
		hf_sql_write(sql, lnext(select->grouping_sets, set) ? ")" : "))");
	}
}

void
hf_sql_sort_key(HfSql *sql, const HfSortKey *key)
{
	hf_sql_require_for(sql, hf_collation_orders_bytewise(key->collation),
					   "the engine sorts text only under the collation \"C\"");
	hf_sql_write(sql, "%k%s NULLS %s", key->value, key->descending ? " DESC" : "",
				 key->nulls_first ? "FIRST" : "LAST");
}

static void
write_order(HfSql *sql, List *keys)
{
	const char *lead = " ORDER BY ";
	ListCell *cell;

	foreach(cell, keys)
	{
		const HfSortKey *key = lfirst(cell);

		if (hf_expr_is_value(key->value))
			continue;
		hf_sql_write(sql, lead);
		hf_sql_sort_key(sql, key);
		lead = ", ";
	}
}

static void
write_row_count(HfSql *sql, const char *keyword, int64 count)
{
	hf_sql_write(sql, " %s %s", keyword,
				 count == HF_COUNT_UNKNOWN ? "?"
										   : psprintf(INT64_FORMAT, Min(count, MAX_ROW_COUNT)));
}

static void
write_no_columns(HfSql *sql, const HfSelect *select)
{
	hf_sql_write(sql, select->grouped ? "count(*)" : "true");
}

void
hf_sql_rows(HfSql *sql, const HfSelect *select)
{
	if (select->from)
	{
		hf_sql_write(sql, " FROM ");
		hf_sql_from(sql, select->from);
	}
	hf_sql_write(sql, select->conditions ? " WHERE " : "");
	hf_sql_conditions(sql, select->conditions);
}

void
hf_sql_ending(HfSql *sql, const HfSelect *select)
{
	write_order(sql, select->order_by);
	if (select->limit != -1)
		write_row_count(sql, "LIMIT", select->limit);
	if (select->offset != 0)
		write_row_count(sql, "OFFSET", select->offset);
}

/* "columns" is NULL where there are none, which SQL does not allow. */
void
hf_sql_select(HfSql *sql, const HfSelect *select, HfColumnWriter *columns, const void *argument)
{
	bool narrow = sql->narrow;

	sql->narrow |= select == sql->blocking;
	hf_sql_write(sql, select->distinct_on ? "SELECT DISTINCT ON (" : "SELECT ");
	hf_sql_write_list(sql, "%k", select->distinct_on, ", ");
	hf_sql_write(sql, select->distinct_on ? ") " : "");
	if (columns)
		columns(sql, select, argument);
	else
		write_no_columns(sql, select);
	sql->dialect->grammar->rows(sql, select);
	write_groups(sql, select);
	sql->dialect->grammar->ending(sql, select);
	sql->narrow = narrow;
}

void
hf_sql_nested_select(HfSql *sql, const HfSelect *select, HfColumnWriter *columns,
					 const void *argument)
{
	bool in_subquery = sql->in_subquery;

	sql->in_subquery = true;
	hf_sql_select(sql, select, columns, argument);
	sql->in_subquery = in_subquery;
}

static void
write_subquery_value(HfSql *sql, const HfSelect *select, const void *subquery)
{
	hf_sql_write(sql, hf_is_free(subquery) ? "%f" : "%e", linitial(select->outputs));
}

void
hf_sql_subquery(HfSql *sql, const HfExpr *expr)
{
	hf_sql_write(sql, expr->kind == HF_EXISTS ? "EXISTS (" : "(");
	hf_sql_nested_select(sql, expr->select, expr->kind == HF_EXISTS ? NULL : write_subquery_value,
						 expr);
	hf_sql_write(sql, ")");
}

void
hf_sql_results(HfSql *sql, const HfSelect *select, const void *unused)
{
	ListCell *cell;

	if (!select->outputs)
		write_no_columns(sql, select);
	foreach(cell, select->outputs)
	{
		hf_sql_write(sql, cell == list_head(select->outputs) ? "" : ", ");
		hf_sql_write(sql, hf_is_uniform(lfirst(cell)) ? "%p" : "numeric_text(%x)", lfirst(cell));
	}
}

static bool
is_key_or_aggregate(const HfSelect *select, const HfExpr *expr)
{
	ListCell *cell;

	foreach(cell, select->group_by)
	{
		if (hf_expr_equal(lfirst(cell), expr))
			return hf_is_uniform(expr);
	}
	return hf_expr_is_aggregate(expr);
}

static bool
ends_with_groups(const HfSelect *select)
{
	ListCell *cell;

	foreach(cell, select->outputs)
	{
		if (!is_key_or_aggregate(select, lfirst(cell)))
			return false;
	}
	foreach(cell, select->order_by)
	{
		if (!is_key_or_aggregate(select, ((HfSortKey *) lfirst(cell))->value))
			return false;
	}
	return !select->having;
}

static const HfSelect *
select_on_one_table(HfSql *sql, const HfRequest *request)
{
	HfSelect *select = palloc(sizeof(HfSelect));

	*select = (HfSelect){.from = hf_from_make(HF_FROM_TABLE, NULL, NIL),
						 .conditions = request->conditions,
						 .grouped = request->grouped,
						 .group_by = request->group_by,
						 .having = request->having,
						 .order_by = request->order_by,
						 .offset = request->offset,
						 .limit = request->limit,
						 .outputs = request->outputs};
	if (select->grouped && !ends_with_groups(select))
		hf_sql_require(sql, hf_select_separate_groups(select));
	return select;
}

static const HfSelect *
first_blocking(const HfSelect *select)
{
	if (select->grouped || select->order_by)
		return select;
	if (select->from && select->from->kind == HF_FROM_UNION_ALL &&
		list_length(select->from->selects) == 1)
		return first_blocking(linitial(select->from->selects));
	return NULL;
}

void
hf_sql_request(HfSql *sql, const HfRequest *request, bool narrow)
{
	const HfSelect *select = request->select ? request->select : select_on_one_table(sql, request);

	sql->top = select;
	sql->blocking = narrow ? first_blocking(select) : NULL;
	hf_sql_select(sql, select, sql->dialect->grammar->results, NULL);
	if (sql->shared)
	{
		appendStringInfo(&sql->with, " %s", sql->text.data);
		sql->text = sql->with;
	}
	if (sql->refused && !sql->reason)
		sql->reason = psprintf("%s's result could differ", sql->dialect->grammar->system);
}

HfSql *
hf_sql_statement(const HfRequest *request, bool narrow)
{
	HfSql *sql = hf_sql_make(&hf_engine_dialect);
	List *picks;

	hf_sql_request(sql, request, narrow);
	if (!sql->picks || sql->refused)
		return sql;

	/* Some may have been met only after their table was written. */
	picks = sql->picks;
	sql = hf_sql_make(&hf_engine_dialect);
	sql->picks = picks;
	hf_sql_request(sql, request, narrow);
	return sql;
}
