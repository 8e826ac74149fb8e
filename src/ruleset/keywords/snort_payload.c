/* Snort's tests that read a little structure from a buffer: BER, SIP, Sun RPC and digests. */
#include "base/cursor.h"
#include "base/digest.h"
#include "base/text.h"
#include "ruleset/keyword.h"

enum {
    MAX_LISTED = 32
};

struct ber_test {
    uint8_t type;
    bool skips;
    bool optional;
};

static bool match_ber(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                      struct nidsd_position *position)
{
    enum {
        LONG_FORM = 0x80
    };
    const struct ber_test *test = data;
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(view->bytes, position->cursor));
    if (nidsd_cursor_u8(&cursor) != test->type)
        return test->optional && !cursor.failed;
    uint64_t length = nidsd_cursor_u8(&cursor);
    if (length & LONG_FORM) {
        struct nidsd_slice digits = nidsd_cursor_take(&cursor, length - LONG_FORM);
        length = 0;
        for (size_t i = 0; i < digits.length && length <= UINT32_MAX; i++)
            length = length << 8 | digits.data[i];
    }
    nidsd_cursor_skip(&cursor, test->skips ? length : 0);
    position->cursor = view->bytes.length - cursor.left;
    return !cursor.failed;
}

static bool parse_ber(struct nidsd_draft *draft, struct nidsd_slice value)
{
    uint64_t type;
    if (!nidsd_draft_number(draft, nidsd_value_item(&value), UINT8_MAX, &type))
        return false;
    struct ber_test test = { type, *(const bool *)draft->keyword->argument, value.length };
    if (value.length && !(test.skips && nidsd_slice_is(nidsd_slice_trim(value), "optional")))
        return nidsd_draft_bad_value(draft, value);
    struct nidsd_step step = { match_ber, &test, NIDSD_STEP_RELATIVE | NIDSD_STEP_JUMPS };
    return nidsd_draft_step(draft, NULL, true, step, sizeof(test)) != NULL;
}

/* Such a message is looked for at the start of a packet. */
static bool add_message_check(struct nidsd_draft *draft, nidsd_check_fn *match, const void *data,
                              size_t size)
{
    nidsd_draft_read_packet_start(draft);
    return nidsd_draft_check(draft, NIDSD_SCOPE_PACKET, match, data, size);
}

/* A rule that reads a SIP message's buffers has that message; any other has only the packet. */
static struct nidsd_slice sip_start(struct nidsd_match *match, const char *line_field)
{
    struct nidsd_slice line = { 0 };
    if (!match->tx)
        return match->packet->payload;
    if (!nidsd_field_read(match->parser, match->tx, match->direction, line_field, 0, &line))
        line.length = 0;
    return line;
}

static bool add_sip_check(struct nidsd_draft *draft, nidsd_check_fn *match, const void *data,
                          size_t size)
{
    unsigned scopes = draft->scopes;
    bool ok = nidsd_draft_check(draft, NIDSD_SCOPE_PACKET, match, data, size);
    draft->scopes = scopes; /* the scope is settled with the whole rule */
    draft->reads_message_start = true;
    return ok;
}

struct sip_test {
    struct nidsd_slice methods; /* with commas between them */
    bool negated;
    uint8_t code_count;
    uint16_t codes[MAX_LISTED];
};

static bool match_sip_method(const void *data, struct nidsd_match *match)
{
    const struct sip_test *test = data;
    struct nidsd_slice payload = sip_start(match, "sip.request_line");
    struct nidsd_slice line = nidsd_slice_split(&payload, '\n');
    struct nidsd_slice method = nidsd_value_word(&line);
    nidsd_value_word(&line);
    if (!nidsd_slice_starts_nocase(line, "SIP/"))
        return false;
    for (struct nidsd_slice list = test->methods; list.length;) {
        if (nidsd_slice_equal_nocase(nidsd_value_item(&list), method))
            return !test->negated;
    }
    return test->negated;
}

