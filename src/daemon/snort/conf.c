/* The language of snort.conf. Lines for the rule set are sorted by kind, and keep their numbers. */
#include "base/error.h"
#include "base/text.h"
#include "daemon/settings/config.h"
#include "daemon/snort/import.h"
#include "daemon/text/console.h"

enum {
    TEXT_KINDS = NIDSD_TEXT_THRESHOLDS + 1,
    MAX_RULE_TYPES = 100,
};

struct reader {
    struct nidsd_snort_import *import;
    const char *name;
    struct nidsd_slice rest;
    size_t lines_read;
    size_t line; /* where the statement starts */
    struct nidsd_json statement;
    struct nidsd_json expanded;
    struct nidsd_json texts[TEXT_KINDS];
    size_t lines_written[TEXT_KINDS];
};

struct directive {
    const char *word;
    bool (*read)(struct reader *reader, const struct directive *directive, struct nidsd_slice rest);
    enum nidsd_snort_type type;
};

static struct nidsd_slice slice_of(const struct nidsd_json *text)
{
    return nidsd_slice_of(text->data, text->length);
}

static struct nidsd_slice take_word(struct nidsd_slice *rest)
{
    size_t length = 0;
    while (length < rest->length && !nidsd_is_space(rest->data[length]))
        length++;
    struct nidsd_slice word = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_trim(nidsd_slice_after(*rest, length));
    return word;
}

/* Without the comment after it, and the quotes around it. */
static struct nidsd_slice bare(struct nidsd_slice text)
{
    text = nidsd_slice_trim(nidsd_slice_split(&text, '#'));
    if (text.length >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
        text.data[text.length - 1] == text.data[0])
        return nidsd_slice_of(text.data + 1, text.length - 2);
    return text;
}

static struct nidsd_slice take_line(struct reader *reader)
{
    reader->lines_read++;
    return nidsd_slice_split(&reader->rest, '\n');
}

/* Snort 3's rule files have comments of several lines, in which an include means nothing. */
static void skip_comment(struct reader *reader, struct nidsd_slice line)
{
    if (!nidsd_slice_is_nocase(line, "#begin"))
        return;
    while (reader->rest.length && !nidsd_slice_starts_nocase(line, "#end"))
        line = nidsd_slice_trim(take_line(reader));
}

/* Joins lines that end in a backslash. A comment among them is passed over. */
static struct nidsd_slice take_statement(struct reader *reader)
{
    reader->statement.length = 0;
    reader->line = reader->lines_read + 1;
    bool continued = true;
    while (continued && reader->rest.length) {
        struct nidsd_slice line = take_line(reader);
        if (nidsd_slice_starts(nidsd_slice_trim(line), "#")) {
            skip_comment(reader, nidsd_slice_trim(line));
            continued = reader->statement.length > 0;
            continue;
        }
        while (line.length && nidsd_is_space(line.data[line.length - 1]))
            line.length--;
        continued = line.length && line.data[line.length - 1] == '\\';
        nidsd_json_raw(&reader->statement, line.data, line.length - continued);
    }
    return nidsd_slice_trim(slice_of(&reader->statement));
}

/* The text of this kind, at the line of the statement. */
static struct nidsd_json *text_at_line(struct reader *reader, enum nidsd_text_kind kind)
{
    for (; reader->lines_written[kind] + 1 < reader->line; reader->lines_written[kind]++)
        nidsd_json_raw(&reader->texts[kind], "\n", 1);
    return &reader->texts[kind];
}

static bool expand(struct reader *reader, struct nidsd_slice *text, bool is_path)
{
    reader->expanded.length = 0;
    bool done = nidsd_snort_expand(reader->import, *text, is_path, &reader->expanded);
    *text = slice_of(&reader->expanded);
    return done;
}

