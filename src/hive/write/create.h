/*
 * create.h
 *		Creates Hive tables, as of the commit.
 */
#ifndef HIVEFED_HIVE_WRITE_CREATE_H
#define HIVEFED_HIVE_WRITE_CREATE_H

#include "access/tupdesc.h"

#include "core/table.h"
#include "engine/protocol.h"

/* The place of the options in CREATE TABLE ... USING hive WITH (...), and those options. */
#define HF_ON_CREATION 0x10

extern const HfOption hf_creation_options[];

/* Texts are in the database's encoding. */
typedef struct HfNewTable
{
	const HfLogin *login;
	const char *database;
	const char *name;
	HfOptions options;
	bool is_filled;	 /* by a query */
	List *spellings; /* for each column, its Hive type, or NULL for the usual one */
} HfNewTable;

/* Does every Hive have this type? */
extern bool hf_can_create_column(HfHiveType type);

extern bool hf_hive_table_exists(const HfNewTable *table);
extern void hf_hive_create(const HfNewTable *table, TupleDesc columns);

#endif
