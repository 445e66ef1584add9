/*
 * message.c
 *		Encodes the messages that the engine sends, with values as PostgreSQL stores them.
 */
#include "engine/message.h"

#include <string.h>

#include "engine/datum.h"
#include "engine/numeric.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* varlena headers differ otherwise */

/* Bounds the backend's memory.  Only a batch of one row is larger. */
#define BATCH_SIZE ((size_t) 4 * 1024 * 1024)

/* A column's header and padding, and room to copy a whole inline string at its end. */
#define COLUMN_OVERHEAD 48

#define SHORT_VARLENA_MAX 126
#define LONG_VARLENA_OVERHEAD 11 /* with the alignment that an array may need */

/* The rows of a vector that go into one batch. */
typedef struct Column
{
	HfWireType type;
	uint32_t width; /* of a value in DuckDB */
	int scale;
	uint32_t first_row;
	const void *values;		  /* from the batch's first row on */
	const uint64_t *validity; /* from the chunk's first row on; may be NULL */
} Column;

static inline bool
is_null(const Column *column, uint32_t row)
{
	return !hf_row_is_valid(column->validity, column->first_row + row);
}

static bool
is_string(const Column *column)
{
	return column->type == HF_WIRE_TEXT || column->type == HF_WIRE_BYTES;
}

static bool
describe_column(duckdb_vector vector, uint32_t first_row, Column *column, GError **error)
{
	static const Column by_type[] = {
		[DUCKDB_TYPE_BOOLEAN] = {HF_WIRE_BOOL, sizeof(bool)},
		[DUCKDB_TYPE_TINYINT] = {HF_WIRE_INT16, sizeof(int8_t)},
		[DUCKDB_TYPE_SMALLINT] = {HF_WIRE_INT16, sizeof(int16_t)},
		[DUCKDB_TYPE_INTEGER] = {HF_WIRE_INT32, sizeof(int32_t)},
		[DUCKDB_TYPE_BIGINT] = {HF_WIRE_INT64, sizeof(int64_t)},
		[DUCKDB_TYPE_HUGEINT] = {HF_WIRE_NUMERIC, sizeof(duckdb_hugeint)},
		[DUCKDB_TYPE_FLOAT] = {HF_WIRE_FLOAT, sizeof(float)},
		[DUCKDB_TYPE_DOUBLE] = {HF_WIRE_DOUBLE, sizeof(double)},
		[DUCKDB_TYPE_DATE] = {HF_WIRE_DATE, sizeof(int32_t)},
		[DUCKDB_TYPE_TIMESTAMP] = {HF_WIRE_TIMESTAMP, sizeof(int64_t)},
		[DUCKDB_TYPE_TIMESTAMP_TZ] = {HF_WIRE_TIMESTAMP, sizeof(int64_t)},
		[DUCKDB_TYPE_VARCHAR] = {HF_WIRE_TEXT, sizeof(duckdb_string_t)},
		[DUCKDB_TYPE_BLOB] = {HF_WIRE_BYTES, sizeof(duckdb_string_t)},
	};
	duckdb_logical_type type = duckdb_vector_get_column_type(vector);
	duckdb_type id = duckdb_get_type_id(type);

	if (id == DUCKDB_TYPE_DECIMAL)
		*column = (Column){HF_WIRE_NUMERIC, by_type[duckdb_decimal_internal_type(type)].width,
						   duckdb_decimal_scale(type)};
	else
		*column = id < G_N_ELEMENTS(by_type) ? by_type[id] : (Column){0};
	duckdb_destroy_logical_type(&type);
	if (column->width == 0)
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "cannot send a result of DuckDB's type %d", id);
		return false;
	}

	column->values =
		(const char *) duckdb_vector_get_data(vector) + (size_t) first_row * column->width;
	column->validity = duckdb_vector_get_validity(vector);
	column->first_row = first_row;
	return true;
}

/* No less than the rows need. */
static size_t
column_size(const Column *column, uint32_t rows)
{
	size_t row_size = 1 + sizeof(uint32_t);
	size_t size = COLUMN_OVERHEAD;

	if (is_string(column))
	{
		const duckdb_string_t *strings = column->values;

		row_size += LONG_VARLENA_OVERHEAD;
		for (uint32_t row = 0; row < rows; row++)
			size += is_null(column, row) ? 0 : strings[row].value.inlined.length;
	}
	else
		row_size += column->type == HF_WIRE_NUMERIC ? HF_NUMERIC_MAX_SIZE : sizeof(uint32_t);
	return size + rows * row_size;
}

static uint8_t *
pad(uint8_t *out, size_t alignment)
{
	while ((uintptr_t) out % alignment != 0)
		*out++ = 0;
	return out;
}

static uint8_t *
put(uint8_t *out, const void *bytes, size_t length)
{
	return mempcpy(out, bytes, length);
}

static uint8_t *
put_uint32(uint8_t *out, uint32_t value)
{
	return put(out, &value, sizeof(value));
}

