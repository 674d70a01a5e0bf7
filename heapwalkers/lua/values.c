// Tagged values and strings.
#include "heapwalkers/lua/objects.h"

enum { TAG_NIL, TAG_BOOLEAN, TAG_LIGHT_USERDATA, TAG_NUMBER, TAG_STRING, TAG_THREAD = 8 };
enum { TAG_BASE = 15, TAG_VARIANT = 16, TAG_LIGHT_FUNCTION = 22 };

// LuaJIT hides a tag and a pointer in a double that is not a number. The tags are stored inverted.
enum { JIT_POINTER_BITS = 47, JIT_LIGHT_BITS = 39 };
enum { JIT_NIL, JIT_FALSE, JIT_TRUE, JIT_LIGHT_USERDATA, JIT_INTEGER = 13 };

static struct value jit_value(const struct lua_state *state, uint64_t word)
{
	uint64_t tag = ~word >> JIT_POINTER_BITS, bits = low_bits(word, JIT_POINTER_BITS);
	if (tag > JIT_INTEGER)
		return (struct value){.form = VALUE_FLOAT, .bits = word};
	if (tag == JIT_INTEGER)
		return (struct value){.form = VALUE_INTEGER, .bits = sign_extend(word, 32)};
	if (tag > JIT_LIGHT_USERDATA)
		return (struct value){.form = VALUE_OBJECT, .bits = bits};
	if (tag != JIT_LIGHT_USERDATA)
		return (struct value){.form = tag == JIT_NIL ? VALUE_NIL : VALUE_BOOLEAN, .bits = tag == JIT_TRUE};
	uint64_t segments = read_u64(state->reader, state->global + state->layout->global.light_segments);
	uint64_t high = read_u32(state->reader, segments + 4 * (bits >> JIT_LIGHT_BITS));
	return (struct value){.form = VALUE_POINTER, .bits = high << 32 | low_bits(bits, JIT_LIGHT_BITS)};
}

static struct value tagged_value(const struct lua_state *state, uint64_t slot, uint64_t tag_address)
{
	enum dialect dialect = state->layout->dialect;
	uint64_t bits = read_u64(state->reader, slot);
	if (dialect == LUA_JIT)
		return jit_value(state, bits);
	uint8_t tag = read_u8(state->reader, tag_address), base = tag & TAG_BASE;
	bool is_variant = tag & TAG_VARIANT;
	if (base == TAG_LIGHT_USERDATA || tag == TAG_LIGHT_FUNCTION)
		return (struct value){.form = VALUE_POINTER, .bits = bits};
	if (base >= TAG_STRING && base <= TAG_THREAD)
		return (struct value){.form = VALUE_OBJECT, .bits = bits};
	if (base == TAG_BOOLEAN)
		return (struct value){.form = VALUE_BOOLEAN,
		                      .bits = dialect >= LUA_54 ? is_variant : (uint32_t)bits != 0};
	if (base == TAG_NUMBER)
		return (struct value){.form = is_variant != (dialect >= LUA_54) ? VALUE_INTEGER : VALUE_FLOAT,
		                      .bits = bits};
	return (struct value){.form = VALUE_NIL};
}

struct value lua_value(const struct lua_state *state, uint64_t slot)
{
	return tagged_value(state, slot, slot + VALUE_TAG);
}

struct value lua_run_value(const struct lua_state *state, const struct run *run, uint64_t index)
{
	uint64_t slot = run_slot(run, index);
	if (!run->is_bare)
		return tagged_value(state, slot, run->tags ? run->tags + index : slot + VALUE_TAG);
	uint64_t pointer = read_u64(state->reader, slot);
	return (struct value){.form = pointer ? VALUE_OBJECT : VALUE_NIL, .bits = pointer + run->bias};
}

struct value lua_node_key(const struct lua_state *state, uint64_t node)
{
	return tagged_value(state, node + state->layout->node.key, node + state->layout->node.key_tag);
}

struct range lua_string_bytes(const struct lua_state *state, uint64_t string)
{
	enum { SHORT_LENGTH = 11, LENGTH = 16, JIT_LENGTH = 20 };
	struct reader *reader = state->reader;
	enum dialect dialect = state->layout->dialect;
	uint64_t text = string + STRING_TEXT;
	if (dialect == LUA_JIT)
		return (struct range){text, text + read_u32(reader, string + JIT_LENGTH)};
	if (dialect >= LUA_53 && read_u8(reader, string + GC_TAG) == TAG_STRING)
		return (struct range){text, text + read_u8(reader, string + SHORT_LENGTH)};
	if (dialect == LUA_55)
		text = read_u64(reader, text);
	return (struct range){text, text + read_u64(reader, string + LENGTH)};
}

bool lua_string_is(const struct lua_state *state, uint64_t string, const char *text)
{
	if (lua_object(state, string).kind != KIND_STRING)
		return false;
	struct range bytes = lua_string_bytes(state, string);
	if (bytes.end - bytes.start != strlen(text))
		return false;
	for (; *text; text++)
		if (read_u8(state->reader, bytes.start++) != (uint8_t)*text)
			return false;
	return true;
}
