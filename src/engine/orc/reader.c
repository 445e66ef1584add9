/*
 * reader.c
 *		Reads ORC files, block by block.
 *
 * A block is a stripe, or some row groups of a large one, so that threads share
 * even a file of one stripe.  HfBlock holds the stripe, and a range of its rows.
 */
#include "engine/orc/acid.h"
#include "engine/orc/nested.h"
#include "engine/orc/schema.h"
#include "engine/orc/skipping.h"
#include "engine/types.h"

#define BLOCK_ROWS 500000

typedef struct OrcFile
{
	HfScanFile *scan;
	HfOrcFile *library;
	const HfOrcFooter *footer;
	uint32_t *fields;		/* for each of scan->columns */
	const HfShape **shapes; /* likewise; NULL for a scalar */
	HfOrcAcid *acid;		/* NULL if all rows exist */
	HfOrcSkipping *skipping;
} OrcFile;

/* Fields that liborc decodes together.  It is opened, and catches up, only when asked. */
typedef struct Decoder
{
	GArray *fields;
	int legacy_scale;
	HfOrcRows *rows;
	uint64_t next_row; /* in the stripe */
} Decoder;

/* Columns with a filter have one decoder and the rest another.  Legacy decimals have their own. */
enum
{
	FILTERED_DECODER,
	UNFILTERED_DECODER,
	EVENT_DECODER
};

typedef struct Cursor
{
	OrcFile *file;
	HfBlock block;
	const HfOrcStripe *stripe;
	uint64_t batch_start; /* in the stripe */
	uint32_t batch_rows;
	GArray *decoders;
	uint32_t *decoder_of; /* for each of scan->columns */
	HfOrcColumn *columns;
	const HfZone *zone; /* the writer's, if a column needs it */
	HfBuilder *builder;
	HfSelection live;
	uint32_t live_rows[HF_BATCH_ROWS];
} Cursor;

static HfOrcFile *
open_checked(const HfScanFile *scan, GError **error)
{
	HfOrcFile *library = hf_orc_open(scan->file, error);

	if (library != NULL && !hf_orc_check_footer(hf_orc_footer(library), scan, error))
		g_clear_pointer(&library, hf_orc_close);
	return library;
}

static bool
list_columns(HfScanFile *scan, HfColumnVisitor visit, void *argument, GError **error)
{
	HfOrcFile *library = open_checked(scan, error);

	if (library == NULL)
		return false;
	hf_orc_visit_columns(hf_orc_footer(library), visit, argument);
	hf_orc_close(library);
	return true;
}

static void *
open_file(HfScanFile *scan, GError **error)
{
	HfOrcFile *library = open_checked(scan, error);
	OrcFile *file;

	if (library == NULL)
		return NULL;
	file = hf_scan_allocate(scan, sizeof(OrcFile));
	*file = (OrcFile){scan, library, hf_orc_footer(library),
					  hf_scan_allocate(scan, scan->ncolumns * sizeof(uint32_t)),
					  hf_scan_allocate(scan, scan->ncolumns * sizeof(HfShape *))};
	if (!hf_orc_match_columns(file->footer, scan, file->fields, file->shapes, error) ||
		!hf_orc_acid_open(scan, file->footer, &file->acid, error))
	{
		hf_orc_close(library);
		return NULL;
	}
	file->skipping = hf_orc_skipping_new(library, scan, file->fields);
	return file;
}

static void
close_file(void *opened)
{
	OrcFile *file = opened;

	hf_orc_skipping_free(file->skipping);
	hf_orc_close(file->library);
	g_clear_pointer(&file->acid, hf_orc_acid_close);
}

static uint64_t
divide_rounding_up(uint64_t dividend, uint64_t divisor)
{
	return dividend / divisor + (dividend % divisor != 0);
}

/* Rows that can be reached without decoding those before. */
static uint64_t
group_rows(const OrcFile *file, const HfOrcStripe *stripe)
{
	return stripe->has_index ? file->footer->group_rows : stripe->rows;
}

