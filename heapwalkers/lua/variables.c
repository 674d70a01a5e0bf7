// The program's variables, which name its classes and functions and become the roots.
//
// They are the globals, the fields of the loaded modules and of the registry, the locals of the main thread, and
// the locals at the top of a file. Those last live on only as upvalues, and nothing marks them. We take the
// upvalues of each function that has just one closure.
//
// A host with many states is asked about the states themselves. There no variable is a root, and each state belongs
// to the C code that holds it.
#include "heapwalkers/lua/lua.h"

enum { MOST_STATES_WITH_ROOTS = 8 };

static bool has_roots(const struct lua *lua)
{
	return lua->states.count <= MOST_STATES_WITH_ROOTS;
}

static void add_variable(struct lua *lua, struct root root, uint32_t holder, uint32_t value)
{
	if (has_roots(lua) && value != NO_OBJECT)
		vector_push(&lua->variables, (struct variable){.root = root, .holder = holder, .value = value});
}

static void give_name(struct lua *lua, uint32_t value, const char *name)
{
	bool needs_name =
		value != NO_OBJECT && (lua->kinds[value] == KIND_TABLE || lua->kinds[value] == KIND_FUNCTION);
	if (name && needs_name && !map_get(&lua->names, value))
		map_put_pointer(&lua->names, value, name);
}

static uint32_t index_of_value(const struct lua *lua, struct value value)
{
	return value.form == VALUE_OBJECT ? lua_index_of(lua, value.bits) : NO_OBJECT;
}

static const char *joined(struct lua *lua, const char *first, const char *separator, const char *second)
{
	AUTO_FREE char *name = string_format("%s%s%s", first, separator, second);
	return pool_intern(&lua->heap->pool, name);
}

struct entry {
	uint32_t value;
	const char *key;
};

typedef VECTOR(struct entry) entry_vector;

static int compare_keys(const void *left, const void *right)
{
	return strcmp(((const struct entry *)left)->key, ((const struct entry *)right)->key);
}

/** Appends the objects that the table has under names, sorted, since Lua's order changes from run to run. */
static bool list_entries(struct lua *lua, uint32_t table, size_t limit, entry_vector *ret)
{
	const struct lua_state *state = lua_object_at(lua, table).state;
	struct run nodes = lua_nodes_at(lua, table);
	for (uint64_t i = 0; i < nodes.count; i++) {
		uint32_t value = index_of_value(lua, lua_run_value(state, &nodes, i));
		uint32_t key = lua_index_if(lua, lua_node_key(state, run_slot(&nodes, i)), KIND_STRING);
		if (value == NO_OBJECT || key == NO_OBJECT)
			continue;
		if (ret->count == limit)
			return false;
		const char *name = lua_string_name(lua, key);
		vector_push(ret, (struct entry){.value = value, .key = name ? name : ""});
	}
	vector_sort(ret, compare_keys);
	return true;
}

static void add_namespace(struct lua *lua, entry_vector *namespaces, uint32_t table, const char *name)
{
	if (table == NO_OBJECT || lua->kinds[table] != KIND_TABLE || lua->flags[table] & IS_NAMESPACE)
		return;
	lua->flags[table] |= IS_NAMESPACE;
	give_name(lua, table, pool_intern(&lua->heap->pool, name));
	vector_push(namespaces, (struct entry){.value = table, .key = name});
}

static uint32_t globals_of(struct lua *lua, const struct lua_state *state, uint32_t registry)
{
	enum { GLOBALS_IN_REGISTRY = 1 };
	if (state->layout->thread.globals)
		return lua_index_of(lua, read_u64(&lua->reader, state->thread + state->layout->thread.globals));
	struct run items = lua_items(lua_object_at(lua, registry));
	return items.count > GLOBALS_IN_REGISTRY
	               ? index_of_value(lua, lua_run_value(state, &items, GLOBALS_IN_REGISTRY))
	               : NO_OBJECT;
}

static void find_namespaces(struct lua *lua, const struct lua_state *state, entry_vector *ret)
{
	uint32_t registry =
		lua_index_if(lua, lua_value(state, state->global + state->layout->global.registry), KIND_TABLE);
	if (registry == NO_OBJECT)
		return;
	uint32_t globals = globals_of(lua, state, registry);
	uint32_t loaded = lua_index_if(lua, lua_lookup(lua, registry, "_LOADED"), KIND_TABLE);
	add_namespace(lua, ret, globals, "_G");
	entry_vector modules = {0};
	if (loaded != NO_OBJECT && list_entries(lua, loaded, MOST_VARIABLES, &modules))
		vector_each(module, &modules)
			add_namespace(lua, ret, module->value, module->key);
	vector_free(&modules);
	add_namespace(lua, ret, loaded, "package.loaded");
	add_namespace(lua, ret, registry, "registry");
}

