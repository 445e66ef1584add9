/*
 * values.h
 *		Turns the texts in HiveServer2's results into PostgreSQL's values.
 */
#ifndef HIVEFED_HIVE_REMOTE_VALUES_H
#define HIVEFED_HIVE_REMOTE_VALUES_H

#include "cells/codec.h"
#include "hive/sql/dialect.h"
#include "hive/types.h"

/* How to read one scalar type. */
typedef struct HfTextForm
{
	HfHiveType hive;
	HfPgType type;
	const HfCodec *codec;
} HfTextForm;

/* values.c.  A text that is not exactly a value of the type is an error. */
extern HfTextForm hf_text_form(HfHiveType type);
extern Datum hf_remote_value(const HfTextForm *form, HfBytes text);
extern void hf_remote_mismatch(const char *found) pg_attribute_noreturn();

/* nested.c */
typedef struct HfNestedForm HfNestedForm;

/* NULL if the server's text of such a value is ambiguous.  "declared" is an array or jsonb. */
extern const HfNestedForm *hf_nested_form(const char *spelling, Oid declared,
										  const HfDialect *dialect);
extern Datum hf_remote_nested_value(const HfNestedForm *form, HfBytes text);

#endif
