/*
 * descriptor.c
 *		Hive's tables and partitions, as plain structs.
 */
#include "postgres.h"

#include "core/names.h"
#include "hive/descriptor.h"

const HfParameter *
hf_parameter_find(List *parameters, const char *key)
{
	ListCell *cell;

	foreach(cell, parameters)
		if (strcmp(((HfParameter *) lfirst(cell))->key, key) == 0)
			return lfirst(cell);
	return NULL;
}

const char *
hf_parameter_value(List *parameters, const char *key)
{
	const HfParameter *parameter = hf_parameter_find(parameters, key);

	return parameter ? parameter->value : NULL;
}

HfParameter *
hf_parameter_make(const char *key, const char *value)
{
	HfParameter *parameter = palloc(sizeof(HfParameter));

	*parameter = (HfParameter){.key = key, .value = pstrdup(value), .length = (int) strlen(value)};
	return parameter;
}

HfField *
hf_field_make(const char *name, const char *type, const char *comment)
{
	HfField *field = palloc(sizeof(HfField));

	*field = (HfField){name, type, comment};
	return field;
}

bool
hf_table_parameter_is(const HfTableDescriptor *table, const char *key, const char *value)
{
	ListCell *cell;

	foreach(cell, table->parameters)
	{
		const HfParameter *parameter = lfirst(cell);

		if (pg_strcasecmp(parameter->key, key) == 0 && pg_strcasecmp(parameter->value, value) == 0)
			return true;
	}
	return false;
}

const char *
hf_table_setting(const HfTableDescriptor *table, const char *key)
{
	return hf_parameter_value(table->parameters, key)
			   ?: hf_parameter_value(table->storage.serde_parameters, key);
}

char *
hf_table_label(const HfTableDescriptor *table)
{
	return hf_printable(psprintf("%s.%s", table->database, table->name));
}
