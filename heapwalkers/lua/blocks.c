// Which memory is Lua's: the objects on the collector's lists and their parts, in the blocks of whichever
// allocator.
#include "heapwalkers/common/search.h"
#include "heapwalkers/lua/lua.h"

enum { WORD = 8, FIXED_MARK = 0x20 }; // the mark on a reserved word, where it is on no list of its own

static void report(struct lua *lua, enum problem_kind kind, uint64_t address, const char *what)
{
	journal_problem(lua->heap->journal, kind, address, "%s", what);
	lua->heap->journal->was_bad_moment = true; // Lua may have been in the middle of changing it
}

static void add(struct lua *lua, const struct lua_state *state, struct range bytes, enum kind kind, bool is_fixed)
{
	if (bytes.start < bytes.end && bytes.start % WORD == 0)
		vector_push(&lua->allocations, (struct allocation){.start = bytes.start,
		                                                   .end = bytes.end,
		                                                   .state = state - lua->states.items,
		                                                   .kind = kind,
		                                                   .is_fixed = is_fixed});
}

static void add_object(struct lua *lua, struct object object, bool is_fixed)
{
	const struct lua_state *state = object.state;
	add(lua, state, lua_extent(object), object.kind, is_fixed || object.kind == KIND_TRACE);
	lua_find_runs(object, &lua->runs);
	vector_each(run, &lua->runs) {
		if (run->part)
			add(lua, state, run->block, run->part, false);
		// The upvalues of 5.3 have no header and are on no list.
		if (state->layout->dialect != LUA_53 || run->role != ROLE_UPVALUES || !run->is_bare)
			continue;
		for (uint64_t i = 0; i < run->count; i++) {
			struct object upvalue = {
				.state = state, .address = lua_run_value(state, run, i).bits, .kind = KIND_UPVALUE};
			if (upvalue.address)
				add(lua, state, lua_extent(upvalue), KIND_UPVALUE, false);
		}
	}
}

static bool has_string_lists(const struct lua_layout *layout)
{
	return !layout->global.fixed;
}

/** Follows a list from the pointer at `link`. Appends the coroutines on it to *threads. */
static void add_list(struct lua *lua, const struct lua_state *state, uint64_t link, u64_vector *threads)
{
	const struct lua_layout *layout = state->layout;
	bool is_fixed = layout->global.fixed && link == state->global + layout->global.fixed;
	unsigned marks = layout->dialect == LUA_JIT ? JIT_GC_MARKS : GC_MARKS;
	struct loop_guard guard = {0};
	uint64_t first = read_u64(&lua->reader, link) & ~UINT64_C(1); // LuaJIT has a flag in the head of a bucket
	for (uint64_t address = first; address;) {
		struct object object = lua_object(state, address);
		if (!object.kind || loop_guard_trips(&guard, address)) {
			report(lua, PROBLEM_BROKEN_LIST, link, "a list of Lua's objects breaks here");
			return;
		}
		bool is_reserved = object.kind == KIND_STRING && has_string_lists(layout) &&
		                   read_u8(&lua->reader, address + marks) & FIXED_MARK;
		if (object.kind != KIND_STATE)
			add_object(lua, object, is_fixed || is_reserved);
		if (object.kind == KIND_COROUTINE && threads)
			vector_push(threads, address);
		link = address + GC_NEXT;
		address = read_u64(&lua->reader, link);
		if (address == first) // what waits for its finalizer is on a ring
			return;
	}
}

// Before 5.3, and in LuaJIT, interned strings and open upvalues are on lists of their own.
static void add_state(struct lua *lua, const struct lua_state *state)
{
	const struct lua_layout *layout = state->layout;
	u64_vector threads = {0};
	vector_push(&threads, state->thread);
	add_object(lua, lua_object(state, state->thread), false);
	for (int i = 0; i < GC_LISTS && layout->global.lists[i]; i++)
		add_list(lua, state, state->global + layout->global.lists[i], &threads);
	if (has_string_lists(layout)) {
		uint64_t table = read_u64(&lua->reader, state->global + layout->global.strings);
		uint64_t count = read_u32(&lua->reader, state->global + layout->global.string_buckets) +
		                 (uint64_t)(layout->dialect == LUA_JIT);
		struct word_cursor bucket = {.snapshot = lua->heap->snapshot,
		                             .rest = {table, table + count * WORD}};
		if (!is_mapped_array(lua->heap->snapshot, table, count, WORD))
			report(lua, PROBLEM_DAMAGED_RECORD, state->global,
			       "Lua's table of strings is out of bounds");
		else
			while (word_cursor_next(&bucket))
				add_list(lua, state, bucket.address, NULL);
		vector_each(thread, &threads)
			add_list(lua, state, *thread + layout->thread.open_upvalues, NULL);
	}
	vector_free(&threads);
}

void lua_list_allocations(struct lua *lua)
{
	vector_each(state, &lua->states)
		add_state(lua, state);
	ranges_sort(&lua->allocations);
}

static bool is_in_a_heap(const struct heap *heap, uint64_t address)
{
	vector_each(outer, &heap->all->list)
		if (ranges_find(&(*outer)->spaces, address))
			return true;
	return false;
}

// Neighbours share a space, with the allocator's word between them, so that there are few spaces.
static void add_space(struct heap *heap, struct range space)
{
	uint64_t last_end = heap->spaces.count ? vector_last(&heap->spaces)->end : 0;
	if (space.start < last_end || (space.start == last_end + WORD && !heap_outer_block(heap, last_end).end))
		space.start = last_end;
	heap_add_space(heap, 0, space.start, space.end);
}

/** Adds the allocation's block. `next` is where the following one starts. False if it cannot be where it is. */
static bool claim(struct lua *lua, const struct allocation *allocation, uint64_t next)
{
	struct heap *heap = lua->heap;
	struct range block = {allocation->start, allocation->end}, space = heap_outer_block(heap, block.start);
	if (space.end ? block.end > space.end
	              : is_in_a_heap(heap, block.start) ||
	                        !snapshot_is_mapped(heap->snapshot, block.start, block.end))
		return false;
	bool is_first = !heap->spaces.count || vector_last(&heap->spaces)->end <= space.start;
	if (space.end && is_first && next >= space.end && block.start - space.start <= UINT8_MAX)
		block = space;
	else if (!space.end) // the host's own allocator has cut it from a mapping
		space = (struct range){align_down(block.start, SMALLEST_PAGE), align_up(block.end, SMALLEST_PAGE)};
	add_space(heap, space);
	heap_add_block(heap, block.start, block.end - block.start, allocation->start - block.start);
	return true;
}

void lua_claim_blocks(struct lua *lua)
{
	struct allocation *all = lua->allocations.items;
	size_t count = lua->allocations.count, kept = 0;
	for (size_t i = 0, next = 0; i < count; i = next) {
		while (next < count && all[next].start == all[i].start)
			next++;
		if ((!kept || all[kept - 1].end <= all[i].start) &&
		    claim(lua, &all[i], next < count ? all[next].start : UINT64_MAX))
			all[kept++] = all[i];
		else
			report(lua, PROBLEM_DAMAGED_RECORD, all[i].start,
			       "a Lua object lies in free memory, or does not fit its block");
	}
	lua->allocations.count = kept;
}
