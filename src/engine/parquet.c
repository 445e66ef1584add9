/*
 * parquet.c
 *		Reads Parquet files as Hive does.
 */
#include "engine/error.h"
#include "engine/parquet_nested.h"
#include "engine/parquet_statistics.h"
#include "engine/types.h"

/* Footer keys. */
#define WRITER_ZONE "writer.time.zone"
#define WRITER_PROLEPTIC "writer.date.proleptic"
#define WRITER_LEGACY_ZONES "writer.zone.conversion.legacy"
#define SPARK_VERSION "org.apache.spark.version"
#define SPARK_JULIAN "org.apache.spark.legacyDateTime"
#define SPARK_JULIAN_INT96 "org.apache.spark.legacyINT96"

/* Where a column of the scan comes from: one leaf, or a tree of them if it has a shape. */
typedef struct Source
{
	uint32_t field;
	uint32_t leaf;
	HfParquetTree *tree;
	const HfShape *shape;
} Source;

typedef struct File
{
	const HfScanFile *scan;
	HfParquetFile *parquet;
	int hive_version;
	uint32_t nfields;
	const HfParquetField *fields;
	Source *sources; /* for those of scan->columns that are present */
} File;

typedef struct Cursor
{
	const File *file;
	HfParquetGroup *group;
	int64_t batch_start;
	int batch_rows;
	HfParquetAssembler *assemblers[]; /* made when first needed */
} Cursor;

static bool
written_by_java(const File *file)
{
	return g_str_has_prefix(hf_parquet_created_by(file->parquet), "parquet-mr");
}

static HfCalendar
spark_calendar(const File *file, const char *version, const HfParquetField *field)
{
	bool is_int96 = field->form == HF_PARQUET_INT96;

	/* Spark itself compares versions as strings. */
	if (strcmp(version, is_int96 ? "3.1.0" : "3.0.0") < 0 ||
		hf_parquet_metadata(file->parquet, is_int96 ? SPARK_JULIAN_INT96 : SPARK_JULIAN))
		return HF_CALENDAR_HYBRID;
	return HF_CALENDAR_PROLEPTIC;
}

static HfCalendar
calendar_of(const File *file, const HfParquetField *field)
{
	const char *proleptic = hf_parquet_metadata(file->parquet, WRITER_PROLEPTIC);
	const char *spark_version = hf_parquet_metadata(file->parquet, SPARK_VERSION);

	/* Hive 4 rebases no INT64 timestamp, and no earlier one writes them. */
	if (proleptic && hf_type_is_timestamp(field->type) && field->form != HF_PARQUET_INT96)
		return HF_CALENDAR_PROLEPTIC;
	if (proleptic)
		return strcmp(proleptic, "true") == 0 ? HF_CALENDAR_PROLEPTIC : HF_CALENDAR_HYBRID;
	if (spark_version)
		return spark_calendar(file, spark_version, field);

	/* Hive 3 and writers without Java are proleptic, but only Hive 3 reads their files so. */
	if ((file->hive_version == 0 || file->hive_version == 3) &&
		(hf_parquet_metadata(file->parquet, WRITER_ZONE) || !written_by_java(file)))
		return HF_CALENDAR_PROLEPTIC;
	return HF_CALENDAR_UNKNOWN;
}

/* INT96 holds UTC if Java wrote it, and else, as from Impala, the wall clock. */
static bool
find_int96_zone(const File *file, HfScanColumn *column, GError **error)
{
	const char *name = hf_parquet_metadata(file->parquet, WRITER_ZONE);
	const char *rules = hf_parquet_metadata(file->parquet, WRITER_LEGACY_ZONES);
	bool spark = hf_layout_flag(file->scan->layout, HF_PROPERTY_SPARK);
	bool legacy = rules ? strcmp(rules, "true") == 0 : !name && file->hive_version != 3 && !spark;

	if (!written_by_java(file) && file->hive_version != 3 && !spark)
		return true;
	if (!name)
		name = hf_layout_property(file->scan->layout, HF_PROPERTY_TIME_ZONE);
	return !name || (column->zone = hf_zone_find(name, legacy, error));
}

