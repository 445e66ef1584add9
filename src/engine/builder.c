/*
 * builder.c
 *		Fills a vector value by value.
 */
#include "engine/builder.h"

#include "engine/assembly.h"
#include "engine/pick.h"
#include "engine/types.h"

struct HfBuilder
{
	GError *error;
	HfAssembly *assembly;
	HfPicker *picker;

	const HfHiveColumn *column;
	bool picks;
	int depth; /* of the assembly */

	duckdb_vector vector;
	void *values;
	size_t width;
	uintptr_t chunk_start;
	size_t chunk_length;
	uint32_t row;
};

HfBuilder *
hf_builder_new(void)
{
	HfBuilder *builder = g_new0(HfBuilder, 1);

	builder->assembly = hf_assembly_new(&builder->error);
	builder->picker = hf_picker_new(&builder->error);
	return builder;
}

void
hf_builder_free(HfBuilder *builder)
{
	hf_assembly_free(builder->assembly);
	hf_picker_free(builder->picker);
	g_free(builder);
}

bool
hf_builder_failed(const HfBuilder *builder)
{
	return builder->error != NULL;
}

GError **
hf_builder_error(HfBuilder *builder)
{
	return builder->error ? NULL : &builder->error;
}

static inline void
store(HfBuilder *builder, HfHiveType type, const HfBound *value)
{
	if (hf_type_is_bytes(type) && value->text.length > HF_INLINE_STRING_LENGTH &&
		(uintptr_t) value->text.bytes - builder->chunk_start >= builder->chunk_length)
		duckdb_unsafe_vector_assign_string_element_len(builder->vector, builder->row,
													   value->text.bytes, value->text.length);
	else
		hf_value_store_sized(type, builder->width, builder->values, builder->row, value);
}

void
hf_builder_null(HfBuilder *builder)
{
	if (builder->error)
		return;
	if (builder->picks)
		hf_picker_null(builder->picker);
	else if (builder->depth > 0)
		hf_assembly_null(builder->assembly);
	else
		hf_vector_set_null(builder->vector, builder->row);
}

static inline void
add_scalar(HfBuilder *builder, const HfConversion *conversion, HfBound *value)
{
	HfCastText text;

	if (conversion->needed && !hf_convert_value(conversion, value, &text, &builder->error))
		hf_builder_null(builder);
	else if (builder->depth > 0)
		hf_assembly_scalar(builder->assembly, conversion->target.type, value);
	else
		store(builder, conversion->target.type, value);
}

void
hf_builder_scalar(HfBuilder *builder, const HfConversion *conversion, HfBound *value)
{
	if (G_UNLIKELY(builder->error))
		return;
	if (builder->picks)
		hf_picker_scalar(builder->picker, conversion, value);
	else
		add_scalar(builder, conversion, value);
}

void
hf_builder_integer(HfBuilder *builder, int64_t number)
{
	store(builder, builder->column->type, &(HfBound){.integer = number});
}

void
hf_builder_open(HfBuilder *builder, const HfHiveColumn *container)
{
	if (builder->error)
		return;
	if (builder->picks)
	{
		hf_picker_open(builder->picker, container);
		return;
	}
	if (builder->depth++ == 0)
		hf_assembly_start(builder->assembly, builder->column, false);
	hf_assembly_open(builder->assembly, container);
}

void
hf_builder_field(HfBuilder *builder, uint32_t position)
{
	if (builder->error)
		return;
	if (builder->picks)
		hf_picker_field(builder->picker, position);
	else
		hf_assembly_field(builder->assembly, position);
}

void
hf_builder_keep_first_keys(HfBuilder *builder)
{
	if (builder->error)
		return;
	if (builder->picks)
		hf_picker_keep_first_keys(builder->picker);
	else
		hf_assembly_keep_first_keys(builder->assembly);
}

void
hf_builder_close(HfBuilder *builder)
{
	HfBound whole;

	if (builder->error)
		return;
	if (builder->picks)
	{
		hf_picker_close(builder->picker);
		return;
	}
	whole.text = hf_assembly_close(builder->assembly);
	if (--builder->depth == 0 && !builder->error)
		store(builder, (HfHiveType){HF_HIVE_BINARY}, &whole);
}

static void
store_pick(HfBuilder *builder, const HfPick *pick)
{
	const HfBound *picked = hf_picker_take(builder->picker);

	if (!picked)
		hf_vector_set_null(builder->vector, builder->row);
	else if (hf_type_is_bytes(pick->result.type) && picked->text.length <= HF_INLINE_STRING_LENGTH)
		hf_store_padded_string((duckdb_string_t *) builder->values + builder->row,
							   picked->text.bytes, picked->text.length);
	else
		store(builder, pick->result.type, picked);
}

bool
hf_builder_fill(HfBuilder *builder, const HfHiveColumn *column, GBytes *chunk,
				HfSelection selection, duckdb_vector vector, HfRowWalker walk, void *argument,
				GError **error)
{
	const HfPick *pick = column->pick;

	builder->column = column;
	builder->picks = pick != NULL;
	builder->vector = vector;
	builder->values = duckdb_vector_get_data(vector);
	builder->width = hf_type_width(pick ? pick->result.type : column->type);
	builder->chunk_length = 0;
	builder->depth = 0;
	if (pick)
		hf_picker_start(builder->picker, pick);
	if (chunk && hf_type_is_bytes(column->type))
	{
		builder->chunk_start = (uintptr_t) g_bytes_get_data(chunk, &builder->chunk_length);
		hf_vector_hold(vector, chunk);
	}

	for (uint32_t i = 0; i < selection.count && !builder->error; i++)
	{
		builder->row = hf_selected_row(selection, i);
		walk(builder, builder->row, argument);
		if (pick && !builder->error)
			store_pick(builder, pick);
	}
	if (!builder->error)
		return true;
	if (!g_str_has_prefix(builder->error->message, "column \""))
		g_prefix_error(&builder->error, "column \"%s\": ", column->name);
	g_propagate_error(error, g_steal_pointer(&builder->error));
	return false;
}
