/*
 * write.c
 *		Turns rows into the staged files of a table.
 *
 * Each thread has one file open.  Rows come sorted by partition, so memory does not
 * grow with the number of partitions, and each gets at most a file per thread until
 * those are full.
 */
#include "engine/write/write.h"

#include "engine/duckdb_error.h"
#include "engine/write/chunk.h"
#include "engine/write/rows.h"
#include "engine/write/values.h"

#define FULL_FILE_SIZE ((uint64_t) 256 * 1024 * 1024)

typedef struct File
{
	char *path;
	GPtrArray *keys; /* GBytes, or NULL for NULL */
	uint64_t rows;
	HfOutput output;
	void *encoding; /* NULL once it is complete */
} File;

struct HfWrite
{
	HfEngineRequest *request;
	const char *prefix; /* of the files' paths */
	HfTarget target;
	const HfEncoder *encoder;
	duckdb_appender unsorted; /* NULL unless the backend sends rows of partitions */

	GMutex lock; /* of the rest */
	GPtrArray *files;
	GHashTable *open_files; /* by thread */
};

/* As the engine's readers would take the files. */
static bool
counts_julian_days(const HfLayout *layout)
{
	if (hf_layout_flag(layout, HF_PROPERTY_SPARK))
		return layout->format == HF_FORMAT_ORC;
	return hf_layout_hive_version(layout) != 3 &&
		   (layout->format != HF_FORMAT_ORC ||
			!hf_layout_flag(layout, "orc.proleptic.gregorian.default"));
}

HfWrite *
hf_write_begin(duckdb_connection connection, GBytes *message, GError **error)
{
	HfEngineRequest *request = hf_request_decode(message, error);
	const HfLayout *layout;
	HfWrite *write;

	if (request == NULL)
		return NULL;
	layout = request->tables->layouts;
	write = g_new0(HfWrite, 1);
	write->request = request;
	write->prefix = request->sql;
	write->target = (HfTarget){request->tables, layout, connection, counts_julian_days(layout)};
	write->encoder = layout->format == HF_FORMAT_PARQUET ? &hf_parquet_encoder
					 : layout->format == HF_FORMAT_ORC	 ? &hf_orc_encoder
														 : &hf_text_encoder;
	g_mutex_init(&write->lock);
	write->files = g_ptr_array_new();
	write->open_files = g_hash_table_new(NULL, NULL);
	return write;
}

/* Says where, unless it is a value that is at fault. */
static bool
fail_in(const File *file, GError **error)
{
	if ((*error)->code != HF_ERROR_UNSUPPORTED && (*error)->code != HF_ERROR_MEMORY)
		g_prefix_error(error, "could not write \"%s\": ", file->path);
	return false;
}

static bool
complete_file(const HfWrite *write, File *file, GError **error)
{
	bool encoded;

	if (file == NULL || file->encoding == NULL)
		return true;
	encoded = write->encoder->finish(file->encoding, error);
	g_clear_pointer(&file->encoding, write->encoder->free);
	return (encoded && hf_storage_finish(g_steal_pointer(&file->output.file), error)) ||
		   fail_in(file, error);
}

/* NULL for NULL. */
static const duckdb_string_t *
key_at(duckdb_data_chunk keys, uint32_t key, uint32_t row)
{
	duckdb_vector vector = duckdb_data_chunk_get_vector(keys, key);

	return hf_row_is_valid(duckdb_vector_get_validity(vector), row)
			   ? (const duckdb_string_t *) duckdb_vector_get_data(vector) + row
			   : NULL;
}

static File *
start_file(HfWrite *write, duckdb_data_chunk keys, uint32_t row, GError **error)
{
	File *file = g_new0(File, 1);

	file->keys = g_ptr_array_new_with_free_func((GDestroyNotify) g_bytes_unref);
	for (uint32_t i = 0; i < write->target.table->keys.count; i++)
	{
		const duckdb_string_t *key = key_at(keys, i, row);

		g_ptr_array_add(file->keys,
						key ? g_bytes_new(hf_string_bytes(key), key->value.inlined.length) : NULL);
	}

	g_mutex_lock(&write->lock);
	file->path =
		g_strdup_printf("%s%05u%s", write->prefix, write->files->len, write->encoder->suffix);
	g_ptr_array_add(write->files, file);
	g_hash_table_insert(write->open_files, g_thread_self(), file);
	g_mutex_unlock(&write->lock);

	file->output.file = hf_storage_create(write->target.table->storage, file->path, error);
	if (file->output.file != NULL)
		file->encoding = write->encoder->open(&write->target, &file->output, error);
	return file->encoding != NULL || fail_in(file, error) ? file : NULL;
}

