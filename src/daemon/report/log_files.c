#include "daemon/report/log_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

enum {
    MAX_FILES = 100000,
    BLOCK_SIZE = 64 * 1024,
};

bool nidsd_log_files_name_fits(const char *name)
{
    struct nidsd_slice rest = nidsd_slice_text(name);
    if (!nidsd_slice_starts(rest, "eve") || nidsd_is_letter(name[3]))
        return false;
    rest = nidsd_slice_after(rest, 3);
    /* Any other word marks a copy, a database, or an output that may repeat the alerts. */
    while (rest.length) {
        size_t length = 0;
        while (length < rest.length && nidsd_is_letter(rest.data[length]))
            length++;
        struct nidsd_slice word = nidsd_slice_first(rest, length);
        if (length && nidsd_text_choice(word, "json|log|gz|zst|xz|bz|t|z") < 0)
            return false;
        rest = nidsd_slice_after(rest, nidsd_max(length, 1));
    }
    return true;
}

/* logrotate has both for a moment, and "gunzip -k" for good. */
static bool has_plain_twin(int folder, const char *name)
{
    const char *extension = strrchr(name, '.');
    if (!extension || strcmp(extension, ".gz") != 0)
        return false;
    char plain[NAME_MAX + 1];
    snprintf(plain, sizeof(plain), "%.*s", (int)(extension - name), name);
    struct stat status;
    return strcmp(plain, "eve.json") != 0 && fstatat(folder, plain, &status, 0) == 0 &&
           S_ISREG(status.st_mode);
}

static bool add_file(struct nidsd_log_files *files, const char *name, struct nidsd_error *err)
{
    struct stat status;
    if (!nidsd_log_files_name_fits(name) || fstatat(files->folder, name, &status, 0) != 0 ||
        !S_ISREG(status.st_mode))
        return true;
    if (files->count == MAX_FILES)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the folder has over %d logs", MAX_FILES);
    struct nidsd_log_file file = {
        .name = strdup(name),
        .device = status.st_dev,
        .inode = status.st_ino,
        .modified = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9,
        .size = status.st_size,
    };
    if (file.name && NIDSD_VECTOR_PUSH(files, &file))
        return true;
    free(file.name);
    return nidsd_error_memory(err);
}

static int compare_ages(const void *first, const void *second)
{
    const struct nidsd_log_file *a = first;
    const struct nidsd_log_file *b = second;
    if (a->modified != b->modified)
        return NIDSD_COMPARE(a->modified, b->modified);
    return strverscmp(b->name, a->name);
}

static bool is_repeat(const struct nidsd_log_files *files, const struct nidsd_log_file *file)
{
    for (const struct nidsd_log_file *other = file; other > files->items;) {
        other--;
        if (other->modified != file->modified)
            break;
        if (other->device == file->device && other->inode == file->inode)
            return true;
    }
    return has_plain_twin(files->folder, file->name);
}

bool nidsd_log_files_find(struct nidsd_log_files *files, const char *folder,
                          struct nidsd_error *err)
{
    files->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = files->folder < 0 ? NULL : opendir(folder);
    if (!listing && errno == ENOTDIR)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s is a file; give --report the folder that has eve.json", folder);
    if (!listing)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot read the log folder %s: %s", folder,
                               strerror(errno));
    bool listed = true;
    for (struct dirent *entry = readdir(listing); entry && listed; entry = readdir(listing))
        listed = add_file(files, entry->d_name, err);
    closedir(listing);
    nidsd_sort(files->items, files->count, sizeof(*files->items), compare_ages);
    return listed;
}

static void set_problem(struct nidsd_log_file *file, const char *problem)
{
    snprintf(file->problem, sizeof(file->problem), "%s", problem);
}

static bool has_other_compression(struct nidsd_slice start)
{
    return nidsd_slice_starts(start, "\x28\xb5\x2f\xfd") || nidsd_slice_starts(start, "BZh") ||
           nidsd_slice_starts(start, "\3757zXZ");
}

static void read_blocks(struct nidsd_log_file *file, gzFile input, struct nidsd_findings *findings)
{
    uint8_t block[BLOCK_SIZE];
    int length = gzread(input, block, sizeof(block));
    if (length > 0 && has_other_compression(nidsd_slice_of(block, length))) {
        set_problem(file, "not read, since it is compressed with something other than gzip");
        return;
    }
    for (; length > 0; length = gzread(input, block, sizeof(block)))
        nidsd_findings_feed(findings, nidsd_slice_of(block, length));
    int code;
    gzerror(input, &code);
    if (code == Z_ERRNO)
        set_problem(file, strerror(errno));
    else if (code == Z_MEM_ERROR)
        set_problem(file, strerror(ENOMEM));
    else if (code != Z_OK)
        set_problem(file, "read only in part, since its gzip data is damaged or cut off");
}

static void read_file(struct nidsd_log_file *file, int folder, struct nidsd_findings *findings)
{
    int fd = openat(folder, file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    gzFile input = fd < 0 ? NULL : gzdopen(fd, "rb");
    if (!input) {
        set_problem(file, strerror(errno));
        if (fd >= 0)
            close(fd);
        return;
    }
    file->opened = true;
    uint64_t alerts_before = findings->alerts;
    read_blocks(file, input, findings);
    gzclose(input);
    file->lines = nidsd_findings_end_file(findings);
    file->alerts = findings->alerts - alerts_before;
}

bool nidsd_log_files_read(struct nidsd_log_files *files, struct nidsd_findings *findings,
                          struct nidsd_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        struct nidsd_log_file *file = &files->items[i];
        if (is_repeat(files, file))
            set_problem(file, "not read, since it is another file here under a second name");
        else
            read_file(file, files->folder, findings);
    }
    return !findings->out_of_memory || nidsd_error_memory(err);
}

void nidsd_log_files_release(struct nidsd_log_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].name);
    free(files->items);
    if (files->folder >= 0)
        close(files->folder);
}
