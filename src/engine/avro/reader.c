/*
 * reader.c
 *		Reads Avro's container files.
 *
 * A batch is first passed over once, to find where its wanted fields start.  Those are decoded
 * column by column, and only for the rows that are still needed.
 */
#include "engine/avro/values.h"
#include "engine/sync.h"

typedef struct File
{
	const HfScanFile *scan;
	GHashTable *metadata; /* key to GString */
	HfSync sync;
	HfAvroSchema *schema;
	HfAvroSchema *table_schema;
	const HfAvroStep *record;
	const HfAvroStep **steps; /* for those of scan->columns that are present */
} File;

typedef struct Cursor
{
	const File *file;
	HfSyncRange range;
	HfBuilder *builder;

	GBytes *chunk; /* the records of some blocks */
	HfInput records;
	uint64_t records_left;
	const char **starts;
	uint32_t column; /* that is being read */
} Cursor;

static void
free_string(void *string)
{
	g_string_free(string, true);
}

static const char *
metadata(const File *file, const char *key)
{
	const GString *value = g_hash_table_lookup(file->metadata, key);

	return value ? value->str : NULL;
}

static bool
read_header(File *file, GError **error)
{
	g_auto(HfInput) header = hf_input_of_file(file->scan->file, 0, HF_HEADER_READ_BYTES);
	int64_t count;

	if (hf_input_fill(&header, 4) < 4 || !hf_text_is(hf_input_text(&header, 4), "Obj\1"))
		hf_input_fail(&header, "it is not an Avro file");
	while ((count = hf_input_zigzag(&header)) != 0)
	{
		if (count < 0)
			hf_input_zigzag(&header);
		for (; count != 0 && !header.error; count += count < 0 ? 1 : -1)
		{
			HfText text = hf_input_text(&header, hf_input_zigzag(&header));
			char *key = g_strndup(text.bytes, text.length);

			text = hf_input_text(&header, hf_input_zigzag(&header));
			g_hash_table_insert(file->metadata, key, g_string_new_len(text.bytes, text.length));
		}
	}
	hf_sync_take_first(&file->sync, &header);
	if (!metadata(file, "avro.schema"))
		hf_input_fail(&header, "its header has no schema");
	return hf_input_check(&header, error) &&
		   hf_codec_of_avro(metadata(file, "avro.codec") ?: "null", &file->sync.codec, error);
}

static HfCalendar
calendar_of(const File *file)
{
	const char *proleptic = metadata(file, "writer.proleptic");
	const char *spark_version = metadata(file, "org.apache.spark.version");

	if (proleptic)
		return strcmp(proleptic, "true") == 0 ? HF_CALENDAR_PROLEPTIC : HF_CALENDAR_HYBRID;
	if (spark_version)
		return strcmp(spark_version, "3.0.0") < 0 ||
					   metadata(file, "org.apache.spark.legacyDateTime")
				   ? HF_CALENDAR_HYBRID
				   : HF_CALENDAR_PROLEPTIC;

	/* Hive 3 is proleptic, but no other version reads its files so. */
	return hf_layout_hive_version(file->scan->layout) == 3 && metadata(file, "writer.time.zone")
			   ? HF_CALENDAR_PROLEPTIC
			   : HF_CALENDAR_UNKNOWN;
}

static HfAvroClock
clock_of(const File *file)
{
	const HfLayout *layout = file->scan->layout;
	bool spark = hf_layout_flag(layout, HF_PROPERTY_SPARK);
	const char *zone = metadata(file, "writer.time.zone");
	const char *rules = metadata(file, "writer.zone.conversion.legacy");

	return (HfAvroClock){
		calendar_of(file), zone ?: hf_layout_property(layout, HF_PROPERTY_TIME_ZONE) ?: "UTC",
		rules ? strcmp(rules, "true") == 0 : !zone && !spark && hf_layout_hive_version(layout) != 3};
}

static bool
resolve_schemas(File *file, HfScanFile *scan, GError **error)
{
	const char *own = metadata(file, "avro.schema");
	const HfText *table = hf_layout_property_text(scan->layout, HF_PROPERTY_AVRO_SCHEMA);
	const HfAvroClock clock = clock_of(file);

	if (!(file->schema = hf_avro_schema_parse(own, strlen(own), error)) ||
		(table && !(file->table_schema = hf_avro_schema_parse(table->bytes, table->length, error))))
		return false;
	file->record =
		hf_avro_resolve(scan, hf_avro_schema_record(file->schema),
						table ? hf_avro_schema_record(file->table_schema) : NULL, &clock, error);
	if (!file->record)
		return false;
	file->steps = hf_scan_allocate(scan, scan->ncolumns * sizeof(HfAvroStep *));
	for (uint32_t i = 0; i < file->record->type->nparts + file->record->ndefaults; i++)
		if (file->record->parts[i].target)
			file->steps[file->record->parts[i].field] = &file->record->parts[i];
	for (uint32_t i = 0; i < scan->ncolumns; i++)
		if ((file->steps[i] = file->steps[scan->columns[i].first]))
			hf_scan_give_finished(scan, i);
	return true;
}

