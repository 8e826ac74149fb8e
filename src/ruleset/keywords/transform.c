/* Transforms: each changes the sticky buffer for the tests that follow it. */
#include <libpsl.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/base64.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "ruleset/regex.h"

/* Writes at most one byte more than it reads, and returns how many. */
typedef size_t rewrite_fn(const void *data, struct nidsd_slice input, uint8_t *out);

struct rewrite {
    rewrite_fn *write;
    struct nidsd_slice key;
    uint64_t offset;
    uint64_t count;
    enum nidsd_base64_mode mode;
};

static bool apply_rewrite(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                          struct nidsd_slice *output)
{
    const struct rewrite *rewrite = data;
    uint8_t *out = nidsd_arena_take(match->scratch, input.length + 1);
    if (out)
        *output = nidsd_slice_of(out, rewrite->write(data, input, out));
    return out != NULL;
}

static size_t write_lower(const void *data, struct nidsd_slice input, uint8_t *out)
{
    for (size_t i = 0; i < input.length; i++)
        out[i] = nidsd_lower(input.data[i]);
    return input.length;
}

static size_t write_upper(const void *data, struct nidsd_slice input, uint8_t *out)
{
    for (size_t i = 0; i < input.length; i++)
        out[i] = nidsd_is_letter(input.data[i]) ? input.data[i] & ~0x20 : input.data[i];
    return input.length;
}

static size_t write_header_lower(const void *data, struct nidsd_slice input, uint8_t *out)
{
    bool in_name = true;
    for (size_t i = 0; i < input.length; i++) {
        uint8_t byte = input.data[i];
        out[i] = in_name ? nidsd_lower(byte) : byte;
        in_name = byte == '\n' || (in_name && byte != ':');
    }
    return input.length;
}

static size_t write_without_pseudo_headers(const void *data, struct nidsd_slice input, uint8_t *out)
{
    size_t length = 0;
    while (input.length) {
        struct nidsd_slice line = nidsd_slice_first(input, nidsd_slice_find(input, '\n') + 1);
        if (line.data[0] != ':') {
            memcpy(out + length, line.data, line.length);
            length += line.length;
        }
        input = nidsd_slice_after(input, line.length);
    }
    return length;
}

static size_t write_stripped(const void *data, struct nidsd_slice input, uint8_t *out)
{
    size_t length = 0;
    for (size_t i = 0; i < input.length; i++) {
        out[length] = input.data[i];
        length += !nidsd_is_space(input.data[i]);
    }
    return length;
}

static size_t write_compressed(const void *data, struct nidsd_slice input, uint8_t *out)
{
    size_t length = 0;
    for (size_t i = 0; i < input.length; i++) {
        out[length] = input.data[i];
        length += !(i && nidsd_is_space(input.data[i]) && nidsd_is_space(input.data[i - 1]));
    }
    return length;
}

static size_t write_dot_prefixed(const void *data, struct nidsd_slice input, uint8_t *out)
{
    out[0] = '.';
    memcpy(out + 1, nidsd_slice_chars(input), input.length);
    return input.length ? input.length + 1 : 0;
}

static size_t write_url_decoded(const void *data, struct nidsd_slice input, uint8_t *out)
{
    size_t length = 0;
    for (size_t i = 0; i < input.length; i++) {
        uint8_t byte = input.data[i];
        int high = byte == '%' && i + 2 < input.length ? nidsd_hex_value(input.data[i + 1]) : -1;
        int low = high >= 0 ? nidsd_hex_value(input.data[i + 2]) : -1;
        if (low >= 0) {
            out[length++] = high << 4 | low;
            i += 2;
        } else {
            out[length++] = byte == '+' ? ' ' : byte;
        }
    }
    return length;
}

static size_t write_xored(const void *data, struct nidsd_slice input, uint8_t *out)
{
    const struct rewrite *rewrite = data;
    for (size_t i = 0; i < input.length; i++)
        out[i] = input.data[i] ^ rewrite->key.data[i % rewrite->key.length];
    return input.length;
}

/* Input that does not decode is left as it is. */
static size_t write_base64_decoded(const void *data, struct nidsd_slice input, uint8_t *out)
{
    const struct rewrite *rewrite = data;
    struct nidsd_slice text = nidsd_slice_after(input, rewrite->offset);
    if (rewrite->count)
        text = nidsd_slice_first(text, rewrite->count);
    size_t length =
        text.length < rewrite->count ? 0 : nidsd_base64_decode(out, text, rewrite->mode);
    if (length)
        return length;
    memcpy(out, nidsd_slice_chars(input), input.length);
    return input.length;
}

static bool apply_digest(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                         struct nidsd_slice *output)
{
    const enum nidsd_digest_kind *kind = data;
    uint8_t *out = nidsd_arena_take(match->scratch, nidsd_digest_size(*kind));
    if (!out)
        return false;
    nidsd_digest(*kind, input, out);
    *output = nidsd_slice_of(out, nidsd_digest_size(*kind));
    return true;
}

struct inflation {
    int window_bits;
    uint32_t most;
};

