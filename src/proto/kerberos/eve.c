/* The krb5 record. */
#include <stdio.h>

#include "proto/kerberos/kerberos.h"

static const char absent[] = "<empty>";

static void write_code(struct nidsd_json *json, const char *key, const char *name, const char *kind,
                       int32_t number)
{
    char text[32];
    if (!name)
        snprintf(text, sizeof(text), "%s(%d)", kind, (int)number);
    nidsd_json_text(json, key, name ? name : text);
}

static void write_cipher(struct nidsd_json *json, const char *key, const char *weak_key,
                         int32_t cipher)
{
    write_code(json, key, nidsd_kerberos_cipher_name(cipher), "EncryptionType", cipher);
    nidsd_json_bool(json, weak_key, nidsd_kerberos_cipher_is_weak(cipher));
}

/* The parts, with slashes between them. */
static void write_name(struct nidsd_parser *parser, struct nidsd_json *json, const char *key,
                       struct nidsd_slice parts)
{
    uint8_t *joined = parts.data ? nidsd_arena_take(parser->scratch, parts.length + 1) : NULL;
    if (!joined) {
        nidsd_json_text(json, key, absent);
        return;
    }
    struct nidsd_kerberos_name name = { nidsd_cursor_of(parts) };
    struct nidsd_slice part;
    size_t length = 0;
    while (nidsd_kerberos_name_next(&name, &part)) {
        memcpy(joined + length, part.data, part.length);
        length += part.length;
        joined[length++] = '/';
    }
    nidsd_json_bytes(json, key, nidsd_slice_of(joined, length ? length - 1 : 0));
}

bool nidsd_kerberos_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                             const struct nidsd_describe *how, struct nidsd_json *json)
{
    const struct nidsd_kerberos_tx *own = (const struct nidsd_kerberos_tx *)tx;
    const struct nidsd_kerberos_message *message = &own->message;
    if (!message->type)
        return false;
    nidsd_json_object(json, "krb5");
    nidsd_json_text(json, "msg_type", nidsd_kerberos_type_name(message->type));
    if (message->type == NIDSD_KERBEROS_ERROR) {
        const char *request = nidsd_kerberos_type_name(own->failed_request);
        nidsd_json_text(json, "failed_request", request ? request : "UNKNOWN");
        write_code(json, "error_code", nidsd_kerberos_error_name(message->error_code), "ErrorCode",
                   message->error_code);
    }
    struct nidsd_slice realm = message->texts[NIDSD_KERBEROS_REALM];
    write_name(parser, json, "cname", message->texts[NIDSD_KERBEROS_CLIENT]);
    nidsd_json_bytes(json, "realm", realm.data ? realm : nidsd_slice_text(absent));
    write_name(parser, json, "sname", message->texts[NIDSD_KERBEROS_SERVICE]);
    if (nidsd_kerberos_is_reply(message)) {
        write_cipher(json, "encryption", "weak_encryption", message->encryption);
        write_cipher(json, "ticket_encryption", "ticket_weak_encryption",
                     message->ticket_encryption);
    } else {
        nidsd_json_text(json, "encryption", "<none>");
        nidsd_json_bool(json, "weak_encryption", false);
    }
    nidsd_json_end_object(json);
    return true;
}
