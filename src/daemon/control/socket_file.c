#include "daemon/control/socket_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/settings/config.h"

enum {
    SOCKET_MODE = 0660,
    BACKLOG = 64,
};

bool nidsd_socket_address(const struct nidsd_settings *settings, struct sockaddr_un *address,
                          struct nidsd_error *err)
{
    const char *name = nidsd_config_text(settings, NIDSD_CONFIG_SOCKET_FILE);
    const char *folder = strchr(name, '/') ? "" : nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    int length = snprintf(address->sun_path, sizeof(address->sun_path), "%s%s%s", folder,
                          *folder ? "/" : "", name);
    if (length >= (int)sizeof(address->sun_path))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "its path is longer than %zu bytes; set unix-command.filename",
                               sizeof(address->sun_path) - 1);
    return *name || nidsd_error_set(err, NIDSD_ERR_INVALID, "unix-command.filename is empty");
}

static bool fail_at(const struct sockaddr_un *address, struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", address->sun_path, strerror(errno));
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool clear_place(const struct sockaddr_un *address, struct nidsd_error *err)
{
    struct stat status;
    if (lstat(address->sun_path, &status) != 0)
        return errno == ENOENT || fail_at(address, err);
    if (!S_ISSOCK(status.st_mode))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s exists, and is not a socket",
                               address->sun_path);
    int probe = new_socket();
    if (probe < 0)
        return fail_at(address, err);
    int cause = connect(probe, (const struct sockaddr *)address, sizeof(*address)) ? errno : 0;
    close(probe);
    if (cause == 0 || cause == EAGAIN || cause == EPROTOTYPE)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "another program listens on %s",
                               address->sun_path);
    errno = cause;
    return (cause == ECONNREFUSED && unlink(address->sun_path) == 0) || fail_at(address, err);
}

/* Both masks: a default ACL on the folder overrides the umask, but not the socket's own mode. */
static bool bind_privately(int fd, const struct sockaddr_un *address)
{
    mode_t mask = umask(ACCESSPERMS & ~SOCKET_MODE);
    bool bound = fchmod(fd, SOCKET_MODE) == 0 &&
                 bind(fd, (const struct sockaddr *)address, sizeof(*address)) == 0;
    umask(mask);
    return bound;
}

/* Through a descriptor, because the folder may be the user's, who could put a link there. */
static bool hand_over(struct nidsd_socket_file *file, const struct nidsd_identity *identity)
{
    int fd = open(file->address.sun_path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    errno = ENOTSOCK;
    bool ok = fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_nlink == 1;
    if (ok) {
        file->device = status.st_dev;
        file->inode = status.st_ino;
        ok = !identity->given ||
             fchownat(fd, "", identity->user, identity->group, AT_EMPTY_PATH) == 0;
    }
    close(fd);
    return ok;
}

int nidsd_socket_file_listen(struct nidsd_socket_file *file, const struct nidsd_identity *identity,
                             struct nidsd_error *err)
{
    const struct sockaddr_un *address = &file->address;
    bool has_folder =
        nidsd_identity_make_folder_of(identity, address->sun_path) || fail_at(address, err);
    if (!has_folder || !clear_place(address, err))
        return -1;
    int fd = new_socket();
    if (fd >= 0 && bind_privately(fd, address) && hand_over(file, identity) &&
        listen(fd, BACKLOG) == 0)
        return fd;
    fail_at(address, err);
    nidsd_socket_file_remove(file);
    if (fd >= 0)
        close(fd);
    return -1;
}

void nidsd_socket_file_remove(const struct nidsd_socket_file *file)
{
    struct stat status;
    if (lstat(file->address.sun_path, &status) == 0 && status.st_dev == file->device &&
        status.st_ino == file->inode)
        unlink(file->address.sun_path);
}
