/* Copies an SMTP session, so that rows can go on past the depth. */
#include "proto/copy.h"

#include "proto/smtp/mime.h"
#include "proto/smtp/session.h"

static void copy_list(struct nidsd_copy *copy, struct nidsd_smtp_list *list)
{
    nidsd_copy_bytes(copy, &list->text);
    nidsd_copy_bytes(copy, &list->ends);
}

void nidsd_smtp_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct nidsd_smtp_tx *tx = (struct nidsd_smtp_tx *)to;
    tx->parts = (struct nidsd_bytes){ 0 };
    nidsd_copy_bytes(copy, &tx->sender);
    nidsd_copy_bytes(copy, &tx->last_reply);
    copy_list(copy, &tx->recipients);
    copy_list(copy, &tx->headers);
    copy_list(copy, &tx->received);
    copy_list(copy, &tx->attachments);
    copy_list(copy, &tx->urls);
}

void nidsd_smtp_copy_state(struct nidsd_copy *copy)
{
    struct nidsd_smtp_session *session = copy->parser->app->own;
    const struct nidsd_tx *from = (const struct nidsd_tx *)session->current;
    struct nidsd_tx *to = nidsd_copy_find_tx(copy, from);
    nidsd_copy_bytes(copy, &session->helo);
    session->current = (struct nidsd_smtp_tx *)to;
    session->awaited = nidsd_copy_find_tx(copy, session->awaited);
    session->raw_file = nidsd_copy_find_file(to, from, session->raw_file);
    session->has_frame = false;
    struct nidsd_mime *mime = nidsd_copy_block(copy, session->mime, sizeof(*mime));
    session->mime = mime;
    if (!mime)
        return;
    mime->tx = session->current;
    mime->entity.file = nidsd_copy_find_file(to, from, mime->entity.file);
    mime->entity.part = 0;
    mime->entity.keeps_part = false;
    mime->body_digest = NULL;
    nidsd_copy_bytes(copy, &mime->urls.open);
    copy_list(copy, &mime->boundaries);
    nidsd_copy_bytes(copy, &mime->line);
    nidsd_copy_bytes(copy, &mime->header);
    nidsd_copy_bytes(copy, &mime->name);
}
