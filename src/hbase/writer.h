/*
 * writer.h
 *		Turns a statement's edits into HBase's changes, and sends them when it ends.
 */
#ifndef HIVEFED_HBASE_WRITER_H
#define HIVEFED_HBASE_WRITER_H

#include "cells/edits.h"

typedef struct HfWriter HfWriter;

/* It lasts as long as the current memory context. */
extern HfWriter *hf_writer_create(const HfTable *table, HfWriteKind kind);

/* The edit is finished.  "time" may be HF_SERVER_TIME. */
extern void hf_writer_edit_row(HfWriter *writer, const HfEdit *edit, int64 time);
extern void hf_writer_delete_row(HfWriter *writer, HfBytes key);

/* Returns once the servers have applied everything. */
extern void hf_writer_finish(HfWriter *writer);

#endif
