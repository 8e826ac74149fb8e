/* The sandbox's string patterns. The input is a pattern, a replacement and a subject, by lines. */
#include "support/fuzz.h"

#include <lauxlib.h>
#include <stdlib.h>

#include "script/sandbox.h"

static const char uses[] = "function use(pattern, replacement, subject)\n"
                           "  pcall(string.find, subject, pattern, tonumber(replacement))\n"
                           "  pcall(string.gsub, subject, pattern, replacement)\n"
                           "  for _ in subject:gmatch(pattern) do end\n"
                           "end";

static int use(lua_State *lua)
{
    struct nidsd_slice *input = lua_touserdata(lua, 1);
    lua_getglobal(lua, "use");
    for (int i = 0; i < 3; i++) {
        struct nidsd_slice part = i < 2 ? nidsd_slice_split(input, '\n') : *input;
        lua_pushlstring(lua, part.length ? nidsd_slice_chars(part) : "", part.length);
    }
    lua_call(lua, 3, 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct nidsd_sandbox *sandbox;
    struct nidsd_error err;
    if (!sandbox) {
        sandbox = nidsd_sandbox_new(&(struct nidsd_sandbox_config){ 16 << 20, 10000 }, &err);
        if (!sandbox || !nidsd_sandbox_run(sandbox, "fuzz", nidsd_slice_text(uses), &err))
            abort();
    }
    struct nidsd_slice input = nidsd_slice_of(data, size);
    nidsd_sandbox_call(sandbox, use, &input, &err);
    return 0;
}
