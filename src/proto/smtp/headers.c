/* What the headers of a message, or of a part, say. */
#include "base/text.h"
#include "proto/smtp/mime.h"

enum {
    MAX_HEADER = 64 << 10,
    MAX_HEADERS = 100, /* also the most Received headers that are kept */
    MAX_ATTACHMENTS = 100,
    MAX_NESTING = 100,
    LONGEST_BOUNDARY = 254,
    LONGEST_NAME = 75,
};

void nidsd_mime_extend_header(struct nidsd_parser *parser, struct nidsd_mime *mime,
                              struct nidsd_slice text)
{
    nidsd_parser_append(parser, &mime->header,
                        nidsd_slice_first(text, MAX_HEADER - mime->header.length));
}

/* The first name counts, whichever header has it. */
static void read_file_name(struct nidsd_parser *parser, struct nidsd_mime *mime,
                           struct nidsd_slice value, const char *parameter)
{
    struct nidsd_smtp_tx *tx = mime->tx;
    if (!tx->has_email || mime->name.length ||
        !nidsd_mime_parameter(parser, value, parameter, &mime->name) || mime->name.length == 0)
        return;
    if (nidsd_smtp_list_count(&tx->attachments) == MAX_ATTACHMENTS)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_MIME_MAX_ATTACHMENTS);
    if (mime->name.length > NIDSD_MIME_MAX_NAME) {
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_MIME_LONG_FILENAME);
        mime->name.length = NIDSD_MIME_MAX_NAME;
    }
    if (nidsd_smtp_list_count(&tx->attachments) < MAX_ATTACHMENTS)
        nidsd_smtp_list_add(parser, &tx->attachments, nidsd_bytes_slice(&mime->name));
}

/* Without a boundary, or nested too deep, its parts are inspected as they are. */
static void read_boundary(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice value)
{
    if (nidsd_smtp_list_count(&mime->boundaries) == MAX_NESTING) {
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_MAX_BOUNDARIES);
        return;
    }
    struct nidsd_bytes text = { 0 };
    nidsd_mime_parameter(parser, value, "boundary", &text);
    if (text.length == 0)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_PARSE_FAILED);
    if (text.length > LONGEST_BOUNDARY)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_LONG_BOUNDARY);
    struct nidsd_slice boundary =
        nidsd_slice_first(nidsd_bytes_slice(&text), NIDSD_MIME_MAX_BOUNDARY);
    if (boundary.length && nidsd_smtp_list_add(parser, &mime->boundaries, boundary))
        mime->entity.kind = NIDSD_MIME_MULTIPART;
    nidsd_bytes_release(parser->pool, &text);
}

/* What precedes a value's parameters or comment. */
static struct nidsd_slice first_word(struct nidsd_slice value)
{
    value = nidsd_slice_split(&value, ';');
    return nidsd_slice_trim(nidsd_slice_split(&value, '('));
}

static void read_type(struct nidsd_parser *parser, struct nidsd_mime *mime,
                      struct nidsd_slice value)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    struct nidsd_slice type = first_word(value);
    if (entity->has_type)
        return;
    entity->has_type = true;
    if (nidsd_slice_is_nocase(type, "message/rfc822"))
        entity->kind = NIDSD_MIME_MESSAGE;
    else if (nidsd_text_choice(type, "text/plain|text/html") < 0)
        entity->kind = NIDSD_MIME_OTHER;
    if (nidsd_slice_starts_nocase(type, "multipart/"))
        read_boundary(parser, mime, value);
    if (entity->kind != NIDSD_MIME_MULTIPART)
        read_file_name(parser, mime, value, "name");
}

static void read_encoding(const struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice value)
{
    value = first_word(value);
    if (nidsd_slice_is_nocase(value, "base64") &&
        nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_DECODE_BASE64))
        mime->entity.encoding = NIDSD_MIME_BASE64;
    else if (nidsd_slice_is_nocase(value, "quoted-printable") &&
             nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_DECODE_QUOTED))
        mime->entity.encoding = NIDSD_MIME_QUOTED;
}

/* Returns whether it is one of those that say how to read the body. */
static bool read_content_header(struct nidsd_parser *parser, struct nidsd_mime *mime,
                                struct nidsd_slice name, struct nidsd_slice value)
{
    name = nidsd_slice_trim(name);
    if (nidsd_slice_is_nocase(name, "content-type"))
        read_type(parser, mime, value);
    else if (nidsd_slice_is_nocase(name, "content-transfer-encoding"))
        read_encoding(parser, mime, value);
    else if (nidsd_slice_is_nocase(name, "content-disposition"))
        read_file_name(parser, mime, value, "filename");
    else
        return false;
    return true;
}

static void keep(struct nidsd_parser *parser, struct nidsd_mime *mime, struct nidsd_slice name,
                 struct nidsd_slice value)
{
    struct nidsd_smtp_tx *tx = mime->tx;
    if (++mime->header_count > MAX_HEADERS)
        nidsd_smtp_event(parser, tx, NIDSD_SMTP_MIME_MAX_HEADERS);
    int header = nidsd_mail_header_named(nidsd_slice_trim(name));
    if (header == NIDSD_MAIL_RECEIVED) {
        if (nidsd_smtp_list_count(&tx->received) < MAX_HEADERS)
            nidsd_smtp_list_add(parser, &tx->received, value);
    } else if (header >= 0 && !tx->header_places[header] &&
               nidsd_smtp_list_add(parser, &tx->headers, value)) {
        tx->header_places[header] = nidsd_smtp_list_count(&tx->headers);
    }
}

void nidsd_mime_end_header(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    if (mime->header.length == 0)
        return;
    struct nidsd_slice value = nidsd_bytes_slice(&mime->header);
    struct nidsd_slice name = nidsd_slice_split(&value, ':');
    while (value.length && nidsd_is_space(value.data[0]))
        value = nidsd_slice_after(value, 1);

    uint64_t depth = nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_HEADER_DEPTH);
    if (name.length > LONGEST_NAME)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_LONG_HEADER_NAME);
    if (value.length > depth)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_LONG_HEADER_VALUE);
    if (read_content_header(parser, mime, name, value) && value.length > depth)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_TRUNCATED_HEADER_VALUE);
    if (!mime->past_own_headers && mime->tx->has_email)
        keep(parser, mime, name, nidsd_slice_first(value, depth));
    mime->header.length = 0;
}
