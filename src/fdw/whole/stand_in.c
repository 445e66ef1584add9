/*
 * stand_in.c
 *		The relation that stands for a pushed statement while PostgreSQL plans the rest.
 *
 * It is a VALUES list, which has columns of its own and needs no catalog entry.  Its first row
 * is a pointer to the statement, then the statement's parameters, which the planner thus prepares
 * like any expression.  The list is never scanned, and plans do not keep it.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parse_relation.h"
#include "storage/lockdefs.h"

#include "core/compat.h"
#include "fdw/whole/whole.h"

typedef struct Collection
{
	Query *source;
	Query *target;
} Collection;

static bool
collect_relations(Node *node, void *context)
{
	Collection collection = *(Collection *) context;
	RangeTblEntry *entry = (RangeTblEntry *) node;
	RangeTblEntry *copy;

	if (node && IsA(node, Query))
	{
		collection.source = (Query *) node;
		return query_tree_walker(collection.source, collect_relations, &collection,
								 QTW_EXAMINE_RTES_BEFORE);
	}
	if (!node || !IsA(node, RangeTblEntry))
		return expression_tree_walker(node, collect_relations, context);
	if (!OidIsValid(entry->relid) || entry->rellockmode == NoLock)
		return false;

	copy = makeNode(RangeTblEntry);
	*copy = *entry;
	copy->rtekind = RTE_RELATION;
	copy->subquery = NULL;
	copy->inh = copy->inFromCl = copy->security_barrier = false;
	hf_key_conditions_of(copy) = NIL;
	hf_append_checked_entry(collection.target, copy, collection.source);
	return false;
}

void
hf_keep_relations(Query *query, const HfPushed *pushed)
{
	collect_relations((Node *) pushed->bound, &(Collection){.target = query});
}

static char *
column_name(const Query *upper, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, upper->targetList)
	{
		const TargetEntry *entry = lfirst(cell);
		const Var *var = (Var *) entry->expr;

		if (IsA(var, Var) && var->varlevelsup == 0 && var->varno == 1 &&
			!upper->jointree->fromlist && var->varattno == column && entry->resname)
			return entry->resname;
	}
	return psprintf("column%d", column);
}

RangeTblEntry *
hf_stand_in_make(HfStatement *statement, const HfCut *cut, bool has_local_conditions)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	HfStandIn *stand_in = palloc(sizeof(HfStandIn));
	Const *pointer = makeConst(INTERNALOID, -1, InvalidOid, sizeof(Pointer),
							   PointerGetDatum(stand_in), false, true);
	List *names = NIL;
	ListCell *cell;

	*stand_in = (HfStandIn){statement, *cut->pushed, cut->reasons, has_local_conditions};
	entry->rtekind = RTE_VALUES;

	/* With a single row the planner would do away with the list. */
	entry->values_lists = list_make2(lcons(pointer, list_copy(cut->pushed->parameters)), NIL);
	foreach(cell, get_tlist_exprs(cut->pushed->bound->targetList, false))
	{
		entry->coltypes = lappend_oid(entry->coltypes, exprType(lfirst(cell)));
		entry->coltypmods = lappend_int(entry->coltypmods, exprTypmod(lfirst(cell)));
		entry->colcollations = lappend_oid(entry->colcollations, exprCollation(lfirst(cell)));
		names = lappend(names, makeString(column_name(
								   cut->upper, (AttrNumber) (foreach_current_index(cell) + 1))));
	}
	entry->eref = makeAlias("engine", names);
	entry->inFromCl = true;
	return entry;
}

void
hf_install_cut(Query *query, HfStatement *statement, const HfCut *cut, bool rechecked)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	*query = *cut->upper;
	query->cteList = NIL;
	query->hasRecursive = false;
	query->setOperations = NULL;
	query->hasSubLinks = true;
	query->rtable =
		lcons(hf_stand_in_make(statement, cut, query->jointree->quals != NULL), query->rtable);
	hf_forget_checked_entries(query);
	hf_keep_relations(query, cut->pushed);

	/* A condition keeps it from becoming an arm of an Append, whose size is fixed too early. */
	reference->rtindex = 1;
	query->jointree->fromlist = list_make1(reference);
	if (!query->jointree->quals)
		query->jointree->quals = makeBoolConst(true, false);

	/* OFFSET 0 keeps it a subquery, whose row is kept in case a locked one has changed. */
	if (rechecked && !query->limitOffset)
		query->limitOffset = (Node *) hf_bigint_constant(0);
}

HfStandIn *
hf_stand_in_of(const RangeTblEntry *entry)
{
	List *row = entry->rtekind == RTE_VALUES ? linitial(entry->values_lists) : NIL;
	const Const *pointer = row ? linitial(row) : NULL;
	HfStandIn *stand_in;

	/* SQL cannot write a constant of that type but for NULL. */
	if (!pointer || !IsA(pointer, Const) || pointer->consttype != INTERNALOID ||
		pointer->constisnull)
		return NULL;
	stand_in = palloc(sizeof(HfStandIn));
	*stand_in = *(HfStandIn *) DatumGetPointer(pointer->constvalue);
	stand_in->pushed.parameters = list_copy_tail(row, 1);
	return stand_in;
}
