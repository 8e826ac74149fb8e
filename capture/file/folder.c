#include "capture/file/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

/* Takes over the path, which may be NULL for want of memory. */
static bool add_file(struct nidsd_listing *listing, char *path, struct nidsd_error *err)
{
    struct nidsd_listed_file file = { .path = path };
    struct stat status;
    /* If this fails, so will opening the file, which reports it. */
    if (path && stat(path, &status) == 0) {
        file.special = !S_ISREG(status.st_mode);
        file.size = file.special ? 0 : status.st_size;
        file.modified = status.st_mtim;
    }
    if (path && NIDSD_VECTOR_PUSH(&listing->files, &file))
        return true;
    free(path);
    return nidsd_error_memory(err);
}

static char *join(const char *folder, const char *name)
{
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path;
    return asprintf(&path, "%s%s%s", folder, separator, name) < 0 ? NULL : path;
}

static bool add_entries(struct nidsd_listing *listing, DIR *folder, const char *source,
                        struct nidsd_error *err)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno == 0 || nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(errno));
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (!add_file(listing, join(source, entry->d_name), err))
            return false;
    }
}

/* Names compare as versions, so that tcpdump's "trace10" follows "trace9". */
static int compare_files(const void *left, const void *right)
{
    const struct nidsd_listed_file *a = left;
    const struct nidsd_listed_file *b = right;
    if (a->modified.tv_sec != b->modified.tv_sec)
        return NIDSD_COMPARE(a->modified.tv_sec, b->modified.tv_sec);
    if (a->modified.tv_nsec != b->modified.tv_nsec)
        return NIDSD_COMPARE(a->modified.tv_nsec, b->modified.tv_nsec);
    return strverscmp(a->path, b->path);
}

bool nidsd_listing_init(struct nidsd_listing *listing, const char *source, struct nidsd_error *err)
{
    *listing = (struct nidsd_listing){ 0 };
    struct stat status;
    if (strcmp(source, "-") == 0 || stat(source, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(listing, strdup(source), err);

    listing->is_folder = true;
    DIR *folder = opendir(source);
    if (!folder)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s", strerror(errno));
    bool listed = add_entries(listing, folder, source, err);
    closedir(folder);
    nidsd_sort(listing->files.items, listing->files.count, sizeof(struct nidsd_listed_file),
               compare_files);
    return listed;
}

void nidsd_listing_release(struct nidsd_listing *listing)
{
    for (size_t i = 0; i < listing->files.count; i++)
        free(listing->files.items[i].path);
    free(listing->files.items);
}
