/*
 * socket_layer.h
 *		What TLS and SASL need to stand between a socket and its user.
 */
#ifndef HIVEFED_NET_SOCKET_LAYER_H
#define HIVEFED_NET_SOCKET_LAYER_H

#include "net/socket.h"

typedef struct HfSocketLayer HfSocketLayer;

/* The first member of a layer's own struct.  The functions behave as the socket's do. */
struct HfSocketLayer
{
	ssize_t (*read_some)(HfSocketLayer *layer, void *buffer, size_t size);
	bool (*write)(HfSocketLayer *layer, const void *buffer, size_t size);
	size_t (*buffered)(HfSocketLayer *layer); /* 0 if it holds no input */
	void (*free)(HfSocketLayer *layer);

	HfSocket *socket;
	HfSocketLayer *below; /* NULL for the descriptor itself */
};

/* The socket frees the layer when it is closed. */
extern void hf_socket_push_layer(HfSocket *sock, HfSocketLayer *layer);

extern ssize_t hf_layer_read_below(HfSocketLayer *layer, void *buffer, size_t size);
extern bool hf_layer_write_below(HfSocketLayer *layer, const void *buffer, size_t size);

/* The event is WL_SOCKET_READABLE or WL_SOCKET_WRITEABLE. */
extern bool hf_socket_await(HfSocket *sock, int event);

#endif
