/* The decoding of text files, and the reader of rule archives. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "daemon/rules/rule_archive.h"
#include "daemon/text/encoding.h"
#include "tests/fuzz/records.h"

static bool check_text(void *user, enum nidsd_text_kind kind, const char *name,
                       struct nidsd_slice text, struct nidsd_error *err)
{
    if (nidsd_slice_find(text, '\r') < text.length)
        abort();
    return true;
}

static bool take_member(void *user, const void *bytes, size_t length)
{
    fuzz_read(nidsd_slice_of(bytes, length));
    size_t *total = user;
    *total += length;
    return *total < 1 << 20;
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

    struct nidsd_slice tar = nidsd_slice_of(data, size);
    size_t total = 0;
    struct nidsd_member_request request = { "rules/../list.txt", take_member, &total };
    if (nidsd_is_tar(tar)) {
        nidsd_rule_archive_read("fuzz", tar, 1 << 20, check_text, NULL, &err);
        nidsd_rule_archive_extract("fuzz", tar, &request, &err);
    }
    return 0;
}
