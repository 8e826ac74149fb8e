#include "proto/file.h"

#include <errno.h>

#include "proto/app.h"
#include "proto/file_type.h"
#include "proto/mime_type.h"

enum {
    BODY_MINIMUM = 32 << 10,
    BODY_WINDOW = 4 << 10,
    DIGESTS = NIDSD_FILE_MD5 | NIDSD_FILE_SHA1 | NIDSD_FILE_SHA256,
    FOR_ROWS = DIGESTS | NIDSD_FILE_SNIFF,
    READS_BYTES = DIGESTS | NIDSD_FILE_MAGIC | NIDSD_FILE_HOLD,
};

static unsigned needs_of(const struct nidsd_parser *parser, enum nidsd_direction direction)
{
    unsigned needs = parser->wanted.files;
    if (nidsd_field_wanted(parser, direction, NIDSD_FILE_FIELD_NAME))
        needs |= NIDSD_FILE_RULES;
    if (nidsd_field_wanted(parser, direction, NIDSD_FILE_FIELD_MAGIC))
        needs |= NIDSD_FILE_MAGIC | NIDSD_FILE_RULES;
    return needs;
}

static void tell_rules(struct nidsd_tx *tx, const struct nidsd_file *file)
{
    if (file->needs & NIDSD_FILE_RULES)
        tx->files_revised |= 1 << file->direction;
}

static struct nidsd_file *append_file(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                      enum nidsd_direction direction)
{
    if (!tx->files)
        tx->files = nidsd_parser_take(parser, sizeof(*tx->files));
    struct nidsd_file *file = tx->files ? nidsd_parser_take(parser, sizeof(*file)) : NULL;
    if (file && nidsd_parser_append(parser, &tx->files->lists[direction],
                                    nidsd_slice_of(&file, sizeof(void *))))
        return file;
    nidsd_pool_give(parser->pool, file, sizeof(*file));
    return NULL;
}

static struct nidsd_file *reopen_last(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                      enum nidsd_direction direction)
{
    struct nidsd_file *file = nidsd_file_at(tx, direction, NIDSD_MAX_FILES - 1);
    parser->counters[NIDSD_COUNTER_FILE_LIMIT]++;
    nidsd_file_close(parser, tx, file, NIDSD_FILE_TRUNCATED);
    file->is_overflow = true;
    file->body.complete = file->body.finished = false;
    return file;
}

bool nidsd_files_all_chosen(const struct nidsd_parser *parser, const struct nidsd_tx *tx,
                            enum nidsd_direction direction)
{
    return (parser->wanted.files & NIDSD_FILE_HOLD) &&
           ((tx->to_store | parser->app->to_store) >> direction & 1);
}

struct nidsd_file *nidsd_file_open(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                   enum nidsd_direction direction, struct nidsd_slice name)
{
    if (!nidsd_files_wanted(parser, direction))
        return NULL;
    bool is_hidden = tx->files && tx->files->past_limit[direction];
    if (nidsd_row_files_in(tx, direction) == NIDSD_MAX_FILES)
        return is_hidden ? NULL : reopen_last(parser, tx, direction);
    struct nidsd_file *file = append_file(parser, tx, direction);
    if (!file)
        return NULL;
    tx->parts[direction] |= NIDSD_PART_FILE;
    tx->files->hidden[direction] += is_hidden;
    parser->counters[NIDSD_COUNTER_FILES] += !is_hidden;
    file->direction = direction;
    file->first_ns = file->last_ns = parser->flow->last_ns;
    file->needs = is_hidden ? parser->wanted.files & FOR_ROWS : needs_of(parser, direction);
    file->unlogged_needs = parser->wanted.unlogged_files;
    file->only_for_rows = nidsd_files_only_for_rows(parser, direction);
    file->to_store = nidsd_files_all_chosen(parser, tx, direction);
    file->keeps_body = !is_hidden && nidsd_field_wanted(parser, direction, NIDSD_FILE_FIELD_DATA);
    file->body.minimum = BODY_MINIMUM;
    file->body.window = BODY_WINDOW;
    file->body.at_once = parser->inline_mode;
    nidsd_parser_append(parser, &file->name, nidsd_slice_first(name, NIDSD_MAX_FILE_NAME));
    file->lists_sids = file->needs & ~file->unlogged_needs & READS_BYTES;
    if (file->needs & READS_BYTES)
        file->extras = nidsd_parser_take(parser, sizeof(*file->extras));
    if (file->extras)
        nidsd_running_digests_start(&file->extras->digests, file->needs & DIGESTS);
    else
        file->needs &= ~READS_BYTES;
    tell_rules(tx, file);
    return file;
}

