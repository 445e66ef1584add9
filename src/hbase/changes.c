/*
 * changes.c
 *		INSERT, UPDATE and DELETE on a table with a mapping.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "hbase/changes.h"
#include "hbase/reader.h"
#include "hbase/writer.h"

typedef struct Changes
{
	const HfTable *table;
	HfWriteKind kind;
	HfWriter *writer;
} Changes;

void *
hf_hbase_begin_write(const HfTable *table, HfWriteKind kind)
{
	Changes *changes = palloc(sizeof(Changes));

	*changes = (Changes){table, kind, hf_writer_create(table, kind)};
	return changes;
}

static int64
time_to_store(const HfColumn *column, Datum value)
{
	int microseconds = 0;
	int64 time = DatumGetInt64(value);

	if (column->type != INT8OID)
		time = TIMESTAMP_NOT_FINITE(time) ? -1 : hf_timestamp_to_unix(time, &microseconds);
	if (time < 0)
		ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
						errmsg("column \"%s\" must be a time from 1970 on", column->name)));
	return time;
}

void
hf_hbase_write_row(void *arg, const HfChange *change)
{
	const Changes *changes = arg;
	const HfLayout *layout = hf_layout_of(changes->table);
	HfBytes key = change->row_id ? hf_hbase_key_to_change(change->row_id) : HF_NO_BYTES;
	int64 time = HF_SERVER_TIME;
	HfEdit edit;

	if (changes->kind == HF_DELETE)
	{
		hf_writer_delete_row(changes->writer, key);
		return;
	}
	for (int i = 0; i < layout->nplacements && changes->kind == HF_INSERT; i++)
	{
		if (layout->placements[i].kind == HF_IN_CELL_TIME && !change->isnull[i])
			time = time_to_store(layout->placements[i].column, change->values[i]);
	}
	edit = hf_mapped_edit(changes->table, changes->kind, change, key);
	hf_writer_edit_row(changes->writer, &edit, time);
}

void
hf_hbase_end_write(void *arg)
{
	hf_writer_finish(((Changes *) arg)->writer);
}
