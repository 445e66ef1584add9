/*
 * scan.h
 *		What a scan asks the tablet servers for.
 */
#ifndef HIVEFED_ACCUMULO_SCAN_H
#define HIVEFED_ACCUMULO_SCAN_H

#include "accumulo/tablets.h"
#include "cells/layout.h"
#include "core/connector.h"

typedef struct HfAccumuloScan
{
	HfInstance *instance;
	const char *table_id;
	List *cells; /* HfCellNames; NIL for all */
	bool without_values;
	List *authorizations; /* of bytea */
	List *patterns;		  /* regular expressions that a row's encoded form must all hold */
	int sessions;		  /* at once */
	HfCounters *counters; /* may be NULL */
} HfAccumuloScan;

/* The arguments of startMultiScan.  The ranges of so many tablets must follow. */
extern void hf_put_scan(StringInfo out, const HfAccumuloScan *scan, int tablets);
extern void hf_put_scanned_ranges(StringInfo out, const HfAccumuloScan *scan,
								  const HfTablet *tablet, List *ranges);

/* All that the user has. */
extern List *hf_accumulo_user_authorizations(HfInstance *instance);

#endif
