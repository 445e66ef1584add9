/*
 * partition_key.c
 *		Partition names, and the values of keys in them.
 *
 * Hive's own statements normalize the values of typed keys, but MSCK and other
 * clients register any directory name.
 */
#include "postgres.h"

#include <glib.h>

#include "catalog/pg_type.h"
#include "common/string.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/numeric.h"

#include "core/names.h"
#include "hive/descriptor.h"
#include "hive/partition_key.h"

#define NUMBER_PATTERN "^[+-]?(\\d{1,200}\\.?\\d{0,200}|\\.\\d{1,200})([eE][+-]?\\d{1,3})?$"
#define DATE_PATTERN "\\d{4}-\\d\\d?-\\d\\d?"
#define TIME_PATTERN " \\d\\d?:\\d\\d?:\\d\\d?(\\.\\d{1,9})?"

/* Unlike URL decoding, this leaves a "%" alone unless two hex digits follow. */
char *
hf_partition_unescape(const char *text, size_t length)
{
	char *result = palloc(length + 1);
	char *out = result;

	for (size_t i = 0; i < length; i++)
	{
		int code = (unsigned char) text[i];

		if (code == '%' && i + 2 < length && g_ascii_isxdigit(text[i + 1]) &&
			g_ascii_isxdigit(text[i + 2]))
		{
			code = g_ascii_xdigit_value(text[i + 1]) * 16 + g_ascii_xdigit_value(text[i + 2]);
			i += 2;
		}

		/* No text holds NUL, so it becomes a byte that is refused later as invalid UTF-8. */
		*out++ = (char) (code ? code : 0xff);
	}
	*out = '\0';
	return result;
}

List *
hf_partition_values(const char *name)
{
	List *values = NIL;

	while (*name)
	{
		size_t length = strcspn(name, "/");
		size_t start = strcspn(name, "=/");

		start = Min(start + 1, length);
		values = lappend(values, hf_partition_unescape(name + start, length - start));
		name += name[length] ? length + 1 : length;
	}
	return values;
}

static void
append_escaped(StringInfo name, const char *text)
{
	for (; *text; text++)
	{
		if (g_ascii_iscntrl(*text) || strchr("\"#%'*/:=?\\{[]^", *text))
			appendStringInfo(name, "%%%02X", *text);
		else
			appendStringInfoChar(name, *text);
	}
}

char *
hf_partition_name(List *keys, List *values)
{
	StringInfoData name;
	ListCell *key;
	ListCell *value;
	char *result;

	initStringInfo(&name);
	forboth(key, keys, value, values)
	{
		appendStringInfoString(&name, name.len > 0 ? "/" : "");
		append_escaped(&name, ((HfField *) lfirst(key))->name);
		appendStringInfoChar(&name, '=');
		append_escaped(&name, lfirst(value));
	}
	result = pstrdup(name.data);
	pfree(name.data);
	return result;
}

char *
hf_partition_location(const char *table_location, const char *name)
{
	return psprintf("%s%s%s", table_location, g_str_has_suffix(table_location, "/") ? "" : "/",
					name);
}

/* For a text that is not in the plain form of a number or date. */
static HfKeyReading
unparsed(const char *text)
{
	return strpbrk(text, "0123456789") || !pg_is_ascii(text) ? HF_KEY_DOUBTFUL : HF_KEY_INVALID;
}

static HfKeyReading
parse_integer(const char *text, HfHiveKind kind, Datum *value)
{
	bool is_long = kind == HF_HIVE_BIGINT;
	gint64 number;

	if (!g_ascii_string_to_signed(text, 10, is_long ? PG_INT64_MIN : PG_INT32_MIN,
								  is_long ? PG_INT64_MAX : PG_INT32_MAX, &number, NULL))
		return pg_is_ascii(text) ? HF_KEY_INVALID : HF_KEY_DOUBTFUL;

	/* Hive lets these wrap around. */
	if ((kind == HF_HIVE_TINYINT && number != (int8) number) ||
		(kind == HF_HIVE_SMALLINT && number != (int16) number))
		return HF_KEY_DOUBTFUL;
	*value = is_long			   ? Int64GetDatum(number)
			 : kind == HF_HIVE_INT ? Int32GetDatum((int32) number)
								   : Int16GetDatum((int16) number);
	return HF_KEY_VALUE;
}

static HfKeyReading
parse_float(const char *text, HfHiveKind kind, Datum *value)
{
	if (!hf_matches(NUMBER_PATTERN, text) && !hf_matches("^[+-]?(NaN|Infinity)$", text))
		return unparsed(text);
	*value = kind == HF_HIVE_FLOAT ? Float4GetDatum(strtof(text, NULL))
								   : Float8GetDatum(strtod(text, NULL));
	return HF_KEY_VALUE;
}

