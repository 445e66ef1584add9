/*
 * socket.h
 *		Non-blocking sockets whose every wait ends on cancel, timeout or
 *		termination.
 *
 * Nothing here raises an error once the socket exists, so it may be called from
 * inside a library.  After a failure, leave the library, call
 * CHECK_FOR_INTERRUPTS(), and then report hf_socket_error().
 */
#ifndef HIVEFED_NET_SOCKET_H
#define HIVEFED_NET_SOCKET_H

#include "nodes/pg_list.h"

#include "core/waits.h"

typedef struct HfSocket HfSocket;

/*
 * An unconnected socket, closed at the latest with the current memory context.
 * A wait fails after timeout_ms of silence; 0 waits for ever.
 */
extern HfSocket *hf_socket_create(int timeout_ms);

/* For a socket used outside any library: its waits serve interrupts, and so raise errors. */
extern void hf_socket_serve_interrupts(HfSocket *sock);

/* Chooses the wait event.  Like hf_socket_create(), it may raise an error. */
extern void hf_socket_name_waits(HfSocket *sock, HfWait wait);

/* Only looks the host up. */
extern bool hf_socket_resolve(HfSocket *sock, const char *host, int timeout_ms);

/* Tries each address of the host.  Closes any earlier connection first. */
extern bool hf_socket_connect(HfSocket *sock, const char *host, int port, int timeout_ms);

/* Makes it one end of a local pair.  Gives the other, which the caller closes, or -1. */
extern int hf_socket_pair(HfSocket *sock);

/* At least one byte and at most "size", or -1.  The end of the stream is a failure. */
extern ssize_t hf_socket_read_some(HfSocket *sock, void *buffer, size_t size);
extern bool hf_socket_read(HfSocket *sock, void *buffer, size_t size);
extern bool hf_socket_write(HfSocket *sock, const void *buffer, size_t size);

/* Sends one byte with a descriptor attached. */
extern bool hf_socket_send_descriptor(HfSocket *sock, int descriptor);

/* It is -1 if the socket is closed.  Under TLS or SASL, input may be ready though it is silent. */
extern int hf_socket_descriptor(const HfSocket *sock);

/* The position of a socket with input, or -1 if the time ran out.  It serves interrupts. */
extern int hf_socket_wait_any(List *sockets, int timeout_ms);

/* If SASL wraps: waits for a packet, and gives its size without reading it. */
extern bool hf_socket_next_packet(HfSocket *sock, uint32 *size);

/* Gives the timeout that it replaces. */
extern int hf_socket_swap_timeout(HfSocket *sock, int timeout_ms);

extern void hf_socket_close(HfSocket *sock);
extern const char *hf_socket_error(const HfSocket *sock);

/* The failures that a caller may treat apart. */
typedef enum HfSocketFault
{
	HF_SOCKET_OTHER,
	HF_SOCKET_SILENT,	/* the timeout ran out */
	HF_SOCKET_OVERSIZED /* a packet is longer than SASL takes */
} HfSocketFault;

extern HfSocketFault hf_socket_fault(const HfSocket *sock);

/* Classes the failure that has just been set, and gives false. */
extern bool hf_socket_set_fault(HfSocket *sock, HfSocketFault fault);

/* A hint if the failure was a refusal, which trying again will not cure; else NULL. */
extern const char *hf_socket_remedy(const HfSocket *sock);

/* Sets both, and gives false.  The remedy must be a constant. */
extern bool hf_socket_refuse(HfSocket *sock, const char *remedy, const char *format, ...)
	pg_attribute_printf(3, 4);

#endif
