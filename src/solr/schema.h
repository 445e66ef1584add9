/*
 * schema.h
 *		The fields of a Solr collection.
 */
#ifndef HIVEFED_SOLR_SCHEMA_H
#define HIVEFED_SOLR_SCHEMA_H

#include "solr/client.h"

#define HF_SOLR_VERSION_FIELD "_version_"
#define HF_SOLR_ROOT_FIELD "_root_"
#define HF_SOLR_CHILD_FIELD "_nest_path_"

typedef enum HfSolrType
{
	HF_SOLR_TEXT, /* tokenised, or of any class not listed here: Solr's comparisons are not SQL's */
	HF_SOLR_STRING,
	HF_SOLR_INT,
	HF_SOLR_LONG,
	HF_SOLR_FLOAT,
	HF_SOLR_DOUBLE,
	HF_SOLR_DATE,
	HF_SOLR_BOOL,
	HF_SOLR_BINARY
} HfSolrType;

typedef struct HfSolrField
{
	const char *name; /* in UTF-8 */
	HfSolrType type;
	bool indexed;
	bool stored;
	bool doc_values;
	bool multi_valued;
	bool required;
	bool has_default;
	bool copy_target;
	bool is_hidden;	  /* Solr gives it only if asked by name, and the name cannot be spelled */
	bool is_point;	  /* its docValues keep repeated values */
	int dimension;	  /* of a vector; otherwise 0 */
	bool holds_bytes; /* likewise */
} HfSolrField;

typedef struct HfSolrSchema HfSolrSchema;

/* From Solr's whole schema, and its fields and dynamic fields with their types' properties. */
extern HfSolrSchema *hf_solr_schema_make(HfJson *definition, HfJson *fields, HfJson *patterns);

/* These give copies.  A name is looked up among fields, then dynamic fields; NULL if absent. */
extern HfSolrField *hf_solr_field(const HfSolrSchema *schema, const char *name);
extern HfSolrField *hf_solr_unique_key(const HfSolrSchema *schema);
extern bool hf_solr_declares(const HfSolrSchema *schema, const char *name);
extern List *hf_solr_declared_names(const HfSolrSchema *schema);

/* Names such as _version_ and _text_, which Solr keeps for itself. */
extern bool hf_solr_is_internal(const char *name);

/* Can the name stand as it is in a function, a sort or a list of fields? */
extern bool hf_solr_is_identifier(const char *name);

/* The list of fields alone also takes hyphens, and other letters than ASCII's. */
extern bool hf_solr_is_listable(const char *name);

/* Does Solr have the values, and not only an index of them? */
static inline bool
hf_solr_is_kept(const HfSolrField *field)
{
	return field->stored || field->doc_values;
}

static inline bool
hf_solr_is_readable(const HfSolrField *field)
{
	return hf_solr_is_kept(field) && !field->is_hidden;
}

static inline bool
hf_solr_is_float(const HfSolrField *field)
{
	return field->type == HF_SOLR_FLOAT || field->type == HF_SOLR_DOUBLE;
}

#endif
