/*
 * defaults.c
 *		The DEFAULT of a Phoenix column, which the catalog keeps as SQL.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "phoenix/defaults.h"

#define NUMBER_PATTERN "^-?(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([eE][+-]?\\d{1,2})?$"
#define TIME_PATTERN "^\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,3})?)?)?$"

static bool
take_word(const char **sql, const char *word)
{
	*sql += strspn(*sql, " ");
	if (pg_strncasecmp(*sql, word, strlen(word)) != 0)
		return false;
	*sql += strlen(word);
	return true;
}

/* What follows the opening quote.  NULL if it has an escape, whose meaning varies. */
static char *
take_string(const char **sql)
{
	StringInfo text = makeStringInfo();

	for (const char *at = *sql; *at && *at != '\\'; at++)
	{
		if (*at == '\'' && *++at != '\'')
		{
			*sql = at;
			return text->data;
		}
		appendStringInfoChar(text, *at);
	}
	return NULL;
}

static Datum
read_as(Oid type, const char *text)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, unconstify(char *, text), parameter, -1);
}

/* As '2020-01-02 03:04:05', after the name of a type, or in TO_DATE() and its like. */
static bool
take_time(const char **sql, Datum *value)
{
	const char *text;
	bool called = take_word(sql, "TO_");

	take_word(sql, "UNSIGNED_");
	if (!take_word(sql, "TIMESTAMP") && !take_word(sql, "TIME"))
		take_word(sql, "DATE");
	if ((called && !take_word(sql, "(")) || !take_word(sql, "'") || !(text = take_string(sql)) ||
		!hf_matches(TIME_PATTERN, text))
		return false;
	*value = read_as(TIMESTAMPOID, text);
	return !called || take_word(sql, ")");
}

/* Phoenix writes -5 as (5 * -1). */
static bool
take_number(const char **sql, Oid type, Datum *value)
{
	bool negated = take_word(sql, "(");
	size_t length = strspn(*sql, "0123456789.eE+-");
	const char *text = psprintf("%s%.*s", negated ? "-" : "", (int) length, *sql);

	*sql += length;
	if (!hf_matches(NUMBER_PATTERN, text) || (hf_type_is_integer(type) && strpbrk(text, ".eE")) ||
		(negated && !take_word(sql, "* -1)")))
		return false;
	*value = read_as(type, text);
	return true;
}

static bool
take_scalar(const char **sql, Oid type, Datum *value, bool *isnull)
{
	const char *text;

	*isnull = take_word(sql, "NULL");
	if (*isnull)
		return true;
	if (type == BOOLOID)
	{
		*value = BoolGetDatum(take_word(sql, "TRUE"));
		return DatumGetBool(*value) || take_word(sql, "FALSE");
	}
	if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return take_time(sql, value);
	if (hf_type_is_integer(type) || hf_type_is_float(type) || type == NUMERICOID)
		return take_number(sql, type, value);
	if (!take_word(sql, type == BYTEAOID ? "X'" : "'") || !(text = take_string(sql)))
		return false;
	*value = read_as(type, type == BYTEAOID ? psprintf("\\x%s", text) : hf_from_utf8(text));
	return true;
}

static bool
take_array(const char **sql, Oid element, Datum *value)
{
	ArrayBuildState *array = initArrayResult(element, CurrentMemoryContext, false);

	if (!take_word(sql, "ARRAY") || !take_word(sql, "["))
		return false;
	do
	{
		Datum item = 0;
		bool isnull;

		if (!take_scalar(sql, element, &item, &isnull))
			return false;
		accumArrayResult(array, item, isnull, element, CurrentMemoryContext);
	} while (take_word(sql, ","));
	*value = makeArrayResult(array, CurrentMemoryContext);
	return take_word(sql, "]");
}

/* Phoenix cuts a decimal to the column's scale. */
bool
hf_phoenix_default(const HfPhoenixColumn *column, const HfCodec *codec, Datum *value, bool *isnull)
{
	const char *sql = column->default_sql ? column->default_sql : "NULL";
	Oid element = get_element_type(codec->type);

	*isnull = take_word(&sql, "NULL");
	if (!*isnull && !(OidIsValid(element) ? take_array(&sql, element, value)
										  : take_scalar(&sql, codec->type, value, isnull)))
		return false;
	if (sql[strspn(sql, " ")] != '\0')
		return false;
	if (!*isnull && codec->type == NUMERICOID && column->type.size > 0)
		*value = DirectFunctionCall2(numeric_trunc, *value, Int32GetDatum(column->type.scale));
	*isnull = *isnull || !hf_decode(codec, hf_encode(codec, *value), value);
	return true;
}