static HfKeyReading
parse_decimal(const char *text, HfHiveType type, Datum *value)
{
	Datum limit;

	if (!hf_matches(NUMBER_PATTERN, text))
		return unparsed(text);
	limit = hf_numeric_parse(psprintf("1e%u", type.length - type.scale));
	*value = DirectFunctionCall2(numeric_round, hf_numeric_parse(text), Int32GetDatum(type.scale));
	if (DatumGetBool(
			DirectFunctionCall2(numeric_ge, DirectFunctionCall1(numeric_abs, *value), limit)))
		return HF_KEY_INVALID;
	return HF_KEY_VALUE;
}

/* Reads a number, and steps over the separator after it. */
static int
next_field(const char **text)
{
	char *end;
	int field = (int) strtol(*text, &end, 10);

	*text = *end ? end + 1 : end;
	return field;
}

/* The text starts with DATE_PATTERN.  Days that do not exist roll over in some versions. */
static bool
read_date(const char **text, DateADT *date)
{
	int year = next_field(text);
	int month = next_field(text);
	int day = next_field(text);

	if (!g_date_valid_dmy(day, month, year))
		return false;
	*date = date2j(year, month, day) - POSTGRES_EPOCH_JDATE;
	return true;
}

static HfKeyReading
parse_date(const char *text, Datum *value)
{
	DateADT date;

	if (!hf_matches("^" DATE_PATTERN "$", text))
		return unparsed(text);
	if (!read_date(&text, &date))
		return HF_KEY_DOUBTFUL;
	*value = DateADTGetDatum(date);
	return HF_KEY_VALUE;
}

/* The text starts with DATE_PATTERN and TIME_PATTERN.  Nanoseconds are dropped. */
static bool
read_timestamp(const char *text, Timestamp *timestamp)
{
	const char *point = strchr(text, '.');
	DateADT date;
	int hour;
	int minute;
	int second;

	if (!read_date(&text, &date))
		return false;
	hour = next_field(&text);
	minute = next_field(&text);
	second = next_field(&text);
	*timestamp = date * USECS_PER_DAY + hour * USECS_PER_HOUR + minute * USECS_PER_MINUTE +
				 second * USECS_PER_SEC;
	for (int64 unit = USECS_PER_SEC / 10; point && g_ascii_isdigit(*++point); unit /= 10)
		*timestamp += (*point - '0') * unit;
	return hour < HOURS_PER_DAY && minute < MINS_PER_HOUR && second < SECS_PER_MINUTE;
}

static HfKeyReading
parse_timestamp(const char *text, Datum *value)
{
	Timestamp timestamp;

	if (!hf_matches("^" DATE_PATTERN TIME_PATTERN "$", text))
		return unparsed(text);
	if (!read_timestamp(text, &timestamp))
		return HF_KEY_DOUBTFUL;
	*value = TimestampGetDatum(timestamp);
	return HF_KEY_VALUE;
}

/* Hive writes the name of a zone after the time.  Without one, the reader's own would apply. */
static HfKeyReading
parse_zoned_timestamp(const char *text, Datum *value)
{
	Timestamp timestamp;
	pg_tz *zone;
	pg_time_t day_before;
	pg_time_t change;
	long offset;
	long next_offset;
	int ignored;
	int found;

	if (!hf_matches("^" DATE_PATTERN TIME_PATTERN " (UTC|GMT|[A-Za-z]+/[\\w/+-]+)$", text))
		return unparsed(text);
	zone = pg_tzset(strrchr(text, ' ') + 1);
	if (!zone || !read_timestamp(text, &timestamp))
		return HF_KEY_DOUBTFUL;

	/* A time that a change of clocks skips or repeats keeps the earlier offset, as in Java. */
	day_before = timestamptz_to_time_t(timestamp - USECS_PER_DAY);
	found =
		pg_next_dst_boundary(&day_before, &offset, &ignored, &change, &next_offset, &ignored, zone);
	if (found > 0 && timestamp >= time_t_to_timestamptz(change + Max(offset, next_offset)))
		offset = next_offset;
	*value = TimestampTzGetDatum(timestamp - offset * USECS_PER_SEC);
	return found < 0 ? HF_KEY_DOUBTFUL : HF_KEY_VALUE;
}

static Datum
make_bytes(const char *bytes)
{
	return PointerGetDatum(cstring_to_text(bytes));
}

