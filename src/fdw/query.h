/*
 * query.h
 *		What a scan asks of its remote, in PostgreSQL's own nodes.
 *
 * Plans are copied and cached, so they hold this form.  It becomes an HfRequest
 * to ask the connector while planning, and again whenever a scan starts.
 */
#ifndef HIVEFED_FDW_QUERY_H
#define HIVEFED_FDW_QUERY_H

#include "nodes/pathnodes.h"

#include "core/connector.h"
#include "fdw/nodes.h"

typedef enum HfQueryPart
{
	HF_ARGUMENT, /* no expression or one */
	HF_KEY_CONDITIONS,
	HF_EXACT_CONDITIONS,
	HF_SUPERSET_CONDITIONS,
	HF_GROUP_BY,
	HF_HAVING,
	HF_ORDER_BY,
	HF_OFFSET, /* no expression or one, as is the limit */
	HF_LIMIT,
	HF_OUTPUTS,
	HF_QUERY_PARTS
} HfQueryPart;

#define HF_SORT_DESCENDING 0x01
#define HF_SORT_NULLS_FIRST 0x02

typedef struct HfQuery
{
	Oid relid;
	Oid role; /* InvalidOid for whoever runs the plan */
	List *parts[HF_QUERY_PARTS];
	bool grouped;
	bool identifies_rows; /* the last output is ctid, and is fetched as HF_ROW_ID */
	List *sort_flags;	  /* one per expression of HF_ORDER_BY */

	/*
	 * If not NIL, computes the scan's columns from the outputs, which its Vars stand for.
	 * An average, for one, is fetched as a sum and a count.
	 */
	List *results;

	List *lookup; /* NIL unless a join feeds the scan keys: see lookup.h */

	Query *statement; /* in a plan, a whole query in place of the table and all parts but the
						 outputs */
	List *reasons;	  /* see reasons.h */
} HfQuery;

extern HfQuery *hf_query_copy(const HfQuery *query);
extern List *hf_query_to_list(const HfQuery *query);
extern HfQuery *hf_query_from_list(List *list);

/* NULL if some part has no HfExpr form.  The query must be bound; see parameters.h. */
extern HfRequest *hf_query_to_request(const HfQuery *query, HfTable *table);

/* Would the connector carry the request out as the query says? */
extern bool hf_request_is_accepted(const HfRequest *request, const HfQuery *query);

/* Does the condition, on the relation with this index, use split keys and nothing else? */
extern bool hf_is_key_condition(const HfTable *table, Node *condition, Index index);

/* key_filter.c: the conditions are bound, and have no parameters left. */
extern HfKeyFilter *hf_key_filter_make(const HfTable *table, List *conditions);

#endif
