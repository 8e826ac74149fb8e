#include "script/sandbox.h"

#include <lauxlib.h>
#include <limits.h>
#include <luajit.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "script/budget.h"
#include "script/library.h"

#define MODULES "nidsd_modules"
#define LOCATOR "nidsd_locator"

enum {
    ERROR_HANDLER = 1, /* its place on the stack, between calls */
    MAX_NESTING = 32,
};

struct nidsd_sandbox {
    struct nidsd_budget budget; /* first: a Lua state knows its sandbox by it */
    const char *file;           /* the one that is running */
    unsigned nesting;
    struct nidsd_script_file last_read;
};

struct chunk {
    const char *path;
    struct nidsd_slice text;
};

static struct nidsd_sandbox *sandbox_of(lua_State *lua)
{
    return (struct nidsd_sandbox *)nidsd_budget_of(lua);
}

void *nidsd_sandbox_user(lua_State *lua)
{
    return nidsd_budget_of(lua)->config.user;
}

void nidsd_sandbox_limit_time(struct nidsd_sandbox *sandbox, unsigned seconds)
{
    sandbox->budget.config.seconds = seconds;
}

uint64_t nidsd_sandbox_pause(const struct nidsd_sandbox *sandbox)
{
    return sandbox->budget.deadline ? sandbox->budget.config.now() : 0;
}

void nidsd_sandbox_resume(struct nidsd_sandbox *sandbox, uint64_t paused)
{
    sandbox->budget.deadline += nidsd_sandbox_pause(sandbox) - paused;
}

/* Pushes the function, or the error. Bytecode is refused, because LuaJIT does not verify it. */
static bool compile(lua_State *lua, const struct chunk *chunk)
{
    char name[PATH_MAX];
    snprintf(name, sizeof(name), "@%s", chunk->path);
    return luaL_loadbufferx(lua, nidsd_slice_chars(chunk->text), chunk->text.length, name, "t") ==
           0;
}

/*
 * LuaJIT takes a curly quote or a no-break space for a letter, and would run on in silence. To find
 * those outside strings and comments, this compiles a copy that has a sign in their place which Lua
 * lacks. If it finds one, it pushes the error.
 */
static bool has_look_alike(lua_State *lua, const struct chunk *chunk)
{
    size_t offset;
    if (!nidsd_text_look_alike(chunk->text, &offset))
        return false;
    char *copy = malloc(chunk->text.length);
    if (!copy) {
        nidsd_sandbox_lack_memory(lua);
        return false;
    }
    memcpy(copy, chunk->text.data, chunk->text.length);
    struct nidsd_slice text = nidsd_slice_of(copy, chunk->text.length);
    for (size_t at = 0; nidsd_text_look_alike(nidsd_slice_after(text, at), &offset); at += offset)
        copy[at + offset] = '`';
    bool compiled = compile(lua, &(struct chunk){ "", text });
    free(copy);
    struct nidsd_slice error = nidsd_slice_text(compiled ? "" : lua_tostring(lua, -1));
    uint64_t line = 0;
    if (nidsd_slice_find(error, '`') < error.length) {
        nidsd_slice_split(&error, ':');
        nidsd_text_unsigned(nidsd_slice_split(&error, ':'), 10, &line);
    }
    lua_pop(lua, 1);
    struct nidsd_slice rest = chunk->text;
    for (uint64_t passed = 1; passed < line; passed++)
        nidsd_slice_split(&rest, '\n');
    const char *name = line ? nidsd_text_look_alike(nidsd_slice_split(&rest, '\n'), NULL) : NULL;
    if (name)
        lua_pushfstring(lua, "%s:%d: the line has %s", chunk->path, (int)line, name);
    return name != NULL;
}

/* Runs a chunk and leaves its first result. */
static int run_chunk(lua_State *lua, const struct chunk *chunk)
{
    struct nidsd_sandbox *sandbox = sandbox_of(lua);
    if (has_look_alike(lua, chunk) || !compile(lua, chunk))
        return lua_error(lua);
    const char *outer = sandbox->file;
    sandbox->file = chunk->path;
    sandbox->nesting++;
    int handler = 0;
    if (!sandbox->budget.config.read) { /* then every line is this file's */
        lua_getfield(lua, LUA_REGISTRYINDEX, LOCATOR);
        lua_insert(lua, -2);
        handler = -2;
    }
    bool done = lua_pcall(lua, 0, 1, handler) == 0;
    sandbox->nesting--;
    sandbox->file = outer;
    return done ? 1 : lua_error(lua);
}

