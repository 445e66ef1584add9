/*
 * request.c
 *		Decodes a REQUEST message.
 */
#include "engine/request.h"

#include <string.h>

#include "engine/input.h"
#include "storage/storage.h"

#define COUNTERS (sizeof(HfScanCounters) / sizeof(uint64_t))

/* A number that must be below "limit". */
static uint32_t
take_below(HfInput *input, size_t limit)
{
	uint32_t value = hf_input_uint32(input);

	if (value >= limit)
		hf_input_fail(input, "a number is out of range");
	return input->error ? 0 : value;
}

/* Each item takes four bytes or more, which bounds what a bad count can allocate. */
static uint32_t
take_count(HfInput *input)
{
	return take_below(input, hf_input_buffered(input) / sizeof(uint32_t));
}

static HfText
take_text(HfInput *input)
{
	uint32_t length = hf_input_uint32(input);
	const char *bytes = hf_input_take(input, (size_t) length + 1);

	if (bytes && bytes[length] == '\0')
		return (HfText){bytes, length};
	hf_input_fail(input, "a string has no end");
	return (HfText){"", 0};
}

static HfHiveColumn *
take_column_list(HfInput *input, uint32_t count, int depth)
{
	HfHiveColumn *columns = g_new0(HfHiveColumn, count);

	for (HfHiveColumn *column = columns; column < columns + count; column++)
	{
		bool nested;

		column->name = take_text(input).bytes;
		column->type.kind = take_below(
			input, (depth < HF_MAX_NESTING ? HF_HIVE_ANY_NESTED : HF_HIVE_UNREADABLE) + 1);
		nested = hf_kind_is_nested(column->type.kind);
		column->type.length = nested ? take_count(input) : hf_input_uint32(input);
		column->type.scale = hf_input_uint32(input);
		if (nested)
			column->parts = take_column_list(input, column->type.length, depth + 1);
	}
	return columns;
}

static void
free_column_list(HfHiveColumn *columns, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (columns[i].parts)
			free_column_list(columns[i].parts, columns[i].type.length);
	g_free(columns);
}

static void
take_columns(HfInput *input, HfHiveColumns *columns)
{
	columns->count = take_count(input);
	columns->items = take_column_list(input, columns->count, 0);
}

static void
take_layout(HfInput *input, HfLayout *layout)
{
	layout->format = take_below(input, HF_FORMAT_BY_MAGIC + 1);
	take_columns(input, &layout->columns);
	layout->properties = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	for (uint32_t left = take_count(input); left > 0; left--)
	{
		HfText key = take_text(input);
		HfText value = take_text(input);

		g_hash_table_insert(layout->properties, (char *) key.bytes,
							g_memdup2(&value, sizeof(value)));
	}
}

static void
take_split(HfInput *input, const HfEngineTable *table, HfFileSplit *split)
{
	split->layout = table->layouts + take_below(input, table->nlayouts);
	split->path = take_text(input).bytes;
	hf_input_copy(input, &split->file_size, sizeof(split->file_size));
	hf_input_copy(input, &split->version, sizeof(split->version));
	hf_input_copy(input, &split->offset, sizeof(split->offset));
	hf_input_copy(input, &split->length, sizeof(split->length));
	split->keys = g_new(HfText, table->keys.count);
	for (uint32_t i = 0; i < table->keys.count; i++)
	{
		bool is_null = hf_input_uint32(input);

		split->keys[i] = take_text(input);
		if (is_null)
			split->keys[i].bytes = NULL;
	}
}

static bool
is_cancelled(void *request)
{
	return hf_request_is_cancelled(request);
}

static HfStorage *
take_storage(HfInput *input, HfEngineRequest *request)
{
	size_t count = (size_t) take_count(input) * 2;
	g_autofree const char **settings = g_new0(const char *, count + 1);

	for (size_t i = 0; i < count; i++)
		settings[i] = take_text(input).bytes;
	return hf_storage_new(settings, is_cancelled, request);
}

