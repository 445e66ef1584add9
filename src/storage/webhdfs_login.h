/*
 * webhdfs_login.h
 *		Runs WebHDFS operations, under a delegation token if the settings ask for Kerberos.
 */
#ifndef HIVEFED_STORAGE_WEBHDFS_LOGIN_H
#define HIVEFED_STORAGE_WEBHDFS_LOGIN_H

#include "storage/webhdfs_call.h"

/* Runs them side by side, and leaves each one's error in it. */
extern void hf_hdfs_run_each(HfStorage *storage, HfHdfsCall *calls, int count);

extern bool hf_hdfs_run(HfStorage *storage, HfHdfsCall *call, GError **error);

#endif
