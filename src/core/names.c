/*
 * names.c
 *		Texts between remotes, where they are UTF-8, and the database.
 */
#include "postgres.h"

#include <glib.h>

#include "catalog/namespace.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"

#include "core/names.h"

char *
hf_to_utf8(const char *text)
{
	return text ? pg_server_to_any(text, (int) strlen(text), PG_UTF8) : NULL;
}

char *
hf_from_utf8(const char *text)
{
	return text ? pg_any_to_server(text, (int) strlen(text), PG_UTF8) : NULL;
}

char *
hf_adopt_string(char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = palloc_extended(size, MCXT_ALLOC_NO_OOM | MCXT_ALLOC_HUGE);

	if (copy)
		memcpy(copy, string, size);
	g_free(string);
	if (!copy)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory")));
	return copy;
}

char *
hf_printable(const char *bytes)
{
	char *text = hf_adopt_string(g_utf8_make_valid(bytes, -1));
	int encoding = GetDatabaseEncoding();
	int length = (int) strlen(text);
	int size = length * MAX_CONVERSION_GROWTH + 1;
	Oid conversion;
	char *converted;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || pg_is_ascii(text))
		return text;

	conversion = FindDefaultConversionProc(PG_UTF8, encoding);
	converted = palloc(size);
	if (OidIsValid(conversion) &&
		pg_do_encoding_conversion_buf(conversion, PG_UTF8, encoding, (unsigned char *) text, length,
									  (unsigned char *) converted, size, true) == length)
		return converted;
	return hf_adopt_string(g_str_to_ascii(text, "C"));
}

char *
hf_fold_name(const char *name)
{
	if (pg_is_ascii(name) || !g_utf8_validate(name, -1, NULL))
		return hf_adopt_string(g_ascii_strdown(name, -1));
	return hf_adopt_string(g_utf8_strdown(name, -1));
}

List *
hf_split_commas(const char *text)
{
	List *items = NIL;
	char *rest = pstrdup(text);

	while (rest)
	{
		char *item = g_strstrip(strsep(&rest, ","));

		if (*item)
			items = lappend(items, item);
	}
	return items;
}

/* A literal's address names its compiled form. */
bool
hf_matches(const char *pattern, const char *text)
{
	static GHashTable *compiled = NULL;
	GRegex *regex;

	if (!compiled)
		compiled = g_hash_table_new(NULL, NULL);
	regex = g_hash_table_lookup(compiled, pattern);
	if (!regex)
	{
		regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
		g_hash_table_insert(compiled, unconstify(char *, pattern), regex);
	}
	return g_regex_match(regex, text, 0, NULL);
}

Datum
hf_numeric_parse(const char *text)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

int
hf_compare_names(const ListCell *first, const ListCell *second)
{
	return strcmp(lfirst(first), lfirst(second));
}

void
hf_sort_names(List *names)
{
	list_sort(names, hf_compare_names);
}
