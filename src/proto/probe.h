/* Help for a protocol's probe(). */
#pragma once

#include "proto/protocol.h"

/* "found" if the data starts with one of the words ("a|b"), in any case; else MAYBE or NO. */
static inline enum nidsd_probe_result nidsd_probe_words(struct nidsd_slice data, const char *words,
                                                        enum nidsd_probe_result found)
{
    enum nidsd_probe_result result = NIDSD_PROBE_NO;
    for (struct nidsd_slice rest = nidsd_slice_text(words); rest.length;) {
        struct nidsd_slice word = nidsd_slice_split(&rest, '|');
        if (!nidsd_slice_equal_nocase(nidsd_slice_first(data, word.length),
                                      nidsd_slice_first(word, data.length)))
            continue;
        if (data.length >= word.length)
            return found;
        result = NIDSD_PROBE_MAYBE;
    }
    return result;
}
