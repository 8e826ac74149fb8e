/* The decoding of text files, and the reader of rule archives. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "daemon/encoding.h"
#include "daemon/rules/rule_archive.h"

static bool check_text(void *user, enum nidsd_text_kind kind, const char *name,
                       struct nidsd_slice text, struct nidsd_error *err)
{
    if (nidsd_slice_find(text, '\r') < text.length)
        abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_error err;
    struct nidsd_json text = { 0 };
    size_t raw_line;
    nidsd_json_raw(&text, data, size);
    if (nidsd_encoding_normalise(&text, &raw_line, &err))
        check_text(NULL, NIDSD_TEXT_RULES, "fuzz", nidsd_slice_of(text.data, text.length), &err);
    nidsd_json_release(&text);
    nidsd_rule_archive_read("fuzz", nidsd_slice_of(data, size), 1 << 20, check_text, NULL, &err);
    return 0;
}
