#include "heapwalkers/lua/frames.h"

enum { INSTRUCTION = 4, MOST_LOCALS = 1 << 16 };
// In LuaJIT two slots come before a frame: its function, and a return address or the distance to the frame below.
enum { JIT_FUNCTION_BELOW = 16, JIT_LINK_BELOW = 8, JIT_LINK_KIND = 3, JIT_LINK_FLAGS = 7, JIT_VARARGS = 3 };

static struct object function_in(const struct lua_state *state, uint64_t slot)
{
	struct value value = lua_value(state, slot);
	return value.form == VALUE_OBJECT ? lua_object(state, value.bits) : (struct object){.state = state};
}

// While Lua code runs, the thread's own `top` is out of date.
uint64_t lua_stack_top(struct object thread)
{
	const uint32_t jit_runs_c = ~UINT32_C(1);
	const struct lua_state *state = thread.state;
	const struct lua_layout *layout = state->layout;
	struct reader *reader = state->reader;
	uint64_t top = read_u64(reader, thread.address + layout->thread.top);
	if (layout->dialect == LUA_JIT) {
		bool is_running = read_u64(reader, thread.address + JIT_THREAD_C_FRAME) &&
		                  read_u32(reader, state->global + JIT_VM_STATE) != jit_runs_c;
		return is_running ? read_u64(reader, thread.address + layout->thread.stack_last) : top;
	}
	uint64_t call = read_u64(reader, thread.address + layout->thread.call);
	if (function_in(state, read_u64(reader, call + layout->call.function)).kind != KIND_FUNCTION)
		return top;
	return max_u64(top, read_u64(reader, call + layout->call.top));
}

static void find_jit_frames(struct object thread, uint64_t stack, lua_frame_vector *ret)
{
	enum { CALL_BASE = 1 }; // the byte of a call instruction that gives the callee's slot
	struct reader *reader = thread.state->reader;
	uint64_t base = read_u64(reader, thread.address + JIT_THREAD_BASE), pc = 0;
	for (bool is_copy = false; base > stack + JIT_FUNCTION_BELOW && ret->count < MOST_FRAMES;) {
		struct object function = function_in(thread.state, base - JIT_FUNCTION_BELOW);
		if (function.kind != KIND_FUNCTION && function.kind != KIND_C_FUNCTION)
			return;
		vector_push(ret,
		            (struct lua_frame){.function = function.address, .base = base, .pc = is_copy ? 0 : pc});
		uint64_t link = read_u64(reader, base - JIT_LINK_BELOW),
			 distance = link & ~(uint64_t)JIT_LINK_FLAGS;
		pc = link & JIT_LINK_KIND ? 0 : link;
		if (pc)
			distance = JIT_FUNCTION_BELOW + read_u8(reader, pc - INSTRUCTION + CALL_BASE) * sizeof link;
		if (!distance || distance > base)
			return;
		is_copy = (link & JIT_LINK_FLAGS) ==
		          JIT_VARARGS; // below lie the same function and its extra arguments
		base -= distance;
	}
}

void lua_find_frames(struct object thread, lua_frame_vector *ret)
{
	enum { RUNNING_PC_51 = 48 };
	const struct lua_layout *layout = thread.state->layout;
	struct reader *reader = thread.state->reader;
	uint64_t stack = read_u64(reader, thread.address + layout->thread.stack), above = UINT64_MAX;
	ret->count = 0;
	if (layout->dialect == LUA_JIT) {
		find_jit_frames(thread, stack, ret);
		return;
	}
	for (uint64_t call = read_u64(reader, thread.address + layout->thread.call); ret->count < MOST_FRAMES;) {
		uint64_t slot = read_u64(reader, call + layout->call.function);
		if (slot <= stack || slot >= above)
			return;
		struct object function = function_in(thread.state, slot);
		struct lua_frame frame = {.function = function.address, .base = slot + layout->value_size};
		if (function.kind == KIND_FUNCTION) {
			bool is_in_thread = layout->dialect == LUA_51 && !ret->count;
			frame.pc = read_u64(reader,
			                    is_in_thread ? thread.address + RUNNING_PC_51 : call + layout->call.pc);
			if (layout->dialect <= LUA_53)
				frame.base = read_u64(reader, call + layout->call.base);
		}
		vector_push(ret, frame);
		above = slot;
		call = layout->dialect == LUA_51 ? call - layout->call.size
		                                 : read_u64(reader, call + CALL_PREVIOUS);
	}
}