static uint8_t *
put_tinyints(uint8_t *out, const Column *column, uint32_t rows)
{
	for (uint32_t row = 0; row < rows; row++)
		((int16_t *) out)[row] = (int16_t) ((const int8_t *) column->values)[row];
	return out + rows * sizeof(int16_t);
}

static uint8_t *
put_dates(uint8_t *out, const Column *column, uint32_t rows, GError **error)
{
	const int32_t *values = column->values;
	int32_t *dates = (int32_t *) out;

	for (uint32_t row = 0; row < rows; row++)
	{
		int64_t date = (int64_t) values[row] - HF_EPOCH_DAYS;

		if (G_LIKELY(date >= HF_MIN_DATE && date < HF_END_DATE))
			dates[row] = (int32_t) date;
		else if (values[row] == INT32_MAX || values[row] == -INT32_MAX || is_null(column, row))
			dates[row] = values[row] > 0 ? INT32_MAX : INT32_MIN;
		else
		{
			hf_fail(error, HF_ERROR_OUT_OF_RANGE, "date out of range");
			return NULL;
		}
	}
	return (uint8_t *) (dates + rows);
}

static uint8_t *
put_timestamps(uint8_t *out, const Column *column, uint32_t rows, GError **error)
{
	const int64_t *values = column->values;
	int64_t *timestamps = (int64_t *) out;

	for (uint32_t row = 0; row < rows; row++)
	{
		int64_t value = values[row];

		/* DuckDB's range ends before PostgreSQL's. */
		if (G_LIKELY(value >= HF_MIN_TIMESTAMP + HF_EPOCH_MICROSECONDS && value < INT64_MAX))
			timestamps[row] = value - HF_EPOCH_MICROSECONDS;
		else if (value == INT64_MAX || value == -INT64_MAX || is_null(column, row))
			timestamps[row] = value > 0 ? INT64_MAX : INT64_MIN;
		else
		{
			hf_fail(error, HF_ERROR_OUT_OF_RANGE, "timestamp out of range");
			return NULL;
		}
	}
	return (uint8_t *) (timestamps + rows);
}

static inline __int128
scaled_integer(const Column *column, uint32_t row)
{
	const duckdb_hugeint *huge;

	switch (column->width)
	{
		case sizeof(int16_t):
			return ((const int16_t *) column->values)[row];
		case sizeof(int32_t):
			return ((const int32_t *) column->values)[row];
		case sizeof(int64_t):
			return ((const int64_t *) column->values)[row];
		default:
			huge = (const duckdb_hugeint *) column->values + row;
			return (__int128) ((unsigned __int128) huge->upper << 64 | huge->lower);
	}
}

/* The column comes by value, so that writing bytes does not make the compiler reload it. */
static uint8_t *
put_numerics(uint8_t *start, Column column, uint32_t rows)
{
	uint32_t *offsets = (uint32_t *) start;
	uint8_t *out = pad((uint8_t *) (offsets + rows), 8);

	for (uint32_t row = 0; row < rows; row++)
	{
		offsets[row] = (uint32_t) (out - start);
		if (!is_null(&column, row))
			out = hf_numeric_write(out, scaled_integer(&column, row), column.scale);
	}
	return out;
}

static bool
has_nul(const uint8_t *start, const uint8_t *end)
{
	return memchr(start, 0, (size_t) (end - start)) != NULL;
}

static uint8_t *
put_strings(uint8_t *start, Column column, uint32_t rows, GError **error)
{
	const duckdb_string_t *strings = column.values;
	uint32_t *offsets = (uint32_t *) start;
	uint8_t *out = pad((uint8_t *) (offsets + rows), 8);
	const uint8_t *unchecked = out; /* short headers are never zero, so runs are checked whole */
	bool found_nul = false;

	for (uint32_t row = 0; row < rows; row++)
	{
		const duckdb_string_t *string = &strings[row];
		uint32_t length = string->value.inlined.length;

		offsets[row] = (uint32_t) (out - start);
		if (is_null(&column, row))
			continue;
		if (length > SHORT_VARLENA_MAX)
		{
			found_nul = found_nul || has_nul(unchecked, out);
			out = pad(out, 8);
			offsets[row] = (uint32_t) (out - start);
			out = put_uint32(out, (length + (uint32_t) sizeof(uint32_t)) << 2);
			unchecked = out;
		}
		else
			*out++ = (uint8_t) ((length + 1) << 1 | 1);

		if (length <= sizeof(string->value.inlined.inlined))
			memcpy(out, string->value.inlined.inlined, sizeof(string->value.inlined.inlined));
		else
			memcpy(out, string->value.pointer.ptr, length);
		out += length;
	}
	if (column.type == HF_WIRE_TEXT && (found_nul || has_nul(unchecked, out)))
	{
		hf_fail(error, HF_ERROR_ENCODING, "a string holds a zero byte, which text cannot store");
		hf_error_set_hint(error, "Declare the column as bytea in the foreign table.");
		return NULL;
	}
	return out;
}

