/*
 * assembly.c
 *		Puts a nested value together: as PostgreSQL stores an array or a jsonb, or as jsonb's text.
 *
 * The finished parts of all open containers lie in one buffer.  Closing a container writes it
 * after its parts, and then moves it into their place.
 */
#include "engine/assembly.h"

#include "engine/datum.h"
#include "engine/error.h"
#include "engine/types.h"

/* A jsonb container's header.  Every 32nd entry holds where its part ends, not its length. */
#define JSONB_SCALAR 0x10000000U
#define JSONB_OBJECT 0x20000000U
#define JSONB_ARRAY 0x40000000U
#define JSONB_HAS_OFFSET 0x80000000U
#define JSONB_OFFSET_STRIDE 32

/* jsonb's lengths have 28 bits. */
#define MAX_VALUE_MB 255

typedef struct Part
{
	HfJsonKind kind; /* in an array, only NULL or not */
	uint32_t offset;
	uint32_t length;
} Part;

typedef struct Container
{
	const HfHiveColumn *column;
	size_t first_part;
	size_t first_byte;
	uint32_t field; /* that the next part is */
	bool keeps_first_keys;
} Container;

struct HfAssembly
{
	GError **error;
	const HfHiveColumn *column;
	bool as_text;

	int depth;
	Container open[HF_MAX_NESTING + 1];
	HfBuffer parts;
	HfBuffer bytes;
	HfBuffer members;		  /* of the object that is being closed */
	GHashTable *field_orders; /* a struct to the positions of its fields, in jsonb's order */
};

HfAssembly *
hf_assembly_new(GError **error)
{
	HfAssembly *assembly = g_new0(HfAssembly, 1);

	assembly->error = error;
	assembly->field_orders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	hf_buffer_reserve(&assembly->parts, 0);
	hf_buffer_reserve(&assembly->bytes, 0);
	return assembly;
}

void
hf_assembly_free(HfAssembly *assembly)
{
	hf_buffer_clear(&assembly->parts);
	hf_buffer_clear(&assembly->bytes);
	hf_buffer_clear(&assembly->members);
	g_hash_table_unref(assembly->field_orders);
	g_free(assembly);
}

void
hf_assembly_start(HfAssembly *assembly, const HfHiveColumn *column, bool as_text)
{
	assembly->column = column;
	assembly->as_text = as_text;
	assembly->depth = 0;
	assembly->parts.length = assembly->bytes.length = 0;
}

static GError **
first_error(const HfAssembly *assembly)
{
	return *assembly->error ? NULL : assembly->error;
}

static inline size_t
count_parts(const HfBuffer *parts)
{
	return parts->length / sizeof(Part);
}

static inline Part *
part_at(const HfBuffer *parts, size_t index)
{
	return (Part *) parts->bytes + index;
}

static void
check_size(HfAssembly *assembly)
{
	if (G_UNLIKELY(assembly->bytes.length > (size_t) MAX_VALUE_MB << 20 ||
				   count_parts(&assembly->parts) > HF_MAX_PARTS))
		hf_fail(first_error(assembly), HF_ERROR_UNSUPPORTED,
				"column \"%s\" has a value of over %d MB or %d elements", assembly->column->name,
				MAX_VALUE_MB, HF_MAX_PARTS);
}

/* The part's bytes are those from "offset" on. */
static void
add_part(HfAssembly *assembly, HfJsonKind kind, size_t offset)
{
	const Container *container = &assembly->open[assembly->depth - 1];
	Part part = {kind, offset, assembly->bytes.length - offset};

	if (container->column->type.kind == HF_HIVE_STRUCT)
		*part_at(&assembly->parts, container->first_part + container->field) = part;
	else
		hf_buffer_append(&assembly->parts, &part, sizeof(part));
	check_size(assembly);
}

void
hf_assembly_null(HfAssembly *assembly)
{
	add_part(assembly, HF_JSON_NULL, assembly->bytes.length);
}

static inline bool
can_store(HfAssembly *assembly, HfHiveType type, const HfBound *value)
{
	if (hf_type_is_text(type) && memchr(value->text.bytes, 0, value->text.length))
		return hf_fail(
			assembly->error, HF_ERROR_ENCODING,
			"column \"%s\" holds a string with a zero byte, which PostgreSQL cannot store",
			assembly->column->name);
	return hf_datum_check_range(type, value, assembly->column, assembly->error);
}

