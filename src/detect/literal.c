#include "detect/literal.h"

#include <stdlib.h>

#include "base/hash.h"
#include "detect/prefetch.h"

/* Scores are in bits: roughly, how surprising it is to find the literal. */
enum {
    GRAM = 4,
    ENOUGH = 64,         /* more makes no difference */
    WORTH_A_SCAN = 11,   /* in a long buffer, a commoner literal costs more than it saves */
    SAFE_TO_SCAN = 28,   /* from here on, a look-up saves nothing in a buffer that is scanned */
    AUTHORS_CHOICE = 20, /* fast_pattern */
    FIXED_PLACE = 10,
    LONG_BUFFER = -6,
    WEAK_BUFFER = -40,
    PAYLOAD_OF_TX = -16,
    PER_DOUBLING_OF_RULES = -4,
    NOT_FIXED = INT32_MIN,
};

/* Protocol boilerplate: a literal made of it turns up in most flows, however long it is. */
static const char everyday_text[] =
    "GET / HTTP/1.1\r\nHost: www.\r\nPOST /index.html HTTP/1.0\r\nHTTP/1.1 200 OK\r\nUser-Agent: "
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/ "
    "Safari/ Firefox/ Mozilla/4.0 (compatible; MSIE \r\nAccept: */*\r\nAccept-Language: en-US\r\n"
    "Accept-Encoding: gzip, deflate\r\nConnection: keep-alive\r\nConnection: close\r\nReferer: "
    "http://https://\r\nCookie: \r\nSet-Cookie: \r\nCache-Control: no-cache\r\nPragma: \r\nDate: "
    "\r\nServer: \r\nLast-Modified: \r\nExpires: \r\nContent-Length: \r\nContent-Type: text/html; "
    "charset=utf-8\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Type: image/"
    "jpeg image/png image/gif application/octet-stream application/json\r\nContent-Disposition: "
    "form-data; name=\"\r\nTransfer-Encoding: chunked\r\n\r\n<!DOCTYPE html><html><head><title>"
    "</title><meta content=\"<script type=\"text/javascript\" src=\"</script></head><body><div "
    "class=\"</div><a href=\"<img style=\" width=\" height=\"</body></html> function(){ var return "
    "this. document. window. .length .com .net .org .php? .html"
    "\r\nHost\r\nConnection\r\nUser-Agent\r\nAccept\r\nContent-Type\r\nContent-Length\r\n\r\n";

static size_t gram_at(const uint8_t *bytes)
{
    uint32_t gram = 0;
    for (size_t i = 0; i < GRAM; i++)
        gram = gram << 8 | nidsd_lower(bytes[i]);
    return nidsd_hash_word(0, gram) % NIDSD_GRAM_BITS;
}

static size_t popularity_slot(const struct nidsd_needle *needle)
{
    return nidsd_hash_bytes(0, nidsd_slice_of(needle->bytes, needle->length)) %
           NIDSD_POPULARITY_SLOTS;
}

static const struct nidsd_content *required_content(const struct nidsd_step *step)
{
    const unsigned flags = NIDSD_STEP_CONTENT | NIDSD_STEP_FINDS;
    return (step->flags & flags) == flags ? step->data : NULL;
}

struct nidsd_literal_chooser *nidsd_literal_chooser_new(const struct nidsd_rules *rules)
{
    struct nidsd_literal_chooser *chooser = calloc(1, sizeof(*chooser));
    if (!chooser)
        return NULL;
    for (size_t i = 0; i + GRAM < sizeof(everyday_text); i++)
        nidsd_bit_set(chooser->everyday_grams, gram_at((const uint8_t *)everyday_text + i));
    for (size_t i = 0; i < nidsd_rules_count(rules); i++) {
        const struct nidsd_rule *rule = nidsd_rules_at(rules, i);
        nidsd_prefetch_rule(rules, i);
        for (size_t j = 0; j < rule->section_count; j++) {
            for (size_t k = 0; k < rule->sections[j].step_count; k++) {
                const struct nidsd_content *content = required_content(&rule->sections[j].steps[k]);
                uint16_t *count =
                    content ? &chooser->popularity[popularity_slot(&content->needle)] : NULL;
                if (count && *count < UINT16_MAX)
                    ++*count;
            }
        }
    }
    return chooser;
}

static int surprise_at(const struct nidsd_literal_chooser *chooser, const uint8_t *bytes, size_t at)
{
    if (at && bytes[at] == bytes[at - 1] &&
        (bytes[at] == 0 || (at > 1 && bytes[at] == bytes[at - 2])))
        return 0;
    if (at + 1 >= GRAM && nidsd_bit_test(chooser->everyday_grams, gram_at(bytes + at + 1 - GRAM)))
        return 0;
    return (int)nidsd_byte_rarity(bytes[at]);
}

/* Cuts *bytes to its rarest part, and returns that part's score. */
static int keep_rarest(const struct nidsd_literal_chooser *chooser, struct nidsd_slice *bytes)
{
    size_t width = nidsd_min(bytes->length, NIDSD_MAX_LITERAL);
    int score = 0;
    int best = -1;
    size_t best_end = 0;
    for (size_t at = 0; at < bytes->length; at++) {
        score += surprise_at(chooser, bytes->data, at);
        if (at >= width)
            score -= surprise_at(chooser, bytes->data, at - width);
        if (at + 1 >= width && score > best) {
            best = score;
            best_end = at + 1;
        }
    }
    *bytes = nidsd_slice_of(bytes->data + best_end - width, width);
    return best < ENOUGH ? best : ENOUGH;
}