static void *take_for_zlib(void *arena, unsigned count, unsigned size)
{
    return nidsd_arena_take(arena, (size_t)count * size);
}

static void leave_to_arena(void *arena, void *block)
{
}

static bool apply_inflate(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                          struct nidsd_slice *output)
{
    const struct inflation *inflation = data;
    uint8_t *out = nidsd_arena_take(match->scratch, inflation->most);
    z_stream stream = {
        .next_in = input.data,
        .avail_in = input.length,
        .next_out = out,
        .avail_out = inflation->most,
        .zalloc = take_for_zlib,
        .zfree = leave_to_arena,
        .opaque = match->scratch,
    };
    if (!out || inflateInit2(&stream, inflation->window_bits) != Z_OK)
        return false;
    inflate(&stream, Z_FINISH);
    *output = nidsd_slice_of(out, stream.total_out);
    return true;
}

/* Keeps the end of a name that the public suffix list picks; nothing of a bare suffix. */
static bool apply_suffix(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                         struct nidsd_slice *output)
{
    enum {
        LONGEST_NAME = 255
    };
    const bool *with_label = data;
    char name[LONGEST_NAME + 1];
    struct nidsd_slice tail =
        nidsd_slice_after(input, input.length - nidsd_min(input.length, LONGEST_NAME));
    for (size_t i = 0; i < tail.length; i++)
        name[i] = (char)(tail.data[i] ? nidsd_lower(tail.data[i]) : '?');
    name[tail.length] = '\0';
    const char *found = psl_registrable_domain(psl_builtin(), name);
    if (found && !*with_label)
        found = psl_unregistrable_domain(psl_builtin(), found);
    *output = nidsd_slice_after(tail, found ? (size_t)(found - name) : tail.length);
    return true;
}

/* Input that does not match is left as it is. */
static bool apply_regex(const void *data, struct nidsd_match *match, struct nidsd_slice input,
                        struct nidsd_slice *output)
{
    const struct nidsd_regex *const *regex = data;
    size_t start;
    size_t end;
    *output = input;
    if (nidsd_regex_run(*regex, match, input, 0) == NIDSD_REGEX_MATCH &&
        nidsd_regex_group(match, 1, &start, &end))
        *output = nidsd_slice_after(nidsd_slice_first(input, end), start);
    return true;
}

/* Transforms in a row add up. After a test, a new row starts from the plain buffer. */
bool nidsd_draft_transform(struct nidsd_draft *draft, struct nidsd_slice value,
                           nidsd_transform_fn *apply, const void *data, size_t size)
{
    if (!draft->sticky || draft->sticky->kind == NIDSD_BUFFER_DECODED)
        return nidsd_draft_invalid(draft, "must follow a sticky buffer");
    struct nidsd_buffer model = draft->sticky_section < 0 ? *draft->sticky : *draft->sticky->plain;
    if (model.transform_count == NIDSD_MAX_TRANSFORMS)
        return nidsd_draft_unsupported(draft, "more than %d transforms", NIDSD_MAX_TRANSFORMS);
    size_t text_size = strlen(model.transforms_text) + strlen(draft->keyword->names) + value.length;
    char *text = nidsd_arena_take(&draft->rules->arena, text_size + 3);
    const void *kept = nidsd_draft_keep(draft, data, size);
    if (!text || !kept)
        return nidsd_error_memory(draft->err);
    snprintf(text, text_size + 3, "%s;%s:%.*s", model.transforms_text, draft->keyword->names,
             (int)value.length, nidsd_slice_chars(value));
    model.transforms_text = text;
    model.transforms[model.transform_count++] = (struct nidsd_transform){ apply, kept };
    draft->sticky = nidsd_draft_buffer(draft, &model);
    draft->sticky_section = -1;
    draft->last_content = NULL;
    return draft->sticky != NULL;
}

static bool parse_rewrite(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return nidsd_draft_transform(draft, value, apply_rewrite, draft->keyword->argument,
                                 sizeof(struct rewrite));
}

static bool parse_xor(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_slice hex = value;
    nidsd_value_unquote(&hex);
    if (hex.length == 0 || hex.length % 2)
        return nidsd_draft_bad_value(draft, value);
    uint8_t *key = nidsd_draft_keep(draft, hex.data, hex.length / 2);
    for (size_t i = 0; key && i < hex.length / 2; i++) {
        int high = nidsd_hex_value(hex.data[2 * i]);
        int low = nidsd_hex_value(hex.data[2 * i + 1]);
        if (high < 0 || low < 0)
            return nidsd_draft_bad_value(draft, value);
        key[i] = high << 4 | low;
    }
    struct rewrite rewrite = { write_xored, nidsd_slice_of(key, hex.length / 2) };
    return key && nidsd_draft_transform(draft, value, apply_rewrite, &rewrite, sizeof(rewrite));
}

