/*
 * binding.c
 *		Matches a foreign table's columns with those of a Phoenix table.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/formatting.h"

#include "core/names.h"
#include "hbase/filters.h"
#include "phoenix/binding.h"
#include "phoenix/defaults.h"

#define NO_SCHEMA "default"

List *
hf_phoenix_spellings(const char *name)
{
	char *given = hf_to_utf8(name);
	char *upper = asc_toupper(given, strlen(given));

	return strcmp(given, upper) == 0 ? list_make1(given) : list_make2(given, upper);
}

List *
hf_phoenix_schema_spellings(const char *name)
{
	return !name || strcmp(name, NO_SCHEMA) == 0 ? list_make1("") : hf_phoenix_spellings(name);
}

const HfCodec *
hf_phoenix_natural_codec(const HfPhoenixColumn *column)
{
	Oid type;
	int32 typmod;

	return hf_phoenix_type_import(column->type, &type, &typmod)
			   ? hf_phoenix_codec(column->type, type, typmod)
			   : NULL;
}

static const char *
unknown_type(const HfPhoenixColumn *column)
{
	return psprintf("Column \"%s\" has Phoenix's type %s, which is not supported%s.",
					hf_printable(column->name), hf_phoenix_type_name(column->type),
					column->descending ? " in a descending key" : "");
}

const char *
hf_phoenix_refusal(const HfPhoenixTable *table)
{
	bool has_key = false;
	ListCell *cell;

	foreach(cell, table->refusal ? NIL : table->columns)
	{
		const HfPhoenixColumn *column = lfirst(cell);
		Oid type;
		int32 typmod;

		has_key |= column->key_position > 0;
		if (!hf_phoenix_type_import(column->type, &type, &typmod) ||
			(column->descending &&
			 (hf_phoenix_type_ordinal(column->type) < 0 ||
			  (type == BYTEAOID && hf_phoenix_natural_codec(column)->width == 0))))
			return unknown_type(column);
	}
	return table->refusal || has_key ? table->refusal : "It has no primary key.";
}

static HfPhoenixTable *
find_table(const HfTable *table, bool planning)
{
	HfCluster *cluster = hf_connection_get(table->login);
	const char *schema = hf_option(&table->options, "schema_name");
	const char *name = hf_option(&table->options, "table_name");
	ListCell *in;
	ListCell *as;

	name = name ? name : table->name;
	foreach(in, hf_phoenix_schema_spellings(schema))
	{
		foreach(as, hf_phoenix_spellings(name))
		{
			HfPhoenixTable *found = hf_phoenix_table(cluster, lfirst(in), lfirst(as), planning);

			if (found)
				return found;
		}
	}
	ereport(ERROR,
			(errcode(ERRCODE_FDW_TABLE_NOT_FOUND),
			 errmsg("Phoenix table \"%s%s%s\" does not exist on server \"%s\"",
					schema ? schema : "", schema ? "." : "", name, table->login->server_name),
			 errhint("Check the options \"schema_name\" and \"table_name\".")));
}

static const HfPhoenixColumn *
find_column(const HfPhoenixTable *table, const HfColumn *column)
{
	const char *family = hf_option(&column->options, "family");
	const HfPhoenixColumn *found = NULL;
	ListCell *spelling;
	ListCell *cell;

	foreach(spelling, hf_phoenix_spellings(column->remote_name))
	{
		foreach(cell, table->columns)
		{
			const HfPhoenixColumn *candidate = lfirst(cell);

			if (strcmp(candidate->name, lfirst(spelling)) != 0 ||
				(family &&
				 !hf_bytes_equal(candidate->cell.family, hf_bytes_of_string(hf_to_utf8(family)))))
				continue;
			if (found)
				ereport(ERROR, (errcode(ERRCODE_AMBIGUOUS_COLUMN),
								errmsg("Phoenix table \"%s\" has several columns named \"%s\"",
									   table->label, column->remote_name),
								errhint("Give the column the option \"family\".")));
			found = candidate;
		}
		if (found)
			return found;
	}
	ereport(ERROR,
			(errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
			 errmsg("Phoenix table \"%s\" has no column \"%s\"", table->label, column->remote_name),
			 errhint("Import the table again, or set the column's option \"column_name\".")));
}

static void
place_column(HfPlacement *placement, HfColumn *column, const HfPhoenixColumn *source)
{
	bool isnull = true;

	*placement =
		(HfPlacement){.column = column,
					  .kind = source->key_position > 0 ? HF_IN_KEY : HF_IN_CELL,
					  .codec = hf_phoenix_codec(source->type, column->type, column->typmod),
					  .cell = source->cell,
					  .slot = source->slot};
	if (!placement->codec)
	{
		Oid type;
		int32 typmod;

		hf_phoenix_type_import(source->type, &type, &typmod);
		placement->refusal =
			psprintf("It is %s in Phoenix, so declare it as %s.",
					 hf_phoenix_type_name(source->type), format_type_with_typemod(type, typmod));
	}
	else if (placement->kind == HF_IN_CELL && source->default_sql &&
			 !hf_phoenix_default(source, placement->codec, &placement->default_value, &isnull))
		placement->refusal = psprintf("Its default in Phoenix, %s, is not a plain constant.",
									  hf_printable(source->default_sql));
	else
	{
		placement->has_default = !isnull;
		column->stored_type = column->type;
		column->stored_typmod = column->typmod;
	}
}

static void
add_key_field(HfPhoenixBinding *binding, const HfPhoenixColumn *source)
{
	HfLayout *layout = &binding->hbase.layout;
	HfKeyField *field = &layout->key.fields[layout->key.nfields];

	*field = (HfKeyField){.name = hf_printable(source->name),
						  .descending = source->descending,
						  .has_default = source->default_sql != NULL};
	for (int i = 0; i < layout->nplacements; i++)
	{
		HfPlacement *placement = &layout->placements[i];

		if (binding->columns[i] != source || placement->refusal)
			continue;
		placement->field = layout->key.nfields;
		field->column = placement->column;
		field->codec = placement->codec;
	}
	if (!field->codec)
		field->codec = hf_phoenix_natural_codec(source);
	field->nullable = source->nullable && field->codec->width == 0;
	layout->key.nfields++;
}

/* Without these, Phoenix 5.2 hands out the cells whose time has run out. */
static List *
attributes_for_expiry(const HfPhoenixTable *table)
{
	return list_make3(hf_named("_NonAggregateQuery", hf_bytes_of_string("\x01")),
					  hf_named("_EmptyCFName", table->empty_cell.family),
					  hf_named("_EmptyCQName", table->empty_cell.qualifier));
}

