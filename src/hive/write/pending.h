/*
 * pending.h
 *		What the transaction has done to Hive tables, and will publish when it commits.
 */
#ifndef HIVEFED_HIVE_WRITE_PENDING_H
#define HIVEFED_HIVE_WRITE_PENDING_H

#include "hive/files.h"
#include "hive/write/catalog.h"

/* Starts the names of what is staged or set aside.  Hive skips names with a dot in front. */
#define HF_HIDDEN_PREFIX ".hivefed-"

typedef enum HfStepKind
{
	HF_STEP_CREATE,
	HF_STEP_INSERT,
	HF_STEP_TRUNCATE,
	HF_STEP_DROP
} HfStepKind;

typedef struct HfStagedFile
{
	const char *partition; /* "" if the table has no keys */
	HfFileEntry *entry;
} HfStagedFile;

/* One statement's change to one table. */
typedef struct HfStep
{
	HfStepKind kind;
	MemoryContext context; /* holds all of this */
	SubTransactionId subtransaction;
	CommandId command;
	const char *id; /* unique */

	HfCatalog catalog;
	const HfFileAccess *access;
	const HfTableDescriptor *table; /* only for CREATE does it have columns and parameters */
	const char *path;				/* of the table */
	const char *signature;			/* its hf_layout_signature() */

	/* CREATE */
	const char *output_format;
	const char *owner;
	bool adopts_files;
	bool makes_directory;

	/* INSERT */
	const char *stage; /* a directory; NULL until the engine is asked to write */
	bool complete;
	List *staged; /* HfStagedFiles, by partition */

	/* TRUNCATE */
	List *old_partitions; /* names */
	List *old_files;	  /* HfFileEntries, by path */

	/* DROP */
	bool deletes_files;
} HfStep;

/* What is left of one table's steps when later ones have overruled earlier ones. */
typedef struct HfOutcome
{
	const HfStep *last;
	const HfStep *create; /* these three may be NULL */
	const HfStep *truncate;
	const HfStep *drop;
	List *inserts; /* HfSteps */
} HfOutcome;

/*
 * Starts a step, once the login is known to be allowed the table's location.  For CREATE, the
 * caller then gives it the whole descriptor.  A rollback undoes the step however far it has got.
 */
extern HfStep *hf_step_begin(HfStepKind kind, const HfLogin *login, const HfTableDescriptor *table);

extern bool hf_has_pending_steps(void);

/* As with heap rows, a query does not see what is inserted by it or after it has started. */
extern bool hf_step_is_visible(const HfStep *step);

/* Has an earlier statement changed the table?  NULL stands for any that others can see. */
extern bool hf_has_earlier_change(const HfTableDescriptor *table);

/* Tells metastores apart: the first of its addresses, in whatever order they are listed. */
extern const char *hf_metastore_identity(const HfLogin *login);

/* Raises an error if an earlier statement may have changed the table through another address. */
extern void hf_require_one_address(const HfTableDescriptor *table);

/* "last" is NULL if the transaction has not changed the table. */
extern HfOutcome hf_outcome_of(const HfTableDescriptor *table);

/* Likewise, by the name under which it was changed. */
extern HfOutcome hf_outcome_by_name(const HfLogin *login, const char *database, const char *name);

/* By partition, for list_sort(). */
extern int hf_compare_staged_files(const ListCell *first, const ListCell *second);

/* The partitions for which these INSERT steps have files: sorted names, each once. */
extern List *hf_staged_partitions(List *inserts);

#endif