static bool
describe_timestamp(const File *file, const HfParquetField *field, HfScanColumn *column,
				   GError **error)
{
	const char *zone = hf_layout_property(file->scan->layout, HF_PROPERTY_TIME_ZONE);

	if (field->form == HF_PARQUET_INT96 && column->declared.kind == HF_HIVE_TIMESTAMPTZ)
		column->stored.kind = HF_HIVE_TIMESTAMPTZ;
	else if (field->form == HF_PARQUET_INT96)
		return find_int96_zone(file, column, error);
	else if (field->type.kind == HF_HIVE_TIMESTAMPTZ &&
			 column->declared.kind == HF_HIVE_TIMESTAMP && file->hive_version > 0)
	{
		column->stored.kind = HF_HIVE_TIMESTAMP;
		return !zone || (column->zone = hf_zone_find(zone, false, error));
	}
	return true;
}

/* Hive goes straight to the table's type, except that a partition's length still cuts. */
static void
choose_declared_type(const HfScanFile *scan, HfScanColumn *column)
{
	const HfHiveColumn *wanted = &scan->table->columns.items[column->position];
	const HfHiveColumn *declared = &scan->layout->columns.items[column->position];

	if (!hf_type_is_text(declared->type) || !hf_type_is_bytes(wanted->type) ||
		strcmp(declared->name, wanted->name) != 0)
		column->declared = wanted->type;
}

static bool
describe_scalar(const File *file, const HfParquetField *field, HfScanColumn *column, GError **error)
{
	column->present = field->form != HF_PARQUET_ALWAYS_NULL;
	column->stored = field->type;
	column->stored_name = field->type_name;
	if (field->type.kind == HF_HIVE_DATE || hf_type_is_timestamp(field->type))
		column->calendar = calendar_of(file, field);
	return !hf_type_is_timestamp(field->type) || describe_timestamp(file, field, column, error);
}

static bool
describe_leaf(const HfHiveColumn *stored, HfScanColumn *scalar, const void *opened, GError **error)
{
	const File *file = opened;

	/* What is too deep or has no leaves is no leaf either, and will be refused. */
	return stored->id == HF_PARQUET_NO_LEAF ||
		   describe_scalar(file, hf_parquet_leaf_field(file->parquet, stored->id), scalar, error);
}

static bool
describe_nested(File *file, HfScanFile *scan, uint32_t column, GError **error)
{
	const HfShapeRules rules = {true, describe_leaf, file};
	Source *source = &file->sources[column];
	const HfShape *part;

	source->tree = hf_parquet_tree(scan, file->parquet, source->field);
	source->shape = hf_shape_plan(scan, column, hf_parquet_tree_type(source->tree), &rules, error);
	if (!source->shape)
		return false;
	if ((part = hf_shape_as_column(scan, column, source->shape)))
		*source = (Source){source->field, part->stored->id};
	else
		hf_parquet_choose_leaves(scan, source->tree, source->shape);
	return true;
}

static char *
fold_case(const char *name)
{
	return g_str_is_ascii(name) || !g_utf8_validate(name, -1, NULL) ? g_ascii_strdown(name, -1)
																	: g_utf8_strdown(name, -1);
}

/* Maps folded names to fields.  Of two that differ only in case, Hive takes the first. */
static GHashTable *
index_fields(const File *file)
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t i = file->nfields; i > 0; i--)
		g_hash_table_insert(index, fold_case(file->fields[i - 1].name),
							(void *) &file->fields[i - 1]);
	return index;
}

static const HfParquetField *
find_field(const File *file, GHashTable *index, uint32_t position)
{
	const HfLayout *layout = file->scan->layout;
	g_autofree char *name = NULL;

	/* A column added without CASCADE is NULL even where the file has it. */
	if (position >= layout->columns.count)
		return NULL;
	if (hf_layout_flag(layout, "parquet.column.index.access"))
		return position < file->nfields ? &file->fields[position] : NULL;
	/* The partition's own name for the column plays no part. */
	name = fold_case(file->scan->table->columns.items[position].name);
	return g_hash_table_lookup(index, name);
}

static bool
match_columns(File *file, HfScanFile *scan, GError **error)
{
	HfScanColumn *columns = scan->columns;
	g_autoptr(GHashTable) index = index_fields(file);

	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
	{
		const HfParquetField *field = find_field(file, index, columns[i].position);

		if (!field)
			continue;
		file->sources[i].field = (uint32_t) (field - file->fields);
		file->sources[i].leaf =
			hf_parquet_element(file->parquet, file->sources[i].field)->first_leaf;
		choose_declared_type(scan, &columns[i]);
		if (!(hf_kind_is_nested(columns[i].declared.kind) && field->form == HF_PARQUET_OTHER
				  ? describe_nested(file, scan, i, error)
				  : describe_scalar(file, field, &columns[i], error)))
			return false;
	}
	return true;
}

static void
close_file(void *opened)
{
	File *file = opened;

	hf_parquet_close(file->parquet);
}

