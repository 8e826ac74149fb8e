/* Finds who signed a request or a reply that uses public keys (RFC 4556, 3.2; RFC 5652, 5.1). */
#include "proto/kerberos/message.h"
#include "proto/tls/certificate.h"

enum {
    PK_AS_REQ = 16,
    PK_AS_REP = 17,
    FIRST_CHOICE = NIDSD_DER_CONTEXT, /* the tag [0], in either form */
};

/* Both messages hold a ContentInfo as member [0] of a SEQUENCE, which a reply wraps in a [0]. */
static struct nidsd_slice subject_in(struct nidsd_slice value, bool is_reply)
{
    struct nidsd_cursor at = nidsd_cursor_of(value);
    struct nidsd_slice passed;
    bool has_signed_data =
        (!is_reply || nidsd_der_enter(&at, FIRST_CHOICE, &at)) &&
        nidsd_der_enter(&at, NIDSD_DER_SEQUENCE, &at) && nidsd_der_enter(&at, FIRST_CHOICE, &at) &&
        nidsd_der_enter(&at, NIDSD_DER_SEQUENCE, &at) &&
        nidsd_der_take(&at, NIDSD_DER_OID, &passed) && nidsd_der_enter(&at, FIRST_CHOICE, &at) &&
        nidsd_der_enter(&at, NIDSD_DER_SEQUENCE, &at);
    bool has_certificates = has_signed_data && nidsd_der_take(&at, NIDSD_DER_INTEGER, &passed) &&
                            nidsd_der_take(&at, NIDSD_DER_SET, &passed) &&
                            nidsd_der_take(&at, NIDSD_DER_SEQUENCE, &passed) &&
                            nidsd_der_enter(&at, FIRST_CHOICE, &at);
    struct nidsd_slice first = nidsd_cursor_rest(&at);
    if (!has_certificates || !nidsd_der_take(&at, NIDSD_DER_SEQUENCE, &passed))
        return nidsd_slice_of(NULL, 0);
    first.length -= at.left;
    struct nidsd_certificate certificate;
    bool is_sound = nidsd_certificate_read(&certificate, first) == NIDSD_CERTIFICATE_SOUND;
    return is_sound ? certificate.subject : nidsd_slice_of(NULL, 0);
}

struct nidsd_slice nidsd_kerberos_signer(const struct nidsd_der *preauthentication)
{
    struct nidsd_cursor list = nidsd_cursor_of(preauthentication->content);
    for (struct nidsd_cursor item; nidsd_der_enter(&list, NIDSD_DER_SEQUENCE, &item);) {
        struct nidsd_der type;
        struct nidsd_der value;
        int64_t number;
        if (nidsd_der_field(&item, 1, &type) && nidsd_der_integer(&type, &number) &&
            (number == PK_AS_REQ || number == PK_AS_REP) && nidsd_der_field(&item, 2, &value))
            return subject_in(value.content, number == PK_AS_REP);
    }
    return nidsd_slice_of(NULL, 0);
}
