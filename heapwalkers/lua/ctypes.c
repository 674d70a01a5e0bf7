#include "heapwalkers/lua/ctypes.h"

enum { CTYPE_INFO = 0, CTYPE_BYTES = 4, CTYPE_NAME = 16, CTYPE_SIZE = 24, DEEPEST_TYPE = 8 };
enum { C_NUMBER, C_STRUCT, C_POINTER, C_ARRAY, C_VOID, C_ENUM, C_FUNCTION, C_TYPEDEF, C_ATTRIBUTE };
enum { IS_BOOL = 1 << 27, IS_FLOAT = 1 << 26, IS_UNSIGNED = 1 << 23, IS_UNION = 1 << 23, KIND_SHIFT = 28 };

struct ctype {
	unsigned kind;
	uint32_t info, size; // the low half of `info` is the number of the type that it is made of
	uint64_t name;
};

/** The type of that number, without its attributes and typedefs. */
static struct ctype ctype_of(const struct lua_state *state, uint16_t number)
{
	struct reader *reader = state->reader;
	uint64_t table = read_u64(reader, read_u64(reader, state->global + state->layout->global.ctypes));
	struct ctype type = {.kind = C_ATTRIBUTE, .info = number};
	for (int i = 0; i < DEEPEST_TYPE && (type.kind == C_ATTRIBUTE || type.kind == C_TYPEDEF); i++) {
		uint64_t entry = table + (uint64_t)(uint16_t)type.info * CTYPE_SIZE;
		uint32_t info = read_u32(reader, entry + CTYPE_INFO);
		type = (struct ctype){.kind = info >> KIND_SHIFT,
		                      .info = info,
		                      .size = read_u32(reader, entry + CTYPE_BYTES),
		                      .name = read_u64(reader, entry + CTYPE_NAME)};
	}
	return type;
}

static struct ctype type_of_cdata(struct object cdata)
{
	return ctype_of(cdata.state, read_unsigned(cdata.state->reader, cdata.address + JIT_CDATA_TYPE, 2));
}

uint64_t lua_cdata_size(struct object cdata)
{
	enum { HAS_OWN_LENGTH = 0x80 }; // which lies before the header
	if (read_u8(cdata.state->reader, cdata.address + JIT_GC_MARKS) & HAS_OWN_LENGTH)
		return read_u32(cdata.state->reader, cdata.address - 4);
	struct ctype type = type_of_cdata(cdata);
	return type.kind <= C_ENUM ? type.size : sizeof(uint64_t);
}

static void add_base_type(const struct lua_state *state, struct ctype type, struct text *ret)
{
	if (type.kind == C_STRUCT || type.kind == C_ENUM) {
		text_add(ret, type.kind == C_ENUM ? "enum " : type.info & IS_UNION ? "union " : "struct ");
		if (type.name)
			read_text(state->reader, lua_string_bytes(state, type.name), LONGEST_NAME, ret);
		else
			text_add(ret, "{...}");
	} else if (type.kind != C_NUMBER) {
		text_add(ret, type.kind == C_VOID ? "void" : "function");
	} else if (type.info & (IS_BOOL | IS_FLOAT)) {
		text_add(ret, type.info & IS_BOOL ? "bool" : type.size == sizeof(float) ? "float" : "double");
	} else if (type.size == 1 && !(type.info & IS_UNSIGNED)) {
		text_add(ret, "char");
	} else {
		text_format(ret, "%sint%u_t", type.info & IS_UNSIGNED ? "u" : "", type.size * 8);
	}
}

void lua_add_cdata_type(struct object cdata, struct text *ret)
{
	const char *suffixes[DEEPEST_TYPE];
	size_t depth = 0;
	struct ctype type = type_of_cdata(cdata);
	for (; depth < DEEPEST_TYPE && (type.kind == C_POINTER || type.kind == C_ARRAY);
	     type = ctype_of(cdata.state, type.info))
		suffixes[depth++] = type.kind == C_ARRAY ? "[]" : " *";
	add_base_type(cdata.state, type, ret);
	while (depth)
		text_add(ret, suffixes[--depth]);
}