static void *
open_file(HfScanFile *scan, GError **error)
{
	HfParquetFile *parquet = hf_parquet_open(scan, error);
	File *file;

	if (!parquet)
		return NULL;
	file = hf_scan_allocate(scan, sizeof(File));
	file->scan = scan;
	file->parquet = parquet;
	file->hive_version = hf_layout_hive_version(scan->layout);
	file->fields = hf_parquet_fields(parquet, &file->nfields);
	file->sources = hf_scan_allocate(scan, scan->ncolumns * sizeof(Source));
	if (!match_columns(file, scan, error))
		g_clear_pointer(&file, close_file);
	return file;
}

static void
list_blocks(void *opened, const HfFileSplit *split, GArray *blocks)
{
	const File *file = opened;

	for (uint32_t group = 0; group < hf_parquet_groups(file->parquet); group++)
	{
		HfBlock block = {.index = group, .offset = hf_parquet_group_start(file->parquet, group)};

		if (block.offset >= split->offset && block.offset - split->offset < split->length)
			g_array_append_val(blocks, block);
	}
}

static bool
can_skip_block(void *opened, const HfBlock *block)
{
	const File *file = opened;

	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
	{
		HfParquetChunk chunk = {file->parquet, block->index, file->sources[i].field};
		HfBounds bounds;

		if (!file->scan->columns[i].filtered || !file->scan->columns[i].present)
			continue;
		bounds = hf_parquet_bounds(&chunk);
		if (!hf_scan_may_match(file->scan, i, &bounds))
			return true;
	}
	return false;
}

static void
list_ranges(void *opened, const HfBlock *block, GArray *ranges)
{
	const File *file = opened;

	for (uint32_t i = 0; i < file->scan->ncolumns; i++)
		if (file->sources[i].shape)
			hf_parquet_list_leaves(file->sources[i].tree, file->parquet, block->index, ranges);
		else if (file->scan->columns[i].present)
			hf_parquet_list_chunk(file->parquet, block->index, file->sources[i].leaf, ranges);
}

static void *
open_block(void *opened, const HfBlock *block, GError **error)
{
	Cursor *cursor = g_malloc0(sizeof(Cursor) + ((File *) opened)->scan->ncolumns * sizeof(void *));

	cursor->file = opened;
	cursor->group = hf_parquet_open_group(cursor->file->parquet, block->index);
	return cursor;
}

static int
next_batch(void *opened, GError **error)
{
	Cursor *cursor = opened;

	cursor->batch_start += cursor->batch_rows;
	return cursor->batch_rows = hf_parquet_next_batch(cursor->group);
}

static bool
read_column(void *opened, uint32_t column, HfSelection selection, duckdb_vector vector,
			GError **error)
{
	Cursor *cursor = opened;
	const Source *source = &cursor->file->sources[column];
	HfParquetAssembler **assembler = &cursor->assemblers[column];

	if (!source->shape)
		return hf_parquet_decode(cursor->group, column, source->leaf, selection, vector, error);
	if (!*assembler)
		*assembler = hf_parquet_assembler_new(source->tree, source->shape, cursor->group);
	return hf_parquet_assemble(*assembler, cursor->file->scan->columns[column].target,
							   cursor->batch_start, selection, vector, error);
}

static void
close_block(void *opened)
{
	Cursor *cursor = opened;

	for (uint32_t i = 0; i < cursor->file->scan->ncolumns; i++)
		g_clear_pointer(&cursor->assemblers[i], hf_parquet_assembler_free);
	hf_parquet_close_group(cursor->group);
	g_free(cursor);
}

static bool
list_columns(HfScanFile *scan, HfColumnVisitor visit, void *argument, GError **error)
{
	File *file = open_file(scan, error);

	if (!file)
		return false;
	for (uint32_t i = 0; i < file->nfields; i++)
	{
		const HfHiveColumn *type = hf_parquet_tree_type(hf_parquet_tree(scan, file->parquet, i));
		g_autofree char *nested = type->parts ? hf_nested_type_name(type) : NULL;

		visit(file->fields[i].name, nested ? nested : file->fields[i].type_name, argument);
	}
	close_file(file);
	return true;
}

const HfReader hf_parquet_reader = {
	.open_file = open_file,
	.list_blocks = list_blocks,
	.can_skip_block = can_skip_block,
	.list_ranges = list_ranges,
	.open_block = open_block,
	.next_batch = next_batch,
	.read_column = read_column,
	.close_block = close_block,
	.close_file = close_file,
	.list_columns = list_columns,
};
