/*
 * site_file.c
 *		Hadoop's XML configuration files.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <glib.h>
#include <libxml/parser.h>
#include <libxml/xmlerror.h>

#include "lib/stringinfo.h"
#include "storage/fd.h"

#include "core/names.h"
#include "hive/site_file.h"

#define MAX_SITE_BYTES (16 * 1024 * 1024)
#define MAX_SUBSTITUTIONS 20 /* as in Hadoop */
#define MAX_VALUE_BYTES (1024 * 1024)

typedef struct Property
{
	const char *name;
	const char *value;
	bool final; /* later definitions do not replace it */
} Property;

static bool
is_element(const xmlNode *node, const char *name)
{
	return node->type == XML_ELEMENT_NODE && strcmp((const char *) node->name, name) == 0;
}

/* Entities other than XML's own are never expanded. */
static char *
text_of(const xmlNode *node)
{
	StringInfoData text;

	initStringInfo(&text);
	for (; node; node = node->next)
		if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE)
			appendStringInfoString(&text, (const char *) node->content);
	return pstrdup(g_strstrip(text.data));
}

/* Hadoop takes the parts of a property as elements or as attributes. */
static char *
part_of(const xmlNode *property, const char *name)
{
	for (const xmlNode *child = property->children; child; child = child->next)
		if (is_element(child, name))
			return text_of(child->children);
	for (const xmlAttr *attribute = property->properties; attribute; attribute = attribute->next)
		if (strcmp((const char *) attribute->name, name) == 0)
			return text_of(attribute->children);
	return NULL;
}

static void
collect_properties(HfSiteFile *file, const xmlNode *configuration)
{
	for (const xmlNode *node = configuration->children; node; node = node->next)
	{
		if (is_element(node, "configuration"))
			collect_properties(file, node);
		else if (is_element(node, "include"))
			file->has_includes = true;
		else if (is_element(node, "property"))
		{
			Property *property = palloc(sizeof(Property));
			const char *final = part_of(node, "final");

			property->name = part_of(node, "name");
			property->value = part_of(node, "value");
			property->final = final && strcmp(final, "true") == 0;
			if (property->name && property->value && property->value[0])
				file->properties = lappend(file->properties, property);
		}
	}
}

static int
open_site_file(const char *path)
{
	/* O_NONBLOCK, or a named pipe would hold us before we could refuse it. */
	int descriptor = OpenTransientFile(path, O_RDONLY | O_NONBLOCK);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) < 0)
		ereport(ERROR,
				(errcode_for_file_access(), errmsg("could not open site file \"%s\": %m", path)));
	if (!S_ISREG(status.st_mode) || status.st_size > MAX_SITE_BYTES)
		ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
						errmsg("site file \"%s\" is not a regular file of at most 16 MB", path),
						errhint("Option hive_site names the hive-site.xml file itself.")));
	return descriptor;
}

void
hf_site_file_read(HfSiteFile *file, const char *path)
{
	int descriptor = open_site_file(path);
	xmlDoc *document;

	file->path = path;
	document = xmlReadFd(descriptor, NULL, NULL,
						 XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
	CloseTransientFile(descriptor);

	/* The parser's message may quote the file, which may hold passwords. */
	if (!document)
		ereport(ERROR,
				(errcode(ERRCODE_CONFIG_FILE_ERROR),
				 errmsg("site file \"%s\" is not well-formed XML", path),
				 xmlGetLastError() ? errdetail("See line %d.", xmlGetLastError()->line) : 0));
	PG_TRY();
	{
		collect_properties(file, xmlDocGetRootElement(document));
	}
	PG_FINALLY();
	{
		xmlFreeDoc(document);
	}
	PG_END_TRY();
}

static const char *
raw_value(const HfSiteFile *file, const char *name)
{
	const char *value = NULL;
	ListCell *cell;

	foreach(cell, file->properties)
	{
		const Property *property = lfirst(cell);

		if (strcmp(property->name, name) != 0)
			continue;
		value = property->value;
		if (property->final)
			break;
	}
	return value;
}

/* Another property, or env.NAME, env.NAME-fallback (if unset) or env.NAME:-fallback (if empty). */
static const char *
variable_value(const HfSiteFile *file, char *variable)
{
	char *fallback;
	const char *value;
	bool also_if_empty;

	if (!g_str_has_prefix(variable, "env."))
		return raw_value(file, variable);

	variable += strlen("env.");
	fallback = strchr(variable, '-');
	if (!fallback)
		return getenv(variable);
	also_if_empty = fallback[-1] == ':';
	fallback[also_if_empty ? -1 : 0] = '\0';
	value = getenv(variable);
	return !value || (also_if_empty && !value[0]) ? fallback + 1 : value;
}

/* The first innermost ${...}, or NULL. */
static const char *
find_variable(const char *text, size_t *name_length)
{
	for (text = strstr(text, "${"); text; text = strstr(text + 2, "${"))
	{
		*name_length = strcspn(text + 2, "}$ ");
		if (*name_length > 0 && text[2 + *name_length] == '}')
			return text;
	}
	return NULL;
}

/* As in Hadoop, an unknown variable stays, and ends the substitution. */
const char *
hf_site_file_value(const HfSiteFile *file, const char *name)
{
	const char *value = raw_value(file, name);

	for (int round = 0; value; round++)
	{
		size_t length;
		const char *start = find_variable(value, &length);
		const char *replacement = start ? variable_value(file, pnstrdup(start + 2, length)) : NULL;

		if (!replacement)
			break;
		if (round == MAX_SUBSTITUTIONS || strlen(value) > MAX_VALUE_BYTES)
			ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
							errmsg("property \"%s\" in site file \"%s\" needs too many "
								   "substitutions",
								   name, file->path),
							errhint("Look for a variable that refers to itself.")));
		value = psprintf("%.*s%s%s", (int) (start - value), value, replacement, start + length + 3);
	}
	return value;
}

bool
hf_site_file_says(const HfSiteFile *file, const char *name, const char *expected)
{
	return pg_strcasecmp(hf_site_file_value(file, name) ?: "", expected) == 0;
}
