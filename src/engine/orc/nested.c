/*
 * nested.c
 *		Walks liborc's batches of nested columns.
 *
 * The fields within a column have the numbers that follow its own.
 */
#include "engine/orc/nested.h"

#include "engine/pick.h"

typedef struct Walk
{
	const HfOrcColumn *column;
	const HfShape *shape;
	const HfPick *pick;
	HfBuilder *builder;
	GArray *batches; /* HfOrcValues, from the column's own */
} Walk;

/* liborc reads all that is within a field that it is asked for, and what is around it. */
void
hf_orc_list_fields(const HfShape *shape, GArray *fields)
{
	HfHiveType type = shape->stored->type;

	if (!shape->parts || type.length == 0 || type.kind == HF_HIVE_UNION)
		g_array_append_vals(fields, &shape->stored->id, 1);
	else
		for (uint32_t i = 0; i < type.length; i++)
			if (shape->hollow ? i == 0 : shape->parts[i].target != NULL)
				hf_orc_list_fields(&shape->parts[i], fields);
}

static void
gather_batches(GArray *batches, const HfHiveColumn *stored, HfOrcRows *rows)
{
	HfOrcValues values = hf_orc_rows_values(rows, stored->id);

	g_array_append_val(batches, values);
	for (uint32_t i = 0; stored->parts && i < stored->type.length; i++)
		gather_batches(batches, &stored->parts[i], rows);
}

static void
fail_damaged(const Walk *walk)
{
	hf_fail(hf_builder_error(walk->builder), HF_ERROR_DAMAGED_FILE,
			"its lengths or tags do not match its values");
}

static void walk_value(const Walk *walk, const HfShape *shape, uint64_t row);

static void
walk_field(const Walk *walk, const HfShape *field, uint64_t row)
{
	if (!field->target)
		return;
	hf_builder_field(walk->builder, field->field);
	walk_value(walk, field, row);
}

static void
walk_parts(const Walk *walk, const HfShape *shape, const HfOrcValues *values, uint64_t row)
{
	HfHiveType type = shape->stored->type;
	uint8_t tag;

	if (type.kind == HF_HIVE_STRUCT)
		for (uint32_t i = 0; i < type.length; i++)
			walk_field(walk, &shape->parts[i], row);
	else if (type.kind != HF_HIVE_UNION)
		for (int64_t inner = values->extras[row];
			 inner != values->extras[row + 1] && !hf_builder_failed(walk->builder); inner++)
			for (uint32_t i = 0; i < type.length; i++)
				walk_value(walk, &shape->parts[i], inner);
	else if ((tag = ((const uint8_t *) values->values)[row]) < type.length)
		walk_field(walk, &shape->parts[tag], values->extras[row]);
	else
		fail_damaged(walk);
}

static void
walk_value(const Walk *walk, const HfShape *shape, uint64_t row)
{
	const HfOrcValues *values =
		&g_array_index(walk->batches, HfOrcValues, shape->stored->id - walk->column->field);
	HfBound value;

	if (row >= values->count)
		fail_damaged(walk);
	else if (values->not_null && !values->not_null[row])
		hf_builder_null(walk->builder);
	else if (shape->parts)
	{
		hf_builder_open(walk->builder, shape->target);
		if (!shape->hollow)
			walk_parts(walk, shape, values, row);
		hf_builder_close(walk->builder);
	}
	else if (hf_orc_value(walk->column, shape->stored->type, values, row, &value,
						  hf_builder_error(walk->builder)))
		hf_builder_scalar(walk->builder, &shape->conversion, &value);
	else
		hf_builder_null(walk->builder);
}

static void
walk_row(HfBuilder *builder, uint32_t row, void *walk)
{
	walk_value(walk, ((Walk *) walk)->shape, row);
}

static void
answer_shallow_pick(HfBuilder *builder, uint32_t row, void *argument)
{
	const Walk *walk = argument;
	const HfOrcValues *values = (const HfOrcValues *) walk->batches->data;
	const HfPick *pick = walk->pick;

	if (values->not_null && !values->not_null[row])
		hf_builder_null(builder);
	else if (pick->kind == HF_PICK_PRESENCE)
		hf_builder_integer(builder, true);
	else if (values->extras[row + 1] < values->extras[row] ||
			 (uint64_t) values->extras[row + 1] > values[1].count)
		fail_damaged(walk);
	else if (pick->kind == HF_PICK_LENGTH)
		hf_builder_integer(builder, values->extras[row + 1] - values->extras[row]);
	else if ((uint64_t) pick->steps[0].index <
			 (uint64_t) (values->extras[row + 1] - values->extras[row]))
		walk_value(walk, walk->shape->parts, values->extras[row] + pick->steps[0].index);
	else
		hf_builder_null(builder);
}

bool
hf_orc_read_nested(const HfOrcColumn *column, const HfShape *shape, HfOrcRows *rows,
				   HfBuilder *builder, const HfHiveColumn *target, HfSelection selection,
				   duckdb_vector vector, GError **error)
{
	g_autoptr(GArray) batches = g_array_new(false, false, sizeof(HfOrcValues));
	Walk walk = {column, shape, target->pick, builder, batches};

	gather_batches(batches, shape->stored, rows);
	if (hf_pick_is_shallow(target->pick))
		return hf_builder_fill(builder, &target->pick->result, NULL, selection, vector,
							   answer_shallow_pick, &walk, error);
	return hf_builder_fill(builder, target, NULL, selection, vector, walk_row, &walk, error);
}
