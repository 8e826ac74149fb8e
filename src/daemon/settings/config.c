#include "daemon/settings/config.h"

#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "capture/live/options.h"
#include "daemon/settings/yaml_loader.h"
#include "output/section.h"

#define X(id, key, type, fallback, choices, help) \
    { key, NIDSD_SETTING_TYPE_##type, fallback, choices, help },
static const struct nidsd_setting_info daemon_info[] = { NIDSD_DAEMON_SETTINGS(X) };
#undef X

const struct nidsd_config_table nidsd_config_tables[] = {
    { "Rules, threads and statistics", daemon_info, NIDSD_CONFIG_COUNT },
    { "Live capture", nidsd_capture_option_info, NIDSD_CAPTURE_OPTION_COUNT },
    { "The engine", nidsd_setting_info, NIDSD_SETTING_COUNT },
    { "Outputs", nidsd_option_info, NIDSD_OPTION_COUNT },
};

/* --set names an item by its position, so new ones go at the end. */
static const char default_outputs[] = "outputs:\n"
                                      "  - fast\n"
                                      "  - eve-log:\n"
                                      "      types:\n"
                                      "        - alert\n"
                                      "        - anomaly\n"
                                      "        - http: {extended: yes}\n"
                                      "        - dns\n"
                                      "        - tls: {extended: yes}\n"
                                      "        - flow\n"
                                      "        - stats\n"
                                      "        - drop\n"
                                      "        - files\n"
                                      "        - smtp\n"
                                      "        - ftp\n"
                                      "        - ssh\n"
                                      "        - http2\n"
                                      "        - quic\n"
                                      "        - smb\n"
                                      "        - dcerpc\n"
                                      "        - krb5\n"
                                      "        - dhcp\n"
                                      "        - sip\n"
                                      "        - modbus\n"
                                      "        - dnp3\n";

/* Writes "N" for each position in a list, as the tables have it. The key fits. */
static void generalise(const char *key, char *out)
{
    struct nidsd_slice rest = nidsd_slice_text(key);
    while (rest.length) {
        struct nidsd_slice part = nidsd_slice_split(&rest, '.');
        uint64_t position;
        if (nidsd_list_position(part, &position))
            part = nidsd_slice_text("N");
        out = mempcpy(out, part.data, part.length);
        if (rest.length)
            *out++ = '.';
    }
    *out = '\0';
}

/* The alert database takes the options that shape an alert in EVE. */
static const struct nidsd_setting_info *find_borrowed(const char *general)
{
    static const char *const lenders[] = { NIDSD_EVE_TYPE("alert"), NIDSD_EVE };
    if (!nidsd_slice_starts(nidsd_slice_text(general), NIDSD_SQLITE))
        return NULL;
    const struct nidsd_setting_info *row = NULL;
    for (size_t i = 0; !row && i < NIDSD_COUNT_OF(lenders); i++) {
        char key[2 * NIDSD_KEY_SIZE];
        snprintf(key, sizeof(key), "%s%s", lenders[i], general + strlen(NIDSD_SQLITE));
        row = nidsd_setting_find(nidsd_option_info, NIDSD_OPTION_COUNT, key);
    }
    return row;
}

const struct nidsd_setting_info *nidsd_config_find(const char *key)
{
    char general[NIDSD_KEY_SIZE];
    if (strlen(key) >= sizeof(general))
        return NULL;
    generalise(key, general);
    for (size_t i = 0; i < NIDSD_COUNT_OF(nidsd_config_tables); i++) {
        const struct nidsd_config_table *table = &nidsd_config_tables[i];
        const struct nidsd_setting_info *row =
            nidsd_setting_find(table->rows, table->count, general);
        if (row)
            return row;
    }
    return find_borrowed(general);
}

bool nidsd_config_check(const char *key, const char *value, struct nidsd_error *err)
{
    const struct nidsd_setting_info *row = nidsd_config_find(key);
    uint64_t number;
    return !row || nidsd_setting_parse(row, value, &number, err) ||
           nidsd_error_prefix(err, "%s", key);
}

static bool is_of_back_end(const char *key)
{
    uintptr_t row = (uintptr_t)nidsd_config_find(key);
    return row - (uintptr_t)nidsd_capture_option_info < sizeof(nidsd_capture_option_info);
}

bool nidsd_config_set(struct nidsd_settings *settings, const char *key, const char *value,
                      struct nidsd_error *err)
{
    if (strlen(key) >= NIDSD_KEY_SIZE)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "a key is longer than %d characters",
                               NIDSD_KEY_SIZE - 1);
    return (is_of_back_end(key) || nidsd_config_check(key, value, err)) &&
           nidsd_settings_set(settings, key, value, err);
}

bool nidsd_config_default_outputs(struct nidsd_settings *settings, struct nidsd_error *err)
{
    struct nidsd_list outputs = nidsd_list_of_outputs(settings);
    struct nidsd_list_item first;
    return nidsd_list_next(&outputs, &first) ||
           nidsd_yaml_load_text(settings, "defaults", nidsd_slice_text(default_outputs), err);
}

bool nidsd_config_given(const struct nidsd_settings *settings, enum nidsd_config_id id)
{
    return nidsd_settings_lookup(settings, daemon_info[id].key) != NULL;
}

