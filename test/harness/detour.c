/*
 * detour.c
 *		Preloaded into a cluster, so that network.py gets all its connections, and can fill its
 *disk.
 *
 * HBase, Accumulo and HDFS tell a client where their servers are, so no option could name a proxy.
 * Nothing but 127.0.0.1 can be reached, whatever address a damaged reply holds.
 * RELAY_PORT and DIRECTORY are defined when it is compiled.
 */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define ORIGINAL(function) ((__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

/* The last two bytes of a connection's source address are the port that it is meant for. */
#define SOURCE_NETWORK 0x7F010000U

static int
fail(int error)
{
	errno = error;
	return -1;
}

static struct sockaddr_in
address_of(in_addr_t host, in_port_t port)
{
	return (struct sockaddr_in){AF_INET, htons(port), {htonl(host)}};
}

int
connect(int socket, __CONST_SOCKADDR_ARG target, socklen_t size)
{
	const struct sockaddr_in *wanted = target.__sockaddr_in__;
	struct sockaddr_in relay = address_of(INADDR_LOOPBACK, RELAY_PORT);
	struct sockaddr_in source;

	if (wanted->sin_family != AF_INET && wanted->sin_family != AF_INET6)
		return ORIGINAL(connect)(socket, target, size);
	if (wanted->sin_family != AF_INET || wanted->sin_addr.s_addr != relay.sin_addr.s_addr)
		return fail(ECONNREFUSED);
	source = address_of(SOURCE_NETWORK | ntohs(wanted->sin_port), 0);
	if (access(DIRECTORY "/down", F_OK) == 0 || bind(socket, &source, sizeof(source)) < 0)
		return fail(ECONNREFUSED);
	return ORIGINAL(connect)(socket, &relay, sizeof(relay));
}

int
getpeername(int socket, __SOCKADDR_ARG peer, socklen_t *size)
{
	struct sockaddr_in source = {0};
	socklen_t source_size = sizeof(source);
	int result = ORIGINAL(getpeername)(socket, peer, size);

	if (result == 0 && peer.__sockaddr__->sa_family == AF_INET &&
		getsockname(socket, &source, &source_size) == 0)
		peer.__sockaddr_in__->sin_port = htons((in_port_t) ntohl(source.sin_addr.s_addr));
	return result;
}

/* It answers for localhost at once, so getaddrinfo_a() is asked only for other names. */
int
getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
			struct addrinfo **found)
{
	struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};

	numeric.ai_flags |= AI_NUMERICHOST;
	return ORIGINAL(getaddrinfo)(host && strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
								 service, &numeric, found);
}

int
getaddrinfo_a(int mode, struct gaicb *requests[], int count, struct sigevent *event)
{
	return EAI_NONAME;
}

/* A backend sends the engine its end of a stream.  The relay gets that, and the engine the relay.
 */
ssize_t
sendmsg(int control, const struct msghdr *message, int flags)
{
	const struct sockaddr_un address = {AF_UNIX, DIRECTORY "/engine"};
	struct cmsghdr *attachment = CMSG_FIRSTHDR(message);
	ssize_t result = -1;
	int relay;

	if (!attachment || attachment->cmsg_type != SCM_RIGHTS)
		return ORIGINAL(sendmsg)(control, message, flags);
	relay = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(relay, &address, sizeof(address)) == 0 &&
		ORIGINAL(sendmsg)(relay, message, flags) > 0)
	{
		memcpy(CMSG_DATA(attachment), &relay, sizeof(relay));
		result = ORIGINAL(sendmsg)(control, message, flags);
	}
	close(relay);
	return result;
}

/* A full disk spares PostgreSQL's own tables and logs. */
static bool
has_no_room(int file)
{
	char link[32];
	char path[4096] = "";

	if (access(DIRECTORY "/full", F_OK) != 0)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
	return readlink(link, path, sizeof(path) - 1) > 0 &&
		   (strstr(path, "/pgsql_tmp") || strstr(path, "/.hivefed"));
}

ssize_t
write(int file, const void *bytes, size_t size)
{
	return has_no_room(file) ? fail(ENOSPC) : ORIGINAL(write)(file, bytes, size);
}

ssize_t
pwrite(int file, const void *bytes, size_t size, off_t offset)
{
	return has_no_room(file) ? fail(ENOSPC) : ORIGINAL(pwrite)(file, bytes, size, offset);
}

ssize_t
pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
	return pwrite(file, bytes, size, offset);
}
