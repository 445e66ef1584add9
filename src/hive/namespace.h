/*
 * namespace.h
 *		The Hive database that a local schema stands for.
 */
#ifndef HIVEFED_HIVE_NAMESPACE_H
#define HIVEFED_HIVE_NAMESPACE_H

#include "foreign/foreign.h"

#include "core/connection.h"

typedef struct HfNamespace
{
	Oid schema;
	Oid server;			  /* InvalidOid if the schema stands for none */
	const char *database; /* in the database's encoding */
	bool mounted;
} HfNamespace;

/*
 * A mounted schema says so in its comment, which a dump keeps.  Any other stands for
 * the database of its Hive tables, if they are all of one.
 */
extern HfNamespace hf_namespace_of(Oid schema);

/*
 * The HfNamespaces of a server, mounted or not.  Anyone can write a comment, so only
 * schemas count whose owners may use the server.
 */
extern List *hf_namespaces_of_server(Oid server);

/* A mounted one if there is one; NULL if there is none. */
extern const HfNamespace *hf_namespace_find(List *namespaces, const char *database);

/* Writes that comment, unless the schema has one of its own. */
extern void hf_namespace_mark(Oid schema, const char *server_name, const char *database);

extern bool hf_is_hive_server(Oid server);

/* ForeignTables, of any server. */
extern List *hf_foreign_tables_in(Oid schema);

/* The Hive table's names. */
extern const char *hf_database_of_table(const ForeignTable *table);
extern const char *hf_name_of_table(const ForeignTable *table);

/* The names of a server's Hive databases, sorted and in the database's encoding. */
extern List *hf_hive_databases(const HfLogin *login);

#endif
