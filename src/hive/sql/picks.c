/*
 * picks.c
 *		Writes expressions on nested columns, as the further columns of engine/pick.h.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"

#include "hive/sql/writer.h"

/* With no function, it is true where its one argument is not NULL. */
static bool
is_presence(const HfExpr *pick)
{
	return !OidIsValid(pick->function) && list_length(pick->args) == 1;
}

static bool
is_known(const HfExpr *value)
{
	return value->kind == HF_CONSTANT && !value->isnull;
}

static char *
key_step(const HfExpr *key)
{
	if (key->kind == HF_PARAMETER)
		return psprintf(".$%d", key->parameter);
	return key->isnull ? "" : psprintf(".%s", hf_sql_value_text(key->type, key->value));
}

static char *
array_step(const HfExpr *subscript)
{
	if (subscript->kind == HF_PARAMETER)
		return psprintf("#$%d", subscript->parameter);
	return subscript->isnull || hf_expr_integer(subscript) < 1
			   ? ""
			   : psprintf("#%d", (int) hf_expr_integer(subscript) - 1);
}

static void
require_forwards(HfSql *sql, bool forwards)
{
	hf_sql_require_for(sql, forwards, "the engine does not count elements from the end");
}

static char *
index_step(HfSql *sql, const HfExpr *index)
{
	require_forwards(sql, is_known(index) && hf_expr_integer(index) >= 0);
	return psprintf("#%d", (int) hf_expr_integer(index));
}

/* In a path, a text is an index too if it can be read as one. */
static char *
path_step(HfSql *sql, const HfExpr *step)
{
	const char *text;
	char *end;
	int index;

	require_forwards(sql, step->kind == HF_CONSTANT);
	if (!is_known(step))
		return "";
	text = hf_sql_value_text(step->type, step->value);
	errno = 0;
	index = strtoint(text, &end, 10);
	if (end == text || *end != '\0' || errno != 0)
		return key_step(step);
	require_forwards(sql, index >= 0);
	return psprintf("#%d.%s", index, text);
}

static List *
steps_of(HfSql *sql, const HfExpr *pick)
{
	const HfExpr *last = llast(pick->args);
	List *path = list_copy_tail(pick->args, 1);
	List *steps = NIL;
	ListCell *cell;

	switch (pick->function)
	{
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
			return list_make1(key_step(last));
		case F_JSONB_ARRAY_ELEMENT:
		case F_JSONB_ARRAY_ELEMENT_TEXT:
			return list_make1(index_step(sql, last));
		case F_JSONB_EXISTS:
			/* A NULL key gives NULL, as a path to nowhere does. */
			return last->isnull ? list_make2("", "") : list_make1(key_step(last));
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
			if (is_known(last))
				path = hf_expr_elements(last);
			break;
		default:
			break;
	}
	foreach(cell, path)
		steps = lappend(steps, path_step(sql, lfirst(cell)));
	return steps;
}

/* "whole" is a column, or a jsonb within one to which "steps" are relative. */
static void
write_reference(HfSql *sql, const HfExpr *whole, const char *kind, List *steps)
{
	StringInfoData text = sql->text;
	HfSqlPick *pick = NULL;
	ListCell *cell;
	int input;

	for (; whole->kind == HF_PICK; whole = hf_expr_arg(whole, 0))
		steps = list_concat(steps_of(sql, whole), steps);
	hf_sql_require(sql, whole->kind == HF_COLUMN);

	/* The order of a jsonb's keys depends on their bytes. */
	hf_sql_require_for(sql,
					   whole->type != JSONBOID || GetDatabaseEncoding() == PG_UTF8 ||
						   (!steps && strcmp(kind, "presence") == 0),
					   "the engine only looks into a jsonb in a UTF-8 database");
	if (sql->refused)
		return;

	initStringInfo(&sql->text);
	hf_sql_write(sql, "%q, %q", whole->column->remote_name, kind);
	foreach(cell, steps)
		hf_sql_write(sql, ", %q", lfirst(cell));
	input = whole->from ? whole->from->input : 0;
	foreach(cell, sql->picks)
	{
		HfSqlPick *known = lfirst(cell);

		if (known->input == input && strcmp(known->words, sql->text.data) == 0)
			pick = known;
	}
	if (!pick)
	{
		pick = palloc(sizeof(HfSqlPick));
		*pick = (HfSqlPick){
			input, psprintf("%s#%d", whole->column->remote_name, list_length(sql->picks) + 1),
			sql->text.data};
		sql->picks = lappend(sql->picks, pick);
	}
	sql->text = text;

	if (whole->from)
		hf_sql_write(sql, "t%d.", hf_sql_alias(sql, whole->from));
	hf_sql_quote(sql, pick->name, '"');
}