static bool parse_from_base64(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct rewrite rewrite = { write_base64_decoded };
    for (struct nidsd_slice list = value; list.length;) {
        struct nidsd_slice rest = nidsd_value_item(&list);
        int part = nidsd_text_choice(nidsd_value_word(&rest), "bytes|offset|mode");
        int mode = nidsd_text_choice(rest, "rfc4648|rfc2045|strict");
        if (part < 0 || (part == 2 && mode < 0))
            return nidsd_draft_bad_value(draft, value);
        if (part == 2)
            rewrite.mode = mode;
        else if (!nidsd_draft_number(draft, rest, UINT32_MAX,
                                     part ? &rewrite.offset : &rewrite.count))
            return false;
    }
    return nidsd_draft_transform(draft, value, apply_rewrite, &rewrite, sizeof(rewrite));
}

static bool parse_digest(struct nidsd_draft *draft, struct nidsd_slice value)
{
    return nidsd_draft_transform(draft, value, apply_digest, draft->keyword->argument,
                                 sizeof(enum nidsd_digest_kind));
}

static bool parse_inflate(struct nidsd_draft *draft, struct nidsd_slice value)
{
    enum {
        USUAL_SIZE = 1024,
        LARGEST_SIZE = 16 << 20
    };
    uint64_t most = USUAL_SIZE;
    struct nidsd_slice rest = value;
    if (value.length && (!nidsd_slice_is(nidsd_value_word(&rest), "max-size") ||
                         !nidsd_text_size(rest, &most) || most == 0 || most > LARGEST_SIZE))
        return nidsd_draft_bad_value(draft, value);
    struct inflation inflation = { *(const int *)draft->keyword->argument, most };
    return nidsd_draft_transform(draft, value, apply_inflate, &inflation, sizeof(inflation));
}

static bool parse_suffix(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (!psl_builtin())
        return nidsd_draft_unsupported(draft, "libpsl has no public suffix list built in");
    return nidsd_draft_transform(draft, value, apply_suffix, draft->keyword->argument,
                                 sizeof(bool));
}

static bool parse_pcrexform(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (!nidsd_value_unquote(&value))
        return nidsd_draft_bad_value(draft, value);
    const struct nidsd_regex *regex = nidsd_regex_compile(draft, value, NIDSD_REGEX_CAPTURES);
    if (regex && nidsd_regex_group_count(regex) != 1)
        return nidsd_draft_invalid(draft, "needs exactly one capturing group");
    return regex && nidsd_draft_transform(draft, value, apply_regex, &regex, sizeof(regex));
}

#define REWRITE(name, help, write) \
    { \
        name, help, name ";", parse_rewrite, NIDSD_VALUE_NONE, &(const struct rewrite) \
        { \
            write \
        } \
    }

const struct nidsd_keyword nidsd_keywords_transform[] = {
    REWRITE("to_lowercase", "Put letters in lower case", write_lower),
    REWRITE("to_uppercase", "Put letters in upper case", write_upper),
    REWRITE("header_lowercase", "Put the names of headers in lower case", write_header_lower),
    REWRITE("strip_pseudo_headers", "Remove lines that start with a colon",
            write_without_pseudo_headers),
    REWRITE("strip_whitespace", "Remove white space", write_stripped),
    REWRITE("compress_whitespace", "Keep the first byte of each run of white space",
            write_compressed),
    REWRITE("dotprefix", "Put a dot before the buffer", write_dot_prefixed),
    REWRITE("url_decode", "Undo %NN and +", write_url_decoded),
    { "xor", "XOR with a repeating key", "xor:\"0d0ac8ff\";", parse_xor },
    { "from_base64", "Decode base64", "from_base64:offset 4, mode rfc2045;", parse_from_base64,
      NIDSD_VALUE_OPTIONAL },
    { "to_md5", "Take the MD5 digest", "to_md5;", parse_digest, NIDSD_VALUE_NONE,
      &(const enum nidsd_digest_kind){ NIDSD_MD5 } },
    { "to_sha1", "Take the SHA-1 digest", "to_sha1;", parse_digest, NIDSD_VALUE_NONE,
      &(const enum nidsd_digest_kind){ NIDSD_SHA1 } },
    { "to_sha256", "Take the SHA-256 digest", "to_sha256;", parse_digest, NIDSD_VALUE_NONE,
      &(const enum nidsd_digest_kind){ NIDSD_SHA256 } },
    { "gunzip", "Undo gzip", "gunzip:max-size 4096;", parse_inflate, NIDSD_VALUE_OPTIONAL,
      &(const int){ MAX_WBITS + 16 } },
    { "zlib_deflate", "Undo zlib's deflate", "zlib_deflate:max-size 4096;", parse_inflate,
      NIDSD_VALUE_OPTIONAL, &(const int){ MAX_WBITS } },
    { "domain", "Keep a name's public suffix and the label before it", "domain;", parse_suffix,
      NIDSD_VALUE_NONE, &(const bool){ true } },
    { "tld", "Keep a name's public suffix", "tld;", parse_suffix, NIDSD_VALUE_NONE,
      &(const bool){ false } },
    { "pcrexform", "Keep what a regular expression's group matches", "pcrexform:\"id=(\\d+)\";",
      parse_pcrexform },
    { 0 },
};
