#include "script/sandbox.h"

#include <lauxlib.h>
#include <limits.h>
#include <luajit.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "script/heap.h"
#include "script/library.h"

#define MODULES "nidsd_modules"
#define LOCATOR "nidsd_locator"

enum {
    HOOK_INTERVAL = 100,
    ERROR_HANDLER = 1, /* its place on the stack, between calls */
    MAX_NESTING = 32,
    MAX_C_STACK = 1 << 20, /* LuaJIT does not limit calls that go through C, as gsub's do */
};

static const char no_message[] = "the script failed without a message";

struct nidsd_sandbox {
    struct nidsd_sandbox_config config;
    lua_State *lua;
    size_t memory_used;
    double instructions_left;
    uint64_t deadline; /* 0 until the call has done enough to be worth timing */
    bool is_late;
    uintptr_t stack_base;
    const char *file; /* the one that is running */
    unsigned nesting;
    struct nidsd_script_file last_read;
    struct nidsd_lua_heap heap;
};

struct chunk {
    const char *path;
    struct nidsd_slice text;
};

static void *allocate(void *user, void *block, size_t old_size, size_t size)
{
    struct nidsd_sandbox *sandbox = user;
    if (size > old_size && sandbox->memory_used + (size - old_size) > sandbox->config.memory)
        return NULL;
    void *moved = nidsd_lua_heap_resize(&sandbox->heap, block, old_size, size);
    if (moved || size == 0)
        sandbox->memory_used += size - old_size;
    return moved;
}

static struct nidsd_sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

void *nidsd_sandbox_user(lua_State *lua)
{
    return sandbox_of(lua)->config.user;
}

static void count_instructions(lua_State *lua, lua_Debug *where);

static bool is_late(struct nidsd_sandbox *sandbox)
{
    if (!sandbox->config.now)
        return false;
    uint64_t now = sandbox->config.now();
    if (!sandbox->deadline)
        sandbox->deadline = now + sandbox->config.seconds * 1000000000ULL;
    sandbox->is_late = now > sandbox->deadline;
    return sandbox->is_late;
}

void nidsd_sandbox_limit_time(struct nidsd_sandbox *sandbox, unsigned seconds)
{
    sandbox->config.seconds = seconds;
}

uint64_t nidsd_sandbox_pause(const struct nidsd_sandbox *sandbox)
{
    return sandbox->deadline ? sandbox->config.now() : 0;
}

void nidsd_sandbox_resume(struct nidsd_sandbox *sandbox, uint64_t paused)
{
    sandbox->deadline += nidsd_sandbox_pause(sandbox) - paused;
}

/* Once over the limit, every instruction fails, so that pcall cannot keep a script alive. */
static void spend(lua_State *lua, double instructions, int level)
{
    struct nidsd_sandbox *sandbox = sandbox_of(lua);
    sandbox->instructions_left -= instructions;
    if (is_late(sandbox))
        sandbox->instructions_left = -1;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    bool too_deep = here + MAX_C_STACK < sandbox->stack_base;
    if (too_deep)
        sandbox->instructions_left = -1;
    if (sandbox->instructions_left >= 0)
        return;
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    luaL_where(lua, level);
    lua_pushstring(lua, too_deep ? "calls are nested too deeply" : "the script runs for too long");
    lua_concat(lua, 2);
    lua_error(lua);
}

static void count_instructions(lua_State *lua, lua_Debug *where)
{
    spend(lua, HOOK_INTERVAL, 0);
}