static void
take_table(HfInput *input, HfEngineRequest *request, HfEngineTable *table)
{
	table->cache = g_new0(HfReaderCache, 1);
	g_mutex_init(&table->cache->lock);
	table->name = take_text(input).bytes;
	table->storage = take_storage(input, request);
	take_columns(input, &table->columns);
	take_columns(input, &table->keys);

	table->nlayouts = take_count(input);
	table->layouts = g_new0(HfLayout, table->nlayouts);
	for (uint32_t i = 0; i < table->nlayouts; i++)
	{
		take_layout(input, &table->layouts[i]);
		table->layouts[i].storage = table->storage;
	}

	table->nsplits = take_count(input);
	table->splits = g_new0(HfFileSplit, table->nsplits);
	for (uint32_t i = 0; i < table->nsplits && !input->error; i++)
		take_split(input, table, &table->splits[i]);
}

HfEngineRequest *
hf_request_decode(GBytes *message, GError **error)
{
	HfEngineRequest *request = g_new0(HfEngineRequest, 1);
	g_auto(HfInput) input = hf_input_of_chunk(message);

	request->message = g_bytes_ref(message);
	request->sql = take_text(&input).bytes;
	request->wide_sql = take_text(&input).bytes;
	request->ntables = take_count(&input);
	request->tables = g_new0(HfEngineTable, request->ntables);
	for (uint32_t i = 0; i < request->ntables; i++)
		take_table(&input, request, &request->tables[i]);

	if (input.error || input.at != input.end)
	{
		g_set_error_literal(error, HF_ERROR, HF_ERROR_INTERNAL, "malformed request to the engine");
		g_clear_pointer(&request, hf_request_free);
	}
	return request;
}

static void
clear_table(HfEngineTable *table)
{
	for (uint32_t i = 0; i < table->nlayouts; i++)
	{
		free_column_list(table->layouts[i].columns.items, table->layouts[i].columns.count);
		g_hash_table_unref(table->layouts[i].properties);
	}
	for (uint32_t i = 0; i < table->nsplits; i++)
		g_free(table->splits[i].keys);
	hf_storage_free(table->storage);
	free_column_list(table->columns.items, table->columns.count);
	free_column_list(table->keys.items, table->keys.count);
	g_mutex_clear(&table->cache->lock);
	g_bytes_unref(table->cache->contents);
	g_free(table->cache);
	g_free(table->layouts);
	g_free(table->splits);
}

void
hf_request_free(HfEngineRequest *request)
{
	for (uint32_t i = 0; i < request->ntables; i++)
		clear_table(&request->tables[i]);
	g_free(request->tables);
	g_bytes_unref(request->message);
	g_free(request);
}

const HfText *
hf_layout_property_text(const HfLayout *layout, const char *key)
{
	return g_hash_table_lookup(layout->properties, key);
}

const char *
hf_layout_property(const HfLayout *layout, const char *key)
{
	const HfText *value = hf_layout_property_text(layout, key);

	return value ? value->bytes : NULL;
}

bool
hf_layout_flag(const HfLayout *layout, const char *key)
{
	const char *value = hf_layout_property(layout, key);

	return value && g_ascii_strcasecmp(value, "true") == 0;
}

int
hf_layout_hive_version(const HfLayout *layout)
{
	const char *version = hf_layout_property(layout, HF_PROPERTY_HIVE_VERSION);

	return version ? g_ascii_digit_value(version[0]) : 0;
}

void
hf_request_cancel(HfEngineRequest *request)
{
	g_atomic_int_set(&request->cancelled, 1);
}

bool
hf_request_is_cancelled(const HfEngineRequest *request)
{
	return g_atomic_int_get(&request->cancelled);
}

bool
hf_request_check(const HfEngineRequest *request, GError **error)
{
	return !hf_request_is_cancelled(request) ||
		   hf_fail(error, HF_ERROR_IO, "the query was cancelled");
}

HfScanCounters
hf_request_counters(const HfEngineRequest *request)
{
	const uint64_t *counters = (const uint64_t *) &request->counters;
	HfScanCounters copy;

	for (size_t i = 0; i < COUNTERS; i++)
		((uint64_t *) &copy)[i] = __atomic_load_n(&counters[i], __ATOMIC_RELAXED);
	return copy;
}

void
hf_request_reset_counters(HfEngineRequest *request)
{
	for (size_t i = 0; i < COUNTERS; i++)
		__atomic_store_n((uint64_t *) &request->counters + i, 0, __ATOMIC_RELAXED);
}

void
hf_counter_add(uint64_t *counter, uint64_t amount)
{
	__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}
