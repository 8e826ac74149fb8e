#include "daemon/settings/yaml_loader.h"

#include <limits.h>
#include <stdlib.h>
#include <yaml.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/vector.h"
#include "daemon/settings/config.h"
#include "daemon/text/paths.h"
#include "daemon/text/text_file.h"

enum {
    MAX_FILE_NODES = 100000, /* with keys, and the items of a variable's list */
};

/* These count through aliases and includes, and so bound what those can multiply. */
enum {
    MAX_DEPTH = 32,
    MAX_NODES = 20000,
    MAX_TEXT = 16 << 20,
    MAX_INCLUDES = 256,
    MAX_INCLUDED_SIZE = 64 << 20,
    MAX_ANCHORS = 4096,
};

struct place {
    const char *file;
    size_t line;
};

struct pair {
    const char *key; /* NULL once a later definition has replaced it */
    size_t key_length;
    const char *value;
    struct place place;
};

struct loader {
    struct nidsd_arena texts;
    NIDSD_VECTOR(struct pair) pairs;
    char key[NIDSD_KEY_SIZE]; /* of the node being read */
    unsigned depth;
    size_t nodes;
    size_t text_size;
    size_t anchors;
    bool may_include;
    size_t includes;
    size_t included_size;
    struct nidsd_error *err;
};

struct source {
    const char *file;
    yaml_document_t document;
};

static bool read_node(struct loader *loader, struct source *source, int index);
static bool read_text(struct loader *loader, const char *file, struct nidsd_slice text);

static bool fail_at(struct loader *loader, struct place place, const char *cause)
{
    return nidsd_error_set(loader->err, NIDSD_ERR_INVALID, "%s:%zu: %s", place.file, place.line,
                           cause);
}

static bool fail_limit(struct loader *loader, struct place place, int limit, const char *unit)
{
    return nidsd_error_set(loader->err, NIDSD_ERR_INVALID, "%s:%zu: more than %d %s", place.file,
                           place.line, limit, unit);
}

static struct place place_of(const struct source *source, const yaml_node_t *node)
{
    return (struct place){ source->file, node->start_mark.line + 1 };
}

static struct nidsd_slice scalar_of(const yaml_node_t *node)
{
    return nidsd_slice_of(node->data.scalar.value, node->data.scalar.length);
}

/* In a key, a variable or at the start of a value, such a character was meant as syntax. */
static bool check_pasted(struct loader *loader, struct nidsd_slice text, bool anywhere,
                         struct place place)
{
    size_t offset;
    const char *look_alike = nidsd_text_look_alike(text, &offset);
    if (!look_alike || (offset > 0 && !anywhere))
        return true;
    return nidsd_error_set(loader->err, NIDSD_ERR_INVALID,
                           "%s:%zu: '%.*s' has %s, which YAML takes for text", place.file,
                           place.line, NIDSD_SLICE_ARGS(text), look_alike);
}

static bool add_pair(struct loader *loader, struct nidsd_slice value, struct place place)
{
    bool is_variable = nidsd_slice_starts(nidsd_slice_text(loader->key), "vars.");
    if (!check_pasted(loader, value, is_variable, place))
        return false;
    loader->text_size += value.length;
    if (loader->text_size > MAX_TEXT)
        return fail_limit(loader, place, MAX_TEXT >> 20, "MiB of values");
    struct pair pair = {
        .key = nidsd_arena_text(&loader->texts, nidsd_slice_text(loader->key)),
        .key_length = strlen(loader->key),
        .value = nidsd_arena_text(&loader->texts, value),
        .place = place,
    };
    return (pair.key && pair.value && NIDSD_VECTOR_PUSH(&loader->pairs, &pair)) ||
           nidsd_error_memory(loader->err);
}

/* Siblings differ at their ends, so those are compared first. */
static bool is_at_or_under(const struct pair *pair, const char *key, size_t length)
{
    if (!pair->key || pair->key_length < length)
        return false;
    if (pair->key[length] != '\0' && pair->key[length] != '.')
        return false;
    return length == 0 ||
           (pair->key[length - 1] == key[length - 1] && memcmp(pair->key, key, length) == 0);
}

/* A key that comes again replaces all that was under it. */
static void forget_key(struct loader *loader)
{
    size_t length = strlen(loader->key);
    for (size_t i = 0; i < loader->pairs.count; i++) {
        if (is_at_or_under(&loader->pairs.items[i], loader->key, length))
            loader->pairs.items[i].key = NULL;
    }
}

