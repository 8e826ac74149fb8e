/* Runs a snort.lua in the sandbox, and reads the tables that it leaves. */
#include <lauxlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/snort/import.h"
#include "daemon/snort/lua_globals.h"
#include "script/sandbox.h"

enum {
    MAX_MEMORY = 128 << 20,
    MAX_INSTRUCTIONS = 50000000,
    MAX_SECONDS = 20,
    MAX_FIELDS = 8,
};

struct reader {
    struct nidsd_snort_import *import;
    lua_State *lua;
    struct nidsd_json text; /* here, because a Lua error leaves a function at once */
};

/* A list of tables, each of which becomes a line of threshold.config or of a label file. */
static const struct list {
    const char *name;
    enum nidsd_text_kind kind;
    const char *opening;
    struct field {
        const char *name;
        const char *before;
        const char *fallback;
    } fields[MAX_FIELDS + 1];
} lists[] = {
    { "classifications",
      NIDSD_TEXT_CLASSIFICATIONS,
      "config classification:",
      { { "name", " ", "" }, { "text", ",", "" }, { "priority", ",", "1" } } },
    { "references",
      NIDSD_TEXT_REFERENCES,
      "config reference:",
      { { "name", " ", "" }, { "url", " ", "" } } },
    { "suppress",
      NIDSD_TEXT_THRESHOLDS,
      "suppress",
      { { "gid", " gen_id ", "0" },
        { "sid", ", sig_id ", "0" },
        { "track", ", track " },
        { "ip", ", ip " } } },
    { "event_filter",
      NIDSD_TEXT_THRESHOLDS,
      "event_filter",
      { { "gid", " gen_id ", "1" },
        { "sid", ", sig_id ", "1" },
        { "type", ", type " },
        { "track", ", track " },
        { "count", ", count " },
        { "seconds", ", seconds " },
        { "ip", ", ip " } } },
    { "rate_filter",
      NIDSD_TEXT_THRESHOLDS,
      "rate_filter",
      { { "gid", " gen_id ", "1" },
        { "sid", ", sig_id ", "1" },
        { "track", ", track ", "by_src" },
        { "count", ", count ", "1" },
        { "seconds", ", seconds ", "1" },
        { "new_action", ", new_action ", "alert" },
        { "timeout", ", timeout ", "1" },
        { "apply_to", ", apply_to " } } },
};

/* Turns the importer's error into Lua's. */
static void insist(struct reader *reader, bool done)
{
    if (done)
        return;
    lua_pushstring(reader->lua, reader->import->err->text);
    lua_error(reader->lua);
}

/* Pushes a member without running the script's metamethods, and returns its type. */
static int push_member(lua_State *lua, int table, const char *name)
{
    lua_pushstring(lua, name);
    lua_rawget(lua, table);
    return lua_type(lua, -1);
}

static bool push_table(lua_State *lua, int table, const char *name)
{
    int type = push_member(lua, table, name);
    if (type != LUA_TTABLE && type != LUA_TNIL)
        luaL_error(lua, "%s must be a table, not a %s", name, lua_typename(lua, type));
    return type == LUA_TTABLE;
}

/* The string or number on top of the stack. */
static struct nidsd_slice top_text(lua_State *lua, const char *name)
{
    size_t length;
    const char *text = lua_tolstring(lua, -1, &length);
    if (!text)
        luaL_error(lua, "%s must be a string, not a %s", name, luaL_typename(lua, -1));
    return nidsd_slice_of(text, length);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A table's string keys, sorted so that runs repeat, and NULL. They last while it is pushed. */
static const char **push_names(lua_State *lua, int table)
{
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1))
        count++;
    const char **names = lua_newuserdata(lua, (count + 1) * sizeof(*names));
    count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING)
            names[count++] = lua_tostring(lua, -2);
    }
    names[count] = NULL;
    nidsd_sort(names, count, sizeof(*names), compare_names);
    return names;
}

static void write_text(struct reader *reader, const char *text)
{
    nidsd_json_raw(&reader->text, text, strlen(text));
}

