#include "daemon/rules/rule_archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/text/console.h"
#include "daemon/text/text_file.h"

enum {
    MAX_MEMBERS = 100000,
};

struct reading {
    const char *path;
    size_t limit;
    size_t bytes_read;
    size_t rule_files;
    size_t stub_files;
    nidsd_member_callback *callback;
    void *user;
    struct nidsd_error *err;
};

/* macOS adds a name with a leading dot for each file, and Snort 3's sets have a list of the rest.
 */
bool nidsd_is_rule_file_name(const char *name)
{
    return fnmatch("*.rules", name, FNM_PERIOD) == 0 && strcmp(name, "includes.rules") != 0;
}

static bool find_kind(const char *member, enum nidsd_text_kind *kind)
{
    const char *slash = strrchr(member, '/');
    const char *name = slash ? slash + 1 : member;
    if (strcmp(name, "classification.config") == 0)
        *kind = NIDSD_TEXT_CLASSIFICATIONS;
    else if (strcmp(name, "reference.config") == 0)
        *kind = NIDSD_TEXT_REFERENCES;
    else if (nidsd_is_rule_file_name(name))
        *kind = NIDSD_TEXT_RULES;
    else
        return false;
    return true;
}

/* These folders of Snort's sets hold only the headers of detections that are compiled code. */
static bool holds_stubs(const char *member)
{
    for (struct nidsd_slice rest = nidsd_slice_text(member); rest.length;) {
        if (nidsd_text_choice(nidsd_slice_split(&rest, '/'), "so_rules|preproc_rules|builtins") >=
            0)
            return true;
    }
    return false;
}

static bool fail_damaged(struct reading *reading, const char *name, struct archive *archive)
{
    if (archive_errno(archive) == ENOMEM)
        return nidsd_error_memory(reading->err);
    const char *cause = archive_error_string(archive);
    return nidsd_error_set(reading->err, NIDSD_ERR_INVALID,
                           "%s: the archive is damaged or cut off (%s)", name,
                           cause ? cause : "a member is short");
}

static bool read_member(struct reading *reading, struct archive *archive,
                        struct archive_entry *entry, enum nidsd_text_kind kind)
{
    char name[PATH_MAX];
    snprintf(name, sizeof(name), "%s(%.200s)", reading->path, archive_entry_pathname(entry));
    uint64_t size = archive_entry_size(entry);
    if (size > reading->limit - reading->bytes_read)
        return nidsd_error_set(reading->err, NIDSD_ERR_INVALID,
                               "%s: the archive is larger than %zu MiB when unpacked", name,
                               reading->limit >> 20);
    reading->bytes_read += size;
    struct nidsd_json text = { 0 };
    if (!nidsd_json_reserve(&text, size))
        return nidsd_error_memory(reading->err);
    text.length = size;
    bool done = (archive_read_data(archive, text.data, size) == (la_ssize_t)size ||
                 fail_damaged(reading, name, archive)) &&
                nidsd_decode_file(name, &text, reading->err) &&
                reading->callback(reading->user, kind, name, nidsd_slice_of(text.data, text.length),
                                  reading->err);
    nidsd_json_release(&text);
    return done;
}

static bool read_members(struct reading *reading, struct archive *archive, bool rules)
{
    for (size_t count = 0; count <= MAX_MEMBERS; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_damaged(reading, reading->path, archive);
        errno = 0;
        const char *member = archive_entry_pathname(entry);
        if (!member && errno == ENOMEM)
            return nidsd_error_memory(reading->err);
        enum nidsd_text_kind kind;
        if (!member || archive_entry_filetype(entry) != AE_IFREG || !find_kind(member, &kind) ||
            rules != (kind == NIDSD_TEXT_RULES))
            continue;
        if (holds_stubs(member)) {
            reading->stub_files += rules;
            continue;
        }
        reading->rule_files += rules;
        if (!read_member(reading, archive, entry, kind))
            return false;
    }
    return nidsd_error_set(reading->err, NIDSD_ERR_INVALID, "%s: more than %d members",
                           reading->path, MAX_MEMBERS);
}