static void
list_blocks(void *opened, const HfFileSplit *split, GArray *blocks)
{
	const OrcFile *file = opened;
	HfRemoteFile *remote = hf_file_remote(file->scan->file);
	g_autoptr(GArray) footers = g_array_new(false, false, sizeof(HfByteRange));

	for (uint64_t i = 0; i < file->footer->nstripes; i++)
	{
		const HfOrcStripe *stripe = &file->footer->stripes[i];
		uint64_t step;

		if (stripe->rows == 0 || stripe->offset < split->offset ||
			stripe->offset - split->offset >= split->length)
			continue;

		g_array_append_val(footers, stripe->footer);

		/* A damaged count of rows must not make the list endless. */
		step = stripe->rows / CLAMP(stripe->rows / BLOCK_ROWS, 1, 1024);
		step = divide_rounding_up(step + 1, group_rows(file, stripe)) * group_rows(file, stripe);
		for (uint64_t row = 0; row < stripe->rows; row += MIN(step, stripe->rows - row))
			g_array_append_vals(blocks, &(HfBlock){i, row, MIN(step, stripe->rows - row)}, 1);
	}

	/* list_ranges() would wait for them one by one. */
	if (remote != NULL && file->scan->ncolumns > 0)
		hf_remote_keep(remote, footers, file);
}

static bool
can_skip_block(void *opened, const HfBlock *block)
{
	OrcFile *file = opened;

	return !hf_orc_may_match(file->skipping, block->index, HF_ORC_WHOLE_STRIPE);
}

static void
list_fields(const OrcFile *file, uint32_t column, GArray *fields)
{
	if (file->shapes[column])
		hf_orc_list_fields(file->shapes[column], fields);
	else
		g_array_append_val(fields, file->fields[column]);
}

static void
list_ranges(void *opened, const HfBlock *block, GArray *ranges)
{
	const OrcFile *file = opened;
	const HfOrcStripe *stripe = &file->footer->stripes[block->index];
	g_autoptr(GArray) fields = g_array_new(false, false, sizeof(uint32_t));

	if (file->acid != NULL && hf_orc_event_row(file->footer) != NULL)
		g_array_append_vals(fields, hf_orc_event_fields, HF_ORC_EVENT_FIELDS);
	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
	{
		if (!file->scan->columns[i].present)
			continue;
		list_fields(file, i, fields);

		/* liborc gives the statistics of row groups only for all columns at once. */
		if (file->scan->columns[i].filtered)
			g_array_append_vals(ranges, &(HfByteRange){stripe->offset, stripe->index_length}, 1);
	}
	if (fields->len > 0)
		hf_orc_list_streams(file->library, block->index, (uint32_t *) fields->data, fields->len,
							ranges);
}

static Decoder *
decoder_at(const Cursor *cursor, uint32_t index)
{
	return &g_array_index(cursor->decoders, Decoder, index);
}

static Decoder *
add_decoder(Cursor *cursor, int legacy_scale)
{
	Decoder decoder = {g_array_new(false, false, sizeof(uint32_t)), legacy_scale};

	g_array_append_val(cursor->decoders, decoder);
	return decoder_at(cursor, cursor->decoders->len - 1);
}

static void
assign_decoder(Cursor *cursor, uint32_t index)
{
	const HfOrcColumn *column = &cursor->columns[index];
	const int scales[HF_ORC_CUTS] = {
		[HF_ORC_CUT_AT_SCALE] = (int) column->type.scale,
		[HF_ORC_CUT_PAST_SCALE] = (int) column->type.scale + 1,
		[HF_ORC_CUT_AT_POINT] = 0,
	};

	if (hf_orc_is_legacy_decimal(&cursor->file->footer->fields[column->field]))
	{
		cursor->decoder_of[index] = cursor->decoders->len;
		for (int cut = 0; cut < HF_ORC_CUTS; cut++)
			g_array_append_vals(add_decoder(cursor, scales[cut])->fields, &column->field, 1);
		return;
	}
	cursor->decoder_of[index] =
		cursor->file->scan->columns[index].filtered ? FILTERED_DECODER : UNFILTERED_DECODER;
	list_fields(cursor->file, index, decoder_at(cursor, cursor->decoder_of[index])->fields);
}