static bool read_variable(struct reader *reader, const struct directive *directive,
                          struct nidsd_slice rest)
{
    struct nidsd_snort_import *import = reader->import;
    struct nidsd_slice name = take_word(&rest);
    struct nidsd_slice value = bare(rest);
    if (!value.length)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "%s takes a name and a value",
                               directive->word);
    const struct nidsd_snort_variable *earlier = nidsd_snort_variable(import, name);
    const char *before = earlier && earlier->types ? earlier->value : NULL;
    if (!expand(reader, &value, false) || !nidsd_snort_define(import, name, value, directive->type))
        return false;
    const struct nidsd_snort_variable *variable = nidsd_snort_variable(import, name);
    if (before && import->texts->names_rules && strcmp(before, variable->value) != 0)
        nidsd_warn("%s:%zu: $%s changes after rules were read; all rules get its last value",
                   reader->name, reader->line, variable->name);
    return nidsd_snort_check(import, variable);
}

static bool read_include(struct reader *reader, const struct directive *directive,
                         struct nidsd_slice rest)
{
    struct nidsd_slice name = bare(rest);
    return expand(reader, &name, true) && nidsd_snort_include(reader->import, reader->name, name);
}

static bool read_limit(struct reader *reader, const struct directive *directive,
                       struct nidsd_slice rest)
{
    return nidsd_snort_expand(reader->import, slice_of(&reader->statement), false,
                              text_at_line(reader, NIDSD_TEXT_THRESHOLDS));
}

/* Splits "NAME: value", and writes "WORD NAME". */
static struct nidsd_slice take_option(const struct directive *directive, struct nidsd_slice *rest,
                                      char title[NIDSD_KEY_SIZE])
{
    struct nidsd_slice head = nidsd_slice_split(rest, ':');
    struct nidsd_slice name = take_word(&head);
    snprintf(title, NIDSD_KEY_SIZE, "%s %.*s", directive->word, NIDSD_SLICE_ARGS(name));
    return name;
}

static bool read_config(struct reader *reader, const struct directive *directive,
                        struct nidsd_slice rest)
{
    char title[NIDSD_KEY_SIZE];
    int label = nidsd_text_choice(take_option(directive, &rest, title), "classification|reference");
    if (label >= 0) {
        nidsd_json_raw(text_at_line(reader, NIDSD_TEXT_CLASSIFICATIONS + label),
                       reader->statement.data, reader->statement.length);
        return true;
    }
    struct nidsd_slice value = bare(rest);
    return expand(reader, &value, false) &&
           nidsd_snort_option(reader->import, reader->name, title, value);
}

static bool ignore_plugin(struct reader *reader, const struct directive *directive,
                          struct nidsd_slice rest)
{
    char title[NIDSD_KEY_SIZE];
    take_option(directive, &rest, title);
    return nidsd_snort_ignore(reader->import, title, NULL);
}

/* "filename merged.log, limit 128, nostamp". VLANs and MPLS labels are always written. */
static bool read_unified2(struct reader *reader, struct nidsd_slice name, struct nidsd_slice rest)
{
    struct nidsd_snort_unified2 options = { .megabytes = nidsd_slice_text("128") };
    if (!expand(reader, &rest, true))
        return false;
    while (rest.length) {
        struct nidsd_slice value = nidsd_slice_trim(nidsd_slice_split(&rest, ','));
        struct nidsd_slice word = take_word(&value);
        if (nidsd_slice_is_nocase(word, "filename")) {
            options.file = bare(value);
        } else if (nidsd_slice_is_nocase(word, "limit")) {
            options.megabytes = bare(value);
        } else if (nidsd_slice_is_nocase(word, "nostamp")) {
            options.nostamp = true;
        } else if (word.length &&
                   nidsd_text_choice(word, "mpls_event_types|vlan_event_types") < 0) {
            char title[NIDSD_KEY_SIZE];
            snprintf(title, sizeof(title), "%.*s's %.*s", NIDSD_SLICE_ARGS(name),
                     NIDSD_SLICE_ARGS(word));
            if (!nidsd_snort_ignore(reader->import, title, NULL))
                return false;
        }
    }
    return nidsd_snort_add_unified2(reader->import, name, &options);
}

