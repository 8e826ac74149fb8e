#include "ruleset/comparison.h"

#include "base/text.h"

typedef bool named_number(struct nidsd_slice name, uint64_t *value);

static bool read_number(struct nidsd_slice text, named_number *named, uint64_t *value)
{
    text = nidsd_slice_trim(text);
    return nidsd_text_unsigned(text, 0, value) || nidsd_text_size(text, value) ||
           (named && named(text, value));
}

static bool strip(struct nidsd_slice *text, const char *prefix)
{
    if (!nidsd_slice_starts(*text, prefix))
        return false;
    *text = nidsd_slice_trim(nidsd_slice_after(*text, strlen(prefix)));
    return true;
}

static bool read_mask(struct nidsd_slice text, struct nidsd_comparison *test)
{
    struct nidsd_slice mask = nidsd_slice_trim(nidsd_slice_split(&text, '='));
    test->negated = mask.length && mask.data[mask.length - 1] == '!';
    mask.length -= test->negated;
    bool ok = read_number(mask, NULL, &test->mask) && read_number(text, NULL, &test->low);
    test->high = test->low;
    return ok;
}

static bool read_range(struct nidsd_slice text, enum nidsd_dialect dialect,
                       struct nidsd_comparison *test)
{
    bool angles = nidsd_slice_find(text, '<') < text.length;
    struct nidsd_slice first = nidsd_slice_split(&text, angles ? '<' : '-');
    bool closed = angles ? dialect == NIDSD_DIALECT_SNORT3 && strip(&text, "=")
                         : dialect != NIDSD_DIALECT_SURICATA;
    if ((angles && !strip(&text, ">")) || !read_number(first, NULL, &test->low) ||
        !read_number(text, NULL, &test->high) || test->low > test->high)
        return false;
    if (closed)
        return true;
    return test->low++ < test->high--;
}

static bool read_test(struct nidsd_slice text, enum nidsd_dialect dialect, named_number *named,
                      struct nidsd_comparison *test)
{
    if (strip(&text, "&"))
        return read_mask(text, test);
    if (strip(&text, "<="))
        return read_number(text, named, &test->high);
    if (strip(&text, ">="))
        return read_number(text, named, &test->low);
    if (strip(&text, "<"))
        return read_number(text, named, &test->high) && test->high-- > 0;
    if (strip(&text, ">"))
        return read_number(text, named, &test->low) && test->low++ < UINT64_MAX;
    test->negated = strip(&text, "!");
    strip(&text, "=");
    if (!read_number(text, named, &test->low))
        return read_range(text, dialect, test);
    test->high = test->low;
    return true;
}

bool nidsd_comparison_parse(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                            named_number *named, struct nidsd_comparison *test)
{
    *test = (struct nidsd_comparison){ .high = most, .mask = UINT64_MAX };
    text = nidsd_slice_trim(text);
    nidsd_value_unquote(&text);
    if (!read_test(text, draft->dialect, named, test))
        return nidsd_draft_bad_value(draft, text);
    if (test->low > most || test->high > most)
        return nidsd_draft_invalid(draft, "'%.*s' goes above %llu", NIDSD_SLICE_ARGS(text),
                                   (unsigned long long)most);
    return true;
}

bool nidsd_size_comparison_parse(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                                 struct nidsd_comparison *test)
{
    if (!nidsd_comparison_parse(draft, text, most, NULL, test))
        return false;
    if (draft->dialect == NIDSD_DIALECT_SNORT2 && memmem(text.data, text.length, "<>", 2)) {
        test->low--;
        test->high++;
    }
    return true;
}

bool nidsd_comparison_parse_items(struct nidsd_draft *draft, struct nidsd_slice *rest,
                                  uint64_t most, struct nidsd_comparison *test)
{
    struct nidsd_slice whole = *rest;
    struct nidsd_slice sign = nidsd_value_item(rest);
    struct nidsd_slice text = nidsd_value_item(rest);
    if (nidsd_text_choice(sign, "<|<=|>|>=|=|==|!=") < 0)
        return nidsd_draft_bad_value(draft, whole);
    if (nidsd_slice_is(sign, "=="))
        sign.length--;
    return nidsd_rules_key(draft->rules, sign, text, &text, draft->err) &&
           nidsd_comparison_parse(draft, text, most, NULL, test);
}
