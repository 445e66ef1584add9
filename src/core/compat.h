/*
 * compat.h
 *		Every difference between the PostgreSQL versions that we build on.
 */
#ifndef HIVEFED_CORE_COMPAT_H
#define HIVEFED_CORE_COMPAT_H

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

#define hf_writing_role(target, estate) ExecGetResultRelCheckAsUser(target, estate)
#define hf_server_usage(server, role)                                                              \
	object_aclcheck(ForeignServerRelationId, server, role, ACL_USAGE)
#define hf_query_requires(query, state, item, privileges)                                          \
	((item)->p_perminfo->requiredPerms = (privileges),                                             \
	 (query)->rteperminfos = (state)->p_rteperminfos)
#define hf_reading_role(query, entry)                                                              \
	(getRTEPermissionInfo((query)->rteperminfos, entry)->checkAsUser)
#define HfCheckedEntry RTEPermissionInfo
#define hf_checked_entries(query) ((query)->rteperminfos)
#define hf_share_checked_entries(query, source) ((query)->rteperminfos = (source)->rteperminfos)
#define hf_forget_checked_entries(query) ((query)->rteperminfos = NIL)
#define hf_append_checked_entry(query, entry, source)                                              \
	((query)->rteperminfos = lappend(                                                              \
		 (query)->rteperminfos, copyObject(getRTEPermissionInfo((source)->rteperminfos, entry))),  \
	 (entry)->perminfoindex = list_length((query)->rteperminfos),                                  \
	 (query)->rtable = lappend((query)->rtable, entry))
#define hf_flatten_join_columns(query, node) flatten_join_alias_vars(NULL, query, (Node *) (node))
#define hf_relations_in(tree) get_relids_in_jointree(tree, false, false)
#define hf_entries_in(tree) get_relids_in_jointree(tree, true, true)

/* A Var lists the outer joins, or grouping sets, that can make it NULL. */
#define hf_nulled_by(var) ((var)->varnullingrels)
#define hf_set_nulled_by(var, entries) ((var)->varnullingrels = (entries))
#else
#define hf_reading_role(query, entry) ((entry)->checkAsUser)
#define HfCheckedEntry RangeTblEntry
#define hf_checked_entries(query) ((query)->rtable)
#define hf_share_checked_entries(query, source) ((void) 0)
#define hf_forget_checked_entries(query) ((void) 0)
#define hf_append_checked_entry(query, entry, source)                                              \
	((query)->rtable = lappend((query)->rtable, entry))
#define hf_flatten_join_columns(query, node) flatten_join_alias_vars(query, (Node *) (node))
#define hf_relations_in(tree) get_relids_in_jointree(tree, false)
#define hf_entries_in(tree) get_relids_in_jointree(tree, true)
#define hf_nulled_by(var) ((Bitmapset *) NULL)
#define hf_set_nulled_by(var, entries) ((void) 0)
#define hf_server_usage(server, role) pg_foreign_server_aclcheck(server, role, ACL_USAGE)
#define hf_query_requires(query, state, item, privileges)                                          \
	((item)->p_rte->requiredPerms = (privileges))

/* A partition that rows are routed to has no entry in the range table. */
#define hf_writing_role(target, estate)                                                            \
	(exec_rt_fetch(((target)->ri_RangeTableIndex ? (target) : (target)->ri_RootResultRelInfo)      \
					   ->ri_RangeTableIndex,                                                       \
				   estate)                                                                         \
		 ->checkAsUser)
#endif

#if PG_VERSION_NUM >= 170000
#define hf_lock_is_held(tag, mode) LockHeldByMe(tag, mode, false)
#define hf_new_wait_event(name, number) WaitEventExtensionNew(name)
#else
#define hf_lock_is_held(tag, mode) LockHeldByMe(tag, mode)

/* PostgreSQL calls all of this class "Extension", so the low bits are free for our numbers. */
#define hf_new_wait_event(name, number) (PG_WAIT_EXTENSION | 'H' << 8 | (number))
#endif

/* Parts of SQL/JSON expressions that are no expressions themselves. */
#if PG_VERSION_NUM >= 170000
#define hf_is_json_clause(node)                                                                    \
	(IsA(node, JsonFormat) || IsA(node, JsonReturning) || IsA(node, JsonValueExpr) ||              \
	 IsA(node, JsonBehavior))
#elif PG_VERSION_NUM >= 160000
#define hf_is_json_clause(node)                                                                    \
	(IsA(node, JsonFormat) || IsA(node, JsonReturning) || IsA(node, JsonValueExpr))
#else
#define hf_is_json_clause(node) false
#endif

/* Parts of commands/explain.h have moved. */
#if PG_VERSION_NUM >= 180000 && defined(EXPLAIN_H)
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* Then input functions take 1_000 and 0xFF. */
#define HF_NUMBERS_HAVE_LITERAL_FORMS (PG_VERSION_NUM >= 160000)

/* Then an expression that only becomes equal to a group key by simplification is not that key. */
#define HF_KEYS_MATCH_AS_WRITTEN (PG_VERSION_NUM >= 180000)

#if PG_VERSION_NUM >= 180000
#define hf_collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define hf_has_virtual_columns(description)                                                        \
	((description)->constr && (description)->constr->has_generated_virtual)
#define hf_vacuum_delay_point() vacuum_delay_point(true)
#define hf_executor_run(execution) ExecutorRun(execution, ForwardScanDirection, 0)
#else
#define hf_collation_is_c(collation) lc_collate_is_c(collation)
#define hf_has_virtual_columns(description) false
#define hf_vacuum_delay_point() vacuum_delay_point()
#define hf_executor_run(execution) ExecutorRun(execution, ForwardScanDirection, 0, true)
#endif

#if PG_VERSION_NUM >= 180000
#define hf_scan_path(root, rel, rows, startup, total, outer)                                       \
	create_foreignscan_path(root, rel, NULL, rows, 0, startup, total, NIL, outer, NULL, NIL, NIL)
#define hf_upper_path(root, rel, target, rows, startup, total, pathkeys)                           \
	create_foreign_upper_path(root, rel, target, rows, 0, startup, total, pathkeys, NULL, NIL, NIL)
#elif PG_VERSION_NUM >= 170000
#define hf_scan_path(root, rel, rows, startup, total, outer)                                       \
	create_foreignscan_path(root, rel, NULL, rows, startup, total, NIL, outer, NULL, NIL, NIL)
#define hf_upper_path(root, rel, target, rows, startup, total, pathkeys)                           \
	create_foreign_upper_path(root, rel, target, rows, startup, total, pathkeys, NULL, NIL, NIL)
#else
#define hf_scan_path(root, rel, rows, startup, total, outer)                                       \
	create_foreignscan_path(root, rel, NULL, rows, startup, total, NIL, outer, NULL, NIL)
#define hf_upper_path(root, rel, target, rows, startup, total, pathkeys)                           \
	create_foreign_upper_path(root, rel, target, rows, startup, total, pathkeys, NULL, NIL)
#endif

#endif
