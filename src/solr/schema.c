/*
 * schema.c
 *		The fields of a Solr collection.
 */
#include "postgres.h"

#include <glib.h>

#include "solr/schema.h"

struct HfSolrSchema
{
	List *fields;		/* HfSolrFields, by name */
	List *patterns;		/* likewise, the dynamic ones in Solr's order */
	List *copy_targets; /* names and patterns */
	const char *key;	/* may be NULL */
};

static const struct
{
	const char *name;
	HfSolrType type;
} classes[] = {
	{"StrField", HF_SOLR_STRING},		 {"BoolField", HF_SOLR_BOOL},
	{"BinaryField", HF_SOLR_BINARY},	 {"IntPointField", HF_SOLR_INT},
	{"TrieIntField", HF_SOLR_INT},		 {"LongPointField", HF_SOLR_LONG},
	{"TrieLongField", HF_SOLR_LONG},	 {"FloatPointField", HF_SOLR_FLOAT},
	{"TrieFloatField", HF_SOLR_FLOAT},	 {"DoublePointField", HF_SOLR_DOUBLE},
	{"TrieDoubleField", HF_SOLR_DOUBLE}, {"DatePointField", HF_SOLR_DATE},
	{"TrieDateField", HF_SOLR_DATE},
};

/* A pattern has one star, at its start or its end. */
static bool
matches(const char *pattern, const char *name)
{
	size_t length = strlen(pattern);

	if (pattern[0] == '*')
		return strlen(name) >= length - 1 &&
			   strcmp(name + strlen(name) - (length - 1), pattern + 1) == 0;
	if (length > 0 && pattern[length - 1] == '*')
		return strncmp(name, pattern, length - 1) == 0;
	return strcmp(name, pattern) == 0;
}

static HfJson *
type_of(HfJson *field, List *types)
{
	const char *name = hf_json_string(field, "type");
	ListCell *cell;

	foreach(cell, name ? types : NIL)
	{
		if (strcmp(hf_json_string(lfirst(cell), "name") ?: "", name) == 0)
			return lfirst(cell);
	}
	return NULL;
}

/* Without its package; empty for a class that is not Solr's own. */
static const char *
class_of(HfJson *type)
{
	const char *name = hf_json_string(type, "class");

	if (!name || !(matches("solr.*", name) || matches("org.apache.solr.schema.*", name)))
		return "";
	return strrchr(name, '.') + 1;
}

/* What depends on the full name is left to hf_solr_field(). */
static HfSolrField *
make_field(HfJson *entry, HfJson *type)
{
	HfSolrField *field = palloc0(sizeof(HfSolrField));
	const char *class = class_of(type);

	field->name = pstrdup(hf_json_string(entry, "name"));
	field->indexed = hf_json_flag(entry, "indexed");
	field->stored = hf_json_flag(entry, "stored");
	field->doc_values = hf_json_flag(entry, "docValues");
	field->multi_valued = hf_json_flag(entry, "multiValued");
	field->required = hf_json_flag(entry, "required");
	field->has_default = hf_json_member(entry, "default") != NULL;
	field->is_hidden =
		!field->stored && field->doc_values && !hf_json_flag(entry, "useDocValuesAsStored");
	field->is_point = matches("*PointField", class);
	for (size_t i = 0; i < lengthof(classes); i++)
	{
		if (strcmp(class, classes[i].name) == 0)
			field->type = classes[i].type;
	}
	if (strcmp(class, "DenseVectorField") == 0)
	{
		field->type = HF_SOLR_FLOAT;
		field->multi_valued = true;
		field->indexed = false; /* only for nearest neighbours */
		field->dimension = json_object_get_int(hf_json_member(type, "vectorDimension"));
		field->holds_bytes =
			pg_strcasecmp(hf_json_string(type, "vectorEncoding") ?: "", "BYTE") == 0;
	}
	return field;
}

static List *
make_fields(HfJson *entries, List *types)
{
	List *fields = NIL;
	ListCell *cell;

	foreach(cell, hf_json_elements(entries))
	{
		if (hf_json_string(lfirst(cell), "name"))
			fields = lappend(fields, make_field(lfirst(cell), type_of(lfirst(cell), types)));
	}
	return fields;
}

