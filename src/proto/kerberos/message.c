#include "proto/kerberos/message.h"

enum {
    APPLICATION = NIDSD_DER_APPLICATION | NIDSD_DER_CONSTRUCTED,
    EXPLICIT = NIDSD_DER_CONTEXT | NIDSD_DER_CONSTRUCTED,
    MAX_FIELDS = 13,
};

/* The members of a SEQUENCE, by the numbers of their explicit tags. An absent one has tag 0. */
struct fields {
    struct nidsd_der at[MAX_FIELDS];
};

uint8_t nidsd_kerberos_type_of(uint8_t tag)
{
    return (tag & ~NIDSD_DER_NUMBER_MASK) == APPLICATION ? tag & NIDSD_DER_NUMBER_MASK : 0;
}

static bool read_fields(const struct nidsd_der *sequence, struct fields *fields)
{
    *fields = (struct fields){ 0 };
    if (sequence->tag != NIDSD_DER_SEQUENCE)
        return false;
    struct nidsd_cursor cursor = nidsd_cursor_of(sequence->content);
    struct nidsd_der member;
    while (cursor.left && nidsd_der_next(&cursor, &member)) {
        unsigned number = member.tag ^ EXPLICIT;
        struct nidsd_cursor inside = nidsd_cursor_of(member.content);
        if (number < MAX_FIELDS && !fields->at[number].tag &&
            !nidsd_der_next(&inside, &fields->at[number]))
            return false;
    }
    return !cursor.failed;
}

static bool read_optional_name(const struct nidsd_der *element, struct nidsd_slice *parts)
{
    struct nidsd_kerberos_name name;
    if (!element->tag)
        return true;
    if (!nidsd_kerberos_read_name(element, &name))
        return false;
    *parts = nidsd_cursor_rest(&name.parts);
    return true;
}

static bool read_request(const struct fields *fields, struct nidsd_kerberos_message *message)
{
    enum {
        BODY = 4,
        CLIENT = 1, /* in the body */
        REALM,
        SERVICE,
    };
    struct fields body;
    if (!read_fields(&fields->at[BODY], &body) || !body.at[REALM].tag)
        return false;
    message->texts[NIDSD_KERBEROS_REALM] = body.at[REALM].content;
    return read_optional_name(&body.at[CLIENT], &message->texts[NIDSD_KERBEROS_CLIENT]) &&
           read_optional_name(&body.at[SERVICE], &message->texts[NIDSD_KERBEROS_SERVICE]);
}

static bool read_reply(const struct fields *fields, struct nidsd_kerberos_message *message)
{
    enum {
        REALM = 3,
        CLIENT,
        TICKET,
        SEALED,
    };
    struct nidsd_kerberos_ticket ticket;
    if (!nidsd_kerberos_read_ticket(&fields->at[TICKET], &ticket))
        return false;
    message->texts[NIDSD_KERBEROS_REALM] = fields->at[REALM].content;
    message->texts[NIDSD_KERBEROS_SERVICE] = nidsd_cursor_rest(&ticket.service.parts);
    message->ticket_encryption = ticket.encryption;
    return read_optional_name(&fields->at[CLIENT], &message->texts[NIDSD_KERBEROS_CLIENT]) &&
           nidsd_kerberos_read_encryption(&fields->at[SEALED], &message->encryption);
}

static bool read_error(const struct fields *fields, struct nidsd_kerberos_message *message)
{
    enum {
        CODE = 6,
        CLIENT_REALM,
        CLIENT,
        SERVICE = 10,
    };
    int64_t code;
    if (!nidsd_der_integer(&fields->at[CODE], &code))
        return false;
    message->error_code = (int32_t)code;
    message->texts[NIDSD_KERBEROS_REALM] = fields->at[CLIENT_REALM].content;
    return read_optional_name(&fields->at[CLIENT], &message->texts[NIDSD_KERBEROS_CLIENT]) &&
           read_optional_name(&fields->at[SERVICE], &message->texts[NIDSD_KERBEROS_SERVICE]);
}

static int64_t time_of(const struct nidsd_der *element)
{
    int64_t seconds;
    return nidsd_der_time(element, &seconds) ? seconds : -1;
}

static void read_terms(const struct nidsd_der *sequence, struct nidsd_kerberos_terms *terms)
{
    enum {
        OPTIONS,
        FROM = 4,
        TILL,
    };
    struct fields body;
    read_fields(sequence, &body);
    struct nidsd_cursor bits = nidsd_cursor_of(body.at[OPTIONS].content);
    nidsd_cursor_skip(&bits, 1); /* how many are unused */
    for (size_t i = 0; i < sizeof(terms->options); i++)
        terms->options = terms->options << 8 | nidsd_cursor_u8(&bits);
    terms->from = time_of(&body.at[FROM]);
    terms->till = time_of(&body.at[TILL]);
}

static void read_details(const struct fields *fields, struct nidsd_kerberos_message *message)
{
    enum {
        REPLY_PADATA = 2,
        REQUEST_PADATA,
        REQUEST_BODY,
        ERROR_TEXT = 11,
    };
    if (message->type == NIDSD_KERBEROS_AS_REQ || message->type == NIDSD_KERBEROS_TGS_REQ)
        read_terms(&fields->at[REQUEST_BODY], &message->terms);
    if (message->type == NIDSD_KERBEROS_AS_REQ)
        message->texts[NIDSD_KERBEROS_SIGNER] = nidsd_kerberos_signer(&fields->at[REQUEST_PADATA]);
    if (message->type == NIDSD_KERBEROS_AS_REP)
        message->texts[NIDSD_KERBEROS_SIGNER] = nidsd_kerberos_signer(&fields->at[REPLY_PADATA]);
    if (message->type == NIDSD_KERBEROS_ERROR)
        message->texts[NIDSD_KERBEROS_ERROR_TEXT] = fields->at[ERROR_TEXT].content;
}

bool nidsd_kerberos_read_message(struct nidsd_slice wire, bool with_details,
                                 struct nidsd_kerberos_message *message)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(wire);
    struct nidsd_der element;
    bool whole = nidsd_der_next(&cursor, &element);
    *message = (struct nidsd_kerberos_message){ .type = nidsd_kerberos_type_of(element.tag) };
    cursor = nidsd_cursor_of(element.content);
    struct fields fields;
    if (!whole || !message->type || !nidsd_der_next(&cursor, &element) ||
        !read_fields(&element, &fields))
        return false;
    if (with_details)
        read_details(&fields, message);
    if (message->type == NIDSD_KERBEROS_AS_REQ || message->type == NIDSD_KERBEROS_TGS_REQ)
        return read_request(&fields, message);
    if (nidsd_kerberos_is_reply(message))
        return read_reply(&fields, message);
    return message->type != NIDSD_KERBEROS_ERROR || read_error(&fields, message);
}
