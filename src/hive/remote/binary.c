/*
 * binary.c
 *		Thrift's binary protocol, read in place, as far as HiveServer2's calls need it.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "hive/remote/binary.h"

#define VERSION_1 0x80010000U
#define VERSION_MASK 0xFFFF0000U
#define MAX_DEPTH 32

typedef struct Walk
{
	StringInfo buffer; /* its cursor is the position */
	HfBinaryRefill *refill;
	void *source;
} Walk;

int
hf_binary_width(ThriftType type)
{
	if (type == T_BOOL || type == T_BYTE)
		return 1;
	if (type == T_I64 || type == T_DOUBLE)
		return sizeof(int64);
	return type == T_I32 ? sizeof(int32) : type == T_I16 ? sizeof(int16) : 0;
}

static void
put_string(StringInfo out, const char *text)
{
	hf_append_big_endian(out, strlen(text), sizeof(int32));
	appendStringInfoString(out, text);
}

void
hf_binary_put_call(StringInfo out, const char *method)
{
	hf_append_big_endian(out, VERSION_1 | T_CALL, sizeof(int32));
	put_string(out, method);
	hf_append_big_endian(out, 0, sizeof(int32));
}

void
hf_binary_put_header(StringInfo out, int field, ThriftType type)
{
	appendStringInfoChar(out, (char) type);
	hf_append_big_endian(out, field, sizeof(int16));
}

void
hf_binary_put_stop(StringInfo out)
{
	appendStringInfoChar(out, T_STOP);
}

void
hf_binary_put_number(StringInfo out, int field, ThriftType type, int64 number)
{
	hf_binary_put_header(out, field, type);
	hf_append_big_endian(out, number, hf_binary_width(type));
}

void
hf_binary_put_text(StringInfo out, int field, const char *text)
{
	hf_binary_put_header(out, field, T_STRING);
	put_string(out, text);
}

void
hf_binary_put_struct(StringInfo out, int field, HfBytes whole)
{
	hf_binary_put_header(out, field, T_STRUCT);
	hf_bytes_append(out, whole);
}

void
hf_binary_put_map(StringInfo out, int field, const char *const *pairs)
{
	int count = 0;

	while (pairs[count])
		count++;
	hf_binary_put_header(out, field, T_MAP);
	appendStringInfoChar(out, T_STRING);
	appendStringInfoChar(out, T_STRING);
	hf_append_big_endian(out, count / 2, sizeof(int32));
	for (int i = 0; i < count; i++)
		put_string(out, pairs[i]);
}

static inline bool
pass(const Walk *walk, int64 size)
{
	StringInfo buffer = walk->buffer;

	while (unlikely(buffer->len - buffer->cursor < size))
		if (size > PG_INT32_MAX / 2 || !walk->refill || !walk->refill(walk->source, buffer))
			return false;
	buffer->cursor += (int) size;
	return true;
}

/* These give -1 at the end of the bytes. */
static int
take_byte(const Walk *walk)
{
	return pass(walk, 1) ? (uint8) walk->buffer->data[walk->buffer->cursor - 1] : -1;
}

static inline int64
take_uint32(const Walk *walk)
{
	uint32 number;

	if (!pass(walk, sizeof(number)))
		return -1;
	memcpy(&number, walk->buffer->data + walk->buffer->cursor - sizeof(number), sizeof(number));
	return pg_ntoh32(number);
}

static inline bool
pass_string(const Walk *walk)
{
	int64 length = take_uint32(walk);

	return length >= 0 && pass(walk, length);
}

static bool pass_value(const Walk *walk, int type, int depth);

/* Every element takes a byte at least, so the bytes bound the work. */
static bool
pass_container(const Walk *walk, bool is_map, int depth)
{
	int key = is_map ? take_byte(walk) : T_STOP;
	int element = take_byte(walk);
	int64 count = take_uint32(walk);

	if (key < 0 || element < 0 || count < 0)
		return false;
	if (!is_map && hf_binary_width(element) > 0)
		return pass(walk, count * hf_binary_width(element));
	while (count-- > 0)
		if ((is_map && !pass_value(walk, key, depth)) ||
			!(element == T_STRING ? pass_string(walk) : pass_value(walk, element, depth)))
			return false;
	return true;
}

static bool
pass_value(const Walk *walk, int type, int depth)
{
	if (type == T_STRING)
		return pass_string(walk);
	if (depth == MAX_DEPTH)
		return false;
	if (type == T_LIST || type == T_SET || type == T_MAP)
		return pass_container(walk, type == T_MAP, depth + 1);
	if (type != T_STRUCT)
		return hf_binary_width(type) > 0 && pass(walk, hf_binary_width(type));
	while ((type = take_byte(walk)) != T_STOP)
		if (type < 0 || !pass(walk, sizeof(int16)) || !pass_value(walk, type, depth + 1))
			return false;
	return true;
}

HfBytes
hf_binary_message(StringInfo buffer, HfBinaryRefill *refill, void *source, ThriftMessageType *type)
{
	Walk walk = {buffer, refill, source};
	int64 header = take_uint32(&walk);
	int start;

	if ((header & VERSION_MASK) != VERSION_1 || !pass_string(&walk) || take_uint32(&walk) < 0)
		return (HfBytes){0};
	*type = header & 0xFF;
	start = buffer->cursor;
	if (!pass_value(&walk, T_STRUCT, 0) || buffer->cursor != buffer->len)
		return (HfBytes){0};
	return hf_bytes_from(hf_bytes_of_buffer(buffer), start);
}

HfBytes
hf_binary_take(HfBytes *in, ThriftType type)
{
	StringInfoData view = {.data = (char *) unconstify(uint8 *, in->data), .len = in->size};
	HfBytes value = {in->data};

	pass_value(&(Walk){&view}, type, 0);
	value.size = view.cursor;
	*in = hf_bytes_from(*in, value.size);
	return value;
}

HfBytes
hf_binary_field(HfBytes structure, int field, ThriftType type)
{
	while (structure.data && structure.data[0] != T_STOP)
	{
		ThriftType found = structure.data[0];
		int number = (int) hf_big_endian(structure.data + 1, sizeof(int16));

		structure = hf_bytes_from(structure, 1 + sizeof(int16));
		if (number == field && found == type)
			return structure;
		hf_binary_take(&structure, found);
	}
	return (HfBytes){0};
}

int32
hf_binary_int32(HfBytes structure, int field)
{
	HfBytes value = hf_binary_field(structure, field, T_I32);

	return value.data ? (int32) hf_big_endian(value.data, sizeof(int32)) : -1;
}

HfBytes
hf_binary_bytes(HfBytes structure, int field)
{
	HfBytes value = hf_binary_field(structure, field, T_STRING);

	return value.data ? hf_binary_take_string(&value) : value;
}

int
hf_binary_take_list(HfBytes *in, ThriftType element)
{
	int count;

	if (!in->data || in->data[0] != element)
		return -1;
	count = (int) hf_big_endian(in->data + 1, sizeof(int32));
	*in = hf_bytes_from(*in, 1 + sizeof(int32));
	return count;
}
