/* The token in a session setup request: SPNEGO (RFC 4178) around NTLMSSP (MS-NLMP) or Kerberos. */
#include "proto/kerberos/ticket.h"
#include "proto/smb/message.h"

#define NTLMSSP_SIGNATURE "NTLMSSP"
#define NEGOTIATE_VERSION 0x02000000U

enum {
    GSS_TOKEN = 0x60,
    NEG_TOKEN_INIT = 0xa0,
    NEG_TOKEN_RESP = 0xa1,
    MECH_TOKEN = 0xa2,
    AUTHENTICATE_MESSAGE = 3,
    FIELD_SIZE = 8, /* two lengths and an offset */
};

struct ntlmssp_field {
    uint32_t offset;
    struct nidsd_slice bytes;
};

static struct ntlmssp_field read_field(struct nidsd_cursor *cursor, struct nidsd_slice token)
{
    size_t length = nidsd_cursor_le16(cursor);
    nidsd_cursor_skip(cursor, sizeof(uint16_t));
    struct ntlmssp_field field = { nidsd_cursor_le32(cursor) };
    field.bytes = nidsd_slice_first(nidsd_slice_after(token, field.offset), length);
    cursor->failed |= field.bytes.length < length;
    return field;
}

static bool comes_before(struct ntlmssp_field a, struct ntlmssp_field b)
{
    return a.bytes.length && b.bytes.length && a.offset < b.offset;
}

static void read_ntlmssp(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                         struct nidsd_slice token)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(token);
    nidsd_cursor_skip(&cursor, sizeof(NTLMSSP_SIGNATURE));
    if (nidsd_cursor_le32(&cursor) != AUTHENTICATE_MESSAGE && !cursor.failed)
        return;
    nidsd_cursor_skip(&cursor, (size_t)2 * FIELD_SIZE); /* the responses to the challenge */
    struct ntlmssp_field domain = read_field(&cursor, token);
    struct ntlmssp_field user = read_field(&cursor, token);
    struct ntlmssp_field host = read_field(&cursor, token);
    if (cursor.failed) {
        nidsd_tx_event(parser, &tx->head, NIDSD_SMB_MALFORMED_NTLMSSP_REQUEST);
        return;
    }
    tx->session.has_ntlmssp = true;
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_DOMAIN], domain.bytes);
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_USER], user.bytes);
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_HOST], host.bytes);
    if (comes_before(user, domain) || comes_before(host, user) || comes_before(host, domain))
        nidsd_tx_event(parser, &tx->head, NIDSD_SMB_UNUSUAL_NTLMSSP_ORDER);

    nidsd_cursor_skip(&cursor, FIELD_SIZE); /* the session key */
    uint32_t flags = nidsd_cursor_le32(&cursor);
    struct nidsd_slice version = nidsd_cursor_take(&cursor, sizeof(tx->session.version));
    tx->session.has_version = (flags & NEGOTIATE_VERSION) && !cursor.failed;
    if (tx->session.has_version)
        memcpy(tx->session.version, version.data, version.length);
}

static void read_kerberos(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                          struct nidsd_slice token)
{
    struct nidsd_kerberos_ticket ticket;
    if (!nidsd_kerberos_ticket_of_request(token, &ticket))
        return;
    tx->session.has_ticket = true;
    nidsd_smb_add_text(parser, &tx->texts[NIDSD_SMB_REALM], ticket.realm);
    for (struct nidsd_slice part; nidsd_kerberos_name_next(&ticket.service, &part);)
        nidsd_smb_add_item(parser, &tx->texts[NIDSD_SMB_SERVICE_NAMES], part);
}

/* The mechanism's own token, or the blob itself if that is not SPNEGO. */
static struct nidsd_slice unwrap(struct nidsd_slice blob)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(blob);
    struct nidsd_der element;
    struct nidsd_slice content;
    if (!nidsd_der_next(&cursor, &element))
        return blob;
    if (element.tag == GSS_TOKEN) {
        cursor = nidsd_cursor_of(element.content);
        if (!nidsd_der_take(&cursor, NIDSD_DER_OID, &content) || !nidsd_der_next(&cursor, &element))
            return blob;
    }
    struct nidsd_cursor members;
    cursor = nidsd_cursor_of(element.content);
    if ((element.tag != NEG_TOKEN_INIT && element.tag != NEG_TOKEN_RESP) ||
        !nidsd_der_enter(&cursor, NIDSD_DER_SEQUENCE, &members))
        return blob;
    while (nidsd_der_next(&members, &element)) {
        cursor = nidsd_cursor_of(element.content);
        if (element.tag == MECH_TOKEN && nidsd_der_take(&cursor, NIDSD_DER_OCTETS, &content))
            return content;
    }
    return blob;
}

void nidsd_smb_read_security(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                             struct nidsd_slice blob)
{
    struct nidsd_slice token = unwrap(blob);
    if (nidsd_slice_starts(token, NTLMSSP_SIGNATURE))
        read_ntlmssp(parser, tx, token);
    else
        read_kerberos(parser, tx, token);
}
