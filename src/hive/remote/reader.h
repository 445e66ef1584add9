/*
 * reader.h
 *		Reads the result of a request from HiveServer2.
 */
#ifndef HIVEFED_HIVE_REMOTE_READER_H
#define HIVEFED_HIVE_REMOTE_READER_H

#include "core/connector.h"

typedef struct HfRemoteReader HfRemoteReader;

/* "inputs" are the request's HfSqlInputs, and "sql" is in UTF-8. */
extern HfRemoteReader *hf_remote_open(const HfRequest *request, List *inputs, const char *sql);
extern HfBatch *hf_remote_next_batch(HfRemoteReader *reader);

#endif
