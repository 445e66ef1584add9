/*
 * tablets.c
 *		Where a table's tablets are.
 *
 * ZooKeeper names the root tablet's server.  That tablet lists those of the metadata table,
 * which list all others.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "accumulo/scanner.h"
#include "accumulo/tablets.h"

static const HfAccumuloMethod split_method = {HF_SERVICE_TABLET, "splitTablet", 4, 1, 1};

static HfBytes
after(HfBytes row)
{
	return row.data ? hf_bytes_with(row, 0) : HF_NO_BYTES;
}

HfTablet *
hf_tablet_copy(const HfTablet *tablet)
{
	HfTablet *copy = palloc0(sizeof(HfTablet));

	if (tablet->previous_end.data)
		copy->previous_end = hf_bytes_copy(tablet->previous_end);
	if (tablet->end.data)
		copy->end = hf_bytes_copy(tablet->end);
	copy->keys = (HfKeyRange){after(copy->previous_end), after(copy->end)};
	copy->server = tablet->server ? pstrdup(tablet->server) : NULL;
	return copy;
}

static bool
is_named(HfBytes name, const char *text)
{
	return hf_bytes_equal(name, hf_bytes_of_string(text));
}

static char *
text_of(HfBytes bytes)
{
	return pnstrdup((const char *) bytes.data, bytes.size);
}

/* A row's key is "id;end row", or "id<" for the last tablet. */
static void
add_tablet(HfTablets *tablets, const HfRow *row)
{
	int length = (int) strlen(tablets->table_id);
	HfTablet tablet = {0};

	if (row->key.size <= length)
		hf_wire_malformed();
	if (row->key.data[length] == ';')
		tablet.end = hf_bytes_from(row->key, length + 1);
	for (const HfCell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		char *rest;

		if (is_named(cell->family, "loc"))
			tablet.server = text_of(cell->value);
		else if (is_named(cell->family, "file"))
		{
			tablets->bytes += strtod(text_of(cell->value), &rest);
			tablets->cells += *rest ? strtod(rest + 1, NULL) : 0;
		}
		else if (is_named(cell->family, "srv"))
			tablets->has_logical_time = cell->value.size > 0 && cell->value.data[0] == 'L';
		else if (cell->value.size > 0 && cell->value.data[0] != 0)
			tablet.previous_end = hf_bytes_from(cell->value, 1);
	}
	tablets->tablets = lappend(tablets->tablets, hf_tablet_copy(&tablet));
}

static int
compare_tablets(const ListCell *first, const ListCell *second)
{
	return hf_bytes_compare(((HfTablet *) lfirst(first))->keys.start,
							((HfTablet *) lfirst(second))->keys.start);
}

static HfCellName *
cell_name(const char *family, const char *qualifier)
{
	HfCellName *name = palloc(sizeof(HfCellName));

	*name = (HfCellName){hf_bytes_of_string(family), hf_bytes_of_string(qualifier), !qualifier[0]};
	return name;
}

static void
read_tablets(HfInstance *instance, HfTablets *tablets)
{
	HfBytes id = hf_bytes_of_string(tablets->table_id);
	HfAccumuloScan scan = {.instance = instance,
						   .table_id =
							   is_named(id, HF_METADATA_TABLE) ? HF_ROOT_TABLE : HF_METADATA_TABLE,
						   .cells = list_make4(cell_name("file", ""), cell_name("loc", ""),
											   cell_name("srv", "time"), cell_name("~tab", "~pr")),
						   .sessions = 1};
	HfAccumuloScanner *scanner;
	const HfAccumuloRow *row;

	tablets->tablets = NIL;
	tablets->bytes = tablets->cells = 0;
	if (is_named(id, HF_ROOT_TABLE))
	{
		tablets->tablets =
			list_make1(hf_tablet_copy(&(HfTablet){.server = hf_instance_root_server(instance)}));
		return;
	}
	scanner = hf_accumulo_scanner_open(
		&scan, list_make1(hf_key_range(hf_bytes_with(id, ';'), after(hf_bytes_with(id, '<')))));
	while ((row = hf_accumulo_scanner_next(scanner, true)))
		add_tablet(tablets, &row->newest);
	hf_accumulo_scanner_close(scanner);
	list_sort(tablets->tablets, compare_tablets);
}

static HfTablets *
remembered(const HfInstance *instance, const char *table_id)
{
	ListCell *cell;

	foreach(cell, instance->tablets)
	{
		if (strcmp(((HfTablets *) lfirst(cell))->table_id, table_id) == 0)
			return lfirst(cell);
	}
	return NULL;
}