static int
compare_with_name(const void *name, const void *cell)
{
	return strcmp(name, ((const HfSolrField *) lfirst((const ListCell *) cell))->name);
}

static int
compare_fields(const ListCell *first, const ListCell *second)
{
	return compare_with_name(((const HfSolrField *) lfirst(first))->name, second);
}

HfSolrSchema *
hf_solr_schema_make(HfJson *definition, HfJson *fields, HfJson *patterns)
{
	HfSolrSchema *schema = palloc(sizeof(HfSolrSchema));
	List *types = hf_json_elements(hf_json_member(definition, "fieldTypes"));
	const char *key = hf_json_string(definition, "uniqueKey");
	ListCell *cell;

	*schema = (HfSolrSchema){make_fields(fields, types), make_fields(patterns, types),
							 .key = key ? pstrdup(key) : NULL};
	list_sort(schema->fields, compare_fields);
	foreach(cell, hf_json_elements(hf_json_member(definition, "copyFields")))
		schema->copy_targets =
			lappend(schema->copy_targets, pstrdup(hf_json_string(lfirst(cell), "dest") ?: ""));
	return schema;
}

static const HfSolrField *
find_declared(const HfSolrSchema *schema, const char *name)
{
	const ListCell *cell =
		schema->fields ? bsearch(name, list_head(schema->fields), list_length(schema->fields),
								 sizeof(ListCell), compare_with_name)
					   : NULL;

	return cell ? lfirst(cell) : NULL;
}

/* The first with the longest match, as in Solr. */
static const HfSolrField *
find_dynamic(const HfSolrSchema *schema, const char *name)
{
	const HfSolrField *best = NULL;
	ListCell *cell;

	foreach(cell, schema->patterns)
	{
		const HfSolrField *pattern = lfirst(cell);

		if (matches(pattern->name, name) && (!best || strlen(pattern->name) > strlen(best->name)))
			best = pattern;
	}
	return best;
}

HfSolrField *
hf_solr_field(const HfSolrSchema *schema, const char *name)
{
	const HfSolrField *model = find_declared(schema, name) ?: find_dynamic(schema, name);
	HfSolrField *field;
	ListCell *cell;

	if (!model)
		return NULL;
	field = palloc(sizeof(HfSolrField));
	*field = *model;
	field->name = pstrdup(name);
	field->is_hidden = model->is_hidden && !hf_solr_is_listable(name);
	foreach(cell, schema->copy_targets)
		field->copy_target |= matches(lfirst(cell), name);
	return field;
}

HfSolrField *
hf_solr_unique_key(const HfSolrSchema *schema)
{
	return schema->key ? hf_solr_field(schema, schema->key) : NULL;
}

bool
hf_solr_declares(const HfSolrSchema *schema, const char *name)
{
	return find_declared(schema, name) != NULL;
}

List *
hf_solr_declared_names(const HfSolrSchema *schema)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, schema->fields)
		names = lappend(names, pstrdup(((const HfSolrField *) lfirst(cell))->name));
	return names;
}

bool
hf_solr_is_internal(const char *name)
{
	return matches("_*", name) && matches("*_", name);
}

bool
hf_solr_is_identifier(const char *name)
{
	static const char *const keywords[] = {"score", "true", "false", "AND",		"OR",
										   "NOT",	"TO",	"NaN",	 "Infinity"};

	for (size_t i = 0; i < lengthof(keywords); i++)
	{
		if (strcmp(name, keywords[i]) == 0)
			return false;
	}
	return hf_solr_is_index_name(name) && !strchr(name, '-') && !isdigit((unsigned char) name[0]);
}

bool
hf_solr_is_listable(const char *name)
{
	if (!g_utf8_validate(name, -1, NULL))
		return false;
	for (const char *at = name; *at; at = g_utf8_next_char(at))
	{
		gunichar c = g_utf8_get_char(at);
		bool may_follow = g_unichar_isdigit(c) || c == '.' || c == '-';

		if (c > PG_UINT16_MAX || !(g_unichar_isalpha(c) || c == '_' || (at > name && may_follow)))
			return false;
	}
	return strcmp(name, "score") != 0;
}