static struct archive *open_tar(struct reading *reading, struct nidsd_slice tar)
{
    /* It does not notice that it has had no memory for its entry, and would crash on that. */
    errno = 0;
    struct archive *archive = archive_read_new();
    if (!archive || errno == ENOMEM) {
        archive_read_free(archive);
        nidsd_error_memory(reading->err);
        return NULL;
    }
    if (archive_read_support_format_tar(archive) == ARCHIVE_OK &&
        archive_read_open_memory(archive, tar.data, tar.length) == ARCHIVE_OK)
        return archive;
    fail_damaged(reading, reading->path, archive);
    archive_read_free(archive);
    return NULL;
}

static bool run_pass(struct reading *reading, struct nidsd_slice tar, bool rules)
{
    struct archive *archive = open_tar(reading, tar);
    bool done = archive && read_members(reading, archive, rules);
    archive_read_free(archive);
    return done;
}

bool nidsd_rule_archive_read(const char *path, struct nidsd_slice tar, size_t limit,
                             nidsd_member_callback *callback, void *user, struct nidsd_error *err)
{
    struct reading reading = {
        .path = path, .limit = limit, .callback = callback, .user = user, .err = err
    };
    if (!run_pass(&reading, tar, false) || !run_pass(&reading, tar, true))
        return false;
    if (reading.stub_files)
        nidsd_warn("%s: the files in so_rules, preproc_rules and builtins (%zu) stand for Snort's "
                   "compiled code, and are left out",
                   path, reading.stub_files);
    return reading.rule_files > 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: the archive holds no .rules file", path);
}

/* Puts a slash before each part, and resolves "." and "..". Empty if it leads out or is too long.
 */
static struct nidsd_slice plain_path(const char *path, char out[PATH_MAX])
{
    size_t length = 0;
    for (struct nidsd_slice rest = nidsd_slice_text(path); rest.length;) {
        struct nidsd_slice part = nidsd_slice_split(&rest, '/');
        bool climbs = nidsd_slice_is(part, "..");
        if (climbs ? length == 0 : length + 1 + part.length > PATH_MAX)
            return nidsd_slice_of(out, 0);
        if (climbs) {
            length = (char *)memrchr(out, '/', length) - out;
        } else if (part.length && !nidsd_slice_is(part, ".")) {
            out[length] = '/';
            memcpy(out + length + 1, part.data, part.length);
            length += 1 + part.length;
        }
    }
    return nidsd_slice_of(out, length);
}

static bool seek_member(struct archive *archive, const char *path)
{
    char rooms[2][PATH_MAX];
    struct nidsd_slice wanted = plain_path(path, rooms[0]);
    for (size_t count = 0; wanted.length && count < MAX_MEMBERS; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        const char *member = archive_entry_pathname(entry);
        if (member && archive_entry_filetype(entry) == AE_IFREG &&
            nidsd_slice_equal(plain_path(member, rooms[1]), wanted))
            return true;
    }
    return false;
}

bool nidsd_rule_archive_extract(const char *path, struct nidsd_slice tar,
                                struct nidsd_member_request *request, struct nidsd_error *err)
{
    struct reading reading = { .path = path, .err = err };
    struct archive *archive = open_tar(&reading, tar);
    if (!archive)
        return false;
    request->found = seek_member(archive, request->path);
    la_ssize_t count = 0;
    for (bool goes_on = request->found; goes_on;) {
        char piece[16 << 10];
        count = archive_read_data(archive, piece, sizeof(piece));
        goes_on = count > 0 && request->sink(request->user, piece, count);
    }
    bool sound = count >= 0 || fail_damaged(&reading, path, archive);
    archive_read_free(archive);
    return sound;
}
