#include "script/budget.h"

#include <lauxlib.h>

#include "base/error.h"

enum {
    HOOK_INTERVAL = 100,
    MAX_C_STACK = 1 << 20,   /* LuaJIT does not limit calls that go through C, as gsub's do */
    MAX_LUA_STACK = 1 << 20, /* bytes */
    AUDITS_PER_LIMIT = 16,
    MOST_ROUNDS = 4,
    FRAMES_SEARCHED = 8,
};

static void count_instructions(lua_State *lua, lua_Debug *where);

/* After a breach every instruction fails, so that pcall cannot keep a script alive. */
static void set_hook(const struct nidsd_budget *budget)
{
    bool is_urgent = budget->breach || budget->awaits_audit;
    lua_sethook(budget->lua, count_instructions, LUA_MASKCOUNT, is_urgent ? 1 : HOOK_INTERVAL);
}

/*
 * In a builtin such as tostring, the top of the stack may lie in a caller's frame. LuaJIT writes
 * "not enough memory" there all the same, and then crashes as it unwinds. The index 0 is the slot
 * at the top itself, so this moves the top up and changes no slot. That is not in Lua's manual, but
 * each documented way overwrites the frames, and never to refuse would let one concatenation take
 * 2 GB. test_sandbox shows whether it holds for the LuaJIT in use.
 */
static void raise_stale_top(lua_State *lua)
{
    while (lua_gettop(lua) < 0)
        lua_pushvalue(lua, 0);
}

/* Garbage cannot be collected from here, so what passes the limit is judged by the hook. */
static bool may_grow(struct nidsd_budget *budget, size_t total)
{
    if (total <= budget->next_audit || !budget->lua)
        return true;
    if (total > budget->most_memory)
        budget->breach = NIDSD_BREACH_MEMORY;
    budget->awaits_audit = true;
    set_hook(budget);
    return total <= budget->most_memory;
}

/* As a breach, it ends the call even if the script catches the error. */
static void meet_exhaustion(struct nidsd_budget *budget)
{
    budget->breach = NIDSD_BREACH_SYSTEM;
    raise_stale_top(budget->lua);
    set_hook(budget);
}

static void *allocate(void *user, void *block, size_t old_size, size_t size)
{
    struct nidsd_budget *budget = user;
    size_t total = budget->memory_used - old_size + size;
    if (size > old_size && !may_grow(budget, total)) {
        raise_stale_top(budget->lua);
        return NULL;
    }
    void *moved = nidsd_lua_heap_resize(&budget->heap, block, old_size, size);
    if (!moved && size && size <= old_size)
        moved = block; /* LuaJIT also shrinks blocks where it cannot take an error */
    if (!moved && size && !budget->lua) /* lua_newstate() crashes if it is refused */
        moved = nidsd_lua_heap_grow_in_reserve(&budget->heap, block, old_size, size);
    if (moved || size == 0)
        budget->memory_used = total;
    else if (budget->lua)
        meet_exhaustion(budget);
    return moved;
}

/* One that keeps nearly its limit, or more, gets a little room, and so can still let go of it. */
static void plan_audit(struct nidsd_budget *budget)
{
    size_t limit = budget->config.memory;
    size_t room = nidsd_max(limit, budget->memory_used + limit / AUDITS_PER_LIMIT);
    budget->most_memory = 2 * limit + MAX_LUA_STACK;
    budget->next_audit = nidsd_min(room, budget->most_memory);
    budget->awaits_audit = false;
}

/* Each round also halves the buffer in which LuaJIT has built its longest string. */
static int collect_garbage(lua_State *lua)
{
    const struct nidsd_budget *budget = nidsd_budget_of(lua);
    for (int round = 0; round < MOST_ROUNDS && budget->memory_used > budget->config.memory; round++)
        lua_gc(lua, LUA_GCCOLLECT, 0);
    return 0;
}

static void audit(struct nidsd_budget *budget)
{
    collect_garbage(budget->lua);
    plan_audit(budget);
    if (budget->memory_used > budget->config.memory)
        budget->breach = NIDSD_BREACH_MEMORY;
    set_hook(budget);
}

