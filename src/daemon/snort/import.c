/* What the readers of snort.conf and snort.lua share: files, options, and the one warning. */
#include "daemon/snort/import.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/flags/filter_flags.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/text_file.h"
#include "daemon/text/text_stream.h"

enum {
    MAX_BYTES = 1 << 30,
    MAX_FILES = 4096,
    MAX_NESTING = 32,
    MAX_IGNORED = 1000,
    NAMES_SHOWN = 12,
};

const char *nidsd_snort_keep(struct nidsd_snort_import *import, struct nidsd_slice text)
{
    if (!nidsd_snort_spend(import, text.length))
        return NULL;
    const char *copy = nidsd_arena_text(&import->arena, text);
    if (!copy)
        nidsd_error_memory(import->err);
    return copy;
}

bool nidsd_snort_spend(struct nidsd_snort_import *import, size_t bytes)
{
    import->bytes_spent += bytes;
    return import->bytes_spent <= MAX_BYTES ||
           nidsd_error_set(
               import->err, NIDSD_ERR_INVALID,
               "the settings are too long: over %d MiB with their includes and variables",
               MAX_BYTES >> 20);
}

bool nidsd_snort_ignore(struct nidsd_snort_import *import, const char *name, const char *meant)
{
    char entry[NIDSD_KEY_SIZE];
    if (meant)
        snprintf(entry, sizeof(entry), "%.80s (did you mean %s?)", name, meant);
    else
        snprintf(entry, sizeof(entry), "%.80s", name);
    uint32_t known = import->ignored_names.count;
    if (known == MAX_IGNORED ||
        nidsd_map_intern(&import->ignored_names, nidsd_slice_text(entry)) < known)
        return true;
    const char *copy = nidsd_snort_keep(import, nidsd_slice_text(entry));
    if (!copy || !NIDSD_VECTOR_PUSH(&import->ignored, &copy))
        return nidsd_error_memory(import->err);
    if (meant) {
        const char **items = import->ignored.items;
        memmove(items + 1, items, (import->ignored.count - 1) * sizeof(*items));
        items[0] = copy;
    }
    return true;
}

void nidsd_snort_warn(const struct nidsd_snort_import *import, bool list_all)
{
    size_t count = import->ignored.count;
    size_t shown = list_all ? count : nidsd_min(count, NAMES_SHOWN);
    if (count == 0)
        return;
    struct nidsd_json names = { 0 };
    FILE *out = nidsd_text_stream_open(&names);
    for (size_t i = 0; out && i < shown; i++)
        fprintf(out, "%s%s", i ? ", " : "", import->ignored.items[i]);
    if (out && shown < count)
        fprintf(out, " and %zu more (-v lists them)", count - shown);
    bool listed = out && nidsd_text_stream_close(out, &names);
    nidsd_warn("%s: settings without effect: %s", import->path,
               listed ? names.data : "no memory to list them");
    nidsd_json_release(&names);
}

void nidsd_snort_release(struct nidsd_snort_import *import)
{
    nidsd_map_release(&import->variable_names);
    nidsd_map_release(&import->ignored_names);
    free(import->variables.items);
    free(import->ignored.items);
    free(import->actions.items);
    nidsd_arena_release(&import->arena);
}

static bool place_beside(const char *file, struct nidsd_slice name, char path[PATH_MAX])
{
    if (!name.data || name.length == 0)
        return false;
    const char *slash = strrchr(file, '/');
    size_t folder = slash && name.data[0] != '/' ? slash - file + 1 : 0;
    if (folder + name.length >= PATH_MAX)
        return false;
    memcpy(path, file, folder);
    for (size_t i = 0; i < name.length; i++) /* Snort runs on Windows too */
        path[folder + i] = (char)(name.data[i] == '\\' ? '/' : name.data[i]);
    path[folder + name.length] = '\0';
    return true;
}

const char *nidsd_snort_locate(struct nidsd_snort_import *import, const char *from,
                               struct nidsd_slice name)
{
    if (import->without_files) {
        nidsd_error_set(import->err, NIDSD_ERR_INVALID, "this text may not include files");
        return NULL;
    }
    const char *neighbours[] = { from, import->path, "" };
    char path[PATH_MAX];
    for (size_t i = 0; i < NIDSD_COUNT_OF(neighbours); i++) {
        if (place_beside(neighbours[i], name, path) && access(path, F_OK) == 0)
            return nidsd_snort_keep(import, nidsd_slice_text(path));
    }
    if (place_beside(from, name, path))
        return nidsd_snort_keep(import, nidsd_slice_text(path));
    nidsd_error_set(import->err, NIDSD_ERR_INVALID, "the file's name is empty or too long");
    return NULL;
}

char *nidsd_snort_read_file(struct nidsd_snort_import *import, const char *path, size_t *length)
{
    if (++import->files_read > MAX_FILES) {
        nidsd_error_set(import->err, NIDSD_ERR_INVALID, "more than %d included files", MAX_FILES);
        return NULL;
    }
    if (!nidsd_check_stored(path, import->err))
        return NULL;
    char *text = nidsd_read_text_file(path, MAX_BYTES, length, import->err);
    if (!text || nidsd_snort_spend(import, *length))
        return text;
    free(text);
    return NULL;
}

