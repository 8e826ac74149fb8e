/* Snort's variables: their types, their lists, and how a text names them. */
#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "daemon/snort/import.h"

enum {
    MAX_DEFINITIONS = 2000,
    MAX_NAME = 80,
    MAX_VALUE = 1 << 20,
};

/* One use of a variable in a text. */
struct use {
    struct nidsd_slice whole;
    struct nidsd_slice name;
    struct nidsd_slice modifier; /* "-default", "?message" or empty */
};

static void append(struct nidsd_json *out, struct nidsd_slice text)
{
    nidsd_json_raw(out, text.data, text.length);
}

static struct nidsd_slice leading_name(struct nidsd_slice text)
{
    size_t length = 0;
    while (length < text.length && (nidsd_is_letter(text.data[length]) ||
                                    nidsd_is_digit(text.data[length]) || text.data[length] == '_'))
        length++;
    return nidsd_slice_first(text, length);
}

/* The text starts with "$". The name is empty if that starts no use. */
static struct use read_use(struct nidsd_slice text)
{
    bool enclosed = nidsd_slice_starts(text, "$(");
    struct use use = { .name = leading_name(nidsd_slice_after(text, 1 + enclosed)) };
    use.whole = nidsd_slice_first(text, 1 + enclosed + use.name.length);
    if (!enclosed)
        return use;
    struct nidsd_slice rest = nidsd_slice_after(text, use.whole.length);
    size_t end = nidsd_slice_find(rest, ')');
    if (end == rest.length || (end > 0 && rest.data[0] != ':'))
        return (struct use){ .whole = nidsd_slice_first(text, use.whole.length + end) };
    use.modifier = nidsd_slice_after(nidsd_slice_first(rest, end), 1);
    use.whole.length += end + 1;
    return use;
}

const struct nidsd_snort_variable *nidsd_snort_variable(const struct nidsd_snort_import *import,
                                                        struct nidsd_slice name)
{
    uint32_t index = nidsd_map_find(&import->variable_names, name);
    return index < import->variables.count ? &import->variables.items[index] : NULL;
}

static bool fail_undefined(struct nidsd_snort_import *import, struct nidsd_slice name)
{
    struct nidsd_nearest nearest = { .word = name };
    for (size_t i = 0; import->variables.items && i < import->variables.count; i++)
        nidsd_nearest_offer(&nearest, import->variables.items[i].name);
    if (nearest.best)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID,
                               "$%.*s is not defined; did you mean $%s?", NIDSD_SLICE_ARGS(name),
                               nearest.best);
    return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "$%.*s is not defined",
                           NIDSD_SLICE_ARGS(name));
}

static bool expand_use(struct nidsd_snort_import *import, const struct use *use, bool is_path,
                       struct nidsd_json *out)
{
    const struct nidsd_snort_variable *variable = nidsd_snort_variable(import, use->name);
    struct nidsd_slice argument = nidsd_slice_after(use->modifier, 1);
    if (!use->name.length) {
        append(out, use->whole);
    } else if (variable && (is_path || !variable->types)) {
        append(out, nidsd_slice_text(variable->value));
        return nidsd_snort_spend(import, strlen(variable->value));
    } else if (!variable && nidsd_slice_starts(use->modifier, "-")) {
        append(out, argument);
    } else if (!variable && nidsd_slice_starts(use->modifier, "?")) {
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "$%.*s is not defined: %.*s",
                               NIDSD_SLICE_ARGS(use->name), NIDSD_SLICE_ARGS(argument));
    } else if (is_path) {
        return fail_undefined(import, use->name);
    } else {
        nidsd_json_raw(out, "$", 1);
        append(out, use->name);
    }
    return true;
}

