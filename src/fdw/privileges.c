/*
 * privileges.c
 *		Refuses a query before its planning asks a remote anything.
 *
 * It refuses only what the executor would, and leaves the check of each column to that.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "fdw/privileges.h"

static void
check_relation(Oid relid, Oid role, AclMode required)
{
	AclMode missing = required & ~pg_class_aclmask(relid, role, required, ACLMASK_ALL);

	if (missing && pg_attribute_aclcheck_all(relid, role, missing, ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

static void
check_level(const Query *query)
{
	ListCell *cell;

	foreach(cell, hf_checked_entries(query))
	{
		const HfCheckedEntry *entry = lfirst(cell);

		if (OidIsValid(entry->relid) && entry->requiredPerms)
			check_relation(entry->relid,
						   OidIsValid(entry->checkAsUser) ? entry->checkAsUser : GetUserId(),
						   entry->requiredPerms);
	}
}

static bool
check_subqueries(Node *node, void *context)
{
	/* A WITH query that nothing uses is not planned. */
	if (node && IsA(node, CommonTableExpr) && ((CommonTableExpr *) node)->cterefcount == 0)
		return false;
	if (!node || !IsA(node, Query))
		return expression_tree_walker(node, check_subqueries, context);
	hf_check_privileges_within((Query *) node);
	return false;
}

void
hf_check_privileges_within(Query *query)
{
	check_level(query);
	query_tree_walker(query, check_subqueries, NULL, QTW_IGNORE_JOINALIASES);
}

void
hf_check_privileges_around(const PlannerInfo *root)
{
	if (root->parent_root)
		hf_check_privileges_around(root->parent_root);
	check_level(root->parse);
}
