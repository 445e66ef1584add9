/*
 * pending.c
 *		Holds a transaction's changes back until it commits, since Solr cannot undo any.
 *
 * A collection cannot be read once it has changes.  So every DELETE and UPDATE concerns
 * a document from before the transaction, and only the order of the kinds matters.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "core/progress.h"
#include "core/spool.h"
#include "solr/pending.h"
#include "solr/sender.h"

/* The state to return to if a subtransaction of this level is rolled back. */
typedef struct Mark
{
	int level;
	int64 size;
	int64 count;
} Mark;

typedef struct Header
{
	int length;
	int32 hash;
} Header;

struct HfSolrPending
{
	HfSolrClient *client;
	const char *collection;
	HfWriteKind kind;
	int batch_size;

	HfSpool *changes; /* each is a Header, then its text */
	int64 count;
	CommandId first_command; /* if there are any */
	List *marks;			 /* by ascending level */

	HfSolrSender *sender; /* NULL until the commit */
};

/* In TopTransactionContext. */
static List *all_pending = NIL;

static void
describe_progress(void *arg)
{
	int64 sent = 0;
	int64 count = 0;
	ListCell *cell;

	foreach(cell, all_pending)
	{
		const HfSolrPending *pending = lfirst(cell);

		sent += pending->sender ? hf_solr_sender_progress(pending->sender) : 0;
		count += pending->count;
	}
	errcontext(
		"commit to Solr collection \"%s\", with " INT64_FORMAT " of the transaction's " INT64_FORMAT
		" changes sent: Solr keeps those that it accepted, and shows them at its next commit",
		(*(const HfSolrPending **) arg)->collection, sent, count);
}

static void
send_changes(HfSolrPending *pending)
{
	HfMeter *meter = hf_meter_make(InvalidOid);
	Header header;

	hf_meter_add_rows(meter, pending->count);
	hf_meter_show(meter, HF_PHASE_SENDING);
	hf_meter_enter(meter);
	pending->sender = hf_solr_sender_begin(pending->client, pending->collection, pending->kind,
										   pending->batch_size);
	for (int64 offset = 0; offset < hf_spool_size(pending->changes); offset += header.length)
	{
		char *change;

		hf_report_bytes(offset, hf_spool_size(pending->changes));
		hf_spool_read(pending->changes, offset, &header, sizeof(header));
		offset += sizeof(header);
		change = palloc(header.length);
		hf_spool_read(pending->changes, offset, change, header.length);
		hf_solr_sender_add(pending->sender, change, header.length, header.hash);
		pfree(change);
	}
	hf_solr_sender_flush(pending->sender);
	hf_meter_hide(meter);
}

static bool
has_same_target(const HfSolrPending *pending, const HfSolrClient *client, const char *collection)
{
	return pending->client == client && strcmp(pending->collection, collection) == 0;
}

static bool
is_committed_with_another(const HfSolrPending *pending)
{
	for (int i = 0;; i++)
	{
		const HfSolrPending *other = list_nth(all_pending, i);

		if (other->sender && hf_solr_senders_share_collection(other->sender, pending->sender))
			return other != pending;
	}
}

static void
send_all(void)
{
	static const HfWriteKind order[] = {HF_DELETE, HF_UPDATE, HF_INSERT};
	HfSolrPending *current = NULL;
	ErrorContextCallback context = {error_context_stack, describe_progress, &current};
	ListCell *cell;

	error_context_stack = &context;
	for (size_t i = 0; i < lengthof(order); i++)
	{
		foreach(cell, all_pending)
		{
			current = lfirst(cell);
			if (current->kind == order[i] && current->count > 0)
				send_changes(current);
		}
	}
	foreach(cell, all_pending)
	{
		current = lfirst(cell);
		if (current->sender && !is_committed_with_another(current))
			hf_solr_sender_commit(current->sender);
	}
	error_context_stack = context.previous;
}

