#include "matchers/matcher.h"

#include "base/error.h"
#include "base/text.h"

extern const struct nidsd_matcher_ops nidsd_matcher_hyperscan;

/* The first is the default. */
static const struct nidsd_matcher_ops *const matchers[] = {
    &nidsd_matcher_hyperscan,
};

const struct nidsd_matcher_ops *nidsd_matcher_find(const char *name, struct nidsd_error *err)
{
    struct nidsd_slice wanted = nidsd_slice_text(name);
    for (size_t i = 0; i < NIDSD_COUNT_OF(matchers); i++) {
        if (nidsd_text_choice(wanted, matchers[i]->names) >= 0)
            return matchers[i];
    }
    /* Suricata's names for matchers that this build lacks select the default. */
    if (nidsd_text_choice(wanted, "auto|ac|ac-ks|ac-bs") >= 0)
        return matchers[0];
    nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not a matcher; use auto or hyperscan",
                    NIDSD_SLICE_ARGS(wanted));
    return NULL;
}
