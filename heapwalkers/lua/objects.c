// The size of an object, and where its references and its parts are.
#include "heapwalkers/lua/objects.h"

#include "heapwalkers/lua/ctypes.h"
#include "heapwalkers/lua/frames.h"

enum { WORD = 8 };
enum { STRING_FORM = 11, STRING_OWN = 0xff, STRING_ADOPTED = 0xfd };   // of a long string in 5.5
enum { TABLE_FLAGS = 10, SIZE_IS_A_HINT = 0x80, HAS_NO_NODES = 0x40 }; // in 5.4 and in 5.5
enum { JIT_TABLE_INLINE = 11, JIT_TRACE_CODE = 32, JIT_TRACE_HEAD = 64 };

static uint64_t field(struct object object, unsigned offset, unsigned size)
{
	return read_unsigned(object.state->reader, object.address + offset, size);
}

static struct run bare_run(enum role role, uint64_t first, uint64_t count)
{
	return (struct run){.role = role, .first = first, .count = count, .stride = WORD, .is_bare = true};
}

static struct run value_run(struct object object, enum role role, uint64_t first, uint64_t count)
{
	return (struct run){
		.role = role, .first = first, .count = count, .stride = object.state->layout->value_size};
}

/** Makes the run a part of its own, to which the object's field at that offset leads. */
static struct run as_part(struct run run, enum kind part, struct object object, unsigned offset)
{
	run.part = run.count ? part : KIND_NONE;
	run.block = (struct range){run.first, run.first + run.count * run.stride};
	run.pointer = object.address + offset;
	return run;
}

/** A part that holds no references. */
static struct run plain_part(enum kind part, struct object object, unsigned offset, uint64_t size)
{
	struct run run = as_part(
		(struct run){.role = ROLE_NONE, .first = field(object, offset, WORD), .count = size, .stride = 1},
		part, object, offset);
	run.count = 0;
	return run;
}

struct run lua_items(struct object table)
{
	enum { LENGTH_HINT = 4 };
	const struct lua_layout *layout = table.state->layout;
	uint64_t array = field(table, layout->table.array, WORD), count = field(table, layout->table.array_size, 4);
	if (layout->dialect == LUA_54 && field(table, TABLE_FLAGS, 1) & SIZE_IS_A_HINT && count & (count - 1))
		count = UINT64_C(1) << (64 - __builtin_clzll(count));
	struct run run = value_run(table, ROLE_ITEMS, array, count);
	if (layout->dialect == LUA_JIT && (int8_t)field(table, JIT_TABLE_INLINE, 1) > 0)
		return run;
	run = as_part(run, PART_ARRAY, table, layout->table.array);
	if (layout->dialect == LUA_55) { // the values go downwards from the pointer, and the tags upwards
		run.first = array - WORD;
		run.stride = -WORD;
		run.tags = array + LENGTH_HINT;
		run.block = (struct range){array - count * WORD, run.tags + count};
	}
	return run;
}

// All tables without a hash part point at one empty node.
static bool has_shared_node(struct object table, uint64_t node)
{
	const struct lua_layout *layout = table.state->layout;
	if (layout->dialect == LUA_JIT)
		return true;
	if (layout->dialect == LUA_55)
		return field(table, TABLE_FLAGS, 1) & HAS_NO_NODES;
	uint64_t last_free = field(table, layout->table.last_free, WORD);
	if (layout->dialect >= LUA_53)
		return !last_free;
	return last_free == node && !read_u8(table.state->reader, node + layout->node.key_tag);
}

