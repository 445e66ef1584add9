/*
 * json.h
 *		json-c, with its objects tied to memory contexts.
 */
#ifndef HIVEFED_NET_JSON_H
#define HIVEFED_NET_JSON_H

/* PostgreSQL has a function of this name. */
#define json_object HfJson
#include <json.h>
#undef json_object

/* NULL if the text does not start with a whole JSON value. */
extern HfJson *hf_json_parse(const char *text);

/* These take NULL for an object, and give NULL, 0 or false for what is absent or of another type.
 */
extern HfJson *hf_json_member(HfJson *object, const char *name);
extern const char *hf_json_string(HfJson *object, const char *name);
extern bool hf_json_flag(HfJson *object, const char *name);
extern List *hf_json_elements(HfJson *array);
extern List *hf_json_names(HfJson *object);

#endif