const char *nidsd_config_text(const struct nidsd_settings *settings, enum nidsd_config_id id)
{
    const char *value = nidsd_settings_lookup(settings, daemon_info[id].key);
    return value ? value : daemon_info[id].fallback;
}

uint64_t nidsd_config_number(const struct nidsd_settings *settings, enum nidsd_config_id id)
{
    struct nidsd_error unused;
    uint64_t number = 0;
    nidsd_setting_parse(&daemon_info[id], nidsd_config_text(settings, id), &number, &unused);
    return number;
}

/* A misspelt or misplaced password is as secret as any, so this lists what is not. */
const char *nidsd_config_shown(const char *key, const char *value)
{
    const char *part = strstr(key, ".kafka.");
    bool is_plain =
        !part || strcmp(part, ".kafka.brokers") == 0 || strcmp(part, ".kafka.topic") == 0;
    return is_plain ? value : "(hidden)";
}

static void print_printable(struct nidsd_slice text, FILE *out)
{
    while (text.length) {
        char shown[sizeof("\\xc2\\x80")];
        size_t length = nidsd_max(nidsd_text_utf8_length(text), 1);
        nidsd_text_printable(shown, sizeof(shown), nidsd_slice_first(text, length));
        fputs(shown, out);
        text = nidsd_slice_after(text, length);
    }
}

static void print_setting(const char *key, const char *value, FILE *out)
{
    print_printable(nidsd_slice_text(key), out);
    fputs(" = ", out);
    print_printable(nidsd_slice_text(nidsd_config_shown(key, value)), out);
    fputc('\n', out);
}

static void name_variable(const struct nidsd_stock_variable *variable, char key[NIDSD_KEY_SIZE])
{
    const char *group = variable->kind == NIDSD_RANGE_ADDRESSES ? "address" : "port";
    snprintf(key, NIDSD_KEY_SIZE, "vars.%s-groups.%s", group, variable->name);
}

static bool has_plain_default(const struct nidsd_setting_info *row)
{
    return *row->fallback && !strpbrk(row->key, "*N");
}

const char *nidsd_config_in_force(const struct nidsd_settings *settings, const char *key)
{
    const char *given = nidsd_settings_lookup(settings, key);
    if (given)
        return nidsd_config_shown(key, given);
    for (size_t i = 0; nidsd_stock_variable(i); i++) {
        char name[NIDSD_KEY_SIZE];
        name_variable(nidsd_stock_variable(i), name);
        if (strcmp(name, key) == 0)
            return nidsd_stock_variable(i)->value;
    }
    const struct nidsd_setting_info *row = nidsd_config_find(key);
    return row && has_plain_default(row) ? row->fallback : NULL;
}

static void print_stock_variables(const struct nidsd_settings *settings, FILE *out)
{
    for (size_t i = 0; nidsd_stock_variable(i); i++) {
        const struct nidsd_stock_variable *variable = nidsd_stock_variable(i);
        char key[NIDSD_KEY_SIZE];
        name_variable(variable, key);
        if (!nidsd_settings_lookup(settings, key))
            print_setting(key, variable->value, out);
    }
}

void nidsd_config_dump(const struct nidsd_settings *settings, FILE *out)
{
    for (size_t i = 0; i < settings->count; i++)
        print_setting(settings->entries[i].key, settings->entries[i].value, out);
    print_stock_variables(settings, out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(nidsd_config_tables); i++) {
        const struct nidsd_config_table *table = &nidsd_config_tables[i];
        for (const struct nidsd_setting_info *row = table->rows; row < table->rows + table->count;
             row++) {
            if (has_plain_default(row) && !nidsd_settings_lookup(settings, row->key))
                print_setting(row->key, row->fallback, out);
        }
    }
}

static void describe_row(const struct nidsd_setting_info *row, FILE *out)
{
    static const char *const types[] = {
        [NIDSD_SETTING_TYPE_TEXT] = "text",     [NIDSD_SETTING_TYPE_BOOL] = "no, yes",
        [NIDSD_SETTING_TYPE_NUMBER] = "number", [NIDSD_SETTING_TYPE_SIZE] = "size",
        [NIDSD_SETTING_TYPE_CHOICE] = "",
    };
    fprintf(out, "| `%s` | %s", row->key, types[row->type]);
    struct nidsd_slice choices = nidsd_slice_text(row->choices);
    while (choices.length) {
        struct nidsd_slice choice = nidsd_slice_split(&choices, '|');
        fprintf(out, "%.*s%s", NIDSD_SLICE_ARGS(choice), choices.length ? ", " : "");
    }
    fprintf(out, " | %s | %s |\n", row->fallback, row->help);
}

void nidsd_config_describe(FILE *out)
{
    fputs(
        "# Settings\n\n"
        "This page is the output of `nidsd --list-settings`.\n\n"
        "Give a setting as nested YAML in the file after `-c`, or as `--set KEY=VALUE`. In a key,\n"
        "`N` is a position in a list, from 0, and `*` is any name. A size is a number of bytes,\n"
        "or has a unit, as in `32 MiB` or `100kb`.\n",
        out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(nidsd_config_tables); i++) {
        const struct nidsd_config_table *table = &nidsd_config_tables[i];
        fprintf(out, "\n## %s\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
                table->title);
        for (size_t row = 0; row < table->count; row++)
            describe_row(&table->rows[row], out);
    }
}
