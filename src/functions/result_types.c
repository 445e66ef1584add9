/*
 * result_types.c
 *		The types in which a new Hive table stores a query's columns.
 *
 * Hive has no numeric without a scale, yet every sum is one.  So the scale is worked
 * out from the expression.  A value that does not fit is an error when it is written.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "core/expr.h"
#include "fdw/group_entry.h"
#include "functions/result_types.h"
#include "hive/connector.h"
#include "hive/namespace.h"
#include "hive/source.h"
#include "hive/write/create.h"

#define MAX_DIGITS 38

/* PostgreSQL gives a quotient of ordinary amounts up to this many decimals. */
#define USUAL_SCALE 20

/* Higher than any sum of known scales that counts. */
#define UNKNOWN_SCALE 1000

static int scale_of(Node *expr, const Query *query);

static HfPgType
base_type(const Node *expr)
{
	HfPgType type = {.typmod = exprTypmod(expr)};

	type.oid = getBaseTypeAndTypmod(exprType(expr), &type.typmod);
	return type;
}

static int
constant_scale(Datum value)
{
	const char *point = strchr(DatumGetCString(DirectFunctionCall1(numeric_out, value)), '.');

	return point ? (int) strlen(point + 1) : 0;
}

static int
highest_scale(List *expressions, const Query *query)
{
	int scale = 0;
	ListCell *cell;

	foreach(cell, expressions)
	{
		int next = scale_of(lfirst(cell), query);

		scale = Max(scale, next);
	}
	return scale;
}

static int
result_scale(const Query *query, AttrNumber position)
{
	const TargetEntry *entry = get_tle_by_resno(query->targetList, position);
	int scale = 0;
	ListCell *cell;

	if (!query->setOperations)
		return entry ? scale_of((Node *) entry->expr, query) : UNKNOWN_SCALE;
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *branch = lfirst(cell);
		int next = branch->rtekind == RTE_SUBQUERY ? result_scale(branch->subquery, position) : 0;

		scale = Max(scale, next);
	}
	return scale;
}

static int
column_scale(const Var *var, const Query *query)
{
	RangeTblEntry *entry = var->varlevelsup == 0 ? rt_fetch(var->varno, query->rtable) : NULL;
	List *values = NIL;
	ListCell *cell;

	if (entry && hf_group_keys_in(entry))
		return scale_of(list_nth(*hf_group_keys_in(entry), var->varattno - 1), query);
	if (entry && entry->rtekind == RTE_SUBQUERY)
		return result_scale(entry->subquery, var->varattno);
	if (entry && entry->rtekind == RTE_VALUES)
	{
		foreach(cell, entry->values_lists)
			values = lappend(values, list_nth(lfirst(cell), var->varattno - 1));
		return highest_scale(values, query);
	}
	foreach(cell,
			entry && entry->rtekind == RTE_CTE && entry->ctelevelsup == 0 ? query->cteList : NIL)
	{
		const CommonTableExpr *common = lfirst(cell);

		if (!common->cterecursive && strcmp(common->ctename, entry->ctename) == 0)
			return result_scale((Query *) common->ctequery, var->varattno);
	}
	return UNKNOWN_SCALE;
}

static int
call_scale(Oid function, List *arguments, const Query *query)
{
	const Const *digits = list_length(arguments) == 2 ? lsecond(arguments) : NULL;

	switch (function)
	{
		case F_NUMERIC_MUL:
			return Min(scale_of(linitial(arguments), query) + scale_of(lsecond(arguments), query),
					   UNKNOWN_SCALE);
		case F_NUMERIC_ADD:
		case F_NUMERIC_SUB:
		case F_NUMERIC_MOD:
		case F_NUMERIC_UMINUS:
		case F_ABS_NUMERIC:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
		case F_MIN_NUMERIC:
		case F_MAX_NUMERIC:
			return highest_scale(arguments, query);
		case F_ROUND_NUMERIC:
		case F_TRUNC_NUMERIC:
		case F_CEIL_NUMERIC:
		case F_FLOOR_NUMERIC:
		case F_EXTRACT_TEXT_DATE:
			return 0;
		case F_ROUND_NUMERIC_INT4:
		case F_TRUNC_NUMERIC_INT4:
			return digits && IsA(digits, Const) && !digits->constisnull
					   ? Min(Max(DatumGetInt32(digits->constvalue), 0), UNKNOWN_SCALE)
					   : UNKNOWN_SCALE;
		default:
			return UNKNOWN_SCALE;
	}
}

