/*
 * regions.c
 *		The SQL functions that list, split and merge the regions of a table.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/spi.h"
#include "foreign/foreign.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "accumulo/table.h"
#include "accumulo/tablets.h"
#include "cells/split_plan.h"
#include "core/names.h"
#include "fdw/fdw.h"
#include "hbase/reshape.h"
#include "hbase/table.h"

#define MAX_PLANNED_REGIONS 100000
#define ROWS_PER_FETCH 1000

PG_FUNCTION_INFO_V1(hivefed_regions);
PG_FUNCTION_INFO_V1(hivefed_split_plan);
PG_FUNCTION_INFO_V1(hivefed_split);
PG_FUNCTION_INFO_V1(hivefed_merge);
PG_FUNCTION_INFO_V1(hivefed_salt);

typedef struct Target
{
	const HfTable *table;
	const HfKeyFormat *key;

	const char *name; /* HBase's */
	HfCluster *cluster;

	bool on_accumulo; /* then this takes the place of the two above: */
	const HfAccumuloTable *accumulo;
} Target;

/* Turns a column of the source query into a field of the key. */
typedef struct Conversion
{
	bool needed;
	FmgrInfo output;
	FmgrInfo input;
	Oid parameter;
	int32 typmod;
} Conversion;

static Target
open_target(Oid relid)
{
	Relation relation = table_open(relid, AccessShareLock);
	const char *name = RelationGetRelationName(relation);
	const HfConnector *connector = NULL;
	const HfAccumuloTable *accumulo;
	const HfHBaseTable *remote;
	const HfTable *table;

	if (!has_privs_of_role(GetUserId(), relation->rd_rel->relowner))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_FOREIGN_TABLE, name);
	if (relation->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		connector = hf_connector_of_server(GetForeignServerIdByRelId(relid));
	if (!connector ||
		(connector != &hf_accumulo_connector && connector->connect != hf_cluster_connect))
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a foreign table on HBase, Phoenix or Accumulo", name)));
	table_close(relation, NoLock);

	table = hf_open_foreign_table(relid, GetUserId(), true);
	accumulo = table->remote;
	if (connector == &hf_accumulo_connector)
		return (Target){table, &accumulo->layout.key, .on_accumulo = true, .accumulo = accumulo};
	remote = table->remote;
	return (Target){table, &remote->layout.key, remote->name, hf_connection_get(table->login)};
}

/* The first value is a bucket, which a table without a salt does not have. */
static void
return_row(FunctionCallInfo fcinfo, const Target *target, Datum *values)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	bool *isnull = palloc0(result->setDesc->natts);

	isnull[0] = target->key->buckets == 0;
	tuplestore_putvalues(result->setResult, result->setDesc, values, isnull);
}

/* A tablet's bounds are shown as Accumulo has them: it holds its end, and not its start. */
static void
return_tablets(FunctionCallInfo fcinfo, const Target *target)
{
	const HfAccumuloTable *remote = target->accumulo;
	ListCell *cell;

	hf_tablets_forget(remote->instance, remote->id);
	foreach(cell, hf_tablets_of(remote->instance, remote->id)->tablets)
	{
		const HfTablet *tablet = lfirst(cell);
		const char *name = tablet->end.data
							   ? psprintf("%s;%s", remote->id, hf_bytes_show(tablet->end))
							   : psprintf("%s<", remote->id);

		return_row(
			fcinfo, target,
			(Datum[]){
				Int32GetDatum(0),
				hf_bytes_to_datum(tablet->previous_end.data ? tablet->previous_end : HF_NO_BYTES),
				hf_bytes_to_datum(tablet->end.data ? tablet->end : HF_NO_BYTES),
				CStringGetTextDatum(tablet->server ? hf_printable(tablet->server) : ""),
				CStringGetTextDatum(name)});
	}
}

Datum
hivefed_regions(PG_FUNCTION_ARGS)
{
	Target target = open_target(PG_GETARG_OID(0));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (target.on_accumulo)
	{
		return_tablets(fcinfo, &target);
		PG_RETURN_VOID();
	}
	hf_regions_forget(target.cluster, target.name);
	foreach(cell, hf_regions_of(target.cluster, target.name))
	{
		const HfRegion *region = lfirst(cell);

		return_row(fcinfo, &target,
				   (Datum[]){Int32GetDatum(hf_region_bucket(region, target.key)),
							 hf_bytes_to_datum(region->keys.start),
							 hf_bytes_to_datum(region->keys.stop),
							 CStringGetTextDatum(hf_printable(region->server)),
							 CStringGetTextDatum(hf_bytes_show(hf_region_encoded_name(region)))});
	}
	PG_RETURN_VOID();
}

static Conversion *
plan_conversions(const Target *target, TupleDesc source)
{
	Conversion *conversions = palloc0(sizeof(Conversion) * source->natts);

	if (source->natts == 0 || source->natts > target->key->nfields)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("source query has %d columns, but the key of \"%s\" has %d",
							   source->natts, target->table->name, target->key->nfields),
						errhint("Select the key's leading fields, starting with \"%s\".",
								target->key->fields->name)));
	for (int i = 0; i < source->natts; i++)
	{
		const HfCodec *codec = target->key->fields[i].codec;
		Oid given = getBaseType(TupleDescAttr(source, i)->atttypid);
		Oid function;
		bool is_varlena;

		conversions[i].needed = hf_expr_type(given) != hf_expr_type(codec->type);
		conversions[i].typmod = codec->typmod;
		getTypeOutputInfo(given, &function, &is_varlena);
		fmgr_info(function, &conversions[i].output);
		getTypeInputInfo(codec->type, &function, &conversions[i].parameter);
		fmgr_info(function, &conversions[i].input);
	}
	return conversions;
}

