/*
 * nested.c
 *		Turns the texts of nested values in HiveServer2's results into arrays and jsonb.
 *
 * Hive's are like JSON, but with bare keys and NaN, so the type guides the reading.  Spark's come
 * from to_json(), which leaves out fields that are NULL, and spells a date as a key by its number.
 */
#include "postgres.h"

#include <glib.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "hive/nested_types.h"
#include "hive/remote/values.h"

struct HfNestedForm
{
	HfHiveType type;
	const char *name; /* in a struct; UTF-8 */
	HfTextForm scalar;
	HfNestedForm *parts;
	bool is_ambiguous;
	bool counts_days;
};

typedef struct Reading
{
	HfBytes whole;
	HfBytes rest;
	JsonbParseState *state;
} Reading;

static void
add_parts(HfNestedForm *form, const HfTypeTree *tree, const HfDialect *dialect)
{
	form->parts = palloc0(sizeof(HfNestedForm) * list_length(tree->parts));
	for (int i = 0; i < list_length(tree->parts); i++)
	{
		HfNestedForm *part = &form->parts[i];
		bool is_key = form->type.kind == HF_HIVE_MAP && i == 0;
		const HfTypeTree *branch = list_nth(tree->parts, i);
		HfHiveKind kind = branch->type.kind;

		part->name = branch->name;
		part->type = branch->type;
		if (hf_kind_is_nested(kind))
			add_parts(part, branch, dialect);
		else
			part->scalar = hf_text_form(part->type);
		part->counts_days = dialect->spells_json && is_key && kind == HF_HIVE_DATE;
		form->is_ambiguous |= part->is_ambiguous || kind == HF_HIVE_TIMESTAMPTZ ||
							  (kind == HF_HIVE_BINARY && (is_key || !dialect->spells_json)) ||
							  (kind == HF_HIVE_TIMESTAMP && is_key && dialect->spells_json);
	}
}

const HfNestedForm *
hf_nested_form(const char *spelling, Oid declared, const HfDialect *dialect)
{
	HfNestedForm *form = palloc0(sizeof(HfNestedForm));
	const HfTypeTree *tree = hf_type_tree(spelling);

	form->type = tree->type;
	if (form->type.kind == HF_HIVE_FLAT_ARRAY && declared == JSONBOID)
		form->type.kind = HF_HIVE_ARRAY;
	add_parts(form, tree, dialect);
	return form->is_ambiguous ? NULL : form;
}

static void
require(const Reading *reading, bool sound)
{
	if (!sound)
		hf_remote_mismatch(psprintf("\"%s\"", hf_bytes_show(reading->whole)));
}

static bool
take(Reading *reading, const char *word)
{
	if (!hf_bytes_start_with(reading->rest, hf_bytes_of_string(word)))
		return false;
	reading->rest = hf_bytes_from(reading->rest, (int) strlen(word));
	return true;
}

static char
take_character(Reading *reading)
{
	require(reading, reading->rest.size > 0);
	reading->rest = hf_bytes_from(reading->rest, 1);
	return (char) reading->rest.data[-1];
}

static pg_wchar
take_code_unit(Reading *reading)
{
	pg_wchar unit = 0;

	for (int i = 0; i < 4; i++)
	{
		int digit = g_ascii_xdigit_value(take_character(reading));

		require(reading, digit >= 0);
		unit = unit << 4 | digit;
	}
	return unit;
}

static void
take_escape(Reading *reading, StringInfo out)
{
	static const char letters[] = "bfnrt";
	char letter = take_character(reading);
	char utf8[MAX_UNICODE_EQUIVALENT_STRING];
	pg_wchar code;

	if (letter != 'u')
	{
		const char *known = letter ? strchr(letters, letter) : NULL;

		appendStringInfoChar(out, (char) (known ? "\b\f\n\r\t"[known - letters] : letter));
		return;
	}
	code = take_code_unit(reading);
	if (is_utf16_surrogate_first(code) && take(reading, "\\u"))
		code = surrogate_pair_to_codepoint(code, take_code_unit(reading));
	appendBinaryStringInfo(out, utf8, g_unichar_to_utf8(code, utf8));
}

