/*
 * A LuaJIT interpreter for text that is not trusted. A script has the basic functions, string,
 * table, math and bit. It reaches files only through its host, and only as Lua text.
 */
#pragma once

#include <lauxlib.h>
#include <nidsd/nidsd.h>

#include "base/slice.h"

struct nidsd_script_file {
    const char *path; /* the host's, and valid as long as the sandbox */
    char *text;       /* the sandbox ends it with free() */
    size_t length;
};

struct nidsd_sandbox_config {
    size_t memory; /* bytes that it may keep; it never gets more than twice that and 1 MiB */
    /* For each run or call. The time catches instructions that are slow, on very long strings. */
    uint64_t instructions;
    unsigned seconds;
    uint64_t (*now)(void); /* in nanoseconds; NULL for no limit on time */
    /* Reads what the file "from" names in include, dofile, loadfile or require. May be NULL. */
    bool (*read)(void *user, const char *from, const char *name, struct nidsd_script_file *file,
                 struct nidsd_error *err);
    void *user;
    bool hides_environment; /* takes os.getenv away */
};

struct nidsd_sandbox;

/* NULL fills *err. */
struct nidsd_sandbox *nidsd_sandbox_new(const struct nidsd_sandbox_config *config,
                                        struct nidsd_error *err);
void nidsd_sandbox_free(struct nidsd_sandbox *sandbox);

/* An error reads "PATH:LINE: cause". */
bool nidsd_sandbox_run(struct nidsd_sandbox *sandbox, const char *path, struct nidsd_slice text,
                       struct nidsd_error *err);
/*
 * Runs the host's function under the same limits, with "user" as light userdata at index 1. Any
 * Lua call in it may raise an error, so it must own nothing that only it can free.
 */
bool nidsd_sandbox_call(struct nidsd_sandbox *sandbox, lua_CFunction function, void *user,
                        struct nidsd_error *err);

/* For calls that are many and short. */

enum nidsd_call_outcome {
    NIDSD_CALL_DONE,
    NIDSD_CALL_FAILED,
    NIDSD_CALL_OVER_LIMIT, /* of instructions, memory or stack */
    NIDSD_CALL_OVER_TIME,
};

/* Outside a call, push only what takes no memory: nothing would catch an error. */
lua_State *nidsd_sandbox_state(const struct nidsd_sandbox *sandbox);
/*
 * Pops a function and its arguments, and calls it with this many instructions to spend. An error
 * has the innermost line of the file "path" before it, unless memory was refused outright.
 */
enum nidsd_call_outcome nidsd_sandbox_invoke(struct nidsd_sandbox *sandbox, int arguments,
                                             uint64_t instructions, const char *path,
                                             struct nidsd_error *err);

void nidsd_sandbox_limit_time(struct nidsd_sandbox *sandbox, unsigned seconds);
/* The time between these two does not count. The second takes the result of the first. */
uint64_t nidsd_sandbox_pause(const struct nidsd_sandbox *sandbox);
void nidsd_sandbox_resume(struct nidsd_sandbox *sandbox, uint64_t paused);

/* Raises an error unless the value is a string or a number. Valid while Lua holds that. */
static inline struct nidsd_slice nidsd_lua_text(lua_State *lua, int index)
{
    size_t length;
    const char *text = luaL_checklstring(lua, index, &length);
    return nidsd_slice_of(text, length);
}

/* The config's "user". */
void *nidsd_sandbox_user(lua_State *lua);
/* For a C function that does much work in one instruction. Raises an error at the limit. */
void nidsd_sandbox_charge(lua_State *lua, double instructions);
/* Raises an error that no script can catch, and that ends the call with NIDSD_ERR_MEMORY. */
void nidsd_sandbox_lack_memory(lua_State *lua);
/* The same, if that is what the error is. Call it before passing one on to Lua. */
void nidsd_sandbox_check_memory(lua_State *lua, const struct nidsd_error *err);
