/*
 * metastore_client.h
 *		Gets one call through to one of a server's metastores.
 */
#ifndef HIVEFED_HIVE_METASTORE_CLIENT_H
#define HIVEFED_HIVE_METASTORE_CLIENT_H

#include "hf_hms_metastore.h"

#include "core/connection.h"
#include "hive/site.h"

typedef struct HfMetastoreCall HfMetastoreCall;

/* Runs generated code, and so must not raise errors.  It may be run again on another metastore. */
typedef void (*HfMetastoreMethod)(HfHmsMetastoreIf *client, HfMetastoreCall *call);

struct HfMetastoreCall
{
	HfMetastoreMethod method;
	const char *database;
	const char *table;
	List *strings;
	void *state;	  /* the method's own */
	bool may_be_void; /* a reply without a result is no failure */
	bool may_halve;	  /* if the reply is too long for SASL, the caller asks for fewer "strings" */
	void *connection; /* the login's, if the caller has it at hand */

	/* Whatever the method leaves here is freed with the memory context of the call. */
	GPtrArray *arguments; /* "strings", ready for the method */
	GPtrArray *list;
	gpointer object;
	HfHmsFailure *failures[3]; /* by field number, from 1 */
	GError *error;

	/* Lasts as long as the connection: this metastore lacks the methods that Hive 2.3 added. */
	bool *old_methods;

	MemoryContextCallback cleanup;
};

extern void *hf_metastore_connect(const HfLogin *login);

/* A further connection, which first tries the metastore that the kept one uses. */
extern void *hf_metastore_connect_again(const HfLogin *login);

extern const HfSite *hf_metastore_site(const HfLogin *login);

/* Who owns the tables that the login creates, in UTF-8. */
extern const char *hf_metastore_user(const HfLogin *login);

/*
 * Raises an error if no metastore answers.  If the answer is an exception, "error"
 * is set in the result, which lives in the current memory context.  NULL asks to halve.
 */
extern HfMetastoreCall *hf_metastore_call(const HfLogin *login, HfMetastoreCall request);

/* The text of that exception, for a message. */
extern const char *hf_metastore_complaint(const HfMetastoreCall *call);

#endif