/* A string without its quotes, or a bare word. */
static HfBytes
take_text(Reading *reading)
{
	StringInfoData out = {.data = palloc(16), .maxlen = 16};
	HfBytes word = {reading->rest.data, 0};
	char next;

	if (!take(reading, "\""))
	{
		while (word.size < reading->rest.size && !strchr(",:]}", word.data[word.size]))
			word.size++;
		reading->rest = hf_bytes_from(reading->rest, word.size);
		return word;
	}
	while ((next = take_character(reading)) != '"')
	{
		if (next == '\\')
			take_escape(reading, &out);
		else
			appendStringInfoCharMacro(&out, next);
	}
	return hf_bytes_of_buffer(&out);
}

static Datum
take_scalar(Reading *reading, const HfNestedForm *form)
{
	HfBytes text = take_text(reading);

	if (form->counts_days)
		return DirectFunctionCall2(
			date_pli, DateADTGetDatum(UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE),
			Int32GetDatum(pg_strtoint32(pnstrdup((const char *) text.data, text.size))));
	return hf_remote_value(&form->scalar, text);
}

/* Before each part of a container. */
static bool
has_more(Reading *reading, const char *opening, const char *closing, int taken)
{
	CHECK_FOR_INTERRUPTS();
	require(reading, taken > 0 || take(reading, opening));
	if (take(reading, closing))
		return false;
	require(reading, taken == 0 || take(reading, ","));
	return true;
}

/* As to_jsonb() spells it, under default settings.  Sets "is_number" for those of JSON. */
static char *
spell(Oid type, Datum value, bool *is_number)
{
	HfBytes bytes;
	char *text;

	*is_number = hf_type_is_integer(type) || type == NUMERICOID;
	if (type == DATEOID || type == TIMESTAMPOID)
		return JsonEncodeDateTime(NULL, value, type, NULL);
	if (type == BOOLOID)
		return DatumGetBool(value) ? "true" : "false";
	if (hf_type_is_float(type))
	{
		text = type == FLOAT4OID ? float_to_shortest_decimal(DatumGetFloat4(value))
								 : double_to_shortest_decimal(DatumGetFloat8(value));
		*is_number = strpbrk(text, "0123456789") != NULL;
		return DatumGetCString(DirectFunctionCall1(numeric_out, hf_numeric_parse(text)));
	}
	if (*is_number)
		return type == NUMERICOID ? DatumGetCString(DirectFunctionCall1(numeric_out, value))
								  : psprintf(INT64_FORMAT, hf_integer_value(type, value));
	if (type != BYTEAOID)
		return pnstrdup((const char *) hf_bytes_of_datum(value).data,
						hf_bytes_of_datum(value).size);
	bytes = hf_bytes_of_datum(value);
	text = palloc0(2 * (size_t) bytes.size + 1);
	hex_encode((const char *) bytes.data, bytes.size, text);
	return psprintf("\\x%s", text);
}

static JsonbValue
json_string(const char *text)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {(int) strlen(text), unconstify(char *, text)}};
}

static void
push(Reading *reading, JsonbIteratorToken place, JsonbValue value)
{
	pushJsonbValue(&reading->state, place, &value);
}

static JsonbValue *take_container(Reading *reading, const HfNestedForm *form);

static void
take_member(Reading *reading, const HfNestedForm *form, JsonbIteratorToken place)
{
	Oid type = form->scalar.type.oid;
	bool is_number;
	const char *text;
	Datum value;

	if (take(reading, "null"))
	{
		if (place == WJB_KEY)
			ereport(ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("HiveServer2 sent a map with a NULL key, which jsonb cannot hold")));
		push(reading, place, (JsonbValue){.type = jbvNull});
		return;
	}
	if (form->parts)
	{
		take_container(reading, form);
		return;
	}
	value = take_scalar(reading, form);
	text = spell(type, value, &is_number);
	if (place != WJB_KEY && type == BOOLOID)
		push(reading, place, (JsonbValue){.type = jbvBool, .val.boolean = DatumGetBool(value)});
	else if (place != WJB_KEY && is_number)
		push(reading, place,
			 (JsonbValue){.type = jbvNumeric,
						  .val.numeric = DatumGetNumeric(hf_numeric_parse(text))});
	else
		push(reading, place, json_string(text));
}