static void write_field(struct reader *reader, const struct list *list, const struct field *field,
                        int item)
{
    bool given = push_member(reader->lua, item, field->name) != LUA_TNIL;
    if (!given && !field->fallback)
        return;
    struct nidsd_slice value =
        given ? top_text(reader->lua, field->name) : nidsd_slice_text(field->fallback);
    insist(reader, nidsd_snort_spend(reader->import, value.length + strlen(field->before)));
    write_text(reader, field->before);
    if (nidsd_text_choice(nidsd_slice_text(field->name), "ip|apply_to") >= 0) {
        nidsd_snort_write_list(value, &reader->text);
        return;
    }
    for (size_t i = 0; i < value.length; i++) {
        uint8_t byte = value.data[i];
        bool separates = byte == '\n' || (byte == ',' && list->kind != NIDSD_TEXT_REFERENCES);
        nidsd_json_raw(&reader->text, separates ? (const uint8_t *)" " : &byte, 1);
    }
}

/* A field that is mistyped must not widen a suppression to every rule. */
static void check_fields(lua_State *lua, const struct list *list, int item, int position)
{
    for (const char **name = push_names(lua, item); *name; name++) {
        struct nidsd_nearest nearest = { .word = nidsd_slice_text(*name) };
        for (const struct field *field = list->fields; field->name; field++)
            nidsd_nearest_offer(&nearest, field->name);
        if (!nearest.best)
            luaL_error(lua, "%s[%d] cannot have %s", list->name, position, *name);
        else if (strcmp(nearest.best, *name) != 0)
            luaL_error(lua, "%s[%d] cannot have %s; did you mean %s?", list->name, position, *name,
                       nearest.best);
    }
}

static void read_list(struct reader *reader, const struct list *list)
{
    lua_State *lua = reader->lua;
    if (!push_table(lua, LUA_GLOBALSINDEX, list->name))
        return;
    int table = lua_gettop(lua);
    if (*push_names(lua, table))
        luaL_error(lua, "%s is a list of tables, as in { { ... }, { ... } }", list->name);
    int count = (int)lua_objlen(lua, table);
    for (int position = 1; position <= count; position++) {
        lua_settop(lua, table);
        lua_rawgeti(lua, table, position);
        if (!lua_istable(lua, -1))
            luaL_error(lua, "%s[%d] must be a table", list->name, position);
        check_fields(lua, list, table + 1, position);
        write_text(reader, list->opening);
        for (const struct field *field = list->fields; field->name; field++)
            write_field(reader, list, field, table + 1);
        write_text(reader, "\n");
    }
    struct nidsd_snort_import *import = reader->import;
    const char *name = lua_pushfstring(lua, "%s(%s)", import->path, list->name);
    insist(reader,
           nidsd_settings_texts_take(import->texts, list->kind, name, &reader->text, import->err));
}