static uint8_t *
put_values(uint8_t *out, const Column *column, uint32_t rows, GError **error)
{
	if (is_string(column))
		return put_strings(out, *column, rows, error);
	if (column->type == HF_WIRE_NUMERIC)
		return put_numerics(out, *column, rows);
	if (column->type == HF_WIRE_DATE)
		return put_dates(out, column, rows, error);
	if (column->type == HF_WIRE_TIMESTAMP)
		return put_timestamps(out, column, rows, error);
	if (column->type == HF_WIRE_INT16 && column->width == sizeof(int8_t))
		return put_tinyints(out, column, rows);
	return put(out, column->values, (size_t) rows * column->width);
}

static uint8_t *
put_column(uint8_t *out, const Column *column, uint32_t rows, GError **error)
{
	HfBatchColumn *header = (HfBatchColumn *) out;
	uint8_t *values = out + sizeof(*header);
	uint8_t has_nulls = 0;

	for (uint32_t row = 0; column->validity != NULL && row < rows; row++)
	{
		values[row] = is_null(column, row);
		has_nulls |= values[row];
	}
	if (has_nulls)
		values = pad(values + rows, 8);

	out = put_values(values, column, rows, error);
	if (out == NULL)
		return NULL;
	out = pad(out, 8);
	*header = (HfBatchColumn){column->type, has_nulls, (uint32_t) (out - values)};
	return out;
}

static HfMessage *
finish(HfMessage *message, HfMessageKind kind, const uint8_t *end)
{
	message->header = (HfMessageHeader){kind, (uint32_t) (end - message->body)};
	return message;
}

static HfMessage *
encode_batch(duckdb_data_chunk chunk, Column *columns, uint32_t *next_row,
			 const HfScanCounters *counters, GError **error)
{
	uint32_t count = (uint32_t) duckdb_data_chunk_get_column_count(chunk);
	uint32_t rows = (uint32_t) duckdb_data_chunk_get_size(chunk) - *next_row;
	HfMessage *message;
	size_t size;
	uint8_t *out;

	for (uint32_t i = 0; i < count; i++)
		if (!describe_column(duckdb_data_chunk_get_vector(chunk, i), *next_row, &columns[i], error))
			return NULL;

	for (;; rows /= 2)
	{
		size = sizeof(HfMessage) + sizeof(*counters) + sizeof(rows) + sizeof(count);
		for (uint32_t i = 0; i < count; i++)
			size += column_size(&columns[i], rows);
		if (size <= BATCH_SIZE || rows == 1)
			break;
	}
	if (size > HF_ENGINE_MAX_MESSAGE)
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "a result row is larger than 1 GB");
		hf_error_set_hint(error, "Select fewer columns.");
		return NULL;
	}

	message = g_malloc(size);
	out = put(message->body, counters, sizeof(*counters));
	out = put_uint32(put_uint32(out, rows), count);
	for (uint32_t i = 0; i < count; i++)
	{
		out = put_column(out, &columns[i], rows, error);
		if (out == NULL)
		{
			g_free(message);
			return NULL;
		}
	}
	*next_row += rows;
	return finish(message, HF_MESSAGE_BATCH, out);
}

HfMessage *
hf_message_batch(duckdb_data_chunk chunk, uint32_t *next_row, const HfScanCounters *counters,
				 GError **error)
{
	Column *columns = g_new(Column, duckdb_data_chunk_get_column_count(chunk));
	HfMessage *message = encode_batch(chunk, columns, next_row, counters, error);

	g_free(columns);
	return message;
}

HfMessage *
hf_message_progress(const HfScanCounters *counters)
{
	HfMessage *message = g_malloc(sizeof(HfMessage) + sizeof(*counters) + 2 * sizeof(uint32_t));
	uint8_t *out = put(message->body, counters, sizeof(*counters));

	return finish(message, HF_MESSAGE_BATCH, put_uint32(put_uint32(out, 0), 0));
}

HfMessage *
hf_message_done(const HfScanCounters *counters)
{
	HfMessage *message = g_malloc(sizeof(HfMessage) + sizeof(*counters));

	return finish(message, HF_MESSAGE_DONE, put(message->body, counters, sizeof(*counters)));
}

HfMessage *
hf_message_error(const GError *error)
{
	const char *texts[] = {error->message, hf_error_detail(error), hf_error_hint(error)};
	size_t size = sizeof(HfMessage) + sizeof(uint32_t);
	HfMessage *message;
	uint8_t *out;

	/* A byte that is not UTF-8, as in a file's name, becomes a character of three. */
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		size += sizeof(uint32_t) + 3 * strlen(texts[i]) + 1;
	message = g_malloc(size);
	out = put_uint32(message->body, error->domain == HF_ERROR ? error->code : HF_ERROR_IO);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
	{
		g_autofree char *text = g_utf8_make_valid(texts[i], -1);

		out = put(put_uint32(out, (uint32_t) strlen(text)), text, strlen(text) + 1);
	}
	return finish(message, HF_MESSAGE_ERROR, out);
}