struct run lua_nodes(struct object table)
{
	enum { LOG_WITH_PREFIX = 3 }; // in 5.5, a table of that size keeps a pointer before its nodes
	const struct lua_layout *layout = table.state->layout;
	uint64_t nodes = field(table, layout->table.nodes, WORD), log = field(table, layout->table.log_nodes, 1);
	uint64_t count = log <= 32 ? UINT64_C(1) << log : 0;
	if (layout->dialect == LUA_JIT)
		count = field(table, layout->table.log_nodes, 4) + 1;
	if (count == 1 && has_shared_node(table, nodes))
		count = 0;
	struct run run = as_part(
		(struct run){.role = ROLE_NODES, .first = nodes, .count = count, .stride = layout->node.size},
		PART_HASH, table, layout->table.nodes);
	if (layout->dialect == LUA_55 && log >= LOG_WITH_PREFIX)
		run.block.start -= WORD;
	return run;
}

uint64_t lua_metatable(struct object object)
{
	const struct lua_layout *layout = object.state->layout;
	return field(object, object.kind == KIND_TABLE ? layout->table.metatable : layout->userdata.metatable,
	             WORD);
}

static struct run upvalues_of(struct object function)
{
	const struct lua_layout *layout = function.state->layout;
	uint64_t first = function.address + layout->closure.upvalues,
		 count = field(function, layout->closure.count, 1);
	if (function.kind == KIND_FUNCTION)
		return bare_run(ROLE_UPVALUES, first, count);
	return value_run(function, ROLE_UPVALUES, layout->dialect == LUA_JIT ? first + WORD : first, count);
}

static struct run user_values_of(struct object userdata)
{
	enum { COUNT_OR_TAG = 10, VALUE_53 = 32, VALUES_54 = 40 };
	enum dialect dialect = userdata.state->layout->dialect;
	if (dialect == LUA_53)
		return (struct run){.role = ROLE_USER_VALUES,
		                    .first = userdata.address + VALUE_53,
		                    .count = 1,
		                    .stride = WORD,
		                    .tags = userdata.address + COUNT_OR_TAG};
	bool has_values = dialect == LUA_54 || dialect == LUA_55;
	return value_run(userdata, ROLE_USER_VALUES, userdata.address + VALUES_54,
	                 has_values ? field(userdata, COUNT_OR_TAG, 2) : 0);
}

static uint64_t string_end(struct object string)
{
	enum { SIZE_FOR_FIXED_TEXT = 32, SIZE_FOR_ADOPTED_TEXT = 48 };
	struct range bytes = lua_string_bytes(string.state, string.address);
	uint8_t form = field(string, STRING_FORM, 1);
	if (string.state->layout->dialect != LUA_55 || form <= INT8_MAX || form == STRING_OWN)
		return bytes.end + 1;
	return string.address + (form == STRING_ADOPTED ? SIZE_FOR_ADOPTED_TEXT : SIZE_FOR_FIXED_TEXT);
}

/** Where its instructions end. Its constants come first among them, and its snapshots follow. */
static uint64_t trace_code_end(struct object trace)
{
	enum { INSTRUCTION_COUNT = 12 };
	return field(trace, JIT_TRACE_CODE, WORD) + field(trace, INSTRUCTION_COUNT, 4) * WORD;
}

static uint64_t object_end(struct object object)
{
	const struct lua_layout *layout = object.state->layout;
	struct run last;
	switch (object.kind) {
	case KIND_STRING:
		return string_end(object);
	case KIND_TABLE:
		return object.address + layout->table.size +
		       (layout->dialect == LUA_JIT ? (field(object, JIT_TABLE_INLINE, 1) & INT8_MAX) * WORD : 0);
	case KIND_FUNCTION:
	case KIND_C_FUNCTION:
		last = upvalues_of(object);
		return run_slot(&last, last.count);
	case KIND_USERDATA:
		last = user_values_of(object);
		return (last.count ? run_slot(&last, last.count) : object.address + layout->userdata.size) +
		       field(object, layout->userdata.length, layout->dialect == LUA_JIT ? 4 : WORD);
	case KIND_CDATA:
		return object.address + JIT_CDATA_BYTES + lua_cdata_size(object);
	case KIND_COROUTINE:
		return object.address + layout->thread.size;
	case KIND_STATE:
		return object.state->global + layout->global.size;
	case KIND_PROTOTYPE:
		return object.address +
		       (layout->dialect == LUA_JIT ? field(object, JIT_PROTO_BYTES, 4) : layout->proto.size);
	case KIND_UPVALUE:
		return object.address + layout->upvalue.size;
	case KIND_TRACE:
		return trace_code_end(object);
	default:
		return object.address;
	}
}

