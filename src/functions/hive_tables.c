/*
 * hive_tables.c
 *		CREATE TABLE ... USING hive, hivefed_create_table() and hivefed_drop_table().
 *
 * To create a table is to run CREATE FOREIGN TABLE, and then INSERT if there is a query.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_foreign_server.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "executor/executor.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "core/attempt.h"
#include "core/compat.h"
#include "fdw/import.h"
#include "functions/hive_tables.h"
#include "functions/result_types.h"
#include "hive/namespace.h"
#include "hive/write/create.h"
#include "hive/write/remove.h"
#include "hive/write/target.h"

PG_FUNCTION_INFO_V1(hivefed_create_table);
PG_FUNCTION_INFO_V1(hivefed_drop_table);

typedef struct Creation
{
	CreateStmt statement;
	Query *query; /* NULL if there is none */
	bool skips_data;
	List *spellings; /* of the query's columns, as in HfNewTable */

	const char *source_text;
	ParamListInfo parameters;
	QueryEnvironment *environment;
} Creation;

static ProcessUtility_hook_type next_utility;

static void
refuse(const char *what)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a table USING hive cannot be created with %s", what)));
}

static const HfLogin *
log_in(Oid server)
{
	const char *name = GetForeignServer(server)->servername;

	if (!hf_is_hive_server(server))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("server \"%s\" is not a Hive server", name)));
	return hf_use_server(name);
}

static HfNewTable
locate(const Creation *creation, Oid schema)
{
	HfNewTable table = {.name = creation->statement.relation->relname,
						.options = {hf_creation_options, creation->statement.options},
						.is_filled = creation->query != NULL,
						.spellings = creation->spellings};
	HfNamespace place = hf_namespace_of(schema);
	const char *server;

	hf_options_validate(&table.options, HF_ON_CREATION);
	server = hf_option(&table.options, "server");
	if (server && get_foreign_server_oid(server, false) != place.server)
		place = (HfNamespace){.server = get_foreign_server_oid(server, false)};
	table.database = hf_option(&table.options, "schema_name");
	if (!table.database)
		table.database = place.database;
	if (!OidIsValid(place.server) || !table.database)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_SCHEMA_NAME),
				 errmsg("schema \"%s\" does not stand for one Hive database",
						get_namespace_name(schema)),
				 errhint("Create the table in a schema of hivefed_mount(), or add WITH (server = "
						 "'...', schema_name = '...').")));
	table.login = log_in(place.server);
	hf_require_updatable(table.login, &table.login->options);
	return table;
}

/* CREATE FOREIGN TABLE has no LIKE. */
static List *
columns_like(const TableLikeClause *like, List **spellings)
{
	Relation model = relation_openrv(like->relation, AccessShareLock);
	List *columns = NIL;

	if (like->options != 0)
		refuse("LIKE ... INCLUDING");
	if (pg_class_aclcheck(RelationGetRelid(model), GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(model));
	for (int i = 0; i < RelationGetNumberOfAttributes(model); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(model), i);

		if (column->attisdropped)
			continue;
		*spellings =
			lappend(*spellings,
					unconstify(char *, hf_nested_type_of(RelationGetRelid(model), column->attnum)));
		columns = lappend(columns, makeColumnDef(NameStr(column->attname), column->atttypid,
												 column->atttypmod, column->attcollation));
	}
	relation_close(model, NoLock);
	return columns;
}

static Oid
create_foreign_table(const Creation *creation, HfNewTable *table)
{
	CreateForeignTableStmt *statement = makeNode(CreateForeignTableStmt);
	PlannedStmt *wrapper = makeNode(PlannedStmt);
	ListCell *cell;

	statement->base.relation = copyObject(creation->statement.relation);
	foreach(cell, creation->statement.tableElts)
	{
		List **elements = &statement->base.tableElts;

		if (IsA(lfirst(cell), TableLikeClause))
			*elements = list_concat(*elements, columns_like(lfirst(cell), &table->spellings));
		else
			*elements = lappend(*elements, copyObjectImpl(lfirst(cell)));
		if (IsA(lfirst(cell), ColumnDef) && !creation->query)
			table->spellings = lappend(table->spellings, NULL);
	}
	statement->servername = pstrdup(table->login->server_name);
	statement->options = list_make2(hf_option_make("schema_name", table->database),
									hf_option_make("table_name", table->name));
	wrapper->commandType = CMD_UTILITY;
	wrapper->utilityStmt = (Node *) statement;
	wrapper->stmt_location = -1;
	ProcessUtility(wrapper, creation->source_text, false, PROCESS_UTILITY_QUERY, NULL, NULL,
				   None_Receiver, NULL);
	CommandCounterIncrement();
	return RangeVarGetRelid(creation->statement.relation, NoLock, false);
}