static bool is_upper_case(const char *name)
{
    return nidsd_is_letter(name[0]) && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* Among the globals, only strings with names in upper case are variables. */
static void define_all(struct reader *reader, int table, enum nidsd_snort_type type)
{
    lua_State *lua = reader->lua;
    for (const char **name = push_names(lua, table); *name; name++) {
        push_member(lua, table, *name);
        bool wanted = table == LUA_GLOBALSINDEX
                          ? is_upper_case(*name) && lua_isstring(lua, -1)
                          : type != NIDSD_SNORT_UNTYPED || !lua_istable(lua, -1);
        if (wanted)
            insist(reader, nidsd_snort_define(reader->import, nidsd_slice_text(*name),
                                              top_text(lua, *name), type));
        lua_pop(lua, 1);
    }
}

/* A global that is set after snort_defaults.lua has copied it changes nothing, in Snort too. */
static void mention_late_globals(struct reader *reader, int table)
{
    lua_State *lua = reader->lua;
    for (const char **name = push_names(lua, table); *name; name++) {
        int top = lua_gettop(lua);
        push_member(lua, table, *name);
        if (push_member(lua, LUA_GLOBALSINDEX, *name) == LUA_TSTRING &&
            !lua_rawequal(lua, -1, -2)) {
            const char *remark =
                lua_pushfstring(lua, "%s (ips.variables has another value)", *name);
            insist(reader, nidsd_snort_ignore(reader->import, remark, NULL));
        }
        lua_settop(lua, top);
    }
}

static void read_variables(struct reader *reader, int ips)
{
    static const struct {
        const char *name;
        enum nidsd_snort_type type;
    } groups[] = {
        { "nets", NIDSD_SNORT_ADDRESSES },
        { "ports", NIDSD_SNORT_PORTS },
        { "paths", NIDSD_SNORT_TEXT },
    };
    lua_State *lua = reader->lua;
    struct nidsd_snort_import *import = reader->import;
    bool listed = push_table(lua, ips, "variables");
    int table = listed ? lua_gettop(lua) : LUA_GLOBALSINDEX;
    for (size_t i = 0; listed && i < NIDSD_COUNT_OF(groups); i++) {
        if (!push_table(lua, table, groups[i].name))
            continue;
        int group = lua_gettop(lua);
        define_all(reader, group, groups[i].type);
        mention_late_globals(reader, group);
    }
    define_all(reader, table, NIDSD_SNORT_UNTYPED);
    for (size_t i = 0; i < import->variables.count; i++)
        insist(reader, nidsd_snort_check(import, &import->variables.items[i]));
}

static void read_ips(struct reader *reader)
{
    lua_State *lua = reader->lua;
    struct nidsd_snort_import *import = reader->import;
    if (!push_table(lua, LUA_GLOBALSINDEX, "ips"))
        lua_newtable(lua);
    int ips = lua_gettop(lua);
    read_variables(reader, ips);
    if (push_member(lua, ips, "include") != LUA_TNIL) {
        insist(reader,
               nidsd_snort_expand(import, top_text(lua, "ips.include"), true, &reader->text));
        struct nidsd_slice name = nidsd_slice_of(reader->text.data, reader->text.length);
        insist(reader, nidsd_snort_include(import, import->path, name));
        reader->text.length = 0;
    }
    if (push_member(lua, ips, "rules") != LUA_TNIL) {
        struct nidsd_slice rules = top_text(lua, "ips.rules");
        const char *name = lua_pushfstring(lua, "%s(ips.rules)", import->path);
        insist(reader, nidsd_snort_read_conf(import, name, rules));
    }
    for (const char **name = push_names(lua, ips); *name; name++) {
        struct nidsd_nearest nearest = { .word = nidsd_slice_text(*name) };
        nidsd_nearest_offer(&nearest, "variables");
        nidsd_nearest_offer(&nearest, "include");
        nidsd_nearest_offer(&nearest, "rules");
        if (nearest.best && strcmp(nearest.best, *name) == 0)
            continue;
        insist(reader,
               nidsd_snort_ignore(import, lua_pushfstring(lua, "ips.%s", *name), nearest.best));
        lua_pop(lua, 1);
    }
}

static bool add_unified2(struct reader *reader, const char *module, int table)
{
    lua_State *lua = reader->lua;
    struct nidsd_snort_unified2 options = { .file = nidsd_slice_text("unified2.log") };
    push_member(lua, table, "nostamp");
    options.nostamp = lua_isnil(lua, -1) || lua_toboolean(lua, -1);
    push_member(lua, table, "limit");
    const char *limit = lua_isnil(lua, -1) ? "0" : lua_tostring(lua, -1);
    options.megabytes = nidsd_slice_text(limit ? limit : "");
    return nidsd_snort_add_unified2(reader->import, nidsd_slice_text(module), &options);
}

static void read_output(struct reader *reader, const char *module, int table)
{
    lua_State *lua = reader->lua;
    struct nidsd_slice output = nidsd_slice_text(module);
    const char *obeyed = "";
    if (nidsd_snort_output_kind(output) == NIDSD_SNORT_UNIFIED2) {
        insist(reader, add_unified2(reader, module, table));
        obeyed = "limit|nostamp|legacy_events";
    } else if (nidsd_snort_output_kind(output) == NIDSD_SNORT_PCAP) {
        insist(reader,
               nidsd_snort_add_output(reader->import, output, nidsd_slice_text("log.pcap")));
    } else {
        push_member(lua, table, "file");
        const char *file =
            lua_toboolean(lua, -1) ? lua_pushfstring(lua, "%s.txt", module) : "stdout";
        insist(reader, nidsd_snort_add_output(reader->import, output, nidsd_slice_text(file)));
        obeyed = "file";
    }
    for (const char **name = push_names(lua, table); *name; name++) {
        const char *option = lua_pushfstring(lua, "%s.%s", module, *name);
        insist(reader, nidsd_text_choice(nidsd_slice_text(*name), obeyed) >= 0 ||
                           nidsd_snort_ignore(reader->import, option, NULL));
        lua_pop(lua, 1);
    }
}

static void read_syslog(struct reader *reader, int table)
{
    lua_State *lua = reader->lua;
    const char *words = "info"; /* Snort 3's level; a later word overrides it */
    for (const char **name = push_names(lua, table); *name; name++) {
        const char *option = lua_pushfstring(lua, "alert_syslog.%s", *name);
        if (nidsd_text_choice(nidsd_slice_text(*name), "facility|level|options") < 0) {
            insist(reader, nidsd_snort_ignore(reader->import, option, NULL));
            lua_pop(lua, 1);
            continue;
        }
        luaL_checkstack(lua, 2, option);
        push_member(lua, table, *name);
        top_text(lua, option);
        words = lua_pushfstring(lua, "%s %s", words, lua_tostring(lua, -1));
    }
    insist(reader, nidsd_snort_add_syslog(reader->import, nidsd_slice_text(words)));
}

/* The module's table is on top of the stack. */
static void read_module(struct reader *reader, const char *module)
{
    lua_State *lua = reader->lua;
    struct nidsd_snort_import *import = reader->import;
    struct nidsd_nearest nearest = { .word = nidsd_slice_text(module) };
    if (nidsd_slice_is(nearest.word, "alert_syslog")) {
        read_syslog(reader, lua_gettop(lua));
        return;
    }
    if (nidsd_snort_output_kind(nearest.word) != NIDSD_SNORT_NO_OUTPUT) {
        read_output(reader, module, lua_gettop(lua));
        return;
    }
    if (nidsd_text_choice(nearest.word, "alerts|detection|network|output|packets") < 0) {
        nidsd_nearest_offer(&nearest, "ips");
        for (size_t i = 0; i < NIDSD_COUNT_OF(lists); i++)
            nidsd_nearest_offer(&nearest, lists[i].name);
        if (!nearest.best || strcmp(nearest.best, module) != 0)
            insist(reader, nidsd_snort_ignore(import, module, nearest.best));
        return;
    }
    int table = lua_gettop(lua);
    for (const char **name = push_names(lua, table); *name; name++) {
        push_member(lua, table, *name);
        struct nidsd_slice value =
            nidsd_slice_text(lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "");
        const char *option = lua_pushfstring(lua, "%s.%s", module, *name);
        insist(reader, nidsd_snort_option(import, import->path, option, value));
        lua_pop(lua, 2);
    }
}

static int read_tables(lua_State *lua)
{
    struct reader *reader = lua_touserdata(lua, 1);
    reader->lua = lua;
    luaL_checkstack(lua, 4 * MAX_FIELDS, NULL);
    read_ips(reader);
    for (size_t i = 0; i < NIDSD_COUNT_OF(lists); i++) {
        lua_settop(lua, 0);
        read_list(reader, &lists[i]);
    }
    lua_settop(lua, 0);
    for (const char **name = push_names(lua, LUA_GLOBALSINDEX); *name; name++) {
        if (push_member(lua, LUA_GLOBALSINDEX, *name) == LUA_TTABLE &&
            !nidsd_snort_is_helper(lua, *name))
            read_module(reader, *name);
        lua_settop(lua, 1);
    }
    return 0;
}

static bool read_script(void *user, const char *from, const char *name,
                        struct nidsd_script_file *file, struct nidsd_error *err)
{
    struct nidsd_snort_import *import = user;
    file->path = nidsd_snort_locate(import, from, nidsd_slice_text(name));
    file->text = file->path ? nidsd_snort_read_file(import, file->path, &file->length) : NULL;
    if (!file->text)
        *err = *import->err;
    return file->text != NULL;
}

static uint64_t now(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC);
}

bool nidsd_snort_read_lua(struct nidsd_snort_import *import, struct nidsd_slice text)
{
    const struct nidsd_sandbox_config config = {
        .memory = MAX_MEMORY,
        .instructions = MAX_INSTRUCTIONS,
        .seconds = MAX_SECONDS,
        .now = now,
        .read = read_script,
        .user = import,
    };
    struct nidsd_error *err = import->err;
    struct reader reader = { .import = import };
    struct nidsd_sandbox *sandbox = nidsd_sandbox_new(&config, err);
    bool done = sandbox && nidsd_sandbox_call(sandbox, nidsd_snort_prepare_globals, NULL, err) &&
                nidsd_sandbox_run(sandbox, import->path, text, err) &&
                (nidsd_sandbox_call(sandbox, read_tables, &reader, err) ||
                 nidsd_error_prefix(err, "%s", import->path));
    nidsd_sandbox_free(sandbox);
    nidsd_json_release(&reader.text);
    return done;
}