/* The text lasts until the next file is read, so that a Lua error cannot leak it. */
static struct chunk read_file(lua_State *lua, const char *name)
{
    struct nidsd_sandbox *sandbox = sandbox_of(lua);
    struct nidsd_script_file *file = &sandbox->last_read;
    struct nidsd_error err;
    free(file->text);
    *file = (struct nidsd_script_file){ 0 };
    if (!sandbox->budget.config.read)
        luaL_error(lua, "this script may not read files");
    else if (sandbox->nesting == MAX_NESTING)
        luaL_error(lua, "includes are nested more than %d deep, or a file includes itself",
                   MAX_NESTING);
    else if (!sandbox->budget.config.read(sandbox->budget.config.user, sandbox->file, name, file,
                                          &err)) {
        nidsd_sandbox_check_memory(lua, &err);
        luaL_error(lua, "%s", err.text);
    }
    return (struct chunk){ file->path, nidsd_slice_of(file->text, file->length) };
}

static int run_file(lua_State *lua, const char *name)
{
    struct chunk chunk = read_file(lua, name);
    return run_chunk(lua, &chunk);
}

static int include(lua_State *lua)
{
    return run_file(lua, luaL_checkstring(lua, 1));
}

static int load_result(lua_State *lua, bool compiled)
{
    if (compiled)
        return 1;
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static int load_file(lua_State *lua)
{
    struct chunk chunk = read_file(lua, luaL_checkstring(lua, 1));
    return load_result(lua, compile(lua, &chunk));
}

static int load_string(lua_State *lua)
{
    struct chunk chunk = { "string", nidsd_lua_text(lua, 1) };
    nidsd_sandbox_charge(lua, (double)chunk.text.length);
    return load_result(lua, compile(lua, &chunk));
}

static int require(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    if (nidsd_text_choice(nidsd_slice_text(name), "ffi|jit|io|debug") >= 0)
        return luaL_error(lua, "the module %s is not available in the sandbox", name);
    lua_settop(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, MODULES);
    lua_getfield(lua, 2, name);
    if (!lua_isnil(lua, -1))
        return 1;
    run_file(lua, lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, name, ".", "/")));
    if (lua_isnil(lua, -1))
        lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, 2, name);
    return 1;
}

static int refuse_member(lua_State *lua)
{
    return luaL_error(lua, "%s.%s is not available in the sandbox",
                      lua_tostring(lua, lua_upvalueindex(1)), luaL_optstring(lua, 2, "?"));
}