const struct lua_frame *lua_frame_at(const lua_frame_vector *frames, uint64_t slot)
{
	size_t found = first_where(i, 0, frames->count, frames->items[i].base <= slot);
	return found < frames->count ? &frames->items[found] : NULL;
}

/** The text at *address, which is moved past its NUL. */
static struct range take_c_string(struct reader *reader, uint64_t *address)
{
	struct range text = {*address, *address};
	while (text.end - text.start < SMALLEST_PAGE && read_u8(reader, text.end))
		text.end++;
	*address = text.end + 1;
	return text;
}

// Each entry is a name or the code of a loop's hidden variable, and then the range of instructions where it lives.
static struct range jit_local_name(struct reader *reader, uint64_t proto, uint64_t position, uint64_t index)
{
	enum { LAST_CODE = 6 };
	uint64_t at = read_u64(reader, proto + JIT_PROTO_LOCAL_NAMES), start = 0;
	for (int i = 0; i < MOST_LOCALS && read_u8(reader, at); i++) {
		struct range name = {0};
		if (read_u8(reader, at) > LAST_CODE)
			name = take_c_string(reader, &at);
		else
			at++;
		start += read_varint(reader, &at);
		if (start > position)
			break;
		if (position < start + read_varint(reader, &at) && index-- == 0)
			return name;
	}
	return (struct range){0};
}

static struct range name_in(const struct lua_state *state, uint64_t pointer)
{
	struct object name = lua_object(state, read_u64(state->reader, pointer));
	struct range bytes = name.kind == KIND_STRING ? lua_string_bytes(state, name.address) : (struct range){0};
	return read_u8(state->reader, bytes.start) == '(' ? (struct range){0} : bytes; // such as "(for state)"
}

// The variables that live at an instruction take the frame's slots in the order of their declarations.
struct range lua_local_name(const struct lua_state *state, const struct lua_frame *frame, uint64_t slot)
{
	enum { LOCAL_START = 8, LOCAL_END = 12 };
	const struct lua_layout *layout = state->layout;
	struct reader *reader = state->reader;
	uint64_t proto = lua_prototype(lua_object(state, frame->function));
	uint64_t index = (slot - frame->base) / layout->value_size;
	if (!proto || !frame->pc || index > UINT8_MAX)
		return (struct range){0};
	if (layout->dialect == LUA_JIT)
		return jit_local_name(reader, proto, (frame->pc - proto - layout->proto.size) / INSTRUCTION - 1,
		                      index);
	uint64_t position = (frame->pc - read_u64(reader, proto + layout->proto.code.pointer)) / INSTRUCTION;
	position -= position > 0;
	uint64_t local = read_u64(reader, proto + layout->proto.locals.pointer);
	uint64_t count = min_u64(read_u32(reader, proto + layout->proto.locals.count), MOST_LOCALS);
	for (; count-- && read_u32(reader, local + LOCAL_START) <= position;
	     local += layout->proto.locals.item_size)
		if (position < read_u32(reader, local + LOCAL_END) && index-- == 0)
			return name_in(state, local);
	return (struct range){0};
}

struct range lua_upvalue_name(struct object function, uint64_t index)
{
	const struct lua_layout *layout = function.state->layout;
	struct reader *reader = function.state->reader;
	uint64_t proto = lua_prototype(function);
	struct range name = {0};
	if (proto && layout->dialect == LUA_JIT) {
		uint64_t at = read_u64(reader, proto + JIT_PROTO_UPVALUE_NAMES);
		for (uint64_t i = 0; at > SMALLEST_PAGE && i <= index; i++)
			name = take_c_string(reader, &at);
	} else if (proto && index < read_u32(reader, proto + layout->proto.upvalues.count)) {
		name = name_in(function.state, read_u64(reader, proto + layout->proto.upvalues.pointer) +
		                                       index * layout->proto.upvalues.item_size);
	}
	return name;
}
