/*
 * scanner.c
 *		Reads whole rows from several tablets at once, each row once, in no order.
 *
 * The stock WholeRowIterator makes each row one entry.  So a row is read in isolation and
 * never arrives in pieces, and a server has far fewer entries to encode.  After any failure,
 * each tablet is read on from the last row that it gave.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "accumulo/scanner.h"
#include "core/names.h"

static const HfAccumuloMethod start_method = {HF_SERVICE_SCAN, "startMultiScan", 8, 1, 1};
static const HfAccumuloMethod continue_method = {HF_SERVICE_SCAN, "continueMultiScan", 2};
static const HfAccumuloMethod close_method = {HF_SERVICE_SCAN, "closeMultiScan", 2};

/* What is wanted of one tablet. */
typedef struct Part
{
	HfTablet *tablet;
	List *ranges;
	StringInfoData resume; /* the first key that is not read yet */
} Part;

typedef struct Session
{
	const char *server;
	List *parts;
	bool only_keys;
	HfLink *link; /* NULL until it starts */
	int64 id;
} Session;

struct HfAccumuloScanner
{
	const HfAccumuloScan *scan;
	MemoryContext context;
	HfCounters own_counters;
	int64 *counters;

	List *unplaced; /* ranges */
	List *waiting;	/* Sessions */
	List *running;	/* the one that answered longest ago first */
	HfRetry retry;
	const char *failure; /* why some ranges are unplaced again; NULL at the start */

	/* The reply that rows are taken from. */
	StringInfoData reply;
	HfBytes entries;
	int nentries;
	HfAccumuloRow row;
};

/* An entry's key may leave out a row that repeats the last one's, which no entry here does. */
static void
take_entry(HfBytes *in, HfBytes *key, HfBytes *value)
{
	HfWireField field = {0};

	*key = *value = (HfBytes){0};
	while (hf_take_field(in, &field))
	{
		if (hf_field_is(&field, 1, HF_WIRE_STRUCT))
		{
			*key = hf_find_field(*in, 1, HF_WIRE_BINARY);
			*key = hf_take_binary(key);
		}
		if (hf_field_is(&field, 2, HF_WIRE_BINARY))
			*value = hf_take_binary(in);
		else
			hf_skip_value(in, field.type);
	}
	if (!key->data)
		hf_wire_malformed();
}

static bool
are_keys(List *ranges)
{
	ListCell *cell;

	foreach(cell, ranges)
	{
		if (!hf_key_range_is_one_key(lfirst(cell)))
			return false;
	}
	return true;
}

/* Single keys on one server share a session; a range gets its own. */
static void
add_part(HfAccumuloScanner *scanner, const HfTablet *tablet, List *ranges)
{
	Part *part = palloc(sizeof(Part));
	bool only_keys = are_keys(ranges);
	Session *session = NULL;
	ListCell *cell;

	*part = (Part){hf_tablet_copy(tablet), ranges};
	initStringInfo(&part->resume);
	foreach(cell, only_keys ? scanner->waiting : NIL)
	{
		if (((Session *) lfirst(cell))->only_keys &&
			strcmp(((Session *) lfirst(cell))->server, tablet->server) == 0)
			session = lfirst(cell);
	}
	if (!session)
	{
		session = palloc(sizeof(Session));
		*session = (Session){part->tablet->server, NIL, only_keys};
		scanner->waiting = lappend(scanner->waiting, session);
	}
	session->parts = lappend(session->parts, part);
}

static void
place_ranges(HfAccumuloScanner *scanner)
{
	const HfAccumuloScan *scan = scanner->scan;
	List *ranges =
		scanner->failure ? hf_key_ranges_normalize(scanner->unplaced) : scanner->unplaced;
	ListCell *cell;

	if (scanner->failure)
	{
		scanner->counters[HF_ACCUMULO_RETRIES]++;
		hf_tablets_relocate(scan->instance, scan->table_id, &scanner->retry, scanner->failure);
	}
	scanner->unplaced = NIL;
	foreach(cell,
			hf_key_ranges_divide(ranges, hf_tablets_of(scan->instance, scan->table_id)->tablets))
	{
		const HfShare *share = lfirst(cell);
		const HfTablet *tablet = share->part;

		if (tablet->server)
			add_part(scanner, tablet, share->ranges);
		else
		{
			scanner->unplaced = list_concat(scanner->unplaced, share->ranges);
			scanner->failure = HF_UNHOSTED_TABLET;
		}
	}
}