static void add_fields(struct lua *lua, struct entry namespace)
{
	entry_vector fields = {0};
	if (list_entries(lua, namespace.value, MOST_VARIABLES, &fields)) {
		lua->flags[namespace.value] |= has_roots(lua) ? HAS_ROOTS : 0;
		bool is_module = !equal(namespace.key, "_G") && !equal(namespace.key, "registry");
		vector_each(field, &fields) {
			const char *name = joined(lua, namespace.key, ".", field->key);
			give_name(lua, field->value, is_module ? name : field->key);
			add_variable(lua,
			             (struct root){.name = name,
			                           .kind = ROOT_GLOBAL,
			                           .rank = RANK_GLOBAL,
			                           .module = namespace.key},
			             namespace.value, field->value);
		}
	}
	vector_free(&fields);
}

// They rank below the globals, because many are only short names for a part of one.
static void add_upvalues(struct lua *lua, uint32_t index)
{
	struct object function = lua_object_at(lua, index);
	const char *source = lua_source_of(lua, function);
	lua_find_runs(function, &lua->runs);
	struct run upvalues = *vector_last(&lua->runs);
	lua_place_run(lua, index, &upvalues);
	for (uint64_t i = 0; i < upvalues.count; i++) {
		uint32_t upvalue = lua_index_if(lua, lua_run_value(function.state, &upvalues, i), KIND_UPVALUE);
		const char *name = lua_name(lua, lua_upvalue_name(function, i));
		if (upvalue == NO_OBJECT || !name || lua->flags[upvalue] & HAS_ROOTS)
			continue;
		uint64_t pointer = lua_object_at(lua, upvalue).address + function.state->layout->upvalue.pointer;
		uint32_t value = index_of_value(lua, lua_value(function.state, read_u64(&lua->reader, pointer)));
		lua->flags[upvalue] |= has_roots(lua) ? HAS_ROOTS : 0;
		give_name(lua, value, name);
		add_variable(lua,
		             (struct root){.name = joined(lua, source, ": ", name),
		                           .kind = ROOT_GLOBAL,
		                           .rank = RANK_LOCAL,
		                           .module = source},
		             upvalue, value);
	}
}

static void add_file_variables(struct lua *lua)
{
	AUTO_FREE uint32_t *closures = NEW_ARRAY(uint32_t, lua->notes->types.count); // by their place in the source
	lua_objects_each(index, lua)
		if (lua->kinds[index] == KIND_FUNCTION)
			closures[lua->notes->type_of[index]]++;
	lua_objects_each(index, lua) {
		if (lua->kinds[index] != KIND_FUNCTION || closures[lua->notes->type_of[index]] > lua->states.count)
			continue;
		uint32_t proto = lua_index_of(lua, lua_prototype(lua_object_at(lua, index)));
		if (proto != NO_OBJECT && !(lua->flags[proto] & IS_SHARED))
			add_upvalues(lua, index);
	}
}

static void add_locals(struct lua *lua, uint32_t index)
{
	struct object thread = lua_object_at(lua, index);
	lua_find_frames(thread, &lua->frames);
	lua_find_runs(thread, &lua->runs);
	lua->flags[index] |= has_roots(lua) ? HAS_ROOTS : 0;
	vector_each(run, &lua->runs) {
		if (run->role != ROLE_STACK || lua_place_run(lua, index, run) == NO_OBJECT)
			continue;
		for (uint64_t i = 0; i < run->count; i++) {
			uint32_t value = index_of_value(lua, lua_run_value(thread.state, run, i));
			const struct lua_frame *frame = lua_frame_at(&lua->frames, run_slot(run, i));
			const char *name =
				frame && value != NO_OBJECT
					? lua_name(lua, lua_local_name(thread.state, frame, run_slot(run, i)))
					: NULL;
			if (!name) // a temporary stays the stack's
				continue;
			give_name(lua, value, name);
			const char *function = lua_function_name(lua, thread.state, frame->function);
			const char *source = lua_source_of(lua, lua_object(thread.state, frame->function));
			name = joined(lua, function, equal(function, source) ? ": " : "(): ", name);
			add_variable(
				lua,
				(struct root){
					.name = name, .kind = ROOT_STACK, .rank = RANK_LOCAL, .module = source},
				index, value);
		}
	}
}

void lua_find_variables(struct lua *lua)
{
	entry_vector namespaces = {0};
	vector_each(state, &lua->states)
		find_namespaces(lua, state, &namespaces);
	vector_each(namespace, &namespaces)
		add_variable(lua,
		             (struct root){.name = namespace->key,
		                           .kind = ROOT_GLOBAL,
		                           .rank = RANK_GLOBAL,
		                           .module = namespace->key},
		             namespace->value, namespace->value);
	vector_each(namespace, &namespaces)
		add_fields(lua, *namespace);
	vector_free(&namespaces);
	add_file_variables(lua);
	vector_each(state, &lua->states) {
		uint32_t index = lua_index_of(lua, state->thread);
		if (index == NO_OBJECT)
			continue;
		add_locals(lua, index);
		add_variable(lua, (struct root){.name = "Lua state", .kind = ROOT_RUNTIME, .rank = RANK_GLOBAL},
		             index, index);
	}
}
