#include "proto/kerberos/ticket.h"

enum {
    APPLICATION = NIDSD_DER_APPLICATION | NIDSD_DER_CONSTRUCTED,
    GSS_TOKEN = APPLICATION | 0,
    TICKET = APPLICATION | 1,
    AP_REQ = APPLICATION | 14,
    GSS_TOKEN_ID_SIZE = 2,
};

static bool enter_message(const struct nidsd_der *element, uint8_t tag, struct nidsd_cursor *fields)
{
    struct nidsd_cursor inside = nidsd_cursor_of(element->content);
    return element->tag == tag && nidsd_der_enter(&inside, NIDSD_DER_SEQUENCE, fields);
}

bool nidsd_kerberos_read_name(const struct nidsd_der *element, struct nidsd_kerberos_name *name)
{
    struct nidsd_cursor fields = nidsd_cursor_of(element->content);
    struct nidsd_der type;
    struct nidsd_der parts;
    if (element->tag != NIDSD_DER_SEQUENCE || !nidsd_der_field(&fields, 0, &type) ||
        !nidsd_der_field(&fields, 1, &parts) || parts.tag != NIDSD_DER_SEQUENCE)
        return false;
    name->parts = nidsd_cursor_of(parts.content);
    return true;
}

bool nidsd_kerberos_read_encryption(const struct nidsd_der *element, int32_t *encryption)
{
    struct nidsd_cursor fields = nidsd_cursor_of(element->content);
    struct nidsd_der type;
    int64_t number;
    if (element->tag != NIDSD_DER_SEQUENCE || !nidsd_der_field(&fields, 0, &type) ||
        !nidsd_der_integer(&type, &number))
        return false;
    *encryption = (int32_t)number;
    return true;
}

bool nidsd_kerberos_read_ticket(const struct nidsd_der *element,
                                struct nidsd_kerberos_ticket *ticket)
{
    struct nidsd_cursor fields;
    struct nidsd_der version;
    struct nidsd_der realm;
    struct nidsd_der service;
    struct nidsd_der sealed;
    if (!enter_message(element, TICKET, &fields) || !nidsd_der_field(&fields, 0, &version) ||
        !nidsd_der_field(&fields, 1, &realm) || !nidsd_der_field(&fields, 2, &service) ||
        !nidsd_der_field(&fields, 3, &sealed))
        return false;
    ticket->realm = realm.content;
    return nidsd_kerberos_read_name(&service, &ticket->service) &&
           nidsd_kerberos_read_encryption(&sealed, &ticket->encryption);
}

bool nidsd_kerberos_ticket_of_request(struct nidsd_slice request,
                                      struct nidsd_kerberos_ticket *ticket)
{
    enum {
        TICKET_FIELD = 3
    };
    struct nidsd_cursor cursor = nidsd_cursor_of(request);
    struct nidsd_der element;
    if (!nidsd_der_next(&cursor, &element))
        return false;
    if (element.tag == GSS_TOKEN) {
        struct nidsd_slice mechanism;
        cursor = nidsd_cursor_of(element.content);
        if (!nidsd_der_take(&cursor, NIDSD_DER_OID, &mechanism))
            return false;
        nidsd_cursor_skip(&cursor, GSS_TOKEN_ID_SIZE);
        if (!nidsd_der_next(&cursor, &element))
            return false;
    }
    struct nidsd_cursor fields;
    if (!enter_message(&element, AP_REQ, &fields))
        return false;
    for (unsigned number = 0; number <= TICKET_FIELD; number++) {
        if (!nidsd_der_field(&fields, number, &element))
            return false;
    }
    return nidsd_kerberos_read_ticket(&element, ticket);
}
