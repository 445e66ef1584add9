/*
 * schedule.c
 *		Shares a table's blocks among the threads of a scan.
 *
 * A thread opens the next file only when no block is waiting, so a scan has about as
 * many files open as it has threads, and one that ends early opens no more.
 *
 * Remote files keep their readers waiting, so helper threads open many of them ahead.
 */
#include "engine/schedule.h"

#include "engine/filters.h"
#include "engine/types.h"
#include "storage/storage.h"

/* Waking a thread for less costs more than it gains. */
#define BYTES_PER_THREAD ((uint64_t) 256 * 1024)

/* Typical bytes per value in a file; they only have to rank the tables of a join. */
#define COLUMNAR_NUMBER_BYTES 2
#define COLUMNAR_STRING_BYTES 6
#define TEXT_EXPANSION 3

/* Files being opened and blocks waiting.  It starts low, for queries that want a few rows. */
#define FIRST_WINDOW 8
#define WIDEST_WINDOW 64

/* What is fetched for waiting blocks, for each file or block of the window. */
#define AHEAD_BYTES ((uint64_t) 1 << 20)

struct HfSchedule
{
	const HfScanFile *wanted;

	GMutex lock; /* guards the rest */
	GCond file_opened;
	uint32_t next_split;
	uint32_t files_opening;
	uint32_t window;
	GError *error;	/* a helper's; it counts once no block is waiting */
	GQueue waiting; /* of HfTask, each with a reference to its file */
};

/* The splits of one file. */
typedef struct Opening
{
	HfSchedule *schedule;
	uint32_t first;
	uint32_t end;
} Opening;

HfSchedule *
hf_schedule_new(const HfScanFile *wanted)
{
	HfSchedule *schedule = g_new0(HfSchedule, 1);

	schedule->wanted = wanted;
	schedule->window = FIRST_WINDOW;
	g_mutex_init(&schedule->lock);
	g_cond_init(&schedule->file_opened);
	for (uint32_t i = 0; i < wanted->table->nsplits; i++)
		hf_counter_add(&wanted->request->counters.bytes_total, wanted->table->splits[i].length);
	return schedule;
}

void
hf_task_end(HfTask *task)
{
	if (task->cursor)
		task->file->reader->close_block(task->cursor);
	if (task->ranges)
	{
		hf_remote_release(hf_file_remote(task->file->scan.file), task->ranges);
		g_array_unref(task->ranges);
	}
	if (task->file)
		hf_scan_file_unref(task->file);
	*task = (HfTask){0};
}

static void
discard_task(void *task)
{
	hf_task_end(task);
	g_free(task);
}

void
hf_schedule_free(HfSchedule *schedule)
{
	g_mutex_lock(&schedule->lock);
	while (schedule->files_opening > 0)
		g_cond_wait(&schedule->file_opened, &schedule->lock);
	g_mutex_unlock(&schedule->lock);

	g_clear_error(&schedule->error);
	g_queue_clear_full(&schedule->waiting, discard_task);
	g_mutex_clear(&schedule->lock);
	g_cond_clear(&schedule->file_opened);
	g_free(schedule);
}

uint32_t
hf_table_next_file(const HfEngineTable *table, uint32_t first)
{
	const HfFileSplit *splits = table->splits;
	uint32_t next = first + 1;

	while (next < table->nsplits && splits[next].layout == splits[first].layout &&
		   strcmp(splits[next].path, splits[first].path) == 0)
		next++;
	return next;
}

static void
list_ranges(HfTask *task)
{
	const HfOpenFile *file = task->file;

	if (!hf_file_remote(file->scan.file) || hf_remote_is_whole(hf_file_remote(file->scan.file)) ||
		hf_scan_file_can_skip(file, &task->block))
		return;
	task->ranges = g_array_new(false, false, sizeof(HfByteRange));
	file->reader->list_ranges(file->state, &task->block, task->ranges);
}

static void
start_fetching(HfTask *task)
{
	if (task->ranges && !task->fetching)
		task->fetched_bytes =
			hf_remote_keep(hf_file_remote(task->file->scan.file), task->ranges, task->ranges);
	task->fetching = true;
}

/* Is called with the lock held. */
static void
fetch_ahead(HfSchedule *schedule)
{
	uint64_t bytes = 0;
	uint32_t count = 0;

	for (GList *link = schedule->waiting.head;
		 link && count++ < schedule->window && bytes < schedule->window * AHEAD_BYTES;
		 link = link->next)
	{
		HfTask *task = link->data;

		start_fetching(task);
		bytes += task->fetched_bytes;
	}
}

/* Gives how much of the split is left to them. */
static uint64_t
add_tasks(HfOpenFile *file, const HfFileSplit *split, GQueue *tasks)
{
	g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(HfBlock));

	if (file->state)
		file->reader->list_blocks(file->state, split, blocks);
	for (guint i = 0; i < blocks->len; i++)
	{
		HfTask task = {hf_scan_file_ref(file), split, g_array_index(blocks, HfBlock, i), NULL};

		task.share = split->length / blocks->len;
		list_ranges(&task);
		g_queue_push_tail(tasks, g_memdup2(&task, sizeof(task)));
	}
	return blocks->len > 0 ? split->length - split->length % blocks->len : 0;
}

