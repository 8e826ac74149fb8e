/* Snort 3's tests of an HTTP message as a whole. */
#include "base/text.h"
#include "proto/http/transaction.h"
#include "ruleset/comparison.h"

#define VERSION_NAMES "0.9|1.0|1.1|other|malformed|2.0|3.0"

/* Their positions above. The last two there are never a version of HTTP/1's start line. */
enum {
    SIMPLE,
    OTHER_VERSION = 3,
    MALFORMED_VERSION,
    VERSION_2
};

typedef uint64_t measure_fn(const struct nidsd_match *match, enum nidsd_direction direction);

struct message_test {
    measure_fn *measure;
    struct nidsd_comparison comparison;
    bool of_request;
};

static struct nidsd_slice header_lines(const struct nidsd_match *match,
                                       enum nidsd_direction direction)
{
    struct nidsd_slice lines;
    bool found =
        nidsd_field_read(match->parser, match->tx, direction, "http.header.raw", 0, &lines);
    return found ? lines : nidsd_slice_text("");
}

static uint64_t count_headers(const struct nidsd_match *match, enum nidsd_direction direction)
{
    uint64_t count = 0;
    for (struct nidsd_slice rest = header_lines(match, direction); rest.length;) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        /* A pseudo-header of HTTP/2 stands for a part of the start line. */
        bool is_pseudo = match->flow->app_id != NIDSD_APP_HTTP && nidsd_slice_starts(line, ":");
        count += line.length && !nidsd_is_space(line.data[0]) && !is_pseudo;
    }
    return count;
}

/* A request lists its cookies; a response has a header for each. */
static uint64_t count_cookies(const struct nidsd_match *match, enum nidsd_direction direction)
{
    bool in_request = direction == NIDSD_TO_SERVER;
    uint64_t count = 0;
    for (struct nidsd_slice rest = header_lines(match, direction); rest.length;) {
        struct nidsd_slice value = nidsd_slice_split(&rest, '\n');
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&value, ':'));
        if (!nidsd_slice_is_nocase(name, in_request ? "cookie" : "set-cookie"))
            continue;
        count += !in_request;
        while (in_request && value.length)
            count += nidsd_slice_trim(nidsd_slice_split(&value, ';')).length != 0;
    }
    return count;
}

static uint64_t version_bit(const struct nidsd_match *match, enum nidsd_direction direction)
{
    if (match->flow->app_id != NIDSD_APP_HTTP)
        return 1U << VERSION_2;
    const struct nidsd_http_tx *tx = nidsd_http_tx_of(match->tx);
    if (tx->simple)
        return 1U << SIMPLE;
    struct nidsd_slice word = nidsd_http_word(&tx->messages[direction], NIDSD_HTTP_PROTOCOL);
    struct nidsd_slice number = nidsd_slice_after(word, strlen("HTTP/"));
    if (!nidsd_slice_starts(word, "HTTP/") || number.length != strlen("1.1") ||
        !nidsd_is_digit(number.data[0]) || number.data[1] != '.' || !nidsd_is_digit(number.data[2]))
        return 1U << MALFORMED_VERSION;
    int version = nidsd_text_choice(number, VERSION_NAMES);
    return 1U << (version > SIMPLE && version < OTHER_VERSION ? version : OTHER_VERSION);
}

static bool match_message(const void *data, struct nidsd_match *match)
{
    const struct message_test *test = data;
    enum nidsd_direction direction = test->of_request ? NIDSD_TO_SERVER : match->direction;
    /* Not every transaction of HTTP/2 is a message. */
    if (match->flow->app_id != NIDSD_APP_HTTP && header_lines(match, direction).length == 0)
        return false;
    return nidsd_comparison_holds(&test->comparison, test->measure(match, direction));
}

static bool add_test(struct nidsd_draft *draft, struct nidsd_slice parameters,
                     struct message_test *test)
{
    while (parameters.length) {
        struct nidsd_slice item = nidsd_value_item(&parameters);
        int choice = nidsd_text_choice(item, "request|with_header|with_body|with_trailer");
        if (choice < 0)
            return nidsd_draft_bad_value(draft, item);
        test->of_request |= choice == 0;
    }
    const struct nidsd_buffer *headers =
        nidsd_draft_field_buffer(draft, nidsd_slice_text("http.header.raw"));
    return headers && nidsd_draft_tests_field(draft, headers) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_message, test, sizeof(*test));
}

static bool parse_count(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct message_test test = { *(measure_fn *const *)draft->keyword->argument };
    struct nidsd_slice range = nidsd_value_item(&value);
    return nidsd_comparison_parse(draft, range, UINT16_MAX, NULL, &test.comparison) &&
           add_test(draft, value, &test);
}

static bool parse_versions(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct message_test test = { version_bit, { .negated = true } };
    struct nidsd_slice list = nidsd_value_item(&value);
    nidsd_value_unquote(&list);
    do {
        struct nidsd_slice word = nidsd_value_word(&list);
        int version = nidsd_text_choice(word, VERSION_NAMES);
        if (version < 0)
            return nidsd_draft_bad_value(draft, word);
        test.comparison.mask |= 1U << version;
    } while (list.length);
    if (!(test.comparison.mask & ((2U << VERSION_2) - 1)))
        return nidsd_draft_unsupported(draft, "HTTP/3 is not supported");
    return add_test(draft, value, &test);
}

const struct nidsd_keyword nidsd_keywords_snort_http_test[] = {
    { "http_num_headers", "Compare the number of headers", "http_num_headers:>100;", parse_count,
      NIDSD_VALUE_REQUIRED, &(measure_fn *const){ count_headers } },
    { "http_num_cookies", "Compare the number of cookies", "http_num_cookies:>20,request;",
      parse_count, NIDSD_VALUE_REQUIRED, &(measure_fn *const){ count_cookies } },
    { "http_version_match", "Test for any of several versions",
      "http_version_match:\"0.9 1.0 other malformed\";", parse_versions },
    { 0 },
};