static bool extend_key(struct loader *loader, struct nidsd_slice part, struct place place)
{
    if (!check_pasted(loader, part, true, place))
        return false;
    size_t length = strlen(loader->key);
    if (length + (length > 0) + part.length >= sizeof(loader->key))
        return fail_limit(loader, place, NIDSD_KEY_SIZE - 1, "characters in a key");
    if (length)
        loader->key[length++] = '.';
    memcpy(loader->key + length, nidsd_slice_chars(part), part.length);
    loader->key[length + part.length] = '\0';
    return true;
}

static bool read_file(struct loader *loader, const char *path, struct place included_at)
{
    const char *file = nidsd_arena_text(&loader->texts, nidsd_slice_text(path));
    if (!file)
        return nidsd_error_memory(loader->err);
    size_t length;
    char *text = nidsd_check_stored(path, loader->err)
                     ? nidsd_read_text_file(path, NIDSD_MAX_SETTINGS_FILE, &length, loader->err)
                     : NULL;
    if (!text)
        return nidsd_error_prefix(loader->err, "%s:%zu", included_at.file, included_at.line);
    loader->included_size += length;
    bool done =
        loader->included_size > MAX_INCLUDED_SIZE
            ? fail_limit(loader, included_at, MAX_INCLUDED_SIZE >> 20, "MiB of included files")
            : read_text(loader, file, nidsd_slice_of(text, length));
    free(text);
    return done;
}

/* A relative name is looked for beside the file that has it. */
static bool include_one(struct loader *loader, const struct source *source, const yaml_node_t *node)
{
    struct place place = place_of(source, node);
    if (node->type != YAML_SCALAR_NODE)
        return fail_at(loader, place, "include takes a file's name, or a list of names");
    if (!loader->may_include)
        return fail_at(loader, place, "this text may not include files");
    if (++loader->includes > MAX_INCLUDES)
        return fail_limit(loader, place, MAX_INCLUDES, "included files");
    const char *name = (const char *)node->data.scalar.value;
    char path[PATH_MAX];
    if (!nidsd_path_join(path, nidsd_path_folder(source->file), name, loader->err))
        return fail_at(loader, place, "the included file's name is too long");
    return read_file(loader, path, place);
}

static bool include(struct loader *loader, struct source *source, const yaml_node_t *node)
{
    if (node->type != YAML_SEQUENCE_NODE)
        return include_one(loader, source, node);
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        if (!include_one(loader, source, yaml_document_get_node(&source->document, *item)))
            return false;
    }
    return true;
}

/* Without quotes, YAML takes a negation such as !$HOME_NET for a tag on an empty value. */
static struct nidsd_slice value_of(const yaml_node_t *node)
{
    if (node->tag[0] == '!' && node->data.scalar.length == 0)
        return nidsd_slice_text((const char *)node->tag);
    return scalar_of(node);
}

static bool read_scalar(struct loader *loader, struct source *source, const yaml_node_t *node)
{
    if (strcmp((const char *)node->tag, "!include") == 0)
        return include_one(loader, source, node);
    struct nidsd_slice value = value_of(node);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        (value.length == 0 || nidsd_text_choice(value, "~|null") >= 0))
        return true;
    if (!loader->key[0])
        return check_pasted(loader, value, true, place_of(source, node)) &&
               fail_at(loader, place_of(source, node), "expected \"key: value\"");
    return add_pair(loader, value, place_of(source, node));
}

/* Without quotes, YAML takes a variable's [a, b] for a list of its own. */
static bool read_variable_list(struct loader *loader, struct source *source,
                               const yaml_node_t *node)
{
    struct nidsd_json joined = { 0 };
    bool flat = true;
    nidsd_json_raw(&joined, "[", 1);
    for (const int *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top && flat && joined.length <= MAX_TEXT; item++) {
        const yaml_node_t *member = yaml_document_get_node(&source->document, *item);
        flat = member->type == YAML_SCALAR_NODE;
        if (flat)
            nidsd_json_raw(&joined, value_of(member).data, value_of(member).length);
        nidsd_json_raw(&joined, ",", 1);
    }
    nidsd_json_drop_comma(&joined);
    nidsd_json_raw(&joined, "]", 1);

    bool done;
    if (!flat)
        done = fail_at(loader, place_of(source, node), "put this variable's value in quotes");
    else if (joined.failed)
        done = nidsd_error_memory(loader->err);
    else
        done = add_pair(loader, nidsd_slice_of(joined.data, joined.length), place_of(source, node));
    nidsd_json_release(&joined);
    return done;
}

/* An item that is a mapping has its first key as its value: "outputs.0 = fast". */
static bool name_item(struct loader *loader, struct source *source, const yaml_node_t *item)
{
    if (item->type != YAML_MAPPING_NODE ||
        item->data.mapping.pairs.start == item->data.mapping.pairs.top)
        return true;
    const yaml_node_t *key =
        yaml_document_get_node(&source->document, item->data.mapping.pairs.start->key);
    return key->type != YAML_SCALAR_NODE || nidsd_slice_is(scalar_of(key), "<<") ||
           add_pair(loader, scalar_of(key), place_of(source, key));
}

