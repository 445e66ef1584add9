/*
 * rcfile.c
 *		Reads RCFiles: groups of rows that are stored column by column.
 *
 * A group's key has the length of each column, and of each of its cells.  A negative length
 * repeats the one before.  Columns are compressed one by one.
 */
#include "engine/serde.h"
#include "engine/sync.h"

#define READ_BYTES ((size_t) 128 * 1024)

typedef struct File
{
	HfSerdeFile *serde;
	HfSync sync;
	int64_t ncolumns;
} File;

/* A wanted column of the current group. */
typedef struct Column
{
	uint64_t offset;
	uint64_t packed_length;
	GBytes *values; /* loaded when first needed */

	HfInput lengths; /* in the key; empty if the file lacks the column */
	bool stored;
	uint32_t next_row;
	uint64_t next_offset; /* in "values" */
	uint64_t length;
	uint64_t repeats;
} Column;

typedef struct Cursor
{
	const File *file;
	HfSyncRange range;
	HfSerdeCursor serde;
	HfBuffer key;
	Column *columns;
	uint64_t group_end;
	uint32_t group_rows;
	uint32_t batch_start;
	uint32_t batch_rows;
} Cursor;

/* The first version has the header of a SequenceFile. */
static void
take_header(File *file, HfInput *header)
{
	HfText magic = hf_input_text(header, MIN(hf_input_fill(header, 4), 4));
	bool is_first_version = hf_text_is(magic, "SEQ\6");
	bool compressed;

	if (is_first_version ? !hf_text_is(hf_input_text(header, hf_input_vlong(header)),
									   "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer")
						 : !hf_text_is(magic, "RCF\1"))
		hf_input_fail(header, "it is not an RCFile");
	if (is_first_version)
		hf_input_take(header, hf_input_vlong(header));
	compressed = hf_input_big_endian(header, 1);
	hf_input_take(header, is_first_version);
	file->ncolumns = -1;
	hf_sync_take_hadoop_header(&file->sync, header, compressed, "hive.io.rcfile.column.number",
							   &file->ncolumns);
	if (file->ncolumns < 0)
		hf_input_fail(header, "its header does not count the columns");
}

static void *
open_file(HfScanFile *scan, GError **error)
{
	File *file = hf_scan_allocate(scan, sizeof(File));
	g_auto(HfInput) header = hf_input_of_file(scan->file, 0, HF_HEADER_READ_BYTES);

	take_header(file, &header);
	return hf_input_check(&header, error) && (file->serde = hf_serde_open_file(scan, error)) ? file
																							 : NULL;
}

static void *
open_block(void *opened, const HfBlock *block, GError **error)
{
	const File *file = opened;
	Cursor *cursor = g_new0(Cursor, 1);

	cursor->file = file;
	cursor->columns = g_new0(Column, file->serde->scan->ncolumns);
	hf_sync_open(&cursor->range, file->serde->scan->file, &file->sync, block, READ_BYTES);
	hf_serde_open(&cursor->serde, file->serde);
	cursor->group_end = hf_input_offset(&cursor->range.input);
	return cursor;
}

static void
forget_group(Cursor *cursor)
{
	for (uint32_t i = 0; i < cursor->file->serde->scan->ncolumns; i++)
	{
		g_bytes_unref(cursor->columns[i].values);
		hf_input_clear(&cursor->columns[i].lengths);
		cursor->columns[i] = (Column){0};
	}
	cursor->key.length = cursor->group_rows = cursor->batch_start = cursor->batch_rows = 0;
}

static void
parse_key(Cursor *cursor, uint64_t offset)
{
	const HfSerdeFile *serde = cursor->file->serde;
	HfInput key = hf_input_of_bytes(cursor->key.bytes, cursor->key.length);
	int64_t rows = hf_input_vlong(&key);

	for (int64_t position = 0; position < cursor->file->ncolumns && !key.error; position++)
	{
		uint32_t packed_length = hf_input_vlong(&key);
		HfText lengths;

		hf_input_vlong(&key);
		lengths = hf_input_text(&key, hf_input_vlong(&key));
		if (position < serde->npositions && serde->wanted[position] >= 0)
			cursor->columns[serde->wanted[position]] =
				(Column){.offset = offset,
						 .packed_length = packed_length,
						 .lengths = hf_input_of_bytes(lengths.bytes, lengths.length),
						 .stored = lengths.length > 0};
		offset += packed_length;
	}
	if (rows < 0 || rows > INT32_MAX || offset != cursor->group_end)
		hf_input_fail(&key, "a group of rows does not match its key");
	cursor->group_rows = key.error ? 0 : (uint32_t) rows;
	hf_input_adopt_error(&cursor->range.input, &key.error);
}

