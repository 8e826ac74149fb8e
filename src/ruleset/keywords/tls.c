/* The TLS keywords that are no plain field. */
#include <time.h>

#include "base/text.h"
#include "proto/app.h"
#include "proto/tls/tls.h"
#include "ruleset/keyword.h"

enum {
    NS_PER_SECOND = 1000000000,
    FINGERPRINT_LENGTH = 3 * NIDSD_SHA1_SIZE - 1,
    LONGEST_DATE = 32,
};

static const struct nidsd_tls_side *sender(const struct nidsd_match *match)
{
    return &nidsd_tls_session(match->parser)->sides[match->direction];
}

static bool add_hello_check(struct nidsd_draft *draft, nidsd_check_fn *match, const void *data,
                            size_t size)
{
    return nidsd_draft_stage(draft, NIDSD_APP_TLS, NIDSD_TLS_CLIENT_HELLO_DONE,
                             NIDSD_TLS_SERVER_HELLO) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match, data, size);
}

/* Versions and states. */

#define VERSION_NAMES "sslv2|sslv3|tls1.0|tls1.1|tls1.2|tls1.3"
#define STATE_NAMES "client_hello|server_hello|client_keyx|server_keyx|unknown"

/* A bit for the position of each word in a list. */
struct word_set {
    unsigned plain;
    unsigned negated;
};

static bool parse_words(struct nidsd_draft *draft, struct nidsd_slice value, const char *names,
                        struct word_set *set)
{
    *set = (struct word_set){ 0 };
    struct nidsd_slice rest = value;
    nidsd_value_unquote(&rest);
    do {
        size_t length = nidsd_min(nidsd_slice_find(rest, ','), nidsd_slice_find(rest, '|'));
        struct nidsd_slice word = nidsd_slice_trim(nidsd_slice_first(rest, length));
        rest = nidsd_slice_after(rest, length + 1);
        unsigned *bits = nidsd_value_negated(&word) ? &set->negated : &set->plain;
        int choice = nidsd_text_choice(word, names);
        if (choice < 0)
            return nidsd_draft_bad_value(draft, value);
        *bits |= 1U << choice;
    } while (rest.length);
    return true;
}

/* The bit of its position in VERSION_NAMES, where drafts count as 1.3; 0 if it has none. */
static unsigned version_bit(uint16_t version)
{
    if (version == NIDSD_SSL_2)
        return 1;
    if (!nidsd_tls_version_known(version))
        return 0;
    return 2U << (nidsd_min(version, NIDSD_TLS_1_3) - NIDSD_SSL_3);
}

static bool match_versions(const void *data, struct nidsd_match *match)
{
    const struct word_set *set = data;
    unsigned bit = version_bit(sender(match)->version);
    if (set->negated)
        return bit && !(bit & set->negated);
    return bit & set->plain;
}

static bool parse_ssl_version(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct word_set set;
    return parse_words(draft, value, VERSION_NAMES, &set) &&
           add_hello_check(draft, match_versions, &set, sizeof(set));
}

static bool match_exact_version(const void *data, struct nidsd_match *match)
{
    return sender(match)->version == *(const uint64_t *)data;
}

static bool parse_version(struct nidsd_draft *draft, struct nidsd_slice value)
{
    nidsd_value_unquote(&value);
    int minor = nidsd_text_choice(value, "1.0|1.1|1.2|1.3");
    if (minor >= 0) {
        struct word_set set = { .plain = version_bit(NIDSD_TLS_1_0 + minor) };
        return add_hello_check(draft, match_versions, &set, sizeof(set));
    }
    uint64_t number;
    if (!nidsd_slice_starts_nocase(value, "0x") || !nidsd_text_unsigned(value, 16, &number) ||
        number > UINT16_MAX)
        return nidsd_draft_bad_value(draft, value);
    return add_hello_check(draft, match_exact_version, &number, sizeof(number));
}

static bool match_state(const void *data, struct nidsd_match *match)
{
    const struct word_set *set = data;
    unsigned step = nidsd_tls_session(match->parser)->step;
    return (set->plain & step) || (set->negated & ~step);
}

