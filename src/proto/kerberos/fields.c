/* The keywords of Kerberos. */
#include "base/text.h"
#include "proto/kerberos/kerberos.h"

enum {
    MAX_CIPHERS = 64,
    DONE = NIDSD_KERBEROS_STAGE_DONE,
};

/* In the order of their spellings in parse_ciphers(). */
enum cipher_choice {
    WEAK,
    STRONG,
    LISTED,
};

struct cipher_test {
    enum cipher_choice choice;
    size_t count;
    int32_t ciphers[MAX_CIPHERS];
};

static const struct nidsd_kerberos_message *message_of(const struct nidsd_field_query *query)
{
    return &((const struct nidsd_kerberos_tx *)query->tx)->message;
}

static bool get_type(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     uint64_t *value)
{
    *value = message_of(query)->type;
    return *value != 0;
}

static bool get_error_code(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           uint64_t *value)
{
    *value = (uint32_t)message_of(query)->error_code;
    return message_of(query)->type == NIDSD_KERBEROS_ERROR;
}

static bool get_name_part(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    struct nidsd_slice parts = message_of(query)->texts[query->argument];
    struct nidsd_kerberos_name name = { nidsd_cursor_of(parts) };
    bool found = query->index < NIDSD_KERBEROS_MAX_NAME_PARTS;
    for (size_t i = 0; found && i <= query->index; i++)
        found = nidsd_kerberos_name_next(&name, value);
    return found;
}

static bool parse_cipher(struct nidsd_slice word, int32_t *cipher)
{
    int64_t number;
    if (!nidsd_text_signed(word, &number))
        return nidsd_kerberos_cipher_named(word, cipher);
    *cipher = (int32_t)number;
    return *cipher == number;
}

static bool parse_ciphers(struct nidsd_slice value, void *parsed, struct nidsd_error *err)
{
    struct cipher_test *test = parsed;
    int choice = nidsd_text_choice(value, "weak|!weak");
    test->choice = choice < 0 ? LISTED : choice;
    while (test->choice == LISTED && value.length) {
        size_t length = 0;
        while (length < value.length && value.data[length] != ',' && value.data[length] != ' ')
            length++;
        if (length && (test->count == MAX_CIPHERS || !parse_cipher(nidsd_slice_first(value, length),
                                                                   &test->ciphers[test->count++])))
            return false;
        value = nidsd_slice_after(value, length + 1);
    }
    return test->choice != LISTED || test->count;
}

static bool test_ticket_cipher(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                               const void *parsed)
{
    const struct cipher_test *test = parsed;
    const struct nidsd_kerberos_message *message = message_of(query);
    if (!nidsd_kerberos_is_reply(message))
        return false;
    if (test->choice != LISTED)
        return nidsd_kerberos_cipher_is_weak(message->ticket_encryption) == (test->choice == WEAK);
    for (size_t i = 0; i < test->count; i++) {
        if (test->ciphers[i] == message->ticket_encryption)
            return true;
    }
    return false;
}

static const struct nidsd_test_syntax cipher_syntax = {
    .example = "krb5.ticket_encryption:rc4-hmac,3;",
    .size = sizeof(struct cipher_test),
    .parse = parse_ciphers,
};

const struct nidsd_field nidsd_kerberos_fields[NIDSD_KERBEROS_FIELD_COUNT] = {
    {
        .names = "krb5_msg_type|krb5.msg_type",
        .help = "The type of the message: 10 to 13, or 30 for an error",
        .stage = { DONE, DONE },
        .number = get_type,
    },
    {
        .names = "krb5_err_code|krb5.err_code",
        .help = "The code of an error message",
        .stage = { DONE, DONE },
        .number = get_error_code,
    },
    {
        .names = "krb5.cname|krb5_cname",
        .help = "Each part of the client's name in a reply or error",
        .stage = { NIDSD_NEVER, DONE },
        .multiple = true,
        .argument = NIDSD_KERBEROS_CLIENT,
        .bytes = get_name_part,
    },
    {
        .names = "krb5.sname|krb5_sname",
        .help = "Each part of the service's name in a reply or error",
        .stage = { NIDSD_NEVER, DONE },
        .multiple = true,
        .argument = NIDSD_KERBEROS_SERVICE,
        .bytes = get_name_part,
    },
    {
        .names = "krb5.ticket_encryption",
        .help = "The cipher of the ticket in a reply: weak, !weak, or a list",
        .stage = { DONE, DONE },
        .syntax = &cipher_syntax,
        .test = test_ticket_cipher,
    },
};
