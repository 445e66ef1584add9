/*
 * error.c
 *		Errors with a detail and a hint.
 */
#include "engine/error.h"

typedef struct HfErrorPrivate
{
	char *detail;
	char *hint;
} HfErrorPrivate;

static void
hf_error_private_init(HfErrorPrivate *extra)
{
	extra->detail = NULL;
	extra->hint = NULL;
}

static void
hf_error_private_copy(const HfErrorPrivate *source, HfErrorPrivate *copy)
{
	copy->detail = g_strdup(source->detail);
	copy->hint = g_strdup(source->hint);
}

static void
hf_error_private_clear(HfErrorPrivate *extra)
{
	g_free(extra->detail);
	g_free(extra->hint);
}

G_DEFINE_EXTENDED_ERROR(HfError, hf_error)

bool
hf_fail(GError **error, HfEngineError code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(HF_ERROR, (int) code, format, arguments));
	va_end(arguments);
	return false;
}

static void set_formatted(char **field, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);

static void
set_formatted(char **field, const char *format, va_list arguments)
{
	char *text = g_strdup_vprintf(format, arguments);

	g_free(*field);
	*field = text;
}

static bool
is_ours(GError *const *error)
{
	return error != NULL && *error != NULL && (*error)->domain == HF_ERROR;
}

void
hf_error_set_detail(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (is_ours(error))
		set_formatted(&hf_error_get_private(*error)->detail, format, arguments);
	va_end(arguments);
}

void
hf_error_set_hint(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (is_ours(error))
		set_formatted(&hf_error_get_private(*error)->hint, format, arguments);
	va_end(arguments);
}

const char *
hf_error_detail(const GError *error)
{
	const char *detail = error->domain == HF_ERROR ? hf_error_get_private(error)->detail : NULL;

	return detail != NULL ? detail : "";
}

const char *
hf_error_hint(const GError *error)
{
	const char *hint = error->domain == HF_ERROR ? hf_error_get_private(error)->hint : NULL;

	return hint != NULL ? hint : "";
}
