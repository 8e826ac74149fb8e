#include "proto/http/uri.h"

#include "base/text.h"

struct target {
    struct nidsd_slice authority;
    struct nidsd_slice resource; /* the path and all after it */
};

/* Whatever precedes a colon is a scheme, unless the target starts with a slash. */
static struct target split_text(struct nidsd_slice rest)
{
    if (rest.length == 0 || rest.data[0] == '/' || nidsd_slice_find(rest, ':') == rest.length)
        return (struct target){ .resource = rest };

    nidsd_slice_split(&rest, ':');
    if (nidsd_slice_starts(rest, "//"))
        rest = nidsd_slice_after(rest, 2);
    size_t length = 0;
    while (length < rest.length && rest.data[length] != '/' && rest.data[length] != '?' &&
           rest.data[length] != '#')
        length++;
    struct nidsd_slice authority = nidsd_slice_first(rest, length);
    size_t at = nidsd_slice_find(authority, '@');
    if (at < authority.length)
        authority = nidsd_slice_after(authority, at + 1);
    return (struct target){ authority, nidsd_slice_after(rest, length) };
}

static struct target split_target(const struct nidsd_http_tx *tx)
{
    struct nidsd_slice text = nidsd_http_word(nidsd_http_request(tx), NIDSD_HTTP_TARGET);
    if (tx->method == NIDSD_HTTP_CONNECT)
        return (struct target){ .authority = text };
    return split_text(text);
}

static size_t path_length_of(struct nidsd_slice resource)
{
    return nidsd_slice_find(nidsd_slice_first(resource, nidsd_slice_find(resource, '?')), '#');
}

static bool contains(struct nidsd_slice text, uint8_t byte)
{
    return nidsd_slice_find(text, byte) < text.length;
}

/* -1 unless the text starts with that many hexadecimal digits. */
static int hex_number(struct nidsd_slice text, size_t digits)
{
    if (text.length < digits)
        return -1;
    int number = 0;
    for (size_t i = 0; i < digits; i++) {
        int digit = nidsd_hex_value(text.data[i]);
        if (digit < 0)
            return -1;
        number = number * 16 + digit;
    }
    return number;
}

/* These steps work in place and return the new length. A broken escape stays as it is. */
static size_t decode_percents(uint8_t *text, size_t length)
{
    size_t out = 0;
    for (size_t in = 0; in < length;) {
        uint8_t byte = text[in++];
        if (byte == '%' && in < length) {
            size_t wide = nidsd_lower(text[in]) == 'u';
            size_t digits = wide ? 4 : 2;
            int number = hex_number(nidsd_slice_of(text + in + wide, length - in - wide), digits);
            if (number >= 0) {
                byte = nidsd_http_best_fit(number);
                in += wide + digits;
            }
        }
        text[out++] = byte;
    }
    return out;
}

static size_t unify_slashes(uint8_t *path, size_t length)
{
    size_t out = 0;
    for (size_t in = 0; in < length; in++) {
        uint8_t byte = path[in] == '\\' ? '/' : path[in];
        if (byte != '/' || out == 0 || path[out - 1] != '/')
            path[out++] = byte;
    }
    return out;
}

static size_t continuations_after(uint8_t lead)
{
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    return 1 + (lead >= 0xe0) + (lead >= 0xf0);
}

/* Surrogates and numbers past the last character are refused; overlong forms are not. */
static bool can_continue(uint8_t lead, size_t position, uint8_t byte)
{
    if (position == 0 && ((lead == 0xed && byte >= 0xa0) || (lead == 0xf4 && byte >= 0x90)))
        return false;
    return (byte & 0xc0) == 0x80;
}

/* A broken sequence becomes '?', and an unfinished one at the end is dropped. */
static size_t fold_utf8(uint8_t *path, size_t length)
{
    size_t out = 0;
    for (size_t in = 0; in < length;) {
        uint8_t lead = path[in++];
        size_t needed = continuations_after(lead);
        if (needed == 0) {
            path[out++] = lead < 0x80 ? lead : '?';
            continue;
        }
        uint32_t character = lead & (0x3f >> needed);
        size_t taken = 0;
        for (; taken < needed && in < length && can_continue(lead, taken, path[in]); taken++)
            character = character << 6 | (path[in++] & 0x3f);
        if (taken == needed)
            path[out++] = nidsd_http_best_fit(character);
        else if (in < length)
            path[out++] = '?';
    }
    return out;
}

