/*
 * failure.c
 *		Why a call failed, and whether to try it again.
 */
#include "postgres.h"

#include "core/names.h"
#include "hbase/failure.h"

/* Phoenix's code for a region that has split or moved. */
#define STALE_REGION_CODE "(XCL08)"
#define FAMILY_LEAD "Column family "
#define DENIED "AccessDeniedException"
#define UNREACHED "Could not "
#define NO_LOGIN "Authentication is required"

/* By name, since the server marks some of these as not to be retried. */
static const char *const passing_exceptions[] = {
	"CallDroppedException",
	"CallQueueTooBigException",
	"LeaseException",
	"MasterStoppedException",
	"MultiActionResultTooLarge",
	"NotServingRegionException",
	"OutOfOrderScannerNextException",
	"PleaseHoldException",
	"RegionMovedException",
	"RegionOpeningException",
	"RegionServerAbortedException",
	"RegionServerStoppedException",
	"RegionTooBusyException",
	"RpcThrottlingException",
	"ScannerResetException",
	"ServerNotRunningYetException",
	"UnknownScannerException",
	"WrongRegionException",
};

bool
hf_failure_set(HfFailure *failure, bool passing, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(failure->message, sizeof(failure->message), format, arguments);
	va_end(arguments);
	failure->exception[0] = '\0';
	failure->passing = passing;
	failure->remedy = NULL;
	return false;
}

bool
hf_failure_thrown(HfFailure *failure, const char *class_name, const char *trace)
{
	const char *package_end;

	class_name = class_name ? class_name : "Exception";
	trace = trace ? trace : "";
	while (strncmp(trace, class_name, strlen(class_name)) == 0 && class_name[0])
		trace += strlen(class_name) + strspn(trace + strlen(class_name), ": ");
	hf_failure_set(failure, false, "%.*s", (int) strcspn(trace, "\n"), trace);

	package_end = strrchr(class_name, '.');
	strlcpy(failure->exception, package_end ? package_end + 1 : class_name,
			sizeof(failure->exception));
	failure->passing = strstr(failure->message, STALE_REGION_CODE) != NULL;
	for (size_t i = 0; i < lengthof(passing_exceptions); i++)
		failure->passing |= strcmp(failure->exception, passing_exceptions[i]) == 0;
	return false;
}

static const char *
hint_on(const HfFailure *failure)
{
	if (failure->remedy)
		return failure->remedy;
	if (strstr(failure->message, NO_LOGIN))
		return "The cluster uses Kerberos: give \"keytab\" or \"ticket_cache\" in the user mapping.";
	if (strcmp(failure->exception, DENIED) == 0)
		return "HBase must grant this to the user mapping's Kerberos principal, or else to its \"user\".";
	if (failure->passing)
		return "Check that the cluster is up and whether it needs option \"tls\", or raise option "
			   "\"retry_timeout\".";
	if (!failure->exception[0] && strncmp(failure->message, UNREACHED, strlen(UNREACHED)) == 0)
		return "Check the address, and the server's options \"tls\" and \"read_timeout\".";
	return NULL;
}

static int
sqlstate_of(const HfFailure *failure)
{
	if (failure->remedy || strstr(failure->message, NO_LOGIN))
		return ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION;
	if (strcmp(failure->exception, DENIED) == 0)
		return ERRCODE_INSUFFICIENT_PRIVILEGE;
	return failure->exception[0] ? ERRCODE_FDW_ERROR : ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION;
}

void
hf_failure_raise(const HfFailure *failure, const HfLogin *login, const char *table)
{
	const char *message = hf_printable(failure->message);
	const char *family = strstr(message, FAMILY_LEAD);
	const char *family_end = family ? strstr(family, " does not exist") : NULL;

	if (table && family_end && family_end > family + strlen(FAMILY_LEAD))
	{
		family += strlen(FAMILY_LEAD);
		ereport(ERROR, (errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
						errmsg("HBase table \"%s\" has no column family \"%.*s\"",
							   hf_printable(table), (int) (family_end - family), family),
						errhint("Correct the foreign table's option \"mapping\".")));
	}
	ereport(ERROR, (errcode(sqlstate_of(failure)),
					table ? errmsg("request for HBase table \"%s\" on server \"%s\" failed",
								   hf_printable(table), login->server_name)
						  : errmsg("request to HBase server \"%s\" failed", login->server_name),
					errdetail("%s%s%s", hf_printable(failure->exception),
							  failure->exception[0] ? ": " : "", message),
					hint_on(failure) ? errhint("%s", hint_on(failure)) : 0));
}

void
hf_failure_wait(const HfFailure *failure, HfRetry *retry, const HfLogin *login, const char *table)
{
	if (!failure->passing || !hf_retry_wait(retry, login))
		hf_failure_raise(failure, login, table);
}