static bool read_output(struct reader *reader, const struct directive *directive,
                        struct nidsd_slice rest)
{
    char title[NIDSD_KEY_SIZE];
    rest = bare(rest);
    struct nidsd_slice name = take_option(directive, &rest, title);
    if (nidsd_slice_is(name, "alert_syslog"))
        return nidsd_snort_add_syslog(reader->import, rest);
    if (nidsd_snort_output_kind(name) == NIDSD_SNORT_NO_OUTPUT)
        return nidsd_snort_ignore(reader->import, title, NULL);
    if (nidsd_snort_output_kind(name) == NIDSD_SNORT_UNIFIED2)
        return read_unified2(reader, name, rest);
    rest = nidsd_slice_trim(rest);
    struct nidsd_slice file = bare(take_word(&rest));
    if (rest.length && !nidsd_slice_is(rest, "default")) {
        snprintf(title, sizeof(title), "%.*s's options", NIDSD_SLICE_ARGS(name));
        if (!nidsd_snort_ignore(reader->import, title, NULL))
            return false;
    }
    return expand(reader, &file, true) && nidsd_snort_add_output(reader->import, name, file);
}

static bool ignore_line(struct reader *reader, const struct directive *directive,
                        struct nidsd_slice rest)
{
    return nidsd_snort_ignore(reader->import, directive->word, NULL);
}

/* "ruletype NAME { type ACTION  output ... }" makes NAME an action. */
static bool read_rule_type(struct reader *reader, const struct directive *directive,
                           struct nidsd_slice rest)
{
    struct nidsd_snort_import *import = reader->import;
    const char *name = nidsd_snort_keep(import, take_word(&rest));
    const char *action = "alert";
    size_t line = reader->line;
    for (struct nidsd_slice word = { 0 }; name && action && !nidsd_slice_is(word, "}");) {
        if (!rest.length && !reader->rest.length) {
            reader->line = line;
            return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "the ruletype has no '}'");
        }
        if (!rest.length)
            rest = take_statement(reader);
        word = take_word(&rest);
        if (nidsd_slice_is(word, "type"))
            action = nidsd_snort_keep(import, take_word(&rest));
        else if (nidsd_slice_is(word, "output") &&
                 !nidsd_snort_ignore(import, "a ruletype's output", NULL))
            return false;
    }
    if (import->actions.count / 2 == MAX_RULE_TYPES)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID, "more than %d ruletypes",
                               MAX_RULE_TYPES);
    return name && action &&
           ((NIDSD_VECTOR_PUSH(&import->actions, &name) &&
             NIDSD_VECTOR_PUSH(&import->actions, &action)) ||
            nidsd_error_memory(import->err));
}

static const struct directive directives[] = {
    { "var", read_variable, NIDSD_SNORT_UNTYPED },
    { "ipvar", read_variable, NIDSD_SNORT_ADDRESSES },
    { "portvar", read_variable, NIDSD_SNORT_PORTS },
    { "include", read_include },
    { "config", read_config },
    { "threshold", read_limit },
    { "event_filter", read_limit },
    { "rate_filter", read_limit },
    { "suppress", read_limit },
    { "ruletype", read_rule_type },
    { "preprocessor", ignore_plugin },
    { "output", read_output },
    { "dynamicpreprocessor", ignore_line },
    { "dynamicengine", ignore_line },
    { "dynamicdetection", ignore_line },
    { "dynamicoutput", ignore_line },
    { "dynamicsidechannel", ignore_line },
    { "sidechannel", ignore_line },
    { "attribute_table", ignore_line },
    { "rule_state", ignore_line },
    { "file", ignore_line },
};

static const struct directive *find_directive(struct nidsd_slice word)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(directives); i++) {
        if (nidsd_slice_is_nocase(word, directives[i].word))
            return &directives[i];
    }
    return NULL;
}

bool nidsd_snort_is_directive(struct nidsd_slice word)
{
    return find_directive(word) != NULL;
}