/* Gives how many of the rows can have no key. */
static int64
add_rows(HfSplitPlanner *planner, const SPITupleTable *rows, Conversion *conversions)
{
	int count = rows->tupdesc->natts;
	Datum *values = palloc(sizeof(Datum) * count);
	bool *isnull = palloc(count);
	int64 skipped = 0;

	for (uint64 row = 0; row < rows->numvals; row++)
	{
		heap_deform_tuple(rows->vals[row], rows->tupdesc, values, isnull);
		for (int i = 0; i < count; i++)
		{
			Conversion *conversion = &conversions[i];

			if (conversion->needed && !isnull[i])
				values[i] = InputFunctionCall(&conversion->input,
											  OutputFunctionCall(&conversion->output, values[i]),
											  conversion->parameter, conversion->typmod);
		}
		skipped += !hf_split_planner_add(planner, values, isnull);
	}
	return skipped;
}

static HfSplitPlanner *
read_source(const Target *target, const char *query)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext fetch_context =
		AllocSetContextCreate(caller, "hivefed source rows", ALLOCSET_DEFAULT_SIZES);
	HfSplitPlanner *planner;
	Conversion *conversions;
	int64 skipped = 0;
	Portal cursor;

	SPI_connect();
	cursor =
		SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	MemoryContextSwitchTo(caller);
	conversions = plan_conversions(target, cursor->tupDesc);
	planner = hf_split_planner_begin(target->key, cursor->tupDesc->natts);
	for (SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH); SPI_processed > 0;
		 SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH))
	{
		SPITupleTable *rows = SPI_tuptable;

		MemoryContextSwitchTo(fetch_context);
		skipped += add_rows(planner, rows, conversions);
		MemoryContextReset(fetch_context);
		SPI_freetuptable(rows);
	}
	SPI_cursor_close(cursor);
	SPI_finish();

	if (skipped > 0)
		ereport(
			NOTICE,
			(errmsg("%lld rows of the source query are left out, since their key is null or empty",
					(long long) skipped)));
	return planner;
}

static List *
plan_regions(FunctionCallInfo fcinfo, const Target *target)
{
	int wanted = PG_GETARG_INT32(2);
	int limit = MAX_PLANNED_REGIONS / Max(target->key->buckets, 1);

	if (wanted < 1 || wanted > limit)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("regions_per_bucket must be from 1 to %d for \"%s\"", limit,
							   target->table->name)));
	if (!target->on_accumulo)
		hf_regions_of(target->cluster, target->name);
	return hf_split_planner_finish(read_source(target, text_to_cstring(PG_GETARG_TEXT_PP(1))),
								   wanted);
}

static Datum
plan_and_split(FunctionCallInfo fcinfo, bool apply)
{
	Target target = open_target(PG_GETARG_OID(0));
	List *plan = plan_regions(fcinfo, &target);
	int count = list_length(plan);
	HfBytes *keys = palloc(sizeof(HfBytes) * count);
	bool *existed = palloc0(count);

	for (int i = 0; i < count; i++)
		keys[i] = ((HfPlannedRegion *) list_nth(plan, i))->start;
	if (apply && target.on_accumulo)
		hf_tablets_split(target.accumulo->instance, target.accumulo->id, keys, count, existed);
	else if (apply)
		hf_regions_split(target.cluster, target.name, keys, count, existed);

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < count; i++)
	{
		const HfPlannedRegion *region = list_nth(plan, i);

		return_row(fcinfo, &target,
				   (Datum[]){Int32GetDatum(region->bucket), hf_bytes_to_datum(region->start),
							 Int64GetDatum(region->rows), BoolGetDatum(!existed[i])});
	}
	PG_RETURN_VOID();
}

Datum
hivefed_split_plan(PG_FUNCTION_ARGS)
{
	return plan_and_split(fcinfo, false);
}

Datum
hivefed_split(PG_FUNCTION_ARGS)
{
	return plan_and_split(fcinfo, true);
}

Datum
hivefed_merge(PG_FUNCTION_ARGS)
{
	Target target = open_target(PG_GETARG_OID(0));

	if (target.on_accumulo)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot merge the tablets of an Accumulo table"),
						errhint("Use the command merge in Accumulo's shell.")));
	PG_RETURN_INT32(hf_regions_merge(target.cluster, target.name, target.key));
}

Datum
hivefed_salt(PG_FUNCTION_ARGS)
{
	int buckets = PG_GETARG_INT32(1);

	if (buckets < 1 || buckets > HF_MAX_BUCKETS)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("buckets must be from 1 to %d", HF_MAX_BUCKETS)));
	PG_RETURN_INT32(hf_key_salt(hf_bytes_of_datum(PG_GETARG_DATUM(0)), buckets));
}
