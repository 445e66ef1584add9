/*
 * instance.h
 *		An Accumulo instance: its version, its tables and its root, as ZooKeeper tells them.
 */
#ifndef HIVEFED_ACCUMULO_INSTANCE_H
#define HIVEFED_ACCUMULO_INSTANCE_H

#include "datatype/timestamp.h"

#include "cells/bytes.h"
#include "core/connection.h"
#include "net/security.h"
#include "net/zookeeper.h"

#define HF_ROOT_TABLE "+r"
#define HF_METADATA_TABLE "!0"

typedef enum HfAccumuloVersion
{
	HF_ACCUMULO_1,
	HF_ACCUMULO_2,
	HF_ACCUMULO_3
} HfAccumuloVersion;

typedef struct HfInstance
{
	const HfLogin *login;
	MemoryContext context;
	const char *id;
	HfAccumuloVersion version;
	const HfSecurity *security;
	const char *user;			/* in UTF-8; with Kerberos, NULL until a link is open */
	StringInfoData credentials; /* a struct's fields */
	bool was_reached;			/* a tablet server has replied */
	int silences;				/* connections that failed before that */

	MemoryContext session_context;
	HfZooKeeper *session; /* may be NULL */
	TimestampTz session_used;

	List *known_tables; /* instance.c's */
	List *idle_links;	/* link.c's */
	List *tablets;		/* tablets.c's */
} HfInstance;

extern void hf_instance_require_password(const HfLogin *login);
extern void *hf_instance_connect(const HfLogin *login);

/* For Kerberos, whose principal is the user. */
extern void hf_instance_set_user(HfInstance *instance, const char *user);

/* "host:port", or NULL while the root tablet is on no server. */
extern char *hf_instance_root_server(HfInstance *instance);

/* Names are in UTF-8, and have "namespace." before them unless that is the default one. */
extern List *hf_instance_table_names(HfInstance *instance, const char *namespace);

/* Raises an error if the table is missing.  That it is offline shows when a server refuses it. */
extern const char *hf_instance_table_id(HfInstance *instance, const char *name);

extern bool hf_instance_is_online(HfInstance *instance, const char *table_id);
extern void hf_instance_require_online(HfInstance *instance, const char *table_id);

static inline int
hf_instance_timeout(const HfInstance *instance, const char *option)
{
	return hf_option_ms(&instance->login->options, option);
}

#endif
