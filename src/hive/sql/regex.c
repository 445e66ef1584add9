/*
 * regex.c
 *		Writes "~" for the patterns that mean the same to the engine's RE2.
 */
#include "postgres.h"

#include <locale.h>

#include "common/string.h"
#include "utils/formatting.h"

#include "core/names.h"
#include "hive/sql/writer.h"

#define MAX_PATTERN_BYTES 500

/* Other classes than \d follow the locale. */
#define MEMBER "[^][\\\\^-]"
#define BRACKET "\\[\\^?+(?:\\\\d|" MEMBER "(?:-" MEMBER ")?+)++\\]"
#define CHARACTER "(?:[^][\\\\(){}|*+?^$]|\\\\[!-/:-@[-^`{-~d]|" BRACKET ")"
#define COUNT "(?:0|[1-9][0-9]?)"
#define REPETITION "(?:[*+?]|\\{" COUNT "(?:," COUNT "?)?\\})"
#define COMMON_PATTERN "\\A((?:[|^$]|" CHARACTER REPETITION "?+|\\((?:\\?:)?+(?1)\\)[*+?]?+)*+)\\z"

/* RE2 itself would also match the Kelvin sign for a "k".  NULL unless all is plain ASCII. */
static const char *
in_either_case(const char *pattern, Oid collation)
{
	StringInfo result = makeStringInfo();

	if (!pg_is_ascii(pattern) || strchr(pattern, '[') ||
		strcmp(str_toupper("i", 1, collation), "I") != 0)
		return NULL;
	for (const char *next = pattern; *next; next++)
	{
		char lower = (char) pg_ascii_tolower(*next);
		char upper = (char) pg_ascii_toupper(*next);

		if (lower != upper)
			appendStringInfo(result, "[%c%c]", lower, upper);
		else
			appendStringInfoChar(result, *next);
		if (*next == '\\')
			appendStringInfoChar(result, *++next);
	}
	return result->data;
}

void
hf_sql_regex_match(HfSql *sql, const HfExpr *call, bool ignores_case)
{
	const HfExpr *pattern = hf_expr_arg(call, 1);
	const char *text = pattern->kind == HF_CONSTANT && !pattern->isnull
						   ? hf_sql_value_text(TEXTOID, pattern->value)
						   : NULL;

	hf_sql_locale(sql, call->collation, LC_CTYPE);
	hf_sql_require_for(
		sql, text && strlen(text) <= MAX_PATTERN_BYTES && hf_matches(COMMON_PATTERN, text),
		"the engine only has the plainest regular expressions, as constants");
	if (!sql->refused && text && ignores_case)
		text = in_either_case(text, call->collation);
	hf_sql_require_for(sql, text != NULL,
					   "the engine ignores case only in ASCII, outside brackets");

	/* The parentheses keep DuckDB from rewriting it as LIKE. */
	if (!sql->refused)
		hf_sql_write(sql, "regexp_matches(%p, %q)", hf_expr_arg(call, 0),
					 psprintf("(?s)(%s)", text));
}
