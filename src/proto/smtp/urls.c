/* Finds the URLs in decoded text, however it is cut. */
#include "base/text.h"
#include "proto/log_settings.h"
#include "proto/smtp/mime.h"

enum {
    MAX_URLS = 1000,
    MAX_URL = 8 << 10, /* the rest of a longer one is dropped */
    MAX_TOTAL = 1 << 20,
    RECENT = sizeof(((struct nidsd_mime_urls *)NULL)->recent),
};

static bool ends_url(uint8_t byte)
{
    return nidsd_is_space(byte) || byte == '"' || byte == '\'' || byte == '<' || byte == '>' ||
           byte == ']';
}

static bool add_scheme(void *user, struct nidsd_slice scheme)
{
    struct nidsd_mime_urls *urls = user;
    size_t length = strlen(urls->schemes);
    scheme = nidsd_slice_split(&scheme, ':');
    if (scheme.length && scheme.length <= NIDSD_MIME_MAX_SCHEME &&
        length + scheme.length + 1 < sizeof(urls->schemes)) {
        memcpy(urls->schemes + length, scheme.data, scheme.length);
        urls->schemes[length + scheme.length] = '|';
    }
    return true;
}

static struct nidsd_slice schemes_of(const struct nidsd_parser *parser,
                                     struct nidsd_mime_urls *urls)
{
    if (!urls->schemes[0]) {
        struct nidsd_log_settings list = { parser->settings, NIDSD_APP_KEY("smtp.mime.") };
        nidsd_log_list(&list, "extract-urls-schemes", add_scheme, urls);
    }
    if (!urls->schemes[0])
        add_scheme(urls, nidsd_slice_text("http"));
    return nidsd_slice_text(urls->schemes);
}

static void remember(uint8_t recent[RECENT], struct nidsd_slice text)
{
    size_t fresh = nidsd_min(text.length, RECENT);
    if (fresh == 0)
        return;
    memmove(recent, recent + fresh, RECENT - fresh);
    memcpy(recent + RECENT - fresh, text.data + text.length - fresh, fresh);
}

/* Opens one if the recent bytes end with a scheme and ":/", which another slash follows. */
static void try_to_open(struct nidsd_parser *parser, struct nidsd_mime_urls *urls)
{
    struct nidsd_slice before = nidsd_slice_of(urls->recent, RECENT - 2);
    if (urls->recent[RECENT - 2] != ':' || urls->recent[RECENT - 1] != '/')
        return;
    struct nidsd_slice found = { 0 };
    for (struct nidsd_slice rest = schemes_of(parser, urls); rest.length;) {
        struct nidsd_slice scheme = nidsd_slice_split(&rest, '|');
        struct nidsd_slice written = nidsd_slice_after(before, before.length - scheme.length);
        if (scheme.length > found.length && nidsd_slice_equal_nocase(written, scheme))
            found = written;
    }
    urls->is_open = found.length > 0;
    if (urls->is_open && nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_URL_WITH_SCHEME)) {
        nidsd_parser_append(parser, &urls->open, found);
        nidsd_parser_append(parser, &urls->open, nidsd_slice_text("://"));
    }
    urls->scheme_length = urls->open.length;
}

/* Returns how many bytes it took. */
static size_t seek_start(struct nidsd_parser *parser, struct nidsd_mime_urls *urls,
                         struct nidsd_slice text)
{
    size_t slash = 0;
    for (;; slash++) {
        slash += nidsd_slice_find(nidsd_slice_after(text, slash), '/');
        if (slash == text.length || slash < 2 || text.data[slash - 2] == ':')
            break;
    }
    remember(urls->recent, nidsd_slice_first(text, slash));
    if (slash == text.length)
        return slash;
    try_to_open(parser, urls);
    remember(urls->recent, nidsd_slice_text("/"));
    return slash + 1;
}

void nidsd_mime_end_urls(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    struct nidsd_mime_urls *urls = &mime->urls;
    struct nidsd_smtp_list *list = &mime->tx->urls;
    if (urls->is_open && urls->open.length > urls->scheme_length) {
        if (nidsd_smtp_list_count(list) == MAX_URLS || list->text.length >= MAX_TOTAL) {
            nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_MAX_URLS);
            mime->entity.finds_urls = false;
        } else if (nidsd_smtp_list_add(parser, list, nidsd_bytes_slice(&urls->open))) {
            nidsd_smtp_revise(mime->tx, nidsd_smtp_list_count(list));
        }
    }
    urls->is_open = false;
    urls->open.length = 0;
    memset(urls->recent, 0, RECENT);
}

static size_t seek_end(struct nidsd_parser *parser, struct nidsd_mime *mime,
                       struct nidsd_slice text)
{
    struct nidsd_bytes *open = &mime->urls.open;
    size_t length = 0;
    while (length < text.length && !ends_url(text.data[length]))
        length++;
    nidsd_parser_append(parser, open,
                        nidsd_slice_first(text, nidsd_min(length, MAX_URL - open->length)));
    if (length < text.length)
        nidsd_mime_end_urls(parser, mime);
    return length;
}

void nidsd_mime_find_urls(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice text)
{
    while (text.length && mime->entity.finds_urls) {
        size_t length = mime->urls.is_open ? seek_end(parser, mime, text)
                                           : seek_start(parser, &mime->urls, text);
        text = nidsd_slice_after(text, length);
    }
}
