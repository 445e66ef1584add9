/*
 * nested_types.c
 *		Hive's spellings of nested types.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "hive/engine_request.h"
#include "hive/nested_types.h"

static const HfTypeTree unreadable = {"", {.kind = HF_HIVE_UNREADABLE}};

static bool
take(const char **at, const char *word)
{
	*at += strspn(*at, " ");
	if (pg_strncasecmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

static char *
take_up_to(const char **at, const char *stops)
{
	const char *start = *at + strspn(*at, " ");
	size_t length = strcspn(start, stops);

	if (start[length] == '(')
		length += strcspn(start + length, ")") + (strchr(start + length, ')') != NULL);
	*at = start + length;
	while (length > 0 && start[length - 1] == ' ')
		length--;
	return pnstrdup(start, length);
}

static char *
take_field_name(const char **at)
{
	StringInfoData name;

	if (!take(at, "`"))
		return hf_fold_name(take_up_to(at, ":"));
	initStringInfo(&name);
	for (; **at != '\0' && (**at != '`' || *++*at == '`'); ++*at)
		appendStringInfoChar(&name, **at);
	return name.data;
}

static HfHiveKind
take_container(const char **at)
{
	if (take(at, "array<"))
		return HF_HIVE_ARRAY;
	if (take(at, "map<"))
		return HF_HIVE_MAP;
	if (take(at, "struct<"))
		return HF_HIVE_STRUCT;
	return take(at, "uniontype<") ? HF_HIVE_UNION : HF_HIVE_UNREADABLE;
}

static HfTypeTree *take_type(const char **at, int depth);

static bool
take_parts(const char **at, int depth, HfTypeTree *tree)
{
	HfHiveType *type = &tree->type;
	bool starts_nested;

	for (; !take(at, ">"); type->length++)
	{
		const char *name = "";
		HfTypeTree *part;

		if (type->length > 0 && !take(at, ","))
			return false;
		if (type->kind == HF_HIVE_STRUCT && (name = take_field_name(at), !take(at, ":")))
			return false;
		part = take_type(at, depth + 1);
		if (part->type.kind == HF_HIVE_UNREADABLE)
			return false;
		part->name = name;
		tree->parts = lappend(tree->parts, part);
	}
	starts_nested =
		tree->parts && hf_kind_is_nested(((HfTypeTree *) linitial(tree->parts))->type.kind);
	if (type->kind == HF_HIVE_MAP)
		return type->length == 2 && !starts_nested;
	if (type->kind != HF_HIVE_ARRAY)
		return true;
	if (depth == 0 && !starts_nested)
		type->kind = HF_HIVE_FLAT_ARRAY;
	return type->length == 1;
}

static HfTypeTree *
take_type(const char **at, int depth)
{
	HfTypeTree *tree = palloc(sizeof(HfTypeTree));

	*tree = (HfTypeTree){"", {.kind = take_container(at)}};
	if (tree->type.kind == HF_HIVE_UNREADABLE)
		tree->type = hf_hive_type_parse(take_up_to(at, "(,>"));
	else if (depth == HF_MAX_NESTING || !take_parts(at, depth, tree))
		*tree = unreadable;
	return tree;
}

const HfTypeTree *
hf_type_tree(const char *spelling)
{
	const HfTypeTree *tree = take_type(&spelling, 0);

	return spelling[0] == '\0' ? tree : &unreadable;
}

HfHiveType
hf_column_type_parse(const char *spelling)
{
	if (strcmp(spelling, "jsonb") == 0)
		return (HfHiveType){.kind = HF_HIVE_ANY_NESTED};
	return strchr(spelling, '<') ? hf_type_tree(spelling)->type : hf_hive_type_parse(spelling);
}

static void
put_parts(StringInfo message, const HfTypeTree *tree)
{
	ListCell *cell;

	foreach(cell, tree->parts)
	{
		const HfTypeTree *part = lfirst(cell);

		hf_engine_put_text(message, part->name);
		appendBinaryStringInfo(message, (const char *) &part->type, sizeof(part->type));
		put_parts(message, part);
	}
}

void
hf_put_type_parts(StringInfo message, const char *spelling)
{
	put_parts(message, hf_type_tree(spelling));
}

const char *
hf_nested_type_from_postgres(HfPgType type)
{
	HfHiveType element =
		hf_hive_type_from_postgres((HfPgType){get_element_type(type.oid), type.typmod});

	if (type.oid == JSONBOID)
		return "jsonb";
	return type_is_array(type.oid) && element.kind != HF_HIVE_UNREADABLE
			   ? psprintf("array<%s>", hf_hive_type_spell(element))
			   : NULL;
}

/* An array names the type of its elements, so that cannot be a wider one. */
bool
hf_nested_type_fits(const char *spelling, HfHiveType *type, HfPgType declared)
{
	HfPgType own = hf_hive_type_import(spelling);

	if (type->kind != HF_HIVE_FLAT_ARRAY)
		return declared.oid == JSONBOID;
	if (declared.oid == JSONBOID)
		type->kind = HF_HIVE_ARRAY;
	return declared.oid == JSONBOID ||
		   (declared.oid == own.oid && (declared.typmod == own.typmod || declared.typmod < 0));
}
