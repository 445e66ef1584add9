/*
 * ranges.c
 *		Sets of row keys, as lists of ranges.
 */
#include "postgres.h"

#include "cells/ranges.h"

HfKeyRange *
hf_key_range(HfBytes start, HfBytes stop)
{
	HfKeyRange *range = palloc(sizeof(HfKeyRange));

	range->start = start;
	range->stop = stop;
	return range;
}

bool
hf_key_range_is_one_key(const HfKeyRange *range)
{
	return range->start.size > 0 && range->stop.size == range->start.size + 1 &&
		   range->stop.data[range->start.size] == 0 &&
		   hf_bytes_start_with(range->stop, range->start);
}

static int
compare_starts(const ListCell *a, const ListCell *b)
{
	return hf_bytes_compare(((HfKeyRange *) lfirst(a))->start, ((HfKeyRange *) lfirst(b))->start);
}

List *
hf_key_ranges_normalize(List *ranges)
{
	List *result = NIL;
	HfKeyRange *last = NULL;
	ListCell *cell;

	list_sort(ranges, compare_starts);
	foreach(cell, ranges)
	{
		HfKeyRange *range = lfirst(cell);

		if (!hf_key_before(range->start, range->stop))
			continue;
		if (!last || (last->stop.size > 0 && hf_bytes_compare(last->stop, range->start) < 0))
		{
			last = range;
			result = lappend(result, range);
		}
		else if (last->stop.size > 0 && hf_key_before(last->stop, range->stop))
			last->stop = range->stop;
	}
	return result;
}

/* Of the first range that ends after the key; their number if none does. */
int
hf_part_position(List *parts, HfBytes key)
{
	int low = 0;

	for (int high = list_length(parts); low < high;)
	{
		int middle = (low + high) / 2;

		if (hf_key_before(key, ((HfKeyRange *) list_nth(parts, middle))->stop))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

List *
hf_key_ranges_within(List *ranges, HfKeyRange bounds)
{
	List *result = NIL;

	for (int i = hf_part_position(ranges, bounds.start); i < list_length(ranges); i++)
	{
		HfKeyRange range = *(HfKeyRange *) list_nth(ranges, i);

		if (!hf_key_before(range.start, bounds.stop))
			break;
		if (hf_bytes_compare(range.start, bounds.start) < 0)
			range.start = bounds.start;
		if (bounds.stop.size > 0 && hf_key_before(bounds.stop, range.stop))
			range.stop = bounds.stop;
		result = lappend(result, hf_key_range(range.start, range.stop));
	}
	return result;
}

bool
hf_parts_cover_all_keys(List *parts)
{
	HfBytes next = HF_NO_BYTES;
	ListCell *cell;

	foreach(cell, parts)
	{
		const HfKeyRange *keys = lfirst(cell);

		if (!hf_bytes_equal(keys->start, next) ||
			(keys->stop.size == 0) != (cell == list_last_cell(parts)))
			return false;
		next = keys->stop;
	}
	return parts != NIL;
}

List *
hf_key_ranges_divide(List *ranges, List *parts)
{
	List *shares = NIL;

	for (int next = 0, position = -1; next < list_length(ranges);)
	{
		HfShare *share = palloc(sizeof(HfShare));
		int first = hf_part_position(parts, ((HfKeyRange *) list_nth(ranges, next))->start);
		const HfKeyRange *keys;

		position = Max(position + 1, first);
		share->part = keys = list_nth(parts, position);
		share->ranges = hf_key_ranges_within(
			ranges, (HfKeyRange){hf_bytes_copy(keys->start), hf_bytes_copy(keys->stop)});
		shares = lappend(shares, share);
		next = keys->stop.size > 0 ? hf_part_position(ranges, keys->stop) : list_length(ranges);
	}
	return shares;
}

static void
pack_bytes(StringInfo packed, HfBytes bytes)
{
	hf_append_big_endian(packed, bytes.size, sizeof(int32));
	hf_bytes_append(packed, bytes);
}

bytea *
hf_key_ranges_pack(List *ranges)
{
	StringInfoData packed;
	ListCell *cell;

	initStringInfo(&packed);
	appendStringInfoSpaces(&packed, VARHDRSZ);
	foreach(cell, ranges)
	{
		pack_bytes(&packed, ((HfKeyRange *) lfirst(cell))->start);
		pack_bytes(&packed, ((HfKeyRange *) lfirst(cell))->stop);
	}
	SET_VARSIZE(packed.data, packed.len);
	return (bytea *) packed.data;
}

static HfBytes
unpack_bytes(HfBytes *rest)
{
	HfBytes bytes = {rest->data + sizeof(int32), (int) hf_big_endian(rest->data, sizeof(int32))};

	*rest = hf_bytes_from(*rest, (int) sizeof(int32) + bytes.size);
	return bytes;
}

List *
hf_key_ranges_unpack(const bytea *packed)
{
	List *ranges = NIL;

	for (HfBytes rest = hf_bytes_of_datum(PointerGetDatum(packed)); rest.size > 0;)
	{
		HfBytes start = unpack_bytes(&rest);

		ranges = lappend(ranges, hf_key_range(start, unpack_bytes(&rest)));
	}
	return ranges;
}
