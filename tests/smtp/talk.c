#include "tests/smtp/talk.h"

#include <stdio.h>

struct protocol_rig rig;
static size_t piece;

static void send_text(enum nidsd_direction direction, const char *text)
{
    struct nidsd_slice rest = nidsd_slice_text(text);
    for (; rest.length; rest = nidsd_slice_after(rest, piece))
        protocol_rig_send(&rig, direction, nidsd_slice_first(rest, piece));
}

void client(const char *text)
{
    send_text(NIDSD_TO_SERVER, text);
}

void server(const char *text)
{
    send_text(NIDSD_TO_CLIENT, text);
}

void talk_begin(size_t piece_size)
{
    piece = piece_size;
    protocol_rig_open(&rig, &nidsd_protocol_smtp, IPPROTO_TCP);
    server("220-mail\r\n220 ready\r\n");
    client("EHLO pc\r\n");
    server("250-mail\r\n250 PIPELINING\r\n");
}

void talk_set(const char *name, const char *value)
{
    char key[128];
    struct nidsd_error err;
    snprintf(key, sizeof(key), NIDSD_APP_KEY("smtp.%s"), name);
    assert_true(nidsd_settings_set(rig.settings, key, value, &err));
}

void talk_envelope(void)
{
    client("MAIL FROM:<a@x>\r\nRCPT TO:<b@y>\r\nDATA\r\n");
    server("250 ok\r\n250 ok\r\n354 go\r\n");
}

void talk_mail(const char *message)
{
    talk_envelope();
    client(message);
    client(".\r\n");
    server("250 queued\r\n");
}

const char *field(uint64_t id, const char *name, uint32_t index)
{
    const char *value = protocol_rig_field(&rig, id, NIDSD_TO_SERVER, name, index);
    return value ? value : "(none)";
}

bool has_event(uint64_t id, const char *name)
{
    return protocol_rig_has_event(&rig, id, name);
}

bool is_complete(uint64_t id)
{
    const struct nidsd_tx *tx = protocol_rig_tx(&rig, id);
    const uint8_t *done = nidsd_protocol_smtp.done_stage;
    return tx && tx->stage[0] == done[0] && tx->stage[1] == done[1];
}