static void
close_file(void *opened)
{
	File *file = opened;

	g_hash_table_unref(file->metadata);
	g_clear_pointer(&file->schema, hf_avro_schema_free);
	g_clear_pointer(&file->table_schema, hf_avro_schema_free);
}

static void *
open_file(HfScanFile *scan, GError **error)
{
	File *file = hf_scan_allocate(scan, sizeof(File));

	file->scan = scan;
	file->metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_string);
	if (!read_header(file, error) || !resolve_schemas(file, scan, error))
		g_clear_pointer(&file, close_file);
	return file;
}

static void *
open_block(void *opened, const HfBlock *block, GError **error)
{
	const File *file = opened;
	Cursor *cursor = g_new0(Cursor, 1);

	cursor->file = file;
	cursor->builder = hf_builder_new();
	cursor->starts = g_new(const char *, (size_t) file->scan->ncolumns *HF_BATCH_ROWS);
	hf_sync_open(&cursor->range, file->scan->file, &file->sync, block, HF_CHUNK_BYTES);
	return cursor;
}

/* Rows that are only counted need no decompression. */
static bool
load_chunk(Cursor *cursor, GError **error)
{
	HfSyncRange *range = &cursor->range;
	HfBuffer bytes = {0};

	hf_buffer_reserve(&bytes, 2 * HF_CHUNK_BYTES);
	while ((cursor->records_left == 0 || bytes.length < HF_CHUNK_BYTES) && hf_sync_more(range))
	{
		int64_t count = hf_input_zigzag(&range->input);
		int64_t length = hf_input_zigzag(&range->input);

		if (count < 0 || count > INT32_MAX || (count == 0 && length > (int64_t) HF_CHUNK_BYTES))
			hf_input_fail(&range->input, "a block's count of records is out of range");
		if (cursor->file->scan->ncolumns == 0 || count == 0)
			hf_input_take(&range->input, length);
		else
			hf_decompress_block(range->decompressor, &range->input, length, &bytes);
		hf_sync_take(range);
		cursor->records_left += count;
	}
	g_bytes_unref(cursor->chunk);
	cursor->chunk = hf_buffer_to_chunk(&bytes);
	cursor->records = hf_input_of_chunk(cursor->chunk);
	return hf_input_check(&range->input, error);
}

static int
next_batch(void *opened, GError **error)
{
	Cursor *cursor = opened;
	uint32_t rows;

	if (cursor->records_left == 0 && !load_chunk(cursor, error))
		return -1;
	rows = MIN(cursor->records_left, HF_BATCH_ROWS);
	cursor->records_left -= rows;
	if (cursor->file->scan->ncolumns > 0)
		hf_avro_find_fields(cursor->file->record, &cursor->records, rows, cursor->starts);
	if (cursor->records_left == 0 && cursor->records.at != cursor->records.end)
		hf_input_fail(&cursor->records, "a block is longer than its records");
	return hf_input_check(&cursor->records, error) ? (int) rows : -1;
}

static void
walk_row(HfBuilder *builder, uint32_t row, void *argument)
{
	const Cursor *cursor = argument;
	const HfAvroStep *step = cursor->file->steps[cursor->column];
	const char *start = step->encoded_default.bytes;
	HfInput input = {start ?: cursor->starts[(size_t) step->field * HF_BATCH_ROWS + row],
					 start ? start + step->encoded_default.length : cursor->records.end};

	hf_avro_walk(builder, step, &input);
	if (G_UNLIKELY(input.error != NULL))
		hf_input_check(&input, hf_builder_error(builder));
}

static bool
read_column(void *opened, uint32_t column, HfSelection selection, duckdb_vector vector,
			GError **error)
{
	Cursor *cursor = opened;

	cursor->column = column;
	return hf_builder_fill(cursor->builder, cursor->file->scan->columns[column].target,
						   cursor->chunk, selection, vector, walk_row, cursor, error);
}

static void
close_block(void *opened)
{
	Cursor *cursor = opened;

	hf_sync_close(&cursor->range);
	hf_builder_free(cursor->builder);
	g_bytes_unref(cursor->chunk);
	g_free(cursor->starts);
	g_free(cursor);
}

const HfReader hf_avro_reader = {
	.open_file = open_file,
	.list_blocks = hf_list_byte_ranges,
	.list_ranges = hf_list_block_bytes,
	.open_block = open_block,
	.next_batch = next_batch,
	.read_column = read_column,
	.close_block = close_block,
	.close_file = close_file,
};