static const HfZone *
writer_zone(const Cursor *cursor, GError **error)
{
	const OrcFile *file = cursor->file;
	g_autofree char *named = hf_orc_stripe_zone(file->library, cursor->block.index, error);
	const char *name = named;

	if (named == NULL)
		return NULL;
	/* Hive before 1.2 named none, and such files are read in the zone that Hive runs in. */
	if (named[0] == '\0')
		name = hf_layout_property(file->scan->layout, HF_PROPERTY_TIME_ZONE);
	return hf_zone_find(name != NULL ? name : "UTC", file->footer->writer == HF_ORC_WRITER_JAVA,
						error);
}

static bool
set_up_column(Cursor *cursor, uint32_t index, GError **error)
{
	const OrcFile *file = cursor->file;
	HfOrcColumn *column = &cursor->columns[index];

	column->field = file->fields[index];
	column->name = file->footer->fields[column->field].name;
	column->type = file->scan->columns[index].stored;
	assign_decoder(cursor, index);
	if (file->shapes[index] ? !hf_column_holds(file->shapes[index]->stored, HF_HIVE_TIMESTAMP)
							: column->type.kind != HF_HIVE_TIMESTAMP)
		return true;

	if (cursor->zone == NULL)
		cursor->zone = writer_zone(cursor, error);
	if (cursor->zone != NULL && !hf_zone_is_utc(cursor->zone))
		column->zone = cursor->zone;
	return cursor->zone != NULL;
}

static void
close_block(void *opened)
{
	Cursor *cursor = opened;

	for (uint32_t i = 0; i < cursor->decoders->len; i++)
	{
		hf_orc_rows_close(decoder_at(cursor, i)->rows);
		g_array_unref(decoder_at(cursor, i)->fields);
	}
	for (uint32_t i = 0; i < cursor->file->scan->ncolumns; i++)
		g_clear_pointer(&cursor->columns[i].dictionary, hf_dictionary_free);
	g_array_unref(cursor->decoders);
	hf_builder_free(cursor->builder);
	g_free(cursor->decoder_of);
	g_free(cursor->columns);
	g_free(cursor);
}

static void *
open_block(void *opened, const HfBlock *block, GError **error)
{
	OrcFile *file = opened;
	Cursor *cursor = g_new(Cursor, 1);

	*cursor = (Cursor){
		.file = file,
		.block = *block,
		.stripe = &file->footer->stripes[block->index],
		.batch_start = block->offset,
		.decoders = g_array_new(false, false, sizeof(Decoder)),
		.decoder_of = g_new0(uint32_t, file->scan->ncolumns),
		.columns = g_new0(HfOrcColumn, file->scan->ncolumns),
		.builder = hf_builder_new(),
	};
	add_decoder(cursor, 0);
	add_decoder(cursor, 0);
	g_array_append_vals(add_decoder(cursor, 0)->fields, hf_orc_event_fields, HF_ORC_EVENT_FIELDS);
	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
		if (file->scan->columns[i].present && !set_up_column(cursor, i, error))
		{
			close_block(cursor);
			return NULL;
		}
	return cursor;
}

/* Batches end where row groups do. */
static void
advance(Cursor *cursor)
{
	OrcFile *file = cursor->file;
	uint64_t step = group_rows(file, cursor->stripe);
	uint64_t end = cursor->block.offset + cursor->block.length;
	uint64_t row = cursor->batch_start + cursor->batch_rows;

	while (row < end && row % step == 0 && step < cursor->stripe->rows &&
		   !hf_orc_may_match(file->skipping, cursor->block.index, row / step))
	{
		hf_counter_add(&file->scan->request->counters.blocks_skipped, 1);
		row += MIN(step, end - row);
	}
	cursor->batch_start = row;
	cursor->batch_rows = (uint32_t) MIN(MIN(step - row % step, end - row), HF_BATCH_ROWS);
}

