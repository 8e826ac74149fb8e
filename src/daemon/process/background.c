#include "daemon/process/background.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/paths.h"

enum {
    LOG_MODE = 0640
};

/* The child has said why it failed, unless a signal ended it. */
static int await_start(int channel, pid_t child)
{
    char started;
    if (TEMP_FAILURE_RETRY(read(channel, &started, 1)) == 1)
        return EXIT_SUCCESS;
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFSIGNALED(status))
        nidsd_fail("the sensor ended before it had started: %s", strsignal(WTERMSIG(status)));
    return EXIT_FAILURE;
}

/* A closed one would be taken by a file that detaching then replaces. */
static void fill_standard_streams(void)
{
    int fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = dup(fd);
    if (fd >= 0)
        close(fd);
}

bool nidsd_background_fork(struct nidsd_background *background, struct nidsd_error *err)
{
    int ends[2];
    fill_standard_streams();
    fflush(NULL);
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot go into the background: %s",
                               strerror(errno));
    close(ends[child ? 1 : 0]);
    if (child)
        _exit(await_start(ends[0], child));
    background->forked = true;
    background->parent = ends[1];
    return true;
}

static bool is_enabled(const struct nidsd_settings *settings, const char *name_key)
{
    char key[NIDSD_KEY_SIZE];
    int prefix = (int)(strrchr(name_key, '.') - name_key);
    snprintf(key, sizeof(key), "%.*s.enabled", prefix, name_key);
    const char *value = nidsd_settings_lookup(settings, key);
    const struct nidsd_setting_info *row = nidsd_config_find(key);
    struct nidsd_error unused;
    uint64_t enabled = true;
    if (value && row)
        nidsd_setting_parse(row, value, &enabled, &unused);
    return enabled;
}

static const char *log_name(const struct nidsd_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (fnmatch("logging.outputs.*.file.filename", entry->key, 0) == 0 && *entry->value &&
            is_enabled(settings, entry->key))
            return entry->value;
    }
    return nidsd_config_text(settings, NIDSD_CONFIG_MESSAGE_FILE);
}

static int open_log(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, LOG_MODE);
}

bool nidsd_background_open_log(struct nidsd_background *background,
                               const struct nidsd_settings *settings, struct nidsd_error *err)
{
    if (!background->forked)
        return true;
    const char *name = log_name(settings);
    const char *folder = nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR);
    if (!nidsd_path_join(background->log_path, nidsd_slice_text(folder), name, err))
        return false;
    background->log = open_log(background->log_path);
    if (background->log < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot open %s: %s", background->log_path,
                               strerror(errno));
    nidsd_console_keep_record(background->log, false);
    return true;
}

/* The summary, and what libraries print, go to the log too. */
static void redirect_streams(int log)
{
    fflush(stdout);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
}

void nidsd_background_detach(struct nidsd_background *background)
{
    if (!background->forked)
        return;
    setsid();
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    nidsd_console_keep_record(background->log, true);
    redirect_streams(background->log);
    background->detached = true;
    send(background->parent, "", 1, MSG_NOSIGNAL);
    close(background->parent);
}

void nidsd_background_reopen_log(struct nidsd_background *background)
{
    if (!background->detached)
        return;
    int fresh = open_log(background->log_path);
    if (fresh < 0) {
        nidsd_warn("cannot open %s again: %s", background->log_path, strerror(errno));
        return;
    }
    dup3(fresh, background->log, O_CLOEXEC);
    redirect_streams(fresh);
    close(fresh);
}