/* Unlike a typed INSERT, it rounds no numeric to the column's scale. */
static Query *
insert_query(const Creation *creation, Relation relation)
{
	ParseState *state = make_parsestate(NULL);
	ParseNamespaceItem *target =
		addRangeTableEntryForRelation(state, relation, RowExclusiveLock, NULL, false, false);
	ParseNamespaceItem *source = addRangeTableEntryForSubquery(
		state, copyObject(creation->query), makeAlias("*SELECT*", NIL), false, true);
	Query *insert = makeNode(Query);
	ListCell *cell;

	addNSItemToQuery(state, source, true, false, false);
	foreach(cell, creation->query->targetList)
	{
		TargetEntry *result = lfirst(cell);
		Form_pg_attribute column;
		Node *value;

		if (result->resjunk)
			continue;
		column = TupleDescAttr(RelationGetDescr(relation), result->resno - 1);
		value =
			coerce_to_target_type(state, (Node *) makeVarFromTargetEntry(source->p_rtindex, result),
								  exprType((Node *) result->expr), column->atttypid, -1,
								  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
		assign_expr_collations(state, value);
		insert->targetList =
			lappend(insert->targetList, makeTargetEntry((Expr *) value, result->resno,
														NameStr(column->attname), false));
	}

	insert->commandType = CMD_INSERT;
	insert->canSetTag = true;
	insert->resultRelation = target->p_rtindex;
	insert->rtable = state->p_rtable;
	insert->jointree = makeFromExpr(state->p_joinlist, NULL);
	hf_query_requires(insert, state, target, ACL_INSERT);
	return insert;
}

static uint64
fill(const Creation *creation, Relation relation)
{
	Query *insert = linitial(QueryRewrite(insert_query(creation, relation)));
	QueryDesc *execution;
	uint64 rows;

	PushCopiedSnapshot(GetActiveSnapshot());
	UpdateActiveSnapshotCommandId();
	execution = CreateQueryDesc(
		pg_plan_query(insert, creation->source_text, CURSOR_OPT_PARALLEL_OK, creation->parameters),
		creation->source_text, GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
		creation->parameters, creation->environment, 0);
	ExecutorStart(execution, 0);
	hf_executor_run(execution);
	rows = execution->estate->es_processed;
	ExecutorFinish(execution);
	ExecutorEnd(execution);
	FreeQueryDesc(execution);
	PopActiveSnapshot();
	return rows;
}

static uint64
create(Creation *creation)
{
	RangeVar *name = creation->statement.relation = copyObject(creation->statement.relation);
	Oid schema;
	HfNewTable table;
	Relation relation;
	uint64 rows = 0;

	PreventCommandIfReadOnly("CREATE TABLE");
	schema = RangeVarGetAndCheckCreationNamespace(name, NoLock, NULL);
	if (name->relpersistence != RELPERSISTENCE_PERMANENT)
		refuse("TEMPORARY or UNLOGGED");
	name->schemaname = get_namespace_name(schema);
	table = locate(creation, schema);
	if (creation->statement.if_not_exists &&
		(OidIsValid(get_relname_relid(name->relname, schema)) || hf_hive_table_exists(&table)))
	{
		ereport(NOTICE, (errcode(ERRCODE_DUPLICATE_TABLE),
						 errmsg("table \"%s\" already exists, skipping", name->relname)));
		return 0;
	}

	relation = table_open(create_foreign_table(creation, &table), RowExclusiveLock);
	hf_hive_create(&table, RelationGetDescr(relation));
	if (creation->query && !creation->skips_data)
		rows = fill(creation, relation);
	table_close(relation, NoLock);
	CommandCounterIncrement();
	return rows;
}

/* "names" are those of the first columns. */
static void
take_query(Creation *creation, Query *query, List *names)
{
	List **columns = &creation->statement.tableElts;
	ListCell *cell;

	if (query->commandType != CMD_SELECT)
		refuse("any statement but SELECT, TABLE or VALUES");
	if (query->hasModifyingCTE)
		refuse("a WITH clause that changes data");
	creation->query = query;
	foreach(cell, query->targetList)
	{
		const TargetEntry *result = lfirst(cell);
		const char *name = result->resname;
		const char *spelling;
		HfPgType type;

		if (result->resjunk)
			continue;
		if (names && list_length(*columns) < names->length)
			name = strVal(list_nth(names, list_length(*columns)));
		spelling = hf_nested_type_of(result->resorigtbl, result->resorigcol);
		type = spelling ? (HfPgType){JSONBOID, -1} : hf_stored_result_type(query, result, name);
		creation->spellings = lappend(creation->spellings, unconstify(char *, spelling));
		*columns = lappend(*columns, makeColumnDef(name, type.oid, type.typmod, InvalidOid));
	}
	if (list_length(names) > list_length(*columns))
		ereport(ERROR,
				(errcode(ERRCODE_SYNTAX_ERROR), errmsg("too many column names were specified")));
}

/* A real access method of that name wins. */
static bool
means_hive(const char *method)
{
	return method && strcmp(method, "hive") == 0 && !OidIsValid(get_table_am_oid(method, true)) &&
		   OidIsValid(get_extension_oid("hivefed", true));
}

static bool
take_statement(Creation *creation, Node *node)
{
	CreateStmt *plain = &creation->statement;

	if (IsA(node, CreateTableAsStmt) &&
		means_hive(((CreateTableAsStmt *) node)->into->accessMethod))
	{
		const CreateTableAsStmt *statement = (CreateTableAsStmt *) node;

		if (statement->objtype != OBJECT_TABLE)
			refuse("CREATE MATERIALIZED VIEW");
		*plain = (CreateStmt){.relation = statement->into->rel,
							  .options = statement->into->options,
							  .tablespacename = statement->into->tableSpaceName,
							  .if_not_exists = statement->if_not_exists};
		creation->skips_data = statement->into->skipData;
		take_query(creation, castNode(Query, statement->query), statement->into->colNames);
	}
	else if (IsA(node, CreateStmt) && means_hive(((CreateStmt *) node)->accessMethod))
		*plain = *(CreateStmt *) node;
	else
		return false;

	if (plain->partspec)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("a table USING hive cannot be created with PARTITION BY"),
						errhint("Write WITH (partitioned_by = 'column, ...').")));
	if (plain->inhRelations || plain->ofTypename || plain->tablespacename)
		refuse("INHERITS, PARTITION OF, OF or TABLESPACE");
	return true;
}

