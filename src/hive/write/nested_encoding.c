/*
 * nested_encoding.c
 *		Puts arrays and jsonb values into a ROWS message, as Hive's nested types.
 *
 * A jsonb must have the form in which such a column is read.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "core/names.h"
#include "hive/engine_request.h"
#include "hive/nested_types.h"
#include "hive/write/row_encoding.h"

/* Those that the input functions would neither cut nor take in another sense. */
static bool
is_plain_text(HfHiveKind kind, const char *text)
{
	switch (kind)
	{
		case HF_HIVE_BOOLEAN:
			return hf_matches("^(true|false)\\z", text);
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
		case HF_HIVE_INT:
		case HF_HIVE_BIGINT:
			return hf_matches("^(0|-?[1-9]\\d*)\\z", text);
		case HF_HIVE_DATE:
			return hf_matches("^\\d{4}-\\d\\d-\\d\\d\\z", text);
		case HF_HIVE_TIMESTAMP:
			return hf_matches("^\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?\\z",
							  text);
		default:
			return true;
	}
}

static void
add_parts(HfWrittenColumn *column, const HfTypeTree *tree)
{
	ListCell *cell;

	if (tree->parts)
		column->parts = palloc(sizeof(HfWrittenColumn) * list_length(tree->parts));
	foreach(cell, tree->parts)
	{
		const HfTypeTree *branch = lfirst(cell);
		HfWrittenColumn *part = &column->parts[foreach_current_index(cell)];

		*part = (HfWrittenColumn){column->field, branch->name, branch->type};
		add_parts(part, branch);
	}
}

HfWrittenColumn
hf_written_column(const HfField *field, HfHiveType type)
{
	HfWrittenColumn column = {field, field->name, type};

	add_parts(&column, hf_type_tree(field->type));
	return column;
}

static void
put_array(StringInfo message, const HfWrittenColumn *column, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	NullableDatum element;

	hf_require_fit(ARR_NDIM(array) == 0 || (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1),
				   column);
	hf_engine_put_uint32(message, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)));
	while (array_iterate(elements, &element.value, &element.isnull))
		hf_encode_value(message, column->parts, ARR_ELEMTYPE(array), element);
}

static void
put_parsed(StringInfo message, const HfWrittenColumn *column, char *text)
{
	Oid type = hf_hive_type_to_postgres(column->type).oid;
	Oid input;
	Oid parameter;

	hf_require_fit(is_plain_text(column->type.kind, text), column);
	getTypeInputInfo(type, &input, &parameter);
	hf_encode_value(message, column, type,
					(NullableDatum){OidInputFunctionCall(input, text, parameter, -1)});
}

static char *
string_of(const JsonbValue *value)
{
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static void
put_scalar(StringInfo message, const HfWrittenColumn *column, const JsonbValue *value)
{
	HfHiveKind kind = column->type.kind;
	bool is_float = kind == HF_HIVE_FLOAT || kind == HF_HIVE_DOUBLE;

	if (value->type == jbvBool && kind == HF_HIVE_BOOLEAN)
		hf_encode_value(message, column, BOOLOID,
						(NullableDatum){BoolGetDatum(value->val.boolean)});
	else if (value->type == jbvNumeric && is_float)
		put_parsed(
			message, column,
			DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric))));
	else if (value->type == jbvNumeric && kind > HF_HIVE_BOOLEAN && kind <= HF_HIVE_DECIMAL)
		hf_encode_value(message, column, NUMERICOID,
						(NullableDatum){NumericGetDatum(value->val.numeric)});
	else
	{
		hf_require_fit(value->type == jbvString && (is_float || kind > HF_HIVE_DECIMAL), column);
		put_parsed(message, column, string_of(value));
	}
}

static void put_json(StringInfo message, const HfWrittenColumn *column, const JsonbValue *value);

static void
put_struct(StringInfo message, const HfWrittenColumn *column, JsonbContainer *object)
{
	uint32 found = 0;

	for (uint32 i = 0; i < column->type.length; i++)
	{
		const char *name = hf_from_utf8(column->parts[i].name);
		const JsonbValue *field =
			getKeyJsonValueFromContainer(object, name, (int) strlen(name), NULL);

		found += field != NULL;
		put_json(message, &column->parts[i], field);
	}
	hf_require_fit(found == JsonContainerSize(object), column);
}

static void
put_container(StringInfo message, const HfWrittenColumn *column, JsonbContainer *container)
{
	HfHiveKind kind = column->type.kind;
	JsonbIterator *iterator = JsonbIteratorInit(container);
	JsonbIteratorToken token;
	JsonbValue value;

	hf_require_fit(kind == HF_HIVE_MAP || kind == HF_HIVE_STRUCT
					   ? JsonContainerIsObject(container)
					   : JsonContainerIsArray(container) && !JsonContainerIsScalar(container),
				   column);
	if (kind == HF_HIVE_STRUCT)
	{
		put_struct(message, column, container);
		return;
	}
	hf_engine_put_uint32(message, JsonContainerSize(container));
	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			put_parsed(message, column->parts, string_of(&value));
		else if (token == WJB_VALUE || token == WJB_ELEM)
			put_json(message, &column->parts[token == WJB_VALUE], &value);
	}
}

static void
put_json(StringInfo message, const HfWrittenColumn *column, const JsonbValue *value)
{
	if (!value || value->type == jbvNull)
		hf_encode_value(message, column, InvalidOid, (NullableDatum){.isnull = true});
	else if (!hf_kind_is_nested(column->type.kind))
		put_scalar(message, column, value);
	else
	{
		hf_require_fit(value->type == jbvBinary, column);
		appendStringInfoChar(message, false);
		put_container(message, column, value->val.binary.data);
	}
}

void
hf_encode_nested(StringInfo message, const HfWrittenColumn *column, Oid type, Datum value)
{
	if (type == JSONBOID)
		put_container(message, column, &DatumGetJsonbP(value)->root);
	else
		put_array(message, column, DatumGetArrayTypeP(value));
}
