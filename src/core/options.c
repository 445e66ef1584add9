/*
 * options.c
 *		Validates and reads options, as their table describes them.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_authid.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "core/security_options.h"

#define MAX_TYPO_DISTANCE 2

static const HfOption common_options[] = {
	{.name = "column_name", .places = HF_ON_COLUMN},
	{.name = "fdw_startup_cost",
	 .places = HF_ON_SERVER,
	 .type = HF_OPTION_NUMBER,
	 .default_value = "100",
	 .max = 1e10},
	{.name = "fdw_tuple_cost",
	 .places = HF_ON_SERVER,
	 .type = HF_OPTION_NUMBER,
	 .default_value = "0.01",
	 .max = 1e10},
	{.name = "keep_connections",
	 .places = HF_ON_SERVER,
	 .type = HF_OPTION_BOOL,
	 .default_value = "true"},
	{.name = "updatable",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .type = HF_OPTION_BOOL,
	 .default_value = "true"},
	{.name = "batch_size",
	 .places = HF_ON_SERVER | HF_ON_TABLE,
	 .type = HF_OPTION_INTEGER,
	 .default_value = "1000",
	 .min = 1,
	 .max = 1000000},
	{.name = "password_required",
	 .places = HF_ON_MAPPING,
	 .type = HF_OPTION_BOOL,
	 .default_value = "true",
	 .privilege = HF_SUPERUSER},
	{.name = NULL},
};

static List *
all_options(const HfOptions *options)
{
	const HfOption *const tables[] = {options->known, common_options, hf_security_options};
	List *all = NIL;

	for (size_t i = 0; i < lengthof(tables); i++)
		for (const HfOption *option = tables[i]; option->name; option++)
			all = lappend(all, unconstify(HfOption *, option));
	return all;
}

static const HfOption *
find_in(const HfOption *table, const char *name)
{
	for (; table->name; table++)
		if (strcmp(table->name, name) == 0)
			return table;
	return NULL;
}

static const HfOption *
find_option(const HfOptions *options, const char *name)
{
	const HfOption *option = find_in(options->known, name);

	if (!option)
		option = find_in(common_options, name);
	return option ? option : find_in(hf_security_options, name);
}

static const char *
place_name(int places)
{
	if (places & HF_ON_SERVER)
		return "the server";
	if (places & HF_ON_MAPPING)
		return "a user mapping";
	return (places & HF_ON_TABLE) ? "a foreign table" : "a column";
}

static char *
hint_for_unknown(const HfOptions *options, const char *name, int place)
{
	const HfOption *elsewhere = find_option(options, name);
	StringInfoData valid;
	ListCell *cell;

	if (elsewhere)
		return psprintf("Set it on %s.", place_name(elsewhere->places));

	initStringInfo(&valid);
	foreach(cell, all_options(options))
	{
		const HfOption *option = lfirst(cell);

		if (!(option->places & place))
			continue;
		if (varstr_levenshtein_less_equal(name, (int) strlen(name), option->name,
										  (int) strlen(option->name), 1, 1, 1, MAX_TYPO_DISTANCE,
										  true) <= MAX_TYPO_DISTANCE)
			return psprintf("Perhaps you meant the option \"%s\".", option->name);
		appendStringInfo(&valid, "%s%s", valid.len ? ", " : "", option->name);
	}
	if (valid.len == 0)
		return "There are no valid options in this context.";
	return psprintf("Valid options in this context are: %s.", valid.data);
}

static void
check_privilege(const HfOption *option)
{
	if (option->privilege == HF_SUPERUSER && !superuser())
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied to set option \"%s\"", option->name),
						errdetail("Only superusers may set it, or alter an object that has it.")));
	if (option->privilege == HF_FILE_READER &&
		!has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied to set option \"%s\"", option->name),
						errdetail("Only roles with privileges of the \"pg_read_server_files\" role "
								  "may name files on the database server.")));
}

/* NULL if the value is of the option's type, else what it should be. */
static const char *
unmet_type(const HfOption *option, const char *value)
{
	bool flag;
	double number;

	if (option->type == HF_OPTION_TEXT)
		return value[0] ? NULL : "It must not be empty.";
	if (option->type == HF_OPTION_BOOL)
		return parse_bool(value, &flag) ? NULL : "It must be true or false.";
	if (parse_real(value, &number, 0, NULL) && number >= option->min && number <= option->max &&
		(option->type == HF_OPTION_NUMBER || number == floor(number)))
		return NULL;
	return psprintf("It must be %s from %.15g to %.15g.",
					option->type == HF_OPTION_NUMBER ? "a number" : "an integer", option->min,
					option->max);
}

void
hf_option_reject(const char *name, const char *value, const char *hint)
{
	ereport(ERROR,
			(errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			 errmsg("invalid value for option \"%s\": \"%s\"", name, value), errhint("%s", hint)));
}

void
hf_options_validate(const HfOptions *options, int place)
{
	ListCell *cell;

	foreach(cell, options->values)
	{
		DefElem *given = lfirst_node(DefElem, cell);
		const HfOption *option = find_option(options, given->defname);
		const char *value;
		const char *unmet;

		if (!option || !(option->places & place))
			ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
							errmsg("invalid option \"%s\"", given->defname),
							errhint("%s", hint_for_unknown(options, given->defname, place))));
		check_privilege(option);

		value = defGetString(given);
		unmet = unmet_type(option, value);
		if (unmet)
			hf_option_reject(option->name, value, unmet);
		if (option->check)
			option->check(option->name, value);
	}
	hf_check_security_options(options);
}

const char *
hf_option(const HfOptions *options, const char *name)
{
	const HfOption *option = find_option(options, name);
	ListCell *cell;

	if (!option)
		elog(ERROR, "option \"%s\" is not in the table of options", name);
	foreach(cell, options->values)
	{
		DefElem *given = lfirst_node(DefElem, cell);

		if (strcmp(given->defname, name) == 0)
			return defGetString(given);
	}
	return option->default_value;
}

bool
hf_option_bool(const HfOptions *options, const char *name)
{
	const char *value = hf_option(options, name);
	bool flag = false;

	if (!value || !parse_bool(value, &flag))
		elog(ERROR, "option \"%s\" holds no Boolean", name);
	return flag;
}

double
hf_option_number(const HfOptions *options, const char *name)
{
	const char *value = hf_option(options, name);
	double number = 0;

	if (!value || !parse_real(value, &number, 0, NULL))
		elog(ERROR, "option \"%s\" holds no number", name);
	return number;
}

int
hf_option_ms(const HfOptions *options, const char *name)
{
	return (int) ceil(hf_option_number(options, name) * 1000);
}

void
hf_option_check_file(const char *name, const char *value)
{
	if (!is_absolute_path(value))
		hf_option_reject(name, value, "It must be an absolute path.");
}

DefElem *
hf_option_make(const char *name, const char *value)
{
	return makeDefElem(pstrdup(name), (Node *) makeString(pstrdup(value)), -1);
}
