/*
 * pending.c
 *		What the transaction has done to Hive tables, and will publish when it commits.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/snapmgr.h"

#include "core/lists.h"
#include "core/names.h"
#include "hive/metastore_client.h"
#include "hive/write/deeds.h"
#include "hive/write/publish.h"
#include "hive/write/target.h"

/* HfSteps in the order of their start, in TopTransactionContext. */
static List *steps;

bool
hf_has_pending_steps(void)
{
	return steps != NIL;
}

const char *
hf_metastore_identity(const HfLogin *login)
{
	List *addresses = NIL;
	ListCell *cell;

	foreach(cell, hf_metastore_site(login)->uris)
	{
		const HfThriftAddress *address = &((HfMetastoreUri *) lfirst(cell))->address;

		addresses =
			lappend(addresses, psprintf("%s:%d", hf_fold_name(address->host), address->port));
	}
	hf_sort_names(addresses);
	return addresses ? linitial(addresses) : "";
}

static bool
has_name(const HfStep *step, const char *database, const char *name)
{
	return pg_strcasecmp(step->table->name, name) == 0 &&
		   pg_strcasecmp(step->table->database, database) == 0;
}

static bool
looks_alike(const HfStep *step, const HfTableDescriptor *table, const char *path)
{
	return path && has_name(step, table->database, table->name) && strcmp(step->path, path) == 0;
}

/* Two servers may name one metastore, and two clusters have tables of one name and location. */
static bool
is_same_table(const HfStep *step, const HfTableDescriptor *table, const char *path)
{
	return looks_alike(step, table, path) &&
		   (!table->metastore || strcmp(step->table->metastore, table->metastore) == 0);
}

bool
hf_step_is_visible(const HfStep *step)
{
	return step->kind != HF_STEP_INSERT || !ActiveSnapshotSet() ||
		   step->command < GetActiveSnapshot()->curcid;
}

/* Another address may be an alias or lead to a copy of the metastore, and nothing tells which. */
void
hf_require_one_address(const HfTableDescriptor *table)
{
	const char *path = steps ? hf_location_path(table->storage.location) : NULL;
	ListCell *cell;

	foreach(cell, steps)
	{
		const HfStep *step = lfirst(cell);

		if (table->created != 0 && step->table->created == table->created &&
			strcmp(step->table->metastore, table->metastore) != 0 &&
			looks_alike(step, table, path) && hf_step_is_visible(step))
			ereport(
				ERROR,
				(errcode(ERRCODE_OBJECT_IN_USE),
				 errmsg(
					 "this transaction has changed Hive table \"%s\" through server \"%s\", which has another address for the metastore",
					 hf_table_label(table), step->catalog.login->server_name),
				 errhint(
					 "Commit first, or give both servers the same addresses if they have one metastore.")));
	}
}

static void
apply(HfOutcome *outcome, HfStep *step)
{
	if (step->kind == HF_STEP_CREATE)
		*outcome = (HfOutcome){.create = step};
	else if (step->kind == HF_STEP_INSERT)
		outcome->inserts = lappend(outcome->inserts, step);
	else if (step->kind == HF_STEP_TRUNCATE)
		*outcome = (HfOutcome){.create = outcome->create, .truncate = step};
	else
		*outcome = (HfOutcome){.create = outcome->create, .drop = step};
	outcome->last = step;
}

HfOutcome
hf_outcome_of(const HfTableDescriptor *table)
{
	const char *path = steps ? hf_location_path(table->storage.location) : NULL;
	HfOutcome outcome = {0};
	ListCell *cell;

	foreach(cell, steps)
		if (is_same_table(lfirst(cell), table, path))
			apply(&outcome, lfirst(cell));
	return outcome;
}

bool
hf_has_earlier_change(const HfTableDescriptor *table)
{
	const char *path = table ? hf_location_path(table->storage.location) : NULL;
	ListCell *cell;

	foreach(cell, steps)
	{
		const HfStep *step = lfirst(cell);

		if (!hf_step_is_visible(step))
			continue;
		if (table ? is_same_table(step, table, path)
				  : step->kind == HF_STEP_DROP || !hf_outcome_of(step->table).create)
			return true;
	}
	return false;
}

