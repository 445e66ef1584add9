/*
 * serde_json.c
 *		Reads one JSON object per record, as Hive's JsonSerDes and Spark's own tables do.
 *
 * A value of the wrong kind is an error wherever the table's reader would make up another, such
 * as 0 for "x".  A cell points at its value's token.
 */
#include "engine/serde.h"

#include <math.h>

#include "engine/datum.h"
#include "engine/json_tokens.h"

#define MAX_PRINTED_DEPTH 1000

typedef struct Walk
{
	HfSerdeCursor *cursor;
	HfTextColumn *column;
	int version;
	bool spark;
} Walk;

static inline bool
is_name(HfField key, const char *name)
{
	while (key.at < key.end && *key.at == *name && *name != '\0')
		key.at++, name++;
	return key.at == key.end && *name == '\0';
}

static G_GNUC_NO_INLINE uint32_t
search_field(const HfSerdeFile *file, const HfHiveColumn *fields, uint32_t count, HfField key)
{
	g_autofree char *name = g_strndup(key.at, hf_field_length(key));
	uint32_t position = hf_find_column(fields, count, name);
	guint64 number;

	if (strlen(name) < hf_field_length(key))
		return count;
	if (file->format.spark)
		return position < count && strcmp(fields[position].name, name) == 0 ? position : count;

	/* Hive writes these where it knows no names. */
	if (position == count && g_str_has_prefix(name, "_col") &&
		g_ascii_string_to_unsigned(name + strlen("_col"), 10, 0, count, &number, NULL))
		return (uint32_t) number;
	return position;
}

/* Keys mostly come in the table's order.  Gives "count" for one that the table lacks. */
static inline uint32_t
find_field(const HfSerdeFile *file, const HfHiveColumn *fields, uint32_t count, HfField key,
		   uint32_t *expected)
{
	uint32_t position = *expected < count && is_name(key, fields[*expected].name)
							? *expected
							: search_field(file, fields, count, key);

	if (position < count)
		*expected = position + 1;
	return position;
}

static bool
fail_for_record(const char *problem, GError **error)
{
	hf_fail(error, HF_ERROR_DAMAGED_FILE, "a line is not one JSON object: %s", problem);
	hf_error_set_hint(error, "Each row must be an object on a line of its own.");
	return false;
}

static bool
tokenize(HfSerdeCursor *cursor, HfField record, GError **error)
{
	const HfSerdeFile *file = cursor->file;
	HfField rest = hf_field_trim(record);
	const char *problem;

	if (record.at == record.end && file->format.hive_version >= 4 &&
		hf_layout_flag(file->scan->layout, "text.null.empty.line"))
	{
		hf_buffer_append(&cursor->tokens, &(HfToken){.span = 1}, sizeof(HfToken));
		return true;
	}
	if (rest.at == rest.end || *rest.at != '{')
		return fail_for_record(rest.at == rest.end ? "it is empty" : "it does not start with \"{\"",
							   error);
	if ((problem = hf_json_tokenize(rest, &cursor->tokens, &rest.at)))
		return fail_for_record(problem, error);

	/* Hive would silently lose the second object. */
	return !memchr(rest.at, '{', hf_field_length(rest)) ||
		   fail_for_record("another object follows", error);
}

/* Remembers the keys of the previous row, which are mostly this one's too. */
typedef struct SeenKey
{
	HfField key;
	uint32_t position;
} SeenKey;

static void
set_cells(HfSerdeCursor *cursor, const HfToken *object, uint32_t row)
{
	const HfHiveColumns *columns = &cursor->file->scan->layout->columns;
	size_t nseen = cursor->scratch.length / sizeof(SeenKey);
	uint32_t expected = 0;
	size_t i = 0;

	for (const HfToken *key = object + 1; key < object + object->span; key += 1 + key[1].span, i++)
	{
		size_t length = hf_field_length(key->text);
		SeenKey *seen;

		if (i >= nseen)
			hf_buffer_extend(&cursor->scratch, sizeof(SeenKey));
		seen = (SeenKey *) cursor->scratch.bytes + i;
		if (i >= nseen || hf_field_length(seen->key) != length ||
			memcmp(seen->key.at, key->text.at, length) != 0)
			*seen = (SeenKey){key->text, find_field(cursor->file, columns->items, columns->count,
													key->text, &expected)};
		if (seen->position < columns->count)
			hf_serde_set_cell(cursor, seen->position, row, (HfField){(const char *) &key[1]});
	}
}

