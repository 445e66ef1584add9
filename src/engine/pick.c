/*
 * pick.c
 *		Finds the part of a nested value that a query asks for, without putting the value together.
 */
#include "engine/pick.h"

#include "engine/assembly.h"
#include "engine/datum.h"
#include "engine/types.h"

#define NO_PART (-1)

/* An open container that the steps lead through or to. */
typedef struct Level
{
	const HfHiveColumn *container;
	int64_t wanted; /* the place of the part that the step names; in a map, once its key has come */
	uint32_t place; /* of the next part */
	bool keeps_first_keys;
} Level;

struct HfPicker
{
	GError **error;
	const HfPick *pick;
	HfAssembly *assembly;

	uint32_t depth;
	Level levels[HF_MAX_NESTING + 1];

	/* Open containers below those levels: off the path, or within the answer. */
	uint32_t passed;
	uint32_t assembled;

	/* A later part with the same key replaces the answer. */
	bool answered;
	HfBound answer;
	HfBuffer text;
	HfBuffer key;
};

/* What a value is to the pick. */
typedef enum Role
{
	OFF_PATH,
	ON_PATH,
	KEY,	  /* of a map on the path */
	SEARCHED, /* an element of the array that the steps lead to */
} Role;

static const struct
{
	const char *name;
	HfHiveKind result;
} kinds[] = {
	[HF_PICK_PRESENCE] = {"presence", HF_HIVE_BOOLEAN},
	[HF_PICK_TEXT] = {"text", HF_HIVE_STRING},
	[HF_PICK_JSONB] = {"jsonb", HF_HIVE_BINARY},
	[HF_PICK_HAS_KEY] = {"has_key", HF_HIVE_BOOLEAN},
	[HF_PICK_ELEMENT] = {"element", HF_HIVE_UNREADABLE},
	[HF_PICK_LENGTH] = {"length", HF_HIVE_INT},
	[HF_PICK_HAS_ELEMENT] = {"has_element", HF_HIVE_BOOLEAN},
};

static HfPickStep
parse_step(const char *word)
{
	const char *dot = strchr(word, '.');

	return (HfPickStep){{dot ? dot + 1 : NULL, dot ? strlen(dot + 1) : 0},
						word[0] == '#' ? g_ascii_strtoll(word + 1, NULL, 10) : NO_PART};
}

HfPick *
hf_pick_parse(const HfEngineTable *table, uint32_t position, const char *const *words,
			  uint32_t count)
{
	const HfHiveColumn *column = &table->columns.items[position];
	HfPickKind kind = 0;
	bool seeks;
	HfPick *pick;

	while (kind < G_N_ELEMENTS(kinds) && strcmp(kinds[kind].name, words[0]) != 0)
		kind++;
	seeks = kind == HF_PICK_HAS_KEY || kind == HF_PICK_HAS_ELEMENT;
	if (kind == G_N_ELEMENTS(kinds) || count < 1U + seeks ||
		!hf_kind_is_nested(column->type.kind) ||
		(kind >= HF_PICK_ELEMENT && column->type.kind != HF_HIVE_FLAT_ARRAY))
		return NULL;

	pick = g_malloc0(sizeof(HfPick) + count * sizeof(HfPickStep));
	*pick =
		(HfPick){*column, position, {column->name, {kinds[kind].result}}, kind, count - 1 - seeks};
	pick->column.pick = pick;
	if (kind == HF_PICK_ELEMENT)
		pick->result.type = column->parts[0].type;
	for (uint32_t i = 0; i < count; i++)
		pick->steps[i] = parse_step(i + 1 < count ? words[i + 1] : "");
	for (uint32_t i = 0; i < pick->depth; i++)
		if (pick->steps[i].key.bytes || pick->steps[i].index != 0)
			pick->scalar_depth = i + 1;
	if (pick->steps[pick->depth].key.bytes)
		pick->number = g_ascii_strtoll(pick->steps[pick->depth].key.bytes, NULL, 10);
	return pick;
}

/* In a struct or a union. */
static int64_t
find_field(const HfHiveColumn *container, HfText key)
{
	for (uint32_t i = 0; key.bytes && i < container->type.length; i++)
	{
		char tag[16];

		if (container->type.kind == HF_HIVE_UNION)
			g_snprintf(tag, sizeof(tag), "%u", i);
		if (hf_text_is(key, container->type.kind == HF_HIVE_UNION ? tag : container->parts[i].name))
			return i;
	}
	return NO_PART;
}

bool
hf_pick_needs(const HfPick *pick, uint32_t depth, const HfHiveColumn *container, uint32_t part)
{
	HfHiveKind kind = container->type.kind;

	if (depth > pick->depth)
		return pick->kind == HF_PICK_TEXT || pick->kind == HF_PICK_JSONB;
	if (depth == pick->depth)
		return pick->kind != HF_PICK_PRESENCE &&
			   (pick->kind != HF_PICK_HAS_KEY || kind != HF_HIVE_STRUCT);
	return kind != HF_HIVE_STRUCT ||
		   (pick->steps[depth].key.bytes &&
			hf_text_is(pick->steps[depth].key, container->parts[part].name));
}

