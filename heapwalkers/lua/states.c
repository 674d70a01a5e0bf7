// Finding the states, without symbols. A main thread and its global state are one allocation, and point at each
// other. The layout under which their other fields make sense too tells the version.
#include "heapwalkers/common/search.h"
#include "heapwalkers/lua/lua.h"

enum { SMALLEST_STATE = 600, LARGEST_STATE = 16 << 10, LARGEST_THREAD = 320, LONGEST_PREFIX = 96 };
enum { GLOBAL_SIZE_55 = 1624, TAG_THREAD = 8, JIT_TAG_THREAD = 6 };

struct search {
	struct lua *lua;
	struct map found;
	bool saw_unknown;
};

static bool has_sound_registry(const struct lua_state *state)
{
	const struct lua_layout *layout = state->layout;
	struct value registry = lua_value(state, state->global + layout->global.registry);
	struct object table = lua_object(state, registry.bits);
	if (registry.form != VALUE_OBJECT || table.kind != KIND_TABLE)
		return false;
	if (layout->dialect > LUA_52) // the others have two layouts of tables each
		return true;
	struct run nodes = lua_nodes(table);
	uint64_t last_free = read_u64(state->reader, table.address + layout->table.last_free);
	return nodes.first && last_free >= nodes.first && last_free <= run_slot(&nodes, nodes.count);
}

static bool is_sound(const struct lua_state *state)
{
	const struct lua_layout *layout = state->layout;
	uint64_t main_thread = state->global + layout->global.main_thread;
	if (layout->dialect != LUA_55)
		main_thread = read_u64(state->reader, main_thread);
	uint64_t first_event = read_u64(state->reader, state->global + layout->global.event_names);
	return main_thread == state->thread && lua_string_is(state, first_event, "__index") &&
	       has_sound_registry(state) &&
	       read_u64(state->reader, state->thread + layout->thread.stack) <
	               read_u64(state->reader, state->thread + layout->thread.stack_last);
}

/** Whether the global state has the name of the first event somewhere, as that of every version has. */
static bool names_an_event(struct reader *reader, uint64_t global)
{
	static const char name[] = "__index";
	for (uint64_t at = global; at < global + SMALLEST_STATE; at += 8)
		if (read_u64(reader, read_u64(reader, at) + STRING_TEXT) == load_number(name, sizeof name))
			return true;
	return false;
}

/** The word at `field` may be a main thread's pointer to its global state. */
static void try_pointer(struct search *search, uint64_t field, uint64_t global)
{
	struct lua *lua = search->lua;
	if (global - field > LARGEST_THREAD && field - global > GLOBAL_SIZE_55)
		return;
	bool is_thread = false;
	for (const struct lua_layout *layout = lua_layouts; layout->name; layout++) {
		struct lua_state state = {.layout = layout,
		                          .reader = &lua->reader,
		                          .thread = field - layout->thread.global,
		                          .global = global};
		if (layout->dialect == LUA_JIT ? read_u8(&lua->reader, state.thread + JIT_GC_TAG) != JIT_TAG_THREAD
		                               : read_u8(&lua->reader, state.thread + GC_TAG) != TAG_THREAD)
			continue;
		is_thread = true;
		if (is_sound(&state)) {
			if (map_claim(&search->found, global))
				vector_push(&lua->states, state);
			return;
		}
	}
	search->saw_unknown |= is_thread && global > field && names_an_event(&lua->reader, global);
}

static void try_block(void *context, struct range block)
{
	enum { POINTER_IN_55 = 1440 };
	struct search *search = context;
	struct reader *reader = &search->lua->reader;
	for (uint64_t at = block.start; at < block.start + LONGEST_PREFIX; at += 8) {
		try_pointer(search, at, read_u64(reader, at));
		if (block.end - block.start >= GLOBAL_SIZE_55 && read_u64(reader, at + POINTER_IN_55) == at)
			try_pointer(search, at + POINTER_IN_55, at);
	}
}

// For a host that gives Lua an allocator of its own.
static void try_all_memory(struct search *search)
{
	const struct snapshot *snapshot = search->lua->heap->snapshot;
	vector_each(mapping, &snapshot->mappings) {
		struct word_cursor cursor = {.snapshot = snapshot, .rest = {mapping->start, mapping->end}};
		while (mapping->flags & MAPPING_WRITE && word_cursor_next(&cursor))
			try_pointer(search, cursor.address, cursor.value);
	}
}

void lua_find_states(struct lua *lua)
{
	struct heap *heap = lua->heap;
	struct search search = {.lua = lua};
	bool has_luajit = false;
	vector_each(outer, &heap->all->list) {
		has_luajit |= equal((*outer)->walker->name, "luajit");
		visit_blocks_of_size(heap->snapshot, &(*outer)->blocks, SMALLEST_STATE, LARGEST_STATE, try_block,
		                     &search);
	}
	if (!lua->states.count && program_find_symbol(heap->program, "lua_newstate"))
		try_all_memory(&search);
	// An idle state points at its own first call, so it also looks like a state of an unknown kind.
	if ((search.saw_unknown || has_luajit) && !lua->states.count)
		journal_blind_spot(
			heap->journal, BLIND_SPOT_HEAP,
			"the process has a version or build of %s that heapinspect cannot read, so its objects are "
			"not listed; run it on Lua 5.1 to 5.5, or on LuaJIT 2.1 of 2021 or later with GC64",
			has_luajit ? "LuaJIT" : "Lua");
	map_free(&search.found);
}