void
hf_assembly_scalar(HfAssembly *assembly, HfHiveType type, const HfBound *value)
{
	const Container *container = &assembly->open[assembly->depth - 1];
	HfHiveKind kind = container->column->type.kind;
	size_t offset = assembly->bytes.length;
	bool is_key =
		kind == HF_HIVE_MAP && (count_parts(&assembly->parts) - container->first_part) % 2 == 0;

	if (!can_store(assembly, type, value))
		return;
	if (kind == HF_HIVE_FLAT_ARRAY)
		hf_datum_write_element(&assembly->bytes, type, value);
	else if (is_key || assembly->as_text)
		hf_datum_write_text(&assembly->bytes, type, value);
	else
		hf_datum_write_json(&assembly->bytes, type, value);
	add_part(assembly, is_key ? HF_JSON_STRING : hf_datum_json_kind(type, value), offset);
}

void
hf_assembly_open(HfAssembly *assembly, const HfHiveColumn *container)
{
	assembly->open[assembly->depth++] =
		(Container){container, count_parts(&assembly->parts), assembly->bytes.length};
	for (uint32_t i = 0; container->type.kind == HF_HIVE_STRUCT && i < container->type.length; i++)
		hf_buffer_append(&assembly->parts, &(Part){HF_JSON_NULL}, sizeof(Part));
}

void
hf_assembly_field(HfAssembly *assembly, uint32_t position)
{
	assembly->open[assembly->depth - 1].field = position;
}

void
hf_assembly_keep_first_keys(HfAssembly *assembly)
{
	assembly->open[assembly->depth - 1].keeps_first_keys = true;
}

/* Offsets and padding count the varlena's header, which is left out. */
static void
write_array(HfAssembly *assembly, const Container *array)
{
	uint32_t count = count_parts(&assembly->parts);
	size_t elements_length = assembly->bytes.length;
	struct
	{
		uint32_t dimensions;
		uint32_t elements_offset; /* 0 if there is no bitmap of NULLs */
		uint32_t element_type;
		uint32_t count;
		uint32_t lower_bound;
	} header = {count > 0, 0, hf_datum_type_oid(array->column->parts[0].type), count, 1};
	size_t bitmap_length = 0;
	uint8_t *bitmap;
	char *elements;

	for (uint32_t i = 0; i < count; i++)
		if (part_at(&assembly->parts, i)->kind == HF_JSON_NULL)
			bitmap_length = (count + 63) / 64 * 8;
	if (bitmap_length > 0)
		header.elements_offset = sizeof(uint32_t) + sizeof(header) + bitmap_length;
	hf_buffer_append(&assembly->bytes, &header, count > 0 ? sizeof(header) : 3 * sizeof(uint32_t));
	bitmap = memset(hf_buffer_extend(&assembly->bytes, bitmap_length), 0, bitmap_length);
	for (uint32_t i = 0; bitmap_length > 0 && i < count; i++)
		bitmap[i / 8] |= (part_at(&assembly->parts, i)->kind != HF_JSON_NULL) << i % 8;
	elements = hf_buffer_extend(&assembly->bytes, elements_length);
	memcpy(elements, assembly->bytes.bytes, elements_length);
}

/* An object's parts are its keys, then its values. */
static void
write_jsonb(HfBuffer *bytes, uint32_t header, const Part *parts, size_t count)
{
	size_t start = bytes->length;
	size_t data = start + sizeof(header) + count * sizeof(uint32_t);

	memcpy(hf_buffer_extend(bytes, data - start), &header, sizeof(header));
	for (size_t i = 0; i < count; i++)
	{
		size_t before = bytes->length;
		char *out = hf_buffer_reserve(bytes, parts[i].length + sizeof(uint32_t));
		size_t padding = parts[i].kind == HF_JSON_NUMERIC || parts[i].kind == HF_JSON_CONTAINER
							 ? (data - before) % sizeof(uint32_t)
							 : 0;
		uint32_t entry = (uint32_t) parts[i].kind << 28;

		memset(out, 0, sizeof(uint32_t));
		memcpy(out + padding, bytes->bytes + parts[i].offset, parts[i].length);
		bytes->length += padding + parts[i].length;
		entry |= i % JSONB_OFFSET_STRIDE == 0 ? (bytes->length - data) | JSONB_HAS_OFFSET
											  : bytes->length - before;
		memcpy(bytes->bytes + start + (i + 1) * sizeof(entry), &entry, sizeof(entry));
	}
}

