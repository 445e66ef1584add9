/*
 * schema.c
 *		Finds a table's columns in an ORC file, as the table's version of Hive would.
 */
#include "engine/orc/schema.h"

#include "engine/orc/acid.h"
#include "engine/types.h"

/* Java writers before this version all used the hybrid calendar. */
#define FIRST_PROLEPTIC_WRITER_VERSION 6

static const HfHiveType legacy_decimal_type = {HF_HIVE_DECIMAL, HF_MAX_DECIMAL_DIGITS, 18};

/* A stripe that is out of place would belong to no split, and its rows would be lost. */
static bool
stripes_are_sound(const HfOrcFooter *footer, uint64_t file_size)
{
	uint64_t rows = 0;

	for (uint64_t i = 0; i < footer->nstripes; i++)
	{
		const HfOrcStripe *stripe = &footer->stripes[i];

		if (stripe->offset >= file_size || (i > 0 && stripe->offset <= stripe[-1].offset) ||
			!g_uint64_checked_add(&rows, rows, stripe->rows))
			return false;
	}
	return rows == footer->rows;
}

bool
hf_orc_check_footer(const HfOrcFooter *footer, const HfScanFile *scan, GError **error)
{
	if (hf_orc_event_row(footer) && !hf_layout_property(scan->layout, HF_PROPERTY_WRITE_IDS))
	{
		hf_fail(error, HF_ERROR_UNSUPPORTED, "it belongs to an ACID table");
		hf_error_set_hint(error, "Read it through that table and its metastore.");
		return false;
	}
	/* Without the keys, the masked values would pass for the real ones. */
	if (footer->encrypted)
		return hf_fail(error, HF_ERROR_UNSUPPORTED,
					   "ORC files with encrypted columns are not supported");
	if (!stripes_are_sound(footer, hf_file_size(scan->file)))
		return hf_fail(error, HF_ERROR_DAMAGED_FILE, "damaged list of ORC stripes");
	for (uint32_t i = 0; i < footer->nfields; i++)
	{
		const HfOrcField *field = &footer->fields[i];

		if (field->type.kind == HF_HIVE_DECIMAL && !hf_orc_is_legacy_decimal(field) &&
			(field->type.length > HF_MAX_DECIMAL_DIGITS || field->type.scale > field->type.length))
			return hf_fail(error, HF_ERROR_DAMAGED_FILE, "column \"%s\" has invalid type %s",
						   field->name, field->type_name);
	}
	return true;
}

/* Hive before 2.0 wrote _col0, _col1 and so on. */
static bool
has_real_names(const HfHiveColumn *row)
{
	for (uint32_t i = 0; i < row->type.length; i++)
	{
		const char *name = row->parts[i].name;

		if (!g_str_has_prefix(name, "_col") ||
			!g_ascii_string_to_unsigned(name + strlen("_col"), 10, 0, UINT32_MAX, NULL, NULL))
			return true;
	}
	return false;
}

static bool
matches_by_position(const HfHiveColumn *row, const HfLayout *layout)
{
	int version = hf_layout_hive_version(layout);

	return ((version == 1 || version >= 4) && !hf_layout_flag(layout, HF_PROPERTY_SPARK)) ||
		   !has_real_names(row) || hf_layout_flag(layout, "orc.force.positional.evolution");
}

static HfCalendar
file_calendar(const HfOrcFooter *footer, const HfLayout *layout)
{
	int version = hf_layout_hive_version(layout);

	if (footer->calendar != HF_ORC_CALENDAR_ABSENT)
		return footer->calendar == HF_ORC_CALENDAR_HYBRID ? HF_CALENDAR_HYBRID
														  : HF_CALENDAR_PROLEPTIC;
	if (hf_layout_flag(layout, HF_PROPERTY_SPARK))
		return HF_CALENDAR_HYBRID;
	if (version == 3 || hf_layout_flag(layout, "orc.proleptic.gregorian.default"))
		return HF_CALENDAR_PROLEPTIC;
	if (version != 0)
		return HF_CALENDAR_HYBRID;

	/* With no server to follow, only the writer can tell. */
	if (footer->writer != HF_ORC_WRITER_JAVA)
		return HF_CALENDAR_PROLEPTIC;
	return footer->writer_version < FIRST_PROLEPTIC_WRITER_VERSION ? HF_CALENDAR_HYBRID
																   : HF_CALENDAR_UNKNOWN;
}

static bool
describe_part(const HfHiveColumn *stored, HfScanColumn *scalar, const void *calendar,
			  GError **error)
{
	scalar->calendar = *(const HfCalendar *) calendar;
	if (stored->type.kind == HF_HIVE_DECIMAL && stored->type.length == 0)
		return hf_fail(error, HF_ERROR_UNSUPPORTED,
					   "decimals of Hive 0.11 are not supported within nested types");
	return true;
}

bool
hf_orc_match_columns(const HfOrcFooter *footer, HfScanFile *scan, uint32_t *fields,
					 const HfShape **shapes, GError **error)
{
	const HfHiveColumn *row = hf_orc_event_row(footer) ?: footer->root;
	bool by_position = matches_by_position(row, scan->layout);
	bool is_hive_1 = hf_layout_hive_version(scan->layout) == 1 &&
					 !hf_layout_flag(scan->layout, HF_PROPERTY_SPARK);
	HfCalendar calendar = file_calendar(footer, scan->layout);
	const HfShapeRules rules = {!is_hive_1, describe_part, &calendar};

	for (uint32_t i = 0; i < scan->ncolumns; i++)
	{
		HfScanColumn *column = &scan->columns[i];
		const HfHiveColumn *wanted = scan->columns[i].target;
		uint32_t position = by_position
								? column->position
								: hf_find_column(row->parts, row->type.length, wanted->name);
		const HfOrcField *field;
		const HfShape *part;

		/* Hive 1 reads a partition by its own columns. */
		if (position >= row->type.length ||
			(is_hive_1 && column->position >= scan->layout->columns.count))
			continue;
		if (!is_hive_1)
			column->declared = wanted->type;

		fields[i] = row->parts[position].id;
		field = &footer->fields[fields[i]];
		column->present = true;
		column->stored = field->type;
		column->stored_name = field->type_name;
		column->calendar = calendar;
		if (hf_orc_is_legacy_decimal(field))
			column->stored =
				column->declared.kind == HF_HIVE_DECIMAL ? column->declared : legacy_decimal_type;
		if (!hf_kind_is_nested(field->type.kind) || !hf_kind_is_nested(wanted->type.kind))
			continue;
		if (!(shapes[i] = hf_shape_plan(scan, i, &row->parts[position], &rules, error)))
			return false;
		if ((part = hf_shape_as_column(scan, i, shapes[i])))
		{
			fields[i] = part->stored->id;
			shapes[i] = NULL;
		}
	}
	return true;
}

void
hf_orc_visit_columns(const HfOrcFooter *footer, HfColumnVisitor visit, void *argument)
{
	for (uint32_t i = 0; i < footer->root->type.length; i++)
	{
		const HfOrcField *field = &footer->fields[footer->root->parts[i].id];

		visit(field->name, hf_orc_is_legacy_decimal(field) ? "decimal(38,18)" : field->type_name,
			  argument);
	}
}
