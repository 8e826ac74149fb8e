#include "daemon/process/identity.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"

enum {
    FOLDER_MODE = 0750
};

static bool parse_id(const char *text, uint32_t *id)
{
    uint64_t number;
    if (!nidsd_text_unsigned(nidsd_slice_text(text), 10, &number) || number >= UINT32_MAX)
        return false;
    *id = number;
    return true;
}

static bool find_user(struct nidsd_identity *identity, const char *name, bool has_group,
                      struct nidsd_error *err)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry && !parse_id(name, &identity->user))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "there is no user '%s'", name);
    if (!entry)
        entry = getpwuid(identity->user);
    if (!entry)
        return has_group ||
               nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "user %s has no group of its own; give one with --group", name);
    identity->user = entry->pw_uid;
    identity->group = entry->pw_gid;
    return true;
}

static bool find_group(struct nidsd_identity *identity, const char *name, struct nidsd_error *err)
{
    const struct group *entry = getgrnam(name);
    if (entry)
        identity->group = entry->gr_gid;
    return entry || parse_id(name, &identity->group) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "there is no group '%s'", name);
}

bool nidsd_identity_find(struct nidsd_identity *identity, const struct nidsd_settings *settings,
                         struct nidsd_error *err)
{
    const char *user = nidsd_config_text(settings, NIDSD_CONFIG_USER);
    const char *group = nidsd_config_text(settings, NIDSD_CONFIG_GROUP);
    *identity = (struct nidsd_identity){ *user || *group, geteuid(), getegid() };
    return (!*user || find_user(identity, user, *group, err)) &&
           (!*group || find_group(identity, group, err));
}

/* Below what is the user's, a link could lead root anywhere. */
static void yield_if_users(const struct nidsd_identity *identity, const char *path)
{
    struct stat status;
    if (identity->given && ((lstat(path, &status) == 0 && status.st_uid == identity->user) ||
                            (stat(path, &status) == 0 && status.st_uid == identity->user)))
        nidsd_identity_use_for_files(identity, true);
}

static bool make_each_folder(const struct nidsd_identity *identity, const char *path, size_t length)
{
    char folder[PATH_MAX];
    if (length >= sizeof(folder)) {
        errno = ENAMETOOLONG;
        return false;
    }
    yield_if_users(identity, *path == '/' ? "/" : ".");
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && end < length)
            continue;
        snprintf(folder, end + 1, "%s", path);
        bool made = mkdir(folder, FOLDER_MODE) == 0;
        if (!made && errno != EEXIST)
            return false;
        if (made && identity->given && lchown(folder, identity->user, identity->group) != 0)
            return false;
        yield_if_users(identity, folder);
    }
    return true;
}

static bool make_folders(const struct nidsd_identity *identity, const char *path, size_t length)
{
    if (!identity->given)
        return make_each_folder(identity, path, length);
    uid_t before = setfsuid((uid_t)-1); /* no valid id, so it only asks */
    bool made = make_each_folder(identity, path, length);
    setfsuid(before);
    return made;
}

bool nidsd_identity_make_folder(const struct nidsd_identity *identity, const char *folder)
{
    return make_folders(identity, folder, strlen(folder));
}

bool nidsd_identity_make_folder_of(const struct nidsd_identity *identity, const char *file)
{
    const char *slash = strrchr(file, '/');
    return !slash || make_folders(identity, file, slash - file);
}

static bool refuse_change(struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM,
                           "cannot change the user or the group: %s; start nidsd as root",
                           strerror(errno));
}

/* A service manager may have started nidsd as that user, without the right to change groups. */
static bool is_entered(const struct nidsd_identity *identity)
{
    return getuid() == identity->user && getgid() == identity->group && identity->user != 0;
}

bool nidsd_identity_enter_group(const struct nidsd_identity *identity, struct nidsd_error *err)
{
    if (!identity->given)
        return true;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        (setgroups(0, NULL) != 0 && !is_entered(identity)) ||
        setresgid(identity->group, identity->group, identity->group) != 0)
        return refuse_change(err);
    return true;
}

void nidsd_identity_use_for_files(const struct nidsd_identity *identity, bool used)
{
    if (identity->given)
        setfsuid(used ? identity->user : geteuid());
}

static bool keep_only(uint64_t kept)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3] = { 0 };
    if (syscall(SYS_capget, &header, halves) != 0)
        return false;
    for (size_t i = 0; i < NIDSD_COUNT_OF(halves); i++) {
        uint32_t held = halves[i].permitted & (uint32_t)(kept >> (32 * i));
        halves[i] = (struct __user_cap_data_struct){ .effective = held, .permitted = held };
    }
    return syscall(SYS_capset, &header, halves) == 0;
}

struct errand {
    uid_t user;
    nidsd_identity_task *task;
    void *argument;
    struct nidsd_error *err;
    bool done;
};

/* The bare system call changes this thread alone. */
static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    if (syscall(SYS_setresuid, errand->user, errand->user, errand->user) == 0 && keep_only(0))
        errand->done = errand->task(errand->argument, errand->err);
    else
        refuse_change(errand->err);
    return NULL;
}

bool nidsd_identity_run_unprivileged(const struct nidsd_identity *identity,
                                     nidsd_identity_task *task, void *argument,
                                     struct nidsd_error *err)
{
    if (!identity->given || identity->user == 0)
        return task(argument, err);
    struct errand errand = { identity->user, task, argument, err };
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, run_errand, &errand);
    if (cause)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start a thread: %s", strerror(cause));
    pthread_join(thread, NULL);
    return errand.done;
}

/*
 * The C library changes the user of every thread, and the kernel then takes all capabilities from
 * each but this one, which alone has asked to keep them.
 */
bool nidsd_identity_become(const struct nidsd_identity *identity, uint64_t kept,
                           struct nidsd_error *err)
{
    if (!identity->given || identity->user == 0)
        return true;
    prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0);
    if (setresuid(identity->user, identity->user, identity->user) != 0 || !keep_only(kept))
        return refuse_change(err);
    prctl(PR_SET_KEEPCAPS, 0, 0, 0, 0);
    return true;
}
