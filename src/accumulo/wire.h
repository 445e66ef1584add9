/*
 * wire.h
 *		Thrift's compact protocol, as far as Accumulo's calls need it.
 *
 * Replies are read in place: generated code takes a hundred times as long over lists of cells.
 */
#ifndef HIVEFED_ACCUMULO_WIRE_H
#define HIVEFED_ACCUMULO_WIRE_H

#include "cells/bytes.h"

typedef enum HfWireType
{
	HF_WIRE_STOP,
	HF_WIRE_TRUE,
	HF_WIRE_FALSE,
	HF_WIRE_BYTE,
	HF_WIRE_I16,
	HF_WIRE_I32,
	HF_WIRE_I64,
	HF_WIRE_DOUBLE,
	HF_WIRE_BINARY,
	HF_WIRE_LIST,
	HF_WIRE_SET,
	HF_WIRE_MAP,
	HF_WIRE_STRUCT
} HfWireType;

/* Writing.  A field's header is followed by its value, and a struct's fields by hf_put_stop(). */
extern void hf_put_varint(StringInfo out, uint64 number);
extern void hf_put_field(StringInfo out, int id, HfWireType type);
extern void hf_put_stop(StringInfo out);
extern void hf_put_binary(StringInfo out, HfBytes bytes);
extern void hf_put_map(StringInfo out, int size, HfWireType key, HfWireType value);
extern void hf_put_list(StringInfo out, int size, HfWireType element);

extern void hf_put_binary_field(StringInfo out, int id, HfBytes bytes);
extern void hf_put_integer_field(StringInfo out, int id, HfWireType type, int64 number);
extern void hf_put_bool_field(StringInfo out, int id, bool flag);
extern void hf_put_list_field(StringInfo out, int id, int size, HfWireType element);

/* Reading.  Each function takes from the front of the bytes, or raises an error. */
typedef struct HfWireField
{
	int id; /* 0 before a struct's first field */
	HfWireType type;
} HfWireField;

extern void hf_wire_malformed(void) pg_attribute_noreturn();

static inline HfBytes
hf_take_bytes(HfBytes *in, uint64 size)
{
	HfBytes taken = {in->data, (int) size};

	if (unlikely(size > (uint64) in->size))
		hf_wire_malformed();
	*in = hf_bytes_from(*in, taken.size);
	return taken;
}

extern uint64 hf_take_varint(HfBytes *in);
extern int64 hf_take_integer(HfBytes *in);
extern HfBytes hf_take_binary(HfBytes *in);
extern int hf_take_list(HfBytes *in, HfWireType element);
extern int hf_take_map(HfBytes *in);

/* False at the end of the struct. */
extern bool hf_take_field(HfBytes *in, HfWireField *field);
extern void hf_skip_value(HfBytes *in, HfWireType type);

/* Looks into a struct without taking it.  Gives the bytes from the field's value on, or no data. */
extern HfBytes hf_find_field(HfBytes in, int id, HfWireType type);

static inline bool
hf_field_is(const HfWireField *field, int id, HfWireType type)
{
	return field->id == id && field->type == type;
}

#endif
