/* The TCP address at which the metrics are served. */
#pragma once

#include <netinet/in.h>
#include <nidsd/nidsd.h>

struct nidsd_listen_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
};

struct nidsd_listen_text {
    char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* "PORT" and ":PORT" are on loopback. Else "192.0.2.1:PORT", "[::1]:PORT" or "localhost:PORT". */
bool nidsd_listen_parse(const char *text, struct nidsd_listen_address *address,
                        struct nidsd_error *err);
struct nidsd_listen_text nidsd_listen_describe(const struct nidsd_listen_address *address);
/* A non-blocking socket, or -1. Port 0 is replaced with the one that the kernel chose. */
int nidsd_listen(struct nidsd_listen_address *address, struct nidsd_error *err);
