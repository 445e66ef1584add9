/*
 * insert.c
 *		One statement's rows for a Hive table, on their way to the engine.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "core/lists.h"
#include "core/names.h"
#include "hive/engine_request.h"
#include "hive/engine_result.h"
#include "hive/partition_key.h"
#include "hive/source.h"
#include "hive/sql/writer.h"
#include "hive/write/insert.h"
#include "hive/write/pending.h"
#include "hive/write/row_encoding.h"
#include "hive/write/target.h"

#define FULL_MESSAGE (1024 * 1024)

typedef struct Writer
{
	MemoryContext context;
	const HfTable *table;
	const HfSource *source;
	const HfTableDescriptor *descriptor;
	HfFileFormat format;
	HfStep *step;

	int ncolumns;
	HfWrittenColumn *columns; /* the data columns, then the partition keys */

	HfEngineStream *stream; /* NULL until there is something to write */
	bool answered;
	StringInfoData message;
	int rows; /* in the message */
} Writer;

static void
map_columns(Writer *writer)
{
	const HfBinding *binding = &writer->source->binding;
	List *fields = list_concat_copy(writer->descriptor->storage.columns, writer->descriptor->keys);
	int first_key = list_length(writer->descriptor->storage.columns);

	writer->ncolumns = list_length(fields);
	writer->columns = palloc0(sizeof(HfWrittenColumn) * writer->ncolumns);
	for (int i = 0; i < writer->ncolumns; i++)
		writer->columns[i] = hf_written_column(list_nth(fields, i),
											   i < first_key ? binding->column_types[i]
															 : binding->key_types[i - first_key]);
	for (int i = 0; i < writer->table->ncolumns; i++)
	{
		const HfColumn *given = &writer->table->columns[i];
		HfWrittenColumn *column = writer->columns;

		if (!given->name)
			continue;
		while (column->field != binding->fields[i])
			column++;
		if (column->given)
			ereport(ERROR, (errcode(ERRCODE_DUPLICATE_COLUMN),
							errmsg("columns \"%s\" and \"%s\" of foreign table \"%s\" are one "
								   "column in Hive",
								   column->given->name, given->name, writer->table->name),
							errhint("Write through a foreign table that has only one of them.")));
		column->given = given;
	}
}

/* A local path that is not there may be that of another machine, where Hive would look. */
static void
require_directory(const Writer *writer, const char *path)
{
	const char *parent = hf_adopt_string(g_path_get_dirname(path));
	HfFileStatus status;
	GError *error = NULL;

	if (hf_path_is_local(path) &&
		!hf_storage_stat(writer->source->access->storage, parent, &status, &error))
		hf_storage_raise(error, "find directory", parent);
}

void *
hf_hive_begin_write(const HfTable *table, HfWriteKind kind)
{
	Writer *writer = palloc0(sizeof(Writer));
	const HfTableDescriptor *descriptor = ((HfSource *) table->remote)->descriptor;

	hf_require_updatable(table->login, &table->options);
	writer->context = CurrentMemoryContext;
	writer->table = table;
	writer->source = table->remote;
	writer->descriptor = descriptor;
	writer->format = hf_require_writable(descriptor);
	map_columns(writer);
	require_directory(writer, hf_require_writable_location(writer->source->access, descriptor,
														   descriptor->storage.location));
	writer->step = hf_step_begin(HF_STEP_INSERT, table->login, descriptor);
	initStringInfo(&writer->message);
	return writer;
}

static void
start_message(Writer *writer)
{
	resetStringInfo(&writer->message);
	appendStringInfoSpaces(&writer->message, sizeof(HfMessageHeader));
	writer->rows = 0;
}

static void *
open_answer(const Writer *writer, HfCounters *counters)
{
	List *types = list_make3_oid(BYTEAOID, INT8OID, INT8OID);

	for (int i = 0; i < list_length(writer->descriptor->keys); i++)
		types = lappend_oid(types, BYTEAOID);
	return hf_engine_result_open(writer->stream, types, counters);
}

static void
send_message(Writer *writer, uint32 kind)
{
	StringInfo message = &writer->message;
	HfMessageHeader header = {kind, message->len - sizeof(header)};

	if (header.length > HF_ENGINE_MAX_MESSAGE)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("a row exceeds 1 GB")));
	memcpy(message->data, &header, sizeof(header));

	/* An engine that has stopped reading has said why. */
	if (!hf_socket_write(writer->stream->socket, message->data, message->len))
	{
		hf_engine_next_batch(open_answer(writer, NULL));
		hf_engine_raise_lost(writer->stream);
	}
	start_message(writer);
}