bool nidsd_snort_expand(struct nidsd_snort_import *import, struct nidsd_slice text, bool is_path,
                        struct nidsd_json *out)
{
    bool quoted = false;
    size_t copied = 0;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = text.data[i];
        quoted ^= byte == '"' && !is_path;
        i += quoted && byte == '\\';
        if (byte != '$' || quoted)
            continue;
        append(out, nidsd_slice_of(text.data + copied, i - copied));
        struct use use = read_use(nidsd_slice_after(text, i));
        if (!expand_use(import, &use, is_path, out))
            return false;
        copied = i + use.whole.length;
        i = copied - 1;
    }
    append(out, nidsd_slice_after(text, copied));
    return !out->failed || nidsd_error_memory(import->err);
}

void nidsd_snort_write_list(struct nidsd_slice list, struct nidsd_json *out)
{
    size_t start = out->length;
    nidsd_json_raw(out, "[", 1);
    uint8_t last = '[';
    bool gap = false;
    bool several = false;
    int nesting = 0;
    for (size_t i = 0; i < list.length; i++) {
        uint8_t byte = list.data[i];
        if (nidsd_is_space(byte) || byte == ',') {
            gap = true;
            continue;
        }
        if (gap && last != '[' && last != '!' && byte != ']') {
            nidsd_json_raw(out, ",", 1);
            several |= nesting == 0;
        }
        nesting += (byte == '[') - (byte == ']');
        nidsd_json_raw(out, &byte, 1);
        last = byte;
        gap = false;
    }
    if (several)
        nidsd_json_raw(out, "]", 1);
    else if (!out->failed)
        memmove(out->data + start, out->data + start + 1, --out->length - start);
}

static bool parses_as(struct nidsd_snort_import *import, const char *list,
                      enum nidsd_range_kind kind, struct nidsd_error *err)
{
    struct nidsd_ranges ranges;
    if (!nidsd_ranges_parse_next(&ranges, kind, nidsd_slice_text(list), import->settings,
                                 &import->expansion, err))
        return false;
    nidsd_ranges_release(&ranges);
    return true;
}

bool nidsd_snort_check(struct nidsd_snort_import *import,
                       const struct nidsd_snort_variable *variable)
{
    for (unsigned kind = NIDSD_RANGE_ADDRESSES; kind <= NIDSD_RANGE_PORTS; kind++) {
        if ((variable->types & 1U << kind) &&
            !parses_as(import, variable->value, kind, import->err))
            return nidsd_error_prefix(import->err, "%s", variable->name);
    }
    return true;
}

/* In Snort, all of IPv6 is outside an IPv4 network; here, that has to be said. */
static bool store(struct nidsd_snort_import *import, const struct nidsd_snort_variable *variable)
{
    char key[NIDSD_KEY_SIZE];
    snprintf(key, sizeof(key), "vars.port-groups.%s", variable->name);
    if ((variable->types & NIDSD_SNORT_PORTS) &&
        !nidsd_config_set(import->settings, key, variable->value, import->err))
        return false;
    if (!(variable->types & NIDSD_SNORT_ADDRESSES))
        return true;
    snprintf(key, sizeof(key), "vars.address-groups.%s", variable->name);
    if (variable->value[0] != '!')
        return nidsd_config_set(import->settings, key, variable->value, import->err);
    struct nidsd_json list = { 0 };
    append(&list, nidsd_slice_text("[any,"));
    append(&list, nidsd_slice_text(variable->value));
    nidsd_json_raw(&list, "]", sizeof("]"));
    bool stored = list.failed ? nidsd_error_memory(import->err)
                              : nidsd_config_set(import->settings, key, list.data, import->err);
    nidsd_json_release(&list);
    return stored;
}

/* Keeps what was written as a value, and ends the buffer. */
static const char *keep_value(struct nidsd_snort_import *import, struct nidsd_json *text)
{
    const char *value = NULL;
    if (text->failed)
        nidsd_error_memory(import->err);
    else if (text->length > MAX_VALUE)
        nidsd_error_set(import->err, NIDSD_ERR_INVALID, "a variable's value is longer than %d MiB",
                        MAX_VALUE >> 20);
    else
        value = nidsd_snort_keep(import, nidsd_slice_of(text->data, text->length));
    nidsd_json_release(text);
    return value;
}

