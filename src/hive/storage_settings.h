/*
 * storage_settings.h
 *		Tells the storage layer where a server's stores are, and how to log in.
 */
#ifndef HIVEFED_HIVE_STORAGE_SETTINGS_H
#define HIVEFED_HIVE_STORAGE_SETTINGS_H

#include "core/connection.h"
#include "core/security_options.h"

/* For the connector's table of options. */
/* clang-format off */
#define HF_STORAGE_OPTIONS \
	{.name = "webhdfs", .places = HF_ON_SERVER, .check = hf_check_store_urls}, \
	HF_SERVICE_OPTIONS("webhdfs_"), \
	{.name = "hdfs_name", .places = HF_ON_SERVER, .check = hf_check_hdfs_names}, \
	{.name = "hadoop_conf", .places = HF_ON_SERVER, .privilege = HF_FILE_READER, \
	 .check = hf_option_check_file}, \
	{.name = "s3_endpoint", .places = HF_ON_SERVER, .check = hf_check_s3_endpoint}, \
	{.name = "s3_region", .places = HF_ON_SERVER, .check = hf_check_s3_region}, \
	{.name = "s3_path_style", .places = HF_ON_SERVER, .type = HF_OPTION_BOOL}, \
	{.name = "s3_access_key", .places = HF_ON_MAPPING, .check = hf_check_s3_secret}, \
	{.name = "s3_secret_key", .places = HF_ON_MAPPING, .check = hf_check_s3_secret}, \
	{.name = "s3_session_token", .places = HF_ON_MAPPING, .check = hf_check_s3_secret}
/* clang-format on */

extern void hf_check_store_urls(const char *name, const char *value);
extern void hf_check_hdfs_names(const char *name, const char *value);
extern void hf_check_s3_endpoint(const char *name, const char *value);
extern void hf_check_s3_region(const char *name, const char *value);
extern void hf_check_s3_secret(const char *name, const char *value);

/* The keys of storage/settings.h and their values in turn, in UTF-8. */
extern List *hf_storage_settings(const HfLogin *login);

#endif
