/*
 * progress.c
 *		Keeps each session's progress in shared memory, which needs no preloading.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "core/progress.h"

#define SLOTS_PER_PROCESS 16

/* Its owner changes the figures without the lock, since each is written in one piece. */
typedef struct Slot
{
	slock_t lock;
	HfProgress progress; /* free if its pid is zero */
} Slot;

struct HfMeter
{
	MemoryContextCallback end;
	Slot *slot; /* NULL unless it is shown */
	HfProgress hidden;
};

static Slot *slots;
static HfMeter *entered;

static int
count_slots(void)
{
	return MaxBackends * SLOTS_PER_PROCESS;
}

static Slot *
own_slots(void)
{
	return &slots[(MyProc - ProcGlobal->allProcs) * SLOTS_PER_PROCESS];
}

static void
fill(Slot *slot, HfProgress progress)
{
	SpinLockAcquire(&slot->lock);
	slot->progress = progress;
	SpinLockRelease(&slot->lock);
}

static void
detach(dsm_segment *segment, Datum unused)
{
	for (int i = 0; i < SLOTS_PER_PROCESS; i++)
		fill(&own_slots()[i], (HfProgress){0});
	slots = NULL;
}

static dsm_segment *
create_segment(void)
{
	dsm_segment *segment = dsm_create(sizeof(Slot) * count_slots(), DSM_CREATE_NULL_IF_MAXSEGMENTS);
	Slot *created;

	if (!segment)
		return NULL;
	created = dsm_segment_address(segment);
	for (int i = 0; i < count_slots(); i++)
	{
		SpinLockInit(&created[i].lock);
		created[i].progress.pid = 0;
	}
	dsm_pin_segment(segment);
	return segment;
}

/* The main segment has some spare room, enough for the handle of another. */
static bool
attach(void)
{
	dsm_segment *segment;
	dsm_handle *handle;
	bool found;

	if (slots || !IsUnderPostmaster)
		return slots != NULL;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct("hivefed progress", sizeof(dsm_handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;
	segment = *handle == DSM_HANDLE_INVALID ? create_segment() : dsm_attach(*handle);
	if (segment)
		*handle = dsm_segment_handle(segment);
	LWLockRelease(AddinShmemInitLock);
	if (!segment)
		return false;
	dsm_pin_mapping(segment);
	slots = dsm_segment_address(segment);
	on_dsm_detach(segment, detach, 0);
	return true;
}

static HfProgress *
figures_of(HfMeter *meter)
{
	return meter->slot && slots ? &meter->slot->progress : &meter->hidden;
}

void
hf_meter_hide(HfMeter *meter)
{
	if (!meter->slot || !slots)
		return;
	meter->hidden = meter->slot->progress;
	fill(meter->slot, (HfProgress){0});
	meter->slot = NULL;
}

static void
end_meter(void *meter)
{
	hf_meter_hide(meter);
	if (entered == meter)
		entered = NULL;
}

HfMeter *
hf_meter_make(Oid relid)
{
	HfMeter *meter = palloc(sizeof(HfMeter));

	*meter = (HfMeter){.end = {.func = end_meter, .arg = meter},
					   .hidden = {MyProcPid, MyDatabaseId, GetSessionUserId(), relid}};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &meter->end);
	return meter;
}

void
hf_meter_show(HfMeter *meter, HfPhase phase)
{
	figures_of(meter)->phase = phase;
	if (meter->slot || !attach())
		return;
	if (meter->hidden.started == 0)
		meter->hidden.started = GetCurrentTimestamp();
	for (Slot *slot = own_slots(); slot < own_slots() + SLOTS_PER_PROCESS; slot++)
	{
		if (slot->progress.pid != 0)
			continue;
		fill(slot, meter->hidden);
		meter->slot = slot;
		return;
	}
}

void
hf_meter_add_rows(HfMeter *meter, int64 rows)
{
	figures_of(meter)->rows += rows;
}

void
hf_meter_enter(HfMeter *meter)
{
	entered = meter;
}

void
hf_report_bytes(int64 done, int64 total)
{
	if (!entered)
		return;
	figures_of(entered)->bytes_total = total;
	figures_of(entered)->bytes_done = done;
}

List *
hf_progress_list(void)
{
	int count = attach() ? count_slots() : 0;
	List *all = NIL;

	for (int i = 0; i < count; i++)
	{
		HfProgress copy;

		SpinLockAcquire(&slots[i].lock);
		copy = slots[i].progress;
		SpinLockRelease(&slots[i].lock);
		if (copy.pid != 0)
			all = lappend(all, memcpy(palloc(sizeof(copy)), &copy, sizeof(copy)));
	}
	return all;
}