static void
start_session(HfAccumuloScanner *scanner, Session *session)
{
	const HfAccumuloScan *scan = scanner->scan;
	StringInfo out;
	ListCell *cell;

	session->link = hf_link_take(scan->instance, session->server);
	out = hf_link_begin(session->link, &start_method);
	hf_put_scan(out, scan, list_length(session->parts));
	foreach(cell, session->parts)
		hf_put_scanned_ranges(out, scan, ((Part *) lfirst(cell))->tablet,
							  ((Part *) lfirst(cell))->ranges);
	hf_link_send(session->link);
	scanner->running = lappend(scanner->running, session);
	scanner->counters[HF_ACCUMULO_SESSIONS]++;
}

static void
send_for_session(const Session *session, const HfAccumuloMethod *method)
{
	hf_put_integer_field(hf_link_begin(session->link, method), 1, HF_WIRE_I64, session->id);
	hf_link_send(session->link);
}

/* With a failure, what it has not read is placed again. */
static void
end_session(HfAccumuloScanner *scanner, Session *session, const char *failure)
{
	ListCell *cell;

	foreach(cell, failure ? session->parts : NIL)
	{
		const Part *part = lfirst(cell);

		scanner->unplaced = list_concat(
			scanner->unplaced,
			hf_key_ranges_within(part->ranges,
								 (HfKeyRange){hf_bytes_of_buffer(&part->resume), HF_NO_BYTES}));
		scanner->failure = pstrdup(failure);
	}
	if (!session->link->failure)
	{
		send_for_session(session, &close_method);
		session->link->unwanted_replies++;
	}
	hf_link_release(session->link);
	scanner->running = list_delete_ptr(scanner->running, session);
}

/* Takes the list of entries, and notes how far each tablet has come. */
static void
take_entries(HfAccumuloScanner *scanner, const Session *session, HfBytes *in)
{
	Part *part = linitial(session->parts);

	scanner->nentries = hf_take_list(in, HF_WIRE_STRUCT);
	scanner->entries = *in;
	for (int i = 0; i < scanner->nentries; i++)
	{
		HfBytes key;
		HfBytes value;

		take_entry(in, &key, &value);
		for (int j = 0; hf_bytes_compare(key, part->tablet->keys.start) < 0 ||
						!hf_key_before(key, part->tablet->keys.stop);
			 j++)
		{
			if (j == list_length(session->parts))
				hf_wire_malformed();
			part = list_nth(session->parts, j);
		}
		if (hf_bytes_compare(key, hf_bytes_of_buffer(&part->resume)) < 0)
			hf_wire_malformed();
		resetStringInfo(&part->resume);
		hf_bytes_append(&part->resume, key);
		appendStringInfoCharMacro(&part->resume, '\0');
	}
}

