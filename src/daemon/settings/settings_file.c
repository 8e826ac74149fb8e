#include "daemon/settings/settings_file.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/text.h"
#include "daemon/settings/yaml_loader.h"
#include "daemon/snort/import.h"
#include "daemon/text/console.h"
#include "daemon/text/text_file.h"

enum language {
    UNKNOWN,
    YAML,
    CONF,
    LUA,
};

static enum language language_of_line(struct nidsd_slice line)
{
    if (nidsd_slice_starts(line, "%YAML"))
        return YAML;
    if (nidsd_slice_starts(line, "--"))
        return nidsd_slice_is(line, "---") || nidsd_slice_starts(line, "--- #") ? UNKNOWN : LUA;
    size_t length = 0;
    while (length < line.length && !strchr(" \t:=('\"#", line.data[length]))
        length++;
    struct nidsd_slice word = nidsd_slice_first(line, length);
    struct nidsd_slice rest = nidsd_slice_trim(nidsd_slice_after(line, length));
    if (!word.length || !rest.length)
        return UNKNOWN;
    if (rest.data[0] == ':')
        return YAML;
    if (nidsd_slice_is(word, "include") && strchr("'\"", rest.data[0]))
        return memmem(rest.data, rest.length, ".lua", strlen(".lua")) ? LUA : CONF;
    if (nidsd_text_choice(word, "alert|log|pass|drop|reject|sdrop|block") >= 0)
        return rest.data[0] == '=' ? LUA : CONF;
    if (strchr("=(", rest.data[0]) ||
        nidsd_text_choice(word, "local|function|if|for|require|dofile") >= 0)
        return LUA;
    return nidsd_snort_is_directive(word) ? CONF : UNKNOWN;
}

/* Anything may be called .conf, so there the first line that shows a language decides. */
static enum language language_of(const char *path, struct nidsd_slice text)
{
    if (fnmatch("*.y?(a)ml?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return YAML;
    if (fnmatch("*.lua?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return LUA;
    while (text.length) {
        enum language language = language_of_line(nidsd_slice_trim(nidsd_slice_split(&text, '\n')));
        if (language != UNKNOWN)
            return language;
    }
    return strstr(path, ".conf") ? CONF : YAML;
}

static bool load_snort(struct nidsd_settings *settings, const struct nidsd_flags *flags,
                       enum language language, struct nidsd_slice text, struct nidsd_error *err)
{
    struct nidsd_snort_import import = {
        .path = flags->settings_file,
        .settings = settings,
        .texts = flags->settings_texts,
        .without_rules = flags->only_these_rules,
        .err = err,
    };
    bool done = language == LUA ? nidsd_snort_read_lua(&import, text)
                                : nidsd_snort_read_conf(&import, import.path, text);
    const char *dialect = language == LUA ? "snort3" : "snort2";
    done = done && nidsd_settings_set(settings, "preferred-rule-dialect", dialect, err);
    if (done)
        nidsd_snort_warn(&import, flags->verbose);
    nidsd_snort_release(&import);
    return done;
}

bool nidsd_settings_file_load(struct nidsd_settings *settings, const struct nidsd_flags *flags,
                              struct nidsd_error *err)
{
    const char *path = flags->settings_file;
    size_t length;
    char *data = nidsd_read_text_file(path, NIDSD_MAX_SETTINGS_FILE, &length, err);
    if (!data)
        return false;
    struct nidsd_slice text = nidsd_slice_of(data, length);
    if (nidsd_slice_trim(text).length == 0)
        nidsd_note("%s is empty", path);
    enum language language = language_of(path, text);
    bool done = language == YAML ? nidsd_yaml_load_file(settings, path, text, err)
                                 : load_snort(settings, flags, language, text, err);
    free(data);
    return done;
}
