/*
 * scan.h
 *		Decides whether the engine or HiveServer2 answers a request, and sends it to the latter.
 */
#ifndef HIVEFED_HIVE_REMOTE_SCAN_H
#define HIVEFED_HIVE_REMOTE_SCAN_H

#include "core/connector.h"

/* Must it run there?  If not, it is planned for the engine, and may still be sent for its size. */
extern bool hf_needs_remote(const HfRequest *request);

/* The first decides for a scan.  The second tells what was decided, or else would be. */
extern bool hf_take_remote_route(const HfRequest *request);
extern bool hf_explains_remote_route(const HfRequest *request);

/* As the entries of HfConnector. */
extern const char *hf_remote_refusal(const HfRequest *request);
extern HfEstimate hf_remote_estimate(const HfRequest *request);
extern HfSplits hf_remote_splits(const HfRequest *request, HfCounters *counters);
extern void *hf_remote_open_splits(const HfRequest *request, const HfSplits *splits);
extern char *hf_remote_explain(const HfRequest *request);

extern bool hf_splits_are_remote(const HfSplits *splits);

#endif
