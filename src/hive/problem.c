/*
 * problem.c
 *		Why a table or a partition cannot be read.
 */
#include "postgres.h"

#include <glib.h>

#include "core/names.h"
#include "hive/problem.h"

HfProblem *
hf_problem(int sqlstate, const char *hint, const char *format, ...)
{
	va_list arguments;
	char *reason;
	HfProblem *problem = palloc(sizeof(HfProblem));

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	problem->sqlstate = sqlstate;
	problem->reason = hf_printable(hf_adopt_string(reason));
	problem->hint = hint;
	return problem;
}

void
hf_problem_raise_alone(const HfProblem *problem)
{
	ereport(ERROR, (errcode(problem->sqlstate), errmsg_internal("%s", problem->reason),
					problem->hint ? errhint("%s", problem->hint) : 0));
}

void
hf_problem_raise(const HfProblem *problem, const HfTableDescriptor *table, const char *partition)
{
	if (!problem)
		return;
	ereport(ERROR,
			(errcode(problem->sqlstate),
			 partition[0] ? errmsg("cannot read partition \"%s\" of Hive table \"%s\": %s",
								   hf_printable(partition), hf_table_label(table), problem->reason)
						  : errmsg("cannot read Hive table \"%s\": %s", hf_table_label(table),
								   problem->reason),
			 problem->hint ? errhint("%s", problem->hint) : 0));
}