static int
cut(HfSerdeCursor *cursor, const HfField *records, uint32_t count, GError **error)
{
	const HfToken *object;
	uint32_t rows = 0;

	cursor->tokens.length = 0;
	for (uint32_t i = 0; i < count; i++)
	{
		if (cursor->file->format.spark && hf_field_length(hf_field_trim(records[i])) == 0)
			continue;
		if (!tokenize(cursor, records[i], error))
			return -1;
		rows++;
	}
	object = (const HfToken *) cursor->tokens.bytes;
	for (uint32_t row = 0; cursor->file->npositions > 0 && row < rows; row++)
	{
		set_cells(cursor, object, row);
		object += object->span;
	}
	cursor->scratch.length = 0;
	return (int) rows;
}

static bool
is_whole_number(HfField text)
{
	hf_field_take_sign(&text);
	return hf_field_length(hf_field_take_digits(&text)) > 0 && text.at == text.end;
}

/* Java's Double.toString(). */
static void
print_double(GString *out, HfField text)
{
	double value;
	HfShortest number;
	char digits[24];
	int length;
	int point;

	hf_round_to_double(text, &value);
	g_string_append(out, signbit(value) ? "-" : "");
	if (isinf(value))
	{
		g_string_append(out, "Infinity");
		return;
	}
	number = hf_shortest_digits(fabs(value), false);
	length = g_snprintf(digits, sizeof(digits), "%" G_GINT64_FORMAT, number.digits);
	point = length + number.exponent;
	if (point < -2 || point > 7)
		g_string_append_printf(out, "%c.%sE%d", digits[0], length > 1 ? digits + 1 : "0",
							   point - 1);
	else if (point <= 0)
		g_string_append_printf(out, "0.%.*s%s", -point, "00", digits);
	else if (point >= length)
		g_string_append_printf(out, "%s%.*s.0", digits, point - length, "0000000");
	else
		g_string_append_printf(out, "%.*s.%s", point, digits, digits + point);
}

static void
print_string(GString *out, HfField text)
{
	size_t start = out->len;
	const char *end;

	g_string_set_size(out, start + HF_JSON_QUOTED_SIZE(hf_field_length(text)));
	end = hf_json_quote(out->str + start, (HfText){text.at, hf_field_length(text)},
						"0123456789ABCDEF");
	g_string_truncate(out, end - out->str);
}

/* As Jackson writes what it has parsed.  False if that is nested too deeply. */
static bool
print(GString *out, const HfToken *token, int depth)
{
	const char *brackets = token->kind == HF_TOKEN_ARRAY ? "[]" : "{}";
	int count = 0;

	if (token->kind == HF_TOKEN_STRING)
		print_string(out, token->text);
	else if (token->kind == HF_TOKEN_NUMBER && !is_whole_number(token->text))
		print_double(out, token->text);
	else if (token->kind < HF_TOKEN_ARRAY)
		g_string_append_len(out, token->text.at, (gssize) hf_field_length(token->text));
	else
	{
		g_string_append_c(out, brackets[0]);
		for (const HfToken *part = token + 1; part < token + token->span; part += part->span)
		{
			if (count++ > 0)
				g_string_append_c(out,
								  token->kind == HF_TOKEN_OBJECT && count % 2 == 0 ? ':' : ',');
			if (depth == MAX_PRINTED_DEPTH || !print(out, part, depth + 1))
				return false;
		}
		g_string_append_c(out, brackets[1]);
	}
	return true;
}