static void
write_part_text(HfBuffer *bytes, const Part *part, const char *lead)
{
	size_t most = part->kind == HF_JSON_STRING ? HF_JSON_QUOTED_SIZE(part->length) : part->length;
	char *out = stpcpy(hf_buffer_reserve(bytes, most + sizeof(", null")), lead);
	HfText text = {bytes->bytes + part->offset, part->length};

	if (part->kind == HF_JSON_STRING)
		out = hf_json_quote(out, text, "0123456789abcdef");
	else
		out = part->kind == HF_JSON_NULL ? stpcpy(out, "null")
										 : mempcpy(out, text.bytes, text.length);
	bytes->length = out - bytes->bytes;
}

/* Takes what write_jsonb() does. */
static void
write_text(HfBuffer *bytes, uint32_t header, const Part *parts, size_t count)
{
	bool is_object = header & JSONB_OBJECT;
	size_t members = is_object ? count / 2 : count;

	hf_buffer_append(bytes, is_object ? "{" : "[", 1);
	for (size_t i = 0; i < members; i++)
	{
		write_part_text(bytes, &parts[i], i > 0 ? ", " : "");
		if (is_object)
			write_part_text(bytes, &parts[members + i], ": ");
	}
	hf_buffer_append(bytes, is_object ? "}" : "]", 1);
}

static int
compare_keys(const void *left, const void *right, void *bytes)
{
	const Part *first = left;
	const Part *second = right;

	if (first->length != second->length)
		return first->length < second->length ? -1 : 1;
	return memcmp((char *) bytes + first->offset, (char *) bytes + second->offset, first->length);
}

static int
compare_fields(const void *left, const void *right, void *fields)
{
	const char *first = ((HfHiveColumn *) fields)[*(const uint32_t *) left].name;
	const char *second = ((HfHiveColumn *) fields)[*(const uint32_t *) right].name;

	if (strlen(first) != strlen(second))
		return strlen(first) < strlen(second) ? -1 : 1;
	return strcmp(first, second);
}

static const uint32_t *
field_order(HfAssembly *assembly, const HfHiveColumn *column)
{
	uint32_t *order = g_hash_table_lookup(assembly->field_orders, column);

	if (order)
		return order;
	order = g_new(uint32_t, column->type.length + 1);
	for (uint32_t i = 0; i < column->type.length; i++)
		order[i] = i;
	g_qsort_with_data(order, column->type.length, sizeof(uint32_t), compare_fields, column->parts);
	g_hash_table_insert(assembly->field_orders, (void *) column, order);
	for (uint32_t i = 0; i < column->type.length; i++)
		if (!g_utf8_validate(column->parts[i].name, -1, NULL) ||
			(i > 0 && compare_fields(&order[i - 1], &order[i], column->parts) == 0))
			hf_fail(first_error(assembly), HF_ERROR_UNSUPPORTED,
					"the names of the fields in column \"%s\" are not distinct and valid UTF-8",
					assembly->column->name);
	return order;
}

static Part
add_key(HfAssembly *assembly, const char *key)
{
	Part part = {HF_JSON_STRING, assembly->bytes.length, strlen(key)};

	hf_buffer_append(&assembly->bytes, key, part.length);
	return part;
}

/* The next three fill in assembly->members, and return how many keys those have. */

static size_t
list_struct_members(HfAssembly *assembly, const Container *container, const Part *parts)
{
	const uint32_t *order = field_order(assembly, container->column);
	size_t count = container->column->type.length;
	Part *members = hf_buffer_extend(&assembly->members, 2 * count * sizeof(Part));

	for (size_t i = 0; i < count; i++)
	{
		members[i] = add_key(assembly, container->column->parts[order[i]].name);
		members[count + i] = parts[order[i]];
	}
	return count;
}

