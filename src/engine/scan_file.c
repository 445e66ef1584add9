/*
 * scan_file.c
 *		One file of a scan, with its reader and conversions.
 */
#include "engine/scan_file.h"

#include "engine/error.h"
#include "engine/filters.h"
#include "engine/pick.h"

static const HfReader *
reader_by_magic(HfFile *file, GError **error)
{
	char magic[4] = {0};

	if (!hf_file_read(file, 0, magic, MIN(sizeof(magic), hf_file_size(file)), error))
		return NULL;
	if (memcmp(magic, "PAR", 3) == 0 && (magic[3] == '1' || magic[3] == 'E'))
		return &hf_parquet_reader;
	if (memcmp(magic, "ORC", 3) == 0)
		return &hf_orc_reader;
	hf_fail(error, HF_ERROR_UNSUPPORTED, "it is neither Parquet nor ORC");
	hf_error_set_hint(error, "Other formats need a metastore. Files whose names start with \"_\" "
							 "or \".\" are ignored.");
	return NULL;
}

static const HfReader *
choose_reader(const HfScanFile *scan, GError **error)
{
	switch (scan->layout->format)
	{
		case HF_FORMAT_PARQUET:
			return &hf_parquet_reader;
		case HF_FORMAT_ORC:
			return &hf_orc_reader;
		case HF_FORMAT_RC_TEXT:
		case HF_FORMAT_RC_BINARY:
			return &hf_rcfile_reader;
		case HF_FORMAT_AVRO:
			return &hf_avro_reader;
		case HF_FORMAT_BY_MAGIC:
			return reader_by_magic(scan->file, error);
		default:
			return &hf_text_reader;
	}
}

static HfOpenFile *
new_file(const HfScanFile *wanted, const HfFileSplit *split)
{
	const HfLayout *layout = split->layout;
	HfOpenFile *file = g_atomic_rc_box_new0(HfOpenFile);

	file->scan = *wanted;
	file->scan.layout = layout;
	file->scan.split = split;
	file->scan.allocations = g_ptr_array_new_with_free_func(g_free);
	file->scan.columns = g_memdup2(wanted->columns, wanted->ncolumns * sizeof(HfScanColumn));
	file->conversions = g_new0(HfConversion, wanted->ncolumns);
	for (uint32_t i = 0; i < wanted->ncolumns; i++)
	{
		HfScanColumn *column = &file->scan.columns[i];
		const HfHiveColumns *declared =
			column->position < layout->columns.count ? &layout->columns : &wanted->table->columns;

		column->declared = declared->items[column->position].type;
	}
	return file;
}

void *
hf_scan_allocate(HfScanFile *scan, size_t size)
{
	void *memory = g_malloc0(MAX(size, 1));

	g_ptr_array_add(scan->allocations, memory);
	return memory;
}

void
hf_scan_give_finished(HfScanFile *scan, uint32_t column)
{
	HfScanColumn *given = &scan->columns[column];
	HfHiveType type = given->target->pick ? given->target->pick->result.type : given->target->type;

	*given = (HfScanColumn){.position = given->position,
							.target = given->target,
							.first = given->first,
							.declared = type,
							.present = true,
							.stored = type,
							.finished = true};
}

static bool
open_storage(HfOpenFile *file, const HfFileSplit *split, GError **error)
{
	file->scan.file = hf_file_open(file->scan.request, split, error);
	if (file->scan.file)
		file->reader = choose_reader(&file->scan, error);
	return file->reader != NULL;
}

static bool
open_reader(HfOpenFile *file, GError **error)
{
	file->state = file->reader->open_file(&file->scan, error);
	if (!file->state)
		return false;
	for (uint32_t i = 0; i < file->scan.ncolumns; i++)
	{
		const HfScanColumn *column = &file->scan.columns[i];

		if (column->present && !hf_conversion_plan(&file->conversions[i], file->scan.layout, column,
												   column->target, error))
			return false;
		file->conversions[i].is_part =
			hf_kind_is_nested(file->scan.table->columns.items[column->position].type.kind);
	}
	return true;
}

HfOpenFile *
hf_scan_file_open(const HfScanFile *wanted, const HfFileSplit *split, GError **error)
{
	HfOpenFile *file = new_file(wanted, split);

	if (split->file_size == 0 || (open_storage(file, split, error) && open_reader(file, error)))
		return file;
	hf_scan_file_unref(file);
	hf_name_file_in_error(split, error);
	return NULL;
}

static bool
list_columns(HfOpenFile *file, HfColumnVisitor visit, void *argument, GError **error)
{
	if (!file->reader->list_columns)
		return hf_fail(error, HF_ERROR_UNSUPPORTED, "its format has no schema");
	return file->reader->list_columns(&file->scan, visit, argument, error);
}

bool
hf_scan_file_list_columns(const HfScanFile *wanted, const HfFileSplit *split, HfColumnVisitor visit,
						  void *argument, GError **error)
{
	HfOpenFile *file = new_file(wanted, split);
	bool listed = split->file_size == 0 ||
				  (open_storage(file, split, error) && list_columns(file, visit, argument, error));

	hf_scan_file_unref(file);
	if (!listed)
		hf_name_file_in_error(split, error);
	return listed;
}

HfOpenFile *
hf_scan_file_ref(HfOpenFile *file)
{
	return g_atomic_rc_box_acquire(file);
}

static void
close_file(void *closing)
{
	HfOpenFile *file = closing;

	if (file->state)
		file->reader->close_file(file->state);
	if (file->scan.file)
		hf_file_close(file->scan.file);
	g_ptr_array_unref(file->scan.allocations);
	g_free(file->scan.columns);
	g_free(file->conversions);
}

void
hf_scan_file_unref(HfOpenFile *file)
{
	g_atomic_rc_box_release_full(file, close_file);
}

bool
hf_scan_may_match(const HfScanFile *scan, uint32_t column, const HfBounds *bounds)
{
	const HfScanColumn *source = &scan->columns[column];
	HfBounds converted = {.only_nulls = true};

	if (!source->filtered)
		return true;
	if (source->present)
	{
		converted = *bounds;
		hf_convert_bounds(&((const HfOpenFile *) scan)->conversions[column], &converted);
	}
	return hf_filters_may_match(scan->filters, source->position, &converted);
}

bool
hf_scan_file_can_skip(const HfOpenFile *file, const HfBlock *block)
{
	const HfBounds only_nulls = {.only_nulls = true};

	for (uint32_t i = 0; i < file->scan.ncolumns; i++)
		if (!file->scan.columns[i].present && !hf_scan_may_match(&file->scan, i, &only_nulls))
			return true;
	return file->reader->can_skip_block && file->reader->can_skip_block(file->state, block);
}

void
hf_name_file_in_error(const HfFileSplit *split, GError **error)
{
	g_prefix_error(error, "could not read file \"%s\": ", split->path);
}
