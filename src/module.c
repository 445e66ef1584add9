/*
 * module.c
 *		The library's entry points, and the list of connectors.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_attribute_d.h"
#include "catalog/pg_foreign_server_d.h"
#include "catalog/pg_foreign_table_d.h"
#include "catalog/pg_user_mapping_d.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "accumulo/table.h"
#include "core/settings.h"
#include "fdw/fdw.h"
#include "fdw/lookup.h"
#include "fdw/read_ahead.h"
#include "fdw/whole/whole.h"
#include "functions/hive_tables.h"
#include "hbase/connector.h"
#include "hive/connector.h"
#include "phoenix/connector.h"
#include "solr/connector.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(hivefed_handler);
PG_FUNCTION_INFO_V1(hivefed_accumulo_validator);
PG_FUNCTION_INFO_V1(hivefed_hbase_validator);
PG_FUNCTION_INFO_V1(hivefed_hive_validator);
PG_FUNCTION_INFO_V1(hivefed_phoenix_validator);
PG_FUNCTION_INFO_V1(hivefed_solr_validator);

extern PGDLLEXPORT void _PG_init(void);

static const HfConnector *const connectors[] = {&hf_hive_connector, &hf_hbase_connector,
												&hf_phoenix_connector, &hf_solr_connector,
												&hf_accumulo_connector};

void
_PG_init(void)
{
	hf_settings_define();
	hf_statistics_install();
	hf_lookup_install();
	hf_read_ahead_install();
	hf_install_planner_hook();
	hf_install_using_hive();
}

Datum
hivefed_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	hf_add_path_callbacks(routine);
	hf_add_join_callbacks(routine);
	hf_add_upper_path_callbacks(routine);
	hf_add_plan_callbacks(routine);
	hf_add_scan_callbacks(routine);
	hf_add_modify_callbacks(routine);
	hf_add_parallel_callbacks(routine);
	hf_add_explain_callbacks(routine);
	hf_add_analyze_callbacks(routine);
	hf_add_import_callbacks(routine);
	PG_RETURN_POINTER(routine);
}

static int
place_of_catalog(Oid catalog)
{
	switch (catalog)
	{
		case ForeignServerRelationId:
			return HF_ON_SERVER;
		case UserMappingRelationId:
			return HF_ON_MAPPING;
		case ForeignTableRelationId:
			return HF_ON_TABLE;
		case AttributeRelationId:
			return HF_ON_COLUMN;
		default:
			return 0;
	}
}

static Datum
validate(const HfConnector *connector, FunctionCallInfo fcinfo)
{
	HfOptions options = {connector->options, untransformRelOptions(PG_GETARG_DATUM(0))};
	int place = place_of_catalog(PG_GETARG_OID(1));

	hf_options_validate(&options, place);
	if (connector->check_options)
		connector->check_options(&options, place);
	PG_RETURN_VOID();
}

Datum
hivefed_hive_validator(PG_FUNCTION_ARGS)
{
	return validate(&hf_hive_connector, fcinfo);
}

Datum
hivefed_solr_validator(PG_FUNCTION_ARGS)
{
	return validate(&hf_solr_connector, fcinfo);
}

Datum
hivefed_hbase_validator(PG_FUNCTION_ARGS)
{
	return validate(&hf_hbase_connector, fcinfo);
}

Datum
hivefed_phoenix_validator(PG_FUNCTION_ARGS)
{
	return validate(&hf_phoenix_connector, fcinfo);
}

Datum
hivefed_accumulo_validator(PG_FUNCTION_ARGS)
{
	return validate(&hf_accumulo_connector, fcinfo);
}

/* The validator tells the connector, since a wrapper may be renamed. */
const HfConnector *
hf_connector_of_server(Oid server)
{
	ForeignDataWrapper *wrapper = GetForeignDataWrapper(GetForeignServer(server)->fdwid);
	const char *validator = get_func_name(wrapper->fdwvalidator);

	for (size_t i = 0; validator && i < lengthof(connectors); i++)
	{
		if (strcmp(validator, psprintf("%s_validator", connectors[i]->name)) == 0)
			return connectors[i];
	}
	ereport(ERROR,
			(errcode(ERRCODE_FDW_ERROR),
			 errmsg("foreign-data wrapper \"%s\" has no hivefed validator", wrapper->fdwname),
			 errhint("Use one of the wrappers that the extension creates.")));
}

HfTable *
hf_open_foreign_table(Oid relid, Oid role, bool planning)
{
	return hf_table_open(hf_connector_of_server(GetForeignServerIdByRelId(relid)), relid,
						 OidIsValid(role) ? role : GetUserId(), planning);
}
