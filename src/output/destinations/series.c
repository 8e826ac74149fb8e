#include "output/destinations/series.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/vector.h"
#include "output/destinations/appending.h"

enum {
    FOLDER_MODE = 0750,
    CLOCK_TOLERANCE = 60 * 60, /* a file server has a clock of its own */
    CLOCK_STAMP_DIGITS = 10,   /* logrotate's eve.json.1 is not of the series */
};

struct member {
    const char *path;
    struct timespec changed;
    uint64_t size;
    bool is_ahead; /* so it is from before the clock was set back */
    bool stays;
};

struct members {
    glob_t found;
    NIDSD_VECTOR(struct member) list; /* the oldest first */
};

bool nidsd_series_has_pattern(const struct nidsd_log_file_spec *spec)
{
    return !spec->literal && strchr(spec->name, '%');
}

/* How much of a path comes before the name. */
static size_t folder_length(const struct nidsd_log_file_spec *spec)
{
    return spec->name[0] == '/' ? 0 : strlen(spec->folder) + 1;
}

bool nidsd_series_path(const struct nidsd_log_file_spec *spec, time_t time, char path[PATH_MAX])
{
    size_t start = folder_length(spec);
    if (start + strlen(spec->name) >= PATH_MAX)
        return false;
    if (start) {
        memcpy(path, spec->folder, start - 1);
        path[start - 1] = '/';
    }
    if (!nidsd_series_has_pattern(spec)) {
        memcpy(path + start, spec->name, strlen(spec->name) + 1);
        return true;
    }
    struct tm local;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return localtime_r(&time, &local) &&
           strftime(path + start, PATH_MAX - start, spec->name, &local);
#pragma GCC diagnostic pop
}

void nidsd_series_make_folders(const struct nidsd_log_file_spec *spec, const char *path)
{
    if (!nidsd_series_has_pattern(spec))
        return;
    const char *first = path + folder_length(spec) + strcspn(spec->name, "%");
    for (const char *slash = strchr(first, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
        mkdir(folder, FOLDER_MODE);
    }
}

bool nidsd_series_free_name(const struct nidsd_log_file_spec *spec, const char *path, time_t *stamp,
                            char stamped[PATH_MAX])
{
    for (struct stat status;; ++*stamp) {
        if (snprintf(stamped, PATH_MAX, "%s%s%lld%s", path, spec->has_separator ? "" : ".",
                     (long long)*stamp, spec->suffix) >= PATH_MAX)
            return false;
        if (lstat(stamped, &status) != 0)
            return true;
    }
}

static void put_literally(struct nidsd_json *pattern, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (strchr("*?[\\", text[i]))
            nidsd_json_raw(pattern, "\\", 1);
        nidsd_json_raw(pattern, &text[i], 1);
    }
}

/* For glob(). It finds more than the series, so is_member() has the last word. */
static void put_wildcard(const struct nidsd_log_file_spec *spec, struct nidsd_json *pattern)
{
    if (folder_length(spec)) {
        put_literally(pattern, spec->folder, strlen(spec->folder));
        put_literally(pattern, "/", 1);
    }
    for (const char *next = spec->name; *next; next++) {
        if (*next != '%' || spec->literal) {
            put_literally(pattern, next, 1);
            continue;
        }
        nidsd_json_raw(pattern, "*", 1);
        next += strspn(next + 1, "_-^#EO0123456789");
        next += next[1] != '\0';
    }
    nidsd_json_raw(pattern, "*", sizeof("*"));
}

static bool is_member(const struct nidsd_log_file_spec *spec, const char *path)
{
    if (strlen(path) < folder_length(spec))
        return false;
    const char *name = path + folder_length(spec);
    const char *rest = NULL;
    if (nidsd_series_has_pattern(spec))
        rest = strptime(name, spec->name, &(struct tm){ 0 });
    else if (nidsd_slice_starts(nidsd_slice_text(name), spec->name))
        rest = name + strlen(spec->name);
    if (!rest || (*rest != '.' && !spec->has_separator))
        return rest && !*rest && !spec->stamped;
    rest += !spec->has_separator;
    size_t digits = strspn(rest, "0123456789");
    return strcmp(rest + digits, spec->suffix) == 0 &&
           digits >= (spec->stamped ? 1 : CLOCK_STAMP_DIGITS);
}

static int compare_ages(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    if (a->is_ahead != b->is_ahead)
        return a->is_ahead ? -1 : 1;
    if (a->changed.tv_sec != b->changed.tv_sec)
        return NIDSD_COMPARE(a->changed.tv_sec, b->changed.tv_sec);
    if (a->changed.tv_nsec != b->changed.tv_nsec)
        return NIDSD_COMPARE(a->changed.tv_nsec, b->changed.tv_nsec);
    return strverscmp(a->path, b->path);
}

/* Without memory it finds fewer, and the next rotation catches up. */
static void find_members(const struct nidsd_log_file_spec *spec, struct members *members)
{
    *members = (struct members){ 0 };
    struct nidsd_json pattern = { 0 };
    put_wildcard(spec, &pattern);
    bool found = !pattern.failed && glob(pattern.data, GLOB_NOSORT, NULL, &members->found) == 0;
    nidsd_json_release(&pattern);
    for (size_t i = 0; found && i < members->found.gl_pathc; i++) {
        const char *path = members->found.gl_pathv[i];
        struct stat status;
        if (!is_member(spec, path) || lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct member member = { path, status.st_mtim, (uint64_t)status.st_size,
                                 status.st_mtim.tv_sec > time(NULL) + CLOCK_TOLERANCE };
        found = NIDSD_VECTOR_PUSH(&members->list, &member);
    }
    nidsd_sort(members->list.items, members->list.count, sizeof(struct member), compare_ages);
}

static void release_members(struct members *members)
{
    free(members->list.items);
    globfree(&members->found);
}

bool nidsd_series_newest(const struct nidsd_log_file_spec *spec, char path[PATH_MAX])
{
    struct members members;
    find_members(spec, &members);
    size_t count = members.list.count;
    if (count)
        snprintf(path, PATH_MAX, "%s", members.list.items[count - 1].path);
    release_members(&members);
    return count > 0;
}

bool nidsd_series_prune(const struct nidsd_log_file_spec *spec, const char *current,
                        struct nidsd_error *err)
{
    if (!spec->max_files && !spec->disk_limit)
        return true;
    struct members members;
    find_members(spec, &members);
    uint64_t files = 1;
    uint64_t bytes = spec->rotate_size;
    for (size_t i = 0; i < members.list.count; i++) {
        struct member *member = &members.list.items[i];
        member->stays = strcmp(member->path, current) == 0;
        if (!member->stays && nidsd_is_being_written(member->path)) {
            member->stays = true;
            files++;
            bytes += nidsd_max(member->size, spec->rotate_size);
        }
    }
    bool ok = true;
    for (size_t i = members.list.count; i > 0; i--) {
        const struct member *member = &members.list.items[i - 1];
        if (member->stays)
            continue;
        files++;
        bytes += member->size;
        bool too_much = (spec->max_files && files > spec->max_files) ||
                        (spec->disk_limit && bytes > spec->disk_limit);
        if (too_much && unlink(member->path) != 0 && errno != ENOENT)
            ok = nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot delete %s: %s", member->path,
                                 strerror(errno));
    }
    release_members(&members);
    return ok;
}