/* Makes the use of what a library lacks an error that says so. */
static void explain_absence(lua_State *lua, const char *library)
{
    luaL_findtable(lua, LUA_GLOBALSINDEX, library, 0);
    lua_newtable(lua);
    lua_pushstring(lua, library);
    lua_pushcclosure(lua, refuse_member, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

static int locate_error(lua_State *lua);

static int furnish(lua_State *lua)
{
    lua_pushcfunction(lua, locate_error);
    lua_setfield(lua, LUA_REGISTRYINDEX, LOCATOR);
    nidsd_script_open_library(lua);
    lua_register(lua, "include", include);
    lua_register(lua, "dofile", include);
    lua_register(lua, "loadfile", load_file);
    lua_register(lua, "load", load_string);
    lua_register(lua, "loadstring", load_string);
    lua_register(lua, "require", require);
    if (nidsd_budget_of(lua)->config.hides_environment) {
        lua_newtable(lua);
        lua_setglobal(lua, "os");
    }
    explain_absence(lua, "os");
    explain_absence(lua, "io");
    /* Scripts extend package.path by habit. Nothing reads it. */
    luaL_findtable(lua, LUA_GLOBALSINDEX, "package", 0);
    lua_pushliteral(lua, "");
    lua_setfield(lua, -2, "path");
    luaL_findtable(lua, LUA_REGISTRYINDEX, MODULES, 0);
    static const char *const libraries[] = { "bit", "math", "os", "string", "table" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(libraries); i++) {
        lua_getglobal(lua, libraries[i]);
        lua_setfield(lua, -2, libraries[i]);
    }
    lua_setfield(lua, -2, "loaded");
    return 0;
}

static const char *message_at(lua_State *lua, int index)
{
    return lua_type(lua, index) == LUA_TSTRING ? lua_tostring(lua, index)
                                               : "the script failed without a message";
}

/* After a call that has failed or met a limit. Leaves the stack as high as "top". */
static enum nidsd_call_outcome recover(struct nidsd_sandbox *sandbox, int status, int top,
                                       struct nidsd_error *err)
{
    struct nidsd_budget *budget = &sandbox->budget;
    lua_State *lua = budget->lua;
    /* Without an error, a pcall in the last statement has caught it. */
    if (status == 0 || budget->breach == NIDSD_BREACH_SYSTEM ||
        (budget->breach && strcmp(message_at(lua, -1), "not enough memory") == 0))
        nidsd_budget_describe(budget, err);
    else
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%s", message_at(lua, -1));
    enum nidsd_breach breach = budget->breach;
    lua_settop(lua, top);
    nidsd_budget_recover(budget);
    if (breach == NIDSD_BREACH_SYSTEM)
        return NIDSD_CALL_FAILED; /* the script is not to blame, and gets no rest for it */
    if (breach == NIDSD_BREACH_TIME)
        return NIDSD_CALL_OVER_TIME;
    return breach || strstr(err->text, "stack overflow") ? NIDSD_CALL_OVER_LIMIT
                                                         : NIDSD_CALL_FAILED;
}

bool nidsd_sandbox_call(struct nidsd_sandbox *sandbox, lua_CFunction function, void *user,
                        struct nidsd_error *err)
{
    struct nidsd_budget *budget = &sandbox->budget;
    int top = lua_gettop(budget->lua);
    nidsd_budget_begin_call(budget, budget->config.instructions);
    int status = lua_cpcall(budget->lua, function, user);
    if (status == 0 && !budget->breach)
        return true;
    recover(sandbox, status, top, err);
    return false;
}

/* An error need not say where it arose, and may name a line of the sandbox's own Lua. */
static int locate_error(lua_State *lua)
{
    const char *path = sandbox_of(lua)->file;
    const char *cause = message_at(lua, 1);
    lua_Debug frame;
    for (int level = 1; level < MAX_NESTING && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.source[0] != '@' || strcmp(frame.source + 1, path) != 0)
            continue;
        struct nidsd_slice rest = nidsd_slice_text(cause);
        uint64_t line = frame.currentline;
        bool is_own = nidsd_slice_starts(rest, frame.short_src);
        if (is_own || nidsd_slice_starts(rest, "sandbox:")) {
            uint64_t named;
            rest = nidsd_slice_after(rest, strlen(is_own ? frame.short_src : "sandbox") + 1);
            if (nidsd_text_unsigned(nidsd_slice_split(&rest, ':'), 10, &named) && rest.length) {
                line = is_own ? named : line;
                cause = nidsd_slice_chars(rest) + (rest.data[0] == ' ');
            }
        }
        lua_pushfstring(lua, "%s:%d: %s", path, (int)line, cause);
        break;
    }
    return 1;
}

lua_State *nidsd_sandbox_state(const struct nidsd_sandbox *sandbox)
{
    return sandbox->budget.lua;
}

enum nidsd_call_outcome nidsd_sandbox_invoke(struct nidsd_sandbox *sandbox, int arguments,
                                             uint64_t instructions, const char *path,
                                             struct nidsd_error *err)
{
    nidsd_budget_begin_call(&sandbox->budget, instructions);
    sandbox->file = path;
    int status = lua_pcall(sandbox->budget.lua, arguments, 0, ERROR_HANDLER);
    if (status == 0 && !sandbox->budget.breach)
        return NIDSD_CALL_DONE;
    return recover(sandbox, status, ERROR_HANDLER, err);
}

static int run_main_chunk(lua_State *lua)
{
    return run_chunk(lua, lua_touserdata(lua, 1));
}

bool nidsd_sandbox_run(struct nidsd_sandbox *sandbox, const char *path, struct nidsd_slice text,
                       struct nidsd_error *err)
{
    struct chunk chunk = { path, text };
    if (nidsd_sandbox_call(sandbox, run_main_chunk, &chunk, err))
        return true;
    return !strchr(err->text, ':') && nidsd_error_prefix(err, "%s", path);
}

struct nidsd_sandbox *nidsd_sandbox_new(const struct nidsd_sandbox_config *config,
                                        struct nidsd_error *err)
{
    struct nidsd_sandbox *sandbox = calloc(1, sizeof(*sandbox));
    if (!sandbox || !nidsd_budget_open(&sandbox->budget, config)) {
        nidsd_sandbox_free(sandbox);
        nidsd_error_memory(err);
        return NULL;
    }
    sandbox->file = "";
    /* Compiled code would call no hook. */
    luaJIT_setmode(sandbox->budget.lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    if (!nidsd_sandbox_call(sandbox, furnish, NULL, err)) {
        nidsd_sandbox_free(sandbox);
        return NULL;
    }
    lua_getfield(sandbox->budget.lua, LUA_REGISTRYINDEX, LOCATOR);
    return sandbox;
}

void nidsd_sandbox_free(struct nidsd_sandbox *sandbox)
{
    if (!sandbox)
        return;
    nidsd_budget_close(&sandbox->budget);
    free(sandbox->last_read.text);
    free(sandbox);
}
