/*
 * shape.c
 *		Matches the parts of a stored column with those of the table's.
 */
#include "engine/shape.h"

#include "engine/pick.h"
#include "engine/types.h"

typedef struct Planner
{
	HfScanFile *scan;
	const HfHiveColumn *column;
	const HfShapeRules *rules;
	GError **error;
} Planner;

static bool
equal_but_for_case(const char *first, const char *second)
{
	g_autofree char *first_folded = NULL;
	g_autofree char *second_folded = NULL;

	if (g_str_is_ascii(first) || !g_utf8_validate(first, -1, NULL) ||
		!g_utf8_validate(second, -1, NULL))
		return g_ascii_strcasecmp(first, second) == 0;
	first_folded = g_utf8_casefold(first, -1);
	second_folded = g_utf8_casefold(second, -1);
	return strcmp(first_folded, second_folded) == 0;
}

uint32_t
hf_find_column(const HfHiveColumn *columns, uint32_t count, const char *name)
{
	uint32_t position = 0;

	for (uint32_t i = 0; i < count; i++)
		if (strcmp(columns[i].name, name) == 0)
			return i;
	while (position < count && !equal_but_for_case(columns[position].name, name))
		position++;
	return position;
}

/* Also fails for a scalar where the other side is nested. */
static bool
plan_scalar(const Planner *planner, HfShape *shape)
{
	const HfShapeRules *rules = planner->rules;
	HfHiveColumn target = {planner->column->name, shape->target->type};
	HfScanColumn scalar = {.present = true, .stored = shape->stored->type, .declared = target.type};

	if (rules->describe && !hf_kind_is_nested(scalar.stored.kind) &&
		!rules->describe(shape->stored, &scalar, rules->argument, planner->error))
		return false;
	if (!scalar.present)
		shape->target = NULL;
	else if (!hf_conversion_plan(&shape->conversion, planner->scan->layout, &scalar, &target,
								 planner->error))
		return false;
	shape->conversion.is_part = hf_kind_is_nested(planner->column->type.kind);
	return true;
}

static bool
same_container(const HfHiveColumn *stored, const HfHiveColumn *target)
{
	HfHiveKind from = stored->type.kind == HF_HIVE_FLAT_ARRAY ? HF_HIVE_ARRAY : stored->type.kind;
	HfHiveKind to = target->type.kind == HF_HIVE_FLAT_ARRAY ? HF_HIVE_ARRAY : target->type.kind;

	if (from != to || !hf_kind_is_nested(from))
		return false;
	if (from == HF_HIVE_UNION)
		return stored->type.length <= target->type.length;
	return from != HF_HIVE_MAP || !hf_kind_is_nested(stored->parts[0].type.kind);
}

static bool
plan(const Planner *planner, HfShape *shape, uint32_t depth)
{
	const HfPick *pick = planner->column->pick;
	const HfHiveColumn *stored = shape->stored;
	const HfHiveColumn *target = shape->target;
	bool is_struct = stored->type.kind == HF_HIVE_STRUCT;
	bool by_name = planner->rules->fields_by_name && is_struct;

	if (target && !same_container(stored, target))
		return plan_scalar(planner, shape);
	if (!hf_kind_is_nested(stored->type.kind))
		return true;

	shape->parts = hf_scan_allocate(planner->scan, stored->type.length * sizeof(HfShape));
	shape->hollow = true;
	for (uint32_t i = 0; target && i < target->type.length; i++)
	{
		bool needed = !pick || hf_pick_needs(pick, depth, target, i);
		uint32_t part =
			by_name && target != stored
				? hf_find_column(stored->parts, stored->type.length, target->parts[i].name)
				: i;

		if (part >= stored->type.length || (is_struct && !needed))
			continue;
		shape->parts[part] = (HfShape){.target = &target->parts[i], .field = i};
		shape->hollow &= !needed;
	}
	for (uint32_t i = 0; i < stored->type.length; i++)
	{
		shape->parts[i].stored = &stored->parts[i];
		if (!plan(planner, &shape->parts[i], depth + 1))
			return false;
	}
	return true;
}

HfShape *
hf_shape_plan(HfScanFile *scan, uint32_t column, const HfHiveColumn *stored,
			  const HfShapeRules *rules, GError **error)
{
	const HfHiveColumn *target = scan->columns[column].target;
	const Planner planner = {scan, target, rules, error};
	HfShape *shape = hf_scan_allocate(scan, sizeof(HfShape));

	shape->stored = stored;
	shape->target = target->type.kind == HF_HIVE_ANY_NESTED && hf_kind_is_nested(stored->type.kind)
						? stored
						: target;
	hf_scan_give_finished(scan, column);
	return plan(&planner, shape, 0) ? shape : NULL;
}

/* A pick leaves at most one field of a struct on its path wanted. */
static const HfShape *
wanted_field(const HfShape *shape)
{
	for (uint32_t i = 0;
		 shape->stored->type.kind == HF_HIVE_STRUCT && i < shape->stored->type.length; i++)
		if (shape->parts[i].target)
			return &shape->parts[i];
	return NULL;
}

const HfShape *
hf_shape_as_column(HfScanFile *scan, uint32_t column, const HfShape *shape)
{
	HfScanColumn *described = &scan->columns[column];
	const HfPick *pick = described->target->pick;
	HfScanColumn whole = *described;

	if (!pick || pick->kind != HF_PICK_TEXT)
		return NULL;
	for (uint32_t depth = 0; shape && depth < pick->depth; depth++)
		shape = wanted_field(shape);
	if (!shape ||
		(shape->target->type.kind != HF_HIVE_STRING && shape->target->type.kind != HF_HIVE_VARCHAR))
		return NULL;
	*described = shape->conversion.source;
	described->position = whole.position;
	described->first = whole.first;
	described->target = &shape->conversion.target;
	return shape;
}