/* As in RFC 3986, except that a path that ends in a dot segment loses its last slash. */
static size_t remove_dot_segments(uint8_t *path, size_t length)
{
    size_t out = 0;
    for (size_t in = 0; in < length;) {
        size_t slash = path[in] == '/';
        struct nidsd_slice rest = nidsd_slice_of(path + in + slash, length - in - slash);
        struct nidsd_slice segment = nidsd_slice_split(&rest, '/');
        size_t taken = slash + segment.length;
        bool parent = nidsd_slice_is(segment, "..");
        if (!parent && !nidsd_slice_is(segment, ".")) {
            memmove(path + out, path + in, taken);
            out += taken;
        } else if (!slash || rest.length == 0) {
            in++;
        }
        in += taken;
        if (parent) {
            const uint8_t *previous = memrchr(path, '/', out);
            out = previous ? previous - path : 0;
        }
    }
    return out;
}

static size_t normalise_path(const struct nidsd_parser *parser, uint8_t *path, size_t length)
{
    length = unify_slashes(path, decode_percents(path, length));
    length = remove_dot_segments(path, fold_utf8(path, length));
    if (nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DOUBLE_DECODE_PATH))
        length = decode_percents(path, length);
    return length;
}

static size_t normalise_query(const struct nidsd_parser *parser, uint8_t *query, size_t length)
{
    length = decode_percents(query, length);
    if (nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DOUBLE_DECODE_QUERY))
        length = decode_percents(query, length);
    return length;
}

/* Without branches, so that the compiler tests many bytes at a time. */
static bool path_is_normal(struct nidsd_slice path)
{
    if (path.length == 0)
        return true;
    uint8_t odd = path.data[0] != '/';
    for (size_t i = 1; i < path.length; i++) {
        uint8_t byte = path.data[i];
        odd |= (byte == '%') | (byte == '\\') | (byte >= 0x80);
        odd |= (path.data[i - 1] == '/') & ((byte == '/') | (byte == '.'));
    }
    return !odd;
}

static struct nidsd_slice normalise(struct nidsd_parser *parser, struct nidsd_slice resource)
{
    size_t path_length = path_length_of(resource);
    struct nidsd_slice query = nidsd_slice_after(resource, path_length);
    bool normal_path = path_is_normal(nidsd_slice_first(resource, path_length));
    if (normal_path && !contains(query, '%'))
        return resource;

    uint8_t *text = nidsd_arena_copy(parser->scratch, resource.data, resource.length);
    if (!text)
        return resource;
    size_t length = normal_path ? path_length : normalise_path(parser, text, path_length);
    memmove(text + length, text + path_length, query.length);
    return nidsd_slice_of(text, length + normalise_query(parser, text + length, query.length));
}

struct nidsd_slice nidsd_http_uri(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    return normalise(parser, split_target(tx).resource);
}

struct nidsd_slice nidsd_http_path(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    struct nidsd_slice resource = split_target(tx).resource;
    return normalise(parser, nidsd_slice_first(resource, path_length_of(resource)));
}

struct nidsd_slice nidsd_http_target_uri(struct nidsd_parser *parser, struct nidsd_slice target)
{
    return normalise(parser, split_text(target).resource);
}

struct nidsd_slice nidsd_http_target_path(struct nidsd_parser *parser, struct nidsd_slice target)
{
    struct nidsd_slice resource = split_text(target).resource;
    return normalise(parser, nidsd_slice_first(resource, path_length_of(resource)));
}

bool nidsd_http_parameter_at(struct nidsd_slice target, struct nidsd_slice body, uint32_t index,
                             struct nidsd_slice *value)
{
    enum {
        MAX_PARAMETERS = 256
    };
    struct nidsd_slice lists[] = { nidsd_slice_split(&target, '#'), body };
    nidsd_slice_split(&lists[0], '?');
    for (size_t i = 0; i < NIDSD_COUNT_OF(lists); i++) {
        for (size_t count = 0; lists[i].length && count <= MAX_PARAMETERS; count++) {
            *value = count == MAX_PARAMETERS ? lists[i] : nidsd_slice_split(&lists[i], '&');
            if (index-- == 0)
                return true;
        }
    }
    return false;
}

