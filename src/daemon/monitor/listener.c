#include "daemon/monitor/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/address.h"
#include "base/error.h"
#include "base/text.h"

enum {
    BACKLOG = 128
};

static bool parse_host(struct nidsd_slice host, uint16_t port, struct nidsd_listen_address *address)
{
    if (host.length == 0 || nidsd_slice_is_nocase(host, "localhost"))
        host = nidsd_slice_text("127.0.0.1");
    bool bracketed = host.length > 2 && host.data[0] == '[' && host.data[host.length - 1] == ']';
    if (bracketed)
        host = nidsd_slice_of(host.data + 1, host.length - 2);
    struct nidsd_address parsed;
    if (nidsd_address_parse(host, &parsed) != (bracketed ? 6 : 4))
        return false;
    if (bracketed) {
        address->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
        memcpy(&address->v6.sin6_addr, parsed.bytes, sizeof(struct in6_addr));
    } else {
        address->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
        memcpy(&address->v4.sin_addr, parsed.bytes + 12, sizeof(struct in_addr));
    }
    return true;
}

bool nidsd_listen_parse(const char *text, struct nidsd_listen_address *address,
                        struct nidsd_error *err)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (nidsd_text_unsigned(nidsd_slice_text(colon ? colon + 1 : text), 10, &port) &&
        port <= UINT16_MAX &&
        parse_host(nidsd_slice_of(text, colon ? colon - text : 0), port, address))
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "'%s' is no [ADDRESS:]PORT, such as 9100, 0.0.0.0:9100 or [::1]:9100",
                           text);
}

struct nidsd_listen_text nidsd_listen_describe(const struct nidsd_listen_address *address)
{
    struct nidsd_listen_text described;
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET6)
        snprintf(described.text, sizeof(described.text), "[%s]:%u",
                 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
                 ntohs(address->v6.sin6_port));
    else
        snprintf(described.text, sizeof(described.text), "%s:%u",
                 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
                 ntohs(address->v4.sin_port));
    return described;
}

int nidsd_listen(struct nidsd_listen_address *address, struct nidsd_error *err)
{
    const int yes = 1;
    int family = address->any.sa_family;
    socklen_t length = family == AF_INET6 ? sizeof(address->v6) : sizeof(address->v4);
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) == 0 &&
        bind(fd, &address->any, length) == 0 && listen(fd, BACKLOG) == 0 &&
        getsockname(fd, &address->any, &length) == 0)
        return fd;
    int cause = errno;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot listen on %s: %s",
                    nidsd_listen_describe(address).text, strerror(cause));
    if (fd >= 0)
        close(fd);
    return -1;
}
