/* The conditions of a subscription, which are tested without entering Lua. */
#pragma once

#include "script/fields.h"

/* NULL lets everything through. */
struct nidsd_script_filter;

/* Reads the table at that index. It may raise an error; free *filter even then. */
void nidsd_script_filter_read(lua_State *lua, int index, enum nidsd_topic topic,
                              struct nidsd_script_filter **filter);
bool nidsd_script_filter_admits(const struct nidsd_script_filter *filter,
                                struct nidsd_occasion *occasion);
void nidsd_script_filter_free(struct nidsd_script_filter *filter);
