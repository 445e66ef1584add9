/*
 * outbox.c
 *		Holds a statement's changed rows until it ends, and then hands them out in sorted rounds.
 *
 * A server files sorted rows faster, and syncs its log once for each region in a call.  So a
 * round is far larger than a call.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "cells/outbox.h"
#include "core/progress.h"
#include "core/spool.h"

#define ROUND_BYTES (16 * 1024 * 1024)

/* What a row takes in memory, besides its bytes, while it is being sent. */
#define ROW_OVERHEAD 160

/* In the spool, the key and the body follow it. */
typedef struct Sizes
{
	int key;
	int body;
} Sizes;

struct HfOutbox
{
	const char *store;
	HfSpool *spool;
	int64 count;
	int64 applied;
};

HfOutbox *
hf_outbox_create(const char *store)
{
	HfOutbox *outbox = palloc(sizeof(HfOutbox));

	*outbox = (HfOutbox){store, hf_spool_create()};
	return outbox;
}

void
hf_outbox_add(HfOutbox *outbox, HfBytes key, HfBytes body)
{
	hf_spool_append(outbox->spool, &(Sizes){key.size, body.size}, sizeof(Sizes));
	hf_spool_append(outbox->spool, key.data, key.size);
	hf_spool_append(outbox->spool, body.data, body.size);
	outbox->count++;
}

void
hf_outbox_confirm(HfOutbox *outbox, int rows)
{
	outbox->applied += rows;
}

typedef struct SpooledRow
{
	HfOutgoingRow row;
	int position;
	uint8 bytes[FLEXIBLE_ARRAY_MEMBER];
} SpooledRow;

static int
compare_rows(const ListCell *a, const ListCell *b)
{
	const SpooledRow *first = lfirst(a);
	const SpooledRow *second = lfirst(b);
	int order = hf_bytes_compare(first->row.key, second->row.key);

	return order ? order : first->position - second->position;
}

static List *
read_round(HfSpool *spool, int64 *offset)
{
	List *rows = NIL;

	for (int64 room = ROUND_BYTES; room > 0 && *offset < hf_spool_size(spool);)
	{
		SpooledRow *spooled;
		Sizes sizes;
		Size size;

		hf_spool_read(spool, *offset, &sizes, sizeof(sizes));
		size = (Size) sizes.key + sizes.body;
		spooled = palloc(offsetof(SpooledRow, bytes) + size);
		hf_spool_read(spool, *offset + (int64) sizeof(sizes), spooled->bytes, size);
		spooled->row.key = (HfBytes){spooled->bytes, sizes.key};
		spooled->row.body = (HfBytes){spooled->bytes + sizes.key, sizes.body};
		spooled->position = list_length(rows);
		rows = lappend(rows, spooled);
		*offset += (int64) (sizeof(sizes) + size);
		room -= (int64) size + ROW_OVERHEAD;
	}
	list_sort(rows, compare_rows);
	return rows;
}

static void
describe_progress(void *arg)
{
	const HfOutbox *outbox = arg;

	errcontext("sending " INT64_FORMAT
			   " changed rows to %s, which has applied at least " INT64_FORMAT
			   " and cannot undo them",
			   outbox->count, outbox->store, outbox->applied);
}

void
hf_outbox_send(HfOutbox *outbox, void (*send)(void *arg, List *rows), void *arg)
{
	MemoryContext round =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed round", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(round);
	ErrorContextCallback context = {error_context_stack, describe_progress, outbox};

	error_context_stack = &context;
	for (int64 offset = 0; offset < hf_spool_size(outbox->spool); MemoryContextReset(round))
	{
		CHECK_FOR_INTERRUPTS();
		hf_report_bytes(offset, hf_spool_size(outbox->spool));
		send(arg, read_round(outbox->spool, &offset));
	}
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(round);
}