static void
start_request(Writer *writer, const char *sql, uint32 tables)
{
	start_message(writer);
	hf_engine_put_text(&writer->message, sql);
	hf_engine_put_text(&writer->message, "");
	hf_engine_put_uint32(&writer->message, tables);
}

static void
put_target(Writer *writer)
{
	static const char *const codec_keys[] = {"parquet.compression", "orc.compress"};
	HfSource target = *writer->source;

	target.context = CurrentMemoryContext;
	target.layouts = NIL;
	target.common_properties = list_copy(target.common_properties);
	for (size_t i = 0; i < lengthof(codec_keys); i++)
	{
		const HfParameter *codec = hf_parameter_find(writer->descriptor->parameters, codec_keys[i]);

		if (codec)
			target.common_properties =
				lappend(target.common_properties, unconstify(HfParameter *, codec));
	}
	hf_source_layout(&target, &writer->descriptor->storage, writer->format);
	hf_source_put_schema(&target, &writer->message);
}

static void
connect_writer(Writer *writer)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->step->context);
	HfStep *step = writer->step;

	step->stage = psprintf("%s/" HF_HIDDEN_PREFIX "%s", step->path, step->id);
	MemoryContextSwitchTo(writer->context);
	writer->stream = hf_engine_connect();
	start_request(writer, psprintf("%s/%s_", step->stage, step->id), 1);
	put_target(writer);
	hf_engine_put_uint32(&writer->message, 0);
	send_message(writer, HF_MESSAGE_WRITE);
	MemoryContextSwitchTo(caller);
}

void
hf_hive_write_row(void *state, const HfChange *change)
{
	Writer *writer = state;

	if (!writer->stream)
		connect_writer(writer);
	hf_encode_row(&writer->message, writer->columns, writer->ncolumns, change);
	if (++writer->rows == HF_MAX_WRITTEN_ROWS || writer->message.len >= FULL_MESSAGE)
		send_message(writer, HF_MESSAGE_ROWS);
}

/* As Hive spells the value, so that both come to the same partition. */
static const char *
key_text(const Writer *writer, const HfWrittenColumn *key, Datum printed)
{
	char *value = TextDatumGetCString(printed);
	size_t length = strlen(value);

	if (length != VARSIZE_ANY_EXHDR(DatumGetPointer(printed)) || !g_utf8_validate(value, -1, NULL))
		ereport(ERROR, (errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
						errmsg("a value for partition key \"%s\" is not valid text",
							   hf_printable(key->field->name))));
	if (length == 0 || strcmp(value, writer->source->default_partition) == 0 ||
		strcmp(value, HF_DEFAULT_PARTITION) == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the value '%s' for partition key \"%s\" would be read as NULL",
							   hf_printable(value), hf_printable(key->field->name)),
						errhint("Write NULL or another value in its place, as with NULLIF().")));

	if (key->type.kind == HF_HIVE_DECIMAL)
		return DatumGetCString(DirectFunctionCall1(
			numeric_out, DirectFunctionCall1(numeric_trim_scale, hf_numeric_parse(value))));
	if (key->type.kind == HF_HIVE_CHAR)
		return psprintf("%s%*s", value, (int) (key->type.length - g_utf8_strlen(value, -1)), "");
	if ((key->type.kind == HF_HIVE_FLOAT || key->type.kind == HF_HIVE_DOUBLE) &&
		g_ascii_isalpha(value[length - 1]))
		return hf_java_float_name(value);
	return value;
}

static void
keep_file(Writer *writer, const HfBatch *batch, int row)
{
	int nkeys = list_length(writer->descriptor->keys);
	const char *path = TextDatumGetCString(batch->values[HF_FILE_PATH][row]);
	List *values = NIL;
	MemoryContext caller;
	HfStagedFile *file;

	for (int key = 0; key < nkeys; key++)
		values = lappend(
			values,
			unconstify(char *,
					   batch->isnull[HF_FILE_KEYS + key][row]
						   ? writer->source->default_partition
						   : key_text(writer, &writer->columns[writer->ncolumns - nkeys + key],
									  batch->values[HF_FILE_KEYS + key][row])));

	caller = MemoryContextSwitchTo(writer->step->context);
	file = palloc(sizeof(HfStagedFile));
	file->partition = hf_partition_name(writer->descriptor->keys, values);
	file->entry = palloc0(offsetof(HfFileEntry, path) + strlen(path) + 1);
	file->entry->size = DatumGetInt64(batch->values[HF_FILE_SIZE][row]);
	memcpy(file->entry->path, path, strlen(path));
	writer->step->staged = lappend(writer->step->staged, file);
	MemoryContextSwitchTo(caller);
}

