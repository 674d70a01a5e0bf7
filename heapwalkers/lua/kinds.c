// The kind of an object, from its tag, and the prototype of a function.
#include "heapwalkers/lua/objects.h"

enum { CLOSURE_IS_C = 10 }; // in 5.1 and LuaJIT

static enum kind kind_at(const struct lua_state *state, uint64_t address)
{
	static const uint8_t jit_kinds[] = {[4] = KIND_STRING, KIND_UPVALUE,  KIND_COROUTINE,
	                                    KIND_PROTOTYPE,    KIND_FUNCTION, KIND_TRACE,
	                                    KIND_CDATA,        KIND_TABLE,    KIND_USERDATA};
	static const uint8_t kinds[] = {[4] = KIND_STRING, KIND_TABLE,         KIND_FUNCTION,
	                                KIND_USERDATA,     KIND_COROUTINE,     KIND_PROTOTYPE,
	                                KIND_UPVALUE,      [20] = KIND_STRING, [38] = KIND_C_FUNCTION};
	enum dialect dialect = state->layout->dialect;
	uint8_t tag = read_u8(state->reader, address + (dialect == LUA_JIT ? JIT_GC_TAG : GC_TAG));
	enum kind kind = dialect == LUA_JIT ? (tag < LENGTH(jit_kinds) ? jit_kinds[tag] : KIND_NONE)
	                                    : (tag < LENGTH(kinds) ? kinds[tag] : KIND_NONE);
	if (kind == KIND_FUNCTION && (dialect == LUA_51 || dialect == LUA_JIT))
		return read_u8(state->reader, address + CLOSURE_IS_C) ? KIND_C_FUNCTION : KIND_FUNCTION;
	if ((kind == KIND_PROTOTYPE || kind == KIND_UPVALUE) && (dialect == LUA_54 || dialect == LUA_55))
		return kind == KIND_PROTOTYPE ? KIND_UPVALUE : KIND_PROTOTYPE; // their tags changed places
	return kind;
}

struct object lua_object(const struct lua_state *state, uint64_t address)
{
	return (struct object){.state = state,
	                       .address = address,
	                       .kind = address == state->thread ? KIND_STATE : kind_at(state, address)};
}

uint64_t lua_prototype(struct object function)
{
	const struct lua_layout *layout = function.state->layout;
	if (function.kind != KIND_FUNCTION)
		return 0;
	return read_u64(function.state->reader, function.address + layout->closure.code) -
	       (layout->dialect == LUA_JIT ? layout->proto.size : 0);
}