static bool parse_sip_method(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice methods = value;
    nidsd_value_unquote(&methods);
    struct sip_test test = { .negated = nidsd_value_negated(&methods) };
    if (!methods.length || nidsd_slice_find(methods, '!') < methods.length ||
        nidsd_slice_find(methods, '"') < methods.length)
        return nidsd_draft_bad_value(draft, value);
    test.methods =
        nidsd_slice_of(nidsd_draft_keep(draft, methods.data, methods.length), methods.length);
    return test.methods.data && add_sip_check(draft, match_sip_method, &test, sizeof(test));
}

static bool match_sip_status(const void *data, struct nidsd_match *match)
{
    const struct sip_test *test = data;
    struct nidsd_slice line = sip_start(match, "sip.response_line");
    uint64_t code;
    if (!nidsd_slice_starts_nocase(nidsd_value_word(&line), "SIP/") ||
        !nidsd_text_unsigned(nidsd_value_word(&line), 10, &code))
        return false;
    for (size_t i = 0; i < test->code_count; i++) {
        if (test->codes[i] == code || test->codes[i] == code / 100)
            return true;
    }
    return false;
}

static bool parse_sip_status(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct sip_test test = { 0 };
    while (value.length) {
        uint64_t code;
        if (test.code_count == MAX_LISTED)
            return nidsd_draft_unsupported(draft, "more than %d codes", MAX_LISTED);
        if (!nidsd_draft_number(draft, nidsd_value_item(&value), 999, &code))
            return false;
        test.codes[test.code_count++] = code;
    }
    return add_sip_check(draft, match_sip_status, &test, sizeof(test));
}

enum {
    RPC_PARTS = 3 /* program, version and procedure */
};

struct rpc_test {
    uint32_t numbers[RPC_PARTS];
    bool given[RPC_PARTS];
};

static bool match_rpc(const void *data, struct nidsd_match *match)
{
    enum {
        RECORD_MARK = 4,
        CALL_ID = 4,
        CALL = 0,
        RPC_VERSION = 2
    };
    const struct rpc_test *test = data;
    struct nidsd_cursor cursor = nidsd_cursor_of(match->packet->payload);
    nidsd_cursor_skip(&cursor, match->packet->tuple.protocol == IPPROTO_TCP ? RECORD_MARK : 0);
    nidsd_cursor_skip(&cursor, CALL_ID);
    uint32_t type = nidsd_cursor_be32(&cursor);
    if (type != CALL || nidsd_cursor_be32(&cursor) != RPC_VERSION)
        return false;
    for (size_t i = 0; i < RPC_PARTS; i++) {
        if (nidsd_cursor_be32(&cursor) != test->numbers[i] && test->given[i])
            return false;
    }
    return !cursor.failed;
}

static bool parse_rpc(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct rpc_test test = { 0 };
    struct nidsd_slice rest = value;
    for (size_t i = 0; i < RPC_PARTS && rest.length; i++) {
        struct nidsd_slice item = nidsd_value_item(&rest);
        uint64_t number = 0;
        test.given[i] = i == 0 || !nidsd_slice_is(item, "*");
        if (test.given[i] && !nidsd_draft_number(draft, item, UINT32_MAX, &number))
            return false;
        test.numbers[i] = number;
    }
    draft->rule.header.kinds &= 1 << NIDSD_KIND_TCP | 1 << NIDSD_KIND_UDP;
    return rest.length ? nidsd_draft_bad_value(draft, value)
                       : add_message_check(draft, match_rpc, &test, sizeof(test));
}

struct digest_test {
    struct nidsd_needle expected;
    struct nidsd_operand offset;
    uint64_t length;
    bool relative;
    bool negated;
};

