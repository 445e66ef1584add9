/*
 * resolve.c
 *		Works out how the values of a file's schema become those of the table's.
 *
 * The table's Hive types say what is wanted.  Its Avro schema, where it has one, has the same
 * parts in the same order, and adds aliases, defaults and the symbols of enums.
 */
#include "engine/avro/resolve.h"

#include <json.h>

#include "engine/avro/defaults.h"
#include "engine/error.h"
#include "engine/shape.h"
#include "engine/types.h"

typedef struct Resolver
{
	HfScanFile *scan;
	const HfAvroClock *clock;
	const HfHiveColumn *column;
	GError **error;
} Resolver;

static bool resolve(const Resolver *resolver, HfAvroStep *step, const HfAvroType *expected);

static void
add_parts(const Resolver *resolver, HfAvroStep *step, uint32_t more)
{
	step->parts =
		hf_scan_allocate(resolver->scan, (step->type->nparts + more) * sizeof(HfAvroStep));
	for (uint32_t i = 0; i < step->type->nparts; i++)
		step->parts[i].type = step->type->parts[i].type;
}

static bool
plan_conversion(const Resolver *resolver, HfConversion *conversion, HfScanColumn scalar,
				HfHiveType wanted)
{
	const HfHiveColumn target = {resolver->column->name, wanted};

	scalar.declared = wanted;
	if (!hf_conversion_plan(conversion, resolver->scan->layout, &scalar, &target, resolver->error))
		return false;
	conversion->is_part = hf_kind_is_nested(resolver->column->type.kind);
	return true;
}

static bool
has_symbol(const HfAvroType *type, const char *symbol)
{
	for (uint32_t i = 0; i < type->nparts; i++)
		if (strcmp(type->parts[i].name, symbol) == 0)
			return true;
	return false;
}

static void
list_symbols(const Resolver *resolver, HfAvroStep *step, const HfAvroType *expected)
{
	step->symbols = hf_scan_allocate(resolver->scan, step->type->nparts * sizeof(char *));
	for (uint32_t i = 0; i < step->type->nparts; i++)
	{
		const char *symbol = step->type->parts[i].name;

		step->symbols[i] =
			!expected || expected->kind != HF_AVRO_ENUM || has_symbol(expected, symbol)
				? symbol
				: expected->substitute;
	}
}

/* A logical type counts only if the table wants one.  Hive takes any int for a date. */
static HfHiveType
stored_type(const HfAvroType *type, HfHiveType wanted)
{
	bool is_moment = wanted.kind == HF_HIVE_DATE || hf_type_is_timestamp(wanted);

	if (type->kind == HF_AVRO_INT)
		return (HfHiveType){
			is_moment && (wanted.kind == HF_HIVE_DATE || type->logical.kind == HF_HIVE_DATE)
				? HF_HIVE_DATE
				: HF_HIVE_INT};
	if (type->kind == HF_AVRO_LONG)
		return (HfHiveType){is_moment ? HF_HIVE_TIMESTAMP : HF_HIVE_BIGINT};
	if (type->kind == HF_AVRO_BYTES || type->kind == HF_AVRO_FIXED)
		return hf_type_is_bytes(wanted) ? (HfHiveType){HF_HIVE_BINARY} : type->logical;
	return type->logical;
}

static bool
resolve_scalar(const Resolver *resolver, HfAvroStep *step, const HfAvroType *expected)
{
	const HfAvroClock *clock = resolver->clock;
	HfScanColumn scalar = {.stored = stored_type(step->type, step->target->type),
						   .calendar = clock->calendar};

	step->read_as = scalar.stored.kind;
	if (step->type->kind == HF_AVRO_ENUM)
		list_symbols(resolver, step, expected);
	if (scalar.stored.kind == HF_HIVE_TIMESTAMP && step->type->is_local)
		scalar.calendar = HF_CALENDAR_PROLEPTIC;
	else if (scalar.stored.kind == HF_HIVE_TIMESTAMP &&
			 !(scalar.zone = hf_zone_find(clock->zone, clock->legacy_zones, resolver->error)))
		return false;
	return plan_conversion(resolver, &step->conversion, scalar, step->target->type);
}

static uint32_t
find_field(const HfAvroType *record, const char *name, int (*compare)(const char *, const char *))
{
	uint32_t position = 0;

	while (position < record->nparts && compare(record->parts[position].name, name) != 0)
		position++;
	return position;
}