/* Writes the old value of a variable that is being defined again into a list that names it. */
static bool freeze(struct nidsd_snort_import *import, struct nidsd_snort_variable *list,
                   const struct nidsd_snort_variable *old)
{
    if (!list->types || !strstr(list->value, old->name))
        return true;
    struct nidsd_json out = { 0 };
    for (struct nidsd_slice rest = nidsd_slice_text(list->value);
         rest.length && out.length <= MAX_VALUE;) {
        struct use use = { .whole = nidsd_slice_first(rest, nidsd_slice_find(rest, '$')) };
        if (!use.whole.length)
            use = read_use(rest);
        append(&out,
               nidsd_slice_is(use.name, old->name) ? nidsd_slice_text(old->value) : use.whole);
        rest = nidsd_slice_after(rest, use.whole.length);
    }
    const char *value = keep_value(import, &out);
    if (value)
        list->value = value;
    return value != NULL;
}

static bool redefine(struct nidsd_snort_import *import, size_t index,
                     struct nidsd_snort_variable *fresh)
{
    struct nidsd_snort_variable old = import->variables.items[index];
    import->variables.items[index] = *fresh;
    for (size_t i = 0; i < import->variables.count; i++) {
        struct nidsd_snort_variable *variable = &import->variables.items[i];
        const char *before = variable->value;
        if (!freeze(import, variable, &old) ||
            ((i == index || variable->value != before) && !store(import, variable)))
            return false;
    }
    return true;
}

static unsigned guess_types(struct nidsd_snort_import *import, const char *list)
{
    unsigned types = 0;
    for (unsigned kind = NIDSD_RANGE_ADDRESSES; kind <= NIDSD_RANGE_PORTS; kind++) {
        struct nidsd_error unused;
        /* Past the limit it stays a list, whose check then says so. */
        bool fits =
            parses_as(import, list, kind, &unused) || import->expansion > NIDSD_MAX_EXPANSION;
        types |= (unsigned)fits << kind;
    }
    return types;
}

/* A "var" with a faulty list must not pass for text, or rules would get the stock value. */
static unsigned stock_types(struct nidsd_slice name)
{
    for (size_t i = 0; nidsd_stock_variable(i); i++) {
        if (nidsd_slice_is(name, nidsd_stock_variable(i)->name))
            return 1U << nidsd_stock_variable(i)->kind;
    }
    return 0;
}

bool nidsd_snort_define(struct nidsd_snort_import *import, struct nidsd_slice name,
                        struct nidsd_slice value, enum nidsd_snort_type type)
{
    if (name.length > MAX_NAME)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID,
                               "a variable's name is longer than %d characters", MAX_NAME);
    if (!name.length || leading_name(name).length < name.length)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "'%.*s' is not a variable's name",
                               NIDSD_SLICE_ARGS(name));
    if (++import->definitions > MAX_DEFINITIONS)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "more than %d variables",
                               MAX_DEFINITIONS);
    struct nidsd_json list = { 0 };
    nidsd_snort_write_list(value, &list);
    struct nidsd_snort_variable fresh = { .value = keep_value(import, &list), .types = type };
    if (!fresh.value)
        return false;
    if (type == NIDSD_SNORT_UNTYPED)
        fresh.types = stock_types(name) ?: guess_types(import, fresh.value);
    if (!fresh.types)
        fresh.value = nidsd_snort_keep(import, value);
    fresh.name = nidsd_snort_keep(import, name);
    if (!fresh.name || !fresh.value)
        return false;
    uint32_t index = nidsd_map_intern(&import->variable_names, name);
    if (index < import->variables.count)
        return redefine(import, index, &fresh);
    if (index == NIDSD_MAP_NONE || !NIDSD_VECTOR_PUSH(&import->variables, &fresh))
        return nidsd_error_memory(import->err);
    return store(import, &fresh);
}
