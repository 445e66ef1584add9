/*
 * site.c
 *		What a server's options and site files say of its metastores and name nodes.
 */
#include "postgres.h"

#include <unistd.h>

#include "core/names.h"
#include "hive/name_nodes.h"
#include "hive/site.h"

#define DEFAULT_PORT 9083

static HfMetastoreUri *
parse_uri(const char *text)
{
	HfMetastoreUri *uri = palloc0(sizeof(HfMetastoreUri));
	char *host = NULL;
	int port;

	/* No user, path or query: a URI appears in messages, so it must hold no secret. */
	if (!hf_matches("^(?i)thrift://[^/@?#]+/?$", text) ||
		!g_uri_split_network(text, G_URI_FLAGS_NONE, NULL, &host, &port, NULL))
		return NULL;
	uri->text = text;
	uri->address.host = hf_adopt_string(host);
	uri->address.port = port < 0 ? DEFAULT_PORT : port;
	return uri->address.host[0] && port != 0 ? uri : NULL;
}

List *
hf_site_parse_uris(const char *list, const char *origin)
{
	List *texts = hf_split_commas(list);
	List *uris = NIL;
	ListCell *cell;

	foreach(cell, texts ? texts : list_make1(pstrdup(list)))
	{
		HfMetastoreUri *uri = parse_uri(lfirst(cell));

		if (!uri)
			ereport(ERROR, (errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
							errmsg("invalid metastore URI \"%s\" in %s", hf_printable(lfirst(cell)),
								   origin),
							errhint("Write thrift://host:port, with commas between several.")));
		uris = lappend(uris, uri);
	}
	return uris;
}

/* Since Hive 3 a setting also has a name without "hive.", which comes first. */
static const char *
setting(const HfSiteFile *file, const char *name)
{
	const char *value = hf_site_file_value(file, psprintf("metastore.%s", name));

	return value ? value : hf_site_file_value(file, psprintf("hive.metastore.%s", name));
}

static bool
setting_is(const HfSiteFile *file, const char *name, const char *expected)
{
	const char *value = setting(file, name);

	return value && pg_strcasecmp(value, expected) == 0;
}

static void
refuse_unsupported_modes(const HfSiteFile *file)
{
	static const struct
	{
		const char *setting;
		const char *value;
		const char *mode;
	} modes[] = {{"client.thrift.transport.mode", "http", "HTTP transport"},
				 {"client.transport.mode", "http", "HTTP transport"},
				 {"client.auth.mode", "plain", "SASL (password)"},
				 {"service.discovery.mode", "zookeeper", "ZooKeeper discovery"}};

	for (size_t i = 0; i < lengthof(modes); i++)
		if (setting_is(file, modes[i].setting, modes[i].value))
			ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
							errmsg("metastores that use %s are not supported", modes[i].mode),
							errdetail("File \"%s\" sets hive.metastore.%s to %s.", file->path,
									  modes[i].setting, modes[i].value)));
}

/* The property lists all that the cluster accepts. */
static HfProtection
least_protection(const HfSiteFile *file, const char *property)
{
	const char *names = hf_site_file_value(file, property);
	HfProtection least = HF_PROTECT_PRIVACY;
	ListCell *cell;

	foreach(cell, hf_split_commas(names ? names : "authentication"))
	{
		HfProtection protection;

		if (!hf_protection_parse(lfirst(cell), &protection))
			ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
							errmsg("invalid value \"%s\" for %s in a site file",
								   hf_printable(lfirst(cell)), property),
							errhint("It must be authentication, integrity or privacy.")));
		least = Min(least, protection);
	}
	return least;
}

static void
load_metastore_security(HfService *metastore, const HfSiteFile *file)
{
	const char *principal = setting(file, "kerberos.principal");

	metastore->tls = setting_is(file, "use.SSL", "true");
	metastore->kerberos = setting_is(file, "sasl.enabled", "true");
	if (metastore->kerberos && principal)
		metastore->principal = principal;
}

