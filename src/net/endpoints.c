/*
 * endpoints.c
 *		Lists of hosts and ports, and waiting on several sockets.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/pmsignal.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "net/endpoints.h"

/* A signal that comes just before poll() does not end it. */
#define POLL_SLICE_MS 100

#define BLANKS " \t\r\n"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Gives what follows the endpoint, or NULL. */
static const char *
parse_endpoint(const char *text, HfEndpoint *endpoint)
{
	bool bracketed = *text == '[';
	size_t length = strspn(text + bracketed, bracketed ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
	char *end;
	long port;

	endpoint->host = pnstrdup(text + bracketed, length);
	text += bracketed + length;
	if (length == 0 || (bracketed && *text++ != ']'))
		return NULL;
	if (*text != ':')
		return text;
	port = strtol(text + 1, &end, 10);
	endpoint->port = (int) port;
	return port > 0 && port <= PG_UINT16_MAX ? end : NULL;
}

List *
hf_endpoints_parse(const char *text, int default_port)
{
	List *endpoints = NIL;

	do
	{
		HfEndpoint *endpoint = palloc(sizeof(HfEndpoint));

		endpoint->port = default_port;
		text = parse_endpoint(text + strspn(text, BLANKS), endpoint);
		if (!text)
			return NIL;
		text += strspn(text, BLANKS);
		endpoints = lappend(endpoints, endpoint);
	} while (*text++ == ',');
	return text[-1] == '\0' ? endpoints : NIL;
}

List *
hf_endpoints_of_url(const char *url)
{
	const char *host = strstr(url, "://") + strlen("://");

	return hf_endpoints_parse(pnstrdup(host, strcspn(host, "/")),
							  strncmp(url, "https:", strlen("https:")) == 0 ? 443 : 80);
}

bool
hf_wait_for_any(struct pollfd *descriptors, int count, int timeout_ms, HfWait wait)
{
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms);

	for (;;)
	{
		long left = timeout_ms ? TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline)
							   : POLL_SLICE_MS;
		int ready;

		CHECK_FOR_INTERRUPTS();
		pgstat_report_wait_start(hf_wait_event(wait));
		ready = poll(descriptors, count, (int) Min(left, POLL_SLICE_MS));
		pgstat_report_wait_end();
		if (ready > 0 || left == 0)
			return ready > 0;
		if (!PostmasterIsAlive())
			ereport(FATAL, (errcode(ERRCODE_ADMIN_SHUTDOWN),
							errmsg("terminating connection due to unexpected postmaster exit")));
	}
}
