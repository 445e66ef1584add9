/*
 * types.c
 *		Facts about Hive's types, and single values of them.
 */
#include "engine/types.h"

#include <math.h>

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#define THREE_POWERS(first) (first), 10 * (first), 100 * (first)
#define NINE_POWERS(first)                                                                         \
	THREE_POWERS(first), THREE_POWERS(1000 * (first)), THREE_POWERS(1000000 * (first))
#define BILLION ((HfInt128) 1000000000)

const HfInt128 hf_powers_of_ten[HF_MAX_DECIMAL_DIGITS + 1] = {
	NINE_POWERS(1),
	NINE_POWERS(BILLION),
	NINE_POWERS((BILLION * BILLION)),
	NINE_POWERS((BILLION * BILLION * BILLION)),
	THREE_POWERS((BILLION * BILLION * BILLION * BILLION)),
};

static const char *const names[] = {
	[HF_HIVE_BOOLEAN] = "boolean",
	[HF_HIVE_TINYINT] = "tinyint",
	[HF_HIVE_SMALLINT] = "smallint",
	[HF_HIVE_INT] = "int",
	[HF_HIVE_BIGINT] = "bigint",
	[HF_HIVE_FLOAT] = "float",
	[HF_HIVE_DOUBLE] = "double",
	[HF_HIVE_DECIMAL] = "decimal",
	[HF_HIVE_STRING] = "string",
	[HF_HIVE_VARCHAR] = "varchar",
	[HF_HIVE_CHAR] = "char",
	[HF_HIVE_STRING_BYTES] = "string",
	[HF_HIVE_BINARY] = "binary",
	[HF_HIVE_DATE] = "date",
	[HF_HIVE_TIMESTAMP] = "timestamp",
	[HF_HIVE_TIMESTAMPTZ] = "timestamp with local time zone",
	[HF_HIVE_UNREADABLE] = "an unknown type",
	[HF_HIVE_FLAT_ARRAY] = "array",
	[HF_HIVE_ARRAY] = "array",
	[HF_HIVE_MAP] = "map",
	[HF_HIVE_STRUCT] = "struct",
	[HF_HIVE_UNION] = "uniontype",
	[HF_HIVE_ANY_NESTED] = "jsonb",
};

char *
hf_type_name(HfHiveType type)
{
	const char *name = names[type.kind];

	if (type.kind == HF_HIVE_DECIMAL)
		return g_strdup_printf("%s(%u,%u)", name, type.length, type.scale);
	if (type.kind == HF_HIVE_VARCHAR || type.kind == HF_HIVE_CHAR)
		return g_strdup_printf("%s(%u)", name, type.length);
	return g_strdup(name);
}

char *
hf_nested_type_name(const HfHiveColumn *column)
{
	GString *name = g_string_new(NULL);
	g_autofree char *own = hf_type_name(column->type);

	g_string_append(name, own);
	for (uint32_t i = 0; column->parts && i < column->type.length; i++)
	{
		g_autofree char *part = hf_nested_type_name(&column->parts[i]);
		bool named = column->type.kind == HF_HIVE_STRUCT;

		g_string_append_printf(name, "%c%s%s%s%s", i == 0 ? '<' : ',',
							   named ? column->parts[i].name : "", named ? ":" : "", part,
							   i + 1 == column->type.length ? ">" : "");
	}
	return g_string_free(name, false);
}

bool
hf_column_holds(const HfHiveColumn *column, HfHiveKind kind)
{
	for (uint32_t i = 0; column->parts && i < column->type.length; i++)
		if (hf_column_holds(&column->parts[i], kind))
			return true;
	return column->type.kind == kind;
}

void
hf_value_store(HfHiveType type, void *data, uint32_t row, const HfBound *value)
{
	hf_value_store_sized(type, hf_type_width(type), data, row, value);
}

int
hf_value_compare(HfHiveType type, const HfBound *left, const HfBound *right)
{
	if (hf_type_is_bytes(type))
	{
		uint32_t shared = MIN(left->text.length, right->text.length);
		int order = shared > 0 ? memcmp(left->text.bytes, right->text.bytes, shared) : 0;

		return order != 0 ? order : COMPARE(left->text.length, right->text.length);
	}
	if (!hf_type_is_real(type))
		return COMPARE(left->integer, right->integer);
	if (isnan(left->real) || isnan(right->real))
		return COMPARE(isnan(left->real) != 0, isnan(right->real) != 0);
	return COMPARE(left->real, right->real);
}
