/* The sandbox's string patterns, beside LuaJIT's own. */
#include "support/test.h"

#include <lauxlib.h>
#include <lualib.h>

#include "script/sandbox.h"

/* Returns one line for each case. Both sides draw the same cases. */
static const char cases[] =
    "local seed = 1\n"
    "local function draw(list)\n"
    "  seed = seed * 16807 % 2147483647\n"
    "  return list[seed % #list + 1]\n"
    "end\n"
    "local function join(list)\n"
    "  local text = ''\n"
    "  for _ = 1, draw{0, 1, 2, 3, 4, 5, 6, 7} do text = text .. draw(list) end\n"
    "  return text\n"
    "end\n"
    "local items = {'a', 'b', '.', '.', '%a', '%D', '%s', '%p', '%w', '%x', '%u', '%l', '%c',\n"
    "  '%g', '%z', '%.', '[ab]', '[^a]', '[a-c1]', '[]a]', '[%d-]', '*', '*', '+', '-', '?', '^',\n"
    "  '$', '()', '(a*)', '(.)', '(.-)', '((.)b?)', '(a*)%1', '%b()', '%baa', '%f[%w]', '%f[%z]'}\n"
    "local bytes = {'a', 'a', 'b', 'C', '1', ' ', '.', '(', ')', ']', '-', '\\0', '\\200', '\\v'}\n"
    "local function all(...)\n"
    "  local values = {...}\n"
    "  for i = 1, select('#', ...) do values[i] = tostring(values[i]) end\n"
    "  return table.concat(values, ',') .. ';'\n"
    "end\n"
    "local lines = {}\n"
    "for i = 1, 3000 do\n"
    "  local s, p, from = join(bytes), join(items), draw{1, 1, 1, 2, 0, -2, -20, 20}\n"
    "  local line = all(s, p, from) .. all(s:find(p, from)) .. all(s:match(p, from))\n"
    "    .. all(s:find(p, from, true)) .. all(s:gsub(p, '<%0%1%%>'))\n"
    "    .. all(s:gsub(p, all, 2)) .. all(s:gsub(p, {a = 1, b = false}))\n"
    "  for a, b in s:gmatch(p) do line = line .. all(a, b) end\n"
    "  lines[i] = line\n"
    "end\n"
    "for _, p in ipairs{'%', '[a', '[', '[^', '(a', 'a)', '%1', '%0', '%b', '%ba', '%f', '%fa',\n"
    "                   ('()'):rep(33), ('a?'):rep(300)} do\n"
    "  lines[#lines + 1] = p .. tostring(pcall(string.match, ('a'):rep(300), p))\n"
    "end\n"
    "return lines\n";

static int compare(lua_State *lua)
{
    lua_State *plain = lua_touserdata(lua, 1);
    if (luaL_dostring(lua, cases))
        return lua_error(lua);
    assert_int_equal(lua_objlen(lua, -1), lua_objlen(plain, -1));
    for (int i = 1; i <= (int)lua_objlen(plain, -1); i++) {
        size_t lengths[2];
        lua_rawgeti(lua, -1, i);
        lua_rawgeti(plain, -1, i);
        const char *ours = lua_tolstring(lua, -1, &lengths[0]);
        const char *theirs = lua_tolstring(plain, -1, &lengths[1]);
        if (!nidsd_slice_equal(nidsd_slice_of(ours, lengths[0]),
                               nidsd_slice_of(theirs, lengths[1])))
            fail_msg("case %d: %s, not %s", i, ours, theirs);
        lua_pop(lua, 1);
        lua_pop(plain, 1);
    }
    return 0;
}

static struct nidsd_sandbox *new_sandbox(uint64_t instructions)
{
    struct nidsd_error err;
    struct nidsd_sandbox *sandbox =
        nidsd_sandbox_new(&(struct nidsd_sandbox_config){ 16 << 20, instructions }, &err);
    assert_non_null(sandbox);
    return sandbox;
}

static void test_patterns_match_as_luajits_do(void **state)
{
    lua_State *plain = luaL_newstate();
    luaL_openlibs(plain);
    if (luaL_dostring(plain, cases))
        fail_msg("%s", lua_tostring(plain, -1));
    struct nidsd_sandbox *sandbox = new_sandbox(100000000);
    struct nidsd_error err;
    if (!nidsd_sandbox_call(sandbox, compare, plain, &err))
        fail_msg("%s", err.text);
    nidsd_sandbox_free(sandbox);
    lua_close(plain);
}

static void test_a_pattern_costs_the_steps_that_it_takes(void **state)
{
    static const char text[] = "local uri = ('/a'):rep(2000) .. '?b=c'\n"
                               "assert(select(3, uri:match('^(.-)%?(.-)=(.*)$')) == 'c')";
    struct nidsd_sandbox *sandbox = new_sandbox(10000);
    struct nidsd_error err;
    assert_true(nidsd_sandbox_run(sandbox, "test.lua", nidsd_slice_text(text), &err));
    nidsd_sandbox_free(sandbox);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_patterns_match_as_luajits_do),
        cmocka_unit_test(test_a_pattern_costs_the_steps_that_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