HfPicker *
hf_picker_new(GError **error)
{
	HfPicker *picker = g_new0(HfPicker, 1);

	picker->error = error;
	picker->assembly = hf_assembly_new(error);
	return picker;
}

void
hf_picker_free(HfPicker *picker)
{
	hf_assembly_free(picker->assembly);
	hf_buffer_clear(&picker->text);
	hf_buffer_clear(&picker->key);
	g_free(picker);
}

void
hf_picker_start(HfPicker *picker, const HfPick *pick)
{
	picker->pick = pick;
	picker->depth = picker->passed = picker->assembled = 0;
	picker->answered = false;
	memset(picker->levels, 0, sizeof(picker->levels));
	hf_buffer_reserve(&picker->text, 0);
	hf_buffer_reserve(&picker->key, 0);
}

static inline void
answer_number(HfPicker *picker, int64_t number)
{
	picker->answered = true;
	picker->answer.integer = number;
}

static inline void
answer_bytes(HfPicker *picker, HfText bytes)
{
	picker->answered = true;
	picker->answer.text = bytes;
}

/* The text may point into the value or into "room". */
static inline HfText
text_of(HfHiveType type, const HfBound *value, HfBuffer *room)
{
	if (type.kind == HF_HIVE_STRING || type.kind == HF_HIVE_VARCHAR)
		return value->text;
	room->length = 0;
	hf_datum_write_text(room, type, value);
	return (HfText){room->bytes, room->length};
}

/* The reader may reuse the memory that a string is in. */
static inline void
answer_copy(HfPicker *picker, HfText text)
{
	if (text.bytes != picker->text.bytes)
	{
		picker->text.length = 0;
		hf_buffer_append(&picker->text, text.bytes, text.length);
	}
	answer_bytes(picker, (HfText){picker->text.bytes, text.length});
}

static inline bool
is_key(HfPicker *picker, uint32_t step, HfHiveType type, const HfBound *value)
{
	HfText key = picker->pick->steps[step].key;
	HfText text = text_of(type, value, &picker->key);

	return key.bytes && text.length == key.length && memcmp(text.bytes, key.bytes, key.length) == 0;
}

/* What jsonb's "?" asks of a scalar or an element. */
static bool
is_sought_string(HfPicker *picker, HfHiveType type, const HfBound *value)
{
	return value && hf_datum_json_kind(type, value) == HF_JSON_STRING &&
		   is_key(picker, picker->pick->depth, type, value);
}

/* Counts the value that comes next. */
static inline Role
next_role(HfPicker *picker)
{
	Level *level;
	HfHiveKind kind;
	uint32_t place;

	if (picker->depth == 0 || picker->passed > 0)
		return picker->passed > 0 ? OFF_PATH : ON_PATH;
	level = &picker->levels[picker->depth - 1];
	kind = level->container->type.kind;
	place = level->place++;
	if (kind == HF_HIVE_MAP && place % 2 == 0)
		return level->keeps_first_keys && level->wanted != NO_PART ? OFF_PATH : KEY;
	if (picker->depth > picker->pick->depth)
	{
		if (kind <= HF_HIVE_ARRAY)
			return SEARCHED;
		picker->answer.integer |= place == level->wanted;
		return OFF_PATH;
	}
	if (place != level->wanted)
		return OFF_PATH;
	picker->answered = false;
	return ON_PATH;
}

/* In the next two, "value" is NULL for a NULL. */

static inline void
meet_element(HfPicker *picker, HfHiveType type, const HfBound *value)
{
	const HfPick *pick = picker->pick;

	if (pick->kind == HF_PICK_LENGTH)
		picker->answer.integer++;
	else if (pick->kind == HF_PICK_HAS_KEY)
		picker->answer.integer |= is_sought_string(picker, type, value);
	else if (!value || !pick->steps[0].key.bytes)
		picker->answered = picker->answer.integer;
	else if (hf_type_is_integer(type) ? value->integer == pick->number
									  : is_key(picker, 0, type, value))
		answer_number(picker, true);
}

static inline void
meet_on_path(HfPicker *picker, HfHiveType type, const HfBound *value)
{
	const HfPick *pick = picker->pick;

	if (picker->depth == 0 || picker->depth < pick->scalar_depth)
		return;
	if (pick->kind == HF_PICK_PRESENCE || pick->kind == HF_PICK_HAS_KEY)
		answer_number(picker,
					  pick->kind == HF_PICK_PRESENCE || is_sought_string(picker, type, value));
	else if (pick->kind == HF_PICK_JSONB)
	{
		hf_assembly_start(picker->assembly, &pick->column, false);
		answer_bytes(picker, hf_assembly_lone_scalar(picker->assembly, type, value));
	}
	else if (value && pick->kind == HF_PICK_TEXT)
		answer_copy(picker, text_of(type, value, &picker->text));
	else if (value && hf_type_is_bytes(type))
		answer_copy(picker, value->text);
	else if (value)
	{
		picker->answered = true;
		picker->answer = *value;
	}
}