/* Gives the number of rows. */
static int64
receive_files(Writer *writer, HfCounters *counters)
{
	void *answer = open_answer(writer, counters);
	const HfBatch *batch;
	int64 rows = 0;

	while ((batch = hf_engine_next_batch(answer)) != NULL)
	{
		for (int row = 0; row < batch->nrows; row++)
		{
			rows += DatumGetInt64(batch->values[HF_FILE_ROWS][row]);
			keep_file(writer, batch, row);
		}
	}
	list_sort(writer->step->staged, hf_compare_staged_files);
	writer->answered = true;
	return rows;
}

/* The commit checks this again, but by then the whole transaction is at stake. */
static void
check_partitions(List *names, void *state)
{
	const Writer *writer = state;
	List *found = hf_find_partitions(writer->table->login, writer->descriptor, names);

	for (int i = 0; i < list_length(names); i++)
		hf_require_writable_partition(writer->source->access, writer->descriptor,
									  list_nth(names, i), list_nth(found, i));
}

/* Leaves out the keys that a copy sets to a constant, since sorting takes long. */
static void
append_order(HfSql *sql, const Writer *writer, List *copied)
{
	const char *separator = " ORDER BY ";

	for (int i = list_length(writer->descriptor->storage.columns); i < writer->ncolumns; i++)
	{
		const HfColumn *given = writer->columns[i].given;

		if (!given ||
			(copied && ((HfCopiedColumn *) list_nth(copied, given->attnum - 1))->constant))
			continue;
		hf_sql_write(sql, "%s%d", separator, i + 1);
		separator = ", ";
	}
}

void
hf_hive_end_write(void *state)
{
	Writer *writer = state;

	if (writer->stream && !writer->answered)
	{
		HfSql *sql = hf_sql_make(&hf_engine_dialect);

		if (writer->rows > 0)
			send_message(writer, HF_MESSAGE_ROWS);
		hf_sql_write(sql, writer->descriptor->keys ? "FROM " HF_UNSORTED_ROWS : "SELECT 1 LIMIT 0");
		append_order(sql, writer, NIL);
		start_request(writer, sql->text.data, 0);
		send_message(writer, HF_MESSAGE_REQUEST);
		receive_files(writer, NULL);
	}
	if (writer->descriptor->keys && !hf_outcome_of(writer->descriptor).create)
		hf_in_batches(hf_staged_partitions(list_make1(writer->step)), HF_PARTITIONS_PER_CALL,
					  check_partitions, writer);
	writer->step->complete = true;
}

static void
append_copied(HfSql *sql, const HfCopiedColumn *column)
{
	if (!column || (column->constant && column->constant->isnull))
		hf_sql_write(sql, "NULL");
	else if (column->constant)
		hf_sql_literal(sql, column->constant);
	else
		hf_sql_write(sql, "#%d", column->output + 1);
}

bool
hf_hive_can_copy(List *columns)
{
	HfSql *sql = hf_sql_make(&hf_engine_dialect);
	ListCell *cell;

	/* The engine holds nested values in PostgreSQL's form, which only the backend takes apart. */
	foreach(cell, columns)
	{
		const HfCopiedColumn *column = lfirst(cell);

		if ((column->type == JSONBOID || type_is_array(column->type)) &&
			!(column->constant && column->constant->isnull))
			return false;
		append_copied(sql, column);
	}
	return !sql->refused;
}

static char *
copy_sql(const HfCopy *copy, const char *scan_sql)
{
	const Writer *writer = copy->writer;
	HfSql *sql = hf_sql_make(&hf_engine_dialect);

	for (int i = 0; i < writer->ncolumns; i++)
	{
		const HfColumn *given = writer->columns[i].given;

		hf_sql_write(sql, i == 0 ? "SELECT " : ", ");
		append_copied(sql, given ? list_nth(copy->columns, given->attnum - 1) : NULL);
	}
	hf_sql_write(sql, " FROM (%s)", scan_sql);
	append_order(sql, writer, copy->columns);
	return sql->text.data;
}

void
hf_hive_copy(const HfRequest *request, const HfSplits *splits, HfCounters *counters)
{
	HfCopy *copy = request->destination;
	Writer *writer = copy->writer;
	const HfSql *scan = hf_sql_statement(request, false);

	if (scan->refused || writer->stream)
		elog(ERROR, "the engine cannot copy the scan of \"%s\"", request->table->name);
	connect_writer(writer);
	hf_engine_send_request(writer->stream, copy_sql(copy, scan->text.data), "", splits);
	copy->rows = receive_files(writer, counters);
	if (copy->processed)
		*copy->processed += copy->rows;
}