const HfTablets *
hf_tablets_of(HfInstance *instance, const char *table_id)
{
	HfTablets *tablets = remembered(instance, table_id);
	MemoryContext caller = CurrentMemoryContext;
	HfRetry retry = {0};

	if (tablets)
		return tablets;
	MemoryContextSwitchTo(AllocSetContextCreate(caller, "hivefed tablets", ALLOCSET_SMALL_SIZES));
	tablets = palloc0(sizeof(HfTablets));
	*tablets = (HfTablets){pstrdup(table_id), CurrentMemoryContext};
	for (read_tablets(instance, tablets); !hf_parts_cover_all_keys(tablets->tablets);
		 read_tablets(instance, tablets))
		hf_tablets_relocate(instance, table_id, &retry, "The table's tablets leave a gap.");

	MemoryContextSwitchTo(instance->context);
	instance->tablets = lappend(instance->tablets, tablets);
	MemoryContextSetParent(tablets->context, instance->context);
	MemoryContextSwitchTo(caller);
	return tablets;
}

void
hf_tablets_forget(HfInstance *instance, const char *table_id)
{
	HfTablets *tablets = remembered(instance, table_id);

	if (!tablets)
		return;
	instance->tablets = list_delete_ptr(instance->tablets, tablets);
	MemoryContextDelete(tablets->context);
}

void
hf_tablets_relocate(HfInstance *instance, const char *table_id, HfRetry *retry, const char *failure)
{
	if (!hf_retry_wait(retry, instance->login))
		ereport(ERROR, (errcode(ERRCODE_CONNECTION_FAILURE),
						errmsg("gave up on Accumulo server \"%s\" after %d attempts",
							   instance->login->server_name, retry->attempts + 1),
						errdetail_internal("%s", failure),
						errhint("Option \"retry_timeout\" says how long to try.")));
	hf_instance_require_online(instance, table_id);
	hf_tablets_forget(instance, table_id);
}

const HfTablet *
hf_tablet_of(HfInstance *instance, const char *table_id, HfBytes row)
{
	List *tablets = hf_tablets_of(instance, table_id)->tablets;

	return list_nth(tablets, hf_part_position(tablets, row));
}

void
hf_put_extent(StringInfo out, const char *table_id, const HfTablet *tablet)
{
	hf_put_binary_field(out, 1, hf_bytes_of_string(table_id));
	if (tablet->end.data)
		hf_put_binary_field(out, 2, tablet->end);
	if (tablet->previous_end.data)
		hf_put_binary_field(out, 3, tablet->previous_end);
	hf_put_stop(out);
}

/* NULL if the server took the request, else why not. */
static const char *
split_tablet(HfInstance *instance, const char *table_id, const HfTablet *tablet, HfBytes key)
{
	HfLink *link = hf_link_take(instance, tablet->server);
	StringInfo out = hf_link_begin(link, &split_method);
	const char *failure;
	HfBytes result;

	hf_put_field(out, 2, HF_WIRE_STRUCT);
	hf_put_extent(out, table_id, tablet);
	hf_put_binary_field(out, 3, key);
	hf_link_send(link);
	failure = hf_link_receive(link, &result) ? NULL : pstrdup(link->failure);
	hf_link_release(link);
	return failure;
}

static bool
is_boundary(const HfTablet *tablet, HfBytes key)
{
	return key.size == 0 || (tablet->end.data && hf_bytes_equal(tablet->end, key));
}

/* Each round asks for the missing splits, and the next confirms them from the metadata. */
void
hf_tablets_split(HfInstance *instance, const char *table_id, const HfBytes *keys, int count,
				 bool *existed)
{
	HfRetry retry = {0};

	hf_tablets_forget(instance, table_id);
	for (int i = 0; i < count; i++)
		existed[i] = is_boundary(hf_tablet_of(instance, table_id, keys[i]), keys[i]);
	for (int before = count + 1;;)
	{
		const char *failure = NULL;
		int missing = 0;

		for (int i = 0; i < count; i++)
		{
			HfTablet rest = *hf_tablet_of(instance, table_id, keys[i]);

			if (is_boundary(&rest, keys[i]))
				continue;
			missing++;
			if (i > 0 && keys[i - 1].size > 0 &&
				hf_bytes_compare(keys[i - 1], rest.keys.start) >= 0)
				rest.previous_end = keys[i - 1];
			if (!failure)
				failure = rest.server ? split_tablet(instance, table_id, &rest, keys[i])
									  : HF_UNHOSTED_TABLET;
		}
		if (missing == 0)
			return;
		if (missing < before)
		{
			ereport(NOTICE, (errmsg("%d of %d tablets are yet to be confirmed", missing, count)));
			retry.attempts = 0;
		}
		before = missing;
		hf_tablets_relocate(instance, table_id, &retry,
							failure ? failure : "A split has not been recorded.");
	}
}