static void settle_type(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_file *file)
{
    struct nidsd_file_extras *extras = file->extras;
    file->needs &= ~NIDSD_FILE_MAGIC;
    errno = 0;
    if (extras->head.length)
        nidsd_parser_append(parser, &extras->type,
                            nidsd_file_type(parser->file_types, nidsd_bytes_slice(&extras->head)));
    if (errno == ENOMEM && !extras->type.length)
        nidsd_pool_count_failure(parser->pool);
    nidsd_bytes_release(parser->pool, &extras->head);
    tell_rules(tx, file);
}

static void settle_mime_type(struct nidsd_parser *parser, struct nidsd_file *file,
                             struct nidsd_slice head)
{
    file->needs &= ~NIDSD_FILE_SNIFF;
    file->mime_type = nidsd_mime_type(head);
    nidsd_bytes_release(parser->pool, &file->start);
}

static void sniff(struct nidsd_parser *parser, struct nidsd_file *file, struct nidsd_slice bytes)
{
    struct nidsd_bytes *start = &file->start;
    if (start->length == 0 && bytes.length >= NIDSD_MIME_TYPE_BYTES) {
        settle_mime_type(parser, file, bytes);
        return;
    }
    bytes = nidsd_slice_first(bytes, NIDSD_MIME_TYPE_BYTES - start->length);
    if (!nidsd_bytes_append(parser->pool, start, bytes) || start->length == NIDSD_MIME_TYPE_BYTES)
        settle_mime_type(parser, file, nidsd_bytes_slice(start));
}

/* Until a rule asks for it, a file waits in memory. A longer one can no longer be stored whole. */
static void hold(struct nidsd_parser *parser, struct nidsd_file *file, struct nidsd_slice bytes)
{
    struct nidsd_bytes *held = &file->extras->held;
    bool has_room = file->to_store || held->length + bytes.length <= parser->file_hold;
    if (has_room && nidsd_parser_append(parser, held, bytes))
        return;
    file->needs &= ~NIDSD_FILE_HOLD;
    nidsd_bytes_release(parser->pool, held);
}

void nidsd_file_add(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_file *file,
                    struct nidsd_slice bytes)
{
    if (!file || (file->state != NIDSD_FILE_OPEN && !file->is_overflow))
        return;
    if (file->keeps_body)
        nidsd_body_append(parser, &file->body, bytes);
    if (file->is_overflow || bytes.length == 0)
        return;
    file->size += bytes.length;
    file->last_ns = parser->flow->last_ns;
    if (file->needs & NIDSD_FILE_SNIFF)
        sniff(parser, file, bytes);
    if (file->needs & NIDSD_FILE_GROWTH)
        tell_rules(tx, file);
    if (!file->extras)
        return;
    nidsd_running_digests_add(&file->extras->digests, bytes);
    if (file->needs & NIDSD_FILE_HOLD)
        hold(parser, file, bytes);
    if (file->needs & NIDSD_FILE_MAGIC) {
        struct nidsd_bytes *head = &file->extras->head;
        nidsd_parser_append(parser, head,
                            nidsd_slice_first(bytes, NIDSD_FILE_TYPE_BYTES - head->length));
        if (head->length == NIDSD_FILE_TYPE_BYTES)
            settle_type(parser, tx, file);
    }
}

void nidsd_file_gap(struct nidsd_parser *parser, struct nidsd_file *file, uint64_t length)
{
    if (!file || file->state != NIDSD_FILE_OPEN || length == 0)
        return;
    file->size += length;
    file->missing += length;
    file->has_gaps = true;
    if (file->needs & NIDSD_FILE_SNIFF)
        settle_mime_type(parser, file, nidsd_bytes_slice(&file->start));
}

void nidsd_file_close(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_file *file,
                      enum nidsd_file_state state)
{
    if (!file || file->state != NIDSD_FILE_OPEN)
        return;
    file->state = file->has_gaps ? NIDSD_FILE_TRUNCATED : state;
    file->body.complete = true;
    file->last_ns = parser->flow->last_ns;
    tell_rules(tx, file);
    if (file->needs & NIDSD_FILE_SNIFF)
        settle_mime_type(parser, file, nidsd_bytes_slice(&file->start));
    if (file->needs & NIDSD_FILE_MAGIC)
        settle_type(parser, tx, file);
    if (file->extras)
        nidsd_running_digests_end(&file->extras->digests);
}

void nidsd_files_end(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     enum nidsd_direction direction)
{
    for (uint32_t i = 0; i < nidsd_files_listed(tx, direction); i++)
        nidsd_file_close(parser, tx, nidsd_file_listed(tx, direction, i), NIDSD_FILE_TRUNCATED);
}

