/*
 * hiveql_from.c
 *		Writes FROM and WHERE in HiveQL.
 *
 * Hive joins from left to right, and well only on equalities.  So the items of a product are put
 * in an order in which each has one with those before it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "hive/sql/hiveql.h"

#define NO_EQUALITY "only joins on equalities are sent to HiveServer2"

static List *write_product(HfSql *sql, const HfFrom *from, List **conditions);

static void
write_item(HfSql *sql, const HfFrom *from)
{
	const HfSqlInput *input;

	hf_sql_require_for(sql, from->kind != HF_FROM_JOIN, "Hive has no joins in parentheses");
	if (sql->refused)
		return;
	if (from->kind != HF_FROM_TABLE)
		hf_hiveql_subquery(sql, from);
	else
	{
		input = list_nth(sql->inputs, from->input);
		hf_sql_write(sql, input->partitions ? "(SELECT * FROM %s.%s" : "%s.%s",
					 hf_hiveql_name(input->database), hf_hiveql_name(input->name));
		if (input->partitions)
		{
			/* Its columns belong to no item of FROM, and so to the first input, as t0. */
			List *inputs = sql->inputs;

			sql->inputs = list_make1(unconstify(HfSqlInput *, input));
			hf_sql_write(sql, " t0 WHERE %c)", input->partitions);
			sql->inputs = inputs;
		}
	}
	hf_sql_write(sql, " t%d", from->owner ? hf_sql_alias(sql, from) : 0);
}

static bool
uses_only(const HfExpr *expr, List *items)
{
	List *sources = NIL;

	hf_sql_add_sources(&sources, expr);
	return sources && !list_difference_ptr(sources, items);
}

static List *
equalities_between(List *conditions, List *items, HfFrom *next)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		const HfExpr *condition = lfirst(cell);

		for (int side = 0; condition->kind == HF_EQUAL && side < 2; side++)
			if (uses_only(hf_expr_arg(condition, side), items) &&
				uses_only(hf_expr_arg(condition, !side), list_make1(next)))
				found = lappend(found, lfirst(cell));
	}
	return found;
}

/* Conditions on the left side may wait until after the join, unless it adds rows of NULLs there. */
static List *
write_outer_join(HfSql *sql, const HfFrom *join, List **conditions)
{
	static const char *const names[] = {[JOIN_LEFT] = "LEFT OUTER",
										[JOIN_FULL] = "FULL OUTER",
										[JOIN_SEMI] = "LEFT SEMI",
										[JOIN_ANTI] = "LEFT ANTI"};
	List *before = NIL;
	List *items = write_product(sql, join->left, join->join == JOIN_FULL ? &before : conditions);
	List *equalities = equalities_between(join->conditions, items, join->right);
	bool is_plain = join->join != JOIN_ANTI;
	ListCell *cell;

	foreach(cell, list_difference_ptr(join->conditions, equalities))
		is_plain &= join->join != JOIN_FULL && uses_only(lfirst(cell), list_make1(join->right));
	hf_sql_require_for(sql, equalities && !before, NO_EQUALITY);
	hf_sql_require_for(sql, is_plain || sql->dialect->joins_on_anything,
					   "Hive has no anti joins, and joins only on equalities");
	hf_sql_write(sql, " %s JOIN ", names[join->join]);
	write_item(sql, join->right);
	hf_sql_write(sql, " ON ");
	hf_hiveql_conditions(sql, join->conditions);
	return lappend(items, join->right);
}

/* An outer join comes first. */
static void
take_apart(const HfFrom *from, List **factors, List **conditions)
{
	check_stack_depth();
	if (from->kind != HF_FROM_JOIN)
		*factors = lappend(*factors, unconstify(HfFrom *, from));
	else if (from->join != JOIN_INNER)
		*factors = lcons(unconstify(HfFrom *, from), *factors);
	else
	{
		take_apart(from->left, factors, conditions);
		take_apart(from->right, factors, conditions);
		*conditions = list_concat_copy(from->conditions, *conditions);
	}
}

/* Gives the items that it wrote, and leaves in "conditions" those that are still to be tested. */
static List *
write_product(HfSql *sql, const HfFrom *from, List **conditions)
{
	List *factors = NIL;
	List *items;
	HfFrom *first;

	take_apart(from, &factors, conditions);
	first = linitial(factors);
	factors = list_delete_first(factors);
	items = first->kind == HF_FROM_JOIN ? write_outer_join(sql, first, conditions)
										: (write_item(sql, first), list_make1(first));
	for (int i = 0; i < list_length(factors) && !sql->refused; i++)
	{
		HfFrom *next = list_nth(factors, i);
		List *equalities = equalities_between(*conditions, items, next);

		if (!equalities)
			continue;
		hf_sql_write(sql, " JOIN ");
		write_item(sql, next);
		hf_sql_write(sql, " ON ");
		hf_hiveql_conditions(sql, equalities);
		*conditions = list_difference_ptr(*conditions, equalities);
		items = lappend(items, next);
		factors = list_delete_nth_cell(factors, i);
		i = -1;
	}
	hf_sql_require_for(sql, !factors, NO_EQUALITY);
	return items;
}

void
hf_hiveql_rows(HfSql *sql, const HfSelect *select)
{
	List *conditions = select->conditions;

	hf_sql_require_for(
		sql, !select->distinct_on && !select->grouping_sets,
		"DISTINCT in a join, DISTINCT ON and grouping sets are not sent to HiveServer2");
	hf_sql_require(sql, select->from != NULL);
	if (sql->refused || !select->from)
		return;
	hf_sql_write(sql, " FROM ");
	write_product(sql, select->from, &conditions);
	hf_sql_write(sql, conditions ? " WHERE " : "");
	hf_hiveql_conditions(sql, conditions);
}