static void
take_group(Cursor *cursor)
{
	HfInput *input = &cursor->range.input;
	uint32_t length = hf_input_big_endian(input, sizeof(int32_t));
	uint32_t key_length = hf_input_big_endian(input, sizeof(int32_t));
	uint32_t packed_key_length = hf_input_big_endian(input, sizeof(int32_t));

	hf_decompress_block(cursor->range.decompressor, input, packed_key_length, &cursor->key);
	cursor->group_end = hf_input_offset(input) + (length - key_length);
	parse_key(cursor, hf_input_offset(input));
}

static int
next_batch(void *opened, GError **error)
{
	Cursor *cursor = opened;

	cursor->batch_start += cursor->batch_rows;
	while (cursor->batch_start == cursor->group_rows)
	{
		forget_group(cursor);
		hf_input_seek(&cursor->range.input, cursor->group_end);
		hf_sync_take_escaped(&cursor->range);
		if (!hf_sync_more(&cursor->range))
			break;
		take_group(cursor);
	}
	cursor->batch_rows = MIN(cursor->group_rows - cursor->batch_start, HF_BATCH_ROWS);
	return hf_input_check(&cursor->range.input, error) ? (int) cursor->batch_rows : -1;
}

static bool
load_values(Cursor *cursor, Column *column, GError **error)
{
	HfInput *input = &cursor->range.input;
	HfBuffer values = {0};

	hf_input_seek(input, column->offset);
	hf_decompress_block(cursor->range.decompressor, input, column->packed_length, &values);
	column->values = hf_buffer_to_chunk(&values);
	return hf_input_check(input, error);
}

/* Also passes over the batches in which the column was not read. */
static bool
find_cells(const Cursor *cursor, Column *state, HfField *cells, GError **error)
{
	Column column = *state;
	size_t size;
	const char *values = g_bytes_get_data(column.values, &size);

	for (; column.next_row < cursor->batch_start + cursor->batch_rows; column.next_row++)
	{
		int64_t code =
			column.repeats > 0 ? ~(int64_t) column.repeats : hf_input_vlong(&column.lengths);

		column.length = code >= 0 ? (uint64_t) code : column.length;
		column.repeats = code >= 0 ? 0 : ~code - 1;
		if (G_UNLIKELY(column.length > size - column.next_offset || column.lengths.error))
		{
			hf_input_fail(&column.lengths, "the cells of a column are longer than it is");
			break;
		}
		if (column.next_row >= cursor->batch_start)
			*cells++ =
				(HfField){values + column.next_offset, values + column.next_offset + column.length};
		column.next_offset += column.length;
	}
	*state = column;
	return hf_input_check(&state->lengths, error);
}

static bool
read_column(void *opened, uint32_t index, HfSelection selection, duckdb_vector vector,
			GError **error)
{
	Cursor *cursor = opened;
	Column *column = &cursor->columns[cursor->file->serde->scan->columns[index].first];

	if (!column->stored)
	{
		for (uint32_t row = 0; row < cursor->batch_rows; row++)
			hf_vector_set_null(vector, row);
		return true;
	}
	if ((!column->values && !load_values(cursor, column, error)) ||
		!find_cells(cursor, column, hf_serde_cells(&cursor->serde, index), error))
		return false;
	cursor->serde.batch.chunk = column->values;
	return hf_serde_read(&cursor->serde, index, selection, vector, error);
}

static void
close_block(void *opened)
{
	Cursor *cursor = opened;

	forget_group(cursor);
	hf_sync_close(&cursor->range);
	hf_serde_close(&cursor->serde);
	hf_buffer_clear(&cursor->key);
	g_free(cursor->columns);
	g_free(cursor);
}

static void
close_file(void *file)
{
}

const HfReader hf_rcfile_reader = {
	.open_file = open_file,
	.list_blocks = hf_list_byte_ranges,
	.list_ranges = hf_list_block_bytes,
	.open_block = open_block,
	.next_batch = next_batch,
	.read_column = read_column,
	.close_block = close_block,
	.close_file = close_file,
};
