// The walker for Lua 5.1 to 5.5 and LuaJIT 2.1 on 64-bit machines. It needs no symbol.
//
// Lua gets each object from the host's allocator, and keeps it on a list for the collector. We find the states by
// their shape (states.c), follow those lists, and take over the blocks in which the objects and their parts lie
// (blocks.c). The versions differ mostly in offsets (layouts.c); objects.c hides the rest, by giving every object's
// references as runs of slots.
//
// Then the program's variables are found (variables.c), the objects are named after them (types.c), and a marking
// pass notes the references and the roots (references.c). Lua's collector moves nothing and works in steps, so the
// heap can be read at any point of a collection.
#include "heapwalkers/lua/lua.h"

static bool walk(struct heap *heap)
{
	struct lua *lua = heap->state = NEW(struct lua);
	*lua = (struct lua){.heap = heap, .reader = {.snapshot = heap->snapshot}};
	if (heap->snapshot->word_size == 8)
		lua_find_states(lua);
	if (!lua->states.count)
		return false;
	const char *version = lua->states.items[0].layout->name;
	vector_each(state, &lua->states)
		version = equal(state->layout->name, version) ? version : "Lua";
	heap_add_arena(heap, (struct arena){.name = version});
	lua_list_allocations(lua);
	lua_claim_blocks(lua);
	struct module *executable = heap->program->executable;
	if (executable && starts_with(executable->name, "lua"))
		heap_explain_module(heap, executable);
	return true;
}

/** Whether C code may keep pointers in it. The scan finds those. */
static bool has_c_data(enum kind kind)
{
	return kind == KIND_USERDATA || kind == KIND_CDATA || kind == KIND_STATE || kind == KIND_COROUTINE;
}

static void annotate(struct heap *heap, struct notes *notes)
{
	struct lua *lua = heap->state;
	lua->notes = notes;
	lua_index_objects(lua);
	lua_type_functions(lua);
	lua_find_variables(lua);
	lua_type_objects(lua);
	lua_note_references(lua);
	for (uint32_t index = 0; index < heap->all->objects.count; index++) {
		enum kind kind = lua->kinds[index];
		if (kind && !has_c_data(kind))
			notes_set_precise(notes, index);
		if (kind && kind != KIND_STATE) // which only its host can free
			notes_set_collected(notes, index);
	}
}

static void destroy(struct heap *heap)
{
	struct lua *lua = heap->state;
	vector_free(&lua->states);
	vector_free(&lua->allocations);
	vector_free(&lua->runs);
	vector_free(&lua->frames);
	vector_free(&lua->variables);
	map_free(&lua->names);
	map_free(&lua->classes);
	map_free(&lua->types);
	free(lua->kinds);
	free(lua->flags);
	free(lua->owners);
	free(lua);
}

const struct heap_walker lua_walker = {
	.name = "lua",
	.walk = walk,
	.annotate = annotate,
	.destroy = destroy,
	.name_reference = lua_name_reference,
	.name_element = lua_name_element,
	.describe = lua_describe,
};
