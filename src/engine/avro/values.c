/*
 * values.c
 *		Decodes Avro's binary encoding.
 */
#include "engine/avro/values.h"

#include "engine/assembly.h"
#include "engine/types.h"

/* The branch of a union, or the symbol of an enum.  False on failure. */
static inline bool
take_choice(const HfAvroType *type, HfInput *input, uint64_t *choice)
{
	*choice = (uint64_t) hf_input_zigzag(input);
	if (G_UNLIKELY(*choice >= type->nparts))
		hf_input_fail(input, "a union or an enum has no such choice");
	return *choice < type->nparts;
}

/* Arrays and maps come in blocks, up to an empty one.  A negative count announces a size too. */
static uint64_t
take_block_count(HfInput *input)
{
	int64_t count = hf_input_zigzag(input);

	if (count < 0)
		hf_input_zigzag(input);
	return count < 0 ? -(uint64_t) count : (uint64_t) count;
}

static void skip_container(const HfAvroType *type, HfInput *input);

static inline __attribute__((always_inline)) void
skip(const HfAvroType *type, HfInput *input)
{
	uint64_t branch;

	if (type->kind == HF_AVRO_UNION)
	{
		if (!take_choice(type, input, &branch))
			return;
		type = type->parts[branch].type;
	}
	if (type->kind == HF_AVRO_STRING || type->kind == HF_AVRO_BYTES)
		hf_input_take(input, hf_input_zigzag(input));
	else if (type->kind == HF_AVRO_INT || type->kind == HF_AVRO_LONG || type->kind == HF_AVRO_ENUM)
		hf_input_zigzag(input);
	else if (type->kind < HF_AVRO_ARRAY)
		hf_input_take(input, type->size);
	else
		skip_container(type, input);
}

static void
skip_container(const HfAvroType *type, HfInput *input)
{
	uint64_t count;

	if (type->kind == HF_AVRO_RECORD)
	{
		for (uint32_t i = 0; i < type->nparts && !type->takes_no_bytes; i++)
			skip(type->parts[i].type, input);
		return;
	}
	while ((count = take_block_count(input)) > 0)
	{
		if (type->kind == HF_AVRO_ARRAY && type->parts[0].type->takes_no_bytes)
			continue;
		for (; count > 0 && !input->error; count--)
		{
			if (type->kind == HF_AVRO_MAP)
				hf_input_take(input, hf_input_zigzag(input));
			skip(type->parts[0].type, input);
		}
	}
}

void
hf_avro_find_fields(const HfAvroStep *record, HfInput *input, uint32_t count, const char **starts)
{
	const HfAvroStep *end = record->parts + record->type->nparts;

	for (uint32_t row = 0; row < count && !input->error; row++)
		for (const HfAvroStep *step = record->parts; step < end; step++)
		{
			if (step->target)
				starts[(size_t) step->field * HF_BATCH_ROWS + row] = input->at;
			skip(step->type, input);
		}
}

static void
take_symbol(HfBuilder *builder, const HfAvroStep *step, HfInput *input, HfBound *value)
{
	uint64_t choice;

	value->text = (HfText){"", 0};
	if (!take_choice(step->type, input, &choice))
		return;
	if (step->symbols[choice])
		value->text = (HfText){step->symbols[choice], strlen(step->symbols[choice])};
	else
		hf_fail(hf_builder_error(builder), HF_ERROR_TYPE_MISMATCH,
				"the table's Avro schema lacks symbol \"%s\"", step->type->parts[choice].name);
}

static inline void
take_number(const HfAvroStep *step, HfInput *input, HfBound *value)
{
	value->integer = hf_input_zigzag(input);

	/* Hive counts milliseconds where the file does not say what it counts. */
	if (step->read_as == HF_HIVE_TIMESTAMP)
		value->integer *= step->type->micros_per_unit ?: 1000;
	if (G_UNLIKELY(value->integer != (step->type->kind == HF_AVRO_INT ? (int32_t) value->integer
																	  : (int64_t) value->integer)))
		hf_input_fail(input, "a number is out of range");
}

