/*
 * engine_values.c
 *		Checks the lengths within the values that the engine sends.
 *
 * PostgreSQL believes a value's own lengths.  An engine whose memory a library has
 * damaged must fail its query, and not take the backend with it.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "hive/engine_values.h"

/* In a numeric's second byte: no weight follows its header. */
#define NUMERIC_IS_SHORT 0x80

/* A value with a short header is not aligned. */
typedef struct Span
{
	const char *start;
	size_t size;
} Span;

typedef struct Element
{
	Oid type;
	int16 length;
	char alignment;
} Element;

static inline uint32
word_at(Span span, size_t offset)
{
	uint32 word;

	memcpy(&word, span.start + offset, sizeof(word));
	return word;
}

/* Finds the contents of a varlena that is neither compressed nor external. */
static inline bool
find_contents(Span room, size_t offset, Span *contents)
{
	size_t header;
	size_t size;

	if (offset >= room.size)
		return false;
	header = VARATT_IS_1B(room.start + offset) ? VARHDRSZ_SHORT : VARHDRSZ;
	if (header == VARHDRSZ_SHORT)
		size = VARSIZE_1B(room.start + offset);
	else if (room.size - offset >= VARHDRSZ && VARATT_IS_4B_U(room.start + offset))
		size = word_at(room, offset) >> 2;
	else
		return false;
	*contents = (Span){room.start + offset + header, size - header};
	return size >= header && size <= room.size - offset;
}

static inline bool
is_numeric(Span value)
{
	return value.size >= sizeof(int32) ||
		   (value.size >= sizeof(int16) && (value.start[1] & NUMERIC_IS_SHORT));
}

static bool is_container(Span container, bool is_whole);

static bool
is_json_part(JEntry entry, Span data, size_t start)
{
	size_t aligned = INTALIGN(start);
	Span number;

	if (JBE_ISNUMERIC(entry))
		return find_contents(data, aligned, &number) && is_numeric(number);
	if (JBE_ISCONTAINER(entry))
		return aligned <= data.size &&
			   is_container((Span){data.start + aligned, data.size - aligned}, false);
	return JBE_ISSTRING(entry) || JBE_ISBOOL(entry) || JBE_ISNULL(entry);
}

static bool
is_container(Span container, bool is_whole)
{
	uint32 header = container.size >= sizeof(header) ? word_at(container, 0) : 0;
	size_t keys = header & JB_FOBJECT ? header & JB_CMASK : 0;
	size_t parts = keys + (header & JB_CMASK);
	size_t data = sizeof(header) + parts * sizeof(JEntry);
	bool is_scalar = is_whole && header == (JB_FSCALAR | JB_FARRAY | 1);
	size_t end = 0;

	check_stack_depth();
	if (((header & ~JB_CMASK) != JB_FOBJECT && (header & ~JB_CMASK) != JB_FARRAY && !is_scalar) ||
		data > container.size)
		return false;
	for (size_t i = 0; i < parts; i++)
	{
		JEntry entry = word_at(container, sizeof(header) + i * sizeof(JEntry));
		size_t start = end;

		JBE_ADVANCE_OFFSET(end, entry);
		if (end < start || end > container.size - data || (i < keys && !JBE_ISSTRING(entry)) ||
			(is_scalar && JBE_ISCONTAINER(entry)) ||
			!is_json_part(entry, (Span){container.start + data, end}, start))
			return false;
	}
	return true;
}

static bool
is_text_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

/* Gives the offset after the element, which is past the array's end if it is unsound. */
static size_t
skip_element(Span array, size_t offset, const Element *element)
{
	Span value;

	if (element->length > 0)
		return offset + element->length;
	if (!find_contents(array, offset, &value) ||
		(element->type == NUMERICOID && !is_numeric(value)))
		return array.size + 1;
	return value.start + value.size - array.start;
}

/* The offsets within an array count a long header, which its contents lack. */
static bool
is_array(Span contents, const Element *element)
{
	Span array = {contents.start - VARHDRSZ, contents.size + VARHDRSZ};
	ArrayType header;
	size_t offset;
	uint32 count;

	if (array.size < sizeof(ArrayType))
		return false;
	memcpy(&header.ndim, contents.start, sizeof(ArrayType) - VARHDRSZ);
	if (header.elemtype != element->type &&
		!(is_text_type(header.elemtype) && is_text_type(element->type)))
		return false;
	if (header.ndim != 1 || array.size < ARR_OVERHEAD_NONULLS(1))
		return header.ndim == 0 && header.dataoffset == 0;

	count = word_at(array, sizeof(ArrayType));
	offset =
		header.dataoffset ? ARR_OVERHEAD_WITHNULLS(1, (size_t) count) : ARR_OVERHEAD_NONULLS(1);
	if (word_at(array, sizeof(ArrayType) + sizeof(count)) != 1 ||
		(header.dataoffset && (size_t) header.dataoffset != offset))
		return false;
	for (uint32 i = 0; i < count && offset <= array.size; i++)
	{
		if (!header.dataoffset || (array.start[ARR_OVERHEAD_NONULLS(1) + i / 8] & 1 << i % 8))
			offset = skip_element(array, att_align_nominal(offset, element->alignment), element);
	}
	return offset <= array.size;
}

bool
hf_varlenas_are_sound(const HfVarlenaColumn *column)
{
	const Span room = {column->bytes, column->size};
	const Oid type = column->type;
	Element element = {type == TEXTOID || type == NUMERICOID ? InvalidOid : get_element_type(type)};
	bool by_value;

	if (element.type)
		get_typlenbyvalalign(element.type, &element.length, &by_value, &element.alignment);
	for (int row = 0; row < column->rows; row++)
	{
		Span value;

		if (column->isnull[row])
			continue;
		if (unlikely(!find_contents(room, word_at(room, row * sizeof(uint32)), &value) ||
					 (type == NUMERICOID && !is_numeric(value)) ||
					 (type == JSONBOID && !is_container(value, true)) ||
					 (element.type && !is_array(value, &element))))
			return false;
	}
	return true;
}
