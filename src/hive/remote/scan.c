/*
 * scan.c
 *		Decides whether the engine or HiveServer2 answers a request, and sends it to the latter.
 *
 * A remote scan has one split, which is the statement, and an empty shared part.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/names.h"
#include "hive/formats.h"
#include "hive/pruning.h"
#include "hive/remote/partitions.h"
#include "hive/remote/reader.h"
#include "hive/remote/scan.h"
#include "hive/remote/session.h"
#include "hive/remote/values.h"
#include "hive/splits.h"
#include "hive/sql/hiveql.h"
#include "hive/write/pending.h"

/* For a table without statistics, and for what it costs to look at a row. */
#define GUESSED_ROWS 100000
#define GUESSED_ROW_BYTES 50
#define ROW_COST 0.1

static List *
tables_of(const HfRequest *request)
{
	return request->select ? request->inputs : list_make1(unconstify(HfRequest *, request));
}

static HfSource *
source_of(const HfRequest *request)
{
	return request->table->remote;
}

bool
hf_needs_remote(const HfRequest *request)
{
	ListCell *cell;

	foreach(cell, tables_of(request))
		if (source_of(lfirst(cell))->route >= HF_ROUTE_REMOTE)
			return true;
	return false;
}

static HfSqlInput *
describe_input(const HfTable *table)
{
	const HfSource *source = table->remote;
	HfSqlInput *input = palloc(sizeof(HfSqlInput));

	*input = (HfSqlInput){.database = hf_from_utf8(source->descriptor->database),
						  .name = hf_from_utf8(source->descriptor->name),
						  .types = palloc0(sizeof(char *) * table->ncolumns),
						  .default_partition = hf_from_utf8(source->default_partition)};
	for (int i = 0; i < table->ncolumns; i++)
	{
		const HfField *field = source->binding.fields[i];

		input->types[i] = field ? field->type : NULL;
		if (list_member_ptr(source->descriptor->keys, field))
			input->keys = bms_add_member(input->keys, table->columns[i].attnum);
	}
	return input;
}

/* Without counters, the partitions are not named. */
static List *
describe_inputs(const HfRequest *request, HfCounters *counters)
{
	List *inputs = NIL;
	ListCell *cell;

	foreach(cell, tables_of(request))
	{
		HfSqlInput *input = describe_input(((HfRequest *) lfirst(cell))->table);

		input->partitions = counters ? hf_partition_condition(lfirst(cell), counters) : NULL;
		inputs = lappend(inputs, input);
	}
	return inputs;
}

/* Parquet and Avro hold instants, which the server shows in its own zone. */
static bool
shows_same_times(const HfTable *table)
{
	const HfSource *source = table->remote;
	const char *own = hf_option(&table->options, "time_zone");
	const char *zone;
	HfFileFormat format;

	if (!hf_storage_format(&source->descriptor->storage, &format) && format != HF_FORMAT_PARQUET &&
		format != HF_FORMAT_AVRO)
		return true;
	zone = hf_remote_time_zone(table->login);
	return strcmp(own, hf_matches("^(Etc/)?(UTC|GMT)$", zone) ? "UTC" : zone) == 0 ||
		   strcmp(own, zone) == 0;
}

/* A table that the engine could read goes there only if no value can come out differently. */
static const char *
difference_in(const HfTable *table, const HfSqlInput *input, const HfDialect *dialect)
{
	for (int i = 0; i < table->ncolumns; i++)
	{
		const HfColumn *column = &table->columns[i];

		if (column->split_key && !hf_key_can_be_listed(column))
			return "HiveServer2 could compare a partition key in another way";
		if (!bms_is_member(column->attnum, input->used))
			continue;
		if (!hf_type_is_scalar(column->type) &&
			!hf_nested_form(input->types[i], column->type, dialect))
			return "HiveServer2's text of a nested value would be ambiguous";
		if (strstr(input->types[i], "timestamp") && !shows_same_times(table))
			return "HiveServer2's time zone is not the option time_zone";
	}
	return NULL;
}