static bool match_digest(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                         struct nidsd_position *position)
{
    const struct digest_test *test = data;
    int64_t start = nidsd_operand_offset(test->offset, match);
    start += test->relative ? (int64_t)position->cursor : -(int64_t)view->offset;
    if (start < 0 || start + test->length > view->bytes.length)
        return test->negated && !view->partial;
    uint8_t digest[NIDSD_SHA512_SIZE];
    struct nidsd_slice bytes = nidsd_slice_of(view->bytes.data + start, test->length);
    if (test->expected.length == NIDSD_SHA512_SIZE)
        nidsd_digest_sha512(bytes, digest);
    else
        nidsd_digest(test->expected.length == NIDSD_MD5_SIZE ? NIDSD_MD5 : NIDSD_SHA256, bytes,
                     digest);
    bool equal = memcmp(digest, test->expected.bytes, test->expected.length) == 0;
    if (equal)
        position->cursor = start + test->length;
    return equal != test->negated;
}

static bool parse_digest_parameter(struct nidsd_draft *draft, struct nidsd_slice item,
                                   struct digest_test *test)
{
    struct nidsd_slice rest = item;
    struct nidsd_slice word = nidsd_value_word(&rest);
    if (nidsd_slice_is(word, "length"))
        return nidsd_draft_number(draft, rest, UINT16_MAX, &test->length);
    if (nidsd_slice_is(word, "offset"))
        return nidsd_draft_operand(draft, rest, -UINT16_MAX, UINT16_MAX, &test->offset);
    test->relative = nidsd_slice_is(item, "relative");
    return test->relative || nidsd_draft_bad_value(draft, item);
}

static bool parse_digest(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct digest_test test = { 0 };
    const int *size = draft->keyword->argument;
    struct nidsd_slice text = value;
    test.negated = nidsd_value_negated(&text);
    for (struct nidsd_slice list = nidsd_value_take_modifiers(&text); list.length;) {
        if (!parse_digest_parameter(draft, nidsd_value_item(&list), &test))
            return false;
    }
    if (!nidsd_value_unquote(&text) || test.length == 0)
        return nidsd_draft_bad_value(draft, value);
    if (!nidsd_draft_needle(draft, text, &test.expected))
        return false;
    if ((int)test.expected.length != *size)
        return nidsd_draft_invalid(draft, "the digest has %d bytes, in hexadecimal between bars",
                                   *size);
    struct nidsd_step step = { match_digest, &test, test.relative ? 0 : NIDSD_STEP_ANCHORED };
    step.flags |= test.relative || test.offset.variable ? NIDSD_STEP_RELATIVE : 0;
    step.flags |= test.negated ? 0 : NIDSD_STEP_JUMPS;
    return nidsd_draft_step(draft, NULL, test.relative, step, sizeof(test)) != NULL;
}

const struct nidsd_keyword nidsd_keywords_snort_payload[] = {
    { "ber_data", "Move into a BER element of this type", "ber_data:0x30;", parse_ber,
      NIDSD_VALUE_REQUIRED, &(const bool){ false } },
    { "ber_skip", "Move past a BER element of this type", "ber_skip:0x02,optional;", parse_ber,
      NIDSD_VALUE_REQUIRED, &(const bool){ true } },
    { "sip_method", "The packet starts a SIP request with one of these methods",
      "sip_method:invite,cancel;", parse_sip_method },
    { "sip_stat_code", "The packet starts a SIP response with one of these codes; 4 is any 4xx",
      "sip_stat_code:4,503;", parse_sip_status },
    { "rpc", "The packet starts a Sun RPC call of this program, version and procedure",
      "rpc:100000,*,3;", parse_rpc },
    { "md5", "Compare the MD5 digest of some bytes",
      "md5:\"|900150983cd24fb0d6963f7d28e17f72|\",length 3,offset 0,relative;", parse_digest,
      NIDSD_VALUE_REQUIRED, &(const int){ NIDSD_MD5_SIZE } },
    { "sha256", "The same with SHA-256",
      "sha256:\"|ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad|\",length 3;",
      parse_digest, NIDSD_VALUE_REQUIRED, &(const int){ NIDSD_SHA256_SIZE } },
    { "sha512", "The same with SHA-512",
      "sha512:\"|ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a "
      "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f|\",length 3;",
      parse_digest, NIDSD_VALUE_REQUIRED, &(const int){ NIDSD_SHA512_SIZE } },
    { 0 },
};