/* What is no directive is a rule, or a part of one, unless it is nearly a directive. */
static bool read_rule(struct reader *reader, struct nidsd_slice statement)
{
    struct nidsd_snort_import *import = reader->import;
    struct nidsd_slice rest = statement;
    struct nidsd_nearest nearest = { .word = take_word(&rest) };
    bool has_options = nidsd_slice_find(statement, ';') < statement.length;
    for (size_t i = 0; !has_options && rest.length && i < NIDSD_COUNT_OF(directives); i++)
        nidsd_nearest_offer(&nearest, directives[i].word);
    if (nearest.best)
        return nidsd_error_set(import->err, NIDSD_ERR_INVALID,
                               "'%.*s' is not a directive; did you mean %s?",
                               NIDSD_SLICE_ARGS(nearest.word), nearest.best);
    import->texts->names_rules = true;
    struct nidsd_json *text = text_at_line(reader, NIDSD_TEXT_RULES);
    for (size_t i = 0; i < import->actions.count; i += 2) {
        if (nidsd_slice_is(nearest.word, import->actions.items[i])) {
            const char *action = import->actions.items[i + 1];
            nidsd_json_raw(text, action, nidsd_min(strlen(action), NIDSD_KEY_SIZE));
            statement = nidsd_slice_after(statement, nearest.word.length);
            break;
        }
    }
    return nidsd_snort_expand(import, statement, false, text);
}

/* A comment from "/" "*" on goes to the rule reader whole, so that no line of it is obeyed. */
static void pass_block_comment(struct reader *reader, struct nidsd_slice statement)
{
    while (!memmem(nidsd_slice_chars(statement), statement.length, "*/", 2) &&
           reader->rest.length) {
        nidsd_json_raw(text_at_line(reader, NIDSD_TEXT_RULES), statement.data, statement.length);
        statement = nidsd_slice_trim(take_line(reader));
        reader->line = reader->lines_read;
    }
    nidsd_json_raw(text_at_line(reader, NIDSD_TEXT_RULES), statement.data, statement.length);
}

static bool read_statement(struct reader *reader)
{
    struct nidsd_error *err = reader->import->err;
    struct nidsd_slice statement = take_statement(reader);
    if (reader->statement.failed)
        return nidsd_error_memory(err);
    if (nidsd_slice_starts(statement, "/*")) {
        pass_block_comment(reader, statement);
        return true;
    }
    size_t offset;
    const char *look_alike = nidsd_text_look_alike(bare(statement), &offset);
    struct nidsd_slice rest = statement;
    struct nidsd_slice word = take_word(&rest);
    const struct directive *directive = find_directive(word);
    bool done;
    if (look_alike && offset < word.length && nidsd_slice_find(rest, ';') == rest.length)
        done = nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not a directive",
                               NIDSD_SLICE_ARGS(word));
    else if (directive)
        done = directive->read(reader, directive, rest);
    else
        done = statement.length == 0 || read_rule(reader, statement);
    if (done)
        return true;
    if (look_alike)
        nidsd_error_set(err, err->code, "%s; note that the line has %s", err->text, look_alike);
    /* An error in an included file has its place already. */
    bool placed = err->code != NIDSD_ERR_SYSTEM && reader->import->error_placed;
    reader->import->error_placed = true;
    return !placed && nidsd_error_prefix(err, "%s:%zu", reader->name, reader->line);
}

bool nidsd_snort_read_conf(struct nidsd_snort_import *import, const char *name,
                           struct nidsd_slice text)
{
    struct reader reader = { .import = import, .name = name, .rest = text };
    bool done = true;
    while (done && reader.rest.length)
        done = read_statement(&reader);
    for (unsigned kind = 0; kind < TEXT_KINDS; kind++) {
        done = done && nidsd_settings_texts_take(import->texts, kind, name, &reader.texts[kind],
                                                 import->err);
        nidsd_json_release(&reader.texts[kind]);
    }
    nidsd_json_release(&reader.statement);
    nidsd_json_release(&reader.expanded);
    return done;
}
