/*
 * values.c
 *		Turns the texts of scalars in HiveServer2's results into PostgreSQL's values.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/timestamp.h"

#include "cells/hive_codec.h"
#include "hive/remote/values.h"

/* Its parsers convert no calendar, and take no impossible date. */
#define STRICT_VERSION 4

HfTextForm
hf_text_form(HfHiveType type)
{
	HfHiveType parsed = type;
	HfHiveStorage storage = {.version = STRICT_VERSION, .is_key = true};

	if (type.kind == HF_HIVE_TIMESTAMPTZ)
		parsed.kind = HF_HIVE_TIMESTAMP;
	storage.declared = hf_hive_type_to_postgres(parsed);
	storage.hive_type = hf_hive_type_spell(parsed);
	return (HfTextForm){type, hf_hive_type_to_postgres(type), hf_hive_codec(&storage)};
}

void
hf_remote_mismatch(const char *found)
{
	ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
					errmsg("HiveServer2 sent %s, which does not fit the column's type", found),
					errhint("If a table under a view has changed, create the view again in Hive. "
							"Then run hivefed_mount(), or import the table again.")));
}

/* The codec would round. */
static bool
exceeds_scale(HfBytes text, int scale)
{
	const uint8 *point = memchr(text.data, '.', text.size);

	if (!point || memchr(text.data, 'E', text.size))
		return false;
	for (int i = (int) (point - text.data) + 1 + scale; i < text.size; i++)
		if (text.data[i] != '0')
			return true;
	return false;
}

/* As "milliseconds since 1970, local time, zone".  The local time only adds the microseconds. */
static bool
decode_instant(const HfTextForm *form, HfBytes text, Datum *value)
{
	char *copy = pnstrdup((const char *) text.data, text.size);
	char *local;
	int64 milliseconds = strtoll(copy, &local, 10);
	const char *zone = strrchr(copy, ' ');
	int microseconds;

	if (local[0] != ' ' || zone == local ||
		!hf_decode(form->codec, (HfBytes){(const uint8 *) local + 1, (int) (zone - local) - 1},
				   value))
		return false;
	hf_timestamp_to_unix(DatumGetTimestamp(*value), &microseconds);
	*value = hf_timestamp_from_unix(milliseconds, microseconds);
	return true;
}

Datum
hf_remote_value(const HfTextForm *form, HfBytes text)
{
	HfHiveKind kind = form->hive.kind;
	Datum value;

	if (kind >= HF_HIVE_STRING && kind <= HF_HIVE_CHAR &&
		pg_encoding_verifymbstr(PG_UTF8, (const char *) text.data, text.size) != text.size)
		ereport(ERROR, (errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
						errmsg("HiveServer2 sent a string with a zero byte or invalid UTF-8"),
						errhint("Declare the column as bytea.")));
	if (kind == HF_HIVE_STRING && GetDatabaseEncoding() == PG_UTF8)
		return hf_bytes_to_datum(text);
	if (kind == HF_HIVE_TIMESTAMPTZ
			? !decode_instant(form, text, &value)
			: (kind == HF_HIVE_DECIMAL && exceeds_scale(text, (int) form->hive.scale)) ||
				  !hf_decode(form->codec, text, &value))
		hf_remote_mismatch(psprintf("\"%s\"", hf_bytes_show(text)));
	return value;
}
