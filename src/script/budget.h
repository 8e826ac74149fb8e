/* What a Lua state may use of memory, instructions, time and the C stack. */
#pragma once

#include "script/heap.h"
#include "script/sandbox.h"

enum nidsd_breach {
    NIDSD_BREACH_NONE,
    NIDSD_BREACH_INSTRUCTIONS,
    NIDSD_BREACH_TIME,
    NIDSD_BREACH_DEPTH,
    NIDSD_BREACH_MEMORY,
    NIDSD_BREACH_SYSTEM, /* no limit, but the system has no memory */
};

struct nidsd_budget {
    struct nidsd_sandbox_config config;
    lua_State *lua;

    struct nidsd_lua_heap heap;
    size_t memory_used;
    size_t next_audit; /* with more in use, the next instruction collects the garbage */
    size_t most_memory;
    bool awaits_audit;

    /* Of the call in hand. */
    enum nidsd_breach breach;
    double instructions_left;
    uint64_t deadline; /* 0 until the call has done enough to be worth timing */
    uintptr_t stack_base;
};

/* Makes the state, unless there is no memory. Either way, close it, and do not move it before. */
bool nidsd_budget_open(struct nidsd_budget *budget, const struct nidsd_sandbox_config *config);
void nidsd_budget_close(struct nidsd_budget *budget);

static inline struct nidsd_budget *nidsd_budget_of(lua_State *lua)
{
    void *budget;
    lua_getallocf(lua, &budget);
    return budget;
}

static inline void nidsd_budget_begin_call(struct nidsd_budget *budget, uint64_t instructions)
{
    budget->instructions_left = (double)instructions;
    budget->deadline = 0;
    budget->stack_base = (uintptr_t)__builtin_frame_address(0);
}

void nidsd_budget_describe(const struct nidsd_budget *budget, struct nidsd_error *err);
/* After a call that ended in a breach. */
void nidsd_budget_recover(struct nidsd_budget *budget);
