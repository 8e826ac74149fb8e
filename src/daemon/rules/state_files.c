#include "daemon/rules/state_files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/process/signals.h"
#include "daemon/rules/data_files.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"

enum {
    FOLDER_MODE = 0750,
    FILE_MODE = 0640,
};

struct state_file {
    uint64_t changes; /* of the set, when it was last saved */
    bool failing;     /* a failure has been reported since */
};

struct nidsd_state_files {
    const struct nidsd_ruleset *ruleset;
    const struct nidsd_settings *settings;
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* of the next two */
    pthread_cond_t wake;
    bool ending;
    size_t count;
    struct state_file files[]; /* the thread's, while there is one */
};

/* Unless they take an error, these leave the cause of a failure in errno. */

static bool write_all(void *user, const void *bytes, size_t length)
{
    const int *fd = user;
    for (struct nidsd_slice rest = nidsd_slice_of(bytes, length); rest.length;) {
        ssize_t written = write(*fd, rest.data, rest.length);
        if (written < 0 && errno != EINTR)
            return false;
        rest = nidsd_slice_after(rest, written < 0 ? 0 : written);
    }
    return true;
}

/* Creates the folders on the way to a file, and opens the last. */
static int open_folder_of(const char *path)
{
    char folder[PATH_MAX] = ".";
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash + 1 - path), path);
        if (mkdir(folder, FOLDER_MODE) != 0 && errno != EEXIST)
            return -1;
    }
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool write_draft(const struct nidsd_state_files *files, size_t index, int folder,
                        const char *name, const char *draft)
{
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0)
        return false;
    struct stat old;
    if (fstatat(folder, name, &old, 0) == 0)
        fchmod(fd, old.st_mode & ACCESSPERMS);
    struct nidsd_error unused;
    bool written =
        nidsd_ruleset_write_state(files->ruleset, index, write_all, &fd, &unused) && fsync(fd) == 0;
    return close(fd) == 0 && written;
}

/*
 * The draft's name is always the same, so that the next save clears away what a kill left. The lock
 * keeps a second process off it.
 */
static bool replace(const struct nidsd_state_files *files, size_t index, int folder,
                    const char *name)
{
    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof(draft), ".%.240s.saving", name);
    flock(folder, LOCK_EX);
    unlinkat(folder, draft, 0);
    if (write_draft(files, index, folder, name, draft) &&
        renameat(folder, draft, folder, name) == 0)
        return fsync(folder) == 0 || errno == EINVAL;
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

static bool save(const struct nidsd_state_files *files, size_t index, const char *name,
                 struct nidsd_error *err)
{
    char path[PATH_MAX];
    if (!nidsd_data_path(files->settings, name, path, err) || !nidsd_check_regular(path, err))
        return false;
    int folder = open_folder_of(path);
    bool saved = (folder >= 0 && replace(files, index, folder, basename(path))) ||
                 nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
    if (folder >= 0)
        close(folder);
    return saved;
}

static bool save_changed(struct nidsd_state_files *files, bool last)
{
    bool all_saved = true;
    for (size_t i = 0; i < files->count; i++) {
        struct state_file *file = &files->files[i];
        uint64_t changes;
        const char *name = nidsd_ruleset_state(files->ruleset, i, &changes);
        if (changes == file->changes)
            continue;
        struct nidsd_error err;
        if (save(files, i, name, &err)) {
            *file = (struct state_file){ .changes = changes };
            continue;
        }
        if (last)
            nidsd_fail("cannot save %s", err.text);
        else if (!file->failing)
            nidsd_warn("cannot save %s; trying again later", err.text);
        file->failing = true;
        all_saved = false;
    }
    return all_saved;
}

/* False if the thread is to end. */
static bool await_turn(struct nidsd_state_files *files)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec += (time_t)nidsd_config_number(files->settings, NIDSD_CONFIG_SAVE_INTERVAL);
    pthread_mutex_lock(&files->lock);
    int status = 0;
    while (!files->ending && status == 0)
        status = pthread_cond_clockwait(&files->wake, &files->lock, CLOCK_MONOTONIC, &due);
    bool goes_on = !files->ending;
    pthread_mutex_unlock(&files->lock);
    return goes_on;
}

static void *keep_saving(void *files)
{
    while (await_turn(files))
        save_changed(files, false);
    return NULL;
}

static void end_thread(struct nidsd_state_files *files)
{
    if (!files->has_thread)
        return;
    pthread_mutex_lock(&files->lock);
    files->ending = true;
    pthread_cond_signal(&files->wake);
    pthread_mutex_unlock(&files->lock);
    pthread_join(files->thread, NULL);
    files->has_thread = false;
}

struct nidsd_state_files *nidsd_state_files_open(const struct nidsd_ruleset *ruleset,
                                                 const struct nidsd_settings *settings,
                                                 bool periodic, struct nidsd_error *err)
{
    size_t count = 0;
    while (nidsd_ruleset_state(ruleset, count, NULL))
        count++;
    struct nidsd_state_files *files = calloc(1, sizeof(*files) + count * sizeof(*files->files));
    if (!files) {
        nidsd_error_memory(err);
        return NULL;
    }
    files->ruleset = ruleset;
    files->settings = settings;
    files->count = count;
    pthread_mutex_init(&files->lock, NULL);
    pthread_cond_init(&files->wake, NULL);
    if (!periodic || !count || !nidsd_config_number(settings, NIDSD_CONFIG_SAVE_INTERVAL))
        return files;
    nidsd_signals_hold(true);
    int status = pthread_create(&files->thread, NULL, keep_saving, files);
    nidsd_signals_hold(false);
    files->has_thread = status == 0;
    if (files->has_thread) {
        pthread_setname_np(files->thread, "saver");
        return files;
    }
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start a thread: %s", strerror(status));
    nidsd_state_files_free(files);
    return NULL;
}

bool nidsd_state_files_conclude(struct nidsd_state_files *files)
{
    end_thread(files);
    return save_changed(files, true);
}

void nidsd_state_files_free(struct nidsd_state_files *files)
{
    if (!files)
        return;
    end_thread(files);
    pthread_cond_destroy(&files->wake);
    pthread_mutex_destroy(&files->lock);
    free(files);
}