static void
write_array_pick(HfSql *sql, const HfExpr *pick, const HfExpr *array)
{
	const HfExpr *last = llast(pick->args);

	if (pick->function == F_CARDINALITY)
		write_reference(sql, array, "length", NIL);
	else if (pick->function == F_ARRAY_LENGTH)
	{
		hf_sql_require(sql, is_known(last) && hf_expr_integer(last) == 1);
		hf_sql_write(sql, "nullif(");
		write_reference(sql, array, "length", NIL);
		hf_sql_write(sql, ", 0)");
	}
	else
	{
		hf_sql_require(sql, list_length(pick->args) == 2 && array->kind == HF_COLUMN);
		hf_sql_require_for(sql,
						   (pick->type != NUMERICOID && pick->type != BPCHAROID) ||
							   hf_element_typmod(pick) >= 0,
						   "the array is declared without the size of its elements");
		write_reference(sql, array, "element", list_make1(array_step(last)));
	}
}

void
hf_sql_pick(HfSql *sql, const HfExpr *pick)
{
	const HfExpr *whole = hf_expr_arg(pick, 0);

	if (is_presence(pick))
		write_reference(sql, whole, "presence", NIL);
	else if (whole->type != JSONBOID)
		write_array_pick(sql, pick, whole);
	else
		write_reference(sql, whole,
						pick->type == JSONBOID	? "jsonb"
						: pick->type == TEXTOID ? "text"
												: "has_key",
						steps_of(sql, pick));
}

/* With a parameter of another type, the comparison might turn into one that is not an equality. */
void
hf_sql_some(HfSql *sql, const HfExpr *some)
{
	const HfExpr *test = hf_expr_arg(some, 0);
	const HfExpr *element = hf_expr_arg(test, 0);
	const HfExpr *value = hf_expr_arg(test, 1);

	hf_sql_require(sql, test->kind == HF_EQUAL && value->type == element->type &&
							(hf_type_is_integer(value->type) || value->type == TEXTOID) &&
							hf_collation_equals_bytewise(test->collation));
	if (!sql->refused)
		write_reference(sql, hf_expr_arg(element, 0), "has_element", list_make1(key_step(value)));
}

const HfExpr *
hf_null_witness(const HfExpr *value)
{
	if (hf_type_is_scalar(value->type) || (value->kind != HF_COLUMN && value->kind != HF_PICK))
		return value;
	return hf_expr_make(HF_PICK, BOOLOID, list_make1(unconstify(HfExpr *, value)));
}

int32
hf_element_typmod(const HfExpr *pick)
{
	const HfExpr *array = hf_expr_arg(pick, 0);

	return array->kind == HF_COLUMN ? array->column->typmod : -1;
}

void
hf_sql_scan(HfSql *sql, int input)
{
	ListCell *cell;

	hf_sql_write(sql, "hive_scan(%d", input);
	foreach(cell, sql->picks)
	{
		const HfSqlPick *pick = lfirst(cell);

		if (pick->input == input)
			hf_sql_write(sql, ", [%q, %s]", pick->name, pick->words);
	}
	hf_sql_write(sql, ")");
}
