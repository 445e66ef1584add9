/*
 * scanner.h
 *		Reads whole rows from several tablets at once, each row once, in no order.
 */
#ifndef HIVEFED_ACCUMULO_SCANNER_H
#define HIVEFED_ACCUMULO_SCANNER_H

#include "accumulo/rows.h"
#include "accumulo/scan.h"

#define HF_ACCUMULO_MAX_SESSIONS 32

enum
{
	HF_ACCUMULO_CALLS,
	HF_ACCUMULO_SESSIONS,
	HF_ACCUMULO_ROWS,
	HF_ACCUMULO_BYTES,
	HF_ACCUMULO_RETRIES
};

typedef struct HfAccumuloScanner HfAccumuloScanner;

/* The ranges are normalized.  They and the scan must last as long as the scanner. */
extern HfAccumuloScanner *hf_accumulo_scanner_open(const HfAccumuloScan *scan, List *ranges);
extern void hf_accumulo_scanner_close(HfAccumuloScanner *scanner);

/* Valid until the next call.  NULL at the end, and also where it would wait but may not. */
extern const HfAccumuloRow *hf_accumulo_scanner_next(HfAccumuloScanner *scanner, bool may_wait);

#endif
