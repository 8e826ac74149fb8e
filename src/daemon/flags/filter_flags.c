#include "daemon/flags/filter_flags.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/filter.h"
#include "capture/live/live.h"
#include "daemon/settings/config.h"
#include "daemon/text/text_file.h"
#include "daemon/text/text_stream.h"

enum {
    LONGEST_FILTER_FILE = 1 << 20
};

static void add_word(struct nidsd_slice word, FILE *out)
{
    if (word.length)
        fprintf(out, "%s%.*s", ftell(out) ? " " : "", (int)word.length, nidsd_slice_chars(word));
}

static bool add_file(const char *path, FILE *out, struct nidsd_error *err)
{
    size_t length;
    char *text = nidsd_read_text_file(path, LONGEST_FILTER_FILE, &length, err);
    if (!text)
        return false;
    struct nidsd_slice rest = nidsd_slice_of(text, length);
    while (rest.length) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        line = nidsd_slice_trim(nidsd_slice_split(&line, '#'));
        line.length -= line.length && line.data[line.length - 1] == '\\';
        add_word(nidsd_slice_trim(line), out);
    }
    free(text);
    return true;
}

static bool store(const char *const *words, size_t count, const char *file,
                  struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_json expression = { 0 };
    FILE *out = nidsd_text_stream_open(&expression);
    if (!out)
        return nidsd_error_memory(err);
    for (size_t i = 0; i < count; i++)
        add_word(nidsd_slice_text(words[i]), out);
    bool ok = !file || add_file(file, out, err);
    if (!nidsd_text_stream_close(out, &expression))
        ok = nidsd_error_memory(err);
    ok = ok && nidsd_config_set(settings, "bpf-filter", expression.data, err);
    nidsd_json_release(&expression);
    return ok;
}

bool nidsd_filter_file_apply(const char *path, struct nidsd_settings *settings,
                             struct nidsd_error *err)
{
    return store(NULL, 0, path, settings, err);
}

bool nidsd_filter_flags_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                              struct nidsd_error *err)
{
    if ((flags->filter_words.count || flags->filter_file) &&
        !store(flags->filter_words.items, flags->filter_words.count, flags->filter_file, settings,
               err))
        return false;
    const char *expression = nidsd_config_text(settings, NIDSD_CONFIG_FILTER);
    if (!*expression)
        return true;
    const char *look_alike = nidsd_text_look_alike(nidsd_slice_text(expression), NULL);
    if (look_alike)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the filter '%.80s' has %s", expression,
                               look_alike);
    if (!nidsd_filter_check_size(expression, err))
        return flags->filter_file && nidsd_error_prefix(err, "%s", flags->filter_file);
    struct nidsd_filter *trial = nidsd_filter_new(expression, NIDSD_LINKTYPE_ETHERNET, err);
    bool compiles = trial != NULL;
    nidsd_filter_free(trial);
    if (!compiles && err->code != NIDSD_ERR_MEMORY && flags->filter_words.count &&
        flags->inputs.count)
        nidsd_error_prefix(err, "put -r before each capture, or mend the filter");
    return compiles;
}