struct range lua_extent(struct object object)
{
	uint64_t start = object.kind == KIND_STATE ? min_u64(object.address, object.state->global) : object.address;
	return (struct range){start, object_end(object)};
}

static void add_pointer(run_vector *runs, struct object object, enum role role, unsigned offset)
{
	if (offset)
		vector_push(runs, bare_run(role, object.address + offset, 1));
}

static void add_proto_array(run_vector *runs, struct object proto, struct proto_array array, enum role role)
{
	struct run run = {.role = role,
	                  .first = field(proto, array.pointer, WORD),
	                  .count = array.pointer ? field(proto, array.count, 4) : 0,
	                  .stride = array.item_size,
	                  .is_bare = role != ROLE_CONSTANTS};
	run = as_part(run, PART_CODE, proto, array.pointer);
	run.count = role == ROLE_NONE ? 0 : run.count;
	vector_push(runs, run);
}

static void add_prototype(run_vector *runs, struct object proto)
{
	const struct lua_layout *layout = proto.state->layout;
	add_pointer(runs, proto, ROLE_INTERNAL, layout->proto.source);
	if (layout->dialect == LUA_JIT) { // all of it is one block, with the constants below their pointer
		uint64_t count = field(proto, layout->proto.constants.count, 4);
		uint64_t end = field(proto, layout->proto.constants.pointer, WORD);
		vector_push(runs, bare_run(ROLE_CONSTANTS, end - count * WORD, count));
		return;
	}
	add_proto_array(runs, proto, layout->proto.constants, ROLE_CONSTANTS);
	add_proto_array(runs, proto, layout->proto.children, ROLE_INTERNAL);
	add_proto_array(runs, proto, layout->proto.upvalues, ROLE_INTERNAL); // each begins with its name
	add_proto_array(runs, proto, layout->proto.locals, ROLE_INTERNAL);   // likewise
	add_proto_array(runs, proto, layout->proto.code, ROLE_NONE);
	add_proto_array(runs, proto, layout->proto.lines, ROLE_NONE);
	add_proto_array(runs, proto, layout->proto.absolute_lines, ROLE_NONE);
}

// In 5.1 the frames are an array. Later they are a list, whose first lies in the thread and whose last are spare.
static void add_frames(run_vector *runs, struct object thread)
{
	enum { FRAMES_51 = 80, FRAME_COUNT_51 = 92 };
	const struct lua_layout *layout = thread.state->layout;
	if (layout->dialect == LUA_51) {
		vector_push(runs, plain_part(PART_FRAME, thread, FRAMES_51,
		                             field(thread, FRAME_COUNT_51, 4) * layout->call.size));
		return;
	}
	for (unsigned link = CALL_PREVIOUS; link <= CALL_NEXT; link += CALL_NEXT - CALL_PREVIOUS) {
		struct loop_guard guard = {0};
		uint64_t call = field(thread, layout->thread.call, WORD);
		if (link == CALL_NEXT)
			call = read_u64(thread.state->reader, call + link);
		for (; call && guard.steps < MOST_FRAMES && !loop_guard_trips(&guard, call);
		     call = read_u64(thread.state->reader, call + link))
			if (call - thread.address >= layout->thread.size)
				vector_push(runs, (struct run){.part = PART_FRAME,
				                               .block = {call, call + layout->call.size},
				                               .pointer = thread.address + layout->thread.call});
	}
}

