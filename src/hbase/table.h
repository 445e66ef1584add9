/*
 * table.h
 *		An HBase table behind a foreign table, whether a mapping or Phoenix lays it out.
 */
#ifndef HIVEFED_HBASE_TABLE_H
#define HIVEFED_HBASE_TABLE_H

#include "cells/table.h"

#define HF_HBASE_MAX_KEY_BYTES PG_INT16_MAX

/* What HfTable's "remote" points to. */
typedef struct HfHBaseTable
{
	HfLayout layout;
	const char *name;  /* HBase's, in UTF-8 */
	int cells_per_row; /* if they are all there */

	/* If not NIL, only scans with these Hb__Nameds and no filter on cells give the true rows. */
	List *scan_attributes;
} HfHBaseTable;

extern void hf_hbase_check_hosts(const char *name, const char *value);
extern void hf_hbase_check_znode(const char *name, const char *value);

/* The start of both wrappers' tables of options. */
/* clang-format off */
#define HF_HBASE_OPTIONS \
	{.name = "zookeepers", .places = HF_ON_SERVER, .check = hf_hbase_check_hosts}, \
	{.name = "masters", .places = HF_ON_SERVER, .check = hf_hbase_check_hosts}, \
	{.name = "znode_parent", .places = HF_ON_SERVER, .default_value = "/hbase", \
	 .check = hf_hbase_check_znode}, \
	HF_TIMEOUT_OPTION("connect_timeout", "10"), \
	HF_TIMEOUT_OPTION("read_timeout", "120"), \
	HF_TIMEOUT_OPTION("retry_timeout", "60"), \
	{.name = "fetch_bytes", .places = HF_ON_SERVER | HF_ON_TABLE, .type = HF_OPTION_INTEGER, \
	 .default_value = "2097152", .min = 1024, .max = 64 * 1024 * 1024}, \
	{.name = "concurrent_regions", .places = HF_ON_SERVER | HF_ON_TABLE, \
	 .type = HF_OPTION_INTEGER, .default_value = "8", .min = 1, .max = 32}, \
	{.name = "user", .places = HF_ON_MAPPING}, \
	{.name = "table_name", .places = HF_ON_TABLE}

#define HF_HBASE_COUNTER_LABELS {"Remote Calls", "Rows Fetched", "Bytes Fetched", "Calls Repeated"}
/* clang-format on */

/* Entries of both connectors. */
extern void hf_hbase_check_server(const HfOptions *options, int place);
extern void hf_hbase_authorize(const HfLogin *login);
extern HfEstimate hf_hbase_estimate(const HfRequest *request);

#endif
