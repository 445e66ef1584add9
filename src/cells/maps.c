/*
 * maps.c
 *		The cells of a family or prefix, as one jsonb object.
 */
#include "postgres.h"

#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "cells/maps.h"
#include "core/names.h"

/* Whatever the session's styles of output are. */
static HfBytes
text_of(Oid type, Datum value)
{
	Oid output;
	bool is_varlena;

	if (type == TEXTOID || type == VARCHAROID || type == BPCHAROID)
		return hf_bytes_of_datum(value);
	if (type == BYTEAOID)
		return hf_bytes_join(hf_bytes_of_string("\\x"),
							 hf_bytes_of_datum(DirectFunctionCall2(binary_encode, value,
																   CStringGetTextDatum("hex"))));
	if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return hf_bytes_of_string(JsonEncodeDateTime(NULL, value, type, &(int){0}));
	if (hf_type_is_float(type))
		return hf_bytes_of_string(type == FLOAT4OID
									  ? float_to_shortest_decimal(DatumGetFloat4(value))
									  : double_to_shortest_decimal(DatumGetFloat8(value)));
	if (type == BOOLOID)
		return hf_bytes_of_string(DatumGetBool(value) ? "true" : "false");
	getTypeOutputInfo(type, &output, &is_varlena);
	return hf_bytes_of_string(OidOutputFunctionCall(output, value));
}

static JsonbValue
json_string(HfBytes text)
{
	return (JsonbValue){.type = jbvString,
						.val.string = {.len = text.size, .val = (char *) text.data}};
}

static JsonbValue
json_value(const HfCodec *codec, HfBytes bytes)
{
	Datum value;
	HfBytes text;

	if (!hf_decode(codec, bytes, &value))
		return (JsonbValue){.type = jbvNull};
	if (codec->type == BOOLOID)
		return (JsonbValue){.type = jbvBool, .val.boolean = DatumGetBool(value)};

	text = text_of(codec->type, value);
	if (!(hf_type_is_integer(codec->type) || hf_type_is_float(codec->type) ||
		  codec->type == NUMERICOID) ||
		strpbrk((const char *) text.data, "IN"))
		return json_string(text);
	value = hf_numeric_parse((const char *) text.data);
	return (JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(value)};
}

Datum
hf_map_of_row(const HfPlacement *placement, const HfRow *row)
{
	int hidden = placement->hides_prefix ? placement->cell.qualifier.size : 0;
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (const HfCell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		JsonbValue json;
		Datum name;

		if (!hf_cell_name_covers(&placement->cell, cell->family, cell->qualifier) ||
			(placement->skips_empty_values && cell->value.size == 0) ||
			!hf_decode(placement->qualifier_codec, hf_bytes_from(cell->qualifier, hidden), &name))
			continue;
		json = json_string(text_of(placement->qualifier_codec->type, name));
		pushJsonbValue(&state, WJB_KEY, &json);
		json = json_value(placement->codec, cell->value);
		pushJsonbValue(&state, WJB_VALUE, &json);
	}
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

static void reject_map(const HfPlacement *placement, const char *reason) pg_attribute_noreturn();

static void
reject_map(const HfPlacement *placement, const char *reason)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("cannot store this value of column \"%s\" as cells", placement->column->name),
			 errdetail("%s", reason)));
}

static HfBytes
bytes_of_json(const HfPlacement *placement, const HfCodec *codec, const JsonbValue *json)
{
	char *text;
	Oid input;
	Oid parameter;
	Datum value;
	HfBytes bytes;

	if (json->type == jbvString)
		text = pnstrdup(json->val.string.val, json->val.string.len);
	else if (json->type == jbvNumeric)
		text = (char *) text_of(NUMERICOID, NumericGetDatum(json->val.numeric)).data;
	else if (json->type == jbvBool)
		text = pstrdup(json->val.boolean ? "true" : "false");
	else
		reject_map(placement, "The object's values must not be arrays or objects.");

	getTypeInputInfo(codec->type, &input, &parameter);
	value = OidInputFunctionCall(input, text, parameter, codec->typmod);
	bytes = hf_encode(codec, value);
	if (codec->null_marker.data && hf_bytes_equal(bytes, codec->null_marker))
		hf_codec_reject_value(codec, value);
	return bytes;
}

List *
hf_map_to_cells(const HfPlacement *placement, Datum map)
{
	Jsonb *object = DatumGetJsonbP(map);
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	HfBytes prefix = placement->cell.qualifier;
	List *cells = NIL;
	JsonbValue name;
	JsonbValue value;

	if (!JB_ROOT_IS_OBJECT(object))
		reject_map(placement, "It must be a JSON object.");
	JsonbIteratorNext(&iterator, &name, true);
	while (JsonbIteratorNext(&iterator, &name, true) == WJB_KEY)
	{
		HfCell *cell = palloc0(sizeof(HfCell));

		JsonbIteratorNext(&iterator, &value, true);
		if (value.type == jbvNull)
			continue;
		cell->family = placement->cell.family;
		cell->qualifier = bytes_of_json(placement, placement->qualifier_codec, &name);
		cell->value = bytes_of_json(placement, placement->codec, &value);
		if (placement->hides_prefix)
			cell->qualifier = hf_bytes_join(prefix, cell->qualifier);
		else if (!hf_bytes_start_with(cell->qualifier, prefix))
			reject_map(placement, psprintf("Its key \"%s\" does not start with \"%s\".",
										   hf_bytes_show(cell->qualifier), hf_bytes_show(prefix)));
		cells = lappend(cells, cell);
	}
	return cells;
}
