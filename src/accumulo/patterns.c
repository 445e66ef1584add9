/*
 * patterns.c
 *		Conditions on values, as regular expressions on WholeRowIterator's form of a row.
 *
 * No stock iterator compares typed values.  In that form a cell is its family, qualifier and
 * label, each after a four-byte length, then eight bytes of time, and its value after a length.
 */
#include "postgres.h"

#include "accumulo/patterns.h"

#define MAX_SPANS 64
#define MAX_VALUE_BYTES 256
#define MAX_RANGE_WIDTH 8

static void
put_bytes(StringInfo pattern, HfBytes bytes)
{
	for (int i = 0; i < bytes.size; i++)
		appendStringInfo(pattern, "\\x%02x", bytes.data[i]);
}

static void
put_length(StringInfo pattern, int length)
{
	StringInfo bytes = makeStringInfo();

	hf_append_big_endian(bytes, length, sizeof(int32));
	put_bytes(pattern, hf_bytes_of_buffer(bytes));
}

static void
put_sized(StringInfo pattern, HfBytes bytes)
{
	put_length(pattern, bytes.size);
	put_bytes(pattern, bytes);
}

/* Strings of this width from low to high.  A bound is NULL once earlier bytes have cleared it. */
static void
put_between(StringInfo pattern, const uint8 *low, const uint8 *high, int width)
{
	int first = low && width > 0 ? low[0] : -1;
	int last = high && width > 0 ? high[0] : 256;
	const char *separator = "";

	if (width == 0)
		return;
	appendStringInfoString(pattern, "(?:");
	if (low)
	{
		appendStringInfo(pattern, "\\x%02x", first);
		put_between(pattern, low + 1, high && first == last ? high + 1 : NULL, width - 1);
		separator = "|";
	}
	if (high && first < last)
	{
		appendStringInfo(pattern, "%s\\x%02x", separator, last);
		put_between(pattern, NULL, high + 1, width - 1);
		separator = "|";
	}
	if (first + 1 < last)
		appendStringInfo(pattern, "%s[\\x%02x-\\x%02x]", separator, first + 1, last - 1);
	appendStringInfoChar(pattern, ')');
}

static const uint8 *
padded(HfBytes bound, int width, uint8 filler)
{
	uint8 *bytes = memset(palloc(width), filler, width);

	return bound.data ? memcpy(bytes, bound.data, Min(bound.size, width)) : bytes;
}

/* What all values of the span begin with. */
static HfBytes
common_prefix(const HfSpan *span)
{
	HfBytes prefix = {span->low.data, 0};

	if (!span->low.data || !span->high.data)
		return HF_NO_BYTES;
	if (span->excludes_high && hf_bytes_equal(span->high, hf_prefix_stop(span->low)))
		prefix = span->low;
	while (prefix.size < Min(span->low.size, span->high.size) &&
		   span->low.data[prefix.size] == span->high.data[prefix.size])
		prefix.size++;
	prefix.size = Min(prefix.size, MAX_VALUE_BYTES);
	return prefix;
}

static bool
put_span(StringInfo pattern, const HfSpan *span, int width)
{
	if (hf_span_is_point(span) && span->low.size <= MAX_VALUE_BYTES)
		put_sized(pattern, span->low);
	else if (width > 0 && width <= MAX_RANGE_WIDTH)
	{
		put_length(pattern, width);
		put_between(pattern, padded(span->low, width, 0), padded(span->high, width, 0xFF), width);
	}
	else if (common_prefix(span).size > 0)
	{
		appendStringInfoString(pattern, ".{4}");
		put_bytes(pattern, common_prefix(span));
	}
	else
		return false;
	return true;
}

char *
hf_accumulo_pattern(const HfRestriction *restriction)
{
	const HfPlacement *placement = restriction->placement;
	StringInfo pattern = makeStringInfo();
	List *spans;
	ListCell *cell;

	if (placement->kind != HF_IN_CELL || restriction->domain->null_allowed ||
		!hf_domain_spans(placement->codec, restriction->domain, &spans) || !spans ||
		list_length(spans) > MAX_SPANS)
		return NULL;

	appendStringInfoString(pattern, "(?s)");
	put_sized(pattern, placement->cell.family);
	put_sized(pattern, placement->cell.qualifier);

	/* An expression cannot skip a label by its length, so a cell that has one passes. */
	appendStringInfoString(pattern, "(?:(?!\\x00{4})|.{12}(?:");
	foreach(cell, spans)
	{
		if (foreach_current_index(cell) > 0)
			appendStringInfoChar(pattern, '|');
		if (!put_span(pattern, lfirst(cell), placement->codec->width))
			return NULL;
	}
	appendStringInfoString(pattern, "))");
	return pattern->data;
}
