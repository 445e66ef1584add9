/*
 * check_hdfs.h
 *		hivefed_check()'s logins to HDFS, which listing a metastore's tables does not try.
 */
#ifndef HIVEFED_FUNCTIONS_CHECK_HDFS_H
#define HIVEFED_FUNCTIONS_CHECK_HDFS_H

#include "core/connection.h"

typedef struct HfHdfsLogin
{
	const HfLogin *login;
	const char *root; /* such as hdfs://lake */
	const char *urls;
	const char *detail; /* set by a success */
} HfHdfsLogin;

/* HfHdfsLogins: one for each cluster that the server reaches with Kerberos or HTTPS. */
extern List *hf_hdfs_logins(const HfLogin *login);

/* For hf_attempt(). */
extern void hf_try_hdfs_login(void *argument);

#endif
