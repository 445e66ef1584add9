/*
 * partitions.c
 *		Names the partitions that PostgreSQL has chosen, in a condition for HiveServer2.
 *
 * Values of a key that go with the same values of the later keys share one IN list, so a year of
 * days by hours takes two lists.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "hive/counters.h"
#include "hive/partition_key.h"
#include "hive/pruning.h"
#include "hive/remote/partitions.h"
#include "hive/sql/writer.h"

typedef struct Member
{
	HfPartition *partition;
	NullableDatum value;
	const char *text; /* of the value; empty for NULL */
} Member;

typedef struct Group
{
	HfExpr *rest; /* on the later keys; NULL if there are none */
	ArrayBuildState *values;
	bool has_null;
} Group;

bool
hf_key_can_be_listed(const HfColumn *column)
{
	Oid type = column->stored_type;

	return column->type != NUMERICOID &&
		   (hf_type_is_integer(type) || type == TEXTOID || type == VARCHAROID ||
			type == BPCHAROID || type == DATEOID);
}

static int
compare_members(const ListCell *first, const ListCell *second)
{
	return strcmp(((Member *) lfirst(first))->text, ((Member *) lfirst(second))->text);
}

static List *
sorted_by(HfSource *source, const HfColumn *column, List *partitions)
{
	int key = source->binding.keys[column->attnum - 1];
	List *members = NIL;
	ListCell *cell;

	foreach(cell, partitions)
	{
		Member *member = palloc(sizeof(Member));

		*member = (Member){lfirst(cell), hf_partition_keys(source, lfirst(cell))[key], ""};
		if (!member->value.isnull)
		{
			member->value.value = hf_key_widen(member->value.value, source->binding.key_types[key],
											   (HfPgType){column->type, column->typmod});
			member->text = psprintf("=%s", hf_sql_value_text(column->type, member->value.value));
		}
		members = lappend(members, member);
	}
	list_sort(members, compare_members);
	return members;
}

static Group *
group_with(List **groups, HfExpr *rest, Oid type)
{
	Group *group;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, *groups)
		if (hf_expr_equal(((Group *) lfirst(cell))->rest, rest))
			return lfirst(cell);
	group = palloc(sizeof(Group));
	*group = (Group){rest, initArrayResult(type, CurrentMemoryContext, false)};
	*groups = lappend(*groups, group);
	return group;
}

static HfExpr *
condition_of(const Group *group, HfExpr *key)
{
	HfExpr *array = hf_expr_constant(get_array_type(key->type),
									 makeArrayResult(group->values, CurrentMemoryContext), false);
	List *tests = NIL;
	HfExpr *any;

	if (group->values->nelems > 0)
		tests = list_make1(hf_expr_make(HF_IN, BOOLOID, list_make2(key, array)));
	if (group->has_null)
		tests = lappend(tests, hf_expr_make(HF_IS_NULL, BOOLOID, list_make1(key)));
	any = hf_expr_make(HF_OR, BOOLOID, tests);
	return group->rest ? hf_expr_make(HF_AND, BOOLOID, list_make2(any, group->rest)) : any;
}

/* By the keys among the columns from "first" on. */
static HfExpr *
name_partitions(const HfTable *table, int first, List *partitions)
{
	List *members;
	List *groups = NIL;
	List *alike = NIL;
	HfExpr *key;
	ListCell *cell;

	while (first < table->ncolumns && !table->columns[first].split_key)
		first++;
	if (first == table->ncolumns)
		return NULL;
	key = hf_expr_column(&table->columns[first]);
	members = sorted_by(table->remote, key->column, partitions);
	foreach(cell, members)
	{
		const Member *member = lfirst(cell);
		Group *group;

		alike = lappend(alike, member->partition);
		if (lnext(members, cell) && compare_members(cell, lnext(members, cell)) == 0)
			continue;
		group = group_with(&groups, name_partitions(table, first + 1, alike), key->type);
		if (member->value.isnull)
			group->has_null = true;
		else
			accumArrayResult(group->values, member->value.value, false, key->type,
							 CurrentMemoryContext);
		alike = NIL;
	}
	foreach(cell, groups)
		lfirst(cell) = condition_of(lfirst(cell), key);
	return hf_expr_make(HF_OR, BOOLOID, groups);
}

HfExpr *
hf_partition_condition(const HfRequest *request, HfCounters *counters)
{
	HfSelection selection;

	if (!request->key_filter)
		return NULL;
	selection = hf_select_partitions(request);
	counters->values[HF_PARTITIONS_READ] += list_length(selection.partitions);
	counters->values[HF_PARTITIONS_SKIPPED] += selection.total - list_length(selection.partitions);
	return selection.partitions ? name_partitions(request->table, 0, selection.partitions)
								: hf_expr_constant(BOOLOID, BoolGetDatum(false), false);
}
