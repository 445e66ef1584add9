/*
 * options.h
 *		One table of options per wrapper drives validation, parsing and hints.
 */
#ifndef HIVEFED_CORE_OPTIONS_H
#define HIVEFED_CORE_OPTIONS_H

#include "nodes/parsenodes.h"

/* Where an option may stand. */
#define HF_ON_SERVER 0x01
#define HF_ON_MAPPING 0x02
#define HF_ON_TABLE 0x04
#define HF_ON_COLUMN 0x08

typedef enum HfOptionType
{
	HF_OPTION_TEXT, /* not empty */
	HF_OPTION_BOOL,
	HF_OPTION_NUMBER, /* from min to max */
	HF_OPTION_INTEGER
} HfOptionType;

/* Who may set an option. */
typedef enum HfOptionPrivilege
{
	HF_ANYONE,
	HF_FILE_READER, /* it names local files: needs pg_read_server_files */
	HF_SUPERUSER
} HfOptionPrivilege;

/* A table of options ends with an entry whose name is NULL. */
typedef struct HfOption
{
	const char *name;
	int places;
	HfOptionType type;
	const char *default_value; /* may be NULL */
	double min;
	double max;
	HfOptionPrivilege privilege;

	/* Raises an error for a bad value.  Must touch neither network nor files.  May be NULL. */
	void (*check)(const char *name, const char *value);
} HfOption;

#define HF_MAX_TIMEOUT_SECONDS 86400

#define HF_TIMEOUT_OPTION(option, seconds)                                                         \
	{                                                                                              \
		.name = (option), .places = HF_ON_SERVER, .type = HF_OPTION_NUMBER,                        \
		.default_value = (seconds), .max = HF_MAX_TIMEOUT_SECONDS                                  \
	}

/* The options that apply to one object. */
typedef struct HfOptions
{
	const HfOption *known; /* the wrapper's table; the common options are implied */
	List *values;		   /* DefElems, the most specific object's first */
} HfOptions;

extern void hf_options_validate(const HfOptions *options, int place);
extern void hf_option_reject(const char *name, const char *value, const char *hint)
	__attribute__((noreturn));

/* These give the option's default if it is not set; hf_option() may then give NULL. */
extern const char *hf_option(const HfOptions *options, const char *name);
extern bool hf_option_bool(const HfOptions *options, const char *name);
extern double hf_option_number(const HfOptions *options, const char *name);

/* An option in seconds, rounded up, since 0 turns a timeout off. */
extern int hf_option_ms(const HfOptions *options, const char *name);

extern void hf_option_check_file(const char *name, const char *value);

/* For IMPORT FOREIGN SCHEMA. */
extern DefElem *hf_option_make(const char *name, const char *value);

#endif