/* False for a decimal that does not fit its own type, which Hive reads as NULL. */
static inline bool
take_bytes(const HfAvroStep *step, HfInput *input, HfBound *value)
{
	const HfAvroType *type = step->type;
	HfInt128 limit = hf_powers_of_ten[step->read_as == HF_HIVE_DECIMAL ? type->logical.length : 0];
	__int128 digits;

	value->text =
		hf_input_text(input, type->kind == HF_AVRO_FIXED ? type->size : hf_input_zigzag(input));
	if (step->read_as != HF_HIVE_DECIMAL)
		return true;
	if (!hf_big_integer(value->text, &digits))
		return false;
	value->integer = digits;
	return digits < limit && -limit < digits;
}

static inline void
walk_scalar(HfBuilder *builder, const HfAvroStep *step, HfInput *input)
{
	const HfAvroType *type = step->type;
	HfBound value;
	float narrow = 0;

	switch (type->kind)
	{
		case HF_AVRO_INT:
		case HF_AVRO_LONG:
			take_number(step, input, &value);
			break;
		case HF_AVRO_BOOLEAN:
			value.integer = hf_input_big_endian(input, 1) == 1;
			break;
		case HF_AVRO_FLOAT:
			hf_input_copy(input, &narrow, sizeof(narrow));
			value.real = narrow;
			break;
		case HF_AVRO_DOUBLE:
			hf_input_copy(input, &value.real, sizeof(double));
			break;
		case HF_AVRO_ENUM:
			take_symbol(builder, step, input, &value);
			break;
		default:
			if (!take_bytes(step, input, &value))
			{
				hf_builder_null(builder);
				return;
			}
	}
	if (!input->error)
		hf_builder_scalar(builder, &step->conversion, &value);
}

static void
walk_record(HfBuilder *builder, const HfAvroStep *record, HfInput *input)
{
	for (uint32_t i = 0; i < record->type->nparts + record->ndefaults; i++)
	{
		const HfAvroStep *step = &record->parts[i];
		HfInput of_default =
			hf_input_of_bytes(step->encoded_default.bytes, step->encoded_default.length);

		hf_builder_field(builder, step->field);
		if (step->target)
			hf_avro_walk(builder, step, of_default.at ? &of_default : input);
		else
			skip(step->type, input);
		hf_input_adopt_error(input, &of_default.error);
	}
}

static void
walk_elements(HfBuilder *builder, const HfAvroStep *step, HfInput *input)
{
	uint64_t total = 0;
	uint64_t count;

	while (!hf_builder_failed(builder) && (count = take_block_count(input)) > 0)
	{
		/* Elements that take no bytes would never run into the end of the input. */
		if ((total += count) > HF_MAX_PARTS)
			hf_fail(hf_builder_error(builder), HF_ERROR_UNSUPPORTED, "a value has over %d elements",
					HF_MAX_PARTS);
		for (; count > 0 && !input->error && !hf_builder_failed(builder); count--)
		{
			if (step->type->kind == HF_AVRO_MAP)
				hf_builder_scalar(builder, &step->conversion,
								  &(HfBound){.text = hf_input_text(input, hf_input_zigzag(input))});
			hf_avro_walk(builder, &step->parts[0], input);
		}
	}
}

static G_GNUC_NO_INLINE void
walk_nested(HfBuilder *builder, const HfAvroStep *step, HfInput *input)
{
	if (step->in_union)
	{
		hf_builder_open(builder, step->in_union);
		hf_builder_field(builder, step->tag);
	}
	if (step->type->kind < HF_AVRO_ARRAY)
		walk_scalar(builder, step, input);
	else
	{
		hf_builder_open(builder, step->target);
		(step->type->kind == HF_AVRO_RECORD ? walk_record : walk_elements)(builder, step, input);
		if (!input->error)
			hf_builder_close(builder);
	}
	if (step->in_union && !input->error)
		hf_builder_close(builder);
}

void
hf_avro_walk(HfBuilder *builder, const HfAvroStep *step, HfInput *input)
{
	uint64_t branch;

	if (step->type->kind == HF_AVRO_UNION)
	{
		if (!take_choice(step->type, input, &branch))
			return;
		step = &step->parts[branch];
	}
	if (G_UNLIKELY(input->error != NULL))
		return;
	if (step->type->kind == HF_AVRO_NULL)
		hf_builder_null(builder);
	else if (step->type->kind < HF_AVRO_ARRAY && !step->in_union)
		walk_scalar(builder, step, input);
	else
		walk_nested(builder, step, input);
}
