/*
 * translate_clause.c
 *		What GROUP BY, ORDER BY, OFFSET and LIMIT ask for.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "fdw/translate.h"

static TypeCacheEntry *
default_operators(Node *key)
{
	return lookup_type_cache(hf_expr_type(exprType(key)),
							 TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
}

bool
hf_groups_plainly(const SortGroupClause *clause, Node *key)
{
	return hf_type_is_scalar(exprType(key)) && clause->eqop == default_operators(key)->eq_opr &&
		   hf_collation_equals_bytewise(exprCollation(key));
}

bool
hf_sorts_plainly(const SortGroupClause *clause, Node *key, bool *descending)
{
	const TypeCacheEntry *operators = default_operators(key);

	*descending = clause->sortop == operators->gt_opr;
	return hf_type_is_scalar(exprType(key)) && (*descending || clause->sortop == operators->lt_opr);
}

static int64
row_count(const Node *count, int64 absent, int sqlstate, const char *clause)
{
	const Const *constant = (const Const *) count;

	if (count && !IsA(count, Const))
		return HF_COUNT_UNKNOWN;
	if (!count || constant->constisnull)
		return absent;
	if (DatumGetInt64(constant->constvalue) < 0)
		ereport(ERROR, (errcode(sqlstate), errmsg("%s must not be negative", clause)));
	return DatumGetInt64(constant->constvalue);
}

int64
hf_translate_offset(const Node *offset)
{
	return row_count(offset, 0, ERRCODE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, "OFFSET");
}

int64
hf_translate_limit(const Node *limit)
{
	return row_count(limit, -1, ERRCODE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, "LIMIT");
}