/* Fields come in their order.  Those up to the next one that is there are NULL. */
static void
take_fields(Reading *reading, const HfNestedForm *form)
{
	const HfNestedForm *field = form->parts;
	const HfNestedForm *end = form->parts + form->type.length;

	for (int i = 0;; i++)
	{
		HfBytes name = has_more(reading, "{", "}", i) ? take_text(reading) : (HfBytes){0};
		const char *folded =
			name.data ? hf_fold_name(pnstrdup((const char *) name.data, name.size)) : NULL;

		for (; field < end && (!folded || strcmp(folded, hf_fold_name(field->name)) != 0); field++)
		{
			push(reading, WJB_KEY, json_string(hf_from_utf8(field->name)));
			push(reading, WJB_VALUE, (JsonbValue){.type = jbvNull});
		}
		if (!folded)
			return;
		require(reading, field < end && take(reading, ":"));
		push(reading, WJB_KEY, json_string(hf_from_utf8(field->name)));
		take_member(reading, field++, WJB_VALUE);
	}
}

static void
take_alternative(Reading *reading, const HfNestedForm *form)
{
	HfBytes tag = take(reading, "{") ? take_text(reading) : HF_NO_BYTES;
	char *text = pnstrdup((const char *) tag.data, tag.size);
	guint64 number = 0;

	require(reading,
			form->type.length > 0 &&
				g_ascii_string_to_unsigned(text, 10, 0, form->type.length - 1, &number, NULL) &&
				take(reading, ":"));
	push(reading, WJB_KEY, json_string(text));
	take_member(reading, &form->parts[number], WJB_VALUE);
	require(reading, take(reading, "}"));
}

static JsonbValue *
take_container(Reading *reading, const HfNestedForm *form)
{
	HfHiveKind kind = form->type.kind;

	pushJsonbValue(&reading->state, kind == HF_HIVE_ARRAY ? WJB_BEGIN_ARRAY : WJB_BEGIN_OBJECT,
				   NULL);
	if (kind == HF_HIVE_STRUCT)
		take_fields(reading, form);
	if (kind == HF_HIVE_UNION)
		take_alternative(reading, form);
	for (int i = 0; kind == HF_HIVE_ARRAY && has_more(reading, "[", "]", i); i++)
		take_member(reading, &form->parts[0], WJB_ELEM);
	for (int i = 0; kind == HF_HIVE_MAP && has_more(reading, "{", "}", i); i++)
	{
		take_member(reading, &form->parts[0], WJB_KEY);
		require(reading, take(reading, ":"));
		take_member(reading, &form->parts[1], WJB_VALUE);
	}
	return pushJsonbValue(&reading->state, kind == HF_HIVE_ARRAY ? WJB_END_ARRAY : WJB_END_OBJECT,
						  NULL);
}

static Datum
take_array(Reading *reading, const HfNestedForm *element)
{
	Oid type = element->scalar.type.oid;
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);

	for (int i = 0; has_more(reading, "[", "]", i); i++)
	{
		bool isnull = take(reading, "null");

		accumArrayResult(array, isnull ? (Datum) 0 : take_scalar(reading, element), isnull, type,
						 CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

Datum
hf_remote_nested_value(const HfNestedForm *form, HfBytes text)
{
	Reading reading = {text, text};
	Datum value = form->type.kind == HF_HIVE_FLAT_ARRAY
					  ? take_array(&reading, &form->parts[0])
					  : JsonbPGetDatum(JsonbValueToJsonb(take_container(&reading, form)));

	require(&reading, reading.rest.size == 0);
	return value;
}
