/* See proto/copy.h. */
#include "proto/http/reader.h"

static void copy_content(struct nidsd_copy *copy, struct nidsd_http_content *content,
                         const struct nidsd_tx *to, const struct nidsd_tx *from)
{
    content->part = (struct nidsd_bytes){ 0 };
    content->is_part = false;
    nidsd_http_form_copy(copy, &content->form);
    content->form.file = nidsd_copy_find_file(to, from, content->form.file);
    content->rest = nidsd_copy_block(copy, content->rest, sizeof(*content->rest));
    if (content->rest) {
        nidsd_http_form_copy(copy, content->rest);
        content->rest->file = nidsd_copy_find_file(to, from, content->rest->file);
    }
    content->is_undecodable |= !nidsd_http_decompressor_copy(copy, &content->decompressor);
}

void nidsd_http_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct nidsd_http_state *state = nidsd_http_state_of(copy->parser);
    struct nidsd_http_tx *tx = nidsd_http_tx_of(to);
    if ((const struct nidsd_tx *)state->unanswered == from)
        state->unanswered = tx;
    nidsd_copy_bytes(copy, &tx->interim_reason);
    /* Of the bodies, rows read only a form at the start of a request. */
    nidsd_copy_bytes(copy, &tx->messages[NIDSD_TO_SERVER].body.bytes);
    tx->messages[NIDSD_TO_CLIENT].body.bytes = (struct nidsd_bytes){ 0 };
    for (size_t direction = 0; direction < 2; direction++) {
        struct nidsd_http_message *message = &tx->messages[direction];
        struct nidsd_http_reader *reader = &state->readers[direction];
        nidsd_copy_bytes(copy, &message->text);
        nidsd_copy_bytes(copy, &message->joined);
        nidsd_copy_bytes(copy, &message->headers);
        if ((const struct nidsd_tx *)reader->tx != from)
            continue;
        reader->tx = tx;
        reader->content.keep_body &= direction == NIDSD_TO_SERVER;
        reader->content.keep_form = reader->content.keep_body;
        copy_content(copy, &reader->content, to, from);
    }
}
