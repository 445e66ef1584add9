/*
 * serde_lazy.c
 *		LazySimpleSerDe's nested values, and its records where they are not lines.
 */
#include "engine/serde.h"

#include "engine/types.h"

typedef struct Walk
{
	HfSerdeCursor *cursor;
	HfTextColumn *column;
	const HfTextFormat *format;
} Walk;

/* The first separator that is not escaped, or the end. */
static inline const char *
find_separator(const HfTextFormat *format, HfField field, int level)
{
	const uint8_t separator = format->separators[level];

	if (format->escape == HF_TEXT_NO_ESCAPE)
		return hf_find_any(field, separator, separator, separator);
	for (; field.at < field.end && (uint8_t) *field.at != separator; field.at++)
		field.at += (uint8_t) *field.at == format->escape && field.at + 1 < field.end;
	return field.at;
}

/* After the last piece, "rest" has no bytes. */
static inline HfField
take_piece(const HfTextFormat *format, HfField *rest, int level)
{
	HfField piece = {rest->at, find_separator(format, *rest, level)};

	rest->at = piece.end < rest->end ? piece.end + 1 : NULL;
	return piece;
}

static int
cut(HfSerdeCursor *cursor, const HfField *records, uint32_t count, GError **error)
{
	const HfSerdeFile *file = cursor->file;
	uint32_t whole =
		file->format.last_column_takes_rest ? file->scan->layout->columns.count - 1 : UINT32_MAX;

	for (uint32_t row = 0; row < count; row++)
	{
		HfField rest = records[row];

		for (uint32_t position = 0; position < file->npositions && rest.at; position++)
			hf_serde_set_cell(cursor, position, row,
							  position == whole ? rest : take_piece(&file->format, &rest, 0));
	}
	return (int) count;
}

static void
walk_scalar(const Walk *walk, const HfShape *shape, HfField field)
{
	const HfTextFormat *format = walk->format;
	HfBuilder *builder = walk->cursor->builder;
	HfHiveType type = shape->stored->type;
	HfBound value = {.text = {field.at, hf_field_length(field)}};

	if (!hf_type_is_bytes(type))
	{
		if (!hf_text_value(walk->column, type, field, &value, hf_builder_error(builder)))
		{
			hf_builder_null(builder);
			return;
		}
	}
	else if (type.kind == HF_HIVE_BINARY ? format->base64 : format->escape != HF_TEXT_NO_ESCAPE)
	{
		char *room = hf_buffer_reserve(&walk->cursor->scratch, value.text.length);

		value.text.bytes = room;
		value.text.length =
			type.kind == HF_HIVE_BINARY
				? hf_text_decode_binary(field, format->hive_version, room)
				: hf_text_unescape(field, format->hive_version, (char) format->escape, room);
	}
	hf_builder_scalar(builder, &shape->conversion, &value);
}

static void walk_value(const Walk *walk, const HfShape *shape, HfField field, int level);

static void
walk_entry(const Walk *walk, const HfShape *map, HfField entry, int level)
{
	walk_value(walk, &map->parts[0], take_piece(walk->format, &entry, level), level + 1);
	walk_value(walk, &map->parts[1], entry, level + 1);
}

static void
walk_union(const Walk *walk, const HfShape *shape, HfField field, int level)
{
	HfField rest = field;
	int64_t tag;

	if (!hf_text_parse_integer(take_piece(walk->format, &rest, level), 4, &tag) || !rest.at ||
		tag < 0 || tag >= shape->stored->type.length)
	{
		hf_serde_reject(walk->cursor, shape->stored->type, field);
		return;
	}
	hf_builder_field(walk->cursor->builder, (uint32_t) tag);
	walk_value(walk, &shape->parts[tag], rest, level + 1);
}

static void
walk_parts(const Walk *walk, const HfShape *shape, HfField rest, int level)
{
	HfBuilder *builder = walk->cursor->builder;
	HfHiveType type = shape->stored->type;

	if (type.kind == HF_HIVE_MAP)
		hf_builder_keep_first_keys(builder);
	if (type.kind != HF_HIVE_STRUCT && rest.at == rest.end)
		return;
	for (uint32_t i = 0; rest.at && !hf_builder_failed(builder); i++)
	{
		HfField piece = take_piece(walk->format, &rest, level);

		if (type.kind == HF_HIVE_MAP)
			walk_entry(walk, shape, piece, level + 1);
		else if (type.kind != HF_HIVE_STRUCT)
			walk_value(walk, &shape->parts[0], piece, level + 1);
		else if (i < type.length && shape->parts[i].target)
		{
			hf_builder_field(builder, shape->parts[i].field);
			walk_value(walk, &shape->parts[i], piece, level + 1);
		}
	}
}

static void
walk_value(const Walk *walk, const HfShape *shape, HfField field, int level)
{
	HfBuilder *builder = walk->cursor->builder;
	HfText marker = walk->format->null_marker;

	if (!field.at ||
		(hf_field_length(field) == marker.length && !memcmp(field.at, marker.bytes, marker.length)))
		hf_builder_null(builder);
	else if (!shape->parts)
		walk_scalar(walk, shape, field);
	else
	{
		hf_builder_open(builder, shape->target);
		if (shape->stored->type.kind == HF_HIVE_UNION)
			walk_union(walk, shape, field, level);
		else if (!shape->hollow)
			walk_parts(walk, shape, field, level);
		hf_builder_close(builder);
	}
}

static void
walk_cell(HfSerdeCursor *cursor, HfTextColumn *column, const HfShape *shape, HfField cell)
{
	walk_value(&(Walk){cursor, column, column->format}, shape, cell, 1);
}

const HfSerde hf_lazy_serde = {.cut = cut, .walk = walk_cell};