static bool
share_a_session(const HfRequest *request)
{
	const HfLogin *first = request->table->login;
	ListCell *cell;

	foreach(cell, tables_of(request))
	{
		const HfLogin *login = ((HfRequest *) lfirst(cell))->table->login;

		if (source_of(lfirst(cell))->route == HF_ROUTE_LOCAL || login->server != first->server ||
			login->role != first->role)
			return false;
	}
	return true;
}

const char *
hf_remote_refusal(const HfRequest *request)
{
	const HfDialect *dialect;
	const char *reason;
	List *inputs;
	ListCell *cell;

	if (!share_a_session(request))
		return "its tables are not all read by one HiveServer2, as one role";
	dialect = hf_remote_dialect(request->table->login);
	inputs = describe_inputs(request, NULL);
	reason = hf_hiveql_statement(request, dialect, inputs)->reason;
	foreach(cell, tables_of(request))
	{
		const HfSource *source = source_of(lfirst(cell));
		const HfProblem *problem = hf_dialect_problem(dialect, source->descriptor);

		if (source->route >= HF_ROUTE_REMOTE)
			hf_problem_raise(problem, source->descriptor, "");
		else if (!reason && (problem || hf_has_earlier_change(source->descriptor)))
			reason = problem ? problem->reason : "this transaction has changed one of its tables";
		else if (!reason)
			reason = difference_in(((HfRequest *) lfirst(cell))->table,
								   list_nth(inputs, foreach_current_index(cell)), dialect);
	}
	return reason;
}

/* Spark leaves out the files in them, without a word. */
static bool
has_subdirectories(const HfRequest *input)
{
	HfSource *source = source_of(input);
	List *partitions = hf_select_partitions(input).partitions;
	ListCell *cell;

	hf_source_describe(source, input->table->login, partitions);
	foreach(cell, partitions)
	{
		const HfPartition *partition = lfirst(cell);
		List *entries = NIL;
		char *path;

		CHECK_FOR_INTERRUPTS();
		if (foreach_current_index(cell) % HF_PARTITIONS_LISTED_AHEAD == 0)
			hf_list_partitions_ahead(source, partitions, foreach_current_index(cell));
		if (!partition->problem &&
			!hf_check_location(source->access, partition->location, false, &path))
			hf_read_directory(source->access, path, &entries);
		for (int i = 0; i < list_length(entries); i++)
			if (hf_entry_is_directory(list_nth(entries, i)))
				return true;
		list_free_deep(entries);
	}
	return false;
}

/* What only a table's directories show, where they are within reach. */
static const HfProblem *
problem_in_files(const HfRequest *input)
{
	const HfSource *source = source_of(input);

	if (source->route == HF_ROUTE_REMOTE_ONLY)
		return NULL;
	if (source->route == HF_ROUTE_BY_SIZE && hf_remote_dialect(input->table->login)->is_spark &&
		has_subdirectories(input))
		return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, "Set its option \"execution\" to local.",
						  "it has subdirectories, which Spark would leave out");
	return hf_check_remote_table_directory(source->access, source->descriptor->storage.location);
}

static bool
goes_remote(const HfRequest *request)
{
	double excess = 0;
	ListCell *cell;

	if (hf_needs_remote(request))
		return true;
	if (request->destination || !share_a_session(request))
		return false;
	foreach(cell, tables_of(request))
	{
		const HfRequest *input = lfirst(cell);
		Datum limit = DirectFunctionCall1(
			pg_size_bytes,
			CStringGetTextDatum(hf_option(&input->table->options, "remote_threshold")));

		excess += hf_hive_estimate(input).bytes / Max((double) DatumGetInt64(limit), 0.5);
	}
	if (excess <= 1 || hf_remote_refusal(request))
		return false;
	foreach(cell, tables_of(request))
		if (problem_in_files(lfirst(cell)))
			return false;
	return true;
}

