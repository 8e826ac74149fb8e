/* The keywords for an envelope and its message. */
#include "proto/smtp/session.h"

static const struct nidsd_smtp_tx *tx_of(const struct nidsd_field_query *query)
{
    return (const struct nidsd_smtp_tx *)query->tx;
}

static struct nidsd_body *get_part(struct nidsd_parser *parser,
                                   const struct nidsd_field_query *query)
{
    return nidsd_smtp_part(tx_of(query), query->index);
}

static bool get_helo(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_smtp_session *session = parser->app->own;
    *value = nidsd_bytes_slice(&session->helo);
    return session->has_helo;
}

static bool get_sender(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    *value = nidsd_bytes_slice(&tx_of(query)->sender);
    return tx_of(query)->has_sender;
}

static bool get_recipient(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    *value = nidsd_smtp_list_at(&tx_of(query)->recipients, query->index);
    return query->index < nidsd_smtp_list_count(&tx_of(query)->recipients);
}

static bool get_url(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                    struct nidsd_slice *value)
{
    *value = nidsd_smtp_list_at(&tx_of(query)->urls, query->index);
    return query->index < nidsd_smtp_list_count(&tx_of(query)->urls);
}

static bool get_header(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    return nidsd_mail_header(tx_of(query), query->argument, query->index, value);
}

/* clang-format off */
#define ENVELOPE .stage = { NIDSD_SMTP_STARTED, NIDSD_NEVER }
#define MESSAGE .stage = { NIDSD_SMTP_DATA, NIDSD_NEVER }
#define HEADER(name) MESSAGE, .argument = NIDSD_MAIL_##name, .bytes = get_header

const struct nidsd_field nidsd_smtp_fields[NIDSD_SMTP_FIELD_COUNT] = {
    NIDSD_FILE_FIELDS(NIDSD_SMTP_DATA, NIDSD_NEVER),
    [NIDSD_SMTP_FIELD_PART] = { "smtp.part", "Each part of a mail message, decoded",
        MESSAGE, .multiple = true, .body = get_part },
    [NIDSD_SMTP_FIELD_HELO] = { "smtp.helo", "The name in the connection's first HELO or EHLO",
        ENVELOPE, .bytes = get_helo },
    [NIDSD_SMTP_FIELD_MAIL_FROM] = { "smtp.mail_from", "The address in MAIL FROM",
        ENVELOPE, .bytes = get_sender },
    [NIDSD_SMTP_FIELD_RCPT_TO] = { "smtp.rcpt_to", "The address in each RCPT TO",
        ENVELOPE, .multiple = true, .bytes = get_recipient },
    [NIDSD_SMTP_FIELD_URL] = { "email.url", "Each URL in the message's text and attachments",
        MESSAGE, .multiple = true, .bytes = get_url },
    [NIDSD_SMTP_FIELD_FROM] = { "email.from", "The From header", HEADER(FROM) },
    [NIDSD_SMTP_FIELD_TO] = { "email.to", "The To header", HEADER(TO) },
    [NIDSD_SMTP_FIELD_CC] = { "email.cc", "The Cc header", HEADER(CC) },
    [NIDSD_SMTP_FIELD_SUBJECT] = { "email.subject", "The Subject header", HEADER(SUBJECT) },
    [NIDSD_SMTP_FIELD_DATE] = { "email.date", "The Date header", HEADER(DATE) },
    [NIDSD_SMTP_FIELD_MESSAGE_ID] = { "email.message_id", "The Message-Id header",
        HEADER(MESSAGE_ID) },
    [NIDSD_SMTP_FIELD_X_MAILER] = { "email.x_mailer", "The X-Mailer header", HEADER(X_MAILER) },
    [NIDSD_SMTP_FIELD_RECEIVED] = { "email.received", "Each Received header",
        HEADER(RECEIVED), .multiple = true },
};
/* clang-format on */