/* Makes the decoder hold the cursor's batch. */
static bool
catch_up(Cursor *cursor, Decoder *decoder, GError **error)
{
	uint64_t target = cursor->batch_start;
	uint64_t group_start = target - target % group_rows(cursor->file, cursor->stripe);

	if (decoder->next_row > target)
		return true;
	if (decoder->rows == NULL)
		decoder->rows = hf_orc_rows_open(cursor->file->library, cursor->block.index,
										 (uint32_t *) decoder->fields->data, decoder->fields->len,
										 decoder->legacy_scale, error);
	if (decoder->rows == NULL)
		return false;

	if (decoder->next_row < group_start)
	{
		if (!hf_orc_rows_seek(decoder->rows, cursor->stripe->first_row + group_start, error))
			return false;
		decoder->next_row = group_start;
	}
	while (decoder->next_row <= target)
	{
		uint32_t count = decoder->next_row < target
							 ? (uint32_t) MIN(target - decoder->next_row, HF_BATCH_ROWS)
							 : cursor->batch_rows;

		if (!hf_orc_rows_next(decoder->rows, count, error))
			return false;
		decoder->next_row += count;
	}
	return true;
}

static int
next_batch(void *opened, GError **error)
{
	Cursor *cursor = opened;
	Decoder *events = decoder_at(cursor, EVENT_DECODER);
	int live;

	advance(cursor);
	cursor->live = (HfSelection){cursor->batch_rows};
	if (cursor->file->acid == NULL || cursor->batch_rows == 0)
		return (int) cursor->batch_rows;
	if (hf_orc_event_row(cursor->file->footer) && !catch_up(cursor, events, error))
		return -1;
	live = hf_orc_acid_select(cursor->file->acid, events->rows,
							  cursor->stripe->first_row + cursor->batch_start, cursor->batch_rows,
							  cursor->live_rows, error);
	cursor->live = (HfSelection){MAX(live, 0), cursor->live_rows};
	return live < 0 ? -1 : (int) cursor->batch_rows;
}

static HfSelection
live_rows(void *cursor)
{
	return ((Cursor *) cursor)->live;
}

static bool
read_column(void *opened, uint32_t index, HfSelection selection, duckdb_vector vector,
			GError **error)
{
	Cursor *cursor = opened;
	HfOrcColumn *column = &cursor->columns[index];
	Decoder *decoder = decoder_at(cursor, cursor->decoder_of[index]);
	HfOrcValues cuts[HF_ORC_CUTS];

	if (cursor->file->shapes[index])
		return catch_up(cursor, decoder, error) &&
			   hf_orc_read_nested(column, cursor->file->shapes[index], decoder->rows,
								  cursor->builder, cursor->file->scan->columns[index].target,
								  selection, vector, error);
	if (!hf_orc_is_legacy_decimal(&cursor->file->footer->fields[column->field]))
		return catch_up(cursor, decoder, error) &&
			   hf_orc_read_values(column, decoder->rows, cursor->batch_rows, selection, vector,
								  error);

	for (int cut = 0; cut < HF_ORC_CUTS; cut++)
	{
		if (!catch_up(cursor, &decoder[cut], error))
			return false;
		cuts[cut] = hf_orc_rows_values(decoder[cut].rows, column->field);
	}
	hf_orc_read_legacy_decimals(column, cuts, cursor->batch_rows, vector);
	return true;
}

const HfReader hf_orc_reader = {
	.open_file = open_file,
	.list_blocks = list_blocks,
	.can_skip_block = can_skip_block,
	.list_ranges = list_ranges,
	.open_block = open_block,
	.next_batch = next_batch,
	.read_column = read_column,
	.live_rows = live_rows,
	.close_block = close_block,
	.close_file = close_file,
	.list_columns = list_columns,
};
