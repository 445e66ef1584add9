/*
 * hiveql_statement.c
 *		Writes select lists, ORDER BY and LIMIT in HiveQL.
 *
 * Old versions sort only by columns of the select list, and cannot say where NULLs go.  So the
 * outputs c1, c2 and so on are followed by two columns for each sort key: n1 and k1.
 */
#include "postgres.h"

#include "hive/sql/hiveql.h"

#define JSON_OPTIONS                                                                               \
	"map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', "                                        \
	"'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"

/* A subquery's order only matters for its limit. */
static List *
sort_keys_of(const HfSql *sql, const HfSelect *select)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, select->order_by)
	{
		if (!hf_expr_is_value(((HfSortKey *) lfirst(cell))->value) &&
			(select == sql->top || select->limit != -1))
			keys = lappend(keys, lfirst(cell));
	}
	return keys;
}

static void
write_sort_columns(HfSql *sql, const HfSelect *select)
{
	ListCell *cell;

	if (!select->outputs)
		hf_sql_write(sql, select->grouped ? "count(*) AS c1" : "1 AS c1");
	foreach(cell, sort_keys_of(sql, select))
	{
		const HfSortKey *key = lfirst(cell);
		int number = foreach_current_index(cell) + 1;

		hf_sql_require_for(sql, hf_collation_orders_bytewise(key->collation),
						   "HiveServer2 sorts text only under the collation \"C\"");
		hf_sql_write(sql, ", IF(%e IS NULL, 1, 0) AS n%d, %k AS k%d", key->value, number,
					 key->value, number);
	}
}

/*
 * The reader converts a column as it is stored.  The text of an instant is ambiguous when clocks
 * go back, so its milliseconds come first.
 */
static void
write_result(HfSql *sql, const HfSelect *select, const HfExpr *output)
{
	hf_sql_require_for(sql, hf_is_uniform(output),
					   "HiveServer2 would give these numerics another scale");
	hf_sql_require(sql, output->type != BPCHAROID || hf_padding_of(output) >= 0);
	if (!hf_type_is_scalar(output->type))
	{
		hf_sql_require(sql, hf_hiveql_origin(output) != NULL);
		hf_sql_write(sql, sql->dialect->spells_json ? "to_json(%e, " JSON_OPTIONS ")" : "%e",
					 output);
	}
	else if (output->type == TIMESTAMPTZOID)
		hf_sql_write(sql, "concat(to_epoch_milli(%e), ' ', CAST(%e AS STRING))", output, output);
	else if (output->type == BYTEAOID)
		hf_sql_write(sql, "CAST(%e AS BINARY)", output);
	else if (output->kind == HF_COLUMN && !select->grouped &&
			 !bms_is_member(output->column->attnum, hf_hiveql_input(sql->inputs, output)->keys))
		hf_hiveql_stored_column(sql, output);
	else
		hf_sql_write(sql, "%e", output);
}

void
hf_hiveql_results(HfSql *sql, const HfSelect *select, const void *unused)
{
	ListCell *cell;

	/* Spark streams one partition at a time.  A shuffle before that lets all be scanned at once. */
	if (sql->dialect->is_spark && !select->grouped && !select->order_by && select->limit == -1 &&
		(select->conditions || select->from->kind == HF_FROM_JOIN))
		hf_sql_write(sql, "/*+ REBALANCE */ ");
	foreach(cell, select->outputs)
	{
		hf_sql_write(sql, cell == list_head(select->outputs) ? "" : ", ");
		write_result(sql, select, lfirst(cell));
		hf_sql_write(sql, " AS c%d", foreach_current_index(cell) + 1);
	}
	write_sort_columns(sql, select);
}

static void
write_columns(HfSql *sql, const HfSelect *select, const void *argument)
{
	const HfFrom *from = argument;
	bool is_arm = list_length(from->selects) > 1;

	for (int i = 0; i < list_length(select->outputs); i++)
	{
		const HfExpr *value = list_nth(select->outputs, i);

		hf_sql_write(sql, i ? ", " : "");
		if (is_arm)
			hf_hiveql_require_computable(sql, value);
		if (is_arm && value->type == NUMERICOID)
			hf_sql_decimal_operand(sql, value, hf_from_output(from, i));
		else
			hf_sql_write(sql, "%e", value);
		hf_sql_write(sql, " AS c%d", i + 1);
	}
	write_sort_columns(sql, select);
}

void
hf_hiveql_subquery(HfSql *sql, const HfFrom *from)
{
	ListCell *cell;

	hf_sql_require_for(sql, from->kind == HF_FROM_UNION_ALL && !from->lateral,
					   "WITH, LATERAL, INTERSECT and EXCEPT are not sent to HiveServer2");
	foreach(cell, from->selects)
	{
		const HfSelect *select = lfirst(cell);

		hf_sql_require(sql, list_length(from->selects) == 1 || select->limit == -1);
		hf_sql_write(sql, cell == list_head(from->selects) ? "(" : " UNION ALL ");
		hf_sql_select(sql, select, write_columns, from);
	}
	hf_sql_write(sql, ")");
}

/* The reader skips the outermost offset, and also keeps to a limit that is too large to send. */
void
hf_hiveql_ending(HfSql *sql, const HfSelect *select)
{
	bool is_known = select->limit != HF_COUNT_UNKNOWN && select->offset != HF_COUNT_UNKNOWN;
	bool fits = is_known && select->limit <= PG_INT32_MAX - select->offset;
	ListCell *cell;

	foreach(cell, sort_keys_of(sql, select))
	{
		const HfSortKey *key = lfirst(cell);
		int number = foreach_current_index(cell) + 1;

		hf_sql_write(sql, "%sn%d%s, k%d%s", number == 1 ? " ORDER BY " : ", ", number,
					 key->nulls_first ? " DESC" : "", number, key->descending ? " DESC" : "");
	}
	hf_sql_require_for(sql, select == sql->top || (fits && select->offset == 0),
					   "a subquery's offset, or limit that varies, is not sent to HiveServer2");
	if (select->limit != -1 && fits)
		hf_sql_write(sql, " LIMIT %d", (int) (select->offset + select->limit));
	else if (select->limit != -1 && !is_known)
		hf_sql_write(sql, " LIMIT ?");
}

HfSql *
hf_hiveql_statement(const HfRequest *request, const HfDialect *dialect, List *inputs)
{
	HfSql *sql = hf_sql_make(dialect);

	sql->inputs = inputs;
	hf_sql_request(sql, request, false);
	return sql;
}
