/*
 * pick.h
 *		Finds the part of a nested value that a query asks for, without putting the value together.
 *
 * A pick is a further column of hive_scan(), and one of its arguments: a list of the new column's
 * name, a nested column's name, what is to be given, and the steps to the part.  A step is
 *
 *		.KEY			in a struct, a map or a union
 *		#INDEX			in an array, from 0; as for jsonb's "->", a scalar is its own element 0
 *		#INDEX.KEY		in either
 *
 * and an empty one leads nowhere.  Where there is no such part, the pick is NULL.
 */
#ifndef HIVEFED_ENGINE_PICK_H
#define HIVEFED_ENGINE_PICK_H

#include "engine/convert.h"

G_BEGIN_DECLS

typedef enum HfPickKind
{
	HF_PICK_PRESENCE, /* true */
	HF_PICK_TEXT,	  /* as "->>" gives it */
	HF_PICK_JSONB,
	HF_PICK_HAS_KEY, /* as "?" tells it; the key is a further step */

	/* These are for flat arrays. */
	HF_PICK_ELEMENT,
	HF_PICK_LENGTH,
	HF_PICK_HAS_ELEMENT /* as "= ANY" tells it, of a text or an integer that is given likewise */
} HfPickKind;

typedef struct HfPickStep
{
	HfText key;	   /* has no bytes if there is none */
	int64_t index; /* -1 likewise */
} HfPickStep;

typedef struct HfPick
{
	HfHiveColumn column; /* the table's, but that it points here */
	uint32_t position;	 /* of that */
	HfHiveColumn result; /* its type, under the name of that */
	HfPickKind kind;

	uint32_t depth;		   /* of the part */
	uint32_t scalar_depth; /* from here on, the steps lead from a scalar to itself */
	int64_t number;		   /* the integer that is looked for */
	HfPickStep steps[];
} HfPick;

/* "words" are those after the names, and must outlive the result; g_free() it.  NULL if invalid. */
extern HfPick *hf_pick_parse(const HfEngineTable *table, uint32_t position,
							 const char *const *words, uint32_t count);

/* Does it look only at the outermost container, or at one element of a flat array? */
static inline bool
hf_pick_is_shallow(const HfPick *pick)
{
	return pick && (pick->kind == HF_PICK_ELEMENT || pick->kind == HF_PICK_LENGTH ||
					(pick->kind == HF_PICK_PRESENCE && pick->depth == 0));
}

/* Can that part of a container, which lies so deep in the column, have a bearing on the pick? */
extern bool hf_pick_needs(const HfPick *pick, uint32_t depth, const HfHiveColumn *container,
						  uint32_t part);

/* It is told of one value as a builder is, and keeps its first error in *error likewise. */
typedef struct HfPicker HfPicker;

extern HfPicker *hf_picker_new(GError **error);
extern void hf_picker_free(HfPicker *picker);
extern void hf_picker_start(HfPicker *picker, const HfPick *pick);

extern void hf_picker_null(HfPicker *picker);
extern void hf_picker_scalar(HfPicker *picker, const HfConversion *conversion, HfBound *value);
extern void hf_picker_open(HfPicker *picker, const HfHiveColumn *container);
extern void hf_picker_field(HfPicker *picker, uint32_t position);
extern void hf_picker_keep_first_keys(HfPicker *picker);
extern void hf_picker_close(HfPicker *picker);

/* Ends a value.  The result is NULL for NULL, and lasts until the next call.  Bytes are padded. */
extern const HfBound *hf_picker_take(HfPicker *picker);

G_END_DECLS

#endif
