// Lua's objects by their indexes. Whatever is found through here is known to be an object of the kind it claims.
#include "heapwalkers/lua/lua.h"

uint32_t lua_index_of(const struct lua *lua, uint64_t address)
{
	const struct heaps *heaps = lua->heap->all;
	uint32_t index = heaps_object_at(heaps, address);
	if (index == NO_OBJECT || !lua->kinds[index] || lua->kinds[index] >= FIRST_PART)
		return NO_OBJECT;
	return lua_object_at(lua, index).address == address ? index : NO_OBJECT;
}

uint32_t lua_index_if(const struct lua *lua, struct value value, enum kind kind)
{
	uint32_t index = value.form == VALUE_OBJECT ? lua_index_of(lua, value.bits) : NO_OBJECT;
	return index != NO_OBJECT && lua->kinds[index] == kind ? index : NO_OBJECT;
}

struct object lua_object_at(const struct lua *lua, uint32_t index)
{
	const struct lua_state *state = &lua->states.items[lua->owners[index]];
	enum kind kind = lua->kinds[index];
	return (struct object){.state = state,
	                       .address = kind == KIND_STATE ? state->thread
	                                                     : block_address(&lua->heap->all->objects, index),
	                       .kind = kind};
}

uint32_t lua_place_run(const struct lua *lua, uint32_t owner, struct run *run)
{
	const struct blocks *objects = &lua->heap->all->objects;
	uint32_t holder = run->part ? heaps_object_at(lua->heap->all, run->block.start) : owner;
	if (run->part && (holder == NO_OBJECT || lua->kinds[holder] != run->part || lua->owners[holder] != owner)) {
		run->count = 0;
		return NO_OBJECT;
	}
	if (!run->count || run->role == ROLE_VALUE) // an open upvalue's value is on some stack
		return holder;
	struct range block = {block_start(objects, holder), block_end(objects, holder)};
	uint64_t available = run->stride > 0 ? block.end - run->first : run->first - block.start - run->stride;
	run->count = range_holds(block, run->first) ? min_u64(run->count, available / abs(run->stride)) : 0;
	return holder;
}

struct run lua_nodes_at(struct lua *lua, uint32_t table)
{
	struct run nodes = lua_nodes(lua_object_at(lua, table));
	lua_place_run(lua, table, &nodes);
	return nodes;
}

struct value lua_lookup(struct lua *lua, uint32_t table, const char *key)
{
	const struct lua_state *state = lua_object_at(lua, table).state;
	struct run nodes = lua_nodes_at(lua, table);
	for (uint64_t i = 0; i < nodes.count; i++) {
		struct value value = lua_run_value(state, &nodes, i),
			     found = lua_node_key(state, run_slot(&nodes, i));
		if (value.form != VALUE_NIL && found.form == VALUE_OBJECT && lua_string_is(state, found.bits, key))
			return value;
	}
	return (struct value){.form = VALUE_NIL};
}

const char *lua_name(struct lua *lua, struct range bytes)
{
	AUTO_TEXT name = {0};
	read_text(&lua->reader, bytes, LONGEST_NAME, &name);
	return name.count ? pool_intern(&lua->heap->pool, name.items) : NULL;
}

const char *lua_string_name(struct lua *lua, uint32_t string)
{
	if (string == NO_OBJECT)
		return NULL;
	struct object object = lua_object_at(lua, string);
	return lua_name(lua, lua_string_bytes(object.state, object.address));
}

static void mark_use(struct lua *lua, uint32_t index)
{
	if (index != NO_OBJECT)
		lua->flags[index] |= lua->flags[index] & IS_USED ? IS_SHARED : IS_USED;
}

/** Takes the object's parts, and marks what it uses. */
static void survey(struct lua *lua, uint32_t index)
{
	struct object object = lua_object_at(lua, index);
	lua_find_runs(object, &lua->runs);
	vector_each(run, &lua->runs) {
		uint32_t part = run->part ? heaps_object_at(lua->heap->all, run->block.start) : NO_OBJECT;
		if (part != NO_OBJECT && lua->kinds[part] == run->part && lua->owners[part] == NO_OBJECT)
			lua->owners[part] = index;
		if (run->role == ROLE_METATABLE || run->role == ROLE_PROTOTYPE)
			mark_use(lua, lua_index_of(lua, lua_run_value(object.state, run, 0).bits));
		if (run->role != ROLE_CONSTANTS)
			continue;
		lua_place_run(lua, index, run);
		for (uint64_t i = 0; i < run->count; i++) {
			struct value constant = lua_run_value(object.state, run, i);
			uint32_t string = lua_index_if(lua, constant, KIND_STRING);
			uint32_t template = lua_index_if(lua, constant, KIND_TABLE);
			if (string != NO_OBJECT)
				lua->flags[string] |= IS_CONSTANT;
			if (template != NO_OBJECT)
				lua->flags[template] |= IS_CONSTANT;
		}
	}
}

// LuaJIT compiles a table constructor to a template, whose keys are in no other constant.
static void mark_keys(struct lua *lua, uint32_t template)
{
	struct run nodes = lua_nodes_at(lua, template);
	for (uint64_t i = 0; i < nodes.count; i++) {
		struct value key = lua_node_key(lua_object_at(lua, template).state, run_slot(&nodes, i));
		uint32_t string = lua_index_if(lua, key, KIND_STRING);
		if (string != NO_OBJECT)
			lua->flags[string] |= IS_CONSTANT;
	}
}

void lua_index_objects(struct lua *lua)
{
	const struct heaps *heaps = lua->heap->all;
	size_t count = heaps->objects.count;
	lua->kinds = NEW_ARRAY(uint8_t, count);
	lua->flags = NEW_ARRAY(uint8_t, count);
	lua->owners = NEW_ARRAY(uint32_t, count);
	vector_each(allocation, &lua->allocations) {
		uint32_t index = heaps_object_at(heaps, allocation->start);
		if (index == NO_OBJECT || block_heap(&heaps->objects, index) != lua->heap->id)
			continue;
		lua->kinds[index] = allocation->kind;
		lua->owners[index] = allocation->kind >= FIRST_PART ? NO_OBJECT : allocation->state;
		lua->flags[index] = allocation->is_fixed ? IS_FIXED : 0;
	}
	vector_free(&lua->allocations);
	lua_objects_each(index, lua)
		survey(lua, index);
	lua_objects_each(index, lua)
		if (lua->kinds[index] == KIND_TABLE && lua->flags[index] & IS_CONSTANT)
			mark_keys(lua, index);
}
