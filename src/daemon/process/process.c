#include "daemon/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/flags/sniff_flag.h"
#include "daemon/settings/config.h"

static bool parse_umask(const char *text, uint64_t *mask)
{
    return nidsd_text_unsigned(nidsd_slice_text(text), 8, mask) && *mask <= ACCESSPERMS;
}

bool nidsd_process_check(const struct nidsd_settings *settings, struct nidsd_error *err)
{
    const char *text = nidsd_config_text(settings, NIDSD_CONFIG_UMASK);
    uint64_t mask;
    return !*text || parse_umask(text, &mask) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "umask: '%s' is not an octal mask such as 027",
                           text);
}

/* As in Suricata the setting needs -D, so a trial with a sensor's settings leaves its file alone.
 */
static const char *pid_path(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    if (flags->pid_file)
        return flags->pid_file;
    return flags->daemon ? nidsd_config_text(settings, NIDSD_CONFIG_PID_FILE) : "";
}

/* Anyone may read captures with a sensor's settings, and has nothing to give up unless root. */
static bool obeys_run_as(const struct nidsd_flags *flags)
{
    for (size_t i = 0; i < flags->overrides.count; i++) {
        if (nidsd_slice_starts(nidsd_slice_text(flags->overrides.items[i].key), "run-as."))
            return true;
    }
    return nidsd_flags_are_live(flags) || geteuid() == 0;
}

bool nidsd_process_start(struct nidsd_process *process, const struct nidsd_flags *flags,
                         const struct nidsd_settings *settings, struct nidsd_error *err)
{
    uint64_t mask;
    if (parse_umask(nidsd_config_text(settings, NIDSD_CONFIG_UMASK), &mask))
        umask(mask);
    const char *path = pid_path(flags, settings);
    return (!obeys_run_as(flags) || nidsd_identity_find(&process->identity, settings, err)) &&
           nidsd_identity_enter_group(&process->identity, err) &&
           (!flags->daemon || nidsd_background_fork(&process->background, err)) &&
           (!*path || nidsd_pid_file_claim(&process->pid_file, path, &process->identity, err));
}

bool nidsd_process_make_log_folder(const struct nidsd_process *process, const char *folder,
                                   struct nidsd_error *err)
{
    if (!*folder || strlen(folder) >= PATH_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "the log folder's path is empty or too long");
    return nidsd_identity_make_folder(&process->identity, folder) ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot create the log folder %s: %s", folder,
                           strerror(errno));
}

bool nidsd_process_use_files(struct nidsd_process *process, const struct nidsd_flags *flags,
                             const struct nidsd_settings *settings, struct nidsd_error *err)
{
    const struct nidsd_identity *identity = &process->identity;
    if (!identity->given && !process->background.forked)
        return true;
    if (nidsd_sniff_is_bare(flags, settings)) {
        nidsd_identity_use_for_files(identity, true);
        return true;
    }
    const char *logs = nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR);
    if (!nidsd_process_make_log_folder(process, logs, err))
        return false;
    /* If this fails, the first save says so. */
    nidsd_identity_make_folder(identity, nidsd_config_text(settings, NIDSD_CONFIG_DATA_DIR));
    nidsd_identity_use_for_files(identity, true);
    if (faccessat(AT_FDCWD, logs, W_OK | X_OK, AT_EACCESS) != 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                               "user %u cannot write to the log folder %s: %s", identity->user,
                               logs, strerror(errno));
    return nidsd_background_open_log(&process->background, settings, err);
}

void nidsd_process_release(struct nidsd_process *process)
{
    nidsd_pid_file_release(&process->pid_file);
}
