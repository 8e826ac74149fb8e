/* The SSH keywords. */
#include "base/hex.h"
#include "proto/ssh/ssh.h"

struct text_test {
    uint8_t length;
    uint8_t text[UINT8_MAX];
};

struct nidsd_ssh_banner nidsd_ssh_banner_of(struct nidsd_tx *tx, enum nidsd_direction direction)
{
    struct nidsd_ssh_banner banner = { 0 };
    if (tx->stage[direction] == NIDSD_SSH_IN_PROGRESS)
        return banner;
    struct nidsd_slice rest = nidsd_bytes_slice(&nidsd_ssh_side_of(tx, direction)->banner);
    nidsd_slice_split(&rest, '-');
    banner.proto = nidsd_slice_split(&rest, '-');
    banner.software = nidsd_slice_split(&rest, ' ');
    return banner;
}

bool nidsd_ssh_uses_hassh(const struct nidsd_parser *parser)
{
    uint64_t fields = 1 << NIDSD_SSH_FIELD_HASSH | 1 << NIDSD_SSH_FIELD_HASSH_STRING |
                      1 << NIDSD_SSH_FIELD_SERVER_HASSH | 1 << NIDSD_SSH_FIELD_SERVER_HASSH_STRING;
    return (parser->wanted.any_fields & fields) ||
           nidsd_setting(parser->settings, NIDSD_SETTING_SSH_HASSH) == NIDSD_YES;
}

bool nidsd_ssh_hassh(const struct nidsd_ssh_side *side, char hash[NIDSD_SSH_HASSH_LENGTH])
{
    uint8_t digest[NIDSD_MD5_SIZE];
    if (side->algorithms.length == 0)
        return false;
    nidsd_digest(NIDSD_MD5, nidsd_bytes_slice(&side->algorithms), digest);
    nidsd_hex_encode(hash, nidsd_slice_of(digest, sizeof(digest)), NIDSD_HEX_PLAIN);
    return true;
}

static bool get_proto(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    *value = nidsd_ssh_banner_of(query->tx, query->direction).proto;
    return value->length > 0;
}

static bool get_software(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    *value = nidsd_ssh_banner_of(query->tx, query->direction).software;
    return value->length > 0;
}

static bool get_hassh_string(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             struct nidsd_slice *value)
{
    *value = nidsd_bytes_slice(&nidsd_ssh_side_of(query->tx, query->direction)->algorithms);
    return value->length > 0;
}

static bool get_hassh(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    char *hash = nidsd_parser_scratch(parser, NIDSD_SSH_HASSH_LENGTH);
    *value = nidsd_slice_of(hash, NIDSD_SSH_HASSH_LENGTH);
    return hash && nidsd_ssh_hassh(nidsd_ssh_side_of(query->tx, query->direction), hash);
}

static bool parse_text(struct nidsd_slice value, void *target, struct nidsd_error *err)
{
    struct text_test *test = target;
    if (value.length >= 2 && value.data[0] == '"' && value.data[value.length - 1] == '"')
        value = nidsd_slice_of(value.data + 1, value.length - 2);
    if (value.length == 0 || value.length > sizeof(test->text))
        return false;
    test->length = value.length;
    memcpy(test->text, value.data, value.length);
    return true;
}

static struct nidsd_slice text_of(const struct text_test *test)
{
    return nidsd_slice_of(test->text, test->length);
}

static bool parse_version(struct nidsd_slice value, void *target, struct nidsd_error *err)
{
    if (!parse_text(value, target, err))
        return false;
    struct nidsd_slice text = text_of(target);
    size_t at = 0;
    while (at < text.length && (nidsd_is_digit(text.data[at]) || (at && text.data[at] == '.')))
        at++;
    return at == text.length || nidsd_slice_is(text, "2_compat");
}

static bool test_version(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         const void *test)
{
    struct nidsd_slice proto = nidsd_ssh_banner_of(query->tx, query->direction).proto;
    if (!nidsd_slice_is(text_of(test), "2_compat"))
        return nidsd_slice_equal(proto, text_of(test));
    return nidsd_slice_is(proto, "2") || nidsd_slice_starts(proto, "2.") ||
           nidsd_slice_is(proto, "1.99");
}

static bool test_software(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          const void *test)
{
    struct nidsd_slice software = nidsd_ssh_banner_of(query->tx, query->direction).software;
    return nidsd_slice_equal(nidsd_slice_first(software, text_of(test).length), text_of(test));
}

static const struct nidsd_test_syntax version_syntax = {
    "ssh.protoversion:2_compat;",
    sizeof(struct text_test),
    parse_version,
};

static const struct nidsd_test_syntax software_syntax = {
    "ssh.softwareversion:\"OpenSSH\";",
    sizeof(struct text_test),
    parse_text,
};

/* HASSH has no stage of its own: the parser has rules look again when a KEXINIT has come. */
/* clang-format off */
const struct nidsd_field nidsd_ssh_fields[] = {
    [NIDSD_SSH_FIELD_HASSH] = {
        .names = "ssh.hassh|ssh-hassh",
        .help = "The HASSH fingerprint of the client",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_NEVER },
        .lower_case = true,
        .digest = true,
        .bytes = get_hassh,
    },
    [NIDSD_SSH_FIELD_HASSH_STRING] = {
        .names = "ssh.hassh.string|ssh-hassh-string",
        .help = "The client's algorithms, which HASSH is the digest of",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_NEVER },
        .bytes = get_hassh_string,
    },
    [NIDSD_SSH_FIELD_SERVER_HASSH] = {
        .names = "ssh.hassh.server|ssh-hassh-server",
        .help = "The HASSH fingerprint of the server",
        .stage = { NIDSD_NEVER, NIDSD_SSH_BANNER_DONE },
        .lower_case = true,
        .digest = true,
        .bytes = get_hassh,
    },
    [NIDSD_SSH_FIELD_SERVER_HASSH_STRING] = {
        .names = "ssh.hassh.server.string|ssh-hassh-server-string",
        .help = "The server's algorithms, which its HASSH is the digest of",
        .stage = { NIDSD_NEVER, NIDSD_SSH_BANNER_DONE },
        .bytes = get_hassh_string,
    },
    [NIDSD_SSH_FIELD_PROTO] = {
        .names = "ssh.proto|ssh_proto",
        .help = "The protocol version in the banner, as in 2.0",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_SSH_BANNER_DONE },
        .weak = true,
        .bytes = get_proto,
    },
    [NIDSD_SSH_FIELD_SOFTWARE] = {
        .names = "ssh.software|ssh_software",
        .help = "The software in the banner, up to the first space",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_SSH_BANNER_DONE },
        .bytes = get_software,
    },
    [NIDSD_SSH_FIELD_PROTO_VERSION] = {
        .names = "ssh.protoversion",
        .help = "Test the protocol version; 2_compat is 2 or 1.99",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_SSH_BANNER_DONE },
        .syntax = &version_syntax,
        .test = test_version,
    },
    [NIDSD_SSH_FIELD_SOFTWARE_VERSION] = {
        .names = "ssh.softwareversion",
        .help = "Test how the software in the banner starts",
        .stage = { NIDSD_SSH_BANNER_DONE, NIDSD_SSH_BANNER_DONE },
        .syntax = &software_syntax,
        .test = test_software,
    },
};
/* clang-format on */