static void
receive(HfAccumuloScanner *scanner, Session *session)
{
	HfLink *link = session->link;
	HfWireField field = {0};
	bool has_more = false;
	bool has_moved = false;
	HfBytes in;

	scanner->counters[HF_ACCUMULO_CALLS]++;
	if (!hf_link_receive(link, &in))
	{
		end_session(scanner, session, link->failure);
		return;
	}

	/* The link is about to get the next reply, or to go. */
	resetStringInfo(&scanner->reply);
	hf_bytes_append(&scanner->reply, in);
	in = hf_bytes_of_buffer(&scanner->reply);
	if (link->method == &start_method)
	{
		HfBytes id = hf_find_field(in, 1, HF_WIRE_I64);

		session->id = hf_take_integer(&id);
		in = hf_find_field(in, 2, HF_WIRE_STRUCT);
	}
	while (hf_take_field(&in, &field))
	{
		HfBytes ahead = in;

		has_more |= hf_field_is(&field, 7, HF_WIRE_TRUE);
		has_moved |= hf_field_is(&field, 2, HF_WIRE_MAP) && hf_take_map(&ahead) > 0;
		if (hf_field_is(&field, 1, HF_WIRE_LIST))
			take_entries(scanner, session, &in);
		else
			hf_skip_value(&in, field.type);
	}

	scanner->counters[HF_ACCUMULO_ROWS] += scanner->nentries;
	scanner->counters[HF_ACCUMULO_BYTES] += scanner->reply.len;
	if (scanner->nentries > 0)
		scanner->retry.attempts = 0;
	if (has_more && !has_moved)
	{
		send_for_session(session, &continue_method);
		scanner->running = lappend(list_delete_ptr(scanner->running, session), session);
	}
	else
		end_session(scanner, session, has_moved ? "A tablet has moved or split." : NULL);
}

static Session *
wait_for_reply(const HfAccumuloScanner *scanner)
{
	HfLink *first = ((Session *) linitial(scanner->running))->link;
	List *sockets = NIL;
	ListCell *cell;
	int ready;

	foreach(cell, scanner->running)
		if (((Session *) lfirst(cell))->link->failure)
			return lfirst(cell);
	foreach(cell, scanner->running)
		sockets = lappend(sockets, ((Session *) lfirst(cell))->link->socket);
	ready =
		hf_socket_wait_any(sockets, hf_instance_timeout(scanner->scan->instance, "read_timeout"));
	list_free(sockets);
	if (ready < 0)
		first->failure =
			psprintf("Tablet server %s did not answer in time.", hf_printable(first->server));
	return list_nth(scanner->running, Max(ready, 0));
}

/* False at the end. */
static bool
advance(HfAccumuloScanner *scanner)
{
	CHECK_FOR_INTERRUPTS();
	if (scanner->unplaced && !scanner->waiting && !scanner->running)
		place_ranges(scanner);
	while (scanner->waiting && list_length(scanner->running) < scanner->scan->sessions)
	{
		Session *session = linitial(scanner->waiting);

		scanner->waiting = list_delete_first(scanner->waiting);
		start_session(scanner, session);
	}
	if (scanner->running)
		receive(scanner, wait_for_reply(scanner));
	return scanner->nentries > 0 || scanner->running || scanner->waiting || scanner->unplaced;
}

const HfAccumuloRow *
hf_accumulo_scanner_next(HfAccumuloScanner *scanner, bool may_wait)
{
	HfBytes key;
	HfBytes value;

	if (scanner->nentries == 0 && may_wait)
	{
		MemoryContext caller = MemoryContextSwitchTo(scanner->context);

		while (advance(scanner) && scanner->nentries == 0)
			continue;
		MemoryContextSwitchTo(caller);
	}
	if (scanner->nentries == 0)
		return NULL;
	scanner->nentries--;
	take_entry(&scanner->entries, &key, &value);
	hf_accumulo_row_read(&scanner->row, key, value);
	return &scanner->row;
}

HfAccumuloScanner *
hf_accumulo_scanner_open(const HfAccumuloScan *scan, List *ranges)
{
	MemoryContext caller = MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "hivefed Accumulo scanner", ALLOCSET_DEFAULT_SIZES));
	HfAccumuloScanner *scanner = palloc0(sizeof(HfAccumuloScanner));

	scanner->scan = scan;
	scanner->context = CurrentMemoryContext;
	scanner->counters = (scan->counters ? scan->counters : &scanner->own_counters)->values;
	scanner->unplaced = list_copy(ranges);
	scanner->row.room = 16;
	scanner->row.newest.cells = palloc(sizeof(HfCell) * scanner->row.room);
	initStringInfo(&scanner->reply);
	MemoryContextSwitchTo(caller);
	return scanner;
}

void
hf_accumulo_scanner_close(HfAccumuloScanner *scanner)
{
	MemoryContextDelete(scanner->context);
}
