/*
 * mapping.c
 *		Lays a foreign table out by a list of cells, one entry per column.
 */
#include "postgres.h"

#include "common/string.h"
#include "utils/builtins.h"

#include "cells/hive_codec.h"
#include "cells/mapping.h"
#include "core/names.h"

#define PREFIX_MARK ".*"

static void reject_entry(const char *entry, const char *reason) pg_attribute_noreturn();

static void
reject_entry(const char *entry, const char *reason)
{
	ereport(ERROR,
			(errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			 errmsg("invalid entry in option \"mapping\": \"%s\"", entry), errdetail("%s", reason),
			 errhint("For example: ':key,cf:name,cf:age#b,cf:tag_.*,other:'.")));
}

static HfStorageForm
parse_form(const HfMappingEntry *entry, const char *word, size_t length)
{
	if (length == 1 && word[0] == '-')
		return HF_FORM_DEFAULT;
	if (length > 0 && strncmp(word, "string", length) == 0)
		return HF_FORM_STRING;
	if (length > 0 && strncmp(word, "binary", length) == 0)
		return HF_FORM_BINARY;
	reject_entry(entry->text, "After # comes -, or the start of \"string\" or \"binary\".");
}

static void
parse_forms(HfMappingEntry *entry, const char *forms)
{
	const char *colon = strchr(forms, ':');

	if ((colon != NULL) != (entry->kind == HF_IN_CELLS))
		reject_entry(entry->text,
					 "A family or prefix takes two forms, as in #s:b; others take one.");
	if (colon)
	{
		entry->qualifier_form = parse_form(entry, forms, colon - forms);
		forms = colon + 1;
	}
	entry->value_form = parse_form(entry, forms, strlen(forms));
}

static HfMappingEntry *
parse_entry(const char *text, bool allows_prefixes)
{
	HfMappingEntry *entry = palloc0(sizeof(HfMappingEntry));
	size_t length = strcspn(text, "#");
	char *name = hf_to_utf8(pnstrdup(text, length));
	char *colon = strchr(name, ':');

	entry->text = text;
	if (strcmp(name, ":key") == 0)
		entry->kind = HF_IN_KEY;
	else if (strcmp(name, ":timestamp") == 0)
		entry->kind = HF_IN_CELL_TIME;
	else if (!colon || colon == name || strchr(colon + 1, ':'))
		reject_entry(text, "An entry is :key, :timestamp, or a family, one colon and a qualifier.");
	else
	{
		HfCellName *cell = &entry->cell;
		bool marked = allows_prefixes && pg_str_endswith(colon, PREFIX_MARK);

		cell->family = (HfBytes){(uint8 *) name, (int) (colon - name)};
		cell->qualifier = hf_bytes_of_string(colon + 1);
		cell->qualifier.size -= marked ? (int) strlen(PREFIX_MARK) : 0;
		cell->is_prefix = marked || cell->qualifier.size == 0;
		entry->kind = cell->is_prefix ? HF_IN_CELLS : HF_IN_CELL;
	}
	if (text[length])
		parse_forms(entry, text + length + 1);
	return entry;
}

List *
hf_mapping_parse(const char *text, bool allows_prefixes)
{
	List *entries = NIL;
	int keys = 0;
	ListCell *cell;

	foreach(cell, hf_split_commas(text))
	{
		HfMappingEntry *entry = parse_entry(lfirst(cell), allows_prefixes);

		if (entry->kind == HF_IN_KEY && keys++ > 0)
			reject_entry(entry->text, "Only one column can be the key.");
		entries = lappend(entries, entry);
	}
	return keys > 0 ? entries : lcons(parse_entry(":key", false), entries);
}

static bool
is_binary(const HfMapping *mapping, HfStorageForm form)
{
	return form == HF_FORM_DEFAULT ? mapping->binary_by_default : form == HF_FORM_BINARY;
}

/* One side of a map.  Without a type from Hive, it is text, or bytes if it is marked binary. */
static const HfCodec *
map_side_codec(const HfMapping *mapping, const char *hive_type, HfStorageForm form, bool is_key)
{
	HfHiveStorage storage = {.declared = {form == HF_FORM_BINARY ? BYTEAOID : TEXTOID, -1},
							 .hive_type = hive_type,
							 .binary = is_binary(mapping, form),
							 .version = mapping->hive_version,
							 .is_key = is_key};

	if (hive_type)
		storage.declared = hf_hive_type_to_postgres(hf_hive_type_parse(hive_type));
	return hf_hive_codec(&storage);
}

/* Finds the two types in "map<string,decimal(9,2)>". */
static bool
split_map_type(const char *spelling, const char **key, const char **value)
{
	const char *comma;

	if (!hf_matches("(?i)^map<[a-z ]+(\\([0-9, ]+\\))?, *[^<>]+>$", spelling))
		return false;
	spelling += strlen("map<");
	comma = spelling + strcspn(spelling, "(,");
	comma = *comma == '(' ? strchr(comma, ')') + 1 : comma;
	*key = pnstrdup(spelling, comma - spelling);
	comma += 1 + strspn(comma + 1, " ");
	*value = pnstrdup(comma, strlen(comma) - 1);
	return true;
}