static size_t
list_union_members(HfAssembly *assembly, const Container *container, const Part *parts)
{
	Part *members = hf_buffer_extend(&assembly->members, 2 * sizeof(Part));
	char tag[16];

	g_snprintf(tag, sizeof(tag), "%u", container->field);
	members[0] = add_key(assembly, tag);
	members[1] = parts[0];
	return 1;
}

static size_t
list_map_members(HfAssembly *assembly, const Container *map, Part *parts, size_t count)
{
	size_t entries = 0;
	size_t kept = 0;
	Part *members;

	for (size_t i = 0; i < count; i += 2)
	{
		if (parts[i].kind != HF_JSON_NULL)
			memmove(&parts[2 * entries++], &parts[i], 2 * sizeof(Part));
		else if (!map->keeps_first_keys)
			hf_fail(first_error(assembly), HF_ERROR_UNSUPPORTED,
					"column \"%s\" holds a map with a NULL key, which jsonb cannot store",
					assembly->column->name);
	}

	/* The sort is stable. */
	g_qsort_with_data(parts, entries, 2 * sizeof(Part), compare_keys, assembly->bytes.bytes);
	for (size_t i = 0; i < entries; i++)
	{
		if (kept == 0 || compare_keys(&parts[2 * i], &parts[2 * kept - 2], assembly->bytes.bytes))
			kept++;
		else if (map->keeps_first_keys)
			continue;
		memmove(&parts[2 * kept - 2], &parts[2 * i], 2 * sizeof(Part));
	}

	members = hf_buffer_extend(&assembly->members, 2 * kept * sizeof(Part));
	for (size_t i = 0; i < kept; i++)
	{
		members[i] = parts[2 * i];
		members[kept + i] = parts[2 * i + 1];
	}
	return kept;
}

/* Appends it, and returns where it starts. */
static size_t
write_container(HfAssembly *assembly, const Container *container)
{
	void (*write)(HfBuffer *, uint32_t, const Part *, size_t) =
		assembly->as_text ? write_text : write_jsonb;
	Part *parts = part_at(&assembly->parts, container->first_part);
	size_t count = count_parts(&assembly->parts) - container->first_part;
	size_t start = assembly->bytes.length;

	assembly->members.length = 0;
	switch (container->column->type.kind)
	{
		case HF_HIVE_FLAT_ARRAY:
			write_array(assembly, container);
			return start;
		case HF_HIVE_ARRAY:
			write(&assembly->bytes, JSONB_ARRAY | count, parts, count);
			return start;
		case HF_HIVE_STRUCT:
			count = list_struct_members(assembly, container, parts);
			break;
		case HF_HIVE_UNION:
			count = list_union_members(assembly, container, parts);
			break;
		default:
			count = list_map_members(assembly, container, parts, count);
			break;
	}
	start = assembly->bytes.length;
	write(&assembly->bytes, JSONB_OBJECT | count, part_at(&assembly->members, 0), 2 * count);
	return start;
}

HfText
hf_assembly_close(HfAssembly *assembly)
{
	const Container *container = &assembly->open[--assembly->depth];
	size_t start = write_container(assembly, container);
	size_t length = assembly->bytes.length - start;
	char *place = assembly->bytes.bytes + container->first_byte;

	memmove(place, assembly->bytes.bytes + start, length);
	assembly->bytes.length = container->first_byte + length;
	assembly->parts.length = container->first_part * sizeof(Part);
	if (assembly->depth > 0)
		add_part(assembly, HF_JSON_CONTAINER, container->first_byte);
	else
		check_size(assembly);
	return (HfText){place, length};
}

HfText
hf_assembly_lone_scalar(HfAssembly *assembly, HfHiveType type, const HfBound *value)
{
	Part part = {HF_JSON_NULL};

	if (value && can_store(assembly, type, value))
	{
		hf_datum_write_json(&assembly->bytes, type, value);
		part = (Part){hf_datum_json_kind(type, value), 0, assembly->bytes.length};
	}
	write_jsonb(&assembly->bytes, JSONB_SCALAR | JSONB_ARRAY | 1, &part, 1);
	check_size(assembly);
	return (HfText){assembly->bytes.bytes + part.length, assembly->bytes.length - part.length};
}