static bool
read_string(const Walk *walk, HfHiveType type, const HfToken *token, HfBound *value)
{
	HfBuffer *scratch = &walk->cursor->scratch;
	g_autoptr(GString) printed = NULL;
	bool is_container = token->kind >= HF_TOKEN_ARRAY;

	value->text = (HfText){token->text.at, hf_field_length(token->text)};
	if (token->kind == HF_TOKEN_STRING || walk->version < 4)
		return !is_container;
	printed = g_string_new(NULL);
	if ((is_container && type.length > 0) || !print(printed, token, 0))
		return false;
	value->text = (HfText){
		memcpy(hf_buffer_reserve(scratch, printed->len), printed->str, printed->len), printed->len};
	return true;
}

static bool
read_binary(const Walk *walk, const HfToken *token, HfBound *value)
{
	const char *form = hf_layout_property(walk->cursor->file->scan->layout, "json.binary.format");
	size_t length = hf_field_length(token->text);
	char *room;

	value->text = (HfText){token->text.at, length};
	if (walk->version < 4 || (form && g_ascii_strcasecmp(form, "rawstring") == 0))
		return token->kind == HF_TOKEN_STRING;

	/* What is not base64 comes back as long as it was. */
	room = hf_buffer_reserve(&walk->cursor->scratch, length);
	value->text = (HfText){room, hf_text_decode_binary(token->text, walk->version, room)};
	return token->kind == HF_TOKEN_STRING && (length == 0 || value->text.length < length);
}

/* Java cuts a fraction off. */
static bool
read_integer(const Walk *walk, HfHiveType type, const HfToken *token, HfBound *value)
{
	double real;

	if (is_whole_number(token->text))
		return hf_text_value(walk->column, type, token->text, value, NULL);
	if (token->kind != HF_TOKEN_NUMBER || !hf_round_to_double(token->text, &real) ||
		fabs(real) >= 0x1p63)
		return false;
	value->integer = (int64_t) real;
	return hf_cast((HfHiveType){HF_HIVE_BIGINT}, type, value, NULL) == HF_CAST_DONE;
}

/* False if the token is an error; *is_null if Hive makes NULL of it. */
static bool
read_scalar(const Walk *walk, HfHiveType type, const HfToken *token, bool is_key, HfBound *value,
			bool *is_null)
{
	GError **error = hf_builder_error(walk->cursor->builder);
	bool is_numeral = token->kind == HF_TOKEN_NUMBER ||
					  (token->kind == HF_TOKEN_STRING && (is_key || walk->version >= 4));

	if (type.kind == HF_HIVE_BINARY)
		return read_binary(walk, token, value);
	if (hf_type_is_bytes(type))
		return read_string(walk, type, token, value);
	if (token->kind >= HF_TOKEN_ARRAY || type.kind == HF_HIVE_TIMESTAMPTZ)
		return false;
	if (hf_type_is_integer(type))
		return is_numeral && read_integer(walk, type, token, value);
	if (type.kind == HF_HIVE_BOOLEAN)
	{
		value->integer = hf_field_is(token->text, "true");
		return value->integer || hf_field_is(token->text, "false");
	}
	if (hf_type_is_real(type))
	{
		if (!is_numeral ||
			!hf_text_value(walk->column, (HfHiveType){HF_HIVE_DOUBLE}, token->text, value, error))
			return false;
		value->real = type.kind == HF_HIVE_FLOAT ? (float) value->real : value->real;
		return true;
	}
	*is_null = !hf_text_value(walk->column, type, hf_field_trim(token->text), value, error);
	return !*is_null || type.kind == HF_HIVE_DECIMAL ||
		   (type.kind == HF_HIVE_TIMESTAMP && walk->version >= 4);
}

