/*
 * rows.c
 *		Decodes a ROWS message.
 */
#include "engine/write/rows.h"

#include "engine/types.h"
#include "engine/write/chunk.h"

G_STATIC_ASSERT(HF_MAX_WRITTEN_ROWS <= HF_BATCH_ROWS);

/* Reading past the end sets "next" to NULL. */
typedef struct Input
{
	const char *next;
	const char *end;
} Input;

static inline const char *
take(Input *input, size_t length)
{
	const char *bytes = input->next;

	input->next = bytes != NULL && (size_t) (input->end - bytes) >= length ? bytes + length : NULL;
	return input->next != NULL ? bytes : NULL;
}

/* Of bytes or elements, each of which takes a byte or more. */
static inline uint32_t
take_count(Input *input)
{
	const char *bytes = take(input, sizeof(uint32_t));
	uint32_t count = 0;

	if (bytes != NULL)
		memcpy(&count, bytes, sizeof(count));
	if (count > 0 && count > (size_t) (input->end - input->next))
		input->next = NULL;
	return input->next != NULL ? count : 0;
}

static void take_value(Input *input, const HfWrittenVector *column, uint64_t row);

static void
take_parts(Input *input, const HfWrittenVector *column, uint64_t row)
{
	duckdb_list_entry elements = {row, 1};

	if (column->declared->type.kind != HF_HIVE_STRUCT)
	{
		elements =
			(duckdb_list_entry){duckdb_list_vector_get_size(column->vector), take_count(input)};
		((duckdb_list_entry *) column->values)[row] = elements;
		duckdb_list_vector_reserve(column->vector, elements.offset + elements.length);
		duckdb_list_vector_set_size(column->vector, elements.offset + elements.length);
	}
	for (uint64_t element = 0; element < elements.length; element++)
	{
		for (uint32_t i = 0; i < column->declared->type.length; i++)
		{
			HfWrittenVector part = hf_vector_part(column, i);

			take_value(input, &part, elements.offset + element);
		}
	}
}

static void
take_value(Input *input, const HfWrittenVector *column, uint64_t row)
{
	HfHiveType type = column->declared->type;
	const char *is_null = take(input, 1);
	const char *bytes;
	size_t length;

	if (is_null == NULL || *is_null)
		hf_vector_set_all_null(column->vector, row);
	else if (hf_kind_is_nested(type.kind))
		take_parts(input, column, row);
	else if (hf_type_is_bytes(type))
	{
		length = take_count(input);
		if ((bytes = take(input, length)) != NULL)
			((duckdb_string_t *) column->values)[row] = hf_string(bytes, (uint32_t) length);
	}
	else
	{
		length = type.kind == HF_HIVE_DECIMAL && type.length <= HF_SHORT_DECIMAL_DIGITS
					 ? sizeof(int64_t)
					 : hf_type_width(type);
		if ((bytes = take(input, length)) != NULL)
			memcpy((char *) column->values + row * length, bytes, length);
	}
}

duckdb_data_chunk
hf_rows_decode(const HfEngineTable *table, GBytes *message, GError **error)
{
	duckdb_data_chunk chunk = hf_chunk_new(table);
	uint32_t count = table->columns.count + table->keys.count;
	HfWrittenVector *columns = g_new(HfWrittenVector, count);
	const char *start = g_bytes_get_data(message, NULL);
	Input input = {start, start + g_bytes_get_size(message)};
	uint32_t rows = 0;

	for (uint32_t i = 0; i < count; i++)
		columns[i] = hf_chunk_column(chunk, i, hf_written_column(table, i));
	for (; input.next != NULL && input.next != input.end && rows < HF_MAX_WRITTEN_ROWS; rows++)
		for (uint32_t i = 0; i < count; i++)
			take_value(&input, &columns[i], rows);
	g_free(columns);

	duckdb_data_chunk_set_size(chunk, rows);
	if (input.next != input.end)
	{
		hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine received malformed rows");
		duckdb_destroy_data_chunk(&chunk);
	}
	return chunk;
}
