// Notes the references, by marking as the collector does, so that weak tables hold what they hold in Lua: a weak
// value never, and the value of a weak key only while that key is alive. What is left unmarked is garbage.
//
// A reference is borrowed where a root or a definition is the better owner: from a variable that is a root itself,
// to a module, and to a metatable or prototype that several objects share.
#include "heapwalkers/common/named_roots.h"
#include "heapwalkers/lua/lua.h"

/** An entry of a table with weak keys, whose key is not known to be alive. */
struct ephemeron {
	uint32_t holder, value;
	uint64_t slot;
	size_t next; // one more than the index of another with the same key; or 0
};

struct marker {
	struct lua *lua;
	u32_vector pending;
	VECTOR(struct ephemeron) ephemerons;
	struct map waiting; // by key, as `next` is
	bool is_in_garbage;
};

static void mark(struct marker *marker, uint32_t index)
{
	uint8_t *flags = &marker->lua->flags[index];
	if (!(*flags & IS_LIVE) && !marker->is_in_garbage) {
		*flags |= IS_LIVE;
		vector_push(&marker->pending, index);
	}
}

static uint64_t offset_in(const struct lua *lua, uint32_t holder, uint64_t address)
{
	return address - block_start(&lua->heap->all->objects, holder);
}

static void refer(struct marker *marker, uint32_t holder, uint64_t slot, struct value value, bool is_borrowed)
{
	struct lua *lua = marker->lua;
	uint32_t target = value.form == VALUE_OBJECT    ? lua_index_of(lua, value.bits)
	                  : value.form == VALUE_POINTER ? heaps_object_at(lua->heap->all, value.bits)
	                                                : NO_OBJECT;
	if (target == NO_OBJECT || (value.form == VALUE_POINTER && lua->kinds[target]))
		return;
	if (value.form == VALUE_OBJECT) {
		mark(marker, target);
		is_borrowed |= (lua->flags[target] & IS_NAMESPACE && lua->variables.count) ||
		               lua->kinds[target] == KIND_STATE;
	}
	enum link_kind link = value.form == VALUE_POINTER ? LINK_PLAIN : is_borrowed ? LINK_BORROWED : LINK_COUNTED;
	notes_add_link(lua->notes, holder, offset_in(lua, holder, slot), target, link);
}

/** Whether a weak table lets go of the value. Strings count as plain values, as numbers do. */
static bool is_dropped(struct lua *lua, struct value value)
{
	return value.form == VALUE_OBJECT && lua_index_if(lua, value, KIND_STRING) == NO_OBJECT;
}

static void await_key(struct marker *marker, uint32_t key, uint32_t holder, uint64_t slot, struct value value)
{
	uint32_t target = value.form == VALUE_OBJECT ? lua_index_of(marker->lua, value.bits) : NO_OBJECT;
	if (target == NO_OBJECT)
		return;
	vector_push(&marker->ephemerons, (struct ephemeron){.holder = holder,
	                                                    .value = target,
	                                                    .slot = slot,
	                                                    .next = map_get(&marker->waiting, key)});
	map_put(&marker->waiting, key, marker->ephemerons.count);
}

static void visit_table_run(struct marker *marker, uint32_t table, uint32_t holder, const struct run *run)
{
	struct lua *lua = marker->lua;
	struct object object = lua_object_at(lua, table);
	const struct lua_layout *layout = object.state->layout;
	const struct class *class = lua_class_of(lua, object);
	bool has_ephemerons = class->has_weak_keys && layout->dialect != LUA_51 && layout->dialect != LUA_JIT;
	for (uint64_t i = 0; i < run->count; i++) {
		uint64_t slot = run_slot(run, i);
		struct value value = lua_run_value(object.state, run, i), key = {.form = VALUE_NIL};
		if (value.form == VALUE_NIL)
			continue;
		if (run->role == ROLE_NODES)
			key = lua_node_key(object.state, slot);
		bool is_key_weak = class->has_weak_keys && is_dropped(lua, key);
		if (!is_key_weak)
			refer(marker, holder, slot + layout->node.key, key, false);
		if (class->has_weak_values && is_dropped(lua, value))
			continue;
		uint32_t weak_key = is_key_weak && has_ephemerons ? lua_index_of(lua, key.bits) : NO_OBJECT;
		if (weak_key != NO_OBJECT && !(lua->flags[weak_key] & IS_LIVE))
			await_key(marker, weak_key, holder, slot, value);
		else
			refer(marker, holder, slot, value,
			      lua->flags[table] & HAS_ROOTS && lua_index_if(lua, key, KIND_STRING) != NO_OBJECT);
	}
}

