/*
 * settings.h
 *		The keys of an HfStorage's settings.
 */
#ifndef HIVEFED_STORAGE_SETTINGS_H
#define HIVEFED_STORAGE_SETTINGS_H

/* How the path of a temporary file begins. */
#define HF_SETTING_SPOOL_PREFIX "spool_prefix"

/* In milliseconds; 0 for none. */
#define HF_SETTING_CONNECT_TIMEOUT "connect_timeout"
#define HF_SETTING_READ_TIMEOUT "read_timeout"

/* A number.  What one role has logged in with serves no other. */
#define HF_SETTING_ROLE "role"

/* As in storage/transfer.h. */
#define HF_SETTING_CA_FILE "ca_file"
#define HF_SETTING_CERTIFICATE "certificate"
#define HF_SETTING_KEY "key"
#define HF_SETTING_KEY_PASSWORD "key_password"

/*
 * Is followed by a location's host, with or without its port, in lower case.  The value
 * is the URLs of that cluster's name nodes, with commas between them.
 */
#define HF_SETTING_WEBHDFS "webhdfs:"
#define HF_SETTING_HDFS_USER "hdfs_user"

/* With the first, HDFS is asked by Kerberos and never by user name: see kerberos/kerberos.h. */
#define HF_SETTING_SERVICE_PRINCIPAL "service_principal"
#define HF_SETTING_KEYTAB "keytab"
#define HF_SETTING_TICKET_CACHE "ticket_cache"
#define HF_SETTING_PRINCIPAL "principal"

/* A URL without a path.  With it comes a region; the rest may be absent. */
#define HF_SETTING_S3_ENDPOINT "s3_endpoint"
#define HF_SETTING_S3_REGION "s3_region"
#define HF_SETTING_S3_IS_AMAZON "s3_is_amazon"
#define HF_SETTING_S3_BUCKET_IN_HOST "s3_bucket_in_host"
#define HF_SETTING_S3_ACCESS_KEY "s3_access_key"
#define HF_SETTING_S3_SECRET_KEY "s3_secret_key"
#define HF_SETTING_S3_SESSION_TOKEN "s3_session_token"

#endif
