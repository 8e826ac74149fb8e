#include "proto/copy.h"

#include "proto/app.h"

void nidsd_copy_bytes(struct nidsd_copy *copy, struct nidsd_bytes *bytes)
{
    struct nidsd_slice original = nidsd_bytes_slice(bytes);
    *bytes = (struct nidsd_bytes){ 0 };
    copy->failed |= !nidsd_bytes_append(copy->parser->pool, bytes, original);
}

void *nidsd_copy_block(struct nidsd_copy *copy, const void *block, size_t size)
{
    if (!block)
        return NULL;
    void *twin = nidsd_pool_take(copy->parser->pool, size);
    copy->failed |= !twin;
    return twin ? memcpy(twin, block, size) : NULL;
}

void *nidsd_copy_find_tx(const struct nidsd_copy *copy, const void *original)
{
    struct nidsd_tx *to = copy->parser->app->first;
    for (const struct nidsd_tx *from = copy->original->first; from && from != original;
         from = from->next)
        to = to->next;
    return to;
}

struct nidsd_file *nidsd_copy_find_file(const struct nidsd_tx *to, const struct nidsd_tx *from,
                                        const struct nidsd_file *original)
{
    if (!original)
        return NULL;
    for (uint32_t i = 0; i < nidsd_files_listed(to, original->direction); i++) {
        if (nidsd_file_listed(from, original->direction, i) == original)
            return nidsd_file_listed(to, original->direction, i);
    }
    return NULL;
}

static void copy_files(struct nidsd_copy *copy, struct nidsd_tx *tx)
{
    tx->files = nidsd_copy_block(copy, tx->files, sizeof(*tx->files));
    for (size_t direction = 0; tx->files && direction < 2; direction++) {
        struct nidsd_bytes *list = &tx->files->lists[direction];
        nidsd_copy_bytes(copy, list);
        struct nidsd_file **files = (struct nidsd_file **)list->data;
        for (uint32_t i = 0; i < nidsd_files_listed(tx, direction); i++) {
            files[i] = nidsd_file_copy(copy->parser->pool, files[i]);
            if (!files[i]) {
                list->length = i * sizeof(void *);
                copy->failed = true;
            }
        }
    }
}

static void copy_contents(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    memset(to->rules, 0, sizeof(to->rules));
    copy_files(copy, to);
    copy->parser->protocol->copy_tx(copy, to, from);
}

/* Bit for bit: all of them, or none. */
static bool copy_list(struct nidsd_copy *copy)
{
    struct nidsd_app_state *state = copy->parser->app;
    size_t size = copy->parser->protocol->tx_size;
    for (struct nidsd_tx **link = &state->first; *link; link = &state->last->next) {
        *link = state->last = nidsd_copy_block(copy, *link, size);
        if (copy->failed)
            break;
    }
    while (copy->failed && state->first) {
        struct nidsd_tx *tx = state->first;
        state->first = tx->next;
        nidsd_pool_give(copy->parser->pool, tx, size);
    }
    return !copy->failed;
}

struct nidsd_app *nidsd_app_copy(struct nidsd_parser *parser, const struct nidsd_app *original)
{
    const struct nidsd_protocol *protocol = parser->protocol;
    struct nidsd_copy copy = { parser, &original->state };
    struct nidsd_app *app = nidsd_app_new(parser->pool, protocol);
    if (!app)
        return NULL;
    app->state = original->state;
    app->state.own = app->own;
    parser->app = &app->state;
    if (copy_list(&copy)) {
        memcpy(app->own, original->own, protocol->state_size);
        const struct nidsd_tx *from = original->state.first;
        for (struct nidsd_tx *tx = app->state.first; tx; tx = tx->next, from = from->next)
            copy_contents(&copy, tx, from);
        if (protocol->copy_state)
            protocol->copy_state(&copy);
    }
    if (!copy.failed)
        return app;
    nidsd_app_free(parser, app);
    return NULL;
}
