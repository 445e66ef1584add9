/*
 * whole.h
 *		Queries on several tables that a connector runs whole.
 *
 * Such a "statement" is kept as a Query, which plans can store.  The planner hook cuts
 * statements out of the query that it is given, and the join callbacks assemble them from
 * relations.  Either way the plan has one ForeignScan for it.
 */
#ifndef HIVEFED_FDW_WHOLE_WHOLE_H
#define HIVEFED_FDW_WHOLE_WHOLE_H

#include "nodes/pathnodes.h"

#include "core/connector.h"
#include "fdw/nodes.h"

/*
 * Within a statement, this field holds a table's conditions on split keys.  It is otherwise
 * empty, as foreign tables have no row security, and PostgreSQL's tree walkers visit it.
 */
#define hf_key_conditions_of(entry) ((entry)->securityQuals)

/* For planning or running statements.  Each table is looked up once. */
typedef struct HfStatement
{
	MemoryContext context; /* of the tables */
	bool planning;
	List *tables;

	/* Of the last translation. */
	List *inputs;		  /* HfRequests */
	List *key_conditions; /* for each input, a list of bound nodes */
	const char *refusal;

	/* Only during it. */
	List *selects;
	bool next_is_shared;
} HfStatement;

/* A statement that the connector accepts. */
typedef struct HfPushed
{
	Query *bound;
	List *parameters; /* Param n stands for the nth */
	const HfRequest *request;
} HfPushed;

/* statement.c */
extern HfStatement *hf_statement_make(bool planning);
extern HfTable *hf_statement_table(HfStatement *statement, Query *query, RangeTblEntry *entry);

/* Is it a foreign table without children, whose connector runs whole queries? */
extern bool hf_entry_is_joinable(const RangeTblEntry *entry);

/* Binds a copy of the query and asks the connector.  NULL leaves a refusal in the statement. */
extern HfPushed *hf_statement_try(HfStatement *statement, Query *query);

/* blocks.c: likewise NULL unless the connector accepts it. */
extern HfRequest *hf_statement_translate(HfStatement *statement, Query *bound);

/* statement.c: the request for a scan, with its key filters.  NULL if it is no longer accepted. */
extern HfRequest *hf_statement_request(HfStatement *statement, Query *bound);

/* sizes.c: of the largest table in a query or range table entry; infinite for a foreign one. */
extern double hf_most_local_rows(Node *node);
extern double hf_most_remote_rows(const HfPushed *pushed);

/* survey.c */
typedef struct HfSurvey
{
	int tables;		 /* joinable ones, also in subqueries of expressions */
	bool must_stay;	 /* it changes or locks rows, or has a Var that only the planner can resolve */
	bool other_rows; /* FROM, at any depth, has something else, or a WITH query from outside */
	bool many_steps; /* it takes more than one HfRequest can say */
	bool groups_with_calls; /* it groups, and has functions or subqueries that might stay local */
} HfSurvey;

extern HfSurvey hf_survey(Query *query);
extern Relids hf_relations_used_by(Node *node);

/* If not, it becomes a parameter where it can, and is planned by PostgreSQL. */
extern bool hf_sublink_is_pushable(const SubLink *sublink);

/* Does it only join, filter and compute columns? */
extern bool hf_query_is_plain(const Query *query);
extern bool hf_query_is_grouped(const Query *query);

/* prepare.c: a copy with constants folded, and with plain columns for those of joins. */
extern Query *hf_prepare(PlannerInfo *root, Query *query);

/* pruning.c: the query, or a copy in which tables have their conditions on split keys. */
extern Query *hf_with_key_conditions(HfStatement *statement, Query *query);

/* cut.c */
typedef struct HfCut
{
	HfPushed *pushed; /* NULL if no part is worth pushing */
	Query *upper;	  /* lacks entry 1 of its range table, which is to give the pushed columns */
	List *reasons;	  /* for EXPLAIN; see hf_add_reason() */
} HfCut;

/* Cuts a prepared query above the largest part that is accepted. */
extern HfCut hf_cut(HfStatement *statement, Query *query);

/* Leaves in the WHERE of a query without outputs what is accepted, and gives the rest. */
extern List *hf_divide_where(HfStatement *statement, Query *query, List **reasons);

/* The rows from which the upper part of a cut forms its groups. */
typedef struct HfLowerRows
{
	const Query *query; /* without outputs */
	List *columns;		/* in that query's terms */
	int index;			/* of the Vars that stand for those in the upper part */
} HfLowerRows;

/* early_groups.c: where it pays, makes the cut fetch partial groups in place of those rows. */
extern bool hf_group_early(HfStatement *statement, const HfLowerRows *lower, HfCut *cut);

/* beside.c: does likewise, in place, to a prepared query that has other rows too. */
extern bool hf_group_beside_other_rows(HfStatement *statement, Query *query);

/* Holds a place in a range table. */
static inline RangeTblEntry *
hf_blank_entry(void)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RESULT;
	entry->eref = makeAlias("*RESULT*", NIL);
	return entry;
}

/* assemble.c: appends the key to the target list.  The flags are those of HfQuery's sort keys. */
extern SortGroupClause *hf_add_key(Query *query, Node *key, int flags);

/* stand_in.c */
typedef struct HfStandIn
{
	HfStatement *statement;
	HfPushed pushed;
	List *reasons;
	bool has_local_conditions;
} HfStandIn;

extern RangeTblEntry *hf_stand_in_make(HfStatement *statement, const HfCut *cut,
									   bool has_local_conditions);

/* Appends entries by which the statement's tables are locked and have their privileges checked. */
extern void hf_keep_relations(Query *query, const HfPushed *pushed);

/* Makes the query the cut's upper part.  "rechecked" says that rows may be changed or locked. */
extern void hf_install_cut(Query *query, HfStatement *statement, const HfCut *cut, bool rechecked);

/* NULL for other entries.  The parameters are as the planner has them by now. */
extern HfStandIn *hf_stand_in_of(const RangeTblEntry *entry);

/* joins.c */
extern void hf_install_path_hooks(void);

/* hook.c: installs those too. */
extern void hf_install_planner_hook(void);

/* Why queries were not cut at all.  The first scan to ask shows these. */
extern List *hf_take_reasons(void);

#endif