bool
hf_take_remote_route(const HfRequest *request)
{
	bool is_remote = goes_remote(request);

	source_of(request)->route_taken = is_remote ? HF_ROUTE_REMOTE : HF_ROUTE_LOCAL;
	return is_remote;
}

bool
hf_explains_remote_route(const HfRequest *request)
{
	HfRoute taken = source_of(request)->route_taken;

	return hf_needs_remote(request) ||
		   (taken == HF_ROUTE_BY_SIZE ? goes_remote(request) : taken != HF_ROUTE_LOCAL);
}

/* The files may be out of reach, so only Hive's statistics count, of one partition. */
HfEstimate
hf_remote_estimate(const HfRequest *request)
{
	HfSource *source = source_of(request);
	HfSelection selection = {.total = 1};
	double chosen = 1;
	double rows = GUESSED_ROWS;

	if (source->route == HF_ROUTE_REMOTE)
	{
		selection = hf_select_partitions(request);
		chosen = list_length(selection.partitions);
	}
	if (selection.partitions)
	{
		HfPartition *sample = list_nth(selection.partitions, list_length(selection.partitions) / 2);

		hf_source_describe(source, request->table->login, list_make1(sample));
		if (sample->counted_rows > 0)
			rows = sample->counted_rows;
		else if (sample->counted_bytes > 0)
			rows = sample->counted_bytes / GUESSED_ROW_BYTES;
	}
	return (HfEstimate){.rows = rows * chosen,
						.all_rows = Max(rows * selection.total, 1),
						.bytes = rows * chosen * GUESSED_ROW_BYTES,
						.row_cost = ROW_COST,
						.max_splits = 1};
}

/* A view may read any table. */
static void
require_committed(const HfSource *source)
{
	if (hf_has_earlier_change(source->route == HF_ROUTE_REMOTE_ONLY ? NULL : source->descriptor))
		hf_problem_raise(hf_problem(ERRCODE_OBJECT_IN_USE, "Commit first.",
									"HiveServer2 would not see what this transaction has written"),
						 source->descriptor, "");
}

HfSplits
hf_remote_splits(const HfRequest *request, HfCounters *counters)
{
	const HfDialect *dialect = hf_remote_dialect(request->table->login);
	List *inputs = describe_inputs(request, counters);
	const HfExpr *partitions = ((HfSqlInput *) linitial(inputs))->partitions;
	const HfSql *sql = hf_hiveql_statement(request, dialect, inputs);
	HfSplits splits = {.shared = cstring_to_text("")};
	ListCell *cell;

	foreach(cell, tables_of(request))
	{
		const HfSource *source = source_of(lfirst(cell));

		hf_problem_raise(hf_dialect_problem(dialect, source->descriptor), source->descriptor, "");
		if (hf_needs_remote(request))
			hf_problem_raise(problem_in_files(lfirst(cell)), source->descriptor, "");
		require_committed(source);
	}
	if (sql->refused)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot send the scan of \"%s\" to HiveServer2: %s",
							   request->table->name, sql->reason)));
	if (request->select || (request->grouped && !request->group_by) || !partitions ||
		partitions->kind != HF_CONSTANT)
		splits.splits = list_make1(cstring_to_text(hf_to_utf8(sql->text.data)));
	return splits;
}

bool
hf_splits_are_remote(const HfSplits *splits)
{
	return splits->shared && VARSIZE_ANY_EXHDR(splits->shared) == 0;
}

void *
hf_remote_open_splits(const HfRequest *request, const HfSplits *splits)
{
	return hf_remote_open(request, describe_inputs(request, NULL),
						  text_to_cstring(linitial(splits->splits)));
}

char *
hf_remote_explain(const HfRequest *request)
{
	return hf_hiveql_statement(request, hf_remote_dialect(request->table->login),
							   describe_inputs(request, NULL))
		->text.data;
}