/* The end of the rows from "start" on that are of the file's partition. */
static uint32_t
end_of_partition(const File *file, duckdb_data_chunk keys, uint32_t start, uint32_t end)
{
	for (uint32_t i = 0; i < file->keys->len; i++)
	{
		duckdb_vector vector = duckdb_data_chunk_get_vector(keys, i);
		const duckdb_string_t *values = duckdb_vector_get_data(vector);
		const uint64_t *validity = duckdb_vector_get_validity(vector);
		GBytes *key = file->keys->pdata[i];
		gsize length = 0;
		const void *bytes = key ? g_bytes_get_data(key, &length) : NULL;

		for (uint32_t row = start; row < end; row++)
			if (hf_row_is_valid(validity, row)
					? key == NULL || values[row].value.inlined.length != length ||
						  (length > 0 && memcmp(hf_string_bytes(&values[row]), bytes, length) != 0)
					: key != NULL)
				end = row;
	}
	return end;
}

static bool
append_rows(HfWrite *write, File *file, duckdb_data_chunk chunk, uint32_t start, uint32_t end,
			GError **error)
{
	duckdb_data_chunk rows = hf_chunk_slice(chunk, write->target.table->columns.count, start, end);
	bool appended = write->encoder->append(file->encoding, rows, error) || fail_in(file, error);

	duckdb_destroy_data_chunk(&rows);
	file->rows += end - start;
	return appended && (file->output.size < FULL_FILE_SIZE || complete_file(write, file, error));
}

static bool
distribute(HfWrite *write, duckdb_data_chunk chunk, duckdb_data_chunk keys, GError **error)
{
	uint32_t rows = (uint32_t) duckdb_data_chunk_get_size(chunk);
	File *file;

	g_mutex_lock(&write->lock);
	file = g_hash_table_lookup(write->open_files, g_thread_self());
	g_mutex_unlock(&write->lock);

	for (uint32_t start = 0, end; start < rows; start = end)
	{
		end = file && file->encoding ? end_of_partition(file, keys, start, rows) : start;
		if (end > start ? !append_rows(write, file, chunk, start, end, error)
						: !complete_file(write, file, error) ||
							  (file = start_file(write, keys, start, error)) == NULL)
			return false;
	}
	return true;
}

bool
hf_write_chunk(HfWrite *write, duckdb_data_chunk chunk, GError **error)
{
	duckdb_data_chunk rows = hf_chunk_adapt(write->target.table, chunk, error);
	duckdb_data_chunk keys = NULL;
	bool written = rows != NULL && hf_prepare_values(&write->target, rows, error);

	if (written)
	{
		keys = hf_chunk_print(write->target.table, rows, write->target.table->columns.count);
		written = distribute(write, rows, keys, error);
	}
	duckdb_destroy_data_chunk(&keys);
	duckdb_destroy_data_chunk(&rows);
	return written;
}

static bool
check_appender(HfWrite *write, duckdb_state state, GError **error)
{
	duckdb_error_data cause;

	if (state == DuckDBSuccess)
		return true;
	cause = duckdb_appender_error_data(write->unsorted);
	g_propagate_error(error, hf_error_from_duckdb(duckdb_error_data_error_type(cause),
												  duckdb_error_data_message(cause)));
	duckdb_destroy_error_data(&cause);
	return false;
}

static bool
keep_for_sorting(HfWrite *write, duckdb_data_chunk chunk, GError **error)
{
	duckdb_connection connection = write->target.connection;

	if (write->unsorted == NULL && (!hf_chunk_create_table(chunk, connection, HF_UNSORTED_ROWS) ||
									duckdb_appender_create(connection, NULL, HF_UNSORTED_ROWS,
														   &write->unsorted) != DuckDBSuccess))
		return hf_fail(error, HF_ERROR_INTERNAL, "hivefed-engine could not keep rows for sorting");
	return check_appender(write, duckdb_append_data_chunk(write->unsorted, chunk), error);
}