static bool has_name(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

static bool add_rule_path(struct nidsd_snort_import *import, const char *path)
{
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "rule-files.%zu", import->rule_paths++);
    return nidsd_config_set(import->settings, key, path, import->err);
}

bool nidsd_snort_include(struct nidsd_snort_import *import, const char *from,
                         struct nidsd_slice name)
{
    const char *path = nidsd_snort_locate(import, from, name);
    if (!path)
        return false;
    if (has_name(path, "*.@(tar|tar.gz|tgz)") || strchr(path, '*'))
        return add_rule_path(import, path);
    bool is_rule_file = has_name(path, "*.rules?(.gz)");
    import->texts->names_rules |= is_rule_file;
    if (is_rule_file && import->without_rules && access(path, F_OK) != 0)
        return true;
    if (import->nesting == MAX_NESTING)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID,
                               "includes are nested more than %d deep, or a file includes itself",
                               MAX_NESTING);
    size_t length;
    char *text = nidsd_snort_read_file(import, path, &length);
    import->nesting++;
    bool done = text && nidsd_snort_read_conf(import, path, nidsd_slice_of(text, length));
    import->nesting--;
    free(text);
    return done;
}

enum conversion {
    AS_GIVEN,
    AS_PCRE_LIMIT,
    AS_FILTER_FILE,
    AS_CHECKSUM_MODE,
    AS_ORDER,
};

static const struct option {
    const char *in_conf;
    const char *in_lua;
    const char *key;
    enum conversion conversion;
} options[] = {
    { "config logdir", "output.logdir", "default-log-dir", AS_GIVEN },
    { "config bpf_file", "packets.bpf_file", "bpf-filter", AS_FILTER_FILE },
    { "config checksum_mode", "network.checksum_eval", "stream.checksum-validation",
      AS_CHECKSUM_MODE },
    { "config tagged_packet_limit", "output.tagged_packet_limit", "packet-log.tagged-packet-limit",
      AS_GIVEN },
    { "config order", "alerts.order", "action-order", AS_ORDER },
    { "config pcre_match_limit", "detection.pcre_match_limit", "pcre.match-limit", AS_PCRE_LIMIT },
    { "config pcre_match_limit_recursion", "detection.pcre_match_limit_recursion",
      "pcre.match-limit-recursion", AS_PCRE_LIMIT },
};

static bool set_order(struct nidsd_snort_import *import, const char *list, char *words)
{
    size_t place = 0;
    while (words) {
        const char *word = strsep(&words, " \t,");
        if (nidsd_text_choice(nidsd_slice_text(word), "pass|drop|reject|alert") < 0)
            continue;
        char key[NIDSD_KEY_SIZE];
        snprintf(key, sizeof(key), "%s.%zu", list, place++);
        if (!nidsd_config_set(import->settings, key, word, import->err))
            return false;
    }
    return true;
}

static bool apply(struct nidsd_snort_import *import, const char *from, const char *name,
                  const struct option *option, struct nidsd_slice value)
{
    char text[PATH_MAX];
    snprintf(text, sizeof(text), "%.*s", (int)nidsd_min(value.length, sizeof(text)),
             nidsd_slice_chars(value));
    switch (option->conversion) {
    case AS_FILTER_FILE: {
        const char *path = nidsd_snort_locate(import, from, value);
        return path && nidsd_check_stored(path, import->err) &&
               nidsd_filter_file_apply(path, import->settings, import->err);
    }
    case AS_CHECKSUM_MODE:
        /* The stock value is "all", under which a host with checksum offload sees nothing. */
        if (strstr(text, "none") || strstr(text, "notcp"))
            return nidsd_config_set(import->settings, option->key, "no", import->err);
        return nidsd_snort_ignore(import, name, NULL);
    case AS_ORDER:
        return set_order(import, option->key, text);
    case AS_PCRE_LIMIT:
        /* In Snort, these stand for no limit. */
        if (nidsd_text_choice(value, "-1|0") >= 0)
            return nidsd_snort_ignore(import, name, NULL);
        break;
    case AS_GIVEN:
        break;
    }
    return nidsd_config_set(import->settings, option->key, text, import->err);
}

bool nidsd_snort_option(struct nidsd_snort_import *import, const char *from, const char *name,
                        struct nidsd_slice value)
{
    struct nidsd_nearest nearest = { .word = nidsd_slice_text(name) };
    nidsd_nearest_offer(&nearest, "config classification");
    nidsd_nearest_offer(&nearest, "config reference");
    for (const struct option *option = options; option < options + NIDSD_COUNT_OF(options);
         option++) {
        if (strcmp(name, option->in_conf) == 0 || strcmp(name, option->in_lua) == 0)
            return apply(import, from, name, option, value);
        nidsd_nearest_offer(&nearest, option->in_conf);
        nidsd_nearest_offer(&nearest, option->in_lua);
    }
    return nidsd_snort_ignore(import, name, nearest.best);
}
