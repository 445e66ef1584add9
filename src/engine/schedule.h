/*
 * schedule.h
 *		Shares a table's blocks among the threads of a scan.
 */
#ifndef HIVEFED_ENGINE_SCHEDULE_H
#define HIVEFED_ENGINE_SCHEDULE_H

#include "engine/scan_file.h"

G_BEGIN_DECLS

typedef struct HfSchedule HfSchedule;

/* A block that one thread is reading.  Starts as zeros. */
typedef struct HfTask
{
	HfOpenFile *file;
	const HfFileSplit *split;
	HfBlock block;
	void *cursor;	/* the reader's; NULL when no work is left */
	uint64_t share; /* of its split's length */

	/* Of a remote file: its HfByteRanges, or NULL; and how much of them it has asked for. */
	GArray *ranges;
	bool fetching;
	uint64_t fetched_bytes;
} HfTask;

/* "wanted" is as for hf_scan_file_open(), and outlives the schedule. */
extern HfSchedule *hf_schedule_new(const HfScanFile *wanted);
extern void hf_schedule_free(HfSchedule *schedule);

/* Ends the task and starts the next that cannot be skipped.  Errors name the file. */
extern bool hf_schedule_next(HfSchedule *schedule, HfTask *task, GError **error);
extern void hf_task_end(HfTask *task);

/* Guesses made without opening a file. */
extern uint64_t hf_table_estimate_rows(const HfEngineTable *table);
extern uint64_t hf_table_useful_threads(const HfEngineTable *table);

/* The first split after "first" that is not of the same file. */
extern uint32_t hf_table_next_file(const HfEngineTable *table, uint32_t first);

G_END_DECLS

#endif
