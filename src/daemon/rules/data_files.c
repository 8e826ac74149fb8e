#include "daemon/rules/data_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "daemon/rules/rule_archive.h"
#include "daemon/settings/config.h"
#include "daemon/text/paths.h"

enum {
    READ_SIZE = 256 << 10,
    QUICKLY_READ = 16 << 20,
    MAX_PLACES = 3,
};

/* The paths at which a file may be, in the order to try them. */
struct places {
    size_t count;
    char paths[MAX_PLACES][PATH_MAX];
};

/* Without a setting it is a folder of its own, in which a rule can overwrite nothing else. */
bool nidsd_data_path(const struct nidsd_settings *settings, const char *name, char path[PATH_MAX],
                     struct nidsd_error *err)
{
    const char *given = nidsd_config_text(settings, NIDSD_CONFIG_DATA_DIR);
    if (*given)
        return nidsd_path_join(path, nidsd_slice_text(given), name, err);
    char folder[PATH_MAX];
    const char *logs = nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR);
    return nidsd_path_join(folder, nidsd_slice_text(logs), "datasets", err) &&
           nidsd_path_join(path, nidsd_slice_text(folder), name, err);
}

static bool fail_at(const char *path, struct nidsd_error *err)
{
    return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
}

bool nidsd_check_regular(const char *path, struct nidsd_error *err)
{
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: not a regular file", path);
}

static bool is_missing(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && errno == ENOENT;
}

/*
 * The engine enforces the limit as it reads, and this spares it gigabytes. Small files are left to
 * it, since a rule's script has a limit of its own.
 */
static bool check_size(const struct nidsd_settings *settings, const char *path,
                       struct nidsd_error *err)
{
    uint64_t limit = nidsd_setting(settings, NIDSD_SETTING_DATASET_FILE_SIZE);
    struct stat status;
    if (stat(path, &status) != 0 || (uint64_t)status.st_size <= nidsd_max(limit, QUICKLY_READ))
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: the file is larger than %llu bytes", path,
                           (unsigned long long)limit);
}

static bool pass_on(gzFile file, const char *path, nidsd_data_sink *sink, void *user,
                    struct nidsd_error *err)
{
    char *piece = malloc(READ_SIZE);
    if (!piece)
        return nidsd_error_memory(err);
    int count;
    do
        count = gzread(file, piece, READ_SIZE);
    while (count > 0 && sink(user, piece, count));
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        fail_at(path, err);
    else if (status == Z_MEM_ERROR)
        nidsd_error_memory(err);
    else if (status != Z_OK)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: the gzip data is damaged or cut off", path);
    free(piece);
    return status == Z_OK;
}

static bool read_file(const char *path, nidsd_data_sink *sink, void *user, struct nidsd_error *err)
{
    if (!nidsd_check_regular(path, err))
        return false;
    /* Some regular files of /proc wait for data too. */
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return fail_at(path, err);
    gzFile file = gzdopen(fd, "rb");
    if (!file) {
        close(fd);
        return nidsd_error_memory(err);
    }
    bool done = pass_on(file, path, sink, user, err);
    gzclose(file);
    return done;
}

static bool list_places(const struct nidsd_data_files *files, enum nidsd_data_place place,
                        const char *name, const char *rules_name, struct places *places,
                        struct nidsd_error *err)
{
    const char *rule_folder = nidsd_config_text(files->settings, NIDSD_CONFIG_RULE_PATH);
    const char *beside = files->archive_path ? files->archive_path : rules_name;
    places->count = 0;
    if (place != NIDSD_DATA_STATE &&
        (!nidsd_path_join(places->paths[places->count++], nidsd_path_folder(beside ? beside : ""),
                          name, err) ||
         !nidsd_path_join(places->paths[places->count++], nidsd_slice_text(rule_folder), name,
                          err)))
        return false;
    return nidsd_data_path(files->settings, name, places->paths[places->count++], err);
}

/* The rules' name is "ARCHIVE(MEMBER)". */
static bool try_archive(const struct nidsd_data_files *files, const char *name,
                        const char *rules_name, struct nidsd_member_request *request,
                        struct nidsd_error *err)
{
    return nidsd_path_join(request->path,
                           nidsd_path_folder(rules_name + strlen(files->archive_path) + 1), name,
                           err) &&
           nidsd_rule_archive_extract(files->archive_path, files->archive, request, err);
}

bool nidsd_data_files_read(void *user, enum nidsd_data_place place, const char *name,
                           const char *rules_name, nidsd_data_sink *sink, void *sink_user,
                           struct nidsd_error *err)
{
    const struct nidsd_data_files *files = user;
    if (place == NIDSD_DATA_OF_RULES && files->archive_path && *name != '/') {
        struct nidsd_member_request request = { .sink = sink, .user = sink_user };
        bool sound = try_archive(files, name, rules_name, &request, err);
        if (request.found || !sound)
            return sound;
    }

    struct places places;
    if (!list_places(files, place, name, rules_name, &places, err))
        return false;
    for (size_t i = 0; i < places.count; i++) {
        const char *path = places.paths[i];
        if (is_missing(path))
            continue;
        return (place == NIDSD_DATA_STATE || check_size(files->settings, path, err)) &&
               read_file(path, sink, sink_user, err);
    }
    return place == NIDSD_DATA_STATE ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", places.paths[0], strerror(ENOENT));
}