/* Spark takes strings only for what JSON has no other way to write. */
static bool
suits_spark(HfHiveType type, const HfToken *token)
{
	if (hf_type_is_real(type) && token->kind == HF_TOKEN_STRING)
		return hf_field_is(token->text, "NaN") || hf_field_is(token->text, "Infinity") ||
			   hf_field_is(token->text, "-Infinity");
	if (type.kind == HF_HIVE_DATE || type.kind == HF_HIVE_TIMESTAMP)
		return token->kind == HF_TOKEN_STRING;
	if (type.kind == HF_HIVE_DECIMAL && token->kind == HF_TOKEN_STRING)
		return true;
	return token->kind == (type.kind == HF_HIVE_BOOLEAN ? HF_TOKEN_BOOLEAN : HF_TOKEN_NUMBER);
}

static void
walk_scalar(const Walk *walk, const HfShape *shape, const HfToken *token, bool is_key)
{
	HfHiveType type = shape->stored->type;
	bool by_spark = walk->spark && !hf_type_is_bytes(type);
	bool is_null = false;
	HfBound value;

	if (by_spark && (is_key || suits_spark(type, token)))
		hf_spark_scalar(walk->cursor, walk->column, shape, token->text);
	else if (by_spark || !read_scalar(walk, type, token, is_key, &value, &is_null))
		hf_serde_reject(walk->cursor, type, token->text);
	else if (is_null)
		hf_builder_null(walk->cursor->builder);
	else
		hf_builder_scalar(walk->cursor->builder, &shape->conversion, &value);
}

static void walk_value(const Walk *walk, const HfShape *shape, const HfToken *token);

static void
walk_parts(const Walk *walk, const HfShape *shape, const HfToken *container)
{
	const HfHiveColumn *stored = shape->stored;
	uint32_t expected = 0;

	for (const HfToken *part = container + 1; part < container + container->span;
		 part += part->span)
	{
		uint32_t i = 0;

		if (stored->type.kind == HF_HIVE_MAP)
			walk_scalar(walk, &shape->parts[i++], part++, true);
		else if (stored->type.kind == HF_HIVE_STRUCT)
			i = find_field(walk->cursor->file, stored->parts, stored->type.length, (part++)->text,
						   &expected);
		if (i < stored->type.length && shape->parts[i].target)
		{
			if (stored->type.kind == HF_HIVE_STRUCT)
				hf_builder_field(walk->cursor->builder, shape->parts[i].field);
			walk_value(walk, &shape->parts[i], part);
		}
	}
}

static void
walk_value(const Walk *walk, const HfShape *shape, const HfToken *token)
{
	HfBuilder *builder = walk->cursor->builder;
	HfHiveKind kind = shape->stored->type.kind;

	if (token->kind == HF_TOKEN_NULL)
		hf_builder_null(builder);
	else if (!shape->parts)
		walk_scalar(walk, shape, token, false);
	else if (kind == HF_HIVE_UNION ||
			 token->kind != (kind <= HF_HIVE_ARRAY ? HF_TOKEN_ARRAY : HF_TOKEN_OBJECT))
		hf_serde_reject(walk->cursor, shape->stored->type, token->text);
	else
	{
		hf_builder_open(builder, shape->target);
		if (!shape->hollow)
			walk_parts(walk, shape, token);
		hf_builder_close(builder);
	}
}

static void
walk_cell(HfSerdeCursor *cursor, HfTextColumn *column, const HfShape *shape, HfField cell)
{
	const Walk walk = {cursor, column, column->format->hive_version, column->format->spark};

	walk_value(&walk, shape, (const HfToken *) cell.at);
}

/* yyjson has checked the encoding, though not of what base64 stands for. */
static bool
describe(const HfHiveColumn *stored, HfScanColumn *scalar, const void *argument, GError **error)
{
	scalar->valid_utf8 = stored->type.kind != HF_HIVE_BINARY;
	return true;
}

const HfSerde hf_json_serde = {.cut = cut,
							   .cuts_to_count = true,
							   .walks_scalars = true,
							   .walk = walk_cell,
							   .describe = describe};
