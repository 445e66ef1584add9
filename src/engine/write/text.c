/*
 * text.c
 *		Writes lines that LazySimpleSerDe reads as the same values, or refuses them.
 */
#include "engine/text_stream.h"
#include "engine/types.h"
#include "engine/write/chunk.h"
#include "engine/write/encoder.h"

#define BUFFER_SIZE ((size_t) 1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ZONE_SUFFIX " UTC"

/* Every Hive has this many separators, the first of them between columns. */
#define LEVELS 8

/* Room for a separator, a float's name or a zone, and to copy a whole inline string. */
#define FIELD_OVERHEAD 16

#define FORMAT_HINT "Store the table as ORC or Parquet."
#define ESCAPE_HINT "Store the table as ORC or Parquet, or give it an ESCAPED BY character in Hive."

typedef struct TextFile
{
	const HfEngineTable *table;
	HfOutput *output;
	HfTextFormat format;
	GString *buffer;

	/* For each byte, a bit for each level at which it cannot stand in a value as it is. */
	uint8_t special[UINT8_MAX + 1];
	GError **error;
} TextFile;

static void
free_file(void *state)
{
	TextFile *file = state;

	g_string_free(file->buffer, true);
	g_free(file);
}

static void *
open_file(const HfTarget *target, HfOutput *output, GError **error)
{
	TextFile *file = g_new0(TextFile, 1);

	file->table = target->table;
	file->output = output;
	file->buffer = g_string_new(NULL);
	if (!hf_text_format_init(&file->format, target->layout, "", error))
	{
		free_file(file);
		return NULL;
	}
	for (int level = 0; level < LEVELS; level++)
		file->special[file->format.separators[level]] |= UINT8_MAX << level;
	file->special['\n'] = file->special['\r'] = UINT8_MAX;
	if (file->format.escape != HF_TEXT_NO_ESCAPE)
		file->special[file->format.escape] = UINT8_MAX;
	return file;
}

/* "level" is that of the separators around the value. */
static inline bool
has_special(const TextFile *file, const char *start, const char *end, int level)
{
	uint8_t found = 0;

	for (; start < end; start++)
		found |= file->special[(uint8_t) *start];
	return (found >> level & 1) != 0;
}

/* These give the end of what they wrote, or NULL. */
static char *
put_escaped(const TextFile *file, char *out, const duckdb_string_t *value, int level)
{
	const char *text = hf_string_bytes(value);

	for (const char *end = text + value->value.inlined.length; text < end; text++)
	{
		bool ends_line = *text == '\n' || *text == '\r';

		if (!has_special(file, text, text + 1, level))
		{
			*out++ = *text;
			continue;
		}
		*out++ = (char) file->format.escape;
		*out++ = (char) (!ends_line ? *text : *text == '\n' ? 'n' : 'r');

		/* From Hive 2 on, these two letters stand for the line ends. */
		if (ends_line != (file->format.hive_version > 1 && (out[-1] == 'n' || out[-1] == 'r')))
			return NULL;
	}
	return out;
}

static char *
put_base64(char *out, const char *bytes, uint32_t length)
{
	int state = 0;
	int saved = 0;

	out += g_base64_encode_step((const guchar *) bytes, length, false, out, &state, &saved);
	return out + g_base64_encode_close(false, out, &state, &saved);
}

static inline char *
put_plain(char *out, HfHiveType type, const duckdb_string_t *value)
{
	const char *text = hf_string_bytes(value);
	uint32_t length = value->value.inlined.length;

	if (type.kind == HF_HIVE_BINARY)
		return put_base64(out, text, length);
	if (hf_type_is_real(type) && g_ascii_isalpha(text[length - 1]))
		return stpcpy(out, hf_java_float_name(text));
	if (length <= HF_INLINE_STRING_LENGTH)
		memcpy(out, text, HF_INLINE_STRING_LENGTH);
	else
		memcpy(out, text, length);
	return type.kind == HF_HIVE_TIMESTAMPTZ ? stpcpy(out + length, ZONE_SUFFIX) : out + length;
}

static char *
refuse(const TextFile *file, const HfWrittenVector *column, const char *reason, const char *hint)
{
	hf_refuse_value(file->error, HF_ERROR_UNSUPPORTED, column->declared, reason, hint);
	return NULL;
}

static inline char *
put_scalar(const TextFile *file, char *out, const HfWrittenVector *column, uint64_t row, int level)
{
	const duckdb_string_t *value = (const duckdb_string_t *) column->values + row;
	HfHiveType type = column->declared->type;
	char *end = put_plain(out, type, value);

	if (G_LIKELY(!has_special(file, out, end, level)))
		return end;
	if (file->format.escape == HF_TEXT_NO_ESCAPE)
		return refuse(file, column, "holds a delimiter or a line end", ESCAPE_HINT);
	end = hf_type_is_bytes(type) && type.kind != HF_HIVE_BINARY
			  ? put_escaped(file, out, value, level)
			  : NULL;
	return end ? end
			   : refuse(file, column, "holds a character that cannot be escaped", FORMAT_HINT);
}

static duckdb_list_entry
elements_of(const HfWrittenVector *column, uint64_t row)
{
	return column->declared->type.kind == HF_HIVE_STRUCT
			   ? (duckdb_list_entry){row, 1}
			   : ((const duckdb_list_entry *) column->values)[row];
}

static char *put_nested(const TextFile *file, char *start, const HfWrittenVector *column,
						uint64_t row, int level);