static void
process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *receiver, QueryCompletion *completion)
{
	Creation creation = {.source_text = text, .parameters = parameters, .environment = environment};
	uint64 rows;

	if (!take_statement(&creation, statement->utilityStmt))
	{
		next_utility(statement, text, read_only_tree, context, parameters, environment, receiver,
					 completion);
		return;
	}
	rows = create(&creation);
	if (completion && creation.query && !creation.skips_data)
		SetQueryCompletion(completion, CMDTAG_SELECT, rows);
}

void
hf_install_using_hive(void)
{
	next_utility = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
}

Datum
hivefed_create_table(PG_FUNCTION_ARGS)
{
	Creation creation = {.source_text = text_to_cstring(PG_GETARG_TEXT_PP(1))};
	List *statements = pg_parse_query(creation.source_text);
	const char *keys = TextDatumGetCString(OidFunctionCall2(
		F_ARRAY_TO_STRING_ANYARRAY_TEXT, PG_GETARG_DATUM(3), CStringGetTextDatum(",")));
	List **options = &creation.statement.options;

	if (list_length(statements) != 1)
		ereport(ERROR, (errcode(ERRCODE_SYNTAX_ERROR), errmsg("the query must be one statement")));
	creation.statement.relation =
		makeRangeVarFromNameList(textToQualifiedNameList(PG_GETARG_TEXT_PP(0)));
	*options = list_make1(hf_option_make("format", text_to_cstring(PG_GETARG_TEXT_PP(2))));
	if (keys[0])
		*options = lappend(*options, hf_option_make("partitioned_by", keys));

	/* As a query in any volatile function, it sees what the calling statement has done so far. */
	CommandCounterIncrement();
	take_query(&creation,
			   parse_analyze_fixedparams(linitial(statements), creation.source_text, NULL, 0, NULL),
			   NIL);
	PG_RETURN_INT64((int64) create(&creation));
}

Datum
hivefed_drop_table(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	const char *name = get_rel_name(relid);
	const char *database;
	const char *remote_name;
	const ForeignTable *table;
	const HfLogin *login;
	HfOptions options;

	if (!name || get_rel_relkind(relid) != RELKIND_FOREIGN_TABLE)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a foreign table", name ? name : psprintf("%u", relid))));
	table = GetForeignTable(relid);
	login = log_in(table->serverid);
	database = hf_database_of_table(table);
	remote_name = hf_name_of_table(table);
	options = (HfOptions){login->options.known, list_concat(table->options, login->options.values)};

	/* This checks who owns it and what depends on it. */
	hf_run_ddl(
		psprintf("DROP FOREIGN TABLE %s",
				 quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), name)));
	hf_hive_drop(login, &options, database, remote_name);
	PG_RETURN_VOID();
}
