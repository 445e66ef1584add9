/*
 * handlers.h
 *		Imports the tables of the storage handlers for HBase and Accumulo onto those wrappers.
 */
#ifndef HIVEFED_HIVE_HANDLERS_H
#define HIVEFED_HIVE_HANDLERS_H

#include "core/connector.h"
#include "hive/metastore.h"

typedef struct HfHiveHandler HfHiveHandler;

/* NULL if it is neither, or if the table is left to HiveServer2 for want of a server of its store.
 */
extern const HfHiveHandler *hf_handler_of(const HfLogin *login,
										  const HfTableDescriptor *descriptor);

/* Rewrites what IMPORT would make of it as a Hive table. */
extern void hf_handler_adopt(const HfHiveHandler *handler, const HfLogin *login,
							 HfRemoteTable *table, const HfTableDescriptor *descriptor);

#endif
