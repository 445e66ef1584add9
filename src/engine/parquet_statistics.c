/*
 * parquet_statistics.c
 *		The part of a Parquet footer's statistics that can be trusted.
 */
#include "engine/parquet_statistics.h"

#include <math.h>

#include "engine/types.h"

/* Each probe reads the Bloom filter again, so a long IN list is better served by the rows. */
#define MAX_BLOOM_PROBES 8

static HfInt128
decode_integer(HfText raw, HfParquetForm form)
{
	HfInt128 value = 0;

	for (uint32_t i = 0; i < raw.length; i++)
	{
		uint8_t byte = raw.bytes[form == HF_PARQUET_BIG_ENDIAN ? i : raw.length - 1 - i];

		if (i == 0 && byte >= 0x80 && form != HF_PARQUET_UNSIGNED)
			value = -1;
		value = value * 256 + byte;
	}
	if (form == HF_PARQUET_MILLIS)
		return value * 1000;
	return form == HF_PARQUET_NANOS ? hf_floor_divide((int64_t) value, 1000) : value;
}

static bool
decode_bound(const HfParquetField *field, HfText raw, HfBound *bound)
{
	if (!raw.bytes)
		return false;
	switch (field->form)
	{
		case HF_PARQUET_BYTES:
			bound->text = raw;
			return true;
		case HF_PARQUET_REAL:
			if (raw.length != hf_type_width(field->type))
				return false;
			memcpy(bound, raw.bytes, raw.length);
			hf_value_load(field->type, bound, 0, bound);
			return !isnan(bound->real);
		case HF_PARQUET_INT96:
			return false;
		default:
			if (raw.length == 0 || raw.length > sizeof(HfInt128))
				return false;
			bound->integer = decode_integer(raw, field->form);
			return true;
	}
}

static bool
order_is_sound(const HfParquetChunk *chunk, const HfParquetField *field, bool signed_order)
{
	const char *writer = hf_parquet_created_by(chunk->file);

	/* Before 1.10, parquet-mr also let a NaN hide other values. */
	if (signed_order)
		return field->form == HF_PARQUET_SIGNED || field->form == HF_PARQUET_MILLIS;

	/* Until Arrow 4, its decimals were compared wrongly even in the new fields. */
	return field->form != HF_PARQUET_BIG_ENDIAN || !g_str_has_prefix(writer, "parquet-cpp version");
}

static bool
may_contain(const HfBound *value, void *argument)
{
	HfParquetChunk *chunk = argument;

	return chunk->bloom_probes++ >= MAX_BLOOM_PROBES ||
		   hf_parquet_may_contain(chunk->file, chunk->group, chunk->field, value);
}

static bool
can_probe(const HfParquetField *field)
{
	return field->form == HF_PARQUET_BYTES ||
		   (field->form == HF_PARQUET_SIGNED &&
			(field->type.kind == HF_HIVE_INT || field->type.kind == HF_HIVE_BIGINT));
}

HfBounds
hf_parquet_bounds(HfParquetChunk *chunk)
{
	uint32_t nfields;
	const HfParquetField *field = &hf_parquet_fields(chunk->file, &nfields)[chunk->field];
	HfParquetStatistics written = hf_parquet_statistics(chunk->file, chunk->group, chunk->field);
	HfBounds bounds = {.argument = chunk};

	bounds.no_nulls = written.nulls == 0;
	bounds.only_nulls = written.nulls == hf_parquet_group_rows(chunk->file, chunk->group);
	bounds.has_range = order_is_sound(chunk, field, written.signed_order) &&
					   decode_bound(field, written.min, &bounds.min) &&
					   decode_bound(field, written.max, &bounds.max);
	if (written.has_bloom_filter && can_probe(field))
		bounds.may_contain = may_contain;
	return bounds;
}
