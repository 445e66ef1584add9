/*
 * serde.c
 *		What the SerDes that work on cells have in common.
 */
#include "engine/serde.h"

#include "engine/types.h"

#define MAX_QUOTED_BYTES 60

typedef struct Walk
{
	HfSerdeCursor *cursor;
	HfTextColumn *column;
	const HfShape *shape;
	const char *text;
} Walk;

static const HfSerde *
serde_of(HfFileFormat format)
{
	switch (format)
	{
		case HF_FORMAT_CSV:
			return &hf_csv_serde;
		case HF_FORMAT_SPARK_CSV:
			return &hf_spark_csv_serde;
		case HF_FORMAT_JSON:
		case HF_FORMAT_SPARK_JSON:
		case HF_FORMAT_SEQUENCE_JSON:
			return &hf_json_serde;
		case HF_FORMAT_RC_BINARY:
			return &hf_binary_serde;
		default:
			return &hf_lazy_serde;
	}
}

static bool
describe_scalar(const HfHiveColumn *stored, HfScanColumn *scalar, const void *argument,
				GError **error)
{
	HfSerdeFile *file = (HfSerdeFile *) argument;

	return hf_text_format_describe(&file->format, file->scan, stored->type, scalar, error) &&
		   (!file->serde->describe || file->serde->describe(stored, scalar, file, error));
}

static bool
describe_column(HfSerdeFile *file, uint32_t column, GError **error)
{
	HfScanFile *scan = file->scan;
	uint32_t position = scan->columns[column].position;
	const HfHiveColumn *stored = &scan->layout->columns.items[position];
	const HfShapeRules rules = {.describe = describe_scalar, .argument = file};

	file->wanted[position] = (int32_t) scan->columns[column].first;
	file->npositions = MAX(file->npositions, position + 1);
	if (!file->serde->walks_scalars && !hf_kind_is_nested(stored->type.kind))
		return describe_scalar(stored, &scan->columns[column], file, error);
	file->shapes[column] = hf_shape_plan(scan, column, stored, &rules, error);
	return file->shapes[column] != NULL;
}

HfSerdeFile *
hf_serde_open_file(HfScanFile *scan, GError **error)
{
	HfSerdeFile *file = hf_scan_allocate(scan, sizeof(HfSerdeFile));
	size_t wanted_size = scan->layout->columns.count * sizeof(int32_t);

	file->serde = serde_of(scan->layout->format);
	file->scan = scan;
	file->shapes = hf_scan_allocate(scan, scan->ncolumns * sizeof(HfShape *));
	file->wanted = memset(hf_scan_allocate(scan, wanted_size), -1, wanted_size);
	if (!hf_text_format_init(&file->format, scan->layout, hf_file_path(scan->file), error) ||
		(file->serde->prepare && !file->serde->prepare(file, error)))
		return NULL;

	/* A column that was added to the table alone is NULL, even if the records have it. */
	for (uint32_t i = 0; i < scan->ncolumns; i++)
		if (scan->columns[i].position < scan->layout->columns.count &&
			!describe_column(file, i, error))
			return NULL;
	return file;
}

void
hf_serde_open(HfSerdeCursor *cursor, const HfSerdeFile *file)
{
	const HfScanFile *scan = file->scan;

	*cursor = (HfSerdeCursor){
		.file = file, .columns = g_new0(HfTextColumn, scan->ncolumns), .builder = hf_builder_new()};
	if (scan->layout->format != HF_FORMAT_TEXT)
		cursor->cells = g_new(HfField, (size_t) scan->ncolumns * HF_BATCH_ROWS);
	for (uint32_t i = 0; i < scan->ncolumns; i++)
	{
		HfTextColumn *column = &cursor->columns[i];

		column->format = &file->format;
		column->type = scan->columns[i].stored;
		column->position = scan->columns[i].position;
		column->takes_rest = file->format.last_column_takes_rest &&
							 column->position + 1 == scan->layout->columns.count;
		column->zones.default_name = file->format.time_zone;
	}
}

void
hf_serde_close(HfSerdeCursor *cursor)
{
	g_free(cursor->cells);
	g_free(cursor->columns);
	hf_builder_free(cursor->builder);
	hf_buffer_clear(&cursor->tokens);
	hf_buffer_clear(&cursor->scratch);
}

int
hf_serde_cut(HfSerdeCursor *cursor, const HfField *records, uint32_t count, GError **error)
{
	const HfSerdeFile *file = cursor->file;

	if (file->npositions == 0 && !file->serde->cuts_to_count)
		return (int) count;
	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
		memset(hf_serde_cells(cursor, i), 0, count * sizeof(HfField));
	return file->serde->cut(cursor, records, count, error);
}

static void
walk_row(HfBuilder *builder, uint32_t row, void *argument)
{
	const Walk *walk = argument;
	HfSerdeCursor *cursor = walk->cursor;
	HfField cell;

	if (hf_text_field(&cursor->batch, walk->text, walk->column->position, walk->column->takes_rest,
					  row, &cell))
		cursor->file->serde->walk(cursor, walk->column, walk->shape, cell);
	else
		hf_builder_null(builder);
}

bool
hf_serde_read(HfSerdeCursor *cursor, uint32_t column, HfSelection selection, duckdb_vector vector,
			  GError **error)
{
	const HfHiveColumn *target = cursor->file->scan->columns[column].target;
	Walk walk = {cursor, &cursor->columns[column], cursor->file->shapes[column],
				 g_bytes_get_data(cursor->batch.chunk, NULL)};

	cursor->batch.cells = cursor->cells ? hf_serde_cells(cursor, column) : NULL;
	if (walk.shape)
		return hf_builder_fill(cursor->builder, target, cursor->batch.chunk, selection, vector,
							   walk_row, &walk, error);
	if (hf_text_column_read(walk.column, &cursor->batch, selection, vector, error))
		return true;
	g_prefix_error(error, "column \"%s\": ", target->name);
	return false;
}

void
hf_serde_reject(HfSerdeCursor *cursor, HfHiveType type, HfField text)
{
	GError **error = hf_builder_error(cursor->builder);
	g_autofree char *name = hf_type_name(type);

	hf_fail(error, HF_ERROR_TYPE_MISMATCH, "\"%.*s\" cannot be read as %s",
			(int) MIN(hf_field_length(text), MAX_QUOTED_BYTES), text.at, name);
	hf_error_set_hint(error, "Correct the file, change the column's type in the metastore, or "
							 "leave the column out of the query.");
}
