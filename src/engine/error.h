/*
 * error.h
 *		Errors with a detail and a hint, of the engine and of src/storage.
 *
 * Errors are GErrors in the domain HF_ERROR, with an HfEngineError for a code.
 * g_set_error(), g_prefix_error() and g_error_copy() all work on them.
 */
#ifndef HIVEFED_ENGINE_ERROR_H
#define HIVEFED_ENGINE_ERROR_H

#include <glib.h>

#include "engine/protocol.h"

G_BEGIN_DECLS

#define HF_ERROR (hf_error_quark())

extern GQuark hf_error_quark(void);

/* Sets *error and returns false, for "return hf_fail(...)". */
extern bool hf_fail(GError **error, HfEngineError code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Add to an error that has just been set.  Both are whole sentences. */
extern void hf_error_set_detail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
extern void hf_error_set_hint(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Empty if there is none. */
extern const char *hf_error_detail(const GError *error);
extern const char *hf_error_hint(const GError *error);

G_END_DECLS

#endif
