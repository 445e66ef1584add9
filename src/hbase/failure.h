/*
 * failure.h
 *		Why a call failed, and whether to try it again.
 */
#ifndef HIVEFED_HBASE_FAILURE_H
#define HIVEFED_HBASE_FAILURE_H

#include "cells/retry.h"

typedef struct HfFailure
{
	char exception[64]; /* the class without its package; empty if the server threw none */
	char message[512];	/* in UTF-8 */
	bool passing;		/* a later attempt may succeed */
	const char *remedy; /* a constant, if Kerberos or TLS failed; else NULL */
} HfFailure;

/* These give false. */
extern bool hf_failure_set(HfFailure *failure, bool passing, const char *format, ...)
	pg_attribute_printf(3, 4);
extern bool hf_failure_thrown(HfFailure *failure, const char *class_name, const char *trace);

/* "table" is HBase's name, in UTF-8, or NULL. */
extern void hf_failure_raise(const HfFailure *failure, const HfLogin *login, const char *table)
	pg_attribute_noreturn();

/* Waits a little longer each time, or raises the failure if it lasts or has lasted too long. */
extern void hf_failure_wait(const HfFailure *failure, HfRetry *retry, const HfLogin *login,
							const char *table);

#endif