/* Hive cuts a longer value, as an explicit cast does. */
static Datum
parse_string(const char *text, HfHiveType type)
{
	Datum value = make_bytes(hf_from_utf8(text));

	if (type.kind == HF_HIVE_STRING)
		return value;
	return DirectFunctionCall3(type.kind == HF_HIVE_CHAR ? bpchar : varchar, value,
							   Int32GetDatum(hf_hive_type_to_postgres(type).typmod),
							   BoolGetDatum(true));
}

HfKeyReading
hf_key_parse(const char *text, HfHiveType type, Datum *value)
{
	switch ((HfHiveKind) type.kind)
	{
		case HF_HIVE_BOOLEAN:
			*value = BoolGetDatum(pg_strcasecmp(text, "true") == 0);
			return hf_matches("^(?i)(true|false)$", text) ? HF_KEY_VALUE : HF_KEY_DOUBTFUL;
		case HF_HIVE_TINYINT:
		case HF_HIVE_SMALLINT:
		case HF_HIVE_INT:
		case HF_HIVE_BIGINT:
			return parse_integer(text, type.kind, value);
		case HF_HIVE_FLOAT:
		case HF_HIVE_DOUBLE:
			return parse_float(text, type.kind, value);
		case HF_HIVE_DECIMAL:
			return parse_decimal(text, type, value);
		case HF_HIVE_STRING:
		case HF_HIVE_VARCHAR:
		case HF_HIVE_CHAR:
			if (!g_utf8_validate(text, -1, NULL))
				return HF_KEY_DOUBTFUL;
			*value = parse_string(text, type);
			return HF_KEY_VALUE;
		case HF_HIVE_STRING_BYTES:
		case HF_HIVE_BINARY:
			*value = make_bytes(text);
			return g_utf8_validate(text, -1, NULL) ? HF_KEY_VALUE : HF_KEY_DOUBTFUL;
		case HF_HIVE_DATE:
			return parse_date(text, value);
		case HF_HIVE_TIMESTAMP:
			return parse_timestamp(text, value);
		case HF_HIVE_TIMESTAMPTZ:
			return parse_zoned_timestamp(text, value);
		default:
			break;
	}
	return HF_KEY_DOUBTFUL;
}

bool
hf_key_is_exact(const char *text, HfHiveType type, Datum value)
{
	if (type.kind == HF_HIVE_DECIMAL)
		return DatumGetBool(DirectFunctionCall2(numeric_eq, hf_numeric_parse(text), value));
	return (type.kind != HF_HIVE_VARCHAR && type.kind != HF_HIVE_CHAR) ||
		   g_utf8_strlen(text, -1) <= type.length;
}

static Datum
widen_integer(int64 number, Oid declared)
{
	if (declared == NUMERICOID)
		return NumericGetDatum(int64_to_numeric(number));
	return declared == INT4OID ? Int32GetDatum((int32) number) : Int64GetDatum(number);
}

Datum
hf_key_widen(Datum value, HfHiveType type, HfPgType declared)
{
	Oid own = hf_hive_type_to_postgres(type).oid;

	if (own == declared.oid && own != NUMERICOID)
		return value;

	if (own == INT2OID)
		value = widen_integer(DatumGetInt16(value), declared.oid);
	else if (own == INT4OID)
		value = widen_integer(DatumGetInt32(value), declared.oid);
	else if (own == INT8OID)
		value = widen_integer(DatumGetInt64(value), declared.oid);
	else if (own == FLOAT4OID)
		value = Float8GetDatum(DatumGetFloat4(value));
	else if (own == BPCHAROID)
		value = DirectFunctionCall1(rtrim1, value);

	if (declared.oid == NUMERICOID)
		value = DirectFunctionCall2(numeric, value, Int32GetDatum(declared.typmod));
	return value;
}

static bool
all_parse_plainly(List *texts, const char *pattern, HfHiveKind kind)
{
	ListCell *cell;
	Datum value;

	foreach(cell, texts)
		if (!hf_matches(pattern, lfirst(cell)) ||
			hf_key_parse(lfirst(cell), (HfHiveType){.kind = kind}, &value) != HF_KEY_VALUE)
			return false;
	return texts != NIL;
}

const char *
hf_key_infer_type(List *texts)
{
	const char *integer = "^(0|-?[1-9]\\d*)$";

	if (all_parse_plainly(texts, integer, HF_HIVE_INT))
		return "int";
	if (all_parse_plainly(texts, integer, HF_HIVE_BIGINT))
		return "bigint";
	return all_parse_plainly(texts, "^\\d{4}-\\d\\d-\\d\\d$", HF_HIVE_DATE) ? "date" : "string";
}
