/*
 * datum.c
 *		Scalars as PostgreSQL stores them within an array or a jsonb.
 */
#include "engine/datum.h"

#include <math.h>

#include "engine/numeric.h"
#include "engine/text_values.h"
#include "engine/types.h"

#define NUMERIC_LONG_NEGATIVE 0x4000

uint32_t
hf_datum_type_oid(HfHiveType type)
{
	static const uint32_t oids[] = {
		[HF_HIVE_BOOLEAN] = 16,		 [HF_HIVE_TINYINT] = 21,   [HF_HIVE_SMALLINT] = 21,
		[HF_HIVE_INT] = 23,			 [HF_HIVE_BIGINT] = 20,	   [HF_HIVE_FLOAT] = 700,
		[HF_HIVE_DOUBLE] = 701,		 [HF_HIVE_DECIMAL] = 1700, [HF_HIVE_STRING] = 25,
		[HF_HIVE_VARCHAR] = 1043,	 [HF_HIVE_CHAR] = 1042,	   [HF_HIVE_STRING_BYTES] = 17,
		[HF_HIVE_BINARY] = 17,		 [HF_HIVE_DATE] = 1082,	   [HF_HIVE_TIMESTAMP] = 1114,
		[HF_HIVE_TIMESTAMPTZ] = 1184};

	return oids[type.kind];
}

/* The varlena starts at "start", with room for its header. */
static void
end_varlena(HfBuffer *out, size_t start)
{
	uint32_t header = (uint32_t) (out->length - start) << 2;

	memcpy(out->bytes + start, &header, sizeof(header));
}

static void
write_decimal(HfBuffer *out, HfInt128 value, int scale)
{
	size_t start = out->length;
	uint8_t *room = (uint8_t *) hf_buffer_reserve(out, sizeof(uint32_t) + HF_NUMERIC_MAX_SIZE);

	/* Its one-byte header lands in the last of our four. */
	out->length += hf_numeric_write(room + sizeof(uint32_t) - 1, value, scale) - room;
	end_varlena(out, start);
}

static HfShortest
shortest(HfHiveType type, double value)
{
	return hf_shortest_digits(value, type.kind == HF_HIVE_FLOAT);
}

/* In a numeric's long form, since the short one has too few bits for the exponent. */
static void
write_real(HfBuffer *out, HfShortest number)
{
	int groups = (int) hf_floor_divide(number.exponent + 3, 4);
	uint8_t packed[HF_NUMERIC_MAX_SIZE];
	size_t digits_length =
		hf_numeric_write(packed, number.digits, 4 * groups - number.exponent) - (packed + 3);
	int weight = (int8_t) (packed[1] << 1) / 2;
	size_t start = out->length;
	int16_t header[] = {(number.digits < 0 ? NUMERIC_LONG_NEGATIVE : 0) | MAX(-number.exponent, 0),
						weight + groups};

	hf_buffer_extend(out, sizeof(uint32_t));
	hf_buffer_append(out, header, sizeof(header));
	hf_buffer_append(out, packed + 3, digits_length);
	end_varlena(out, start);
}

static void
write_repeated(HfBuffer *out, char byte, size_t count)
{
	memset(hf_buffer_extend(out, count), byte, count);
}

static void
write_word(HfBuffer *out, const char *word)
{
	hf_buffer_append(out, word, strlen(word));
}

static void
write_string(HfBuffer *out, HfHiveType type, HfText text)
{
	size_t padding = type.kind == HF_HIVE_CHAR ? type.length : 0;

	for (uint32_t i = 0; i < text.length && padding > 0; i++)
		padding -= (text.bytes[i] & 0xC0) != 0x80;
	hf_buffer_append(out, text.bytes, text.length);
	write_repeated(out, ' ', padding);
}

void
hf_datum_write_element(HfBuffer *out, HfHiveType type, const HfBound *value)
{
	size_t start = out->length;
	HfBound shifted = *value;

	if (type.kind == HF_HIVE_DECIMAL)
		write_decimal(out, value->integer, (int) type.scale);
	else if (hf_type_is_bytes(type))
	{
		hf_buffer_extend(out, sizeof(uint32_t));
		write_string(out, type, value->text);
		end_varlena(out, start);
	}
	else
	{
		if (type.kind == HF_HIVE_DATE || hf_type_is_timestamp(type))
			shifted.integer -= type.kind == HF_HIVE_DATE ? HF_EPOCH_DAYS : HF_EPOCH_MICROSECONDS;
		hf_value_store(type, hf_buffer_extend(out, hf_type_width(type)), 0, &shifted);
		return;
	}
	write_repeated(out, 0, (start - out->length) % sizeof(uint32_t));
}

/* value / 10^scale, with zeros in front to make at least "fewest" digits before the point. */
static void
write_digits(HfBuffer *out, HfInt128 value, int scale, int fewest)
{
	unsigned __int128 rest = value < 0 ? -(unsigned __int128) value : (unsigned __int128) value;
	char reversed[HF_MAX_DECIMAL_DIGITS + 1];
	char *at = hf_buffer_reserve(out, sizeof(reversed) + ABS(scale) + fewest + strlen("-."));
	int count = 0;

	for (; rest > UINT64_MAX; rest /= 10)
		reversed[count++] = (char) ('0' + rest % 10);
	for (uint64_t low = rest; low > 0; low /= 10)
		reversed[count++] = (char) ('0' + low % 10);
	if (value < 0)
		*at++ = '-';
	for (int i = MAX(count, MAX(scale, 0) + fewest); i > 0; i--)
	{
		if (i == scale)
			*at++ = '.';
		*at++ = (char) (i <= count ? reversed[i - 1] : '0');
	}
	for (int i = scale; i < 0; i++)
		*at++ = '0';
	out->length = at - out->bytes;
}