static void
lay_out(HfPhoenixBinding *binding)
{
	const HfPhoenixTable *table = binding->table;
	HfLayout *layout = &binding->hbase.layout;
	HfCellName *proof = palloc(sizeof(HfCellName));
	ListCell *cell;

	layout->key.buckets = table->buckets;
	layout->key.fields = palloc(sizeof(HfKeyField) * list_length(table->columns));
	for (int position = 1; position <= list_length(table->columns); position++)
	{
		foreach(cell, table->columns)
		{
			if (((HfPhoenixColumn *) lfirst(cell))->key_position == position)
				add_key_field(binding, lfirst(cell));
		}
	}
	layout->key.fields->nullable &= layout->key.nfields > 1;

	/* Not only the empty cell, which rows that were written without Phoenix lack. */
	*proof = (HfCellName){table->empty_cell.family, HF_NO_BYTES, true};
	layout->proof = list_make1(proof);
	layout->unpack = hf_phoenix_unpack;

	binding->hbase.name = table->hbase_name;
	binding->hbase.cells_per_row =
		table->packs_families ? 1 : 1 + list_length(table->columns) - layout->key.nfields;
	binding->hbase.scan_attributes = table->may_expire ? attributes_for_expiry(table) : NIL;
}

void
hf_phoenix_bind(HfTable *table, bool planning)
{
	HfPhoenixBinding *binding = palloc0(sizeof(HfPhoenixBinding));
	HfLayout *layout = &binding->hbase.layout;
	const char *refusal;

	binding->table = find_table(table, planning);
	binding->planning = planning;
	refusal = hf_phoenix_refusal(binding->table);
	if (refusal)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot use Phoenix table \"%s\"", binding->table->label),
						errdetail("%s", refusal)));

	binding->columns = palloc0(sizeof(HfPhoenixColumn *) * table->ncolumns);
	layout->placements = palloc0(sizeof(HfPlacement) * table->ncolumns);
	layout->nplacements = table->ncolumns;
	for (int i = 0; i < table->ncolumns; i++)
	{
		if (!table->columns[i].name)
			continue;
		binding->columns[i] = find_column(binding->table, &table->columns[i]);
		place_column(&layout->placements[i], &table->columns[i], binding->columns[i]);
	}
	lay_out(binding);
	table->remote = binding;
}
