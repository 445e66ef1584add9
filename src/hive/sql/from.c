/*
 * from.c
 *		Writes FROM: tables, joins, subqueries and set operations.
 *
 * A subquery's columns are called c1, c2 and so on.  Where the scale of one varies, s1 or s2 has
 *it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "hive/sql/decimal.h"

/* Counted from 1; 0 if it is not in the list. */
static int
place_in(const List *list, const void *item)
{
	for (int i = 0; i < list_length(list); i++)
	{
		if (list_nth(list, i) == item)
			return i + 1;
	}
	return 0;
}

int
hf_sql_alias(HfSql *sql, const HfFrom *from)
{
	sql->aliased = list_append_unique_ptr(sql->aliased, unconstify(HfFrom *, from));
	return place_in(sql->aliased, from);
}

/*
 * A join passes its other side's values down to the scan as a filter, and DuckDB lets them
 * through steps that choose rows.  A function around the column stops that.
 */
static bool
must_hide(const HfSelect *select, const HfExpr *value)
{
	ListCell *cell;

	if (select->limit != -1 || select->offset != 0)
		return true;
	foreach(cell, select->distinct_on)
	{
		if (hf_expr_equal(lfirst(cell), value))
			return false;
	}
	return select->distinct_on != NIL;
}

/* DuckDB would move a condition on the column ahead of those that avert an error in its value. */
static bool
must_fence(const HfExpr *value)
{
	return !hf_expr_is_aggregate(value) && hf_expr_needs_guard(value);
}

/* Equal numerics of a group may differ in scale; any of them stands for it. */
static void
write_column(HfSql *sql, const HfSelect *select, const HfFrom *from, int position)
{
	const HfExpr *value = list_nth(select->outputs, position);
	const HfExpr *column = hf_from_output(from, position);
	bool is_key = position < list_length(select->group_by);
	bool hidden = must_hide(select, value);
	bool fenced = must_fence(value);

	hf_sql_require(
		sql, !(is_key && select->grouping_sets && (hf_is_free(value) || hf_expr_is_value(value))));
	hf_sql_write(sql, fenced ? "CASE WHEN fence() THEN " : hidden ? "greatest(" : "");
	if (is_key && hf_is_free(value))
		hf_sql_write(sql, "any_value(%e)", value);
	else if (value->type == NUMERICOID && list_length(from->selects) > 1)
		hf_sql_decimal_operand(sql, value, column);
	else
		hf_sql_write(sql, "%e", value);
	hf_sql_write(sql, "%s AS c%d", fenced ? " END" : hidden ? ")" : "", position + 1);
	if (hf_scale_varies(column))
		hf_sql_write(sql, is_key ? ", min(%e) AS s%d" : ", %e AS s%d", hf_scale_of(value),
					 position + 1);

	/* INTERSECT and EXCEPT compare all that is written here. */
	hf_sql_require_for(sql, from->kind <= HF_FROM_UNION_ALL || hf_is_uniform(column),
					   "the engine cannot intersect or subtract numerics of differing scales");
	hf_sql_require_for(sql, from->kind <= HF_FROM_UNION_ALL || !hf_type_is_float(value->type),
					   "the engine would lose the sign of a zero in INTERSECT or EXCEPT");
}

static void
write_columns(HfSql *sql, const HfSelect *select, const void *from)
{
	for (int i = 0; i < list_length(select->outputs); i++)
	{
		hf_sql_write(sql, i ? ", " : "");
		write_column(sql, select, from, i);
	}
}

