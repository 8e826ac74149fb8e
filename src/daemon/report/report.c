#include "daemon/report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "daemon/account/json_file.h"
#include "daemon/report/page.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"
#include "daemon/text/text_stream.h"

struct destination {
    char folder[PATH_MAX];
    const char *name; /* NULL for standard output */
    char path[PATH_MAX];
};

/* The page is renamed into place, which must not cost a device, a link or a log. */
static bool check_destination(const struct destination *to, struct nidsd_error *err)
{
    struct stat status;
    if (lstat(to->path, &status) == 0 && !S_ISREG(status.st_mode))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s is not a plain file; give --report-file another name, or -",
                               to->path);
    if (nidsd_log_files_name_fits(to->name) || strcmp(to->name, "summary.json") == 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s is the name of a log; give --report-file another", to->path);
    return true;
}

static bool choose_destination(struct destination *to, const char *folder, const char *file,
                               struct nidsd_error *err)
{
    if (file && strcmp(file, "-") == 0)
        return true;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    int length = file ? snprintf(to->path, PATH_MAX, "%s", file)
                      : snprintf(to->path, PATH_MAX, "%s%sreport.html", folder, separator);
    if (length >= PATH_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the report's path is too long");
    const char *slash = strrchr(to->path, '/');
    to->name = slash ? slash + 1 : to->path;
    if (slash)
        memcpy(to->folder, to->path, slash - to->path);
    else
        to->folder[0] = '.';
    return check_destination(to, err);
}

static bool deliver(const struct nidsd_json *page, const struct destination *to,
                    struct nidsd_error *err)
{
    if (to->name)
        return nidsd_json_file_save(to->folder, to->name, page, err);
    return fwrite(page->data, page->length, 1, stdout) == 1 ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write to standard output: %s",
                           strerror(errno));
}

static bool write_page(const struct nidsd_page *content, const struct destination *to,
                       struct nidsd_error *err)
{
    struct nidsd_json page = { 0 };
    FILE *out = nidsd_text_stream_open(&page);
    if (!out)
        return nidsd_error_memory(err);
    nidsd_page_write(content, out);
    bool complete = nidsd_text_stream_close(out, &page);
    bool written = complete ? deliver(&page, to, err) : nidsd_error_memory(err);
    nidsd_json_release(&page);
    return written;
}

static void tell_outcome(const struct nidsd_page *page, const struct destination *to)
{
    for (size_t i = 0; i < page->files->count; i++) {
        const struct nidsd_log_file *file = &page->files->items[i];
        if (file->problem[0])
            nidsd_warn("%s: %s", file->name, file->problem);
    }
    uint64_t unread = page->findings->lines.damaged + page->findings->lines.overlong;
    if (unread)
        nidsd_warn("left out %s damaged or overlong line%s", nidsd_figure_count(unread).text,
                   nidsd_plural(unread));
    if (page->account->summary_problem[0])
        nidsd_warn("summary.json is not used: %s", page->account->summary_problem);
    if (to->name)
        nidsd_note("wrote %s, on %s alert%s", to->path,
                   nidsd_figure_count(page->findings->alerts).text,
                   nidsd_plural(page->findings->alerts));
}

static bool has_logs(const struct nidsd_page *page, struct nidsd_error *err)
{
    const struct nidsd_log_files *files = page->files;
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].opened)
            return true;
    }
    if (files->count)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s/%s: %s", page->folder,
                               files->items[0].name, files->items[0].problem);
    if (page->account->source != NIDSD_ACCOUNT_NONE)
        return true;
    return nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "%s has no eve.json; give --report the folder that -l named",
                           page->folder);
}

static bool make_report(const char *folder, const char *file, struct nidsd_log_files *files,
                        struct nidsd_findings *findings, struct nidsd_error *err)
{
    struct destination to = { 0 };
    if (!nidsd_log_files_find(files, folder, err) || !choose_destination(&to, folder, file, err) ||
        !nidsd_log_files_read(files, findings, err))
        return false;
    nidsd_findings_finish(findings);
    struct nidsd_run_account account = { 0 };
    nidsd_run_account_load(&account, files->folder, findings);
    struct nidsd_page page = { folder, files, findings, &account };
    bool written = has_logs(&page, err) && write_page(&page, &to, err);
    if (written)
        tell_outcome(&page, &to);
    nidsd_run_account_release(&account);
    return written;
}

bool nidsd_run_report(const char *folder, const char *file)
{
    struct nidsd_findings *findings = nidsd_findings_new(NIDSD_FINDINGS_ROOM);
    if (!findings)
        return nidsd_fail("out of memory");
    struct nidsd_log_files files = { .folder = -1 };
    struct nidsd_error err;
    bool done = make_report(folder, file, &files, findings, &err) || nidsd_fail("%s", err.text);
    nidsd_log_files_release(&files);
    nidsd_findings_free(findings);
    return done;
}
