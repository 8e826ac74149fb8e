/* A Unix socket that listens, and its file, which is open to its owner and group only. */
#pragma once

#include <sys/un.h>

#include "daemon/process/identity.h"

struct nidsd_socket_file {
    struct sockaddr_un address;
    dev_t device;
    ino_t inode;
};

/* Where the settings put the control socket. */
bool nidsd_socket_address(const struct nidsd_settings *settings, struct sockaddr_un *address,
                          struct nidsd_error *err);
/* At file->address. Replaces a socket that nothing listens on. Returns the listener, or -1. */
int nidsd_socket_file_listen(struct nidsd_socket_file *file, const struct nidsd_identity *identity,
                             struct nidsd_error *err);
/* Unless another file has taken its place. */
void nidsd_socket_file_remove(const struct nidsd_socket_file *file);
