/* The keywords and the record of FTP's control connection. */
#include "base/text.h"
#include "proto/eve_values.h"
#include "proto/ftp/ftp.h"

enum reply_part {
    TEXT,
    CODE
};

/* Moves *rest on to the next line that has this part. Only the last line of a reply has a code. */
static bool next_part(struct nidsd_slice *rest, enum reply_part part, struct nidsd_slice *value)
{
    while (rest->length) {
        struct nidsd_slice line = nidsd_slice_split(rest, '\n');
        size_t code = nidsd_ftp_is_last_line(line) ? NIDSD_FTP_CODE_LENGTH : 0;
        *value = part == CODE ? nidsd_slice_first(line, code)
                              : nidsd_slice_after(line, code ? code + 1 : 0);
        if (value->length)
            return true;
    }
    return false;
}

/* Keywords see only the transactions of known commands, as in Suricata. */
static struct nidsd_ftp_tx *named_tx(const struct nidsd_field_query *query)
{
    struct nidsd_ftp_tx *tx = (struct nidsd_ftp_tx *)query->tx;
    return nidsd_ftp_is_named(tx) ? tx : NULL;
}

static bool get_command(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    const struct nidsd_ftp_tx *tx = named_tx(query);
    if (tx)
        *value = nidsd_slice_text(tx->command->name);
    return tx;
}

static bool get_argument(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    const struct nidsd_ftp_tx *tx = named_tx(query);
    if (tx)
        *value = nidsd_bytes_slice(&tx->argument);
    return tx && value->length;
}

static bool get_reply_part(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           struct nidsd_slice *value)
{
    struct nidsd_ftp_tx *tx = named_tx(query);
    if (!tx)
        return false;
    if (tx->bookmark.part != query->argument || tx->bookmark.index > query->index)
        tx->bookmark = (struct nidsd_ftp_bookmark){ .part = query->argument };
    struct nidsd_slice rest =
        nidsd_slice_after(nidsd_bytes_slice(&tx->replies), tx->bookmark.offset);
    while (next_part(&rest, query->argument, value)) {
        tx->bookmark.offset = tx->replies.length - rest.length;
        if (tx->bookmark.index++ == query->index)
            return true;
    }
    return false;
}

static bool get_port(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     uint64_t *value)
{
    const struct nidsd_ftp_tx *tx = named_tx(query);
    *value = tx ? tx->port : 0;
    return *value;
}

static bool parse_mode(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    int choice = nidsd_text_choice(value, "passive|active");
    *(bool *)test = choice == 1;
    return choice >= 0;
}

static bool test_mode(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      const void *test)
{
    const struct nidsd_ftp_tx *tx = named_tx(query);
    return tx && tx->port && nidsd_ftp_is_active(tx->command->kind) == *(const bool *)test;
}

static bool parse_received(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    *(bool *)test = nidsd_text_choice(value, "yes|true|on|1") >= 0;
    return *(bool *)test || nidsd_text_choice(value, "no|false|off|0") >= 0;
}

/* A command is not unanswered merely because the server has yet to speak. */
static bool test_received(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          const void *test)
{
    const struct nidsd_ftp_tx *tx = named_tx(query);
    if (!tx || *(const bool *)test)
        return tx && tx->answered;
    return !tx->answered && (tx->abandoned || tx->preliminary_count);
}

static bool parse_nothing(struct nidsd_slice value, void *test, struct nidsd_error *err)
{
    return value.length == 0;
}

static bool test_bounce(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        const void *test)
{
    return ((const struct nidsd_ftp_tx *)query->tx)->is_bounce;
}

static const struct nidsd_test_syntax mode_syntax = { "ftp.mode:passive;", sizeof(bool),
                                                      parse_mode };
static const struct nidsd_test_syntax received_syntax = { "ftp.reply_received:no;", sizeof(bool),
                                                          parse_received };
static const struct nidsd_test_syntax bounce_syntax = { "ftpbounce;", 0, parse_nothing };

enum {
    DONE = NIDSD_FTP_STAGE_DONE
};

const struct nidsd_field nidsd_ftp_fields[] = {
    {
        .names = "ftp.command",
        .help = "The command, in capitals",
        .stage = { DONE, NIDSD_NEVER },
        .weak = true,
        .bytes = get_command,
    },
    {
        .names = "ftp.command_data",
        .help = "What follows the command",
        .stage = { DONE, NIDSD_NEVER },
        .bytes = get_argument,
    },
    {
        .names = "ftp.reply",
        .help = "Each line of the replies to a command, without its completion code",
        .stage = { NIDSD_NEVER, DONE },
        .multiple = true,
        .argument = TEXT,
        .bytes = get_reply_part,
    },
    {
        .names = "ftp.completion_code",
        .help = "The code of each reply to a command",
        .stage = { NIDSD_NEVER, DONE },
        .multiple = true,
        .weak = true,
        .argument = CODE,
        .bytes = get_reply_part,
    },
    {
        .names = "ftp.dynamic_port",
        .help = "Compare the port that PORT, EPRT, PASV or EPSV sets up",
        .stage = { DONE, DONE },
        .number = get_port,
    },
    {
        .names = "ftp.mode",
        .help = "Test whether a command sets up an active or a passive data channel",
        .stage = { DONE, DONE },
        .syntax = &mode_syntax,
        .test = test_mode,
    },
    {
        .names = "ftp.reply_received",
        .help = "Test whether a command has had its final reply",
        .stage = { NIDSD_NEVER, 0 },
        .syntax = &received_syntax,
        .test = test_received,
    },
    {
        .names = "ftpbounce",
        .help = "Test for a PORT or EPRT command with another address than the client's",
        .stage = { DONE, NIDSD_NEVER },
        .syntax = &bounce_syntax,
        .test = test_bounce,
    },
};

static void write_parts(struct nidsd_parser *parser, const struct nidsd_ftp_tx *tx, const char *key,
                        enum reply_part part, struct nidsd_json *json)
{
    struct nidsd_slice rest = nidsd_bytes_slice(&tx->replies);
    struct nidsd_slice value;
    if (!next_part(&rest, part, &value))
        return;
    nidsd_json_array(json, key);
    do {
        nidsd_json_utf8(parser, json, NULL, value);
    } while (next_part(&rest, part, &value));
    nidsd_json_end_array(json);
}

bool nidsd_ftp_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_ftp_tx *own = (const struct nidsd_ftp_tx *)tx;
    enum nidsd_ftp_kind kind = nidsd_ftp_kind_of(own);
    nidsd_json_object(json, "ftp");
    if (nidsd_ftp_is_named(own))
        nidsd_json_text(json, "command", own->command->name);
    if (nidsd_ftp_is_named(own) && own->argument.length) {
        nidsd_json_bytes(json, "command_data", nidsd_bytes_slice(&own->argument));
        nidsd_json_bool(json, "command_truncated", own->command_truncated);
    }
    write_parts(parser, own, "completion_code", CODE, json);
    write_parts(parser, own, "reply", TEXT, json);
    if (own->port)
        nidsd_json_number(json, "dynamic_port", own->port);
    if (nidsd_ftp_is_active(kind) || nidsd_ftp_is_passive(kind))
        nidsd_json_text(json, "mode", nidsd_ftp_is_active(kind) ? "active" : "passive");
    nidsd_json_text(json, "reply_received", own->answered ? "yes" : "no");
    nidsd_json_bool(json, "reply_truncated", own->reply_truncated);
    nidsd_json_end_object(json);
    return true;
}
