#include "proto/http/uploads.h"

#include "proto/http/headers.h"
#include "proto/http/uri.h"

enum {
    MAX_PART_HEAD = 16 * 1024,
};

enum form_state {
    CONTENT,
    AFTER_DELIMITER,
    DELIMITER_LINE,
    PART_HEAD,
};

static void raise_event(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                        const struct nidsd_http_form *form, enum nidsd_http_event event)
{
    if (!form->is_past_limit)
        nidsd_http_raise(parser, tx, event);
}

static void open_file(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                      struct nidsd_http_form *form, struct nidsd_slice name, bool is_unnamed)
{
    if (name.length > NIDSD_MAX_FILE_NAME)
        raise_event(parser, tx, form, NIDSD_HTTP_EVENT_FILE_NAME_TOO_LONG);
    form->in_file = true;
    form->file = nidsd_file_open(parser, &tx->base, parser->direction, name);
    if (!form->file || form->file->is_overflow)
        return;
    form->file->is_message = form->delimiter.length == 0;
    form->file->is_unnamed = is_unnamed;
    /* A message that is one file keeps all of its name, or a long path would hide its extension. */
    if (form->delimiter.length == 0)
        nidsd_parser_append(parser, &form->file->name,
                            nidsd_slice_after(name, NIDSD_MAX_FILE_NAME));
    const struct nidsd_body *whole = &tx->messages[parser->direction].body;
    form->file->keeps_body &= parser->direction == NIDSD_TO_SERVER;
    form->file->body = (struct nidsd_body){ .limit = whole->limit,
                                            .minimum = whole->minimum,
                                            .window = whole->window,
                                            .at_once = whole->at_once };
}

static void add_to_file(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                        const struct nidsd_http_form *form, struct nidsd_slice bytes)
{
    nidsd_file_add(parser, &tx->base, form->file, bytes);
}

static void close_file(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                       struct nidsd_http_form *form, enum nidsd_file_state state)
{
    nidsd_file_close(parser, &tx->base, form->file, state);
    form->file = NULL;
    form->in_file = false;
}

/* As it is, if there is no memory. */
static struct nidsd_slice unescape(struct nidsd_parser *parser, struct nidsd_slice escaped)
{
    uint8_t *name = nidsd_arena_take(parser->scratch, escaped.length + 1);
    size_t length = 0;
    for (size_t i = 0; name && i < escaped.length; i++) {
        if (escaped.data[i] == '\\' && i + 1 < escaped.length)
            i++;
        name[length++] = escaped.data[i];
    }
    return name ? nidsd_slice_of(name, length) : escaped;
}

static struct nidsd_slice name_by_path(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    if (tx->base.absent >> NIDSD_TO_SERVER & 1)
        return nidsd_slice_text(NIDSD_HTTP_UNSEEN_TARGET);
    return nidsd_http_path(parser, tx);
}

static void open_response(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                          struct nidsd_http_form *form)
{
    const struct nidsd_http_message *response = nidsd_http_response(tx);
    struct nidsd_slice value;
    struct nidsd_slice name;
    bool is_unnamed = !nidsd_http_find(response, NIDSD_HTTP_CONTENT_DISPOSITION, &value) ||
                      !nidsd_http_parameter(value, "filename", &name);
    open_file(parser, tx, form, is_unnamed ? name_by_path(parser, tx) : name, is_unnamed);
    struct nidsd_http_range range;
    if (form->file && nidsd_http_find(response, NIDSD_HTTP_CONTENT_RANGE, &value) &&
        nidsd_http_content_range(value, &range) && range.has_bounds) {
        form->file->range[0] = range.start;
        form->file->range[1] = range.end;
        if (range.start)
            form->file->needs &= ~NIDSD_FILE_SNIFF;
    }
}

static void expect_content(struct nidsd_http_form *form)
{
    form->state = CONTENT;
    form->at_start = true;
    form->matched = 1;
}

/* Takes a line and the folded lines after it. */
static struct nidsd_slice take_header(struct nidsd_slice *rest)
{
    struct nidsd_slice all = *rest;
    do
        nidsd_slice_split(rest, '\n');
    while (nidsd_slice_starts(*rest, " ") || nidsd_slice_starts(*rest, "\t"));
    return nidsd_slice_trim(nidsd_slice_first(all, all.length - rest->length));
}

static void end_part_head(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                          struct nidsd_http_form *form)
{
    for (struct nidsd_slice rest = nidsd_bytes_slice(&form->head); rest.length;) {
        struct nidsd_slice header = take_header(&rest);
        if (header.length && nidsd_slice_find(header, ':') == header.length)
            raise_event(parser, tx, form, NIDSD_HTTP_EVENT_MULTIPART_BAD_HEADER);
        struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_split(&header, ':'));
        struct nidsd_slice file_name;
        if (form->in_file || !nidsd_slice_is_nocase(name, "content-disposition") ||
            !nidsd_http_parameter(header, "filename", &file_name))
            continue;
        open_file(parser, tx, form, unescape(parser, file_name), false);
    }
    form->head.length = 0;
    form->line_start = 0;
    expect_content(form);
}

