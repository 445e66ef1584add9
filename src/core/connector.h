/*
 * connector.h
 *		The interface between the planner and executor layer and a back end.
 *
 * A connector allocates in the current memory context, which lives as long as
 * the result is needed, and ties anything else that it acquires to that context
 * with a reset callback.  So nothing has to be closed, and errors leak nothing.
 */
#ifndef HIVEFED_CORE_CONNECTOR_H
#define HIVEFED_CORE_CONNECTOR_H

#include "core/batch.h"
#include "core/select.h"

/* How well a remote evaluates a condition. */
typedef enum HfFit
{
	HF_FIT_NONE,
	HF_FIT_SUPERSET, /* it may let extra rows through; they are checked again */
	HF_FIT_EXACT
} HfFit;

typedef struct HfKeyFilter HfKeyFilter;

/* A column of a table that a scan's rows are copied to. */
typedef struct HfCopiedColumn
{
	Oid type;
	const HfExpr *constant; /* NULL if it takes an output */
	int output;				/* from 0; its type may be narrower than the column's */
} HfCopiedColumn;

/* An INSERT whose rows need not pass through PostgreSQL. */
typedef struct HfCopy
{
	void *writer;	   /* from begin_write() */
	List *columns;	   /* HfCopiedColumns, by attnum - 1 */
	int64 rows;		   /* set by the connector */
	uint64 *processed; /* the statement's count, to add them to; may be NULL */
} HfCopy;

/* One query on one table.  The steps apply in the order of the fields. */
typedef struct HfRequest
{
	HfTable *table;

	/* If not NULL, open() writes the rows there and gives no reader.  It gets all splits at once.
	 */
	HfCopy *destination;

	HfExpr *argument; /* the value of the table's argument column; NULL if none is given */

	/*
	 * Conditions on split keys alone, of any kind that PostgreSQL can evaluate.
	 * splits() must leave out each split that "key_filter" rejects: nothing checks
	 * them again.  It is NULL if there are none.  "key_conditions" holds those that
	 * have an HfExpr form, from which to derive domains.
	 */
	HfKeyFilter *key_filter;
	List *key_conditions;

	List *conditions; /* HfExprs that the connector rated above HF_FIT_NONE */
	bool grouped;	  /* without group_by: all rows make one group */
	List *group_by;	  /* HfExprs */
	List *having;	  /* HfExprs */
	List *order_by;	  /* HfSortKeys */
	int64 offset;
	int64 limit;   /* -1 for none */
	List *outputs; /* HfExprs; there may be none */

	/* Lists of equalities, for a join on several columns.  Rows that pass none may be left out. */
	List *alternatives;

	/*
	 * A whole query, in place of all above but the outputs, the destination and any one table.
	 * Its inputs are HfRequests with only a table, key filter and key conditions.
	 */
	const HfSelect *select;
	List *inputs;
} HfRequest;

struct HfKeyFilter
{
	/* Both arrays are indexed by attnum - 1; only split keys are looked at. */
	bool (*matches)(HfKeyFilter *filter, const Datum *values, const bool *isnull);
};

#define HF_MAX_COUNTERS 8

/* Figures for EXPLAIN ANALYZE.  Flat, so that parallel workers can hand theirs to the leader. */
typedef struct HfCounters
{
	int64 values[HF_MAX_COUNTERS]; /* labelled by the connector's counter_labels */
} HfCounters;

/* Units of work.  They hold no pointers, since they are copied to parallel workers. */
typedef struct HfSplits
{
	bytea *shared;	 /* what all splits have in common */
	List *splits;	 /* of bytea */
	List *of_inputs; /* of a whole query: HfSplits, whose splits together are those above */
} HfSplits;

typedef struct HfEstimate
{
	double rows;	  /* in the splits that the key filter leaves */
	double all_rows;  /* in the whole table */
	double bytes;	  /* of the splits that the key filter leaves */
	double row_cost;  /* for the remote to look at one row, in units of cpu_tuple_cost */
	int64 max_splits; /* how many workers could share the scan */
} HfEstimate;

/* A remote table, for IMPORT FOREIGN SCHEMA.  Texts are in the database's encoding. */
typedef struct HfRemoteColumn
{
	const char *name;
	Oid type;
	int32 typmod;
	Oid collation;			   /* InvalidOid for the type's own */
	const char *default_value; /* as SQL; may be NULL */
	const char *comment;	   /* may be NULL */
	List *options;			   /* DefElems; column_name is added if the local name differs */
} HfRemoteColumn;

