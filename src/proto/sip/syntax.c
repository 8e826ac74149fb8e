#include "proto/sip/syntax.h"

#include "base/text.h"

enum {
    CODE_LENGTH = 3,
    DELETE = 0x7f,
};

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

/* Takes a word, and the blanks after it. */
static struct nidsd_slice take_word(struct nidsd_slice *text)
{
    size_t length = 0;
    while (length < text->length && !is_blank(text->data[length]))
        length++;
    struct nidsd_slice word = nidsd_slice_first(*text, length);
    while (length < text->length && is_blank(text->data[length]))
        length++;
    *text = nidsd_slice_after(*text, length);
    return word;
}

static bool is_token(struct nidsd_slice word)
{
    for (size_t i = 0; i < word.length; i++) {
        uint8_t byte = word.data[i];
        if (!nidsd_is_letter(byte) && !nidsd_is_digit(byte) &&
            (!byte || !strchr("-.!%*_+`'~", byte)))
            return false;
    }
    return word.length != 0;
}

bool nidsd_sip_read_line(struct nidsd_slice text, struct nidsd_sip_line *line)
{
    struct nidsd_slice rest = nidsd_sip_take_line(&text);
    *line = (struct nidsd_sip_line){ .whole = rest };
    struct nidsd_slice first = take_word(&rest);
    if (nidsd_slice_starts_nocase(first, "SIP/")) {
        line->is_response = true;
        line->version = first;
        line->code = take_word(&rest);
        line->reason = rest;
        return line->code.length >= CODE_LENGTH;
    }
    line->method = first;
    line->uri = take_word(&rest);
    line->version = nidsd_slice_trim(rest);
    return nidsd_slice_starts_nocase(line->version, "SIP/") && is_token(first);
}

bool nidsd_sip_next_header(struct nidsd_slice *headers, struct nidsd_sip_header *header)
{
    if (headers->length == 0)
        return false;
    struct nidsd_slice text = *headers;
    struct nidsd_slice first = nidsd_slice_split(headers, '\n');
    while (headers->length && is_blank(headers->data[0]))
        nidsd_slice_split(headers, '\n');
    text.length -= headers->length;
    size_t colon = nidsd_slice_find(first, ':');
    header->name = nidsd_slice_trim(nidsd_slice_first(first, colon < first.length ? colon : 0));
    header->value = nidsd_slice_trim(nidsd_slice_after(text, colon + 1));
    return true;
}

bool nidsd_sip_header_is(const struct nidsd_sip_header *header, const char *name, char compact)
{
    if (header->name.length == 1)
        return compact && nidsd_lower(header->name.data[0]) == (uint8_t)compact;
    return nidsd_slice_is_nocase(header->name, name);
}

bool nidsd_sip_value_is_valid(struct nidsd_slice value)
{
    for (size_t at = 0; at < value.length;) {
        uint8_t byte = value.data[at];
        size_t length = byte > DELETE ? nidsd_text_utf8_length(nidsd_slice_after(value, at)) : 1;
        bool is_control = byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n';
        if (length == 0 || is_control || byte == DELETE)
            return false;
        at += length;
    }
    return true;
}

size_t nidsd_sip_head_length(struct nidsd_slice text, size_t from)
{
    /* The line end before the empty line may lie in what was searched already. */
    struct nidsd_slice rest = nidsd_slice_after(text, nidsd_max(from, 2) - 2);
    while (rest.length) {
        nidsd_slice_split(&rest, '\n');
        if (nidsd_slice_starts(rest, "\r\n"))
            return text.length - rest.length + 2;
        if (nidsd_slice_starts(rest, "\n"))
            return text.length - rest.length + 1;
    }
    return 0;
}