static bool
place_map(const HfMapping *mapping, const HfMappingEntry *entry, HfPlacement *placement)
{
	const char *hive_type = hf_option(&placement->column->options, "hive_type");
	const char *key_type = NULL;
	const char *value_type = NULL;

	if (hive_type && !split_map_type(hive_type, &key_type, &value_type))
		return false;
	placement->qualifier_codec = map_side_codec(mapping, key_type, entry->qualifier_form, true);
	placement->codec = map_side_codec(mapping, value_type, entry->value_form, false);
	placement->hides_prefix = mapping->hides_prefixes;
	placement->skips_empty_values = hive_type != NULL;
	return placement->qualifier_codec && placement->codec;
}

static void
require_type(const HfMappingEntry *entry, const HfColumn *column, bool fits, const char *types)
{
	if (!fits)
		ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
						errmsg("column \"%s\" is mapped to \"%s\", so its type must be %s",
							   column->name, entry->text, types)));
}

static void
place(const HfMapping *mapping, const HfMappingEntry *entry, HfColumn *column,
	  HfPlacement *placement)
{
	HfHiveStorage storage = {.declared = {column->type, column->typmod},
							 .hive_type = hf_option(&column->options, "hive_type"),
							 .binary = is_binary(mapping, entry->value_form),
							 .version = mapping->hive_version,
							 .is_key = entry->kind == HF_IN_KEY};
	bool readable = true;

	*placement = (HfPlacement){.column = column, .kind = entry->kind, .cell = entry->cell};
	if (entry->kind == HF_IN_CELL_TIME)
		require_type(entry, column,
					 column->type == INT8OID ||
						 ((column->type == TIMESTAMPOID || column->type == TIMESTAMPTZOID) &&
						  (column->typmod < 0 || column->typmod >= 3)),
					 "bigint, timestamp or timestamptz");
	else if (entry->kind == HF_IN_CELLS)
	{
		require_type(entry, column, column->type == JSONBOID, "jsonb");
		readable = place_map(mapping, entry, placement);
	}
	else
	{
		placement->codec = hf_hive_codec(&storage);
		readable = placement->codec != NULL;
	}

	if (readable)
	{
		column->stored_type = column->type;
		column->stored_typmod = column->typmod;
	}
	else
		placement->refusal = psprintf(
			"A cell in %s form cannot hold type %s%s.", storage.binary ? "binary" : "string",
			format_type_with_typemod(column->type, column->typmod),
			storage.hive_type ? psprintf(" as Hive's %s", storage.hive_type) : "");
}

static void
place_key(HfKeyFormat *key, const HfPlacement *placement)
{
	const HfCodec *codec = placement->codec;

	key->fields->name = placement->column->name;
	if (!codec)
		return;
	key->fields->codec = codec;
	key->fields->column = placement->column;

	/* Text that is no number, or no date, reads as NULL. */
	key->fields->nullable = codec->width == 0 && codec->order == HF_UNORDERED;
}

void
hf_mapping_apply(const HfMapping *mapping, HfTable *table, HfLayout *layout)
{
	int used = 0;

	for (int i = 0; i < table->ncolumns; i++)
		used += table->columns[i].name != NULL;
	if (used != list_length(mapping->entries))
		ereport(ERROR,
				(errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				 errmsg("foreign table \"%s\" has %d columns, but its mapping has %d entries",
						table->name, used, list_length(mapping->entries)),
				 errhint("Give option \"mapping\" one entry per column, in their order. In "
						 "HBase the key counts as the first if no entry names it.")));

	*layout = (HfLayout){.key = {.nfields = 1, .fields = palloc0(sizeof(HfKeyField))},
						 .placements = palloc0(sizeof(HfPlacement) * table->ncolumns),
						 .nplacements = table->ncolumns};
	layout->key.fields->codec = hf_raw_codec("binary");
	used = 0;
	for (int i = 0; i < table->ncolumns; i++)
	{
		HfPlacement *placement = &layout->placements[i];

		if (!table->columns[i].name)
			continue;
		place(mapping, list_nth(mapping->entries, used++), &table->columns[i], placement);
		if (placement->kind == HF_IN_KEY)
			place_key(&layout->key, placement);
		else if (placement->kind != HF_IN_CELL_TIME)
			layout->proof = lappend(layout->proof, &placement->cell);
	}
}

void
hf_mapping_check_storage(const char *name, const char *value)
{
	if (strcmp(value, "string") != 0 && strcmp(value, "binary") != 0)
		hf_option_reject(name, value, "It must be string or binary.");
}

HfMapping
hf_mapping_from_options(const HfOptions *options)
{
	return (HfMapping){.binary_by_default =
						   strcmp(hf_option(options, "default_storage"), "binary") == 0,
					   .hive_version = (int) hf_option_number(options, "hive_version")};
}
