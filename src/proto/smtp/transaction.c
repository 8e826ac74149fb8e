#include "proto/smtp/transaction.h"

enum {
    PROMPT_VALUES = 16
};

#define NAME(text) \
    { \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }
static const struct nidsd_slice header_names[NIDSD_MAIL_HEADER_COUNT] = {
    [NIDSD_MAIL_FROM] = NAME("from"),
    [NIDSD_MAIL_TO] = NAME("to"),
    [NIDSD_MAIL_CC] = NAME("cc"),
    [NIDSD_MAIL_REPLY_TO] = NAME("reply-to"),
    [NIDSD_MAIL_BCC] = NAME("bcc"),
    [NIDSD_MAIL_MESSAGE_ID] = NAME("message-id"),
    [NIDSD_MAIL_SUBJECT] = NAME("subject"),
    [NIDSD_MAIL_X_MAILER] = NAME("x-mailer"),
    [NIDSD_MAIL_USER_AGENT] = NAME("user-agent"),
    [NIDSD_MAIL_RECEIVED] = NAME("received"),
    [NIDSD_MAIL_X_ORIGINATING_IP] = NAME("x-originating-ip"),
    [NIDSD_MAIL_IN_REPLY_TO] = NAME("in-reply-to"),
    [NIDSD_MAIL_REFERENCES] = NAME("references"),
    [NIDSD_MAIL_IMPORTANCE] = NAME("importance"),
    [NIDSD_MAIL_PRIORITY] = NAME("priority"),
    [NIDSD_MAIL_SENSITIVITY] = NAME("sensitivity"),
    [NIDSD_MAIL_ORGANIZATION] = NAME("organization"),
    [NIDSD_MAIL_CONTENT_MD5] = NAME("content-md5"),
    [NIDSD_MAIL_DATE] = NAME("date"),
};
#undef NAME

bool nidsd_smtp_list_add(struct nidsd_parser *parser, struct nidsd_smtp_list *list,
                         struct nidsd_slice value)
{
    if (!nidsd_parser_append(parser, &list->text, value))
        return false;
    uint32_t end = list->text.length;
    if (nidsd_parser_append(parser, &list->ends, nidsd_slice_of(&end, sizeof(end))))
        return true;
    list->text.length -= value.length;
    return false;
}

struct nidsd_slice nidsd_smtp_list_at(const struct nidsd_smtp_list *list, uint32_t index)
{
    if (index >= nidsd_smtp_list_count(list))
        return nidsd_slice_of(NULL, 0);
    const uint32_t *ends = (const uint32_t *)list->ends.data;
    struct nidsd_slice text = nidsd_slice_first(nidsd_bytes_slice(&list->text), ends[index]);
    return nidsd_slice_after(text, index ? ends[index - 1] : 0);
}

int nidsd_mail_header_named(struct nidsd_slice name)
{
    for (int header = 0; header < NIDSD_MAIL_HEADER_COUNT; header++) {
        if (nidsd_slice_equal_nocase(name, header_names[header]))
            return header;
    }
    return -1;
}

bool nidsd_mail_header(const struct nidsd_smtp_tx *tx, enum nidsd_mail_header header,
                       uint32_t index, struct nidsd_slice *value)
{
    if (header == NIDSD_MAIL_RECEIVED) {
        *value = nidsd_smtp_list_at(&tx->received, index);
        return index < nidsd_smtp_list_count(&tx->received);
    }
    if (index || !tx->header_places[header])
        return false;
    *value = nidsd_smtp_list_at(&tx->headers, tx->header_places[header] - 1);
    return true;
}

struct nidsd_slice nidsd_mail_next_address(struct nidsd_slice *rest)
{
    while (rest->length && nidsd_is_space(rest->data[0]))
        *rest = nidsd_slice_after(*rest, 1);
    size_t length = 0;
    for (bool quoted = false; length < rest->length; length++) {
        quoted ^= rest->data[length] == '"';
        if (rest->data[length] == ',' && !quoted)
            break;
    }
    struct nidsd_slice address = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length + 1);
    return address;
}

static bool is_withheld(const struct nidsd_parser *parser, enum nidsd_smtp_event event)
{
    return event >= NIDSD_SMTP_UNABLE_TO_MATCH_REPLY_WITH_REQUEST && !parser->wanted.event_rules;
}

bool nidsd_smtp_event_wanted(const struct nidsd_parser *parser, enum nidsd_smtp_event event)
{
    return (parser->wanted.events[0] >> event & 1) && !is_withheld(parser, event);
}

void nidsd_smtp_event(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      enum nidsd_smtp_event event)
{
    if (!is_withheld(parser, event))
        nidsd_tx_event_both_ways(parser, &tx->base, event);
}

/* Each look covers all values, so a long list gets one only as it doubles, and at each stage. */
void nidsd_smtp_revise(struct nidsd_smtp_tx *tx, uint32_t count)
{
    if (count <= PROMPT_VALUES || (count & (count - 1)) == 0)
        tx->base.revised |= 1 << NIDSD_TO_SERVER;
}

void nidsd_smtp_reach(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                      enum nidsd_smtp_stage stage)
{
    if (tx->base.stage[NIDSD_TO_SERVER] >= stage)
        return;
    tx->base.stage[NIDSD_TO_SERVER] = stage;
    if (nidsd_smtp_list_count(&tx->recipients) > PROMPT_VALUES)
        nidsd_smtp_revise(tx, 1);
    if (nidsd_smtp_list_count(&tx->urls) > PROMPT_VALUES)
        nidsd_smtp_revise(tx, 1);
}

static void release_list(struct nidsd_pool *pool, struct nidsd_smtp_list *list)
{
    nidsd_bytes_release(pool, &list->text);
    nidsd_bytes_release(pool, &list->ends);
}

void nidsd_smtp_tx_release(struct nidsd_pool *pool, struct nidsd_smtp_tx *tx)
{
    for (uint32_t i = 0; nidsd_smtp_part(tx, i); i++)
        nidsd_body_release(pool, nidsd_smtp_part(tx, i));
    nidsd_bytes_release(pool, &tx->parts);
    nidsd_bytes_release(pool, &tx->sender);
    nidsd_bytes_release(pool, &tx->last_reply);
    release_list(pool, &tx->recipients);
    release_list(pool, &tx->headers);
    release_list(pool, &tx->received);
    release_list(pool, &tx->attachments);
    release_list(pool, &tx->urls);
}
