#include "daemon/process/pid_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/text/console.h"

enum {
    FILE_MODE = 0644,
    LONGEST_TEXT = 16,
};

static bool fail_at(const char *path, struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write the pid file %s: %s", path,
                           strerror(errno));
}

static bool is_at(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

/* A slip in the path must not cost another file its content. */
static bool read_number(int fd, char text[LONGEST_TEXT + 1])
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink > 1 ||
        status.st_size > LONGEST_TEXT)
        return false;
    ssize_t length = pread(fd, text, LONGEST_TEXT, 0);
    bool is_number = length >= 0 && strspn(text, "0123456789 \n") == (size_t)length;
    text[strcspn(text, "\n")] = '\0';
    return is_number;
}

static bool lock(int fd, const char *path, struct nidsd_error *err)
{
    char text[LONGEST_TEXT + 1] = "";
    if (!read_number(fd, text))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s exists, and is not a pid file", path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return fail_at(path, err);
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: nidsd is running already%s%s", path,
                           *text ? ", as process " : "", text);
}

/* Its last owner may remove the file between the opening and the locking. */
static int open_locked(const char *path, struct nidsd_error *err)
{
    while (true) {
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                      FILE_MODE);
        if (fd < 0) {
            fail_at(path, err);
            return -1;
        }
        bool locked = lock(fd, path, err);
        if (locked && is_at(fd, path))
            return fd;
        close(fd);
        if (!locked)
            return -1;
    }
}

bool nidsd_pid_file_claim(struct nidsd_pid_file *file, const char *path,
                          const struct nidsd_identity *identity, struct nidsd_error *err)
{
    if (!nidsd_identity_make_folder_of(identity, path))
        return fail_at(path, err);
    int fd = open_locked(path, err);
    if (fd < 0)
        return false;
    *file = (struct nidsd_pid_file){ path, fd };
    fchmod(fd, FILE_MODE);
    return (ftruncate(fd, 0) == 0 && dprintf(fd, "%d\n", getpid()) > 0) || fail_at(path, err);
}

void nidsd_pid_file_release(struct nidsd_pid_file *file)
{
    if (!file->path)
        return;
    if (is_at(file->fd, file->path) && unlink(file->path) != 0 && ftruncate(file->fd, 0) != 0)
        nidsd_warn("cannot remove %s: %s", file->path, strerror(errno));
    close(file->fd);
    file->path = NULL;
}