static bool is_borrowed(struct lua *lua, uint32_t owner, const struct run *run, struct value value)
{
	if (run->role == ROLE_STACK || run->role == ROLE_VALUE)
		return lua->flags[owner] & HAS_ROOTS;
	if (run->role != ROLE_METATABLE && run->role != ROLE_PROTOTYPE)
		return lua->kinds[owner] == KIND_TRACE;
	uint32_t target = lua_index_of(lua, value.bits);
	return target != NO_OBJECT && lua->flags[target] & IS_SHARED;
}

static void visit(struct marker *marker, uint32_t index)
{
	struct lua *lua = marker->lua;
	struct object object = lua_object_at(lua, index);
	lua_find_runs(object, &lua->runs);
	vector_each(run, &lua->runs) {
		uint32_t holder = lua_place_run(lua, index, run);
		if (holder != index)
			notes_add_link(lua->notes, index, offset_in(lua, index, run->pointer), holder, LINK_OWNING);
		if (run->role == ROLE_ITEMS || run->role == ROLE_NODES) {
			if (run->count)
				visit_table_run(marker, index, holder, run);
			continue;
		}
		for (uint64_t i = 0; i < run->count; i++) {
			struct value value = lua_run_value(object.state, run, i);
			uint64_t slot = run->role == ROLE_VALUE
			                        ? object.address + object.state->layout->upvalue.pointer
			                        : run_slot(run, i);
			refer(marker, holder, slot, value, is_borrowed(lua, index, run, value));
		}
	}
}

static void mark_all(struct marker *marker)
{
	struct lua *lua = marker->lua;
	while (marker->pending.count) {
		uint32_t index = vector_pop(&marker->pending);
		visit(marker, index);
		for (size_t next = map_get(&marker->waiting, index); next;) {
			struct ephemeron entry = marker->ephemerons.items[next - 1];
			refer(marker, entry.holder, entry.slot,
			      (struct value){.form = VALUE_OBJECT, .bits = lua_object_at(lua, entry.value).address},
			      false);
			next = entry.next;
		}
	}
}

/** What a state keeps without a pointer that we follow: reserved words, compiled traces, and the names of C types.
 */
static void mark_fixed(struct marker *marker)
{
	struct lua *lua = marker->lua;
	lua_objects_each(index, lua) {
		if (lua->kinds[index] == KIND_STATE)
			mark(marker, index);
		if (!(lua->flags[index] & IS_FIXED))
			continue;
		struct object object = lua_object_at(lua, index);
		uint32_t state = lua_index_of(lua, object.state->thread);
		if (state != NO_OBJECT)
			refer(marker, state, object.state->global,
			      (struct value){.form = VALUE_OBJECT, .bits = object.address}, true);
	}
}

// A value that several variables hold goes to the first. As a root of each it would be shared, and nobody's.
static void add_roots(struct lua *lua)
{
	AUTO_MAP roots = {0};
	vector_each(variable, &lua->variables) {
		if (!(lua->flags[variable->holder] & IS_LIVE) ||
		    (lua->flags[variable->value] & (IS_LIVE | HAS_A_ROOT)) != IS_LIVE)
			continue;
		lua->flags[variable->value] |= HAS_A_ROOT;
		variable->root.type_name = lua->notes->types.items[lua->notes->type_of[variable->value]].name;
		notes_add_root_reference(lua->notes, named_root(lua->notes, &roots, variable->root), NULL,
		                         variable->value);
	}
}

void lua_note_references(struct lua *lua)
{
	struct marker marker = {.lua = lua};
	mark_fixed(&marker);
	mark_all(&marker);
	add_roots(lua);
	marker.is_in_garbage = true;
	lua_objects_each(index, lua)
		if (!(lua->flags[index] & IS_LIVE))
			visit(&marker, index);
	vector_free(&marker.pending);
	vector_free(&marker.ephemerons);
	map_free(&marker.waiting);
}