static bool read_sequence(struct loader *loader, struct source *source, const yaml_node_t *node)
{
    if (!loader->key[0])
        return fail_at(loader, place_of(source, node), "expected \"key: value\", not a list");
    if (nidsd_slice_starts(nidsd_slice_text(loader->key), "vars."))
        return read_variable_list(loader, source, node);
    size_t length = strlen(loader->key);
    const int *items = node->data.sequence.items.start;
    /* An empty list must replace a script's default. */
    if (items == node->data.sequence.items.top &&
        nidsd_slice_starts(nidsd_slice_text(loader->key), "scripts.settings."))
        return add_pair(loader, nidsd_slice_text("[]"), place_of(source, node));
    for (size_t i = 0; items + i < node->data.sequence.items.top; i++) {
        const yaml_node_t *item = yaml_document_get_node(&source->document, items[i]);
        char position[24];
        snprintf(position, sizeof(position), "%zu", i);
        if (!extend_key(loader, nidsd_slice_text(position), place_of(source, item)) ||
            !name_item(loader, source, item) || !read_node(loader, source, items[i]))
            return false;
        loader->key[length] = '\0';
    }
    return true;
}

/* Of the mappings that "<<" lists, the first has the last word. */
static bool merge(struct loader *loader, struct source *source, int index)
{
    const yaml_node_t *node = yaml_document_get_node(&source->document, index);
    if (node->type != YAML_SEQUENCE_NODE)
        return read_node(loader, source, index);
    const int *items = node->data.sequence.items.start;
    for (size_t left = node->data.sequence.items.top - items; left > 0; left--) {
        if (!read_node(loader, source, items[left - 1]))
            return false;
    }
    return true;
}

static bool read_member(struct loader *loader, struct source *source, const yaml_node_t *key,
                        int value)
{
    size_t length = strlen(loader->key);
    if (nidsd_slice_is(scalar_of(key), "<<"))
        return merge(loader, source, value);
    if (nidsd_slice_is(scalar_of(key), "include"))
        return include(loader, source, yaml_document_get_node(&source->document, value));
    if (!extend_key(loader, scalar_of(key), place_of(source, key)))
        return false;
    forget_key(loader);
    bool done = read_node(loader, source, value);
    loader->key[length] = '\0';
    return done;
}

/* Reads either the mappings merged into this one, or its own members, which override them. */
static bool read_members(struct loader *loader, struct source *source, const yaml_node_t *node,
                         bool merged)
{
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&source->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            return fail_at(loader, place_of(source, key), "a key must be a word");
        if (nidsd_slice_is(scalar_of(key), "<<") == merged &&
            !read_member(loader, source, key, pair->value))
            return false;
    }
    return true;
}

static bool read_node(struct loader *loader, struct source *source, int index)
{
    const yaml_node_t *node = yaml_document_get_node(&source->document, index);
    if (loader->depth >= MAX_DEPTH + (node->type == YAML_SCALAR_NODE))
        return fail_limit(loader, place_of(source, node), MAX_DEPTH,
                          "levels of nesting, or something is inside itself");
    if (++loader->nodes > MAX_NODES)
        return fail_limit(loader, place_of(source, node), MAX_NODES, "values, lists and mappings");
    loader->depth++;
    bool done;
    if (node->type == YAML_SCALAR_NODE)
        done = read_scalar(loader, source, node);
    else if (node->type == YAML_SEQUENCE_NODE)
        done = read_sequence(loader, source, node);
    else
        done =
            read_members(loader, source, node, true) && read_members(loader, source, node, false);
    loader->depth--;
    return done;
}

