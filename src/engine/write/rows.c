/*
 * rows.c
 *		Decodes a ROWS message.
 */
#include "engine/write/rows.h"

#include "engine/input.h"
#include "engine/types.h"
#include "engine/write/chunk.h"

G_STATIC_ASSERT(HF_MAX_WRITTEN_ROWS <= HF_BATCH_ROWS);

/* Of elements, each of which takes a byte or more. */
static inline uint32_t
take_count(HfInput *input)
{
	uint32_t count = hf_input_uint32(input);

	if (count > hf_input_buffered(input))
		hf_input_fail(input, "a count is out of range");
	return input->error ? 0 : count;
}

static void take_value(HfInput *input, const HfWrittenVector *column, uint64_t row);

static void
take_parts(HfInput *input, const HfWrittenVector *column, uint64_t row)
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
take_value(HfInput *input, const HfWrittenVector *column, uint64_t row)
{
	HfHiveType type = column->declared->type;
	const char *is_null = hf_input_take(input, 1);

	if (is_null == NULL || *is_null)
		hf_vector_set_all_null(column->vector, row);
	else if (hf_kind_is_nested(type.kind))
		take_parts(input, column, row);
	else if (hf_type_is_bytes(type))
	{
		HfText text = hf_input_text(input, hf_input_uint32(input));

		((duckdb_string_t *) column->values)[row] = hf_string(text.bytes, text.length);
	}
	else
	{
		size_t width = type.kind == HF_HIVE_DECIMAL && type.length <= HF_SHORT_DECIMAL_DIGITS
						   ? sizeof(int64_t)
						   : hf_type_width(type);

		hf_input_copy(input, (char *) column->values + row * width, width);
	}
}

duckdb_data_chunk
hf_rows_decode(const HfEngineTable *table, GBytes *message, GError **error)
{
	duckdb_data_chunk chunk = hf_chunk_new(table);
	uint32_t count = table->columns.count + table->keys.count;
	HfWrittenVector *columns = g_new(HfWrittenVector, count);
	g_auto(HfInput) input = hf_input_of_chunk(message);
	uint32_t rows = 0;

	for (uint32_t i = 0; i < count; i++)
		columns[i] = hf_chunk_column(chunk, i, hf_table_column(table, i));
	for (; input.at != input.end && rows < HF_MAX_WRITTEN_ROWS; rows++)
		for (uint32_t i = 0; i < count; i++)
			take_value(&input, &columns[i], rows);
	g_free(columns);

	duckdb_data_chunk_set_size(chunk, rows);
	if (input.error || input.at != input.end)
	{
		hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine received malformed rows");
		duckdb_destroy_data_chunk(&chunk);
	}
	return chunk;
}