static void
write_field(HfBuffer *out, const char *before, int64_t value)
{
	write_word(out, before);
	write_digits(out, value, 0, 2);
}

static void
write_time(HfBuffer *out, int64_t micros)
{
	int64_t seconds = micros % G_TIME_SPAN_MINUTE;
	int scale = 6;

	for (; scale > 0 && seconds % 10 == 0; scale--)
		seconds /= 10;
	write_field(out, "T", micros / G_TIME_SPAN_HOUR);
	write_field(out, ":", micros / G_TIME_SPAN_MINUTE % 60);
	write_word(out, ":");
	write_digits(out, seconds, scale, 2);
}

static void
write_moment(HfBuffer *out, HfHiveType type, int64_t value)
{
	int64_t day = type.kind == HF_HIVE_DATE ? value : hf_floor_divide(value, HF_MICROS_PER_DAY);

	/* GDate starts with year 1, and the calendar repeats every 400 years. */
	int64_t since_year_one = day + 719162;
	int64_t cycles = hf_floor_divide(since_year_one, HF_DAYS_PER_400_YEARS);
	int64_t year;
	GDate date;

	g_date_clear(&date, 1);
	g_date_set_julian(&date, since_year_one - cycles * HF_DAYS_PER_400_YEARS + 1);
	year = g_date_get_year(&date) + 400 * cycles;
	write_digits(out, year > 0 ? year : 1 - year, 0, 4);
	write_field(out, "-", g_date_get_month(&date));
	write_field(out, "-", g_date_get_day(&date));
	if (type.kind != HF_HIVE_DATE)
		write_time(out, value - day * HF_MICROS_PER_DAY);
	write_word(out, type.kind == HF_HIVE_TIMESTAMPTZ ? "+00:00" : "");
	write_word(out, year > 0 ? "" : " BC");
}

static void
write_hexadecimal(HfBuffer *out, HfText bytes)
{
	write_word(out, "\\x");
	for (uint32_t i = 0; i < bytes.length; i++)
	{
		char *pair = hf_buffer_extend(out, 2);

		pair[0] = "0123456789abcdef"[(uint8_t) bytes.bytes[i] >> 4];
		pair[1] = "0123456789abcdef"[bytes.bytes[i] & 15];
	}
}

void
hf_datum_write_text(HfBuffer *out, HfHiveType type, const HfBound *value)
{
	if (hf_type_is_text(type))
		write_string(out, type, value->text);
	else if (hf_type_is_bytes(type))
		write_hexadecimal(out, value->text);
	else if (type.kind == HF_HIVE_BOOLEAN)
		write_word(out, value->integer ? "true" : "false");
	else if (type.kind == HF_HIVE_DATE || hf_type_is_timestamp(type))
		write_moment(out, type, (int64_t) value->integer);
	else if (!hf_type_is_real(type))
		write_digits(out, value->integer, (int) type.scale, 1);
	else if (isfinite(value->real))
	{
		HfShortest number = shortest(type, value->real);

		write_digits(out, number.digits, -number.exponent, 1);
	}
	else
		write_word(out, isnan(value->real) ? "NaN" : value->real > 0 ? "Infinity" : "-Infinity");
}

HfJsonKind
hf_datum_json_kind(HfHiveType type, const HfBound *value)
{
	if (type.kind == HF_HIVE_BOOLEAN)
		return value->integer ? HF_JSON_TRUE : HF_JSON_FALSE;
	if (hf_type_is_real(type))
		return isfinite(value->real) ? HF_JSON_NUMERIC : HF_JSON_STRING;
	return hf_type_is_integer(type) || type.kind == HF_HIVE_DECIMAL ? HF_JSON_NUMERIC
																	: HF_JSON_STRING;
}

void
hf_datum_write_json(HfBuffer *out, HfHiveType type, const HfBound *value)
{
	HfJsonKind kind = hf_datum_json_kind(type, value);

	if (kind == HF_JSON_STRING)
		hf_datum_write_text(out, type, value);
	else if (kind == HF_JSON_NUMERIC && hf_type_is_real(type))
		write_real(out, shortest(type, value->real));
	else if (kind == HF_JSON_NUMERIC)
		write_decimal(out, value->integer, (int) type.scale);
}

char *
hf_json_quote(char *out, HfText text, const char *digits)
{
	static const char letters[] = {['"'] = '"',	 ['\\'] = '\\', ['\b'] = 'b', ['\t'] = 't',
								   ['\n'] = 'n', ['\f'] = 'f',	['\r'] = 'r'};

	*out++ = '"';
	for (uint32_t i = 0; i < text.length; i++)
	{
		uint8_t byte = text.bytes[i];

		if (byte < sizeof(letters) && letters[byte])
			out = mempcpy(out, (char[]){'\\', letters[byte]}, 2);
		else if (byte < ' ')
			out = mempcpy(stpcpy(out, "\\u00"), (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
		else
			*out++ = (char) byte;
	}
	*out++ = '"';
	return out;
}