static bool decodes_twice(struct nidsd_parser *parser, struct nidsd_slice text)
{
    uint8_t *copy =
        contains(text, '%') ? nidsd_arena_copy(parser->scratch, text.data, text.length) : NULL;
    if (!copy)
        return false;
    size_t length = decode_percents(copy, text.length);
    return decode_percents(copy, length) < length;
}

bool nidsd_http_doubly_encoded(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    struct nidsd_slice resource = split_target(tx).resource;
    size_t path_length = path_length_of(resource);
    if (nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DOUBLE_DECODE_PATH) &&
        decodes_twice(parser, nidsd_slice_first(resource, path_length)))
        return true;
    return nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_DOUBLE_DECODE_QUERY) &&
           decodes_twice(parser, nidsd_slice_after(resource, path_length));
}

/* The host buffer promises to have no capitals, so without memory it is empty. */
static struct nidsd_slice lower_case(struct nidsd_parser *parser, struct nidsd_slice text)
{
    size_t same = 0;
    while (same < text.length && nidsd_lower(text.data[same]) == text.data[same])
        same++;
    if (same == text.length)
        return text;
    uint8_t *copy = nidsd_arena_take(parser->scratch, text.length);
    for (size_t i = 0; copy && i < text.length; i++)
        copy[i] = nidsd_lower(text.data[i]);
    return nidsd_slice_of(copy, copy ? text.length : 0);
}

static uint16_t port_of(struct nidsd_slice text)
{
    text = nidsd_slice_trim(text);
    text = nidsd_slice_after(text, nidsd_slice_starts(text, "+"));
    size_t digits = 0;
    while (digits < text.length && nidsd_is_digit(text.data[digits]))
        digits++;
    uint64_t port;
    bool valid = nidsd_text_unsigned(nidsd_slice_first(text, digits), 10, &port);
    return valid && port <= UINT16_MAX ? port : 0;
}

static size_t host_length_of(struct nidsd_slice authority)
{
    if (nidsd_slice_starts(authority, "["))
        return nidsd_min(nidsd_slice_find(authority, ']') + 1, authority.length);
    for (size_t i = 0; i < authority.length; i++) {
        uint8_t byte = authority.data[i];
        if (byte == ':' || byte == '/' || byte == '?' || byte == '#')
            return i;
    }
    return authority.length;
}

/* Returns the name, and leaves what follows it. */
static inline struct nidsd_slice split_authority(struct nidsd_slice *authority)
{
    size_t length = host_length_of(*authority);
    struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_first(*authority, length));
    *authority = nidsd_slice_after(*authority, length);
    return name;
}

static inline struct nidsd_http_host host_of(struct nidsd_parser *parser, struct nidsd_slice name,
                                             struct nidsd_slice rest)
{
    uint16_t port = nidsd_slice_starts(rest, ":") ? port_of(nidsd_slice_after(rest, 1)) : 0;
    return (struct nidsd_http_host){ lower_case(parser, name), port, rest.length && !port };
}

struct nidsd_http_host nidsd_http_target_host(struct nidsd_parser *parser,
                                              const struct nidsd_http_tx *tx)
{
    struct nidsd_slice rest = split_target(tx).authority;
    if (rest.length == 0)
        return (struct nidsd_http_host){ rest };
    struct nidsd_slice name = split_authority(&rest);
    if (contains(name, '%')) {
        uint8_t *copy = nidsd_arena_copy(parser->scratch, name.data, name.length);
        if (copy)
            name = nidsd_slice_of(copy, decode_percents(copy, name.length));
    }
    while (name.length && name.data[name.length - 1] == '.')
        name.length--;
    return host_of(parser, name, rest);
}

struct nidsd_http_host nidsd_http_authority_host(struct nidsd_parser *parser,
                                                 struct nidsd_slice authority)
{
    struct nidsd_slice name = split_authority(&authority);
    return host_of(parser, name, authority);
}

struct nidsd_http_host nidsd_http_header_host(struct nidsd_parser *parser,
                                              const struct nidsd_http_tx *tx)
{
    struct nidsd_slice value = { 0 };
    nidsd_http_find(nidsd_http_request(tx), NIDSD_HTTP_HOST, &value);
    return nidsd_http_authority_host(parser, value);
}

struct nidsd_http_host nidsd_http_host(struct nidsd_parser *parser, const struct nidsd_http_tx *tx)
{
    struct nidsd_http_host host = nidsd_http_target_host(parser, tx);
    return host.name.length ? host : nidsd_http_header_host(parser, tx);
}