static inline void
meet(HfPicker *picker, Role role, HfHiveType type, const HfBound *value)
{
	if (role == ON_PATH)
		meet_on_path(picker, type, value);
	else if (role == SEARCHED)
		meet_element(picker, type, value);
	else if (role == KEY && value && is_key(picker, picker->depth - 1, type, value))
		picker->levels[picker->depth - 1].wanted = picker->levels[picker->depth - 1].place;
}

void
hf_picker_null(HfPicker *picker)
{
	if (picker->assembled > 0)
		hf_assembly_null(picker->assembly);
	else
		meet(picker, next_role(picker), (HfHiveType){0}, NULL);
}

/* A key that is not UTF-8 matches no step anyway. */
static inline bool
only_validates(const HfConversion *conversion)
{
	return conversion->target.type.kind == HF_HIVE_STRING && !conversion->casts &&
		   !conversion->trims;
}

void
hf_picker_scalar(HfPicker *picker, const HfConversion *conversion, HfBound *value)
{
	HfHiveType type = conversion->target.type;
	Role role = picker->assembled > 0 ? ON_PATH : next_role(picker);
	HfCastText text;

	if (role == OFF_PATH)
		return;
	if (conversion->needed && !(role == KEY && only_validates(conversion)) &&
		!hf_convert_value(conversion, value, &text, picker->error))
		value = NULL;
	if (*picker->error ||
		(value && !hf_datum_check_range(type, value, &picker->pick->column, picker->error)))
		return;
	if (picker->assembled == 0)
		meet(picker, role, type, value);
	else if (value)
		hf_assembly_scalar(picker->assembly, type, value);
	else
		hf_assembly_null(picker->assembly);
}

static inline void
enter(HfPicker *picker, const HfHiveColumn *container)
{
	const HfPickStep *step = &picker->pick->steps[picker->depth];
	Level *level = &picker->levels[picker->depth++];
	HfHiveKind kind = container->type.kind;

	if (kind != HF_HIVE_STRUCT && kind != HF_HIVE_UNION)
		level->wanted = kind == HF_HIVE_MAP ? NO_PART : step->index;
	else if (level->container != container)
		level->wanted = find_field(container, step->key);
	*level = (Level){container, level->wanted};

	if (picker->depth > picker->pick->depth)
		answer_number(picker, kind == HF_HIVE_STRUCT && level->wanted != NO_PART);
	else if (kind == HF_HIVE_STRUCT && level->wanted != NO_PART)
		/* The reader may leave a field out, and then it is null. */
		meet_on_path(picker, (HfHiveType){0}, NULL);
}

void
hf_picker_open(HfPicker *picker, const HfHiveColumn *container)
{
	const HfPick *pick = picker->pick;

	if (picker->assembled == 0 && next_role(picker) != ON_PATH)
		picker->passed++;
	else if (picker->depth == pick->depth && pick->kind == HF_PICK_PRESENCE)
	{
		answer_number(picker, true);
		picker->passed++;
	}
	else if (picker->depth < pick->depth ||
			 (pick->kind != HF_PICK_TEXT && pick->kind != HF_PICK_JSONB))
		enter(picker, container);
	else
	{
		if (picker->assembled++ == 0)
			hf_assembly_start(picker->assembly, &pick->column, pick->kind == HF_PICK_TEXT);
		hf_assembly_open(picker->assembly, container);
	}
}

void
hf_picker_field(HfPicker *picker, uint32_t position)
{
	if (picker->assembled > 0)
		hf_assembly_field(picker->assembly, position);
	else if (picker->passed == 0)
		picker->levels[picker->depth - 1].place = position;
}

void
hf_picker_keep_first_keys(HfPicker *picker)
{
	if (picker->assembled > 0)
		hf_assembly_keep_first_keys(picker->assembly);
	else if (picker->passed == 0)
		picker->levels[picker->depth - 1].keeps_first_keys = true;
}

void
hf_picker_close(HfPicker *picker)
{
	if (picker->assembled > 0)
	{
		picker->assembled--;
		answer_bytes(picker, hf_assembly_close(picker->assembly));
	}
	else if (picker->passed > 0)
		picker->passed--;
	else
		picker->depth--;
}

const HfBound *
hf_picker_take(HfPicker *picker)
{
	bool answered = picker->answered;

	picker->answered = false;
	return answered ? &picker->answer : NULL;
}