bool nidsd_file_wants_bytes(const struct nidsd_file *file)
{
    if (!file || (file->state != NIDSD_FILE_OPEN && !file->is_overflow))
        return false;
    return (file->keeps_body && !nidsd_body_full(&file->body)) ||
           (file->needs & (READS_BYTES | NIDSD_FILE_GROWTH | NIDSD_FILE_SNIFF));
}

struct nidsd_slice nidsd_file_digest(const struct nidsd_file *file, enum nidsd_digest_kind kind)
{
    if (file->state == NIDSD_FILE_OPEN || !(file->needs >> kind & 1))
        return nidsd_slice_of(NULL, 0);
    return nidsd_slice_of(file->extras->digests.results[kind], nidsd_digest_size(kind));
}

struct nidsd_body *nidsd_file_get_data(struct nidsd_parser *parser,
                                       const struct nidsd_field_query *query)
{
    struct nidsd_file *file = nidsd_file_at(query->tx, query->direction, query->index);
    return file ? &file->body : NULL;
}

bool nidsd_file_get_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    const struct nidsd_file *file = nidsd_file_at(query->tx, query->direction, query->index);
    if (file)
        *value = nidsd_bytes_slice(&file->name);
    return file;
}

bool nidsd_file_get_magic(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    const struct nidsd_file *file = nidsd_file_at(query->tx, query->direction, query->index);
    if (!file || !file->extras || (file->needs & NIDSD_FILE_MAGIC))
        return false;
    *value = nidsd_bytes_slice(&file->extras->type);
    return true;
}

static void release_file(struct nidsd_pool *pool, struct nidsd_file *file)
{
    if (file->extras) {
        nidsd_bytes_release(pool, &file->extras->head);
        nidsd_bytes_release(pool, &file->extras->type);
        nidsd_bytes_release(pool, &file->extras->held);
        nidsd_pool_give(pool, file->extras, sizeof(*file->extras));
    }
    nidsd_body_release(pool, &file->body);
    nidsd_bytes_release(pool, &file->name);
    nidsd_bytes_release(pool, &file->start);
    nidsd_pool_give(pool, file, sizeof(*file));
}

struct nidsd_file *nidsd_file_copy(struct nidsd_pool *pool, const struct nidsd_file *file)
{
    struct nidsd_file *copy = nidsd_pool_take(pool, sizeof(*copy));
    if (!copy)
        return NULL;
    *copy = *file;
    copy->body.bytes = copy->name = copy->start = (struct nidsd_bytes){ 0 };
    copy->keeps_body = copy->to_store = false;
    copy->needs &= FOR_ROWS;
    copy->extras = NULL;
    if (copy->needs & DIGESTS)
        copy->extras = nidsd_pool_take_zeroed(pool, sizeof(*copy->extras));
    if (copy->extras)
        copy->extras->digests = file->extras->digests;
    if ((copy->extras || !(copy->needs & DIGESTS)) &&
        nidsd_bytes_append(pool, &copy->name, nidsd_bytes_slice(&file->name)) &&
        nidsd_bytes_append(pool, &copy->start, nidsd_bytes_slice(&file->start)))
        return copy;
    release_file(pool, copy);
    return NULL;
}

bool nidsd_files_pass_limit(struct nidsd_parser *parser, struct nidsd_tx *tx,
                            enum nidsd_direction direction, struct nidsd_file **file)
{
    if (!tx->files)
        tx->files = nidsd_pool_take_zeroed(parser->pool, sizeof(*tx->files));
    if (!tx->files)
        return false;
    if (*file) {
        struct nidsd_bytes *list = &tx->files->lists[direction];
        if (!nidsd_bytes_reserve(parser->pool, list, sizeof(void *)))
            return false;
        *file = nidsd_file_copy(parser->pool, *file);
        if (!*file)
            return false;
        nidsd_bytes_append(parser->pool, list, nidsd_slice_of(file, sizeof(void *)));
        tx->files->hidden[direction]++;
        tx->files->has_sequel[direction] = true;
    }
    tx->files->past_limit[direction] = true;
    return true;
}

void nidsd_files_release(struct nidsd_pool *pool, struct nidsd_tx *tx)
{
    if (!tx->files)
        return;
    for (size_t direction = 0; direction < 2; direction++) {
        for (uint32_t i = 0; i < nidsd_files_listed(tx, direction); i++)
            release_file(pool, nidsd_file_listed(tx, direction, i));
        nidsd_bytes_release(pool, &tx->files->lists[direction]);
    }
    nidsd_pool_give(pool, tx->files, sizeof(*tx->files));
    tx->files = NULL;
}