typedef struct HfRemoteTable
{
	const char *name;
	const char *comment;	 /* may be NULL */
	List *columns;			 /* HfRemoteColumns */
	List *options;			 /* DefElems */
	const char *server_name; /* NULL for the one that is imported from */
	const char *refusal;	 /* if not NULL, why the table is skipped */
} HfRemoteTable;

typedef enum HfWriteKind
{
	HF_INSERT,
	HF_UPDATE,
	HF_DELETE
} HfWriteKind;

/* One row to write.  The arrays are indexed by attnum - 1; values are at most packed. */
typedef struct HfChange
{
	const bytea *row_id; /* UPDATE and DELETE: what the scan gave for HF_ROW_ID */
	const Datum *values; /* INSERT and UPDATE: the whole new row */
	const bool *isnull;
	const bool *changed; /* UPDATE: which values differ from those read; maybe none does */
} HfChange;

/* A request in the remote's language, for EXPLAIN. */
typedef struct HfExplanation
{
	const char *label;
	const char *text;
} HfExplanation;

struct HfConnector
{
	const char *name; /* of the foreign data wrapper */
	const HfOption *options;
	const char *counter_labels[HF_MAX_COUNTERS];

	/* Scans depend on what the session holds, so no parallel worker may run them. */
	bool leader_only;

	/* After open(), the remote goes on without further calls, and waits for any reader. */
	bool works_ahead;

	/* For joins: how many keys one request may list, and each one's cost in cpu_tuple_costs. */
	int keys_at_once;
	double key_cost;
	bool takes_alternatives;

	/* Checks how the options of one object combine.  Must not touch the network. */
	void (*check_options)(const HfOptions *options, int place);

	/* Raises an error if the role may not use the server.  Called before every use. */
	void (*authorize)(const HfLogin *login);

	/*
	 * Makes a handle in a memory context of its own, which is deleted to disconnect.
	 * The login lives as long.  The handle must survive an error in mid-call.
	 */
	void *(*connect)(const HfLogin *login);

	/* The names of a remote schema's tables, and HfRemoteTables for some of them. */
	List *(*list_tables)(const HfLogin *login, const char *schema);
	List *(*describe_tables)(const HfLogin *login, const char *schema, List *names);

	/*
	 * Looks the table up, refuses it if it cannot be read, and completes its columns.
	 * It is called for planning and again for execution.
	 */
	void (*resolve)(HfTable *table, bool planning);

	/* Raises the error for a query that needs a column without a stored type. */
	void (*unreadable)(const HfTable *table, const HfColumn *column);

	HfFit (*rate_condition)(const HfTable *table, const HfExpr *condition);

	/*
	 * Can it give the request's groups, order, limit and outputs exactly?  An order
	 * that it refuses is offered again together with the query's limit.
	 */
	bool (*accepts)(const HfRequest *request);

	/* Why it refuses a request, as a clause, or NULL.  Having this, it is offered whole queries. */
	const char *(*refusal)(const HfRequest *request);

	/* Only the request's table and key filter are set. */
	HfEstimate (*estimate)(const HfRequest *request);

	/*
	 * How many rows the remote looks at under these conditions, which may hold parameters.
	 * NULL if it always looks at all.
	 */
	double (*rows_read)(const HfTable *table, List *conditions, double all_rows);

	/*
	 * Called when parameters are bound, and again for each rescan that changes them.
	 * What is to last from call to call belongs in the table's memory context.
	 */
	HfSplits (*splits)(const HfRequest *request, HfCounters *counters);

	/*
	 * Reads some splits, in any order and as concurrently as it likes.  A request with
	 * groups, order or a limit gets all of them at once, even if there are none.
	 * next_batch() gives NULL at the end; a batch is valid until the next call.
	 */
	void *(*open)(const HfRequest *request, const HfSplits *splits, HfCounters *counters);
	HfBatch *(*next_batch)(void *reader);

	/*
	 * One statement's writes to one table; NULL if tables are read-only.  write_row() is
	 * called in a memory context that lasts for the row, and for each row id once.
	 * end_write(), which may be NULL, is not called after an error.  The statement's
	 * scans may still be running, and must not see what it writes.
	 */
	void *(*begin_write)(const HfTable *table, HfWriteKind kind);
	void (*write_row)(void *writer, const HfChange *change);
	void (*end_write)(void *writer);
	bool only_inserts;

	/* These three may be NULL.  The first is asked before a request gets a destination. */
	bool (*can_copy)(List *columns);
	void (*truncate)(const HfTable *table);
	bool (*holds_writes)(void); /* of the transaction, which parallel workers would not see */

	HfExplanation (*explain)(const HfRequest *request);
};

#endif