static int
scale_of(Node *expr, const Query *query)
{
	HfHiveType declared;
	HfPgType type;

	check_stack_depth();
	if (IsA(expr, TargetEntry))
		return scale_of((Node *) ((TargetEntry *) expr)->expr, query);
	if (IsA(expr, CaseWhen))
		return scale_of((Node *) ((CaseWhen *) expr)->result, query);
	type = base_type(expr);
	declared = hf_hive_type_from_postgres(type);
	if (declared.kind == HF_HIVE_DECIMAL || hf_type_is_integer(type.oid))
		return (int) declared.scale;
	if (type.oid != NUMERICOID)
		return UNKNOWN_SCALE;

	switch (nodeTag(expr))
	{
		case T_Var:
			return column_scale((Var *) expr, query);
		case T_RelabelType:
			return scale_of((Node *) ((RelabelType *) expr)->arg, query);
		case T_Const:
			return ((Const *) expr)->constisnull ? 0 : constant_scale(((Const *) expr)->constvalue);
		case T_OpExpr:
			return call_scale(get_opcode(((OpExpr *) expr)->opno), ((OpExpr *) expr)->args, query);
		case T_FuncExpr:
			return call_scale(((FuncExpr *) expr)->funcid, ((FuncExpr *) expr)->args, query);
		case T_Aggref:
			return call_scale(((Aggref *) expr)->aggfnoid, ((Aggref *) expr)->args, query);
		case T_WindowFunc:
			return call_scale(((WindowFunc *) expr)->winfnoid, ((WindowFunc *) expr)->args, query);
		case T_CoalesceExpr:
			return highest_scale(((CoalesceExpr *) expr)->args, query);
		case T_MinMaxExpr:
			return highest_scale(((MinMaxExpr *) expr)->args, query);
		case T_CaseExpr:
			return highest_scale(
				lappend(list_copy(((CaseExpr *) expr)->args), ((CaseExpr *) expr)->defresult),
				query);
		default:
			return UNKNOWN_SCALE;
	}
}

static HfPgType
stored_type(HfPgType type, const Query *query, AttrNumber position)
{
	HfHiveType own = hf_hive_type_from_postgres(type);
	int scale;

	if (type_is_array(type.oid))
	{
		type = stored_type((HfPgType){get_element_type(type.oid), type.typmod}, query, position);
		return (HfPgType){get_array_type(type.oid), type.typmod};
	}
	if (type.oid == TIMESTAMPOID || type.oid == TIMESTAMPTZOID)
		return (HfPgType){TIMESTAMPOID, -1};
	if (type.oid == NUMERICOID && own.kind != HF_HIVE_DECIMAL)
	{
		scale = result_scale(query, position);
		return hf_hive_type_to_postgres(
			(HfHiveType){.kind = HF_HIVE_DECIMAL,
						 .length = MAX_DIGITS,
						 .scale = scale <= MAX_DIGITS ? scale : USUAL_SCALE});
	}
	if (!hf_can_create_column(own))
		return (HfPgType){TEXTOID, -1};
	return hf_hive_type_to_postgres(own);
}

const char *
hf_nested_type_of(Oid relid, AttrNumber column)
{
	const HfSource *source;
	char *spelling;

	if (column <= 0 || get_rel_relkind(relid) != RELKIND_FOREIGN_TABLE ||
		get_atttype(relid, column) != JSONBOID ||
		!hf_is_hive_server(GetForeignServerIdByRelId(relid)))
		return NULL;
	source = hf_table_open(&hf_hive_connector, relid, GetUserId(), false)->remote;
	spelling = pstrdup(source->binding.fields[column - 1]->type);
	if (!strchr(spelling, '<'))
		return NULL;

	/* Backticks keep the letter case of Spark's fields, and a metastore refuses them. */
	for (char *tick; (tick = strchr(spelling, '`')) != NULL;)
		memmove(tick, tick + 1, strlen(tick));
	return spelling;
}

HfPgType
hf_stored_result_type(const Query *query, const TargetEntry *result, const char *name)
{
	HfPgType given = base_type((Node *) result->expr);
	HfPgType stored = stored_type(given, query, result->resno);

	if (given.oid == TIMESTAMPTZOID || given.oid == TIMESTAMPTZARRAYOID)
		ereport(NOTICE, (errmsg("column \"%s\" is stored as timestamp, in the time zone %s", name,
								pg_get_timezone_name(session_timezone))));
	else if (stored.oid != hf_expr_type(given.oid) && stored.oid != given.oid)
		ereport(NOTICE, (errmsg("column \"%s\" of type %s is stored as text", name,
								format_type_be(given.oid))));
	return stored;
}
