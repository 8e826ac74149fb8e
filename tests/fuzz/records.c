#include "tests/fuzz/records.h"

#include <jansson.h>

#include "base/hash.h"
#include "tests/support/fuzz.h"

void fuzz_check_json(struct nidsd_slice lines)
{
    fuzz_require(lines.length && lines.data[lines.length - 1] == '\n');
    while (lines.length) {
        struct nidsd_slice line = nidsd_slice_split(&lines, '\n');
        json_error_t error;
        json_t *record = json_loadb(nidsd_slice_chars(line), line.length,
                                    JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
        /* JSON allows such a key, and only Jansson does not. */
        if (!record && json_error_code(&error) == json_error_null_byte_in_key)
            continue;
        if (!json_is_object(record)) {
            fprintf(stderr, "%s: %.*s\n", error.text, NIDSD_SLICE_ARGS(line));
            abort();
        }
        json_decref(record);
    }
}

void *fuzz_copy(struct nidsd_slice bytes)
{
    return memcpy(malloc(bytes.length ? bytes.length : 1), nidsd_slice_chars(bytes), bytes.length);
}

void fuzz_read(struct nidsd_slice bytes)
{
    volatile uint64_t sum = nidsd_hash_bytes(0, bytes);
    (void)sum;
}
