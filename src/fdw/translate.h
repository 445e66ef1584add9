/*
 * translate.h
 *		Translates PostgreSQL's expressions and queries into HfExpr and HfSelect trees.
 */
#ifndef HIVEFED_FDW_TRANSLATE_H
#define HIVEFED_FDW_TRANSLATE_H

#include "nodes/parsenodes.h"

#include "core/select.h"

typedef struct HfBlock HfBlock;

/* Functions that take this give NULL where the tree has no form for something. */
typedef struct HfTranslation
{
	const HfTable *table; /* of every Var, unless there is a block: */
	HfBlock *block;		  /* the query that the node at hand is in */
	Node *case_operand;	  /* of the enclosing "CASE x WHEN" */
	int depth;
	int nodes;
	const char *refusal; /* why the first thing had no form, as a clause for EXPLAIN */
} HfTranslation;

/* How an average is computed from a sum and a count. */
typedef struct HfAverage
{
	Oid average;
	Oid sum;
	Oid sum_type;
} HfAverage;

/* translate.c.  Expressions must be bound; see parameters.h. */
extern HfExpr *hf_translate(const HfTable *table, Node *node);
extern HfExpr *hf_translate_node(HfTranslation *translation, Node *node);
extern void *hf_translation_refuse(HfTranslation *translation, const char *reason);

/* An element of the result is NULL where there is no translation. */
extern List *hf_translate_list(HfTranslation *translation, List *nodes);

/* NULL unless every argument is there and is a scalar, as the result is. */
extern HfExpr *hf_translate_make(HfExprKind kind, Oid type, List *args);
extern HfExpr *hf_translate_column(HfTranslation *translation, const HfTable *table,
								   const Var *var);

/* Is this an operator of the default btree family, between these types? */
extern bool hf_find_comparison(Oid opno, Oid left, Oid right, HfExprKind *kind);

/* spell_out.c: the same in AND, OR and plain operators, or NULL. */
extern Expr *hf_spell_out_list_test(const ScalarArrayOpExpr *test);
extern Expr *hf_spell_out_row_comparison(const RowCompareExpr *comparison);

/* translate_clause.c: does the clause group, or sort, by the type's default operators? */
extern bool hf_groups_plainly(const SortGroupClause *clause, Node *key);
extern bool hf_sorts_plainly(const SortGroupClause *clause, Node *key, bool *descending);

/* The value of OFFSET or LIMIT, which may be NULL, a Const or a Param. */
extern int64 hf_translate_offset(const Node *offset);
extern int64 hf_translate_limit(const Node *limit);

/* translate_aggregate.c */
extern const HfAverage *hf_find_average(Oid function);
extern HfExpr *hf_translate_aggregate(HfTranslation *translation, Aggref *aggregate);
extern HfExpr *hf_translate_window_function(HfTranslation *translation, WindowFunc *function);

/* translate_pick.c.  The arguments are as hf_translate_list() gives them. */
extern HfExpr *hf_translate_pick(Oid function, Oid type, List *args);
extern HfExpr *hf_translate_subscripts(HfTranslation *translation,
									   const SubscriptingRef *reference);

/* whole/blocks.c: the nodes that only occur in a block. */
extern HfExpr *hf_translate_var(HfTranslation *translation, Var *var);
extern HfExpr *hf_translate_sublink_output(HfTranslation *translation, Param *output);
extern HfWindow *hf_translate_window(HfTranslation *translation, Index reference);

/* whole/sublinks.c */
extern HfExpr *hf_translate_sublink(HfTranslation *translation, SubLink *sublink);

#endif