/* Splits "first" to "end" are of one file, which is not opened if filters rule out their keys. */
static bool
list_tasks(const HfScanFile *wanted, uint32_t first, uint32_t end, GQueue *tasks, GError **error)
{
	HfOpenFile *file = NULL;

	for (uint32_t i = first; i < end; i++)
	{
		const HfFileSplit *split = &wanted->table->splits[i];
		uint64_t left = 0;

		if (hf_filters_admit_split(wanted->filters, split))
		{
			if (!file && !(file = hf_scan_file_open(wanted, split, error)))
				return false;
			left = add_tasks(file, split, tasks);
		}
		hf_counter_add(&wanted->request->counters.bytes_done, split->length - left);
	}
	if (file)
		hf_scan_file_unref(file);
	return true;
}

/* Is called with the lock held. */
static Opening
claim_next_file(HfSchedule *schedule)
{
	uint32_t first = schedule->next_split;

	schedule->next_split = hf_table_next_file(schedule->wanted->table, first);
	schedule->files_opening++;
	return (Opening){schedule, first, schedule->next_split};
}

/* Is called without the lock, and returns with it. */
static void
open_file(Opening opening)
{
	HfSchedule *schedule = opening.schedule;
	GQueue tasks = G_QUEUE_INIT;
	g_autoptr(GError) error = NULL;

	list_tasks(schedule->wanted, opening.first, opening.end, &tasks, &error);

	g_mutex_lock(&schedule->lock);
	while (!g_queue_is_empty(&tasks))
		g_queue_push_tail_link(&schedule->waiting, g_queue_pop_head_link(&tasks));
	if (!schedule->error)
		schedule->error = g_steal_pointer(&error);
	fetch_ahead(schedule);
	schedule->files_opening--;
	g_cond_broadcast(&schedule->file_opened);
}

static void
open_in_helper(void *queued, void *unused)
{
	g_autofree Opening *opening = queued;

	open_file(*opening);
	g_mutex_unlock(&opening->schedule->lock);
}

static void *
make_helpers(void *unused)
{
	return g_thread_pool_new(open_in_helper, NULL, 2 * WIDEST_WINDOW, false, NULL);
}

static bool
has_next_file(const HfSchedule *schedule, bool local)
{
	const HfEngineTable *table = schedule->wanted->table;

	return !schedule->error && schedule->next_split < table->nsplits &&
		   hf_path_is_local(table->splits[schedule->next_split].path) == local;
}

static void
open_ahead(HfSchedule *schedule)
{
	static GOnce helpers = G_ONCE_INIT;

	while (has_next_file(schedule, false) &&
		   schedule->files_opening + schedule->waiting.length < schedule->window)
	{
		Opening opening = claim_next_file(schedule);

		g_thread_pool_push(g_once(&helpers, make_helpers, NULL),
						   g_memdup2(&opening, sizeof(opening)), NULL);
	}
}

/* Leaves the task empty if there is none. */
static bool
take_task(HfSchedule *schedule, HfTask *task, GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&schedule->lock);

	while (hf_request_check(schedule->wanted->request, error))
	{
		g_autofree HfTask *next = g_queue_pop_head(&schedule->waiting);

		open_ahead(schedule);
		schedule->window = MIN(schedule->window + FIRST_WINDOW, WIDEST_WINDOW);
		if (next)
		{
			*task = *next;
			start_fetching(task);
			fetch_ahead(schedule);
			return true;
		}
		if (schedule->error)
		{
			g_propagate_error(error, g_error_copy(schedule->error));
			return false;
		}
		if (has_next_file(schedule, true))
		{
			Opening opening = claim_next_file(schedule);

			g_mutex_unlock(&schedule->lock);
			open_file(opening);
		}
		else if (schedule->files_opening > 0)
			g_cond_wait(&schedule->file_opened, &schedule->lock);
		else
			return true;
	}
	return false;
}

bool
hf_schedule_next(HfSchedule *schedule, HfTask *task, GError **error)
{
	HfScanCounters *counters = &schedule->wanted->request->counters;

	for (;;)
	{
		hf_counter_add(&counters->bytes_done, task->share);
		hf_task_end(task);
		if (!take_task(schedule, task, error))
			return false;
		if (!task->file)
			return true;
		if (!hf_scan_file_can_skip(task->file, &task->block))
			break;
		hf_counter_add(&counters->blocks_skipped, 1);
	}

	hf_counter_add(&counters->blocks_read, 1);
	task->cursor = task->file->reader->open_block(task->file->state, &task->block, error);
	if (!task->cursor)
		hf_name_file_in_error(task->split, error);
	return task->cursor != NULL;
}

uint64_t
hf_table_estimate_rows(const HfEngineTable *table)
{
	uint64_t row_bytes = 1;
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < table->columns.count; i++)
		row_bytes += hf_type_is_bytes(table->columns.items[i].type) ? COLUMNAR_STRING_BYTES
																	: COLUMNAR_NUMBER_BYTES;
	for (uint32_t i = 0; i < table->nsplits; i++)
		bytes += table->splits[i].length /
				 (table->splits[i].layout->format == HF_FORMAT_TEXT ? TEXT_EXPANSION : 1);
	return bytes / row_bytes + 1;
}

uint64_t
hf_table_useful_threads(const HfEngineTable *table)
{
	uint64_t threads = 0;

	for (uint32_t i = 0; i < table->nsplits; i++)
		threads += table->splits[i].length / BYTES_PER_THREAD + 1;
	return MAX(threads, 1);
}