static size_t read_part_head(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_form *form, struct nidsd_slice input)
{
    size_t end = nidsd_slice_find(input, '\n');
    struct nidsd_slice piece = nidsd_slice_first(input, end + 1);
    piece = nidsd_slice_first(piece, MAX_PART_HEAD - form->head.length);
    if (!nidsd_parser_append(parser, &form->head, piece) || form->head.length == MAX_PART_HEAD) {
        raise_event(parser, tx, form, NIDSD_HTTP_EVENT_MULTIPART_BAD_HEADER);
        end_part_head(parser, tx, form);
    } else if (end < input.length) {
        struct nidsd_slice line =
            nidsd_slice_after(nidsd_bytes_slice(&form->head), form->line_start);
        form->line_start = form->head.length;
        if (nidsd_slice_is(line, "\r\n") || nidsd_slice_is(line, "\n"))
            end_part_head(parser, tx, form);
    }
    return piece.length;
}

/* What looked like the start of a delimiter was content after all. */
static void release_withheld(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_form *form)
{
    struct nidsd_slice prefix = nidsd_slice_of(form->delimiter.data, form->matched);
    add_to_file(parser, tx, form, nidsd_slice_of("\r", form->pending_cr));
    add_to_file(parser, tx, form, nidsd_slice_after(prefix, form->at_start));
    form->pending_cr = false;
    form->at_start = false;
    form->matched = 0;
}

static size_t match_delimiter(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                              struct nidsd_http_form *form, struct nidsd_slice input)
{
    size_t taken = 0;
    while (taken < input.length && form->matched < form->delimiter.length &&
           input.data[taken] == form->delimiter.data[form->matched]) {
        taken++;
        form->matched++;
    }
    if (form->matched == form->delimiter.length) {
        close_file(parser, tx, form, NIDSD_FILE_CLOSED);
        release_withheld(parser, tx, form);
        form->state = AFTER_DELIMITER;
    } else if (taken < input.length) {
        release_withheld(parser, tx, form);
    }
    return taken;
}

static size_t read_content(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                           struct nidsd_http_form *form, struct nidsd_slice input)
{
    if (form->matched || form->pending_cr || input.data[0] == '\n')
        return match_delimiter(parser, tx, form, input);
    struct nidsd_slice line = nidsd_slice_first(input, nidsd_slice_find(input, '\n'));
    form->pending_cr = line.data[line.length - 1] == '\r';
    add_to_file(parser, tx, form, nidsd_slice_first(line, line.length - form->pending_cr));
    return line.length;
}

static size_t read_form(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                        struct nidsd_http_form *form, struct nidsd_slice input)
{
    switch (form->state) {
    case CONTENT:
        return read_content(parser, tx, form, input);
    case AFTER_DELIMITER: /* dashes close the form, and what follows them belongs to no part */
        form->state = input.data[0] == '-' ? CONTENT : DELIMITER_LINE;
        return 0;
    case DELIMITER_LINE: {
        size_t end = nidsd_slice_find(input, '\n');
        if (end < input.length)
            form->state = PART_HEAD;
        return end + 1;
    }
    default:
        return read_part_head(parser, tx, form, input);
    }
}

void nidsd_http_uploads_begin(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                              struct nidsd_http_form *form)
{
    struct nidsd_slice type;
    struct nidsd_slice boundary;
    if (parser->direction == NIDSD_TO_CLIENT) {
        open_response(parser, tx, form);
        return;
    }
    if (!nidsd_http_find(nidsd_http_request(tx), NIDSD_HTTP_CONTENT_TYPE, &type) ||
        !nidsd_slice_starts_nocase(type, "multipart") ||
        !nidsd_http_parameter(type, "boundary", &boundary)) {
        open_file(parser, tx, form, name_by_path(parser, tx), true);
        return;
    }
    if (nidsd_parser_append(parser, &form->delimiter, nidsd_slice_text("\n--")) &&
        nidsd_parser_append(parser, &form->delimiter, boundary))
        expect_content(form);
    else
        form->delimiter.length = 0;
}

void nidsd_http_uploads_take(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_form *form, struct nidsd_slice bytes)
{
    if (form->delimiter.length == 0) {
        add_to_file(parser, tx, form, bytes);
        return;
    }
    while (bytes.length)
        bytes = nidsd_slice_after(bytes, read_form(parser, tx, form, bytes));
}

void nidsd_http_uploads_end(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_form *form, enum nidsd_file_state state)
{
    release_withheld(parser, tx, form);
    close_file(parser, tx, form, form->delimiter.length ? NIDSD_FILE_TRUNCATED : state);
}

void nidsd_http_form_copy(struct nidsd_copy *copy, struct nidsd_http_form *form)
{
    nidsd_copy_bytes(copy, &form->delimiter);
    nidsd_copy_bytes(copy, &form->head);
}

struct nidsd_http_form *nidsd_http_form_pass_limit(struct nidsd_parser *parser,
                                                   struct nidsd_http_tx *tx,
                                                   const struct nidsd_http_form *form)
{
    struct nidsd_copy copy = { parser };
    struct nidsd_http_form *rest = nidsd_copy_block(&copy, form, sizeof(*form));
    if (!rest)
        return NULL;
    rest->is_past_limit = true;
    nidsd_http_form_copy(&copy, rest);
    if (!copy.failed && nidsd_files_pass_limit(parser, &tx->base, parser->direction, &rest->file))
        return rest;
    nidsd_http_form_release(parser->pool, rest);
    nidsd_pool_give(parser->pool, rest, sizeof(*rest));
    return NULL;
}

void nidsd_http_form_release(struct nidsd_pool *pool, struct nidsd_http_form *form)
{
    nidsd_bytes_release(pool, &form->delimiter);
    nidsd_bytes_release(pool, &form->head);
    *form = (struct nidsd_http_form){ 0 };
}
