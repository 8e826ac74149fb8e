/* What a script can do, and what stops it. */
#include "support/test.h"

#include <stdio.h>

#include "script/sandbox.h"

static struct nidsd_error err;
static uint64_t clock_reading;

static uint64_t hasty_clock(void)
{
    clock_reading += 1000000;
    return clock_reading;
}

static bool run_with(struct nidsd_sandbox_config config, const char *text)
{
    config.memory = 4 << 20;
    struct nidsd_sandbox *sandbox = nidsd_sandbox_new(&config, &err);
    assert_non_null(sandbox);
    err.text[0] = '\0';
    bool done = nidsd_sandbox_run(sandbox, "test.lua", nidsd_slice_text(text), &err);
    nidsd_sandbox_free(sandbox);
    return done;
}

static void expect_success(const char *text)
{
    if (!run_with((struct nidsd_sandbox_config){ .instructions = 1000000 }, text))
        fail_msg("%s: %s", text, err.text);
}

static void expect_error(const char *text, const char *cause)
{
    assert_false(run_with((struct nidsd_sandbox_config){ .instructions = 1000000 }, text));
    if (!strstr(err.text, cause))
        fail_msg("%s: %s", text, err.text);
}

static void test_ordinary_lua_works(void **state)
{
    expect_success("assert(('a b'):gsub('%s+', ',') == 'a,b' and bit.band(6, 3) == 2)");
    expect_success("assert((' a '):match('^%s*(.-)%s*$') == 'a' and math.max(1, 2) == 2)");
    expect_success("t = { 3, 1, 2 } table.sort(t) assert(table.concat(t) == '123')");
    expect_success("assert(load('return 7')() == 7 and os.getenv('NO SUCH NAME') == nil)");
    expect_success("assert(select(2, xpcall(error, function(e) return e + 1 end, 4, 0)) == 5)");
}

static void test_the_system_is_out_of_reach(void **state)
{
    expect_error("\nio.open('x')", "test.lua:2: io.open is not available");
    expect_error("os.execute('true')", "os.execute is not available");
    expect_error("require('ffi')", "the module ffi is not available");
    expect_error("dofile('x.lua')", "may not read files");
    expect_success("assert(not (debug or jit or ffi or newproxy or getfenv or coroutine or "
                   "collectgarbage or string.dump or package.loadlib))");
}

static void test_bytecode_is_refused(void **state)
{
    expect_error("\x1bLJ\2", "wrong mode");
    expect_error("assert(load('\\27LJ\\2'))", "wrong mode");
}

static void test_every_endless_script_ends(void **state)
{
    static const char *const scripts[] = {
        "while true do end",
        "local function f() return f() end f()",
        "while true do pcall(function() while true do end end) end",
        "local function f() while true do end end xpcall(f, f)",
        "table.sort({ 1, 2 }, function() while true do end end)",
        "table.move({}, 1, 2^31 - 2, 2)",
        "tostring(setmetatable({}, { __tostring = tostring }))",
        "x = ('a'):rep(1000):find('.-.-.-.-.-.-b')",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(scripts); i++)
        expect_error(scripts[i], "test.lua:1: the script runs for too long");
}

static void test_a_builtin_that_is_its_own_metamethod_overflows_no_stack(void **state)
{
    expect_success("setmetatable({}, { __call = pcall })()");
    expect_error("local t = setmetatable({}, { __newindex = pcall, __call = type })\n"
                 "local function f() t[1] = 1 f() end f()",
                 "stack overflow");
    expect_error("getmetatable('').__call = string.format\n"
                 "string.format('%s', setmetatable({}, { __tostring = '%s' }))",
                 "nested too deeply");
}

static void test_time_is_limited(void **state)
{
    struct nidsd_sandbox_config config = { .instructions = UINT64_MAX,
                                           .seconds = 1,
                                           .now = hasty_clock };
    assert_false(run_with(config, "while true do end"));
    assert_string_equal(err.text, "test.lua:1: the script runs for too long");
}

static void test_memory_is_limited(void **state)
{
    expect_error("s = 'x' while true do s = s .. s end", "the script needs more than 4 MiB");
    expect_error("s = ('x'):rep(2^30)", "test.lua: the script needs more than 4 MiB");
    expect_error("t = {}\nwhile true do t = { t, {}, {} } end",
                 "test.lua:2: the script needs more");
    expect_error("pcall(function() while true do t = { t, {} } end end) x = 1", "more than 4 MiB");
}

static void test_garbage_does_not_count(void **state)
{
    expect_success("kept = {} for i = 1, 35 do kept[i] = ('x'):rep(1e5) .. i end\n"
                   "for i = 1, 1000 do local _ = ('y'):rep(1e4) .. i end");
}

/* LuaJIT writes its message to where the last call of C ended, which must be in no frame. */
static void test_memory_can_be_refused_in_any_frame(void **state)
{
    static const char locals[] = ",a,b,c,d,e,f,g";
    for (int length = 0; length < (int)sizeof(locals); length += 2) {
        char text[512];
        snprintf(text, sizeof(text),
                 "local s, other = ('x'):rep(2.2e6), ('y'):rep(1.5e6)\n"
                 "local function grow() return #s:upper() end\n"
                 "local function call() grow() return 1 end\n"
                 "table.maxn({}) local _%.*s call()",
                 length, locals);
        expect_error(text, "test.lua: the script needs more than 4 MiB");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ordinary_lua_works),
        cmocka_unit_test(test_the_system_is_out_of_reach),
        cmocka_unit_test(test_bytecode_is_refused),
        cmocka_unit_test(test_every_endless_script_ends),
        cmocka_unit_test(test_a_builtin_that_is_its_own_metamethod_overflows_no_stack),
        cmocka_unit_test(test_time_is_limited),
        cmocka_unit_test(test_memory_is_limited),
        cmocka_unit_test(test_garbage_does_not_count),
        cmocka_unit_test(test_memory_can_be_refused_in_any_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