static inline char *
put_value(const TextFile *file, char *out, const HfWrittenVector *column, uint64_t row, int level)
{
	const HfText *marker = &file->format.null_marker;
	char *end;

	if (!hf_row_is_valid(column->validity, row))
	{
		for (int outer = 0; outer <= level; outer++)
			if (memchr(marker->bytes, file->format.separators[outer], marker->length) != NULL)
				return refuse(file, column, "is NULL, whose marker holds a delimiter", FORMAT_HINT);
		return mempcpy(out, marker->bytes, marker->length);
	}
	end = hf_kind_is_nested(column->declared->type.kind)
			  ? put_nested(file, out, column, row, level)
			  : put_scalar(file, out, column, row, level);
	if (end == out + marker->length && memcmp(out, marker->bytes, marker->length) == 0)
		return refuse(file, column, "would be read as NULL", FORMAT_HINT);
	return end;
}

/* A map takes one level for its entries and the next for their keys and values. */
static char *
put_nested(const TextFile *file, char *start, const HfWrittenVector *column, uint64_t row,
		   int level)
{
	duckdb_list_entry elements = elements_of(column, row);
	int inner = level + (column->declared->type.kind == HF_HIVE_MAP ? 2 : 1);
	char *out = start;

	if (inner >= LEVELS ||
		(file->special[file->format.separators[inner]] >> (inner - 1) & 1) != 0 ||
		(file->special[file->format.separators[level + 1]] >> level & 1) != 0)
		return refuse(file, column, "needs more distinct delimiters than there are", FORMAT_HINT);
	for (uint64_t element = 0; element < elements.length; element++)
	{
		for (uint32_t i = 0; i < column->declared->type.length; i++)
		{
			HfWrittenVector part = hf_vector_part(column, i);

			if (element > 0 || i > 0)
				*out++ = (char) file->format.separators[i > 0 ? inner : level + 1];
			out = put_value(file, out, &part, elements.offset + element, inner);
			if (out == NULL)
				return NULL;
		}
	}
	if (out == start && elements.length > 0 && column->declared->type.kind != HF_HIVE_STRUCT)
		return refuse(file, column, "would be read as empty", FORMAT_HINT);
	return out;
}

static size_t
room_for(const TextFile *file, const HfWrittenVector *column, uint64_t row)
{
	size_t room = FIELD_OVERHEAD;

	if (!hf_row_is_valid(column->validity, row))
		return room + file->format.null_marker.length;
	if (!hf_kind_is_nested(column->declared->type.kind))
		return room + (size_t) 2 * ((duckdb_string_t *) column->values)[row].value.inlined.length;
	for (uint32_t i = 0; i < column->declared->type.length; i++)
	{
		HfWrittenVector part = hf_vector_part(column, i);
		duckdb_list_entry elements = elements_of(column, row);

		for (uint64_t element = 0; element < elements.length; element++)
			room += room_for(file, &part, elements.offset + element);
	}
	return room;
}

static bool
flush(void *state, GError **error)
{
	TextFile *file = state;
	GString *buffer = file->buffer;
	size_t length = buffer->len;

	/* Hadoop drops one mark from the start of a file. */
	if (file->output->size == 0 && length >= strlen(BYTE_ORDER_MARK) &&
		memcmp(buffer->str, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 &&
		!hf_output_write(file->output, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK), error))
		return false;
	buffer->len = 0;
	return hf_output_write(file->output, buffer->str, length, error);
}

static bool
put_line(TextFile *file, const HfWrittenVector *columns, uint32_t count, uint32_t row)
{
	GString *buffer = file->buffer;
	size_t start = buffer->len;
	size_t room = start;
	char *out;

	for (uint32_t i = 0; i < count; i++)
		room += room_for(file, &columns[i], row);
	if (room >= buffer->allocated_len)
		g_string_set_size(buffer, room);

	out = buffer->str + start;
	for (uint32_t i = 0; i < count; i++)
	{
		out = put_value(file, out, &columns[i], row, 0);
		if (out == NULL)
			return false;
		*out++ = (char) file->format.separators[0];
	}
	out[-1] = '\n';
	buffer->len = (size_t) (out - buffer->str);
	if (buffer->len - start > (size_t) HF_TEXT_MAX_LINE_MB << 20)
	{
		hf_fail(file->error, HF_ERROR_UNSUPPORTED, "a row is too long for a line of text");
		hf_error_set_hint(file->error, FORMAT_HINT);
		return false;
	}
	return buffer->len < BUFFER_SIZE || flush(file, file->error);
}

static bool
append(void *state, duckdb_data_chunk chunk, GError **error)
{
	TextFile *file = state;
	uint32_t count = file->table->columns.count;
	duckdb_data_chunk texts = hf_chunk_print(file->table, chunk, 0);
	HfWrittenVector *columns = g_new(HfWrittenVector, count);
	uint32_t rows = (uint32_t) duckdb_data_chunk_get_size(chunk);
	bool written = true;

	file->error = error;
	for (uint32_t i = 0; i < count; i++)
		columns[i] = hf_chunk_column(texts, i, &file->table->columns.items[i]);
	for (uint32_t row = 0; row < rows && written; row++)
		written = put_line(file, columns, count, row);
	g_free(columns);
	duckdb_destroy_data_chunk(&texts);
	return written;
}

const HfEncoder hf_text_encoder = {".txt", open_file, append, flush, free_file};
