/*
 * scan.c
 *		What a scan asks the tablet servers for.
 */
#include "postgres.h"

#include "accumulo/scan.h"

#define ITERATORS "org.apache.accumulo.core.iterators."

/* Above any that a table is likely to have, so that those see cells. */
#define FIRST_PRIORITY 1000000
#define FIRST_FILTER 2

static const HfAccumuloMethod authorizations_method = {HF_SERVICE_CLIENT, "getUserAuthorizations",
													   3, 4, 1};

static bool
has_whole_family(List *cells, HfBytes family)
{
	ListCell *cell;

	foreach(cell, cells)
	{
		if (((HfCellName *) lfirst(cell))->is_prefix &&
			hf_bytes_equal(((HfCellName *) lfirst(cell))->family, family))
			return true;
	}
	return false;
}

static void
put_cells(StringInfo out, List *cells)
{
	ListCell *cell;

	hf_put_list_field(out, 3, list_length(cells), HF_WIRE_STRUCT);
	foreach(cell, cells)
	{
		const HfCellName *name = lfirst(cell);

		hf_put_binary_field(out, 1, name->family);
		if (!has_whole_family(cells, name->family))
			hf_put_binary_field(out, 2, name->qualifier);
		hf_put_stop(out);
	}
}

static HfBytes
iterator_name(int position)
{
	return hf_bytes_of_string(psprintf("hivefed%d", position));
}

static void
put_iterator(StringInfo out, int position, const char *class_name)
{
	hf_put_integer_field(out, 1, HF_WIRE_I32, FIRST_PRIORITY + position);
	hf_put_binary_field(out, 2, hf_bytes_of_string(class_name));
	hf_put_binary_field(out, 3, iterator_name(position));
	hf_put_stop(out);
}

static void
put_iterators(StringInfo out, const HfAccumuloScan *scan)
{
	List *patterns = scan->patterns;

	hf_put_list_field(out, 4, scan->without_values + 1 + list_length(patterns), HF_WIRE_STRUCT);
	if (scan->without_values)
		put_iterator(out, 0, ITERATORS "SortedKeyIterator");
	put_iterator(out, 1, ITERATORS "user.WholeRowIterator");
	for (int i = 0; i < list_length(patterns); i++)
		put_iterator(out, FIRST_FILTER + i, ITERATORS "user.RegExFilter");

	hf_put_field(out, 5, HF_WIRE_MAP);
	hf_put_map(out, list_length(patterns), HF_WIRE_BINARY, HF_WIRE_MAP);
	for (int i = 0; i < list_length(patterns); i++)
	{
		const char *options[] = {"valueRegex", list_nth(patterns, i), "matchSubstring", "true",
								 "encoding",   "ISO-8859-1"};

		hf_put_binary(out, iterator_name(FIRST_FILTER + i));
		hf_put_map(out, lengthof(options) / 2, HF_WIRE_BINARY, HF_WIRE_BINARY);
		for (size_t j = 0; j < lengthof(options); j++)
			hf_put_binary(out, hf_bytes_of_string(options[j]));
	}
}

void
hf_put_scan(StringInfo out, const HfAccumuloScan *scan, int tablets)
{
	ListCell *cell;

	put_cells(out, scan->cells);
	put_iterators(out, scan);
	hf_put_list_field(out, 6, list_length(scan->authorizations), HF_WIRE_BINARY);
	foreach(cell, scan->authorizations)
		hf_put_binary(out, hf_bytes_of_datum(PointerGetDatum(lfirst(cell))));
	hf_put_bool_field(out, 7, false);
	hf_put_integer_field(out, 10, HF_WIRE_I64, PG_INT64_MAX);
	hf_put_field(out, 2, HF_WIRE_MAP);
	hf_put_map(out, tablets, HF_WIRE_STRUCT, HF_WIRE_LIST);
}

/* The first key of a row. */
static void
put_bound(StringInfo out, int id, HfBytes row)
{
	if (row.size == 0)
		return;
	hf_put_field(out, id, HF_WIRE_STRUCT);
	for (int part = 1; part <= 4; part++)
		hf_put_binary_field(out, part, part == 1 ? row : HF_NO_BYTES);
	hf_put_integer_field(out, 5, HF_WIRE_I64, PG_INT64_MAX);
	hf_put_stop(out);
}

void
hf_put_scanned_ranges(StringInfo out, const HfAccumuloScan *scan, const HfTablet *tablet,
					  List *ranges)
{
	ListCell *cell;

	hf_put_extent(out, scan->table_id, tablet);
	hf_put_list(out, list_length(ranges), HF_WIRE_STRUCT);
	foreach(cell, ranges)
	{
		const HfKeyRange *range = lfirst(cell);

		put_bound(out, 1, range->start);
		put_bound(out, 2, range->stop);
		hf_put_bool_field(out, 3, true);
		hf_put_bool_field(out, 4, false);
		hf_put_bool_field(out, 5, range->start.size == 0);
		hf_put_bool_field(out, 6, range->stop.size == 0);
		hf_put_stop(out);
	}
}

List *
hf_accumulo_user_authorizations(HfInstance *instance)
{
	HfRetry retry = {0};

	for (;;)
	{
		const HfTablet *root = linitial(hf_tablets_of(instance, HF_ROOT_TABLE)->tablets);
		HfLink *link = root->server ? hf_link_take(instance, root->server) : NULL;
		List *authorizations = NIL;
		const char *failure;
		HfBytes in;

		if (!link)
		{
			hf_tablets_relocate(instance, HF_ROOT_TABLE, &retry, HF_UNHOSTED_TABLET);
			continue;
		}
		hf_put_binary_field(hf_link_begin(link, &authorizations_method), 2,
							hf_bytes_of_string(instance->user ? instance->user : ""));
		hf_link_send(link);
		for (int left = hf_link_receive(link, &in) ? hf_take_list(&in, HF_WIRE_BINARY) : 0;
			 left > 0; left--)
			authorizations =
				lappend(authorizations, DatumGetPointer(hf_bytes_to_datum(hf_take_binary(&in))));
		failure = link->failure ? pstrdup(link->failure) : NULL;
		hf_link_release(link);
		if (!failure)
			return authorizations;
		hf_tablets_relocate(instance, HF_ROOT_TABLE, &retry, failure);
	}
}
