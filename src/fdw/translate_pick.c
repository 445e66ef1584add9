/*
 * translate_pick.c
 *		Translates subscripts, and the functions that look into an array or a jsonb of a table.
 */
#include "postgres.h"

#include "utils/fmgroids.h"

#include "fdw/translate.h"

static HfExpr *
make_pick(Oid function, Oid type, List *args)
{
	const HfExpr *whole = linitial(args);
	HfExpr *pick;
	ListCell *cell;

	if (list_member_ptr(args, NULL) || (whole->kind != HF_COLUMN && whole->kind != HF_PICK))
		return NULL;
	for_each_from(cell, args, 1)
	{
		if (!hf_expr_is_value(lfirst(cell)))
			return NULL;
	}
	pick = hf_expr_make(HF_PICK, type, args);
	pick->function = function;
	return pick;
}

HfExpr *
hf_translate_pick(Oid function, Oid type, List *args)
{
	switch (function)
	{
		case F_ARRAY_LENGTH:
		case F_CARDINALITY:
		case F_JSONB_ARRAY_ELEMENT:
		case F_JSONB_ARRAY_ELEMENT_TEXT:
		case F_JSONB_EXISTS:
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
			return make_pick(function, type, args);
		default:
			return NULL;
	}
}

HfExpr *
hf_translate_subscripts(HfTranslation *translation, const SubscriptingRef *reference)
{
	if (reference->reflowerindexpr || reference->refassgnexpr)
		return NULL;
	return make_pick(InvalidOid, reference->refrestype,
					 lcons(hf_translate_node(translation, (Node *) reference->refexpr),
						   hf_translate_list(translation, reference->refupperindexpr)));
}