void nidsd_sandbox_charge(lua_State *lua, double instructions)
{
    spend(lua, instructions, 1);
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
    char *copy = nidsd_text_look_alike(chunk->text, &offset) ? malloc(chunk->text.length) : NULL;
    if (!copy)
        return false;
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
    if (!sandbox->config.read) { /* then every line is this file's */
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
    if (!sandbox->config.read)
        luaL_error(lua, "this script may not read files");
    else if (sandbox->nesting == MAX_NESTING)
        luaL_error(lua, "includes are nested too deeply, or a file includes itself");
    else if (!sandbox->config.read(sandbox->config.user, sandbox->file, name, file, &err))
        luaL_error(lua, "%s", err.text);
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
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    nidsd_sandbox_charge(lua, (double)length);
    return load_result(lua,
                       compile(lua, &(struct chunk){ "string", nidsd_slice_of(text, length) }));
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
    if (sandbox_of(lua)->config.hides_environment) {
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

static void begin_call(struct nidsd_sandbox *sandbox, uint64_t instructions, void *frame)
{
    sandbox->instructions_left = (double)instructions;
    sandbox->deadline = 0;
    sandbox->stack_base = (uintptr_t)frame;
}

/* Of the error on the stack. Returns whether memory ran out. */
static bool describe_failure(const struct nidsd_sandbox *sandbox, struct nidsd_error *err)
{
    lua_State *lua = sandbox->lua;
    const char *cause = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : no_message;
    bool lacks_memory = nidsd_slice_starts(nidsd_slice_text(cause), "not enough memory");
    if (lacks_memory)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the script needs more than %.4g MiB of memory",
                        (double)sandbox->config.memory / (1 << 20));
    else
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%s", cause);
    return lacks_memory;
}

bool nidsd_sandbox_call(struct nidsd_sandbox *sandbox, lua_CFunction function, void *user,
                        struct nidsd_error *err)
{
    lua_State *lua = sandbox->lua;
    int top = lua_gettop(lua);
    begin_call(sandbox, sandbox->config.instructions, __builtin_frame_address(0));
    bool done = lua_cpcall(lua, function, user) == 0;
    if (!done)
        describe_failure(sandbox, err);
    lua_settop(lua, top);
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, HOOK_INTERVAL);
    return done;
}

/* An error need not say where it arose, and may name a line of the sandbox's own Lua. */
static int locate_error(lua_State *lua)
{
    const char *path = sandbox_of(lua)->file;
    const char *cause = lua_type(lua, 1) == LUA_TSTRING ? lua_tostring(lua, 1) : no_message;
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
    return sandbox->lua;
}

static int collect_garbage(lua_State *lua)
{
    return lua_gc(lua, LUA_GCCOLLECT, 0);
}

static enum nidsd_call_outcome recover(struct nidsd_sandbox *sandbox, bool raised,
                                       struct nidsd_error *err)
{
    lua_State *lua = sandbox->lua;
    bool lacks_memory = raised && describe_failure(sandbox, err);
    /* A pcall in the last statement has caught the error, and no instruction has followed. */
    if (!raised)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the script runs for too long");
    lua_settop(lua, ERROR_HANDLER);
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, HOOK_INTERVAL);
    if (lacks_memory) {
        size_t limit = sandbox->config.memory;
        sandbox->config.memory = SIZE_MAX; /* even this call takes a little */
        lua_cpcall(lua, collect_garbage, NULL);
        lua_settop(lua, ERROR_HANDLER);
        sandbox->config.memory = limit;
    }
    if (sandbox->instructions_left < 0)
        return sandbox->is_late ? NIDSD_CALL_OVER_TIME : NIDSD_CALL_OVER_LIMIT;
    bool overflows = strstr(err->text, "stack overflow") != NULL;
    return lacks_memory || overflows ? NIDSD_CALL_OVER_LIMIT : NIDSD_CALL_FAILED;
}

enum nidsd_call_outcome nidsd_sandbox_invoke(struct nidsd_sandbox *sandbox, int arguments,
                                             uint64_t instructions, const char *path,
                                             struct nidsd_error *err)
{
    begin_call(sandbox, instructions, __builtin_frame_address(0));
    sandbox->file = path;
    bool raised = lua_pcall(sandbox->lua, arguments, 0, ERROR_HANDLER) != 0;
    if (!raised && sandbox->instructions_left >= 0)
        return NIDSD_CALL_DONE;
    return recover(sandbox, raised, err);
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
    if (sandbox) {
        sandbox->config = *config;
        sandbox->file = "";
        sandbox->lua = lua_newstate(allocate, sandbox);
    }
    if (!sandbox || !sandbox->lua) {
        nidsd_sandbox_free(sandbox);
        nidsd_error_memory(err);
        return NULL;
    }
    /* Compiled code would call no hook. */
    luaJIT_setmode(sandbox->lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    if (!nidsd_sandbox_call(sandbox, furnish, NULL, err)) {
        nidsd_sandbox_free(sandbox);
        return NULL;
    }
    lua_getfield(sandbox->lua, LUA_REGISTRYINDEX, LOCATOR);
    return sandbox;
}

void nidsd_sandbox_free(struct nidsd_sandbox *sandbox)
{
    if (!sandbox)
        return;
    if (sandbox->lua)
        lua_close(sandbox->lua);
    nidsd_lua_heap_release(&sandbox->heap);
    free(sandbox->last_read.text);
    free(sandbox);
}
