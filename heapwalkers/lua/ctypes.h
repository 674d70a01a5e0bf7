// The C types of LuaJIT's foreign function interface.
#pragma once

#include "heapwalkers/lua/objects.h"

/** Of the C value, without the object's header. */
uint64_t lua_cdata_size(struct object cdata);
/** Appends the value's type, as C writes it. */
void lua_add_cdata_type(struct object cdata, struct text *ret);