static void add_thread(run_vector *runs, struct object thread)
{
	enum { SPARE_SLOTS = 5 };
	const struct lua_layout *layout = thread.state->layout;
	uint64_t stack = field(thread, layout->thread.stack, WORD);
	uint64_t size = (field(thread, layout->thread.stack_last, WORD) - stack) / layout->value_size + SPARE_SLOTS;
	if (layout->dialect == LUA_JIT)
		size = field(thread, JIT_THREAD_STACK_SIZE, 4);
	struct run run = as_part(value_run(thread, ROLE_STACK, stack, stack ? size : 0), PART_STACK, thread,
	                         layout->thread.stack);
	run.count = min_u64(run.count, (lua_stack_top(thread) - stack) / layout->value_size);
	vector_push(runs, run);
	add_pointer(runs, thread, ROLE_ENVIRONMENT, layout->thread.globals);
	add_pointer(runs, thread, ROLE_INTERNAL, layout->thread.global);
	vector_last(runs)->bias = (int)(thread.state->thread - thread.state->global);
	if (layout->dialect != LUA_JIT)
		add_frames(runs, thread);
}

static void add_global_state(run_vector *runs, const struct lua_state *state)
{
	const struct lua_layout *layout = state->layout;
	struct object global = {.state = state, .address = state->global};
	uint64_t buckets = field(global, layout->global.string_buckets, 4) + (layout->dialect == LUA_JIT);
	vector_push(runs, plain_part(PART_STRING_TABLE, global, layout->global.strings, buckets * WORD));
	vector_push(runs, value_run(global, ROLE_INTERNAL, state->global + layout->global.registry, 1));
	vector_push(runs, bare_run(ROLE_INTERNAL, state->global + layout->global.roots, layout->global.root_count));
}

void lua_find_runs(struct object object, run_vector *ret)
{
	const struct lua_layout *layout = object.state->layout;
	ret->count = 0;
	switch (object.kind) {
	case KIND_STRING:
		if (layout->dialect == LUA_55 && field(object, STRING_FORM, 1) == STRING_ADOPTED) {
			struct range bytes = lua_string_bytes(object.state, object.address);
			vector_push(ret, plain_part(PART_TEXT, object, STRING_TEXT, bytes.end - bytes.start + 1));
		}
		break;
	case KIND_TABLE:
		add_pointer(ret, object, ROLE_METATABLE, layout->table.metatable);
		vector_push(ret, lua_items(object));
		vector_push(ret, lua_nodes(object));
		break;
	case KIND_FUNCTION:
		add_pointer(ret, object, ROLE_PROTOTYPE, layout->closure.code);
		vector_last(ret)->bias = layout->dialect == LUA_JIT ? -layout->proto.size : 0;
		__attribute__((fallthrough));
	case KIND_C_FUNCTION:
		add_pointer(ret, object, ROLE_ENVIRONMENT, layout->closure.environment);
		vector_push(ret, upvalues_of(object));
		break;
	case KIND_USERDATA:
		add_pointer(ret, object, ROLE_METATABLE, layout->userdata.metatable);
		add_pointer(ret, object, ROLE_ENVIRONMENT, layout->userdata.environment);
		vector_push(ret, user_values_of(object));
		break;
	case KIND_STATE:
		add_global_state(ret, object.state);
		__attribute__((fallthrough));
	case KIND_COROUTINE:
		add_thread(ret, object);
		break;
	case KIND_PROTOTYPE:
		add_prototype(ret, object);
		break;
	case KIND_UPVALUE:
		vector_push(ret, value_run(object, ROLE_VALUE, field(object, layout->upvalue.pointer, WORD), 1));
		break;
	case KIND_TRACE: // no word of it is the address of an object, but for those that it refers to
		vector_push(ret, bare_run(ROLE_INTERNAL, object.address + JIT_TRACE_HEAD,
		                          (trace_code_end(object) - object.address - JIT_TRACE_HEAD) / WORD));
		break;
	default:
		break;
	}
}
