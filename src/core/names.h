/*
 * names.h
 *		Texts between remotes, where they are UTF-8, and the database.
 *
 * Connectors keep names and paths as UTF-8, and convert them where they enter or leave.
 */
#ifndef HIVEFED_CORE_NAMES_H
#define HIVEFED_CORE_NAMES_H

#include "nodes/pg_list.h"

/* These may give the text itself, or NULL for NULL.  A character that one side lacks is an error.
 */
extern char *hf_to_utf8(const char *text);
extern char *hf_from_utf8(const char *text);

/* For messages and comments: any bytes, in the database's encoding as far as that goes. */
extern char *hf_printable(const char *bytes);

/* The form in which names that differ only in letter case are equal. */
extern char *hf_fold_name(const char *name);

/* The items of a comma-separated list, without blanks around them.  Empty ones are left out. */
extern List *hf_split_commas(const char *text);

/* The pattern is a Perl-style regular expression, and must be a string literal. */
extern bool hf_matches(const char *pattern, const char *text);

/* Of any precision and scale.  A text that is no number is an error. */
extern Datum hf_numeric_parse(const char *text);

/* Moves a string from GLib's heap to the current memory context. */
extern char *hf_adopt_string(char *string);

/* By their bytes, in place. */
extern void hf_sort_names(List *names);
extern int hf_compare_names(const ListCell *first, const ListCell *second);

#endif