static bool parse_state(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct word_set set;
    if (!parse_words(draft, value, STATE_NAMES, &set))
        return false;
    if (set.plain & (NIDSD_TLS_STEP_CLIENT_KEYS | NIDSD_TLS_STEP_SERVER_KEYS))
        draft->rule.flags |= NIDSD_RULE_RETRIED;
    return add_hello_check(draft, match_state, &set, sizeof(set));
}

/* The validity of the server's certificate. */

/* In seconds since 1970, with both ends included. */
struct period {
    int64_t first;
    int64_t last;
};

static bool is_within(int64_t time, const struct period *period)
{
    return time >= period->first && time <= period->last;
}

static bool match_not_before(const void *data, struct nidsd_match *match)
{
    return sender(match)->has_leaf && is_within(sender(match)->leaf.not_before, data);
}

static bool match_not_after(const void *data, struct nidsd_match *match)
{
    return sender(match)->has_leaf && is_within(sender(match)->leaf.not_after, data);
}

static int64_t packet_time(const struct nidsd_match *match)
{
    return (int64_t)(match->packet->time_ns / NS_PER_SECOND);
}

static bool match_expired(const void *data, struct nidsd_match *match)
{
    return sender(match)->has_leaf && packet_time(match) > sender(match)->leaf.not_after;
}

static bool match_valid(const void *data, struct nidsd_match *match)
{
    const struct nidsd_certificate *leaf = &sender(match)->leaf;
    return sender(match)->has_leaf &&
           is_within(packet_time(match), &(struct period){ leaf->not_before, leaf->not_after });
}

/* A bare number is seconds since 1970, not a year. */
static bool read_date(struct nidsd_slice value, int64_t *time)
{
    static const char *const formats[] = {
        "%Y-%m",       "%Y-%m-%d",       "%Y-%m-%d %H",       "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S",
    };
    value = nidsd_slice_trim(value);
    if (nidsd_text_signed(value, time))
        return true;
    char text[LONGEST_DATE + 1] = "";
    if (value.length > LONGEST_DATE)
        return false;
    memcpy(text, nidsd_slice_chars(value), value.length);
    for (size_t i = 0; i < NIDSD_COUNT_OF(formats); i++) {
        struct tm date = { .tm_mday = 1 };
        if (strptime(text, formats[i], &date) == text + value.length) {
            *time = timegm(&date);
            return true;
        }
    }
    return false;
}

static bool read_period(struct nidsd_slice value, struct period *period)
{
    *period = (struct period){ INT64_MIN, INT64_MAX };
    if (nidsd_slice_starts(value, "<"))
        return read_date(nidsd_slice_after(value, 1), &period->last);
    if (nidsd_slice_starts(value, ">"))
        return read_date(nidsd_slice_after(value, 1), &period->first);
    size_t mark = nidsd_slice_find(value, '<');
    if (!read_date(nidsd_slice_first(value, mark), &period->first))
        return false;
    period->last = period->first;
    struct nidsd_slice rest = nidsd_slice_after(value, mark);
    if (rest.length == 0)
        return true;
    return nidsd_slice_starts(rest, "<>") && read_date(nidsd_slice_after(rest, 2), &period->last) &&
           period->first <= period->last;
}

/* The keyword's argument points to its check. */
static bool parse_validity(struct nidsd_draft *draft, struct nidsd_slice value)
{
    nidsd_check_fn *const *match = draft->keyword->argument;
    struct period period = { 0 };
    if (draft->keyword->value == NIDSD_VALUE_REQUIRED && !read_period(value, &period))
        return nidsd_draft_bad_value(draft, value);
    return nidsd_draft_stage(draft, NIDSD_APP_TLS, NIDSD_NEVER, NIDSD_TLS_SERVER_CERT_DONE) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, *match, &period, sizeof(period));
}

/* The older forms of the certificate buffers. */

struct text_test {
    enum nidsd_tls_field field;
    struct nidsd_slice text;
    bool negated;
};