static void
load_hiveserver2_security(HfService *hiveserver2, const HfSiteFile *file)
{
	const char *principal =
		hf_site_file_value(file, "hive.server2.authentication.kerberos.principal");

	hiveserver2->tls = hf_site_file_says(file, "hive.server2.use.SSL", "true");
	hiveserver2->kerberos = hf_site_file_says(file, "hive.server2.authentication", "kerberos");
	hiveserver2->protection = least_protection(file, "hive.server2.thrift.sasl.qop");
	if (principal)
		hiveserver2->principal = principal;
}

static void
load_hive_site(HfSite *site, const HfSiteFile *file)
{
	const char *path = file->path;
	const char *uris = hf_site_file_value(file, "metastore.thrift.uris");
	ListCell *cell;

	refuse_unsupported_modes(file);
	if (!uris)
		uris = hf_site_file_value(file, "hive.metastore.uris");
	if (!uris)
		ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
						errmsg("hive_site file \"%s\" does not set hive.metastore.uris", path),
						file->has_includes ? errdetail("Included files are not read.") : 0,
						errhint("Set that property, or use the server option \"metastore\".")));

	site->uris = hf_site_parse_uris(uris, psprintf("hive_site file \"%s\"", path));
	foreach(cell, site->uris)
	{
		HfMetastoreUri *uri = lfirst(cell);

		uri->address.framed = setting_is(file, "thrift.framed.transport.enabled", "true");
		uri->address.compact = setting_is(file, "thrift.compact.protocol.enabled", "true");
	}
	load_metastore_security(&site->metastore, file);
	load_hiveserver2_security(&site->hiveserver2, file);
	site->extended_booleans =
		hf_site_file_says(file, "hive.lazysimple.extended_boolean_literal", "true");
	site->default_partition = hf_site_file_value(file, "hive.exec.default.partition.name");
}

/* Those that lie beside a hive-site.xml count only if they can be read. */
static HfSiteFile *
read_hadoop_files(const char *directory, bool required)
{
	static const char *const names[] = {"core-site.xml", "hdfs-site.xml"};
	HfSiteFile *files = palloc0(sizeof(HfSiteFile));

	for (size_t i = 0; directory && i < lengthof(names); i++)
	{
		const char *path = psprintf("%s/%s", directory, names[i]);

		if (access(path, R_OK) == 0 || (required && errno != ENOENT))
			hf_site_file_read(files, path);
	}
	if (required && !files->path)
		ereport(ERROR, (errcode(ERRCODE_CONFIG_FILE_ERROR),
						errmsg("hadoop_conf \"%s\" is not a directory with a core-site.xml or an "
							   "hdfs-site.xml",
							   directory)));
	return files;
}

HfSite *
hf_site_load(const HfOptions *options)
{
	HfSite *site = palloc0(sizeof(HfSite));
	const char *uris = hf_option(options, "metastore");
	const char *hive_site = hf_option(options, "hive_site");
	const char *hadoop_conf = hf_option(options, "hadoop_conf");
	const char *directory =
		hive_site && !hadoop_conf ? hf_adopt_string(g_path_get_dirname(hive_site)) : hadoop_conf;
	HfSiteFile *files = read_hadoop_files(directory, hadoop_conf != NULL);

	site->metastore.principal = site->hiveserver2.principal = "hive/_HOST";
	site->hiveserver2.prefix = "hiveserver2_";
	if (uris)
		site->uris = hf_site_parse_uris(uris, "option \"metastore\"");
	else if (hive_site)
	{
		hf_site_file_read(files, hive_site);
		load_hive_site(site, files);
	}
	site->metastore.protection = least_protection(files, "hadoop.rpc.protection");
	site->clusters = hf_find_clusters(options, files);
	site->webhdfs = hf_webhdfs_service(files, site->clusters);
	return site;
}