struct buffer_traits {
    bool is_long;
    bool is_body;
    bool weak;
};

static struct buffer_traits traits_of(const struct nidsd_buffer *buffer)
{
    struct buffer_traits traits = { .is_long = buffer->kind == NIDSD_BUFFER_PAYLOAD };
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        traits.is_body |= buffer->fields[app] && buffer->fields[app]->body;
        traits.weak |= buffer->fields[app] && buffer->fields[app]->weak;
    }
    traits.is_long |= traits.is_body;
    return traits;
}

/* Where the content must start, given where the step before it must have ended. */
static int64_t fixed_start(const struct nidsd_section *section, const struct nidsd_content *content,
                           int64_t cursor)
{
    if (section->exact_size == content->needle.length)
        return 0;
    if (content->start.variable || content->span.variable ||
        content->span.number != content->needle.length)
        return NOT_FIXED;
    if (content->flags & NIDSD_CONTENT_ABSOLUTE)
        return content->start.number;
    int64_t start = cursor + content->start.number;
    return cursor == NOT_FIXED || start < 0 || start > INT32_MAX / 2 ? NOT_FIXED : start;
}

static bool ends_buffer(const struct nidsd_section *section, size_t index)
{
    const struct nidsd_content *content = section->steps[index].data;
    return (content->flags & NIDSD_CONTENT_ENDS_WITH) ||
           (index + 1 < section->step_count &&
            (section->steps[index + 1].flags & NIDSD_STEP_AT_END));
}

struct choice {
    struct nidsd_literal literal;
    int score;
};

static struct choice rate(const struct nidsd_literal_chooser *chooser,
                          const struct nidsd_section *section, const struct nidsd_content *content,
                          struct buffer_traits traits, int64_t place)
{
    const struct nidsd_needle *needle = &content->needle;
    struct nidsd_slice whole = nidsd_slice_of(needle->bytes, needle->length);
    struct choice choice = { { NIDSD_LITERAL_SCAN, section, whole, needle->nocase } };
    choice.score = keep_rarest(chooser, &choice.literal.bytes);
    bool scannable = !traits.is_long || (needle->length >= 2 && choice.score >= WORTH_A_SCAN);
    bool good_as_it_is = traits.is_long && needle->length >= 4 && choice.score >= SAFE_TO_SCAN;
    if (place != NOT_FIXED && !good_as_it_is) {
        choice.literal = (struct nidsd_literal){ NIDSD_LITERAL_LOOKUP, section, whole,
                                                 needle->nocase, (int32_t)place };
        choice.score += FIXED_PLACE;
    } else if (!scannable) {
        choice.literal.use = NIDSD_LITERAL_NONE;
    }
    unsigned sharers = chooser->popularity[popularity_slot(needle)];
    choice.score += PER_DOUBLING_OF_RULES * (31 - __builtin_clz(sharers | 1));
    choice.score += (content->flags & NIDSD_CONTENT_FAST_PATTERN) && choice.score >= SAFE_TO_SCAN
                        ? AUTHORS_CHOICE
                        : 0;
    choice.score += (traits.is_long ? LONG_BUFFER : 0) + (traits.weak ? WEAK_BUFFER : 0);
    return choice;
}

static void consider_section(const struct nidsd_literal_chooser *chooser,
                             const struct nidsd_section *section, int bias, bool may_look_up,
                             struct choice *best)
{
    struct buffer_traits traits = traits_of(section->buffer);
    int64_t cursor = 0;
    for (size_t i = 0; i < section->step_count; i++) {
        const struct nidsd_content *content = required_content(&section->steps[i]);
        if (!content) {
            cursor = section->steps[i].flags & NIDSD_STEP_JUMPS ? NOT_FIXED : cursor;
            continue;
        }
        int64_t place = fixed_start(section, content, cursor);
        cursor = place == NOT_FIXED ? NOT_FIXED : place + content->needle.length;
        if (place == NOT_FIXED && !traits.is_body && ends_buffer(section, i))
            place = -(int64_t)content->needle.length;
        struct choice choice =
            rate(chooser, section, content, traits, may_look_up ? place : NOT_FIXED);
        choice.score += bias;
        if (choice.literal.use != NIDSD_LITERAL_NONE && choice.score > best->score)
            *best = choice;
    }
}

struct nidsd_literal nidsd_literal_choose(const struct nidsd_literal_chooser *chooser,
                                          const struct nidsd_rule *rule, bool may_look_up)
{
    struct choice best = { .score = INT32_MIN };
    for (size_t i = 0; i < rule->section_count; i++) {
        const struct nidsd_section *section = &rule->sections[i];
        bool is_payload = section->buffer->kind == NIDSD_BUFFER_PAYLOAD;
        if ((!is_payload && section->buffer->kind != NIDSD_BUFFER_FIELD) ||
            section->absence != NIDSD_ABSENCE_FAILS || section->direction == NIDSD_TO_SERVER)
            continue;
        int bias = is_payload && rule->phase == NIDSD_PHASE_TX ? PAYLOAD_OF_TX : 0;
        /* Beside a body, the payload is the whole message, whose edges are not a chunk's. */
        bool has_places = !is_payload || !nidsd_rule_has_body(rule);
        consider_section(chooser, section, bias, may_look_up && has_places, &best);
    }
    return best.literal;
}

struct nidsd_literal nidsd_literal_to_scan(const struct nidsd_literal_chooser *chooser,
                                           const struct nidsd_section *section)
{
    struct choice best = { .score = INT32_MIN };
    consider_section(chooser, section, 0, false, &best);
    return best.literal;
}
