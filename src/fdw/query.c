/*
 * query.c
 *		Stores a query in a plan, and turns it into a request.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "fdw/parameters.h"
#include "fdw/query.h"
#include "fdw/translate.h"

/* What follows the parts in the list form. */
enum
{
	LIST_OIDS = HF_QUERY_PARTS,
	LIST_GROUPED,
	LIST_IDENTIFIES_ROWS,
	LIST_SORT_FLAGS,
	LIST_RESULTS,
	LIST_LOOKUP,
	LIST_STATEMENT,
	LIST_REASONS
};

HfQuery *
hf_query_copy(const HfQuery *query)
{
	HfQuery *copy = palloc(sizeof(HfQuery));

	*copy = *query;
	return copy;
}

List *
hf_query_to_list(const HfQuery *query)
{
	List *list = NIL;

	for (int part = 0; part < HF_QUERY_PARTS; part++)
		list = lappend(list, query->parts[part]);
	list = list_concat(
		list, list_make5(list_make2_oid(query->relid, query->role), makeBoolean(query->grouped),
						 makeBoolean(query->identifies_rows), query->sort_flags, query->results));
	return list_concat(list, list_make3(query->lookup, query->statement, query->reasons));
}

HfQuery *
hf_query_from_list(List *list)
{
	HfQuery *query = palloc0(sizeof(HfQuery));

	for (int part = 0; part < HF_QUERY_PARTS; part++)
		query->parts[part] = list_nth(list, part);
	query->relid = linitial_oid(list_nth(list, LIST_OIDS));
	query->role = lsecond_oid(list_nth(list, LIST_OIDS));
	query->grouped = boolVal(list_nth(list, LIST_GROUPED));
	query->identifies_rows = boolVal(list_nth(list, LIST_IDENTIFIES_ROWS));
	query->sort_flags = list_nth(list, LIST_SORT_FLAGS);
	query->results = list_nth(list, LIST_RESULTS);
	query->lookup = list_nth(list, LIST_LOOKUP);
	query->statement = list_nth(list, LIST_STATEMENT);
	query->reasons = list_nth(list, LIST_REASONS);
	return query;
}

/* Appends the translations that exist, and says whether all did. */
static bool
translate_into(List **translated, const HfTable *table, List *nodes)
{
	bool complete = true;
	ListCell *cell;

	foreach(cell, nodes)
	{
		HfExpr *expr = hf_translate(table, lfirst(cell));

		if (expr)
			*translated = lappend(*translated, expr);
		else
			complete = false;
	}
	return complete;
}

static bool
translate_order(HfRequest *request, const HfQuery *query)
{
	ListCell *node;
	ListCell *flags;

	forboth(node, query->parts[HF_ORDER_BY], flags, query->sort_flags)
	{
		HfSortKey *key = palloc(sizeof(HfSortKey));

		key->value = hf_translate(request->table, lfirst(node));
		key->collation = exprCollation(lfirst(node));
		key->descending = (lfirst_int(flags) & HF_SORT_DESCENDING) != 0;
		key->nulls_first = (lfirst_int(flags) & HF_SORT_NULLS_FIRST) != 0;
		if (!key->value)
			return false;
		request->order_by = lappend(request->order_by, key);
	}
	return true;
}

static bool
translate_outputs(HfRequest *request, const HfQuery *query)
{
	List *outputs = query->parts[HF_OUTPUTS];

	if (query->identifies_rows)
		outputs = list_delete_last(list_copy(outputs));
	if (!translate_into(&request->outputs, request->table, outputs))
		return false;
	if (query->identifies_rows)
		request->outputs = lappend(request->outputs, hf_expr_make(HF_ROW_ID, BYTEAOID, NIL));
	return true;
}

HfRequest *
hf_query_to_request(const HfQuery *query, HfTable *table)
{
	HfRequest *request = palloc0(sizeof(HfRequest));
	List *const *parts = query->parts;

	request->table = table;
	request->grouped = query->grouped;
	request->offset = hf_translate_offset(parts[HF_OFFSET] ? linitial(parts[HF_OFFSET]) : NULL);
	request->limit = hf_translate_limit(parts[HF_LIMIT] ? linitial(parts[HF_LIMIT]) : NULL);
	if (parts[HF_ARGUMENT])
		request->argument = hf_translate(table, linitial(parts[HF_ARGUMENT]));
	translate_into(&request->key_conditions, table, parts[HF_KEY_CONDITIONS]);

	if (translate_into(&request->conditions, table, parts[HF_EXACT_CONDITIONS]) &&
		translate_into(&request->conditions, table, parts[HF_SUPERSET_CONDITIONS]) &&
		translate_into(&request->group_by, table, parts[HF_GROUP_BY]) &&
		translate_into(&request->having, table, parts[HF_HAVING]) &&
		translate_outputs(request, query) && translate_order(request, query))
		return request;
	return NULL;
}

bool
hf_is_key_condition(const HfTable *table, Node *condition, Index index)
{
	Bitmapset *columns = NULL;
	int member = -1;

	pull_varattnos(condition, index, &columns);
	while ((member = bms_next_member(columns, member)) >= 0)
	{
		int attnum = member + FirstLowInvalidHeapAttributeNumber;

		if (attnum <= 0 || !table->columns[attnum - 1].split_key ||
			!OidIsValid(table->columns[attnum - 1].stored_type))
			return false;
	}
	return !bms_is_empty(columns);
}

bool
hf_request_is_accepted(const HfRequest *request, const HfQuery *query)
{
	const HfConnector *connector = request->table->login->connector;
	int exact = list_length(query->parts[HF_EXACT_CONDITIONS]);
	ListCell *cell;

	foreach(cell, query->parts[HF_KEY_CONDITIONS])
	{
		if (!hf_is_key_condition(request->table, lfirst(cell), HF_BOUND_VARNO))
			return false;
	}
	foreach(cell, request->conditions)
	{
		if (connector->rate_condition(request->table, lfirst(cell)) <
			(foreach_current_index(cell) < exact ? HF_FIT_EXACT : HF_FIT_SUPERSET))
			return false;
	}
	return connector->accepts(request);
}