HfOutcome
hf_outcome_by_name(const HfLogin *login, const char *database, const char *name)
{
	for (int i = list_length(steps) - 1; i >= 0; i--)
	{
		const HfStep *step = list_nth(steps, i);

		if (step->catalog.login->server == login->server && has_name(step, database, name))
			return hf_outcome_of(step->table);
	}
	return (HfOutcome){0};
}

int
hf_compare_staged_files(const ListCell *first, const ListCell *second)
{
	return strcmp(((HfStagedFile *) lfirst(first))->partition,
				  ((HfStagedFile *) lfirst(second))->partition);
}

List *
hf_staged_partitions(List *inserts)
{
	List *names = NIL;
	ListCell *step;
	ListCell *cell;

	foreach(step, inserts)
		foreach(cell, ((HfStep *) lfirst(step))->staged)
			names = lappend(names, unconstify(char *, ((HfStagedFile *) lfirst(cell))->partition));
	return hf_sort_distinct(names, hf_compare_names);
}

static List *
all_outcomes(void)
{
	List *outcomes = NIL;
	ListCell *cell;

	foreach(cell, steps)
	{
		HfStep *step = lfirst(cell);
		int i = list_length(outcomes) - 1;

		while (i >= 0 &&
			   !is_same_table(((HfOutcome *) list_nth(outcomes, i))->last, step->table, step->path))
			i--;
		if (i < 0)
			outcomes = lappend(outcomes, palloc0(sizeof(HfOutcome)));
		apply(i < 0 ? llast(outcomes) : list_nth(outcomes, i), step);
	}
	return outcomes;
}

/* Later subtransactions have higher numbers, and all that began within this one are its own. */
static void
discard_steps(SubTransactionId first)
{
	while (steps && ((HfStep *) llast(steps))->subtransaction >= first)
	{
		HfStep *step = llast(steps);

		steps = list_delete_last(steps);
		hf_clear_up(step);
		MemoryContextDelete(step->context);
	}
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (!steps)
		return;
	if (event == XACT_EVENT_PRE_PREPARE)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot PREPARE a transaction that has changed Hive tables")));
	if (event == XACT_EVENT_PRE_COMMIT)
		hf_publish(all_outcomes());
	else if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT)
	{
		hf_conclude_deeds(event == XACT_EVENT_COMMIT);
		discard_steps(TopSubTransactionId);
	}
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		discard_steps(own);
}

/* Statements of one login share its ways to the metastore and the files. */
static void
connect_step(HfStep *step, const HfLogin *login)
{
	const HfStep *previous = steps ? llast(steps) : NULL;
	void *connection = hf_connection_get(login);
	MemoryContext caller;

	if (previous && previous->catalog.connection == connection)
	{
		step->catalog = previous->catalog;
		step->access = previous->access;
		return;
	}
	caller = MemoryContextSwitchTo(TopTransactionContext);
	step->catalog =
		(HfCatalog){hf_login_make(login->connector, login->server, login->role), connection};
	step->access = hf_file_access(step->catalog.login);
	MemoryContextSwitchTo(caller);
}

HfStep *
hf_step_begin(HfStepKind kind, const HfLogin *login, const HfTableDescriptor *table)
{
	static bool registered = false;
	const char *signature = hf_layout_signature(table, &table->storage);
	MemoryContext context =
		AllocSetContextCreate(TopTransactionContext, "hivefed step", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HfTableDescriptor *names = palloc0(sizeof(HfTableDescriptor));
	HfStep *step = palloc(sizeof(HfStep));

	names->database = pstrdup(table->database);
	names->metastore = hf_metastore_identity(login);
	names->created = table->created;
	names->name = pstrdup(table->name);
	names->storage.location = pstrdup(table->storage.location);
	*step = (HfStep){.kind = kind,
					 .context = context,
					 .subtransaction = GetCurrentSubTransactionId(),
					 .command = GetCurrentCommandId(true),
					 .id = hf_adopt_string(g_uuid_string_random()),
					 .table = names,
					 .path = hf_location_path(table->storage.location),
					 .signature = pstrdup(signature)};
	connect_step(step, login);

	/* The latest callback runs first, so this one comes before the connections are closed. */
	if (!registered)
	{
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
		registered = true;
	}

	/* Parallel workers would not see the steps. */
	if (!steps)
		ResetPlanCache();
	MemoryContextSwitchTo(TopTransactionContext);
	steps = lappend(steps, step);
	MemoryContextSwitchTo(caller);
	return step;
}
