/* The "fileinfo" record, and an alert's "files". */
#include "base/hex.h"
#include "output/common/file_needs.h"
#include "output/eve/eve.h"

static void write_digests(const struct nidsd_file *file, struct nidsd_json *json)
{
    for (size_t kind = 0; kind < NIDSD_DIGEST_KINDS; kind++) {
        struct nidsd_slice digest = nidsd_file_digest(file, kind);
        char text[2 * NIDSD_SHA256_SIZE];
        if (file->unlogged_needs >> kind & 1)
            continue;
        /* The SHA-256 of a part is given too, as it names the stored file. */
        if (!digest.length || (file->state != NIDSD_FILE_CLOSED && kind != NIDSD_SHA256))
            continue;
        size_t length = nidsd_hex_encode(text, digest, NIDSD_HEX_PLAIN);
        nidsd_eve_plain(json, nidsd_digest_names[kind], text, length);
    }
}

static void write_file(const char *key, const struct nidsd_tx *tx, const struct nidsd_file *file,
                       struct nidsd_json *json)
{
    static const char *const states[] = { "UNKNOWN", "CLOSED", "TRUNCATED" };
    const struct nidsd_file_extras *extras = file->extras;
    nidsd_json_object(json, key);
    if (file->name.length)
        nidsd_json_bytes(json, "filename",
                         nidsd_slice_first(nidsd_bytes_slice(&file->name), NIDSD_MAX_FILE_NAME));
    if (extras && extras->sid_count) {
        nidsd_json_array(json, "sid");
        for (size_t i = 0; i < extras->sid_count; i++)
            nidsd_json_number(json, NULL, extras->sids[i]);
        nidsd_json_end_array(json);
    }
    if (extras && extras->type.length)
        nidsd_json_bytes(json, "magic", nidsd_bytes_slice(&extras->type));
    nidsd_json_bool(json, "gaps", file->has_gaps);
    nidsd_eve_word(json, "state", states[file->state]);
    write_digests(file, json);
    bool stored = extras && extras->store == NIDSD_STORE_DONE;
    nidsd_json_bool(json, "stored", stored);
    if (stored)
        nidsd_json_number(json, "file_id", extras->store_id);
    else if (file->to_store && extras && (file->needs & NIDSD_FILE_HOLD))
        nidsd_json_bool(json, "storing", true);
    nidsd_json_number(json, "size", file->size);
    if (file->range[1]) {
        nidsd_json_number(json, "start", file->range[0]);
        nidsd_json_number(json, "end", file->range[1]);
    }
    nidsd_json_number(json, "tx_id", tx->id);
    nidsd_json_end_object(json);
}

void nidsd_eve_files(const struct nidsd_event *event, struct nidsd_json *json)
{
    enum {
        MOST_LISTED = 16
    };
    uint32_t count = nidsd_files_in(event->tx, event->direction);
    if (count == 0 || nidsd_file_at(event->tx, event->direction, count - 1)->only_for_rows)
        return;
    nidsd_json_array(json, "files");
    for (uint32_t i = count - nidsd_min(count, MOST_LISTED); i < count; i++)
        write_file(NULL, event->tx, nidsd_file_at(event->tx, event->direction, i), json);
    nidsd_json_end_array(json);
}

bool nidsd_eve_file(struct nidsd_eve *eve, const struct nidsd_event *event, struct nidsd_json *json)
{
    const struct nidsd_protocol *protocol = event->parser->protocol;
    enum nidsd_direction direction = event->file->direction;
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&event->packet->tuple, direction != event->direction, &ends);
    struct nidsd_slice xff = nidsd_xff_apply(&eve->xff, event, direction, &ends);

    nidsd_eve_header(eve, event, "fileinfo", &ends, json);
    const struct nidsd_describe how = { .for_file = true, .direction = direction };
    size_t start = json->length;
    if (protocol->describe && !protocol->describe(event->parser, event->tx, &how, json))
        json->length = start;
    nidsd_eve_word(json, "app_proto", protocol->name);
    write_file("fileinfo", event->tx, event->file, json);
    if (xff.length && eve->xff.mode == NIDSD_XFF_EXTRA_DATA)
        nidsd_json_bytes(json, "xff", xff);
    nidsd_eve_footer(eve, json);
    return true;
}
