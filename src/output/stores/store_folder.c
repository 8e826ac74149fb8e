#include "output/stores/store_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "output/destinations/appending.h"

enum {
    FILE_MODE = 0640,
    FOLDER_MODE = 0750,
    NAME_SIZE = 64,
};

static DIR *open_listing(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing)
        close(fd);
    return listing;
}

static uint64_t measure(int parent, const char *name, unsigned levels)
{
    DIR *listing = open_listing(parent, name);
    if (!listing)
        return 0;
    uint64_t used = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        if (entry->d_name[0] == '.' ||
            fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISREG(status.st_mode))
            used += status.st_size + NIDSD_STORE_OVERHEAD;
        else if (S_ISDIR(status.st_mode) && levels > 1)
            used += measure(dirfd(listing), entry->d_name, levels - 1);
    }
    closedir(listing);
    return used;
}

void nidsd_store_folder_measure(struct nidsd_store_folder *folder)
{
    folder->used = measure(folder->fd, ".", 2);
}

static bool is_abandoned(const char *name)
{
    struct nidsd_slice rest = nidsd_slice_text(name);
    uint64_t process;
    if (!nidsd_slice_is(nidsd_slice_split(&rest, '.'), "nidsd") ||
        !nidsd_text_unsigned(nidsd_slice_split(&rest, '.'), 10, &process) || process > INT_MAX)
        return false;
    return (pid_t)process == getpid() || (kill((pid_t)process, 0) != 0 && errno == ESRCH);
}

static void clear_abandoned(const struct nidsd_store_folder *folder)
{
    DIR *listing = open_listing(folder->fd, "tmp");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (is_abandoned(entry->d_name))
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

static bool make_folder(int parent, const char *name)
{
    return mkdirat(parent, name, FOLDER_MODE) == 0 || errno == EEXIST;
}

bool nidsd_store_folder_open(struct nidsd_store_folder *folder, const char *path,
                             struct nidsd_error *err)
{
    folder->fd = make_folder(AT_FDCWD, path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder->fd < 0 || !make_folder(folder->fd, "tmp")) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot store files in %s: %s", path,
                        strerror(errno));
        if (folder->fd >= 0)
            close(folder->fd);
        return false;
    }
    clear_abandoned(folder);
    nidsd_store_folder_measure(folder);
    return true;
}

static void name_unfinished(char name[NAME_SIZE], uint64_t id)
{
    snprintf(name, NAME_SIZE, "tmp/nidsd.%d.%llu", (int)getpid(), (unsigned long long)id);
}

int nidsd_store_folder_append(struct nidsd_store_folder *folder, uint64_t id, uint64_t offset,
                              struct nidsd_slice bytes)
{
    char name[NAME_SIZE];
    name_unfinished(name, id);
    int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    if (offset == 0) {
        make_folder(folder->fd, "tmp");
        flags |= O_CREAT | O_EXCL;
    }
    int fd = openat(folder->fd, name, flags, FILE_MODE);
    if (fd < 0)
        return errno;
    folder->used += offset ? 0 : NIDSD_STORE_OVERHEAD;
    size_t written = nidsd_write_bytes(fd, bytes);
    int cause = written < bytes.length ? errno : 0;
    folder->used += written;
    return close(fd) != 0 && !cause ? errno : cause;
}

int nidsd_store_folder_keep(struct nidsd_store_folder *folder, uint64_t id, const char *name)
{
    if (utimensat(folder->fd, name, NULL, AT_SYMLINK_NOFOLLOW) == 0) {
        nidsd_store_folder_discard(folder, id);
        return 0;
    }
    char path[NAME_SIZE];
    const char *slash = strchr(name, '/');
    if (slash) {
        snprintf(path, sizeof(path), "%.*s", (int)(slash - name), name);
        if (!make_folder(folder->fd, path))
            return errno;
    }
    name_unfinished(path, id);
    return renameat(folder->fd, path, folder->fd, name) == 0 ? 0 : errno;
}

void nidsd_store_folder_discard(struct nidsd_store_folder *folder, uint64_t id)
{
    char name[NAME_SIZE];
    name_unfinished(name, id);
    struct stat status;
    if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        unlinkat(folder->fd, name, 0) == 0)
        folder->used -= nidsd_min(status.st_size + NIDSD_STORE_OVERHEAD, folder->used);
}