static void
write_selects(HfSql *sql, const HfFrom *from)
{
	static const char *const operators[] = {[HF_FROM_UNION_ALL] = ") UNION ALL (",
											[HF_FROM_INTERSECT] = ") INTERSECT (",
											[HF_FROM_INTERSECT_ALL] = ") INTERSECT ALL (",
											[HF_FROM_EXCEPT] = ") EXCEPT (",
											[HF_FROM_EXCEPT_ALL] = ") EXCEPT ALL ("};
	bool several = list_length(from->selects) > 1;
	ListCell *cell;

	hf_sql_write(sql, several ? "((" : "(");
	foreach(cell, from->selects)
	{
		const HfSelect *select = lfirst(cell);

		if (cell != list_head(from->selects))
			hf_sql_write(sql, operators[from->kind]);
		hf_sql_select(sql, select, select->outputs ? write_columns : NULL, from);
	}
	hf_sql_write(sql, several ? "))" : ")");
}

/* Its definition follows those that it uses. */
static void
write_shared(HfSql *sql, const HfFrom *from)
{
	HfSelect *select = linitial(from->selects);

	/* DuckDB takes it for a reference to the outer query, which a full join must not have. */
	hf_sql_require_for(sql, !sql->in_full_join, "a full join in a subquery uses a WITH query");
	if (!list_member_ptr(sql->shared, select))
	{
		StringInfoData user = sql->text;

		initStringInfo(&sql->text);
		write_selects(sql, from);
		sql->shared = lappend(sql->shared, select);
		appendStringInfo(&sql->with, "%sw%d AS MATERIALIZED %s", sql->with.len ? ", " : "WITH ",
						 list_length(sql->shared), sql->text.data);
		sql->text = user;
	}
	hf_sql_write(sql, "w%d", place_in(sql->shared, select));
}

static bool
has_lateral(const HfFrom *from)
{
	return from && (from->lateral || has_lateral(from->left) || has_lateral(from->right));
}

static void
write_join(HfSql *sql, const HfFrom *join)
{
	static const char *const names[] = {[JOIN_INNER] = "INNER",
										[JOIN_LEFT] = "LEFT",
										[JOIN_FULL] = "FULL",
										[JOIN_SEMI] = "SEMI",
										[JOIN_ANTI] = "ANTI"};
	bool crosses = join->join == JOIN_INNER && !join->conditions;
	bool nested = join->right->kind == HF_FROM_JOIN;
	bool in_full_join = sql->in_full_join;
	ListCell *cell;

	hf_sql_require_for(sql,
					   join->join == JOIN_INNER || !has_lateral(join->right) ||
						   (join->join == JOIN_LEFT && !join->conditions && !nested),
					   "the engine only has LEFT JOIN LATERAL with ON true");
	foreach(cell, join->conditions)
		hf_sql_require_for(sql, !hf_expr_has_subquery(lfirst(cell)) || !has_lateral(join->right),
						   "the condition of a lateral join has a subquery");
	sql->in_full_join |= sql->in_subquery && join->join == JOIN_FULL;
	hf_sql_from(sql, join->left);
	hf_sql_write(sql, nested ? " %s JOIN (" : " %s JOIN ", crosses ? "CROSS" : names[join->join]);
	hf_sql_from(sql, join->right);
	hf_sql_write(sql, "%s%s", nested ? ")" : "",
				 crosses			? ""
				 : join->conditions ? " ON "
									: " ON true");
	hf_sql_conditions(sql, join->conditions);
	sql->in_full_join = in_full_join;
}

void
hf_sql_from(HfSql *sql, const HfFrom *from)
{
	check_stack_depth();
	if (from->kind == HF_FROM_JOIN)
	{
		write_join(sql, from);
		return;
	}

	if (from->kind == HF_FROM_TABLE)
		hf_sql_scan(sql, from->input);
	else if (from->kind == HF_FROM_SHARED)
		write_shared(sql, from);
	else
	{
		bool in_subquery = sql->in_subquery;

		sql->in_subquery |= from->lateral;
		hf_sql_write(sql, from->lateral ? "LATERAL " : "");
		write_selects(sql, from);
		sql->in_subquery = in_subquery;
	}

	/* The one table of a plain request has no owner, and its columns no alias. */
	if (from->owner)
		hf_sql_write(sql, " t%d", hf_sql_alias(sql, from));
}
