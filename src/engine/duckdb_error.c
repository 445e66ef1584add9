/*
 * duckdb_error.c
 *		The way of errors through DuckDB, and its own.
 *
 * DuckDB quotes users' values in its messages.  So that none can pass for a
 * packed error, those begin with a random mark that never leaves the process.
 */
#include "engine/duckdb_error.h"

#include <string.h>

/* The mark, then the code, message, detail and hint; all but the code in base64. */
#define PACKED_FORMAT "%s%d:%s:%s:%s:"
#define PACKED_FIELDS 4

static gpointer
make_mark(G_GNUC_UNUSED gpointer unused)
{
	return g_uuid_string_random();
}

static const char *
secret_mark(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, make_mark, NULL);
}

static char *
encode(const char *text)
{
	return g_base64_encode((const guchar *) text, strlen(text) + 1);
}

char *
hf_error_pack(const GError *error)
{
	g_autofree char *message = encode(error->message);
	g_autofree char *detail = encode(hf_error_detail(error));
	g_autofree char *hint = encode(hf_error_hint(error));
	int code = error->domain == HF_ERROR ? error->code : HF_ERROR_IO;

	return g_strdup_printf(PACKED_FORMAT, secret_mark(), code, message, detail, hint);
}

static const char *
decode_in_place(char *field)
{
	gsize length;

	return (const char *) g_base64_decode_inplace(field, &length);
}

/* "packed" is what follows the mark. */
static GError *
unpack(const char *packed)
{
	g_auto(GStrv) fields = g_strsplit(packed, ":", PACKED_FIELDS + 1);
	GError *error;

	if (g_strv_length(fields) <= PACKED_FIELDS)
		return g_error_new_literal(HF_ERROR, HF_ERROR_INTERNAL, "an error message was cut short");
	error = g_error_new_literal(HF_ERROR, (int) g_ascii_strtoll(fields[0], NULL, 10),
								decode_in_place(fields[1]));
	hf_error_set_detail(&error, "%s", decode_in_place(fields[2]));
	hf_error_set_hint(&error, "%s", decode_in_place(fields[3]));
	return error;
}

/* Drops "Conversion Error: " and the like, and the quotation of our SQL at the end. */
static char *
trim_duckdb_message(const char *message)
{
	const char *label_end = strstr(message, "Error: ");
	const char *start = label_end != NULL ? label_end + strlen("Error: ") : message;
	const char *end = strstr(start, "\n\n");

	return end != NULL ? g_strndup(start, (gsize) (end - start)) : g_strdup(start);
}

GError *
hf_error_from_duckdb(duckdb_error_type type, const char *message)
{
	const char *mark = strstr(message, secret_mark());
	g_autofree char *cause = NULL;
	GError *error = NULL;

	if (mark != NULL)
		return unpack(mark + strlen(secret_mark()));

	/* These two have no type of their own. */
	if (type == DUCKDB_ERROR_INVALID_INPUT &&
		strstr(message, "More than one row returned by a subquery"))
		return g_error_new_literal(
			HF_ERROR, HF_ERROR_CARDINALITY,
			"more than one row returned by a subquery used as an expression");
	if (type == DUCKDB_ERROR_OUT_OF_MEMORY && strstr(message, "max_temp_directory_size"))
	{
		hf_fail(&error, HF_ERROR_SPILL_LIMIT,
				"hivefed-engine's temporary files exceed temp_file_limit");
		hf_error_set_hint(&error, "Raise temp_file_limit or hivefed.engine_memory.");
		return error;
	}

	switch (type)
	{
		case DUCKDB_ERROR_OUT_OF_RANGE:
		case DUCKDB_ERROR_CONVERSION:
		case DUCKDB_ERROR_DECIMAL:
			hf_fail(&error, HF_ERROR_OUT_OF_RANGE, "value out of range");
			break;
		case DUCKDB_ERROR_DIVIDE_BY_ZERO:
			hf_fail(&error, HF_ERROR_DIVISION_BY_ZERO, "division by zero");
			return error;
		case DUCKDB_ERROR_OUT_OF_MEMORY:
			hf_fail(&error, HF_ERROR_MEMORY, "hivefed-engine is out of memory");
			hf_error_set_hint(&error, "Raise hivefed.engine_memory.");
			break;
		case DUCKDB_ERROR_IO:
		case DUCKDB_ERROR_PERMISSION:
			hf_fail(&error, HF_ERROR_IO, "hivefed-engine could not read or write a file");
			break;
		case DUCKDB_ERROR_NOT_IMPLEMENTED:
		case DUCKDB_ERROR_INVALID_INPUT:
			hf_fail(&error, HF_ERROR_UNSUPPORTED, "hivefed-engine cannot run this query");
			break;
		default:
			hf_fail(&error, HF_ERROR_INTERNAL, "query failed in hivefed-engine");
			break;
	}
	cause = trim_duckdb_message(message);
	hf_error_set_detail(&error, "%s", cause);
	return error;
}

void
hf_error_raise_in_scalar(duckdb_function_info info, HfEngineError code, const char *message)
{
	g_autoptr(GError) error = g_error_new_literal(HF_ERROR, (int) code, message);
	g_autofree char *packed = hf_error_pack(error);

	duckdb_scalar_function_set_error(info, packed);
}
