/*
 * endpoints.c
 *		Lists of hosts and ports.
 */
#include "postgres.h"

#include "net/endpoints.h"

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
