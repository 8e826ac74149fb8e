/* An SSH connection as an EVE record. */
#include <stdio.h>

#include "proto/eve_values.h"
#include "proto/ssh/ssh.h"

enum {
    LONGEST_LOGGED = 256,
    NOTE_ROOM = 64,
};

static void put_limited(struct nidsd_json *json, const char *key, struct nidsd_slice value)
{
    char text[LONGEST_LOGGED + NOTE_ROOM];
    if (value.length > LONGEST_LOGGED) {
        size_t excess = value.length - LONGEST_LOGGED;
        memcpy(text, value.data, LONGEST_LOGGED);
        int note = snprintf(text + LONGEST_LOGGED, NOTE_ROOM, "[truncated %zu additional byte%s]",
                            excess, excess == 1 ? "" : "s");
        value = nidsd_slice_of(text, LONGEST_LOGGED + note);
    }
    if (value.length)
        nidsd_json_bytes(json, key, value);
}

static void put_side(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     enum nidsd_direction direction, struct nidsd_json *json)
{
    struct nidsd_ssh_banner banner = nidsd_ssh_banner_of(tx, direction);
    if (banner.proto.length == 0)
        return;
    nidsd_json_object(json, direction == NIDSD_TO_SERVER ? "client" : "server");
    put_limited(json, "proto_version", banner.proto);
    put_limited(json, "software_version", banner.software);
    const struct nidsd_ssh_side *side = nidsd_ssh_side_of(tx, direction);
    char hash[NIDSD_SSH_HASSH_LENGTH];
    if (nidsd_ssh_uses_hassh(parser) && nidsd_ssh_hassh(side, hash)) {
        nidsd_json_object(json, "hassh");
        nidsd_json_bytes(json, "hash", nidsd_slice_of(hash, sizeof(hash)));
        nidsd_json_bytes(json, "string", nidsd_bytes_slice(&side->algorithms));
        nidsd_json_end_object(json);
    }
    nidsd_json_end_object(json);
}

bool nidsd_ssh_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json)
{
    if (how->for_alert)
        nidsd_json_progress(parser, json, tx);
    if (tx->stage[NIDSD_TO_SERVER] == NIDSD_SSH_IN_PROGRESS &&
        tx->stage[NIDSD_TO_CLIENT] == NIDSD_SSH_IN_PROGRESS)
        return how->for_alert;
    nidsd_json_object(json, "ssh");
    put_side(parser, tx, NIDSD_TO_SERVER, json);
    put_side(parser, tx, NIDSD_TO_CLIENT, json);
    nidsd_json_end_object(json);
    return true;
}
