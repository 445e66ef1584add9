/*
 * assembly.h
 *		Puts a nested value together: as PostgreSQL stores an array or a jsonb, or as jsonb's text.
 *
 * The parts come as builder.h describes them.
 */
#ifndef HIVEFED_ENGINE_ASSEMBLY_H
#define HIVEFED_ENGINE_ASSEMBLY_H

#include "engine/reader.h"

/* The most elements that the containers of a value may have. */
#define HF_MAX_PARTS 20000000

typedef struct HfAssembly HfAssembly;

/* The first error goes to *error, after which only hf_assembly_start() may be called. */
extern HfAssembly *hf_assembly_new(GError **error);
extern void hf_assembly_free(HfAssembly *assembly);

/* Before each value, which is of this column. */
extern void hf_assembly_start(HfAssembly *assembly, const HfHiveColumn *column, bool as_text);

extern void hf_assembly_null(HfAssembly *assembly);
extern void hf_assembly_scalar(HfAssembly *assembly, HfHiveType type, const HfBound *value);
extern void hf_assembly_open(HfAssembly *assembly, const HfHiveColumn *container);
extern void hf_assembly_field(HfAssembly *assembly, uint32_t position);
extern void hf_assembly_keep_first_keys(HfAssembly *assembly);

/* Gives the container's bytes, which last until the next call. */
extern HfText hf_assembly_close(HfAssembly *assembly);

/* Likewise, for a whole jsonb that is one scalar, or null if there is no value. */
extern HfText hf_assembly_lone_scalar(HfAssembly *assembly, HfHiveType type, const HfBound *value);

#endif