bool
hf_write_rows(HfWrite *write, GBytes *message, GError **error)
{
	duckdb_data_chunk chunk = hf_rows_decode(write->target.table, message, error);
	bool taken = chunk != NULL &&
				 (write->target.table->keys.count > 0 ? keep_for_sorting(write, chunk, error)
													  : hf_write_chunk(write, chunk, error));

	duckdb_destroy_data_chunk(&chunk);
	return taken;
}

bool
hf_write_end_rows(HfWrite *write, GError **error)
{
	return write->unsorted == NULL ||
		   check_appender(write, duckdb_appender_close(write->unsorted), error);
}

static void
set_text(duckdb_data_chunk row, uint32_t column, const char *bytes, size_t length)
{
	duckdb_vector vector = duckdb_data_chunk_get_vector(row, column);

	*(duckdb_string_t *) duckdb_vector_get_data(vector) = hf_string(bytes, (uint32_t) length);
}

static void
set_number(duckdb_data_chunk row, uint32_t column, uint64_t number)
{
	*(uint64_t *) duckdb_vector_get_data(duckdb_data_chunk_get_vector(row, column)) = number;
}

static void
describe_file(const File *file, duckdb_data_chunk row)
{
	duckdb_data_chunk_reset(row);
	duckdb_data_chunk_set_size(row, 1);
	set_text(row, HF_FILE_PATH, file->path, strlen(file->path));
	set_number(row, HF_FILE_ROWS, file->rows);
	set_number(row, HF_FILE_SIZE, file->output.size);
	for (uint32_t i = 0; i < file->keys->len; i++)
	{
		gsize length = 0;
		const char *key =
			file->keys->pdata[i] ? g_bytes_get_data(file->keys->pdata[i], &length) : "";

		set_text(row, HF_FILE_KEYS + i, key ? key : "", length);
		if (file->keys->pdata[i] == NULL)
			hf_vector_set_null(duckdb_data_chunk_get_vector(row, HF_FILE_KEYS + i), 0);
	}
}

bool
hf_write_finish(HfWrite *write, const HfResultSink *sink, GError **error)
{
	uint32_t count = HF_FILE_KEYS + write->target.table->keys.count;
	duckdb_logical_type *types = g_new(duckdb_logical_type, count);
	duckdb_data_chunk row;
	bool finished = true;

	for (uint32_t i = 0; i < count; i++)
		types[i] = duckdb_create_logical_type(
			i == HF_FILE_ROWS || i == HF_FILE_SIZE ? DUCKDB_TYPE_BIGINT : DUCKDB_TYPE_BLOB);
	row = duckdb_create_data_chunk(types, count);
	for (uint32_t i = 0; i < count; i++)
		duckdb_destroy_logical_type(&types[i]);
	g_free(types);

	for (uint32_t i = 0; i < write->files->len && finished; i++)
	{
		finished = complete_file(write, write->files->pdata[i], error);
		describe_file(write->files->pdata[i], row);
		finished = finished && sink->take(sink->context, row, &(uint32_t){0}, error);
	}
	duckdb_destroy_data_chunk(&row);
	return finished;
}

void
hf_write_free(HfWrite *write, bool reported)
{
	g_autofree char *directory = g_path_get_dirname(write->prefix);

	for (uint32_t i = 0; i < write->files->len; i++)
	{
		File *file = write->files->pdata[i];

		g_clear_pointer(&file->encoding, write->encoder->free);
		g_clear_pointer(&file->output.file, hf_storage_abandon);
		g_ptr_array_unref(file->keys);
		g_free(file->path);
		g_free(file);
	}

	/* The backend does this too, but a file may have been started since. */
	if (!reported && write->files->len > 0)
		hf_storage_remove(write->target.table->storage, directory, true, NULL);

	duckdb_appender_destroy(&write->unsorted);
	g_ptr_array_unref(write->files);
	g_hash_table_unref(write->open_files);
	g_mutex_clear(&write->lock);
	hf_request_free(write->request);
	g_free(write);
}
