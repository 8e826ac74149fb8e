/* Entries that are JSON objects: one member is the value, and the whole is its context. */
#include <errno.h>
#include <jansson.h>

#include "base/error.h"
#include "datasets/json_reading.h"
#include "datasets/load.h"

enum {
    MAX_DOCUMENT = 128 << 20,  /* its tree takes some twenty times as much */
    MAX_CONTAINERS = 10000000, /* an empty one takes eighty times as much */
};

/* Follows all keys of the path but the last, which is left in *path. NULL if one is missing. */
static json_t *find_holder(json_t *object, struct nidsd_slice *path)
{
    while (object && nidsd_slice_find(*path, '.') < path->length) {
        struct nidsd_slice key = nidsd_slice_split(path, '.');
        object = json_object_getn(object, nidsd_slice_chars(key), key.length);
    }
    return object;
}

/* A string stands as it is; the other types are written as in any list. */
static bool read_value(struct nidsd_dataset_loading *loading, const json_t *member,
                       struct nidsd_slice *value)
{
    struct nidsd_slice text = nidsd_slice_of(json_string_value(member), json_string_length(member));
    if (loading->set->type != NIDSD_TYPE_STRING)
        return nidsd_value_parse(loading->set->type, text, loading->value_room, value);
    if (!nidsd_value_normalise(NIDSD_TYPE_STRING, &text))
        return false;
    *value = nidsd_slice_of(memcpy(loading->value_room, text.data, text.length), text.length);
    return true;
}

static enum nidsd_entry_outcome take_object(struct nidsd_dataset_loading *loading, json_t *object,
                                            struct nidsd_error *cause)
{
    const struct nidsd_dataset_layout *layout = loading->layout;
    enum nidsd_value_type type = loading->set->type;
    struct nidsd_slice key = nidsd_slice_text(layout->value_key);
    json_t *holder = find_holder(object, &key);
    const json_t *member = json_object_getn(holder, nidsd_slice_chars(key), key.length);
    struct nidsd_slice value;
    if (!json_is_string(member) || !read_value(loading, member, &value)) {
        nidsd_error_set(cause, NIDSD_ERR_INVALID, "expected an object whose %s is %s",
                        layout->value_key,
                        type == NIDSD_TYPE_STRING ? "a string" : nidsd_value_type_form(type));
        return NIDSD_ENTRY_BAD;
    }
    if (layout->remove_key)
        json_object_deln(holder, nidsd_slice_chars(key), key.length);
    errno = 0;
    size_t length =
        json_dumpb(object, loading->context_room, sizeof(loading->context_room), JSON_COMPACT);
    if (length == 0 && errno == ENOMEM) {
        nidsd_error_memory(cause);
        return NIDSD_ENTRY_FATAL;
    }
    if (length == 0 || length > sizeof(loading->context_room))
        return nidsd_entry_lacks(cause, "an object of at most 64 KiB");
    struct nidsd_dataset_note note = { .context = nidsd_slice_of(loading->context_room, length) };
    return nidsd_dataset_take(loading->set, value, &note, cause);
}

static void describe_syntax(const json_error_t *syntax, struct nidsd_error *cause)
{
    if (json_error_code(syntax) == json_error_out_of_memory)
        nidsd_error_memory(cause);
    else
        nidsd_error_set(cause, NIDSD_ERR_INVALID, "invalid JSON at column %d", syntax->column);
}

static enum nidsd_entry_outcome take_line(void *loading, struct nidsd_slice line,
                                          struct nidsd_error *cause)
{
    json_error_t syntax = { 0 };
    json_t *object = nidsd_json_read(line, 0, &syntax);
    if (!object) {
        describe_syntax(&syntax, cause);
        return cause->code == NIDSD_ERR_MEMORY ? NIDSD_ENTRY_FATAL : NIDSD_ENTRY_BAD;
    }
    enum nidsd_entry_outcome outcome = take_object(loading, object, cause);
    json_decref(object);
    return outcome;
}

static bool take_array(struct nidsd_dataset_loading *loading, json_t *document,
                       struct nidsd_source *source, struct nidsd_error *err)
{
    const char *array_key = loading->layout->array_key;
    struct nidsd_slice key = nidsd_slice_text(array_key);
    json_t *array = find_holder(document, &key);
    if (*array_key)
        array = json_object_getn(array, nidsd_slice_chars(key), key.length);
    if (!json_is_array(array) && *array_key)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: there is no array at %s", source->name,
                               array_key);
    if (!json_is_array(array))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s: the file is no array; array_key names one inside it",
                               source->name);
    for (size_t i = 0; i < json_array_size(array); i++) {
        enum nidsd_entry_outcome outcome = take_object(loading, json_array_get(array, i), err);
        if (!nidsd_source_count(source, ": item ", i + 1, outcome, err))
            return false;
    }
    return nidsd_source_conclude(source, err);
}

static bool check_document(const struct nidsd_source *source, const struct nidsd_json *bytes,
                           struct nidsd_error *err)
{
    if (!nidsd_source_check_narrow(nidsd_slice_of(bytes->data, bytes->length), err))
        return nidsd_error_prefix(err, "%s", source->name);
    size_t count = 0;
    for (size_t i = 0; i < bytes->length; i++)
        count += bytes->data[i] == '{' || bytes->data[i] == '[';
    return count <= MAX_CONTAINERS ||
           nidsd_error_set(err, NIDSD_ERR_INVALID,
                           "%s: more than %d objects and arrays; ndjson has no such limit",
                           source->name, MAX_CONTAINERS);
}

static json_t *read_document(struct nidsd_source *source, struct nidsd_error *err)
{
    struct nidsd_json bytes = { 0 };
    json_t *document = NULL;
    source->size_limit = nidsd_min(source->size_limit, MAX_DOCUMENT);
    if (nidsd_source_whole(source, &bytes, err) && check_document(source, &bytes, err)) {
        struct nidsd_slice text = nidsd_source_unmarked(nidsd_slice_of(bytes.data, bytes.length));
        json_error_t syntax = { 0 };
        document = nidsd_json_read(text, 0, &syntax);
        if (!document) {
            describe_syntax(&syntax, err);
            nidsd_error_prefix(err, "%s:%d", source->name, syntax.line);
        }
    }
    nidsd_json_release(&bytes);
    return document;
}

bool nidsd_dataset_load_json(struct nidsd_dataset_loading *loading, struct nidsd_source *source,
                             struct nidsd_error *err)
{
    /* Or jansson would open /dev/urandom for a seed. */
    json_object_seed((uint32_t)loading->set->seed | 1);
    if (loading->layout->format == NIDSD_FORMAT_NDJSON)
        return nidsd_source_lines(source, take_line, loading, err);
    json_t *document = read_document(source, err);
    bool loaded = document && take_array(loading, document, source, err);
    json_decref(document);
    return loaded;
}