static void
end_transaction(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_PRE_COMMIT && all_pending)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		send_all();
		MemoryContextSwitchTo(caller);
	}
	foreach(cell, all_pending)
	{
		if (event == XACT_EVENT_PRE_PREPARE && ((const HfSolrPending *) lfirst(cell))->count > 0)
			ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
							errmsg("cannot PREPARE a transaction that has written to Solr")));
	}
	all_pending = NIL;
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *arg)
{
	int level = GetCurrentTransactionNestLevel();
	ListCell *cell;

	if (event != SUBXACT_EVENT_ABORT_SUB && event != SUBXACT_EVENT_COMMIT_SUB)
		return;
	foreach(cell, all_pending)
	{
		HfSolrPending *pending = lfirst(cell);
		int nmarks = list_length(pending->marks);
		Mark *mark = nmarks > 0 ? llast(pending->marks) : NULL;

		if (!mark || mark->level < level)
			continue;
		if (event == SUBXACT_EVENT_ABORT_SUB)
		{
			hf_spool_truncate(pending->changes, mark->size);
			pending->count = mark->count;
		}
		else if (nmarks == 1 || ((Mark *) list_nth(pending->marks, nmarks - 2))->level < level - 1)
		{
			mark->level--;
			continue;
		}
		pending->marks = list_delete_last(pending->marks);
		pfree(mark);
	}
}

HfSolrPending *
hf_solr_pending(const HfTable *table, HfWriteKind kind)
{
	static bool registered = false;
	const HfSolrSource *source = table->remote;
	int batch_size = (int) hf_option_number(&table->options, "batch_size");
	MemoryContext caller;
	HfSolrPending *pending;
	ListCell *cell;

	if (!registered)
	{
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
		registered = true;
	}
	foreach(cell, all_pending)
	{
		pending = lfirst(cell);
		if (has_same_target(pending, source->client, source->collection) && pending->kind == kind &&
			pending->batch_size == batch_size)
			return pending;
	}

	caller = MemoryContextSwitchTo(TopTransactionContext);
	pending = palloc(sizeof(HfSolrPending));
	*pending = (HfSolrPending){source->client, pstrdup(source->collection), kind, batch_size,
							   hf_spool_create()};
	all_pending = lappend(all_pending, pending);
	MemoryContextSwitchTo(caller);
	return pending;
}

void
hf_solr_pending_add(HfSolrPending *pending, CommandId command, const StringInfoData *change,
					int32 hash)
{
	int level = GetCurrentTransactionNestLevel();

	if (!pending->marks || ((Mark *) llast(pending->marks))->level < level)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
		Mark *mark = palloc(sizeof(Mark));

		*mark = (Mark){level, hf_spool_size(pending->changes), pending->count};
		pending->marks = lappend(pending->marks, mark);
		MemoryContextSwitchTo(caller);
	}
	if (pending->count == 0 || command < pending->first_command)
		pending->first_command = command;
	hf_spool_append(pending->changes, &(Header){change->len, hash}, sizeof(Header));
	hf_spool_append(pending->changes, change->data, change->len);
	pending->count++;
}

/* An alias is another name for the same documents. */
static bool
shares_documents(const HfSolrPending *pending, const HfSolrSource *source)
{
	ListCell *written;
	ListCell *read;
	List *read_shards;

	if (strcmp(pending->client->url, source->client->url) != 0)
		return false;
	if (strcmp(pending->collection, source->collection) == 0)
		return true;
	read_shards = hf_solr_shards(source->client, source->collection);
	foreach(written, hf_solr_shards(pending->client, pending->collection))
	{
		foreach(read, read_shards)
		{
			if (strcmp(((HfSolrShard *) lfirst(written))->collection,
					   ((HfSolrShard *) lfirst(read))->collection) == 0)
				return true;
		}
	}
	return false;
}

void
hf_solr_require_no_pending(const HfTable *table)
{
	CommandId command = ActiveSnapshotSet() ? GetActiveSnapshot()->curcid : InvalidCommandId;
	ListCell *cell;

	foreach(cell, all_pending)
	{
		const HfSolrPending *pending = lfirst(cell);

		if (pending->count > 0 && pending->first_command < command &&
			shares_documents(pending, table->remote))
			ereport(
				ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg(
					 "cannot read Solr collection \"%s\" after writing to it in this transaction",
					 pending->collection),
				 errdetail("Changes are sent to Solr when the transaction commits, and UPDATE and "
						   "DELETE read too."),
				 errhint("Commit first.")));
	}
}
