/*
 * reshape.c
 *		Has the master split and merge regions.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "hbase/reshape.h"
#include "net/pause.h"

#define PROCEDURES_AT_ONCE 16
#define PROCEDURE_RUNNING 1
#define POLL_MS 50
#define ENCODED_NAME_BYTES 32

/* A region cannot change again until it has compacted, and a chore has cleared its old files. */
#define COMPACTION_PATIENCE_MS (10 * 60 * 1000)
#define NOT_YET_PATTERN                                                                            \
	"(?i)not (splittable|mergeable|open|online)|offline|transition|merge qualifier|UnknownRegion"
#define ATTEMPTS_BEFORE_NOTICE 8

static const HfMethod split_method = {"MasterService", "SplitRegion", &hb__procedure__descriptor};
static const HfMethod merge_method = {"MasterService", "MergeTableRegions",
									  &hb__procedure__descriptor};
static const HfMethod state_method = {"MasterService", "getProcedureResult",
									  &hb__procedure_state__descriptor};

typedef struct Job Job;

struct Job
{
	HfCluster *cluster;
	const char *table;
	const char *steps; /* what they are called */

	/* Gives the steps that are left, and starts some of them. */
	int (*advance)(Job *job, List *regions);
	List *procedures;
	HfFailure failure;

	const HfBytes *keys;
	int nkeys;
	const HfKeyFormat *format;
};

int
hf_region_bucket(const HfRegion *region, const HfKeyFormat *format)
{
	return format->buckets > 0 && region->keys.start.size > 0 ? region->keys.start.data[0] : 0;
}

HfBytes
hf_region_encoded_name(const HfRegion *region)
{
	if (region->name.size <= ENCODED_NAME_BYTES)
		hf_hbase_malformed("name of a region");
	return (HfBytes){region->name.data + region->name.size - ENCODED_NAME_BYTES - 1,
					 ENCODED_NAME_BYTES};
}

static void
note_failure(Job *job, const HfFailure *failure)
{
	if (!hf_matches(NOT_YET_PATTERN, hf_to_utf8(hf_printable(
										 psprintf("%s %s", failure->exception, failure->message)))))
		hf_failure_raise(failure, job->cluster->login, job->table);
	job->failure = *failure;
	job->failure.passing = true;
}

static void
submit(Job *job, const HfMethod *method, const void *request)
{
	HfReply reply;

	if (hf_master_call(job->cluster, method, request, &reply))
		job->procedures = lappend(job->procedures, reply.message);
	else
		note_failure(job, &reply.failure);
}

static void
await_procedure(Job *job, const Hb__Procedure *procedure)
{
	const Hb__ProcedureState *state;
	HfReply reply;

	for (;; hf_pause(POLL_MS))
	{
		if (!hf_master_call(job->cluster, &state_method, procedure, &reply))
			hf_failure_raise(&reply.failure, job->cluster->login, job->table);
		state = reply.message;
		if (state->state != PROCEDURE_RUNNING)
			break;
	}
	if (state->failure && state->failure->cause)
	{
		hf_failure_thrown(&reply.failure, state->failure->cause->class_name,
						  state->failure->cause->message);
		note_failure(job, &reply.failure);
	}
}

/* Gives the number of steps that there were. */
static int
run(Job *job)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "hivefed reshaping", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HfRetry retry = {.extra_ms = COMPACTION_PATIENCE_MS};
	int total = -1;

	for (int left = -1; left != 0; MemoryContextReset(context))
	{
		int before = left;
		ListCell *cell;

		hf_failure_set(&job->failure, true,
					   "The master accepted the request, but the regions did not change.");
		hf_regions_forget(job->cluster, job->table);
		job->procedures = NIL;
		left = job->advance(job, hf_regions_of(job->cluster, job->table));
		total = Max(total, left);
		if (left < before)
		{
			ereport(NOTICE, (errmsg("%d of %d %s done", total - left, total, job->steps)));
			retry.attempts = 0;
		}
		foreach(cell, job->procedures)
			await_procedure(job, lfirst(cell));
		if (left != before)
			continue;
		if (retry.attempts == ATTEMPTS_BEFORE_NOTICE)
			ereport(NOTICE, (errmsg("waiting for HBase to compact regions"),
							 errdetail("%s", hf_printable(job->failure.message))));
		hf_failure_wait(&job->failure, &retry, job->cluster->login, job->table);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return total;
}

static void
submit_split(Job *job, const HfRegion *region, HfBytes key)
{
	Hb__Region described = HB__REGION__INIT;
	Hb__SplitCall request = HB__SPLIT_CALL__INIT;

	described.id = region->id;
	described.table = hf_table_name(job->table);
	described.has_start = described.has_stop = true;
	described.start = hf_to_wire(region->keys.start);
	described.stop = hf_to_wire(region->keys.stop);
	request.region = &described;
	request.key = hf_to_wire(key);
	request.nonce_group = pg_prng_uint64(&pg_global_prng_state);
	request.nonce = pg_prng_uint64(&pg_global_prng_state);
	submit(job, &split_method, &request);
}

/* Each region is split at its middle key, so that the next round has twice the regions. */
static int
advance_splits(Job *job, List *regions)
{
	int left = 0;
	int next = 0;
	ListCell *cell;

	foreach(cell, regions)
	{
		const HfRegion *region = lfirst(cell);
		int first;

		while (next < job->nkeys && hf_bytes_equal(job->keys[next], region->keys.start))
			next++;
		for (first = next; next < job->nkeys && hf_key_before(job->keys[next], region->keys.stop);)
			next++;
		left += next - first;
		if (next > first && list_length(job->procedures) < PROCEDURES_AT_ONCE)
			submit_split(job, region, job->keys[(first + next) / 2]);
	}
	return left;
}

void
hf_regions_split(HfCluster *cluster, const char *table, const HfBytes *keys, int count,
				 bool *existed)
{
	Job job = {cluster, table, "splits", advance_splits, .keys = keys, .nkeys = count};
	List *regions;

	hf_regions_forget(cluster, table);
	regions = hf_regions_of(cluster, table);
	for (int i = 0; i < count; i++)
		existed[i] = hf_bytes_equal(
			((HfRegion *) list_nth(regions, hf_part_position(regions, keys[i])))->keys.start,
			keys[i]);
	run(&job);
}

/* A bucket's regions go in one call, since a merged region cannot be merged again for a while. */
static int
advance_merges(Job *job, List *regions)
{
	int left = 0;

	for (int next = 0; next < list_length(regions);)
	{
		int bucket = hf_region_bucket(list_nth(regions, next), job->format);
		Hb__MergeCall request = HB__MERGE_CALL__INIT;
		List *names = NIL;

		while (next < list_length(regions) &&
			   hf_region_bucket(list_nth(regions, next), job->format) == bucket)
			names = lappend(
				names, hf_region_name(hf_region_encoded_name(list_nth(regions, next++)), true));
		left += list_length(names) - 1;
		if (list_length(names) == 1 || list_length(job->procedures) == PROCEDURES_AT_ONCE)
			continue;
		request.regions = hf_message_array(names, &request.n_regions);
		request.nonce_group = pg_prng_uint64(&pg_global_prng_state);
		request.nonce = pg_prng_uint64(&pg_global_prng_state);
		submit(job, &merge_method, &request);
	}
	return left;
}

int
hf_regions_merge(HfCluster *cluster, const char *table, const HfKeyFormat *format)
{
	return run(&(Job){cluster, table, "merges", advance_merges, .format = format});
}