static bool match_text(const void *data, struct nidsd_match *match)
{
    const struct text_test *test = data;
    struct nidsd_slice value;
    if (!nidsd_tls_value(match->parser, test->field, match->direction, 0, &value))
        return false;
    bool found = test->field == NIDSD_TLS_FIELD_FINGERPRINT
                     ? nidsd_slice_equal_nocase(value, test->text)
                     : memmem(value.data, value.length, test->text.data, test->text.length) != NULL;
    return found != test->negated;
}

/* The keyword's argument points to its field. */
static bool parse_text(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct text_test test = {
        .field = *(const enum nidsd_tls_field *)draft->keyword->argument,
        .text = value,
    };
    test.negated = nidsd_value_negated(&test.text);
    if (!nidsd_value_unquote(&test.text) || test.text.length == 0 ||
        (test.field == NIDSD_TLS_FIELD_FINGERPRINT && test.text.length != FINGERPRINT_LENGTH))
        return nidsd_draft_bad_value(draft, value);
    test.text.data = nidsd_draft_keep(draft, test.text.data, test.text.length);
    const uint8_t *stages = nidsd_tls_fields[test.field].stage;
    return test.text.data && nidsd_draft_stage(draft, NIDSD_APP_TLS, stages[0], stages[1]) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_text, &test, sizeof(test));
}

static void apply_store(const void *data, struct nidsd_match *match)
{
    if (match->flow && match->flow->app && match->flow->app_id == NIDSD_APP_TLS)
        match->flow->app->state.to_store = 3;
}

static bool parse_store(struct nidsd_draft *draft, struct nidsd_slice value)
{
    draft->rules->steers_logs = true;
    nidsd_draft_want_field(draft, NIDSD_APP_TLS, "tls.certs");
    return nidsd_draft_effect(draft, apply_store, NULL, 0);
}

/* clang-format off */
const struct nidsd_keyword nidsd_keywords_tls[] = {
    { "tls.version", "Test the sender's TLS version", "tls.version:1.2;", parse_version },
    { "ssl_version", "Test for any of several SSL and TLS versions", "ssl_version:sslv2,sslv3;",
      parse_ssl_version },
    { "ssl_state", "Test the last step of the handshake", "ssl_state:client_hello;", parse_state },
    { "tls_cert_notbefore", "Compare the start of the server certificate's validity",
      "tls_cert_notbefore:2023-01-01<>2024-01-01;", parse_validity, NIDSD_VALUE_REQUIRED,
      &(nidsd_check_fn *const){ match_not_before } },
    { "tls_cert_notafter", "Compare the end of the server certificate's validity",
      "tls_cert_notafter:<2024-01-31T12:00;", parse_validity, NIDSD_VALUE_REQUIRED,
      &(nidsd_check_fn *const){ match_not_after } },
    { "tls_cert_expired", "Test that the server's certificate has expired", "tls_cert_expired;",
      parse_validity, NIDSD_VALUE_NONE, &(nidsd_check_fn *const){ match_expired } },
    { "tls_cert_valid", "Test that the server's certificate is within its dates", "tls_cert_valid;",
      parse_validity, NIDSD_VALUE_NONE, &(nidsd_check_fn *const){ match_valid } },
    { "tls.subject", "Look for text in a certificate's subject", "tls.subject:\"CN=example.com\";",
      parse_text, NIDSD_VALUE_REQUIRED, &(const enum nidsd_tls_field){ NIDSD_TLS_FIELD_SUBJECT } },
    { "tls.issuerdn", "Look for text in a certificate's issuer", "tls.issuerdn:!\"O=Example\";",
      parse_text, NIDSD_VALUE_REQUIRED, &(const enum nidsd_tls_field){ NIDSD_TLS_FIELD_ISSUER } },
    { "tls.fingerprint", "Test a certificate's SHA-1 digest",
      "tls.fingerprint:\"00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff:00:11:22:33\";",
      parse_text, NIDSD_VALUE_REQUIRED,
      &(const enum nidsd_tls_field){ NIDSD_TLS_FIELD_FINGERPRINT } },
    { "tls.store|tls_store", "Hand the flow's certificates to the tls-store output", "tls.store;", parse_store,
      NIDSD_VALUE_NONE },
    { 0 },
};
/* clang-format on */
