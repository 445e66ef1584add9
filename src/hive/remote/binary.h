/*
 * binary.h
 *		Thrift's binary protocol, read in place, as far as HiveServer2's calls need it.
 *
 * Generated code would allocate every value of a result.  Nothing here raises an error.
 */
#ifndef HIVEFED_HIVE_REMOTE_BINARY_H
#define HIVEFED_HIVE_REMOTE_BINARY_H

#include <thrift/c_glib/protocol/thrift_protocol.h>

#include "cells/bytes.h"

/* Writing.  A struct's header is followed by its fields, and then by hf_binary_put_stop(). */
extern void hf_binary_put_call(StringInfo out, const char *method);
extern void hf_binary_put_header(StringInfo out, int field, ThriftType type);
extern void hf_binary_put_stop(StringInfo out);
extern void hf_binary_put_number(StringInfo out, int field, ThriftType type, int64 number);
extern void hf_binary_put_text(StringInfo out, int field, const char *text);
extern void hf_binary_put_struct(StringInfo out, int field, HfBytes whole);

/* "pairs" has keys and values in turn, and ends with NULL. */
extern void hf_binary_put_map(StringInfo out, int field, const char *const *pairs);

/* Appends to a buffer that ends too early.  False if there is no more. */
typedef bool HfBinaryRefill(void *source, StringInfo buffer);

/*
 * Takes in a whole message and checks its form, so that the functions below cannot overrun it.
 * Gives its struct, or no data.  "refill" may be NULL.
 */
extern HfBytes hf_binary_message(StringInfo buffer, HfBinaryRefill *refill, void *source,
								 ThriftMessageType *type);

/* The bytes from a field's value on, or no data.  The struct may have no data too. */
extern HfBytes hf_binary_field(HfBytes structure, int field, ThriftType type);

/* These give -1, or no data, if the field is missing. */
extern int32 hf_binary_int32(HfBytes structure, int field);
extern HfBytes hf_binary_bytes(HfBytes structure, int field);

/* Takes a value from the front. */
extern HfBytes hf_binary_take(HfBytes *in, ThriftType type);

/* Takes a list's header.  Gives its length, or -1 if it has no data or other elements. */
extern int hf_binary_take_list(HfBytes *in, ThriftType element);

/* 0 if it varies. */
extern int hf_binary_width(ThriftType type);

static inline HfBytes
hf_binary_take_string(HfBytes *in)
{
	HfBytes string = {in->data + sizeof(int32), (int) hf_big_endian(in->data, sizeof(int32))};

	*in = hf_bytes_from(*in, (int) sizeof(int32) + string.size);
	return string;
}

#endif
