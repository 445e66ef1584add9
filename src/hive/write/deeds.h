/*
 * deeds.h
 *		What a commit does to files and tables, noted so that an abort can undo it.
 */
#ifndef HIVEFED_HIVE_WRITE_DEEDS_H
#define HIVEFED_HIVE_WRITE_DEEDS_H

#include "hive/write/pending.h"

extern void hf_place_file(const HfStep *step, const char *staged, const char *path);

/* Hides the file, which is deleted after the commit. */
extern void hf_set_file_aside(const HfStep *step, const HfFileEntry *file);

extern void hf_add_table(const HfStep *step);
extern void hf_drop_after_commit(const HfStep *step);

/* The next two only warn if they fail. */

/* After the commit or abort: does the rest, or undoes what has been done. */
extern void hf_conclude_deeds(bool committed);

/* Removes what the step has left in the table's directory. */
extern void hf_clear_up(HfStep *step);

#endif
