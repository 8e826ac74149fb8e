/*
 * Reads a script's words. What match() would need only on some later packet is thus known when
 * the rule is loaded.
 */
#include "base/text.h"
#include "script/condition/modules.h"

static const char lacking_functions[] =
    "string.pack|string.packsize|string.unpack|math.type|math.ult|math.maxinteger|math.mininteger";
static const char lacking_methods[] = ":pack|:packsize|:unpack";
/* Lua 5.4's library, and the globals of Suricata 7. */
static const char lacking_families[] = "utf8.|SCFlow|SCPacket|SCLog|SCRule|SCByteVar|ScFlow|"
                                       "HttpGet|DnsGet|TlsGet|SshGet|SMTPGet|Ja3Get|Ja3SGet";

struct survey {
    struct nidsd_draft *draft;
    const char *path;
    struct nidsd_slice text;
};

static bool is_in_word(uint8_t byte)
{
    return nidsd_is_letter(byte) || nidsd_is_digit(byte) || byte == '_';
}

/* A name with the dots within it, and the colon before it. */
static size_t word_length(struct nidsd_slice text)
{
    size_t length = 1;
    while (length < text.length &&
           (is_in_word(text.data[length]) ||
            (text.data[length] == '.' && length + 1 < text.length &&
             is_in_word(text.data[length + 1]) && is_in_word(text.data[length - 1]))))
        length++;
    return length;
}

static size_t count_equals(struct nidsd_slice text, size_t from)
{
    size_t count = 0;
    while (from + count < text.length && text.data[from + count] == '=')
        count++;
    return count;
}

static bool has_at(struct nidsd_slice text, size_t at, uint8_t byte)
{
    return at < text.length && text.data[at] == byte;
}

/* Of a string such as [==[...]==], or 0 if the text starts with none. */
static size_t long_string_length(struct nidsd_slice text)
{
    size_t level = count_equals(text, 1);
    if (!has_at(text, 0, '[') || !has_at(text, 1 + level, '['))
        return 0;
    for (size_t at = level + 2; at < text.length; at++) {
        if (text.data[at] == ']' && count_equals(text, at + 1) == level &&
            has_at(text, at + 1 + level, ']'))
            return at + level + 2;
    }
    return text.length;
}

static size_t string_length(struct nidsd_slice text)
{
    size_t at = 1;
    while (at < text.length && text.data[at] != text.data[0])
        at += 1 + (text.data[at] == '\\');
    return nidsd_min(at + 1, text.length);
}

static size_t token_length(struct nidsd_slice text)
{
    if (nidsd_slice_starts(text, "--")) {
        size_t length = long_string_length(nidsd_slice_after(text, 2));
        return length ? 2 + length : nidsd_slice_find(text, '\n');
    }
    if (text.data[0] == '"' || text.data[0] == '\'')
        return string_length(text);
    if (is_in_word(text.data[0]) || text.data[0] == ':')
        return word_length(text);
    return nidsd_max(long_string_length(text), 1);
}

static bool refuse(const struct survey *survey, struct nidsd_slice name)
{
    unsigned line = 1;
    for (const uint8_t *byte = survey->text.data; byte < name.data; byte++)
        line += *byte == '\n';
    return nidsd_draft_unsupported(survey->draft, "%s:%u: %.*s is not supported", survey->path,
                                   line, NIDSD_SLICE_ARGS(name));
}

static bool is_lacking(struct nidsd_slice word)
{
    for (struct nidsd_slice rest = nidsd_slice_text(lacking_families); rest.length;) {
        struct nidsd_slice family = nidsd_slice_split(&rest, '|');
        if (nidsd_slice_equal(nidsd_slice_first(word, family.length), family))
            return true;
    }
    return nidsd_text_choice(word, lacking_functions) >= 0 ||
           nidsd_text_choice(word, lacking_methods) >= 0;
}

static bool is_module(struct nidsd_slice name)
{
    return nidsd_lua_has_module(name) || nidsd_text_choice(name, "bit|math|string|table") >= 0;
}

static bool mentions(struct nidsd_slice word, const char *part)
{
    return memmem(word.data, word.length, part, strlen(part)) != NULL;
}

static void note_wishes(struct nidsd_draft *draft, struct nidsd_slice word)
{
    if (mentions(word, "request_body"))
        nidsd_draft_want_field(draft, NIDSD_APP_HTTP, "http.request_body");
    if (mentions(word, "response_body"))
        nidsd_draft_want_field(draft, NIDSD_APP_HTTP, "http.response_body");
    if (mentions(word, "hassh")) {
        struct nidsd_wanted *wanted = &draft->rules->wanted[NIDSD_APP_SSH];
        nidsd_draft_want_field(draft, NIDSD_APP_SSH, "ssh.hassh");
        wanted->any_fields |= wanted->fields[NIDSD_TO_SERVER];
    }
}

bool nidsd_lua_survey(struct nidsd_draft *draft, const char *path, struct nidsd_slice text)
{
    struct survey survey = { draft, path, text };
    bool is_required = false;
    for (struct nidsd_slice rest = text; rest.length;) {
        struct nidsd_slice token = nidsd_slice_first(rest, token_length(rest));
        rest = nidsd_slice_after(rest, token.length);
        if (nidsd_is_space(token.data[0]) || token.data[0] == '(' ||
            nidsd_slice_starts(token, "--"))
            continue;
        bool is_quoted = token.length > 1 && (token.data[0] == '"' || token.data[0] == '\'');
        struct nidsd_slice name =
            is_quoted ? nidsd_slice_of(token.data + 1, token.length - 2) : token;
        if (is_quoted ? is_required && !is_module(name) : is_lacking(name))
            return refuse(&survey, name);
        note_wishes(draft, name);
        is_required = nidsd_slice_is(token, "require");
    }
    return true;
}