/* By its name, else by an alias, else ignoring case. */
static uint32_t
match_field(const HfAvroType *record, const char *name, const HfAvroPart *expected)
{
	json_object *aliases =
		expected ? json_object_object_get(expected->definition, "aliases") : NULL;
	size_t naliases =
		json_object_is_type(aliases, json_type_array) ? json_object_array_length(aliases) : 0;
	uint32_t position = find_field(record, expected ? expected->name : name, strcmp);

	for (size_t i = 0; i < naliases && position == record->nparts; i++)
		position = find_field(
			record, json_object_get_string(json_object_array_get_idx(aliases, i)) ?: "", strcmp);
	return position < record->nparts ? position : find_field(record, name, g_ascii_strcasecmp);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_auto */
static bool
add_default(const Resolver *resolver, HfAvroStep *step, const HfAvroPart *expected)
{
	g_auto(HfBuffer) encoded = {0};
	char *bytes;
	json_object *value;

	if (!json_object_object_get_ex(expected->definition, "default", &value))
	{
		hf_fail(resolver->error, HF_ERROR_TYPE_MISMATCH,
				"it lacks field \"%s\", which has no default in the table's Avro schema",
				expected->name);
		hf_error_set_hint(resolver->error, "Give the field a default, or an alias.");
		return false;
	}
	step->type = expected->type;
	if (!hf_avro_encode_default(&encoded, expected->type, value))
		return hf_fail(resolver->error, HF_ERROR_TYPE_MISMATCH,
					   "the default of field \"%s\" in the table's Avro schema is not of its type",
					   expected->name);
	bytes = hf_scan_allocate(resolver->scan, encoded.length);
	if (encoded.length > 0)
		memcpy(bytes, encoded.bytes, encoded.length);
	step->encoded_default = (HfText){bytes, encoded.length};
	return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* "position" is the target's among the fields of "expected", and "field" what its step gets. */
static bool
resolve_field(const Resolver *resolver, HfAvroStep *record, const HfHiveColumn *target,
			  const HfAvroType *expected, uint32_t position, uint32_t field)
{
	const HfAvroPart *part =
		expected && position < expected->nparts ? &expected->parts[position] : NULL;
	uint32_t found = match_field(record->type, target->name, part);
	HfAvroStep *step = &record->parts[found];

	if (found == record->type->nparts || step->target)
	{
		if (!part)
			return true;
		step = &record->parts[record->type->nparts + record->ndefaults++];
		if (!add_default(resolver, step, part))
			return false;
	}
	step->target = target;
	step->field = field;
	return resolve(resolver, step, part ? part->type : NULL);
}

/* The branch of the same kind or name, or else the first that a number can be widened to. */
static uint32_t
choose_branch(const HfAvroType *type, const HfHiveColumn *target, const HfAvroType **expected)
{
	const HfAvroType *branches = *expected && (*expected)->kind == HF_AVRO_UNION ? *expected : NULL;
	uint32_t best = target->type.length;
	int best_fit = 0;

	*expected = NULL;
	for (uint32_t tag = 0, part = 0; tag < target->type.length; tag++, part++)
	{
		HfHiveType wanted = target->parts[tag].type;
		const HfAvroType *branch = NULL;
		int fit = 0;

		while (branches && part < branches->nparts &&
			   (branch = branches->parts[part].type)->kind == HF_AVRO_NULL)
			part++;
		if (branch && branch->kind == type->kind)
			fit = g_strcmp0(branch->name, type->name) == 0 ? 4 : 0;
		else if (wanted.kind == type->logical.kind)
			fit = 3;
		else if (type->kind >= HF_AVRO_INT && type->kind <= HF_AVRO_FLOAT &&
				 (hf_type_is_real(wanted) ||
				  (type->kind == HF_AVRO_INT && hf_type_is_integer(wanted))))
			fit = hf_type_is_integer(wanted) && !branches ? 2 : 1;
		if (fit > best_fit)
			best = tag, best_fit = fit, *expected = branch;
	}
	return best;
}

static bool
resolve_container(const Resolver *resolver, HfAvroStep *step, const HfAvroType *expected)
{
	const HfHiveColumn *target = step->target;
	uint32_t count = target->type.length;

	if (expected && expected->kind != step->type->kind)
		expected = NULL;
	add_parts(resolver, step, count);
	if (step->type->kind == HF_AVRO_RECORD)
	{
		for (uint32_t i = 0; i < count; i++)
			if (!resolve_field(resolver, step, &target->parts[i], expected, i, i))
				return false;
		return true;
	}
	step->parts[0].target = &target->parts[count - 1];
	return resolve(resolver, &step->parts[0], expected ? expected->parts[0].type : NULL) &&
		   (step->type->kind == HF_AVRO_ARRAY ||
			plan_conversion(resolver, &step->conversion, (HfScanColumn){.stored = {HF_HIVE_STRING}},
							target->parts[0].type));
}

static bool
resolve(const Resolver *resolver, HfAvroStep *step, const HfAvroType *expected)
{
	const HfAvroType *type = step->type;
	HfHiveKind wanted;

	if (type->kind == HF_AVRO_NULL)
		return true;
	if (type->kind == HF_AVRO_UNION)
	{
		add_parts(resolver, step, 0);
		for (uint32_t i = 0; i < type->nparts; i++)
		{
			step->parts[i].target = step->target;
			if (!resolve(resolver, &step->parts[i], expected))
				return false;
		}
		return true;
	}

	expected = expected ? hf_avro_without_null(expected) : NULL;
	if (step->target->type.kind == HF_HIVE_UNION &&
		(step->tag = choose_branch(type, step->target, &expected)) < step->target->type.length)
	{
		step->in_union = step->target;
		step->target = &step->target->parts[step->tag];
	}
	wanted =
		step->target->type.kind == HF_HIVE_FLAT_ARRAY ? HF_HIVE_ARRAY : step->target->type.kind;
	return type->kind >= HF_AVRO_ARRAY && wanted == type->scalar.kind
			   ? resolve_container(resolver, step, expected)
			   : resolve_scalar(resolver, step, expected);
}

const HfAvroStep *
hf_avro_resolve(HfScanFile *scan, const HfAvroType *file, const HfAvroType *table,
				const HfAvroClock *clock, GError **error)
{
	Resolver resolver = {scan, clock, NULL, error};
	HfAvroStep *record = hf_scan_allocate(scan, sizeof(HfAvroStep));

	record->type = file;
	add_parts(&resolver, record, scan->ncolumns);
	for (uint32_t i = 0; i < scan->ncolumns; i++)
	{
		resolver.column = scan->columns[i].target;
		if (scan->columns[i].first == i &&
			!resolve_field(&resolver, record, resolver.column, table, scan->columns[i].position, i))
			return NULL;
	}
	return record;
}
