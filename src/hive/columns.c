/*
 * columns.c
 *		Matches a foreign table's columns with Hive's.
 */
#include "postgres.h"

#include <glib.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "core/names.h"
#include "hive/columns.h"
#include "hive/nested_types.h"
#include "hive/problem.h"

struct HfFieldIndex
{
	GHashTable *positions; /* folded name to position + 1 */
	int count;
	MemoryContextCallback cleanup;
};

static void
free_index(void *index)
{
	g_clear_pointer(&((HfFieldIndex *) index)->positions, g_hash_table_unref);
}

HfFieldIndex *
hf_field_index(List *fields)
{
	HfFieldIndex *index = palloc0(sizeof(HfFieldIndex));
	ListCell *cell;

	index->cleanup.func = free_index;
	index->cleanup.arg = index;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &index->cleanup);
	index->positions = g_hash_table_new(g_str_hash, g_str_equal);
	foreach(cell, fields)
		hf_field_index_add(index, ((HfField *) lfirst(cell))->name);
	return index;
}

void
hf_field_index_add(HfFieldIndex *index, const char *name)
{
	char *folded = hf_fold_name(name);

	index->count++;
	if (!g_hash_table_contains(index->positions, folded))
		g_hash_table_insert(index->positions, folded, GINT_TO_POINTER(index->count));
}

int
hf_field_position(HfFieldIndex *index, const char *name)
{
	char *folded = hf_fold_name(name);
	int position = GPOINTER_TO_INT(g_hash_table_lookup(index->positions, folded)) - 1;

	pfree(folded);
	return position;
}

static void
report_missing(const HfTable *table, const HfColumn *column, const HfTableDescriptor *descriptor)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
		 errmsg("column \"%s\" of foreign table \"%s\" does not exist in Hive table \"%s\"",
				column->remote_name, table->name, hf_table_label(descriptor)),
		 errhint(
			 "Run hivefed_mount() or import the table again, drop the column, or set its option column_name.")));
}

static void
report_mismatch(const HfTable *table, const HfColumn *column, const HfTableDescriptor *descriptor,
				const HfField *field)
{
	HfPgType wanted = hf_hive_type_import(field->type);

	ereport(
		ERROR,
		(errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
		 errmsg("column \"%s\" of foreign table \"%s\" has type %s, but is %s in Hive table "
				"\"%s\"",
				column->name, table->name, format_type_with_typemod(column->type, column->typmod),
				hf_printable(field->type), hf_table_label(descriptor)),
		 errhint("Declare the column as %s, or run hivefed_mount() or import the table again.",
				 format_type_with_typemod(wanted.oid, wanted.typmod))));
}

HfBinding
hf_bind_columns(HfTable *table, const HfTableDescriptor *descriptor)
{
	List *fields = list_concat_copy(descriptor->keys, descriptor->storage.columns);
	HfFieldIndex *index = hf_field_index(fields);
	int nkeys = list_length(descriptor->keys);
	HfHiveType *types = palloc(sizeof(HfHiveType) * list_length(fields));
	AttrNumber *shown_by = palloc0(sizeof(AttrNumber) * list_length(fields));
	HfBinding binding = {.key_types = types,
						 .column_types = types + nkeys,
						 .key_columns = shown_by,
						 .keys = palloc0(sizeof(int) * table->ncolumns),
						 .fields = palloc0(sizeof(HfField *) * table->ncolumns)};

	for (int i = 0; i < list_length(fields); i++)
		types[i] = (i < nkeys ? hf_hive_type_parse
							  : hf_column_type_parse)(((HfField *) list_nth(fields, i))->type);

	for (int i = 0; i < table->ncolumns; i++)
	{
		HfColumn *column = &table->columns[i];
		int position;
		HfPgType stored;

		if (!column->name)
			continue;
		position = hf_field_position(index, hf_to_utf8(column->remote_name));
		if (position < 0)
			report_missing(table, column, descriptor);
		binding.fields[i] = list_nth(fields, position);
		column->remote_name = hf_from_utf8(binding.fields[i]->name);
		if (types[position].kind == HF_HIVE_UNREADABLE)
			continue;

		if (hf_kind_is_nested(types[position].kind))
		{
			if (!hf_nested_type_fits(binding.fields[i]->type, &types[position],
									 (HfPgType){column->type, column->typmod}) ||
				(shown_by[position] && table->columns[shown_by[position] - 1].type != column->type))
				report_mismatch(table, column, descriptor, binding.fields[i]);
			shown_by[position] = column->attnum;
			column->stored_type = column->type;
			column->stored_typmod = column->typmod;
			continue;
		}

		/* The engine reads a column in one way, so the first that shows it decides. */
		if (types[position].kind == HF_HIVE_STRING && column->type == BYTEAOID &&
			!shown_by[position])
			types[position].kind = HF_HIVE_STRING_BYTES;
		if (!hf_hive_type_fits(types[position], (HfPgType){column->type, column->typmod}))
			report_mismatch(table, column, descriptor, binding.fields[i]);
		shown_by[position] = column->attnum;

		stored = hf_hive_type_to_postgres(types[position]);
		column->stored_type = stored.oid;
		column->stored_typmod = stored.typmod;
		column->split_key = position < nkeys;
		binding.keys[i] = position;
	}
	return binding;
}
