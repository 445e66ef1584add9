/*
 * problem.h
 *		Why a table or a partition cannot be read.
 *
 * A problem is a value rather than an error, since IMPORT skips such a table, and
 * the planner looks at partitions that the query may never read.
 */
#ifndef HIVEFED_HIVE_PROBLEM_H
#define HIVEFED_HIVE_PROBLEM_H

#include "hive/descriptor.h"

/* The texts are in the database's encoding. */
typedef struct HfProblem
{
	int sqlstate;
	const char *reason; /* a clause, such as "it is a view" */
	const char *hint;	/* may be NULL */
} HfProblem;

/* The reason is formatted from UTF-8 texts.  The hint is not copied. */
extern HfProblem *hf_problem(int sqlstate, const char *hint, const char *format, ...)
	pg_attribute_printf(3, 4);

/* For one whose reason is a whole message. */
extern void hf_problem_raise_alone(const HfProblem *problem) __attribute__((noreturn));

/* Does nothing if there is no problem.  "partition" is "" for the table as a whole. */
extern void hf_problem_raise(const HfProblem *problem, const HfTableDescriptor *table,
							 const char *partition);

#endif