bool nidsd_budget_open(struct nidsd_budget *budget, const struct nidsd_sandbox_config *config)
{
    *budget = (struct nidsd_budget){ *config };
    budget->config.memory = nidsd_min(config->memory, SIZE_MAX / 4);
    plan_audit(budget);
    if (nidsd_lua_heap_reserve(&budget->heap))
        budget->lua = lua_newstate(allocate, budget);
    if (budget->lua)
        set_hook(budget);
    return budget->lua != NULL;
}

void nidsd_budget_close(struct nidsd_budget *budget)
{
    if (budget->lua)
        lua_close(budget->lua);
    nidsd_lua_heap_release(&budget->heap);
}

void nidsd_budget_recover(struct nidsd_budget *budget)
{
    if (budget->breach == NIDSD_BREACH_MEMORY) {
        int top = lua_gettop(budget->lua);
        budget->next_audit = SIZE_MAX; /* even this call takes a little */
        lua_cpcall(budget->lua, collect_garbage, NULL);
        lua_settop(budget->lua, top);
        plan_audit(budget);
    }
    budget->breach = NIDSD_BREACH_NONE;
    set_hook(budget);
}

void nidsd_budget_describe(const struct nidsd_budget *budget, struct nidsd_error *err)
{
    if (budget->breach == NIDSD_BREACH_SYSTEM)
        nidsd_error_memory(err);
    else if (budget->breach == NIDSD_BREACH_MEMORY)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the script needs more than %.4g MiB of memory",
                        (double)budget->config.memory / (1 << 20));
    else if (budget->breach == NIDSD_BREACH_DEPTH)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "calls are nested too deeply");
    else
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the script runs for too long");
}

static bool is_late(struct nidsd_budget *budget)
{
    if (!budget->config.now)
        return false;
    uint64_t now = budget->config.now();
    if (!budget->deadline)
        budget->deadline = now + budget->config.seconds * 1000000000ULL;
    return now > budget->deadline;
}

static enum nidsd_breach spend(struct nidsd_budget *budget, double instructions)
{
    budget->instructions_left -= instructions;
    /* A small charge takes less time than a look at the clock, which the hook will soon take. */
    if (instructions >= HOOK_INTERVAL && is_late(budget))
        return NIDSD_BREACH_TIME;
    if ((uintptr_t)__builtin_frame_address(0) + MAX_C_STACK < budget->stack_base)
        return NIDSD_BREACH_DEPTH;
    return budget->instructions_left < 0 ? NIDSD_BREACH_INSTRUCTIONS : NIDSD_BREACH_NONE;
}

/* "PATH:LINE: " of the innermost function that is a script's, and not the library's. */
static void push_place(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; level < FRAMES_SEARCHED && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "S", &frame);
        if (frame.source[0] == '@') {
            luaL_where(lua, level);
            return;
        }
    }
    lua_pushliteral(lua, "");
}

static void raise_breach(const struct nidsd_budget *budget)
{
    lua_State *lua = budget->lua;
    struct nidsd_error cause;
    nidsd_budget_describe(budget, &cause);
    set_hook(budget);
    push_place(lua);
    lua_pushstring(lua, cause.text);
    lua_concat(lua, 2);
    lua_error(lua);
}

void nidsd_sandbox_charge(lua_State *lua, double instructions)
{
    struct nidsd_budget *budget = nidsd_budget_of(lua);
    if (!budget->breach)
        budget->breach = spend(budget, instructions);
    if (budget->breach)
        raise_breach(budget);
}

void nidsd_sandbox_lack_memory(lua_State *lua)
{
    struct nidsd_budget *budget = nidsd_budget_of(lua);
    budget->breach = NIDSD_BREACH_SYSTEM;
    raise_breach(budget);
}

void nidsd_sandbox_check_memory(lua_State *lua, const struct nidsd_error *err)
{
    if (err->code == NIDSD_ERR_MEMORY)
        nidsd_sandbox_lack_memory(lua);
}

static void count_instructions(lua_State *lua, lua_Debug *where)
{
    struct nidsd_budget *budget = nidsd_budget_of(lua);
    if (budget->awaits_audit && !budget->breach)
        audit(budget);
    nidsd_sandbox_charge(lua, HOOK_INTERVAL);
}
