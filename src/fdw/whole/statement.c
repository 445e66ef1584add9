/*
 * statement.c
 *		Finds a statement's tables, and tries the statement on their connector.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class_d.h"
#include "catalog/pg_inherits.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/rel.h"

#include "core/compat.h"
#include "fdw/fdw.h"
#include "fdw/parameters.h"
#include "fdw/whole/whole.h"

HfStatement *
hf_statement_make(bool planning)
{
	HfStatement *statement = palloc(sizeof(HfStatement));

	*statement = (HfStatement){.context = CurrentMemoryContext, .planning = planning};
	return statement;
}

/* The planner puts their expressions in their place only after its hook. */
static bool
has_virtual_columns(Oid relid)
{
	Relation relation = table_open(relid, NoLock);
	bool found = hf_has_virtual_columns(RelationGetDescr(relation));

	table_close(relation, NoLock);
	return found;
}

bool
hf_entry_is_joinable(const RangeTblEntry *entry)
{
	return entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_FOREIGN_TABLE &&
		   !(entry->inh && has_subclass(entry->relid)) &&
		   hf_routine_is_ours(GetFdwRoutineByRelId(entry->relid)) &&
		   hf_connector_of_server(GetForeignServerIdByRelId(entry->relid))->refusal &&
		   !has_virtual_columns(entry->relid);
}

HfTable *
hf_statement_table(HfStatement *statement, Query *query, RangeTblEntry *entry)
{
	Oid role =
		OidIsValid(hf_reading_role(query, entry)) ? hf_reading_role(query, entry) : GetUserId();
	MemoryContext caller;
	ListCell *cell;

	foreach(cell, statement->tables)
	{
		HfTable *table = lfirst(cell);

		if (table->relid == entry->relid && table->login->role == role)
			return table;
	}
	caller = MemoryContextSwitchTo(statement->context);
	statement->tables =
		lappend(statement->tables, hf_open_foreign_table(entry->relid, role, statement->planning));
	MemoryContextSwitchTo(caller);
	return llast(statement->tables);
}

HfPushed *
hf_statement_try(HfStatement *statement, Query *query)
{
	HfPushed *pushed = palloc0(sizeof(HfPushed));

	pushed->bound =
		hf_bind_statement(hf_with_key_conditions(statement, query), &pushed->parameters);
	pushed->request = hf_statement_translate(statement, pushed->bound);
	return pushed->request ? pushed : NULL;
}

HfRequest *
hf_statement_request(HfStatement *statement, Query *bound)
{
	HfRequest *request = hf_statement_translate(statement, bound);
	ListCell *cell;

	foreach(cell, statement->inputs)
	{
		HfRequest *input = lfirst(cell);

		input->key_filter = hf_key_filter_make(
			input->table, list_nth(statement->key_conditions, foreach_current_index(cell)));
	}
	return request;
}
