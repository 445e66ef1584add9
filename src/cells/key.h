/*
 * key.h
 *		Row keys: a salt byte, if there is one, and then fields.
 *
 * The rules for several fields are Phoenix's.  A plain key is the case of one
 * field, which takes all the bytes.
 */
#ifndef HIVEFED_CELLS_KEY_H
#define HIVEFED_CELLS_KEY_H

#include "cells/codec.h"
#include "cells/ranges.h"

#define HF_MAX_BUCKETS 256

typedef struct HfKeyField
{
	const char *name;
	const HfCodec *codec;
	const HfColumn *column; /* NULL if the foreign table leaves it out */
	bool descending;
	bool nullable;
	bool has_default;
} HfKeyField;

typedef struct HfKeyFormat
{
	int buckets; /* 0 without a salt */
	int nfields;
	HfKeyField *fields;
} HfKeyFormat;

extern uint8 hf_key_salt(HfBytes unsalted, int buckets);

/* The keys of one bucket, or all keys if there is no salt. */
extern HfKeyRange hf_key_bucket(const HfKeyFormat *format, int bucket);

/* Appends a field's stored bytes, and the separator if it needs one or "more" fields follow. */
extern void hf_key_append_field(StringInfo key, const HfKeyField *field, HfBytes bytes, bool more);

/*
 * Appends the key's first "count" fields, without a salt.  Gives a field that is NULL
 * and must not be, or else NULL.
 */
extern const HfKeyField *hf_key_append_fields(StringInfo key, const HfKeyFormat *format, int count,
											  const Datum *values, const bool *isnull);

/* Appends a whole key, or raises an error.  The arrays have one entry per field. */
extern void hf_key_encode(StringInfo key, const HfKeyFormat *format, const Datum *values,
						  const bool *isnull);

/* Sets the bytes of the first "count" fields, as their codecs take them. */
extern void hf_key_split(const HfKeyFormat *format, HfBytes key, int count, HfBytes *fields);

/* Fills a key up with zeros until it has every field that is not optional, as Phoenix does. */
extern HfBytes hf_key_pad(const HfKeyFormat *format, HfBytes key);

#endif
