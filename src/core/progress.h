/*
 * progress.h
 *		Shows other sessions how far each scan and write has got.
 *
 * PostgreSQL's own progress reporting has room for one command a session, which COPY takes.
 */
#ifndef HIVEFED_CORE_PROGRESS_H
#define HIVEFED_CORE_PROGRESS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

typedef enum HfPhase
{
	HF_PHASE_STARTING_SCAN,
	HF_PHASE_READING,
	HF_PHASE_TAKING_ROWS,
	HF_PHASE_SENDING
} HfPhase;

typedef struct HfProgress
{
	int pid;
	Oid database;
	Oid role;
	Oid relid; /* invalid unless the work is on one foreign table */
	HfPhase phase;
	TimestampTz started;
	int64 rows;
	int64 bytes_done;
	int64 bytes_total; /* zero if unknown */
} HfProgress;

/* One piece of work.  It ends with the memory context in which it is made. */
typedef struct HfMeter HfMeter;

extern HfMeter *hf_meter_make(Oid relid);

/* Until it is hidden, and if there is room.  Its figures go on from where they were. */
extern void hf_meter_show(HfMeter *meter, HfPhase phase);
extern void hf_meter_hide(HfMeter *meter);
extern void hf_meter_add_rows(HfMeter *meter, int64 rows);

/* Chooses the meter that connectors report to, or none. */
extern void hf_meter_enter(HfMeter *meter);
extern void hf_report_bytes(int64 done, int64 total);

/* Copies of all sessions' HfProgress. */
extern List *hf_progress_list(void);

#endif
