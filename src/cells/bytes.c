/*
 * bytes.c
 *		Byte strings.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "cells/bytes.h"

#define MAX_BYTES_SHOWN 64

void
hf_append_big_endian(StringInfo buffer, uint64 bits, int width)
{
	enlargeStringInfo(buffer, width);
	for (int i = width - 1; i >= 0; i--, bits >>= 8)
		buffer->data[buffer->len + i] = (char) bits;
	buffer->len += width;
}

HfBytes
hf_bytes_join(HfBytes first, HfBytes second)
{
	uint8 *data = palloc((Size) first.size + second.size + 1);

	if (first.size > 0)
		memcpy(data, first.data, first.size);
	if (second.size > 0)
		memcpy(data + first.size, second.data, second.size);
	return (HfBytes){data, first.size + second.size};
}

HfBytes
hf_bytes_copy(HfBytes bytes)
{
	return hf_bytes_join(bytes, HF_NO_BYTES);
}

HfBytes
hf_bytes_with(HfBytes bytes, uint8 last)
{
	return hf_bytes_join(bytes, (HfBytes){&last, 1});
}

Datum
hf_bytes_to_datum(HfBytes bytes)
{
	bytea *value = palloc(VARHDRSZ + bytes.size);

	SET_VARSIZE(value, VARHDRSZ + bytes.size);
	if (bytes.size > 0)
		memcpy(VARDATA(value), bytes.data, bytes.size);
	return PointerGetDatum(value);
}

HfBytes
hf_prefix_stop(HfBytes prefix)
{
	while (prefix.size > 0 && prefix.data[prefix.size - 1] == 0xff)
		prefix.size--;
	if (prefix.size == 0)
		return HF_NO_BYTES;
	prefix.size--;
	return hf_bytes_with(prefix, prefix.data[prefix.size] + 1);
}

char *
hf_bytes_show(HfBytes bytes)
{
	StringInfo text = makeStringInfo();

	for (int i = 0; i < Min(bytes.size, MAX_BYTES_SHOWN); i++)
	{
		uint8 byte = bytes.data[i];

		appendStringInfo(text, byte < ' ' || byte > '~' || byte == '\\' ? "\\x%02X" : "%c", byte);
	}
	if (bytes.size > MAX_BYTES_SHOWN)
		appendStringInfoString(text, "...");
	return text->data;
}

void
hf_append_vlong(StringInfo out, int64 number)
{
	uint64 bits = number < 0 ? ~number : number;
	int width;

	if (number >= -112 && number <= 127)
	{
		appendStringInfoCharMacro(out, (char) number);
		return;
	}
	width = pg_leftmost_one_pos64(bits) / 8 + 1;
	appendStringInfoChar(out, (char) ((number < 0 ? -120 : -112) - width));
	hf_append_big_endian(out, bits, width);
}

void
hf_append_with_vlong(StringInfo out, HfBytes bytes)
{
	hf_append_vlong(out, bytes.size);
	hf_bytes_append(out, bytes);
}
