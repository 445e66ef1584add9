/*
 * import.h
 *		Makes foreign tables of remote ones.
 */
#ifndef HIVEFED_FDW_IMPORT_H
#define HIVEFED_FDW_IMPORT_H

#include "utils/hsearch.h"

#include "core/connector.h"

/* import.c: the current user's login, once it is known that the user may use the server. */
extern const HfLogin *hf_use_server(const char *server_name);

/* Is called in a memory context that lasts for a few tables. */
typedef void (*HfTableVisitor)(const HfRemoteTable *table, void *argument);

/* Describes the named tables in batches.  The refusals include PostgreSQL's own. */
extern void hf_visit_tables(const HfLogin *login, const char *schema, List *names,
							HfTableVisitor visit, void *argument);

/* definitions.c: the two names by which LIMIT TO and EXCEPT know a table, remote and local. */
extern List *hf_spellings_of(const char *remote);

/* A set of local names, in the current memory context. */
extern HTAB *hf_name_set(void);

typedef enum HfNameKind
{
	HF_SCHEMA_NAME,
	HF_TABLE_NAME,
	HF_COLUMN_NAME
} HfNameKind;

/* A name that fits, and was not yet in the set.  It is added there. */
extern char *hf_choose_name(const char *remote, HTAB *taken, HfNameKind kind);

/* What follows ADD COLUMN. */
extern char *hf_column_definition(const HfRemoteColumn *column, const char *name);

/* With its comments.  "server_name" counts unless the table names another. */
extern void hf_create_foreign_table(const HfRemoteTable *table, const char *schema,
									const char *name, const char *server_name);

#endif