/* Two of the usual causes cannot be seen in an editor, so they are named. */
static bool fail_syntax(struct loader *loader, const char *file, struct nidsd_slice text,
                        const yaml_parser_t *parser)
{
    if (parser->error == YAML_MEMORY_ERROR)
        return nidsd_error_memory(loader->err);
    if (parser->error == YAML_READER_ERROR)
        return nidsd_error_set(loader->err, NIDSD_ERR_INVALID, "%s:%zu: not UTF-8 text: %s", file,
                               nidsd_text_line_at(text, parser->problem_offset), parser->problem);

    struct place place = { file, parser->problem_mark.line + 1 };
    if (parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t')
        return fail_at(loader, place, "YAML is indented with spaces, not tabs");
    size_t offset;
    const char *look_alike = nidsd_text_look_alike(text, &offset);
    if (!look_alike)
        return fail_at(loader, place, parser->problem);
    return nidsd_error_set(
        loader->err, NIDSD_ERR_INVALID, "%s:%zu: %s; line %zu has %s, which YAML takes for text",
        file, place.line, parser->problem, nidsd_text_line_at(text, offset), look_alike);
}

/* libyaml compares each %TAG with all others, and copies it to every node that uses it. */
static bool check_directives(struct loader *loader, const char *file, struct nidsd_slice text)
{
    static const char ends_of_breaks[] = "\n\r\x85\xa8\xa9\xbf"; /* and of a byte-order mark */
    for (struct nidsd_slice rest = text; rest.length;) {
        nidsd_slice_split(&rest, '%');
        size_t offset = text.length - rest.length - 1;
        if (nidsd_slice_starts(rest, "TAG") &&
            (offset == 0 || strchr(ends_of_breaks, text.data[offset - 1])))
            return fail_at(loader, (struct place){ file, nidsd_text_line_at(text, offset) },
                           "the directive %TAG is not supported");
    }
    return true;
}

static bool has_anchor(const yaml_event_t *event)
{
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml's time grows with the square of the nesting and of the anchors, so bound them first. */
static bool check_size(struct loader *loader, const char *file, struct nidsd_slice text,
                       yaml_parser_t *parser)
{
    int depth = 0;
    for (size_t nodes = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return fail_syntax(loader, file, text, parser);
        yaml_event_type_t type = event.type;
        struct place place = { file, event.start_mark.line + 1 };
        loader->anchors += has_anchor(&event);
        yaml_event_delete(&event);
        if (type == YAML_STREAM_END_EVENT)
            return true;
        bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        nodes += opens || type == YAML_SCALAR_EVENT || type == YAML_ALIAS_EVENT;
        depth += opens;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (depth > MAX_DEPTH)
            return fail_limit(loader, place, MAX_DEPTH, "levels of nesting");
        if (nodes > MAX_FILE_NODES)
            return fail_limit(loader, place, MAX_FILE_NODES, "keys and values in one file");
        if (loader->anchors > MAX_ANCHORS)
            return fail_limit(loader, place, MAX_ANCHORS, "anchors");
    }
}

static bool read_documents(struct loader *loader, const char *file, struct nidsd_slice text,
                           yaml_parser_t *parser)
{
    for (;;) {
        struct source source = { .file = file };
        if (!yaml_parser_load(parser, &source.document))
            return fail_syntax(loader, file, text, parser);
        bool at_end = !yaml_document_get_root_node(&source.document);
        bool done = at_end || read_node(loader, &source, 1);
        yaml_document_delete(&source.document);
        if (at_end || !done)
            return done;
    }
}

typedef bool yaml_pass(struct loader *loader, const char *file, struct nidsd_slice text,
                       yaml_parser_t *parser);

static bool run_pass(yaml_pass *pass, struct loader *loader, const char *file,
                     struct nidsd_slice text)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return nidsd_error_memory(loader->err);
    yaml_parser_set_input_string(&parser, (const uint8_t *)nidsd_slice_chars(text), text.length);
    bool done = pass(loader, file, text, &parser);
    yaml_parser_delete(&parser);
    return done;
}

static bool read_text(struct loader *loader, const char *file, struct nidsd_slice text)
{
    return check_directives(loader, file, text) && run_pass(check_size, loader, file, text) &&
           run_pass(read_documents, loader, file, text);
}

/* Stores the pairs if all were read, and ends the loader. */
static bool finish(struct loader *loader, bool done, struct nidsd_settings *settings)
{
    for (size_t i = 0; done && i < loader->pairs.count; i++) {
        const struct pair *pair = &loader->pairs.items[i];
        if (!pair->key || nidsd_config_set(settings, pair->key, pair->value, loader->err))
            continue;
        done = check_pasted(loader, nidsd_slice_text(pair->value), true, pair->place) &&
               nidsd_error_prefix(loader->err, "%s:%zu", pair->place.file, pair->place.line);
    }
    free(loader->pairs.items);
    nidsd_arena_release(&loader->texts);
    return done;
}

bool nidsd_yaml_load_file(struct nidsd_settings *settings, const char *path,
                          struct nidsd_slice text, struct nidsd_error *err)
{
    struct loader loader = { .may_include = true, .err = err };
    return finish(&loader, read_text(&loader, path, text), settings);
}

bool nidsd_yaml_load_text(struct nidsd_settings *settings, const char *name,
                          struct nidsd_slice text, struct nidsd_error *err)
{
    struct loader loader = { .err = err };
    return finish(&loader, read_text(&loader, name, text), settings);
}
