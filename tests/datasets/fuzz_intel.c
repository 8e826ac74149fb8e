/* The reader of indicator files. The first byte chooses the cutting, and whether a header leads. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "datasets/intel.h"
#include "tests/datasets/memory_files.h"

static const char header[] = "#fields\tindicator\tindicator_type\tmeta.source\tmeta.do_notice\n";

static void ignore_remark(void *user, const char *text)
{
}

static void look_up(const struct nidsd_intel *intel, struct nidsd_slice value)
{
    for (enum nidsd_intel_type type = 0; type < NIDSD_INTEL_TYPES; type++) {
        struct nidsd_intel_hits hits;
        nidsd_intel_find(intel, type, value, &hits);
        if (hits.count && !nidsd_intel_has(intel, type))
            abort();
        for (size_t i = 0; i < hits.count; i++) {
            size_t sources = 0;
            for (const struct nidsd_intel_item *item = hits.items[i]; item; item = item->next) {
                if (++sources > NIDSD_MAX_INTEL_SOURCES || item->type >= NIDSD_INTEL_TYPES)
                    abort();
            }
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct nidsd_json text = { 0 };
    nidsd_json_raw(&text, header, data[0] & 0x80 ? strlen(header) : 0);
    nidsd_json_raw(&text, data + 1, size - 1);
    struct memory_file file = { nidsd_slice_of(text.data, text.length), 1 + (data[0] & 0x7f) };
    struct nidsd_source source = { memory_file_read, &file, .name = "fuzz", .size_limit = 1 << 20 };
    struct nidsd_intel intel = { .seed = 1 };
    struct nidsd_error err;
    nidsd_intel_load(&intel, &source, ignore_remark, NULL, &err);
    for (struct nidsd_slice rest = file.bytes; rest.length;) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        look_up(&intel, nidsd_slice_split(&line, '\t'));
    }
    nidsd_intel_release(&intel);
    nidsd_json_release(&text);
    return 0;
}
