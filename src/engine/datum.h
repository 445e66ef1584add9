/*
 * datum.h
 *		Scalars as PostgreSQL stores them within an array or a jsonb.
 */
#ifndef HIVEFED_ENGINE_DATUM_H
#define HIVEFED_ENGINE_DATUM_H

#include "engine/buffer.h"
#include "engine/error.h"
#include "engine/types.h"

/* PostgreSQL's epoch, and its ranges counted from there. */
#define HF_EPOCH_DAYS 10957
#define HF_EPOCH_MICROSECONDS (HF_EPOCH_DAYS * G_TIME_SPAN_DAY)
#define HF_MIN_DATE (-2451545)
#define HF_END_DATE 2145031949
#define HF_MIN_TIMESTAMP (HF_MIN_DATE * G_TIME_SPAN_DAY)

/* With jsonb's own numbers. */
typedef enum HfJsonKind
{
	HF_JSON_STRING,
	HF_JSON_NUMERIC,
	HF_JSON_FALSE,
	HF_JSON_TRUE,
	HF_JSON_NULL,
	HF_JSON_CONTAINER
} HfJsonKind;

extern uint32_t hf_datum_type_oid(HfHiveType type);

/* The others take only values that pass this. */
static inline bool
hf_datum_check_range(HfHiveType type, const HfBound *value, const HfHiveColumn *column,
					 GError **error)
{
	bool fits = type.kind == HF_HIVE_DATE
					? value->integer >= HF_MIN_DATE + HF_EPOCH_DAYS &&
						  value->integer < (HfInt128) HF_END_DATE + HF_EPOCH_DAYS
					: !hf_type_is_timestamp(type) ||
						  (value->integer >= HF_MIN_TIMESTAMP + HF_EPOCH_MICROSECONDS &&
						   value->integer < INT64_MAX);

	return fits ||
		   hf_fail(error, HF_ERROR_OUT_OF_RANGE,
				   "column \"%s\" holds a date or timestamp that is out of range", column->name);
}

/* With the padding that aligns the next element. */
extern void hf_datum_write_element(HfBuffer *out, HfHiveType type, const HfBound *value);

/* What to_jsonb() gives in the zone UTC, and the text of that. */
extern HfJsonKind hf_datum_json_kind(HfHiveType type, const HfBound *value);
extern void hf_datum_write_json(HfBuffer *out, HfHiveType type, const HfBound *value);
extern void hf_datum_write_text(HfBuffer *out, HfHiveType type, const HfBound *value);

#define HF_JSON_QUOTED_SIZE(length) (6 * (size_t) (length) + 2)

/* Writes a JSON string, with these sixteen digits in its escapes, and returns its end. */
extern char *hf_json_quote(char *out, HfText text, const char *digits);

#endif
